//! Finds the next token of a text.

use super::chars::{Class, class, from, is_alphanumeric, is_apostrophe, is_hyphen, is_punctuation, is_unit_sign, run};
use super::verbatim;

/// What a token is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    /// A word, a part of one, or one character of a script without spaces.
    #[default]
    Word,
    /// Digits, with any separators between them and a sign or a currency.
    Number,
    /// Stops, commas and hyphens, which are translated.
    Punctuation,
    /// Any other sign, such as a bracket or a quote, which is kept in its place.
    Symbol,
    /// An address, a placeholder, a tag or emoji: never translated.
    Verbatim,
}

/// A piece of a text.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Token {
    /// Its first byte.
    pub start: usize,
    /// The byte after its last.
    pub end: usize,
    /// What it is.
    pub kind: Kind,
}

impl Token {
    /// Its part of the text that it came from.
    #[inline]
    pub fn text<'t>(&self, text: &'t str) -> &'t str {
        text.get(self.start..self.end).unwrap_or_default()
    }

    /// The characters just before and just after it, unless they are space.
    pub fn neighbours(&self, text: &str) -> [Option<char>; 2] {
        let before = text.get(..self.start).and_then(|before| before.chars().next_back());
        let solid = |next: Option<char>| next.filter(|&next| class(next) != Class::Space);
        [solid(before), solid(from(text, self.end).chars().next())]
    }
}

/// The first token at or after `offset`. An apostrophe inside a word goes with the part before it if
/// `apostrophe_ends_word`, and else with the part after it.
pub fn scan(text: &str, offset: usize, apostrophe_ends_word: bool) -> Option<Token> {
    let start = offset + run(text.get(offset..)?, |character| class(character) == Class::Space);
    let rest = from(text, start);
    let first = rest.chars().next()?;
    let after_word = || text.get(..start).and_then(|before| before.chars().rev().take(4).find(|&last| class(last) != Class::Mark)).is_some_and(is_alphanumeric);
    let second = rest.chars().nth(1).map_or(Class::Space, class);
    let (kind, length) = match (verbatim::length(rest), class(first)) {
        (Some(length), _) => (Kind::Verbatim, length),
        (_, Class::Emoji) => (Kind::Verbatim, run(rest, |next| matches!(class(next), Class::Emoji | Class::Mark))),
        (_, Class::Digit) => number(rest, 0),
        (_, Class::Symbol) if (matches!(first, '-' | '+') || is_unit_sign(first)) && second == Class::Digit && !after_word() => number(rest, first.len_utf8()),
        (_, Class::Symbol) if is_apostrophe(first) && second == Class::Letter && !apostrophe_ends_word && after_word() => {
            (Kind::Word, word(rest, first.len_utf8(), false))
        }
        (_, Class::Symbol) => symbol(rest, first),
        (_, Class::Unspaced) => (Kind::Word, first.len_utf8()),
        _ => (Kind::Word, word(rest, 0, apostrophe_ends_word)),
    };
    let marks = run(from(rest, length), |next| class(next) == Class::Mark);
    Some(Token { start, end: start + length + marks, kind })
}

/// Repeated signs are one token, and so is `?!`.
fn symbol(text: &str, first: char) -> (Kind, usize) {
    let is_mark = |character: char| matches!(character, '?' | '!');
    let repeats = |next: char| (next == first && matches!(first, '.' | '-' | '|' | '_' | '*')) || (is_mark(first) && is_mark(next));
    let length = run(text, repeats).max(first.len_utf8());
    // A hyphen before a space is a dash or a bullet.
    let is_dash = is_hyphen(first) && !from(text, length).starts_with(is_alphanumeric);
    (if is_punctuation(first) && !is_dash { Kind::Punctuation } else { Kind::Symbol }, length)
}

/// Where a word that has reached `end` stops. A `.`, `_` or `&` inside it does not part it, so
/// file names, domains and identifiers stay whole.
fn word(text: &str, mut end: usize, takes_apostrophe: bool) -> usize {
    loop {
        end += run(from(text, end), |next| matches!(class(next), Class::Letter | Class::Digit | Class::Mark));
        let mut ahead = from(text, end).chars();
        match (ahead.next(), ahead.next()) {
            (Some('.' | '_' | '&'), Some(next)) if is_alphanumeric(next) => end += 1,
            (Some(mark), Some(next)) if takes_apostrophe && is_apostrophe(mark) && !matches!(class(next), Class::Space | Class::Symbol) => {
                return end + mark.len_utf8();
            }
            _ => return end,
        }
    }
}

/// Groups of digits are one token, so that a search cannot reorder them. Letters after them make a word.
fn number(text: &str, mut end: usize) -> (Kind, usize) {
    loop {
        end += run(from(text, end), |next| class(next) == Class::Digit);
        let mut ahead = from(text, end).chars();
        match (ahead.next(), ahead.next().map(class)) {
            (Some(joint), Some(Class::Digit)) if is_hyphen(joint) || matches!(joint, '.' | ',' | ':' | '/' | '\'' | ' ' | '\u{a0}' | '\u{202f}') => end += joint.len_utf8(),
            (Some(next), _) if class(next) == Class::Letter => return (Kind::Word, word(text, end, false)),
            (Some(sign), _) if is_unit_sign(sign) => return (Kind::Number, end + sign.len_utf8()),
            _ => return (Kind::Number, end),
        }
    }
}
