//! Batch MIRA (Cherry and Foster, 2012).

use super::pool::{Candidate, Pool, add};
use crate::eval::bleu::{self, REFERENCE_LENGTH, Statistics};

const EPOCHS: usize = 12;
/// The largest step, as a multiple of the difference between two candidates' features.
const STEP: f32 = 0.01;
/// How slowly the translations that a sentence's BLEU is measured among are forgotten.
const DECAY: f64 = 0.999;
/// Weights are scaled up to this size, at which score differences are comparable with gains in BLEU.
const SCALE: f32 = 4.0;

/// Moves, sentence by sentence, towards a good candidate that scores well and away from a bad one that
/// does. Gives the mean of all the weights so far, from the epoch where that was best.
pub fn optimise(pool: &Pool, start: &[f32], seed: u64) -> Vec<f32> {
    let mut weights: Vec<f32> = start.iter().map(|weight| weight * SCALE).collect();
    let (mut sum, mut best) = (vec![0.0f64; weights.len()], (f64::MIN, start.to_vec()));
    let (mut random, mut order) = (fastrand::Rng::with_seed(seed), (0..pool.lists.len()).collect::<Vec<_>>());
    let mut background = Statistics::default().map(|_| 1.0);
    for _ in 0..EPOCHS {
        random.shuffle(&mut order);
        for list in order.iter().map(|&sentence| &pool.lists[sentence]) {
            let hope = update(&mut weights, list, &background);
            background = add(hope.statistics, &background, DECAY);
            sum.iter_mut().zip(&weights).for_each(|(sum, &weight)| *sum += f64::from(weight));
        }
        let mean: Vec<f32> = sum.iter().map(|&sum| sum as f32).collect();
        let score = pool.bleu(&mean);
        if score > best.0 {
            best = (score, mean);
        }
    }
    best.1
}

/// Takes one step, and gives the candidate that it moved towards.
fn update<'c>(weights: &mut [f32], list: &'c [Candidate], background: &Statistics) -> &'c Candidate {
    let gain = |candidate: &Candidate| {
        let statistics = add(*background, &candidate.statistics, 1.0);
        bleu::score(&statistics) / 100.0 * statistics[REFERENCE_LENGTH]
    };
    let scored: Vec<(f64, f64)> =
        list.iter().map(|candidate| (candidate.score(weights).into(), gain(candidate))).collect();
    let pick = |sign: f64| {
        let value = |index: usize| scored[index].0 + sign * scored[index].1;
        (0..list.len()).max_by(|&a, &b| value(a).total_cmp(&value(b))).expect("no list is empty")
    };
    let (hope, fear) = (pick(1.0), pick(-1.0));
    let loss = ((scored[hope].1 - scored[fear].1) - (scored[hope].0 - scored[fear].0)) as f32;
    let difference = || list[hope].features.iter().zip(&list[fear].features).map(|(hope, fear)| hope - fear);
    let norm: f32 = difference().map(|value| value * value).sum();
    if loss > 0.0 && norm > 0.0 {
        weights
            .iter_mut()
            .zip(difference())
            .for_each(|(weight, value)| *weight += (loss / norm).min(STEP) * value);
    }
    &list[hope]
}
