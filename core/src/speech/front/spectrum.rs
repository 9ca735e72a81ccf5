//! From a frame of samples to the power in each mel band.

use core::mem::swap;

use super::number::COEFFICIENT_BITS;
use super::{Coefficient, Number, Tables};
use crate::workspace::Arena;

const HALF: Coefficient = 1 << (COEFFICIENT_BITS - 1);

pub struct Spectrum<'w, S: Number> {
    /// Real parts, then imaginary parts. The stages of the transform go back and forth between the two.
    values: &'w mut [S::Amplitude],
    spare: &'w mut [S::Amplitude],
    lines: &'w mut [S::Power],
}

impl<'w, S: Number> Spectrum<'w, S> {
    pub fn new(arena: &mut Arena<'w>, tables: &Tables) -> Self {
        let size = tables.header.fft_size as usize;
        Self {
            values: arena.take(size, Default::default()),
            spare: arena.take(size, Default::default()),
            lines: arena.take(size / 2, Default::default()),
        }
    }

    /// `samples` starts with the one before the frame. A short frame is padded with zeros.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn analyze(&mut self, tables: &Tables, samples: &[S::Amplitude], bands: &mut [S::Power]) {
        let shift = self.window(tables, samples);
        self.transform(tables);
        self.untangle(tables);
        let mut weights = tables.weights.iter();
        for (band, filter) in bands.iter_mut().zip(tables.filters) {
            let lines = self.lines.iter().skip(filter.start.into()).take(filter.length.into());
            let shares = lines.zip(&mut weights).map(|(&line, &weight)| S::weigh(line, weight));
            *band = S::restore(shares.fold(Default::default(), S::sum), shift);
        }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn window(&mut self, tables: &Tables, samples: &[S::Amplitude]) -> i32 {
        let header = &tables.header;
        self.spare.fill(Default::default());
        let frame = &mut self.spare[..tables.window.len()];
        for ((slot, &previous), &sample) in frame.iter_mut().zip(samples).zip(&samples[1..]) {
            *slot = S::subtract(sample, S::scale(previous, header.pre_emphasis));
        }
        if header.remove_dc != 0 {
            let share = (1 << COEFFICIENT_BITS) / header.window as Coefficient;
            let mean =
                frame.iter().fold(Default::default(), |sum, &sample| S::add(sum, S::scale(sample, share)));
            frame.iter_mut().for_each(|sample| *sample = S::subtract(*sample, mean));
        }
        let shift = S::normalize(frame, header.fft_size.ilog2() + 1);
        for (sample, &weight) in frame.iter_mut().zip(tables.window) {
            *sample = S::scale(*sample, weight);
        }
        shift
    }

    /// Transforms even and odd samples as one complex signal, leaving the lines in bit-reversed order.
    /// Every stage has the same shape (Pease's form), so each is one long vector loop.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn transform(&mut self, tables: &Tables) {
        let half = self.lines.len();
        let (real, imaginary) = self.values.split_at_mut(half);
        for ((real, imaginary), pair) in real.iter_mut().zip(imaginary).zip(self.spare.as_chunks::<2>().0) {
            [*real, *imaginary] = *pair;
        }
        for twiddles in tables.twiddles.chunks_exact(half) {
            let (real, imaginary) = self.spare.split_at_mut(half);
            stage::<S>(self.values, twiddles, real.as_chunks_mut().0, imaginary.as_chunks_mut().0);
            swap(&mut self.values, &mut self.spare);
        }
    }

    /// Separates the spectra of the even and odd samples, and joins them as that of the whole frame.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn untangle(&mut self, tables: &Tables) {
        let half = self.lines.len();
        let (real, imaginary) = self.values.split_at(half);
        let place = |line: usize| ((line as u32).reverse_bits() >> (32 - half.ilog2())) as usize;
        for (line, &[cosine, sine]) in tables.untangle.iter().enumerate().take(half / 2 + 1) {
            let mirror = (half - line) & (half - 1);
            let (a, b) = (place(line), place(mirror));
            let even = [S::add(real[a], real[b]), S::subtract(imaginary[a], imaginary[b])];
            let odd = [S::add(imaginary[a], imaginary[b]), S::subtract(real[b], real[a])];
            let [x, y] = even.map(|part| S::scale(part, HALF));
            let [u, v] = rotate::<S>(odd, cosine / 2, sine / 2);
            self.lines[mirror] = S::power(S::subtract(x, u), S::subtract(y, v));
            self.lines[line] = S::power(S::add(x, u), S::add(y, v));
        }
    }
}

#[cfg_attr(not(target_os = "none"), inline(always))]
fn stage<S: Number>(
    input: &[S::Amplitude],
    twiddles: &[Coefficient],
    real: &mut [[S::Amplitude; 2]],
    imaginary: &mut [[S::Amplitude; 2]],
) {
    let count = real.len();
    let quarter = |index: usize| &input[index * count..][..count];
    let (real_a, real_b, imaginary_a, imaginary_b) = (quarter(0), quarter(1), quarter(2), quarter(3));
    let (cosines, sines, imaginary) =
        (&twiddles[..count], &twiddles[count..][..count], &mut imaginary[..count]);
    for i in 0..count {
        let difference = [S::subtract(real_a[i], real_b[i]), S::subtract(imaginary_a[i], imaginary_b[i])];
        let [x, y] = rotate::<S>(difference, cosines[i], sines[i]);
        real[i] = [S::add(real_a[i], real_b[i]), x];
        imaginary[i] = [S::add(imaginary_a[i], imaginary_b[i]), y];
    }
}

/// Turns a complex value clockwise.
#[inline(always)]
fn rotate<S: Number>([x, y]: [S::Amplitude; 2], cosine: Coefficient, sine: Coefficient) -> [S::Amplitude; 2] {
    [S::add(S::scale(x, cosine), S::scale(y, sine)), S::subtract(S::scale(y, cosine), S::scale(x, sine))]
}
