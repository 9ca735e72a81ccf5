//! Learns a language's rules from a corpus, and cuts the corpus with the code that a device runs.

mod alphabet;
mod learn;
mod names;
mod source;
mod target;

pub use alphabet::add_alphabet;
pub use learn::LearnedRules;
pub use names::{KINDS, NameList};
pub use source::{source_sentences, split_compounds};
pub use target::target_sentences;

/// What training has in place of an address, a placeholder or emoji. No phrase pair may contain it.
pub const UNTRANSLATED: &str = dunnock_core::lm::MARKERS[dunnock_core::lm::UNKNOWN as usize];
