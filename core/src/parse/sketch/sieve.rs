//! Drops the rules that a sentence cannot use, by where their symbols could start and end.
//!
//! A mask has a bit for each position. A long sentence wraps around it, which only keeps more rules.

use super::{Result, Sketch, reserve};
use crate::parse::Grammar;
use crate::parse::layout::Rule;
use crate::parse::sentence::Word;
use crate::workspace::Stack;

/// Each round drops rules that needed what the last one dropped. More would cost more than they save.
const ROUNDS: usize = 2;

/// What is left of a grammar.
pub(super) struct Sieve<'a> {
    /// For each symbol, where it may start.
    pub starts: &'a [u32],
    /// The binary rules whose left child is a phrase, and those where it is a word, in their packed order.
    pub rules: [Stack<'a, Rule>; 2],
}

struct Masks<'a> {
    starts: &'a mut [u32],
    /// For each symbol, where it may end.
    ends: &'a mut [u32],
    /// Where this round's rules make each symbol, and where they use it as a right child.
    made: &'a mut [u32],
    used: &'a mut [u32],
}

impl<'a> Sieve<'a> {
    /// `sets` is scratch.
    pub fn new(
        grammar: &Grammar,
        words: &[Word],
        sets: &mut [u32],
        room: &mut &'a mut [u32],
    ) -> Result<Self> {
        let mut mask = || reserve(room, 32 * grammar.set_length());
        let mut masks = Masks { starts: mask()?, ends: mask()?, made: mask()?, used: mask()? };
        crate::dispatch!(_ => masks.admit_neighbours(grammar, words, sets)).ok_or(Sketch::Wasted)?;
        let mut rules = [masks.candidates(grammar, 0, room)?, masks.candidates(grammar, 1, room)?];
        (0..ROUNDS).try_for_each(|_| masks.round(grammar, words, &mut rules)).ok_or(Sketch::Wasted)?;
        Ok(Self { starts: masks.starts, rules })
    }
}

fn bit(position: usize) -> u32 {
    1 << (position % 32)
}

impl Masks<'_> {
    #[inline(always)]
    fn admit_neighbours(&mut self, grammar: &Grammar, words: &[Word], sets: &mut [u32]) -> Option<()> {
        let (followers, enders) =
            sets.get_mut(..2 * grammar.set_length())?.split_at_mut(grammar.set_length());
        self.starts.fill(0);
        self.ends.fill(0);
        for position in 0..words.len() {
            grammar.neighbours(words.get(position.wrapping_sub(1)), followers, enders);
            for (masks, set) in [(&mut *self.starts, &*followers), (&mut *self.ends, &*enders)] {
                for (masks, &members) in masks.as_chunks_mut::<32>().0.iter_mut().zip(set) {
                    for (symbol, mask) in masks.iter_mut().enumerate() {
                        *mask |= if members & bit(symbol) != 0 { bit(position) } else { 0 };
                    }
                }
            }
        }
        Some(())
    }

    /// The rules of one group whose left child can start and end somewhere.
    fn candidates<'a>(
        &self,
        grammar: &Grammar,
        group: usize,
        room: &mut &'a mut [u32],
    ) -> Result<Stack<'a, Rule>> {
        let masks = self.starts.iter().zip(&*self.ends).take(grammar.header.locals as usize).enumerate();
        let lefts = masks.filter(|&(_, (&starts, &ends))| starts != 0 && ends != 0);
        let mut groups = lefts.map(|(left, _)| grammar.by_left.get(2 * left + group));
        let count = groups.clone().fold(0usize, |count, rules| count.saturating_add(rules.len()));
        let mut rules = Stack::new(reserve(room, count.min(grammar.by_left.values.len()))?);
        groups.try_for_each(|group| rules.extend(group)).map(|()| rules).ok_or(Sketch::Wasted)
    }

    fn round(&mut self, grammar: &Grammar, words: &[Word], rules: &mut [Stack<Rule>; 2]) -> Option<()> {
        self.made.fill(0);
        self.used.fill(0);
        self.sift(&mut rules[0], false)?;
        self.sift(&mut rules[1], true)?;
        self.narrow(grammar, words)
    }

    #[inline(always)]
    fn sift(&mut self, rules: &mut Stack<Rule>, left_is_word: bool) -> Option<()> {
        let (list, mut kept, symbols) = (&mut **rules, 0, self.starts.len());
        let (starts, ends) = (&*self.starts, self.ends.get(..symbols)?);
        let (made, used) = (self.made.get_mut(..symbols)?, self.used.get_mut(..symbols)?);
        let all_if = |mask: u32| u32::from(mask != 0).wrapping_neg();
        for at in 0..list.len() {
            let rule = list[at];
            let [parent, left, right] = [rule.parent, rule.left, rule.right].map(usize::from);
            let splits = ends.get(left)? & starts.get(right)?;
            let before = if left_is_word { splits.rotate_right(1) } else { all_if(splits) };
            let firsts = before & starts.get(left)? & starts.get(parent)?;
            *made.get_mut(parent)? |= firsts;
            *used.get_mut(right)? |=
                if left_is_word { firsts.rotate_left(1) } else { splits & all_if(firsts) };
            *list.get_mut(kept)? = rule;
            kept += usize::from(firsts != 0);
        }
        rules.truncate(kept);
        Some(())
    }

    /// Keeps each symbol where it is both made and used.
    fn narrow(&mut self, grammar: &Grammar, words: &[Word]) -> Option<()> {
        for (position, word) in words.iter().enumerate() {
            for (_, rule) in grammar.rules_of_word(word.id) {
                *self.made.get_mut(usize::from(rule.parent))? |= bit(position);
            }
        }
        for foot in 0..grammar.header.locals as usize {
            let starts = self.made.get(foot)? & self.starts.get(foot)?;
            for chain in grammar.chains.get(foot).iter().filter(|_| starts != 0) {
                *self.made.get_mut(chain.parent as usize)? |= starts;
            }
            *self.used.get_mut(foot)? = !0;
        }
        *self.used.get_mut(grammar.header.start as usize)? |= bit(0);
        for (starts, (made, used)) in self.starts.iter_mut().zip(self.made.iter().zip(&*self.used)) {
            *starts &= made & used;
        }
        Some(())
    }
}
