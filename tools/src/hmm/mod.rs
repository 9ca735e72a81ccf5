//! Hidden Markov models: their JSON form, training and packing.

mod baum_welch;
mod counting;
mod definition;
mod gaussian;
mod json;
pub mod lexicon;
mod npy;
mod pack;
mod sequences;

pub use baum_welch::{Start, baum_welch, initial_model};
pub use counting::{Labelled, TAGGER_STATES, count, count_vectors, train_tagger};
pub use definition::{Definition, Emissions, Transitions};
pub use gaussian::{Gaussian, Mixtures};
pub use npy::{NpyRows, is_npy};
pub use sequences::{Sequence, checked_size, parse_rows, read_npy};
