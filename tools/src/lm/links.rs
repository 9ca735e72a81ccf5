//! What each n-gram would score by backing off, and the weights that make a model sum to one.

use dunnock_core::lm::BEGIN;
use rayon::prelude::*;

use super::{Ngrams, Order};

/// Keeps a context's leftover mass above zero, whatever the rounding of the file that it came from.
pub const LEAST_MASS: f64 = 1e-9;

/// An n-gram, by its length and its index in its order. Length 0 is the empty context.
#[derive(Clone, Copy, Default)]
struct Link {
    length: u32,
    index: u32,
}

/// The longest proper suffix of each n-gram that is an n-gram itself, found one order at a time.
pub struct Links(Vec<Vec<Link>>);

impl Links {
    pub fn new(ngrams: &Ngrams) -> Self {
        Self(vec![vec![Link::default(); ngrams.words.len()]])
    }

    /// Links the next order, and gives each of its words' log probability after the shortened context.
    pub fn extend(&mut self, ngrams: &Ngrams) -> Vec<f32> {
        let order = &ngrams.orders[self.0.len()];
        let mut links = order.inherit(&self.0[self.0.len() - 1]);
        let follow = |(link, &word): (&mut Link, &u32)| self.follow(ngrams, link, word);
        let lower = links.par_iter_mut().zip(&order.words).map(follow).collect();
        self.0.push(links);
        lower
    }

    /// The length and the index of each link of the last order that was linked.
    pub fn last(&self) -> impl Iterator<Item = (usize, usize)> {
        self.0[self.0.len() - 1].iter().map(|link| (link.length as usize, link.index as usize))
    }

    /// Moves `link` from a context to the longest n-gram that scores `word` after it.
    fn follow(&self, ngrams: &Ngrams, link: &mut Link, word: u32) -> f32 {
        let mut backoff = 0.0;
        loop {
            let (length, context) = (link.length as usize, link.index as usize);
            let order = &ngrams.orders[length];
            if let Some(index) = if length == 0 { Some(word as usize) } else { order.find(context, word) } {
                *link = Link { length: link.length + 1, index: index as u32 };
                return backoff + order.probabilities[index];
            }
            backoff += ngrams.orders[length - 1].backoff(context);
            *link = self.0[length - 1][context];
        }
    }
}

/// The probability that a context leaves to other words than its successors, and the same for the
/// shortened context, whose log probabilities for those successors are `lower`.
fn leftovers(order: &Order, context: usize, lower: &[f32]) -> (f64, f64) {
    let predicted = || order.successors(context).filter(|&index| order.words[index] != BEGIN);
    let leftover = |logs: &[f32]| {
        (1.0 - predicted().map(|index| libm::exp(logs[index].into())).sum::<f64>()).max(LEAST_MASS)
    };
    (leftover(&order.probabilities), leftover(lower))
}

impl Ngrams {
    /// Whether every n-gram without its first word is an n-gram too.
    pub(super) fn has_all_suffixes(&self) -> bool {
        let mut suffixes = vec![0u32; self.words.len()];
        self.orders.windows(2).enumerate().all(|(level, pair)| {
            suffixes = pair[1].inherit(&suffixes);
            suffixes.par_iter_mut().zip(&pair[1].words).all(|(suffix, &word)| {
                let found =
                    if level == 0 { Some(word as usize) } else { pair[0].find(*suffix as usize, word) };
                found.map(|index| *suffix = index as u32).is_some()
            })
        })
    }

    /// Sets the back-off weights so that each context's probabilities sum to one, as the unigrams' must.
    pub fn normalise(&mut self) {
        let mut links = Links::new(self);
        for level in 1..self.orders.len() {
            let (lower, order) = (links.extend(self), &self.orders[level]);
            let weight = |context| {
                let (own, shortened) = leftovers(order, context, &lower);
                libm::log(own / shortened) as f32
            };
            self.orders[level - 1].backoffs =
                (0..self.orders[level - 1].len()).into_par_iter().map(weight).collect();
        }
        self.trim();
    }
}
