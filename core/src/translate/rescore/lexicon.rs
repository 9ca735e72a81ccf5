//! Model 1 in both directions, and each word's partner in the other language.

use super::layout::{Entry, UNKNOWN};
use super::math::ln;
use super::reading::Reading;
use crate::workspace::{Arena, Stack};

/// How many cells of columns are kept. The translations of one sentence share most of their words.
const CACHED_CELLS: usize = 4096;
const CACHED_COLUMNS: usize = 256;
/// What a word's probability has besides its entries, out of 2<sup>16</sup>.
const FLOOR: u32 = 32;
/// A word whose probabilities add up to less than this has nothing that explains it.
const EXPLAINED: u32 = 3000;
/// A link weaker than this, as a product of both probabilities, gives no partner.
const WEAKEST_LINK: u32 = 1 << 20;

/// What is known of one word of a pair.
#[derive(Clone, Copy, Default)]
struct Tally {
    sum: u32,
    strongest: u32,
}

/// A source sentence and one translation. Index 0 is the source throughout, and index 1 the target.
pub struct Pair<'w> {
    /// The ids of the words.
    pub words: [Stack<'w, u16>; 2],
    /// For each word, the place of its partner on the other side.
    pub partners: [&'w mut [u16]; 2],
    tallies: [&'w mut [Tally]; 2],
    /// For some target words, their probabilities with each source word.
    columns: &'w mut [[u16; 2]],
    owners: &'w mut [u32],
}

/// The packed entries.
#[derive(Clone, Copy)]
pub(super) struct Lexicon<'m> {
    pub rows: &'m [u32],
    pub entries: &'m [Entry],
}

impl Lexicon<'_> {
    fn fill(&self, column: &mut [[u16; 2]], sources: &[u16], target: u16) {
        let bounds = self.rows.get(usize::from(target)..).and_then(<[u32]>::first_chunk);
        let row = bounds.and_then(|&[start, end]| self.entries.get(start as usize..end as usize));
        let row = row.unwrap_or_default();
        for (cell, source) in column.iter_mut().zip(sources) {
            let found = row.binary_search_by_key(source, |entry| entry.source).ok();
            *cell = found.and_then(|index| row.get(index)).map_or([0; 2], |entry| entry.probabilities);
            // An unknown word was most likely copied.
            if (*source, target) == (UNKNOWN, UNKNOWN) {
                *cell = [u16::MAX / 2; 2];
            }
        }
    }
}

impl<'w> Pair<'w> {
    pub(super) fn new(arena: &mut Arena<'w>, max_words: usize) -> Self {
        Self {
            words: [(); 2].map(|()| arena.stack(max_words)),
            partners: [(); 2].map(|()| arena.take(max_words, 0)),
            tallies: [(); 2].map(|()| arena.take(max_words, Tally::default())),
            columns: arena.take(CACHED_CELLS.max(max_words), [0; 2]),
            owners: arena.take(CACHED_COLUMNS, u32::MAX),
        }
    }

    /// A side as a network sees it that knows so many words of each.
    pub fn reading(&self, side: usize, known: [u32; 2], backward: bool) -> Reading<'_> {
        Reading { words: &self.words[side], known: known[side], backward }
    }

    /// Drops what was worked out for the last source.
    pub(super) fn forget(&mut self) {
        self.owners.fill(u32::MAX);
    }

    /// Adds up each word's probabilities, and finds its partner.
    pub(super) fn link(&mut self, lexicon: &Lexicon) {
        let lengths = [self.words[0].len(), self.words[1].len()];
        (0..2).for_each(|side| self.tallies[side][..lengths[side]].fill(Tally::default()));
        let slots = (self.columns.len() / lengths[0].max(1)).min(self.owners.len());
        for (target, &word) in self.words[1].iter().enumerate() {
            let slot = usize::from(word) % slots;
            let column = &mut self.columns[slot * lengths[0]..][..lengths[0]];
            if core::mem::replace(&mut self.owners[slot], word.into()) != word.into() {
                lexicon.fill(column, &self.words[0], word);
            }
            let diagonal = (2 * target + 1) * lengths[0] / (2 * lengths[1]);
            for (source, cell) in column.iter().enumerate().filter(|cell| *cell.1 != [0; 2]) {
                let (places, cell) = ([source, target], cell.map(u32::from));
                let strength = cell[0] * cell[1] / (2 + source.abs_diff(diagonal) as u32);
                for side in 0..2 {
                    let tally = &mut self.tallies[side][places[side]];
                    tally.sum += cell[side];
                    if strength > tally.strongest {
                        (tally.strongest, self.partners[side][places[side]]) =
                            (strength, places[1 - side] as u16);
                    }
                }
            }
        }
        (0..2).for_each(|side| self.place_the_rest(side));
    }

    /// A word with no partner gets the place after that of the word before it.
    fn place_the_rest(&mut self, side: usize) {
        let (mut next, end) = (0, self.words[1 - side].len() as u16);
        let words = self.partners[side].iter_mut().zip(&*self.tallies[side]).take(self.words[side].len());
        for (partner, tally) in words {
            if tally.strongest < WEAKEST_LINK {
                *partner = next;
            } else {
                next = end.min(*partner + 1);
            }
        }
    }

    /// The log probability of a side given the other, and how many of its words nothing explains.
    pub(super) fn model_one(&self, side: usize) -> (i64, usize) {
        let tallies = &self.tallies[side][..self.words[side].len()];
        let choices = ln((self.words[1 - side].len() as u64 + 1) << 16);
        let score = tallies.iter().map(|tally| ln((tally.sum + FLOOR).into()) - choices).sum();
        (score, tallies.iter().filter(|tally| tally.sum < EXPLAINED).count())
    }
}
