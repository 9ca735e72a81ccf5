//! A very small neural translator in integers, which says how likely it finds each word of a translation.
//!
//! Gated sums carry the source's words to their neighbours in both directions. The last few target words
//! then choose which source words to attend to (Bahdanau et al., 2015). As nothing older than those counts,
//! the translations of one sentence share most of the work.

use fearless_simd::prelude::*;
use fearless_simd::{i16x32, i32x16};
use zerocopy::{Immutable, IntoBytes};

use super::layout::{
    BLOCK_ROWS, CONTEXT, DISTANCE_COST, EMBEDDING, HIDDEN, HISTORY, NEIGHBOURS, UNIT_BITS, WEIGHT_BITS,
};
use super::math::exp_minus;
use super::output::{choose, class_count, dot, widen, word_choices};
use super::reading::Reading;
use crate::format::take;
use crate::kernel::VECTORS;
use crate::{Fixed, Result, dispatch};

const ONE: i32 = 1 << UNIT_BITS;
/// Shares of attention have this many bits, so that their sums over any source fit in 32.
const SHARE_BITS: u32 = 11;

/// What a network makes of one place in the source.
pub(super) type Memory = [i8; HIDDEN];

/// [`BLOCK_ROWS`] rows of a matrix, as pairs of columns.
type Block<const PAIRS: usize> = [[i8; 2 * BLOCK_ROWS]; PAIRS];
/// A layer has this many blocks, and a gated one twice as many.
const BLOCKS: usize = HIDDEN / BLOCK_ROWS;

/// One prediction for a network to make.
#[derive(Clone, Copy, PartialEq, IntoBytes, Immutable)]
#[repr(C)]
pub struct Step {
    /// The words before.
    pub history: [u16; HISTORY],
    /// The word to predict.
    pub word: u16,
    /// The place in the source that lies as far along, were the lengths as usual.
    pub focus: u16,
}

impl Step {
    /// The prediction of each word of a translation and of its end.
    pub fn all(target: Reading, length_ratio: Fixed) -> impl Iterator<Item = Self> {
        let ratio = length_ratio.0.max(1) as u32;
        (0..target.places()).map(move |place| Self {
            history: target.window(place, HISTORY),
            word: target.word(place),
            focus: ((((place as u32) << Fixed::FRACTION_BITS) + ratio / 2) / ratio) as u16,
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Network<'m> {
    embeddings: [&'m [[i8; EMBEDDING]]; 2],
    encoder: &'m [Block<{ NEIGHBOURS * EMBEDDING / 2 }>],
    decoder: &'m [Block<{ HISTORY * EMBEDDING / 2 }>],
    query: &'m [Block<{ HIDDEN / 2 }>],
    hidden: &'m [Block<{ CONTEXT / 2 }>],
    outputs: &'m [[i8; HIDDEN]],
}

/// Two parabolas that rise from -1 to 1, much as tanh does.
#[inline(always)]
fn squash(value: i32) -> i32 {
    let value = value.clamp(-2 * ONE, 2 * ONE);
    value - value * value.abs() / (4 * ONE)
}

/// The product of a block and some units. Going by columns spares each row a sum across a vector.
#[inline(always)]
fn multiply<V: Simd, const PAIRS: usize>(simd: V, block: &Block<PAIRS>, units: &[i16]) -> [i32; BLOCK_ROWS] {
    let mut sums = [1 << WEIGHT_BITS >> 1; BLOCK_ROWS];
    let columns = block.iter().zip(units.as_chunks::<2>().0);
    if VECTORS {
        let mut vectors = [i32x16::splat(simd, sums[0]); BLOCK_ROWS / 16];
        for (weights, &pair) in columns {
            let pair: i16x32<V> = i32x16::splat(simd, zerocopy::transmute!(pair)).bitcast();
            for (vector, weights) in vectors.iter_mut().zip(weights.as_chunks().0) {
                *vector += widen(simd, weights).pairwise_dot_product(pair);
            }
        }
        sums.as_chunks_mut::<16>().0.iter_mut().zip(vectors).for_each(
            #[inline(always)]
            |(sums, vector)| *sums = vector.into(),
        );
    } else {
        for (weights, pair) in columns {
            for (sum, weights) in sums.iter_mut().zip(weights.as_chunks::<2>().0) {
                *sum +=
                    i32::from(weights[0]) * i32::from(pair[0]) + i32::from(weights[1]) * i32::from(pair[1]);
            }
        }
    }
    sums.iter_mut().for_each(|sum| *sum >>= WEIGHT_BITS);
    sums
}

/// A layer's units, each of which is `finish` of its sum.
#[inline(always)]
fn layer<V: Simd, const PAIRS: usize>(
    simd: V,
    blocks: &[Block<PAIRS>],
    input: &[i16],
    finish: impl Fn(i32) -> i32,
) -> [i16; HIDDEN] {
    let mut units = [0; HIDDEN];
    for (units, block) in units.as_chunks_mut::<BLOCK_ROWS>().0.iter_mut().zip(blocks) {
        units.iter_mut().zip(multiply(simd, block, input)).for_each(|(unit, sum)| *unit = finish(sum) as i16);
    }
    units
}

/// Moves each unit of one block of a gated layer towards a new value, as far as its gate is open.
#[inline(always)]
fn gate<V: Simd, const PAIRS: usize>(
    simd: V,
    blocks: &[Block<PAIRS>],
    block: usize,
    input: &[i16],
    units: &mut [i16; BLOCK_ROWS],
) {
    let (gates, values) =
        (multiply(simd, &blocks[block], input), multiply(simd, &blocks[BLOCKS + block], input));
    for index in 0..BLOCK_ROWS {
        let gap = squash(values[index]) - i32::from(units[index]);
        units[index] += (((ONE + squash(gates[index])) * gap + ONE) >> (UNIT_BITS + 1)) as i16;
    }
}

impl<'m> Network<'m> {
    /// Views a network that knows so many words of each side.
    pub fn new(mut section: &'m [u8], words: [u16; 2]) -> Result<Self> {
        let [source, target] = words.map(usize::from);
        Ok(Self {
            embeddings: [take(&mut section, source)?, take(&mut section, target)?],
            encoder: take(&mut section, 2 * BLOCKS)?,
            decoder: take(&mut section, 2 * BLOCKS)?,
            query: take(&mut section, BLOCKS)?,
            hidden: take(&mut section, BLOCKS)?,
            outputs: take(&mut section, class_count(target) + target)?,
        })
    }

    #[inline(always)]
    fn embedding(&self, side: usize, word: u16) -> &[i8; EMBEDDING] {
        self.embeddings[side].get(usize::from(word)).unwrap_or(&[0; EMBEDDING])
    }

    #[inline(always)]
    fn embed<const N: usize>(&self, side: usize, words: &[u16]) -> [i16; N] {
        let mut units = [0; N];
        for (slot, &word) in units.as_chunks_mut().0.iter_mut().zip(words) {
            *slot = self.embedding(side, word).map(|value| i16::from(value) << (UNIT_BITS - WEIGHT_BITS));
        }
        units
    }

    /// Fills `memories`, one for each place of `source`. Half of the units run forwards, and half backwards.
    pub fn encode(&self, source: Reading, memories: &mut [Memory]) {
        let places = memories.len();
        dispatch!(simd => for block in 0..BLOCKS {
            let mut units = [0; BLOCK_ROWS];
            for step in 0..places {
                let place = if block == 0 { step } else { places - 1 - step };
                let window: [_; NEIGHBOURS] = source.window(place, NEIGHBOURS / 2);
                gate(simd, self.encoder, block, &self.embed::<{ NEIGHBOURS * EMBEDDING }>(0, &window), &mut units);
                let narrowed = units.map(|unit| ((unit + 2) >> (UNIT_BITS - WEIGHT_BITS)) as i8);
                memories[place].as_chunks_mut().0[block] = narrowed;
            }
        })
    }

    /// The log probability of a word, with 16 bits after the point.
    pub fn answer(&self, source: Reading, memories: &[Memory], step: &Step) -> i32 {
        dispatch!(simd => self.answer_with(simd, source, memories, step))
    }

    #[inline(always)]
    fn answer_with<V: Simd>(&self, simd: V, source: Reading, memories: &[Memory], step: &Step) -> i32 {
        let (history, mut context) = (self.embed::<{ HISTORY * EMBEDDING }>(1, &step.history), [0; CONTEXT]);
        let (state, mean) = context.split_at_mut(HIDDEN);
        for (block, units) in state.as_chunks_mut().0.iter_mut().enumerate() {
            gate(simd, self.decoder, block, &history, units);
        }
        let query = layer(simd, self.query, state, |sum| sum.clamp(-16 * ONE, 16 * ONE));
        self.attend(simd, source, memories, (&query, step.focus.into()), mean);
        let hidden = layer(simd, self.hidden, &context, squash);
        let [class, word] = word_choices(step.word, self.embeddings[1].len());
        choose(simd, self.outputs, &hidden, class).saturating_add(choose(simd, self.outputs, &hidden, word))
    }

    /// Sets `mean` to that of the memories and the embeddings, each counted by how well it suits the query.
    #[inline(always)]
    fn attend<V: Simd>(
        &self,
        simd: V,
        source: Reading,
        memories: &[Memory],
        (query, focus): (&[i16; HIDDEN], usize),
        mean: &mut [i16],
    ) {
        let (mut best, mut total, mut sums) = (i32::MIN, 0, [0i32; HIDDEN + EMBEDDING]);
        // Working each score out twice needs no room for them.
        for adding in [false, true] {
            for (place, memory) in memories.iter().enumerate() {
                let score = (dot(simd, memory, query) << (16 - UNIT_BITS - WEIGHT_BITS))
                    - DISTANCE_COST.0 * place.abs_diff(focus) as i32;
                best = best.max(score);
                let share =
                    if adding { (exp_minus(best.abs_diff(score)) >> (16 - SHARE_BITS)) as i32 } else { 0 };
                if share > 0 {
                    let (first, second) = sums.split_at_mut(HIDDEN);
                    first.iter_mut().zip(memory).for_each(|(sum, &value)| *sum += share * i32::from(value));
                    let embedding = self.embedding(0, source.word(place));
                    second
                        .iter_mut()
                        .zip(embedding)
                        .for_each(|(sum, &value)| *sum += share * i32::from(value));
                    total += share;
                }
            }
        }
        let inverse = i64::from((1 << 30) / total.max(1));
        for (mean, sum) in mean.iter_mut().zip(sums) {
            *mean = ((i64::from(sum) * inverse) >> (30 - UNIT_BITS + WEIGHT_BITS)) as i16;
        }
    }
}
