//! A whole translation system, before it is packed.

use std::sync::Arc;

use anyhow::Result;
use dunnock_core::text::layout::SPLITS_COMPOUNDS;
use dunnock_core::text::split_compound;
use dunnock_core::translate::layout::{FeatureMap, NONE, ORIENTATIONS};
use dunnock_core::{Fixed, Score};

use super::{ClassModel, PhraseTable};
use crate::io::{Lines, ModelFile};
use crate::lm::Ngrams;
use crate::sentences::Sentences;
use crate::text::{LearnedRules, source_sentences};

/// A phrase table, an n-gram model and the weights that join them.
#[derive(Clone)]
pub struct System {
    /// Each pair has the values of the [`FeatureKind::Table`], then those of the reordering feature.
    pub table: PhraseTable,
    /// The model of the target language.
    pub lm: Ngrams,
    /// The model of its word classes, if there is one.
    pub classes: Option<ClassModel>,
    /// At most one of each kind, in the order of N-best lists.
    pub features: Vec<Feature>,
    /// The longest jump between phrases, in words.
    pub distortion_limit: usize,
    /// The most translations kept for one source phrase.
    pub table_limit: usize,
    /// How to read and write text. A tokenised system has none.
    pub rules: Option<LearnedRules>,
    /// Models whose sections are packed with it: a transliterator, say, or a rescorer.
    pub attachments: Vec<Arc<ModelFile>>,
}

/// One or more values of a translation, with their weights.
#[derive(Clone, Debug)]
pub struct Feature {
    /// Its name in N-best lists.
    pub name: String,
    /// What it measures.
    pub kind: FeatureKind,
    /// One for each value.
    pub weights: Vec<f32>,
}

/// What a feature measures.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FeatureKind {
    /// -100 for each word that is copied.
    UnknownWords,
    /// -1 for each target word.
    WordPenalty,
    /// 1 for each phrase.
    PhrasePenalty,
    /// The scores of the phrase pairs.
    Table,
    /// Scores for how each phrase follows the one before.
    Reordering(Reordering),
    /// -1 for each word that is jumped over.
    Distortion,
    /// The log probability of the target words.
    Lm,
    /// That of their classes.
    ClassLm,
}

/// A kind of lexicalised reordering model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reordering {
    /// Which of one direction's values each orientation gets: monotone, swap, further right, further left.
    pub classes: [usize; ORIENTATIONS],
    /// Whether there are values for the phrase before, and then for the phrase after.
    pub directions: [bool; 2],
}

impl Reordering {
    fn class_count(&self) -> usize {
        self.classes.iter().max().map_or(0, |last| last + 1)
    }

    /// The number of values.
    pub fn width(&self) -> usize {
        self.class_count() * self.directions.iter().filter(|&&used| used).count()
    }

    /// Which value a direction has for an orientation.
    pub fn value(&self, direction: usize, orientation: usize) -> Option<usize> {
        let earlier = if direction == 1 && self.directions[0] { self.class_count() } else { 0 };
        self.directions[direction].then(|| earlier + self.classes[orientation])
    }
}

impl System {
    /// The weights of all features in one list.
    pub fn weights(&self) -> Vec<f32> {
        self.features.iter().flat_map(|feature| &feature.weights).copied().collect()
    }

    /// Sets all weights, in the same order.
    pub fn set_weights(&mut self, weights: impl IntoIterator<Item = f32>) {
        self.features
            .iter_mut()
            .flat_map(|feature| &mut feature.weights)
            .zip(weights)
            .for_each(|(old, new)| *old = new);
    }

    /// The same settings and weights with other phrases and n-grams.
    pub fn with_parts(&self, table: PhraseTable, lm: Ngrams, classes: Option<ClassModel>) -> Self {
        let (features, attachments) = (self.features.clone(), self.attachments.clone());
        Self { table, lm, classes, features, rules: self.rules.clone(), attachments, ..*self }
    }

    /// The source words that the decoder will see in each line. Unknown ones are [`NONE`].
    pub(super) fn source_ids(&self, lines: &Lines) -> Result<Vec<Vec<u32>>> {
        let (sentences, splits) = match &self.rules {
            Some(rules) => {
                rules.with(|rules| (source_sentences(rules, lines), rules.flags & SPLITS_COMPOUNDS != 0))?
            }
            None => (Sentences::split(lines.iter()), false),
        };
        let id = |word: &str| self.table.source_words.id(word);
        let ids =
            |word: &str| match (splits && id(word).is_none()).then(|| split_compound(word, &id)).flatten() {
                Some(parts) => parts.iter().filter_map(|&(start, end)| id(&word[start..end])).collect(),
                None => vec![id(word).unwrap_or(NONE)],
            };
        Ok((0..sentences.len()).map(|line| sentences.text(line).flat_map(ids).collect()).collect())
    }

    /// The number of the phrase table's own scores.
    pub fn table_width(&self) -> usize {
        self.features
            .iter()
            .find(|feature| feature.kind == FeatureKind::Table)
            .map_or(0, |table| table.weights.len())
    }

    /// The kind of reordering model, if there is one.
    pub fn reordering(&self) -> Option<Reordering> {
        reordering(&self.features)
    }

    /// Where each kind of value is in [`weights`](Self::weights).
    pub fn feature_map(&self) -> FeatureMap {
        feature_map(&self.features)
    }

    /// What a nat of the n-gram model is worth in score. A system that makes little use of n-grams is
    /// measured by its other weights.
    pub(super) fn nat(&self) -> Fixed {
        let sizes = |wanted: &dyn Fn(FeatureKind) -> bool| -> f32 {
            self.features
                .iter()
                .filter(|feature| wanted(feature.kind))
                .flat_map(|feature| &feature.weights)
                .map(|weight| weight.abs())
                .sum()
        };
        Fixed::from_f32(
            (sizes(&|kind| kind == FeatureKind::Lm) + sizes(&|kind| kind == FeatureKind::ClassLm) / 3.0)
                .max(sizes(&|kind| kind != FeatureKind::UnknownWords) / 16.0),
        )
    }
}

fn reordering(features: &[Feature]) -> Option<Reordering> {
    features.iter().find_map(|feature| match feature.kind {
        FeatureKind::Reordering(reordering) => Some(reordering),
        _ => None,
    })
}

pub(super) fn feature_map(features: &[Feature]) -> FeatureMap {
    let first = |kind: FeatureKind| {
        let position = features.iter().position(|feature| feature.kind == kind);
        position.map_or(NONE, |position| {
            features[..position].iter().map(|feature| feature.weights.len() as u32).sum()
        })
    };
    let place = |direction, orientation| {
        let kind = reordering(features)?;
        Some(first(FeatureKind::Reordering(kind)) + kind.value(direction, orientation)? as u32)
    };
    FeatureMap {
        unknown_words: first(FeatureKind::UnknownWords),
        word_penalty: first(FeatureKind::WordPenalty),
        phrase_penalty: first(FeatureKind::PhrasePenalty),
        distortion: first(FeatureKind::Distortion),
        lm: first(FeatureKind::Lm),
        class_lm: first(FeatureKind::ClassLm),
        table: first(FeatureKind::Table),
        reordering: [0, 1].map(|direction| {
            std::array::from_fn(|orientation| place(direction, orientation).unwrap_or(NONE))
        }),
    }
}
