//! Rescoring. A build needs the feature `translate-extras`.

use core::ffi::{c_char, c_void};

use dunnock_core::score::Total;
use dunnock_core::translate::rescore::{self, Config, Rescorer, RescoringModel};
use dunnock_core::{Error, Fixed, Result, Score};

use super::dunnock_translator;
use crate::model::{self, dunnock_model};
use crate::scoring::either;
use crate::status::status;
use crate::{args, handle};

/// Chooses among translations. It needs a model that was given a rescorer, and a build with the feature
/// `translate-extras`. Its arithmetic is all in integers.
pub struct dunnock_rescorer(Rescorer<'static>);

/// Settings of a rescorer. They determine the size of its workspace.
#[repr(C)]
pub struct dunnock_rescorer_config {
    /// The size of this struct. `dunnock_rescorer_config_default` sets it.
    pub size: u32,
    /// The most words of a source and of a translation, from 1 to 4,096.
    pub max_words: u32,
}

impl Default for dunnock_rescorer_config {
    fn default() -> Self {
        Self { size: 0, max_words: Config::default().max_words as u32 }
    }
}

/// Fills `config` with the defaults. Pass `sizeof *config` as `size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_rescorer_config_default(
    config: *mut dunnock_rescorer_config,
    size: usize,
) -> i32 {
    status(|| args::default_config(config, size))
}

unsafe fn open(
    model: *const dunnock_model,
    config: *const dunnock_rescorer_config,
) -> Result<(RescoringModel<'static>, Config)> {
    let config = Config { max_words: args::config(config)?.max_words as usize };
    Ok((RescoringModel::new(&model::view(model)?)?, config))
}

/// Stores the bytes that `dunnock_rescorer_init` needs. A model with no rescorer gives `WRONG_KIND`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_rescorer_size(
    model: *const dunnock_model,
    config: *const dunnock_rescorer_config,
    bytes: *mut usize,
) -> i32 {
    status(|| {
        let (model, config) = open(model, config)?;
        handle::size::<dunnock_rescorer>(Rescorer::workspace_size(&model, &config)?, bytes)
    })
}

/// Builds a rescorer in `memory`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_rescorer_init(
    memory: *mut c_void,
    bytes: usize,
    model: *const dunnock_model,
    config: *const dunnock_rescorer_config,
    rescorer: *mut *mut dunnock_rescorer,
) -> i32 {
    status(|| {
        handle::init(memory, bytes, rescorer, |memory| {
            let (model, config) = open(model, config)?;
            Rescorer::new(&model, &config, memory).map(dunnock_rescorer)
        })
    })
}

/// As `dunnock_translate`, but for each sentence the rescorer chooses among as many translations as the
/// translator's `nbest`, for which 100 is right. The source of `dunnock_rescorer_set_source` is lost.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_rescorer_translate(
    rescorer: *mut dunnock_rescorer,
    translator: *mut dunnock_translator,
    text: *const c_char,
    text_length: usize,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> i32 {
    status(|| {
        args::write_text(buffer, capacity, length, |output| {
            let (text, rescorer) = (args::text(text, text_length)?, &mut args::unique(rescorer)?.0);
            either!(&mut args::unique(translator)?.0, translator => rescorer.translate(translator, text, output))
                .map(drop)
        })
    })
}

/// Sets the text whose translations `dunnock_rescorer_score` is to score. It is not borrowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_rescorer_set_source(
    rescorer: *mut dunnock_rescorer,
    text: *const c_char,
    length: usize,
) -> i32 {
    status(|| args::unique(rescorer)?.0.set_source(args::text(text, length)?))
}

/// Stores the new score of a translation, to which `dunnock_translate_nbest` gave `decoder_score`. The
/// highest is the best. `scores` are the caller's own, such as a neural model's: none, or as many as
/// `dunnock_rescorer_score_count` says. Any other number gives `BAD_ARGUMENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_rescorer_score(
    rescorer: *mut dunnock_rescorer,
    text: *const c_char,
    length: usize,
    decoder_score: f32,
    scores: *const f32,
    score_count: usize,
    score: *mut f32,
) -> i32 {
    status(|| {
        let (text, scores) = (args::text(text, length)?, args::array(scores, score_count)?);
        if !rescore::is_finite(decoder_score) {
            return Err(Error::NotFinite);
        }
        let decoder_score = Total(Fixed::from_f32(decoder_score).0.into());
        *args::unique(score)? = args::unique(rescorer)?.0.score(text, decoder_score, scores)?.to_f32();
        Ok(())
    })
}

/// Stores how many scores of the caller's the model was tuned with.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_rescorer_score_count(
    rescorer: *const dunnock_rescorer,
    count: *mut usize,
) -> i32 {
    status(|| {
        *args::unique(count)? = args::shared(rescorer)?.0.model().score_count();
        Ok(())
    })
}
