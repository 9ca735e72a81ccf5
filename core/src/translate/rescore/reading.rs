//! Sentences as a network sees them, and what it has already answered.

use zerocopy::{Immutable, IntoBytes};

use super::layout::{EDGE, UNKNOWN};
use crate::workspace::Arena;

const CACHED_ANSWERS: usize = 512;

/// A sentence, from one of its ends.
#[derive(Clone, Copy)]
pub struct Reading<'s> {
    /// The ids of its words.
    pub words: &'s [u16],
    /// The network knows the ids below this.
    pub known: u32,
    /// Whether places count from the end.
    pub backward: bool,
}

impl Reading<'_> {
    /// The number of its words, and one for its end.
    pub fn places(&self) -> usize {
        self.words.len() + 1
    }

    /// Where a place is in `words`.
    #[inline(always)]
    pub(super) fn index(&self, place: usize) -> usize {
        if self.backward { self.words.len().wrapping_add(!place) } else { place }
    }

    /// The word at a place, which may be outside the sentence.
    #[inline(always)]
    pub fn word(&self, place: usize) -> u16 {
        match self.words.get(self.index(place)) {
            Some(&word) if u32::from(word) < self.known => word,
            Some(_) => UNKNOWN,
            None => EDGE,
        }
    }

    /// `N` words, from so many `before` a place on.
    #[inline(always)]
    pub fn window<const N: usize>(&self, place: usize, before: usize) -> [u16; N] {
        core::array::from_fn(|slot| self.word((place + slot).wrapping_sub(before)))
    }
}

/// What a network was last asked. The translations of one sentence have much in common.
pub(super) struct Answers<'w, Q, A>(&'w mut [Option<(Q, A)>]);

impl<'w, Q: Copy + PartialEq + IntoBytes + Immutable, A: Copy> Answers<'w, Q, A> {
    /// Takes no room unless it is `needed`.
    pub fn new(arena: &mut Arena<'w>, needed: bool) -> Self {
        Self(arena.take(if needed { CACHED_ANSWERS } else { 0 }, None))
    }

    pub fn forget(&mut self) {
        self.0.fill(None);
    }

    pub fn get(&mut self, question: Q, answer: impl FnOnce() -> A) -> A {
        let slot = &mut self.0[xxhash_rust::xxh64::xxh64(question.as_bytes(), 0) as usize % CACHED_ANSWERS];
        slot.take_if(|known| known.0 != question);
        slot.get_or_insert_with(|| (question, answer())).1
    }
}
