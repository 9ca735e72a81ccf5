//! What a chart can hold for a symbol over some words: its best score, its total, or a count.

use core::marker::PhantomData;

use fearless_simd::prelude::*;
use zerocopy::little_endian::U64;

use super::layout::{Chain, Rule, Ways};
use super::real::Real;
use super::soft::Soft;
use crate::format::Plain;
use crate::hmm::LogScore;
use crate::{Fixed, Score};

/// Whether the target has vector instructions. Without them, plain loops are smaller and faster.
pub(super) const HAS_VECTORS: bool =
    cfg!(any(target_feature = "sse2", target_feature = "neon", target_feature = "simd128"));
/// Rows are worked on in chunks of this many ends.
pub(super) const LANES: usize = if HAS_VECTORS { 16 } else { 1 };

/// A score type that a parser can use: `f32` or [`Fixed`].
pub trait ParseScore: LogScore {
    /// The score of no derivation. Three of them add without overflow.
    const NOTHING: Self;
    /// A derivation scores above this, and a sum that includes [`NOTHING`](Self::NOTHING) does not.
    const FAINTEST: Self;
    /// The probabilities of latent subcategories.
    type Real: Real<Self>;

    /// The sum of two scores that cannot overflow, unless the model is damaged.
    fn join(self, other: Self) -> Self;
}

#[cfg(feature = "float")]
impl ParseScore for f32 {
    const NOTHING: Self = f32::NEG_INFINITY;
    const FAINTEST: Self = f32::MIN;
    type Real = f32;

    #[inline(always)]
    fn join(self, other: Self) -> Self {
        self + other
    }
}

impl ParseScore for Fixed {
    const NOTHING: Self = Fixed(-10_500 << Fixed::FRACTION_BITS);
    const FAINTEST: Self = Fixed(-8_000 << Fixed::FRACTION_BITS);
    type Real = Soft;

    #[inline(always)]
    fn join(self, other: Self) -> Self {
        Fixed(self.0.wrapping_add(other.0))
    }
}

/// Reads a packed score that may be impossible.
#[inline(always)]
pub(super) fn unpack<S: ParseScore>(score: Fixed) -> S {
    if score > Fixed::FAINTEST { S::from_fixed(score) } else { S::NOTHING }
}

/// A rule's score without the search's penalty.
#[inline(always)]
pub(super) fn true_score(rule: &Rule) -> Fixed {
    rule.score.plus(super::layout::CYCLE_PENALTY.times_count(rule.penalised.into()))
}

/// A rule's score, with the penalty only in a search.
#[inline(always)]
pub(super) fn weight<S: ParseScore>(rule: &Rule, is_search: bool) -> S {
    S::from_fixed(if is_search { rule.score } else { true_score(rule) })
}

pub(super) trait Semiring<S: ParseScore> {
    type Value: Plain;
    const ZERO: Self::Value;
    /// Whether [`accumulate`](Self::accumulate) costs less than a branch that might skip it.
    const IS_CHEAP: bool = false;
    /// Whether trees are drawn from it, so that cycles must be penalised.
    const IS_SEARCH: bool = false;
    /// Whether a beam could judge its values.
    const HAS_SCORES: bool = true;

    fn times(first: Self::Value, second: Self::Value) -> Self::Value;
    fn plus(first: Self::Value, second: Self::Value) -> Self::Value;
    /// The value as a score: for a count, zero or nothing.
    fn score(value: Self::Value) -> S;
    fn lift(weight: S) -> Self::Value;
    fn chain(chain: &Chain, ways: Option<&Ways>) -> Self::Value;

    #[inline(always)]
    fn exists(value: Self::Value) -> bool {
        Self::score(value) > S::FAINTEST
    }

    /// Adds `source` times a rule's `weight` times its `left` child to the first `count` lanes of `row`.
    #[inline(always)]
    fn accumulate<V: Simd>(
        _: V,
        row: &mut [Self::Value; LANES],
        source: &[Self::Value; LANES],
        (weight, left): (S, Self::Value),
        count: usize,
    ) {
        let factor = Self::times(left, Self::lift(weight));
        for (sum, &value) in row.iter_mut().zip(source).take(count) {
            *sum = Self::plus(*sum, Self::times(value, factor));
        }
    }
}

/// The score of the best derivation.
pub(super) struct Best<S>(PhantomData<S>);

impl<S: ParseScore> Semiring<S> for Best<S> {
    type Value = S;
    const IS_CHEAP: bool = HAS_VECTORS;
    const IS_SEARCH: bool = true;
    const ZERO: S = S::NOTHING;

    #[inline(always)]
    fn times(first: S, second: S) -> S {
        first.join(second)
    }
    #[inline(always)]
    fn plus(first: S, second: S) -> S {
        first.higher(second)
    }
    #[inline(always)]
    fn score(value: S) -> S {
        value
    }
    #[inline(always)]
    fn lift(weight: S) -> S {
        weight
    }
    #[inline(always)]
    fn chain(chain: &Chain, _: Option<&Ways>) -> S {
        S::from_fixed(chain.best)
    }
    #[inline(always)]
    fn accumulate<V: Simd>(
        simd: V,
        row: &mut [S; LANES],
        source: &[S; LANES],
        (weight, left): (S, S),
        count: usize,
    ) {
        // Adding the weight first rounds an `f32` alike whether or not the rule is bundled.
        if !HAS_VECTORS {
            return row[0] = row[0].higher(source[0].join(weight).join(left));
        }
        let (sums, source) =
            (S::X16::<V>::from_slice(simd, S::lanes(row)), S::X16::<V>::from_slice(simd, S::lanes(source)));
        let wanted = <S::X16<V> as SimdBase<V>>::Mask::from_bitmask(simd, (1 << count) - 1);
        // Masking the terms, and not the store, lets the next load of this row take it from the store buffer.
        let terms =
            wanted.select(source + weight.lane() + left.lane(), S::X16::<V>::splat(simd, S::NOTHING.lane()));
        sums.max(terms).store_slice(S::lanes_mut(row));
    }
}

/// The log of the sum over derivations.
pub(super) struct Sum<S>(PhantomData<S>);

impl<S: ParseScore> Semiring<S> for Sum<S> {
    type Value = S;
    const ZERO: S = S::NOTHING;

    #[inline(always)]
    fn times(first: S, second: S) -> S {
        first.join(second)
    }
    #[inline(always)]
    fn plus(first: S, second: S) -> S {
        // A term this far behind changes no digit of either score type.
        let behind = S::from_fixed(Fixed(17 << Fixed::FRACTION_BITS));
        let (high, low) = if first > second { (first, second) } else { (second, first) };
        if low > S::FAINTEST && low.join(behind) > high { high.log_add(low) } else { high }
    }
    #[inline(always)]
    fn score(value: S) -> S {
        value
    }
    #[inline(always)]
    fn lift(weight: S) -> S {
        weight
    }
    #[inline(always)]
    fn chain(_: &Chain, ways: Option<&Ways>) -> S {
        ways.map_or(S::NOTHING, |ways| unpack(ways.total))
    }
}

/// The number of derivations, saturating.
pub(super) struct Count;

impl<S: ParseScore> Semiring<S> for Count {
    type Value = U64;
    const ZERO: U64 = U64::ZERO;
    const HAS_SCORES: bool = false;

    #[inline(always)]
    fn times(first: U64, second: U64) -> U64 {
        first.get().saturating_mul(second.get()).into()
    }
    #[inline(always)]
    fn plus(first: U64, second: U64) -> U64 {
        first.get().saturating_add(second.get()).into()
    }
    #[inline(always)]
    fn score(value: U64) -> S {
        if value.get() > 0 { S::ZERO } else { S::NOTHING }
    }
    #[inline(always)]
    fn lift(_: S) -> U64 {
        1.into()
    }
    #[inline(always)]
    fn chain(_: &Chain, ways: Option<&Ways>) -> U64 {
        ways.map_or(U64::ZERO, |ways| ways.count)
    }
}
