//! The steps of the Viterbi search, forward and back.
//!
//! A step keeps only scores. The way back recomputes the one choice that it needs at each step, which
//! costs a column of the matrix where recording every choice would more than double the forward work.

use fearless_simd::prelude::*;

use super::layout::{Transition, panel_index, panel_width};
use super::model::{Dense, Transitions};
use super::{Hmm, LogScore};

#[inline(always)]
fn load<V: Simd, S: LogScore, X: SimdBase<V, Element = S::Lane>>(simd: V, scores: &[S]) -> X {
    X::from_slice(simd, S::lanes(&scores[..X::LEN]))
}

/// The highest score of a row, or the lowest possible one.
#[inline(always)]
fn best<V: Simd, S: LogScore, X: SimdBase<V, Element = S::Lane>>(simd: V, row: &[S]) -> S {
    let mut best = X::splat(simd, S::LOWEST.lane());
    for scores in row.chunks_exact(X::LEN) {
        best = best.max(load::<V, S, X>(simd, scores));
    }
    S::from_lane(best.reduce_max())
}

#[inline(always)]
fn rebase<V: Simd, S: LogScore, X: SimdBase<V, Element = S::Lane>>(
    simd: V,
    rows: &mut [S],
    stride: usize,
) -> S::Sum {
    let mut sum = S::Sum::default();
    for row in rows.chunks_exact_mut(stride) {
        let best = best::<V, S, X>(simd, row);
        for scores in row.chunks_exact_mut(X::LEN) {
            S::rebased(load::<V, S, X>(simd, scores), X::splat(simd, best.lane()))
                .store_slice(S::lanes_mut(scores));
        }
        sum += best.term();
    }
    sum
}

/// [`best`] of each row of four, in all its lanes.
#[inline(always)]
fn best_of_fours<V: Simd, S: LogScore, X: SimdBase<V, Element = S::Lane>>(rows: X) -> X {
    let near = rows.max(S::LOWEST.lane()).max(rows.slide_within_blocks::<1>(rows));
    near.max(rows.slide_within_blocks::<2>(rows).max(rows.slide_within_blocks::<3>(rows)))
}

#[inline(always)]
fn rebase_fours<V: Simd, S: LogScore>(simd: V, rows: &mut [S]) -> S::Sum {
    let (groups, rest) = rows.as_chunks_mut::<16>();
    let mut sums =
        [rebase::<V, S, S::X4<V>>(simd, rest, 4), Default::default(), Default::default(), Default::default()];
    for group in groups {
        let scores: S::X16<V> = load(simd, group);
        let best = best_of_fours::<V, S, _>(scores);
        S::rebased(scores, best).store_slice(S::lanes_mut(group));
        for (row, sum) in sums.iter_mut().enumerate() {
            *sum += S::from_lane(best[4 * row]).term();
        }
    }
    sums.into_iter().fold(S::Sum::default(), |mut total, sum| {
        total += sum;
        total
    })
}

/// Makes the highest score of each row zero, and gives the sum of what it took away.
pub(super) fn rebase_rows<S: LogScore>(rows: &mut [S], stride: usize) -> S::Sum {
    crate::dispatch!(simd => match stride {
        4 => rebase_fours(simd, rows),
        _ => rebase::<_, S, S::X16<_>>(simd, rows, stride),
    })
}

/// Turns each row after the first from rebased emission scores into path scores. To stay near zero, each
/// row loses the best score of the one before; this gives the sum of those. `scratch` is as long as a row.
pub(super) fn advance<S: LogScore>(hmm: &Hmm<S>, rows: &mut [S], scratch: &mut [S]) -> S::Sum {
    let stride = hmm.stride();
    crate::dispatch!(simd => match (&hmm.transitions, panel_width(hmm.states())) {
        (Transitions::Dense(dense), 4) => advance_four(simd, dense.panels, rows),
        (Transitions::Dense(dense), 16) => advance_dense::<_, S, 1>(simd, dense, rows, stride),
        (Transitions::Dense(dense), _) => advance_dense::<_, S, 4>(simd, dense, rows, stride),
        (Transitions::Sparse(arcs), _) => advance_sparse(simd, arcs, rows, scratch),
    })
}

/// The path score of the best way into each of four states, from each of four.
#[inline(always)]
fn four_ways<V: Simd, S: LogScore>(matrix: &[S::X4<V>; 4], row: S::X4<V>) -> [S::X4<V>; 4] {
    [matrix[0] + row[0], matrix[1] + row[1], matrix[2] + row[2], matrix[3] + row[3]]
}

#[inline(always)]
fn four_rows<V: Simd, S: LogScore>(simd: V, panels: &[S]) -> [S::X4<V>; 4] {
    [load(simd, panels), load(simd, &panels[4..]), load(simd, &panels[8..]), load(simd, &panels[12..])]
}

/// With up to four states a step waits on the last, so everything stays in registers.
#[inline(always)]
fn advance_four<V: Simd, S: LogScore>(simd: V, panels: &[S], rows: &mut [S]) -> S::Sum {
    let matrix = four_rows(simd, panels);
    let mut sum = S::Sum::default();
    let mut last: S::X4<V> = load(simd, rows);
    for row in rows[4..].chunks_exact_mut(4) {
        let best = best_of_fours::<V, S, _>(last);
        let [a, b, c, d] = four_ways::<V, S>(&matrix, last);
        last = S::floored(S::rebased(a.max(b).max(c.max(d)), best) + load::<V, S, S::X4<V>>(simd, row));
        last.store_slice(S::lanes_mut(row));
        sum += S::from_lane(best[0]).term();
    }
    sum
}

/// Calls `visit` with each state whose score is above `threshold`.
#[inline(always)]
fn each_above<V: Simd, S: LogScore>(simd: V, row: &[S], threshold: S, mut visit: impl FnMut(usize, S)) {
    for (group, scores) in row.as_chunks::<16>().0.iter().enumerate() {
        let mut above = load::<V, S, S::X16<V>>(simd, scores).simd_gt(threshold.lane()).to_bitmask();
        if above == 0xffff {
            for (lane, &score) in scores.iter().enumerate() {
                visit(group * 16 + lane, score);
            }
            continue;
        }
        while above != 0 {
            let lane = above.trailing_zeros() as usize % 16;
            visit(group * 16 + lane, scores[lane]);
            above &= above - 1;
        }
    }
}

/// A state this far behind the best one is the best way into no state, so skipping it loses nothing.
#[inline(always)]
fn hopeless<S: LogScore>(dense: &Dense<S>, best: S) -> S {
    S::FLOOR.higher(best.minus(dense.spread))
}

#[inline(always)]
fn advance_dense<V: Simd, S: LogScore, const VECTORS: usize>(
    simd: V,
    dense: &Dense<S>,
    rows: &mut [S],
    stride: usize,
) -> S::Sum {
    let (width, mut sum) = (16 * VECTORS, S::Sum::default());
    let panels = stride / width;
    let (mut last, rest) = rows.split_at_mut(stride);
    for (step, row) in rest.chunks_exact_mut(stride).enumerate() {
        let best = best::<V, S, S::X16<V>>(simd, last);
        for turn in 0..panels {
            // Going to and fro starts each step on the part of a large matrix that is still in the cache.
            let panel = if step % 2 == 0 { turn } else { panels - 1 - turn };
            let matrix = dense.panels[panel * width * stride..].as_chunks::<16>().0.as_chunks::<VECTORS>().0;
            let matrix = &matrix[..stride];
            let mut ways = [S::X16::<V>::splat(simd, S::FLOOR.lane()); VECTORS];
            each_above(
                simd,
                last,
                hopeless(dense, best),
                #[inline(always)]
                |from, score| {
                    for (way, scores) in ways.iter_mut().zip(&matrix[from]) {
                        *way = way.max(load::<V, S, S::X16<V>>(simd, scores) + score.lane());
                    }
                },
            );
            for (way, scores) in ways.into_iter().zip(row[panel * width..][..width].chunks_exact_mut(16)) {
                let emitted: S::X16<V> = load(simd, scores);
                S::floored(S::rebased(way, SimdBase::splat(simd, best.lane())) + emitted)
                    .store_slice(S::lanes_mut(scores));
            }
        }
        sum += best.term();
        last = row;
    }
    sum
}

#[inline(always)]
fn advance_sparse<V: Simd, S: LogScore>(
    simd: V,
    arcs: &[Transition<S>],
    rows: &mut [S],
    ways: &mut [S],
) -> S::Sum {
    let mut sum = S::Sum::default();
    let (mut last, rest) = rows.split_at_mut(ways.len());
    for row in rest.chunks_exact_mut(ways.len()) {
        let best = best::<V, S, S::X4<V>>(simd, last);
        ways.fill(S::FLOOR);
        for arc in arcs {
            if let (Some(score), Some(way)) = (last.get(arc.from as usize), ways.get_mut(arc.to as usize)) {
                *way = way.higher(score.plus(arc.score));
            }
        }
        for (way, scores) in ways.chunks_exact(4).zip(row.chunks_exact_mut(4)) {
            let (way, emitted): (S::X4<V>, S::X4<V>) = (load(simd, way), load(simd, scores));
            S::floored(S::rebased(way, SimdBase::splat(simd, best.lane())) + emitted)
                .store_slice(S::lanes_mut(scores));
        }
        sum += best.term();
        last = row;
    }
    sum
}

/// Fills `path` with the state at each of `rows` on the best way into `state`, which comes after them.
/// Of equal ways it takes the first.
pub(super) fn trace<S: LogScore>(hmm: &Hmm<S>, rows: &[S], mut state: u32, path: &mut [u32]) {
    let (states, stride) = (hmm.states(), hmm.stride());
    crate::dispatch!(simd => match &hmm.transitions {
        Transitions::Dense(dense) if stride == 4 => {
            // A copy of the state can stay in a register.
            let (matrix, mut state) = (four_rows(simd, dense.panels), state);
            for (row, slot) in rows.chunks_exact(4).zip(path).rev() {
                // All four choices are worked out, so that nothing but a shift waits on `state`.
                let [a, b, c, d] = four_ways::<_, S>(&matrix, load(simd, row));
                let later = c.max(d).simd_gt(a.max(b)).to_bitmask();
                let odd = later & d.simd_gt(c).to_bitmask() | !later & b.simd_gt(a).to_bitmask();
                state = ((later >> state & 1) * 2 + (odd >> state & 1)) as u32;
                *slot = state.min(states as u32 - 1);
            }
        }
        Transitions::Dense(dense) => {
            for (row, slot) in rows.chunks_exact(stride).zip(path).rev() {
                let (column, width) = (&dense.panels[panel_index(states, 0, state as usize)..], panel_width(states));
                let threshold = hopeless(dense, best::<_, S, S::X16<_>>(simd, row));
                let mut choice = i64::MIN;
                each_above(simd, row, threshold, #[inline(always)] |from, score| {
                    choice = choice.max(keyed(score.plus(column[from * width]), from as u32));
                });
                state = chosen(choice, states);
                *slot = state;
            }
        }
        Transitions::Sparse(arcs) => {
            for (row, slot) in rows.chunks_exact(stride).zip(path).rev() {
                let into = arcs[arcs.partition_point(|arc| arc.to < state)..].iter().take_while(|arc| arc.to == state);
                let ways = into.filter_map(|arc| Some(keyed(row.get(arc.from as usize)?.plus(arc.score), arc.from)));
                state = chosen(ways.max().unwrap_or(0), states);
                *slot = state;
            }
        }
    })
}

/// A number that is highest for the best score and, among equals, the first state.
#[inline(always)]
pub(super) fn keyed<S: LogScore>(score: S, state: u32) -> i64 {
    i64::from(score.rank()) << 32 | i64::from(!state)
}

#[inline(always)]
pub(super) fn chosen(key: i64, states: usize) -> u32 {
    (!(key as u32)).min(states as u32 - 1)
}
