//! Speech to translation.

use core::ffi::{c_char, c_void};
use core::fmt::Write;
use core::mem::MaybeUninit;

use dunnock_core::interpret::{self, Interpreter, InterpreterConfig, InterpreterModel};
use dunnock_core::{Error, Fixed, Result, Score};

use crate::model::{dunnock_model, view};
use crate::scoring::{self, FixedScore, FloatScore, Scored, choose, either};
use crate::speech::feed_with;
use crate::speech::result::{self, dunnock_asr_result, dunnock_asr_word};
use crate::status::status;
use crate::{args, handle};

/// cbindgen:ignore
type Engines = Scored<Interpreter<'static, FloatScore>, Interpreter<'static, FixedScore>>;

/// The two engines together are larger than a handle may be, so they lie after it, in this many bytes.
const ENGINE_BYTES: usize = size_of::<Engines>() + align_of::<Engines>();
const _: () = assert!(ENGINE_BYTES + 2 * size_of::<usize>() <= interpret::HANDLE_BYTES);

/// Recognises and translates one stream of mono audio of any length.
pub struct dunnock_interpreter(&'static mut Engines);

/// How to interpret. The fields that `dunnock_asr_config` has too mean the same.
#[repr(C)]
pub struct dunnock_interpreter_config {
    /// The size of this struct.
    pub size: u32,
    /// `DUNNOCK_SCORING_F32` or `DUNNOCK_SCORING_FIXED`.
    pub scoring: u32,
    /// The rate of the audio. The default is 16000.
    pub sample_rate: u32,
    /// How much speech to hear before searching any, unless the speaker pauses first.
    pub warm_up_ms: u32,
    /// The silence after a word that ends an utterance, from 200.
    pub end_silence_ms: u32,
    /// How many of the recogniser's sentences to weigh, up to 100.
    pub nbest: u32,
    /// The recogniser keeps about this many phone HMMs.
    pub max_active: u32,
    /// Room for pronunciation trees. It changes speed only.
    pub cache_bytes: u32,
    /// Partial translations kept at each step.
    pub translation_beam: u32,
    /// The most entries of a glossary.
    pub glossary_entries: u32,
    /// What a translation's score is multiplied by before it is added to the recogniser's, from 0 to 100.
    pub translation_weight: f32,
}

impl Default for dunnock_interpreter_config {
    fn default() -> Self {
        let InterpreterConfig { speech, translation, translation_weight } = InterpreterConfig::default();
        Self {
            size: size_of::<Self>() as u32,
            scoring: scoring::DEFAULT,
            sample_rate: speech.sample_rate,
            warm_up_ms: speech.warm_up_ms,
            end_silence_ms: speech.end_silence_ms,
            nbest: speech.search.nbest,
            max_active: speech.search.max_active,
            cache_bytes: speech.search.cache_bytes,
            translation_beam: translation.beam as u32,
            glossary_entries: translation.glossary_entries as u32,
            translation_weight: translation_weight.to_f32(),
        }
    }
}

impl dunnock_interpreter_config {
    fn to_core(&self) -> InterpreterConfig {
        let mut config = InterpreterConfig::default();
        let InterpreterConfig { speech, translation, translation_weight } = &mut config;
        (speech.sample_rate, speech.warm_up_ms) = (self.sample_rate, self.warm_up_ms);
        (speech.end_silence_ms, speech.search.nbest) = (self.end_silence_ms, self.nbest);
        (speech.search.max_active, speech.search.cache_bytes) = (self.max_active, self.cache_bytes);
        translation.beam = self.translation_beam as usize;
        translation.glossary_entries = self.glossary_entries as usize;
        *translation_weight = Fixed::from_f32(self.translation_weight);
        config
    }
}

/// Fills a config with the defaults. Pass `sizeof *config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_interpreter_config_default(
    config: *mut dunnock_interpreter_config,
    size: usize,
) -> i32 {
    status(|| args::default_config(config, size))
}

/// The bytes that `dunnock_interpreter_init` needs.
///
/// Fails with `WRONG_KIND` unless the model is a bundle of a recogniser for dictation and a translator.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_interpreter_size(
    model: *const dunnock_model,
    config: *const dunnock_interpreter_config,
    bytes: *mut usize,
) -> i32 {
    status(|| {
        let (model, config) = (InterpreterModel::new(&view(model)?)?, args::config(config)?);
        let size = choose!(config.scoring, S => Interpreter::<S>::size(&model, &config.to_core())?)?;
        handle::size::<dunnock_interpreter>(either!(size, size => size).saturating_add(ENGINE_BYTES), bytes)
    })
}

/// Builds an interpreter in `memory`, ready for audio.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_interpreter_init(
    memory: *mut c_void,
    bytes: usize,
    model: *const dunnock_model,
    config: *const dunnock_interpreter_config,
    interpreter: *mut *mut dunnock_interpreter,
) -> i32 {
    status(|| {
        handle::init(memory, bytes, interpreter, |memory| {
            let (model, config) = (InterpreterModel::new(&view(model)?)?, args::config(config)?);
            let (head, memory) = memory.split_at_mut_checked(ENGINE_BYTES).ok_or(Error::ShortWorkspace)?;
            let engines =
                choose!(config.scoring, S => Interpreter::<S>::new(&model, &config.to_core(), memory)?)?;
            let (_, [place, ..], _) = head.align_to_mut::<MaybeUninit<Engines>>() else {
                return Err(Error::ShortWorkspace);
            };
            Ok(dunnock_interpreter(place.write(engines)))
        })
    })
}

/// As `dunnock_translator_set_glossary`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_interpreter_set_glossary(
    interpreter: *mut dunnock_interpreter,
    entries: *const c_char,
    length: usize,
) -> i32 {
    status(|| {
        let entries = args::text(entries, length);
        either!(&mut *args::unique(interpreter)?.0, own => own.set_glossary(entries.unwrap_or_default()))?;
        entries.map(drop)
    })
}

/// As `dunnock_asr_feed`. An utterance is translated as it ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_interpreter_feed(
    interpreter: *mut dunnock_interpreter,
    samples: *const i16,
    count: usize,
    taken: *mut usize,
    ended: *mut u32,
) -> i32 {
    status(|| {
        feed_with(
            samples,
            count,
            taken,
            ended,
            |samples| either!(&mut *args::unique(interpreter)?.0, own => own.feed(samples)),
        )
    })
}

/// As `dunnock_asr_feed_f32`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_interpreter_feed_f32(
    interpreter: *mut dunnock_interpreter,
    samples: *const f32,
    count: usize,
    taken: *mut usize,
    ended: *mut u32,
) -> i32 {
    status(|| {
        feed_with(
            samples,
            count,
            taken,
            ended,
            |samples| either!(&mut *args::unique(interpreter)?.0, own => own.feed(samples)),
        )
    })
}

/// Ends the audio. The result is then the last utterance, whose texts may be empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_interpreter_finish(interpreter: *mut dunnock_interpreter) -> i32 {
    status(|| either!(&mut *args::unique(interpreter)?.0, own => own.finish()))
}

/// Forgets all audio. Results are then those of a new interpreter with the same glossary.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_interpreter_reset(interpreter: *mut dunnock_interpreter) -> i32 {
    status(|| args::unique(interpreter).map(|own| either!(&mut *own.0, own => own.reset())))
}

/// Writes the best guess at the words of the utterance so far, with no capitals and no translation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_interpreter_partial(
    interpreter: *mut dunnock_interpreter,
    text: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> i32 {
    status(|| {
        args::write_text(text, capacity, length, |text| {
            either!(&mut *args::unique(interpreter)?.0, own => {
                own.partial();
                result::write_text(own.recognizer(), own.rank() as u32, text)
            })
        })
    })
}

/// Writes what was said, with capitals and a final mark.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_interpreter_transcript(
    interpreter: *const dunnock_interpreter,
    text: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> i32 {
    status(|| {
        args::write_text(text, capacity, length, |text| {
            Ok(text.write_str(either!(&*args::shared(interpreter)?.0, own => own.transcript()))?)
        })
    })
}

/// Writes its translation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_interpreter_translation(
    interpreter: *const dunnock_interpreter,
    text: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> i32 {
    status(|| {
        args::write_text(text, capacity, length, |text| {
            Ok(text.write_str(either!(&*args::shared(interpreter)?.0, own => own.translation()))?)
        })
    })
}

/// Writes the words of the transcript as the recogniser spells them, and stores how many there are, even if they do
/// not fit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_interpreter_words(
    interpreter: *const dunnock_interpreter,
    words: *mut dunnock_asr_word,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    status(|| {
        either!(&*args::shared(interpreter)?.0, own => {
            result::write_words(own.recognizer(), own.rank() as u32, words, capacity, count)
        })
    })
}

/// Stores the facts about the utterance. The score includes the weighted one of the translation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_interpreter_describe(
    interpreter: *const dunnock_interpreter,
    result: *mut dunnock_asr_result,
) -> i32 {
    status(|| -> Result<()> {
        *args::unique(result)? = either!(&*args::shared(interpreter)?.0, own => dunnock_asr_result {
            score: own.score().to_f32(),
            ..result::describe(own.recognizer(), 0)?
        });
        Ok(())
    })
}
