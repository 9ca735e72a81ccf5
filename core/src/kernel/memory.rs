//! Views of memory as other types, and hints to the cache.

#![allow(unsafe_code)]

use crate::format::Plain;

/// Starts to load `values[index]` into the cache. An index out of range is harmless.
#[inline(always)]
pub fn prefetch<T>(values: &[T], index: usize) {
    let address = values.as_ptr().wrapping_add(index);
    core::cfg_select! {
        target_arch = "x86_64" => {
            use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            // SAFETY: a prefetch never faults and changes nothing that a program can see.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
        }
        target_arch = "aarch64" => {
            // SAFETY: as above.
            unsafe { core::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags)) }
        }
        _ => {
            let _ = address;
        }
    }
}

/// Views as many values as fit in `source`, or none if it is not aligned for them. `zerocopy` has such a cast too,
/// but when compiled for size it takes some hundreds of bytes for each type.
#[inline(always)]
pub fn cast<T: Plain>(source: &[impl Plain]) -> &[T] {
    let start = source.as_ptr().cast::<T>();
    if !start.is_aligned() {
        return &[];
    }
    // SAFETY: the values are aligned and lie within `source`, whose bytes are all initialised. Any bytes are a `T`.
    unsafe { core::slice::from_raw_parts(start, size_of_val(source) / size_of::<T>()) }
}

/// [`cast`], for writing.
#[inline(always)]
pub fn cast_mut<T: Plain>(source: &mut [impl Plain]) -> &mut [T] {
    let count = cast::<T>(source).len();
    if count == 0 {
        return &mut [];
    }
    // SAFETY: as above, and the bytes of any `T` are valid values of the source's type.
    unsafe { core::slice::from_raw_parts_mut(source.as_mut_ptr().cast(), count) }
}
