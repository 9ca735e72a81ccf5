//! The front end: PCM to [`Cepstra`], and those to [`Features`]. Neither depends on how audio is chunked.

mod cepstra;
mod denoise;
mod features;
mod number;
mod resample;
mod spectrum;
pub mod tables;

pub use cepstra::{Cepstra, Frame};
pub use features::{Features, Vector};
pub use number::{COEFFICIENT_BITS, Coefficient, Number, Sample};
pub use tables::Tables;
