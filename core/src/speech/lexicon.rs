//! Pronunciations, sorted by their phones. Those that share a prefix are therefore a range, and the
//! search unfolds the pronunciation tree from such ranges as it goes.

use core::ops::Range;

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::Result;
use crate::error::valid;
use crate::format::take;

/// The most pronunciations.
pub const MAX_PRONUNCIATIONS: usize = 1 << 20;
/// The most phones in one.
pub const MAX_WORD_PHONES: usize = 250;
/// The greatest look-ahead cost in an [`entry`].
pub const MAX_COST: u32 = (1 << COST_BITS) - 1;
pub(super) const COST_BITS: u32 = u32::BITS - MAX_PRONUNCIATIONS.ilog2();
/// The most pronunciations of one word.
pub const MAX_ALTERNATIVES: usize = 256;

/// An item of a list of words that may come next. Such lists are sorted.
pub const fn entry(pronunciation: u32, cost: u32) -> u32 {
    pronunciation << COST_BITS | cost
}

/// The start of the section. The arrays of [`Lexicon`] follow, in the order of its fields.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Header {
    /// The number of pronunciations.
    pub pronunciations: u32,
    /// The number of words.
    pub words: u32,
    /// The number of links.
    pub links: u32,
    /// The most arcs, end marks included, that the search unfolds in one step.
    pub widest_step: u32,
}

/// A view of the section.
#[derive(Clone, Copy)]
pub struct Lexicon<'m> {
    pub(super) widest_step: usize,
    /// The word of each pronunciation.
    pub(super) words: &'m [u32],
    /// Where each one's phones start, and then where the last one's end.
    pub(super) starts: &'m [u32],
    /// An [`entry`] for each word, whose cost is its number of pronunciations. If it has several, the rest
    /// is the place of their entries, counted from `alternatives`.
    pub(super) links: &'m [u32],
    pub(super) phones: &'m [u8],
    alternatives: u32,
}

impl<'m> Lexicon<'m> {
    /// Checks the section's sizes.
    pub fn new(mut section: &'m [u8]) -> Result<Self> {
        let bytes = &mut section;
        let header = take::<Header>(bytes, 1)?[0];
        let (count, widest_step) = (header.pronunciations as usize, header.widest_step as usize);
        valid(count <= MAX_PRONUNCIATIONS && widest_step <= 3 * count + 3)?;
        let (words, starts) = (take(bytes, count)?, take(bytes, count + 1)?);
        Ok(Self {
            widest_step,
            words,
            starts,
            links: take(bytes, header.links as usize)?,
            phones: section,
            alternatives: header.words,
        })
    }

    /// The number of pronunciations.
    pub fn count(&self) -> usize {
        self.words.len()
    }

    /// The word that a pronunciation says.
    #[inline]
    pub fn word(&self, pronunciation: u32) -> u32 {
        self.words.get(pronunciation as usize).copied().unwrap_or(0)
    }

    /// The phones of a pronunciation.
    #[inline]
    pub fn phones(&self, pronunciation: u32) -> &'m [u8] {
        match self.starts.get(pronunciation as usize..) {
            Some(&[start, end, ..]) => self.phones.get(start as usize..end as usize).unwrap_or_default(),
            _ => &[],
        }
    }

    /// Starts to load the phones of a pronunciation.
    #[inline(always)]
    pub(super) fn prefetch(&self, pronunciation: u32) {
        crate::kernel::prefetch(
            self.phones,
            self.starts.get(pronunciation as usize).map_or(0, |&start| start as usize),
        );
    }

    /// The links that are entries for the pronunciations of a word.
    pub(super) fn entries(&self, word: u32) -> Range<u32> {
        let link = self.links.get(word as usize).copied().unwrap_or(0);
        let start =
            if link & MAX_COST == 1 { word } else { self.alternatives.saturating_add(link >> COST_BITS) };
        start..start.saturating_add(link & MAX_COST)
    }

    /// The pronunciations of a word.
    pub fn pronunciations(&self, word: u32) -> impl Iterator<Item = u32> {
        self.entries(word).filter_map(|index| Some(self.links.get(index as usize)? >> COST_BITS))
    }
}
