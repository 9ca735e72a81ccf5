//! Fits an acoustic model to a speaker or a microphone.
//!
//! First a linear transform of each stream moves all the means, those of unheard phones too (MLLR). Then each mean,
//! mixture weight and transition moves toward its own frames, as far as their number warrants (MAP).

use anyhow::Result;
use dunnock_core::speech::listener::WIDE_BAND_RATE;

use super::corpus::{Corpus, usual_rate};
use super::counts::{Aligner, Counts};
use super::misfits::skip_misfits;
use super::scorer::Scorer;
use super::{Listed, Purpose, SMALL_CORPUS_FRAMES, Trained};
use crate::io::progress_bar;
use crate::speech::acoustic::Gaussians;
use crate::speech::matrix::solve;
use crate::speech::narrow_band::NarrowBand;
use crate::speech::pack_mixtures::LEAST_VARIANCE;
use crate::speech::spoken::Spoken;
use crate::speech::{AcousticModel, Dictionary};

/// The recordings are also heard at these speeds, in percent, which stand in for other takes.
const NEAR_SPEEDS: [u32; 2] = [95, 105];
const TRANSFORM_PASSES: usize = 2;
const OWN_PASSES: usize = 3;
/// Leaving the means as they are counts as this many frames, spread over all Gaussians.
const TRANSFORM_PRIOR: f64 = 300.0;
/// The frames that a mean, the weights of a mixture and the transitions of a state count as.
const MEAN_PRIOR: f64 = 3.0;
const WEIGHT_PRIOR: f64 = 5.0;
const TRANSITION_PRIOR: f64 = 10.0;

/// Adapts a model to some recordings. For narrow-band ones, the result uses only that band.
pub fn adapt(
    mut model: AcousticModel,
    dictionary: &Dictionary,
    listed: &[Listed],
    purpose: Purpose,
) -> Result<Trained> {
    if usual_rate(listed) < WIDE_BAND_RATE
        && let Some(narrow) = NarrowBand::new(&model.front_end, &model.gaussians.widths)
    {
        (model.gaussians, model.front_end) = (narrow.adapt(&model.gaussians), narrow.front_end);
    }
    let spoken = Spoken::new(dictionary);
    let mut corpus = Corpus::load(listed, &spoken, &model.front_end, purpose.averaging())?;
    skip_misfits(&model, &mut corpus)?;
    let (recordings, frames) = (corpus.recordings.len(), corpus.frames());
    if frames < SMALL_CORPUS_FRAMES {
        corpus.add_speeds(&model.front_end, purpose.averaging(), &NEAR_SPEEDS)?;
    }
    let progress =
        progress_bar("adapting", Some(((TRANSFORM_PASSES + OWN_PASSES) * corpus.recordings.len()) as u64));
    let count = |model: &AcousticModel| {
        let aligner =
            Aligner { model, scorer: &Scorer::new(&model.gaussians), in_context: true, sharpness: 1.0 };
        aligner.count(&corpus.recordings, &progress)
    };
    for _ in 0..TRANSFORM_PASSES {
        let (counts, fillers) = (count(&model), filler_codebooks(&model));
        for stream in 0..model.gaussians.widths.len() {
            transform(&mut model.gaussians, &counts, stream, &fillers);
        }
    }
    let (means, weights, transitions) =
        (model.gaussians.means.clone(), model.gaussians.weights.clone(), model.transitions.clone());
    for _ in 0..OWN_PASSES {
        let counts = count(&model);
        move_means(&mut model.gaussians.means, &means, &counts);
        move_weights(&mut model.gaussians, &weights, &counts);
        move_transitions(&mut model.transitions, &transitions, &counts);
    }
    Ok(Trained::new(model, recordings, frames, corpus.skipped))
}

/// For each codebook, whether only silence and noises use it. They do not change as a voice does.
fn filler_codebooks(model: &AcousticModel) -> Vec<bool> {
    let mut is_filler = vec![false; model.gaussians.codebooks()];
    for kind in [true, false] {
        let plain =
            model.phones.hmms.iter().zip(&model.phones.is_filler).filter(|(_, filler)| **filler == kind);
        for &senone in plain.flat_map(|(hmm, _)| &hmm.senones) {
            is_filler[model.gaussians.codebook_of[usize::from(senone)]] = kind;
        }
    }
    is_filler
}

/// Each new feature of a mean is the linear function of the old ones that makes the frames likeliest.
fn transform(model: &mut Gaussians, counts: &Counts, stream: usize, is_filler: &[bool]) {
    let (width, mut members) = (model.widths[stream], Vec::new());
    for codebook in (0..model.codebooks()).filter(|&codebook| !is_filler[codebook]) {
        for index in 0..model.size {
            let span = model.span(codebook, stream, index);
            let moments = &counts.gaussians[(codebook * model.widths.len() + stream) * model.size + index];
            let extended: Vec<f64> =
                model.means[span.clone()].iter().map(|&mean| mean.into()).chain([1.0]).collect();
            if model.variances[span.clone()].iter().all(|&variance| variance > LEAST_VARIANCE) {
                members.push((span.start, extended, moments));
            }
        }
    }
    let prior = TRANSFORM_PRIOR / members.len().max(1) as f64;
    for feature in 0..width {
        let (mut normal, mut target) = (vec![vec![0.0; width + 1]; width + 1], vec![vec![0.0]; width + 1]);
        for (start, extended, moments) in &members {
            let precision = 1.0 / f64::from(model.variances[start + feature]);
            for ((row, target), &value) in normal.iter_mut().zip(&mut target).zip(extended) {
                let scale = (moments.count + prior) * precision * value;
                row.iter_mut().zip(extended).for_each(|(sum, other)| *sum += scale * other);
                target[0] += (moments.sums[feature] + prior * extended[feature]) * precision * value;
            }
        }
        let row = solve(&normal, &target).concat();
        for (start, extended, _) in members.iter().filter(|_| row.iter().all(|value| value.is_finite())) {
            model.means[start + feature] = row.iter().zip(extended).map(|(a, b)| a * b).sum::<f64>() as f32;
        }
    }
}

fn move_means(means: &mut [f32], before: &[f32], counts: &Counts) {
    let sums =
        counts.gaussians.iter().flat_map(|moments| moments.sums.iter().map(|&sum| (sum, moments.count)));
    for ((mean, &before), (sum, count)) in means.iter_mut().zip(before).zip(sums) {
        *mean = ((MEAN_PRIOR * f64::from(before) + sum) / (MEAN_PRIOR + count)) as f32;
    }
}

fn move_weights(model: &mut Gaussians, before: &[f32], counts: &Counts) {
    let mixtures = model.weights.chunks_mut(model.size).zip(before.chunks(model.size));
    for ((weights, before), counts) in mixtures.zip(counts.weights.chunks(model.size)) {
        let total: f64 = counts.iter().sum();
        for ((weight, &before), count) in weights.iter_mut().zip(before).zip(counts).filter(|_| total > 0.0) {
            *weight =
                libm::log((WEIGHT_PRIOR * libm::exp(before.into()) + count) / (WEIGHT_PRIOR + total)) as f32;
        }
    }
}

fn move_transitions(matrices: &mut [Vec<[f32; 3]>], before: &[Vec<[f32; 3]>], counts: &Counts) {
    let rows = matrices.iter_mut().flatten().zip(before.iter().flatten());
    for ((row, before), counts) in rows.zip(counts.transitions.iter().flatten()) {
        let total: f64 = counts.iter().sum();
        *row = std::array::from_fn(|step| {
            ((TRANSITION_PRIOR * f64::from(before[step]) + counts[step]) / (TRANSITION_PRIOR + total)) as f32
        });
    }
}
