//! A vocabulary that can place a word it has never seen, by its shape and its ending.
//!
//! Beside the words it holds classes, each spelled as a space, a shape and an ending. An unknown word
//! takes the class with the longest ending that it has.

use crate::Result;
use crate::vocabulary::Vocabulary;

/// The most bytes of an ending.
pub const MAX_ENDING: usize = 6;

/// Words and classes of words.
#[derive(Clone, Copy)]
pub struct Spellings<'m>(Vocabulary<'m>);

impl<'m> Spellings<'m> {
    /// Views a vocabulary's section.
    pub fn new(section: &'m [u8]) -> Result<Self> {
        Vocabulary::new(section).map(Self)
    }

    /// The words and classes themselves.
    pub fn vocabulary(&self) -> &Vocabulary<'m> {
        &self.0
    }

    /// The id of a word or, failing that, of its class.
    #[inline]
    pub fn id(&self, word: &str) -> Option<u32> {
        self.0.id(word).or_else(|| find_class(word, |class| self.0.id(class)))
    }
}

/// Tries the classes of `word` from the narrowest to the widest, which is a lone space.
pub fn find_class<T>(word: &str, mut find: impl FnMut(&[u8]) -> Option<T>) -> Option<T> {
    let mut class = [b' '; MAX_ENDING + 2];
    class[1] = shape(word);
    for start in word.len().saturating_sub(MAX_ENDING)..word.len() + 1 {
        let Some(ending) = word.get(start..) else { continue };
        class
            .iter_mut()
            .skip(2)
            .zip(ending.bytes())
            .for_each(|(slot, byte)| *slot = byte.to_ascii_lowercase());
        if let Some(found) = class.get(..2 + ending.len()).and_then(&mut find) {
            return Some(found);
        }
    }
    find(b" ")
}

/// One letter that tells of capitals, digits and hyphens.
fn shape(word: &str) -> u8 {
    let has = |test: fn(&u8) -> bool| word.as_bytes().iter().any(test);
    // The capitals of Latin-1, Greek and Cyrillic, without Unicode's tables.
    let capital = matches!(word.chars().next(), Some('A'..='Z' | 'À'..='Þ' | 'Α'..='Ω' | 'Ѐ'..='Я'));
    let case = match (capital, has(u8::is_ascii_lowercase) || word.len() > 3 && !word.is_ascii()) {
        (false, true) => 0,
        (true, true) => 1,
        (true, false) => 2,
        (false, false) => 3,
    };
    b'a' + case + 4 * u8::from(has(u8::is_ascii_digit)) + 8 * u8::from(has(|&byte| byte == b'-'))
}
