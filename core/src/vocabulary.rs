//! A packed list of distinct words, searchable by id and by spelling.
//!
//! The section holds a [`Header`], a hash table, the offset of each word, and the words' bytes. A slot
//! of the table has an id in its low bits and part of the word's hash above, so that a lookup nearly
//! always compares one spelling at most.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::Result;
use crate::error::valid;
use crate::format::take;

/// The most words that a vocabulary holds.
pub const MAX_WORDS: usize = 1 << 28;
/// A slot with no word.
pub const EMPTY: u32 = u32::MAX;
/// A word lies fewer than this many slots past its first.
pub const MAX_PROBES: usize = 64;

/// The start of a vocabulary's section.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Header {
    /// The number of words.
    pub words: u32,
    /// The number of slots at which a search may start.
    pub homes: u32,
    /// The number of slots in all.
    pub slots: u32,
    /// The seed of the hash.
    pub seed: u32,
}

impl Header {
    /// The bits of a slot that hold the id. No id has all of them set.
    #[inline]
    fn id_mask(&self) -> u32 {
        u32::MAX >> (self.words | 1).leading_zeros()
    }

    /// The first slot to try for `word`, and the bits that its slot has above the id.
    #[inline]
    pub fn locate(&self, word: &[u8]) -> (usize, u32) {
        let hash = hash(word, self.seed);
        ((((hash >> 32) * u64::from(self.homes)) >> 32) as usize, hash as u32 & !self.id_mask())
    }
}

/// Part of the format, and made for short words: one of up to eight bytes takes no loop.
#[inline]
fn hash(word: &[u8], seed: u32) -> u64 {
    let mix = |state: u64, input: u64| {
        let product = (state ^ input).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        product ^ product >> 32
    };
    let mut state = mix(u64::from(seed) << 32, word.len() as u64);
    let mut rest = word;
    while let Some((head, tail @ [_, ..])) = rest.split_first_chunk() {
        state = mix(state, u64::from_le_bytes(*head));
        rest = tail;
    }
    let last = match (rest.first_chunk(), rest.last_chunk(), rest) {
        (Some(&low), Some(&high), _) => {
            u64::from(u32::from_le_bytes(low)) | u64::from(u32::from_le_bytes(high)) << 32
        }
        (_, _, [first, ..]) => {
            u64::from_le_bytes([*first, rest[rest.len() / 2], rest[rest.len() - 1], 0, 0, 0, 0, 0])
        }
        _ => 0,
    };
    mix(mix(state, last), 0)
}

/// A view of a packed vocabulary. Ids run from zero, in the order that the packer chose.
#[derive(Clone, Copy)]
pub struct Vocabulary<'m> {
    header: Header,
    slots: &'m [u32],
    offsets: &'m [u32],
    text: &'m [u8],
}

impl<'m> Vocabulary<'m> {
    /// Views a vocabulary's section.
    pub fn new(mut section: &'m [u8]) -> Result<Self> {
        let header = take::<Header>(&mut section, 1)?[0];
        valid(header.words as usize <= MAX_WORDS)?;
        let slots = take(&mut section, header.slots as usize)?;
        let offsets = take(&mut section, header.words as usize + 1)?;
        Ok(Self { header, slots, offsets, text: section })
    }

    /// The number of words.
    #[inline]
    pub fn len(&self) -> usize {
        self.header.words as usize
    }

    /// Whether there are no words.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The id of a word, which is below [`len`](Self::len).
    #[inline]
    pub fn id(&self, word: impl AsRef<[u8]>) -> Option<u32> {
        self.find(word.as_ref())
    }

    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    fn find(&self, word: &[u8]) -> Option<u32> {
        let (home, check) = self.header.locate(word);
        let mask = self.header.id_mask();
        let slots = self.slots.get(home..)?.iter().take(MAX_PROBES).take_while(|&&slot| slot != EMPTY);
        slots.map(|slot| slot ^ check).find(|&id| id <= mask && self.spelling(id) == Some(word))
    }

    /// The word with this id. It is empty if the id is out of range or the model is damaged.
    #[inline]
    pub fn word(&self, id: u32) -> &'m str {
        core::str::from_utf8(self.bytes(id)).unwrap_or_default()
    }

    /// The same as bytes, which skips the check for UTF-8.
    #[inline]
    pub fn bytes(&self, id: u32) -> &'m [u8] {
        self.spelling(id).unwrap_or_default()
    }

    #[inline]
    fn spelling(&self, id: u32) -> Option<&'m [u8]> {
        let &[start, end] = self.offsets.get(id as usize..)?.first_chunk()?;
        self.text.get(start as usize..end as usize)
    }
}
