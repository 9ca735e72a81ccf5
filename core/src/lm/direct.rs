//! The optional index that finds an n-gram by one addition, for a model that fits in the cache.
//!
//! Each node has a [`Context`], and the n-gram that extends it by a word is the [`Arc`] at its base plus
//! that word. The rows of all contexts are dovetailed in one array, so an arc names its context.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::table::Found;
use super::{MAX_ORDER, State};
use crate::Result;
use crate::format::{Tag, take};

/// The section with a [`Header`], the contexts and the arcs.
pub const SECTION: Tag = *b"DRCT";

/// The sizes of the arrays.
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Header {
    /// Where the contexts of each order start, with that of node 0.
    pub firsts: [u32; MAX_ORDER - 1],
    /// The number of contexts.
    pub contexts: u32,
    /// The number of arcs.
    pub arcs: u32,
}

/// A node as the start of longer n-grams.
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Context {
    /// Where its arc for word 0 would be, modulo 2<sup>32</sup>.
    pub base: u32,
    /// Its back-off weight.
    pub backoff: i32,
}

/// An n-gram.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Arc {
    /// The index of its context, or all ones in an empty slot.
    pub context: u32,
    /// What it leaves in a state.
    pub node: u32,
    /// The probability of its last word.
    pub probability: i32,
}

#[derive(Clone, Copy)]
pub(super) struct Direct<'m> {
    header: &'m Header,
    contexts: &'m [Context],
    arcs: &'m [Arc],
}

impl<'m> Direct<'m> {
    pub fn new(mut section: &'m [u8]) -> Result<Self> {
        let header = &take::<Header>(&mut section, 1)?[0];
        let contexts = take(&mut section, header.contexts as usize)?;
        Ok(Self { header, contexts, arcs: take(&mut section, header.arcs as usize)? })
    }

    /// The score of a word and the length of its match. Branches beat selections here: a guess lets the next
    /// word start before this one's loads arrive.
    #[inline(always)]
    pub fn step(&self, order: usize, state: &mut State, word: u32, unigram: Found) -> (i64, u32) {
        let (mut sum, mut matched, mut node) = (i64::from(unigram.value.probability), 1, unigram.context());
        for level in 0..MAX_ORDER - 1 {
            if level + 1 >= order {
                break;
            }
            let parent = core::mem::replace(&mut state.nodes[level], core::mem::take(&mut node));
            if parent == 0 {
                continue;
            }
            let index = self.header.firsts[level].wrapping_add(parent);
            let Some(context) = self.contexts.get(index as usize) else { continue };
            match self.arcs.get(context.base.wrapping_add(word) as usize).filter(|arc| arc.context == index) {
                Some(arc) => (sum, matched, node) = (arc.probability.into(), level as u32 + 2, arc.node),
                None => sum += i64::from(context.backoff),
            }
        }
        (sum, matched)
    }
}
