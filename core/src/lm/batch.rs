//! Scores many words at once, one order at a time, so that every load can be prefetched.

use core::hint::select_unpredictable;

use super::layout::{FRACTION_BITS, LANES};
use super::{BEGIN, END, LanguageModel, State, Table, WordScore};
use crate::kernel::{Simd, VECTORS, prefetch};
use crate::{Score, dispatch};

/// Words scored together: enough to hide the wait for memory, and few enough to stay in the cache.
pub(super) const BLOCK: usize = if VECTORS { 256 } else { 8 };
/// Short inputs get short arrays, which take less time to clear.
const SMALL_BLOCK: usize = 64;

impl LanguageModel<'_> {
    /// Scores `words` in turn into `scores`, as far as both reach, several times as fast as
    /// [`advance`](Self::advance) on a large model. After [`END`] a new sentence begins.
    ///
    /// Where the target has vectors, this takes about 10 KiB of stack.
    pub fn score_ids<S: Score>(&self, state: &mut State, words: &[u32], scores: &mut [WordScore<S>]) {
        if !VECTORS || self.has_direct_index() {
            for (&word, score) in words.iter().zip(scores) {
                *score = self.advance(state, word);
                if word == END {
                    *state = self.begin();
                }
            }
        } else if words.len() <= SMALL_BLOCK {
            if self.tables[2].shape.lane_mask != 0 {
                dispatch!(_ => self.look_ahead(state, words));
            }
            dispatch!(simd => self.score_blocks::<S, _, SMALL_BLOCK>(simd, state, words, scores));
        } else {
            dispatch!(simd => self.score_blocks::<S, _, BLOCK>(simd, state, words, scores));
        }
    }

    /// Asks for the line of every n-gram that ends in one of `words`, before it is known which are needed.
    /// A third of them are not, which pays only where a block is too short to hide the wait for each order.
    #[inline(always)]
    fn look_ahead(&self, state: &State, words: &[u32]) {
        let (mut parents, mut keys, count) =
            ([0; SMALL_BLOCK + 1], [0; SMALL_BLOCK], words.len().min(SMALL_BLOCK));
        for index in 0..count {
            parents[index + 1] = words[index].wrapping_add(1);
            prefetch(self.tables[0].values, parents[index + 1] as usize);
        }
        let mut first = 0;
        // The parents of bigrams are known whole.
        let reach = self.tables().iter().skip(2).take_while(|table| table.shape.lane_mask != 0).count() + 1;
        for (&table, &carried) in self.tables()[1..].iter().zip(&state.nodes).take(reach) {
            (parents[0], first) = (carried, if carried != 0 { 0 } else { first + 1 });
            for index in first..count {
                keys[index] = table.shape.key(parents[index], words[index]);
                prefetch(table.pilots, table.shape.group(parents[index], keys[index]));
            }
            let mut parent = parents[first];
            for index in first..count {
                let line = table.line(parent, keys[index]);
                prefetch(table.lines, line as usize);
                parent = core::mem::replace(&mut parents[index + 1], line.wrapping_mul(LANES as u32));
            }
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

/// Each step is a loop of its own with a short body, so that many rounds are in flight at once.
struct Block<const N: usize> {
    words: [u32; N],
    sums: [i64; N],
    matched: [u8; N],
    /// The lookups of the present order. Each has the position of its word, and the node and the
    /// back-off weight of the context before it.
    positions: [u32; N],
    nodes: [u32; N],
    backoffs: [i32; N],
    keys: [u32; N],
    lines: [u32; N],
    count: usize,
}

impl<const N: usize> Block<N> {
    #[inline(always)]
    fn new() -> Self {
        let zeros = [0; N];
        let (words, positions, nodes, keys, lines) = (zeros, zeros, zeros, zeros, zeros);
        Self {
            words,
            sums: [0; N],
            matched: [0; N],
            positions,
            nodes,
            backoffs: [0; N],
            keys,
            lines,
            count: 0,
        }
    }

    #[inline(always)]
    fn score<V: Simd>(&mut self, lm: &LanguageModel, simd: V, state: &mut State, words: &[u32]) {
        self.score_unigrams(lm, words);
        for ((pair, carried), order) in lm.tables().windows(2).zip(&mut state.nodes).zip(2..) {
            *carried = self.queue_contexts(words.len(), *carried, pair[0].value(*carried).backoff);
            pair[1].specialised(
                #[inline(always)]
                |table| self.locate(table),
            );
            self.score_order(simd, &pair[1], order);
        }
    }

    #[inline(always)]
    fn score_unigrams(&mut self, lm: &LanguageModel, words: &[u32]) {
        let begin = lm.unigram(BEGIN);
        self.count = words.len().min(N);
        for (position, &word) in words[..self.count].iter().enumerate() {
            let word = lm.known(word);
            let found = lm.unigram(word);
            self.words[position] = word;
            self.sums[position] = found.value.probability.into();
            self.positions[position] = position as u32;
            self.nodes[position] = select_unpredictable(word == END, begin.node, found.node);
            self.backoffs[position] =
                select_unpredictable(word == END, begin.value.backoff, found.value.backoff);
        }
        self.matched.fill(1);
    }

    /// Turns the n-grams just found into contexts of the words after them. `carried` is the context
    /// of the first word, and the result is that of the word after the last.
    #[inline(always)]
    fn queue_contexts(&mut self, words: usize, carried: u32, backoff: i32) -> u32 {
        let (mut waiting, mut count) = ((0, carried, backoff), 0);
        for index in 0..self.count.min(N) {
            let next = (self.positions[index] + 1, self.nodes[index], self.backoffs[index]);
            (self.positions[count % N], self.nodes[count % N], self.backoffs[count % N]) = waiting;
            count += usize::from(waiting.2 != 0);
            waiting = next;
        }
        let inside = (waiting.0 as usize) < words;
        if inside {
            (self.positions[count % N], self.nodes[count % N], self.backoffs[count % N]) = waiting;
            count += usize::from(waiting.2 != 0);
        }
        self.count = count;
        if inside || waiting.2 == 0 { 0 } else { waiting.1 }
    }

    #[inline(always)]
    fn locate(&mut self, &table: &Table) {
        let (count, shape) = (self.count.min(N), table.shape);
        for index in 0..count {
            self.keys[index] = shape.key(self.nodes[index], self.words[self.positions[index] as usize % N]);
            prefetch(table.pilots, shape.group(self.nodes[index], self.keys[index]));
        }
        for index in 0..count {
            self.lines[index] = table.line(self.nodes[index], self.keys[index]);
            prefetch(table.lines, self.lines[index] as usize);
        }
    }

    #[inline(always)]
    fn score_order<V: Simd>(&mut self, simd: V, &table: &Table, order: u8) {
        let count = self.count.min(N);
        for index in 0..count {
            self.nodes[index] = table.search(simd, self.lines[index], self.keys[index]);
        }
        for index in 0..count {
            let (position, node) = (self.positions[index] as usize % N, self.nodes[index]);
            let value = table.value(node);
            let backed_off = self.sums[position] + i64::from(self.backoffs[index]);
            self.sums[position] = select_unpredictable(node != 0, value.probability.into(), backed_off);
            self.matched[position] = select_unpredictable(node != 0, order, self.matched[position]);
            self.backoffs[index] = select_unpredictable(self.words[position] != END, value.backoff, 0);
        }
    }
}
