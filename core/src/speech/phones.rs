//! Phone HMMs, and which one serves a phone between two others.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::error::valid;
use crate::format::take;
use crate::{Fixed, Result};

/// The most phones. One more number stands for a pause.
pub const MAX_PHONES: usize = 254;
/// The most HMMs.
pub const MAX_HMMS: usize = 1 << 16;
/// A look-ahead cost counts this many to the nat. It is a negated logarithm.
pub const LOOKAHEAD_PER_NAT: i32 = 128;
/// The logarithm of a transition that does not exist.
pub const NO_TRANSITION: Fixed = Fixed(-10_000 * Fixed::ONE.0);

/// Where in its word a phone stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Position {
    /// It starts a longer word.
    First,
    /// It is neither first nor last.
    Inside,
    /// It ends a longer word.
    Last,
    /// It is the whole word.
    Only,
}

/// The start of the section. The arrays of [`Phones`] follow, in the order of its fields.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Header {
    /// The number of phones.
    pub phones: u32,
    /// The phone of silence.
    pub silence: u32,
    /// The states of each HMM: 3 or 5.
    pub states: u32,
    /// The number of transition matrices.
    pub matrices: u32,
    /// The number of [`Ending`]s.
    pub endings: u32,
    /// The number of HMMs.
    pub hmms: u32,
    /// The number of fillers.
    pub fillers: u32,
    /// The number of rows of HMMs.
    pub rows: u32,
}

/// One HMM for the last phone of a word, and the phones that may follow it.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Ending {
    /// The HMM.
    pub hmm: u16,
    /// The senone of its first state.
    pub senone: u16,
    /// The offset of the list of following phones, times 256, plus its length.
    pub followers: u32,
    /// The look-ahead cost of going on with any of them. The endings of a phone are in this order.
    pub cost: u32,
}

/// A view of the section.
#[derive(Clone, Copy)]
pub struct Phones<'m> {
    header: Header,
    /// For each matrix and state, the logarithms of staying, moving on and skipping a state.
    pub(super) transitions: &'m [[Fixed; 3]],
    /// By position, phone and left neighbour: the number of a row, or for the end of a word the first of
    /// its endings, times 256, plus their count.
    index: &'m [u32],
    endings: &'m [Ending],
    /// For each HMM, its senones and then its matrix.
    hmms: &'m [u16],
    /// The HMM of silence, then those of noises.
    pub(super) fillers: &'m [u16],
    /// Each row has an HMM for each right neighbour.
    rows: &'m [u16],
    followers: &'m [u8],
}

impl<'m> Phones<'m> {
    /// Checks the section's sizes.
    pub fn new(mut section: &'m [u8]) -> Result<Self> {
        let bytes = &mut section;
        let header = take::<Header>(bytes, 1)?[0];
        let (phones, states) = (header.phones as usize, header.states as usize);
        valid(phones <= MAX_PHONES && header.silence < header.phones && matches!(states, 3 | 5))?;
        valid(header.fillers <= header.phones && header.matrices > 0)?;
        Ok(Self {
            header,
            transitions: take(bytes, (header.matrices as usize).saturating_mul(states))?,
            index: take(bytes, 4 * phones * phones)?,
            endings: take(bytes, header.endings as usize)?,
            hmms: take(bytes, (header.hmms as usize).saturating_mul(states + 1))?,
            fillers: take(bytes, header.fillers as usize)?,
            rows: take(bytes, (header.rows as usize).saturating_mul(phones))?,
            followers: section,
        })
    }

    /// The number of phones. As a follower, this number stands for a pause.
    #[inline]
    pub fn count(&self) -> usize {
        self.header.phones as usize
    }

    /// The phone of silence.
    pub fn silence(&self) -> u8 {
        self.header.silence as u8
    }

    /// The states of each HMM.
    #[inline]
    pub fn states(&self) -> usize {
        self.header.states as usize
    }

    #[inline(always)]
    fn entry(&self, position: Position, phone: u8, left: u8) -> usize {
        let place =
            (position as usize * self.count() + usize::from(phone)) * self.count() + usize::from(left);
        self.index.get(place).map_or(0, |&entry| entry as usize)
    }

    /// The HMM of a [`Position::First`] or [`Position::Inside`] phone, for each right neighbour.
    #[inline(always)]
    pub fn row(&self, position: Position, phone: u8, left: u8) -> &'m [u16] {
        self.rows.get(self.entry(position, phone, left).saturating_mul(self.count())..).unwrap_or_default()
    }

    /// The HMMs of a [`Position::Last`] or [`Position::Only`] phone.
    #[inline(always)]
    pub fn endings(&self, position: Position, phone: u8, left: u8) -> &'m [Ending] {
        span(self.endings, self.entry(position, phone, left))
    }

    /// The list that [`Ending::followers`] names.
    #[inline(always)]
    pub fn followers(&self, list: u32) -> &'m [u8] {
        span(self.followers, list as usize)
    }

    /// The senones and the matrix of an HMM. `STATES` must be [`Self::states`].
    #[inline(always)]
    pub fn hmm<const STATES: usize>(&self, hmm: u16) -> ([u16; STATES], u16) {
        match self.hmms.get(usize::from(hmm) * (STATES + 1)..).and_then(<[u16]>::split_first_chunk) {
            Some((&senones, &[matrix, ..])) => (senones, matrix),
            _ => ([0; STATES], 0),
        }
    }

    /// The senone of the first state of an HMM.
    #[inline(always)]
    pub fn first_senone(&self, hmm: u16) -> u16 {
        self.hmms.get(usize::from(hmm) * (self.states() + 1)).copied().unwrap_or(0)
    }
}

#[inline(always)]
fn span<T>(values: &[T], packed: usize) -> &[T] {
    values.get(packed >> 8..(packed >> 8) + (packed & 0xff)).unwrap_or_default()
}
