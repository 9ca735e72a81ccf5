//! The chart: for each start, a row for each symbol that was found there, with a lane for each end.
//!
//! Lanes count back from the end of the sentence, so that all rows line up at lane 0.

use super::derivations::{Edge, Item};
use super::layout::{NONE, Rule, WORD};
use super::semiring::{LANES, ParseScore, true_score, unpack, weight};
use super::sentence::Word;
use super::{Grammar, cast, has_bit, ones};
use crate::format::Plain;
use crate::workspace::Arena;

/// Where the results for one start are, in words of the pool.
#[derive(Clone, Copy, Default)]
pub(super) struct Start {
    /// Its rows, in the order of their symbols.
    pub rows: usize,
    /// Rules that have found their right child here, and wait for a left one.
    pub waiting: usize,
    /// More of them, whose left child is a single word. Only the next start needs these.
    pub waiting_for_word: usize,
    pub end: usize,
}

/// Finds rows in the pool.
pub(super) struct Index<'w> {
    pub length: usize,
    pub starts: &'w mut [Start],
    /// For each start, the set of symbols that have rows.
    pub present: &'w mut [u32],
    /// For each word of `present`, how many rows of its start come before it.
    pub ranks: &'w mut [u16],
    pub set_length: usize,
}

impl<'w> Index<'w> {
    pub fn layout(grammar: &Grammar, max_words: usize, arena: &mut Arena<'w>) -> Self {
        let set_length = grammar.set_length();
        Self {
            length: 0,
            starts: arena.take(max_words + 1, Start::default()),
            present: arena.take(max_words * set_length, 0),
            ranks: arena.take(max_words * set_length, 0),
            set_length,
        }
    }

    /// The words of the pool that the finished chart takes, with room to read a chunk past its last row.
    pub fn used(&self) -> usize {
        self.starts.first().map_or(0, |start| start.waiting) + LANES
    }

    #[inline(always)]
    fn symbols_at(&self, start: usize) -> &[u32] {
        self.present.get(start * self.set_length..(start + 1) * self.set_length).unwrap_or_default()
    }

    /// Where a row of `T` starts in the pool.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn row<T>(&self, symbol: usize, start: usize) -> Option<usize> {
        let (at, bit) = (start * self.set_length + symbol / 32, 1 << (symbol % 32));
        let present =
            *self.present.get(at).filter(|&present| present & bit != 0 && symbol / 32 < self.set_length)?;
        let rank = usize::from(*self.ranks.get(at)?) + (present & (bit - 1)).count_ones() as usize;
        Some(self.starts.get(start)?.rows + super::words::<T>(rank * (self.length - start)))
    }

    /// The value of a symbol over some words.
    #[inline(always)]
    pub fn value<T: Plain>(&self, pool: &[u32], symbol: usize, start: usize, end: usize) -> Option<T> {
        cast(pool.get(self.row::<T>(symbol, start)?..)?).get(self.length - end).copied()
    }
}

/// A finished chart of scores.
#[derive(Clone, Copy)]
pub(super) struct Chart<'a, S> {
    pub grammar: &'a Grammar<'a>,
    pub index: &'a Index<'a>,
    pub words: &'a [Word],
    pub scores: &'a [S],
    /// Whether they are sums, and not best scores.
    pub sums: bool,
}

impl<S: ParseScore> Chart<'_, S> {
    /// The score of a symbol over some words, or none.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn inside(&self, symbol: u16, start: usize, end: usize) -> S {
        let (grammar, symbol) = (self.grammar, usize::from(symbol));
        let found = if start < end {
            let row = self.index.row::<S>(symbol, start);
            row.and_then(|row| self.scores.get(row + self.index.length - end).copied())
        } else if self.sums {
            grammar.ways.get(grammar.chains.values.len() + symbol).map(|ways| unpack(ways.total))
        } else {
            grammar.symbols.get(symbol).map(|symbol| unpack(symbol.empty))
        };
        found.unwrap_or(S::NOTHING)
    }

    /// The symbols that have rows at `start`, and where those are.
    #[inline(always)]
    pub fn rows(&self, start: usize) -> impl Iterator<Item = (usize, usize)> {
        let (first, length) =
            (self.index.starts.get(start).map_or(0, |start| start.rows), self.index.length - start);
        ones(self.index.symbols_at(start))
            .enumerate()
            .map(move |(rank, symbol)| (symbol, first + rank * length))
    }

    /// Visits every way to make `item` with one rule.
    pub fn edges(&self, item: Item, visit: &mut dyn FnMut(&Edge<S>)) {
        let (start, end) = (usize::from(item.start), usize::from(item.end));
        let mut offer = |index: usize, rule: &Rule, split: usize, children: S| {
            let own = true_score(rule);
            let score = children.join(weight(rule, !self.sums));
            let children = [Item::new(rule.left, start, split), Item::new(rule.right, split, end)];
            visit(&Edge { score, own, rule: index as u32, children });
        };
        if let Some(word) = self.words.get(start).filter(|_| end == start + 1) {
            for (index, rule) in
                self.grammar.rules_of_word(word.id).filter(|(_, rule)| u32::from(rule.parent) == item.id)
            {
                offer(index, rule, end, S::ZERO);
            }
        }
        crate::dispatch!(_ => self.splits(item, &mut offer))
    }

    /// Offers each rule of `item` that has no word, at each split where both of its children exist.
    #[inline(always)]
    fn splits(&self, item: Item, offer: &mut impl FnMut(usize, &Rule, usize, S)) {
        let (start, end, length) = (usize::from(item.start), usize::from(item.end), self.index.length);
        let present = self.index.symbols_at(start);
        for (index, rule) in self.grammar.rules.numbered(item.id as usize) {
            if rule.left >= WORD {
                if start == end {
                    offer(index, rule, end, S::ZERO);
                }
                continue;
            }
            // In a long list of names nearly every rule stops here.
            if !has_bit(present, rule.left.into()) && self.inside(rule.left, start, start) <= S::FAINTEST {
                continue;
            }
            let row = self.index.row::<S>(rule.left.into(), start).filter(|_| start < end);
            let last = if row.is_some() { end } else { start };
            let splits = if rule.right == NONE { end..end + 1 } else { start..last + 1 };
            for split in splits {
                let left = match row.filter(|_| split > start) {
                    Some(row) => self.scores.get(row + length - split).copied().unwrap_or(S::NOTHING),
                    None => self.inside(rule.left, start, split),
                };
                if left > S::FAINTEST {
                    let right =
                        if rule.right == NONE { S::ZERO } else { self.inside(rule.right, split, end) };
                    if right > S::FAINTEST {
                        offer(index, rule, split, left.join(right));
                    }
                }
            }
        }
    }
}
