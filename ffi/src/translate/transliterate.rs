//! Transliteration. A build needs the feature `translate-extras`.

use core::ffi::{c_char, c_void};

use dunnock_core::translate::transliterate::{TransliterationModel, Transliterator};

use crate::model::{self, dunnock_model};
use crate::scoring::{self, FixedScore, FloatScore, Scored, choose, either};
use crate::status::status;
use crate::{args, handle};

/// Spells words in another script, or as phones. It needs a build with the feature `translate-extras`. A
/// translator whose model has a transliterator uses it without this.
pub struct dunnock_transliterator(
    Scored<Transliterator<'static, FloatScore>, Transliterator<'static, FixedScore>>,
);

/// Settings of a transliterator.
#[repr(C)]
pub struct dunnock_transliterator_config {
    /// The size of this struct. `dunnock_transliterator_config_default` sets it.
    pub size: u32,
    /// `DUNNOCK_SCORING_F32` or `DUNNOCK_SCORING_FIXED`.
    pub scoring: u32,
}

impl Default for dunnock_transliterator_config {
    fn default() -> Self {
        Self { size: 0, scoring: scoring::DEFAULT }
    }
}

/// Fills `config` with the defaults. Pass `sizeof *config` as `size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_transliterator_config_default(
    config: *mut dunnock_transliterator_config,
    size: usize,
) -> i32 {
    status(|| args::default_config(config, size))
}

/// Stores the bytes that `dunnock_transliterator_init` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_transliterator_size(
    model: *const dunnock_model,
    config: *const dunnock_transliterator_config,
    bytes: *mut usize,
) -> i32 {
    status(|| {
        let model = TransliterationModel::new(&model::view(model)?)?;
        let size = choose!(args::config(config)?.scoring, S => Transliterator::<S>::workspace_size(&model)?)?;
        handle::size::<dunnock_transliterator>(either!(size, size => size), bytes)
    })
}

/// Builds a transliterator in `memory`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_transliterator_init(
    memory: *mut c_void,
    bytes: usize,
    model: *const dunnock_model,
    config: *const dunnock_transliterator_config,
    transliterator: *mut *mut dunnock_transliterator,
) -> i32 {
    status(|| {
        handle::init(memory, bytes, transliterator, |memory| {
            let model = TransliterationModel::new(&model::view(model)?)?;
            choose!(args::config(config)?.scoring, S => Transliterator::<S>::new(&model, memory)?)
                .map(dunnock_transliterator)
        })
    })
}

/// Writes one word in the other script, or as phones between spaces. `length` is optional. A letter that
/// the model lacks gives `UNKNOWN_WORD`, and more than 64 letters give `PAST_LIMIT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_transliterate(
    transliterator: *mut dunnock_transliterator,
    word: *const c_char,
    word_length: usize,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> i32 {
    status(|| {
        args::write_text(buffer, capacity, length, |output| {
            let word = args::text(word, word_length)?;
            either!(&mut args::unique(transliterator)?.0, transliterator => transliterator.transliterate(word, output))
        })
    })
}
