//! Phrase-based translation.
//!
//! ```
//! # fn example(bytes: &[u8]) -> dunnock_core::Result<String> {
//! use dunnock_core::Model;
//! use dunnock_core::translate::{Config, TranslationModel, Translator};
//!
//! let model = TranslationModel::new(&Model::open(bytes)?)?;
//! let config = Config::default();
//! let mut memory = Box::new_uninit_slice(Translator::<f32>::workspace_size(&model, &config)?);
//! let mut translator = Translator::<f32>::new(&model, &config, &mut memory)?;
//! let mut text = String::new();
//! translator.translate("ein kleines haus", &mut text)?;
//! # Ok(text) }
//! ```

mod beam;
mod choices;
mod config;
mod future;
mod glossary;
mod lattice;
#[doc(hidden)]
pub mod layout;
mod memo;
mod model;
#[cfg(feature = "translate-extras")]
mod names;
mod output;
#[cfg(feature = "translate-extras")]
pub mod rescore;
mod search;
mod source;
mod table;
mod translator;
#[cfg(feature = "translate-extras")]
pub mod transliterate;
mod typesetter;

pub use config::Config;
pub use model::TranslationModel;
pub use output::{Output, Phrase, Summary};
pub use translator::Translator;

use crate::format::Tag;

/// The component with the phrase table.
pub const COMPONENT: Tag = *b"MT  ";
/// The component with the translator's n-gram model.
pub const LM_COMPONENT: Tag = *b"MTLM";
/// The component with an n-gram model of word classes, if the translator has one.
pub const CLASS_LM_COMPONENT: Tag = *b"MTCL";
/// The component with the rules for reading and writing text. A tokenised model has none.
pub const TEXT_COMPONENT: Tag = *b"MTTX";
/// The most source words that are searched at once, and so the longest source phrase.
pub const MAX_PIECE_WORDS: usize = 64;
/// The longest target phrase.
pub const MAX_TARGET_WORDS: usize = 64;
/// The most source words in the gap of a hierarchical phrase.
pub const MAX_GAP_WORDS: usize = 7;
/// How many gaps may lie one within another.
pub const MAX_GAP_DEPTH: usize = 3;
/// The most features of a model.
pub const MAX_FEATURES: usize = 32;
/// The widest beam.
pub const MAX_BEAM: usize = 20_000;
/// The longest N-best list.
pub const MAX_NBEST: usize = 10_000;
