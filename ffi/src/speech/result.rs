//! Reading what was recognised.

use core::ffi::c_char;

use dunnock_core::speech::search::Statistics;
use dunnock_core::speech::{Utterance, Word};
use dunnock_core::workspace::TextBuffer;
use dunnock_core::{Error, Result, Score};

use super::dunnock_asr;
use crate::args;
use crate::scoring::either;
use crate::status::status;

/// A recognised word.
#[repr(C)]
pub struct dunnock_asr_word {
    /// When it starts, counted from the first sample since the last reset.
    pub start_ms: u64,
    /// When it ends.
    pub end_ms: u64,
    /// Its spelling, inside the model. It does not end with a NUL.
    pub text: *const c_char,
    /// The length of that.
    pub length: usize,
    /// An estimate of the probability that it is right. It is 0 in a partial result.
    pub confidence: f32,
}

impl From<Word<'_>> for dunnock_asr_word {
    fn from(Word { text, start_ms, end_ms, confidence }: Word) -> Self {
        Self {
            start_ms,
            end_ms,
            text: text.as_ptr().cast(),
            length: text.len(),
            confidence: confidence.to_f32(),
        }
    }
}

/// Facts about a sentence and its utterance.
#[repr(C)]
pub struct dunnock_asr_result {
    /// The sentence's acoustic log-likelihood, plus its weighted language score and penalties.
    pub score: f32,
    /// The number of sentences, from 1 to the config's `nbest`.
    pub sentences: u32,
    /// 1 if the utterance ended on a whole sentence. An alignment that did not has failed.
    pub complete: u32,
    /// The frames searched.
    pub frames: u32,
    /// Those in which a full beam pruned harder.
    pub crowded_frames: u32,
    /// The most phone HMMs that were active at once.
    pub peak_active: u32,
}

fn checked(utterance: &impl Utterance, rank: u32) -> Result<usize> {
    Some(rank as usize).filter(|&rank| rank < utterance.sentences()).ok_or(Error::BadArgument)
}

pub fn write_text(utterance: &impl Utterance, rank: u32, text: &mut TextBuffer) -> Result<()> {
    Ok(utterance.write_text(checked(utterance, rank)?, text)?)
}

pub unsafe fn write_words(
    utterance: &impl Utterance,
    rank: u32,
    words: *mut dunnock_asr_word,
    capacity: usize,
    count: *mut usize,
) -> Result<()> {
    args::write_array(
        words,
        capacity,
        count,
        utterance.words(checked(utterance, rank)?).map(dunnock_asr_word::from),
    )
}

pub fn describe(utterance: &impl Utterance, rank: u32) -> Result<dunnock_asr_result> {
    let Statistics { frames, crowded_frames, peak_active } = utterance.statistics();
    Ok(dunnock_asr_result {
        score: utterance.score(checked(utterance, rank)?).to_f32(),
        sentences: utterance.sentences() as u32,
        complete: utterance.is_complete().into(),
        frames,
        crowded_frames,
        peak_active,
    })
}

/// Writes the best guess at the utterance so far, and makes it the result. Its words may yet change.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_asr_partial(
    asr: *mut dunnock_asr,
    text: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> i32 {
    if let Ok(asr) = args::unique(asr) {
        either!(&mut asr.0, recognizer => recognizer.partial());
    }
    dunnock_asr_text(asr, 0, text, capacity, length)
}

/// Writes a sentence of the result. Rank 0 is the best; one past the last is a `BAD_ARGUMENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_asr_text(
    asr: *const dunnock_asr,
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
            |text| either!(&args::shared(asr)?.0, recognizer => write_text(recognizer, rank, text)),
        )
    })
}

/// Writes the words of a sentence, and stores how many there are, even if they do not fit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_asr_words(
    asr: *const dunnock_asr,
    rank: u32,
    words: *mut dunnock_asr_word,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    status(
        || either!(&args::shared(asr)?.0, recognizer => write_words(recognizer, rank, words, capacity, count)),
    )
}

/// Stores the facts about a sentence.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_asr_describe(
    asr: *const dunnock_asr,
    rank: u32,
    result: *mut dunnock_asr_result,
) -> i32 {
    status(|| {
        *args::unique(result)? = either!(&args::shared(asr)?.0, recognizer => describe(recognizer, rank)?);
        Ok(())
    })
}
