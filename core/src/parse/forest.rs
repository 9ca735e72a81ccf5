//! The part of a chart that lies on some good parse, as lists of items and edges.
//!
//! A latent grammar's chart is of its coarse symbols. An edge is kept if the best parse through it is within
//! a beam of the best of all, and only kept edges are rescored with subcategories.

use fearless_simd::prelude::*;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::chart::Chart;
use super::derivations::{Edge, Item};
use super::layout::{ABSENT, NONE, Rule};
use super::semiring::{HAS_VECTORS, LANES, ParseScore};
use super::{cast, cast_mut, take, words};
use crate::workspace::Stack;
use crate::{Error, Fixed, Result, Score};

/// An item. Parents come before their children.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(super) struct Head {
    /// Its `id` is its symbol.
    pub item: Item,
    /// Its edges are so many from `first` on.
    pub first: u32,
    pub count: u32,
    /// The sum of the votes of its best derivation.
    pub best: Fixed,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(super) struct Branch {
    pub rule: u32,
    /// Each is a head, [`Item::WORD`] or [`ABSENT`].
    pub children: [u32; 2],
    /// The mean of its log posteriors.
    pub vote: Fixed,
}

/// The numbers of heads and of branches, which lie in that order in the pool.
#[derive(Clone, Copy, Default)]
pub(super) struct Forest {
    pub heads: usize,
    pub branches: usize,
}

impl Forest {
    pub fn used(&self) -> usize {
        words::<Head>(self.heads) + words::<Branch>(self.branches)
    }

    /// Writes the forest at the start of `pool`.
    pub fn grow<S: ParseScore>(chart: &Chart<S>, beam: S, pool: &mut [u32]) -> Result<Self> {
        let (length, symbols) = (chart.words.len(), chart.grammar.symbols.len());
        let scratch = chart.scores.len() + symbols * length + LANES;
        let (room, mut rest) =
            pool.split_at_mut_checked(pool.len().wrapping_sub(scratch)).ok_or(Error::ShortWorkspace)?;
        let head_words = words::<Head>(chart.scores.len()).min(room.len() / 3);
        let (heads, branches) = room.split_at_mut(head_words);
        let mut grower = Grower {
            chart,
            slack: take(&mut rest, chart.scores.len())?,
            columns: cast_mut(rest),
            heads: Stack::new(cast_mut(heads)),
            branches: Stack::new(cast_mut(branches)),
        };
        grower.slack.fill(S::NOTHING);
        let root = chart.index.row::<S>(chart.grammar.header.start as usize, 0).ok_or(Error::Corrupt)?;
        *grower.slack.get_mut(root).ok_or(Error::Corrupt)? = beam;
        crate::dispatch!(simd => grower.grow(simd)).ok_or(Error::ShortWorkspace)?;
        for child in grower.branches.iter_mut().flat_map(|branch| &mut branch.children) {
            if let Some(number) = grower.slack.get(*child as usize) {
                *child = u32::read_from_bytes(number.as_bytes()).unwrap_or(ABSENT);
            }
        }
        let forest = Self { heads: grower.heads.len(), branches: grower.branches.len() };
        room.copy_within(
            head_words..head_words + words::<Branch>(forest.branches),
            words::<Head>(forest.heads),
        );
        Ok(forest)
    }

    /// Visits the edges of the head numbered `item.id`, and gives its symbol.
    pub fn edges<S: ParseScore>(&self, pool: &[u32], item: Item, visit: &mut dyn FnMut(&Edge<S>)) -> usize {
        let (heads, branches) = pool.split_at_checked(words::<Head>(self.heads)).unwrap_or_default();
        let (heads, branches): (&[Head], &[Branch]) = (cast(heads), cast(branches));
        let Some(head) = heads.get(item.id as usize) else { return 0 };
        for branch in branches.iter().skip(head.first as usize).take(head.count as usize) {
            let children = branch
                .children
                .map(|id| Item { id, ..heads.get(id as usize).map_or(item, |child| child.item) });
            let score = branch.best(heads);
            if score > Fixed::FAINTEST {
                visit(&Edge { score: S::from_fixed(score), own: branch.vote, rule: branch.rule, children });
            }
        }
        head.item.id as usize
    }
}

impl Branch {
    /// The sum of the votes of its best derivation.
    #[inline(always)]
    pub fn best(&self, heads: &[Head]) -> Fixed {
        self.children
            .iter()
            .filter_map(|&child| heads.get(child as usize))
            .fold(self.vote, |sum, child| sum.plus(child.best))
    }
}

struct Grower<'a, S> {
    chart: &'a Chart<'a, S>,
    /// For each score of the chart, how much worse a parse through it may get. Once it has been expanded,
    /// the bits of its number as a head.
    slack: &'a mut [S],
    /// For each symbol, its scores up to the end in hand, by length.
    columns: &'a mut [S],
    heads: Stack<'a, Head>,
    branches: Stack<'a, Branch>,
}

impl<S: ParseScore> Grower<'_, S> {
    /// Going by end and then by start reaches parents first; within a cell, the order of the symbols does.
    #[inline(always)]
    fn grow<V: Simd>(&mut self, simd: V) -> Option<()> {
        let (chart, length) = (self.chart, self.chart.words.len());
        for end in (1..length + 1).rev() {
            self.columns.fill(S::NOTHING);
            for start in 1..end {
                for (symbol, row) in chart.rows(start) {
                    *self.columns.get_mut(symbol * length + end - start - 1)? =
                        *chart.scores.get(row + length - end)?;
                }
            }
            for start in 0..end {
                for (symbol, row) in chart.rows(start) {
                    let place = row + length - end;
                    if *self.slack.get(place)? > S::FAINTEST {
                        self.expand(simd, Item::new(symbol as u16, start, end), place)?;
                    }
                }
            }
        }
        Some(())
    }

    #[inline(always)]
    fn expand<V: Simd>(&mut self, simd: V, item: Item, place: usize) -> Option<()> {
        let (chart, first) = (self.chart, self.branches.len());
        let (start, end, length) = (usize::from(item.start), usize::from(item.end), chart.words.len());
        let bar = chart.scores.get(place)?.minus(*self.slack.get(place)?);
        let own = |rule: &Rule| S::from_fixed(rule.score);
        for (index, rule) in
            chart.grammar.rules_of_word(chart.words.get(start)?.id).filter(|_| end == start + 1)
        {
            if u32::from(rule.parent) == item.id && own(rule) > bar {
                self.keep(index, [Item::WORD, ABSENT], S::ZERO)?;
            }
        }
        for (index, rule) in chart.grammar.rules.numbered(item.id as usize) {
            let Some(row) = chart.index.row::<S>(rule.left.into(), start) else { continue };
            let (whole, need) = (row + length - end, bar.minus(own(rule)));
            if rule.right == NONE {
                if *chart.scores.get(whole)? > need && u32::from(rule.left) > item.id {
                    self.keep(index, [whole as u32, ABSENT], chart.scores[whole].minus(need))?;
                }
                continue;
            }
            for shortest in (0..end - start - 1).step_by(LANES) {
                let lefts: &[S; LANES] = chart.scores.get(whole + 1 + shortest..)?.first_chunk()?;
                let rights: [S; LANES] =
                    *self.columns.get(usize::from(rule.right) * length + shortest..)?.first_chunk()?;
                let mut good =
                    above(simd, lefts, &rights, need) & ((1 << (end - start - 1 - shortest).min(LANES)) - 1);
                while good != 0 {
                    let lane = good.trailing_zeros() as usize % LANES;
                    let right =
                        chart.index.row::<S>(rule.right.into(), end - 1 - shortest - lane)? + length - end;
                    let slack = lefts[lane].join(rights[lane]).minus(need);
                    self.keep(index, [(whole + 1 + shortest + lane) as u32, right as u32], slack)?;
                    good &= good - 1;
                }
            }
        }
        let head =
            Head { item, first: first as u32, count: (self.branches.len() - first) as u32, best: Fixed(0) };
        self.slack[place] = S::read_from_bytes((self.heads.push(head)? as u32).as_bytes()).ok()?;
        Some(())
    }

    #[inline(always)]
    fn keep(&mut self, rule: usize, children: [u32; 2], slack: S) -> Option<()> {
        for child in children {
            self.slack.get_mut(child as usize).into_iter().for_each(|most| *most = most.higher(slack));
        }
        self.branches.push(Branch { rule: rule as u32, children, vote: Fixed(0) }).map(drop)
    }
}

/// A bit for each lane whose sum is above `need`.
#[inline(always)]
fn above<V: Simd, S: ParseScore>(simd: V, lefts: &[S; LANES], rights: &[S; LANES], need: S) -> u64 {
    if !HAS_VECTORS {
        return (lefts[0].join(rights[0]) > need).into();
    }
    (S::X16::<V>::from_slice(simd, S::lanes(lefts)) + S::X16::<V>::from_slice(simd, S::lanes(rights)))
        .simd_gt(need.lane())
        .to_bitmask()
}
