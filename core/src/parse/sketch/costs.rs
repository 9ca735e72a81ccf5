//! Finds the least cost of every symbol over every span.
//!
//! A vector has a lane for each of a *block* of ends, counted back from the end of the sentence. A *plane* has a
//! vector for each place, for spans of one length. A right child ends with its parent, so their lanes line up.
//! A left child starts with its parent, so left children are also kept in rows with a lane for each start.

use fearless_simd::prelude::*;
use fearless_simd::u16x16;

use super::plan::{ABREAST, Plan};
use super::{Result, Sketch, reserve};

const BLOCK: usize = 16;
/// Larger planes would cost much memory and save little time.
const MOST_BYTES: usize = 16 << 20;
/// The cost of no derivation, or of one that is out of range.
pub(super) const NOTHING: u16 = u16::MAX;

type Lanes = [u16; BLOCK];

pub(super) struct Costs<'a> {
    /// By block, and then by length.
    planes: &'a [Lanes],
    words: usize,
    size: usize,
}

/// How many planes come before those of a block.
#[inline(always)]
fn planes_before(block: usize, words: usize) -> usize {
    block * words - BLOCK * (block * block - block) / 2
}

/// The work that is still to do, in the units of the [forecast](super::forecast).
fn work(plan: &Plan) -> u64 {
    let (steps, batches) =
        (plan.after_word.len() + plan.chains.len() + plan.bundles.len(), plan.after_phrase.len());
    let longest = (1..plan.words.len() + 1).rev().step_by(BLOCK).map(|length| length as u64);
    longest.map(|length| length * (3 * steps as u64 / 2 + length * batches as u64)).sum()
}

impl<'a> Costs<'a> {
    pub fn new(plan: &Plan, work_to_beat: u64, room: &mut &'a mut [u32]) -> Result<Self> {
        let (words, size, blocks) = (plan.words.len(), plan.size, plan.words.len().div_ceil(BLOCK));
        let (vectors, row_lanes) =
            (planes_before(blocks, words) * size, plan.locals * words * (words + BLOCK));
        if vectors * size_of::<Lanes>() + row_lanes * size_of::<u16>() > MOST_BYTES {
            return Err(Sketch::Unused);
        }
        if work(plan) > work_to_beat {
            return Err(Sketch::Wasted);
        }
        let (rows, lefts) = (reserve(room, row_lanes)?, reserve(room, plan.locals)?);
        // Aligned vectors never straddle two cache lines.
        reserve::<u32>(room, room.as_ptr().align_offset(size_of::<Lanes>()))?;
        let planes = reserve(room, vectors)?;
        let mut filler = Filler { plan, rows, width: words + BLOCK, lefts };
        (0..blocks).rev().try_for_each(|block| filler.fill_block(block, planes)).ok_or(Sketch::Wasted)?;
        Ok(Self { planes, words, size })
    }

    /// The cost at each place over some words.
    #[inline(always)]
    pub fn cell(&self, start: usize, end: usize) -> impl Fn(u16) -> Option<u16> {
        let lane = self.words - end;
        let plane = planes_before(lane / BLOCK, self.words) + (end - start).saturating_sub(1);
        let plane = self.planes.get(plane * self.size..).unwrap_or_default();
        move |place| Some(plane.get(usize::from(place))?[lane % BLOCK]).filter(|&cost| cost != NOTHING)
    }
}

struct Filler<'a> {
    plan: &'a Plan<'a>,
    /// For each local place and each length, a row of `width` lanes.
    rows: &'a mut [u16],
    width: usize,
    /// The first word of each span, as each local symbol.
    lefts: &'a mut [Lanes],
}

#[inline(always)]
fn join<V: Simd>(simd: V, left: &Lanes, right: &Lanes) -> u16x16<V> {
    u16x16::load_array(simd, *left).saturating_add(u16x16::load_array(simd, *right))
}

/// Lowers the costs at a place.
#[inline(always)]
fn lower<V: Simd>(simd: V, plane: &mut [Lanes], place: u16, costs: u16x16<V>) -> Option<()> {
    let least = plane.get_mut(usize::from(place))?;
    costs.min(u16x16::load_array(simd, *least)).store_array(least);
    Some(())
}

impl Filler<'_> {
    /// The blocks of earlier ends must be done.
    fn fill_block(&mut self, block: usize, planes: &mut [Lanes]) -> Option<()> {
        let (words, size) = (self.plan.words.len(), self.plan.size);
        let planes = planes.get_mut(planes_before(block, words) * size..)?;
        for length in 1..words - block * BLOCK + 1 {
            let (shorter, plane) = planes.get_mut(..length * size)?.split_at_mut((length - 1) * size);
            crate::dispatch!(simd => self.fill(simd, block * BLOCK, length, shorter, plane))?;
        }
        Some(())
    }

    /// Fills the plane whose lanes count from `first`. Lanes that reach back past the first word hold rubbish,
    /// which gets only into other such lanes.
    #[inline(always)]
    fn fill<V: Simd>(
        &mut self,
        simd: V,
        first: usize,
        length: usize,
        shorter: &[Lanes],
        plane: &mut [Lanes],
    ) -> Option<()> {
        plane.fill([NOTHING; BLOCK]);
        if length == 1 {
            for (lane, word) in self.plan.words.iter().rev().skip(first).take(BLOCK).enumerate() {
                for (place, cost) in self.plan.tags(word) {
                    let least = &mut plane.get_mut(usize::from(place))?[lane];
                    *least = cost.min(*least);
                }
            }
        } else {
            self.join_words(
                simd,
                first + length,
                length,
                shorter.rchunks_exact(plane.len().max(1)).next()?,
                plane,
            )?;
            self.join_phrases(simd, first + length, length, shorter, plane)?;
        }
        for steps in [&self.plan.chains, &self.plan.bundles] {
            steps.visit(
                length,
                #[inline(always)]
                |step| {
                    let child = u16x16::load_array(simd, *plane.get(usize::from(step.source))?);
                    lower(simd, plane, step.target, child.saturating_add(step.cost))
                },
            )?;
        }
        for (place, lanes) in plane.iter().take(self.plan.locals).enumerate() {
            let row = self.row(place, length);
            *self.rows.get_mut(row + first + length..)?.first_chunk_mut()? = *lanes;
        }
        Some(())
    }

    #[inline(always)]
    fn row(&self, place: usize, length: usize) -> usize {
        (place * self.plan.words.len() + length - 1) * self.width
    }

    #[inline(always)]
    fn left(&self, place: usize, length: usize, first_start: usize) -> Option<Lanes> {
        self.rows.get(self.row(place, length) + first_start..)?.first_chunk().copied()
    }

    #[inline(always)]
    fn join_words<V: Simd>(
        &mut self,
        simd: V,
        first_start: usize,
        length: usize,
        rights: &[Lanes],
        plane: &mut [Lanes],
    ) -> Option<()> {
        for place in 0..self.plan.locals {
            *self.lefts.get_mut(place)? = self.left(place, 1, first_start)?;
        }
        let lefts = &*self.lefts;
        self.plan.after_word.visit(
            length - 1,
            #[inline(always)]
            |step| {
                let children =
                    join(simd, lefts.get(usize::from(step.left))?, rights.get(usize::from(step.source))?);
                lower(simd, plane, step.target, children.saturating_add(step.cost))
            },
        )
    }

    /// Tries every split: as the right child grows, the left one shrinks.
    #[inline(always)]
    fn join_phrases<V: Simd>(
        &self,
        simd: V,
        first_start: usize,
        length: usize,
        shorter: &[Lanes],
        plane: &mut [Lanes],
    ) -> Option<()> {
        let (batches, rows, width) = (&*self.plan.after_phrase, &*self.rows, self.width);
        for at in 0..batches.len() {
            // Turning back at each length starts with the bundles that are still in the cache.
            let batch = batches.get(if length.is_multiple_of(2) { at } else { batches.len() - 1 - at })?;
            let mut least = [u16x16::splat(simd, NOTHING); ABREAST];
            let (mut left, mut right) =
                (self.row(batch.left.into(), length) + first_start, usize::from(batch.source));
            let (last_left, last_right) =
                (rows.len().checked_sub(BLOCK)?, shorter.len().checked_sub(ABREAST)?);
            for _ in 1..length {
                left = left.wrapping_sub(width);
                if left > last_left || right > last_right {
                    return None;
                }
                let lanes = rows[left..left + BLOCK].first_chunk()?;
                for (least, right) in least.iter_mut().zip(&shorter[right..right + ABREAST]) {
                    *least = least.min(join(simd, lanes, right));
                }
                right += plane.len();
            }
            for (target, least) in batch.targets.into_iter().zip(least) {
                lower(simd, plane, target, least)?;
            }
        }
        Some(())
    }
}
