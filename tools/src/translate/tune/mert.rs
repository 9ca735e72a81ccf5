//! Minimum error rate training (Och, 2003), by Powell's search with random restarts.

use rayon::prelude::*;

use super::normalised;
use super::pool::{Candidate, Pool, add};
use crate::eval::bleu::{self, Statistics};

const RESTARTS: u64 = 3;
const MAX_SWEEPS: usize = 4;
/// A gain in BLEU that is not worth another sweep.
const NEGLIGIBLE: f64 = 0.01;
/// How far past the last change of winner to go, when the best interval has no end.
const OVERSHOOT: f32 = 0.01;

pub fn optimise(pool: &Pool, start: &[f32], seed: u64) -> Vec<f32> {
    let from = |restart: u64| {
        let mut random = fastrand::Rng::with_seed(seed << 8 | restart);
        let spread = if restart == 0 { 0.0 } else { 2.0 / start.len() as f32 };
        powell(pool, start.iter().map(|weight| weight + spread * (random.f32() - 0.5)).collect())
    };
    let results: Vec<_> = (0..=RESTARTS).into_par_iter().map(from).collect();
    results.into_iter().rev().max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a start").1
}

/// Searches along each direction in turn. The way that a whole sweep went then replaces the direction
/// that gained most, since it mostly repeats that one.
fn powell(pool: &Pool, mut weights: Vec<f32>) -> (f64, Vec<f32>) {
    let axis = |axis: usize| (0..weights.len()).map(|index| f32::from(index == axis)).collect();
    let mut directions: Vec<Vec<f32>> = (0..weights.len()).map(axis).collect();
    let mut score = pool.bleu(&weights);
    for _ in 0..MAX_SWEEPS {
        let (before, origin) = (score, weights.clone());
        let gains: Vec<f64> =
            directions.iter().map(|direction| advance(pool, &mut weights, &mut score, direction)).collect();
        if score - before < NEGLIGIBLE {
            break;
        }
        let travelled = normalised(weights.iter().zip(origin).map(|(now, then)| now - then).collect());
        advance(pool, &mut weights, &mut score, &travelled);
        let most =
            (0..gains.len()).max_by(|&a, &b| gains[a].total_cmp(&gains[b])).expect("there are weights");
        directions[most] = travelled;
    }
    (score, weights)
}

/// Moves to the best point on a line, and gives the gain.
fn advance(pool: &Pool, weights: &mut Vec<f32>, score: &mut f64, direction: &[f32]) -> f64 {
    let distance = line_search(pool, weights, direction);
    let moved =
        normalised(weights.iter().zip(direction).map(|(weight, way)| weight + distance * way).collect());
    let gain = (pool.bleu(&moved) - *score).max(0.0);
    if gain > 0.0 {
        (*weights, *score) = (moved, *score + gain);
    }
    gain
}

/// BLEU along a line changes only where some sentence's winner does, so every interval can be tried.
fn line_search(pool: &Pool, weights: &[f32], direction: &[f32]) -> f32 {
    let (mut statistics, mut changes) = (Statistics::default(), Vec::new());
    for list in &pool.lists {
        let winners = envelope(list, weights, direction);
        statistics = add(statistics, &winners[0].candidate.statistics, 1.0);
        changes.extend(winners.windows(2).map(|pair| (pair[1].from, pair[0].candidate, pair[1].candidate)));
    }
    changes.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut best = (bleu::score(&statistics), changes.first().map_or(0.0, |first| first.0 - OVERSHOOT));
    for (index, &(place, old, new)) in changes.iter().enumerate() {
        statistics = add(add(statistics, &new.statistics, 1.0), &old.statistics, -1.0);
        let end = changes.get(index + 1).map_or(place + 2.0 * OVERSHOOT, |next| next.0);
        if end > place && bleu::score(&statistics) > best.0 {
            best = (bleu::score(&statistics), place.midpoint(end));
        }
    }
    best.1
}

/// A candidate's score along a line, and where it starts to win.
struct Line<'c> {
    slope: f32,
    height: f32,
    from: f32,
    candidate: &'c Candidate,
}

/// The candidates that win somewhere on the line, from left to right.
fn envelope<'c>(list: &'c [Candidate], weights: &[f32], direction: &[f32]) -> Vec<Line<'c>> {
    let line = |candidate: &'c Candidate| Line {
        slope: candidate.score(direction),
        height: candidate.score(weights),
        from: f32::MIN,
        candidate,
    };
    let mut lines: Vec<Line> = list.iter().map(line).collect();
    lines.sort_by(|a, b| a.slope.total_cmp(&b.slope).then(b.height.total_cmp(&a.height)));
    lines.dedup_by(|later, earlier| later.slope - earlier.slope < 1e-6 && later.height <= earlier.height);
    let mut winners: Vec<Line> = Vec::new();
    for mut line in lines {
        while let Some(last) = winners.last() {
            line.from = (last.height - line.height) / (line.slope - last.slope);
            if line.from > last.from {
                break;
            }
            line.from = f32::MIN;
            winners.pop();
        }
        winners.push(line);
    }
    winners
}
