//! Forward-backward on integer probabilities, for dense fixed-point models.
//!
//! Each row is shifted until its greatest value fills 31 bits, so no step needs a logarithm.

use super::LogScore;
use super::layout::stride;
use crate::Fixed;
use crate::score::Total;

/// A probability of one has this many bits after the point.
const UNIT_BITS: u32 = 31;
/// What a product loses before it joins a sum, so that the sum of a whole row fits.
const SUM_SHIFT: u32 = 12;
/// While every state receives this much, all that underflows is too small to matter.
const LEAST_MASS: u64 = 1 << (2 * UNIT_BITS - SUM_SHIFT - 17);
/// The most bits that a step's posteriors may lose to the two passes disagreeing.
const MOST_LOST_BITS: i32 = 19;

pub(super) struct Passes<'a> {
    pub states: usize,
    pub matrix: &'a [u32],
    /// Emission probabilities, of which the highest in each row is one.
    pub emitted: &'a [u32],
    /// What reaches each state at each step, before it emits.
    pub arrivals: &'a mut [u32],
    pub posteriors: &'a mut [f32],
}

impl Passes<'_> {
    /// The log-likelihood, or `None` if precision would have been lost. `scratch` has two rows or more.
    pub fn run(self, scratch: &mut [u32], masses: &mut [u64]) -> Option<Total> {
        // Constant lengths and local arrays let the smallest models stay in registers.
        crate::dispatch!(_ => match stride(self.states) {
            4 if crate::kernel::VECTORS => self.sweep(&mut [0; 8], &mut [0; 4]),
            _ => self.sweep(scratch, masses),
        })
    }

    #[inline(always)]
    fn sweep(self, scratch: &mut [u32], masses: &mut [u64]) -> Option<Total> {
        let stride = masses.len();
        let (passing, rest) = scratch.split_at_mut(stride);
        let (row, matrix) = (&mut rest[..stride], &self.matrix[..stride * stride]);
        let (mut doublings, mut lost) = (0i64, 0);
        passing.fill(1 << UNIT_BITS);
        for (emitted, arrivals) in
            self.emitted.chunks_exact(stride).zip(self.arrivals.chunks_exact_mut(stride))
        {
            arrivals.copy_from_slice(passing);
            doublings += i64::from(lost + multiply(passing, emitted, masses, row));
            carry_forward(matrix, row, masses);
            lost = settle(masses, self.states, passing)?;
        }
        let last = Fixed::ln(row.iter().map(|&value| u64::from(value)).sum());
        passing.fill(1 << UNIT_BITS);
        let steps = self.emitted.chunks_exact(stride).zip(self.arrivals.chunks_exact(stride));
        for ((emitted, arrivals), posteriors) in
            steps.zip(self.posteriors.chunks_exact_mut(self.states)).rev()
        {
            let lost = multiply(passing, emitted, masses, row) + multiply(row, arrivals, masses, passing);
            if lost < -MOST_LOST_BITS {
                return None;
            }
            write_shares(passing, posteriors);
            carry_backward(matrix, row, masses);
            settle(masses, self.states, passing)?;
        }
        Some(Total(super::log_score::ln_of_power_of_two(doublings) + i64::from(last.0)))
    }
}

/// Fills `row` with `masses`, which have `bits` after the point, over a power of two. Gives that power.
#[inline(always)]
fn normalise(masses: &[u64], bits: u32, row: &mut [u32]) -> i32 {
    let zeros = masses.iter().fold(1, |all, mass| all | mass).leading_zeros();
    row.iter_mut().zip(masses).for_each(|(value, mass)| *value = (mass << zeros >> (64 - UNIT_BITS)) as u32);
    (64 - zeros) as i32 - bits as i32
}

/// Writes the normalised product of two rows, and gives the power of two that it lacks.
#[inline(always)]
fn multiply(first: &[u32], second: &[u32], masses: &mut [u64], row: &mut [u32]) -> i32 {
    for ((mass, &first), &second) in masses.iter_mut().zip(first).zip(second) {
        *mass = product(first, second);
    }
    normalise(masses, 2 * UNIT_BITS, row)
}

/// Normalises what crossed the transitions, unless some state got too little.
#[inline(always)]
fn settle(masses: &[u64], states: usize, row: &mut [u32]) -> Option<i32> {
    let ample = masses.iter().filter(|&&mass| mass >= LEAST_MASS).count();
    (ample == states).then_some(normalise(masses, 2 * UNIT_BITS - SUM_SHIFT, row))
}

/// `masses = row * matrix`, four rows at a time, whose products fit one sum.
#[inline(always)]
fn carry_forward(matrix: &[u32], row: &[u32], masses: &mut [u64]) {
    let stride = masses.len();
    masses.fill(0);
    for (rows, shares) in matrix.chunks_exact(4 * stride).zip(row.as_chunks::<4>().0) {
        for (to, mass) in masses.iter_mut().enumerate() {
            let term = |from: usize| product(shares[from], rows[from * stride..][..stride][to]);
            *mass += term(0).wrapping_add(term(1)).wrapping_add(term(2)).wrapping_add(term(3)) >> SUM_SHIFT;
        }
    }
}

/// `masses = matrix * row`.
#[inline(always)]
fn carry_backward(matrix: &[u32], row: &[u32], masses: &mut [u64]) {
    for (mass, weights) in masses.iter_mut().zip(matrix.chunks_exact(row.len())) {
        *mass = weights.iter().zip(row).map(|(&weight, &value)| product(weight, value) >> SUM_SHIFT).sum();
    }
}

#[inline(always)]
fn product(first: u32, second: u32) -> u64 {
    u64::from(first) * u64::from(second)
}

#[inline(always)]
fn write_shares(row: &[u32], shares: &mut [f32]) {
    let total: u64 = row.iter().map(|&value| u64::from(value)).sum();
    let inverse = ((1 << (2 * UNIT_BITS)) / (total + 1)) as u32;
    for (share, &value) in shares.iter_mut().zip(row) {
        *share = Fixed::probability((product(value, inverse) >> UNIT_BITS) as u32);
    }
}
