//! The packed form of a grammar.
//!
//! A rule has a word, or up to two symbols. Symbols that the packer added have no label, and trees leave
//! them out. Scores are stored once, as [`Fixed`]. A *grouped* section has the number of groups, the
//! offset of each group and of the end, all as `u32`, and then the values.

use zerocopy::little_endian::U64;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::Fixed;
use crate::format::Tag;

/// The component's name.
pub const COMPONENT: Tag = *b"gram";
/// A [`Header`].
pub const HEADER: Tag = *b"head";
/// A [`Symbol`] for each symbol.
pub const SYMBOLS: Tag = *b"symb";
/// A vocabulary of labels, and of the names in meanings.
pub const NAMES: Tag = *b"name";
/// The words' [`Spellings`](crate::hmm::Spellings).
pub const WORDS: Tag = *b"word";
/// Every [`Rule`], in a group for each parent and then, for those with a word, one for each word.
pub const RULES: Tag = *b"rule";
/// The binary [`Rule`]s in order of parent, in two groups for each left child. The first is used if the child
/// can span several words, and the second if not.
pub const BY_LEFT: Tag = *b"left";
/// [`Chain`]s, grouped by the symbol at their foot.
pub const CHAINS: Tag = *b"chai";
/// [`Ways`] for each of [`CHAINS`], and then for each symbol the ways to derive nothing.
pub const WAYS: Tag = *b"ways";
/// Two sets of symbols, a bit for each, for every class of word: those that can follow it, and those that
/// can end with it. Class 0 is the start of the sentence.
pub const NEIGHBOURS: Tag = *b"nbrs";
/// A template of [`Token`]s for each rule, grouped. There are no groups if the grammar has no meanings.
pub const MEANINGS: Tag = *b"mean";
/// In a latent grammar, a `u32` for each rule: its group of [`Row`]s, which rules with words may share.
pub const TENSORS: Tag = *b"tens";

/// A latent grammar's grouped [`Row`]s for one pass.
pub const fn pass(index: u32) -> Tag {
    [b'p', b'a', b's', b'a' + index as u8]
}

/// No symbol.
pub const NONE: u16 = u16::MAX;
/// As a rule's left child: its word.
pub const WORD: u16 = u16::MAX - 1;
/// The most symbols, counting those that the packer adds.
pub const MAX_SYMBOLS: usize = WORD as usize;
/// No label, rule or word.
pub const ABSENT: u32 = u32::MAX;
/// The most latent subcategories of a symbol.
pub const SUBCATEGORIES: usize = 16;
/// The most passes of a latent grammar.
pub const MAX_PASSES: u32 = 26;
/// The search takes this from a rule that could otherwise repeat for nothing, so that trees are finite.
pub const CYCLE_PENALTY: Fixed = Fixed(Fixed::ONE.0 / 512);

/// A letter as it is looked up when a word is not in [`WORDS`] as typed.
pub fn fold(letter: char, any_case: bool) -> char {
    match letter {
        '’' => '\'',
        _ if any_case => letter.to_ascii_lowercase(),
        _ => letter,
    }
}

/// The facts of a grammar.
#[derive(Clone, Copy, Debug, Default, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Header {
    /// The start symbol.
    pub start: u32,
    /// Symbols below this are *local*: left children, or part of a [`Chain`].
    pub locals: u32,
    /// Words from this id on are other casings and classes of unknown words, and not the grammar's own.
    pub own_words: u32,
    /// A tree has at most this many nodes for each word, hidden ones too.
    pub nodes_per_word: u32,
    /// No name such as `z3` has a number as high as this.
    pub first_fresh_name: u32,
    /// The number of latent passes.
    pub passes: u32,
    /// How many of those, the first, only prune.
    pub pruning_passes: u32,
    /// Any of the flags below.
    pub flags: u32,
}

impl Header {
    /// A flag: the grammar was trained from a treebank, takes any word and is pruned by default.
    pub const TRAINED: u32 = 1;
    /// A flag: some sum of weights over a cycle is infinite.
    pub const DIVERGES: u32 = 2;
    /// A flag: hyphens within words are words of their own.
    pub const SPLITS_HYPHENS: u32 = 4;
}

/// A nonterminal.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Symbol {
    /// Its entry in [`NAMES`], or [`ABSENT`] if it is hidden.
    pub label: u32,
    /// The log of how often it is used, for pruning.
    pub prior: Fixed,
    /// The score of its best way to derive nothing, or [`Score::IMPOSSIBLE`](crate::Score::IMPOSSIBLE).
    pub empty: Fixed,
    /// The class that a word has when it stands under this symbol.
    pub class: u32,
}

/// A rule in normal form.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Rule {
    /// The symbol that it makes.
    pub parent: u16,
    /// A symbol, [`WORD`], or [`NONE`] in an empty rule.
    pub left: u16,
    /// A symbol or [`NONE`].
    pub right: u16,
    /// 1 if [`CYCLE_PENALTY`] was taken from `score`.
    pub penalised: u16,
    /// The log of its weight.
    pub score: Fixed,
}

/// The ways from one symbol up to another over the same words, by one rule or more.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Chain {
    /// The symbol at the top.
    pub parent: u32,
    /// The score of the best way.
    pub best: Fixed,
}

/// A set of derivations.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Ways {
    /// The log of the sum of their weights.
    pub total: Fixed,
    /// Their number, saturating.
    pub count: U64,
}

/// A latent rule's weights for one pair of its children's subcategories.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Row {
    /// The left child's subcategory; 0 for a word.
    pub left: u8,
    /// The right child's; 0 if there is none.
    pub right: u8,
    /// The top half of an `f32`.
    pub scale: u16,
    /// For each subcategory of the parent, the weight is the square of this, times `scale`.
    pub roots: [u8; SUBCATEGORIES],
}

/// A piece of a term. One whose [`Kind`] is from `Apply` on has arguments after it, and then a `Close`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Token {
    /// A [`Kind`].
    pub kind: u32,
    /// An entry of [`NAMES`], unless the kind says otherwise.
    pub value: u32,
}

/// The kinds of [`Token`].
pub struct Kind;

impl Kind {
    /// The end of a compound term.
    pub const CLOSE: u32 = 0;
    /// A constant.
    pub const NAME: u32 = 1;
    /// An `i32`.
    pub const NUMBER: u32 = 2;
    /// A bound variable; the value is how many tokens back its binder is.
    pub const VARIABLE: u32 = 3;
    /// A function and one argument.
    pub const APPLY: u32 = 4;
    /// Binds a variable in its argument.
    pub const LAMBDA: u32 = 5;
    /// The universal quantifier, which also binds.
    pub const ALL: u32 = 6;
    /// The existential quantifier.
    pub const EXISTS: u32 = 7;
    /// The definite description.
    pub const IOTA: u32 = 8;
    /// Negation.
    pub const NOT: u32 = 9;
    /// A connective or `=`, and its two operands.
    pub const INFIX: u32 = 10;
    /// A sequence.
    pub const TUPLE: u32 = 11;
    /// Holds `FIELD`s.
    pub const RECORD: u32 = 12;
    /// A feature's name, around its value.
    pub const FIELD: u32 = 13;
    /// Integer arithmetic on two operands; the value indexes [`OPERATIONS`].
    pub const ARITHMETIC: u32 = 14;
    /// In a template, a part of the meaning of the child with this number. It holds the name to use if that
    /// part is missing, then the names of the fields that lead to it.
    pub const CHILD: u32 = 15;
    /// The same, but a tuple gives its items.
    pub const SPLICE: u32 = 16;
}

/// The built-in functions.
pub const OPERATIONS: [&str; 4] = ["$add", "$sub", "$mul", "$div"];
/// The feature of the root that is the meaning of the sentence.
pub const MEANING_FEATURE: &str = "SEM";

/// A name that marks a grammar from JSGF, whose meanings are its intents and tags.
pub const TAGGED: &str = "{tags}";
