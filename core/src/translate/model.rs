//! The view of a packed translator.

use super::layout::{self, Header};
use super::table::PhraseTable;
use super::{CLASS_LM_COMPONENT, COMPONENT, LM_COMPONENT, MAX_FEATURES, MAX_PIECE_WORDS, TEXT_COMPONENT};
use crate::error::valid;
use crate::lm::{LanguageModel, State, UNKNOWN};
use crate::text::Rules;
use crate::vocabulary::Vocabulary;
use crate::{Fixed, Model, Result, Score};

/// A phrase table with its n-gram model and weights. It can be shared between threads.
#[derive(Clone, Copy)]
pub struct TranslationModel<'m> {
    pub(super) header: &'m Header,
    pub(super) table: PhraseTable<'m>,
    pub(super) source_words: Vocabulary<'m>,
    pub(super) lm: LanguageModel<'m>,
    pub(super) class_lm: Option<LanguageModel<'m>>,
    classes: &'m [u16],
    pub(super) rules: Option<Rules<'m>>,
    #[cfg(feature = "translate-extras")]
    pub(super) transliterator: Option<super::transliterate::TransliterationModel<'m>>,
    #[cfg(feature = "translate-extras")]
    pub(super) gaps: Option<&'m layout::Gaps>,
    extra_words: Vocabulary<'m>,
    weights: &'m [f32],
    names: &'m str,
}

impl<'m> TranslationModel<'m> {
    /// Views the translator in a model.
    pub fn new(model: &Model<'m>) -> Result<Self> {
        let component = model.component(COMPONENT)?;
        let header: &Header = component.value(layout::HEADER)?;
        let weights: &[f32] = component.slice(layout::WEIGHTS)?;
        valid(weights.len() <= MAX_FEATURES)?;
        valid((1..=MAX_PIECE_WORDS).contains(&(header.longest_source as usize)))?;
        let gaps = component.find(layout::GAPS);
        if gaps.is_some() && !cfg!(feature = "translate-extras") {
            return Err(crate::Error::Unsupported);
        }
        Ok(Self {
            header,
            table: PhraseTable::new(component, header.word_bytes)?,
            source_words: Vocabulary::new(component.slice(layout::SOURCE_WORDS)?)?,
            lm: LanguageModel::from_component(
                model.component(LM_COMPONENT).map_err(|_| crate::Error::Corrupt)?,
            )?,
            class_lm: model
                .component(CLASS_LM_COMPONENT)
                .ok()
                .map(LanguageModel::from_component)
                .transpose()?,
            classes: component.slice(layout::CLASSES)?,
            rules: model.component(TEXT_COMPONENT).ok().map(Rules::new).transpose()?,
            extra_words: Vocabulary::new(component.slice(layout::EXTRA_WORDS)?)?,
            #[cfg(feature = "translate-extras")]
            transliterator: match super::transliterate::TransliterationModel::new(model) {
                Err(crate::Error::WrongKind) => None,
                found => Some(found?),
            },
            #[cfg(feature = "translate-extras")]
            gaps: gaps.map(|_| component.value(layout::GAPS)).transpose()?,
            weights,
            names: str::from_utf8(component.slice(layout::NAMES)?).map_err(|_| crate::Error::Corrupt)?,
        })
    }

    /// The number of phrase pairs, the limits and the places of the features.
    pub fn header(&self) -> &Header {
        self.header
    }

    /// Whether it takes and gives tokens between spaces, and not text as people write it.
    pub fn is_tokenized(&self) -> bool {
        self.rules.is_none()
    }

    /// Whether it has hierarchical phrases.
    pub fn has_gaps(&self) -> bool {
        core::cfg_select! {
            feature = "translate-extras" => { self.gaps.is_some() }
            _ => { false }
        }
    }

    /// The model of the target language.
    pub fn lm(&self) -> &LanguageModel<'m> {
        &self.lm
    }

    /// The name and the weight of each feature. Those that belong together share a name.
    pub fn features(&self) -> impl Iterator<Item = (&'m str, f32)> + use<'m> {
        self.names.split_ascii_whitespace().zip(self.weights.iter().copied())
    }

    pub(super) fn feature_count(&self) -> usize {
        self.weights.len()
    }

    /// The weight of a feature, which is zero if the model does without it.
    pub(super) fn weight<S: Score>(&self, feature: u32) -> S {
        self.weights.get(feature as usize).map_or(S::ZERO, |&weight| S::from_f32(weight))
    }

    /// A distance in the n-gram model's nats as a distance between scores, whose scale is arbitrary.
    pub(super) fn nats<S: Score>(&self, nats: Fixed) -> S {
        S::from_fixed(self.header.nat.times(nats))
    }

    /// The id of a word in the model of classes.
    #[inline(always)]
    pub(super) fn class(&self, word: u32) -> u32 {
        self.classes.get(word as usize).map_or(UNKNOWN, |&class| class.into())
    }

    /// The states of the word model and the class model at the start of a sentence.
    pub(super) fn begin(&self) -> [State; 2] {
        [self.lm.begin(), self.class_lm.as_ref().map(LanguageModel::begin).unwrap_or_default()]
    }

    /// The scores of a word under both models, without their weights.
    pub(super) fn advance<S: Score>(&self, states: &mut [State; 2], word: u32) -> [S; 2] {
        let of_class =
            self.class_lm.as_ref().map_or(S::ZERO, |lm| lm.advance(&mut states[1], self.class(word)).score);
        [self.lm.advance(&mut states[0], word).score, of_class]
    }

    pub(super) fn target_word(&self, id: u32) -> &'m str {
        match id.checked_sub(self.lm.vocabulary().len() as u32) {
            Some(extra) => self.extra_words.word(extra),
            None => self.lm.vocabulary().word(id),
        }
    }
}
