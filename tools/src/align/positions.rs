//! Posteriors of one pair in one direction, and Models 1 and 2.

use super::MAX_WORDS;

/// The prior probability that a word comes from nothing, in the models that know positions.
pub const EMPTY_PRIOR: f32 = 0.2;
/// The share of probability that is spread over all offsets alike.
const UNIFORM_SHARE: f32 = 0.05;

/// A weight for each signed distance between two places of a sentence.
#[derive(Clone)]
pub struct Offsets(Vec<f32>);

impl Offsets {
    const MIDDLE: usize = MAX_WORDS + 1;

    pub fn zero() -> Self {
        Self(vec![0.0; 2 * Self::MIDDLE + 1])
    }

    /// A start that favours staying near the diagonal and moving on by one.
    pub fn near_zero() -> Self {
        Self(
            (0..=2 * Self::MIDDLE)
                .map(|index| 1.0 / (1.0 + (index as f32 - Self::MIDDLE as f32 - 0.75).abs()))
                .collect(),
        )
    }

    /// The weights of going from `origin` to each of `count` places from 0.
    #[inline]
    pub fn starting(&self, origin: isize, count: usize) -> &[f32] {
        &self.0[(Self::MIDDLE as isize - origin) as usize..][..count]
    }

    #[inline]
    pub fn starting_mut(&mut self, origin: isize, count: usize) -> &mut [f32] {
        &mut self.0[(Self::MIDDLE as isize - origin) as usize..][..count]
    }

    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(sum, count)| *sum += count);
    }

    /// Counts as weights, none of them zero.
    pub fn smoothed(self) -> Self {
        let total = self.0.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        Self(self.0.iter().map(|count| count / total + UNIFORM_SHARE / 32.0).collect())
    }
}

/// A row for each generated word, with a column for each given word. It starts with translation
/// probabilities, which a model turns into posteriors.
#[derive(Default)]
pub struct Posteriors {
    pub links: Vec<f32>,
    /// The same for each generated word's coming from nothing.
    pub unlinked: Vec<f32>,
    pub givens: usize,
    /// Room for the HMM model to work in.
    pub scratch: Vec<f32>,
}

impl Posteriors {
    #[inline]
    pub fn get(&self, generated: usize, given: usize) -> f32 {
        self.links[generated * self.givens + given]
    }

    fn rows(&mut self) -> impl Iterator<Item = (&mut [f32], &mut f32)> {
        self.links.chunks_exact_mut(self.givens).zip(&mut self.unlinked)
    }

    pub fn model_one(&mut self, empty_word: bool) {
        self.rows().for_each(|(row, unlinked)| normalise(row, unlinked, f32::from(empty_word)));
    }

    pub fn model_two(&mut self, empty_word: bool, offsets: &Offsets, counts: &mut Offsets) {
        let (givens, length) = (self.givens, self.unlinked.len());
        for (place, (row, unlinked)) in self.rows().enumerate() {
            let diagonal = ((2 * place + 1) * givens / (2 * length)) as isize;
            let weights = offsets.starting(diagonal, givens);
            row.iter_mut().zip(weights).for_each(|(link, weight)| *link *= weight);
            normalise(
                row,
                unlinked,
                f32::from(empty_word) * weights.iter().sum::<f32>() * EMPTY_PRIOR / (1.0 - EMPTY_PRIOR),
            );
            counts
                .starting_mut(diagonal, givens)
                .iter_mut()
                .zip(row)
                .for_each(|(count, link)| *count += *link);
        }
    }
}

/// Scales a row to sum to one, after giving `unlinked` a weight.
#[inline]
pub fn normalise(row: &mut [f32], unlinked: &mut f32, weight: f32) {
    *unlinked *= weight;
    let scale = 1.0 / (row.iter().sum::<f32>() + *unlinked).max(f32::MIN_POSITIVE);
    row.iter_mut().chain([unlinked]).for_each(|value| *value *= scale);
}
