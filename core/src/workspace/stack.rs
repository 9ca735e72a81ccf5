#![allow(unsafe_code)]

use core::ops::{Deref, DerefMut};

/// A vector over borrowed storage, for capacities that are known only at run time.
///
/// Running out of room is an ordinary result.
pub struct Stack<'w, T> {
    slots: &'w mut [T],
    /// Never more than the number of slots.
    len: usize,
}

impl<'w, T: Copy> Stack<'w, T> {
    /// An empty stack over `slots`.
    pub fn new(slots: &'w mut [T]) -> Self {
        Self { slots, len: 0 }
    }

    /// Appends a value and gives its index, or `None` if the stack is full.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn push(&mut self, value: T) -> Option<usize> {
        *self.slots.get_mut(self.len)? = value;
        self.len += 1;
        Some(self.len - 1)
    }

    /// Appends all of `values`, or none of them if they do not fit.
    #[inline]
    pub fn extend(&mut self, values: &[T]) -> Option<()> {
        self.slots.get_mut(self.len..)?.get_mut(..values.len())?.copy_from_slice(values);
        self.len += values.len();
        Some(())
    }

    /// Removes the last value.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn pop(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        self.slots.get(self.len).copied()
    }

    /// Keeps at most the first `len` values.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Removes every value.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// How many values fit in all.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn capacity(&self) -> usize {
        self.slots.len()
    }

    /// How many more values fit.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn room(&self) -> usize {
        self.slots.len() - self.len
    }
}

impl<T> Deref for Stack<'_, T> {
    type Target = [T];

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn deref(&self) -> &[T] {
        // SAFETY: `len` grows only after a checked write of the slots below it.
        unsafe { self.slots.get_unchecked(..self.len) }
    }
}

impl<T> DerefMut for Stack<'_, T> {
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above.
        unsafe { self.slots.get_unchecked_mut(..self.len) }
    }
}
