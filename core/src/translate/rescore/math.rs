//! Logarithms and exponentials in integers, to about three digits. Values have 16 bits after the point.

const ONE: i64 = 1 << 16;
const LN_2: i64 = 45_426;
const LOG2_E: i64 = 94_548;

/// The natural logarithm. Zero counts as the least positive value.
pub fn ln(value: u64) -> i64 {
    let zeros = value.max(1).leading_zeros();
    let fraction = (value << zeros << 1 >> 48) as i64;
    let bulge = (((fraction * (ONE - fraction)) >> 16) * (27_709 - ((10_250 * fraction) >> 16))) >> 16;
    (((47 - i64::from(zeros)) * ONE + fraction + bulge) * LN_2) >> 16
}

/// The exponential of minus `value`.
#[inline(always)]
pub fn exp_minus(value: u32) -> u32 {
    let halvings = ((value.min(12 << 16) >> 6) * (LOG2_E >> 6) as u32) >> 4;
    let fraction = halvings & 0xffff;
    let drop = (fraction * (44_080 - ((fraction * 11_312) >> 16))) >> 16;
    (ONE as u32 - drop) >> (halvings >> 16)
}
