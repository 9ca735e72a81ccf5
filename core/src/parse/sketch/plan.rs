//! Turns the rules that passed the sieve into steps over a compact list of places.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::sieve::Sieve;
use super::{Result, Sketch, reserve};
use crate::parse::Grammar;
use crate::parse::layout::{NONE, Rule};
use crate::parse::sentence::Word;
use crate::workspace::Stack;
use crate::{Fixed, Score};

/// Costs reach this many natural logs for each word, and for a few more. A wider range would round more coarsely.
const RANGE_PER_WORD: usize = 5;
const SPARE_WORDS: usize = 6;

/// If words could score further from zero, the exact search would lose phrases as too faint, or round them too coarsely.
const FURTHEST_WORD: Fixed = Fixed(50 * Fixed::ONE.0);

/// Lowers the cost at `target` to that at `source` plus `cost`, and plus a left child's if it has one.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(super) struct Step {
    pub target: u16,
    pub left: u16,
    pub source: u16,
    pub cost: u16,
}

/// How many bundles are joined to their left child at once.
pub(super) const ABREAST: usize = 4;

/// Bundles that have the same left child, at the places from `source` on.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(super) struct Batch {
    pub left: u16,
    pub source: u16,
    /// Their parents, filled up with a place that is never read.
    pub targets: [u16; ABREAST],
}

/// Steps in any order. Those whose source can only be one word are kept apart, since longer spans can skip them.
pub(super) struct Steps<'a> {
    list: &'a mut [Step],
    /// How many there are from phrases, at the front of the list, and from words, at its back.
    counts: [usize; 2],
}

impl Steps<'_> {
    #[inline(always)]
    fn push(&mut self, step: Step, from_word: bool) -> Option<()> {
        let at = core::hint::select_unpredictable(
            from_word,
            self.list.len().wrapping_sub(self.counts[1] + 1),
            self.counts[0],
        );
        *self.list.get_mut(at)? = step;
        self.counts = [self.counts[0] + usize::from(!from_word), self.counts[1] + usize::from(from_word)];
        Some(())
    }

    /// How many apply to a long source.
    pub fn len(&self) -> usize {
        self.counts[0]
    }

    /// Visits those that apply to a source of so many words, some of them twice.
    #[inline(always)]
    pub fn visit(&self, length: usize, mut visit: impl FnMut(&Step) -> Option<()>) -> Option<()> {
        let words = if length == 1 { self.counts[1] } else { 0 };
        for steps in [self.list.get(..self.counts[0])?, self.list.get(self.list.len().wrapping_sub(words)..)?]
        {
            // Neighbours often share a target, and would wait for each other.
            let quarter = steps.len().div_ceil(4);
            let part = |index: usize| &steps[(index * quarter).min(steps.len() - quarter)..][..quarter];
            let parts = [part(0), part(1), part(2), part(3)];
            for at in 0..quarter {
                for part in parts {
                    visit(&part[at])?;
                }
            }
        }
        Some(())
    }
}

pub(super) struct Plan<'a> {
    pub grammar: &'a Grammar<'a>,
    pub words: &'a [Word],
    /// The place of each symbol, or [`NONE`].
    places: &'a [u16],
    /// The first places are those of local symbols.
    pub locals: usize,
    /// The number of places. Those of bundles follow those of symbols.
    pub size: usize,
    /// The binary rules whose left child is a word, and those where it is a phrase.
    pub after_word: Steps<'a>,
    pub after_phrase: Stack<'a, Batch>,
    pub chains: Steps<'a>,
    /// The steps from right children to their bundles.
    pub bundles: Steps<'a>,
    /// The units of cost in a natural log.
    scale: i64,
}

impl<'a> Plan<'a> {
    pub fn new(
        grammar: &'a Grammar<'a>,
        words: &'a [Word],
        sieve: Sieve,
        room: &mut &'a mut [u32],
    ) -> Result<Self> {
        let places = reserve(room, sieve.starts.len())?;
        let mut size = 0;
        for (place, &starts) in places.iter_mut().zip(sieve.starts) {
            *place = if starts != 0 { size as u16 } else { NONE };
            size += usize::from(starts != 0);
        }
        let [phrase_rules, word_rules] = &sieve.rules;
        let after_phrase = Stack::new(reserve(room, phrase_rules.len())?);
        let mut steps = |count| reserve(room, count).map(|list| Steps { list, counts: [0; 2] });
        let mut plan = Self {
            grammar,
            words,
            places,
            locals: places
                .iter()
                .take(grammar.header.locals as usize)
                .filter(|&&place| place != NONE)
                .count(),
            size,
            after_word: steps(word_rules.len())?,
            after_phrase,
            chains: steps(grammar.chains.values.len())?,
            bundles: steps(phrase_rules.len())?,
            scale: (usize::from(u16::MAX) / (RANGE_PER_WORD * (words.len() + SPARE_WORDS))) as i64,
        };
        plan.add_rules(phrase_rules, word_rules).map(|()| plan).ok_or(Sketch::Wasted)
    }

    fn add_rules(&mut self, phrase_rules: &[Rule], word_rules: &[Rule]) -> Option<()> {
        self.words
            .iter()
            .all(|word| self.best_tag(word).0.unsigned_abs() < FURTHEST_WORD.0 as u32)
            .then_some(())?;
        for rule in word_rules {
            if let Some(step) = self.step(rule, self.cost(rule.score)?) {
                self.after_word.push(step, self.grammar.is_tag(rule.right.into()))?;
            }
        }
        self.add_chains()?;
        self.add_bundles(phrase_rules)
    }

    #[inline(always)]
    pub fn place(&self, symbol: usize) -> Option<u16> {
        self.places.get(symbol).copied().filter(|&place| place != NONE)
    }

    /// A score as a cost, rounded down. It is negative if the weight is above one.
    #[inline(always)]
    pub fn units(&self, score: Fixed) -> i32 {
        ((-i64::from(score.0) * self.scale) >> Fixed::FRACTION_BITS) as i32
    }

    /// A score as a cost, rounded up. `None` if it is negative: that could bring a saturated sum back into range.
    #[inline(always)]
    pub fn cost(&self, score: Fixed) -> Option<u16> {
        (score.0 <= 0).then(|| (self.units(score) + 1).min(u16::MAX.into()) as u16)
    }

    fn best_tag(&self, word: &Word) -> Fixed {
        Fixed(self.grammar.rules_of_word(word.id).map(|(_, rule)| rule.score.0).max().unwrap_or(0))
    }

    /// The tags of a word and their costs, which count from its best tag's: that changes all trees alike.
    pub fn tags(&self, word: &Word) -> impl Iterator<Item = (u16, u16)> {
        let (best, rules) = (self.best_tag(word), self.grammar.rules_of_word(word.id));
        rules.filter_map(move |(_, rule)| {
            self.place(rule.parent.into()).zip(self.cost(rule.score.minus(best)))
        })
    }

    /// The step of a rule, unless the sieve's last round dropped one of its symbols.
    #[inline(always)]
    fn step(&self, rule: &Rule, cost: u16) -> Option<Step> {
        let place = |symbol: u16| self.place(symbol.into());
        Some(Step { target: place(rule.parent)?, left: place(rule.left)?, source: place(rule.right)?, cost })
    }

    fn add_chains(&mut self) -> Option<()> {
        for foot in 0..self.grammar.header.locals as usize {
            let Some(source) = self.place(foot) else { continue };
            for chain in self.grammar.chains.get(foot) {
                if let Some(target) = self.place(chain.parent as usize) {
                    self.chains.push(
                        Step { target, left: NONE, source, cost: self.cost(chain.best)? },
                        self.grammar.is_tag(foot),
                    )?;
                }
            }
        }
        Some(())
    }

    /// Rules that differ only in their right child share a place, so that each split is tried once for them all.
    fn add_bundles(&mut self, rules: &[Rule]) -> Option<()> {
        let (unread, mut last) = (self.size as u16, None);
        for rule in rules {
            let Some(step) = self.step(rule, self.cost(rule.score)?) else { continue };
            if last.replace((step.left, step.target)) != Some((step.left, step.target)) {
                self.size += 1;
                let (bundle, batch) = (u16::try_from(self.size).ok()?, self.after_phrase.last_mut());
                let open = batch.filter(|batch| batch.left == step.left);
                match open.and_then(|batch| batch.targets.get_mut(usize::from(bundle - batch.source))) {
                    Some(target) => *target = step.target,
                    None => {
                        let targets = core::array::from_fn(|at| if at == 0 { step.target } else { unread });
                        self.after_phrase.push(Batch { left: step.left, source: bundle, targets })?;
                    }
                }
            }
            self.bundles
                .push(Step { target: self.size as u16, ..step }, self.grammar.is_tag(rule.right.into()))?;
        }
        // The last batch is read whole.
        self.size += ABREAST;
        Some(())
    }
}
