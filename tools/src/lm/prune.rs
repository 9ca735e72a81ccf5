//! Pruning by relative entropy (Stolcke, 1998), on the frequencies of the model's own text.

use std::ops::Range;

use libm::log;

use super::Ngrams;
use super::flat::Flat;
use super::links::LEAST_MASS;
use super::traffic::Traffic;
use crate::sort::for_each_group;

/// What a word is worth for each unit of its probability, on the scale of the n-grams: about ten nats
/// are lost each time that an unknown word occurs, and a word takes the room of five n-grams.
const WORD_WORTH: f32 = 2.0;

/// Ranks a model's words and n-grams once, and then cuts it to any size.
pub struct Pruner<'n> {
    ngrams: &'n Ngrams,
    /// For each order, the entropy that each n-gram saves, raised to that of any n-gram that needs it.
    worth: Vec<Vec<f32>>,
    /// All of those, highest first.
    ranked: Vec<f32>,
    traffic: Traffic,
}

impl<'n> Pruner<'n> {
    /// Ranks the words and n-grams. [`keep`](Self::keep) keeps a word whose id is `protected` at any size.
    pub fn new(ngrams: &'n Ngrams, protected: impl Fn(u32) -> bool) -> Self {
        let flat = Flat::new(ngrams);
        let traffic = Traffic::new(ngrams, &flat);
        let mut worth = worth(ngrams, flat, &traffic);
        raise_to_dependants(ngrams, &mut worth);
        let mut ranked = worth.concat();
        rayon::slice::ParallelSliceMut::par_sort_unstable_by_key(&mut ranked[..], |worth| !worth.to_bits());
        (0..).zip(&mut worth[0]).filter(|word| protected(word.0)).for_each(|word| *word.1 = f32::INFINITY);
        Self { ngrams, worth, ranked, traffic }
    }

    /// The model of at most the best `count` words and n-grams. It sums to one: `<unk>` gains the
    /// probability of the words that went.
    pub fn keep(&self, count: usize) -> Ngrams {
        self.keep_for(count, &self.words(count))
    }

    /// The same with a given vocabulary: `words` tells for each id whether it stays.
    pub fn keep_for(&self, count: usize, words: &[bool]) -> Ngrams {
        let (mut pruned, kept) = self.cut(count, words);
        if pruned.count() < self.ngrams.count() {
            self.traffic.fit(&mut pruned, &kept);
        }
        pruned
    }

    /// The n-grams that [`keep`](Self::keep) gives, but with their old values, which is quicker.
    pub(crate) fn select(&self, count: usize) -> Ngrams {
        self.cut(count, &self.words(count)).0
    }

    fn threshold(&self, count: usize) -> f32 {
        self.ranked.get(count).copied().unwrap_or(-1.0)
    }

    fn words(&self, count: usize) -> Vec<bool> {
        self.worth[0].iter().map(|&worth| worth > self.threshold(count)).collect()
    }

    fn cut(&self, count: usize, words: &[bool]) -> (Ngrams, Vec<Vec<u32>>) {
        let threshold = self.threshold(count);
        self.ngrams.retain_traced(|level, index| {
            if level == 0 { words[index] } else { self.worth[level][index] > threshold }
        })
    }
}

/// The worth of each word and n-gram on its own.
fn worth(ngrams: &Ngrams, mut flat: Flat, traffic: &Traffic) -> Vec<Vec<f32>> {
    // Each word's probability after its context, when nothing longer is known.
    for length in 0..ngrams.orders.len() {
        for (context, family) in flat.families(ngrams, length) {
            for index in family {
                flat.probabilities[index] =
                    ((traffic.after[index] + 1e-30) / (traffic.before[context] + 1e-25)).min(1.0);
                flat.lower[index] = flat.probabilities[flat.suffixes[index] as usize];
            }
        }
    }
    let words = traffic.after[flat.of_length(1)].iter().map(|share| WORD_WORTH * share).collect();
    let longer = ngrams.orders.iter().enumerate().skip(1).map(|(length, order)| {
        let (mut saved, first) = (vec![0.0; order.len()], flat.firsts[length + 1]);
        for_each_group(&order.starts, &mut saved, &|context, saved| {
            let (family, history) =
                (order.successors(context), traffic.before[flat.firsts[length] + context]);
            entropy_saved(&flat, first + family.start..first + family.end, history, saved);
        });
        saved
    });
    [words].into_iter().chain(longer).collect()
}

/// The relative entropy between the model and the model without each successor of a context.
fn entropy_saved(flat: &Flat, family: Range<usize>, history: f32, saved: &mut [f32]) {
    let [own, lower] = [&flat.probabilities, &flat.lower]
        .map(|values| values[family.clone()].iter().map(|&value| f64::from(value)));
    let [left, left_lower] =
        [own.clone(), lower.clone()].map(|values| (1.0 - values.sum::<f64>()).max(LEAST_MASS));
    for ((probability, lower), saved) in own.zip(lower).zip(saved) {
        let new_backoff = (left + probability) / (left_lower + lower);
        let loss = probability * log(probability / (lower * new_backoff))
            + left * log(left / (left_lower * new_backoff));
        *saved = (f64::from(history) * loss).max(0.0).abs() as f32;
    }
}

/// An n-gram needs its context and its last word.
fn raise_to_dependants(ngrams: &Ngrams, worth: &mut [Vec<f32>]) {
    for level in (1..worth.len()).rev() {
        let (order, (below, own)) = (&ngrams.orders[level], worth.split_at_mut(level));
        for (context, family) in order.families() {
            for index in family {
                for (level, needed) in [(level - 1, context), (0, order.words[index] as usize)] {
                    below[level][needed] = below[level][needed].max(own[0][index]);
                }
            }
        }
    }
}
