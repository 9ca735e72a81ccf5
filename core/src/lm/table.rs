//! The n-grams of one order.

use core::hint::{cold_path, select_unpredictable};

use super::layout::{LANES, Shape, Value};
use crate::Result;
use crate::format::take;
use crate::kernel::{self, Simd, VECTORS};

/// A view of one order's arrays. They are public for the host tool, which unpacks models.
#[derive(Clone, Copy, Default)]
pub struct Table<'m> {
    /// The dimensions.
    pub shape: Shape,
    /// The entries.
    pub lines: &'m [[u32; LANES]],
    /// One for each group of keys.
    pub pilots: &'m [u8],
    pub(super) values: &'m [Value],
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
        if self.value.backoff != 0 { self.node } else { 0 }
    }
}

impl<'m> Table<'m> {
    pub(super) fn new(shape: Shape, mut section: &'m [u8]) -> Result<Self> {
        let lines = take(&mut section, shape.lines as usize)?;
        let values = take(&mut section, shape.values as usize)?;
        Ok(Self { shape, lines, values, pilots: take(&mut section, shape.groups as usize)? })
    }

    /// The value of a node.
    #[inline(always)]
    pub fn value(&self, node: u32) -> Value {
        let entry = self.lines.as_flattened().get(node as usize).copied().unwrap_or_else(absent);
        self.value_at(self.shape.value_index(node, entry))
    }

    /// The value at an index, which for a unigram is its node.
    #[inline(always)]
    pub(super) fn value_at(&self, index: u32) -> Value {
        self.values.get(index as usize).copied().unwrap_or_else(absent)
    }

    /// The line of the n-gram with this parent and [`Shape::key`].
    #[inline(always)]
    pub fn line(&self, parent: u32, key: u32) -> u32 {
        let pilot = self.pilots.get(self.shape.group(parent, key)).copied().unwrap_or_else(absent);
        self.shape.line(parent, key, pilot)
    }

    /// Compiles `work` a second time for the tables of small models, which need fewer steps to find a line.
    #[inline(always)]
    pub(super) fn specialised<T>(&self, work: impl FnOnce(&Self) -> T) -> T {
        if VECTORS && self.shape.lane_mask == 0 {
            work(&Self { shape: Shape { lane_mask: 0, fixed_mask: 0, ..self.shape }, ..*self })
        } else {
            work(self)
        }
    }

    /// The node that has a key in a line, or 0.
    #[inline(always)]
    pub(super) fn search<V: Simd>(&self, simd: V, line: u32, key: u32) -> u32 {
        let Some(entries) = self.lines.get(line as usize) else { return absent() };
        let lane = kernel::find_in_range(simd, entries, key | 1, self.shape.code_mask);
        select_unpredictable(lane < LANES as u32, line.wrapping_mul(LANES as u32).wrapping_add(lane), 0)
    }
}

/// What stands in for an element past the end of an array, as in a damaged model.
#[inline(always)]
fn absent<T: Default>() -> T {
    cold_path();
    T::default()
}
