//! The rows of the start in hand, and how rules add to them.

use fearless_simd::Simd;

use super::layout::NONE;
use super::semiring::{LANES, ParseScore, Semiring};
use super::waiting::Waiting;
use super::{cast, words};

/// Symbols that are not allowed at a start share this many rows, which are written and never read.
pub(super) const SPARE_ROWS: usize = if LANES > 1 { 8 } else { 1 };

/// They lie in whole chunks, from the top of the pool down.
pub(super) struct Rows<'a, S: ParseScore, R: Semiring<S>> {
    pub chunks: &'a mut [[R::Value; LANES]],
    pub per_row: usize,
    pub count: usize,
    pub slots: &'a mut [u16],
    pub present: &'a mut [u32],
    pub locals: &'a mut [u16],
    pub local_count: usize,
}

impl<S: ParseScore, R: Semiring<S>> Rows<'_, S, R> {
    /// Leaves no symbol a row of its own, and sends those that are not `allowed` to the spare ones.
    #[inline(always)]
    pub fn reset(&mut self, allowed: &[u32]) -> Option<()> {
        for (slots, &bits) in self.slots.as_chunks_mut::<32>().0.iter_mut().zip(allowed) {
            for (bit, slot) in slots.iter_mut().enumerate() {
                *slot = if bits & 1 << bit != 0 { NONE } else { (bit % SPARE_ROWS) as u16 };
            }
        }
        (self.chunks.len() >= SPARE_ROWS * self.per_row).then_some(())
    }

    /// The first chunk of a symbol's row.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn place(&self, symbol: usize) -> Option<usize> {
        self.chunks.len().checked_sub((usize::from(*self.slots.get(symbol)?) + 1) * self.per_row)
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn existing(&mut self, symbol: usize) -> Option<&mut [[R::Value; LANES]]> {
        let first = self.place(symbol)?;
        self.chunks.get_mut(first..)?.get_mut(..self.per_row)
    }

    /// The number of a symbol's row, which is made if need be; `None` if there is no room.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn slot(&mut self, symbol: usize) -> Option<usize> {
        let slot = self.slots.get_mut(symbol)?;
        if *slot != NONE {
            return Some((*slot).into());
        }
        *slot = self.count as u16;
        self.count += 1;
        *self.present.get_mut(symbol / 32)? |= 1 << (symbol % 32);
        if symbol < self.locals.len() {
            *self.locals.get_mut(self.local_count)? = symbol as u16;
            self.local_count += 1;
        }
        let first = self.chunks.len().checked_sub(self.count * self.per_row)?;
        self.chunks.get_mut(first..first + self.per_row)?.fill([R::ZERO; LANES]);
        Some(self.count - 1)
    }

    /// Applies rules to `whole` chunks and `rest` more lanes, until one needs a new row. Gives those left.
    #[inline(always)]
    pub fn apply<'r, V: Simd>(
        &mut self,
        simd: V,
        waiting: &'r [Waiting],
        cell: &[R::Value],
        done: &[u32],
        whole: usize,
        rest: usize,
    ) -> Option<&'r [Waiting]> {
        let (slots, chunks, per_row) = (&*self.slots, &mut *self.chunks, self.per_row);
        let (top, size) = (chunks.len() - per_row, words::<R::Value>((whole + 1) * LANES));
        let (last_source, last_row) = (done.len().checked_sub(size)?, chunks.len().checked_sub(whole + 1)?);
        let mut rules = waiting.iter();
        loop {
            let remaining = rules.as_slice();
            let Some(rule) = rules.next() else { return Some(remaining) };
            let (left, slot) = (*cell.get(usize::from(rule.left))?, *slots.get(usize::from(rule.parent))?);
            let slot =
                core::hint::select_unpredictable(R::exists(left), slot, rule.parent % SPARE_ROWS as u16);
            if slot == NONE {
                return Some(remaining);
            }
            if !R::IS_CHEAP && usize::from(slot) < SPARE_ROWS {
                continue;
            }
            let (row, source) = (top.wrapping_sub(usize::from(slot) * per_row), rule.source as usize);
            if row > last_row || source > last_source {
                return None;
            }
            let (row, source) =
                (&mut chunks[row..row + whole + 1], cast::<[R::Value; LANES]>(&done[source..source + size]));
            for (at, (sums, values)) in row.iter_mut().zip(source).enumerate() {
                R::accumulate(
                    simd,
                    sums,
                    values,
                    (rule.weight(), left),
                    if at == whole { rest } else { LANES },
                );
            }
        }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn lane(&mut self, symbol: usize, lane: usize) -> Option<&mut R::Value> {
        self.slot(symbol)?;
        self.existing(symbol)?.as_flattened_mut().get_mut(lane)
    }
}
