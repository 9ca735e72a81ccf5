//! Phrases that the application expects, as a trie of bytes in a hash table.

use super::CtcModel;
use crate::workspace::Arena;
use crate::{Error, Result};

/// The place of a spelling that no phrase starts with.
pub const COLD: u32 = 0;
/// The place before any byte. Each slot of the table is a place after it.
pub const ROOT: u32 = 1;
const FIRST_SLOT: u32 = 2;
/// Marks the space at the end of a whole phrase.
const LAST: u32 = 1 << 31;

pub struct HotWords<'w> {
    /// The place before, above the byte that leads here; or zero.
    slots: &'w mut [u32],
    used: usize,
}

impl<'w> HotWords<'w> {
    pub fn new(arena: &mut Arena<'w>, bytes: usize) -> Self {
        Self { slots: arena.take(2 * bytes, 0), used: 0 }
    }

    /// The place at which a word starts.
    #[inline(always)]
    pub fn start(&self) -> u32 {
        if self.used == 0 { COLD } else { ROOT }
    }

    /// The slot that holds `entry`, or the empty one where it belongs.
    #[inline(always)]
    fn find(&self, entry: u32) -> usize {
        let mut slot =
            ((u64::from(entry.wrapping_mul(0x9e37_79b1)) * self.slots.len() as u64) >> 32) as usize;
        while self.slots[slot] != 0 && self.slots[slot] & !LAST != entry {
            slot = if slot + 1 == self.slots.len() { 0 } else { slot + 1 };
        }
        slot
    }

    #[inline(always)]
    pub fn child(&self, place: u32, byte: u8) -> u32 {
        if place == COLD || self.used == 0 {
            return COLD;
        }
        let slot = self.find(place << 8 | u32::from(byte));
        if self.slots[slot] == 0 { COLD } else { slot as u32 + FIRST_SLOT }
    }

    #[inline(always)]
    pub fn ends_phrase(&self, place: u32) -> bool {
        self.slots.get(place.wrapping_sub(FIRST_SLOT) as usize).is_some_and(|entry| entry & LAST != 0)
    }

    /// Takes a phrase from each line. After an error there are none.
    pub fn set(&mut self, model: &CtcModel, lines: &str) -> Result<()> {
        self.clear();
        lines.lines().try_for_each(|line| self.add(model, line)).inspect_err(|_| self.clear())
    }

    fn clear(&mut self) {
        self.slots.fill(0);
        self.used = 0;
    }

    fn add(&mut self, model: &CtcModel, phrase: &str) -> Result<()> {
        let mut place = Some(ROOT);
        model.spell(phrase, |byte| place = place.and_then(|place| self.extend(place, byte)))?;
        if let Some(slot) = place.ok_or(Error::PastLimit)?.checked_sub(FIRST_SLOT) {
            self.slots[slot as usize] |= LAST;
        }
        Ok(())
    }

    fn extend(&mut self, place: u32, byte: u8) -> Option<u32> {
        if self.child(place, byte) == COLD {
            (2 * self.used < self.slots.len()).then_some(())?;
            let entry = place << 8 | u32::from(byte);
            self.slots[self.find(entry)] = entry;
            self.used += 1;
        }
        Some(self.child(place, byte))
    }
}
