//! Quantises Gaussians into the section that [`Mixtures`] reads.

use anyhow::{Result, ensure};
use dunnock_core::speech::mixtures::*;
use dunnock_core::{Fixed, Score};
use libm::logf;
use zerocopy::IntoBytes;

use super::acoustic::Gaussians;

/// The floor that Sphinx decoders put under variances.
pub const LEAST_VARIANCE: f32 = 1e-4;
/// Variances are multiplied by this. Real speech strays further from the means than training speech did.
pub const WIDENING: f32 = 1.25;
/// The grid is coarse enough that [`MAX_DISTANCE`] is at least this many typical deviations.
const TYPICAL_REACH: f32 = 6.0;
/// The cost of a Gaussian that is only padding.
const UNUSED: i32 = 1500 * COST_PER_NAT;

/// One Gaussian of one stream.
struct Gaussian<'a> {
    means: &'a [f32],
    variances: &'a [f32],
    log_weight: f32,
}

#[derive(Default)]
struct Arrays {
    grids: Vec<Grid>,
    peaks: Vec<i32>,
    pairs: Vec<Pair>,
    weights: Vec<u8>,
}

/// Packs `senones`, in that order, which must keep the senones of a codebook together.
pub fn pack(model: &Gaussians, senones: &[u16]) -> Result<Vec<u8>> {
    let (section, weights) = pack_parts(model, senones)?;
    Ok([&section, &weights, &[0; WEIGHT_PADDING][..]].concat())
}

/// The same for Gaussians that share the weights of another section.
pub fn pack_without_weights(model: &Gaussians, senones: &[u16]) -> Result<Vec<u8>> {
    Ok(pack_parts(model, senones)?.0)
}

fn pack_parts(model: &Gaussians, senones: &[u16]) -> Result<(Vec<u8>, Vec<u8>)> {
    ensure!(
        model.size <= MAX_GAUSSIANS,
        "{} Gaussians in a mixture are past the limit of {MAX_GAUSSIANS}",
        model.size
    );
    let codebook = |&senone: &u16| model.codebook_of[usize::from(senone)];
    let mut groups: Vec<&[u16]> = senones.chunk_by(|a, b| codebook(a) == codebook(b)).collect();
    let tied = groups.len() < senones.len();
    if !tied {
        groups = senones.chunks((BLOCK / model.size).max(1)).collect();
    }
    let blocks = model.size.div_ceil(BLOCK);
    let (mut arrays, mut first_senones) = (Arrays::default(), vec![0u32]);
    for group in &groups {
        first_senones.push(first_senones[first_senones.len() - 1] + group.len() as u32);
        for (stream, &width) in model.widths.iter().enumerate() {
            let owners = if tied { &group[..1] } else { group };
            let gaussians: Vec<_> =
                owners.iter().flat_map(|&senone| mixture(model, senone, stream, !tied)).collect();
            arrays.add_gaussians(&gaussians, width, blocks, tied);
            if tied {
                arrays.add_weights(model, group, stream, blocks);
            }
        }
    }
    let header = Header {
        codebooks: groups.len() as u32,
        streams: model.widths.len() as u32,
        blocks: blocks as u32,
        own_gaussians: if tied { 0 } else { model.size as u32 },
    };
    let widths: Vec<u32> = model.widths.iter().map(|&width| width as u32).collect();
    let mut section =
        [header.as_bytes(), widths.as_bytes(), first_senones.as_bytes(), arrays.grids.as_bytes()].concat();
    section.resize(section.len().next_multiple_of(Mixtures::ALIGNMENT), 0);
    Ok(([&section, arrays.peaks.as_bytes(), arrays.pairs.as_bytes()].concat(), arrays.weights))
}

fn log_weight(model: &Gaussians, senone: u16, stream: usize, gaussian: usize) -> f32 {
    model.weights[model.weights_of(senone, stream)][gaussian]
}

fn mixture(
    model: &Gaussians,
    senone: u16,
    stream: usize,
    weighted: bool,
) -> impl Iterator<Item = Gaussian<'_>> {
    let span = move |index| model.span(model.codebook_of[usize::from(senone)], stream, index);
    (0..model.size).map(move |index| Gaussian {
        means: &model.means[span(index)],
        variances: &model.variances[span(index)],
        log_weight: if weighted { log_weight(model, senone, stream, index) } else { 0.0 },
    })
}

impl Gaussian<'_> {
    fn deviation(&self, feature: usize) -> f32 {
        (self.variances[feature].max(LEAST_VARIANCE) * WIDENING).sqrt()
    }

    /// Training collapses some Gaussians onto a few frames. Widened to fit the grid, they would fire on
    /// speech that they never matched.
    fn is_collapsed(&self) -> bool {
        self.variances.iter().all(|&variance| variance <= LEAST_VARIANCE)
    }
}

/// The centre and step of a grid that holds every mean of a feature.
fn fit_grid(gaussians: &[Gaussian], feature: usize, tied: bool) -> (f32, f32) {
    let means = gaussians.iter().map(|gaussian| gaussian.means[feature]);
    let (low, high) = (means.clone().fold(f32::MAX, f32::min), means.fold(f32::MIN, f32::max));
    let deviations = gaussians.iter().map(|gaussian| gaussian.deviation(feature));
    // Among a few Gaussians, a wide one whose distances were cut short would match any sound.
    let typical =
        if tied { deviations.sum::<f32>() / gaussians.len() as f32 } else { deviations.fold(0.0, f32::max) };
    ((low + high) / 2.0, ((high - low) / 254.0).max(typical * TYPICAL_REACH / f32::from(MAX_DISTANCE)))
}

impl Arrays {
    fn add_gaussians(&mut self, gaussians: &[Gaussian], width: usize, blocks: usize, tied: bool) {
        let grids: Vec<(f32, f32)> = (0..width).map(|feature| fit_grid(gaussians, feature, tied)).collect();
        let packed = grids.iter().map(|&(centre, step)| Grid {
            centre: Fixed::from_f32(centre),
            scale: Fixed::from_f32(1.0 / step),
        });
        self.grids.extend(packed.chain([Grid::default()]).take(width.next_multiple_of(2)));
        let mut pairs = vec![[0; 2 * BLOCK]; blocks * width.div_ceil(2)];
        let mut peaks = vec![UNUSED; blocks * BLOCK];
        for (index, gaussian) in gaussians.iter().enumerate().filter(|(_, gaussian)| !gaussian.is_collapsed())
        {
            let mut cost = -gaussian.log_weight;
            for (feature, &(centre, step)) in grids.iter().enumerate() {
                let mean = ((gaussian.means[feature] - centre) / step).round() as i16;
                let unit = PRECISION_SCALE as f32 * step;
                let precision = (unit / gaussian.deviation(feature)).round().clamp(1.0, 255.0);
                pairs[index / BLOCK * width.div_ceil(2) + feature / 2][index % BLOCK * 2 + feature % 2] =
                    mean << 8 | precision as i16;
                // The deviation as quantised, so that the density still sums to one.
                cost += logf(unit / precision) + 0.5 * logf(std::f32::consts::TAU);
            }
            peaks[index] = (cost * COST_PER_NAT as f32).round() as i32;
        }
        self.pairs.extend(pairs);
        self.peaks.extend(peaks);
    }

    fn add_weights(&mut self, model: &Gaussians, senones: &[u16], stream: usize, blocks: usize) {
        let steps_per_nat = (COST_PER_NAT >> WEIGHT_SHIFT) as f32;
        for gaussian in 0..model.size {
            let cost =
                |&senone: &u16| (-log_weight(model, senone, stream, gaussian) * steps_per_nat).round() as u8;
            self.weights.extend(senones.iter().map(cost));
        }
        self.weights.resize(self.weights.len() + (blocks * BLOCK - model.size) * senones.len(), u8::MAX);
    }
}
