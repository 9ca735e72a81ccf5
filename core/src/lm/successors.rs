//! The optional index of the words that were seen after each context.
//!
//! An order's section holds, for each run of sixteen parent nodes, the number of its first item, and
//! one more to end the last run. The items follow, packed at a fixed width with eight bytes to spare.
//! An item is the low four bits of a parent above a word. Items are sorted by parent, then by
//! falling probability, then by word. Unigrams have parent 0.

use core::ops::Range;

use super::layout::{self, LANES};
use super::{LanguageModel, State};
use crate::format::take;

impl LanguageModel<'_> {
    /// Whether the model was packed with the index that lists successors and speeds up prediction.
    pub fn has_successors(&self) -> bool {
        self.component.find(layout::successors_tag(1)).is_some()
    }

    /// The words that have an n-gram of their own after the last `length` words of `state`, the most
    /// probable first. A `length` of 0 lists every word. Without the index there are none.
    pub fn successors(&self, state: &State, length: usize) -> impl ExactSizeIterator<Item = u32> {
        let word_bits = layout::word_bits(self.vocabulary.len());
        let (items, range) = self.successor_items(state, length, word_bits).unwrap_or_default();
        range.map(move |index| items.get(index) & !(u32::MAX << word_bits))
    }

    fn successor_items(
        &self,
        state: &State,
        length: usize,
        word_bits: u32,
    ) -> Option<(Items<'_>, Range<usize>)> {
        let (parent, parents) = match length.checked_sub(1) {
            None => (0, 1),
            Some(0) => (state.nodes[0], self.vocabulary.len() + 1),
            Some(index) => (*state.nodes.get(index)?, self.tables().get(index)?.lines.len() * LANES),
        };
        let mut section = self.component.find(layout::successors_tag(length + 1))?;
        let starts = take::<u32>(&mut section, parents.div_ceil(LANES) + 1).ok()?;
        let items = Items { bytes: section, width: word_bits + LANES.ilog2() };
        let &[start, end] = starts.get(parent as usize / LANES..)?.first_chunk()?;
        let (start, end) = (start as usize, (end as usize).min(section.len().saturating_mul(2)));
        let lane = parent % LANES as u32;
        let first = partition_point(start..end, |index| items.get(index) >> word_bits < lane);
        Some((items, first..partition_point(first..end, |index| items.get(index) >> word_bits <= lane)))
    }
}

#[derive(Clone, Copy, Default)]
struct Items<'m> {
    bytes: &'m [u8],
    width: u32,
}

impl Items<'_> {
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn get(&self, index: usize) -> u32 {
        let bit = index as u64 * u64::from(self.width);
        let chunk = self.bytes.get((bit / 8) as usize..).and_then(<[u8]>::first_chunk);
        let mask = !u32::MAX.unbounded_shl(self.width);
        chunk.map_or(0, |&chunk| (u64::from_le_bytes(chunk) >> (bit % 8)) as u32 & mask)
    }
}

/// The first index of `range` for which `before` is false.
pub(super) fn partition_point(mut range: Range<usize>, before: impl Fn(usize) -> bool) -> usize {
    while !range.is_empty() {
        let middle = range.start + range.len() / 2;
        if before(middle) { range.start = middle + 1 } else { range.end = middle }
    }
    range.start
}
