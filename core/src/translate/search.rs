//! Beam search over one piece of input.
//!
//! Stack *n* holds partial translations of *n* source words, and is made from the stacks before it. A
//! candidate is dropped as soon as an estimate of its priority is too low: first for its span, then for
//! its pair, then after its first word. Most never reach the n-gram model.

#[cfg(feature = "translate-extras")]
mod gaps;

#[cfg(feature = "translate-extras")]
pub use gaps::Frames;

use super::beam::{Beam, Hypothesis, Signature};
use super::choices::Choices;
use super::future::Futures;
use super::lattice::{Arc, Lattice};
use super::layout::NONE;
use super::memo::{Cached, Memo};
use super::{Config, TranslationModel};
use crate::kernel::Simd;
use crate::lm::{END, State};
use crate::workspace::Arena;
use crate::{Fixed, Score, dispatch};

/// A jump still to come is expected to cost this many times its distortion, as it breaks n-grams too.
const JUMP_FACTOR: Fixed = Fixed(Fixed::ONE.0 * 7 / 4);
/// How many nats better than its priority a hypothesis's next step may turn out, and how many better
/// than its estimate a choice may, before the n-gram model has seen its first word.
const STEP_SLACK: Fixed = Fixed(Fixed::ONE.0 * 2);
const CHOICE_SLACK: Fixed = Fixed::ONE;

/// The index of a phrase's orientation to the one before it.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub fn orientation(previous: (u8, u8), start: u8, end: u8) -> usize {
    let further = if start > previous.1 { 2 } else { 3 };
    let unless_monotone = if end == previous.0 { 1 } else { further };
    if start == previous.1 { 0 } else { unless_monotone }
}

/// The bits from `low` up to but not including `high`, where both are at most 64.
#[cfg_attr(not(target_os = "none"), inline(always))]
fn bits(low: usize, high: usize) -> u64 {
    u64::MAX.unbounded_shl(low as u32) & !u64::MAX.unbounded_shl(high as u32)
}

/// The last few stacks: as many as the longest source phrase has words.
struct Stacks<'w, S> {
    hypotheses: &'w mut [Hypothesis<S>],
    counts: &'w mut [usize],
    width: usize,
}

pub struct Search<'w, S> {
    stacks: Stacks<'w, S>,
    pub expander: Expander<'w, S>,
    pub lattice: Lattice<'w, S>,
}

pub struct Expander<'w, S> {
    pub beam: Beam<'w, S>,
    /// For the word model and the class model.
    pub memos: [Memo<'w, S>; 2],
    futures: Futures<'w, S>,
    pub frames: Frames<'w, S>,
    distortion_weight: S,
    /// What each word of the jumps still to come is expected to cost.
    jump_cost: S,
    step_slack: S,
    choice_slack: S,
    limit: usize,
    ends_sentence: bool,
}

struct Piece<'p, 'w, S> {
    model: &'p TranslationModel<'p>,
    choices: &'p Choices<'w, S>,
}

/// A span after a hypothesis: all that its choices have in common.
struct Step<S> {
    signature: Signature,
    orientation: usize,
    /// The hypothesis's score with the cost of moving to the span.
    score: S,
    future: S,
    /// `future` with the jumps still to come.
    outlook: S,
    /// What going straight on would add to that, or `None` if the next word is translated.
    straight_on: Option<S>,
}

impl<S: Score> Step<S> {
    /// The most that a priority can be, besides the estimate of a choice.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn hope(&self) -> S {
        self.score.plus(self.outlook).plus(self.straight_on.unwrap_or(S::ZERO).higher(S::ZERO))
    }

    /// The outlook with the forward reordering score of a choice, whichever way the search goes on.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn outlook_after(&self, (in_order, jumping): (Fixed, Fixed)) -> S {
        let straight_on =
            self.straight_on.map_or(S::IMPOSSIBLE, |spared| spared.plus(S::from_fixed(in_order)));
        self.outlook.plus(straight_on.higher(S::from_fixed(jumping)))
    }
}

impl<'w, S: Score> Search<'w, S> {
    pub fn new(arena: &mut Arena<'w>, model: &TranslationModel, config: &Config) -> Self {
        let depth = (model.header.longest_source as usize).next_power_of_two();
        let distortion_weight: S = model.weight(model.header.features.distortion);
        let hypotheses = arena.take(depth * config.beam, Hypothesis::default());
        let memo_slots = (config.beam * config.piece_words * 3 / 4).clamp(64, 1 << 14);
        let class_slots = if model.class_lm.is_some() { memo_slots / 3 } else { 0 };
        let memos = [
            (memo_slots - class_slots, model.header.features.lm),
            (class_slots, model.header.features.class_lm),
        ];
        Self {
            stacks: Stacks { hypotheses, counts: arena.take(depth, 0), width: config.beam },
            expander: Expander {
                beam: Beam::new(arena, config),
                memos: memos.map(|(slots, feature)| Memo::new(arena, slots, model.weight(feature))),
                futures: Futures::new(arena, config),
                frames: Frames::new(arena, model, config),
                distortion_weight,
                jump_cost: distortion_weight.higher(S::ZERO).times(S::from_fixed(JUMP_FACTOR)),
                step_slack: model.nats(STEP_SLACK),
                choice_slack: model.nats(CHOICE_SLACK),
                limit: model.header.distortion_limit.min(u64::BITS) as usize,
                ends_sentence: false,
            },
            lattice: Lattice::new(arena, config),
        }
    }

    /// Searches from the n-gram states `start`, and gives the node of the complete translations.
    pub fn run(
        &mut self,
        model: &TranslationModel,
        choices: &Choices<S>,
        length: usize,
        start: [State; 2],
        ends_sentence: bool,
        margin: S,
    ) -> u32 {
        self.lattice.clear();
        self.expander.frames.clear();
        self.expander.futures.estimate(choices, length);
        self.expander.ends_sentence = ends_sentence;
        let (contexts, future) = (
            [0, 1].map(|lm| self.expander.memos[lm].context(start[lm])),
            self.expander.futures.run(0, length),
        );
        let signature = Signature {
            covered: !bits(0, length),
            contexts: contexts.map(|context| context.id),
            forward: NONE,
            start: 0,
            end: 0,
            open: 0,
        };
        let arc = Arc { score: S::ZERO, from: NONE, choice: NONE };
        self.stacks.hypotheses[0] =
            Hypothesis { signature, arc, future, priority: S::ZERO, link: NONE, contexts };
        self.stacks.counts[0] = 1;
        for words in 1..length + 1 {
            self.expander.beam.reset(margin);
            dispatch!(simd => self.expander.fill(simd, model, choices, &self.stacks, words));
            let (ring, width) = (words & (self.stacks.counts.len() - 1), self.stacks.width);
            let stack = &mut self.stacks.hypotheses[ring * width..][..width];
            self.stacks.counts[ring] = self.expander.beam.finish(stack, &mut self.lattice);
        }
        self.stacks.get(length).first().map_or(NONE, |best| best.link)
    }
}

/// Without hierarchical phrases, an arc is just a choice.
#[cfg(not(feature = "translate-extras"))]
pub struct Frames<'w, S>(core::marker::PhantomData<&'w S>);

#[cfg(not(feature = "translate-extras"))]
impl<'w, S: Score> Frames<'w, S> {
    fn new(_: &mut Arena<'w>, _: &TranslationModel, _: &Config) -> Self {
        Self(core::marker::PhantomData)
    }

    fn clear(&mut self) {}

    fn pending(&self, _: u16) -> S {
        S::ZERO
    }

    pub fn parts(
        &self,
        _: &TranslationModel,
        choices: &Choices<S>,
        arc: u32,
    ) -> impl Iterator<Item = super::output::Part<S>> {
        choices
            .list
            .get(arc as usize)
            .map(|&choice| super::output::Part { choice, role: super::output::Role::Whole })
            .into_iter()
    }
}

impl<S> Stacks<'_, S> {
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn get(&self, words: usize) -> &[Hypothesis<S>] {
        let ring = words & (self.counts.len() - 1);
        &self.hypotheses[ring * self.width..][..self.counts[ring]]
    }
}

impl<S: Score> Expander<'_, S> {
    /// Takes the best hypothesis of each stack first, so that the threshold rises early.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn fill<V: Simd>(
        &mut self,
        simd: V,
        model: &TranslationModel,
        choices: &Choices<S>,
        stacks: &Stacks<S>,
        words: usize,
    ) {
        let mut lengths = bits(0, words.min(choices.starts.len()));
        let mut rank = 0;
        while lengths != 0 {
            let mut left = lengths;
            while left != 0 {
                let length = (u64::BITS - left.leading_zeros()) as usize;
                left ^= 1 << (length - 1);
                let hopeful = |from: &&Hypothesis<S>| {
                    rank == 0 || from.priority.plus(self.step_slack) >= self.beam.threshold
                };
                match stacks.get(words - length).get(rank).filter(hopeful) {
                    Some(from) if choices.starts[length - 1] != 0 || model.has_gaps() => {
                        self.extend(simd, model, choices, from, length);
                        #[cfg(feature = "translate-extras")]
                        if model.has_gaps() {
                            self.open_gaps(simd, &Piece { model, choices }, from, length);
                        }
                    }
                    _ => lengths ^= 1 << (length - 1),
                }
            }
            rank += 1;
        }
    }

    /// A bit for each place where a phrase of `length` words may start.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn starts(&self, from: &Signature, length: usize, walls: u64) -> u64 {
        let (gap, end) = (from.covered.trailing_ones() as usize, usize::from(from.end));
        let near = bits(end.saturating_sub(self.limit), end + self.limit + 1);
        let wall = (walls & !from.covered).trailing_zeros() as usize;
        // Any other phrase than the one at the first gap must leave that gap within reach, and not pass a wall.
        near & !from.covered
            & (bits(gap, gap + 1) | bits(0, (gap + self.limit + 1).saturating_sub(length).min(wall)))
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn extend<V: Simd>(
        &mut self,
        simd: V,
        model: &TranslationModel,
        choices: &Choices<S>,
        from: &Hypothesis<S>,
        length: usize,
    ) {
        let mut starts = choices.starts[length - 1] & self.starts(&from.signature, length, choices.walls);
        while starts != 0 {
            let start = starts.trailing_zeros() as usize;
            starts &= starts - 1;
            if start + length > self.futures.length
                || from.signature.covered & bits(start, start + length) != 0
            {
                continue;
            }
            let (step, span) = (self.step(model, from, start, start + length), choices.span(start, length));
            let step = Step { outlook: step.outlook.plus(self.frames.pending(from.signature.open)), ..step };
            let hope = step.hope();
            for index in span.choices() {
                if hope.plus(choices.list[index].estimate) < self.beam.threshold {
                    break;
                }
                #[cfg(feature = "translate-extras")]
                if step.signature.open != 0 && step.signature.covered == u64::MAX {
                    self.close_gap(simd, &Piece { model, choices }, from, &step, index);
                    continue;
                }
                self.try_choice(simd, &Piece { model, choices }, from, &step, index);
            }
        }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn step(&self, model: &TranslationModel, from: &Hypothesis<S>, start: usize, end: usize) -> Step<S> {
        let before = &from.signature;
        let covered = before.covered | bits(start, end);
        let orientation = orientation((before.start, before.end), start as u8, end as u8);
        let forward = S::from_fixed(model.table.orientation(before.forward, orientation));
        let distortion = self.distortion_weight.times_count(start.abs_diff(before.end.into()) as i32);
        // The span splits one run of untranslated words in two.
        let left = (u64::BITS - (before.covered & bits(0, start)).leading_zeros()) as usize;
        let right = (before.covered & !bits(0, end)).trailing_zeros() as usize;
        let remaining = self.futures.run(left, start).plus(self.futures.run(end, right));
        let future = from.future.minus(self.futures.run(left, right)).plus(remaining);
        // The search must go back to the first gap, and then skip what is translated beyond it.
        let (gap, last) = (covered.trailing_ones() as usize, (u64::BITS - covered.leading_ones()) as usize);
        let jumps =
            if gap < last { end.abs_diff(gap) as u32 + (covered & bits(gap, last)).count_ones() } else { 0 };
        let start = if left < start { start as u8 } else { 0 };
        Step {
            signature: Signature {
                covered,
                contexts: [0; 2],
                forward: NONE,
                start,
                end: end as u8,
                open: before.open,
            },
            orientation,
            score: from.arc.score.plus(forward).minus(distortion),
            future,
            straight_on: (end < right).then(|| S::ZERO.minus(self.futures.arrival(end))),
            outlook: future.minus(self.jump_cost.times_count(jumps as i32)),
        }
    }

    /// Adds a step's choice to the beam, unless it falls short at some stage.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn try_choice<V: Simd>(
        &mut self,
        simd: V,
        piece: &Piece<S>,
        from: &Hypothesis<S>,
        step: &Step<S>,
        index: usize,
    ) -> Option<()> {
        let (model, choice, threshold) = (piece.model, &piece.choices.list[index], self.beam.threshold);
        let reaches = |priority: S| (priority >= threshold).then_some(());
        let complete = step.signature.covered == u64::MAX;
        let backward = S::from_fixed(model.table.orientation(choice.backward, step.orientation));
        let outlook =
            if complete { S::ZERO } else { step.outlook_after(model.table.in_order_or_not(choice.forward)) };
        let estimate = step.score.plus(backward).plus(choice.estimate).plus(outlook);
        reaches(estimate.plus(self.choice_slack))?;

        let (mut at, [memo, class_memo]) = (from.contexts.each_ref().map(Cached::of), &mut self.memos);
        let (words, end) = (piece.choices.words(choice), (complete && self.ends_sentence).then_some(END));
        let mut advance = |score: S, word: u32| {
            score.plus(memo.advance(simd, &model.lm, &mut at[0], &from.contexts[0], word))
        };
        let mut score = step.score.plus(backward).plus(choice.score);
        if let Some((&first, rest)) = words.split_first() {
            let first = advance(S::ZERO, first);
            reaches(estimate.plus(first).minus(choice.first_estimate))?;
            score = rest.iter().copied().fold(score.plus(first), &mut advance);
        }
        score = end.into_iter().fold(score, advance);
        if let Some(lm) = &model.class_lm {
            reaches(score.plus(outlook).plus(choice.class_estimate).plus(self.choice_slack))?;
            for word in words.iter().copied().chain(end) {
                score = score.plus(class_memo.advance(
                    simd,
                    lm,
                    &mut at[1],
                    &from.contexts[1],
                    model.class(word),
                ));
            }
        }
        reaches(score.plus(outlook))?;

        let open = Signature { contexts: [at[0].id, at[1].id], forward: choice.forward, ..step.signature };
        self.beam.insert(Hypothesis {
            // Nothing follows a complete translation, so they all recombine.
            signature: if complete { Signature::default() } else { open },
            arc: Arc { score, from: from.link, choice: index as u32 },
            future: step.future,
            priority: score.plus(outlook),
            link: NONE,
            contexts: [memo.resolve(at[0], &from.contexts[0]), class_memo.resolve(at[1], &from.contexts[1])],
        });
        Some(())
    }
}
