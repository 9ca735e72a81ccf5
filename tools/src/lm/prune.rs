//! Pruning by relative entropy (Stolcke, 1998).

use dunnock_core::lm::{BEGIN, END, MARKERS, UNKNOWN};
use libm::{exp, log};

use super::links::{Links, leftovers};
use super::{Ngrams, Order};
use crate::io::progress_bar;
use crate::sort::for_each_group;

/// What a word is worth for each unit of its probability, on the scale of the n-grams: about five nats
/// are lost each time that an unknown word occurs, and a word takes the room of five n-grams.
const WORD_WORTH: f32 = 1.0;

/// Ranks a model's words and n-grams once, and then cuts it to any size.
pub struct Pruner<'n> {
    ngrams: &'n Ngrams,
    /// For each order, the entropy that each n-gram saves, raised to that of any n-gram that needs it.
    worth: Vec<Vec<f32>>,
    /// All of those, highest first.
    ranked: Vec<f32>,
}

impl<'n> Pruner<'n> {
    /// Ranks the words and n-grams. [`keep`](Self::keep) keeps a word whose id is `protected` at any size.
    pub fn new(ngrams: &'n Ngrams, protected: impl Fn(u32) -> bool) -> Self {
        let progress = progress_bar("ranking n-grams", Some(ngrams.count() as u64));
        let mut histories: Vec<f32> = ngrams.orders[0].probabilities.clone();
        // Sentences begin as often as they end.
        histories[BEGIN as usize] = if ngrams.scores_end { histories[END as usize] } else { -3.0 };
        let mut worth =
            vec![histories.iter().map(|&history| WORD_WORTH * libm::expf(history)).collect::<Vec<_>>()];
        let mut links = Links::new(ngrams);
        for order in &ngrams.orders[1..] {
            worth.push(entropy_saved(order, &histories, &links.extend(ngrams)));
            histories = order.inherit(&histories);
            histories
                .iter_mut()
                .zip(&order.probabilities)
                .for_each(|(history, probability)| *history += probability);
            progress.inc(order.len() as u64);
        }
        raise_to_dependants(ngrams, &mut worth);
        let mut ranked = worth.concat();
        rayon::slice::ParallelSliceMut::par_sort_unstable_by_key(&mut ranked[..], |worth| !worth.to_bits());
        (0..).zip(&mut worth[0]).filter(|word| protected(word.0)).for_each(|word| *word.1 = f32::INFINITY);
        Self { ngrams, worth, ranked }
    }

    /// The model of at most the best `count` words and n-grams. It sums to one: `<unk>` gains the
    /// probability of the words that went.
    pub fn keep(&self, count: usize) -> Ngrams {
        let Some(&threshold) = self.ranked.get(count) else { return self.ngrams.clone() };
        self.keep_for(count, &self.worth[0].iter().map(|&worth| worth > threshold).collect::<Vec<_>>())
    }

    /// The same with a given vocabulary: `words` tells for each id whether it stays.
    pub fn keep_for(&self, count: usize, words: &[bool]) -> Ngrams {
        let threshold = self.ranked.get(count).copied().unwrap_or(-1.0);
        let mut pruned =
            self.ngrams.retain(
                |level, index| if level == 0 { words[index] } else { self.worth[level][index] > threshold },
            );
        let unigrams = self.ngrams.orders[0].probabilities.iter().zip(words).skip(MARKERS.len());
        let lost: f64 = unigrams.filter(|word| !word.1).map(|word| exp((*word.0).into())).sum();
        let unknown = &mut pruned.orders[0].probabilities[UNKNOWN as usize];
        *unknown = log(exp((*unknown).into()) + lost).min(0.0) as f32;
        pruned.normalise();
        pruned
    }
}

/// The relative entropy between the model and the model without each n-gram of one order.
fn entropy_saved(order: &Order, histories: &[f32], lower: &[f32]) -> Vec<f32> {
    let mut saved = vec![0.0; order.len()];
    for_each_group(&order.starts, &mut saved, &|context, saved| {
        if saved.is_empty() {
            return;
        }
        let (own, shortened) = leftovers(order, context, lower);
        let (backoff, history) = (log(own / shortened), exp(histories[context].into()));
        for (index, saved) in order.successors(context).zip(saved) {
            let (score, lower) = (f64::from(order.probabilities[index]), f64::from(lower[index]));
            let probability = exp(score);
            let new_backoff = log((own + probability) / (shortened + exp(lower)));
            let loss = probability * (score - lower - new_backoff) + own * (backoff - new_backoff);
            *saved = (history * loss).max(0.0).abs() as f32;
        }
    });
    saved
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
