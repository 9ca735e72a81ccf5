//! The settings of a front end, and the tables that are computed from them.

use std::f64::consts::PI;

use anyhow::{Result, ensure};
use dunnock_core::speech::front::tables::*;
use dunnock_core::speech::front::{COEFFICIENT_BITS, Coefficient};
use dunnock_core::{Fixed, Score};
use libm::{cos, sin};
use zerocopy::IntoBytes;

/// The scaling of the cosine transform.
#[derive(Clone, Copy, PartialEq)]
pub enum CosineTransform {
    /// That of Sphinx-II, which also halves the first filter.
    Legacy,
    /// The orthonormal DCT-II.
    Orthonormal,
    /// That of HTK, whose first cepstrum is larger by the root of two.
    Htk,
}

/// How features are made from audio. The defaults are those of Sphinx.
#[derive(Clone)]
pub struct FrontEnd {
    /// Samples a second.
    pub sample_rate: u32,
    /// Frames a second.
    pub frame_rate: u32,
    /// The length of a frame.
    pub window_seconds: f64,
    /// The length of the transform, or zero for the least that holds a frame.
    pub fft_size: u32,
    /// The share of the previous sample that is taken from each sample.
    pub pre_emphasis: f64,
    /// The number of mel filters.
    pub filters: u32,
    /// The lower edge of the first.
    pub lowest_hz: f64,
    /// The upper edge of the last.
    pub highest_hz: f64,
    /// Whether their corners move to the nearest spectral line.
    pub round_filters: bool,
    /// Whether each has an area of one, and not a height of one.
    pub unit_area: bool,
    /// The number of cepstra.
    pub cepstra: u32,
    /// How they are scaled.
    pub cosine_transform: CosineTransform,
    /// The length of the sine lifter, or zero for none.
    pub lifter: u32,
    /// Whether to add a little noise.
    pub dither: bool,
    /// Whether to centre each frame on zero.
    pub remove_dc: bool,
    /// Whether to remove steady noise.
    pub remove_noise: bool,
    /// Whether to subtract the mean of the cepstra.
    pub remove_mean: bool,
    /// That mean over the training speech, if it is known.
    pub usual_mean: Vec<f32>,
    /// The features.
    pub terms: Vec<Term>,
    /// The rows of a matrix to multiply them by, if any.
    pub transform: Vec<Vec<f32>>,
}

impl Default for FrontEnd {
    fn default() -> Self {
        Self {
            sample_rate: 16000,
            frame_rate: 100,
            window_seconds: 0.025625,
            fft_size: 0,
            pre_emphasis: 0.97,
            filters: 40,
            lowest_hz: 133.33334,
            highest_hz: 6855.4976,
            round_filters: true,
            unit_area: true,
            cepstra: 13,
            cosine_transform: CosineTransform::Legacy,
            lifter: 0,
            dither: false,
            remove_dc: false,
            remove_noise: true,
            remove_mean: true,
            usual_mean: Vec::new(),
            terms: Vec::new(),
            transform: Vec::new(),
        }
    }
}

impl FrontEnd {
    /// The length of a feature vector.
    pub fn features(&self) -> usize {
        if self.transform.is_empty() { self.terms.len() } else { self.transform.len() }
    }

    fn window(&self) -> u32 {
        (self.window_seconds * f64::from(self.sample_rate)).round().min(1e9) as u32
    }

    fn shift(&self) -> u32 {
        (f64::from(self.sample_rate) / f64::from(self.frame_rate)).round() as u32
    }

    fn transform_size(&self) -> u32 {
        if self.fft_size == 0 { self.window().next_power_of_two() } else { self.fft_size }
    }

    /// Names, as `feat.params` does, a setting that is out of range.
    pub fn check(&self) -> Result<()> {
        let (size, widths) = (self.transform_size(), 1..=MAX_WIDTH as usize);
        ensure!(SAMPLE_RATES.contains(&self.sample_rate), "-samprate must be within {SAMPLE_RATES:?}");
        ensure!(
            (16..=self.window()).contains(&self.shift()),
            "-frate must give a shift from 16 samples to -wlen"
        );
        let holds_window = size.is_power_of_two() && (self.window()..=MAX_FFT_SIZE).contains(&size);
        ensure!(holds_window, "-nfft must be a power of two that holds -wlen, up to {MAX_FFT_SIZE}");
        ensure!((0.0..=1.0).contains(&self.pre_emphasis), "-alpha must be from 0 to 1");
        ensure!(widths.contains(&(self.filters as usize)), "-nfilt must be from 1 to {MAX_WIDTH}");
        ensure!((1..=self.filters).contains(&self.cepstra), "-ncep must be from 1 to -nfilt");
        let in_order =
            [0.0, self.lowest_hz, self.highest_hz - 1.0, f64::from(self.sample_rate) / 2.0].is_sorted();
        ensure!(in_order, "-lowerf and -upperf must rise, within half of -samprate");
        let fits = widths.contains(&self.terms.len()) && widths.contains(&self.features());
        ensure!(fits, "-feat must give from 1 to {MAX_WIDTH} features");
        Ok(())
    }

    /// The section that [`Tables`] reads.
    pub fn pack(&self) -> Result<Vec<u8>> {
        self.check()?;
        let (filters, weights) = self.mel_filters();
        let header = Header {
            sample_rate: self.sample_rate,
            window: self.window(),
            shift: self.shift(),
            fft_size: self.transform_size(),
            filters: self.filters,
            weights: weights.len() as u32,
            cepstra: self.cepstra,
            terms: self.terms.len() as u32,
            transform_rows: self.transform.len() as u32,
            pre_emphasis: coefficient(self.pre_emphasis),
            dither: self.dither.into(),
            remove_dc: self.remove_dc.into(),
            remove_noise: self.remove_noise.into(),
            remove_mean: self.remove_mean.into(),
        };
        let fixed =
            |values: &[f32]| -> Vec<Fixed> { values.iter().map(|&value| Fixed::from_f32(value)).collect() };
        // Old models give only the first few values, which are placeholders.
        let usual_mean = self.usual_mean.get(..self.cepstra as usize).unwrap_or_default();
        let (twiddles, untangle) = twiddles(header.fft_size as usize / 2);
        Ok([
            header.as_bytes(),
            hamming(header.window).as_bytes(),
            twiddles.as_bytes(),
            untangle.as_bytes(),
            filters.as_bytes(),
            weights.as_bytes(),
            fixed(&self.cosines()).as_bytes(),
            self.terms.as_bytes(),
            fixed(&self.transform.concat()).as_bytes(),
            sinc().as_bytes(),
            fixed(usual_mean).as_bytes(),
        ]
        .concat())
    }

    fn mel_filters(&self) -> (Vec<Filter>, Vec<Coefficient>) {
        let spacing = f64::from(self.sample_rate) / f64::from(self.transform_size());
        let [low, high] = [self.lowest_hz, self.highest_hz].map(|hz| libm::log1p(hz / 700.0));
        let corner = |index: u32| {
            let line = 700.0
                * libm::expm1(low + (high - low) * f64::from(index) / f64::from(self.filters + 1))
                / spacing;
            if self.round_filters { line.round() } else { line }
        };
        let (mut filters, mut weights) = (Vec::new(), Vec::new());
        for index in 0..self.filters {
            let [left, top, right] = [0, 1, 2].map(|offset| corner(index + offset));
            let height = if self.unit_area { 2.0 / ((right - left) * spacing) } else { 1.0 };
            let lines = left.ceil() as u16..(right as u16 + 1).min(self.transform_size() as u16 / 2);
            filters.push(Filter { start: lines.start, length: lines.len() as u16 });
            let slope = |line: f64| ((line - left) / (top - left)).min((right - line) / (right - top));
            weights.extend(lines.map(|line| coefficient(height * slope(line.into()))));
        }
        (filters, weights)
    }

    /// The same front end with only the filters below a frequency, unless that is all of them or none.
    pub(super) fn below(&self, hz: f64) -> Option<Self> {
        let [low, high] = [self.lowest_hz, self.highest_hz].map(|hz| libm::log1p(hz / 700.0));
        let spacing = (high - low) / f64::from(self.filters + 1);
        let corners = ((libm::log1p(hz / 700.0) - low) / spacing) as u32;
        let highest_hz = 700.0 * libm::expm1(low + spacing * f64::from(corners));
        (2..=self.filters).contains(&corners).then(|| Self {
            filters: corners - 1,
            highest_hz,
            ..self.clone()
        })
    }

    /// For each filter, its share in each cepstrum.
    pub(super) fn cosines(&self) -> Vec<f32> {
        let count = f64::from(self.filters);
        let value = |filter: u32, cepstrum: u32| {
            let scale = match self.cosine_transform {
                CosineTransform::Legacy => (if filter == 0 { 0.5 } else { 1.0 }) / count,
                CosineTransform::Orthonormal if cepstrum == 0 => (1.0 / count).sqrt(),
                _ => (2.0 / count).sqrt(),
            };
            let lifter = 1.0
                + f64::from(self.lifter / 2) * sin(PI * f64::from(cepstrum) / f64::from(self.lifter.max(1)));
            (scale * lifter * cos(PI * f64::from(cepstrum) * (f64::from(filter) + 0.5) / count)) as f32
        };
        (0..self.filters)
            .flat_map(|filter| (0..self.cepstra).map(move |cepstrum| value(filter, cepstrum)))
            .collect()
    }
}

fn coefficient(value: f64) -> Coefficient {
    (value * f64::from(1 << COEFFICIENT_BITS)).round() as Coefficient
}

fn hamming(length: u32) -> Vec<Coefficient> {
    (0..length)
        .map(|index| coefficient(0.54 - 0.46 * cos(2.0 * PI * f64::from(index) / f64::from(length - 1))))
        .collect()
}

fn twiddles(size: usize) -> (Vec<Coefficient>, Vec<[Coefficient; 2]>) {
    let turn = |steps: usize| [cos, sin].map(|part| coefficient(part(PI * steps as f64 / size as f64)));
    let mut stages = Vec::new();
    for stage in 0..size.ilog2() {
        for part in 0..2 {
            stages.extend((0..size / 2).map(|index| turn(2 * (index >> stage << stage))[part]));
        }
    }
    (stages, (0..size).map(turn).collect())
}

/// Half of a low-pass kernel under a Blackman window. It is flat to 85% of the lower Nyquist frequency.
fn sinc() -> Vec<Coefficient> {
    let value = |index: usize| {
        let x = PI * index as f64 / SINC_STEPS as f64;
        let angle = x / SINC_CROSSINGS as f64;
        if index == 0 { 1.0 } else { sin(x) / x * (0.42 + 0.5 * cos(angle) + 0.08 * cos(2.0 * angle)) }
    };
    (0..=SINC_CROSSINGS * SINC_STEPS).map(|index| coefficient(value(index))).collect()
}
