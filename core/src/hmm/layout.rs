//! The packed form of an HMM. Tables of scores are stored once for each score type.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::format::Tag;

/// The component's name.
pub const COMPONENT: Tag = *b"hmm ";
/// A [`Header`].
pub const HEADER: Tag = *b"head";
/// A vocabulary of the states' names.
pub const NAMES: Tag = *b"name";
/// A `u32` for each state: its entry in [`NAMES`].
pub const STATE_NAMES: Tag = *b"snam";
/// The symbols' [`Spellings`](super::Spellings).
pub const SYMBOLS: Tag = *b"symb";
/// A `u32` for each symbol and one more: where its entries in [`EMITTERS`] start.
pub const EMITTER_STARTS: Tag = *b"emst";
/// [`Emitter`]s, grouped by symbol.
pub const EMITTERS: Tag = *b"emit";
/// An `i32` for each dimension: the power of two that brings it into the range of fixed point.
pub const EXPONENTS: Tag = *b"expo";

/// A table that each score type has its own copy of.
#[derive(Clone, Copy)]
pub struct Table([u8; 3]);

impl Table {
    /// The score of starting in each state.
    pub const START: Self = Self(*b"beg");
    /// The score of ending in each state; empty if every state may end a path freely.
    pub const END: Self = Self(*b"end");
    /// Sparse [`Transition`]s, ordered by `to`.
    pub const ARCS: Self = Self(*b"arc");
    /// Dense transition scores, as [`panel_index`] orders them.
    pub const PANELS: Self = Self(*b"pan");
    /// Dense transition probabilities, in [`stride`] rows of [`stride`] columns.
    pub const WEIGHTS: Self = Self(*b"wgt");
    /// One score: the greatest difference between two dense transitions into the same state.
    pub const SPREAD: Self = Self(*b"spr");
    /// Gaussians, in blocks of [`GAUSSIAN_LANES`] with each value side by side: the log of the weight
    /// over the normaliser, the mean, then the whitening factors, which include the square root of 1/2.
    pub const GAUSSIANS: Self = Self(*b"gau");

    /// The section that holds the copy for `S`.
    pub const fn tag<S: super::LogScore>(self) -> Tag {
        [self.0[0], self.0[1], self.0[2], S::LETTER]
    }
}

/// The most states of any model.
pub const MAX_STATES: usize = 1 << 20;
/// The most states of a model with dense transitions.
pub const MAX_DENSE_STATES: usize = 4096;
/// The most dimensions of an observed vector, and the most Gaussians of a state.
pub const MAX_DIMENSIONS: usize = 1024;
/// Gaussians are scored this many at a time.
pub const GAUSSIAN_LANES: usize = 8;

/// The sizes of a model. With neither symbols nor dimensions, the caller supplies emission scores.
#[derive(Clone, Copy, Debug, Default, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Header {
    /// The number of states.
    pub states: u32,
    /// 1 if transitions are dense.
    pub dense: u32,
    /// The number of discrete symbols.
    pub symbols: u32,
    /// The length of an observed vector.
    pub dimensions: u32,
    /// The number of Gaussians of each state.
    pub mixtures: u32,
    /// 1 if a Gaussian's factors are the rows of a lower triangle, 0 if they are a diagonal.
    pub full_covariance: u32,
}

/// An arc of a sparse model.
#[derive(Clone, Copy, Debug, Default, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C, packed)]
pub struct Transition<S: Copy> {
    /// The state that it leaves.
    pub from: u32,
    /// The state that it enters.
    pub to: u32,
    /// Its log probability, at most zero.
    pub score: S,
}

/// A state that can emit some symbol.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Emitter {
    /// The state.
    pub state: u32,
    /// The log probability of the symbol in it.
    pub score: f32,
}

/// How many columns of a dense matrix are worked on at once.
pub const fn panel_width(states: usize) -> usize {
    match states {
        ..=4 => 4,
        5..=48 => 16,
        _ => 64,
    }
}

/// The length of a row with one value for each state, padded to whole panels.
pub const fn stride(states: usize) -> usize {
    states.next_multiple_of(panel_width(states))
}

/// Where a dense transition is. Each panel of columns is contiguous, so a step reads memory in order.
#[inline(always)]
pub const fn panel_index(states: usize, from: usize, to: usize) -> usize {
    let width = panel_width(states);
    (to & !(width - 1)) * stride(states) + from * width + (to & (width - 1))
}
