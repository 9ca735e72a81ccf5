//! From samples to mel cepstra.

use super::denoise::Denoiser;
use super::resample::Resampler;
use super::spectrum::Spectrum;
use super::{Number, Sample, Tables};
use crate::workspace::Arena;
use crate::{Fixed, dispatch};

/// Added to a power before its logarithm is taken: 0.0001.
const LEAST_POWER: Fixed = Fixed(7);

/// One frame of audio.
pub struct Frame<'a, S> {
    /// Its cepstra, before the mean is removed.
    pub cepstra: &'a [S],
    /// The logarithm of its power, before noise is removed.
    pub level: Fixed,
}

/// Turns audio, in chunks of any size, into frames of cepstra.
pub struct Cepstra<'w, S: Number> {
    tables: Tables<'w>,
    resampler: Resampler<'w, S>,
    /// The sample before the frame, then the frame.
    samples: &'w mut [S::Amplitude],
    filled: usize,
    /// Samples of silence that were fed to empty the resampler.
    padding: usize,
    random: u32,
    spectrum: Spectrum<'w, S>,
    denoiser: Denoiser<'w, S>,
    bands: &'w mut [S::Power],
    cepstra: &'w mut [S],
}

impl<'w, S: Number> Cepstra<'w, S> {
    /// Takes its arrays from `arena`. The rate must be within [`super::tables::SAMPLE_RATES`].
    pub fn new(arena: &mut Arena<'w>, tables: &Tables<'w>, sample_rate: u32) -> Self {
        Self {
            tables: *tables,
            resampler: Resampler::new(arena, tables, sample_rate),
            samples: arena.take(tables.window.len() + 1, Default::default()),
            filled: 1,
            padding: 0,
            random: 0,
            spectrum: Spectrum::new(arena, tables),
            denoiser: Denoiser::new(arena, tables.filters.len()),
            bands: arena.take(tables.filters.len(), Default::default()),
            cepstra: arena.take(tables.header.cepstra as usize, S::ZERO),
        }
    }

    /// Forgets all audio.
    pub fn reset(&mut self) {
        self.resampler.reset();
        self.denoiser.reset();
        self.samples.fill(Default::default());
        (self.filled, self.padding, self.random) = (1, 0, 0);
    }

    /// Takes samples from the front of `input` until a frame is complete or there are no more.
    pub fn push<T: Sample>(&mut self, input: &mut &[T]) -> Option<Frame<'_, S>> {
        self.fill(input).then(|| self.analyze())
    }

    /// Gives the frames that remain after the last sample, one for each call. The last is padded.
    pub fn flush(&mut self) -> Option<Frame<'_, S>> {
        while self.padding < self.resampler.delay() {
            let mut silence = &[0i16][..];
            let complete = self.fill(&mut silence);
            self.padding += 1 - silence.len();
            if complete {
                return Some(self.analyze());
            }
        }
        (self.filled > 1).then(|| self.analyze())
    }

    fn fill<T: Sample>(&mut self, input: &mut &[T]) -> bool {
        let room = &mut self.samples[self.filled..];
        let written = dispatch!(_simd => self.resampler.convert(input, room));
        if self.tables.header.dither != 0 {
            for sample in &mut room[..written] {
                self.random = self.random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                *sample = S::add(*sample, S::from_pcm((self.random >> 30 == 0).into()));
            }
        }
        self.filled += written;
        self.filled == self.samples.len()
    }

    fn analyze(&mut self) -> Frame<'_, S> {
        let level = dispatch!(_simd => self.compute());
        if self.filled == self.samples.len() {
            self.samples.copy_within(self.tables.header.shift as usize.., 0);
            self.filled -= self.tables.header.shift as usize;
        } else {
            self.filled = 1;
        }
        Frame { cepstra: self.cepstra, level }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn compute(&mut self) -> Fixed {
        self.spectrum.analyze(&self.tables, &self.samples[..self.filled], self.bands);
        let least = S::constant(LEAST_POWER);
        let level = S::ln(self.bands.iter().copied().fold(least, S::sum));
        if self.tables.header.remove_noise != 0 {
            self.denoiser.apply(self.bands);
        }
        self.cepstra.fill(S::ZERO);
        for (&band, cosines) in self.bands.iter().zip(self.tables.cosines.chunks_exact(self.cepstra.len())) {
            let logarithm = S::ln(S::sum(band, least));
            for (cepstrum, &cosine) in self.cepstra.iter_mut().zip(cosines) {
                *cepstrum = cepstrum.plus(logarithm.times(S::from_fixed(cosine)));
            }
        }
        level.to_fixed()
    }
}
