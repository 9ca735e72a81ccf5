//! The view of a packed rescorer.

use super::MAX_SCORES;
use super::layout::{self, FEATURES, FURTHER_LMS, Header};
use super::lexicon::Lexicon;
use super::network::Network;
use super::windows::{VIEWS, WindowNetwork};
use crate::error::valid;
use crate::lm::LanguageModel;
use crate::text::{Kind, Rules, split_words};
use crate::translate::TEXT_COMPONENT;
use crate::vocabulary::Vocabulary;
use crate::{Model, Result};

/// The models and weights that rescoring uses. It can be shared between threads.
#[derive(Clone, Copy)]
pub struct RescoringModel<'m> {
    pub(super) header: &'m Header,
    pub(super) rules: Option<Rules<'m>>,
    pub(super) words: [Vocabulary<'m>; 2],
    pub(super) lexicon: Lexicon<'m>,
    pub(super) networks: [Option<Network<'m>>; 2],
    pub(super) windows: [Option<WindowNetwork<'m>>; VIEWS.len()],
    pub(super) backward_lm: Option<LanguageModel<'m>>,
    pub(super) further_lms: [Option<LanguageModel<'m>>; FURTHER_LMS.len()],
    /// Without the caller's scores, and with them.
    weights: [&'m [f32]; 2],
}

impl<'m> RescoringModel<'m> {
    /// Views the rescorer in a model.
    pub fn new(model: &Model<'m>) -> Result<Self> {
        let component = model.component(layout::COMPONENT)?;
        let header: &Header = component.value(layout::HEADER)?;
        let weights = [component.slice(layout::WEIGHTS)?, component.slice(layout::WEIGHTS_WITH_SCORES)?];
        valid(weights[0].len() == FEATURES.len() && weights[1].len() <= FEATURES.len() + MAX_SCORES)?;
        let lm = |tag| model.component(tag).ok().map(LanguageModel::from_component).transpose();
        let words = |side: usize| Vocabulary::new(component.slice(layout::WORDS[side])?);
        let (known, filled) = (header.network_words.map(|words| words as u16), |tag| {
            component.find(tag).filter(|bytes| !bytes.is_empty())
        });
        let network =
            |view: usize| filled(layout::NETWORKS[view]).map(|bytes| Network::new(bytes, known)).transpose();
        let window = |view: usize| {
            let (tag, side) = (layout::WINDOW_NETWORKS[view], VIEWS[view].0);
            filled(tag).map(|bytes| WindowNetwork::new(bytes, known[side], known[1 - side])).transpose()
        };
        let mut further_lms = [None; FURTHER_LMS.len()];
        for (further, tag) in further_lms.iter_mut().zip(FURTHER_LMS) {
            *further = lm(tag)?;
        }
        Ok(Self {
            header,
            rules: model.component(TEXT_COMPONENT).ok().map(Rules::new).transpose()?,
            words: [words(0)?, words(1)?],
            lexicon: Lexicon {
                rows: component.slice(layout::ROWS)?,
                entries: component.slice(layout::ENTRIES)?,
            },
            networks: [network(0)?, network(1)?],
            windows: [window(0)?, window(1)?, window(2)?],
            backward_lm: lm(layout::BACKWARD_LM)?,
            further_lms,
            weights,
        })
    }

    /// How many scores of the caller's it has weights for.
    pub fn score_count(&self) -> usize {
        self.weights[1].len().saturating_sub(FEATURES.len())
    }

    /// The weights of [`FEATURES`] and then of so many scores of the caller's, if it has such.
    pub fn weights(&self, scores: usize) -> Option<&'m [f32]> {
        self.weights.into_iter().find(|weights| weights.len().checked_sub(FEATURES.len()) == Some(scores))
    }
}

/// Calls `visit` with the words of either language as a rescorer knows them. One that it could never know
/// is empty.
pub fn for_each_word(rules: Option<&Rules>, text: &str, visit: &mut dyn FnMut(&str)) {
    let Some(rules) = rules else { return split_words(text).for_each(visit) };
    let tokens = core::iter::successors(rules.token(text, 0), |token| rules.token(text, token.end));
    for token in tokens.filter(|token| token.kind != Kind::Symbol) {
        visit(rules.key(text, &token).as_deref().unwrap_or_default());
    }
}
