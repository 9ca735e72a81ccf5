//! The most probable next words.

use core::ops::Range;

use super::layout::FRACTION_BITS;
use super::successors::partition_point;
use super::{LanguageModel, MARKERS, State};
use crate::kernel::Simd;
use crate::{Fixed, Score, dispatch};

/// Up to this many candidates, scoring them all is quicker than looking for them in the index.
const FEW_WORDS: usize = 96;

/// A possible next word.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Prediction {
    /// Its id.
    pub word: u32,
    /// The natural logarithm of its probability, in the model's own units.
    sum: i32,
}

impl Prediction {
    /// The natural logarithm of its probability.
    pub fn score<S: Score>(&self) -> S {
        S::from_scaled(self.sum.into(), FRACTION_BITS)
    }

    fn beats(&self, other: &Self) -> bool {
        (self.sum, other.word) > (other.sum, self.word)
    }
}

/// The best predictions so far, best first.
struct Best<'b> {
    slots: &'b mut [Prediction],
    count: usize,
}

impl Best<'_> {
    /// Whether the word is among the best.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn offer(&mut self, word: u32, sum: i64) -> bool {
        let new = Prediction { word, sum: Fixed::saturate(sum).0 };
        if self.count == self.slots.len() && self.slots.last().is_none_or(|last| !new.beats(last)) {
            return false;
        }
        self.count = (self.count + 1).min(self.slots.len());
        let kept = &mut self.slots[..self.count];
        let place = kept[..self.count - 1].partition_point(|old| old.beats(&new));
        kept.copy_within(place..self.count - 1, place + 1);
        kept[place] = new;
        true
    }
}

impl LanguageModel<'_> {
    /// Fills `best` with the most probable words after `state` that start with `prefix`, and gives how
    /// many there are. They come best first, with ties in the order of their ids. Markers are left out.
    ///
    /// The result is exact. Without the index of successors it takes one lookup for each word that has
    /// the prefix.
    pub fn predict(&self, state: &State, prefix: &str, best: &mut [Prediction]) -> usize {
        let candidates = self.ids_with_prefix(prefix.as_bytes());
        let mut best = Best { slots: best, count: 0 };
        dispatch!(simd => self.offer_candidates(simd, state, candidates, &mut best));
        best.count
    }

    fn ids_with_prefix(&self, prefix: &[u8]) -> Range<usize> {
        let words = MARKERS.len()..self.vocabulary.len();
        if prefix.is_empty() {
            return words;
        }
        let word = |id: usize| self.vocabulary.bytes(id as u32);
        let first = partition_point(words.clone(), |id| word(id) < prefix);
        first..partition_point(first..words.end, |id| word(id).starts_with(prefix))
    }

    #[inline(always)]
    fn offer_candidates<V: Simd>(&self, simd: V, state: &State, candidates: Range<usize>, best: &mut Best) {
        if candidates.len() <= FEW_WORDS || !self.has_successors() {
            for word in candidates.start as u32..candidates.end as u32 {
                best.offer(word, self.step(simd, &mut state.clone(), word).0);
            }
            return;
        }
        // The words whose longest match has one length all pay the same back-off, so their list is in
        // the order of their scores, and the first that falls short ends it.
        for length in (0..self.order()).rev() {
            for word in self.successors(state, length).filter(|&word| candidates.contains(&(word as usize))) {
                let (sum, matched) = self.step(simd, &mut state.clone(), word);
                if matched as usize == length + 1 && !best.offer(word, sum) {
                    break;
                }
            }
        }
    }
}
