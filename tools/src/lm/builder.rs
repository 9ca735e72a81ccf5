//! Makes a trie from n-grams that come in any order.

use std::f32::consts::LN_10;
use std::fmt;

use dunnock_core::lm::layout::word_bits;
use dunnock_core::lm::{BEGIN, END, MARKERS, MAX_ORDER};
use rayon::prelude::*;

use super::ngrams::{Ngrams, Order, sort_words};
use crate::words::Words;

/// The probability of unknown words in a model that does not give one.
pub(super) const UNLISTED: f32 = -100.0 * LN_10;

/// Collects n-grams. It supplies missing markers, and contexts that pruning removed.
pub struct NgramsBuilder {
    /// The vocabulary so far, which starts with the markers. Add words here to get their ids.
    pub words: Words,
    lists: Vec<List>,
}

/// An n-gram that was added twice.
#[derive(Debug)]
pub struct Duplicate {
    /// Its words.
    pub text: String,
    /// How many it has.
    pub length: usize,
    /// How many n-grams of that length had been added before the second copy.
    pub index: usize,
}

impl fmt::Display for Duplicate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {}-gram {:?} is listed twice", self.length, self.text)
    }
}

impl std::error::Error for Duplicate {}

/// The n-grams of one length. A probability of NaN is to be worked out by backing off.
#[derive(Default)]
struct List {
    length: usize,
    ids: Vec<u32>,
    values: Vec<[f32; 2]>,
}

impl NgramsBuilder {
    /// A builder for n-grams of up to `order` words, which is from 1 to [`MAX_ORDER`].
    pub fn new(order: usize) -> Self {
        assert!((1..=MAX_ORDER).contains(&order));
        let lists = (1..=order).map(|length| List { length, ..List::default() }).collect();
        Self { words: MARKERS.into_iter().collect(), lists }
    }

    /// Adds an n-gram with its values as natural logarithms.
    #[inline]
    pub fn add(&mut self, ids: &[u32], probability: f32, backoff: f32) {
        self.lists[ids.len() - 1].push(ids, [probability, backoff]);
    }

    /// The finished model, in which words have new ids.
    pub fn finish(self) -> Result<Ngrams, Duplicate> {
        let (words, new_ids) = sort_words(&self.words, |_| true);
        let mut lists = self.lists;
        lists.par_iter_mut().for_each(|list| list.ids.iter_mut().for_each(|id| *id = new_ids[*id as usize]));
        let scores_end = lists[0].ids.contains(&END);
        lists[0].add_missing_words(words.len());
        let mut orders = Vec::new();
        let mut list = lists.pop().expect("there is an order").sorted(&words)?;
        while let Some(contexts) = lists.pop() {
            let mut contexts = contexts.sorted(&words)?;
            if contexts.add_missing_contexts(&list) {
                contexts = contexts.sorted(&words)?;
            }
            orders.push(list.into_order(contexts.ngrams(), !orders.is_empty()));
            list = contexts;
        }
        orders.push(list.into_order([&[][..]].into_iter(), !orders.is_empty()));
        orders.reverse();
        let mut ngrams = Ngrams { words, orders, scores_end };
        fill_in_probabilities(&mut ngrams);
        ngrams.trim();
        Ok(ngrams)
    }
}

impl List {
    #[inline]
    fn push(&mut self, ids: &[u32], values: [f32; 2]) {
        self.ids.extend_from_slice(ids);
        self.values.push(values);
    }

    fn ngrams(&self) -> std::slice::ChunksExact<'_, u32> {
        self.ids.chunks_exact(self.length)
    }

    fn ngram(&self, index: usize) -> &[u32] {
        &self.ids[index * self.length..][..self.length]
    }

    fn add_missing_words(&mut self, words: usize) {
        let mut listed = vec![false; words];
        self.ids.iter().for_each(|&id| listed[id as usize] = true);
        for id in (0..words as u32).filter(|&id| !listed[id as usize]) {
            self.push(&[id], [if matches!(id, BEGIN | END) { 0.0 } else { UNLISTED }, 0.0]);
        }
    }

    /// Sorts numbers that hold as many words as fit above the index, so that few comparisons need more.
    fn sorted(self, words: &Words) -> Result<Self, Duplicate> {
        let bits = word_bits(words.len());
        let packed = (96 / bits as usize).min(self.length);
        let key = |(index, ids): (usize, &[u32])| {
            ids[..packed].iter().fold(0, |key, &id| key << bits | u128::from(id)) << 32 | index as u128
        };
        let mut keys: Vec<u128> = self.ngrams().enumerate().map(key).collect();
        keys.par_sort_unstable();
        let ngram = |key: &u128| self.ngram(*key as u32 as usize);
        for tied in keys.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|tied| tied.len() > 1) {
            tied.sort_by_key(ngram);
            if let Some(pair) = tied.windows(2).find(|pair| ngram(&pair[0]) == ngram(&pair[1])) {
                let text = ngram(&pair[1]).iter().map(|&id| words.word(id)).collect::<Vec<_>>().join(" ");
                return Err(Duplicate { text, length: self.length, index: pair[1] as u32 as usize });
            }
        }
        let mut ids = Vec::with_capacity(self.ids.len());
        keys.iter().for_each(|key| ids.extend_from_slice(ngram(key)));
        let values = keys.iter().map(|&key| self.values[key as u32 as usize]).collect();
        Ok(Self { length: self.length, ids, values })
    }

    /// Appends each context of `longer` that is not here, and tells whether there was one. Both are sorted.
    fn add_missing_contexts(&mut self, longer: &Self) -> bool {
        let (listed, mut next) = (self.values.len(), 0);
        let mut previous: &[u32] = &[];
        for context in longer.ngrams().map(|ids| &ids[..longer.length - 1]) {
            while next < listed && self.ngram(next) < context {
                next += 1;
            }
            if (next == listed || self.ngram(next) != context) && context != previous {
                self.push(context, [f32::NAN, 0.0]);
            }
            previous = context;
        }
        self.values.len() > listed
    }

    fn into_order<'c>(self, contexts: impl Iterator<Item = &'c [u32]>, with_backoffs: bool) -> Order {
        let (mut starts, mut next) = (vec![0], 0);
        for context in contexts {
            while next < self.values.len() && self.ngram(next).iter().zip(context).all(|(a, b)| a == b) {
                next += 1;
            }
            starts.push(next as u32);
        }
        Order {
            starts,
            words: self.ngrams().map(|ids| ids[self.length - 1]).collect(),
            probabilities: self.values.iter().map(|values| values[0]).collect(),
            backoffs: if with_backoffs {
                self.values.iter().map(|values| values[1]).collect()
            } else {
                Vec::new()
            },
        }
    }
}

/// Gives each restored context the probability that backing off gave it, so that no score changes.
fn fill_in_probabilities(ngrams: &mut Ngrams) {
    for level in 1..ngrams.orders.len() {
        let mut probabilities = std::mem::take(&mut ngrams.orders[level].probabilities);
        if probabilities.iter().any(|probability| probability.is_nan()) {
            let Ok(()) = ngrams.for_each::<std::convert::Infallible>(level + 1, |ids, index| {
                if probabilities[index].is_nan() {
                    let context = ngrams.find(&ids[..level]).expect("contexts were restored");
                    probabilities[index] =
                        ngrams.orders[level - 1].backoff(context) + ngrams.probability(&ids[1..]);
                }
                Ok(())
            });
        }
        ngrams.orders[level].probabilities = probabilities;
    }
}
