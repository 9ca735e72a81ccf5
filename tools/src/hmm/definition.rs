//! A model on the host, in probabilities.

use anyhow::{Context, Result, ensure};
use dunnock_core::hmm::layout::{MAX_DENSE_STATES, MAX_STATES};

use super::Mixtures;
use crate::words::Words;

/// How far from one a sum of rounded probabilities may be.
const TOLERANCE: f64 = 0.011;

/// An HMM that can be read, trained, written and packed.
#[derive(Clone)]
pub struct Definition {
    /// The name of each state. States may share one.
    pub states: Vec<String>,
    /// The probability of starting in each state.
    pub start: Vec<f64>,
    /// The probability of ending after each state; empty if a path may end anywhere.
    pub end: Vec<f64>,
    /// How states follow each other.
    pub transitions: Transitions,
    /// What states emit.
    pub emissions: Emissions,
}

/// The probabilities of moving between states.
#[derive(Clone)]
pub enum Transitions {
    /// A row for each state that is left.
    Dense(Vec<f64>),
    /// From, to and probability, ordered by `to` and then `from`.
    Sparse(Vec<(u32, u32, f64)>),
}

/// The probabilities of observations.
#[derive(Clone)]
pub enum Emissions {
    /// The caller gives a score for each state at each step.
    Supplied,
    /// Symbols, and for each the states that emit it, with its probability there.
    Discrete(Words, Vec<Vec<(u32, f64)>>),
    /// Vectors.
    Gaussian(Mixtures),
}

impl Definition {
    /// Every transition as from, to and probability, in the order in which they are stored.
    pub fn arcs(&self) -> Box<dyn Iterator<Item = (u32, u32, f64)> + '_> {
        let states = self.states.len() as u32;
        match &self.transitions {
            Transitions::Dense(rows) => {
                Box::new((0..).zip(rows).map(move |(at, &p)| (at / states, at % states, p)))
            }
            Transitions::Sparse(arcs) => Box::new(arcs.iter().copied()),
        }
    }

    /// Checks the sizes, and that probabilities sum to one.
    pub fn check(&self) -> Result<()> {
        let states = self.states.len();
        check_states(states, matches!(self.transitions, Transitions::Dense(_)))?;
        ensure!(self.start.len() == states, "`start` has {} values for {states} states", self.start.len());
        ensure!(
            [0, states].contains(&self.end.len()),
            "`end` has {} values for {states} states",
            self.end.len()
        );
        match &self.transitions {
            Transitions::Dense(rows) => {
                ensure!(rows.len() == states * states, "`transitions` must be {states} by {states}")
            }
            Transitions::Sparse(arcs) => {
                ensure!(
                    arcs.is_sorted_by(|a, b| (a.1, a.0) < (b.1, b.0)),
                    "an arc is given twice or out of order"
                );
            }
        }
        let start = self.start.iter().map(|&p| (0, p));
        check_sum(sums(1, start).context("`start`")?[0]).context("`start`")?;
        sums(1, self.end.iter().map(|&p| (0, p))).context("`end`")?;
        ensure!(
            self.arcs().all(|arc| (arc.1 as usize) < states),
            "an arc enters a state that does not exist"
        );
        let leaving = sums(states, self.arcs().map(|(from, _, p)| (from, p))).context("transitions")?;
        for (state, sum) in leaving.into_iter().enumerate().filter(|&(_, sum)| sum > 0.0) {
            // `end` may take a share of each row, or only mark the final states.
            check_sum(sum + self.end.get(state).unwrap_or(&0.0))
                .or_else(|_| check_sum(sum))
                .with_context(|| format!("the transitions from state {}", self.states[state]))?;
        }
        match &self.emissions {
            Emissions::Supplied => Ok(()),
            Emissions::Gaussian(mixtures) => mixtures.check(states),
            Emissions::Discrete(symbols, emitters) => {
                ensure!(
                    !symbols.is_empty() && symbols.len() == emitters.len(),
                    "each symbol needs its emissions"
                );
                let emitted = sums(states, emitters.iter().flatten().copied()).context("`emissions`")?;
                emitted.into_iter().zip(&self.states).filter(|(sum, _)| *sum > 0.0).try_for_each(
                    |(sum, name)| check_sum(sum).with_context(|| format!("the emissions of state {name}")),
                )
            }
        }
    }
}

pub(super) fn check_states(states: usize, dense: bool) -> Result<()> {
    let limit = if dense { MAX_DENSE_STATES } else { MAX_STATES };
    ensure!(states > 0, "the model has no states");
    ensure!(states <= limit, "{states} states are past the limit of {limit}");
    Ok(())
}

/// The sum of the probabilities of each state.
fn sums(states: usize, values: impl Iterator<Item = (u32, f64)>) -> Result<Vec<f64>> {
    let mut sums = vec![0.0; states];
    for (state, p) in values {
        ensure!((0.0..=1.0 + 1e-6).contains(&p), "{p} is not a probability");
        *sums.get_mut(state as usize).with_context(|| format!("there is no state {state}"))? += p;
    }
    Ok(sums)
}

pub(super) fn check_sum(sum: f64) -> Result<()> {
    ensure!((sum - 1.0).abs() <= TOLERANCE, "the probabilities sum to {sum:.4}, not 1");
    Ok(())
}

/// Scales counts to sum to one, unless they are all zero.
pub(super) fn normalise(counts: &mut [f64]) {
    let total: f64 = counts.iter().sum();
    counts.iter_mut().filter(|_| total > 0.0).for_each(|count| *count /= total);
}

/// Turns each symbol's counts into its probability in each state.
pub(super) fn normalise_emitters(states: usize, emitters: &mut [Vec<(u32, f64)>]) {
    let mut totals = vec![f64::MIN_POSITIVE; states];
    emitters.iter().flatten().for_each(|&(state, count)| totals[state as usize] += count);
    emitters.iter_mut().flatten().for_each(|(state, count)| *count /= totals[*state as usize]);
}
