//! Fills the chart, from the last start to the first.
//!
//! When a start is done, every rule whose right child was found there is put on its waiting list. An
//! earlier start then works through its cells from short to long. Each left child found in a cell extends
//! the rules that wait at the cell's end, for all their ends at once, with one vector operation for each
//! chunk of lanes. So work is spent only on pairs of children that both exist.
//!
//! A symbol is not built where the word before it could never precede it, which loses no parse.

use super::cells::{self, Task, build_rows};
use super::chart::{Index, Start};
use super::semiring::{HAS_VECTORS, LANES, ParseScore, Semiring};
use super::sentence::Word;
use super::waiting::{Bundle, Lister, bundle};
use super::{Grammar, ones, words};
use crate::workspace::Arena;
use crate::{Error, Result};

/// How to fill.
#[derive(Clone, Copy)]
pub(super) struct Limits<'a, S> {
    /// Drop what is this far behind the best symbol over the same words.
    pub beam: Option<S>,
    pub reach: Reach<'a>,
}

/// Where to build symbols.
#[derive(Clone, Copy)]
pub(super) enum Reach<'a> {
    /// Even where no parse of the whole sentence could use them.
    Everywhere,
    /// Where the word before can precede them.
    Neighbours,
    /// Within a [sketch's outline](super::sketch::outline).
    Outline(&'a [u32]),
}

impl<'a> Reach<'a> {
    /// Two sets: the symbols that may start at a word, and those that may end just before it.
    fn at(self, grammar: &Grammar, sentence: &[Word], start: usize, room: &'a mut [u32]) -> &'a [u32] {
        if let (true, Self::Outline(outline)) = (HAS_VECTORS, self) {
            return outline.get(start * room.len()..(start + 1) * room.len()).unwrap_or_default();
        }
        let (allowed, enders) = room.split_at_mut(room.len() / 2);
        grammar.neighbours(sentence.get(start.wrapping_sub(1)), allowed, enders);
        allowed.iter_mut().filter(|_| matches!(self, Self::Everywhere)).for_each(|word| *word = !0);
        room
    }
}

/// What filling needs, beside the pool.
pub(super) struct Scratch<'w, S> {
    /// Room for [`Reach::at`].
    neighbours: &'w mut [u32],
    cells: cells::Scratch<'w, S>,
}

impl<'w, S: ParseScore> Scratch<'w, S> {
    pub fn layout(grammar: &Grammar, max_words: usize, arena: &mut Arena<'w>) -> Self {
        let sets = arena.take(4 * grammar.set_length(), 0);
        let (neighbours, sets) = sets.split_at_mut(sets.len() / 2);
        Self { neighbours, cells: cells::Scratch::layout(grammar, max_words, sets, arena) }
    }
}

/// All that depends on what the chart holds, so that the rest is compiled once.
pub(super) struct Method<S> {
    /// The words of the pool that a value takes.
    value_words: usize,
    is_search: bool,
    build_rows: fn(Task<S>, &mut cells::Scratch<S>) -> Option<usize>,
    bundle: Option<Bundle>,
}

impl<S: ParseScore> Method<S> {
    pub const fn of<R: Semiring<S>>() -> Self {
        Self {
            value_words: words::<R::Value>(1),
            is_search: R::IS_SEARCH,
            build_rows: build_rows::<S, R>,
            bundle: if HAS_VECTORS { Some(bundle::<S, R>) } else { None },
        }
    }
}

/// Fills `pool` and `index` for `sentence`.
pub(super) fn fill<S: ParseScore>(
    grammar: &Grammar,
    sentence: &[Word],
    (method, limits): (Method<S>, Limits<S>),
    (index, scratch, pool): (&mut Index, &mut Scratch<S>, &mut [u32]),
) -> Result<()> {
    index.length = sentence.len();
    let (neighbours, scratch) = (&mut *scratch.neighbours, &mut scratch.cells);
    let (mut later, sets, chunk) = (Start::default(), grammar.set_length(), method.value_words * LANES);
    for (start, word) in sentence.iter().enumerate().rev() {
        let near = limits.reach.at(grammar, sentence, start, neighbours);
        let (allowed, enders) = near.split_at_checked(sets).ok_or(Error::Corrupt)?;
        let present = index.present.get_mut(start * sets..(start + 1) * sets).ok_or(Error::PastLimit)?;
        present.fill(0);
        let length = sentence.len() - start;
        let row = length.div_ceil(LANES) * chunk;
        // A chunk may be read past the end of the last row, and a whole row must fit even if there is none.
        let top = (later.end + chunk).max(row).next_multiple_of(LANES);
        let (done, free) = pool.split_at_mut_checked(top).ok_or(Error::ShortWorkspace)?;
        let ceiling = top + free.len() / chunk * chunk;
        let ends = index.starts.get(start + 1..sentence.len()).unwrap_or_default();
        let task = Task { grammar, word: word.id, allowed, present, ends, done, free, beam: limits.beam };
        let count = (method.build_rows)(task, scratch).ok_or(Error::ShortWorkspace)?;

        let (bottom, working) =
            pool.split_at_mut_checked(ceiling - count * row).ok_or(Error::ShortWorkspace)?;
        let row_of = |symbol: usize| {
            working.get(count.checked_sub(usize::from(*scratch.slots.get(symbol)?) + 1)? * row..)?.get(..row)
        };
        let ranks = index.ranks.get_mut(start * sets..(start + 1) * sets).ok_or(Error::PastLimit)?;
        let mut rank = 0u16;
        for (slot, word) in ranks.iter_mut().zip(&*present) {
            (*slot, rank) = (rank, rank.wrapping_add(word.count_ones() as u16));
        }
        let (rows, row_words) = (later.waiting_for_word, length * method.value_words);
        let lister = Lister { grammar, present, ranks, enders, rows, row_words, is_search: method.is_search };
        let bundle = method.bundle.filter(|_| HAS_VECTORS && limits.beam.is_none());
        let finished = crate::dispatch!(_ => {
            let end = pack_rows(ones(present).map(row_of), row_words, rows, bottom)?;
            lister.list::<S>(end, bundle, bottom)
        });
        later = finished.ok_or(Error::ShortWorkspace)?;
        *index.starts.get_mut(start).ok_or(Error::PastLimit)? = later;
    }
    Ok(())
}

/// Writes rows of `length` words one after another from `end` on, and gives the new end.
#[inline(always)]
fn pack_rows<'r>(
    rows: impl Iterator<Item = Option<&'r [u32]>>,
    length: usize,
    mut end: usize,
    pool: &mut [u32],
) -> Option<usize> {
    for row in rows {
        // Whole chunks are written, and the next row overwrites their excess.
        for (at, chunk) in row?.as_chunks::<LANES>().0.iter().enumerate() {
            *pool.get_mut(end + at * LANES..)?.first_chunk_mut()? = *chunk;
        }
        end += length;
    }
    Some(end)
}
