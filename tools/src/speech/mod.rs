//! Imports and packs the models of [`dunnock_core::speech`], and reads audio for them.

pub mod acoustic;
mod audio;
mod dictionary;
mod front_end;
mod import;
mod pack_lexicon;
mod pack_lookahead;
mod pack_mixtures;
mod pack_phones;
pub mod sphinx;
pub mod sphinx_lm;
mod transcript;
pub mod wer;

pub use acoustic::AcousticModel;
pub use audio::{Audio, RawFormat};
pub use dictionary::{Dictionary, Entry};
pub use front_end::{CosineTransform, FrontEnd};
pub use import::{ImportOptions, Imported, import};
pub use pack_mixtures::WIDENING;
pub use transcript::{Sentence, Transcript};
