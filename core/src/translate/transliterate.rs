//! Spells a word in another script, or as phones, with the phrase decoder over its letters.
//!
//! The decoder's source words are letters. Each of its target words is a letter together with what that
//! letter becomes, so its n-gram model sees both spellings at once (Bisani and Ney, 2008). Words are read
//! from their end, which tells more about what comes before it than the other way round.

use core::fmt::Write;
use core::mem::MaybeUninit;

use super::{Config, MAX_PIECE_WORDS, TranslationModel, Translator};
use crate::error::valid;
use crate::text::Alphabet;
use crate::workspace::{Arena, Memory};
use crate::{Error, Fixed, Model, Result, Score};

/// The sections of a transliterator. Those of its [`Alphabet`] are as in [`crate::text::layout`].
pub mod layout {
    use crate::format::Tag;

    /// Its component.
    pub const COMPONENT: Tag = *b"MTSP";
    /// A whole model with the translator of letters.
    pub const DECODER: Tag = *b"DECO";
    /// The letters that it knows, as sorted `u32`.
    pub const LETTERS: Tag = *b"LETT";
    /// One `u32`, which is 1 if results start with a capital.
    pub const CAPITALISES: Tag = *b"CAPI";
    /// In a target word, what stands for the space before a phone.
    pub const PHONE: char = '\t';
}

/// The most letters of a word.
pub const MAX_LETTERS: usize = MAX_PIECE_WORDS;

/// A letter has many readings, of which only the context picks one, so the margin is wide.
const SEARCH: Config = Config {
    beam: 16,
    margin: Some(Fixed(10 * Fixed::ONE.0)),
    nbest: 1,
    piece_words: 24,
    glossary_entries: 0,
};

/// A packed transliterator, which may stand alone or be part of a translator's model.
#[derive(Clone, Copy)]
pub struct TransliterationModel<'m> {
    decoder: Model<'m>,
    alphabet: Alphabet<'m>,
    letters: &'m [u32],
    capitalises: bool,
}

impl<'m> TransliterationModel<'m> {
    /// Views the transliterator in a model.
    pub fn new(model: &Model<'m>) -> Result<Self> {
        let component = model.component(layout::COMPONENT)?;
        let decoder =
            Model::open_unverified(component.slice(layout::DECODER)?).map_err(|_| Error::Corrupt)?;
        // One within another could nest without end.
        valid(decoder.component(layout::COMPONENT).is_err())?;
        Ok(Self {
            decoder,
            alphabet: Alphabet::new(component)?,
            letters: component.slice(layout::LETTERS)?,
            capitalises: *component.value::<u32>(layout::CAPITALISES)? != 0,
        })
    }

    /// Whether it knows every letter of `word`, in either case.
    pub fn knows(&self, word: &str) -> bool {
        self.alphabet.fold(word).all(|(_, letter)| self.letters.binary_search(&letter.into()).is_ok())
    }
}

/// Transliterates with one model in one workspace, scoring in `S`.
pub struct Transliterator<'a, S> {
    model: TransliterationModel<'a>,
    translator: Translator<'a, S>,
}

impl<'a, S: Score> Transliterator<'a, S> {
    /// The bytes that [`new`](Self::new) needs.
    pub fn workspace_size(model: &TransliterationModel) -> Result<usize> {
        Translator::<S>::workspace_size(&TranslationModel::new(&model.decoder)?, &SEARCH)
    }

    /// Builds a transliterator in `memory`.
    pub fn new(model: &TransliterationModel<'a>, memory: &'a mut Memory) -> Result<Self> {
        let translator = Translator::new(&TranslationModel::new(&model.decoder)?, &SEARCH, memory)?;
        Ok(Self { model: *model, translator })
    }

    /// Writes `word` in the other script, or as phones between spaces.
    ///
    /// A letter that the model lacks is [`Error::UnknownWord`], and more than [`MAX_LETTERS`] are
    /// [`Error::PastLimit`].
    pub fn transliterate(&mut self, word: &str, output: &mut dyn Write) -> Result<()> {
        if !self.model.knows(word) {
            return Err(Error::UnknownWord);
        }
        let (mut letters, alphabet) = (heapless::Vec::<char, MAX_LETTERS>::new(), self.model.alphabet);
        alphabet.fold(word).try_for_each(|(_, letter)| letters.push(letter)).map_err(|_| Error::PastLimit)?;
        let mut spaced = heapless::String::<{ 5 * MAX_LETTERS }>::new();
        letters
            .iter()
            .rev()
            .flat_map(|&letter| [letter, ' '])
            .try_for_each(|next| spaced.write_char(next))?;
        let mut joint = heapless::String::<{ 16 * MAX_LETTERS }>::new();
        self.translator.translate(&spaced, &mut joint).map_err(|_| Error::PastLimit)?;
        let result = joint.rsplit(' ').flat_map(|part| part.chars().skip(1));
        let mut capital_due = self.model.capitalises && !word.starts_with(char::is_lowercase);
        for next in result.skip_while(|&first| first == layout::PHONE) {
            let next = if core::mem::take(&mut capital_due) { alphabet.capital(next) } else { next };
            output.write_char(if next == layout::PHONE { ' ' } else { next })?;
        }
        Ok(())
    }
}

/// A translator's means to respell the names that it would otherwise copy.
pub(super) struct Respeller<'a> {
    model: Option<TransliterationModel<'a>>,
    /// Names are rare, so a transliterator is built here anew for each.
    memory: &'a mut Memory,
    /// Whether the input has capitals to tell names by.
    cased: bool,
}

impl<'a> Respeller<'a> {
    pub fn new<S: Score>(arena: &mut Arena<'a>, model: &TranslationModel<'a>) -> Self {
        let size = model.transliterator.and_then(|model| Transliterator::<S>::workspace_size(&model).ok());
        let memory = arena.take(size.unwrap_or(0), MaybeUninit::uninit());
        Self { model: model.transliterator, memory, cased: !model.is_tokenized() }
    }

    /// `text` with its names in the other script, if it has any and the result fits.
    pub fn respell<S: Score>(&mut self, text: &str) -> Option<heapless::String<256>> {
        let (model, cased) = (self.model.as_ref()?, self.cased);
        let is_joint = |character: char| character.is_whitespace() || character == '-';
        // A capital inside a word marks an acronym or a brand, which keeps its script.
        let is_name = |word: &str| {
            let ordinary =
                word.starts_with(char::is_lowercase) || word.chars().skip(1).any(char::is_uppercase);
            !word.is_empty() && model.knows(word) && !(cased && ordinary)
        };
        if !text.split(is_joint).any(is_name) {
            return None;
        }
        let (mut result, mut transliterator) =
            (heapless::String::new(), Transliterator::<S>::new(model, self.memory).ok()?);
        for part in text.split_inclusive(is_joint) {
            let (word, length) = (part.trim_end_matches(is_joint), result.len());
            if is_name(word) {
                transliterator.transliterate(word, &mut result).ok()?;
            }
            result.push_str(if result.len() == length { part } else { part.get(word.len()..)? }).ok()?;
        }
        Some(result)
    }
}
