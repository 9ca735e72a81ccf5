//! Phrase pairs in the host's memory.

use crate::words::Words;

/// Phrase pairs with their scores, which are natural logarithms.
#[derive(Clone, Default)]
pub struct PhraseTable {
    /// The words of the source phrases.
    pub source_words: Words,
    /// The words of the target phrases.
    pub target_words: Words,
    /// How many values each pair has: its own scores, then its reordering scores.
    width: usize,
    values: Vec<f32>,
    counts: Vec<f32>,
    /// Where each pair's words are in `ids`, and how many of them are source and target.
    places: Vec<(usize, u8, u8)>,
    ids: Vec<u32>,
}

impl PhraseTable {
    /// An empty table with `width` values for each pair.
    pub fn new(width: usize) -> Self {
        Self { width, ..Self::default() }
    }

    /// Makes room for so many more pairs and words, which spares a large table the copies of growing.
    pub fn reserve(&mut self, pairs: usize, words: usize) {
        self.places.reserve_exact(pairs);
        self.counts.reserve_exact(pairs);
        self.values.reserve_exact(pairs * self.width);
        self.ids.reserve_exact(words);
    }

    /// Adds a pair that was seen `count` times, whose phrases have at most 255 words. Values that are left out are zero.
    pub fn push(&mut self, source: &[u32], target: &[u32], values: &[f32], count: f32) {
        self.counts.push(count);
        self.places.push((self.ids.len(), source.len() as u8, target.len() as u8));
        self.ids.extend(source.iter().chain(target));
        self.values.extend_from_slice(values);
        self.values.resize(self.places.len() * self.width, 0.0);
    }

    /// The number of pairs.
    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    /// The source phrase of a pair.
    #[inline]
    pub fn source(&self, pair: usize) -> &[u32] {
        let (start, length, _) = self.places[pair];
        &self.ids[start..][..length.into()]
    }

    /// The target phrase of a pair.
    #[inline]
    pub fn target(&self, pair: usize) -> &[u32] {
        let (start, skip, length) = self.places[pair];
        &self.ids[start + usize::from(skip)..][..length.into()]
    }

    /// The values of a pair.
    #[inline]
    pub fn values(&self, pair: usize) -> &[f32] {
        &self.values[pair * self.width..][..self.width]
    }

    /// How often a pair was seen.
    pub fn count(&self, pair: usize) -> f32 {
        self.counts[pair]
    }

    /// A table of some of the pairs, with the same words.
    pub fn subset(&self, pairs: &[u32]) -> Self {
        let mut subset = Self {
            source_words: self.source_words.clone(),
            target_words: self.target_words.clone(),
            ..Self::new(self.width)
        };
        for pair in pairs.iter().map(|&pair| pair as usize) {
            subset.push(self.source(pair), self.target(pair), self.values(pair), self.count(pair));
        }
        subset
    }

    /// The values of a pair, to change.
    pub fn values_mut(&mut self, pair: usize) -> &mut [f32] {
        &mut self.values[pair * self.width..][..self.width]
    }
}
