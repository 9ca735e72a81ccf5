//! Lets a wide-band model hear telephone speech.
//!
//! The filters above 4 kHz are empty in such audio, which would skew every cepstrum. So it gets fewer cepstra,
//! of the lower filters alone. Those are nearly a linear function of the usual ones, which moves each Gaussian too.

use super::FrontEnd;
use super::acoustic::Gaussians;
use super::matrix::{Matrix, product, solve, transpose};
use super::pack_mixtures::LEAST_VARIANCE;

const HIGHEST_HZ: f64 = 4000.0;
/// Summing variances as if cepstra were independent overstates them.
const NARROWING: f64 = 0.7;

/// The front end for narrow-band audio, and how its cepstra follow from the usual ones.
pub struct NarrowBand {
    pub front_end: FrontEnd,
    map: Matrix,
}

impl NarrowBand {
    /// There is none if the model is narrow-band itself, or if its streams do not hold whole sets of cepstra.
    pub fn new(wide: &FrontEnd, widths: &[usize]) -> Option<Self> {
        let (count, mut front_end) = (wide.cepstra as usize, wide.below(HIGHEST_HZ)?);
        let mut sets = wide.terms.chunks(count);
        let in_order =
            sets.all(|set| (0..).zip(set).all(|(at, term)| (term.cepstrum, term.kind) == (at, set[0].kind)));
        (in_order && wide.transform.is_empty() && widths.iter().all(|width| width % count == 0))
            .then_some(())?;
        // The model knows the spectrum only so finely, so fewer filters give fewer cepstra.
        front_end.cepstra = wide.cepstra * front_end.filters / wide.filters;
        front_end.terms.retain(|term| u32::from(term.cepstrum) < front_end.cepstra);
        front_end.check().ok()?;
        let cosines = |front_end: &FrontEnd| -> Matrix {
            let values: Vec<f64> = front_end.cosines().into_iter().map(f64::from).collect();
            transpose(&values.chunks(front_end.cepstra as usize).map(Vec::from).collect::<Matrix>())
        };
        let forward = cosines(wide);
        let spectra = transpose(&solve(&product(&forward, &transpose(&forward)), &forward));
        let map = product(&cosines(&front_end), &spectra[..front_end.filters as usize]);
        front_end.usual_mean = wide.usual_mean.get(..count).map_or(Vec::new(), |mean| apply(&map, mean));
        map.iter().flatten().all(|value| value.is_finite()).then_some(Self { front_end, map })
    }

    /// The Gaussians for its features.
    pub fn adapt(&self, wide: &Gaussians) -> Gaussians {
        let count = self.map[0].len();
        let squares: Matrix =
            self.map.iter().map(|row| row.iter().map(|value| value * value * NARROWING).collect()).collect();
        let each =
            |map: &Matrix, values: &[f32]| values.chunks(count).flat_map(|set| apply(map, set)).collect();
        // A Gaussian that training collapsed must stay so, to be left out.
        let live = |&variance: &f32| if variance > LEAST_VARIANCE { variance } else { 0.0 };
        Gaussians {
            widths: wide.widths.iter().map(|width| width / count * self.map.len()).collect(),
            size: wide.size,
            means: each(&self.map, &wide.means),
            variances: each(&squares, &wide.variances.iter().map(live).collect::<Vec<_>>()),
            codebook_of: wide.codebook_of.clone(),
            weights: wide.weights.clone(),
        }
    }
}

fn apply(map: &Matrix, values: &[f32]) -> Vec<f32> {
    map.iter()
        .map(|row| row.iter().zip(values).map(|(share, &value)| share * f64::from(value)).sum::<f64>() as f32)
        .collect()
}
