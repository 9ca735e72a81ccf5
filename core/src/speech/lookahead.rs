//! For each state of the n-gram model, the words that it makes notably more likely than backing off would.
//!
//! These lists only steer the search. A word that is missing from one is reached by backing off, and
//! gets its true score all the same.

use core::ops::Range;

use crate::Result;
use crate::format::take;

/// A view of the section: a count, then the arrays in the order of the fields.
#[derive(Clone, Copy)]
pub struct Lookahead<'m> {
    /// The [`short_key`] of each state that has a list, in rising order.
    keys: &'m [u32],
    /// Where each list starts, and then where the last ends.
    starts: &'m [u32],
    pub(super) entries: &'m [u32],
}

/// The part of a state's key that is stored. Two states that share it share a list, which does no harm.
pub fn short_key(key: u64) -> u32 {
    (key >> 32) as u32
}

impl<'m> Lookahead<'m> {
    /// Checks the section's sizes.
    pub fn new(mut section: &'m [u8]) -> Result<Self> {
        let bytes = &mut section;
        let count = take::<u32>(bytes, 1)?[0] as usize;
        let (keys, starts) = (take(bytes, count)?, take::<u32>(bytes, count + 1)?);
        Ok(Self { keys, starts, entries: take(bytes, starts[count] as usize)? })
    }

    /// The entries of the state with this key.
    pub(super) fn list(&self, key: u64) -> Range<u32> {
        self.keys
            .binary_search(&short_key(key))
            .map_or(0..0, |index| self.starts[index]..self.starts[index + 1])
    }
}
