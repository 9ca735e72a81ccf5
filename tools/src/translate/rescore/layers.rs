//! The layers of a rescorer's network, with their slopes. A matrix has a row for each word of a batch.

use std::ops::Range;

use dunnock_core::dispatch;
use dunnock_core::translate::rescore::layout::{BLOCK_ROWS, EMBEDDING, HIDDEN, WEIGHT_BITS};
use dunnock_core::translate::rescore::word_choices;
use fastrand::Rng;
use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2};

pub type Matrix = Array2<f32>;

/// How slowly Adam's means of the slope and of its square forget.
const MEMORIES: [f32; 2] = [0.9, 0.98];
const DECAY: f32 = 0.1;
const LARGEST_WEIGHT: f32 = i8::MAX as f32 / (1 << WEIGHT_BITS) as f32;
/// An output whose error is smaller than this is left as it is.
const NEGLIGIBLE: f32 = 1e-4;

pub fn rows<const N: usize>(matrix: &Matrix) -> &[[f32; N]] {
    matrix.as_slice().expect("it is stored by rows").as_chunks().0
}

pub fn rows_mut<const N: usize>(matrix: &mut Matrix) -> &mut [[f32; N]] {
    matrix.as_slice_mut().expect("it is stored by rows").as_chunks_mut().0
}

/// The product, stored by rows whatever its factors are.
pub fn product(first: ArrayView2<f32>, second: ArrayView2<f32>) -> Matrix {
    let mut product = Matrix::zeros((first.nrows(), second.ncols()));
    general_mat_mul(1.0, &first, &second, 0.0, &mut product);
    product
}

fn quantise(value: &f32) -> i8 {
    (value * (1 << WEIGHT_BITS) as f32).round() as i8
}

/// A matrix that is being learned.
pub struct Weights {
    values: Matrix,
    slope: Matrix,
    means: [Matrix; 2],
}

impl Weights {
    pub fn new(random: &mut Rng, shape: (usize, usize), spread: f32) -> Self {
        let values = Matrix::from_shape_simple_fn(shape, || spread * (2.0 * random.f32() - 1.0));
        Self { values, slope: Matrix::zeros(shape), means: [Matrix::zeros(shape), Matrix::zeros(shape)] }
    }

    /// The packed values, row by row.
    pub fn by_rows(&self) -> Vec<i8> {
        self.values.iter().map(quantise).collect()
    }

    /// The packed values, in blocks.
    pub fn by_blocks(&self) -> Vec<i8> {
        self.values.exact_chunks((BLOCK_ROWS, 2)).into_iter().flatten().map(quantise).collect()
    }

    /// One step of AdamW (Loshchilov and Hutter, 2019).
    pub fn update(&mut self, rate: f32) {
        let [values, slope, means, squares] = {
            let [means, squares] = &mut self.means;
            [&mut self.values, &mut self.slope, means, squares]
                .map(|matrix| rows_mut::<1>(matrix).as_flattened_mut())
        };
        dispatch!(_ => for (((value, slope), mean), square) in values.iter_mut().zip(slope).zip(means).zip(squares) {
            // The tiny terms keep the means of a rare word from becoming subnormal, which is slow.
            *mean = MEMORIES[0] * *mean + (1.0 - MEMORIES[0]) * *slope + 1e-20;
            *square = MEMORIES[1] * *square + (1.0 - MEMORIES[1]) * *slope * *slope + 1e-12;
            let moved = *value - rate * (*mean / square.sqrt() + DECAY * *value);
            (*value, *slope) = (moved.clamp(-LARGEST_WEIGHT, LARGEST_WEIGHT), 0.0);
        });
    }

    pub fn apply(&self, inputs: &Matrix) -> Matrix {
        product(inputs.view(), self.values.t())
    }

    /// Takes the errors of what [`apply`](Self::apply) gave, and gives those of its inputs.
    pub fn pass_back(&mut self, inputs: &Matrix, errors: &Matrix) -> Matrix {
        general_mat_mul(1.0, &errors.t(), inputs, 0.0, &mut self.slope);
        product(errors.view(), self.values.view())
    }

    /// The embeddings of each window's words, side by side.
    pub fn embed<const N: usize>(&self, windows: &[[u16; N]]) -> Matrix {
        let embeddings =
            windows.as_flattened().iter().map(|&word| rows::<EMBEDDING>(&self.values)[usize::from(word)]);
        Matrix::from_shape_vec(
            (windows.len(), N * EMBEDDING),
            embeddings.collect::<Vec<_>>().into_flattened(),
        )
        .expect("the sizes agree")
    }

    /// Takes the errors of what [`embed`](Self::embed) gave.
    pub fn pass_to_words<const N: usize>(&mut self, windows: &[[u16; N]], errors: &Matrix) {
        let slope = rows_mut::<EMBEDDING>(&mut self.slope);
        for (&word, errors) in windows.as_flattened().iter().zip(rows::<EMBEDDING>(errors)) {
            slope[usize::from(word)].iter_mut().zip(errors).for_each(|(slope, error)| *slope += error);
        }
    }

    /// Predicts each of `words`, of so many `known`, as an output layer. Gives the errors of `hidden`.
    pub fn predict(&mut self, hidden: &Matrix, words: &[u16], known: usize) -> Matrix {
        let (mut errors, mut shares) = (Matrix::zeros(hidden.dim()), Vec::new());
        let (outputs, slope) = (rows::<HIDDEN>(&self.values), rows_mut::<HIDDEN>(&mut self.slope));
        dispatch!(simd => for ((units, errors), &word) in rows(hidden).iter().zip(rows_mut(&mut errors)).zip(words) {
            for (rivals, right) in word_choices(word, known) {
                shares.resize(rivals.len(), 0.0);
                for (share, row) in shares.iter_mut().zip(&outputs[rivals.clone()]) {
                    *share = dot(simd, row, units);
                }
                soften(&mut shares);
                for (row, share) in rivals.zip(&shares) {
                    let error = share - f32::from(row == right);
                    if error.abs() > NEGLIGIBLE {
                        add_scaled(simd, errors, &outputs[row], error);
                        add_scaled(simd, &mut slope[row], units, error);
                    }
                }
            }
        });
        errors
    }
}

#[inline(always)]
fn add_scaled<V: Simd>(simd: V, sums: &mut [f32; HIDDEN], values: &[f32; HIDDEN], factor: f32) {
    for (sums, values) in sums.as_chunks_mut().0.iter_mut().zip(values.as_chunks().0) {
        *sums =
            f32x16::load_array_ref(simd, values).mul_add(factor, f32x16::load_array_ref(simd, sums)).into();
    }
}

#[inline(always)]
fn dot<V: Simd>(simd: V, first: &[f32; HIDDEN], second: &[f32; HIDDEN]) -> f32 {
    let mut sums = f32x16::splat(simd, 0.0);
    for (first, second) in first.as_chunks().0.iter().zip(second.as_chunks().0) {
        sums = f32x16::load_array_ref(simd, first).mul_add(f32x16::load_array_ref(simd, second), sums);
    }
    sums.reduce_sum()
}

/// Turns scores into probabilities, by an exponential that is close enough and vectorises.
#[inline(always)]
pub fn soften(scores: &mut [f32]) {
    let best = scores.iter().fold(f32::MIN, |best, &score| if score > best { score } else { best });
    for score in &mut *scores {
        *score = (0..8).fold(1.0 + (*score - best).max(-30.0) / 256.0, |power, _| power * power);
    }
    let scale = 1.0 / scores.iter().sum::<f32>();
    scores.iter_mut().for_each(|score| *score *= scale);
}

/// Factors that silence a `share` of the values, and make up for that with the others.
pub fn dropout(random: &mut Rng, shape: (usize, usize), share: f32) -> Matrix {
    let (mut bytes, bar) = (vec![0; shape.0 * shape.1], (share * 256.0) as u8);
    random.fill(&mut bytes);
    let factors = bytes.into_iter().map(|byte| if byte < bar { 0.0 } else { 1.0 / (1.0 - share) });
    Matrix::from_shape_vec(shape, factors.collect()).expect("the sizes agree")
}

/// Applies the device's stand-in for tanh, and gives its slope at each value.
pub fn squash(values: &mut Matrix) -> Matrix {
    let slopes = values.mapv(|value| 1.0 - value.abs().min(2.0) / 2.0);
    values.mapv_inplace(|value| {
        let value = value.clamp(-2.0, 2.0);
        value - value * value.abs() / 4.0
    });
    slopes
}

/// Units that move towards new values as far as their gates are open. In each run of rows, half of them carry
/// on from the row before, and half from the row after.
pub struct Gated<'r> {
    pub units: Matrix,
    runs: &'r [Range<usize>],
    /// The gates and then the values, squashed.
    inputs: Matrix,
    slopes: Matrix,
}

const HALF: usize = HIDDEN / 2;

/// The rows of a run, in the order in which a half of the units reads them.
fn order(run: &Range<usize>, half: usize) -> impl DoubleEndedIterator<Item = usize> + Clone {
    run.clone().map(move |row| if half == 0 { row } else { run.start + run.end - 1 - row })
}

impl<'r> Gated<'r> {
    pub fn new(mut inputs: Matrix, runs: &'r [Range<usize>]) -> Self {
        let (slopes, mut units) = (squash(&mut inputs), Matrix::zeros((inputs.nrows(), HIDDEN)));
        let (halves, quarters) = (rows_mut::<HALF>(&mut units), rows::<HALF>(&inputs));
        for (run, half) in runs.iter().flat_map(|run| [(run, 0), (run, 1)]) {
            let mut state = [0.0; HALF];
            for row in order(run, half) {
                let (gates, values) = (&quarters[4 * row + half], &quarters[4 * row + 2 + half]);
                (0..HALF)
                    .for_each(|unit| state[unit] += (1.0 + gates[unit]) / 2.0 * (values[unit] - state[unit]));
                halves[2 * row + half] = state;
            }
        }
        Self { units, runs, inputs, slopes }
    }

    /// The errors of the inputs, given those of the units.
    pub fn pass_back(mut self, errors: &Matrix) -> Matrix {
        let (halves, quarters, errors) =
            (rows::<HALF>(&self.units), rows::<HALF>(&self.inputs), rows::<HALF>(errors));
        let slopes = rows_mut::<HALF>(&mut self.slopes);
        for (run, half) in self.runs.iter().flat_map(|run| [(run, 0), (run, 1)]) {
            let (mut carried, mut earlier) = ([0.0; HALF], order(run, half).rev().skip(1));
            for row in order(run, half).rev() {
                let before = earlier.next().map_or(&[0.0; HALF], |row| &halves[2 * row + half]);
                let (gate, value) = (4 * row + half, 4 * row + 2 + half);
                let [to_gates, to_values] = slopes.get_disjoint_mut([gate, value]).expect("they differ");
                for unit in 0..HALF {
                    let (error, open) =
                        (errors[2 * row + half][unit] + carried[unit], (1.0 + quarters[gate][unit]) / 2.0);
                    to_gates[unit] *= error * (quarters[value][unit] - before[unit]) / 2.0;
                    to_values[unit] *= error * open;
                    carried[unit] = error * (1.0 - open);
                }
            }
        }
        self.slopes
    }
}
