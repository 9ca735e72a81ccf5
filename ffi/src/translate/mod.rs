//! Translation.

#[cfg(feature = "translate-extras")]
pub mod rescore;
#[cfg(feature = "translate-extras")]
pub mod transliterate;

use core::ffi::{c_char, c_void};
use core::fmt::{self, Write};

use dunnock_core::translate::{Config, Output, Phrase, Summary, TranslationModel, Translator};
use dunnock_core::workspace::TextBuffer;
use dunnock_core::{Error, Result};

use crate::model::{self, dunnock_model};
use crate::scoring::{self, FixedScore, FloatScore, Scored, choose, either};
use crate::status::status;
use crate::{args, handle};

/// The most features that a translation has.
pub const DUNNOCK_MAX_FEATURES: usize = 32;
const _: () = assert!(DUNNOCK_MAX_FEATURES == dunnock_core::translate::MAX_FEATURES);

/// A translator.
pub struct dunnock_translator(Scored<Translator<'static, FloatScore>, Translator<'static, FixedScore>>);

/// Settings of a translator. They determine the size of its workspace.
#[repr(C)]
pub struct dunnock_translator_config {
    /// The size of this struct. `dunnock_translator_config_default` sets it.
    pub size: u32,
    /// `DUNNOCK_SCORING_F32` or `DUNNOCK_SCORING_FIXED`.
    pub scoring: u32,
    /// Partial translations kept at each step, from 1 to 20,000. Fewer is faster and smaller.
    pub beam: u32,
    /// The longest N-best list that will be asked for, from 1 to 10,000.
    pub nbest: u32,
    /// The most words searched at once, from 1 to 64. Longer sentences are translated in pieces.
    pub piece_words: u32,
    /// The most entries of a glossary.
    pub glossary_entries: u32,
}

impl Default for dunnock_translator_config {
    fn default() -> Self {
        let config = Config::default();
        Self {
            size: 0,
            scoring: scoring::DEFAULT,
            beam: config.beam as u32,
            nbest: config.nbest as u32,
            piece_words: config.piece_words as u32,
            glossary_entries: config.glossary_entries as u32,
        }
    }
}

/// A target phrase, and where it came from. Each range includes its start and leaves out its end.
#[repr(C)]
pub struct dunnock_phrase {
    /// Its bytes in the translation.
    pub target_start: usize,
    pub target_end: usize,
    /// The bytes of the input that it translates.
    pub source_start: usize,
    pub source_end: usize,
    /// The same in words.
    pub source_word_start: usize,
    pub source_word_end: usize,
    /// 1 if the model had no translation, so that the source was copied.
    pub copied: u32,
}

/// A place for one translation. The caller sets the first four fields, and the library the rest.
#[repr(C)]
pub struct dunnock_translation {
    /// Room for the text and its NUL.
    pub text: *mut c_char,
    pub text_capacity: usize,
    /// Room for the phrases, or null if they are not wanted.
    pub phrases: *mut dunnock_phrase,
    pub phrase_capacity: usize,
    /// The length of the text and the number of phrases, even if they did not fit.
    pub text_length: usize,
    pub phrase_count: usize,
    /// The weighted sum of the features.
    pub score: f32,
    /// The value of each feature. `dunnock_translator_feature` names them.
    pub features: [f32; DUNNOCK_MAX_FEATURES],
    pub feature_count: u32,
    /// How many sentences and parts of sentences the input was translated in.
    pub pieces: u32,
    /// 1 if the beam was full at some point, and so pruned harder.
    pub beam_was_full: u32,
}

/// Fills `config` with the defaults. Pass `sizeof *config` as `size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_translator_config_default(
    config: *mut dunnock_translator_config,
    size: usize,
) -> i32 {
    status(|| args::default_config(config, size))
}

unsafe fn open(
    model: *const dunnock_model,
    config: *const dunnock_translator_config,
) -> Result<(TranslationModel<'static>, Config, u32)> {
    let given = args::config(config)?;
    let config = Config {
        beam: given.beam as usize,
        margin: None,
        nbest: given.nbest as usize,
        piece_words: given.piece_words as usize,
        glossary_entries: given.glossary_entries as usize,
    };
    Ok((TranslationModel::new(&model::view(model)?)?, config, given.scoring))
}

/// Stores the bytes that `dunnock_translator_init` needs. They do not depend on the input.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_translator_size(
    model: *const dunnock_model,
    config: *const dunnock_translator_config,
    bytes: *mut usize,
) -> i32 {
    status(|| {
        let (model, config, scoring) = open(model, config)?;
        let size = choose!(scoring, S => Translator::<S>::workspace_size(&model, &config)?)?;
        handle::size::<dunnock_translator>(either!(size, size => size), bytes)
    })
}

/// Builds a translator in `memory`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_translator_init(
    memory: *mut c_void,
    bytes: usize,
    model: *const dunnock_model,
    config: *const dunnock_translator_config,
    translator: *mut *mut dunnock_translator,
) -> i32 {
    status(|| {
        handle::init(memory, bytes, translator, |memory| {
            let (model, config, scoring) = open(model, config)?;
            choose!(scoring, S => Translator::<S>::new(&model, &config, memory)?).map(dunnock_translator)
        })
    })
}

/// Sets the phrases that must be translated in a given way, as lines of source, tab, target. The text is
/// borrowed until the next such call. A line without both parts gives `BAD_ARGUMENT`, and more lines than
/// the config allows give `PAST_LIMIT`; the glossary is then empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_translator_set_glossary(
    translator: *mut dunnock_translator,
    entries: *const c_char,
    length: usize,
) -> i32 {
    status(|| {
        let entries = args::text(entries, length);
        either!(&mut args::unique(translator)?.0, translator => translator.set_glossary(entries.unwrap_or_default()))?;
        entries.map(drop)
    })
}

/// Writes the best translation of `text`, which may have any length. `length` is optional.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_translate(
    translator: *mut dunnock_translator,
    text: *const c_char,
    text_length: usize,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> i32 {
    status(|| {
        args::write_text(buffer, capacity, length, |output| {
            let text = args::text(text, text_length)?;
            either!(&mut args::unique(translator)?.0, translator => translator.translate(text, output))
                .map(drop)
        })
    })
}

/// Fills up to `capacity` of `translations` with distinct translations, best first, each with its phrases,
/// score and features, and stores how many there are. `capacity` is from 1 to the config's `nbest`. If
/// `text` has several sentences or pieces, only the last one varies.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_translate_nbest(
    translator: *mut dunnock_translator,
    text: *const c_char,
    text_length: usize,
    translations: *mut dunnock_translation,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    status(|| {
        let (text, count, places) =
            (args::text(text, text_length)?, args::unique(count)?, args::array_mut(translations, capacity)?);
        for place in &mut *places {
            args::array_mut(place.text, place.text_capacity)?;
            (place.text_length, place.phrase_count) = (0, 0);
        }
        let mut output = Places { rest: places, outcome: Ok(()) };
        *count = either!(&mut args::unique(translator)?.0, translator => translator.translate_nbest(text, capacity, &mut output))?;
        output.outcome
    })
}

/// Stores the name of a feature, which has no NUL and lives as long as the model, and its weight. Features
/// that belong together share a name. An `index` past the last gives `BAD_ARGUMENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_translator_feature(
    translator: *const dunnock_translator,
    index: usize,
    name: *mut *const c_char,
    name_length: *mut usize,
    weight: *mut f32,
) -> i32 {
    status(|| {
        let model = either!(&args::shared(translator)?.0, translator => translator.model());
        let feature = model.features().nth(index).ok_or(Error::BadArgument)?;
        (*args::unique(name)?, *args::unique(name_length)?) = (feature.0.as_ptr().cast(), feature.0.len());
        *args::unique(weight)? = feature.1;
        Ok(())
    })
}

/// The caller's places that are still to be filled. Their buffers were checked for null.
struct Places<'p> {
    rest: &'p mut [dunnock_translation],
    outcome: Result<()>,
}

impl Write for Places<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let place = self.rest.first_mut().ok_or(fmt::Error)?;
        let bytes =
            unsafe { args::array_mut(place.text.cast::<u8>(), place.text_capacity) }.unwrap_or_default();
        TextBuffer::new(bytes.get_mut(place.text_length..).unwrap_or_default()).write_str(text)?;
        place.text_length += text.len();
        Ok(())
    }
}

impl Output for Places<'_> {
    fn wants_features(&self) -> bool {
        true
    }

    fn phrase(&mut self, phrase: Phrase) {
        let Some(place) = self.rest.first_mut() else { return };
        let slots = unsafe { args::array_mut(place.phrases, place.phrase_capacity) }.unwrap_or_default();
        match slots.get_mut(place.phrase_count) {
            Some(slot) => *slot = phrase.into(),
            None if place.phrases.is_null() => {}
            None => self.outcome = Err(Error::ShortBuffer),
        }
        place.phrase_count += 1;
    }

    fn finish(&mut self, summary: Summary) {
        let Some(place) = self.rest.split_off_first_mut() else { return };
        let fits = place.text_length < place.text_capacity;
        if place.text_capacity > 0 {
            unsafe { place.text.add(if fits { place.text_length } else { 0 }).write(0) };
        }
        if !fits {
            self.outcome = Err(Error::ShortBuffer);
        }
        place.score = summary.score.to_f32();
        place.features.iter_mut().zip(&summary.features).for_each(|(value, total)| *value = total.to_f32());
        place.feature_count = summary.features.len() as u32;
        (place.pieces, place.beam_was_full) = (summary.pieces as u32, summary.beam_was_full.into());
    }
}

impl From<Phrase> for dunnock_phrase {
    fn from(phrase: Phrase) -> Self {
        Self {
            target_start: phrase.target.start,
            target_end: phrase.target.end,
            source_start: phrase.source.start,
            source_end: phrase.source.end,
            source_word_start: phrase.source_words.start,
            source_word_end: phrase.source_words.end,
            copied: phrase.copied.into(),
        }
    }
}
