//! The front end: PCM to [`Cepstra`], and those to [`Features`]. Neither depends on how audio is chunked.

mod cepstra;
mod denoise;
mod features;
mod number;
mod resample;
mod spectrum;
#[doc(hidden)]
pub mod tables;

pub use cepstra::{Cepstra, Frame};
pub use features::{Averaging, Features, LEVELS_PER_NAT, Vector};
pub use number::{COEFFICIENT_BITS, Coefficient, Number, Sample};
pub use tables::Tables;

use crate::{Error, Result};

/// Samples are checked this many at a time, so that the rest of a long input is not checked again
/// after each utterance.
const CHECKED_SAMPLES: usize = 1 << 14;

/// Gives `take` blocks of valid samples until there are none, or it says `true`, which is passed on.
pub(super) fn feed_checked<T: Sample>(
    samples: &mut &[T],
    mut take: impl FnMut(&mut &[T]) -> bool,
) -> Result<bool> {
    loop {
        let mut block = &samples[..samples.len().min(CHECKED_SAMPLES)];
        if !block.iter().fold(true, |valid, sample| valid & sample.is_valid()) {
            return Err(if block.iter().all(|sample| sample.is_finite()) {
                Error::BadArgument
            } else {
                Error::NotFinite
            });
        }
        let length = block.len();
        let stopped = take(&mut block);
        *samples = &samples[length - block.len()..];
        if stopped || samples.is_empty() {
            return Ok(stopped);
        }
    }
}
