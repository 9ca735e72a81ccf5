//! Probabilities of wide range in integer instructions, for latent subcategories in fixed point.
//!
//! A single number carries its own exponent. Within the loops over a rule's rows a whole vector shares one,
//! so that those are plain integer products and sums.

use fearless_simd::Simd;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::layout::SUBCATEGORIES;
use super::real::{Real, Vector};
use crate::Fixed;
use crate::hmm::LogScore;

/// A floating-point number made with integer instructions: a biased exponent over 15 bits of fraction.
/// It has no sign and no true zero, which keeps each operation short and free of branches.
#[derive(Clone, Copy, PartialEq, PartialOrd, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(transparent)]
pub struct Soft(i32);

const FRACTION: u32 = 15;
const BIAS: i32 = 127;
const LN_2: i32 = (core::f64::consts::LN_2 * Fixed::ONE.0 as f64 + 0.5) as i32;

impl Soft {
    #[inline(always)]
    fn parts(self) -> (i32, u32) {
        (self.0 >> FRACTION, self.0 as u32 & ((1 << FRACTION) - 1) | 1 << FRACTION)
    }

    /// From a mantissa from one up to four.
    #[inline(always)]
    fn from_parts(exponent: i32, mantissa: u32) -> Self {
        let carry = mantissa >> (FRACTION + 1);
        Self(((exponent + carry as i32 - 1) << FRACTION).wrapping_add((mantissa >> carry) as i32).max(0))
    }
}

/// Each value is an integer times 2<sup>`exponent` - [`BIAS`] - 30</sup>.
#[derive(Clone, Copy)]
pub struct Block<T> {
    values: Vector<T>,
    exponent: i32,
}

/// [`Soft::align`] and [`Soft::add_row`] put the leading one of their largest value at most this high.
const TOP: u32 = 30;
/// When a sum has to take a higher exponent, it takes so much more, which makes that rare.
const HEADROOM: i32 = 4;

impl Soft {
    /// As an integer of a [`Block`] whose exponent is at least its own.
    #[inline(always)]
    fn within(self, exponent: i32) -> u32 {
        let (own, mantissa) = self.parts();
        mantissa << (TOP - FRACTION) >> (exponent.wrapping_sub(own) as u32).min(31)
    }

    /// Undoes that.
    #[inline(always)]
    fn from_block(value: u64, exponent: i32) -> Self {
        let zeros = (value | 1).leading_zeros();
        let number = Self::from_parts(
            exponent + (63 - TOP as i32) - zeros as i32,
            (value << zeros >> (63 - FRACTION)) as u32,
        );
        if value == 0 { Self(0) } else { number }
    }
}

impl Real<Fixed> for Soft {
    const ZERO: Self = Self(0);
    const ONE: Self = Self(BIAS << FRACTION);

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        let (first, second) = (self.parts(), other.parts());
        Self::from_parts(first.0 + second.0 - BIAS, (first.1 * second.1) >> FRACTION)
    }
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        let (high, low) = (Self(self.0.max(other.0)).parts(), Self(self.0.min(other.0)).parts());
        Self::from_parts(high.0, high.1 + (low.1 >> (high.0 - low.0).min(31)))
    }
    #[inline(always)]
    fn from_score(score: Fixed) -> Self {
        let score = score.0.clamp(-100 * Fixed::ONE.0, 80 * Fixed::ONE.0);
        // With one doubling too many, what is left has an exponential from a half up to one.
        let doublings = score.div_euclid(LN_2) + 1;
        let mantissa = Fixed(score - doublings * LN_2).exp() >> (30 - FRACTION);
        Self::from_parts(BIAS + doublings - 1, mantissa)
    }
    #[inline(always)]
    fn score(self) -> Fixed {
        let (exponent, mantissa) = self.parts();
        let fraction = Fixed::ln(u64::from(mantissa) << (31 - FRACTION));
        Fixed(fraction.0.wrapping_add((exponent - BIAS).wrapping_mul(LN_2)))
    }
    #[inline(always)]
    fn from_half(bits: u16) -> Self {
        Self(i32::from(bits) << 8)
    }
    #[inline(always)]
    fn dot<V: Simd>(simd: V, mut first: Vector<Self>, second: Vector<Self>) -> Self {
        first.iter_mut().zip(second).for_each(|(product, value)| *product = product.times(value));
        let Block { values, exponent } = Self::align(simd, first);
        let spare = SUBCATEGORIES.ilog2();
        Self::from_block(
            values.iter().map(|value| value >> spare).sum::<u32>().into(),
            exponent + spare as i32,
        )
    }

    type Sums = Block<u64>;
    const NO_SUMS: Block<u64> = Block { values: [0; _], exponent: 0 };
    #[inline(always)]
    fn add_row<V: Simd>(_: V, sums: &mut Block<u64>, roots: &Vector<u8>, factor: Self) {
        if factor.parts().0 > sums.exponent {
            let rise = factor.parts().0 + HEADROOM - sums.exponent;
            sums.values.iter_mut().for_each(|value| *value >>= rise.min(63));
            sums.exponent += rise;
        }
        let factor = u64::from(factor.within(sums.exponent));
        for (sum, &root) in sums.values.iter_mut().zip(roots) {
            *sum = sum.wrapping_add(u64::from(u16::from(root).pow(2)) * factor);
        }
    }
    #[inline(always)]
    fn total<V: Simd>(_: V, sums: Block<u64>) -> Vector<Self> {
        let mut numbers = [Self(0); _];
        numbers
            .iter_mut()
            .zip(sums.values)
            .for_each(|(number, sum)| *number = Self::from_block(sum, sums.exponent));
        numbers
    }

    type Aligned = Block<u32>;
    #[inline(always)]
    fn align<V: Simd>(_: V, numbers: Vector<Self>) -> Block<u32> {
        let exponent = numbers.iter().fold(0, |most, number| most.max(number.0)) >> FRACTION;
        let mut values = [0; _];
        values.iter_mut().zip(numbers).for_each(|(value, number)| *value = number.within(exponent));
        Block { values, exponent }
    }
    #[inline(always)]
    fn dot_row<V: Simd>(_: V, block: &Block<u32>, roots: &Vector<u8>) -> Self {
        let products = block
            .values
            .iter()
            .zip(roots)
            .map(|(&value, &root)| u64::from(u16::from(root).pow(2)) * u64::from(value));
        Self::from_block(products.sum(), block.exponent)
    }
}
