//! The M step of a continuous model, and the growth of its mixtures.

use libm::{expf, logf};

use super::counts::{Counts, Moments};
use crate::speech::AcousticModel;
use crate::speech::acoustic::Gaussians;

/// No variance falls below this share of that of all frames.
const VARIANCE_FLOOR: f64 = 0.01;
/// A Gaussian's variance is drawn toward its mixture's as if by this many frames.
const VARIANCE_PRIOR: f64 = 20.0;
/// A Gaussian with fewer frames than this is dropped, and one with fewer than this is not split.
const LEAST_FRAMES: f64 = 5.0;
const SPLIT_FRAMES: f64 = 40.0;
/// The halves of a Gaussian start this many deviations from its mean.
const SPLIT_OFFSET: f32 = 0.2;
/// The log weight of an empty place in a mixture. Its variances are zero, so the packer leaves it out.
const ABSENT: f32 = -60.0;
const LEAST_TRANSITION: f64 = 0.02;
/// In a discriminative step, a Gaussian's own frames count as this many more, and its old value as this many times
/// its rival frames.
const OWN_PRIOR: f64 = 30.0;
const INERTIA: f64 = 1.5;

pub fn variance_floors(all: &Moments) -> Vec<f64> {
    (0..all.sums.len()).map(|feature| (all.variance(feature) * VARIANCE_FLOOR).max(1e-3)).collect()
}

/// A model with one Gaussian for each senone.
pub fn single_gaussians(senones: &[&Moments], floors: &[f64]) -> Gaussians {
    let each = |value: &dyn Fn(&Moments, usize) -> f64| -> Vec<f32> {
        senones
            .iter()
            .flat_map(|moments| (0..floors.len()).map(move |at| value(moments, at) as f32))
            .collect()
    };
    Gaussians {
        widths: vec![floors.len()],
        size: 1,
        means: each(&Moments::mean),
        variances: each(&|moments, at| moments.variance(at).max(floors[at])),
        codebook_of: (0..senones.len()).collect(),
        weights: vec![0.0; senones.len()],
    }
}

/// Gives every parameter its likeliest value. A senone with hardly any frames stays as it is.
pub fn update(model: &mut AcousticModel, counts: &Counts, floors: &[f64]) {
    let gaussians = &mut model.gaussians;
    for (senone, mixture) in counts.gaussians.chunks(gaussians.size).enumerate() {
        let kept = || mixture.iter().filter(|moments| moments.count >= LEAST_FRAMES);
        let total: f64 = kept().map(|moments| moments.count).sum();
        let shared: Vec<f64> = (0..floors.len())
            .map(|at| kept().map(|one| one.count * one.variance(at)).sum::<f64>() / total)
            .collect();
        for (index, moments) in mixture.iter().enumerate().filter(|_| total > 0.0) {
            let (span, is_kept) = (gaussians.span(senone, 0, index), moments.count >= LEAST_FRAMES);
            gaussians.weights[senone * gaussians.size + index] =
                if is_kept { logf((moments.count / total) as f32) } else { ABSENT };
            gaussians.variances[span.clone()].fill(0.0);
            for (feature, at) in span.enumerate().filter(|_| is_kept) {
                let pooled = moments.count * moments.variance(feature) + VARIANCE_PRIOR * shared[feature];
                gaussians.means[at] = moments.mean(feature) as f32;
                gaussians.variances[at] =
                    (pooled / (moments.count + VARIANCE_PRIOR)).max(floors[feature]) as f32;
            }
        }
    }
    for (row, &[stay, leave, _]) in
        model.transitions.iter_mut().flatten().zip(counts.transitions.iter().flatten())
    {
        let stay =
            ((stay + 1.0) / (stay + leave + 2.0)).clamp(LEAST_TRANSITION, 1.0 - LEAST_TRANSITION) as f32;
        *row = [stay, 1.0 - stay, 0.0];
    }
}

/// Mixtures of up to `size`, made by splitting the heaviest Gaussians for as long as they have frames enough.
pub fn grow(model: &Gaussians, counts: &Counts, size: usize) -> Gaussians {
    let mut grown =
        Gaussians { size, means: Vec::new(), variances: Vec::new(), weights: Vec::new(), ..model.blank(1) };
    for (senone, mixture) in counts.gaussians.chunks(model.size).enumerate() {
        let frames = mixture.iter().map(|moments| moments.count).sum::<f64>() as f32;
        let part = |index: usize| {
            let span = model.span(senone, 0, index);
            (
                model.weights[senone * model.size + index],
                model.means[span.clone()].to_vec(),
                model.variances[span].to_vec(),
            )
        };
        let mut parts: Vec<_> = (0..model.size).map(part).filter(|part| part.0 > ABSENT).collect();
        while parts.len() < size {
            parts.sort_by(|a, b| b.0.total_cmp(&a.0));
            let mut twin = parts[0].clone();
            if expf(twin.0) * frames >= SPLIT_FRAMES as f32 {
                parts[0].0 -= std::f32::consts::LN_2;
                twin.0 = parts[0].0;
                for ((mean, other), variance) in parts[0].1.iter_mut().zip(&mut twin.1).zip(&twin.2) {
                    (*mean, *other) =
                        (*mean + SPLIT_OFFSET * variance.sqrt(), *mean - SPLIT_OFFSET * variance.sqrt());
                }
            } else {
                twin.0 = ABSENT;
                twin.2.fill(0.0);
            }
            parts.push(twin);
        }
        for (weight, means, variances) in parts {
            grown.weights.push(weight);
            grown.means.extend(means);
            grown.variances.extend(variances);
        }
    }
    grown
}

/// Moves each Gaussian toward its own frames and away from those that it takes from other senones, by the extended
/// Baum-Welch update. One with no `rivals` stays as it is.
pub fn discriminate(model: &mut Gaussians, own: &[Moments], rivals: &[Moments], floors: &[f64]) {
    for (index, (own, rivals)) in own.iter().zip(rivals).enumerate() {
        if model.weights[index] <= ABSENT || own.count < LEAST_FRAMES || rivals.count == 0.0 {
            continue;
        }
        let span = model.span(index / model.size, 0, index % model.size);
        let trust = 1.0 + OWN_PRIOR / own.count;
        let step = |inertia: f64| -> Vec<(f64, f64)> {
            let count = trust * own.count - rivals.count + inertia;
            let feature = |(feature, at): (usize, usize)| {
                let (mean, variance) = (f64::from(model.means[at]), f64::from(model.variances[at]));
                let sum = trust * own.sums[feature] - rivals.sums[feature] + inertia * mean;
                let square = trust * own.squares[feature] - rivals.squares[feature]
                    + inertia * (variance + mean * mean);
                (sum / count, square / count - (sum / count).powi(2))
            };
            span.clone().enumerate().map(feature).collect()
        };
        let is_safe = |step: &Vec<(f64, f64)>| {
            step.iter().zip(&model.variances[span.clone()]).all(|(new, &old)| new.1 > f64::from(old) / 2.0)
        };
        let inertia = INERTIA * rivals.count;
        let safe = (0..10).map(|doublings| step(inertia * f64::from(1 << doublings))).find(is_safe);
        for ((at, (mean, variance)), &floor) in span.clone().zip(safe.unwrap_or_default()).zip(floors) {
            (model.means[at], model.variances[at]) = (mean as f32, variance.max(floor) as f32);
        }
    }
}
