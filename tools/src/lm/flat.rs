//! A model as flat arrays of plain probabilities, for work that goes round all its n-grams many times.

use std::ops::Range;

use dunnock_core::lm::{BEGIN, END};
use libm::expf;

use super::Ngrams;
use super::links::Links;

/// Index 0 is the empty context. The unigrams follow, then the bigrams, and so on.
pub struct Flat {
    /// Where the n-grams of each length start, from length 0, and where the last ones end.
    pub firsts: Vec<usize>,
    /// Each n-gram's longest proper suffix that is an n-gram too.
    pub suffixes: Vec<u32>,
    /// The probability of its last word, which is zero for one that is never predicted.
    pub probabilities: Vec<f32>,
    /// The same without the first word of its context.
    pub lower: Vec<f32>,
}

/// Whether a word is ever predicted.
pub fn is_predicted(ngrams: &Ngrams, word: u32) -> bool {
    word != BEGIN && (word != END || ngrams.scores_end)
}

impl Flat {
    pub fn new(ngrams: &Ngrams) -> Self {
        let (mut links, count) = (Links::new(ngrams), ngrams.count() + 1);
        assert!(u32::try_from(count).is_ok(), "a model that is pruned has fewer than 2^32 n-grams");
        let mut flat = Self {
            firsts: vec![0, 1],
            suffixes: vec![0; count],
            probabilities: vec![0.0; count],
            lower: vec![0.0; count],
        };
        for (level, order) in ngrams.orders.iter().enumerate() {
            let first = flat.firsts[level + 1];
            flat.firsts.push(first + order.len());
            let exponentiate = |logs: &[f32], values: &mut [f32]| {
                for ((value, &log), &word) in values.iter_mut().zip(logs).zip(&order.words) {
                    *value = if is_predicted(ngrams, word) { expf(log) } else { 0.0 };
                }
            };
            exponentiate(&order.probabilities, &mut flat.probabilities[first..]);
            if level > 0 {
                exponentiate(&links.extend(ngrams), &mut flat.lower[first..]);
                for (suffix, (length, index)) in flat.suffixes[first..].iter_mut().zip(links.last()) {
                    *suffix = (flat.firsts[length] + index) as u32;
                }
            }
        }
        flat
    }

    /// The indices of the n-grams of one length.
    pub fn of_length(&self, length: usize) -> Range<usize> {
        self.firsts[length]..self.firsts[length + 1]
    }

    /// Each context of `length` words, with its successors.
    pub fn families<'n>(
        &self,
        ngrams: &'n Ngrams,
        length: usize,
    ) -> impl Iterator<Item = (usize, Range<usize>)> + use<'n> {
        let (contexts, first) = (self.firsts[length], self.firsts[length + 1]);
        let families = ngrams.orders[length].families();
        families.map(move |(context, family)| (contexts + context, first + family.start..first + family.end))
    }

    /// From the longest n-grams down, adds each one's value, times its `weight`, to that of its suffix.
    pub fn pass_down(&self, values: &mut [f64], weight: impl Fn(usize) -> f64) {
        for index in (1..values.len()).rev() {
            values[self.suffixes[index] as usize] += values[index] * weight(index);
        }
    }
}
