//! How often each n-gram occurs in a model's own text, and the values with which a pruned model does the same.
//!
//! Kneser-Ney's lower orders are made for what the higher ones leave. Once those are pruned, they misjudge both
//! how common a context is and what should follow it (Chelba et al., 2010). These frequencies do not.

use std::ops::Range;

use dunnock_core::lm::{BEGIN, END, UNKNOWN};
use libm::log;

use super::Ngrams;
use super::flat::{Flat, is_predicted};
use crate::io::progress_bar;

/// The words of the text that count. Those before them only forget how it began, and a mean over several keeps
/// sentences of one length from all being at the same place.
const WORDS: Range<usize> = 5..13;
const FITTING_ROUNDS: usize = 3;
/// The share of words that begin a sentence, in a model that does not end them.
const BEGINNINGS: f64 = 0.05;
/// An n-gram's old value counts as this much traffic, so that it stands where there is none.
const PRIOR: f64 = 1e-13;

/// Shares of all the words of the text, for the indices of a [`Flat`].
pub struct Traffic {
    firsts: Vec<usize>,
    /// How often each n-gram comes just before a word.
    pub before: Vec<f32>,
    /// How often it ends with that word.
    pub after: Vec<f32>,
}

impl Traffic {
    /// Follows the distribution of the longest matching n-gram from one word to the next.
    pub fn new(ngrams: &Ngrams, flat: &Flat) -> Self {
        let words = ngrams.orders.iter().flat_map(|order| &order.words);
        let ends: Vec<u32> =
            (1..).zip(words).filter(|(_, word)| **word == END).map(|(index, _)| index).collect();
        let [mut state, mut next] = [(); 2].map(|()| vec![0.0; flat.suffixes.len()]);
        let [mut before, mut after] = [(); 2].map(|()| vec![0.0; flat.suffixes.len()]);
        state[0] = 1.0;
        for word in progress_bar("weighing n-grams", Some(WORDS.end as u64)).wrap_iter(0..WORDS.end) {
            let count = |means: &mut [f32], shares: &[f64]| {
                for (mean, share) in means.iter_mut().zip(shares).filter(|_| WORDS.contains(&word)) {
                    *mean += share.max(0.0) as f32 / WORDS.len() as f32;
                }
            };
            restart(ngrams, &ends, &mut state);
            count(&mut before, &state);
            draw_word(ngrams, flat, &mut state, &mut next);
            count(&mut after, &next);
            std::mem::swap(&mut state, &mut next);
        }
        [&mut before, &mut after].into_iter().for_each(|shares| count_suffixes(flat, shares, &mut state));
        Self { firsts: flat.firsts.clone(), before, after }
    }

    /// Gives `pruned` the values under which the text is most probable, by expectation maximisation (Suresh et
    /// al., 2019). `kept` has the old index of each of its n-grams. `<unk>` stands for the words that went.
    pub fn fit(&self, pruned: &mut Ngrams, kept: &[Vec<u32>]) {
        for _ in 0..FITTING_ROUNDS {
            let flat = Flat::new(pruned);
            let [before, after] =
                [&self.before, &self.after].map(|shares| self.longest_matches(shares, &flat, kept));
            refit(pruned, &flat, before, after);
        }
        pruned.normalise();
    }

    /// How often each kept n-gram is the longest that matches.
    fn longest_matches(&self, frequencies: &[f32], flat: &Flat, kept: &[Vec<u32>]) -> Vec<f64> {
        let orders = kept.iter().zip(&self.firsts[1..]);
        let indices = orders.flat_map(|(kept, first)| kept.iter().map(move |&index| first + index as usize));
        let mut shares: Vec<f64> =
            [0].into_iter().chain(indices).map(|index| frequencies[index].into()).collect();
        for index in 1..shares.len() {
            shares[flat.suffixes[index] as usize] -= shares[index];
        }
        shares[1 + UNKNOWN as usize] += std::mem::take(&mut shares[0]).max(0.0);
        shares.iter_mut().for_each(|share| *share = share.max(0.0));
        shares
    }
}

/// Begins a sentence wherever one has ended, and scales the shares to sum to one.
fn restart(ngrams: &Ngrams, ends: &[u32], state: &mut [f64]) {
    let ended: f64 = ends.iter().map(|&index| std::mem::take(&mut state[index as usize])).sum();
    state[1 + BEGIN as usize] = if ngrams.scores_end { ended } else { BEGINNINGS };
    let scale = 1.0 / state.iter().map(|share| share.max(0.0)).sum::<f64>().max(f64::MIN_POSITIVE);
    state.iter_mut().for_each(|share| *share = share.max(0.0) * scale);
}

/// Sets `next` to the distribution a word after `state`, which is used up.
fn draw_word(ngrams: &Ngrams, flat: &Flat, state: &mut [f64], next: &mut [f64]) {
    let backoff = |index: usize| flat.backoffs.get(index).map_or(1.0, |&backoff| backoff.into());
    flat.pass_down(state, backoff);
    for length in 0..ngrams.orders.len() {
        for (context, family) in flat.families(ngrams, length) {
            let (reach, passed) = (state[context], state[context] * backoff(context));
            for index in family {
                next[index] = reach * f64::from(flat.probabilities[index]);
                // What backs off from a context never takes one of its own words.
                next[flat.suffixes[index] as usize] -= passed * f64::from(flat.lower[index]);
            }
        }
    }
    next[0] = 0.0;
}

/// From how often each n-gram is the longest match to how often it matches at all.
fn count_suffixes(flat: &Flat, shares: &mut [f32], sums: &mut [f64]) {
    sums.iter_mut().zip(&*shares).for_each(|(sum, &share)| *sum = share.into());
    flat.pass_down(sums, |_| 1.0);
    shares.iter_mut().zip(sums).for_each(|(share, sum)| *share = *sum as f32);
}

/// One round, from the highest order down. What backs off from a context is taken for the rest of a larger
/// sample, in which that context's own words were drawn too.
fn refit(ngrams: &mut Ngrams, flat: &Flat, mut reach: Vec<f64>, mut counts: Vec<f64>) {
    for index in flat.of_length(ngrams.orders.len()) {
        reach[flat.suffixes[index] as usize] += reach[index];
    }
    for length in (0..ngrams.orders.len()).rev() {
        let mut probabilities = ngrams.orders[length].probabilities.clone();
        let (first, words) = (flat.firsts[length + 1], &ngrams.orders[length].words);
        for (context, family) in flat.families(ngrams, length) {
            let own: f64 = counts[family.clone()].iter().sum();
            let spare = if length == 0 { 0.0 } else { (reach[context] - own).max(1e-6 * own) };
            let (total, sample) = (own + spare + PRIOR, spare / flat.shortened(family.clone()));
            reach[flat.suffixes[context] as usize] += sample;
            for index in family.filter(|index| is_predicted(ngrams, words[index - first])) {
                let count = counts[index] + PRIOR * f64::from(flat.probabilities[index]);
                probabilities[index - first] = log((count / total).max(1e-99)) as f32;
                counts[flat.suffixes[index] as usize] += sample * f64::from(flat.lower[index]);
            }
        }
        ngrams.orders[length].probabilities = probabilities;
    }
}
