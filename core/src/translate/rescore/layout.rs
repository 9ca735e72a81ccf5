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
/// The network of each of [`VIEWS`], as `i8`: embeddings of its side's words and then of the other's, a row
/// for each hidden unit, and a row for each class, each word and each jump. It may be empty.
pub const NETWORKS: [Tag; VIEWS.len()] = [*b"SRCN", *b"TGTN", *b"BCKN"];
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

/// The side that each network predicts, and whether it reads from right to left.
pub const VIEWS: [(usize, bool); 3] = [(0, false), (1, false), (1, true)];
/// How many words before the predicted one a network sees.
pub const HISTORY: usize = 4;
/// How many words it sees to each side of that word's partner in the other language.
pub const REACH: usize = 3;
/// The words that it sees in all.
pub const SLOTS: usize = HISTORY + 2 * REACH + 1;
/// The farthest that it tells jumps apart, from a word's partner to that of the next word.
pub const FARTHEST_JUMP: usize = 8;
/// The number of jumps that it chooses among.
pub const JUMPS: usize = 2 * FARTHEST_JUMP + 1;
/// The values of one word's embedding.
pub const EMBEDDING: usize = 32;
/// The number of hidden units. The first is always 1.
pub const HIDDEN: usize = 128;
/// The bits after the point in embeddings, in the rows of hidden units, and in those of outputs.
pub const FRACTION_BITS: [u32; 3] = [5, 7, 6];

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
