//! A grammar as the search sees it.

use core::ops::Range;

use super::lists::Words;
use super::model::Commands;
use crate::speech::grammar::{Automaton, END, FIRST_LIST, MAX_LISTS};
use crate::speech::search::Language;
use crate::{Fixed, Score};

/// A state is that of the automaton above this many bits. In them, zero stands for its own words, and
/// it backs off from those to each of its lists in turn, so that all states share a list's entries.
const LIST_BITS: u32 = (MAX_LISTS + 1).ilog2();
const LIST_MASK: u32 = (1 << LIST_BITS) - 1;

pub struct Sentences<'w> {
    automaton: Automaton<'w>,
    starts: &'w [u32],
    lists: usize,
    pub words: Words<'w>,
}

impl<'w> Sentences<'w> {
    pub fn new(commands: &Commands<'w>, words: Words<'w>) -> Self {
        Self {
            automaton: commands.grammar.sentences,
            starts: commands.starts,
            lists: commands.grammar.lists().len(),
            words,
        }
    }
}

impl Language for Sentences<'_> {
    type State = u32;

    fn start(&self) -> u32 {
        0
    }

    fn key(&self, state: &u32) -> u64 {
        let product = (u64::from(*state) + 1).wrapping_mul(0xd6e8_feb8_6659_fd93);
        product ^ product >> 29
    }

    fn entries(&self) -> &[u32] {
        self.words.entries
    }

    fn successors(&self, state: &u32) -> Range<u32> {
        match (state & LIST_MASK, self.starts.get((state >> LIST_BITS) as usize..)) {
            (0, Some(&[start, end, ..])) => start..end,
            (0, _) => 0..0,
            (list, _) => self.words.list(list as usize - 1),
        }
    }

    fn back_off(&self, state: &u32) -> Option<(Fixed, u32)> {
        let last = self.automaton.arcs(state >> LIST_BITS).iter().rev();
        let later = last.take_while(|arc| arc.label >= FIRST_LIST + (state & LIST_MASK));
        let list = later.filter(|arc| arc.label != END).last()?.label - FIRST_LIST;
        Some((Fixed::ZERO, state & !LIST_MASK | (list + 1)))
    }

    fn advance(&self, state: &u32, word: u32) -> Option<(Fixed, u32)> {
        let arc = self.automaton.follow(state >> LIST_BITS, self.words.label(word)).next()?;
        Some((arc.score.plus(self.words.share(word)), arc.target << LIST_BITS))
    }

    fn end(&self, state: &u32) -> Option<Fixed> {
        self.automaton.arcs(state >> LIST_BITS).last().filter(|arc| arc.label == END).map(|arc| arc.score)
    }

    fn is_open(&self) -> bool {
        false
    }

    fn longest_chain(&self) -> usize {
        self.lists + 1
    }
}
