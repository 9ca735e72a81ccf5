//! Emission scores from mixtures of Gaussians.

use super::LogScore;
use super::layout::{self, GAUSSIAN_LANES, Header, MAX_DIMENSIONS, Table};
use crate::Result;
use crate::error::valid;
use crate::format::Component;

type Lanes<S> = [S; GAUSSIAN_LANES];

#[derive(Clone, Copy)]
pub(super) struct Gaussians<'m, S> {
    blocks: &'m [Lanes<S>],
    block_length: usize,
    exponents: &'m [i32],
    mixtures: usize,
    full: bool,
}

impl<'m, S: LogScore> Gaussians<'m, S> {
    pub fn new(component: &Component<'m>, header: &Header) -> Result<Self> {
        let (dimensions, mixtures) = (header.dimensions as usize, header.mixtures as usize);
        valid(dimensions <= MAX_DIMENSIONS && (1..=MAX_DIMENSIONS).contains(&mixtures))?;
        let full = header.full_covariance != 0;
        let block_length = 1 + dimensions + if full { dimensions * (dimensions + 1) / 2 } else { dimensions };
        let blocks: &[Lanes<S>] = component.slice(Table::GAUSSIANS.tag::<S>())?;
        let exponents: &[i32] = component.slice(layout::EXPONENTS)?;
        let count = (header.states as usize * mixtures).div_ceil(GAUSSIAN_LANES);
        valid(exponents.len() == dimensions && count.checked_mul(block_length) == Some(blocks.len()))?;
        Ok(Self { blocks, block_length, exponents, mixtures, full })
    }

    pub fn dimensions(&self) -> usize {
        self.exponents.len()
    }

    /// Scores the vector at the start of `values`, into a `row` that is at the floor.
    #[inline(always)]
    pub fn score(&self, values: &[f32], row: &mut [S]) {
        let (mut state, mut left) = (0, self.mixtures);
        for block in self.blocks.chunks_exact(self.block_length) {
            for score in self.score_block(values, block) {
                let Some(total) = row.get_mut(state) else { return };
                *total = total.log_add(S::LOWEST.higher(score));
                left -= 1;
                if left == 0 {
                    (state, left) = (state + 1, self.mixtures);
                }
            }
        }
    }

    #[inline(always)]
    fn score_block(&self, values: &[f32], block: &[Lanes<S>]) -> Lanes<S> {
        let mut scores = block[0];
        let (means, factors) = block[1..].split_at(self.dimensions());
        let mut factors = factors.iter();
        for last in 0..means.len() {
            let mut whitened = [S::ZERO; GAUSSIAN_LANES];
            for (dimension, factor) in (if self.full { 0 } else { last }..last + 1).zip(&mut factors) {
                let value = S::from_shifted(values[dimension], self.exponents[dimension]);
                for ((sum, &mean), &factor) in whitened.iter_mut().zip(&means[dimension]).zip(factor) {
                    *sum = sum.plus(value.minus(mean).times(factor));
                }
            }
            for (score, distance) in scores.iter_mut().zip(whitened) {
                *score = score.minus(distance.times(distance));
            }
        }
        scores
    }
}
