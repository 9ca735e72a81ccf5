//! The arithmetic of the front end, with a floating-point and a fixed-point meaning.

use crate::{Fixed, Score};

/// A coefficient in units of 2<sup>-30</sup>, as the model stores windows, twiddles and filters.
pub type Coefficient = i32;
/// The bits of a [`Coefficient`] after the point.
pub const COEFFICIENT_BITS: u32 = 30;

/// A score type that can also carry audio. An amplitude of 1 is one step of 16-bit PCM.
pub trait Number: Score {
    /// A sample, or one part of a spectral line.
    type Amplitude: Copy + Default + Send;
    /// A squared amplitude.
    type Power: Copy + Default + PartialOrd + Send;

    /// Converts 16-bit PCM.
    fn from_pcm(sample: i16) -> Self::Amplitude;
    /// Converts a finite sample whose full scale is 1, clipping it at twice that.
    fn from_unit(sample: f32) -> Self::Amplitude;
    /// The sum.
    fn add(a: Self::Amplitude, b: Self::Amplitude) -> Self::Amplitude;
    /// The difference.
    fn subtract(a: Self::Amplitude, b: Self::Amplitude) -> Self::Amplitude;
    /// The product with a coefficient.
    fn scale(a: Self::Amplitude, by: Coefficient) -> Self::Amplitude;
    /// Scales a frame to leave just `headroom` spare bits, and gives the shift for [`Self::restore`].
    fn normalize(frame: &mut [Self::Amplitude], headroom: u32) -> i32;
    /// The power of a spectral line.
    fn power(real: Self::Amplitude, imaginary: Self::Amplitude) -> Self::Power;
    /// Undoes [`Self::normalize`] in a power.
    fn restore(power: Self::Power, shift: i32) -> Self::Power;
    /// A constant power.
    fn constant(value: Fixed) -> Self::Power;
    /// The sum.
    fn sum(a: Self::Power, b: Self::Power) -> Self::Power;
    /// The difference, or zero if that is negative.
    fn excess(a: Self::Power, b: Self::Power) -> Self::Power;
    /// The product with a coefficient that is not negative.
    fn weigh(power: Self::Power, by: Coefficient) -> Self::Power;
    /// The product with a gain that is not negative.
    fn amplify(power: Self::Power, gain: Self) -> Self::Power;
    /// The quotient, which is very large if `b` is zero.
    fn ratio(a: Self::Power, b: Self::Power) -> Self;
    /// The natural logarithm of a positive power.
    fn ln(power: Self::Power) -> Self;
}

/// A sample as an application supplies it: `i16`, or `f32` with a full scale of 1.
pub trait Sample: Copy {
    /// The sample as an amplitude.
    fn amplitude<S: Number>(self) -> S::Amplitude;
    /// Whether it is neither a NaN nor an infinity.
    fn is_finite(self) -> bool;
    /// Whether it is also within 16 times full scale. Past that, the scale must be another.
    fn is_valid(self) -> bool;
}

impl Sample for i16 {
    #[inline(always)]
    fn amplitude<S: Number>(self) -> S::Amplitude {
        S::from_pcm(self)
    }
    #[inline(always)]
    fn is_finite(self) -> bool {
        true
    }
    #[inline(always)]
    fn is_valid(self) -> bool {
        true
    }
}

impl Sample for f32 {
    #[inline(always)]
    fn amplitude<S: Number>(self) -> S::Amplitude {
        S::from_unit(self)
    }
    #[inline(always)]
    fn is_valid(self) -> bool {
        self.to_bits() << 1 <= 16f32.to_bits() << 1
    }
    #[inline(always)]
    fn is_finite(self) -> bool {
        self.to_bits() << 1 >> 24 != 0xff
    }
}

#[cfg(feature = "float")]
impl Number for f32 {
    type Amplitude = f32;
    type Power = f32;

    #[inline(always)]
    fn from_pcm(sample: i16) -> f32 {
        sample.into()
    }
    #[inline(always)]
    fn from_unit(sample: f32) -> f32 {
        sample.clamp(-2.0, 2.0) * 32768.0
    }
    #[inline(always)]
    fn add(a: f32, b: f32) -> f32 {
        a + b
    }
    #[inline(always)]
    fn subtract(a: f32, b: f32) -> f32 {
        a - b
    }
    #[inline(always)]
    fn scale(a: f32, by: Coefficient) -> f32 {
        a * (by as f32 / (1 << COEFFICIENT_BITS) as f32)
    }
    #[inline(always)]
    fn normalize(_: &mut [f32], _: u32) -> i32 {
        0
    }
    #[inline(always)]
    fn power(real: f32, imaginary: f32) -> f32 {
        real * real + imaginary * imaginary
    }
    #[inline(always)]
    fn restore(power: f32, _: i32) -> f32 {
        power
    }
    #[inline(always)]
    fn constant(value: Fixed) -> f32 {
        f32::from_fixed(value)
    }
    #[inline(always)]
    fn sum(a: f32, b: f32) -> f32 {
        a + b
    }
    #[inline(always)]
    fn excess(a: f32, b: f32) -> f32 {
        (a - b).higher(0.0)
    }
    #[inline(always)]
    fn weigh(power: f32, by: Coefficient) -> f32 {
        Self::scale(power, by)
    }
    #[inline(always)]
    fn amplify(power: f32, gain: f32) -> f32 {
        power * gain
    }
    #[inline(always)]
    fn ratio(a: f32, b: f32) -> f32 {
        a / b.higher(1e-20)
    }
    #[inline(always)]
    fn ln(power: f32) -> f32 {
        libm::logf(power)
    }
}

/// The bits of a fixed-point amplitude after the point. A power has twice as many, as [`Fixed`] does.
const AMPLITUDE_BITS: u32 = Fixed::FRACTION_BITS / 2;

impl Number for Fixed {
    type Amplitude = i32;
    type Power = u64;

    #[inline(always)]
    fn from_pcm(sample: i16) -> i32 {
        i32::from(sample) << AMPLITUDE_BITS
    }
    #[inline(always)]
    fn from_unit(sample: f32) -> i32 {
        // Raising the exponent multiplies by 128, which turns 16 bits after the point into 23.
        let magnitude = (sample.to_bits() << 1 >> 1).min(2f32.to_bits()) + (7 << 23);
        Fixed::from_f32(f32::from_bits(sample.to_bits() >> 31 << 31 | magnitude)).0
    }
    #[inline(always)]
    fn add(a: i32, b: i32) -> i32 {
        a.wrapping_add(b)
    }
    #[inline(always)]
    fn subtract(a: i32, b: i32) -> i32 {
        a.wrapping_sub(b)
    }
    #[inline(always)]
    fn scale(a: i32, by: Coefficient) -> i32 {
        ((i64::from(a) * i64::from(by) + (1 << (COEFFICIENT_BITS - 1))) >> COEFFICIENT_BITS) as i32
    }
    #[inline(always)]
    fn normalize(frame: &mut [i32], headroom: u32) -> i32 {
        let bits = frame.iter().fold(1, |bits, sample| bits | sample.unsigned_abs());
        let shift = bits.leading_zeros() as i32 - 1 - headroom as i32;
        for sample in frame {
            *sample = *sample << shift.max(0) >> (-shift).max(0);
        }
        shift
    }
    #[inline(always)]
    fn power(real: i32, imaginary: i32) -> u64 {
        i64::from(real).pow(2) as u64 + i64::from(imaginary).pow(2) as u64
    }
    #[inline(always)]
    fn restore(power: u64, shift: i32) -> u64 {
        if shift >= 0 { power >> (2 * shift) } else { power.saturating_mul(1 << (-2 * shift)) }
    }
    #[inline(always)]
    fn constant(value: Fixed) -> u64 {
        value.0 as u64
    }
    #[inline(always)]
    fn sum(a: u64, b: u64) -> u64 {
        a.saturating_add(b)
    }
    #[inline(always)]
    fn excess(a: u64, b: u64) -> u64 {
        a.saturating_sub(b)
    }
    #[inline(always)]
    fn weigh(power: u64, by: Coefficient) -> u64 {
        ((u128::from(power) * u128::from(by as u32)) >> COEFFICIENT_BITS) as u64
    }
    #[inline(always)]
    fn amplify(power: u64, gain: Fixed) -> u64 {
        ((u128::from(power) * u128::from(gain.0 as u32)) >> Fixed::FRACTION_BITS) as u64
    }
    #[inline(always)]
    fn ratio(a: u64, b: u64) -> Fixed {
        let up = a.leading_zeros().min(Fixed::FRACTION_BITS);
        let quotient = (a << up) / (b >> (Fixed::FRACTION_BITS - up)).max(1);
        Fixed(quotient.min(i32::MAX as u64) as i32)
    }
    #[inline]
    fn ln(power: u64) -> Fixed {
        const LN_2: Fixed = Fixed(45426);
        let zeros = (power | 1).leading_zeros();
        let mut log2 = 63 - Fixed::FRACTION_BITS as i32 - zeros as i32;
        // Each squaring of the mantissa yields the next bit of its logarithm.
        let mut mantissa = (power << zeros >> 48) as u32;
        for _ in 0..Fixed::FRACTION_BITS {
            let square = mantissa * mantissa;
            log2 = log2 * 2 + (square >> 31) as i32;
            mantissa = square >> (15 + (square >> 31));
        }
        Fixed(log2).times(LN_2)
    }
}
