//! Training by interpolated modified Kneser-Ney (Chen and Goodman, 1998).

mod corpus;
mod count;
mod estimate;

use anyhow::{Result, ensure};
pub use corpus::{Corpus, without_markers};
use count::Counter;
use dunnock_core::lm::{BEGIN, MAX_ORDER};
pub use estimate::discounts;
use rayon::prelude::*;

use super::{Ngrams, Order};
use crate::io::progress_bar;

/// How to train an n-gram model.
#[derive(Clone)]
pub struct TrainOptions {
    /// The length of the longest n-grams.
    pub order: usize,
    /// For each order from the unigrams up, n-grams seen this many times or fewer are left out. The last
    /// figure holds for the higher orders too. Words that are left out become `<unk>`.
    pub cutoffs: Vec<u32>,
    /// Only this many of the commonest words are kept.
    pub max_words: Option<usize>,
}

impl Default for TrainOptions {
    fn default() -> Self {
        Self { order: 5, cutoffs: Vec::new(), max_words: None }
    }
}

impl TrainOptions {
    /// Refuses settings that make no sense, so that a caller can do so before it reads a corpus.
    pub fn check(&self) -> Result<()> {
        ensure!((1..=MAX_ORDER).contains(&self.order), "the order must be from 1 to {MAX_ORDER}");
        ensure!(self.cutoffs.is_sorted(), "a cut-off must not be below the one before it");
        ensure!(self.cutoffs.len() <= self.order, "there are more cut-offs than orders");
        Ok(())
    }

    fn cutoff(&self, level: usize) -> u32 {
        self.cutoffs.get(level).or(self.cutoffs.last()).copied().unwrap_or(0)
    }
}

impl Ngrams {
    /// Trains a model. The result does not depend on the number of threads.
    pub fn train(corpus: Corpus, options: &TrainOptions) -> Result<Self> {
        options.check()?;
        ensure!(!corpus.is_empty(), "the corpus is empty");
        let progress = progress_bar("counting n-grams", Some(options.order as u64));
        let (words, tokens) = corpus.with_vocabulary(options.cutoff(0), options.max_words);
        let (mut counter, mut counted) = Counter::new(tokens, words.len());
        let (mut orders, mut kept) = (Vec::<Order>::new(), Vec::new());
        for level in progress.wrap_iter(0..options.order) {
            let cutoff = if level == 0 { 0 } else { options.cutoff(level) };
            kept.push(if cutoff == 0 {
                Vec::new()
            } else {
                counted.counts().map(|count| count > cutoff).collect()
            });
            let longer =
                (level + 1 < options.order).then(|| counter.extend(&counted, level + 2 == options.order));
            orders.push(Order::default());
            estimate::add_order(&mut orders, counted, longer.as_ref(), &kept[level]);
            counted = longer.unwrap_or_default();
        }
        for values in orders.iter_mut().flat_map(|order| [&mut order.probabilities, &mut order.backoffs]) {
            values.par_iter_mut().for_each(|value| *value = libm::logf(*value).min(0.0));
        }
        orders[0].probabilities[BEGIN as usize] = 0.0;
        let mut ngrams = Self { words, orders, scores_end: true };
        if kept.iter().any(|kept| !kept.is_empty()) {
            ngrams = ngrams.retain(|level, index| kept[level].get(index).is_none_or(|&kept| kept));
        }
        ngrams.trim();
        Ok(ngrams)
    }
}
