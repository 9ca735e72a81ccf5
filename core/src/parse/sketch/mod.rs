//! A quick first pass, which tells the exact search where the best tree can be.
//!
//! With a treebank's grammar nearly any words make nearly any phrase, so looking for the children that exist costs
//! more than trying them all. The sketch tries them all, in 16-bit costs and with no branches. Its rounding has a
//! known bound, so it can outline every item that an exact best tree might use. The chart is then filled within
//! that outline, and gives the same tree and score as a whole one would.

mod costs;
mod outline;
mod plan;
mod sieve;

use core::ops::RangeInclusive;

use super::sentence::Word;
use super::{Grammar, cast_mut};
use crate::format::Plain;
use costs::Costs;
use plan::Plan;
use sieve::Sieve;

/// A shorter sentence does not repay the plan, and a longer one is rounded too coarsely.
const LENGTHS: RangeInclusive<usize> = 7..=80;
/// With fewer binary rules, the whole chart is as quick.
const FEWEST_RULES: usize = 1500;

/// What became of a sketch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sketch {
    /// It would not have paid, or could not tell.
    Unused,
    /// The chart had no room for it.
    Cramped,
    /// It gave an outline.
    Used,
}

type Result<T> = core::result::Result<T, Sketch>;

/// Whether a grammar is like a treebank's: large, with several uses for each symbol, and with weights to choose by.
pub(super) fn suits(grammar: &Grammar, words: usize) -> bool {
    let rules = grammar.by_left.values;
    LENGTHS.contains(&words)
        && rules.len() >= FEWEST_RULES.max(grammar.symbols.len())
        && rules.iter().step_by(rules.len() / 16).any(|rule| rule.score.0 < 0)
}

/// Writes two sets for each word into `sets`: the symbols of a best tree that may start with it, and those that
/// may end just before it.
pub(super) fn outline<'a>(
    grammar: &'a Grammar<'a>,
    words: &'a [Word],
    sets: &mut [u32],
    mut room: &'a mut [u32],
) -> Result<()> {
    let sieve = Sieve::new(grammar, words, sets, &mut room)?;
    let plan = Plan::new(grammar, words, sieve, &mut room)?;
    let costs = Costs::new(&plan, &mut room)?;
    outline::trace(&plan, &costs, sets, room)
}

/// Splits `count` values off the front of `room`.
fn take<'a, T: Plain>(room: &mut &'a mut [u32], count: usize) -> Result<&'a mut [T]> {
    let words = room.split_off_mut(..count.saturating_mul(size_of::<T>()).div_ceil(size_of::<u32>()));
    words.and_then(|words| cast_mut(words).get_mut(..count)).ok_or(Sketch::Cramped)
}
