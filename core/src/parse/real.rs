//! Probabilities with the range that latent subcategories need, in each score type.

use fearless_simd::Simd;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::layout::SUBCATEGORIES;
use crate::Fixed;
use crate::format::Plain;
use crate::hmm::LogScore;

/// A value for each subcategory.
pub type Vector<R> = [R; SUBCATEGORIES];

/// A number that is not negative, whose logarithm is an `S`.
pub trait Real<S>: Plain + PartialOrd {
    /// Zero, or as good as.
    const ZERO: Self;
    /// One.
    const ONE: Self;

    /// The product.
    fn times(self, other: Self) -> Self;
    /// The sum.
    fn plus(self, other: Self) -> Self;
    /// The exponential of a score.
    fn from_score(score: S) -> Self;
    /// The logarithm.
    fn score(self) -> S;
    /// Converts the top half of an `f32`.
    fn from_half(bits: u16) -> Self;
    /// The squares of small integers.
    fn squares<V: Simd>(simd: V, roots: &Vector<u8>) -> Vector<Self>;

    /// `sums + values * factor`.
    #[inline(always)]
    fn add_scaled<V: Simd>(_: V, mut sums: Vector<Self>, values: Vector<Self>, factor: Self) -> Vector<Self> {
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum = sum.plus(value.times(factor)));
        sums
    }

    /// The dot product, summed in the same order on every processor.
    #[inline(always)]
    fn dot<V: Simd>(_: V, mut first: Vector<Self>, second: Vector<Self>) -> Self {
        first.iter_mut().zip(second).for_each(|(product, value)| *product = product.times(value));
        for half in [8, 4, 2, 1] {
            for lane in 0..half {
                first[lane] = first[lane].plus(first[lane + half]);
            }
        }
        first[0]
    }
}

#[cfg(feature = "float")]
mod float {
    use fearless_simd::prelude::*;
    use fearless_simd::{f32x16, u32x16};

    use super::{LogScore, Real, Vector};

    impl Real<f32> for f32 {
        const ZERO: f32 = 0.0;
        const ONE: f32 = 1.0;

        #[inline(always)]
        fn times(self, other: f32) -> f32 {
            self * other
        }
        #[inline(always)]
        fn plus(self, other: f32) -> f32 {
            self + other
        }
        #[inline(always)]
        fn from_score(score: f32) -> f32 {
            LogScore::exp(if score > 80.0 { 80.0 } else { score })
        }
        #[inline(always)]
        fn score(self) -> f32 {
            <f32 as LogScore>::ln(self)
        }
        #[inline(always)]
        fn from_half(bits: u16) -> f32 {
            f32::from_bits(u32::from(bits) << 16)
        }
        #[inline(always)]
        fn squares<V: Simd>(simd: V, roots: &Vector<u8>) -> Vector<f32> {
            let wide: fearless_simd::i32x16<V> = u32x16::from_fn(
                simd,
                #[inline(always)]
                |lane| roots[lane].into(),
            )
            .bitcast();
            let roots: f32x16<V> = wide.to_float();
            (roots * roots).into()
        }
        #[inline(always)]
        fn add_scaled<V: Simd>(simd: V, sums: Vector<f32>, values: Vector<f32>, factor: f32) -> Vector<f32> {
            f32x16::load_array(simd, values).mul_add(factor, f32x16::load_array(simd, sums)).into()
        }
        #[inline(always)]
        fn dot<V: Simd>(simd: V, first: Vector<f32>, second: Vector<f32>) -> f32 {
            (f32x16::load_array(simd, first) * f32x16::load_array(simd, second)).reduce_sum()
        }
    }
}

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
    fn squares<V: Simd>(_: V, roots: &Vector<u8>) -> Vector<Self> {
        let mut squares = [Self(0); SUBCATEGORIES];
        // Counting zeros works in vectors, where a table does not.
        for (square, &root) in squares.iter_mut().zip(roots) {
            let (value, zeros) = (i32::from(root).pow(2), i32::from(root).pow(2).leading_zeros() as i32);
            let bits = ((BIAS + 30 - zeros) << FRACTION) + (value << (zeros - 16));
            *square = Self(if root == 0 { 0 } else { bits });
        }
        squares
    }
}
