//! Fills the chart, from the last start to the first.
//!
//! When a start is done, every rule whose right child was found there is put on its waiting list. An
//! earlier start then works through its cells from short to long. Each left child found in a cell extends
//! the rules that wait at the cell's end, for all their ends at once, with one vector operation for each
//! chunk of lanes. So work is spent only on pairs of children that both exist.
//!
//! A symbol is not built where the word before it could never precede it, which loses no parse.

use fearless_simd::Simd;

use super::chart::{Index, Start};
use super::layout::NONE;
use super::semiring::{HAS_VECTORS, LANES, ParseScore, Semiring};
use super::sentence::Word;
use super::waiting::{Lister, Waiting};
use super::{Grammar, cast, cast_mut, has_bit, ones, take, words};
use crate::workspace::Arena;
use crate::{Error, Result};

/// Symbols that are not allowed at a start share this many rows, which are written and never read.
pub(super) const SPARE_ROWS: usize = if LANES > 1 { 8 } else { 1 };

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

/// What the start in hand needs, beside the pool.
pub(super) struct Scratch<'w, S> {
    /// The working row of each symbol.
    slots: &'w mut [u16],
    /// The local symbols that have rows.
    locals: &'w mut [u16],
    /// Four sets of symbols.
    sets: &'w mut [u32],
    /// Two values for each local symbol.
    cell: &'w mut [u32],
    /// For each lane, the least promise that survives the beam.
    bars: &'w mut [S],
}

impl<'w, S: ParseScore> Scratch<'w, S> {
    pub fn layout(grammar: &Grammar, max_words: usize, arena: &mut Arena<'w>) -> Self {
        let locals = grammar.header.locals as usize;
        Self {
            slots: arena.take(32 * grammar.set_length(), NONE),
            locals: arena.take(locals, 0),
            sets: arena.take(4 * grammar.set_length(), 0),
            cell: arena.take(2 * words::<u64>(locals), 0),
            bars: arena.take(max_words, S::ZERO),
        }
    }
}

/// Fills `pool` and `index` for `sentence`.
pub(super) fn fill<S: ParseScore, R: Semiring<S>>(
    grammar: &Grammar,
    sentence: &[Word],
    limits: Limits<S>,
    (index, scratch, pool): (&mut Index, &mut Scratch<S>, &mut [u32]),
) -> Result<()> {
    index.length = sentence.len();
    let (mut later, sets) = (Start::default(), grammar.set_length());
    for start in (0..sentence.len()).rev() {
        let (allowed, rest) = scratch.sets.split_at_mut_checked(sets).ok_or(Error::Corrupt)?;
        let (enders, rest) = rest.split_at_mut_checked(sets).ok_or(Error::Corrupt)?;
        rest.fill(0);
        let (kept, raised) = rest.split_at_mut_checked(sets).ok_or(Error::Corrupt)?;
        let (allowed, enders) = match limits.reach {
            Reach::Outline(outline) if HAS_VECTORS => {
                outline.get(2 * start * sets..2 * (start + 1) * sets).ok_or(Error::Corrupt)?.split_at(sets)
            }
            reach => {
                grammar.neighbours(sentence.get(start.wrapping_sub(1)), allowed, enders);
                allowed.iter_mut().filter(|_| matches!(reach, Reach::Everywhere)).for_each(|word| *word = !0);
                (&*allowed, &*enders)
            }
        };
        let present = index.present.get_mut(start * sets..(start + 1) * sets).ok_or(Error::PastLimit)?;
        present.fill(0);
        // A chunk may be read past the end of the last row, and a whole row must fit even if there is none.
        let row = words::<R::Value>((sentence.len() - start).next_multiple_of(LANES));
        let top = (later.end + words::<R::Value>(LANES)).max(row).next_multiple_of(LANES);
        let (done, free) = pool.split_at_mut_checked(top).ok_or(Error::ShortWorkspace)?;
        let (mut cell, length) = (&mut *scratch.cell, sentence.len() - start);
        let rows = Rows::<S, R> {
            chunks: cast_mut(free),
            per_row: length.div_ceil(LANES),
            count: SPARE_ROWS,
            slots: scratch.slots,
            present,
            locals: scratch.locals,
            local_count: 0,
        };
        let mut work = Work {
            grammar,
            rows,
            cell: take(&mut cell, grammar.header.locals as usize)?,
            feet: take(&mut cell, grammar.header.locals as usize)?,
            kept,
            chained: 0,
            raised: raised.get_mut(..(grammar.header.locals as usize).div_ceil(32)).ok_or(Error::Corrupt)?,
            bars: scratch.bars.get_mut(..length).ok_or(Error::PastLimit)?,
            beam: limits.beam,
        };
        let ends = index.starts.get(start + 1..sentence.len()).unwrap_or_default();
        crate::dispatch!(simd => work.fill_start(simd, sentence[start].id, allowed, ends, done))
            .ok_or(Error::ShortWorkspace)?;
        let Rows { chunks, per_row, count, .. } = work.rows;
        let chunk_words = words::<R::Value>(LANES);
        let bottom = top + (chunks.len() - count * per_row) * chunk_words;
        let (bottom, working) = pool.split_at_mut_checked(bottom).ok_or(Error::ShortWorkspace)?;
        let working: &[[R::Value; LANES]] = cast(working);
        let row_of = |symbol: usize| {
            working
                .get(count.checked_sub(usize::from(*scratch.slots.get(symbol)?) + 1)? * per_row..)?
                .get(..per_row)
        };
        let ranks = index.ranks.get_mut(start * sets..(start + 1) * sets).ok_or(Error::PastLimit)?;
        let mut rank = 0u16;
        for (slot, word) in ranks.iter_mut().zip(&*present) {
            (*slot, rank) = (rank, rank.wrapping_add(word.count_ones() as u16));
        }
        let lister = Lister { grammar, present, ranks, enders, rows: later.waiting_for_word, length };
        let rows = ones(present).map(row_of);
        let finished = crate::dispatch!(simd => pack_rows(rows, length, lister.rows, bottom).and_then(#[inline(always)] |end| {
            lister.list::<_, S, R>(simd, end, limits.beam.is_none(), bottom)
        }));
        later = finished.ok_or(Error::ShortWorkspace)?;
        *index.starts.get_mut(start).ok_or(Error::PastLimit)? = later;
    }
    Ok(())
}

/// Writes rows of `length` values one after another from `end` on, and gives the new end.
#[inline(always)]
fn pack_rows<'r, T: crate::format::Plain + 'r>(
    rows: impl Iterator<Item = Option<&'r [[T; LANES]]>>,
    length: usize,
    mut end: usize,
    pool: &mut [u32],
) -> Option<usize> {
    for row in rows {
        // Whole chunks are written, and the next row overwrites their excess.
        for (at, chunk) in row?.iter().enumerate() {
            let first = end + words::<T>(at * LANES);
            *cast_mut(pool.get_mut(first..first + words::<T>(LANES))?).first_mut()? = *chunk;
        }
        end += words::<T>(length);
    }
    Some(end)
}

/// The rows of the start in hand, in whole chunks, from the top of the pool down.
struct Rows<'a, S: ParseScore, R: Semiring<S>> {
    chunks: &'a mut [[R::Value; LANES]],
    per_row: usize,
    count: usize,
    slots: &'a mut [u16],
    present: &'a mut [u32],
    locals: &'a mut [u16],
    local_count: usize,
}

impl<S: ParseScore, R: Semiring<S>> Rows<'_, S, R> {
    /// Leaves no symbol a row of its own, and sends those that are not `allowed` to the spare ones.
    #[inline(always)]
    fn reset(&mut self, allowed: &[u32]) -> Option<()> {
        for (slots, &bits) in self.slots.as_chunks_mut::<32>().0.iter_mut().zip(allowed) {
            for (bit, slot) in slots.iter_mut().enumerate() {
                *slot = if bits & 1 << bit != 0 { NONE } else { (bit % SPARE_ROWS) as u16 };
            }
        }
        (self.chunks.len() >= SPARE_ROWS * self.per_row).then_some(())
    }

    /// The first chunk of a symbol's row.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn place(&self, symbol: usize) -> Option<usize> {
        self.chunks.len().checked_sub((usize::from(*self.slots.get(symbol)?) + 1) * self.per_row)
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn existing(&mut self, symbol: usize) -> Option<&mut [[R::Value; LANES]]> {
        let first = self.place(symbol)?;
        self.chunks.get_mut(first..)?.get_mut(..self.per_row)
    }

    /// The number of a symbol's row, which is made if need be; `None` if there is no room.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn slot(&mut self, symbol: usize) -> Option<usize> {
        let slot = self.slots.get_mut(symbol)?;
        if *slot != NONE {
            return Some((*slot).into());
        }
        *slot = self.count as u16;
        self.count += 1;
        *self.present.get_mut(symbol / 32)? |= 1 << (symbol % 32);
        if symbol < self.locals.len() {
            *self.locals.get_mut(self.local_count)? = symbol as u16;
            self.local_count += 1;
        }
        let first = self.chunks.len().checked_sub(self.count * self.per_row)?;
        self.chunks.get_mut(first..first + self.per_row)?.fill([R::ZERO; LANES]);
        Some(self.count - 1)
    }

    /// Applies rules to `whole` chunks and `rest` more lanes, until one needs a new row. Gives those left.
    #[inline(always)]
    fn apply<'r, V: Simd>(
        &mut self,
        simd: V,
        waiting: &'r [Waiting],
        cell: &[R::Value],
        done: &[u32],
        whole: usize,
        rest: usize,
    ) -> Option<&'r [Waiting]> {
        let (slots, chunks, per_row) = (&*self.slots, &mut *self.chunks, self.per_row);
        let (top, size) = (chunks.len() - per_row, words::<R::Value>((whole + 1) * LANES));
        let (last_source, last_row) = (done.len().checked_sub(size)?, chunks.len().checked_sub(whole + 1)?);
        let mut rules = waiting.iter();
        loop {
            let remaining = rules.as_slice();
            let Some(rule) = rules.next() else { return Some(remaining) };
            let (left, slot) = (*cell.get(usize::from(rule.left))?, *slots.get(usize::from(rule.parent))?);
            let slot =
                core::hint::select_unpredictable(R::exists(left), slot, rule.parent % SPARE_ROWS as u16);
            if slot == NONE {
                return Some(remaining);
            }
            if !R::IS_CHEAP && usize::from(slot) < SPARE_ROWS {
                continue;
            }
            let (row, source) = (top.wrapping_sub(usize::from(slot) * per_row), rule.source as usize);
            if row > last_row || source > last_source {
                return None;
            }
            let (row, source) =
                (&mut chunks[row..row + whole + 1], cast::<[R::Value; LANES]>(&done[source..source + size]));
            let factor = R::times(left, R::lift(rule.weight()));
            for (at, (sums, values)) in row.iter_mut().zip(source).enumerate() {
                R::accumulate(simd, sums, values, factor, if at == whole { rest } else { LANES });
            }
        }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn lane(&mut self, symbol: usize, lane: usize) -> Option<&mut R::Value> {
        self.slot(symbol)?;
        self.existing(symbol)?.as_flattened_mut().get_mut(lane)
    }
}

struct Work<'a, S: ParseScore, R: Semiring<S>> {
    grammar: &'a Grammar<'a>,
    rows: Rows<'a, S, R>,
    /// The value of each local symbol in the cell in hand.
    cell: &'a mut [R::Value],
    /// Those values before unary chains, in the order of `rows.locals`.
    feet: &'a mut [R::Value],
    /// The symbols that survived the beam in some cell.
    kept: &'a mut [u32],
    /// The symbols that chains lead to from the first `chained` of `rows.locals`.
    raised: &'a mut [u32],
    chained: usize,
    bars: &'a mut [S],
    beam: Option<S>,
}

impl<S: ParseScore, R: Semiring<S>> Work<'_, S, R> {
    #[inline(always)]
    fn fill_start<V: Simd>(
        &mut self,
        simd: V,
        word: u32,
        allowed: &[u32],
        ends: &[Start],
        done: &[u32],
    ) -> Option<()> {
        self.rows.reset(allowed)?;
        self.cell.fill(R::ZERO);
        for (_, rule) in self.grammar.rules_of_word(word) {
            let sum = self.rows.lane(rule.parent.into(), ends.len())?;
            *sum = R::plus(*sum, R::lift(R::weight(rule)));
        }
        for lane in (0..ends.len() + 1).rev() {
            self.close_cell(lane)?;
            if let Some(end) = ends.get(ends.len() - lane) {
                if let Some(beam) = self.beam {
                    self.prune_cell(beam);
                }
                let last = if lane == ends.len() { end.end } else { end.waiting_for_word };
                self.extend(simd, cast(done.get(end.waiting..last)?), done, lane)?;
            }
        }
        self.beam.map_or(Some(()), |beam| self.prune_rows(beam))
    }

    /// Reads a finished lane into `cell`, and applies unary chains.
    #[inline(always)]
    fn close_cell(&mut self, lane: usize) -> Option<()> {
        let (grammar, cell, raised) = (self.grammar, &mut *self.cell, &mut *self.raised);
        let locals = self.rows.locals.get(..self.rows.local_count)?;
        for (&symbol, foot) in locals.iter().zip(&mut *self.feet) {
            *foot = self.rows.chunks.get(self.rows.place(symbol.into())? + lane / LANES)?[lane % LANES];
            *cell.get_mut(usize::from(symbol))? = *foot;
        }
        for &symbol in locals.get(core::mem::replace(&mut self.chained, locals.len())..)? {
            for chain in grammar.chains.get(symbol.into()) {
                *raised.get_mut(chain.parent as usize / 32)? |= 1 << (chain.parent % 32);
            }
        }
        for (&symbol, &foot) in locals.iter().zip(&*self.feet).filter(|(_, foot)| R::exists(**foot)) {
            for (index, chain) in grammar.chains.numbered(symbol.into()) {
                let sum = cell.get_mut(chain.parent as usize)?;
                *sum = R::plus(*sum, R::times(foot, R::chain(chain, grammar.ways.get(index))));
            }
        }
        for symbol in ones(raised) {
            let value = cell.get_mut(symbol)?;
            if R::exists(*value) & (usize::from(*self.rows.slots.get(symbol)?) >= SPARE_ROWS) {
                *self.rows.lane(symbol, lane)? = *value;
            } else {
                *value = R::ZERO;
            }
        }
        Some(())
    }

    /// Applies the rules that wait at the end of the cell, to the first `lanes` lanes.
    #[inline(always)]
    fn extend<V: Simd>(
        &mut self,
        simd: V,
        mut waiting: &[Waiting],
        done: &[u32],
        lanes: usize,
    ) -> Option<()> {
        loop {
            let (rows, cell) = (&mut self.rows, &*self.cell);
            // Constant lengths unroll the loop over chunks.
            waiting = match (lanes - 1) / LANES {
                0 if R::IS_CHEAP => rows.apply(simd, waiting, cell, done, 0, lanes),
                1 if R::IS_CHEAP => rows.apply(simd, waiting, cell, done, 1, lanes - LANES),
                whole => rows.apply(simd, waiting, cell, done, whole, lanes - whole * LANES),
            }?;
            let Some(rule) = waiting.first() else { return Some(()) };
            self.rows.slot(rule.parent.into())?;
        }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn prior(grammar: &Grammar, symbol: usize) -> S {
        grammar.symbols.get(symbol).map_or(S::ZERO, |symbol| S::from_fixed(symbol.prior))
    }

    /// Lets only promising symbols be left children.
    #[inline(always)]
    fn prune_cell(&mut self, beam: S) {
        let locals = self.rows.locals.iter().take(self.rows.local_count).map(|&symbol| usize::from(symbol));
        let promise =
            |cell: &[R::Value], symbol: usize| R::score(cell[symbol]).join(Self::prior(self.grammar, symbol));
        let bar = locals
            .clone()
            .fold(S::FAINTEST, |best, symbol| best.higher(promise(self.cell, symbol)))
            .minus(beam);
        for symbol in locals {
            let survives = promise(self.cell, symbol) > bar;
            self.kept[symbol / 32] |= u32::from(survives) << (symbol % 32);
            self.cell[symbol] = if survives { self.cell[symbol] } else { R::ZERO };
        }
    }

    /// Keeps the rows that are promising for some end, and all that their derivations need.
    #[inline(always)]
    fn prune_rows(&mut self, beam: S) -> Option<()> {
        self.bars.fill(S::FAINTEST);
        for judging in [false, true] {
            for word in 0..self.kept.len() {
                for symbol in ones(&[*self.rows.present.get(word)?]).map(|bit| word * 32 + bit) {
                    let prior = Self::prior(self.grammar, symbol);
                    let lanes = self.bars.iter_mut().zip(self.rows.existing(symbol)?.as_flattened());
                    if judging {
                        let survives = lanes
                            .fold(false, |any, (bar, &value)| any | (R::score(value).join(prior) > *bar));
                        self.kept[word] |= u32::from(survives) << (symbol % 32);
                    } else {
                        lanes.for_each(|(bar, &value)| {
                            *bar = bar.higher(R::score(value).join(prior).minus(beam))
                        });
                    }
                }
            }
        }
        let start = self.grammar.header.start as usize;
        *self.kept.get_mut(start / 32)? |= 1 << (start % 32);
        for symbol in self.rows.locals.iter().take(self.rows.local_count).map(|&symbol| usize::from(symbol)) {
            let needed =
                self.grammar.chains.get(symbol).iter().any(|chain| has_bit(self.kept, chain.parent as usize));
            *self.kept.get_mut(symbol / 32)? |= u32::from(needed) << (symbol % 32);
        }
        self.rows.present.iter_mut().zip(&*self.kept).for_each(|(present, kept)| *present &= kept);
        Some(())
    }
}
