//! A language model that also sees the other language (Devlin et al., 2014): a small network in integers.
//!
//! It predicts a word's class and then the word within that class. Words are numbered by frequency and a
//! class is the square root of an id, so either choice is among few. It also predicts where in the other
//! sentence the next word comes from (Setiawan et al., 2015), which judges word order.

use core::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{i8x32, i16x32, i32x16};

use super::Pair;
use super::layout::{
    EDGE, EMBEDDING, FARTHEST_JUMP, FRACTION_BITS, HIDDEN, HISTORY, JUMPS, REACH, SLOTS, UNKNOWN, VIEWS,
};
use super::math::{exp_minus, ln};
use crate::format::take;
use crate::kernel::VECTORS;
use crate::{Result, dispatch};

/// The bits after the point in the hidden units.
const HIDDEN_BITS: u32 = 8;
/// No class has more words than this, as ids have 16 bits.
const WIDEST: usize = 512;

/// One prediction for a network to make.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Question {
    /// The words before, and then those around the partner.
    pub context: [u16; SLOTS],
    /// The word to predict.
    pub word: u16,
    /// The jump to predict, plus [`FARTHEST_JUMP`].
    pub jump: u8,
}

impl Pair<'_> {
    /// The prediction of each word and of the end, for one of [`VIEWS`] and networks that know so many words.
    pub fn questions(&self, view: usize, known: [u32; 2]) -> impl Iterator<Item = Question> {
        let (side, backward) = VIEWS[view];
        // Reading backwards mirrors both sentences.
        let mirrored = move |side: usize, place: usize| {
            if backward { self.words[side].len().wrapping_add(!place) } else { place }
        };
        let word = move |side: usize, place: usize| match self.words[side].get(mirrored(side, place)) {
            Some(&word) if u32::from(word) < known[side] => word,
            Some(_) => UNKNOWN,
            None => EDGE,
        };
        let (partners, end) = (&self.partners[side][..self.words[side].len()], self.words[1 - side].len());
        let partner = move |place: usize| {
            partners.get(mirrored(side, place)).map_or(end, |&partner| {
                if backward { end.saturating_sub(usize::from(partner) + 1) } else { partner.into() }
            })
        };
        (0..=partners.len()).map(move |place| Question {
            context: core::array::from_fn(|slot| match slot.checked_sub(HISTORY) {
                None => word(side, place.wrapping_sub(slot + 1)),
                Some(offset) => word(1 - side, (partner(place) + offset).wrapping_sub(REACH)),
            }),
            word: word(side, place),
            jump: (partner(place + 1) + FARTHEST_JUMP).saturating_sub(partner(place)).min(JUMPS - 1) as u8,
        })
    }
}

impl Question {
    /// The choices of class, word and jump: the output rows that compete, and the one that is right.
    #[inline(always)]
    pub fn choices(&self, words: usize) -> [(Range<usize>, usize); 3] {
        let (word, classes) = (usize::from(self.word), class_count(words));
        let class = word.isqrt();
        let members = classes + class * class..classes + words.min((class + 1) * (class + 1));
        let jumps = classes + words;
        [
            (0..classes, class),
            (members, classes + word),
            (jumps..jumps + JUMPS, jumps + usize::from(self.jump)),
        ]
    }

    /// The embedding of each slot, for a network that predicts among so many words.
    #[inline(always)]
    pub fn embeddings(&self, words: usize) -> [usize; SLOTS] {
        core::array::from_fn(|slot| usize::from(self.context[slot]) + if slot < HISTORY { 0 } else { words })
    }

    pub(super) fn hash(&self) -> u32 {
        let mix = |hash: u32, &word: &u16| (hash.rotate_left(5) ^ u32::from(word)).wrapping_mul(0x9e37_79b1);
        self.context.iter().chain([&self.word]).fold(self.jump.into(), mix)
    }
}

/// The number of classes of so many words.
#[inline(always)]
pub fn class_count(words: usize) -> usize {
    words.saturating_sub(1).isqrt() + 1
}

#[derive(Clone, Copy)]
pub(super) struct Network<'m> {
    words: usize,
    embeddings: &'m [[i8; EMBEDDING]],
    hidden: &'m [[i8; SLOTS * EMBEDDING]],
    outputs: &'m [[i8; HIDDEN]],
}

#[inline(always)]
fn dot<V: Simd, const N: usize>(simd: V, weights: &[i8; N], values: &[i16; N]) -> i32 {
    const { assert!(N.is_multiple_of(32)) };
    if !VECTORS {
        let products =
            weights.iter().zip(values).map(|(&weight, &value)| i32::from(weight) * i32::from(value));
        return products.fold(0, i32::wrapping_add);
    }
    let mut sums = i32x16::splat(simd, 0);
    for (weights, values) in weights.as_chunks().0.iter().zip(values.as_chunks().0) {
        let (low, high) = i8x32::load_array_ref(simd, weights).widen();
        sums += low.combine(high).pairwise_dot_product(i16x32::load_array_ref(simd, values));
    }
    sums.reduce_sum()
}

impl<'m> Network<'m> {
    /// Views a network that predicts among `words` and sees `others` too.
    pub fn new(mut section: &'m [u8], words: u16, others: u16) -> Result<Self> {
        let words = usize::from(words);
        let embeddings = take(&mut section, words + usize::from(others))?;
        let hidden = take(&mut section, HIDDEN)?;
        Ok(Self {
            words,
            embeddings,
            hidden,
            outputs: take(&mut section, class_count(words) + words + JUMPS)?,
        })
    }

    /// The log probabilities of the word and of the jump, with 16 bits after the point.
    pub fn answer(&self, question: &Question) -> [i32; 2] {
        dispatch!(simd => {
            let (hidden, mut sums) = (self.hidden_units(simd, question), [0i32; 2]);
            for (index, choice) in question.choices(self.words).into_iter().enumerate() {
                sums[index / 2] = sums[index / 2].saturating_add(self.choose(simd, &hidden, choice));
            }
            sums
        })
    }

    #[inline(always)]
    fn hidden_units<V: Simd>(&self, simd: V, question: &Question) -> [i16; HIDDEN] {
        let mut input = [0; SLOTS * EMBEDDING];
        for (slot, index) in input.as_chunks_mut().0.iter_mut().zip(question.embeddings(self.words)) {
            *slot = self.embeddings.get(index).unwrap_or(&[0; EMBEDDING]).map(i16::from);
        }
        let mut units = [1 << HIDDEN_BITS; HIDDEN];
        for (unit, row) in units.iter_mut().zip(self.hidden).skip(1) {
            let sum = dot(simd, row, &input) >> (FRACTION_BITS[0] + FRACTION_BITS[1] - HIDDEN_BITS);
            *unit = sum.clamp(0, i16::MAX.into()) as i16;
        }
        units
    }

    #[inline(always)]
    fn choose<V: Simd>(&self, simd: V, hidden: &[i16; HIDDEN], (rows, right): (Range<usize>, usize)) -> i32 {
        let (mut scores, mut best) = ([0; WIDEST], i32::MIN);
        let outputs = self.outputs.get(rows.clone()).unwrap_or_default();
        for (score, row) in scores.iter_mut().zip(outputs) {
            *score = dot(simd, row, hidden) << (16 - HIDDEN_BITS - FRACTION_BITS[2]);
            best = best.max(*score);
        }
        let mut sum = 0;
        for score in scores.iter().take(outputs.len()) {
            sum += exp_minus(best.abs_diff(*score));
        }
        let own = scores.get(right - rows.start).copied().unwrap_or_default();
        own.saturating_sub(best).saturating_sub(ln(sum.into()) as i32)
    }
}
