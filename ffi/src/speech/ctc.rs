//! Search over the scores of a neural CTC model.

use core::ffi::{c_char, c_void};

use dunnock_core::speech::Utterance;
use dunnock_core::speech::ctc::{CtcConfig, CtcDecoder, CtcModel};
use dunnock_core::{Error, Fixed, Score};

use super::feed_with;
use super::heard::{dunnock_listener_result, dunnock_slot};
use super::result::{self, dunnock_asr_result, dunnock_asr_word};
use crate::model::{dunnock_model, view};
use crate::scoring::{self, FixedScore, FloatScore, Scored, choose, either};
use crate::status::status;
use crate::{args, handle};

/// Decodes one stream of a CTC model's scores, of any length.
pub struct dunnock_ctc(Scored<CtcDecoder<'static, FloatScore>, CtcDecoder<'static, FixedScore>>);

/// How to decode CTC scores. Beams and scores are natural logarithms.
#[repr(C)]
pub struct dunnock_ctc_config {
    /// The size of this struct.
    pub size: u32,
    /// `DUNNOCK_SCORING_F32` or `DUNNOCK_SCORING_FIXED`.
    pub scoring: u32,
    /// The silence after a word that ends an utterance, from 200.
    pub end_silence_ms: u32,
    /// How many different sentences to find for each utterance, up to 100.
    pub nbest: u32,
    /// The most paths to keep, up to 8000.
    pub max_active: u32,
    /// Room for finished words. With less, confidences and N-best lists rest on fewer rivals.
    pub lattice_nodes: u32,
    /// Room for the text of `dunnock_ctc_set_hot_words`. The default is 4096.
    pub hot_word_bytes: u32,
    /// Room for the text of `dunnock_ctc_align`. The default is 0.
    pub transcript_bytes: u32,
    /// A path this far behind the best is dropped. A grammar or a transcript gets several times as much.
    pub beam: f32,
    /// The same for a token, behind the best of its frame.
    pub token_beam: f32,
    /// What the language model's scores are multiplied by.
    pub language_weight: f32,
    /// Added for each word.
    pub word_score: f32,
    /// The score of a word that the n-gram model lacks, before that of its letters.
    pub unknown_score: f32,
    /// Added for each word of a hot phrase.
    pub hot_word_score: f32,
    /// For a grammar, from 0 to 1, and 0.5 by default. At 1, no sentence of the grammar is rejected.
    pub sensitivity: f32,
}

impl Default for dunnock_ctc_config {
    fn default() -> Self {
        let config = CtcConfig::default();
        Self {
            size: size_of::<Self>() as u32,
            scoring: scoring::DEFAULT,
            end_silence_ms: config.end_silence_ms,
            nbest: config.nbest,
            max_active: config.max_active,
            lattice_nodes: config.lattice_nodes,
            hot_word_bytes: config.hot_word_bytes,
            transcript_bytes: config.transcript_bytes,
            beam: config.beam.to_f32(),
            token_beam: config.token_beam.to_f32(),
            language_weight: config.language_weight.to_f32(),
            word_score: config.word_score.to_f32(),
            unknown_score: config.unknown_score.to_f32(),
            hot_word_score: config.hot_word_score.to_f32(),
            sensitivity: config.sensitivity.to_f32(),
        }
    }
}

impl dunnock_ctc_config {
    fn to_core(&self) -> CtcConfig {
        CtcConfig {
            beam: Fixed::from_f32(self.beam),
            token_beam: Fixed::from_f32(self.token_beam),
            max_active: self.max_active,
            language_weight: Fixed::from_f32(self.language_weight),
            word_score: Fixed::from_f32(self.word_score),
            unknown_score: Fixed::from_f32(self.unknown_score),
            hot_word_score: Fixed::from_f32(self.hot_word_score),
            sensitivity: Fixed::from_f32(self.sensitivity),
            end_silence_ms: self.end_silence_ms,
            nbest: self.nbest,
            lattice_nodes: self.lattice_nodes,
            hot_word_bytes: self.hot_word_bytes,
            transcript_bytes: self.transcript_bytes,
        }
    }
}

/// Fills a config with the defaults. Pass `sizeof *config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_ctc_config_default(config: *mut dunnock_ctc_config, size: usize) -> i32 {
    status(|| args::default_config(config, size))
}

/// Stores the number of tokens, which is the number of scores in a frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_ctc_tokens(model: *const dunnock_model, count: *mut usize) -> i32 {
    status(|| {
        *args::unique(count)? = CtcModel::new(&view(model)?)?.width();
        Ok(())
    })
}

/// The bytes that `dunnock_ctc_init` needs.
///
/// Fails with `WRONG_KIND` if the model has no tokens, or `BAD_ARGUMENT` for a setting out of range.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_ctc_size(
    model: *const dunnock_model,
    config: *const dunnock_ctc_config,
    bytes: *mut usize,
) -> i32 {
    status(|| {
        let (model, config) = (CtcModel::new(&view(model)?)?, args::config(config)?);
        let size = choose!(config.scoring, S => CtcDecoder::<S>::size(&model, &config.to_core())?)?;
        handle::size::<dunnock_ctc>(either!(size, size => size), bytes)
    })
}

/// Builds a decoder in `memory`, ready for scores.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_ctc_init(
    memory: *mut c_void,
    bytes: usize,
    model: *const dunnock_model,
    config: *const dunnock_ctc_config,
    ctc: *mut *mut dunnock_ctc,
) -> i32 {
    status(|| {
        handle::init(memory, bytes, ctc, |memory| {
            let (model, config) = (CtcModel::new(&view(model)?)?, args::config(config)?);
            choose!(config.scoring, S => CtcDecoder::<S>::new(&model, &config.to_core(), memory)?)
                .map(dunnock_ctc)
        })
    })
}

/// Favours the phrase on each line, in place of any earlier ones, from the next word on. The text is copied.
///
/// Fails with `UNKNOWN_WORD` for a letter that no token has, or `PAST_LIMIT` beyond the config's `hot_word_bytes`.
/// There are then no hot words.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_ctc_set_hot_words(
    ctc: *mut dunnock_ctc,
    lines: *const c_char,
    length: usize,
) -> i32 {
    status(|| {
        let lines = args::text(lines, length);
        either!(&mut args::unique(ctc)?.0, decoder => decoder.set_hot_words(lines.unwrap_or_default()))?;
        lines.map(drop)
    })
}

/// Takes `frames` rows of `width` log-probabilities or logits until an utterance ends or there are no more, and
/// stores how many rows it took.
///
/// If one ended, `*ended` is 1. Read its result, which the next feed or finish discards, and call again with the
/// remaining rows, even if there are none. Speech that a grammar rejects ends with no words and is not `complete`.
///
/// Fails with `BAD_ARGUMENT` if `width` is not the number of tokens, with `WRONG_ORDER` after `dunnock_ctc_finish`,
/// or with `NOT_FINITE`, having stopped at the bad row; the decoder can go on. Minus infinity only rules a token out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_ctc_feed(
    ctc: *mut dunnock_ctc,
    scores: *const f32,
    frames: usize,
    width: usize,
    taken: *mut usize,
    ended: *mut u32,
) -> i32 {
    status(|| {
        let taken = args::unique(taken)?;
        let outcome = feed_with(scores, frames.saturating_mul(width), taken, ended, |scores| {
            either!(&mut args::unique(ctc)?.0, decoder => {
                if width == decoder.model().width() { decoder.feed(scores) } else { Err(Error::BadArgument) }
            })
        });
        *taken /= width.max(1);
        outcome
    })
}

/// Ends the scores. The result is then the last utterance, which may have no words.
///
/// Fails with `WRONG_ORDER` if they have ended already.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_ctc_finish(ctc: *mut dunnock_ctc) -> i32 {
    status(|| either!(&mut args::unique(ctc)?.0, decoder => decoder.finish()))
}

/// Forgets all scores and any transcript. Results are then those of a new decoder with the same hot words.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_ctc_reset(ctc: *mut dunnock_ctc) -> i32 {
    status(|| args::unique(ctc).map(|ctc| either!(&mut ctc.0, decoder => decoder.reset())))
}

/// Resets, and then takes all the scores up to `dunnock_ctc_finish` as one utterance with these words.
/// Check the result's `complete` before trusting its times.
///
/// Fails with `UNKNOWN_WORD` for a letter that no token has, or `PAST_LIMIT` beyond the config's `transcript_bytes`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_ctc_align(
    ctc: *mut dunnock_ctc,
    transcript: *const c_char,
    length: usize,
) -> i32 {
    status(|| {
        let transcript = args::text(transcript, length)?;
        either!(&mut args::unique(ctc)?.0, decoder => decoder.align(transcript))
    })
}

/// As `dunnock_asr_partial`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_ctc_partial(
    ctc: *mut dunnock_ctc,
    text: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> i32 {
    if let Ok(ctc) = args::unique(ctc) {
        either!(&mut ctc.0, decoder => decoder.partial());
    }
    dunnock_ctc_text(ctc, 0, text, capacity, length)
}

/// As `dunnock_asr_text`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_ctc_text(
    ctc: *const dunnock_ctc,
    rank: u32,
    text: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> i32 {
    status(|| {
        args::write_text(
            text,
            capacity,
            length,
            |text| either!(&args::shared(ctc)?.0, decoder => result::write_text(decoder, rank, text)),
        )
    })
}

/// As `dunnock_asr_words`. A spelling may lie in the workspace, where it lasts as long as the result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_ctc_words(
    ctc: *const dunnock_ctc,
    rank: u32,
    words: *mut dunnock_asr_word,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    status(
        || either!(&args::shared(ctc)?.0, decoder => result::write_words(decoder, rank, words, capacity, count)),
    )
}

/// As `dunnock_asr_describe`. Acoustic scores count from the best token of each frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_ctc_describe(
    ctc: *const dunnock_ctc,
    rank: u32,
    result: *mut dunnock_asr_result,
) -> i32 {
    status(|| {
        *args::unique(result)? = either!(&args::shared(ctc)?.0, decoder => result::describe(decoder, rank)?);
        Ok(())
    })
}

/// Stores the intent of the result and the number of its slots. There is none without a grammar, or after a rejection.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_ctc_command(
    ctc: *const dunnock_ctc,
    result: *mut dunnock_listener_result,
) -> i32 {
    status(|| {
        *args::unique(result)? = either!(&args::shared(ctc)?.0, decoder => {
            dunnock_listener_result::new(decoder.intent(), decoder.slots().count(), decoder.score(0), decoder.statistics())
        });
        Ok(())
    })
}

/// As `dunnock_listener_slot`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_ctc_slot(
    ctc: *const dunnock_ctc,
    index: u32,
    slot: *mut dunnock_slot,
    value: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> i32 {
    status(|| {
        args::write_text(value, capacity, length, |value| {
            either!(&args::shared(ctc)?.0, decoder => {
                let found = decoder.slots().nth(index as usize).ok_or(Error::BadArgument)?;
                *args::unique(slot)? = (&found).into();
                Ok(found.write_value(decoder.words(0), value)?)
            })
        })
    })
}
