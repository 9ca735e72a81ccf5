//! The part of Dunnock that runs on a device: searches over packed models, with no heap.
//!
//! Every engine is used in the same way. Open the bytes of a `.dnk` file as a [`Model`], take the
//! engine's view of it, ask how much memory a decoder needs, and lend it that much.
//!
//! Modules that are public but hidden from these pages are the packed layouts, which the host tool writes.

#![no_std]

#[cfg(not(any(feature = "float", feature = "fixed")))]
compile_error!("enable a score type: the feature `float`, `fixed` or both");

mod error;
pub mod format;
pub mod kernel;
pub mod score;
pub mod text;
pub mod vocabulary;
pub mod workspace;

#[cfg(feature = "hmm")]
pub mod hmm;
#[cfg(all(feature = "speech", feature = "translate"))]
pub mod interpret;
#[cfg(feature = "lm")]
pub mod lm;
#[cfg(feature = "parse")]
pub mod parse;
#[cfg(feature = "speech")]
pub mod speech;
#[cfg(feature = "translate")]
pub mod translate;

pub use error::{Error, Result};
pub use format::Model;
pub use score::{Fixed, Score};
