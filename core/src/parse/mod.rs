//! Probabilistic CYK parsing: trees, their number and probability, and their meanings.
//!
//! A [`Grammar`] is a view of a packed model, and a [`Parser`] searches it in the caller's memory.
//!
//! ```no_run
//! use dunnock_core::parse::{Config, Grammar, Parser};
//!
//! # let bytes: &[u8] = &[];
//! let grammar = Grammar::new(&dunnock_core::Model::open(bytes)?)?;
//! let mut memory = Box::new_uninit_slice(Parser::<f32>::size(&grammar, &Config::default())?);
//! let mut parser = Parser::<f32>::new(&grammar, &Config::default(), &mut memory)?;
//! if parser.parse("the wumpus is dead")?.is_some() {
//!     let mut text = String::new();
//!     parser.write_tree(&mut text)?;
//! }
//! # Ok::<(), dunnock_core::Error>(())
//! ```

// Helpers must be inlined to get a kernel's vector instructions, but firmware would rather have one copy.

mod cells;
mod chart;
mod config;
mod derivations;
mod fill;
mod forest;
mod grammar;
#[doc(hidden)]
pub mod layout;
mod meaning;
mod notation;
mod parser;
mod real;
mod rescore;
mod rows;
mod semiring;
mod sentence;
mod sketch;
mod soft;
mod tags;
mod waiting;

pub use config::{Config, MAX_TREES, MAX_WORDS, Search};
pub use derivations::{Edge, Item, Node};
pub use grammar::Grammar;
pub use parser::Parser;
pub use semiring::ParseScore;
#[doc(hidden)]
pub use sketch::Sketch;

use crate::format::Plain;
use crate::kernel::{cast, cast_mut};
use crate::{Error, Result};

/// The words of workspace that `count` values take.
const fn words<T>(count: usize) -> usize {
    count.saturating_mul(size_of::<T>() / size_of::<u32>())
}

/// Splits `count` values off the front of `free`.
#[cfg_attr(not(target_os = "none"), inline(always))]
fn take<'w, T: Plain>(free: &mut &'w mut [u32], count: usize) -> Result<&'w mut [T]> {
    free.split_off_mut(..words::<T>(count)).map(cast_mut).ok_or(Error::ShortWorkspace)
}

#[cfg_attr(not(target_os = "none"), inline(always))]
fn has_bit(bits: &[u32], index: usize) -> bool {
    bits.get(index / 32).is_some_and(|word| word >> (index % 32) & 1 != 0)
}

/// The indices of the bits that are set.
#[inline(always)]
fn ones(bits: &[u32]) -> impl Iterator<Item = usize> {
    let (mut words, mut word, mut base) = (bits.iter(), 0u32, 0usize.wrapping_sub(32));
    core::iter::from_fn(
        #[inline(always)]
        move || {
            while word == 0 {
                (word, base) = (*words.next()?, base.wrapping_add(32));
            }
            let index = base + word.trailing_zeros() as usize;
            word &= word - 1;
            Some(index)
        },
    )
}
