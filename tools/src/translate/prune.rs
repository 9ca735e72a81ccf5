//! Cuts phrases and n-grams together to a size in bytes.
//!
//! A pair is worth what the model would lose without it: how often it will be met, times how likely it is
//! to be chosen, times how much better it is than what shorter pairs can make of the same words.

use anyhow::Result;
use dunnock_core::Score;
use hashbrown::HashMap;
use rayon::prelude::*;

use super::extract::phrase_key;
use super::lms::PackedLms;
use super::pack::Ranked;
use super::{ClassModel, PhraseTable, Precision, System};
use crate::budget::largest_within;
use crate::lm::Pruner;
use crate::pack::Packer;

/// The n-grams that are kept for each pair.
const NGRAMS_PER_PAIR: f64 = 1.5;
const CLASS_NGRAMS_PER_PAIR: f64 = 0.6;
/// A pair seen once will be met this much less than once in as much new text.
const DISCOUNT: f32 = 0.8;
/// And one that was only guessed, this often.
const GUESSED: f32 = 0.005;
/// The gain of a pair that shorter ones cannot make, and the least gain of one that they can, in nats.
const GAINS: (f32, f32) = (10.0, 0.3);
/// A word's only translation saves it from being copied.
const FIRST_WORD_GAIN: f32 = 20.0;
/// A pair this many nats behind the best of its source is chosen a third as often.
const TEMPERATURE: f32 = 6.0;

impl System {
    /// The largest part of the system that packs into `budget` bytes, and its sections.
    pub fn within(&self, budget: usize, precision: Precision) -> Result<(Self, Packer)> {
        let lm = PackedLms::new(self, false)?;
        let (pairs, ngrams) = (self.by_worth(&lm)?, Pruner::new(&self.lm, |_| false));
        let classes = self.classes.as_ref().map(|model| (model, Pruner::new(&model.lm, |_| true)));
        let keep = |count: usize| {
            let table = self.table.subset(&pairs[..count.min(pairs.len())]);
            let mut used = vec![false; self.lm.words.len()];
            let targets = (0..table.len()).flat_map(|pair| table.target(pair));
            targets
                .filter_map(|&word| self.lm.words.id(table.target_words.word(word)))
                .for_each(|id| used[id as usize] = true);
            let classes = classes.as_ref().map(|(model, ngrams)| ClassModel {
                words: model.words.clone(),
                classes: model.classes.clone(),
                lm: ngrams.keep((count as f64 * CLASS_NGRAMS_PER_PAIR) as usize),
            });
            self.with_parts(table, ngrams.keep_for((count as f64 * NGRAMS_PER_PAIR) as usize, &used), classes)
        };
        let class_ngrams = self.classes.as_ref().map_or(0, |model| model.lm.count());
        let items = pairs.len().max(
            (self.lm.count() as f64 / NGRAMS_PER_PAIR).max(class_ngrams as f64 / CLASS_NGRAMS_PER_PAIR).ceil()
                as usize,
        );
        let item_bytes = if precision == Precision::Exact { 62.0 } else { 22.0 };
        let (count, packer) =
            largest_within(budget, items, item_bytes, |count| keep(count).to_packer(precision))?;
        Ok((keep(count), packer))
    }

    /// The pairs within the table limit, the most valuable for their size first.
    fn by_worth(&self, lm: &PackedLms) -> Result<Vec<u32>> {
        let (table, ranked) = (&self.table, self.rank(lm, 0..self.table.len() as u32)?);
        let (weights, map) = (self.weights(), self.feature_map());
        let nat = self.nat().to_f32().max(f32::MIN_POSITIVE);
        let phrase_penalty = weights.get(map.phrase_penalty as usize).copied().unwrap_or(0.0);
        let key = |ranked: &Ranked| {
            pair_key(table.source(ranked.pair as usize), table.target(ranked.pair as usize))
        };
        let scores: HashMap<u64, f32> =
            ranked.iter().map(|ranked| (key(ranked), ranked.own_score + phrase_penalty)).collect();
        let worth = |(index, this): (usize, &Ranked)| {
            let (pair, best) = (this.pair as usize, &ranked[index - this.rank as usize]);
            let gain = match composed_score(table, pair, &scores) {
                Some(composed) => {
                    ((this.own_score + phrase_penalty - composed) / nat).clamp(GAINS.1, GAINS.0)
                }
                None if this.rank == 0 && table.source(pair).len() == 1 => FIRST_WORD_GAIN,
                None => GAINS.0,
            };
            let chosen = libm::expf((this.total - best.total) / (nat * TEMPERATURE));
            let bytes = 8 + 2 * (table.source(pair).len() + table.target(pair).len());
            (!((table.count(pair) - DISCOUNT).max(GUESSED) * chosen * gain / bytes as f32).rank(), this.pair)
        };
        let mut order: Vec<(i32, u32)> = ranked.par_iter().enumerate().map(worth).collect();
        order.par_sort_unstable();
        Ok(order.into_iter().map(|(_, pair)| pair).collect())
    }
}

fn pair_key(source: &[u32], target: &[u32]) -> u64 {
    phrase_key(source).rotate_left(17).wrapping_mul(3) ^ phrase_key(target)
}

/// The best score of two shorter pairs that make this one in order.
fn composed_score(table: &PhraseTable, pair: usize, scores: &HashMap<u64, f32>) -> Option<f32> {
    let (source, target) = (table.source(pair), table.target(pair));
    let splits = (1..source.len()).flat_map(|left| {
        (left.saturating_sub(2).max(1)..target.len().min(left + 3)).map(move |right| (left, right))
    });
    let score = |source, target| scores.get(&pair_key(source, target));
    splits
        .filter_map(|(left, right)| {
            Some(score(&source[..left], &target[..right])? + score(&source[left..], &target[right..])?)
        })
        .reduce(f32::max)
}
