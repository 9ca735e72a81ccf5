//! Scores many words at once, one order at a time, so that every load can be prefetched.

use core::hint::select_unpredictable;

use super::layout::FRACTION_BITS;
use super::table::Found;
use super::{BEGIN, END, LanguageModel, State, Table, WordScore};
use crate::kernel::{Simd, VECTORS, prefetch};
use crate::{Score, dispatch};

/// Words scored together: enough to hide the wait for memory, and few enough to stay in the cache.
pub(super) const BLOCK: usize = if VECTORS { 256 } else { 8 };
/// Short inputs get short arrays, which take less time to clear.
const SMALL_BLOCK: usize = 64;
/// How many lookups lie between a prefetch and its use.
const AHEAD: usize = 24;

/// A context, and the position of the word to look up after it.
#[derive(Clone, Copy, Default)]
struct Lookup {
    position: u32,
    parent: u32,
    backoff: i32,
    key: u32,
    line: u32,
}

impl LanguageModel<'_> {
    /// Scores `words` in turn into `scores`, as far as both reach, several times as fast as
    /// [`advance`](Self::advance) on a large model. After [`END`] a new sentence begins.
    ///
    /// Where the target has vectors, this takes about 9 KiB of stack.
    pub fn score_ids<S: Score>(&self, state: &mut State, words: &[u32], scores: &mut [WordScore<S>]) {
        if !VECTORS {
            for (&word, score) in words.iter().zip(scores) {
                *score = self.advance(state, word);
                if word == END {
                    *state = self.begin();
                }
            }
        } else if words.len() <= SMALL_BLOCK {
            dispatch!(simd => self.score_blocks::<S, _, SMALL_BLOCK>(simd, state, words, scores));
        } else {
            dispatch!(simd => self.score_blocks::<S, _, BLOCK>(simd, state, words, scores));
        }
    }

    #[inline(always)]
    fn score_blocks<S: Score, V: Simd, const N: usize>(
        &self,
        simd: V,
        state: &mut State,
        words: &[u32],
        scores: &mut [WordScore<S>],
    ) {
        let mut block = Block::<N>::new();
        for (words, scores) in words.chunks(N).zip(scores.chunks_mut(N)) {
            block.score(self, simd, state, &words[..scores.len().min(words.len())]);
            for ((score, &sum), &matched) in
                scores.iter_mut().zip(&block.sums).zip(&block.matched).take(words.len())
            {
                *score = WordScore { score: S::from_scaled(sum, FRACTION_BITS), matched: matched.into() };
            }
        }
    }
}

struct Block<const N: usize> {
    words: [u32; N],
    sums: [i64; N],
    matched: [u8; N],
    /// The contexts that end just before a word of the block or at its end, in order.
    lookups: [Lookup; N],
    count: usize,
}

impl<const N: usize> Block<N> {
    #[inline(always)]
    fn new() -> Self {
        Self { words: [0; N], sums: [0; N], matched: [0; N], lookups: [Lookup::default(); N], count: 0 }
    }

    #[inline(always)]
    fn score<V: Simd>(&mut self, lm: &LanguageModel, simd: V, state: &mut State, words: &[u32]) {
        let before = core::mem::take(state);
        self.score_unigrams(lm, words);
        for ((pair, carried), order) in lm.tables().windows(2).zip(before.nodes).zip(2..) {
            let last = self.count.checked_sub(1).map(|last| self.lookups[last]);
            if let Some(last) = last.filter(|last| last.position as usize == words.len()) {
                state.nodes[order as usize - 2] = last.parent;
                self.count -= 1;
            }
            // The context from before the block goes first. Then what each lookup finds overwrites a
            // lookup that is done.
            let backoff = pair[0].value(carried).backoff;
            let first = Lookup { parent: carried, backoff, ..Lookup::default() };
            self.score_order(simd, &pair[1], first, order);
        }
    }

    #[inline(always)]
    fn score_unigrams(&mut self, lm: &LanguageModel, words: &[u32]) {
        let begin = lm.unigram(BEGIN);
        self.count = 0;
        for (position, &word) in words.iter().enumerate().take(N) {
            let word = lm.known(word);
            let found = lm.unigram(word);
            self.words[position] = word;
            self.sums[position] = found.value.probability.into();
            self.matched[position] = 1;
            self.keep(position, select_unpredictable(word == END, begin, found), true);
        }
    }

    /// Queues an n-gram that ends at `position` as a context of the next word, if it is one.
    #[inline(always)]
    fn keep(&mut self, position: usize, found: Found, continues: bool) {
        let lookup = &mut self.lookups[self.count % N];
        (lookup.position, lookup.parent, lookup.backoff) =
            (position as u32 + 1, found.node, found.value.backoff);
        self.count += usize::from(continues & (found.value.backoff != 0));
    }

    #[inline(always)]
    fn score_order<V: Simd>(&mut self, simd: V, table: &Table, first: Lookup, order: u8) {
        let mut count = self.count.min(N - 1);
        if first.parent != 0 {
            self.lookups.copy_within(..count, 1);
            self.lookups[0] = first;
            count += 1;
        }
        for lookup in &mut self.lookups[..count] {
            lookup.key = table.shape.key(lookup.parent, self.words[lookup.position as usize % N]);
            prefetch(table.pilots, table.shape.group(lookup.key));
        }
        self.count = 0;
        for index in 0..count + AHEAD {
            if index < count {
                let lookup = &mut self.lookups[index];
                lookup.line = table.line(lookup.parent, lookup.key);
                prefetch(table.lines, lookup.line as usize);
            }
            if let Some(&lookup) = self.lookups.get(index.wrapping_sub(AHEAD)) {
                self.finish(simd, table, lookup, order);
            }
        }
    }

    #[inline(always)]
    fn finish<V: Simd>(&mut self, simd: V, table: &Table, lookup: Lookup, order: u8) {
        let position = lookup.position as usize % N;
        let found = table.search(simd, lookup.line, lookup.key);
        let backed_off = self.sums[position] + i64::from(lookup.backoff);
        self.sums[position] =
            select_unpredictable(found.node != 0, found.value.probability.into(), backed_off);
        self.matched[position] = select_unpredictable(found.node != 0, order, self.matched[position]);
        self.keep(position, found, self.words[position] != END);
    }
}
