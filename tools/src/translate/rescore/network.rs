//! Trains a rescorer's network by stochastic gradient descent. Sums have a fixed order, so the result is
//! the same with any vector instructions.

use std::ops::Range;

use dunnock_core::dispatch;
use dunnock_core::translate::rescore::layout::{EMBEDDING, FRACTION_BITS, HIDDEN, JUMPS, SLOTS};
use dunnock_core::translate::rescore::{Question, class_count};
use fastrand::Rng;
use indicatif::ProgressBar;

const INPUTS: usize = SLOTS * EMBEDDING;
const LANES: usize = 16;
/// A corpus is read this many times, a small one up to twice as often and a large one less, down to once.
const EPOCHS: usize = 5;
const STEPS: (usize, usize) = (500_000, 5_000_000);
/// The first step's size. It falls evenly to zero.
const RATE: f32 = 0.012;
/// Each embedding is met seldom, so it takes longer steps.
const EMBEDDING_RATE: f32 = 6.0;
/// The share of hidden units that sit out each step.
const DROPOUT: f32 = 0.15;
/// An output whose error is smaller than this is left as it is.
const NEGLIGIBLE: f32 = 1e-3;
const STEPS_PER_TICK: usize = 1 << 14;

struct Network {
    words: usize,
    embeddings: Vec<[f32; EMBEDDING]>,
    hidden: Vec<[f32; INPUTS]>,
    outputs: Vec<[f32; HIDDEN]>,
    scores: Vec<f32>,
    random: Rng,
}

/// How many steps training takes for so many questions.
pub fn steps(questions: usize) -> usize {
    (EPOCHS * questions).clamp(STEPS.0, STEPS.1).clamp(questions, 2 * EPOCHS * questions)
}

/// The packed network that best answers `questions`, about one of `words` and seeing `others` too.
pub fn train(mut questions: Vec<Question>, words: usize, others: usize, progress: &ProgressBar) -> Vec<i8> {
    let mut random = Rng::with_seed(1);
    let mut network = Network {
        words,
        embeddings: noise(&mut random, words + others, 0.2),
        hidden: noise(&mut random, HIDDEN, 0.1),
        outputs: noise(&mut random, class_count(words) + words + JUMPS, 0.02),
        scores: Vec::new(),
        random: random.fork(),
    };
    let (total, mut done) = (steps(questions.len()), 0);
    while done < total {
        random.shuffle(&mut questions);
        for batch in questions[..questions.len().min(total - done)].chunks(STEPS_PER_TICK) {
            dispatch!(_ => for question in batch {
                network.step(question, RATE * (1.0 - done as f32 / total as f32));
                done += 1;
            });
            progress.inc(batch.len() as u64);
        }
    }
    let parts =
        [network.embeddings.as_flattened(), network.hidden.as_flattened(), network.outputs.as_flattened()];
    let quantised = |(values, bits): (&[f32], u32)| {
        values.iter().map(|value| (value * (1 << bits) as f32).round() as i8).collect::<Vec<_>>()
    };
    parts.into_iter().zip(FRACTION_BITS).flat_map(quantised).collect()
}

fn noise<const N: usize>(random: &mut Rng, rows: usize, size: f32) -> Vec<[f32; N]> {
    (0..rows).map(|_| std::array::from_fn(|_| size * (2.0 * random.f32() - 1.0))).collect()
}

/// `N` is a multiple of twice [`LANES`].
#[inline(always)]
fn dot<const N: usize>(a: &[f32; N], b: &[f32; N]) -> f32 {
    let mut sums = [0.0; 2 * LANES];
    for (a, b) in a.as_chunks::<{ 2 * LANES }>().0.iter().zip(b.as_chunks::<{ 2 * LANES }>().0) {
        for lane in 0..2 * LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    let half: [f32; LANES] = std::array::from_fn(|lane| sums[lane] + sums[lane + LANES]);
    let quarter: [f32; 4] =
        std::array::from_fn(|lane| (half[lane] + half[lane + 8]) + (half[lane + 4] + half[lane + 12]));
    (quarter[0] + quarter[2]) + (quarter[1] + quarter[3])
}

/// Passes a row's `error` back to `errors`, and moves the row against it.
#[inline(always)]
fn learn<const N: usize>(
    row: &mut [f32; N],
    inputs: &[f32; N],
    error: f32,
    rate: f32,
    errors: &mut [f32; N],
) {
    for index in 0..N {
        errors[index] += error * row[index];
        row[index] -= rate * error * inputs[index];
    }
}

/// The exponential of a value that is not positive, closely enough, in a form that vectorises.
#[inline(always)]
fn exp(value: f32) -> f32 {
    let mut power = 1.0 + value.max(-30.0) / 256.0;
    for _ in 0..8 {
        power *= power;
    }
    power
}

impl Network {
    #[inline(always)]
    fn step(&mut self, question: &Question, rate: f32) {
        let (slots, mut inputs) = (question.embeddings(self.words), [0.0; INPUTS]);
        for (input, slot) in inputs.as_chunks_mut().0.iter_mut().zip(slots) {
            *input = self.embeddings[slot];
        }
        let mut units = [1.0; HIDDEN];
        for (unit, row) in units.iter_mut().zip(&self.hidden).skip(1) {
            *unit =
                if self.random.f32() < DROPOUT { 0.0 } else { dot(row, &inputs).max(0.0) / (1.0 - DROPOUT) };
        }
        let (mut unit_errors, mut input_errors) = ([0.0; HIDDEN], [0.0; INPUTS]);
        for (rows, right) in question.choices(self.words) {
            self.learn_choice(rows, right, &units, rate, &mut unit_errors);
        }
        for unit in 1..HIDDEN {
            if units[unit] > 0.0 {
                learn(&mut self.hidden[unit], &inputs, unit_errors[unit], rate, &mut input_errors);
            }
        }
        for (errors, slot) in input_errors.as_chunks::<EMBEDDING>().0.iter().zip(slots) {
            for (value, error) in self.embeddings[slot].iter_mut().zip(errors) {
                *value -= EMBEDDING_RATE * rate * error;
            }
        }
    }

    #[inline(always)]
    fn learn_choice(
        &mut self,
        rows: Range<usize>,
        right: usize,
        units: &[f32; HIDDEN],
        rate: f32,
        errors: &mut [f32; HIDDEN],
    ) {
        self.scores.resize(rows.len(), 0.0);
        let mut best = f32::MIN;
        for (score, row) in self.scores.iter_mut().zip(&self.outputs[rows.clone()]) {
            *score = dot(row, units);
            best = if *score > best { *score } else { best };
        }
        for score in &mut self.scores {
            *score = exp(*score - best);
        }
        let scale = 1.0 / self.scores.iter().sum::<f32>();
        for (row, score) in rows.zip(&self.scores) {
            let error = score * scale - f32::from(row == right);
            if error.abs() > NEGLIGIBLE {
                learn(&mut self.outputs[row], units, error, rate, errors);
            }
        }
    }
}
