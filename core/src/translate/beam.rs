//! The partial translations that cover one number of source words, while they are being made.

use super::Config;
use super::lattice::{Arc, Lattice};
use super::layout::NONE;
use super::memo::Context;
use crate::Score;
use crate::workspace::{Arena, Stack};

/// All that the score of a translation's remainder depends on. Equal ones are recombined.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Signature {
    /// A bit for each source word that is translated, and for each place past the last.
    pub covered: u64,
    /// The ids of the states of the word model and the class model.
    pub contexts: [u32; 2],
    /// Where the last phrase's forward reordering values are.
    pub forward: u32,
    /// Where the last phrase starts, or 0 if no phrase can end there any more.
    pub start: u8,
    pub end: u8,
    /// The frame of the gap that is being filled, or 0. All words outside that gap count as translated.
    pub open: u16,
}

impl Signature {
    #[inline(always)]
    fn hash(&self) -> u32 {
        let covered = (self.covered as u32 ^ (self.covered >> 32) as u32).wrapping_mul(0x9e37_79b1);
        let rest = self.contexts[0].wrapping_add(self.contexts[1] << 7).wrapping_mul(0x85eb_ca6b)
            ^ u32::from(self.open) << 16
            ^ (self.forward << 8 | u32::from(self.end));
        (covered ^ covered >> 15 ^ rest).wrapping_mul(0xc2b2_ae35)
    }
}

/// A partial translation.
#[derive(Clone, Copy, Default)]
pub struct Hypothesis<S> {
    pub signature: Signature,
    /// Its last phrase, and its score.
    pub arc: Arc<S>,
    /// The estimate for the words that are left.
    pub future: S,
    /// Its score with all that is expected of the rest. The beam keeps the highest.
    pub priority: S,
    /// While it is in the beam, the first of the arcs that lost to it. Afterwards, its node in the lattice.
    pub link: u32,
    pub contexts: [Context; 2],
}

#[derive(Clone, Copy, Default)]
struct Loser<S> {
    arc: Arc<S>,
    next: u32,
}

pub struct Beam<'w, S> {
    hypotheses: Stack<'w, Hypothesis<S>>,
    /// An open hash table of indices into `hypotheses`.
    slots: &'w mut [u32],
    /// Sorting keys: a falling priority above an index.
    order: Stack<'w, u64>,
    /// Empty unless N-best lists are wanted.
    losers: Stack<'w, Loser<S>>,
    width: usize,
    margin: S,
    /// Nothing with a lower priority can survive.
    pub threshold: S,
    /// Whether the width, and not only the margin, has pruned since this was last cleared.
    pub overflowed: bool,
}

impl<'w, S: Score> Beam<'w, S> {
    pub fn new(arena: &mut Arena<'w>, config: &Config) -> Self {
        let room = 2 * config.beam + 8;
        Self {
            hypotheses: arena.stack(room),
            slots: arena.take((2 * room).next_power_of_two(), NONE),
            order: arena.stack(room),
            losers: arena.stack(if config.nbest > 1 { 4 * Lattice::<S>::arcs_per_word(config) } else { 0 }),
            width: config.beam,
            margin: S::ZERO,
            threshold: S::IMPOSSIBLE,
            overflowed: false,
        }
    }

    pub fn reset(&mut self, margin: S) {
        self.hypotheses.clear();
        self.losers.clear();
        self.slots.fill(NONE);
        (self.margin, self.threshold) = (margin, S::IMPOSSIBLE);
    }

    /// The slot that has a signature, or the empty one where it belongs.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn slot(&self, signature: &Signature) -> usize {
        let mut slot = ((u64::from(signature.hash()) * self.slots.len() as u64) >> 32) as usize;
        while self
            .hypotheses
            .get(self.slots[slot] as usize)
            .is_some_and(|known| known.signature != *signature)
        {
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        slot
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn insert(&mut self, new: Hypothesis<S>) {
        self.threshold = self.threshold.higher(new.priority.minus(self.margin));
        let slot = self.slot(&new.signature);
        let Some(old) = self.hypotheses.get_mut(self.slots[slot] as usize) else {
            self.slots[slot] = self.hypotheses.len() as u32;
            self.hypotheses.push(Hypothesis { link: NONE, ..new });
            if self.hypotheses.room() == 0 {
                self.make_room();
            }
            return;
        };
        let mut loser = new.arc;
        if new.arc.score > old.arc.score {
            (loser, old.arc, old.priority) = (old.arc, new.arc, new.priority);
        }
        if let Some(index) = self.losers.push(Loser { arc: loser, next: old.link }) {
            old.link = index as u32;
        }
    }

    /// Leaves in `order` the survivors, best first. No two keys are equal, so ties break alike everywhere.
    fn rank(&mut self) {
        self.order.clear();
        for (index, hypothesis) in self.hypotheses.iter().enumerate() {
            let falling = (i64::from(i32::MAX) - i64::from(hypothesis.priority.rank())) as u64;
            self.order.push(falling << 32 | index as u64);
            self.order.truncate(self.order.len() - usize::from(hypothesis.priority < self.threshold));
        }
        crate::kernel::sort_by_key(&mut self.order, u64::clone);
        if let Some(&key) = self.order.get(self.width) {
            self.threshold = self.hypotheses[key as u32 as usize].priority;
            self.overflowed = true;
            self.order.truncate(self.width);
        }
    }

    #[inline(never)]
    fn make_room(&mut self) {
        self.rank();
        // The table is rebuilt below, so until then it can mark the survivors.
        self.slots.fill(0);
        self.order.iter().for_each(|&key| self.slots[key as u32 as usize] = 1);
        let mut kept = 0;
        for index in 0..self.hypotheses.len() {
            self.hypotheses[kept] = self.hypotheses[index];
            kept += self.slots[index] as usize;
        }
        self.hypotheses.truncate(kept);
        self.slots.fill(NONE);
        for index in 0..kept {
            self.slots[self.slot(&self.hypotheses[index].signature)] = index as u32;
        }
    }

    /// Moves the survivors to `stack`, best first, and their arcs to the lattice. Gives their number.
    pub fn finish(&mut self, stack: &mut [Hypothesis<S>], lattice: &mut Lattice<S>) -> usize {
        self.rank();
        let mut spare = lattice.quota().saturating_sub(self.order.len());
        for (&key, survivor) in self.order.iter().zip(stack) {
            *survivor = self.hypotheses[key as u32 as usize];
            let first = self.losers.get(survivor.link as usize);
            let losers = core::iter::successors(first, |loser| self.losers.get(loser.next as usize));
            let kept = losers.take(spare).inspect(|_| spare -= 1).map(|loser| loser.arc);
            survivor.link = lattice.add_node(survivor.arc, kept);
        }
        self.order.len()
    }
}
