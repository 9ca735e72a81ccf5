//! Scoring only the senones that a small search asks for.
//!
//! A tied mixture sums just the few Gaussians of its codebook that are nearest. Those change slowly, so
//! the whole codebook need not be searched for them in every frame, and in between they alone are scored.

use fearless_simd::i32x16;
use fearless_simd::prelude::*;
use zerocopy::IntoBytes;

use super::{
    BLOCK, DEVIATION_SHIFT, LOG_ADD, MAX_DISTANCE, MAX_GAUSSIANS, Mixtures, Pair, SHORTLIST_BEAM,
    WEIGHT_STEP, gaussians, mix_own, to_steps, to_weight_steps,
};
use crate::kernel::VECTORS;
use crate::speech::search::Acoustics;
use crate::workspace::Arena;
use crate::{Fixed, Score, dispatch};

/// How many Gaussians of a stream are kept.
const NEAREST: usize = 6;
/// The total of a senone that has not been scored in this frame.
const UNSCORED: i16 = i16::MIN;
const INDEX_BITS: u32 = MAX_GAUSSIANS.ilog2();
const INDEX_MASK: u16 = (1 << INDEX_BITS) - 1;

/// The nearest Gaussians of one stream of a codebook, the best first.
#[derive(Clone, Copy)]
struct Nearest {
    /// The cost of the best, in weight steps.
    least: i16,
    /// For each, the steps by which it is behind, above its index.
    gaussians: [u16; NEAREST],
}

/// The frames since a codebook was scored, and since all of it was.
#[derive(Clone, Copy)]
struct Age {
    scored: u8,
    searched: u8,
}

const NEVER: Age = Age { scored: u8::MAX, searched: u8::MAX };

/// What is remembered of each codebook from frame to frame.
pub struct Codebooks<'w> {
    model: Mixtures<'w>,
    /// The features of one stream, in steps of a codebook's grid, and the cost of each of its Gaussians.
    steps: &'w mut [[i16; 2]],
    costs: &'w mut [[i32; BLOCK]],
    /// The frames between searches of a whole codebook.
    interval: u8,
    ages: &'w mut [Age],
    nearest: &'w mut [Nearest],
    /// The cost of each senone, in weight steps.
    totals: &'w mut [i16],
}

/// The scores of one feature vector.
pub struct OnDemand<'a, 'w, S> {
    codebooks: &'a mut Codebooks<'w>,
    features: &'a [Fixed],
    /// What is taken off each log-likelihood.
    pub base: S,
}

impl<S: Score> OnDemand<'_, '_, S> {
    /// Makes a senone's score at least `floor`.
    pub fn raise(&mut self, senone: u16, floor: S) {
        if self.score(senone) < floor
            && let Some(total) = self.codebooks.totals.get_mut(usize::from(senone))
        {
            *total = (floor.plus(self.base).to_fixed().0 / -WEIGHT_STEP) as i16;
        }
    }
}

impl<S: Score> Acoustics<S> for OnDemand<'_, '_, S> {
    #[inline(always)]
    fn score(&mut self, senone: u16) -> S {
        let total = match self.codebooks.totals.get(usize::from(senone)) {
            Some(&UNSCORED) => self.codebooks.total(senone.into(), self.features),
            total => total.copied().unwrap_or(0),
        };
        S::from_fixed(Fixed(-i32::from(total) * WEIGHT_STEP)).minus(self.base)
    }
}

impl<'w> Codebooks<'w> {
    /// Takes its arrays from `arena`. A whole codebook is searched at most once in `interval` frames.
    pub fn new(arena: &mut Arena<'w>, model: &Mixtures<'w>, interval: u8) -> Self {
        let (codebooks, widest) = (model.header.codebooks as usize, model.widest_pairs());
        let lists = if model.header.own_gaussians == 0 { codebooks * model.widths.len() } else { 0 };
        Self {
            model: *model,
            steps: arena.take(widest, [0; 2]),
            costs: arena.take(model.header.blocks as usize, [0; BLOCK]),
            interval,
            ages: arena.take(codebooks, NEVER),
            nearest: arena
                .take(lists, Nearest { least: 0, gaussians: core::array::from_fn(|index| index as u16) }),
            totals: arena.take(model.senones(), UNSCORED),
        }
    }

    /// Forgets the earlier frames.
    pub fn clear(&mut self) {
        self.ages.fill(NEVER);
    }

    /// Starts on the next frame.
    pub fn on_demand<'a, S: Score>(&'a mut self, features: &'a [Fixed]) -> OnDemand<'a, 'w, S> {
        self.totals.fill(UNSCORED);
        for age in &mut *self.ages {
            *age = Age { scored: age.scored.saturating_add(1), searched: age.searched.saturating_add(1) };
        }
        OnDemand { codebooks: self, features, base: S::ZERO }
    }

    #[inline(never)]
    fn total(&mut self, senone: usize, features: &[Fixed]) -> i16 {
        let codebook = self.model.first_senones.partition_point(|&first| first as usize <= senone) - 1;
        if self.ages[codebook].scored > 0 {
            dispatch!(simd => self.score_codebook(simd, codebook, features));
        }
        if self.model.header.own_gaussians == 0 {
            self.totals[senone] = self.mix(codebook, senone);
        }
        self.totals[senone]
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn mix(&self, codebook: usize, senone: usize) -> i16 {
        let (model, senones, streams) =
            (&self.model, self.model.senones_of(codebook), self.model.widths.len());
        let mut total = 0i16;
        for (stream, nearest) in self.nearest[codebook * streams..][..streams].iter().enumerate() {
            let weights = &model.weights[model.first_weight(&senones, stream) + senone - senones.start..];
            let mut sum = i32::from(i16::MAX);
            for &gaussian in nearest
                .gaussians
                .iter()
                .take_while(|&&gaussian| gaussian >> INDEX_BITS < SHORTLIST_BEAM.into())
            {
                let cost = i32::from(weights[usize::from(gaussian & INDEX_MASK) * senones.len()])
                    + i32::from(gaussian >> INDEX_BITS);
                sum = sum.min(cost) - i32::from(LOG_ADD[(sum.abs_diff(cost) as usize / 2).min(15)]);
            }
            total = total.saturating_add(nearest.least).saturating_add(sum as i16);
        }
        total
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn score_codebook<V: Simd>(&mut self, simd: V, codebook: usize, features: &[Fixed]) {
        let (model, age) = (&self.model, &mut self.ages[codebook]);
        let search = age.searched >= self.interval;
        *age = Age { scored: 0, searched: if search { 0 } else { age.searched } };
        if model.header.own_gaussians > 0 {
            self.totals[model.senones_of(codebook)].fill(0);
        }
        for (index, stream) in model.streams(codebook, features).enumerate() {
            let steps = &mut self.steps[..stream.grids.len()];
            to_steps(stream.features, stream.grids.as_flattened(), steps.as_flattened_mut());
            if model.header.own_gaussians > 0 || search && VECTORS {
                gaussians::<V, true>(simd, steps, stream.pairs, stream.peaks, self.costs);
            }
            if model.header.own_gaussians > 0 {
                mix_own(self.costs, model.header.own_gaussians, &mut self.totals[model.senones_of(codebook)]);
                continue;
            }
            let nearest = &mut self.nearest[codebook * model.widths.len() + index];
            let mut ranking = Ranking([(i32::MAX, u16::MAX); NEAREST]);
            // The last nearest come first even in a search, where they let most others be given up early.
            for gaussian in nearest.gaussians.map(|gaussian| gaussian & INDEX_MASK) {
                let (block, lane) = (usize::from(gaussian) / BLOCK, usize::from(gaussian) % BLOCK);
                let pairs = &stream.pairs[block * steps.len()..];
                let cost = if search && VECTORS {
                    self.costs[block][lane]
                } else {
                    cost(steps, pairs, lane, stream.peaks[block][lane], i32::MAX)
                };
                ranking.offer(cost, gaussian);
            }
            if search && VECTORS {
                ranking.scan(simd, self.costs);
            } else if search {
                ranking.search(steps, stream.pairs, stream.peaks);
            }
            *nearest = ranking.to_nearest();
        }
    }
}

/// The least costs so far, with their Gaussians. Of equals the first wins, so the order of offers does not matter.
struct Ranking([(i32, u16); NEAREST]);

impl Ranking {
    #[inline(always)]
    fn bound(&self) -> i32 {
        self.0[NEAREST - 1].0
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn offer(&mut self, cost: i32, gaussian: u16) {
        if (cost, gaussian) < self.0[NEAREST - 1] && self.0.iter().all(|other| other.1 != gaussian) {
            let mut place = NEAREST - 1;
            while place > 0 && (cost, gaussian) < self.0[place - 1] {
                self.0[place] = self.0[place - 1];
                place -= 1;
            }
            self.0[place] = (cost, gaussian);
        }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn scan<V: Simd>(&mut self, simd: V, costs: &[[i32; BLOCK]]) {
        for (block, costs) in costs.iter().enumerate() {
            let mut near = i32x16::load_array_ref(simd, costs).simd_le(self.bound()).to_bitmask();
            while near != 0 {
                let lane = near.trailing_zeros() as usize % BLOCK;
                self.offer(costs[lane], (block * BLOCK + lane) as u16);
                near &= near - 1;
            }
        }
    }

    /// The same without vectors, where it pays to stop summing a cost once it is too high.
    #[inline(never)]
    fn search(&mut self, steps: &[[i16; 2]], pairs: &[Pair], peaks: &[[i32; BLOCK]]) {
        for (block, (pairs, peaks)) in pairs.chunks_exact(steps.len()).zip(peaks).enumerate() {
            for (lane, &peak) in peaks.iter().enumerate() {
                let cost = cost(steps, pairs, lane, peak, self.bound());
                if cost <= self.bound() {
                    self.offer(cost, (block * BLOCK + lane) as u16);
                }
            }
        }
    }

    #[inline(always)]
    fn to_nearest(&self) -> Nearest {
        let least = to_weight_steps(self.0[0].0);
        let behind = |cost| (to_weight_steps(cost) - least).min(SHORTLIST_BEAM.into()) as u16;
        Nearest { least, gaussians: self.0.map(|(cost, gaussian)| behind(cost) << INDEX_BITS | gaussian) }
    }
}

/// The cost of one Gaussian of a block, as [`gaussians`] gives it, or else some cost past `bound`.
#[cfg_attr(not(target_os = "none"), inline(always))]
fn cost(steps: &[[i16; 2]], pairs: &[Pair], lane: usize, peak: i32, bound: i32) -> i32 {
    let square = |step: i16, precision: u8, mean: u8| {
        let distance = (i32::from(step) - i32::from(mean as i8))
            .clamp((-MAX_DISTANCE).into(), (MAX_DISTANCE - 1).into());
        let deviation = (distance * i32::from(precision)) >> DEVIATION_SHIFT;
        deviation * deviation
    };
    let mut sum = peak;
    for (step, pair) in steps.iter().zip(pairs) {
        let bytes = &pair.as_bytes().as_chunks::<4>().0[lane % BLOCK];
        sum = sum
            .wrapping_add(square(step[0], bytes[0], bytes[1]))
            .wrapping_add(square(step[1], bytes[2], bytes[3]));
        if sum > bound {
            break;
        }
    }
    sum
}
