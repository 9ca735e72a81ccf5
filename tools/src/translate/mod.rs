//! Imports, trains and packs the models of [`dunnock_core::translate`].

mod classes;
mod codebook;
mod columns;
mod corpus;
mod estimate;
mod extract;
mod held_out;
mod inflections;
mod lexical;
mod lms;
pub mod moses;
mod nbest;
mod pack;
mod phrase_counts;
mod phrase_table;
mod prune;
pub mod rescore;
mod system;
mod train;
pub mod transliterate;
mod trie;
pub mod tune;

pub(crate) use classes::word_classes;
pub use corpus::{MAX_SENTENCE_WORDS, PairCounts, ParallelText};
pub use held_out::MIN_DEV;
pub use lms::ClassModel;
pub use nbest::{Translation, Translations};
pub use pack::Precision;
pub use phrase_table::PhraseTable;
pub use system::{Feature, FeatureKind, Reordering, System};
pub use train::{Report, TrainOptions, TrainingText, train};
