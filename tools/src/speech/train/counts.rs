//! The E step: what the recordings say of each Gaussian and transition, given a model.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use dunnock_core::dispatch;
use dunnock_core::hmm::{ForwardBackward, Hmm, LogScore, Observations};
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::corpus::Recording;
use super::graph::{Graph, State};
use super::projection::Scatter;
use super::scorer::Scorer;
use crate::speech::AcousticModel;
use crate::speech::acoustic::Triphone;
use crate::speech::pack_phones::order_senones;

/// The most frames times states of one recording.
const MAX_CELLS: usize = 1 << 26;
/// A share of a frame below this is not counted.
const NEGLIGIBLE: f32 = 0.002;
/// The same where a frame costs much more to count.
const SLIGHT: f32 = 0.1;
/// A senone with less than this share of a frame is no rival for it.
const LEAST_RIVAL: f32 = 0.01;
/// Recordings are counted this many at a time, and then added in order, so the sums do not depend on the threads.
const BATCH: usize = 64;

/// The weighted sums of some frames: of one, of the features and of their squares.
#[derive(Clone)]
pub struct Moments {
    pub count: f64,
    pub sums: Vec<f64>,
    pub squares: Vec<f64>,
}

impl Moments {
    pub fn new(width: usize) -> Self {
        Self { count: 0.0, sums: vec![0.0; width], squares: vec![0.0; width] }
    }

    #[inline(always)]
    pub fn add_frame(&mut self, frame: &[f32], weight: f32) {
        self.count += f64::from(weight);
        for ((sum, square), &value) in self.sums.iter_mut().zip(&mut self.squares).zip(frame) {
            *sum += f64::from(weight * value);
            *square += f64::from(weight * value * value);
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.count += other.count;
        self.sums.iter_mut().zip(&other.sums).for_each(|(sum, more)| *sum += more);
        self.squares.iter_mut().zip(&other.squares).for_each(|(square, more)| *square += more);
    }

    pub fn mean(&self, feature: usize) -> f64 {
        self.sums[feature] / self.count.max(1e-9)
    }

    pub fn variance(&self, feature: usize) -> f64 {
        self.squares[feature] / self.count.max(1e-9) - self.mean(feature).powi(2)
    }
}

/// A recording as a model sees it through its transcript.
pub struct Alignment {
    graph: Graph,
    /// By frame and state.
    posteriors: Vec<f32>,
    arcs: Vec<f64>,
    pub likelihood: f64,
}

/// How to align.
#[derive(Clone, Copy)]
pub struct Aligner<'a> {
    pub model: &'a AcousticModel,
    pub scorer: &'a Scorer<'a>,
    pub in_context: bool,
    /// What log-likelihoods are multiplied by. Below one, a young model keeps more alignments open.
    pub sharpness: f32,
}

impl Aligner<'_> {
    pub fn align(&self, recording: &Recording) -> Result<Alignment> {
        let graph = Graph::new(self.model, &recording.words, self.in_context);
        let cells = graph.states.len() * recording.frames;
        ensure!(cells <= MAX_CELLS, "the recording and its transcript are too long; cut them into sentences");
        let mut senones: Vec<u16> = graph.states.iter().map(|state| state.senone).collect();
        order_senones(self.model, &mut senones);
        let places: BTreeMap<u16, u32> = senones.iter().copied().zip(0..).collect();
        let columns: Vec<u32> = graph.states.iter().map(|state| places[&state.senone]).collect();
        let mut scores = self.scorer.score(recording, &senones);
        scores.iter_mut().for_each(|score| *score *= self.sharpness);
        let hmm = Hmm::sparse(&graph.start, &graph.end, &graph.arcs)?;
        let mut memory = Box::new_uninit_slice(ForwardBackward::size(&hmm, recording.frames)?);
        let (mut posteriors, mut arcs) = (vec![0.0; cells], vec![0.0; graph.arcs.len()]);
        let observations = Observations::Tied { scores: &scores, width: senones.len(), columns: &columns };
        let total = ForwardBackward::new(&hmm, recording.frames, &mut memory)?.expect(
            observations,
            &mut posteriors,
            &mut arcs,
        )?;
        let likelihood =
            total.context("the recording does not fit its transcript: it is too short")?.to_f64();
        Ok(Alignment { graph, posteriors, arcs, likelihood })
    }

    /// Gives `add` what `count` makes of each recording, in order.
    fn each<'r, 'l, T: Send>(
        &self,
        recordings: &'r [Recording<'l>],
        progress: &ProgressBar,
        count: impl Fn(&'r Recording<'l>, Alignment) -> T + Sync,
        mut add: impl FnMut(T),
    ) {
        for batch in recordings.chunks(BATCH) {
            let counted: Vec<T> =
                batch.par_iter().filter_map(|one| Some(count(one, self.align(one).ok()?))).collect();
            counted.into_iter().for_each(&mut add);
            progress.inc(batch.len() as u64);
        }
    }

    /// The frames of each state of each phone in each context.
    pub fn count_contexts(
        &self,
        recordings: &[Recording],
        progress: &ProgressBar,
    ) -> BTreeMap<(Triphone, usize), Moments> {
        let count = |recording: &Recording, alignment: Alignment| -> Vec<_> {
            let sum = |(key, frames): (_, Vec<(usize, f32)>)| {
                let mut moments = Moments::new(recording.frame(0).len());
                frames.iter().for_each(|&(frame, weight)| moments.add_frame(recording.frame(frame), weight));
                (key, moments)
            };
            alignment.frames_by(|state| Some((state.phone, state.index))).into_iter().map(sum).collect()
        };
        let mut all = BTreeMap::<_, Moments>::new();
        self.each(recordings, progress, count, |some| {
            some.into_iter().for_each(|(key, more)| {
                _ = all.entry(key).and_modify(|moments| moments.add(&more)).or_insert(more)
            });
        });
        all
    }

    /// The frames of each senone, with the products of their features.
    pub fn count_products<'r, 'l>(
        &self,
        recordings: &'r [Recording<'l>],
        progress: &ProgressBar,
    ) -> Vec<Scatter> {
        let mut all = vec![Scatter::new(self.model.gaussians.widths[0]); self.model.phones.senones];
        let count = |recording: &'r Recording<'l>, alignment: Alignment| {
            (recording, alignment.frames_by(|state| Some(state.senone)))
        };
        self.each(recordings, progress, count, |(recording, senones)| {
            dispatch!(_ => for (senone, frames) in senones {
                for (frame, weight) in frames.into_iter().filter(|frame| frame.1 > SLIGHT) {
                    all[usize::from(senone)].add_frame(recording.frame(frame), weight);
                }
            })
        });
        all
    }

    /// The frames of each Gaussian. A phone out of context gets those of all its contexts.
    pub fn count(&self, recordings: &[Recording], progress: &ProgressBar) -> Counts {
        let (model, gaussians) = (self.model, &self.model.gaussians);
        let blank =
            |(_, stream): (usize, usize)| vec![Moments::new(gaussians.widths[stream]); gaussians.size];
        let mut counts = Counts {
            gaussians: gaussians.mixtures().flat_map(blank).collect(),
            weights: vec![0.0; gaussians.weights.len()],
            transitions: model.transitions.iter().map(|matrix| vec![[0.0; 3]; matrix.len()]).collect(),
            likelihood: 0.0,
        };
        let count = |recording: &Recording, alignment: Alignment| {
            let plain = |state: &State| model.phones.hmms[usize::from(state.phone.base)].senones[state.index];
            let mut frames = alignment.frames_by(|state| Some(state.senone));
            frames.extend(
                alignment.frames_by(|state| Some(plain(state)).filter(|&senone| senone != state.senone)),
            );
            let mixtures = dispatch!(_ => self.count_mixtures(recording, &frames));
            (mixtures, Alignment { posteriors: Vec::new(), ..alignment })
        };
        self.each(recordings, progress, count, |(mixtures, alignment)| {
            for (senone, stream, index, moments) in mixtures {
                let mixture = gaussians.codebook_of[usize::from(senone)] * gaussians.widths.len() + stream;
                counts.gaussians[mixture * gaussians.size + index].add(&moments);
                counts.weights[gaussians.weights_of(senone, stream).start + index] += moments.count;
            }
            let Graph { states, arcs, moves, .. } = &alignment.graph;
            for ((arc, &step), count) in arcs.iter().zip(moves).zip(&alignment.arcs) {
                let from = &states[arc.from as usize];
                counts.transitions[usize::from(from.matrix)][from.index][step] += count;
            }
            counts.likelihood += alignment.likelihood;
        });
        counts
    }

    /// The frames that each Gaussian of a continuous model would get if each frame went to the senones that it
    /// resembles, with no transcript. `priors` has the share of each senone in the true alignments.
    pub fn count_rivals(&self, recordings: &[Recording], priors: &[(u16, f32)]) -> Vec<Moments> {
        let gaussians = &self.model.gaussians;
        let senones: Vec<u16> = priors.iter().map(|prior| prior.0).collect();
        let count = |recording: &Recording| {
            let mut frames: Vec<(u16, Vec<(usize, f32)>)> =
                senones.iter().map(|&senone| (senone, Vec::new())).collect();
            let mut scores = self.scorer.score(recording, &senones);
            dispatch!(_ => {
                for (frame, row) in scores.chunks_mut(senones.len()).enumerate() {
                    let best = row.iter().copied().fold(f32::MIN, f32::max);
                    for (score, prior) in row.iter_mut().zip(priors) {
                        *score = prior.1 * LogScore::exp((*score - best) * self.sharpness);
                    }
                    let floor = row.iter().sum::<f32>() * LEAST_RIVAL;
                    let total: f32 = row.iter().filter(|&&mass| mass > floor).sum();
                    for (own, &mass) in frames.iter_mut().zip(&*row).filter(|(_, mass)| **mass > floor) {
                        own.1.push((frame, mass / total));
                    }
                }
                frames.retain(|own| !own.1.is_empty());
                self.count_mixtures(recording, &frames)
            })
        };
        let mut all = vec![Moments::new(gaussians.widths[0]); gaussians.weights.len()];
        for batch in recordings.chunks(BATCH) {
            for (senone, _, index, moments) in
                batch.par_iter().map(count).collect::<Vec<_>>().iter().flatten()
            {
                all[usize::from(*senone) * gaussians.size + index].add(moments);
            }
        }
        all
    }

    /// Each senone, stream and Gaussian that has frames, with their sums.
    #[inline(always)]
    fn count_mixtures(
        &self,
        recording: &Recording,
        frames: &[(u16, Vec<(usize, f32)>)],
    ) -> Vec<(u16, usize, usize, Moments)> {
        let (gaussians, mut found, mut shares) = (&self.model.gaussians, Vec::new(), Vec::new());
        for (senone, frames) in frames {
            for stream in 0..gaussians.widths.len() {
                self.scorer.shares(
                    *senone,
                    stream,
                    frames.iter().map(|frame| recording.frame(frame.0)),
                    &mut shares,
                );
                for index in 0..gaussians.size {
                    let mut moments = None;
                    for (&(frame, weight), shares) in frames.iter().zip(shares.chunks(gaussians.size)) {
                        if weight * shares[index] > NEGLIGIBLE {
                            let moments =
                                moments.get_or_insert_with(|| Moments::new(gaussians.widths[stream]));
                            moments.add_frame(
                                &recording.frame(frame)[gaussians.stream(stream)],
                                weight * shares[index],
                            );
                        }
                    }
                    found.extend(moments.map(|moments| (*senone, stream, index, moments)));
                }
            }
        }
        found
    }
}

impl Alignment {
    /// The frames, with their weights, of the states that have each key.
    fn frames_by<K: Ord + Copy>(&self, key: impl Fn(&State) -> Option<K>) -> Vec<(K, Vec<(usize, f32)>)> {
        let mut all = BTreeMap::<K, Vec<(usize, f32)>>::new();
        for (frame, row) in self.posteriors.chunks(self.graph.states.len()).enumerate() {
            for (state, &weight) in
                self.graph.states.iter().zip(row).filter(|(_, weight)| **weight > NEGLIGIBLE)
            {
                let Some(frames) = key(state).map(|key| all.entry(key).or_default()) else { continue };
                match frames.last_mut() {
                    Some(last) if last.0 == frame => last.1 += weight,
                    _ => frames.push((frame, weight)),
                }
            }
        }
        all.into_iter().collect()
    }
}

/// The expected counts of a corpus, in the order of the model's own arrays.
pub struct Counts {
    /// By codebook, stream and Gaussian.
    pub gaussians: Vec<Moments>,
    pub weights: Vec<f64>,
    pub transitions: Vec<Vec<[f64; 3]>>,
    pub likelihood: f64,
}
