//! The view of a model.

use super::emissions::Emissions;
use super::layout::{self, Header, MAX_DENSE_STATES, MAX_STATES, Table, Transition};
use super::{LogScore, Spellings};
use crate::error::valid;
use crate::vocabulary::Vocabulary;
use crate::{Error, Model, Result};

#[derive(Clone, Copy)]
pub(super) struct Dense<'m, S: LogScore> {
    pub panels: &'m [S],
    pub weights: &'m [S::Weight],
    pub spread: S,
}

#[derive(Clone, Copy)]
pub(super) enum Transitions<'m, S: LogScore> {
    Dense(Dense<'m, S>),
    Sparse(&'m [Transition<S>]),
}

/// An HMM with scores of type `S`. It is immutable and cheap to copy.
#[derive(Clone, Copy)]
pub struct Hmm<'m, S: LogScore> {
    pub(super) start: &'m [S],
    pub(super) end: &'m [S],
    pub(super) transitions: Transitions<'m, S>,
    pub(super) emissions: Emissions<'m, S>,
    names: Option<(Vocabulary<'m>, &'m [u32])>,
}

impl<'m, S: LogScore> Hmm<'m, S> {
    /// The HMM of a packed model.
    pub fn new(model: &Model<'m>) -> Result<Self> {
        let component = model.component(layout::COMPONENT)?;
        let header: &Header = component.value(layout::HEADER)?;
        let start: &[S] = component.slice(Table::START.tag::<S>())?;
        let end: &[S] = component.slice(Table::END.tag::<S>())?;
        let states = header.states as usize;
        valid((1..=MAX_STATES).contains(&states) && start.len() == states)?;
        valid(end.is_empty() || end.len() == states)?;
        let transitions = if header.dense == 0 {
            Transitions::Sparse(component.slice(Table::ARCS.tag::<S>())?)
        } else {
            valid(states <= MAX_DENSE_STATES)?;
            let panels: &[S] = component.slice(Table::PANELS.tag::<S>())?;
            let weights: &[S::Weight] = component.slice(Table::WEIGHTS.tag::<S>())?;
            valid(panels.len() == layout::stride(states).pow(2) && weights.len() == panels.len())?;
            Transitions::Dense(Dense { panels, weights, spread: *component.value(Table::SPREAD.tag::<S>())? })
        };
        let names =
            (Vocabulary::new(component.slice(layout::NAMES)?)?, component.slice(layout::STATE_NAMES)?);
        Ok(Self {
            start,
            end,
            transitions,
            emissions: Emissions::new(&component, header)?,
            names: Some(names),
        })
    }

    /// An HMM over the caller's arrays, whose emission scores the caller supplies.
    ///
    /// `start` has a score for each state, and so has `end` unless it is empty, which lets any state
    /// end a path. `arcs` are ordered by `to`. No score is above zero.
    pub fn sparse(start: &'m [S], end: &'m [S], arcs: &'m [Transition<S>]) -> Result<Self> {
        let states = start.len();
        let sound = (1..=MAX_STATES).contains(&states)
            && (end.is_empty() || end.len() == states)
            && start.iter().chain(end).all(|&score| score <= S::ZERO)
            && arcs.iter().all(|arc| (arc.from.max(arc.to) as usize) < states && { arc.score } <= S::ZERO)
            && arcs.is_sorted_by_key(|arc| arc.to);
        let transitions = Transitions::Sparse(arcs);
        let hmm = Self { start, end, transitions, emissions: Emissions::Supplied, names: None };
        if sound { Ok(hmm) } else { Err(Error::BadArgument) }
    }

    /// The number of states.
    #[inline(always)]
    pub fn states(&self) -> usize {
        self.start.len()
    }

    #[inline(always)]
    pub(super) fn stride(&self) -> usize {
        layout::stride(self.states())
    }

    /// Whether transitions are stored as a matrix.
    pub fn is_dense(&self) -> bool {
        matches!(self.transitions, Transitions::Dense(_))
    }

    /// The arcs of a sparse model; none for a dense one.
    pub fn arcs(&self) -> &'m [Transition<S>] {
        if let Transitions::Sparse(arcs) = self.transitions { arcs } else { &[] }
    }

    /// The name of a state, which several states may share. It is empty if there is none.
    pub fn state_name(&self, state: u32) -> &'m str {
        self.names.and_then(|(names, ids)| Some(names.word(*ids.get(state as usize)?))).unwrap_or_default()
    }

    /// The symbols of a discrete model.
    pub fn symbols(&self) -> Option<&Spellings<'m>> {
        if let Emissions::Discrete(discrete) = &self.emissions { Some(&discrete.symbols) } else { None }
    }

    /// The length of the vectors that a Gaussian model observes.
    pub fn dimensions(&self) -> Option<usize> {
        if let Emissions::Gaussian(gaussians) = &self.emissions { Some(gaussians.dimensions()) } else { None }
    }
}

/// Multiplies a row by the probabilities of starting or ending in each state.
#[inline(always)]
pub(super) fn weigh<S: LogScore>(row: &mut [S], scores: &[S]) {
    for (value, &score) in row.iter_mut().zip(scores) {
        *value = S::FLOOR.higher(value.plus(score));
    }
}
