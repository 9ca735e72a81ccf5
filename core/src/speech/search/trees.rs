//! Pronunciation trees with exact look-ahead, unfolded on demand.
//!
//! Each state of the language has a tree of just the words that it lists. Other words are reached by
//! backing off, so all histories share one tree of the whole vocabulary. All of this is a cache: it is
//! emptied when full, and its size never changes a result.

use core::ops::Range;

use super::Language;

use crate::speech::lexicon::{COST_BITS, Lexicon, MAX_COST};
use crate::speech::phones::{Phones, Position};
use crate::workspace::{Arena, Stack};

const NO_ARC: u32 = u32::MAX;
/// The phones of this many entries are fetched together, since each is likely to miss the cache.
const PREFETCHED: usize = 32;

/// The pronunciations of one list that share their first `depth` phones.
///
/// A phone's HMM depends on the next phone, so an arc carries the HMM of the phone before its own.
#[derive(Clone, Copy, Default)]
pub struct Arc {
    /// The first of the pronunciations.
    pub pronunciation: u32,
    /// Their range of entries. Once that is unfolded, `start` is the first child and `end` is zero.
    pub start: u32,
    pub end: u32,
    /// The least of their costs. Siblings are in this order.
    pub cost: u16,
    pub hmm: u16,
    /// The senone of the HMM's first state.
    pub senone: u16,
    /// The last shared phone, or [`Arc::WORD`].
    pub phone: u8,
    /// Zero marks the end of a list of siblings.
    pub depth: u8,
}

impl Arc {
    /// The phone of an arc that stands for one whole pronunciation. Its `hmm` holds the last two phones.
    pub const WORD: u8 = u8::MAX;
}

/// Where the tree of one state is.
#[derive(Clone, Copy, Default)]
struct Root {
    key: u64,
    epoch: u32,
    first_arc: u32,
}

pub struct Trees<'w> {
    lexicon: Lexicon<'w>,
    phones: Phones<'w>,
    /// A root has two slots to choose from. One that is displaced is unfolded again if it is needed.
    roots: &'w mut [[Root; 2]],
    arcs: Stack<'w, Arc>,
    /// Counts the times that `arcs` was emptied.
    pub epoch: u32,
}

impl<'w> Trees<'w> {
    pub fn new(arena: &mut Arena<'w>, lexicon: &Lexicon<'w>, phones: &Phones<'w>, bytes: usize) -> Self {
        Self {
            lexicon: *lexicon,
            phones: *phones,
            roots: arena.take(1 << (bytes / 512).max(4).ilog2(), [Root::default(); 2]),
            arcs: arena.stack((bytes * 7 / 8 / size_of::<Arc>()).max(2 * lexicon.widest_step)),
            epoch: 1,
        }
    }

    /// Forgets every tree.
    pub fn clear(&mut self) {
        self.arcs.clear();
        self.epoch = self.epoch.wrapping_add(1);
    }

    /// Makes room for one step of unfolding. This may start a new epoch.
    #[inline(always)]
    pub fn reserve(&mut self) {
        if self.arcs.room() <= self.lexicon.widest_step {
            self.clear();
        }
    }

    #[inline(always)]
    pub fn arc(&self, index: u32) -> Option<Arc> {
        self.arcs.get(index as usize).copied().filter(|arc| arc.depth != 0)
    }

    /// The index of the first arc that leaves the root of a state's tree.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn root<L: Language>(&mut self, language: &L, state: &L::State, key: u64) -> u32 {
        let slot = (key >> 32) as usize & (self.roots.len() - 1);
        let [newer, older] = self.roots[slot];
        let is_wanted = |root: Root| root.key == key && root.epoch == self.epoch;
        if is_wanted(newer) {
            return newer.first_arc;
        }
        let first_arc = if is_wanted(older) {
            older.first_arc
        } else {
            self.unfold(language.entries(), language.successors(state), 0)
        };
        self.roots[slot] = [Root { key, epoch: self.epoch, first_arc }, newer];
        first_arc
    }

    /// The index of the first child of an arc.
    #[inline(always)]
    pub fn children(&mut self, language: &impl Language, index: u32) -> u32 {
        let Some(arc) = self.arc(index) else { return NO_ARC };
        if arc.end == 0 {
            return arc.start;
        }
        let start = self.unfold(language.entries(), arc.start..arc.end, arc.depth);
        self.arcs[index as usize] = Arc { start, end: 0, ..arc };
        start
    }

    /// Finds again an arc of an earlier epoch.
    #[cold]
    pub fn recover<L: Language>(
        &mut self,
        language: &L,
        state: &L::State,
        pronunciation: u32,
        depth: u8,
    ) -> u32 {
        let Range { start, end } = language.successors(state);
        let Some(list @ [_, ..]) = language.entries().get(start as usize..end as usize) else {
            return NO_ARC;
        };
        let skipped = list.partition_point(|entry| entry >> COST_BITS < pronunciation);
        let prefix = |pronunciation| self.lexicon.phones(pronunciation).get(..depth.into());
        let count = leading(&list[skipped..], |entry| prefix(entry >> COST_BITS) == prefix(pronunciation));
        let start = start + skipped as u32;
        let arc = Arc { pronunciation, start, end: start + count as u32, depth, ..Arc::default() };
        self.arcs.push(arc).map_or(NO_ARC, |index| index as u32)
    }

    /// Splits a range of entries by the phone after the first `depth`.
    #[inline(never)]
    fn unfold(&mut self, entries: &[u32], Range { mut start, end }: Range<u32>, depth: u8) -> u32 {
        let first = self.arcs.len();
        let range = entries.get(start as usize..end as usize).unwrap_or_default();
        range.iter().take(PREFETCHED).for_each(|entry| self.lexicon.prefetch(entry >> COST_BITS));
        while let Some(rest @ [_, ..]) = entries
            .get(start as usize..end as usize)
            .filter(|_| self.arcs.len() - first < self.lexicon.widest_step)
        {
            let arc = self.split_off(rest, start, depth);
            start = arc.end;
            if self.arcs.push(arc).is_none() {
                break;
            }
        }
        let siblings = &mut self.arcs[first..];
        for sorted in 1..siblings.len() {
            let (arc, mut place) = (siblings[sorted], sorted);
            while place > 0 && siblings[place - 1].cost > arc.cost {
                siblings[place] = siblings[place - 1];
                place -= 1;
            }
            siblings[place] = arc;
        }
        self.arcs.push(Arc::default());
        first as u32
    }

    /// The arc for the first of `entries` and all that go on as it does.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn split_off(&self, entries: &[u32], start: u32, depth: u8) -> Arc {
        let pronunciation = entries[0] >> COST_BITS;
        let phones = self.lexicon.phones(pronunciation);
        let before = |count: usize| phones.get(usize::from(depth).wrapping_sub(count)).copied().unwrap_or(0);
        let next = phones.get(usize::from(depth));
        let same = |entry: &u32| self.lexicon.phones(entry >> COST_BITS).get(usize::from(depth)) == next;
        let count = 1 + next.map_or(0, |_| leading(&entries[1..], same));
        let (phone, hmm, senone) = match next {
            None => (Arc::WORD, u16::from_le_bytes([before(1), before(2)]), 0),
            // The HMM of a word's first phone depends on the word before.
            Some(&phone) if depth < 2 => (phone, 0, 0),
            Some(&phone) => {
                let row = self.phones.row(Position::Inside, before(1), before(2));
                let hmm = row.get(usize::from(phone)).copied().unwrap_or(0);
                (phone, hmm, self.phones.first_senone(hmm))
            }
        };
        let cost = entries[..count].iter().fold(MAX_COST, |least, entry| least.min(entry & MAX_COST)) as u16;
        let depth = depth.wrapping_add(1);
        Arc { pronunciation, start, end: start + count as u32, cost, hmm, senone, phone, depth }
    }
}

/// How many entries at the front pass `test`. Most runs are short, so it looks in doubling steps.
#[inline(always)]
fn leading(entries: &[u32], test: impl Fn(&u32) -> bool) -> usize {
    let mut bound = 1;
    while entries.get(bound - 1).is_some_and(&test) {
        bound *= 2;
    }
    bound / 2 + entries[bound / 2..entries.len().min(bound - 1)].partition_point(test)
}
