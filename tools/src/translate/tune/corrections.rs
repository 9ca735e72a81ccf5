//! Corrects the scores of phrase pairs by what they do to the translations of unseen sentences.
//!
//! Counts cannot show that a pair tends to drop a word, or to choose the wrong tense. So each pair of words
//! within a phrase pair gets a weight, as do its edges and its shape, and these are trained for expected BLEU
//! (Auli et al., 2014). They are summed into one more score of the pair, and cost the decoder nothing.

use anyhow::Result;
use dunnock_core::Score;
use dunnock_core::text::split_words;
use dunnock_core::translate::layout::GAP;
use hashbrown::HashMap;
use rayon::prelude::*;

use super::smooth::pulls;
use super::usable_pairs;
use crate::eval::bleu::{Bleu, Statistics};
use crate::io::{Lines, ModelFile, progress_bar};
use crate::sentences::Sentences;
use crate::translate::estimate::CORRECTION;
use crate::translate::extract::phrase_key;
use crate::translate::lms::PackedLms;
use crate::translate::nbest::map_lists;
use crate::translate::{Precision, System, Translation};

const NBEST: usize = 20;
/// Sentences are translated this many at a time.
const BATCH: usize = 512;
/// Features share weights by their hashes, of this many bits.
const SLOT_BITS: u32 = 21;
const STEPS: usize = 15;
const RATE: f32 = 0.15;
/// How hard each weight is drawn towards zero.
const DECAY: f32 = 0.8;

/// A weight for each feature, in nats of the n-gram model.
pub struct Corrections(Vec<f32>);

/// Lists end to end. Many small vectors would leave the heap in pieces just when memory is scarcest.
#[derive(Default)]
struct Rows<T> {
    items: Vec<T>,
    ends: Vec<usize>,
}

impl<T> Rows<T> {
    fn end_row(&mut self) {
        self.ends.push(self.items.len());
    }

    fn iter(&self) -> impl Iterator<Item = &[T]> + Clone {
        [&0].into_iter().chain(&self.ends).zip(&self.ends).map(|(&start, &end)| &self.items[start..end])
    }
}

/// The N-best lists to learn from.
#[derive(Default)]
struct Lists {
    /// For each sentence, those of its translations.
    statistics: Rows<Statistics>,
    /// For each translation, its score in nats and its pairs.
    scores: Vec<f32>,
    uses: Rows<u32>,
    /// For each distinct pair of each sentence, its features.
    slots: Rows<u32>,
}

/// Calls `visit` with the slot of each feature of a pair.
#[inline]
fn for_each_feature(source: &[u32], target: &[u32], mut visit: impl FnMut(usize)) {
    let mut feature = |kind: u32, first: u32, second: u32| {
        visit((phrase_key(&[kind, first, second]) >> (u64::BITS - SLOT_BITS)) as usize)
    };
    let [source_key, target_key] = [source, target].map(|words| (phrase_key(words) >> 32) as u32);
    feature(0, source_key, target_key);
    feature(1, source.len() as u32, target.len() as u32);
    for (edge, word) in (0..).zip([source.first(), source.last(), target.first(), target.last()]) {
        word.into_iter().for_each(|&word| feature(2, edge, word));
    }
    for &word in target {
        feature(3, 0, word);
        source.iter().for_each(|&other| feature(4, other, word));
    }
}

impl Lists {
    /// Translates the `chosen` pairs of a corpus.
    fn new(system: &System, sides: [&Sentences; 2], chosen: &[usize]) -> Result<Self> {
        let text = |side: usize, pair: usize| sides[side].text(pair).collect::<Vec<_>>().join(" ");
        let sources = |pairs: &[usize]| pairs.iter().map(|&pair| text(0, pair)).collect::<Lines>();
        let (model, mut lists) = (model_without_gaps(system, &sources(chosen))?, Self::default());
        let progress = progress_bar("learning corrections", Some(chosen.len().div_ceil(BATCH) as u64));
        for batch in progress.wrap_iter(chosen.chunks(BATCH)) {
            let judged = map_lists(&model.model(), &sources(batch), NBEST, |line, list| {
                let statistics = Bleu { tokenized: true, lowercase: false }.against(&[&text(1, batch[line])]);
                list.into_iter().map(|found| (statistics(&found.text), found)).collect()
            })?;
            judged
                .into_iter()
                .zip(batch)
                .for_each(|(list, &pair)| lists.add(system, sides[0].get(pair), list));
        }
        Ok(lists)
    }

    fn add(&mut self, system: &System, sentence: &[u32], list: Vec<(Statistics, Translation)>) {
        let (mut known, nat) = (HashMap::new(), system.nat().to_f32().max(f32::MIN_POSITIVE));
        for (statistics, found) in &list {
            for phrase in found.phrases.iter().filter(|phrase| !phrase.copied) {
                let (source, target) = (
                    sentence.get(phrase.source_words.clone()).unwrap_or_default(),
                    &found.text[phrase.target.clone()],
                );
                self.uses.items.push(*known.entry((source, target)).or_insert_with(|| {
                    let ids = split_words(target).filter_map(|word| system.table.target_words.id(word));
                    for_each_feature(source, &ids.collect::<Vec<_>>(), |slot| {
                        self.slots.items.push(slot as u32)
                    });
                    self.slots.end_row();
                    self.slots.ends.len() as u32 - 1
                }));
            }
            self.uses.end_row();
            self.scores.push(found.summary.score.to_f32() / nat);
            self.statistics.items.push(*statistics);
        }
        self.statistics.end_row();
    }

    /// Adds to `slope` that of the lists' expected BLEU.
    fn add_slope(&self, weights: &[f32], slope: &mut [f32]) {
        let sum = |indices: &[u32], values: &[f32]| {
            indices.iter().map(|&index| values[index as usize]).sum::<f32>()
        };
        let spread = |rows: &Rows<u32>, values: &[f32], sums: &mut [f32]| {
            for (indices, value) in rows.iter().zip(values) {
                indices.iter().for_each(|&index| sums[index as usize] += value);
            }
        };
        let mut of_pairs: Vec<f32> = self.slots.iter().map(|slots| sum(slots, weights)).collect();
        let scores = self.uses.iter().zip(&self.scores).map(|(uses, score)| score + sum(uses, &of_pairs));
        let pulls = pulls(self.statistics.iter().map(<[_]>::iter), scores.collect());
        of_pairs.fill(0.0);
        spread(&self.uses, &pulls, &mut of_pairs);
        spread(&self.slots, &of_pairs, slope);
    }

    /// The weights of the features, by AdaGrad.
    fn fit(&self) -> Vec<f32> {
        let (mut weights, mut slope) = (vec![0.0; 1 << SLOT_BITS], vec![0.0; 1 << SLOT_BITS]);
        let mut squares = vec![0.02 * DECAY * DECAY; 1 << SLOT_BITS];
        // With this scale a sentence pulls as hard among many as among few.
        let scale = self.statistics.ends.len() as f32 / 200.0;
        for _ in 0..STEPS {
            self.add_slope(&weights, &mut slope);
            for ((weight, slope), square) in weights.iter_mut().zip(&mut slope).zip(&mut squares) {
                let slope = scale * std::mem::take(slope) - DECAY * *weight;
                *square += slope * slope;
                *weight += RATE * slope / square.sqrt();
            }
        }
        weights
    }
}

/// The two parts of a pair with a gap would be taken for two pairs.
fn model_without_gaps(system: &System, lines: &Lines) -> Result<ModelFile> {
    let (mut pairs, gap) = (usable_pairs(system, lines)?, system.table.source_words.id(GAP));
    pairs.retain(|&pair| gap.is_none_or(|gap| !system.table.source(pair as usize).contains(&gap)));
    let lm = PackedLms::new(system, false)?;
    system.pack(&lm, &system.rank(&lm, pairs)?, Precision::Folded)?.finish()
}

impl Corrections {
    /// Learns from the `chosen` pairs of a corpus, which `system` must not have seen, and corrects it.
    pub fn learn(system: &mut System, sides: [&Sentences; 2], chosen: &[usize]) -> Result<Self> {
        // These sentences are tokens already.
        let rules = system.rules.take();
        let lists = Lists::new(system, sides, chosen);
        system.rules = rules;
        let (corrections, mut weights) = (Self(lists?.fit()), system.weights());
        weights[system.feature_map().table as usize + CORRECTION] = system.nat().to_f32();
        system.set_weights(weights);
        corrections.apply(system);
        Ok(corrections)
    }

    /// Sets the correction of each pair, in a system from the same corpus.
    pub fn apply(&self, system: &mut System) {
        let correction = |source: &[u32], target: &[u32]| {
            let mut sum = 0.0;
            for_each_feature(source, target, |slot| sum += self.0[slot]);
            sum
        };
        let table = &mut system.table;
        let sums: Vec<f32> = (0..table.len())
            .into_par_iter()
            .map(|pair| correction(table.source(pair), table.target(pair)))
            .collect();
        sums.into_iter().enumerate().for_each(|(pair, sum)| table.values_mut(pair)[CORRECTION] = sum);
    }
}
