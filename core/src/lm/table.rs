//! The n-grams of one order.

use core::hint::{cold_path, select_unpredictable};

use super::layout::{BY_CODE, BY_NODE, BY_SIDE_CODE, LANES, Shape, Value};
use crate::error::valid;
use crate::format::take;
use crate::kernel::{self, Simd};
use crate::{Error, Result};

/// A view of one order's arrays. They are public for the host tool, which unpacks models.
#[derive(Clone, Copy, Default)]
pub struct Table<'m> {
    /// The dimensions.
    pub shape: Shape,
    /// The entries.
    pub lines: &'m [[u32; LANES]],
    /// One for each group of keys.
    pub pilots: &'m [u8],
    values: &'m [Value],
    side_codes: &'m [u16],
}

/// An n-gram's node, or 0 if it is absent, and its value.
#[derive(Clone, Copy)]
pub struct Found {
    pub node: u32,
    pub value: Value,
}

impl Found {
    /// The node as part of a state: 0 if no later score depends on it.
    #[inline(always)]
    pub fn context(&self) -> u32 {
        select_unpredictable(self.value.backoff != 0, self.node, 0)
    }
}

impl<'m> Table<'m> {
    pub(super) fn new(shape: Shape, mut section: &'m [u8]) -> Result<Self> {
        valid(shape.indexing <= BY_SIDE_CODE)?;
        let lines: &[[u32; LANES]] = take(&mut section, shape.lines as usize)?;
        let values = take(&mut section, shape.values as usize)?;
        let slots = u32::try_from(lines.as_flattened().len()).map_err(|_| Error::Corrupt)?;
        let side_codes = take(&mut section, if shape.indexing == BY_SIDE_CODE { slots as usize } else { 0 })?;
        let pilots = take(&mut section, shape.groups as usize)?;
        Ok(Self { shape, lines, pilots, values, side_codes })
    }

    /// The value of a node.
    #[inline(always)]
    pub fn value(&self, node: u32) -> Value {
        self.value_of(node, self.lines.as_flattened().get(node as usize).copied().unwrap_or(0))
    }

    /// The value of a node in a table that is known to be indexed by node, as the unigrams' is.
    #[inline(always)]
    pub(super) fn value_at(&self, index: u32) -> Value {
        self.values.get(index as usize).copied().unwrap_or_else(damaged)
    }

    #[inline(always)]
    fn value_of(&self, node: u32, entry: u32) -> Value {
        if self.shape.indexing == BY_CODE {
            return self.value_at(entry & self.shape.code_mask);
        }
        cold_path();
        self.value_at(match self.shape.indexing {
            BY_NODE => node,
            _ => self.side_codes.get(node as usize).map_or(0, |&code| code.into()),
        })
    }

    /// The line that would hold an n-gram, given its [`Shape::key`].
    #[inline(always)]
    pub(super) fn line(&self, parent: u32, key: u32) -> u32 {
        self.shape.line(parent, key, self.pilots.get(self.shape.group(key)).copied().unwrap_or_else(damaged))
    }

    /// Looks for a key in its line.
    #[inline(always)]
    pub(super) fn search<V: Simd>(&self, simd: V, line: u32, key: u32) -> Found {
        let Some(entries) = self.lines.get(line as usize) else {
            return Found { node: 0, value: damaged() };
        };
        let lane = kernel::find_in_range(simd, entries, key | 1, self.shape.code_mask);
        let present = lane < LANES as u32;
        let node = select_unpredictable(present, (line * LANES as u32).wrapping_add(lane), 0);
        let entry = select_unpredictable(present, entries[lane as usize % LANES], 0);
        Found { node, value: self.value_of(node, entry) }
    }

    /// Looks for the n-gram of `word` after `parent`.
    #[inline(always)]
    pub(super) fn find<V: Simd>(&self, simd: V, parent: u32, word: u32) -> Found {
        let key = self.shape.key(parent, word);
        self.search(simd, self.line(parent, key), key)
    }
}

/// What stands in for an element that a damaged model lacks.
#[inline(always)]
fn damaged<T: Default>() -> T {
    cold_path();
    T::default()
}
