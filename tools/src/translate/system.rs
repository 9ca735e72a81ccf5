//! A whole translation system, before it is packed.

use dunnock_core::translate::layout::{FeatureMap, NONE, ORIENTATIONS};

use super::PhraseTable;
use crate::lm::Ngrams;

/// A phrase table, an n-gram model and the weights that join them.
#[derive(Clone)]
pub struct System {
    /// Each pair has the values of the [`FeatureKind::Table`], then those of the reordering feature.
    pub table: PhraseTable,
    /// The model of the target language.
    pub lm: Ngrams,
    /// At most one of each kind, in the order of N-best lists.
    pub features: Vec<Feature>,
    /// The longest jump between phrases, in words.
    pub distortion_limit: usize,
    /// The most translations kept for one source phrase.
    pub table_limit: usize,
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
    /// Monotone, swap or discontinuous, in both directions.
    pub const MSD: Self = Self { classes: [0, 1, 2, 2], directions: [true, true] };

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

    /// The number of the phrase table's own scores.
    pub fn table_width(&self) -> usize {
        self.features
            .iter()
            .find(|feature| feature.kind == FeatureKind::Table)
            .map_or(0, |table| table.weights.len())
    }

    /// The kind of reordering model, if there is one.
    pub fn reordering(&self) -> Option<Reordering> {
        self.features.iter().find_map(|feature| match feature.kind {
            FeatureKind::Reordering(reordering) => Some(reordering),
            _ => None,
        })
    }

    /// Where each kind of value is in [`weights`](Self::weights).
    pub fn feature_map(&self) -> FeatureMap {
        let first = |kind: FeatureKind| {
            let position = self.features.iter().position(|feature| feature.kind == kind);
            position.map_or(NONE, |position| {
                self.features[..position].iter().map(|feature| feature.weights.len() as u32).sum()
            })
        };
        let reordering = |direction, orientation| {
            let kind = self.reordering()?;
            Some(first(FeatureKind::Reordering(kind)) + kind.value(direction, orientation)? as u32)
        };
        FeatureMap {
            unknown_words: first(FeatureKind::UnknownWords),
            word_penalty: first(FeatureKind::WordPenalty),
            phrase_penalty: first(FeatureKind::PhrasePenalty),
            distortion: first(FeatureKind::Distortion),
            lm: first(FeatureKind::Lm),
            table: first(FeatureKind::Table),
            reordering: [0, 1].map(|direction| {
                std::array::from_fn(|orientation| reordering(direction, orientation).unwrap_or(NONE))
            }),
        }
    }
}
