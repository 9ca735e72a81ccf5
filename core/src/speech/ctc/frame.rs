//! The tokens of a frame that are worth following.
//!
//! Scores are compared by their bits, so a fixed-point build runs no floating-point instruction here.

use core::cmp::Reverse;

use fearless_simd::i32x16;
use fearless_simd::prelude::*;

use crate::speech::config::whole;
use crate::workspace::{Arena, Stack};
use crate::{Error, Fixed, Result, Score};

/// The most tokens to follow in a frame.
const MAX_CANDIDATES: usize = 512;
/// The blank is never further than this behind the best token, so that some path always goes on.
const LEAST_BLANK: Fixed = whole(-1000);
const INFINITY: i32 = f32::INFINITY.to_bits() as i32;
const MINUS_INFINITY: i32 = f32::NEG_INFINITY.to_bits() as i32;

/// An integer that sorts as the `f32` with these bits does, and the other way round.
#[inline(always)]
const fn order(bits: i32) -> i32 {
    bits ^ ((bits >> 31) & i32::MAX)
}

#[inline(always)]
fn value<S: Score>(bits: i32) -> S {
    S::from_f32(f32::from_bits(bits as u32))
}

/// A token, and how far it is behind the best of its frame.
#[derive(Clone, Copy, Default)]
pub struct Candidate<S> {
    pub score: S,
    pub token: u16,
}

pub struct Frame<'w, S> {
    /// The tokens other than the blank, the best first.
    pub candidates: Stack<'w, Candidate<S>>,
    pub blank: Candidate<S>,
}

impl<'w, S: Score> Frame<'w, S> {
    pub fn new(arena: &mut Arena<'w>, width: usize, blank: u16) -> Self {
        let blank = Candidate { score: S::ZERO, token: blank };
        Self { candidates: arena.stack(width.min(MAX_CANDIDATES)), blank }
    }

    /// The token that a greedy decoder would take.
    #[inline(always)]
    pub fn best(&self) -> u16 {
        self.candidates.first().filter(|first| first.score > self.blank.score).unwrap_or(&self.blank).token
    }

    /// Fails with [`Error::NotFinite`] for a NaN or plus infinity, or if no token is possible.
    #[inline(always)]
    pub fn read<V: Simd>(&mut self, simd: V, scores: &[f32], beam: S) -> Result<()> {
        let bits: &[i32] = zerocopy::transmute_ref!(scores);
        let (blocks, rest) = bits.as_chunks::<16>();
        let ordered = |block: &[i32; 16]| {
            let bits = i32x16::load_array_ref(simd, block);
            bits ^ ((bits >> 31) & i32::MAX)
        };
        let (mut lows, mut highs) = (i32x16::splat(simd, i32::MAX), i32x16::splat(simd, i32::MIN));
        for block in blocks {
            (lows, highs) = (lows.min(ordered(block)), highs.max(ordered(block)));
        }
        let widen = |(low, high): (i32, i32), &bits: &i32| (low.min(order(bits)), high.max(order(bits)));
        let (low, high) = rest.iter().fold((lows.reduce_min(), highs.reduce_max()), widen);
        if low < order(MINUS_INFINITY) || high >= INFINITY || high == order(MINUS_INFINITY) {
            return Err(Error::NotFinite);
        }
        let best: S = value(order(high));
        let mut floor = order(best.minus(beam).to_f32().to_bits() as i32).min(high);
        self.candidates.clear();
        for (index, block) in blocks.iter().enumerate() {
            let mut near = ordered(block).simd_ge(floor).to_bitmask();
            while near != 0 {
                self.offer(bits, index * 16 + near.trailing_zeros() as usize, best, &mut floor);
                near &= near - 1;
            }
        }
        (bits.len() - rest.len()..bits.len()).for_each(|token| self.offer(bits, token, best, &mut floor));
        if self.candidates.len() > 1 {
            self.sort();
        }
        let blank: S = value(bits[usize::from(self.blank.token)]);
        self.blank.score = blank.minus(best).higher(S::from_fixed(LEAST_BLANK));
        Ok(())
    }

    #[inline(always)]
    fn offer(&mut self, bits: &[i32], token: usize, best: S, floor: &mut i32) {
        if order(bits[token]) < *floor || token == usize::from(self.blank.token) {
            return;
        }
        if self.candidates.room() == 0 {
            self.sort();
            self.candidates.truncate(MAX_CANDIDATES / 2);
            *floor = self.candidates.last().map_or(*floor, |last| order(bits[usize::from(last.token)]));
        }
        self.candidates.push(Candidate { score: value::<S>(bits[token]).minus(best), token: token as u16 });
    }

    fn sort(&mut self) {
        self.candidates.sort_unstable_by_key(|candidate| (Reverse(candidate.score.rank()), candidate.token));
    }
}
