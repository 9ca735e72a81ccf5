//! The packed form of a rescorer, shared with the packer. Index 0 is the source throughout, and index 1
//! the target.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::Fixed;
use crate::format::Tag;

/// The rescorer's component.
pub const COMPONENT: Tag = *b"MTRS";
/// The component with an n-gram model of the target language that reads from right to left.
pub const BACKWARD_LM: Tag = *b"MTRB";
/// The components with further n-gram models.
pub const FURTHER_LMS: [Tag; 3] = [*b"MTR1", *b"MTR2", *b"MTR3"];

/// The section with the [`Header`].
pub const HEADER: Tag = *b"HEAD";
/// Each side's vocabulary: [`UNKNOWN`], [`EDGE`], then words by falling frequency.
pub const WORDS: [Tag; 2] = [*b"SRCW", *b"TGTW"];
/// For each target word, where its [`Entry`]s start, and then where the last one's end.
pub const ROWS: Tag = *b"ROWS";
/// The entries of each target word, by rising source word.
pub const ENTRIES: Tag = *b"ENTR";
/// The networks that read from left to right and from right to left, from format version 2. Each has these
/// matrices of `i8`: the embeddings of the source's words and of the target's; the encoder's rows for its gates and
/// then for its values; the decoder's; a row for each value of the query; one for each hidden unit; and one for
/// each class and then each word. All but the embeddings and the last are in blocks of [`BLOCK_ROWS`].
pub const NETWORKS: [Tag; 2] = [*b"FORW", *b"BACK"];
/// The networks of format version 1, which `windows.rs` defines. They may be empty.
pub const WINDOW_NETWORKS: [Tag; 3] = [*b"SRCN", *b"TGTN", *b"BCKN"];
/// The weight of each of [`FEATURES`], as `f32`.
pub const WEIGHTS: Tag = *b"WGHT";
/// The same for use with the caller's scores, followed by the weights of those. It may be empty.
pub const WEIGHTS_WITH_SCORES: Tag = *b"WGHX";

/// The id of a word that is not in a vocabulary.
pub const UNKNOWN: u16 = 0;
/// The id of what lies before and after a sentence.
pub const EDGE: u16 = 1;

/// The name of each feature.
pub const FEATURES: [&str; 16] = [
    "decoder",
    "words",
    "length-ratio",
    "unmatched-marks",
    "model1-source",
    "model1-target",
    "unexplained-source",
    "unexplained-target",
    "network-source",
    "network-target",
    "network-backward",
    "jumps",
    "backward-lm",
    "lm1",
    "lm2",
    "lm3",
];

/// How many words before the predicted one a network sees.
pub const HISTORY: usize = 4;
/// How many source words it reads at each place.
pub const NEIGHBOURS: usize = 3;
/// The values of one word's embedding.
pub const EMBEDDING: usize = 32;
/// The number of units of each layer.
pub const HIDDEN: usize = 128;
/// A block of a matrix has this many rows: the first two values of each, then the next two, and so on.
pub const BLOCK_ROWS: usize = HIDDEN / 2;
/// What the hidden layer sees: the decoder's units, and means of the encoder's and of the source's embeddings.
pub const CONTEXT: usize = 2 * HIDDEN + EMBEDDING;
/// What attention loses for each place away from its focus.
pub const DISTANCE_COST: Fixed = Fixed(Fixed::ONE.0 / 8);
/// The bits after the point in weights and embeddings.
pub const WEIGHT_BITS: u32 = 6;
/// The same in the values of units.
pub const UNIT_BITS: u32 = 8;

/// Settings of the whole rescorer.
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Header {
    /// The usual number of target words for each source word.
    pub length_ratio: Fixed,
    /// How many of each side's words the networks know.
    pub network_words: [u32; 2],
}

/// A source word that a target word may translate.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Entry {
    /// Its id.
    pub source: u16,
    /// The probability of each side's word given the other, in units of 2<sup>-16</sup>.
    pub probabilities: [u16; 2],
}
