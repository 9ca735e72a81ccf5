//! The front end's packed settings and tables.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::Coefficient;
use crate::error::valid;
use crate::format::take;
use crate::{Fixed, Result};

/// The lowest and highest sample rates, in Hz.
pub const SAMPLE_RATES: core::ops::RangeInclusive<u32> = 4000..=384_000;
/// The longest transform.
pub const MAX_FFT_SIZE: u32 = 4096;
/// The most filters, cepstra or features.
pub const MAX_WIDTH: u32 = 128;
/// The resampler's kernel reaches this many zero crossings to each side.
pub const SINC_CROSSINGS: usize = 16;
/// The kernel's table has this many points for each crossing.
pub const SINC_STEPS: usize = 32;

/// The start of the section. The arrays of [`Tables`] follow, in the order of its fields.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Header {
    /// The rate at which the model listens.
    pub sample_rate: u32,
    /// Samples in a frame.
    pub window: u32,
    /// Samples from one frame to the next.
    pub shift: u32,
    /// The length of the transform, a power of two.
    pub fft_size: u32,
    /// The number of mel filters.
    pub filters: u32,
    /// The number of weights in all of them.
    pub weights: u32,
    /// The number of cepstra.
    pub cepstra: u32,
    /// The number of [`Term`]s.
    pub terms: u32,
    /// The rows of the feature transform, or zero for none.
    pub transform_rows: u32,
    /// The share of the previous sample that is taken from each sample.
    pub pre_emphasis: Coefficient,
    /// Whether to add a little noise.
    pub dither: u8,
    /// Whether to centre each frame on zero.
    pub remove_dc: u8,
    /// Whether to remove steady noise.
    pub remove_noise: u8,
    /// Whether to subtract the mean of the cepstra.
    pub remove_mean: u8,
}

/// The spectral lines that a mel filter covers.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Filter {
    /// The first.
    pub start: u16,
    /// How many.
    pub length: u16,
}

/// How one feature is made from one cepstrum over time.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Term {
    /// One of the constants below.
    pub kind: u16,
    /// The cepstrum.
    pub cepstrum: u16,
}

impl Term {
    /// The value less its mean.
    pub const STATIC: u16 = 0;
    /// The change from two frames before to two after.
    pub const DELTA: u16 = 1;
    /// The change from four frames before to four after.
    pub const LONG_DELTA: u16 = 2;
    /// The change in [`Self::DELTA`] from one frame before to one after.
    pub const ACCELERATION: u16 = 3;
}

/// A view of the section.
#[derive(Clone, Copy)]
pub struct Tables<'m> {
    /// The settings.
    pub header: Header,
    pub(super) window: &'m [Coefficient],
    /// For each stage of the half-length transform, its cosines and then its sines.
    pub(super) twiddles: &'m [Coefficient],
    /// For each line, the cosine and sine that turn that transform into the real one.
    pub(super) untangle: &'m [[Coefficient; 2]],
    pub(super) filters: &'m [Filter],
    pub(super) weights: &'m [Coefficient],
    /// For each filter, its share in each cepstrum, with the lifter applied.
    pub(super) cosines: &'m [Fixed],
    pub(super) terms: &'m [Term],
    pub(super) transform: &'m [Fixed],
    pub(super) sinc: &'m [Coefficient],
    /// The mean of the cepstra over the training speech, or nothing.
    pub(super) usual_mean: &'m [Fixed],
}

impl<'m> Tables<'m> {
    /// Checks the section's sizes.
    pub fn new(mut section: &'m [u8]) -> Result<Self> {
        let bytes = &mut section;
        let header = take::<Header>(bytes, 1)?[0];
        let Header { fft_size, filters, cepstra, terms, .. } = header;
        valid(SAMPLE_RATES.contains(&header.sample_rate))?;
        valid(fft_size.is_power_of_two() && (16..=MAX_FFT_SIZE).contains(&fft_size))?;
        valid(header.window <= fft_size && (16..=header.window).contains(&header.shift))?;
        valid([filters, cepstra, terms].iter().all(|width| (1..=MAX_WIDTH).contains(width)))?;
        valid(header.transform_rows <= MAX_WIDTH)?;
        let half = fft_size as usize / 2;
        let tables = Self {
            header,
            window: take(bytes, header.window as usize)?,
            twiddles: take(bytes, half * half.ilog2() as usize)?,
            untangle: take(bytes, half)?,
            filters: take(bytes, filters as usize)?,
            weights: take(bytes, header.weights as usize)?,
            cosines: take(bytes, (filters * cepstra) as usize)?,
            terms: take(bytes, terms as usize)?,
            transform: take(bytes, (header.transform_rows * terms) as usize)?,
            sinc: take(bytes, SINC_CROSSINGS * SINC_STEPS + 1)?,
            usual_mean: take(bytes, if bytes.is_empty() { 0 } else { cepstra as usize })?,
        };
        valid(tables.terms.iter().all(|term| u32::from(term.cepstrum) < cepstra))?;
        Ok(tables)
    }

    /// The length of a feature vector.
    pub fn features(&self) -> usize {
        (if self.header.transform_rows > 0 { self.header.transform_rows } else { self.header.terms }) as usize
    }

    /// The whole frames in a time.
    pub fn frames(&self, milliseconds: u32) -> u32 {
        let samples = u64::from(milliseconds) * u64::from(self.header.sample_rate) / 1000;
        (samples / u64::from(self.header.shift)).min(u32::MAX.into()) as u32
    }

    /// The time at which a frame starts.
    pub fn milliseconds(&self, frame: u64) -> u64 {
        frame.saturating_mul(u64::from(self.header.shift) * 1000) / u64::from(self.header.sample_rate)
    }
}
