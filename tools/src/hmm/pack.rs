//! Writes the layout of [`dunnock_core::hmm::layout`].

use anyhow::Result;
use dunnock_core::Fixed;
use dunnock_core::hmm::layout::{self, COMPONENT, Emitter, GAUSSIAN_LANES, Header, Table};
use dunnock_core::hmm::{LogScore, Transition};

use super::gaussian::Whitened;
use super::{Definition, Emissions, Mixtures, Transitions};
use crate::io::ModelFile;
use crate::pack::Packer;
use crate::words::Words;

fn score<S: LogScore>(probability: f64) -> S {
    S::from_likelihood(libm::log(probability.min(1.0)) as f32)
}

impl Definition {
    /// The packed model.
    pub fn pack(&self) -> Result<ModelFile> {
        self.check()?;
        let mut packer = Packer::default();
        let dense = matches!(self.transitions, Transitions::Dense(_)).into();
        let mut header = Header { states: self.states.len() as u32, dense, ..Header::default() };
        let mut names = Words::default();
        let state_names: Vec<u32> = self.states.iter().map(|name| names.add(name)).collect();
        packer.add(COMPONENT, layout::STATE_NAMES, &state_names[..]);
        packer.add_bytes(COMPONENT, layout::NAMES, names.pack()?);
        self.pack_transitions::<f32>(&mut packer, |p| p as f32);
        self.pack_transitions::<Fixed>(&mut packer, |p| (p.min(1.0) * f64::from(1u32 << 31)).round() as u32);
        match &self.emissions {
            Emissions::Supplied => {}
            Emissions::Discrete(symbols, emitters) => {
                header.symbols = symbols.len() as u32;
                pack_discrete(&mut packer, symbols, emitters)?;
            }
            Emissions::Gaussian(mixtures) => {
                (header.dimensions, header.mixtures) =
                    (mixtures.dimensions as u32, mixtures.per_state as u32);
                header.full_covariance = mixtures.full.into();
                let (whitened, exponents) = (mixtures.whiten()?, exponents(mixtures));
                packer.add(COMPONENT, layout::EXPONENTS, &exponents[..]);
                pack_gaussians::<f32>(&mut packer, &whitened, &vec![0; exponents.len()]);
                pack_gaussians::<Fixed>(&mut packer, &whitened, &exponents);
            }
        }
        packer.add(COMPONENT, layout::HEADER, &header);
        packer.finish()
    }

    fn pack_transitions<S: LogScore>(&self, packer: &mut Packer, weight: fn(f64) -> S::Weight) {
        for (table, probabilities) in [(Table::START, &self.start), (Table::END, &self.end)] {
            let scores: Vec<S> = probabilities.iter().map(|&p| score(p)).collect();
            packer.add(COMPONENT, table.tag::<S>(), &scores[..]);
        }
        if let Transitions::Sparse(arcs) = &self.transitions {
            let arcs: Vec<Transition<S>> =
                arcs.iter().map(|&(from, to, p)| Transition { from, to, score: score(p) }).collect();
            return packer.add(COMPONENT, Table::ARCS.tag::<S>(), &arcs[..]);
        }
        let (states, stride) = (self.states.len(), layout::stride(self.states.len()));
        let (mut panels, mut weights) = (vec![S::FLOOR; stride * stride], vec![weight(0.0); stride * stride]);
        let mut ranges = vec![(1.0f64, 0.0f64); states];
        for (from, to, p) in self.arcs().map(|(from, to, p)| (from as usize, to as usize, p)) {
            panels[layout::panel_index(states, from, to)] = score(p);
            weights[from * stride + to] = weight(p);
            ranges[to] = (ranges[to].0.min(p), ranges[to].1.max(p));
        }
        let widest = ranges.iter().map(|(low, high)| libm::log(high / low)).fold(0.0, f64::max);
        packer.add(COMPONENT, Table::PANELS.tag::<S>(), &panels[..]);
        packer.add(COMPONENT, Table::WEIGHTS.tag::<S>(), &weights[..]);
        // The margin covers rounding.
        packer.add(COMPONENT, Table::SPREAD.tag::<S>(), &S::from_f32(widest as f32 + 0.01));
    }
}

fn pack_discrete(packer: &mut Packer, symbols: &Words, emitters: &[Vec<(u32, f64)>]) -> Result<()> {
    let (mut starts, mut entries) = (vec![0], Vec::new());
    for emitters in emitters {
        entries.extend(emitters.iter().map(|&(state, p)| Emitter { state, score: score(p) }));
        starts.push(u32::try_from(entries.len())?);
    }
    packer.add_bytes(COMPONENT, layout::SYMBOLS, symbols.pack()?);
    packer.add(COMPONENT, layout::EMITTER_STARTS, &starts[..]);
    packer.add(COMPONENT, layout::EMITTERS, &entries[..]);
    Ok(())
}

/// Scales each dimension so that its typical deviation is near one, where a value and its whitening factor
/// both keep their digits, unless its furthest values would then leave the range of fixed point.
fn exponents(mixtures: &Mixtures) -> Vec<i32> {
    let exponent = |dimension| {
        let (mut typical, mut furthest) = (0.0, 0.0f64);
        for gaussian in &mixtures.gaussians {
            let deviation = mixtures.variance(gaussian, dimension).sqrt();
            typical += libm::log2(deviation) / mixtures.gaussians.len() as f64;
            furthest = furthest.max(gaussian.mean[dimension].abs() + 32.0 * deviation);
        }
        (-typical).min(14.0 - libm::log2(furthest)).floor() as i32
    };
    (0..mixtures.dimensions).map(exponent).collect()
}

fn pack_gaussians<S: LogScore>(packer: &mut Packer, gaussians: &[Whitened], exponents: &[i32]) {
    let values = |gaussian: &Whitened| -> Vec<S> {
        let mean = gaussian.mean.iter().zip(exponents).map(|(&mean, &exponent)| libm::scalbn(mean, exponent));
        let factors =
            gaussian.rows.iter().flatten().map(|&(at, factor)| libm::scalbn(factor, -exponents[at]));
        [gaussian.constant]
            .into_iter()
            .chain(mean)
            .chain(factors)
            .map(|value| S::from_f32(value as f32))
            .collect()
    };
    let mut table: Vec<[S; GAUSSIAN_LANES]> = Vec::new();
    for block in gaussians.chunks(GAUSSIAN_LANES) {
        let lanes: Vec<Vec<S>> = block.iter().map(values).collect();
        table.extend(
            (0..lanes[0].len())
                .map(|at| std::array::from_fn(|lane| lanes.get(lane).map_or(S::ZERO, |l| l[at]))),
        );
    }
    packer.add(COMPONENT, Table::GAUSSIANS.tag::<S>(), &table[..]);
}
