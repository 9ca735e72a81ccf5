//! N-gram models.

use core::ffi::{c_char, c_void};
use core::fmt::Write;

use dunnock_core::lm::{self, LanguageModel, Prediction, SentenceScore, State, WordScore};
use dunnock_core::{Error, Score};

use crate::model::{self, dunnock_model};
use crate::scoring::{self, FixedScore, FloatScore, Scored, choose, either};
use crate::status::status;
use crate::{args, handle};

/// The id of every word that the model does not know.
pub const DUNNOCK_LM_UNKNOWN: u32 = 0;
/// The id of `<s>`, which `dunnock_lm_begin` has already passed.
pub const DUNNOCK_LM_BEGIN: u32 = 1;
/// The id that ends a sentence.
pub const DUNNOCK_LM_END: u32 = 2;
const _: () =
    assert!(DUNNOCK_LM_UNKNOWN == lm::UNKNOWN && DUNNOCK_LM_BEGIN == lm::BEGIN && DUNNOCK_LM_END == lm::END);

/// An n-gram model. It never changes, so threads may share one.
pub struct dunnock_lm {
    model: LanguageModel<'static>,
    /// A zero of the chosen score type.
    zero: Scored<FloatScore, FixedScore>,
}

/// Settings of an n-gram model.
#[repr(C)]
pub struct dunnock_lm_config {
    /// The size of this struct. `dunnock_lm_config_default` sets it.
    pub size: u32,
    /// `DUNNOCK_SCORING_F32` or `DUNNOCK_SCORING_FIXED`.
    pub scoring: u32,
}

impl Default for dunnock_lm_config {
    fn default() -> Self {
        Self { size: 0, scoring: scoring::DEFAULT }
    }
}

/// What the model remembers of the words so far. Copy it freely. States that `memcmp` finds equal give
/// equal scores from then on. All zeros is the state with no context.
#[repr(C)]
pub struct dunnock_lm_state {
    /// Private.
    pub nodes: [u32; 8],
}
const _: () = assert!(size_of::<dunnock_lm_state>() == size_of::<State>());

/// The score of one word.
#[repr(C)]
pub struct dunnock_lm_word_score {
    /// The natural logarithm of its probability.
    pub score: f32,
    /// The length of the longest n-gram that matched, from 1.
    pub matched: u32,
}

/// The score of a text.
#[repr(C)]
pub struct dunnock_lm_text_score {
    /// The natural logarithm of its probability.
    pub score: f32,
    /// The part of `score` that unknown words make.
    pub unknown_score: f32,
    /// How many words were predicted, with the end of the sentence if it was scored.
    pub words: u32,
    /// How many of them are unknown.
    pub unknown_words: u32,
}

impl From<SentenceScore> for dunnock_lm_text_score {
    fn from(text: SentenceScore) -> Self {
        let (score, unknown_score) = (text.total.to_f32(), text.unknown_total.to_f32());
        Self { score, unknown_score, words: text.words as u32, unknown_words: text.unknown_words as u32 }
    }
}

/// A possible next word.
#[repr(C)]
pub struct dunnock_lm_prediction {
    /// Its id, for `dunnock_lm_word`.
    pub word: u32,
    /// The natural logarithm of its probability.
    pub score: f32,
}

/// Fills `config` with the defaults. Pass `sizeof *config` as `size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_lm_config_default(config: *mut dunnock_lm_config, size: usize) -> i32 {
    status(|| args::default_config(config, size))
}

unsafe fn open(model: *const dunnock_model, config: *const dunnock_lm_config) -> Result<dunnock_lm, Error> {
    let zero = choose!(args::config(config)?.scoring, S => S::ZERO)?;
    Ok(dunnock_lm { model: LanguageModel::new(&model::view(model)?)?, zero })
}

/// Stores the bytes that `dunnock_lm_init` needs: about a kilobyte, whatever the model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_lm_size(
    model: *const dunnock_model,
    config: *const dunnock_lm_config,
    bytes: *mut usize,
) -> i32 {
    status(|| open(model, config).and_then(|_| handle::size::<dunnock_lm>(0, bytes)))
}

/// Views the model's n-grams: its own or, failing that, those of its translator or recogniser.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_lm_init(
    memory: *mut c_void,
    bytes: usize,
    model: *const dunnock_model,
    config: *const dunnock_lm_config,
    lm: *mut *mut dunnock_lm,
) -> i32 {
    status(|| handle::init(memory, bytes, lm, |_| open(model, config)))
}

/// Stores the length of the longest n-grams and the number of word ids. Both are optional.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_lm_info(lm: *const dunnock_lm, order: *mut u32, words: *mut u32) -> i32 {
    status(|| {
        let lm = &args::shared(lm)?.model;
        args::store_optional(order, lm.order() as u32);
        args::store_optional(words, lm.vocabulary().len() as u32);
        Ok(())
    })
}

/// Stores the id of a word, or `DUNNOCK_LM_UNKNOWN`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_lm_id(
    lm: *const dunnock_lm,
    word: *const c_char,
    length: usize,
    id: *mut u32,
) -> i32 {
    status(|| {
        *args::unique(id)? = args::shared(lm)?.model.id(args::text(word, length)?);
        Ok(())
    })
}

/// Writes the word with this id. `length` is optional.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_lm_word(
    lm: *const dunnock_lm,
    id: u32,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> i32 {
    status(|| {
        let vocabulary = args::shared(lm)?.model.vocabulary();
        if id as usize >= vocabulary.len() {
            return Err(Error::BadArgument);
        }
        args::write_text(buffer, capacity, length, |text| Ok(text.write_str(vocabulary.word(id))?))
    })
}

/// Sets `state` to the start of a sentence.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_lm_begin(lm: *const dunnock_lm, state: *mut dunnock_lm_state) -> i32 {
    status(|| {
        *args::unique(state.cast())? = args::shared(lm)?.model.begin();
        Ok(())
    })
}

#[inline(always)]
fn word_score<S: Score>(_: &S, scored: WordScore<S>) -> dunnock_lm_word_score {
    dunnock_lm_word_score { score: scored.score.to_f32(), matched: scored.matched }
}

/// Scores one word and moves `state` past it. An id out of range counts as unknown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_lm_advance(
    lm: *const dunnock_lm,
    state: *mut dunnock_lm_state,
    word: u32,
    score: *mut dunnock_lm_word_score,
) -> i32 {
    status(|| {
        let (lm, state, score) = (args::shared(lm)?, args::unique(state.cast())?, args::unique(score)?);
        *score = either!(&lm.zero, zero => word_score(zero, lm.model.advance(state, word)));
        Ok(())
    })
}

/// Scores `count` words in turn, several times as fast as `dunnock_lm_advance` on a large model.
/// After `DUNNOCK_LM_END` a new sentence begins, so one call can take many.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_lm_score_ids(
    lm: *const dunnock_lm,
    state: *mut dunnock_lm_state,
    words: *const u32,
    count: usize,
    scores: *mut dunnock_lm_word_score,
) -> i32 {
    fn score<S: Score>(
        _: &S,
        lm: &LanguageModel,
        state: &mut State,
        words: &[u32],
        scores: &mut [WordScore<S>],
    ) {
        lm.score_ids(state, words, scores);
        for word in scores {
            // The caller's array holds floats. Each score is one already, or becomes its bits in place.
            word.score = same_bits(word.score.to_f32());
        }
    }
    fn same_bits<S: Score>(value: f32) -> S {
        // SAFETY: both score types are four bytes for which every pattern is valid.
        unsafe { core::mem::transmute_copy(&value) }
    }
    status(|| {
        let (lm, state, words) = (args::shared(lm)?, args::unique(state.cast())?, args::array(words, count)?);
        either!(&lm.zero, zero => score(zero, &lm.model, state, words, args::array_mut(scores.cast(), count)?));
        Ok(())
    })
}

/// Scores the words of `text`, split at white space, and moves `state` past them. With a null `state`
/// the text is a whole sentence, and its end is scored too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_lm_score_text(
    lm: *const dunnock_lm,
    state: *mut dunnock_lm_state,
    text: *const c_char,
    length: usize,
    score: *mut dunnock_lm_text_score,
) -> i32 {
    fn score_text<S: Score>(
        _: &S,
        lm: &LanguageModel,
        state: Option<&mut State>,
        text: &str,
    ) -> SentenceScore {
        let ends = state.is_none();
        lm.score_text::<S>(state.unwrap_or(&mut lm.begin()), text, ends)
    }
    status(|| {
        let (lm, text, score) = (args::shared(lm)?, args::text(text, length)?, args::unique(score)?);
        *score = either!(&lm.zero, zero => score_text(zero, &lm.model, state.cast::<State>().as_mut(), text))
            .into();
        Ok(())
    })
}

/// Finds the `capacity` most probable words after `state` that start with `prefix`, best first, and
/// stores how many there are. The result is exact. It is quickest on a model packed with `--predict`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_lm_predict(
    lm: *const dunnock_lm,
    state: *const dunnock_lm_state,
    prefix: *const c_char,
    prefix_length: usize,
    predictions: *mut dunnock_lm_prediction,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    fn convert<S: Score>(_: &S, found: Prediction) -> dunnock_lm_prediction {
        dunnock_lm_prediction { word: found.word, score: found.score::<S>().to_f32() }
    }
    status(|| {
        let (lm, state, count) = (args::shared(lm)?, args::shared(state.cast())?, args::unique(count)?);
        // Both kinds of prediction are two 32-bit fields, so the caller's array serves as the workspace.
        let best = predictions.cast::<Prediction>();
        *count =
            lm.model.predict(state, args::text(prefix, prefix_length)?, args::array_mut(best, capacity)?);
        for index in 0..*count {
            predictions.add(index).write(either!(&lm.zero, zero => convert(zero, best.add(index).read())));
        }
        Ok(())
    })
}
