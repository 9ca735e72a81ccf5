//! Works through the cells of one start, from short to long.

use fearless_simd::Simd;

use super::chart::Start;
use super::layout::NONE;
use super::rows::{Rows, SPARE_ROWS};
use super::semiring::{LANES, ParseScore, Semiring, weight};
use super::waiting::Waiting;
use super::{Grammar, cast, cast_mut, has_bit, ones, words};
use crate::workspace::Arena;

/// What the start in hand needs.
pub(super) struct Scratch<'w, S> {
    /// The working row of each symbol.
    pub slots: &'w mut [u16],
    /// The local symbols that have rows.
    locals: &'w mut [u16],
    /// Two sets of symbols.
    sets: &'w mut [u32],
    /// Two values for each local symbol.
    cell: &'w mut [u32],
    /// For each lane, the least promise that survives the beam.
    bars: &'w mut [S],
}

impl<'w, S: ParseScore> Scratch<'w, S> {
    pub fn layout(grammar: &Grammar, max_words: usize, sets: &'w mut [u32], arena: &mut Arena<'w>) -> Self {
        let locals = grammar.header.locals as usize;
        Self {
            slots: arena.take(32 * grammar.set_length(), NONE),
            locals: arena.take(locals, 0),
            sets,
            cell: arena.take(2 * words::<u64>(locals), 0),
            bars: arena.take(max_words, S::ZERO),
        }
    }
}

/// A start whose later starts are all done.
pub(super) struct Task<'a, S> {
    pub grammar: &'a Grammar<'a>,
    pub word: u32,
    /// The symbols that may be built, and those that were.
    pub allowed: &'a [u32],
    pub present: &'a mut [u32],
    /// The later starts, and the part of the pool that they take.
    pub ends: &'a [Start],
    pub done: &'a [u32],
    pub free: &'a mut [u32],
    pub beam: Option<S>,
}

/// Builds the rows of a start at the top of the free pool, and gives their number; `None` if there is no room.
pub(super) fn build_rows<S: ParseScore, R: Semiring<S>>(
    task: Task<S>,
    scratch: &mut Scratch<S>,
) -> Option<usize> {
    let Task { grammar, word, allowed, present, ends, done, free, beam } = task;
    let (locals, length) = (grammar.header.locals as usize, ends.len() + 1);
    scratch.sets.fill(0);
    let (kept, raised) = scratch.sets.split_at_mut_checked(present.len())?;
    let (cell, feet) = cast_mut(scratch.cell).split_at_mut_checked(locals)?;
    let rows = Rows::<S, R> {
        chunks: cast_mut(free),
        per_row: length.div_ceil(LANES),
        count: SPARE_ROWS,
        slots: scratch.slots,
        present,
        locals: scratch.locals,
        local_count: 0,
    };
    let (raised, bars) = (raised.get_mut(..locals.div_ceil(32))?, scratch.bars.get_mut(..length)?);
    let mut work = Work { grammar, rows, cell, feet, kept, chained: 0, raised, bars, beam };
    crate::dispatch!(simd => work.fill_start(simd, word, allowed, ends, done)).map(|()| work.rows.count)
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
            *sum = R::plus(*sum, R::lift(weight(rule, R::IS_SEARCH)));
        }
        for lane in (0..ends.len() + 1).rev() {
            self.close_cell(lane)?;
            if let Some(end) = ends.get(ends.len() - lane) {
                if let Some(beam) = self.beam.filter(|_| R::HAS_SCORES) {
                    self.prune_cell(beam);
                }
                let last = if lane == ends.len() { end.end } else { end.waiting_for_word };
                self.extend(simd, cast(done.get(end.waiting..last)?), done, lane)?;
            }
        }
        self.beam.filter(|_| R::HAS_SCORES).map_or(Some(()), |beam| self.prune_rows(beam))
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
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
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
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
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
