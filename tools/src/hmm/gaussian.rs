//! Mixtures of Gaussians, and their estimation.

use std::f64::consts::TAU;

use anyhow::{Context, Result, ensure};
use dunnock_core::hmm::layout::MAX_DIMENSIONS;

use super::definition::{check_sum, normalise};

/// No variance is estimated below this share of the data's own.
const VARIANCE_FLOOR: f64 = 1e-4;

/// One component of a mixture.
#[derive(Clone)]
pub struct Gaussian {
    /// Its share of the state.
    pub weight: f64,
    /// Its mean.
    pub mean: Vec<f64>,
    /// Its variances, or the rows of its covariance matrix.
    pub covariance: Vec<f64>,
}

/// The same number of Gaussians for each state.
#[derive(Clone)]
pub struct Mixtures {
    /// The length of a vector.
    pub dimensions: usize,
    /// The number of Gaussians of a state.
    pub per_state: usize,
    /// Whether covariances are matrices.
    pub full: bool,
    /// The Gaussians, state by state.
    pub gaussians: Vec<Gaussian>,
}

/// A Gaussian as it is scored: `constant - |factors (x - mean)|²`.
pub(super) struct Whitened {
    pub constant: f64,
    pub mean: Vec<f64>,
    /// The dimension that each factor multiplies, and the factor, row by row.
    pub rows: Vec<Vec<(usize, f64)>>,
}

impl Whitened {
    fn score(&self, vector: &[f32]) -> f64 {
        let project = |row: &Vec<(usize, f64)>| -> f64 {
            row.iter().map(|&(at, factor)| factor * (f64::from(vector[at]) - self.mean[at])).sum()
        };
        self.constant - self.rows.iter().map(|row| project(row).powi(2)).sum::<f64>()
    }
}

/// The inverse of the Cholesky factor, as the rows of a lower triangle.
fn inverse_cholesky(matrix: &[f64], size: usize) -> Vec<Vec<f64>> {
    let (mut lower, mut inverse): (Vec<Vec<f64>>, Vec<Vec<f64>>) = (Vec::new(), Vec::new());
    for i in 0..size {
        let mut row: Vec<f64> = Vec::new();
        for (j, earlier) in lower.iter().enumerate() {
            let known: f64 = row.iter().zip(earlier).map(|(a, b)| a * b).sum();
            row.push((matrix[i * size + j] - known) / earlier[j]);
        }
        row.push((matrix[i * size + i] - row.iter().map(|a| a * a).sum::<f64>()).sqrt());
        let solve =
            |j: usize| (f64::from(i == j) - (j..i).map(|k| row[k] * inverse[k][j]).sum::<f64>()) / row[i];
        inverse.push((0..=i).map(solve).collect());
        lower.push(row);
    }
    inverse
}

impl Mixtures {
    pub(super) fn check_sizes(dimensions: usize, per_state: usize) -> Result<()> {
        let fits = [dimensions, per_state].iter().all(|size| (1..=MAX_DIMENSIONS).contains(size));
        ensure!(fits, "a state has 1 to {MAX_DIMENSIONS} Gaussians, of 1 to {MAX_DIMENSIONS} dimensions");
        Ok(())
    }

    pub(super) fn check(&self, states: usize) -> Result<()> {
        Self::check_sizes(self.dimensions, self.per_state)?;
        let shaped = |g: &Gaussian| (g.mean.len(), g.covariance.len()) == (self.dimensions, self.moments());
        let fits = self.gaussians.len() == states * self.per_state && self.gaussians.iter().all(shaped);
        ensure!(fits, "the Gaussians do not match {states} states of {} dimensions", self.dimensions);
        for (state, gaussians) in self.gaussians.chunks(self.per_state).enumerate() {
            ensure!(gaussians.iter().all(|g| g.weight >= 0.0), "a weight of state {state} is negative");
            check_sum(gaussians.iter().map(|g| g.weight).sum())
                .with_context(|| format!("the weights of state {state}"))?;
        }
        Ok(())
    }

    /// The length of a covariance.
    fn moments(&self) -> usize {
        self.dimensions * if self.full { self.dimensions } else { 1 }
    }

    /// The two dimensions that each entry of a covariance relates.
    fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let (size, full) = (self.dimensions, self.full);
        (0..size).flat_map(move |i| (if full { 0..size } else { i..i + 1 }).map(move |j| (i, j)))
    }

    pub(super) fn variance(&self, gaussian: &Gaussian, dimension: usize) -> f64 {
        gaussian.covariance[dimension * if self.full { self.dimensions + 1 } else { 1 }]
    }

    pub(super) fn whiten(&self) -> Result<Vec<Whitened>> {
        let whiten = |(index, gaussian): (usize, &Gaussian)| {
            let mut rows: Vec<Vec<(usize, f64)>> = if self.full {
                let inverse = inverse_cholesky(&gaussian.covariance, self.dimensions);
                inverse.into_iter().map(|row| row.into_iter().enumerate().collect()).collect()
            } else {
                gaussian.covariance.iter().enumerate().map(|(at, v)| vec![(at, v.sqrt().recip())]).collect()
            };
            let volume: f64 = rows.iter().map(|row| libm::log(row[row.len() - 1].1 / TAU.sqrt())).sum();
            ensure!(
                volume.is_finite(),
                "a covariance of state {} is not positive definite",
                index / self.per_state
            );
            rows.iter_mut().flatten().for_each(|(_, factor)| *factor *= 0.5f64.sqrt());
            Ok(Whitened { constant: libm::log(gaussian.weight) + volume, mean: gaussian.mean.clone(), rows })
        };
        self.gaussians.iter().enumerate().map(whiten).collect()
    }

    /// Mixtures to start training from: k-means on each state's vectors, and the variances of all.
    pub(super) fn seed(states: &[Vec<&[f32]>], per_state: usize, full: bool, variances: &[f64]) -> Self {
        let mut mixtures = Self { dimensions: variances.len(), per_state, full, gaussians: Vec::new() };
        let covariance: Vec<f64> =
            mixtures.pairs().map(|(i, j)| if i == j { variances[i] } else { 0.0 }).collect();
        for mean in states.iter().flat_map(|vectors| k_means(vectors, per_state, variances, 0)) {
            mixtures.gaussians.push(Gaussian {
                weight: 1.0 / per_state as f64,
                mean,
                covariance: covariance.clone(),
            });
        }
        mixtures
    }

    /// The length of the statistics that [`observe`](Self::observe) adds to: for each Gaussian its count,
    /// then the first and second moments about its present mean.
    pub(super) fn statistics_length(&self) -> usize {
        self.gaussians.len() * (1 + self.dimensions + self.moments())
    }

    /// Counts `vector` for `state`, with weight `posterior`.
    pub(super) fn observe(
        &self,
        scorers: &[Whitened],
        state: usize,
        vector: &[f32],
        posterior: f64,
        statistics: &mut [f64],
    ) {
        let first = state * self.per_state;
        let mut shares = Vec::new();
        if self.per_state > 1 {
            shares.extend(scorers[first..][..self.per_state].iter().map(|scorer| scorer.score(vector)));
            let best = shares.iter().copied().fold(f64::MIN, f64::max);
            shares.iter_mut().for_each(|share| *share = libm::exp(*share - best));
            normalise(&mut shares);
        }
        let shares = if self.per_state > 1 { &shares[..] } else { &[1.0] };
        let rows = statistics.chunks_exact_mut(1 + self.dimensions + self.moments()).skip(first);
        for ((row, gaussian), share) in rows.zip(&self.gaussians[first..]).zip(shares) {
            let (weight, offset) =
                (posterior * *share, |at: usize| f64::from(vector[at]) - gaussian.mean[at]);
            let (firsts, seconds) = row[1..].split_at_mut(self.dimensions);
            firsts.iter_mut().enumerate().for_each(|(at, sum)| *sum += weight * offset(at));
            self.pairs().zip(seconds).for_each(|((i, j), sum)| *sum += weight * offset(i) * offset(j));
            row[0] += weight;
        }
    }

    /// The M step. A Gaussian that saw nothing keeps its shape.
    pub(super) fn update(&mut self, statistics: &[f64], variances: &[f64]) {
        let (pairs, length): (Vec<_>, _) = (self.pairs().collect(), 1 + self.dimensions + self.moments());
        let states =
            self.gaussians.chunks_mut(self.per_state).zip(statistics.chunks(length * self.per_state));
        for (gaussians, rows) in states {
            let total: f64 = rows.iter().step_by(length).sum();
            for (gaussian, row) in gaussians.iter_mut().zip(rows.chunks(length)).filter(|_| total > 1e-9) {
                gaussian.weight = row[0] / total;
                if row[0] < 1e-9 {
                    continue;
                }
                let shift: Vec<f64> = row[1..=self.dimensions].iter().map(|sum| sum / row[0]).collect();
                gaussian.mean.iter_mut().zip(&shift).for_each(|(mean, shift)| *mean += shift);
                for ((entry, sum), &(i, j)) in
                    gaussian.covariance.iter_mut().zip(&row[1 + self.dimensions..]).zip(&pairs)
                {
                    *entry = sum / row[0] - shift[i] * shift[j]
                        + if i == j { VARIANCE_FLOOR * variances[i] } else { 0.0 };
                }
            }
        }
    }
}

fn mean_of<'v>(vectors: impl Iterator<Item = &'v [f32]>, dimensions: usize) -> Option<Vec<f64>> {
    let (mut sums, mut count) = (vec![0.0; dimensions], 0.0);
    for vector in vectors {
        sums.iter_mut().zip(vector).for_each(|(sum, &value)| *sum += f64::from(value));
        count += 1.0;
    }
    (count > 0.0).then(|| sums.iter().map(|sum| sum / count).collect())
}

/// The variance of each dimension, or one where it is constant.
pub(super) fn variances(vectors: &[&[f32]], dimensions: usize) -> Vec<f64> {
    let mean = mean_of(vectors.iter().copied(), dimensions).unwrap_or_default();
    let squares =
        |at: usize| vectors.iter().map(|vector| (f64::from(vector[at]) - mean[at]).powi(2)).sum::<f64>();
    (0..dimensions)
        .map(|at| squares(at) / vectors.len() as f64)
        .map(|v| if v > 0.0 { v } else { 1.0 })
        .collect()
}

/// The index of the centre nearest to `vector`, and its distance in standard deviations, squared.
pub(super) fn nearest(centres: &[Vec<f64>], vector: &[f32], variances: &[f64]) -> (usize, f64) {
    let distance = |centre: &Vec<f64>| -> f64 {
        centre.iter().zip(vector).zip(variances).map(|((c, &x), v)| (c - f64::from(x)).powi(2) / v).sum()
    };
    centres.iter().map(distance).enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((0, 1.0))
}

/// Centres by k-means++ on a sample of `vectors`: the tightest of a few tries.
pub(super) fn k_means(vectors: &[&[f32]], count: usize, variances: &[f64], seed: u64) -> Vec<Vec<f64>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let sample = random.choose_multiple(vectors.iter().copied(), 2000.max(20 * count));
    let attempt = |_| {
        let (mut centres, mut distances): (Vec<Vec<f64>>, _) =
            (Vec::new(), vec![f64::from(f32::MAX); sample.len()]);
        while centres.len() < count {
            let mut left = random.f64() * distances.iter().sum::<f64>();
            let chosen = distances.iter().position(|distance| {
                left -= distance;
                left <= 0.0
            });
            centres.push(sample[chosen.unwrap_or(0)].iter().map(|&value| value.into()).collect());
            for (distance, vector) in distances.iter_mut().zip(&sample) {
                *distance = distance.min(nearest(&centres[centres.len() - 1..], vector, variances).1);
            }
        }
        for _ in 0..10 {
            let owners: Vec<usize> =
                sample.iter().map(|vector| nearest(&centres, vector, variances).0).collect();
            for (index, centre) in centres.iter_mut().enumerate() {
                let members = sample
                    .iter()
                    .zip(&owners)
                    .filter(|(_, owner)| **owner == index)
                    .map(|(vector, _)| *vector);
                *centre = mean_of(members, variances.len()).unwrap_or_else(|| centre.clone());
            }
        }
        (sample.iter().map(|vector| nearest(&centres, vector, variances).1).sum::<f64>(), centres)
    };
    (0..4).map(attempt).min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1).unwrap_or_default()
}
