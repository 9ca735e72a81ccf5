//! Scores: natural logarithms, in `f32` or in saturating fixed point. Higher is better.

use core::fmt::Debug;

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::format::Plain;

/// The arithmetic that a search needs, so that each algorithm is written once.
pub trait Score: Plain + PartialOrd + Default + Debug + Send + Sync + 'static {
    /// The score of a certain event.
    const ZERO: Self;
    /// Lower than every other score.
    const IMPOSSIBLE: Self;

    /// The sum: the product of two probabilities.
    fn plus(self, other: Self) -> Self;
    /// The difference.
    fn minus(self, other: Self) -> Self;
    /// The product with a weight.
    fn times(self, weight: Self) -> Self;
    /// The product with a count.
    fn times_count(self, count: i32) -> Self;
    /// Converts from fixed point.
    fn from_fixed(value: Fixed) -> Self;
    /// The score `value` / 2<sup>`bits`</sup>, where `bits` is from 16 to 30.
    fn from_scaled(value: i64, bits: u32) -> Self;
    /// Converts to fixed point, rounding to the nearest value.
    fn to_fixed(self) -> Fixed;
    /// Converts from `f32`. For [`Fixed`] this runs no floating-point instruction.
    fn from_f32(value: f32) -> Self;
    /// Converts to `f32`. For [`Fixed`] this runs no floating-point instruction.
    fn to_f32(self) -> f32;
    /// An integer that sorts as the score does, and is a total order even with NaNs.
    fn rank(self) -> i32;

    /// The higher of two scores.
    #[inline(always)]
    fn higher(self, other: Self) -> Self {
        if other > self { other } else { self }
    }
}

#[cfg(feature = "float")]
impl Score for f32 {
    const ZERO: Self = 0.0;
    const IMPOSSIBLE: Self = f32::NEG_INFINITY;

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }
    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        self - other
    }
    #[inline(always)]
    fn times(self, weight: Self) -> Self {
        self * weight
    }
    #[inline(always)]
    fn times_count(self, count: i32) -> Self {
        self * count as f32
    }
    #[inline(always)]
    fn from_fixed(value: Fixed) -> Self {
        value.0 as f32 / Fixed::ONE.0 as f32
    }
    #[inline(always)]
    fn from_scaled(value: i64, bits: u32) -> Self {
        value as f32 / (1 << bits) as f32
    }
    #[inline(always)]
    fn to_fixed(self) -> Fixed {
        Fixed::from_f32(self)
    }
    #[inline(always)]
    fn from_f32(value: f32) -> Self {
        value
    }
    #[inline(always)]
    fn to_f32(self) -> f32 {
        self
    }
    #[inline(always)]
    fn rank(self) -> i32 {
        let bits = self.to_bits() as i32;
        bits ^ ((bits >> 31) & i32::MAX)
    }
}

/// A score in units of 2<sup>-16</sup>, which saturates at ±32,768.
///
/// Results are bit-identical on every target.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    FromBytes,
    IntoBytes,
    Immutable,
    KnownLayout,
)]
#[repr(transparent)]
pub struct Fixed(pub i32);

impl Fixed {
    /// The number of bits after the point.
    pub const FRACTION_BITS: u32 = 16;
    /// The value 1.
    pub const ONE: Self = Self(1 << Self::FRACTION_BITS);

    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(crate) fn saturate(wide: i64) -> Self {
        Self(wide.clamp(i32::MIN.into(), i32::MAX.into()) as i32)
    }
}

const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;
const EXPONENT_BIAS: u32 = 127;

impl Score for Fixed {
    const ZERO: Self = Self(0);
    const IMPOSSIBLE: Self = Self(i32::MIN);

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn times(self, weight: Self) -> Self {
        let half = i64::from(Self::ONE.0 / 2);
        Self::saturate((i64::from(self.0) * i64::from(weight.0) + half) >> Self::FRACTION_BITS)
    }
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn times_count(self, count: i32) -> Self {
        Self(self.0.saturating_mul(count))
    }
    #[inline(always)]
    fn from_fixed(value: Fixed) -> Self {
        value
    }
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn from_scaled(value: i64, bits: u32) -> Self {
        let shift = bits - Self::FRACTION_BITS;
        Self::saturate(value.wrapping_add(1 << shift >> 1) >> shift)
    }
    #[inline(always)]
    fn to_fixed(self) -> Fixed {
        self
    }
    #[inline]
    fn from_f32(value: f32) -> Self {
        let bits = value.to_bits();
        let negative = (bits as i32) < 0;
        let mantissa = bits << 9 >> 1 | 1 << 31;
        let exponent = (bits << 1 >> 24) as i32 - EXPONENT_BIAS as i32;
        let shift = 31 - Self::FRACTION_BITS as i32 - exponent;
        let magnitude = match shift {
            ..=0 => return Self(if negative { i32::MIN } else { i32::MAX }),
            1..=32 => ((mantissa >> (shift - 1)) + 1) >> 1,
            _ => 0,
        } as i32;
        Self(if negative { -magnitude } else { magnitude })
    }
    #[inline]
    fn to_f32(self) -> f32 {
        Total(self.0.into()).to_f32()
    }
    #[inline(always)]
    fn rank(self) -> i32 {
        self.0
    }
}

/// A sum of many scores, in the units of [`Fixed`], that neither saturates nor loses small terms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Total(pub i64);

impl Total {
    /// Adds a score.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    pub fn add<S: Score>(&mut self, score: S) {
        self.0 = self.0.saturating_add(score.to_fixed().0.into());
    }

    /// The nearest `f32`, found without a floating-point instruction.
    pub fn to_f32(self) -> f32 {
        if self.0 == 0 {
            return 0.0;
        }
        let zeros = self.0.unsigned_abs().leading_zeros();
        let top = (self.0.unsigned_abs() << zeros >> 32) as u32;
        let mantissa = ((top >> 7) + 1) >> 1;
        // The mantissa's leading one carries into the exponent, hence 62 and not 63.
        let exponent = EXPONENT_BIAS + 62 - Fixed::FRACTION_BITS - zeros;
        f32::from_bits(u32::from(self.0 < 0) << 31 | ((exponent << MANTISSA_BITS) + mantissa))
    }

    /// The value in double precision.
    #[cfg(feature = "float")]
    pub fn to_f64(self) -> f64 {
        self.0 as f64 / f64::from(Fixed::ONE.0)
    }
}
