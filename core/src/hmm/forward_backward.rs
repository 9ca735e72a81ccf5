//! The likelihood of a sequence, and the posterior of each state at each step.

use zerocopy::IntoBytes;

use super::max_plus::rebase_rows;
use super::model::{Transitions, weigh};
use super::sum_product::{SumProduct, log_sum};
use super::viterbi::BLOCK_SCORES;
use super::{Hmm, LogScore, Observations};
use crate::kernel::{cast, cast_mut};
use crate::score::Total;
use crate::workspace::{self, Arena, Memory};
use crate::{Error, Result};

/// The forward-backward algorithm, for sequences of up to a given length.
///
/// Each method gives the sequence's log-likelihood, or `None` if no path is possible.
pub struct ForwardBackward<'a, S: LogScore> {
    hmm: Hmm<'a, S>,
    emitted: &'a mut [S],
    forward: &'a mut [S],
    /// Four rows.
    scratch: &'a mut [S],
    sums: SumProduct<'a, S>,
}

impl<'a, S: LogScore> ForwardBackward<'a, S> {
    fn layout(hmm: &Hmm<'a, S>, max_steps: usize, arena: &mut Arena<'a>) -> Self {
        let scores = max_steps.max(1).saturating_mul(hmm.stride());
        Self {
            hmm: *hmm,
            emitted: arena.take(scores, S::ZERO),
            forward: arena.take(scores, S::ZERO),
            scratch: arena.take(4 * hmm.stride(), S::ZERO),
            sums: SumProduct::layout(hmm, arena),
        }
    }

    /// The bytes of workspace for sequences of up to `max_steps`.
    pub fn size(hmm: &Hmm<'a, S>, max_steps: usize) -> Result<usize> {
        workspace::measure(|arena| Self::layout(hmm, max_steps, arena))
    }

    /// An instance in `memory`.
    pub fn new(hmm: &Hmm<'a, S>, max_steps: usize, memory: &'a mut Memory) -> Result<Self> {
        workspace::carve(memory, |arena| Self::layout(hmm, max_steps, arena))
    }

    /// The model.
    pub fn hmm(&self) -> &Hmm<'a, S> {
        &self.hmm
    }

    /// The forward pass alone, which takes a sequence of any length.
    pub fn likelihood(&mut self, observations: Observations) -> Result<Option<Total>> {
        let steps = self.hmm.steps(observations)?;
        Ok(self.forward_pass(observations, steps))
    }

    /// Writes, for each step, the probability of each state. If no path is possible they are all zero.
    pub fn posteriors(
        &mut self,
        observations: Observations,
        posteriors: &mut [f32],
    ) -> Result<Option<Total>> {
        let (steps, posteriors) = self.check(observations, posteriors)?;
        if let Some(likelihood) = self.try_scaled(observations, steps, posteriors) {
            return Ok(Some(likelihood));
        }
        Ok(self.both_passes(observations, steps, posteriors, |_, _, _| {}))
    }

    fn check<'p>(
        &self,
        observations: Observations,
        posteriors: &'p mut [f32],
    ) -> Result<(usize, &'p mut [f32])> {
        let steps = self.hmm.steps(observations)?;
        if steps > self.forward.len() / self.hmm.stride() {
            return Err(Error::PastLimit);
        }
        Ok((steps, posteriors.get_mut(..steps * self.hmm.states()).ok_or(Error::ShortBuffer)?))
    }

    /// Writes rebased emission scores for a run of the steps, with the start and the end counted in.
    fn emit(hmm: &Hmm<S>, observations: Observations, first: usize, steps: usize, rows: &mut [S]) -> S::Sum {
        let (stride, count) = (hmm.stride(), rows.len() / hmm.stride());
        hmm.emit(observations, first..first + count, rows);
        let mut offset = rebase_rows(rows, stride);
        for (at_edge, row, scores) in
            [(first == 0, 0, hmm.start), (first + count == steps, count - 1, hmm.end)]
        {
            if at_edge {
                let row = &mut rows[row * stride..][..stride];
                weigh(row, scores);
                offset += rebase_rows(row, stride);
            }
        }
        offset
    }

    /// Keeps the rows of a sequence that fits, and goes round the same rows for a longer one.
    fn forward_pass(&mut self, observations: Observations, steps: usize) -> Option<Total> {
        let stride = self.hmm.stride();
        let capacity = self.forward.len() / stride;
        let (mut offset, mut last) = (S::Sum::default(), 0);
        for step in 0..steps {
            let place = step % capacity;
            if place == 0 {
                let rows = &mut self.emitted[..capacity.min(steps - step) * stride];
                for (block, rows) in rows.chunks_mut(block_steps(stride) * stride).enumerate() {
                    offset +=
                        Self::emit(&self.hmm, observations, step + block * block_steps(stride), steps, rows);
                }
            }
            let row = &mut self.scratch[..stride];
            if step == 0 {
                row.fill(S::ZERO);
            } else {
                self.sums.step(&self.hmm, false, &self.forward[last * stride..][..stride], row);
            }
            offset +=
                combine(row, &self.emitted[place * stride..], &mut self.forward[place * stride..][..stride]);
            last = place;
        }
        let rest = if steps == 0 { S::ZERO } else { log_sum(&self.forward[last * stride..][..stride]) };
        offset += rest.term();
        (rest > S::FLOOR).then(|| S::total(offset))
    }

    /// `between(before, after, total)` sees each pair of steps: an arc's posterior there is the
    /// exponential of `before[from] + score + after[to] - total`.
    fn both_passes(
        &mut self,
        observations: Observations,
        steps: usize,
        posteriors: &mut [f32],
        mut between: impl FnMut(&[S], &[S], S),
    ) -> Option<Total> {
        let Some(likelihood) = self.forward_pass(observations, steps) else {
            posteriors.fill(0.0);
            return None;
        };
        let stride = self.hmm.stride();
        let (backward, rest) = self.scratch.split_at_mut(stride);
        let (after, rest) = rest.split_at_mut(stride);
        let joint = &mut rest[..stride];
        backward.fill(S::ZERO);
        for (step, posteriors) in posteriors.chunks_exact_mut(self.hmm.states()).enumerate().rev() {
            let forward = &self.forward[step * stride..][..stride];
            joint.copy_from_slice(forward);
            let total = crate::dispatch!(_ => {
                joint.iter_mut().zip(&*backward).for_each(|(score, &backward)| *score = score.plus(backward));
                let total = log_sum(joint);
                for (posterior, score) in posteriors.iter_mut().zip(&*joint) {
                    *posterior = S::probability(score.minus(total).exp());
                }
                total
            });
            if step + 1 < steps {
                between(forward, after, total);
            }
            combine(backward, &self.emitted[step * stride..], after);
            // A state that no path has reached must not set the scale for those that matter.
            after
                .iter_mut()
                .zip(forward)
                .filter(|(_, score)| **score <= S::FLOOR)
                .for_each(|(slot, _)| *slot = S::FLOOR);
            rebase_rows(after, stride);
            self.sums.step(&self.hmm, true, after, backward);
        }
        Some(likelihood)
    }

    /// The quick way, for a dense model in which no state's probability gets near underflow.
    fn try_scaled(
        &mut self,
        observations: Observations,
        steps: usize,
        posteriors: &mut [f32],
    ) -> Option<Total> {
        let Transitions::Dense(dense) = self.hmm.transitions else { return None };
        if steps == 0 {
            return None;
        }
        let (states, stride, matrix) = (self.hmm.states(), self.hmm.stride(), dense.weights.as_bytes());
        let (emitted, mut offset) = (&mut self.emitted[..steps * stride], S::Sum::default());
        for (block, rows) in emitted.chunks_mut(block_steps(stride) * stride).enumerate() {
            offset += Self::emit(&self.hmm, observations, block * block_steps(stride), steps, rows);
            crate::dispatch!(_ => for score in rows {
                *score = S::read_from_bytes(score.exp().as_bytes()).unwrap_or_default();
            });
        }
        let rest = match S::LETTER {
            #[cfg(feature = "float")]
            <f32 as LogScore>::LETTER => {
                let (matrix, emitted) = (cast(matrix), cast_mut(emitted));
                let passes = super::scaled::Passes {
                    states,
                    matrix,
                    emitted,
                    halves: cast_mut(self.forward),
                    posteriors,
                };
                f32::total(passes.run(cast_mut(self.scratch))?)
            }
            #[cfg(feature = "fixed")]
            <crate::Fixed as LogScore>::LETTER => {
                let (matrix, emitted) = (cast(matrix), cast_mut(emitted));
                let arrivals = cast_mut(&mut self.forward[..steps * stride]);
                let passes = super::shifted::Passes { states, matrix, emitted, arrivals, posteriors };
                passes.run(cast_mut(self.scratch), cast_mut(self.sums.masses))?
            }
            _ => return None,
        };
        Some(Total(S::total(offset).0.saturating_add(rest.0)))
    }
}

#[cfg(feature = "float")]
impl ForwardBackward<'_, f32> {
    /// The E step of Baum-Welch: writes [`posteriors`](Self::posteriors), and adds to `counts` the expected
    /// uses of each transition. A sparse model has a count for each arc, a dense one a row for each state.
    pub fn expect(
        &mut self,
        observations: Observations,
        posteriors: &mut [f32],
        counts: &mut [f64],
    ) -> Result<Option<Total>> {
        use super::layout::{panel_index, panel_width};
        let (steps, posteriors) = self.check(observations, posteriors)?;
        let (states, transitions) = (self.hmm.states(), self.hmm.transitions);
        if counts.len() != if self.hmm.is_dense() { states * states } else { self.hmm.arcs().len() } {
            return Err(Error::BadArgument);
        }
        Ok(self.both_passes(observations, steps, posteriors, |before, after, total| {
            crate::dispatch!(_ => match transitions {
                Transitions::Sparse(arcs) => {
                    let score = |row: &[f32], state: u32| row.get(state as usize).copied().unwrap_or(f32::FLOOR);
                    for (count, arc) in counts.iter_mut().zip(arcs) {
                        let posterior = score(before, arc.from) + arc.score + score(after, arc.to) - total;
                        if posterior > NEGLIGIBLE {
                            *count += f64::from(LogScore::exp(posterior));
                        }
                    }
                }
                Transitions::Dense(dense) => {
                    let width = panel_width(states);
                    for (from, counts) in counts.chunks_exact_mut(states).enumerate() {
                        let base = before[from] - total;
                        for (panel, (counts, after)) in counts.chunks_mut(width).zip(after.chunks(width)).enumerate() {
                            let scores = &dense.panels[panel_index(states, from, panel * width)..];
                            for ((count, score), after) in counts.iter_mut().zip(scores).zip(after) {
                                *count += f64::from(LogScore::exp(base + score + after));
                            }
                        }
                    }
                }
            })
        }))
    }
}

/// A log posterior that adds nothing to a count.
#[cfg(feature = "float")]
const NEGLIGIBLE: f32 = -40.0;

fn block_steps(stride: usize) -> usize {
    BLOCK_SCORES.div_ceil(stride)
}

/// Writes the rebased product of two rows, and gives what rebasing took away.
fn combine<S: LogScore>(sums: &[S], emitted: &[S], row: &mut [S]) -> S::Sum {
    for ((score, &sum), &emitted) in row.iter_mut().zip(sums).zip(emitted) {
        *score =
            if sum > S::FLOOR && emitted > S::FLOOR { S::LOWEST.higher(sum.plus(emitted)) } else { S::FLOOR };
    }
    rebase_rows(row, row.len())
}
