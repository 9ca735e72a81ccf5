//! Gaussian mixtures on 8-bit parameters. The arithmetic is integer for every score type.
//!
//! Gaussians come in codebooks, and a codebook has its own for each stream of features. In a tied
//! model, the senones of a codebook all mix its Gaussians, with their own weights. In a continuous one,
//! each has a run of the Gaussians to itself, and the weights are part of their costs.

mod on_demand;

use core::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{i16x32, i32x16, u8x16, u8x64};
pub use on_demand::{Codebooks, OnDemand};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::error::valid;
use crate::format::take;
use crate::workspace::Arena;
use crate::{Fixed, Result, Score, dispatch};

/// Gaussians are stored and scored in blocks of this many.
pub const BLOCK: usize = 16;
/// The most Gaussians in a stream of a codebook.
pub const MAX_GAUSSIANS: usize = 1024;
/// The most senones.
pub const MAX_SENONES: usize = 1 << 16;
/// A cost counts this many to the nat. It is a negated logarithm.
pub const COST_PER_NAT: i32 = 1 << 13;
/// A mixture weight counts steps of 2<sup>this</sup> in cost: an eighth of a nat.
pub const WEIGHT_SHIFT: u32 = 10;
/// A precision is this number over the standard deviation, in steps of the grid.
pub const PRECISION_SCALE: i32 = 512;
/// A feature counts as no more than this many steps from a mean.
pub const MAX_DISTANCE: i16 = 128;
/// The weights are followed by this many bytes, so that a vector may be loaded from any of them.
pub const WEIGHT_PADDING: usize = 64;

/// A Gaussian this many weight steps behind the best of its codebook is left out of the mixtures.
const SHORTLIST_BEAM: u8 = 40;
/// Deviations are scaled to 64 for one sigma, so that a square is a cost, and their sum fits.
const DEVIATION_SHIFT: u32 = (PRECISION_SCALE / 64).ilog2();
/// A step of weight as a [`Fixed`].
const WEIGHT_STEP: i32 = Fixed::ONE.0 / (COST_PER_NAT >> WEIGHT_SHIFT);
/// Mixtures are summed in this many chains, since each step must wait for the last.
const CHAINS: usize = 4;
/// What adding a second probability takes off a cost, by half their difference, in weight steps.
const LOG_ADD: [u8; 16] = [5, 4, 4, 3, 2, 2, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0];

/// The start of the section. The arrays of [`Mixtures`] follow, in the order of its fields.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Header {
    /// The number of codebooks.
    pub codebooks: u32,
    /// The number of streams.
    pub streams: u32,
    /// The blocks in a stream of a codebook.
    pub blocks: u32,
    /// The Gaussians that each senone has to itself, or zero in a tied model.
    pub own_gaussians: u32,
}

/// The grid on which the means of one codebook lie, for one feature.
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Grid {
    /// The value at step zero.
    pub centre: Fixed,
    /// Steps to a unit of the feature.
    pub scale: Fixed,
}

/// Two features of a block of Gaussians, in turn. Each value has the mean in its high byte and the
/// precision in its low one.
pub type Pair = [i16; 2 * BLOCK];

/// A view of the section.
#[derive(Clone, Copy)]
pub struct Mixtures<'m> {
    header: Header,
    /// The features in each stream.
    widths: &'m [u32],
    /// The first senone of each codebook, and then the number of senones.
    first_senones: &'m [u32],
    /// By codebook, stream and pair of features. An odd stream is padded.
    grids: &'m [[Grid; 2]],
    /// The cost of each Gaussian at its mean, by codebook, stream and block.
    peaks: &'m [[i32; BLOCK]],
    /// By codebook, stream, block and pair of features.
    pairs: &'m [Pair],
    /// By codebook, stream, Gaussian and senone.
    weights: &'m [u8],
}

impl<'m> Mixtures<'m> {
    /// The arrays from `peaks` on start at a multiple of this within the section.
    pub const ALIGNMENT: usize = 64;

    /// Checks the section's sizes, for vectors of `features` values.
    pub fn new(section: &'m [u8], features: usize) -> Result<Self> {
        Self::with_weights(section, features, None)
    }

    /// The same senones with other Gaussians, from a section that has no weights.
    pub fn adapted(&self, section: &'m [u8], features: usize) -> Result<Self> {
        Self::with_weights(section, features, Some(self.weights))
    }

    fn with_weights(section: &'m [u8], features: usize, shared: Option<&'m [u8]>) -> Result<Self> {
        let bytes = &mut { section };
        let header = take::<Header>(bytes, 1)?[0];
        let (codebooks, streams, blocks) =
            (header.codebooks as usize, header.streams as usize, header.blocks as usize);
        valid((1..=MAX_SENONES).contains(&codebooks) && (1..=MAX_GAUSSIANS / BLOCK).contains(&blocks))?;
        let widths: &[u32] = take(bytes, streams)?;
        valid(
            widths.iter().map(|&width| u64::from(width)).sum::<u64>() == features as u64
                && !widths.contains(&0),
        )?;
        let first_senones: &[u32] = take(bytes, codebooks + 1)?;
        let senones = first_senones[codebooks] as usize;
        valid(first_senones[0] == 0 && first_senones.is_sorted() && senones <= MAX_SENONES)?;
        let pairs = codebooks * widths.iter().map(|width| width.div_ceil(2) as usize).sum::<usize>();
        let grids = take(bytes, pairs)?;
        take::<u8>(bytes, (section.len() - bytes.len()).wrapping_neg() % Self::ALIGNMENT)?;
        let (peaks, pairs) = (take(bytes, codebooks * streams * blocks)?, take(bytes, pairs * blocks)?);
        let weights = (senones * streams).saturating_mul(blocks * BLOCK).saturating_add(WEIGHT_PADDING);
        let weights =
            take(&mut shared.unwrap_or(bytes), if header.own_gaussians == 0 { weights } else { 0 })?;
        Ok(Self { header, widths, first_senones, grids, peaks, pairs, weights })
    }

    /// The number of senones.
    pub fn senones(&self) -> usize {
        self.first_senones[self.header.codebooks as usize] as usize
    }

    #[inline(always)]
    fn gaussians(&self) -> usize {
        self.header.blocks as usize * BLOCK
    }

    fn widest_pairs(&self) -> usize {
        self.widths.iter().max().map_or(0, |width| width.div_ceil(2) as usize)
    }

    #[inline(always)]
    fn senones_of(&self, codebook: usize) -> Range<usize> {
        self.first_senones[codebook] as usize..self.first_senones[codebook + 1] as usize
    }

    /// Where the weights of a codebook's `senones` start for one stream.
    #[inline(always)]
    fn first_weight(&self, senones: &Range<usize>, stream: usize) -> usize {
        (senones.start * self.widths.len() + stream * senones.len()) * self.gaussians()
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn streams<'a>(&'a self, codebook: usize, mut features: &'a [Fixed]) -> impl Iterator<Item = Stream<'a>> {
        let blocks = self.header.blocks as usize;
        let mut pair = codebook * (self.grids.len() / self.header.codebooks as usize);
        (codebook * self.widths.len()..).zip(self.widths).map(move |(index, &width)| {
            let (grids, pairs) =
                (&self.grids[pair..][..width.div_ceil(2) as usize], &self.pairs[pair * blocks..]);
            let stream = Stream { features, grids, pairs, peaks: &self.peaks[index * blocks..][..blocks] };
            (features, pair) = (features.get(width as usize..).unwrap_or_default(), pair + grids.len());
            stream
        })
    }
}

/// One stream of a codebook. Its `features` and `pairs` run on into those of the next.
struct Stream<'a> {
    features: &'a [Fixed],
    grids: &'a [[Grid; 2]],
    pairs: &'a [Pair],
    peaks: &'a [[i32; BLOCK]],
}

/// A Gaussian on the shortlist.
#[derive(Clone, Copy, Default)]
struct Listed {
    /// Where its weights start.
    row: u32,
    /// How far behind the best it is, in each byte, which is the quickest form to fill a vector from.
    behind: u32,
}

/// Scores the senones of one feature vector after another.
pub struct MixtureScorer<'w, S> {
    model: Mixtures<'w>,
    /// The features of one stream, in steps of a codebook's grid.
    steps: &'w mut [[i16; 2]],
    /// The cost of each Gaussian of that stream, and the same in weight steps behind the best.
    costs: &'w mut [[i32; BLOCK]],
    behind: &'w mut [u8],
    shortlist: &'w mut [Listed],
    /// The cost of each senone, in weight steps.
    totals: &'w mut [i16],
    scores: &'w mut [S],
}

impl<'w, S: Score> MixtureScorer<'w, S> {
    /// Takes its arrays from `arena`.
    pub fn new(arena: &mut Arena<'w>, model: &Mixtures<'w>) -> Self {
        Self {
            model: *model,
            steps: arena.take(model.widest_pairs(), [0; 2]),
            costs: arena.take(model.header.blocks as usize, [0; BLOCK]),
            behind: arena.take(model.gaussians().next_multiple_of(64), u8::MAX),
            shortlist: arena.take(model.gaussians(), Listed::default()),
            totals: arena.take(model.senones() + WEIGHT_PADDING, 0),
            scores: arena.take(model.senones(), S::ZERO),
        }
    }

    /// The log-likelihood of the best senone, and that of each senone less the best.
    pub fn score(&mut self, features: &[Fixed]) -> (S, &[S]) {
        let best = dispatch!(simd => self.score_all(simd, features));
        (best, self.scores)
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn score_all<V: Simd>(&mut self, simd: V, features: &[Fixed]) -> S {
        self.totals.fill(0);
        for codebook in 0..self.model.header.codebooks as usize {
            self.score_codebook(simd, codebook, features);
        }
        let totals = &self.totals[..self.scores.len()];
        let least = totals.iter().fold(i16::MAX, |least, &total| least.min(total));
        let score = |steps: i32| S::from_fixed(Fixed(-steps * WEIGHT_STEP));
        for (slot, &total) in self.scores.iter_mut().zip(totals) {
            *slot = score(i32::from(total) - i32::from(least));
        }
        score(least.into())
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn score_codebook<V: Simd>(&mut self, simd: V, codebook: usize, features: &[Fixed]) {
        let model = self.model;
        let senones = model.senones_of(codebook);
        for (index, stream) in model.streams(codebook, features).enumerate() {
            let steps = &mut self.steps[..stream.grids.len()];
            to_steps(stream.features, stream.grids.as_flattened(), steps.as_flattened_mut());
            let least = gaussians::<V, false>(simd, steps, stream.pairs, stream.peaks, self.costs);
            if model.header.own_gaussians == 0 {
                self.mix_tied(
                    simd,
                    least,
                    &model.weights[model.first_weight(&senones, index)..],
                    senones.clone(),
                );
            } else {
                mix_own(self.costs, model.header.own_gaussians, &mut self.totals[senones.clone()]);
            }
        }
    }

    /// Mixes the Gaussians that matter, for a vector of senones at a time.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn mix_tied<V: Simd>(&mut self, simd: V, least: i32, weights: &[u8], senones: Range<usize>) {
        let (lanes, count, base) = (V::u8s::LEN, senones.len(), to_weight_steps(least));
        let listed = self.make_shortlist(simd, least, count);
        for first in (0..count).step_by(lanes) {
            let mut chains = [V::u8s::splat(simd, u8::MAX); CHAINS];
            // One clamp for each row costs less than two checks of its bounds.
            let weights = &weights[first..];
            let Some(last_row) = weights.len().checked_sub(lanes) else { return };
            for gaussians in self.shortlist[..listed].as_chunks::<CHAINS>().0 {
                for (chain, gaussian) in chains.iter_mut().zip(gaussians) {
                    let row = &weights[last_row.min(gaussian.row as usize)..][..lanes];
                    let behind: V::u8s = V::u32s::splat(simd, gaussian.behind).bitcast();
                    *chain = log_add(simd, *chain, V::u8s::from_slice(simd, row).saturating_add(behind));
                }
            }
            let [a, b, c, d] = chains;
            let mixed = log_add(simd, log_add(simd, a, b), log_add(simd, c, d));
            add_costs(simd, mixed, base, &mut self.totals[senones.start + first..][..lanes], count - first);
        }
    }

    /// Gives the length of the shortlist, which is padded to fill every chain.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn make_shortlist<V: Simd>(&mut self, simd: V, least: i32, senones: usize) -> usize {
        for (behind, &cost) in self.behind.iter_mut().zip(self.costs.as_flattened()) {
            let rounded =
                cost.wrapping_sub(least).wrapping_add(1 << (WEIGHT_SHIFT - 1)) as u32 >> WEIGHT_SHIFT;
            *behind = rounded.min(u8::MAX.into()) as u8;
        }
        let mut listed = 0;
        for (index, behind) in self.behind.as_chunks::<64>().0.iter().enumerate() {
            let mut near = u8x64::load_array_ref(simd, behind).simd_lt(SHORTLIST_BEAM).to_bitmask();
            while near != 0 {
                let lane = near.trailing_zeros() as usize % 64;
                let row = ((index * 64 + lane) * senones) as u32;
                self.shortlist[listed] = Listed { row, behind: u32::from_ne_bytes([behind[lane]; 4]) };
                listed += 1;
                near &= near - 1;
            }
        }
        let padded = listed.next_multiple_of(CHAINS);
        self.shortlist[listed..padded].fill(Listed { row: 0, behind: u32::MAX });
        padded
    }
}

/// Adds `base` and a cost to each of the first `used` totals. There is a total for each lane.
#[cfg_attr(not(target_os = "none"), inline(always))]
fn add_costs<V: Simd>(simd: V, costs: V::u8s, base: i16, totals: &mut [i16], used: usize) {
    let (half, halves) = (V::i16s::LEN, <[V::u16s; 2]>::from(costs.widen()));
    let mut lanes = V::i16s::from_fn(simd, |lane| lane as i16);
    for (totals, costs) in totals.chunks_exact_mut(half).zip(halves) {
        let costs = costs.bitcast::<V::i16s>() + base;
        let added = lanes.simd_lt(used.min(2 * half) as i16).select(costs, V::i16s::splat(simd, 0));
        V::i16s::from_slice(simd, totals).saturating_add(added).store_slice(totals);
        lanes += half as i16;
    }
}

#[inline(always)]
fn log_add<V: Simd>(simd: V, a: V::u8s, b: V::u8s) -> V::u8s {
    let table = V::u8s::block_splat(u8x16::load_array(simd, LOG_ADD));
    let (low, high) = (a.min(b), a.max(b));
    // Few processors shift bytes. With the low bits clear, a shift of pairs does the same.
    let halved = ((high - low).min(31) & 30).bitcast::<V::u16s>() >> 1;
    low.saturating_sub(table.swizzle_dyn_within_blocks(halved.to_bytes()))
}

#[inline(always)]
fn to_steps(features: &[Fixed], grids: &[Grid], steps: &mut [i16]) {
    for ((step, feature), grid) in steps.iter_mut().zip(features).zip(grids) {
        let scaled = i64::from(feature.0.wrapping_sub(grid.centre.0)) * i64::from(grid.scale.0);
        *step = (((scaled + (1 << 31)) >> 32) as i32).clamp(-1024, 1024) as i16;
    }
}

/// Fills `costs`, and gives the least. A `SIGNED` distance rounds a little differently, and is quicker without vectors.
#[cfg_attr(not(target_os = "none"), inline(always))]
fn gaussians<V: Simd, const SIGNED: bool>(
    simd: V,
    steps: &[[i16; 2]],
    pairs: &[Pair],
    peaks: &[[i32; BLOCK]],
    costs: &mut [[i32; BLOCK]],
) -> i32 {
    let mut least = i32x16::splat(simd, i32::MAX);
    for ((costs, peaks), pairs) in costs.iter_mut().zip(peaks).zip(pairs.chunks_exact(steps.len())) {
        let mut sums = i32x16::load_array_ref(simd, peaks);
        for (step, pair) in steps.iter().zip(pairs) {
            let both: i32 = zerocopy::transmute!(*step);
            let features: i16x32<V> = i32x16::splat(simd, both).bitcast();
            let pair = i16x32::load_array_ref(simd, pair);
            let distance = features - (pair >> 8);
            let distance = if SIGNED {
                distance.max(-MAX_DISTANCE).min(MAX_DISTANCE - 1)
            } else {
                distance.abs().min(MAX_DISTANCE)
            };
            let deviation = (distance * (pair & 0xff)) >> DEVIATION_SHIFT;
            sums += simd.pairwise_dot_product_i16x32(deviation, deviation);
        }
        sums.store_array(costs);
        least = least.min(sums);
    }
    least.reduce_min()
}

#[inline(always)]
fn to_weight_steps(cost: i32) -> i16 {
    (((cost >> (WEIGHT_SHIFT - 1)) + 1) >> 1).clamp(-16000, 16000) as i16
}

/// Adds to the total of each senone of a continuous model the mixture of its own run of Gaussians.
#[inline(always)]
fn mix_own(costs: &mut [[i32; BLOCK]], size: u32, totals: &mut [i16]) {
    for (total, run) in totals.iter_mut().zip(costs.as_flattened_mut().chunks_mut(size as usize)) {
        *total = total.saturating_add(mix_run(run));
    }
}

/// Sums in pairs, so that small terms add up before they are rounded away beside a large one.
#[cfg_attr(not(target_os = "none"), inline(always))]
fn mix_run(mut costs: &mut [i32]) -> i16 {
    costs.iter_mut().for_each(|cost| *cost = to_weight_steps(*cost).into());
    while costs.len() > 1 {
        let (kept, folded) = costs.split_at_mut(costs.len().div_ceil(2));
        for (a, &b) in kept.iter_mut().zip(&*folded) {
            *a = b.min(*a) - i32::from(LOG_ADD[(a.abs_diff(b) as usize / 2).min(15)]);
        }
        costs = kept;
    }
    costs[0] as i16
}
