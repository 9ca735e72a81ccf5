//! The packed form of a translator, shared with the packer.
//!
//! Source phrases form a trie in one string of bytes. A *varint* has seven bits in each byte, low bits
//! first, and the top bit set on all bytes but the last. A node is:
//!
//! 1. a varint: twice the number of its phrase pairs, plus one if it has children;
//! 2. if it has, a varint: four times their number, plus the width of an offset less one; then each
//!    child's word, in ascending order; then each child's offset from the end of those offsets;
//! 3. its pairs, best first.
//!
//! A pair is one code for each [`Column`], then its target words. Each word is a varint: twice its rank
//! in [`TARGETS`], plus one for the last word. Rank 0 stands for no word.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::Fixed;
use crate::format::Tag;

/// The section with the [`Header`].
pub const HEADER: Tag = *b"HEAD";
/// The vocabulary of source words.
pub const SOURCE_WORDS: Tag = *b"SRCW";
/// For each source word, the offset of its node in the trie, or [`NONE`].
pub const ROOTS: Tag = *b"ROOT";
/// The trie, followed by four spare bytes.
pub const TRIE: Tag = *b"TRIE";
/// The id of each target word, the commonest first. It is the word's id in the n-gram model or, for one
/// that the n-gram model lacks, the size of that vocabulary plus its id in [`EXTRA_WORDS`].
pub const TARGETS: Tag = *b"TGTS";
/// The vocabulary of target words that the n-gram model lacks.
pub const EXTRA_WORDS: Tag = *b"XTRW";
/// With a model of word classes: for each id of the n-gram model, its id in that model, as `u16`.
pub const CLASSES: Tag = *b"CLAS";
/// The [`Column`]s: [`BACKWARD`], [`FORWARD`], [`ESTIMATE`], [`CLASS_ESTIMATE`], then the phrase table's own scores.
pub const COLUMNS: Tag = *b"COLS";
/// From format version 2, optionally: the columns of a *terse* pair, which share codes. Such a pair starts with
/// a byte of [`FIRST_TERSE_CODE`] or more.
pub const TERSE_COLUMNS: Tag = *b"TERS";
/// The columns' values, already multiplied by their weights, as [`Fixed`].
pub const WEIGHTED: Tag = *b"WVAL";
/// The same values without weights, as `f32`, for N-best lists.
pub const RAW: Tag = *b"RVAL";
/// The weight of each feature, as `f32`.
pub const WEIGHTS: Tag = *b"WGHT";
/// The name of each feature, one a line.
pub const NAMES: Tag = *b"NAME";
/// The [`Gaps`] of a model with hierarchical phrases. Each of those has [`GAP`] once on either side.
pub const GAPS: Tag = *b"GAPS";

/// The word that stands for a gap. No text can give it, as it has a space.
pub const GAP: &str = "[ ]";

/// The lowest first byte of a terse pair.
pub const FIRST_TERSE_CODE: u32 = 192;

/// No offset, word or feature.
pub const NONE: u32 = u32::MAX;

/// The column of scores for how a phrase follows the one before it, a value for each orientation.
pub const BACKWARD: usize = 0;
/// The same for how the next phrase follows this one.
pub const FORWARD: usize = 1;
/// The column of what the n-gram model is expected to make of the target words, inner n-grams included.
pub const ESTIMATE: usize = 2;
/// The same for the model of word classes.
pub const CLASS_ESTIMATE: usize = 3;
/// The first of the phrase table's own scores.
pub const SCORES: usize = 4;

/// The orientations of a phrase to the one before it: monotone, swapped, further right, further left.
pub const ORIENTATIONS: usize = 4;

/// The estimate counts only this part of a first word's score without context, since context helps it.
pub const FIRST_WORD_SHARE: Fixed = Fixed(Fixed::ONE.0 * 5 / 8);
/// The value of the unknown-word feature for each copied word.
pub const UNKNOWN_WORD_VALUE: i32 = -100;

/// Settings of the whole translator.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Header {
    /// The number of phrase pairs.
    pub pairs: u32,
    /// The longest jump between phrases, in words.
    pub distortion_limit: u32,
    /// The most words in a source phrase.
    pub longest_source: u32,
    /// The most pairs of one source phrase.
    pub most_pairs: u32,
    /// The bytes of a child's word in the trie.
    pub word_bytes: u32,
    /// What a nat of the n-gram model is worth in score. The search measures its margins by this.
    pub nat: Fixed,
    /// Where each value goes among the features.
    pub features: FeatureMap,
}

/// The ids of [`GAP`].
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Gaps {
    /// Among the source words.
    pub source_word: u32,
    /// As [`TARGETS`] has it.
    pub target_word: u32,
}

/// Indices of features, or [`NONE`] for those that the model does without.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
#[allow(missing_docs)]
pub struct FeatureMap {
    pub unknown_words: u32,
    pub word_penalty: u32,
    pub phrase_penalty: u32,
    pub distortion: u32,
    pub lm: u32,
    pub class_lm: u32,
    /// The first of the phrase table's scores. The rest follow it.
    pub table: u32,
    /// For [`BACKWARD`] and [`FORWARD`], the feature of each orientation.
    pub reordering: [[u32; ORIENTATIONS]; 2],
}

/// How to read one of a pair's codes.
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Column {
    /// The bytes of the code, from 0 to 4.
    pub width: u16,
    /// If it shares the code of an earlier column, how many bytes back that starts.
    pub back: u16,
    /// Where the values for code 0 start. Each code has one value, or one for each orientation,
    /// and then this is a multiple of their number.
    pub start: u32,
}
