//! Forward-backward on scaled probabilities, for dense `f32` models.
//!
//! The two passes run at once, from opposite ends. That reads the matrix half as often, and gives the
//! processor two chains of work where a small model would leave it waiting on one.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x16};

use super::layout::stride;

/// While every state keeps this share, all that underflows is too small to matter.
const LEAST_SHARE: f32 = 1e-12;

pub(super) struct Passes<'a> {
    pub states: usize,
    pub matrix: &'a [f32],
    /// Emission probabilities, of which the highest in each row is one.
    pub emitted: &'a [f32],
    /// What the first pass to reach a step leaves for the second.
    pub halves: &'a mut [f32],
    pub posteriors: &'a mut [f32],
}

impl Passes<'_> {
    /// The log-likelihood, or `None` if precision would have been lost. `scratch` has four rows.
    pub fn run(self, scratch: &mut [f32]) -> Option<f64> {
        // Constant lengths and local arrays let small models stay in registers.
        crate::dispatch!(simd => match stride(self.states) {
            4 => self.sweep::<_, f32x4<_>>(simd, 4, &mut [0.0; 16]),
            16 => self.sweep::<_, f32x16<_>>(simd, 16, &mut [0.0; 64]),
            stride => self.sweep::<_, f32x16<_>>(simd, stride, scratch),
        })
    }

    #[inline(always)]
    fn sweep<V: Simd, X: SimdFloat<V, Element = f32>>(
        mut self,
        simd: V,
        stride: usize,
        scratch: &mut [f32],
    ) -> Option<f64> {
        let (arriving, rest) = scratch.split_at_mut(stride);
        let (leaving, rest) = rest.split_at_mut(stride);
        let (forward, rest) = rest.split_at_mut(stride);
        let backward = &mut rest[..stride];
        arriving.fill(1.0);
        leaving.fill(1.0);
        let (steps, matrix) = (self.emitted.len() / stride, &self.matrix[..stride * stride]);
        let (mut log, mut product, mut scales) = (0.0, 1.0, (1.0, 1.0));
        let mut faintest = X::splat(simd, 1.0);
        for (early, late) in (0..steps).zip((0..steps).rev()) {
            let sums = (
                weigh::<V, X>(simd, arriving, scales.0, &self.emitted[early * stride..][..stride], forward),
                weigh::<V, X>(simd, leaving, scales.1, &self.emitted[late * stride..][..stride], backward),
            );
            for at in (0..stride).step_by(X::LEN) {
                let padding = X::from_fn(simd, |lane| f32::from(u8::from(at + lane >= self.states)));
                let shares = (load::<V, X>(simd, arriving, at) * scales.0)
                    .min(load::<V, X>(simd, leaving, at) * scales.1);
                faintest = faintest.min(shares + padding);
            }
            self.visit::<V, X>(simd, early, early <= late, forward, 1.0);
            self.visit::<V, X>(simd, late, early < late, leaving, scales.1);
            product *= f64::from(sums.0);
            if !(1e-200..1e200).contains(&product) {
                (log, product) = (log + libm::log(product), 1.0);
            }
            if early % 64 == 0 && faintest.reduce_min() < LEAST_SHARE {
                return None;
            }
            scales = (1.0 / sums.0, 1.0 / sums.1);
            multiply::<V, X>(simd, matrix, early % 2 == 1, (forward, backward), (arriving, leaving));
        }
        Some(log + libm::log(product)).filter(|log| log.is_finite() && faintest.reduce_min() >= LEAST_SHARE)
    }

    #[inline(always)]
    fn visit<V: Simd, X: SimdFloat<V, Element = f32>>(
        &mut self,
        simd: V,
        step: usize,
        first: bool,
        row: &[f32],
        scale: f32,
    ) {
        let half = &mut self.halves[step * row.len()..][..row.len()];
        let mut sum = X::splat(simd, 0.0);
        for at in (0..row.len()).step_by(X::LEN) {
            let mut values = load::<V, X>(simd, row, at) * scale;
            if !first {
                values *= load::<V, X>(simd, half, at);
            }
            values.store_slice(&mut half[at..][..X::LEN]);
            sum += values;
        }
        if !first {
            let scale = 1.0 / sum.reduce_sum();
            let mut groups = self.posteriors[step * self.states..][..self.states].chunks_exact_mut(X::LEN);
            for (group, half) in (&mut groups).zip(half.chunks_exact(X::LEN)) {
                (X::from_slice(simd, half) * scale).store_slice(group);
            }
            for (posterior, value) in
                groups.into_remainder().iter_mut().zip(&half[self.states / X::LEN * X::LEN..])
            {
                *posterior = value * scale;
            }
        }
    }
}

#[inline(always)]
fn load<V: Simd, X: SimdFloat<V, Element = f32>>(simd: V, row: &[f32], at: usize) -> X {
    X::from_slice(simd, &row[at..][..X::LEN])
}

/// Writes `row * scale * emitted` and gives its sum.
#[inline(always)]
fn weigh<V: Simd, X: SimdFloat<V, Element = f32>>(
    simd: V,
    row: &[f32],
    scale: f32,
    emitted: &[f32],
    output: &mut [f32],
) -> f32 {
    let mut sum = X::splat(simd, 0.0);
    for at in (0..row.len()).step_by(X::LEN) {
        let values = load::<V, X>(simd, row, at) * load::<V, X>(simd, emitted, at) * scale;
        values.store_slice(&mut output[at..][..X::LEN]);
        sum = if at == 0 { values } else { sum + values };
    }
    sum.reduce_sum()
}

/// `arriving = forward * matrix` and `leaving = matrix * backward`, four rows at a time.
#[inline(always)]
fn multiply<V: Simd, X: SimdFloat<V, Element = f32>>(
    simd: V,
    matrix: &[f32],
    upward: bool,
    (forward, backward): (&[f32], &[f32]),
    (arriving, leaving): (&mut [f32], &mut [f32]),
) {
    let stride = forward.len();
    arriving.fill(0.0);
    for turn in (0..stride).step_by(4) {
        // Going to and fro starts each step on the part of a large matrix that is still in the cache.
        let from = if upward && stride > 64 { stride - 4 - turn } else { turn };
        let (rows, shares) = (&matrix[from * stride..][..4 * stride], &forward[from..][..4]);
        let mut dots = [X::splat(simd, -0.0); 4];
        for at in (0..stride / X::LEN).map(|vector| vector * X::LEN) {
            let (mut sums, later) = ([X::splat(simd, -0.0); 2], load::<V, X>(simd, backward, at));
            for (row, dot) in dots.iter_mut().enumerate() {
                let weights = load::<V, X>(simd, rows, row * stride + at);
                sums[row / 2] = weights.mul_add(shares[row], sums[row / 2]);
                *dot = weights.mul_add(later, *dot);
            }
            (load::<V, X>(simd, arriving, at) + (sums[0] + sums[1]))
                .store_slice(&mut arriving[at..][..X::LEN]);
        }
        // Interleaving twice leaves the four sums side by side in each group of four lanes.
        let pairs = [
            dots[0].zip_low(dots[2]) + dots[0].zip_high(dots[2]),
            dots[1].zip_low(dots[3]) + dots[1].zip_high(dots[3]),
        ];
        let groups = pairs[0].zip_low(pairs[1]) + pairs[0].zip_high(pairs[1]);
        let mut sums = f32x4::splat(simd, -0.0);
        for group in groups.as_slice().chunks_exact(4) {
            sums += f32x4::from_slice(simd, group);
        }
        sums.store_slice(&mut leaving[from..][..4]);
    }
}
