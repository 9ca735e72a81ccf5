//! Counts n-grams by sorting the positions of the text, one more word at a time.

use std::ops::Range;

use dunnock_core::lm::{BEGIN, END};
use rayon::prelude::*;

use crate::sort::{for_each_group, group_by_key};

/// The distinct n-grams of one length, in the order of the trie.
#[derive(Default)]
pub struct Counted {
    /// As in [`Order`](crate::lm::Order).
    pub starts: Vec<u32>,
    pub words: Vec<u32>,
    /// Each n-gram without its first word, as an index into the order below.
    pub suffixes: Vec<u32>,
    /// The n-grams that begin a sentence.
    pub initial: Range<usize>,
    /// Where each n-gram's occurrences start among the sorted positions, and where the last ones end.
    occurrences: Vec<u32>,
}

impl Counted {
    /// How often each n-gram occurs.
    pub fn counts(&self) -> impl Iterator<Item = u32> {
        self.occurrences.windows(2).map(|pair| pair[1] - pair[0])
    }
}

pub struct Counter {
    /// The n-gram of the present length that starts at each position.
    ngram_at: Vec<u32>,
    /// Positions in the low half, sorted by that n-gram. The high half is for the sort's key.
    positions: Vec<u64>,
}

impl Counter {
    /// Counts the unigrams.
    pub fn new(tokens: Vec<u32>, words: usize) -> (Self, Counted) {
        let (occurrences, positions) =
            group_by_key(words, || 0..tokens.len() as u64, |&at| tokens[at as usize] as usize);
        let unigrams = Counted {
            starts: vec![0, words as u32],
            words: (0..words as u32).collect(),
            suffixes: Vec::new(),
            initial: BEGIN as usize..BEGIN as usize + 1,
            occurrences,
        };
        (Self { ngram_at: tokens, positions }, unigrams)
    }

    /// Counts the n-grams that are one word longer than `shorter`. If `last`, no more are wanted.
    pub fn extend(&mut self, shorter: &Counted, last: bool) -> Counted {
        // Within one context, the n-gram at the next position sorts as its last word does, and it is the
        // suffix that smoothing needs.
        self.positions.par_iter_mut().with_min_len(1 << 14).for_each(|item| {
            let position = *item as u32;
            let suffix = self.ngram_at.get(position as usize + 1).copied().unwrap_or(0);
            *item = u64::from(suffix) << 32 | u64::from(position);
        });
        for_each_group(&shorter.occurrences, &mut self.positions, &|context, items| {
            if items.len() > 1 && shorter.words[context] != END {
                items.sort_unstable_by_key(|item| (item >> 32) as u32);
            }
        });
        let mut longer = self.collect_runs(shorter);
        longer.words = longer.suffixes.par_iter().map(|&suffix| shorter.words[suffix as usize]).collect();
        if last {
            (self.ngram_at, self.positions) = Default::default();
        } else {
            self.positions.iter().for_each(|&item| self.ngram_at[item as u32 as usize] = (item >> 32) as u32);
        }
        longer
    }

    /// Makes an n-gram of each run of equal keys, and puts its index in place of the key. Positions whose
    /// context ends a sentence are dropped.
    fn collect_runs(&mut self, shorter: &Counted) -> Counted {
        let mut starts = Vec::with_capacity(shorter.occurrences.len());
        let (mut suffixes, mut occurrences) =
            (vec![0; self.positions.len() + 1], vec![0; self.positions.len() + 1]);
        let (mut ngrams, mut kept) = (0, 0);
        for (range, &word) in shorter.occurrences.windows(2).zip(&shorter.words) {
            starts.push(ngrams as u32);
            let mut previous = u32::MAX;
            for index in range[0]..if word == END { range[0] } else { range[1] } {
                let item = self.positions[index as usize];
                let suffix = (item >> 32) as u32;
                (suffixes[ngrams], occurrences[ngrams]) = (suffix, kept as u32);
                ngrams += usize::from(suffix != previous);
                self.positions[kept] = (ngrams as u64 - 1) << 32 | u64::from(item as u32);
                (previous, kept) = (suffix, kept + 1);
            }
        }
        starts.push(ngrams as u32);
        occurrences[ngrams] = kept as u32;
        occurrences.truncate(ngrams + 1);
        suffixes.truncate(ngrams);
        self.positions.truncate(kept);
        let initial = starts[shorter.initial.start] as usize..starts[shorter.initial.end] as usize;
        Counted { starts, words: Vec::new(), suffixes, initial, occurrences }
    }
}
