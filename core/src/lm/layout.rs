//! The packed form of an n-gram model, shared with the packer.
//!
//! Each order above the first is a table of 64-byte lines with sixteen 32-bit entries. An n-gram is
//! known by its *node*: its slot in that table, or for a unigram its id plus one. Node 0 means none.
//!
//! The n-gram made of a `parent` node and a `word` lies in one line, so a lookup is one vector
//! comparison. Its entry holds a [`key`](Shape::key) above a code for its values. Key and line together
//! determine parent and word, so a lookup is exact, yet the entry is far shorter than the pair. The
//! packer fills lines almost completely by choosing a one-byte *pilot* for each group of keys.
//!
//! In a large model the line depends on the parent's line but not on its lane there. The words and the
//! pilots then give the lines of all orders, so a sentence waits for memory once, not once for each order.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::format::Tag;

/// The section with the [`Header`].
pub const HEADER: Tag = *b"HEAD";
/// The section with the vocabulary: the three markers, then the words in the order of their bytes.
pub const VOCABULARY: Tag = *b"VOCB";
/// The section with one [`Shape`] for each order.
pub const SHAPES: Tag = *b"SHAP";

/// The entries of a line.
pub const LANES: usize = 16;
/// [`Value`]s are natural logarithms with this many bits after the point.
pub const FRACTION_BITS: u32 = 23;

/// The section with an order's arrays: entries, values, pilots.
pub const fn table_tag(order: usize) -> Tag {
    [b'N', b'G', b'R', b'0' + order as u8]
}

/// The optional section that lists the successors of each context, for n-grams of this order.
pub const fn successors_tag(order: usize) -> Tag {
    [b'S', b'U', b'C', b'0' + order as u8]
}

/// Facts about the whole model.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Header {
    /// 1 if the model predicts the end of a sentence, and 0 if it gives it for free.
    pub scores_end: u32,
    /// 1 if every n-gram without its first word is an n-gram too, so that a lookup can stop at its first miss.
    pub has_all_suffixes: u32,
}

/// What is stored for an n-gram. The first value of each order is all zero, for node 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Value {
    /// The probability of the last word after the others.
    pub probability: i32,
    /// The back-off weight. It is zero only if the n-gram is of no use as a context.
    pub backoff: i32,
}

/// The dimensions of one order's table.
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Shape {
    /// The number of n-grams.
    pub ngrams: u32,
    /// The number of lines; none for unigrams.
    pub lines: u32,
    /// The number of pilots.
    pub groups: u32,
    /// The number of values.
    pub values: u32,
    /// All ones if each node has a value of its own. Zero if codes number the values from 1.
    pub node_mask: u32,
    /// The low bits of an entry, which hold its code. A code of zero marks an empty slot.
    pub code_mask: u32,
    /// How many low bits of the parent the key determines. The line determines the others.
    pub parent_bits: u8,
    /// The low bits of a line that its pilot leaves alone. They help to choose the pilot. From version 2.
    pub fixed_mask: u8,
    /// The bits of a key that hold the parent's lane and have no say in the line, if any. From version 2.
    pub lane_mask: u16,
    /// An odd number, shifted above the code.
    pub parent_factor: u32,
    /// An odd number, shifted above the code and `parent_bits`.
    pub word_factor: u32,
}

impl Shape {
    /// Where the value of a node is, given its entry.
    #[inline(always)]
    pub fn value_index(&self, node: u32, entry: u32) -> u32 {
        (node & self.node_mask) | (entry & self.code_mask & !self.node_mask)
    }

    /// The high bits of an n-gram's entry.
    #[inline(always)]
    pub fn key(&self, parent: u32, word: u32) -> u32 {
        parent.wrapping_mul(self.parent_factor).wrapping_add(word.wrapping_mul(self.word_factor))
    }

    /// Which pilot steers an n-gram.
    #[inline(always)]
    pub fn group(&self, parent: u32, key: u32) -> usize {
        (scale(key & !u32::from(self.lane_mask), self.groups)
            ^ (self.high(parent) & u32::from(self.fixed_mask))) as usize
    }

    /// The line of an n-gram.
    #[inline(always)]
    pub fn line(&self, parent: u32, key: u32, pilot: u8) -> u32 {
        let steered = (key & !u32::from(self.lane_mask)).wrapping_add(pilot.into());
        let (start, fixed) =
            (scale(steered.wrapping_mul(0x9e37_79b1), self.lines), u32::from(self.fixed_mask));
        let line = (start & !fixed | (key >> 24) & fixed).wrapping_add(self.high(parent));
        line.min(line.wrapping_sub(self.lines))
    }

    #[inline(always)]
    fn high(&self, parent: u32) -> u32 {
        parent.wrapping_shr(self.parent_bits.into())
    }
}

#[inline(always)]
fn scale(hash: u32, range: u32) -> u32 {
    ((u64::from(hash) * u64::from(range)) >> 32) as u32
}

/// The bits that a word's id needs.
pub const fn word_bits(words: usize) -> u32 {
    usize::BITS - words.saturating_sub(1).leading_zeros()
}
