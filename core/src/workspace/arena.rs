#![allow(unsafe_code)]

use core::mem::{self, MaybeUninit};

use super::Stack;
use crate::{Error, Result};

/// A workspace, of any alignment and with any contents.
///
/// With a heap, `Box::new_uninit_slice(size)` makes one; without, `[MaybeUninit::uninit(); SIZE]`.
pub type Memory = [MaybeUninit<u8>];

/// Every array starts on a cache line, so that the layout is the same wherever the workspace lies.
const LINE: usize = 64;

/// Hands out arrays from a workspace, or only counts them.
pub struct Arena<'w> {
    free: &'w mut Memory,
    needed: usize,
}

impl<'w> Arena<'w> {
    /// An array of `count` copies of `fill`. While measuring, or once room runs out, it is empty, so a
    /// layout routine must not index what it takes.
    pub fn take<T: Copy>(&mut self, count: usize, fill: T) -> &'w mut [T] {
        const { assert!(align_of::<T>() <= LINE) };
        // SAFETY: any value can be viewed as bytes that need not be initialised.
        let value = unsafe { core::slice::from_raw_parts((&raw const fill).cast(), size_of::<T>()) };
        let (start, count) = self.take_copies(count, value);
        // SAFETY: the memory is ours for 'w, starts on a cache line and holds `count` copies of `fill`.
        unsafe { core::slice::from_raw_parts_mut(start.cast(), count) }
    }

    /// An empty stack with room for `capacity` values.
    pub fn stack<T: Copy + Default>(&mut self, capacity: usize) -> Stack<'w, T> {
        Stack::new(self.take(capacity, T::default()))
    }

    /// The part of [`take`](Self::take) that all types can share. It gives the start, and how many there are.
    #[inline(never)]
    fn take_copies(&mut self, count: usize, value: &Memory) -> (*mut MaybeUninit<u8>, usize) {
        let size = count.saturating_mul(value.len());
        let Some(bytes) = self.take_bytes(size) else { return (core::ptr::without_provenance_mut(LINE), 0) };
        bytes[..value.len()].copy_from_slice(value);
        let mut done = value.len();
        while done < size {
            // The copies double, but their source stays small enough for the first cache.
            let (full, rest) = bytes.split_at_mut(done);
            let more = done.min(size - done).min(256 * value.len());
            rest[..more].copy_from_slice(&full[..more]);
            done += more;
        }
        (bytes.as_mut_ptr(), count)
    }

    fn take_bytes(&mut self, size: usize) -> Option<&'w mut Memory> {
        let size = size.checked_next_multiple_of(LINE).unwrap_or(usize::MAX);
        self.needed = self.needed.saturating_add(size);
        let (taken, rest) = mem::take(&mut self.free).split_at_mut_checked(size)?;
        self.free = rest;
        (size > 0).then_some(taken)
    }
}

/// The bytes that `layout` needs, with slack for alignment.
pub fn measure<'w, T>(layout: impl FnOnce(&mut Arena<'w>) -> T) -> Result<usize> {
    let mut arena = Arena { free: &mut [], needed: LINE - 1 };
    layout(&mut arena);
    if arena.needed > isize::MAX as usize { Err(Error::PastLimit) } else { Ok(arena.needed) }
}

/// Runs `layout` over `memory`, which must be at least as long as [`measure`] said.
pub fn carve<'w, T>(memory: &'w mut Memory, layout: impl FnOnce(&mut Arena<'w>) -> T) -> Result<T> {
    let available = memory.len();
    let slack = memory.as_ptr().addr().wrapping_neg() % LINE;
    let mut arena = Arena { free: memory.get_mut(slack..).unwrap_or_default(), needed: LINE - 1 };
    let arrays = layout(&mut arena);
    if arena.needed > available { Err(Error::ShortWorkspace) } else { Ok(arrays) }
}
