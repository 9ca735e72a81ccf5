//! Lists the rules whose right child was found at a start, for earlier starts to complete.

use fearless_simd::Simd;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::chart::Start;
use super::semiring::{LANES, ParseScore, Semiring, weight};
use super::{Grammar, cast, cast_mut, has_bit, ones, words};
use crate::workspace::Stack;

/// A rule that has its right child.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(super) struct Waiting {
    pub left: u16,
    pub parent: u16,
    /// Where the right child's row is.
    pub source: u32,
    /// The bits of a score.
    weight: u32,
}

impl Waiting {
    #[inline(always)]
    pub fn weight<S: ParseScore>(&self) -> S {
        S::read_from_bytes(self.weight.as_bytes()).unwrap_or(S::ZERO)
    }
}

#[inline(always)]
fn bits<S: ParseScore>(score: S) -> u32 {
    u32::read_from_bytes(score.as_bytes()).unwrap_or(0)
}

/// The finished rows of a start.
pub(super) struct Lister<'a> {
    pub grammar: &'a Grammar<'a>,
    pub present: &'a [u32],
    pub ranks: &'a [u16],
    /// The symbols that can end just before the start.
    pub enders: &'a [u32],
    /// Where the rows are in the pool, and how many of its words each takes.
    pub rows: usize,
    pub row_words: usize,
    /// [`Semiring::IS_SEARCH`].
    pub is_search: bool,
}

/// An instance of [`bundle`].
pub(super) type Bundle = fn(usize, (usize, usize), &mut [u32]) -> Option<(usize, usize)>;

impl Lister<'_> {
    /// Writes both lists into `pool` from `end` on. A `bundle` trades room for speed.
    #[inline(always)]
    pub fn list<S: ParseScore>(
        &self,
        mut end: usize,
        bundle: Option<Bundle>,
        pool: &mut [u32],
    ) -> Option<Start> {
        let mut starts = [0; 2];
        for (group, start) in starts.iter_mut().enumerate() {
            let mut count = self.gather::<S>(group, cast_mut(pool.get_mut(end..)?))?;
            if let Some(bundle) = bundle.filter(|_| group == 0) {
                (end, count) = bundle(self.row_words, (end, count), pool)?;
            }
            (*start, end) = (end, end + words::<Waiting>(count));
        }
        Some(Start { rows: self.rows, waiting: starts[0], waiting_for_word: starts[1], end })
    }

    #[inline(always)]
    fn gather<S: ParseScore>(&self, group: usize, list: &mut [Waiting]) -> Option<usize> {
        let mut list = Stack::new(list);
        for left in ones(self.enders).take_while(|&left| left < self.grammar.header.locals as usize) {
            // Sifting into the bits of a word spares a branch on each rule, which would be mispredicted.
            for batch in self.grammar.by_left.get(2 * left + group).chunks(32) {
                let found = batch
                    .iter()
                    .rfold(0, |found, rule| 2 * found + u32::from(has_bit(self.present, rule.right.into())));
                for at in ones(&[found]) {
                    let rule = batch.get(at)?;
                    let (word, below) = (usize::from(rule.right / 32), (1 << (rule.right % 32)) - 1);
                    let rank = usize::from(*self.ranks.get(word)?)
                        + (self.present.get(word)? & below).count_ones() as usize;
                    let source = (self.rows + rank * self.row_words) as u32;
                    list.push(Waiting {
                        left: rule.left,
                        parent: rule.parent,
                        source,
                        weight: bits(weight::<S>(rule, self.is_search)),
                    })?;
                }
            }
        }
        Some(list.len())
    }
}

/// Rules that differ only in their right child become one, whose source is the sum of theirs. The list of
/// `count` rules at `first` moves behind the new rows; this gives its new place and length.
pub(super) fn bundle<S: ParseScore, R: Semiring<S>>(
    row_words: usize,
    (first, count): (usize, usize),
    pool: &mut [u32],
) -> Option<(usize, usize)> {
    crate::dispatch!(simd => bundle_with::<_, S, R>(simd, row_words, (first, count), pool))
}

#[inline(always)]
fn bundle_with<V: Simd, S: ParseScore, R: Semiring<S>>(
    simd: V,
    row_words: usize,
    (first, count): (usize, usize),
    pool: &mut [u32],
) -> Option<(usize, usize)> {
    let (chunk_words, parked) = (words::<R::Value>(LANES), pool.len().checked_sub(words::<Waiting>(count))?);
    pool.copy_within(first..first + words::<Waiting>(count), parked);
    let (room, list) = pool.split_at_mut(parked);
    let (list, mut end, mut kept, mut next) = (cast_mut::<Waiting>(list), first, 0, 0);
    while let Some(&rule) = list.get(next) {
        let alike = list[next..]
            .iter()
            .take_while(|other| (other.left, other.parent) == (rule.left, rule.parent))
            .count();
        let mut merged = rule;
        if alike > 1 {
            for offset in (0..row_words.div_ceil(chunk_words)).map(|chunk| chunk * chunk_words) {
                let mut sums = [R::ZERO; LANES];
                for rule in &list[next..next + alike] {
                    let source = room.get(rule.source as usize + offset..)?.get(..chunk_words)?;
                    R::accumulate(
                        simd,
                        &mut sums,
                        cast(source).first()?,
                        (rule.weight(), R::lift(S::ZERO)),
                        LANES,
                    );
                }
                *cast_mut(room.get_mut(end + offset..)?.get_mut(..chunk_words)?).first_mut()? = sums;
            }
            merged = Waiting { source: end as u32, weight: bits(S::ZERO), ..rule };
            end += row_words;
        }
        (list[kept], kept, next) = (merged, kept + 1, next + alike);
    }
    pool.copy_within(parked..parked + words::<Waiting>(kept), end.min(parked));
    (end <= parked).then_some((end, kept))
}
