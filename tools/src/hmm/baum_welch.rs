//! Training from sequences whose states are hidden.

use anyhow::{Context, Result, ensure};
use dunnock_core::hmm::{ForwardBackward, Hmm};
use rayon::prelude::*;

use super::definition::{check_states, normalise, normalise_emitters};
use super::gaussian::{Whitened, k_means, nearest, variances};
use super::{Definition, Emissions, Mixtures, Sequence, Transitions};
use crate::words::Words;

/// Sequences are counted in this many parts, whatever the number of threads, so that sums round alike.
const PARTS: usize = 16;
/// A smaller posterior is not worth a Gaussian's statistics.
const NEGLIGIBLE: f32 = 1e-7;

/// The shape of a model to train from nothing.
pub struct Start {
    /// The number of states.
    pub states: usize,
    /// The number of Gaussians of a state, if the sequences are vectors.
    pub mixtures: usize,
    /// Whether they have full covariance matrices.
    pub full: bool,
    /// The seed of the random choices.
    pub seed: u64,
}

/// Every vector, and their common length.
pub(super) fn all_vectors(sequences: &[Sequence], mixtures: usize) -> Result<(Vec<&[f32]>, usize)> {
    let vectors: Vec<&[f32]> = sequences.iter().flat_map(Sequence::rows).collect();
    let dimensions = vectors.first().context("there is nothing to train on")?.len();
    Mixtures::check_sizes(dimensions, mixtures)?;
    for (line, sequence) in (1..).zip(sequences) {
        ensure!(
            sequence.rows().all(|row| row.len() == dimensions),
            "sequence {line}: expected vectors of {dimensions} values"
        );
        ensure!(
            sequence.rows().flatten().all(|value| value.is_finite()),
            "sequence {line}: a value is not finite"
        );
    }
    Ok((vectors, dimensions))
}

/// A model for Baum-Welch to start from: random over `symbols` or, if there are none, clusters of the vectors.
pub fn initial_model(start: &Start, symbols: Words, sequences: &[Sequence]) -> Result<Definition> {
    let states = start.states;
    check_states(states, true)?;
    let emissions = if symbols.is_empty() {
        let (vectors, dimensions) = all_vectors(sequences, start.mixtures)?;
        let variances = variances(&vectors, dimensions);
        let centres = k_means(&vectors, states, &variances, start.seed);
        let mut clusters = vec![Vec::new(); states];
        vectors.iter().for_each(|&vector| clusters[nearest(&centres, vector, &variances).0].push(vector));
        clusters.iter_mut().filter(|cluster| cluster.is_empty()).for_each(|cluster| cluster.push(vectors[0]));
        Emissions::Gaussian(Mixtures::seed(&clusters, start.mixtures, start.full, &variances))
    } else {
        let mut random = fastrand::Rng::with_seed(start.seed);
        let row = |_| (0..states as u32).map(|state| (state, 0.05 + random.f64().powi(2))).collect();
        let mut emitters: Vec<Vec<(u32, f64)>> = symbols.iter().map(row).collect();
        normalise_emitters(states, &mut emitters);
        Emissions::Discrete(symbols, emitters)
    };
    // Leaning toward staying put breaks the symmetry that uniform transitions are slow to leave.
    let stay = |at: usize| if at.is_multiple_of(states + 1) { 0.5 } else { 0.0 };
    Ok(Definition {
        states: (0..states).map(|state| state.to_string()).collect(),
        start: vec![1.0 / states as f64; states],
        end: Vec::new(),
        transitions: Transitions::Dense(
            (0..states * states).map(|at| 0.5 / states as f64 + stay(at)).collect(),
        ),
        emissions,
    })
}

/// Expected counts.
struct Counts {
    likelihood: f64,
    start: Vec<f64>,
    end: Vec<f64>,
    transitions: Vec<f64>,
    /// One for each emitter of each symbol, or the Gaussians' statistics.
    emissions: Vec<f64>,
}

/// What the E step reads.
struct Round<'a> {
    model: &'a Definition,
    hmm: Hmm<'a, f32>,
    scorers: Vec<Whitened>,
    /// Where each symbol's counts start.
    offsets: Vec<usize>,
}

impl Round<'_> {
    fn expect(&self, first: usize, sequences: &[Sequence]) -> Result<Counts> {
        let (states, longest) = (self.hmm.states(), sequences.iter().map(Sequence::steps).max().unwrap_or(0));
        let emissions = match &self.model.emissions {
            Emissions::Gaussian(mixtures) => mixtures.statistics_length(),
            _ => self.offsets.last().copied().unwrap_or(0),
        };
        let [start, end, transitions, emissions] =
            [states, states, self.model.arcs().count(), emissions].map(|n| vec![0.0; n]);
        let mut counts = Counts { likelihood: 0.0, start, end, transitions, emissions };
        let mut memory = Box::new_uninit_slice(super::sequences::checked_size(ForwardBackward::size(
            &self.hmm, longest,
        )?)?);
        let mut passes = ForwardBackward::new(&self.hmm, longest, &mut memory)?;
        let mut posteriors = vec![0.0; longest * states];
        for (number, sequence) in (first + 1..).zip(sequences).filter(|(_, sequence)| sequence.steps() > 0) {
            let mut run = || {
                let likelihood = passes.expect(
                    sequence.observations(&self.hmm)?,
                    &mut posteriors,
                    &mut counts.transitions,
                )?;
                likelihood.context("the model gives it no probability")
            };
            counts.likelihood += run().with_context(|| format!("sequence {number}"))?.to_f64();
            self.add(sequence, &posteriors[..sequence.steps() * states], &mut counts);
        }
        Ok(counts)
    }

    fn add(&self, sequence: &Sequence, posteriors: &[f32], counts: &mut Counts) {
        let steps = posteriors.chunks_exact(self.hmm.states());
        for (sums, row) in
            [(&mut counts.start, steps.clone().next()), (&mut counts.end, steps.clone().next_back())]
        {
            sums.iter_mut().zip(row.unwrap_or_default()).for_each(|(sum, &p)| *sum += f64::from(p));
        }
        match (&self.model.emissions, sequence) {
            (Emissions::Discrete(_, emitters), Sequence::Symbols(symbols)) => {
                for (&symbol, row) in symbols.iter().zip(steps) {
                    let sums = counts.emissions[self.offsets[symbol as usize]..].iter_mut();
                    sums.zip(&emitters[symbol as usize])
                        .for_each(|(sum, entry)| *sum += f64::from(row[entry.0 as usize]));
                }
            }
            (Emissions::Gaussian(mixtures), _) => {
                for (vector, row) in sequence.rows().zip(steps) {
                    for (state, &p) in row.iter().enumerate().filter(|(_, p)| **p > NEGLIGIBLE) {
                        mixtures.observe(&self.scorers, state, vector, p.into(), &mut counts.emissions);
                    }
                }
            }
            _ => {}
        }
    }
}

fn expect(model: &Definition, sequences: &[Sequence]) -> Result<Counts> {
    let file = model.pack()?;
    let mut round = Round { model, hmm: Hmm::new(&file.model())?, scorers: Vec::new(), offsets: vec![0] };
    match &model.emissions {
        Emissions::Gaussian(mixtures) => round.scorers = mixtures.whiten()?,
        Emissions::Discrete(_, rows) => {
            rows.iter().for_each(|row| round.offsets.push(round.offsets[round.offsets.len() - 1] + row.len()))
        }
        Emissions::Supplied => {}
    }
    let size = sequences.len().div_ceil(PARTS);
    let parts =
        sequences.par_chunks(size).enumerate().map(|(part, sequences)| round.expect(part * size, sequences));
    let mut parts = parts.collect::<Vec<_>>().into_iter();
    let mut all = parts.next().context("there is nothing to train on")??;
    for part in parts {
        let part = part?;
        all.likelihood += part.likelihood;
        let sums =
            [&mut all.start, &mut all.end, &mut all.transitions, &mut all.emissions].into_iter().flatten();
        sums.zip([part.start, part.end, part.transitions, part.emissions].iter().flatten())
            .for_each(|(sum, count)| *sum += count);
    }
    Ok(all)
}

/// The M step. A state that was never used keeps its probabilities.
fn maximise(model: &mut Definition, mut counts: Counts, variances: &[f64]) {
    let states = model.states.len();
    normalise(&mut counts.start);
    model.start = counts.start;
    // Ends of only 0 and 1 mark the final states, and are not estimated.
    let learn_ends = model.end.iter().any(|&p| p > 0.0 && p < 1.0);
    let mut leaving = if learn_ends { counts.end.clone() } else { vec![0.0; states] };
    model.arcs().zip(&counts.transitions).for_each(|((from, ..), count)| leaving[from as usize] += count);
    let update = |from: usize, count: f64, p: &mut f64| {
        *p = if leaving[from] > 0.0 { count / leaving[from] } else { *p }
    };
    match &mut model.transitions {
        Transitions::Dense(rows) => {
            rows.iter_mut().enumerate().for_each(|(at, p)| update(at / states, counts.transitions[at], p))
        }
        Transitions::Sparse(arcs) => arcs
            .iter_mut()
            .zip(&counts.transitions)
            .for_each(|(arc, &n)| update(arc.0 as usize, n, &mut arc.2)),
    }
    model
        .end
        .iter_mut()
        .enumerate()
        .filter(|_| learn_ends)
        .for_each(|(state, p)| update(state, counts.end[state], p));
    match &mut model.emissions {
        Emissions::Gaussian(mixtures) => mixtures.update(&counts.emissions, variances),
        Emissions::Discrete(_, emitters) => {
            // A trace of the old probability keeps a symbol possible that this data happens to lack.
            emitters
                .iter_mut()
                .flatten()
                .zip(counts.emissions)
                .for_each(|(entry, count)| entry.1 = count + 1e-6 * entry.1);
            normalise_emitters(states, emitters);
        }
        Emissions::Supplied => {}
    }
}

/// Re-estimates `model` for up to `rounds` rounds, or until the log-likelihood of a step gains less than
/// `tolerance`. Gives the log-likelihood before each round.
pub fn baum_welch(
    model: &mut Definition,
    sequences: &[Sequence],
    rounds: usize,
    tolerance: f64,
) -> Result<Vec<f64>> {
    let steps: usize = sequences.iter().map(Sequence::steps).sum();
    ensure!(steps > 0, "there is nothing to train on");
    let variances = match model.emissions {
        Emissions::Gaussian(_) => {
            all_vectors(sequences, 1).map(|(vectors, dimensions)| variances(&vectors, dimensions))?
        }
        _ => Vec::new(),
    };
    let (bar, mut history) = (crate::io::progress_bar("Baum-Welch", Some(rounds as u64)), Vec::new());
    for _ in bar.wrap_iter(0..rounds) {
        let counts = expect(model, sequences)?;
        history.push(counts.likelihood);
        maximise(model, counts, &variances);
        if matches!(history[..], [.., before, after] if after - before < tolerance * steps as f64) {
            break;
        }
    }
    Ok(history)
}
