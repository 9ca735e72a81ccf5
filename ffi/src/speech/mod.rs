//! Dictation and forced alignment, and below them, commands, keywords and CTC scores.

pub mod config;
pub mod ctc;
mod heard;
pub mod listener;
pub(crate) mod result;

use core::ffi::{c_char, c_void};

use config::dunnock_asr_config;
use dunnock_core::Result;
use dunnock_core::speech::front::Sample;
use dunnock_core::speech::{Recognizer, SpeechModel};

use crate::model::{dunnock_model, view};
use crate::scoring::{FixedScore, FloatScore, Scored, choose, either};
use crate::status::status;
use crate::{args, handle};

/// A speech recogniser, for one stream of mono audio of any length.
pub struct dunnock_asr(Scored<Recognizer<'static, FloatScore>, Recognizer<'static, FixedScore>>);

/// The bytes that `dunnock_asr_init` needs.
///
/// Fails with `WRONG_KIND` if the model is not for dictation, or `BAD_ARGUMENT` for a setting out of range.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_asr_size(
    model: *const dunnock_model,
    config: *const dunnock_asr_config,
    bytes: *mut usize,
) -> i32 {
    status(|| {
        let (model, config) = (SpeechModel::new(&view(model)?)?, args::config(config)?);
        let size = choose!(config.scoring, S => Recognizer::<S>::size(&model, &config.to_core())?)?;
        handle::size::<dunnock_asr>(either!(size, size => size), bytes)
    })
}

/// Builds a recogniser in `memory`, ready for audio.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_asr_init(
    memory: *mut c_void,
    bytes: usize,
    model: *const dunnock_model,
    config: *const dunnock_asr_config,
    asr: *mut *mut dunnock_asr,
) -> i32 {
    status(|| {
        handle::init(memory, bytes, asr, |memory| {
            let (model, config) = (SpeechModel::new(&view(model)?)?, args::config(config)?);
            choose!(config.scoring, S => Recognizer::<S>::new(&model, &config.to_core(), memory)?)
                .map(dunnock_asr)
        })
    })
}

/// The body of a call that feeds `count` values until an utterance ends.
pub(crate) unsafe fn feed_with<T>(
    values: *const T,
    count: usize,
    taken: *mut usize,
    ended: *mut u32,
    feed: impl FnOnce(&mut &[T]) -> Result<bool>,
) -> Result<()> {
    let (taken, ended) = (args::unique(taken)?, args::unique(ended)?);
    (*taken, *ended) = (0, 0);
    let mut values = args::array(values, count)?;
    let outcome = feed(&mut values);
    *taken = count - values.len();
    outcome.map(|has_ended| *ended = has_ended.into())
}

unsafe fn feed<T: Sample>(
    asr: *mut dunnock_asr,
    samples: *const T,
    count: usize,
    taken: *mut usize,
    ended: *mut u32,
) -> Result<()> {
    feed_with(
        samples,
        count,
        taken,
        ended,
        |samples| either!(&mut args::unique(asr)?.0, recognizer => recognizer.feed(samples)),
    )
}

/// Takes samples until an utterance ends or there are no more, and stores how many it took.
///
/// If one ended, `*ended` is 1. Read its result, which the next feed or finish discards, and call again
/// with the remaining samples, even if there are none. Otherwise all were taken.
///
/// Fails with `WRONG_ORDER` after `dunnock_asr_finish`, until a reset.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_asr_feed(
    asr: *mut dunnock_asr,
    samples: *const i16,
    count: usize,
    taken: *mut usize,
    ended: *mut u32,
) -> i32 {
    status(|| feed(asr, samples, count, taken, ended))
}

/// The same for samples whose full scale is 1. Fails with `NOT_FINITE`, or `BAD_ARGUMENT` past 16, having
/// stopped short of the bad sample; the recogniser can go on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_asr_feed_f32(
    asr: *mut dunnock_asr,
    samples: *const f32,
    count: usize,
    taken: *mut usize,
    ended: *mut u32,
) -> i32 {
    status(|| feed(asr, samples, count, taken, ended))
}

/// Ends the audio. The result is then the last utterance, which may have no words.
///
/// Fails with `WRONG_ORDER` if the audio has ended already.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_asr_finish(asr: *mut dunnock_asr) -> i32 {
    status(|| either!(&mut args::unique(asr)?.0, recognizer => recognizer.finish()))
}

/// Forgets all audio and any transcript. Results are then those of a new recogniser.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_asr_reset(asr: *mut dunnock_asr) -> i32 {
    status(|| args::unique(asr).map(|asr| either!(&mut asr.0, recognizer => recognizer.reset())))
}

/// Resets, and then takes all the audio up to `dunnock_asr_finish` as one utterance with these words.
/// Check the result's `complete` before trusting its times.
///
/// Fails with `UNKNOWN_WORD`, or `PAST_LIMIT` beyond the config's `transcript_words`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_asr_align(
    asr: *mut dunnock_asr,
    transcript: *const c_char,
    length: usize,
) -> i32 {
    status(|| {
        let transcript = args::text(transcript, length)?;
        either!(&mut args::unique(asr)?.0, recognizer => recognizer.align(transcript))
    })
}
