//! The parts of a packed model for CTC scores.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::error::valid;
use crate::format::{Tag, take};
use crate::lm::LanguageModel;
use crate::speech::grammar::Grammar;
use crate::{Error, Fixed, Model, Result};

/// The component with the sections below.
pub const COMPONENT: Tag = *b"CTC ";
/// The component with its n-gram model, if it has one.
pub const NGRAMS: Tag = *b"CTLM";
/// The section with a [`Header`], each [`Token`], and their text.
pub const TOKENS: Tag = *b"TOKN";
/// The section with the counts of roots and of [`Prefix`]es, those two arrays, and the last byte of each prefix.
pub const PREFIXES: Tag = *b"TRIE";

/// The most tokens.
pub const MAX_TOKENS: usize = u16::MAX as usize;
/// The longest word. A longer run of letters is cut.
pub const MAX_WORD_BYTES: usize = 63;
/// The longest frame.
pub const MAX_FRAME_MICROSECONDS: u32 = 1_000_000;

/// The start of the section of tokens.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Header {
    /// The number of tokens, which is the width of a frame.
    pub tokens: u32,
    /// The token that stands for nothing.
    pub blank: u32,
    /// The time from one frame to the next.
    pub frame_microseconds: u32,
    /// The letter case of tokens and prefixes: one of the constants below.
    pub case: u32,
}

impl Header {
    /// Letters are as they were given.
    pub const ANY_CASE: u32 = 0;
    /// All are small.
    pub const LOWER_CASE: u32 = 1;
    /// All are capitals.
    pub const UPPER_CASE: u32 = 2;

    /// Gives `each` the letters of `text` as the model spells them.
    pub fn fold(&self, text: &str, mut each: impl FnMut(char)) {
        for letter in text.chars().map(|letter| if letter == '’' { '\'' } else { letter }) {
            match self.case {
                Self::LOWER_CASE => letter.to_lowercase().for_each(&mut each),
                Self::UPPER_CASE => letter.to_uppercase().for_each(&mut each),
                _ => each(letter),
            }
        }
    }
}

/// A letter or a piece of a word.
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Token {
    /// Where its text starts.
    pub offset: u32,
    /// The bytes of that. A space or a special token has none.
    pub length: u16,
    /// 1 if any word before it is over, 0 if it goes on, or one of the constants below.
    pub starts_word: u8,
    /// 1 if no token may continue its word.
    pub ends_word: u8,
}

impl Token {
    /// It starts a word, or goes on with a known one, as a Chinese character does.
    pub const MAY_JOIN: u8 = 2;
    /// It parts words, or is spelled within a known one, as the point of "3.5" is.
    pub const INNER_MARK: u8 = 3;

    /// Whether it stands for speech.
    #[inline(always)]
    pub(super) fn is_spoken(&self) -> bool {
        self.length > 0 && self.starts_word != Self::INNER_MARK
    }
}

/// A node of a trie: the first bytes of some words. The children of one node lie together.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Prefix {
    /// Its first child. The next node's is the end of its children.
    pub children: u32,
    /// One more than the id of the word that it spells, or zero, above 8 bits for the cost of its likeliest word.
    pub word_and_cost: u32,
}

impl Prefix {
    /// A cost counts this many to the nat. It is a negated logarithm.
    pub const COST_PER_NAT: i32 = 8;
    /// The most words.
    pub const MAX_WORDS: usize = (1 << 24) - 1;
}

/// The spellings of the words that may come next: one trie for n-grams, or one for each state of a grammar.
#[derive(Clone, Copy)]
pub(super) struct Tries<'m> {
    roots: &'m [u32],
    prefixes: &'m [Prefix],
    bytes: &'m [u8],
}

/// The place of a spelling that no known word starts with.
pub(super) const OUTSIDE: u32 = u32::MAX;

impl<'m> Tries<'m> {
    fn new(mut section: &'m [u8]) -> Result<Self> {
        let [roots, prefixes] = take::<[u32; 2]>(&mut section, 1)?[0].map(|count| count as usize);
        Ok(Self {
            roots: take(&mut section, roots)?,
            prefixes: take(&mut section, prefixes)?,
            bytes: section,
        })
    }

    #[inline(always)]
    pub fn root(&self, state: u32) -> u32 {
        self.roots.get(state as usize).copied().unwrap_or(OUTSIDE)
    }

    #[inline(always)]
    pub fn child(&self, place: u32, byte: u8) -> u32 {
        let Some([own, next, ..]) = self.prefixes.get(place as usize..) else { return OUTSIDE };
        let bytes = self.bytes.get(own.children as usize..next.children as usize).unwrap_or_default();
        bytes.iter().position(|&other| other == byte).map_or(OUTSIDE, |index| own.children + index as u32)
    }

    #[inline(always)]
    pub fn word(&self, place: u32) -> Option<u32> {
        (self.prefixes.get(place as usize)?.word_and_cost >> 8).checked_sub(1)
    }

    /// The score of the likeliest word that starts so.
    #[inline(always)]
    pub fn best(&self, place: u32) -> Option<Fixed> {
        let cost = self.prefixes.get(place as usize)?.word_and_cost & 0xff;
        Some(Fixed(cost as i32 * -(Fixed::ONE.0 / Prefix::COST_PER_NAT)))
    }
}

/// A view of a model for a [`CtcDecoder`](super::CtcDecoder). It can be shared between threads.
#[derive(Clone, Copy)]
pub struct CtcModel<'m> {
    /// The shape of the scores.
    pub header: Header,
    /// The n-gram model, if there is one.
    pub ngrams: Option<LanguageModel<'m>>,
    /// The commands, if there are any.
    pub grammar: Option<Grammar<'m>>,
    pub(super) tokens: &'m [Token],
    text: &'m [u8],
    pub(super) tries: Tries<'m>,
}

fn optional<T>(part: Result<T>) -> Result<Option<T>> {
    match part {
        Err(Error::WrongKind) => Ok(None),
        part => part.map(Some),
    }
}

impl<'m> CtcModel<'m> {
    /// The model in a file.
    pub fn new(model: &Model<'m>) -> Result<Self> {
        let component = model.component(COMPONENT)?;
        let mut text = component.slice(TOKENS)?;
        let header = take::<Header>(&mut text, 1)?[0];
        valid(header.blank < header.tokens && header.tokens as usize <= MAX_TOKENS)?;
        valid((1..=MAX_FRAME_MICROSECONDS).contains(&header.frame_microseconds))?;
        let tokens = take(&mut text, header.tokens as usize)?;
        let ngrams = optional(model.component(NGRAMS).and_then(LanguageModel::from_component))?;
        let tries = Tries::new(component.slice(PREFIXES)?)?;
        // In a bundle, a grammar may belong to a listener.
        let has_commands = ngrams.is_none() && !tries.roots.is_empty();
        let grammar = has_commands.then(|| Grammar::new(model).map_err(|_| Error::Corrupt)).transpose()?;
        Ok(Self { header, ngrams, grammar, tokens, text, tries })
    }

    /// The number of scores in a frame.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.tokens.len()
    }

    #[inline(always)]
    pub(super) fn text(&self, token: &Token) -> &'m [u8] {
        let rest = self.text.get(token.offset as usize..).unwrap_or_default();
        rest.get(..token.length.into()).unwrap_or_default()
    }

    /// Whether tokens have a letter, or each of its bytes.
    fn has_letter(&self, letter: char) -> bool {
        let mut bytes = [0; 4];
        let bytes = letter.encode_utf8(&mut bytes).as_bytes();
        let is_token = |&byte: &u8| self.tokens.iter().any(|token| self.text(token) == [byte]);
        self.text.windows(bytes.len()).any(|some| some == bytes) || bytes.iter().all(is_token)
    }

    /// Gives `each` the bytes of a text as tokens would spell it, with a space after each word. Punctuation that
    /// they lack is left out, or parts words if it is a dash.
    ///
    /// Fails with [`Error::UnknownWord`] if they lack a letter, or [`Error::PastLimit`] for too long a word.
    pub fn spell(&self, text: &str, mut each: impl FnMut(u8)) -> Result<()> {
        let is_gap = |letter: char| {
            letter.is_whitespace() || matches!(letter, '-' | '–' | '—') && !self.has_letter(letter)
        };
        for word in text.split(is_gap).map(|word| word.trim_matches(crate::speech::model::is_punctuation)) {
            let (mut length, mut outcome) = (0, Ok(()));
            self.header.fold(word, |letter| {
                if self.has_letter(letter) {
                    length += letter.len_utf8();
                    letter.encode_utf8(&mut [0; 4]).bytes().for_each(&mut each);
                } else if !crate::speech::model::is_punctuation(letter) {
                    outcome = Err(Error::UnknownWord);
                }
            });
            outcome?;
            match length {
                0 => {}
                1..=MAX_WORD_BYTES => each(b' '),
                _ => return Err(Error::PastLimit),
            }
        }
        Ok(())
    }

    pub(super) fn frames(&self, milliseconds: u32) -> u32 {
        (milliseconds.saturating_mul(1000) / self.header.frame_microseconds).max(1)
    }

    pub(super) fn milliseconds(&self, frames: u64) -> u64 {
        frames.saturating_mul(self.header.frame_microseconds.into()) / 1000
    }
}
