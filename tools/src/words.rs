//! Numbering words, and packing them as a [`dunnock_core::vocabulary::Vocabulary`].

use std::hash::BuildHasher;

use anyhow::{Result, ensure};
use dunnock_core::vocabulary::{EMPTY, Header, MAX_PROBES, MAX_WORDS};
use hashbrown::{DefaultHashBuilder, HashTable};
use zerocopy::IntoBytes;

/// Distinct words, numbered from zero in the order in which they were first added.
#[derive(Clone, Default)]
pub struct Words {
    text: String,
    spans: Vec<(usize, usize)>,
    ids: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl Words {
    /// The id of `word`, which is added if it is new.
    #[inline]
    pub fn add(&mut self, word: &str) -> u32 {
        self.id(word).unwrap_or_else(|| self.insert(word))
    }

    fn insert(&mut self, word: &str) -> u32 {
        let Self { text, spans, ids, hasher } = self;
        let id = spans.len() as u32;
        spans.push((text.len(), text.len() + word.len()));
        text.push_str(word);
        let hash = |&id: &u32| hasher.hash_one(&text[spans[id as usize].0..spans[id as usize].1]);
        ids.insert_unique(hash(&id), id, hash);
        id
    }

    /// The id of `word`, if it was added.
    #[inline]
    pub fn id(&self, word: &str) -> Option<u32> {
        self.ids.find(self.hasher.hash_one(word), |&id| self.word(id) == word).copied()
    }

    /// The word with this id.
    #[inline]
    pub fn word(&self, id: u32) -> &str {
        let (start, end) = self.spans[id as usize];
        &self.text[start..end]
    }

    /// The number of words.
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// The words in the order of their ids.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len() as u32).map(|id| self.word(id))
    }

    /// The bytes of a vocabulary section with the same ids.
    pub fn pack(&self) -> Result<Vec<u8>> {
        let fits = self.len() <= MAX_WORDS && u32::try_from(self.text.len()).is_ok();
        ensure!(fits, "the vocabulary is past the limit of {MAX_WORDS} words and 4 GiB");
        let (header, slots) = (0..).find_map(|seed| self.hash_table(seed)).expect("some seed works");
        let ends = self.spans.iter().map(|span| span.1 as u32);
        let offsets: Vec<u32> = std::iter::once(0).chain(ends).collect();
        Ok([header.as_bytes(), slots.as_bytes(), offsets.as_bytes(), self.text.as_bytes()].concat())
    }

    /// Places words in the order of their first slots, which keeps the longest search short.
    fn hash_table(&self, seed: u32) -> Option<(Header, Vec<u32>)> {
        let words = self.len() as u32;
        let mut header = Header { words, homes: words + words / 3 + 1, slots: 0, seed };
        let located = self.iter().map(|word| header.locate(word.as_bytes()));
        let mut entries: Vec<(usize, u32)> =
            located.zip(0..).map(|((home, check), id)| (home, check | id)).collect();
        entries.sort_by_key(|entry| entry.0);
        let mut slots = Vec::with_capacity(header.homes as usize + MAX_PROBES);
        for (home, slot) in entries {
            if slots.len() >= home + MAX_PROBES {
                return None;
            }
            slots.resize(slots.len().max(home), EMPTY);
            slots.push(slot);
        }
        header.slots = slots.len() as u32;
        Some((header, slots))
    }
}

impl<W: AsRef<str>> FromIterator<W> for Words {
    fn from_iter<I: IntoIterator<Item = W>>(iter: I) -> Self {
        let mut words = Self::default();
        for word in iter {
            words.add(word.as_ref());
        }
        words
    }
}
