//! Imports and packs the models of [`dunnock_core::speech`], and reads audio for them.

pub mod acoustic;
mod audio;
mod c_array;
mod command;
mod dictionary;
mod front_end;
pub mod grammar;
mod import;
mod import_commands;
mod keywords;
mod narrow_band;
mod pack_chains;
mod pack_lexicon;
mod pack_lookahead;
mod pack_mixtures;
mod pack_phones;
mod reduce;
pub mod sphinx;
pub mod sphinx_lm;
mod transcript;
pub mod wer;

pub use acoustic::AcousticModel;
pub use audio::{Audio, RawFormat};
pub use c_array::write_c_array;
pub use command::Command;
pub use dictionary::{Dictionary, Entry};
pub use front_end::{CosineTransform, FrontEnd};
pub use import::{ImportOptions, Imported, import};
pub use import_commands::{CommandSources, ImportedCommands, SizeOptions, import_commands};
pub use keywords::Keywords;
pub use pack_mixtures::WIDENING;
pub use transcript::{Sentence, TimedWord, Transcript};
