//! Sentences as word ids.

use std::cmp::Reverse;
use std::ops::Range;

use crate::words::Words;

/// A list of sentences, with their vocabulary.
#[derive(Clone)]
pub struct Sentences {
    /// The words that the ids stand for.
    pub words: Words,
    /// The words of all sentences in turn.
    pub ids: Vec<u32>,
    starts: Vec<usize>,
}

impl Default for Sentences {
    fn default() -> Self {
        Self { words: Words::default(), ids: Vec::new(), starts: vec![0] }
    }
}

impl Sentences {
    /// Each line split at white space.
    pub fn split<'l>(lines: impl IntoIterator<Item = &'l str>) -> Self {
        let mut sentences = Self::default();
        for line in lines {
            dunnock_core::text::split_words(line).for_each(|word| sentences.push_word(word));
            sentences.end_sentence();
        }
        sentences
    }

    /// Adds a word to the sentence that is being built.
    #[inline]
    pub fn push_word(&mut self, word: &str) {
        self.ids.push(self.words.add(word));
    }

    /// Ends the sentence that is being built.
    pub fn end_sentence(&mut self) {
        self.starts.push(self.ids.len());
    }

    /// The number of sentences.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Where a sentence is in [`ids`](Self::ids).
    #[inline]
    pub fn range(&self, index: usize) -> Range<usize> {
        self.starts[index]..self.starts[index + 1]
    }

    /// A sentence.
    #[inline]
    pub fn get(&self, index: usize) -> &[u32] {
        &self.ids[self.range(index)]
    }

    /// The words of a sentence.
    pub fn text(&self, index: usize) -> impl Iterator<Item = &str> + Clone {
        self.get(index).iter().map(|&id| self.words.word(id))
    }

    /// How often each word occurs.
    pub fn counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.words.len()];
        self.ids.iter().for_each(|&id| counts[id as usize] += 1);
        counts
    }

    /// The chosen sentences with each word replaced by `parts`, and the commonest words numbered first.
    pub fn rewrite<P: IntoIterator<Item = u32>>(
        &self,
        chosen: impl Iterator<Item = usize>,
        parts: impl Fn(u32) -> P,
    ) -> Self {
        let mut new = Self { words: self.words.clone(), ..Self::default() };
        for index in chosen {
            new.ids.extend(self.get(index).iter().flat_map(|&id| parts(id)));
            new.end_sentence();
        }
        let counts = new.counts();
        let mut used: Vec<u32> = (0..counts.len() as u32).filter(|&id| counts[id as usize] > 0).collect();
        used.sort_by_key(|&id| Reverse(counts[id as usize]));
        let mut new_ids = vec![0; counts.len()];
        new.words = Words::default();
        used.iter().for_each(|&id| new_ids[id as usize] = new.words.add(self.words.word(id)));
        new.ids.iter_mut().for_each(|id| *id = new_ids[*id as usize]);
        new
    }
}
