//! Streaming dictation and forced alignment. Commands and keywords are in [`listener`], and the search over
//! a neural model's scores in [`ctc`].
//!
//! ```
//! # fn example(bytes: &[u8], mut samples: &[i16], memory: &mut dunnock_core::workspace::Memory)
//! # -> dunnock_core::Result<()> {
//! use dunnock_core::Model;
//! use dunnock_core::speech::{Config, Recognizer, SpeechModel};
//!
//! let model = SpeechModel::new(&Model::open(bytes)?)?;
//! let mut recognizer = Recognizer::<f32>::new(&model, &Config::new(&model), memory)?;
//! while recognizer.feed(&mut samples)? {
//!     recognizer.words(0).for_each(|word| println!("{}", word.text));
//! }
//! recognizer.finish()?;
//! recognizer.words(0).for_each(|word| println!("{}", word.text));
//! # Ok(()) }
//! ```

mod config;
pub mod ctc;
pub mod front;
pub mod grammar;
#[doc(hidden)]
pub mod lexicon;
pub mod listener;
#[doc(hidden)]
pub mod lookahead;
#[doc(hidden)]
pub mod mixtures;
mod model;
#[doc(hidden)]
pub mod phones;
mod recognizer;
pub mod search;
mod task;
mod utterance;

pub use config::{Config, MAX_TRANSCRIPT_WORDS, MIN_END_SILENCE_MS};
pub use model::{COMPONENT, FRONT_END, LEXICON, LOOKAHEAD, MIXTURES, NGRAMS, PHONES, SpeechModel};
pub use recognizer::Recognizer;
pub use task::{Dictation, state_key};
pub use utterance::{Utterance, Word};
