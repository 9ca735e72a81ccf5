//! The last layer of a network, and its integer products.
//!
//! A network predicts a word's class and then the word within that class. Words are numbered by frequency and a
//! class is the square root of an id, so either choice is among few.

use core::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{i8x32, i16x32, i32x16};

use super::layout::{HIDDEN, UNIT_BITS, WEIGHT_BITS};
use super::math::{exp_minus, ln};
use crate::kernel::VECTORS;

/// No class has more words than this, as ids have 16 bits.
const WIDEST: usize = 512;

/// The output rows that compete, and the one that is right.
pub type Choice = (Range<usize>, usize);

/// The number of classes of so many words.
#[inline(always)]
pub fn class_count(words: usize) -> usize {
    words.saturating_sub(1).isqrt() + 1
}

/// The choice of a word's class, and of the word within it.
#[inline(always)]
pub fn word_choices(word: u16, words: usize) -> [Choice; 2] {
    let (word, classes) = (usize::from(word), class_count(words));
    let class = word.isqrt();
    let members = classes + class * class..classes + words.min((class + 1) * (class + 1));
    [(0..classes, class), (members, classes + word)]
}

#[inline(always)]
pub(super) fn widen<V: Simd>(simd: V, weights: &[i8; 32]) -> i16x32<V> {
    let (low, high) = i8x32::load_array_ref(simd, weights).widen();
    low.combine(high)
}

#[inline(always)]
pub(super) fn dot<V: Simd, const N: usize>(simd: V, weights: &[i8; N], values: &[i16; N]) -> i32 {
    const { assert!(N.is_multiple_of(32)) };
    if !VECTORS {
        let products =
            weights.iter().zip(values).map(|(&weight, &value)| i32::from(weight) * i32::from(value));
        return products.fold(0, i32::wrapping_add);
    }
    let mut sums = i32x16::splat(simd, 0);
    for (weights, values) in weights.as_chunks().0.iter().zip(values.as_chunks().0) {
        sums += widen(simd, weights).pairwise_dot_product(i16x32::load_array_ref(simd, values));
    }
    sums.reduce_sum()
}

/// The log probability of the right row, with 16 bits after the point.
#[inline(always)]
pub(super) fn choose<V: Simd>(
    simd: V,
    outputs: &[[i8; HIDDEN]],
    hidden: &[i16; HIDDEN],
    (rows, right): Choice,
) -> i32 {
    let (mut scores, mut best) = ([0; WIDEST], i32::MIN);
    let outputs = outputs.get(rows.clone()).unwrap_or_default();
    for (score, row) in scores.iter_mut().zip(outputs) {
        *score = dot(simd, row, hidden) << (16 - UNIT_BITS - WEIGHT_BITS);
        best = best.max(*score);
    }
    let mut sum = 0;
    for score in scores.iter().take(outputs.len()) {
        sum += exp_minus(best.abs_diff(*score));
    }
    let own = scores.get(right - rows.start).copied().unwrap_or_default();
    own.saturating_sub(best).saturating_sub(ln(sum.into()) as i32)
}
