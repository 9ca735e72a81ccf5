//! Lays out the spellings of words as the tries that a CTC search follows.

use std::collections::VecDeque;

use anyhow::{Result, ensure};
use dunnock_core::speech::ctc::Prefix;
use hashbrown::HashMap;
use zerocopy::IntoBytes;

const MAX_PREFIXES: usize = 1 << 26;

/// A spelling, its cost and its word.
type Entry = (Vec<u8>, u8, u32);

#[derive(Default)]
pub struct Tries {
    roots: Vec<u32>,
    prefixes: Vec<Prefix>,
    bytes: Vec<u8>,
    known: HashMap<Vec<Entry>, u32>,
}

impl Tries {
    /// Adds the trie of the next state, given each spelling with its word and log probability. Of words with one
    /// spelling, the likeliest wins.
    pub fn add(&mut self, words: Vec<(Vec<u8>, u32, f32)>) -> Result<()> {
        ensure!(
            words.iter().all(|word| (word.1 as usize) < Prefix::MAX_WORDS),
            "the words are past the limit of {}",
            Prefix::MAX_WORDS
        );
        let cost = |score: f32| (-score * Prefix::COST_PER_NAT as f32) as u8;
        let mut entries: Vec<Entry> =
            words.into_iter().map(|(bytes, id, score)| (bytes, cost(score), id)).collect();
        entries.sort_unstable();
        entries.dedup_by(|later, first| later.0 == first.0);
        let root = self.known.get(&entries).copied().unwrap_or_else(|| self.lay_out(&entries));
        ensure!(
            self.prefixes.len() <= MAX_PREFIXES,
            "the spellings are past the limit of {MAX_PREFIXES} letters"
        );
        self.roots.push(root);
        self.known.insert(entries, root);
        Ok(())
    }

    /// Breadth first, so that the children of each node follow those of the one before.
    fn lay_out(&mut self, entries: &[Entry]) -> u32 {
        let (root, mut open) = (self.prefixes.len() as u32, VecDeque::from([(entries, 0)]));
        self.bytes.push(0);
        while let Some((entries, depth)) = open.pop_front() {
            let cost = entries.iter().map(|entry| entry.1).min().unwrap_or(0);
            let word = entries.first().filter(|entry| entry.0.len() == depth);
            let word_and_cost = word.map_or(0, |entry| entry.2 + 1) << 8 | u32::from(cost);
            self.prefixes.push(Prefix { children: self.bytes.len() as u32, word_and_cost });
            for family in entries[usize::from(word.is_some())..].chunk_by(|a, b| a.0[depth] == b.0[depth]) {
                self.bytes.push(family[0].0[depth]);
                open.push_back((family, depth + 1));
            }
        }
        // One more node ends the children of the last.
        self.prefixes.push(Prefix { children: self.bytes.len() as u32, word_and_cost: 0 });
        self.bytes.push(0);
        root
    }

    pub fn pack(&self) -> Vec<u8> {
        let counts = [self.roots.len() as u32, self.prefixes.len() as u32];
        [counts.as_bytes(), self.roots.as_bytes(), self.prefixes.as_bytes(), &self.bytes].concat()
    }
}
