//! Classes of characters. They are ranges and not Unicode's tables, so they take little room, and a model
//! cuts text alike under every version of Unicode.

use super::words::is_space;

/// How a character takes part in a token.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    /// White space, or something invisible that parts words.
    Space,
    Letter,
    Digit,
    /// It belongs to the character before it.
    Mark,
    /// A letter of a script that is written without spaces.
    Unspaced,
    Symbol,
    Emoji,
}

#[inline]
pub fn class(character: char) -> Class {
    match character {
        'a'..='z' | 'A'..='Z' => Class::Letter,
        '0'..='9' => Class::Digit,
        '\0'..=' ' | '\x7f' => Class::Space,
        '!'..='~' => Class::Symbol,
        _ => wide_class(character),
    }
}

fn wide_class(character: char) -> Class {
    match character as u32 {
        _ if is_space(character) => Class::Space,
        0x80..=0x9f | 0x200b | 0x200e | 0x200f | 0x202a..=0x202e | 0x2066..=0x2069 | 0xfeff => Class::Space,
        0xaa | 0xb5 | 0xba => Class::Letter,
        0xad | 0x300..=0x36f | 0x1ab0..=0x1aff | 0x1dc0..=0x1dff | 0x200c | 0x200d | 0x2060 => Class::Mark,
        0x20d0..=0x20ff | 0x3099 | 0x309a | 0xfe00..=0xfe0f | 0xe0000..=0xe01ef => Class::Mark,
        0x660..=0x669 | 0x6f0..=0x6f9 | 0x966..=0x96f | 0xff10..=0xff19 => Class::Digit,
        0x3005 | 0x3007 | 0x3040..=0x30fa | 0x30fc..=0x30ff | 0x3400..=0x9fff | 0xf900..=0xfaff => Class::Unspaced,
        0xe00..=0x109f | 0x1780..=0x17ff | 0xff66..=0xff9f | 0x20000..=0x3ffff => Class::Unspaced,
        0xa1..=0xbf | 0xd7 | 0xf7 | 0x37e | 0x387 | 0x589 | 0x60c | 0x61b | 0x61f | 0x6d4 | 0x964 | 0x965 => Class::Symbol,
        0x1361..=0x1368 | 0x2010..=0x218f | 0x2e00..=0x2e7f | 0x3001..=0x303f | 0x30fb => Class::Symbol,
        0xff01..=0xff0f | 0xff1a..=0xff20 | 0xff3b..=0xff40 | 0xff5b..=0xff65 => Class::Symbol,
        0x2190..=0x2bff | 0xe000..=0xf8ff | 0xffe0..=0xffff | 0x1f000..=0x1faff => Class::Emoji,
        _ => Class::Letter,
    }
}

/// Whether a character is of a script without spaces, or is that script's punctuation.
pub fn is_unspaced(character: char) -> bool {
    class(character) == Class::Unspaced || matches!(character, '\u{3001}'..='\u{303f}' | '\u{ff01}'..='\u{ff0f}' | '\u{ff1a}'..='\u{ff1f}')
}

/// Whether a symbol is part of a sentence's grammar, which a model translates. Any other is kept as it is.
pub fn is_punctuation(character: char) -> bool {
    is_hyphen(character) || is_among(character, ".,;:!?…¿¡。、，；：！？،؛؟।۔")
}

/// `str::contains` does the same with a kilobyte of substring search.
pub fn is_among(character: char, set: &str) -> bool {
    set.chars().any(|member| member == character)
}

/// Whether a character opens or closes a quotation, in any language's style.
pub fn is_double_quote(character: char) -> bool {
    matches!(character, '"' | '“' | '”' | '„' | '«' | '»' | '「' | '」')
}

/// Whether a sign belongs to the number beside it.
pub fn is_unit_sign(character: char) -> bool {
    matches!(character, '$' | '%' | '¢'..='¥' | '°' | '‰' | '\u{20a0}'..='\u{20cf}')
}

pub fn is_apostrophe(character: char) -> bool {
    matches!(character, '\'' | '’')
}

pub fn is_hyphen(character: char) -> bool {
    matches!(character, '-' | '‐' | '‑')
}

pub fn is_alphanumeric(character: char) -> bool {
    matches!(class(character), Class::Letter | Class::Digit)
}

/// The bytes of the characters at the start of `text` that pass `test`.
#[inline]
pub fn run(text: &str, test: impl Fn(char) -> bool) -> usize {
    text.char_indices().find(|&(_, character)| !test(character)).map_or(text.len(), |(index, _)| index)
}

/// `text` from a byte on. It is empty if that is past the end.
#[inline]
pub fn from(text: &str, start: usize) -> &str {
    text.get(start..).unwrap_or_default()
}
