//! Text as people write it.
//!
//! A model carries its own [`Rules`], learned from its corpus. Training cuts text with the same code as a
//! device does.

mod words;

pub use words::{SplitWords, split_words};

core::cfg_select! {
    feature = "translate" => {
        mod alphabet;
        mod chars;
        mod compounds;
        mod rules;
        mod scanner;
        mod verbatim;

        pub use alphabet::Alphabet;
        pub use chars::{is_double_quote, is_unspaced};
        pub use compounds::split_compound;
        pub use rules::{GLUE, Key, NUMBER, Rules, Tokens, layout};
        pub use scanner::{Kind, Token};
        pub(crate) use chars::{Class, class};
    }
    _ => {}
}

#[cfg(feature = "translate-extras")]
mod names;
#[cfg(feature = "translate-extras")]
pub use names::{MAX_NAME_WORDS, Name, NameKind, name_word_length, role};
