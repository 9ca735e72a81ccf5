//! A model as flat arrays of plain probabilities, for work that goes round all its n-grams many times.
//!
//! It sums to one even if the model does not: a file's own back-off weights may be missing or wild.

use std::ops::Range;

use dunnock_core::lm::{BEGIN, END};
use libm::expf;

use super::Ngrams;
use super::links::Links;

/// What a shortened context leaves is known no better than this, from sums of `f32`.
const LEAST_SHORTENED: f64 = 1e-6;

/// Index 0 is the empty context. The unigrams follow, then the bigrams, and so on.
pub struct Flat {
    /// Where the n-grams of each length start, from length 0, and where the last ones end.
    pub firsts: Vec<usize>,
    /// Each n-gram's longest proper suffix that is an n-gram too.
    pub suffixes: Vec<u32>,
    /// The probability of its last word, which is zero if that is never predicted.
    pub probabilities: Vec<f32>,
    /// The same without the first word of its context.
    pub lower: Vec<f32>,
    /// The back-off weights. The highest order has none.
    pub backoffs: Vec<f32>,
}

/// Whether a word is ever predicted.
pub fn is_predicted(ngrams: &Ngrams, word: u32) -> bool {
    word != BEGIN && (word != END || ngrams.scores_end)
}

fn leftover(probabilities: &[f32]) -> f64 {
    1.0 - probabilities.iter().map(|&value| f64::from(value)).sum::<f64>()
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
            backoffs: Vec::new(),
        };
        for (level, order) in ngrams.orders.iter().enumerate() {
            let first = flat.firsts[level + 1];
            flat.firsts.push(first + order.len());
            let own = flat.probabilities[first..].iter_mut().zip(&order.probabilities).zip(&order.words);
            own.filter(|(_, word)| is_predicted(ngrams, **word))
                .for_each(|((value, log), _)| *value = expf(log.min(0.0)));
            if level > 0 {
                links.extend(ngrams);
                for (suffix, (length, index)) in flat.suffixes[first..].iter_mut().zip(links.last()) {
                    *suffix = (flat.firsts[length] + index) as u32;
                }
            }
            flat.families(ngrams, level).for_each(|(context, family)| flat.normalise(context, family));
        }
        flat
    }

    /// Gives the next context its back-off weight.
    fn normalise(&mut self, context: usize, family: Range<usize>) {
        for index in family.clone() {
            let suffix = self.suffixes[index] as usize;
            let (mut lower, mut shortened) = (self.probabilities[suffix], self.suffixes[context] as usize);
            // The contexts that lack the word are those as long as its suffix, or longer.
            let as_long = self.firsts[self.firsts.partition_point(|&first| first <= suffix) - 1].max(1);
            while shortened >= as_long {
                (lower, shortened) = (lower * self.backoffs[shortened], self.suffixes[shortened] as usize);
            }
            self.lower[index] = lower.min(1.0);
        }
        let left = leftover(&self.probabilities[family.clone()]);
        if left < 0.0 {
            self.probabilities[family.clone()].iter_mut().for_each(|value| *value /= (1.0 - left) as f32);
        }
        self.backoffs.push((left.max(0.0) / self.shortened(family)) as f32);
    }

    /// What the shortened context of a family leaves to other words.
    pub fn shortened(&self, family: Range<usize>) -> f64 {
        leftover(&self.lower[family]).max(LEAST_SHORTENED)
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
