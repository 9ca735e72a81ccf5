//! Maximises expected BLEU over fixed lists (Smith and Eisner, 2006; Rosti et al., 2011).
//!
//! Each candidate counts by its probability under the weights, so the objective is smooth, and the result
//! owes less to the luck of a few sentences than a search for the best winners does.

use super::pool::{Candidate, Pool, add, best};
use crate::eval::bleu::{self, REFERENCE_LENGTH, Statistics};

const STEPS: usize = 150;
/// The first step's size, in units of a feature's spread.
const RATE: f64 = 0.15;
/// The size of the weights in those units. The larger it is, the more only the winners count.
const SHARPNESS: f64 = 4.0;

/// Better weights than `start` for lists that are not empty, and the BLEU of the winners.
pub fn fit(lists: &[Vec<Candidate>], start: &[f32]) -> (Vec<f32>, f64) {
    let spreads: Vec<f64> = (0..start.len()).map(|feature| spread(lists, feature)).collect();
    let unscaled = |scaled: &[f64]| -> Vec<f32> {
        let weight = |((scaled, &spread), &start): ((&f64, &f64), &f32)| {
            if spread > 0.0 { (scaled / spread) as f32 } else { start * 0.1 }
        };
        scaled.iter().zip(&spreads).zip(start).map(weight).collect()
    };
    let mut weights: Vec<f64> =
        start.iter().zip(&spreads).map(|(&weight, spread)| f64::from(weight) * spread).collect();
    let mut momentum = vec![0.0; start.len()];
    resize(&mut weights, SHARPNESS);
    for step in 0..STEPS {
        let mut slope = gradient(lists, &unscaled(&weights));
        slope
            .iter_mut()
            .zip(&spreads)
            .for_each(|(slope, &spread)| *slope = if spread > 0.0 { *slope / spread } else { 0.0 });
        resize(&mut slope, RATE * (1.0 - step as f64 / STEPS as f64));
        for ((weight, momentum), slope) in weights.iter_mut().zip(&mut momentum).zip(slope) {
            *momentum = 0.7 * *momentum + slope;
            *weight += *momentum;
        }
        resize(&mut weights, SHARPNESS);
    }
    let weights = unscaled(&weights);
    let bleu =
        Pool::bleu_of(lists.iter().map(|list| best(list, |candidate| candidate.score(&weights).into())));
    (weights, bleu)
}

fn resize(vector: &mut [f64], length: f64) {
    let old = vector.iter().map(|value| value * value).sum::<f64>().sqrt().max(1e-30);
    vector.iter_mut().for_each(|value| *value *= length / old);
}

/// How much a feature varies within a list. One that hardly ever does has too little evidence for a
/// weight, and gets zero.
fn spread(lists: &[Vec<Candidate>], feature: usize) -> f64 {
    let variance = |list: &Vec<Candidate>| {
        let values = || {
            list.iter().map(|candidate| f64::from(candidate.features[feature] - list[0].features[feature]))
        };
        let mean = values().sum::<f64>() / list.len() as f64;
        values().map(|value| (value - mean) * (value - mean)).sum::<f64>() / list.len() as f64
    };
    let variances: Vec<f64> = lists.iter().map(variance).filter(|&variance| variance > 0.0).collect();
    if variances.len() * 20 < lists.len() {
        0.0
    } else {
        (variances.iter().sum::<f64>() / lists.len().max(1) as f64).sqrt()
    }
}

/// Turns scores into probabilities.
fn soften(scores: &mut [f32]) {
    let highest = scores.iter().copied().fold(f32::MIN, f32::max);
    scores.iter_mut().for_each(|score| *score = libm::expf(*score - highest));
    let total: f32 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= total);
}

/// The slope of the BLEU of the expected statistics.
fn gradient(lists: &[Vec<Candidate>], weights: &[f32]) -> Vec<f64> {
    let statistics = lists.iter().map(|list| list.iter().map(|candidate| &candidate.statistics));
    let pulls = pulls(statistics, lists.iter().flatten().map(|candidate| candidate.score(weights)).collect());
    let with_first = lists.iter().flat_map(|list| list.iter().map(|candidate| (candidate, &list[0])));
    let mut slope = vec![0.0; weights.len()];
    for ((candidate, first), pull) in with_first.zip(pulls) {
        let differences = candidate.features.iter().zip(&first.features).map(|(value, first)| value - first);
        slope
            .iter_mut()
            .zip(differences)
            .for_each(|(slope, difference)| *slope += f64::from(pull * difference));
    }
    slope
}

/// Replaces the score of each candidate of each list by twice the rate at which that BLEU grows with it.
pub(super) fn pulls<'s, L: ExactSizeIterator<Item = &'s Statistics> + Clone>(
    lists: impl Iterator<Item = L> + Clone,
    mut scores: Vec<f32>,
) -> Vec<f32> {
    let mut rest = &mut scores[..];
    let mut shares: Vec<&mut [f32]> =
        lists.clone().map(|list| rest.split_off_mut(..list.len()).expect("each has a score")).collect();
    shares.iter_mut().for_each(|shares| soften(shares));
    let all = lists.clone().flatten().zip(shares.iter().flat_map(|shares| shares.iter()));
    let expected =
        all.fold([1.0; REFERENCE_LENGTH + 1], |sum, (statistics, &share)| add(sum, statistics, share.into()));
    // A wide difference rounds off the corner of the brevity penalty.
    let worth: Statistics = std::array::from_fn(|index| {
        let step = 0.005 * expected[index];
        let moved = |by: f64| {
            bleu::score(&std::array::from_fn::<_, { REFERENCE_LENGTH + 1 }, _>(|other| {
                expected[other] + by * f64::from(other == index)
            }))
        };
        (moved(step) - moved(-step)) / step
    });
    let gain = |statistics: &Statistics| {
        statistics.iter().zip(worth).map(|(count, worth)| count * worth).sum::<f64>()
    };
    for (list, shares) in lists.zip(shares) {
        let gains = list.map(gain);
        let mean: f64 = gains.clone().zip(&*shares).map(|(gain, &share)| f64::from(share) * gain).sum();
        shares.iter_mut().zip(gains).for_each(|(share, gain)| *share *= (gain - mean) as f32);
    }
    scores
}
