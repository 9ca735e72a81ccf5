//! Hidden Markov models: the best path, whole or streaming, and the posterior of each state.
//!
//! An [`Hmm`] is a view of a packed model, or of arrays that the caller built. [`Viterbi`] and
//! [`ForwardBackward`] search it in the caller's memory.
//!
//! ```
//! use dunnock_core::hmm::{Hmm, Observations, Transition, Viterbi};
//!
//! let arc = |from, to, p: f32| Transition { from, to, score: p.ln() };
//! let arcs = [arc(0, 0, 0.7), arc(1, 0, 0.4), arc(0, 1, 0.3), arc(1, 1, 0.6)];
//! let start = [0.6, 0.4].map(f32::ln);
//! let hmm = Hmm::sparse(&start, &[], &arcs)?;
//! let mut memory = Box::new_uninit_slice(Viterbi::size(&hmm, 2)?);
//! let mut path = [0; 2];
//! let scores = [0.5, 0.1, 0.2, 0.6].map(f32::ln);
//! let best = Viterbi::new(&hmm, 2, &mut memory)?.decode(Observations::Scores(&scores), &mut path)?;
//! assert_eq!(path, [0, 1]);
//! assert!((best.score.unwrap().to_f64().exp() - 0.054).abs() < 1e-5);
//! # Ok::<(), dunnock_core::Error>(())
//! ```

mod emissions;
mod forward_backward;
mod gaussian;
#[doc(hidden)]
pub mod layout;
mod log_score;
mod max_plus;
mod model;
#[cfg(feature = "float")]
mod scaled;
#[cfg(feature = "fixed")]
mod shifted;
#[doc(hidden)]
pub mod spellings;
mod sum_product;
mod viterbi;

pub use emissions::Observations;
pub use forward_backward::ForwardBackward;
pub use layout::Transition;
pub use log_score::LogScore;
pub use model::Hmm;
pub use spellings::Spellings;
pub use viterbi::{BestPath, DEFAULT_WINDOW, NO_STATE, Viterbi};
