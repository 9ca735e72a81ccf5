//! One step of the forward or backward pass, on logarithms, so that no path is ever too faint to count.

use super::layout::{Transition, panel_index};
use super::model::{Dense, Transitions};
use super::{Hmm, LogScore};
use crate::workspace::Arena;

/// Scratch arrays for a step.
pub(super) struct SumProduct<'a, S: LogScore> {
    weights: &'a mut [S::Weight],
    pub masses: &'a mut [S::Mass],
    terms: &'a mut [S],
}

impl<'a, S: LogScore> SumProduct<'a, S> {
    pub fn layout(hmm: &Hmm<S>, arena: &mut Arena<'a>) -> Self {
        let terms = hmm.stride().max(hmm.arcs().len());
        Self {
            weights: arena.take(terms, S::Weight::default()),
            masses: arena.take(hmm.stride(), S::Mass::default()),
            terms: arena.take(terms, S::ZERO),
        }
    }

    /// Carries a rebased `row` over the transitions, or against them, into `sums`.
    pub fn step(&mut self, hmm: &Hmm<S>, backward: bool, row: &[S], sums: &mut [S]) {
        self.masses.fill(S::Mass::default());
        crate::dispatch!(_ => match &hmm.transitions {
            Transitions::Dense(dense) => self.dense(dense, hmm.states(), backward, row, sums),
            Transitions::Sparse(arcs) => self.sparse(arcs, backward, row, sums),
        })
    }

    /// Multiplies probabilities, then works out again from logarithms each sum that came out too faint.
    #[inline(always)]
    fn dense(&mut self, dense: &Dense<S>, states: usize, backward: bool, row: &[S], sums: &mut [S]) {
        exponentiate(row, self.weights);
        for (from, matrix_row) in dense.weights.chunks_exact(row.len()).take(states).enumerate() {
            if backward {
                self.masses[from] = dot::<S>(matrix_row, self.weights);
            } else if row[from] > S::FLOOR {
                let weight = self.weights[from];
                for (mass, &transition) in self.masses.iter_mut().zip(matrix_row) {
                    *mass += S::product(weight, transition);
                }
            }
        }
        sums.iter_mut().zip(&*self.masses).for_each(|(sum, &mass)| *sum = S::ln(mass));
        for (state, sum) in sums.iter_mut().enumerate().take(states).filter(|(_, sum)| **sum < S::FAINT) {
            for (other, (term, score)) in self.terms.iter_mut().zip(row).enumerate() {
                let (from, to) = if backward { (state, other) } else { (other, state) };
                *term = score.plus(dense.panels[panel_index(states, from, to)]);
            }
            *sum = log_sum(self.terms);
        }
    }

    /// Each stage is its own loop, so that the exponentials and logarithms run in vectors.
    #[inline(always)]
    fn sparse(&mut self, arcs: &[Transition<S>], backward: bool, row: &[S], sums: &mut [S]) {
        let last = row.len() - 1;
        let ends = |arc: &Transition<S>| {
            let (from, to) = ((arc.from as usize).min(last), (arc.to as usize).min(last));
            if backward { (to, from) } else { (from, to) }
        };
        sums.fill(S::FLOOR);
        for (arc, term) in arcs.iter().zip(&mut *self.terms) {
            let (source, target) = ends(arc);
            *term = row[source].plus(arc.score);
            sums[target] = sums[target].higher(*term);
        }
        for (arc, term) in arcs.iter().zip(&mut *self.terms) {
            *term = term.minus(sums[ends(arc).1]);
        }
        exponentiate(self.terms, self.weights);
        for (arc, &weight) in arcs.iter().zip(&*self.weights) {
            self.masses[ends(arc).1] += S::mass(weight);
        }
        for (sum, &mass) in sums.iter_mut().zip(&*self.masses) {
            *sum = if *sum > S::FLOOR { sum.plus(S::ln(mass)) } else { S::FLOOR };
        }
    }
}

#[inline(always)]
fn exponentiate<S: LogScore>(scores: &[S], weights: &mut [S::Weight]) {
    weights.iter_mut().zip(scores).for_each(|(weight, score)| *weight = score.exp());
}

/// Sums in lanes of a fixed width, which vectorises and gives the same result on every processor.
#[inline(always)]
fn sum_of<S: LogScore, A: Copy>(first: &[A], second: &[A], term: impl Fn(A, A) -> S::Mass) -> S::Mass {
    let ((first, first_rest), (second, second_rest)) = (first.as_chunks::<16>(), second.as_chunks::<16>());
    let mut total = S::Mass::default();
    if !first.is_empty() {
        let mut lanes = [S::Mass::default(); 16];
        for (first, second) in first.iter().zip(second) {
            for lane in 0..16 {
                lanes[lane] += term(first[lane], second[lane]);
            }
        }
        lanes.into_iter().for_each(|lane| total += lane);
    }
    first_rest.iter().zip(second_rest).for_each(|(&a, &b)| total += term(a, b));
    total
}

#[inline(always)]
fn dot<S: LogScore>(first: &[S::Weight], second: &[S::Weight]) -> S::Mass {
    sum_of::<S, _>(first, second, S::product)
}

/// The logarithm of the sum of the exponentials.
#[inline(always)]
pub(super) fn log_sum<S: LogScore>(scores: &[S]) -> S {
    let best = scores.iter().fold(S::FLOOR, |best, &score| best.higher(score));
    if best <= S::FLOOR {
        return S::FLOOR;
    }
    best.plus(S::ln(sum_of::<S, _>(
        scores,
        scores,
        #[inline(always)]
        |score, _| S::mass(score.minus(best).exp()),
    )))
}
