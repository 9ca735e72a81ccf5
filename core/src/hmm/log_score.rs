//! What sums of probabilities and vector kernels need of a score type.

use core::ops::AddAssign;

use fearless_simd::prelude::*;
use fearless_simd::{SimdElement, i32x4, i32x16};

use crate::format::Plain;
use crate::score::Total;
use crate::{Fixed, Score};

/// A score type with exponentials, logarithms and vectors.
///
/// Searches keep scores between [`FLOOR`](Self::FLOOR) and zero, so two of them add in a vector with
/// no need to saturate.
pub trait LogScore: Score {
    /// The last letter of this type's sections.
    const LETTER: u8;
    /// The score that stands for "impossible" within a search.
    const FLOOR: Self;
    /// The lowest score of something possible.
    const LOWEST: Self;
    /// The logarithm below which a [`Mass`](Self::Mass) has lost too many digits.
    const FAINT: Self;

    /// A probability.
    type Weight: Plain + Default + Send + Sync;
    /// A sum of probabilities.
    type Mass: Plain + Default + AddAssign + Send;
    /// A sum of many scores.
    type Sum: Copy + Default + AddAssign + Send;
    /// The score as a vector's element.
    type Lane: SimdElement;
    /// Four scores.
    type X4<V: Simd>: SimdBase<V, Element = Self::Lane>;
    /// Sixteen scores.
    type X16<V: Simd>: SimdBase<V, Element = Self::Lane>;

    /// The probability of a score of at most zero.
    fn exp(self) -> Self::Weight;
    /// The score of a sum of probabilities.
    fn ln(mass: Self::Mass) -> Self;
    /// A probability as a term of a sum.
    fn mass(weight: Self::Weight) -> Self::Mass;
    /// The product of two probabilities.
    fn product(first: Self::Weight, second: Self::Weight) -> Self::Mass;
    /// A probability as `f32`.
    fn probability(weight: Self::Weight) -> f32;
    /// A score as a term of a long sum.
    fn term(self) -> Self::Sum;
    /// A long sum as a result.
    fn total(sum: Self::Sum) -> Total;
    /// Converts a log-likelihood, keeping what is possible apart from what is not.
    fn from_likelihood(value: f32) -> Self;
    /// Converts `value` times two to the power `exponent`. `f32` has the range, and ignores `exponent`.
    fn from_shifted(value: f32, exponent: i32) -> Self;
    /// The score as an element.
    fn lane(self) -> Self::Lane;
    /// An element as a score.
    fn from_lane(lane: Self::Lane) -> Self;
    /// Scores as elements.
    fn lanes(scores: &[Self]) -> &[Self::Lane];
    /// Scores as elements to write.
    fn lanes_mut(scores: &mut [Self]) -> &mut [Self::Lane];
    /// Raises what fell below the floor.
    fn floored<V: Simd, X: SimdBase<V, Element = Self::Lane>>(scores: X) -> X;
    /// Subtracts `best`, which is above the floor, and leaves the impossible impossible.
    fn rebased<V: Simd, X: SimdBase<V, Element = Self::Lane>>(scores: X, best: X) -> X;

    /// The score of either of two events.
    #[inline(always)]
    fn log_add(self, other: Self) -> Self {
        let (high, low) = if self > other { (self, other) } else { (other, self) };
        if low <= Self::FLOOR {
            return high;
        }
        let mut mass = Self::mass(Self::ZERO.exp());
        mass += Self::mass(low.minus(high).exp());
        high.plus(Self::ln(mass))
    }
}

/// `exp` and `ln` have no branch or table, so that loops over them become vector code.
#[cfg(feature = "float")]
impl LogScore for f32 {
    const LETTER: u8 = b'f';
    const FLOOR: Self = f32::NEG_INFINITY;
    const LOWEST: Self = f32::MIN;
    const FAINT: Self = -55.0;

    type Weight = f32;
    type Mass = f32;
    type Sum = f64;
    type Lane = f32;
    type X4<V: Simd> = fearless_simd::f32x4<V>;
    type X16<V: Simd> = fearless_simd::f32x16<V>;

    #[inline(always)]
    fn exp(self) -> f32 {
        // Adding this leaves the nearest integer in the low bits.
        const ROUNDER: f32 = (3 << 22) as f32;
        const LN_2_HIGH: f32 = 355.0 / 512.0;
        const LN_2_LOW: f32 = (core::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
        let rounded = self * core::f32::consts::LOG2_E + ROUNDER;
        let power = rounded - ROUNDER;
        let r = self - power * LN_2_HIGH - power * LN_2_LOW;
        let tail = 1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0)));
        let series = 1.0 + r * (1.0 + r * (0.5 + r * tail));
        let value = f32::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 23));
        if self > -80.0 { value } else { 0.0 }
    }
    #[inline(always)]
    fn ln(mass: f32) -> f32 {
        let offset = mass.to_bits().wrapping_sub(core::f32::consts::FRAC_1_SQRT_2.to_bits());
        let power = offset as i32 >> 23;
        let mantissa = f32::from_bits(mass.to_bits().wrapping_sub((power as u32) << 23));
        let s = (mantissa - 1.0) / (mantissa + 1.0);
        let q = s * s;
        let series = s * (2.0 + q * (2.0 / 3.0 + q * (2.0 / 5.0 + q * (2.0 / 7.0))));
        if mass >= f32::MIN_POSITIVE { power as f32 * core::f32::consts::LN_2 + series } else { Self::FLOOR }
    }
    #[inline(always)]
    fn mass(weight: f32) -> f32 {
        weight
    }
    #[inline(always)]
    fn product(first: f32, second: f32) -> f32 {
        first * second
    }
    #[inline(always)]
    fn probability(weight: f32) -> f32 {
        weight
    }
    #[inline(always)]
    fn term(self) -> f64 {
        self.into()
    }
    fn total(sum: f64) -> Total {
        Total(libm::round(sum * f64::from(Fixed::ONE.0)) as i64)
    }
    #[inline(always)]
    fn from_likelihood(value: f32) -> f32 {
        value
    }
    #[inline(always)]
    fn from_shifted(value: f32, _: i32) -> f32 {
        value
    }
    #[inline(always)]
    fn lane(self) -> f32 {
        self
    }
    #[inline(always)]
    fn from_lane(lane: f32) -> f32 {
        lane
    }
    #[inline(always)]
    fn lanes(scores: &[f32]) -> &[f32] {
        scores
    }
    #[inline(always)]
    fn lanes_mut(scores: &mut [f32]) -> &mut [f32] {
        scores
    }
    #[inline(always)]
    fn floored<V: Simd, X: SimdBase<V, Element = f32>>(scores: X) -> X {
        scores
    }
    #[inline(always)]
    fn rebased<V: Simd, X: SimdBase<V, Element = f32>>(scores: X, best: X) -> X {
        scores - best
    }
}

/// Fixed-point probabilities are in units of 2<sup>-31</sup>.
const UNIT: i64 = 1 << 31;
const LN_2: i64 = (core::f64::consts::LN_2 * UNIT as f64) as i64;

/// `power` times the logarithm of two, in the units of [`Fixed`].
#[cfg(feature = "fixed")]
pub(super) fn ln_of_power_of_two(power: i64) -> i64 {
    const SHIFT: u32 = 31 - Fixed::FRACTION_BITS;
    (power >> SHIFT) * LN_2 + (((power & ((1 << SHIFT) - 1)) * LN_2) >> SHIFT)
}

/// A table of `(1 + k/32)`'s inverse and logarithm, and of `2^(-k/32)`.
const STEPS: [(u32, u32, u32); 32] = {
    let mut steps = [(0, 0, 0); 32];
    let mut k = 0;
    while k < 32 {
        let (x, y) = (k as f64 / (64 + k) as f64, -core::f64::consts::LN_2 * k as f64 / 32.0);
        let (mut ln, mut power, mut exp, mut term, mut n) = (0.0, x, 0.0, 1.0, 0.0);
        while n < 20.0 {
            (ln, power) = (ln + 2.0 * power / (2.0 * n + 1.0), power * x * x);
            (exp, term) = (exp + term, term * y / (n + 1.0));
            n += 1.0;
        }
        let unit = UNIT as f64;
        steps[k] = ((32.0 / (32 + k) as f64 * unit) as u32, (ln * unit) as u32, (exp * unit) as u32);
        k += 1;
    }
    steps
};

impl LogScore for Fixed {
    const LETTER: u8 = b'x';
    const FLOOR: Self = Fixed(-1 << 30);
    const LOWEST: Self = Fixed(Self::FLOOR.0 + 1);
    const FAINT: Self = Fixed(-11 << Fixed::FRACTION_BITS);

    type Weight = u32;
    type Mass = u64;
    type Sum = i64;
    type Lane = i32;
    type X4<V: Simd> = i32x4<V>;
    type X16<V: Simd> = i32x16<V>;

    #[inline]
    fn exp(self) -> u32 {
        const LOG2_E: i64 = (core::f64::consts::LOG2_E * UNIT as f64) as i64;
        let halvings = (-i64::from(self.0.clamp(-23 << Fixed::FRACTION_BITS, 0)) * LOG2_E) >> 16;
        let r = ((halvings & (UNIT / 32 - 1)) * LN_2) >> 31;
        let series = UNIT - ((r * (UNIT - ((r * (UNIT / 2 - i64::from(r as u32 / 6))) >> 31))) >> 31);
        let value = i64::from(STEPS[(halvings >> 26) as usize % 32].2) * series;
        (((value >> 30 >> (halvings >> 31)) + 1) >> 1) as u32
    }
    #[inline]
    fn ln(mass: u64) -> Fixed {
        let Some(top) = mass.checked_ilog2() else { return Self::FLOOR };
        let mantissa = mass << (63 - top) >> 32;
        let (inverse, ln, _) = STEPS[(mantissa >> 26) as usize % 32];
        let r = ((mantissa * u64::from(inverse)) >> 31) as i64 - UNIT;
        let series = (r * (UNIT - ((r * (UNIT / 2 - i64::from(r as i32 / 3))) >> 31))) >> 31;
        Fixed((((i64::from(top) - 31) * LN_2 + i64::from(ln) + series + (1 << 14)) >> 15) as i32)
    }
    #[inline(always)]
    fn mass(weight: u32) -> u64 {
        weight.into()
    }
    #[inline(always)]
    fn product(first: u32, second: u32) -> u64 {
        (u64::from(first) * u64::from(second) + (1 << 30)) >> 31
    }
    #[inline]
    fn probability(weight: u32) -> f32 {
        f32::from_bits(Total(weight.into()).to_f32().to_bits().saturating_sub(15 << 23))
    }
    #[inline(always)]
    fn term(self) -> i64 {
        self.0.into()
    }
    fn total(sum: i64) -> Total {
        Total(sum)
    }
    #[inline(always)]
    fn from_likelihood(value: f32) -> Fixed {
        let possible = value.to_bits() != f32::NEG_INFINITY.to_bits();
        if possible {
            Fixed::from_f32(value).clamp(Self::LOWEST, Fixed(-Self::LOWEST.0))
        } else {
            Self::FLOOR
        }
    }
    #[inline(always)]
    fn from_shifted(value: f32, exponent: i32) -> Fixed {
        let bits = value.to_bits();
        let biased = ((bits << 1 >> 24) as i32).saturating_add(exponent).clamp(0, 254) as u32;
        if bits << 1 == 0 {
            Fixed(0)
        } else {
            Fixed::from_f32(f32::from_bits(bits & !(0xff << 23) | biased << 23))
        }
    }
    #[inline(always)]
    fn lane(self) -> i32 {
        self.0
    }
    #[inline(always)]
    fn from_lane(lane: i32) -> Fixed {
        Fixed(lane)
    }
    #[inline(always)]
    fn lanes(scores: &[Fixed]) -> &[i32] {
        zerocopy::transmute_ref!(scores)
    }
    #[inline(always)]
    fn lanes_mut(scores: &mut [Fixed]) -> &mut [i32] {
        zerocopy::transmute_mut!(scores)
    }
    #[inline(always)]
    fn floored<V: Simd, X: SimdBase<V, Element = i32>>(scores: X) -> X {
        scores.max(Self::FLOOR.0)
    }
    #[inline(always)]
    fn rebased<V: Simd, X: SimdBase<V, Element = i32>>(scores: X, best: X) -> X {
        let floor = X::splat(scores.token(), Self::FLOOR.0);
        scores.simd_gt(floor).select((scores - best).max(Self::LOWEST.0), floor)
    }
}
