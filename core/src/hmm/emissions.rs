//! From observations to a row of scores for each step.

use core::ops::Range;

use super::gaussian::Gaussians;
use super::layout::{self, Emitter, Header};
use super::{Hmm, LogScore, Spellings};
use crate::error::valid;
use crate::format::Component;
use crate::{Error, Result};

/// A run of steps. Scores suit every model, and take the place of its own emissions.
#[derive(Clone, Copy)]
pub enum Observations<'a> {
    /// For each step, the log-likelihood of each state. Minus infinity rules a state out.
    Scores(&'a [f32]),
    /// The same where states share emissions, as the states of phones share senones.
    Tied {
        /// For each step, `width` log-likelihoods.
        scores: &'a [f32],
        /// The length of a row of `scores`.
        width: usize,
        /// For each state, its place in a row.
        columns: &'a [u32],
    },
    /// For each step, a symbol of a discrete model.
    Symbols(&'a [u32]),
    /// For each step, a vector for a Gaussian model.
    Vectors(&'a [f32]),
}

#[derive(Clone, Copy)]
pub(super) struct Discrete<'m> {
    pub symbols: Spellings<'m>,
    starts: &'m [u32],
    emitters: &'m [Emitter],
}

#[derive(Clone, Copy)]
pub(super) enum Emissions<'m, S> {
    Supplied,
    Discrete(Discrete<'m>),
    Gaussian(Gaussians<'m, S>),
}

impl<'m, S: LogScore> Emissions<'m, S> {
    pub fn new(component: &Component<'m>, header: &Header) -> Result<Self> {
        if header.dimensions > 0 {
            return Gaussians::new(component, header).map(Self::Gaussian);
        }
        if header.symbols == 0 {
            return Ok(Self::Supplied);
        }
        let symbols = Spellings::new(component.slice(layout::SYMBOLS)?)?;
        let starts = component.slice(layout::EMITTER_STARTS)?;
        valid(symbols.vocabulary().len() + 1 == starts.len())?;
        Ok(Self::Discrete(Discrete { symbols, starts, emitters: component.slice(layout::EMITTERS)? }))
    }
}

impl Discrete<'_> {
    #[inline(always)]
    fn emitters(&self, symbol: u32) -> Option<&[Emitter]> {
        let &[start, end] = self.starts.get(symbol as usize..)?.first_chunk()?;
        self.emitters.get(start as usize..end as usize)
    }
}

/// Refuses NaNs and infinities, other than the bits `allowed`, with no floating-point instruction.
fn check_finite(values: &[f32], allowed: f32) -> Result<()> {
    let is_bad = |bits: u32| (bits << 1 >= 0xff << 24) & (bits != allowed.to_bits());
    let bad = crate::dispatch!(_ => values.iter().fold(false, |bad, value| bad | is_bad(value.to_bits())));
    if bad { Err(Error::NotFinite) } else { Ok(()) }
}

impl<S: LogScore> Hmm<'_, S> {
    /// How many steps `observations` has, after checking that all of them suit this model.
    pub fn steps(&self, observations: Observations) -> Result<usize> {
        let (values, width, allowed) = match (observations, &self.emissions) {
            (Observations::Scores(scores), _) => (scores, self.states(), f32::NEG_INFINITY),
            (Observations::Tied { scores, width, columns }, _) => {
                if columns.len() != self.states() || columns.iter().any(|&column| column as usize >= width) {
                    return Err(Error::BadArgument);
                }
                (scores, width, f32::NEG_INFINITY)
            }
            (Observations::Symbols(symbols), Emissions::Discrete(discrete)) => {
                let known = symbols.iter().all(|&symbol| (symbol as usize) < discrete.starts.len() - 1);
                return if known { Ok(symbols.len()) } else { Err(Error::UnknownWord) };
            }
            (Observations::Vectors(values), Emissions::Gaussian(model)) => (values, model.dimensions(), 0.0),
            _ => return Err(Error::WrongKind),
        };
        if !values.len().is_multiple_of(width) {
            return Err(Error::BadArgument);
        }
        check_finite(values, allowed).map(|()| values.len() / width)
    }

    /// Writes a padded row for each of `steps`, of observations that were checked.
    pub(super) fn emit(&self, observations: Observations, steps: Range<usize>, rows: &mut [S]) {
        crate::dispatch!(_ => self.emit_rows(observations, steps, rows));
    }

    #[inline(always)]
    fn emit_rows(&self, observations: Observations, steps: Range<usize>, rows: &mut [S]) {
        let (states, stride) = (self.states(), self.stride());
        if let (Observations::Scores(scores), true) = (observations, states == stride) {
            return convert(&scores[steps.start * states..], rows);
        }
        rows.fill(S::FLOOR);
        for (step, row) in steps.zip(rows.chunks_exact_mut(stride)) {
            let row = &mut row[..states];
            match (observations, &self.emissions) {
                (Observations::Scores(scores), _) => convert(&scores[step * states..], row),
                (Observations::Tied { scores, width, columns }, _) => {
                    for (value, &column) in row.iter_mut().zip(columns) {
                        *value = S::from_likelihood(scores[step * width + column as usize]);
                    }
                }
                (Observations::Symbols(symbols), Emissions::Discrete(discrete)) => {
                    for emitter in discrete.emitters(symbols[step]).unwrap_or_default() {
                        if let Some(value) = row.get_mut(emitter.state as usize) {
                            *value = S::from_likelihood(emitter.score);
                        }
                    }
                }
                (Observations::Vectors(values), Emissions::Gaussian(model)) => {
                    model.score(&values[step * model.dimensions()..], row);
                }
                _ => {}
            }
        }
    }
}

#[inline(always)]
fn convert<S: LogScore>(scores: &[f32], row: &mut [S]) {
    for (value, &score) in row.iter_mut().zip(scores) {
        *value = S::from_likelihood(score);
    }
}
