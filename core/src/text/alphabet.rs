//! Unicode normalisation and case, from tables that cover one model's characters.

use super::layout;
use crate::Result;
use crate::format::Component;

/// Hangul syllables are composed by arithmetic (Unicode, section 3.12).
const SYLLABLES: u32 = 0xac00;
const LEADS: u32 = 0x1100;
const VOWELS: u32 = 0x1161;
const TRAILS: u32 = 0x11a7;

/// The tables, each sorted.
#[derive(Clone, Copy, Default)]
pub struct Alphabet<'m> {
    /// A character beyond ASCII, and its plain lower-case form, or 0 if it is to be ignored.
    pub folds: &'m [[u32; 2]],
    /// A folded character, a combining mark, and the folded character that they make.
    pub compositions: &'m [[u32; 3]],
    /// A lower-case letter beyond ASCII, and its capital.
    pub capitals: &'m [[u32; 2]],
}

fn look_up(table: &[[u32; 2]], character: char) -> Option<char> {
    let index = table.binary_search_by_key(&(character as u32), |entry| entry[0]).ok()?;
    char::from_u32(table.get(index)?[1])
}

impl<'m> Alphabet<'m> {
    /// Views packed tables.
    pub fn new(component: Component<'m>) -> Result<Self> {
        Ok(Self {
            folds: component.slice(layout::FOLDS)?,
            compositions: component.slice(layout::COMPOSITIONS)?,
            capitals: component.slice(layout::CAPITALS)?,
        })
    }

    /// The capital of a letter, or the character itself.
    pub fn capital(&self, letter: char) -> char {
        look_up(self.capitals, letter).unwrap_or(letter.to_ascii_uppercase())
    }

    /// The characters of `text` composed, in lower case, and with variants such as curly quotes made
    /// plain. Each comes with the byte that it starts at.
    #[inline]
    pub fn fold<'t>(&self, text: &'t str) -> impl Iterator<Item = (usize, char)> + use<'_, 'm, 't> {
        let simple = |(start, character): (usize, char)| match character.is_ascii() {
            true => Some((start, character.to_ascii_lowercase())),
            false => Some((start, look_up(self.folds, character).unwrap_or(character))).filter(|folded| folded.1 != '\0'),
        };
        let mut characters = text.char_indices().filter_map(simple).peekable();
        core::iter::from_fn(move || {
            let (start, mut base) = characters.next()?;
            while let Some(composed) = characters.peek().filter(|next| !next.1.is_ascii()).and_then(|next| self.compose(base, next.1)) {
                base = composed;
                characters.next();
            }
            Some((start, base))
        })
    }

    fn compose(&self, base: char, mark: char) -> Option<char> {
        let (base, mark) = (base as u32, mark as u32);
        char::from_u32(match (base, mark) {
            (LEADS..0x1113, VOWELS..0x1176) => SYLLABLES + ((base - LEADS) * 21 + mark - VOWELS) * 28,
            (SYLLABLES..0xd7a4, 0x11a8..0x11c3) if (base - SYLLABLES).is_multiple_of(28) => base + mark - TRAILS,
            _ => self.compositions.get(self.compositions.binary_search_by_key(&(base, mark), |entry| (entry[0], entry[1])).ok()?)?[2],
        })
    }
}
