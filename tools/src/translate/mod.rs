//! Imports, trains and packs the models of [`dunnock_core::translate`].

mod codebook;
pub mod moses;
mod nbest;
mod pack;
mod phrase_table;
mod system;
mod trie;

pub use nbest::{Translation, Translations};
pub use phrase_table::PhraseTable;
pub use system::{Feature, FeatureKind, Reordering, System};
