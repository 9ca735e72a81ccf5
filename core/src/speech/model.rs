//! The parts of a packed speech model.

use super::front::Tables;
use super::lexicon::Lexicon;
use super::lookahead::Lookahead;
use super::mixtures::Mixtures;
use super::phones::Phones;
use crate::format::Tag;
use crate::lm::LanguageModel;
use crate::{Model, Result};

/// The component with the sections below.
pub const COMPONENT: Tag = *b"ASR ";
/// The component with its n-gram model, whose vocabulary is the recogniser's.
pub const NGRAMS: Tag = *b"ASLM";
/// The section of [`Tables`].
pub const FRONT_END: Tag = *b"FRNT";
/// The section of [`Mixtures`].
pub const MIXTURES: Tag = *b"MIXT";
/// The section of [`Phones`].
pub const PHONES: Tag = *b"PHON";
/// The section of the [`Lexicon`].
pub const LEXICON: Tag = *b"LEXI";

/// The section of the [`Lookahead`].
pub const LOOKAHEAD: Tag = *b"LOOK";

/// A view of a speech model. It can be shared between threads.
#[derive(Clone, Copy)]
pub struct SpeechModel<'m> {
    /// How audio becomes features.
    pub front_end: Tables<'m>,
    /// How features become senone scores.
    pub mixtures: Mixtures<'m>,
    /// How senones make up phones.
    pub phones: Phones<'m>,
    /// How phones make up words.
    pub lexicon: Lexicon<'m>,
    /// How words make up sentences.
    pub ngrams: LanguageModel<'m>,
    /// Which words to expect.
    pub lookahead: Lookahead<'m>,
}

impl<'m> SpeechModel<'m> {
    /// The speech model in a file.
    pub fn new(model: &Model<'m>) -> Result<Self> {
        let component = model.component(COMPONENT)?;
        let front_end = Tables::new(component.slice(FRONT_END)?)?;
        let ngrams = LanguageModel::from_component(model.component(NGRAMS)?)?;

        Ok(Self {
            front_end,
            mixtures: Mixtures::new(component.slice(MIXTURES)?, front_end.features())?,
            phones: Phones::new(component.slice(PHONES)?)?,
            lexicon: Lexicon::new(component.slice(LEXICON)?)?,
            ngrams,
            lookahead: Lookahead::new(component.slice(LOOKAHEAD)?)?,
        })
    }

    /// The id of a word of a transcript, if the model can say it. The word is tried as it stands, then
    /// without the punctuation around it, then in lower and upper case.
    pub fn word_id(&self, word: &str) -> Option<u32> {
        let spoken =
            |text: &[u8]| Some(self.ngrams.id(text)).filter(|&id| !self.lexicon.entries(id).is_empty());
        let recased = |word: &str, change: fn(&mut [u8])| {
            let mut text = heapless::Vec::<u8, 96>::new();
            for letter in word.chars().map(|letter| if letter == '’' { '\'' } else { letter }) {
                text.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes()).ok()?;
            }
            change(&mut text);
            spoken(&text)
        };
        [word, word.trim_matches(is_punctuation)].into_iter().find_map(|word| {
            let any_case = || {
                recased(word, <[u8]>::make_ascii_lowercase)
                    .or_else(|| recased(word, <[u8]>::make_ascii_uppercase))
            };
            spoken(word.as_bytes()).or_else(any_case)
        })
    }

    /// Splits a transcript at white space, and at the hyphens of words that the model lacks. Gives each
    /// word with its id, if it has one.
    pub fn split<'t>(&self, transcript: &'t str) -> impl Iterator<Item = (&'t str, Option<u32>)> {
        let parts = transcript.split_whitespace().flat_map(|word| {
            let known = self.word_id(word).is_some();
            word.split(move |letter| !known && matches!(letter, '-' | '–' | '—'))
        });
        parts.filter(|word| !word.chars().all(is_punctuation)).map(|word| (word, self.word_id(word)))
    }
}

pub(super) fn is_punctuation(letter: char) -> bool {
    letter.is_ascii_punctuation()
        || matches!(letter, '‘' | '’' | '“' | '”' | '«' | '»' | '…' | '–' | '—' | '¿' | '¡')
}
