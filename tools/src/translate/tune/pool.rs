//! The translations that tuning has seen.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashSet};
use zerocopy::IntoBytes;

use crate::eval::bleu::{self, Statistics};

/// A translation, as an optimiser sees it.
#[derive(Clone)]
pub struct Candidate {
    /// The values that the weights multiply.
    pub features: Vec<f32>,
    /// Its statistics for BLEU.
    pub statistics: Statistics,
}

impl Candidate {
    /// Its score under some weights.
    #[inline]
    pub fn score(&self, weights: &[f32]) -> f32 {
        self.features.iter().zip(weights).map(|(value, weight)| value * weight).sum()
    }
}

/// The distinct candidates of each sentence.
pub struct Pool {
    pub(super) lists: Vec<Vec<Candidate>>,
    seen: HashSet<u64>,
    hasher: DefaultHashBuilder,
}

impl Pool {
    /// An empty pool for so many sentences.
    pub fn new(sentences: usize) -> Self {
        Self {
            lists: vec![Vec::new(); sentences],
            seen: HashSet::new(),
            hasher: DefaultHashBuilder::default(),
        }
    }

    /// Adds the new candidates of each sentence. The first list of each must not be empty.
    pub fn merge(&mut self, lists: Vec<Vec<Candidate>>) {
        for (sentence, (list, new)) in self.lists.iter_mut().zip(lists).enumerate() {
            let hash = |candidate: &Candidate| {
                self.hasher.hash_one((
                    sentence,
                    candidate.features.as_bytes(),
                    candidate.statistics.as_bytes(),
                ))
            };
            list.extend(new.into_iter().filter(|candidate| self.seen.insert(hash(candidate))));
        }
    }

    /// The BLEU of the candidates that `weights` rank first.
    pub fn bleu(&self, weights: &[f32]) -> f64 {
        Self::bleu_of(self.lists.iter().map(|list| best(list, |candidate| candidate.score(weights).into())))
    }

    /// Weights with a better expected BLEU than `start`.
    pub fn fit(&self, start: &[f32]) -> Vec<f32> {
        super::fit(&self.lists, start).0
    }

    /// The BLEU of one candidate for each sentence.
    pub fn bleu_of<'c>(chosen: impl Iterator<Item = &'c Candidate>) -> f64 {
        bleu::score(
            &chosen.fold(Statistics::default(), |sum, candidate| add(sum, &candidate.statistics, 1.0)),
        )
    }
}

/// `sum + factor * statistics`.
#[inline]
pub(super) fn add(sum: Statistics, statistics: &Statistics, factor: f64) -> Statistics {
    std::array::from_fn(|index| sum[index] + factor * statistics[index])
}

/// The first candidate with the highest value.
pub(super) fn best(list: &[Candidate], value: impl Fn(&Candidate) -> f64) -> &Candidate {
    list.iter()
        .map(|candidate| (value(candidate), candidate))
        .rev()
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .expect("no list is empty")
        .1
}
