//! Packs a system, doing all that does not depend on the sentence.

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use dunnock_core::Score;
use dunnock_core::lm::{LanguageModel, UNKNOWN};
use dunnock_core::translate::layout::{self, GAP, Gaps, Header};
use dunnock_core::translate::{COMPONENT, MAX_FEATURES, MAX_PIECE_WORDS};
use rayon::prelude::*;

use super::codebook::bytes_for;
use super::columns::Columns;
use super::lms::PackedLms;
use super::system::feature_map;
use super::trie::{Trie, push_varint};
use super::{Feature, FeatureKind, System};
use crate::io::ModelFile;
use crate::pack::Packer;
use crate::text::LearnedRules;
use crate::words::Words;

/// How much of a system's detail to keep.
#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    /// Every value as it is.
    Exact,
    /// At most a byte for each value.
    Quantised,
    /// The same, with the phrase table's scores folded into one feature.
    Folded,
}

/// A pair that is to be packed.
#[derive(Clone, Copy)]
pub(super) struct Ranked {
    pub pair: u32,
    /// Its place among the pairs of its source phrase, from 0.
    pub rank: u32,
    /// What the word model and the class model are expected to make of its target, without weights.
    pub estimates: [f32; 2],
    /// The weighted sum of its own scores, and its score with all that is known without a sentence.
    pub own_score: f32,
    pub total: f32,
}

impl System {
    /// The packed model.
    pub fn to_model(&self, precision: Precision) -> Result<ModelFile> {
        self.to_packer(precision)?.finish()
    }

    /// The sections of the packed model.
    pub fn to_packer(&self, precision: Precision) -> Result<Packer> {
        let lm = PackedLms::new(self, precision == Precision::Exact)?;
        self.pack(&lm, &self.rank(&lm, 0..self.table.len() as u32)?, precision)
    }

    /// Sorts `pairs` by source phrase and then best first, and applies the table limit as Moses does.
    pub(super) fn rank(
        &self,
        lm: &PackedLms,
        pairs: impl IntoParallelIterator<Item = u32>,
    ) -> Result<Vec<Ranked>> {
        let scorer = lm.scorer(&self.table.target_words)?;
        let (weights, map) = (self.weights(), self.feature_map());
        let weight = |feature: u32| weights.get(feature as usize).copied().unwrap_or(0.0);
        let score = |pair: u32| {
            let target = self.table.target(pair as usize);
            let [alone, estimates] = scorer.score(target);
            let own = self.table.values(pair as usize)[..self.table_width()].iter().zip(map.table..);
            let own_score = own.map(|(value, feature)| value * weight(feature)).sum::<f32>();
            let with = |[words, classes]: [f32; 2]| {
                own_score
                    - target.iter().filter(|&&word| Some(word) != scorer.gap).count() as f32
                        * weight(map.word_penalty)
                    + words * weight(map.lm)
                    + classes * weight(map.class_lm)
            };
            (
                Ranked { pair, rank: 0, estimates, own_score, total: with(estimates) },
                Reverse(with(alone).rank()),
            )
        };
        let mut scored: Vec<_> = pairs.into_par_iter().map(score).collect();
        let source = |ranked: &Ranked| self.table.source(ranked.pair as usize);
        scored.par_sort_unstable_by_key(|(ranked, key)| (source(ranked), *key, ranked.pair));
        let mut kept = Vec::new();
        for family in scored.chunk_by_mut(|a, b| source(&a.0) == source(&b.0)) {
            let limit = family.len().min(self.table_limit);
            family[..limit].sort_by_key(|(ranked, _)| Reverse(ranked.total.rank()));
            kept.extend(
                family[..limit].iter().zip(0..).map(|((ranked, _), rank)| Ranked { rank, ..*ranked }),
            );
        }
        Ok(kept)
    }

    /// The sections of a translator with these pairs, in the order that [`rank`](Self::rank) gave them.
    pub(super) fn pack(&self, lm: &PackedLms, pairs: &[Ranked], precision: Precision) -> Result<Packer> {
        let mut packer = self.rules.as_ref().map(LearnedRules::packer).unwrap_or_default();
        let mut features = self.features.clone();
        if precision == Precision::Folded {
            features
                .iter_mut()
                .filter(|feature| feature.kind == FeatureKind::Table)
                .for_each(|table| table.weights = vec![1.0]);
        }
        let weights: Vec<f32> = features.iter().flat_map(|feature| &feature.weights).copied().collect();
        ensure!(weights.len() <= MAX_FEATURES, "the model has more than {MAX_FEATURES} feature values");
        let names =
            features.iter().flat_map(|feature| feature.weights.iter().map(|_| format!("{}\n", feature.name)));
        packer.add(COMPONENT, layout::NAMES, names.collect::<String>().as_str());
        packer.add(COMPONENT, layout::WEIGHTS, &weights[..]);
        let columns = Columns::new(self, pairs, precision);
        columns.add_to(&mut packer);
        let (ranks, target_gap) = self.add_target_words(&mut packer, &lm.words()?, pairs)?;
        let write_pair = |index: usize, bytes: &mut Vec<u8>| {
            columns.write(index, bytes);
            let target = self.table.target(pairs[index].pair as usize);
            for (position, &word) in target.iter().enumerate() {
                push_varint(bytes, ranks[word as usize] * 2 + usize::from(position + 1 == target.len()));
            }
            bytes.extend(target.is_empty().then_some(1));
        };
        let (word_bytes, source_gap) = self.add_sources(&mut packer, pairs, &write_pair)?;
        if let (Some(source_word), Some(target_word)) = (source_gap, target_gap) {
            packer.add(COMPONENT, layout::GAPS, &Gaps { source_word, target_word });
        }
        packer.add(COMPONENT, layout::HEADER, &self.header(pairs, word_bytes, &features));
        lm.add_to(&mut packer);
        self.attachments.iter().for_each(|file| packer.copy_all(&file.model()));
        Ok(packer)
    }

    fn header(&self, pairs: &[Ranked], word_bytes: u32, features: &[Feature]) -> Header {
        let most = |of: &dyn Fn(&Ranked) -> usize| pairs.iter().map(of).max().unwrap_or(1) as u32;
        Header {
            pairs: pairs.len() as u32,
            distortion_limit: self.distortion_limit.min(MAX_PIECE_WORDS) as u32,
            longest_source: most(&|ranked| self.table.source(ranked.pair as usize).len()),
            most_pairs: most(&|ranked| ranked.rank as usize + 1),
            word_bytes,
            nat: self.nat(),
            features: feature_map(features),
        }
    }

    /// Gives each target word's rank, from 1, and the packed id of the gap.
    fn add_target_words(
        &self,
        packer: &mut Packer,
        lm: &LanguageModel,
        pairs: &[Ranked],
    ) -> Result<(Vec<usize>, Option<u32>)> {
        let words = &self.table.target_words;
        let mut counts = vec![0usize; words.len()];
        pairs
            .iter()
            .flat_map(|ranked| self.table.target(ranked.pair as usize))
            .for_each(|&word| counts[word as usize] += 1);
        let mut used: Vec<u32> = (0..words.len() as u32).filter(|&word| counts[word as usize] > 0).collect();
        used.sort_by_key(|&word| Reverse(counts[word as usize]));
        let (mut ranks, mut extra) = (vec![0; words.len()], Words::default());
        (1..).zip(&used).for_each(|(rank, &word)| ranks[word as usize] = rank);
        let id = |&word: &u32| match lm.id(words.word(word)) {
            UNKNOWN => lm.vocabulary().len() as u32 + extra.add(words.word(word)),
            id => id,
        };
        packer.add(COMPONENT, layout::TARGETS, &used.iter().map(id).collect::<Vec<u32>>()[..]);
        packer.add_bytes(COMPONENT, layout::EXTRA_WORDS, extra.pack()?);
        Ok((ranks, extra.id(GAP).map(|id| lm.vocabulary().len() as u32 + id)))
    }

    /// Adds the source words and the trie, and gives the bytes of a word in it and the id of the gap.
    fn add_sources(
        &self,
        packer: &mut Packer,
        pairs: &[Ranked],
        write_pair: &dyn Fn(usize, &mut Vec<u8>),
    ) -> Result<(u32, Option<u32>)> {
        let source = |index: usize| self.table.source(pairs[index].pair as usize);
        let mut used = vec![false; self.table.source_words.len()];
        (0..pairs.len()).flat_map(source).for_each(|&word| used[word as usize] = true);
        let mut words = Words::default();
        let all = self.table.source_words.iter().zip(used);
        let word_ids: Vec<u32> = all.map(|(word, used)| if used { words.add(word) } else { 0 }).collect();
        let word_bytes = bytes_for(words.len());
        let (roots, trie) = Trie { source: &source, word_ids: &word_ids, word_bytes, write_pair }
            .write(pairs.len(), words.len())?;
        packer.add_bytes(COMPONENT, layout::SOURCE_WORDS, words.pack()?);
        packer.add(COMPONENT, layout::ROOTS, &roots[..]);
        packer.add_bytes(COMPONENT, layout::TRIE, trie);
        Ok((word_bytes, words.id(GAP)))
    }
}
