//! Searches of one cache line.

use fearless_simd::prelude::*;
use fearless_simd::u32x16;

use super::VECTORS;

/// The index of the first of `values` that is in `low..low + span`, or 16 if none is.
#[inline(always)]
pub fn find_in_range<V: Simd>(simd: V, values: &[u32; 16], low: u32, span: u32) -> u32 {
    if VECTORS {
        let inside = (u32x16::load_array_ref(simd, values) - low).simd_lt(span);
        (inside.to_bitmask() as u16).trailing_zeros()
    } else {
        values.iter().position(|value| value.wrapping_sub(low) < span).unwrap_or(16) as u32
    }
}
