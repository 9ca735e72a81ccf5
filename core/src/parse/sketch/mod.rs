//! A quick first pass, which tells the exact search where the best tree can be.
//!
//! With a treebank's grammar nearly any words make nearly any phrase, so looking for the children that exist costs
//! more than trying them all. The sketch tries them all, in 16-bit costs and with no branches. Its rounding has a
//! known bound, so it can outline every item that an exact best tree might use. The chart is then filled within
//! that outline, and gives the same tree and score as a whole one would.

mod costs;
mod forecast;
mod outline;
mod plan;
mod sieve;

use super::sentence::Word;
use super::{Grammar, cast_mut};
use crate::format::Plain;
use costs::Costs;
pub(super) use forecast::Forecast;
use plan::Plan;
use sieve::Sieve;

/// What became of a sketch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sketch {
    /// It did not suit the grammar or the sentence.
    Unused,
    /// It was begun, but would not have paid or could not tell.
    Wasted,
    /// The chart had no room for it.
    Cramped,
    /// It gave an outline.
    Used,
}

type Result<T> = core::result::Result<T, Sketch>;

/// Writes two sets for each word into `sets`: the symbols of a best tree that may start with it, and those that
/// may end just before it.
pub(super) fn outline<'a>(
    grammar: &'a Grammar<'a>,
    words: &'a [Word],
    work_to_beat: u64,
    sets: &mut [u32],
    mut room: &'a mut [u32],
) -> Result<()> {
    let sieve = Sieve::new(grammar, words, sets, &mut room)?;
    let plan = Plan::new(grammar, words, sieve, &mut room)?;
    let costs = Costs::new(&plan, work_to_beat, &mut room)?;
    outline::trace(&plan, &costs, sets, room)
}

/// Splits `count` values, which may be smaller than words, off the front of `room`.
fn reserve<'a, T: Plain>(room: &mut &'a mut [u32], count: usize) -> Result<&'a mut [T]> {
    let words = room.split_off_mut(..count.saturating_mul(size_of::<T>()).div_ceil(size_of::<u32>()));
    words.and_then(|words| cast_mut(words).get_mut(..count)).ok_or(Sketch::Cramped)
}
