//! Text as people write it.

mod words;

pub use words::{SplitWords, split_words};
