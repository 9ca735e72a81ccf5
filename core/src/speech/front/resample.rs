//! Conversion of the sample rate, by a windowed sinc with a row of taps for each phase.

use super::tables::{SINC_CROSSINGS, SINC_STEPS};
use super::{Coefficient, Number, Sample, Tables};
use crate::workspace::Arena;

/// Rates with more phases than this use the nearest earlier one.
const MAX_PHASES: u32 = 640;
/// Taps are summed in this many independent lanes, the same on every processor.
const LANES: usize = 16;

pub struct Resampler<'w, S: Number> {
    /// `outputs` samples leave for every `inputs` that enter.
    inputs: u32,
    outputs: u32,
    phases: u32,
    /// The length of a row of taps. It is zero if the rates are equal.
    width: usize,
    taps: &'w mut [Coefficient],
    recent: &'w mut [S::Amplitude],
    /// The next output reads `recent` from `start`, and lies `phase / outputs` past its middle.
    start: usize,
    phase: u32,
    filled: usize,
}

impl<'w, S: Number> Resampler<'w, S> {
    pub fn new(arena: &mut Arena<'w>, tables: &Tables, rate: u32) -> Self {
        let divisor = greatest_divisor(rate, tables.header.sample_rate);
        let (inputs, outputs) = (rate / divisor, tables.header.sample_rate / divisor);
        let reach = (SINC_CROSSINGS * inputs.max(outputs) as usize).div_ceil(outputs as usize);
        let width = if inputs == outputs { 0 } else { (2 * reach).next_multiple_of(LANES) };
        let phases = outputs.min(MAX_PHASES);
        let taps = arena.take(phases as usize * width, 0);
        let recent = arena.take(8 * width, Default::default());
        let mut resampler =
            Self { inputs, outputs, phases, width, taps, recent, start: 0, phase: 0, filled: 0 };
        resampler.fill_taps(tables.sinc);
        resampler.reset();
        resampler
    }

    fn fill_taps(&mut self, sinc: &[Coefficient]) {
        let (phases, outputs) = (i64::from(self.phases), i64::from(self.outputs));
        let faster = i64::from(self.inputs.max(self.outputs));
        for (phase, row) in (0..).zip(self.taps.chunks_exact_mut(self.width.max(1))) {
            for (offset, tap) in (1 - self.width as i64 / 2..).zip(row) {
                let distance = (offset * phases - phase).abs() * outputs;
                let place = (distance << 16) / (phases * faster) * SINC_STEPS as i64;
                if let Some(&[low, high, ..]) = sinc.get((place >> 16) as usize..) {
                    let value =
                        i64::from(low) + (((i64::from(high) - i64::from(low)) * (place & 0xffff)) >> 16);
                    *tap = (value * outputs / faster) as Coefficient;
                }
            }
        }
    }

    pub fn reset(&mut self) {
        self.recent.fill(Default::default());
        (self.start, self.phase, self.filled) = (0, 0, (self.width / 2).saturating_sub(1));
    }

    /// How many samples of silence push out the last real one.
    pub fn delay(&self) -> usize {
        self.width / 2
    }

    /// Takes from `input` just what it needs to fill `output`, and gives how much it wrote.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn convert<T: Sample>(&mut self, input: &mut &[T], output: &mut [S::Amplitude]) -> usize {
        if self.width == 0 {
            return take::<S, T>(input, output);
        }
        for (written, sample) in output.iter_mut().enumerate() {
            if self.start + self.width > self.recent.len() {
                self.recent.copy_within(self.start..self.filled, 0);
                (self.start, self.filled) = (0, self.filled - self.start);
            }
            let end = self.start + self.width;
            self.filled += take::<S, T>(input, &mut self.recent[self.filled..end]);
            if self.filled < end {
                return written;
            }
            let row = (self.phase * self.phases / self.outputs) as usize * self.width;
            *sample = dot::<S>(&self.recent[self.start..end], &self.taps[row..][..self.width]);
            self.phase += self.inputs;
            self.start += (self.phase / self.outputs) as usize;
            self.phase %= self.outputs;
        }
        output.len()
    }
}

#[inline(always)]
fn take<S: Number, T: Sample>(input: &mut &[T], output: &mut [S::Amplitude]) -> usize {
    let (taken, rest) = input.split_at(input.len().min(output.len()));
    for (slot, sample) in output.iter_mut().zip(taken) {
        *slot = sample.amplitude::<S>();
    }
    *input = rest;
    taken.len()
}

#[inline(always)]
fn dot<S: Number>(samples: &[S::Amplitude], taps: &[Coefficient]) -> S::Amplitude {
    let mut sums = [S::Amplitude::default(); LANES];
    for (samples, taps) in samples.as_chunks::<LANES>().0.iter().zip(taps.as_chunks::<LANES>().0) {
        for lane in 0..LANES {
            sums[lane] = S::add(sums[lane], S::scale(samples[lane], taps[lane]));
        }
    }
    sums.into_iter().fold(Default::default(), S::add)
}

fn greatest_divisor(mut a: u32, mut b: u32) -> u32 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}
