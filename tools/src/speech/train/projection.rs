//! Learns the linear map of the features under which tied states differ most and diagonal Gaussians suit them best
//! (heteroscedastic discriminant analysis).

use rayon::prelude::*;

use super::counts::Moments;
use crate::speech::matrix::{Matrix, dot, product, solve, transpose};

const ROUNDS: usize = 12;
/// A state's covariance is drawn toward the average one as if by this many frames.
const PRIOR_FRAMES: f64 = 50.0;
/// The typical deviation of a new feature, which keeps the map's entries well above the step of fixed point.
const DEVIATION: f64 = 4.0;

/// The weighted sums of some frames: of one, of the features and of their products.
#[derive(Clone)]
pub struct Scatter {
    count: f64,
    sums: Vec<f64>,
    products: Matrix,
}

impl Scatter {
    pub fn new(width: usize) -> Self {
        Self { count: 0.0, sums: vec![0.0; width], products: vec![vec![0.0; width]; width] }
    }

    #[inline(always)]
    pub fn add_frame(&mut self, frame: &[f32], weight: f32) {
        self.count += f64::from(weight);
        for ((sum, row), &value) in self.sums.iter_mut().zip(&mut self.products).zip(frame) {
            *sum += f64::from(weight * value);
            row.iter_mut()
                .zip(frame)
                .for_each(|(product, other)| *product += f64::from(weight * value * other));
        }
    }

    fn covariance(&self) -> Matrix {
        let count = self.count.max(1e-9);
        let row = |(row, sum): (&Vec<f64>, &f64)| {
            row.iter()
                .zip(&self.sums)
                .map(|(product, other)| (product - sum * other / count) / count)
                .collect()
        };
        self.products.iter().zip(&self.sums).map(row).collect()
    }

    /// The sums of the same frames under a map.
    pub fn mapped(&self, map: &[Vec<f64>]) -> Moments {
        let sums = map.iter().map(|row| dot(row, &self.sums)).collect();
        Moments {
            count: self.count,
            sums,
            squares: map.iter().map(|row| spread(&self.products, row)).collect(),
        }
    }
}

/// The variance along a row.
fn spread(covariance: &Matrix, row: &[f64]) -> f64 {
    covariance.iter().zip(row).map(|(line, value)| value * dot(line, row)).sum()
}

fn weighted_sum<'a>(width: usize, terms: impl Iterator<Item = (f64, &'a Matrix)>) -> Matrix {
    let mut sum = vec![vec![0.0; width]; width];
    for (weight, matrix) in terms {
        for (line, more) in sum.iter_mut().zip(matrix) {
            line.iter_mut().zip(more).for_each(|(sum, value)| *sum += weight * value);
        }
    }
    sum
}

/// The rows of the map. They start as the `kept` features, and the others are modelled as the same in every state.
pub fn project(states: &[&Scatter], kept: &[usize]) -> Matrix {
    let width = states[0].sums.len();
    let mut all = Scatter::new(width);
    all.count = states.iter().map(|state| state.count).sum();
    all.sums = (0..width).map(|at| states.iter().map(|state| state.sums[at]).sum()).collect();
    all.products = weighted_sum(width, states.iter().map(|state| (1.0, &state.products)));
    let (overall, shares): (_, Vec<f64>) =
        (all.covariance(), states.iter().map(|state| state.count / all.count).collect());
    let own: Vec<Matrix> = states.iter().map(|state| state.covariance()).collect();
    let average = weighted_sum(width, shares.iter().copied().zip(&own));
    let smoothed = |(state, own): (&&Scatter, &Matrix)| {
        let share = state.count / (state.count + PRIOR_FRAMES);
        weighted_sum(width, [(share, own), (1.0 - share, &average)].into_iter())
    };
    let covariances: Vec<Matrix> = states.iter().zip(&own).map(smoothed).collect();
    let order = kept.iter().copied().chain((0..width).filter(|feature| !kept.contains(feature)));
    let mut map: Matrix =
        order.map(|feature| (0..width).map(|at| f64::from(at == feature)).collect()).collect();
    let first = map[..kept.len()].to_vec();
    for _ in 0..ROUNDS {
        let precision = |(index, row): (usize, &Vec<f64>)| match index < kept.len() {
            true => weighted_sum(
                width,
                shares.iter().zip(&covariances).map(|(share, own)| (share / spread(own, row), own)),
            ),
            false => weighted_sum(width, [(1.0 / spread(&overall, row), &overall)].into_iter()),
        };
        let weighted: Vec<Matrix> = map.par_iter().enumerate().map(precision).collect();
        // Each row in turn gets its likeliest value, given its cofactors and the variances so far.
        for (index, weighted) in weighted.iter().enumerate() {
            let cofactors = solve(&product(&transpose(&map), &map), &transpose(&map[index..=index]));
            let row = solve(weighted, &cofactors).concat();
            let scale = dot(&row, &cofactors.concat()).sqrt().recip();
            map[index] = row.iter().map(|value| value * scale).collect();
        }
    }
    let scaled =
        |row: &Vec<f64>| row.iter().map(|value| value * DEVIATION / spread(&average, row).sqrt()).collect();
    let map: Matrix = map[..kept.len()].iter().map(scaled).collect();
    // Too little speech leaves the covariances singular.
    if map.iter().flatten().all(|value| value.abs() < 100.0) { map } else { first }
}
