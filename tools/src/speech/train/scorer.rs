//! Exact likelihoods of an acoustic model's senones, for all the frames of a recording at once.

use dunnock_core::dispatch;
use dunnock_core::hmm::LogScore;

use super::corpus::Recording;
use crate::speech::acoustic::Gaussians;
use crate::speech::pack_mixtures::LEAST_VARIANCE;

/// Frames are scored this many at a time.
const LANES: usize = 32;
type Lanes = [f32; LANES];

pub struct Scorer<'a> {
    pub model: &'a Gaussians,
    /// Half the reciprocal of each variance.
    precisions: Vec<f32>,
    /// The log density of each Gaussian at its mean, by codebook, stream and Gaussian.
    peaks: Vec<f32>,
    /// The mixture weights as probabilities.
    weights: Vec<f32>,
}

impl<'a> Scorer<'a> {
    pub fn new(model: &'a Gaussians) -> Self {
        let peak = |variances: &[f32]| {
            if variances.iter().all(|&variance| variance <= LEAST_VARIANCE) {
                return -1e9;
            }
            variances
                .iter()
                .map(|&variance| -0.5 * libm::logf(std::f32::consts::TAU * variance.max(LEAST_VARIANCE)))
                .sum()
        };
        let gaussians = model.mixtures().flat_map(|(codebook, stream)| {
            (0..model.size).map(move |index| model.span(codebook, stream, index))
        });
        Self {
            model,
            precisions: model.variances.iter().map(|variance| 0.5 / variance.max(LEAST_VARIANCE)).collect(),
            peaks: gaussians.map(|span| peak(&model.variances[span])).collect(),
            weights: model.weights.iter().map(|&weight| libm::expf(weight)).collect(),
        }
    }

    /// The log-likelihoods by frame and senone. The senones of a codebook should be together.
    pub fn score(&self, recording: &Recording, senones: &[u16]) -> Vec<f32> {
        let mut scores = vec![0.0; recording.frames * senones.len()];
        let mut features = vec![[0.0; LANES]; recording.frame(0).len()];
        let (mut densities, mut sums) =
            (vec![[0.0; LANES]; self.model.size], vec![[0.0; LANES]; senones.len()]);
        for (block, rows) in scores.chunks_mut(LANES * senones.len()).enumerate() {
            for lane in 0..rows.len() / senones.len() {
                let frame = recording.frame(block * LANES + lane);
                features.iter_mut().zip(frame).for_each(|(lanes, &value)| lanes[lane] = value);
            }
            dispatch!(_ => self.score_block(&features, senones, &mut densities, &mut sums));
            for (lane, row) in rows.chunks_mut(senones.len()).enumerate() {
                row.iter_mut().zip(&sums).for_each(|(score, lanes)| *score = lanes[lane]);
            }
        }
        scores
    }

    #[inline(always)]
    fn score_block(
        &self,
        features: &[Lanes],
        senones: &[u16],
        densities: &mut [Lanes],
        mut sums: &mut [Lanes],
    ) {
        let (model, codebook) = (self.model, |senone: u16| self.model.codebook_of[usize::from(senone)]);
        sums.fill([0.0; LANES]);
        for group in senones.chunk_by(|&a, &b| codebook(a) == codebook(b)) {
            let own = sums.split_off_mut(..group.len()).unwrap_or_default();
            for stream in 0..model.widths.len() {
                let best =
                    self.densities(codebook(group[0]), stream, &features[model.stream(stream)], densities);
                for (&senone, sum) in group.iter().zip(&mut *own) {
                    let mut mass = [1e-30; LANES];
                    for (density, &weight) in
                        densities.iter().zip(&self.weights[model.weights_of(senone, stream)])
                    {
                        for lane in 0..LANES {
                            mass[lane] += density[lane] * weight;
                        }
                    }
                    for lane in 0..LANES {
                        sum[lane] += best[lane] + <f32 as LogScore>::ln(mass[lane]);
                    }
                }
            }
        }
    }

    /// Gives the logarithm of the greatest density, and writes each as a share of that.
    #[inline(always)]
    fn densities(
        &self,
        codebook: usize,
        stream: usize,
        features: &[Lanes],
        densities: &mut [Lanes],
    ) -> Lanes {
        let (model, mut best) = (self.model, [f32::MIN; LANES]);
        for (index, density) in densities.iter_mut().enumerate() {
            let span = model.span(codebook, stream, index);
            let mut sum = [self.peak(codebook, stream, index); LANES];
            for ((values, &mean), &precision) in
                features.iter().zip(&model.means[span.clone()]).zip(&self.precisions[span])
            {
                for lane in 0..LANES {
                    sum[lane] -= (values[lane] - mean) * (values[lane] - mean) * precision;
                }
            }
            for lane in 0..LANES {
                best[lane] = if sum[lane] > best[lane] { sum[lane] } else { best[lane] };
            }
            *density = sum;
        }
        for density in densities {
            for lane in 0..LANES {
                density[lane] = LogScore::exp(density[lane] - best[lane]);
            }
        }
        best
    }

    #[inline(always)]
    fn peak(&self, codebook: usize, stream: usize, index: usize) -> f32 {
        self.peaks[(codebook * self.model.widths.len() + stream) * self.model.size + index]
    }

    /// Writes, for each of some frames, how likely each Gaussian of a senone's stream is to have made it.
    #[inline(always)]
    pub fn shares<'f>(
        &self,
        senone: u16,
        stream: usize,
        frames: impl Iterator<Item = &'f [f32]>,
        shares: &mut Vec<f32>,
    ) {
        let (model, mut frames) = (self.model, frames.peekable());
        let weights = &self.weights[model.weights_of(senone, stream)];
        let (mut features, mut densities) =
            (vec![[0.0; LANES]; model.widths[stream]], vec![[0.0; LANES]; model.size]);
        shares.clear();
        while frames.peek().is_some() {
            let mut count = 0;
            for frame in frames.by_ref().take(LANES) {
                features
                    .iter_mut()
                    .zip(&frame[model.stream(stream)])
                    .for_each(|(lanes, &value)| lanes[count] = value);
                count += 1;
            }
            self.densities(model.codebook_of[usize::from(senone)], stream, &features, &mut densities);
            for lane in 0..count {
                let masses = densities.iter().zip(weights).map(|(density, weight)| density[lane] * weight);
                let scale = 1.0 / (masses.clone().sum::<f32>() + 1e-30);
                shares.extend(masses.map(|mass| mass * scale));
            }
        }
    }
}
