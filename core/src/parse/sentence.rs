//! From what a person typed to the words of a grammar.

use super::Grammar;
use super::layout::{ABSENT, Header, fold};
use crate::hmm::spellings::find_class;
use crate::workspace::{Arena, Stack};
use crate::{Error, Result};

/// Endings that treebanks make words of their own.
const CLITICS: [&str; 7] = ["n't", "'s", "'re", "'ve", "'ll", "'d", "'m"];
/// The longest word that is looked up in another spelling, or sought among letters with no spaces.
const MAX_FOLDED: usize = 64;

#[derive(Clone, Copy, Default)]
pub(super) struct Word {
    /// Its entry in the vocabulary, or [`ABSENT`].
    pub id: u32,
    start: u32,
    end: u32,
}

/// The words, with a copy of their text.
pub(super) struct Sentence<'w> {
    pub words: Stack<'w, Word>,
    text: Stack<'w, u8>,
}

/// How treebanks write a round bracket.
pub(super) fn escaped(word: &str) -> &str {
    match word.as_bytes() {
        b"(" => "-LRB-",
        b")" => "-RRB-",
        _ => word,
    }
}

fn is_punctuation(letter: char) -> bool {
    letter.is_ascii_punctuation()
        || matches!(letter, '\u{a1}'..='\u{a5}' | '«' | '»' | '¿' | '\u{2010}'..='\u{205e}' | '€')
        || is_optional(letter)
}

/// Marks that mean nothing to a grammar that lacks them.
fn is_optional(letter: char) -> bool {
    ".,?!;:\"'“”„«»‘’…¿¡。、，！？；：".chars().any(|mark| mark == letter)
}

/// Thai, kana and Chinese characters, which are written with no spaces between words.
fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{e01}'..='\u{e5b}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

impl Grammar<'_> {
    fn own_word(&self, word: &str) -> Option<u32> {
        let find = |word| self.words.vocabulary().id(word).filter(|&id| id < self.header.own_words);
        find(word).or_else(|| find(escaped(word)))
    }

    /// A word of the grammar with either kind of apostrophe and, unless it was trained, in any case.
    fn known_word(&self, word: &str) -> Option<u32> {
        let vocabulary = self.words.vocabulary();
        self.own_word(word).or_else(|| vocabulary.id(word)).or_else(|| {
            let (mut buffer, mut length) = ([0; MAX_FOLDED], 0);
            for letter in word.chars().map(|letter| fold(letter, !self.is_trained())) {
                length += letter.encode_utf8(buffer.get_mut(length..)?.first_chunk_mut::<4>()?).len();
            }
            vocabulary.id(buffer.get(..length)?)
        })
    }

    fn word_id(&self, word: &str, tokenized: bool) -> u32 {
        let id = match (self.is_trained(), tokenized) {
            (true, _) => {
                self.known_word(word).or_else(|| find_class(word, |class| self.words.vocabulary().id(class)))
            }
            (false, true) => self.own_word(word),
            (false, false) => self.known_word(word),
        };
        id.unwrap_or(ABSENT)
    }

    /// The length of the first word of `text`, which has no white space. Punctuation comes off until what is
    /// left is a word of the grammar, or has none at its edges. So do letters of a script with no spaces.
    fn first_word(&self, mut text: &str) -> usize {
        // A treebank's own slips, such as "it's" as one word, are not followed.
        let is_whole = |text| match clitic(text) {
            Some(0) => true,
            Some(_) if self.is_trained() => false,
            _ => self.known_word(text).is_some(),
        };
        while !is_whole(text) {
            let mut letters = text.chars();
            let (Some(first), Some(last)) = (letters.next(), letters.next_back()) else { break };
            let inner = || text.char_indices().skip(1).find(|&(at, letter)| self.divides(text, at, letter));
            let unspaced = |letter| is_unspaced(letter) && !self.is_trained();
            let end = if (is_punctuation(first) || unspaced(first)) && text.len() > MAX_FOLDED {
                // A long run of marks would otherwise be gone through once for each of them.
                text.floor_char_boundary(MAX_FOLDED)
            } else if is_punctuation(last) && !is_abbreviation(text) || unspaced(first) || unspaced(last) {
                text.len() - last.len_utf8()
            } else if is_punctuation(first) {
                first.len_utf8()
            } else if let Some(at) = inner().map(|(at, _)| at).or(clitic(text)) {
                at
            } else {
                break;
            };
            text = text.get(..end).unwrap_or_default();
        }
        text.len()
    }

    /// Whether a word ends before `letter`, which is at `at` in `text`.
    fn divides(&self, text: &str, at: usize, letter: char) -> bool {
        if !self.is_trained() {
            let in_word =
                letter == '-' && self.own_word("-").is_none() || matches!(letter, '\'' | '’' | '.' | '_');
            // A grammar that has the digits as words spells out the numbers that it lacks.
            let is_digit = |at: usize| {
                text.get(at..at + 1).is_some_and(|digit| {
                    digit.as_bytes()[0].is_ascii_digit() && self.own_word(digit).is_some()
                })
            };
            return is_punctuation(letter) && !in_word
                || is_unspaced(letter)
                || is_digit(at) && is_digit(at - 1) && self.own_word("10").is_none();
        }
        let between_letters = text.as_bytes().get(at + 1).is_some_and(u8::is_ascii_alphabetic)
            && !text.contains(['@', '/', '.']);
        let splits_hyphens = self.header.flags & Header::SPLITS_HYPHENS != 0;
        matches!(letter, '—' | '–' | '…' | '(' | ')' | ';')
            || between_letters && (letter == ',' || letter == '-' && splits_hyphens)
    }
}

/// Initials such as "U.S.".
fn is_abbreviation(text: &str) -> bool {
    text.len() >= 4
        && text
            .as_bytes()
            .chunks(2)
            .all(|pair| matches!(pair, [letter, b'.'] if letter.is_ascii_alphabetic()))
}

/// Where the clitic that ends `text` starts.
fn clitic(text: &str) -> Option<usize> {
    CLITICS.iter().find_map(|clitic| {
        let mut letters = text.char_indices().rev();
        clitic.bytes().rev().try_fold(0, |_, expected| {
            let (at, letter) = letters.next()?;
            (fold(letter, true) == char::from(expected)).then_some(at)
        })
    })
}

impl<'w> Sentence<'w> {
    pub fn layout(max_words: usize, max_bytes: usize, arena: &mut Arena<'w>) -> Self {
        Self { words: arena.stack(max_words), text: arena.stack(max_bytes) }
    }

    pub fn clear(&mut self) {
        self.words.clear();
        self.text.clear();
    }

    pub fn read(&mut self, grammar: &Grammar, text: &str, tokenized: bool) -> Result<()> {
        self.clear();
        let is_space = |letter: char| {
            letter.is_ascii_whitespace()
                || !tokenized
                    && matches!(letter, '\u{a0}' | '\u{2000}'..='\u{200b}' | '\u{202f}' | '\u{3000}')
        };
        for mut rest in text.split(is_space) {
            if rest.len() > self.text.room() {
                return Err(Error::PastLimit);
            }
            while !rest.is_empty() {
                let length = if tokenized { rest.len() } else { grammar.first_word(rest) };
                let (word, tail) = rest.split_at_checked(length).filter(|_| length > 0).unwrap_or((rest, ""));
                let (id, start) = (grammar.word_id(word, tokenized), self.text.len() as u32);
                rest = tail;
                // A grammar that lacks a mark of punctuation does not care about it.
                if id == ABSENT && !tokenized && word.chars().all(is_optional) {
                    continue;
                }
                self.text.extend(word.as_bytes()).ok_or(Error::PastLimit)?;
                self.words.push(Word { id, start, end: self.text.len() as u32 }).ok_or(Error::PastLimit)?;
            }
        }
        Ok(())
    }

    pub fn spelling(&self, word: usize) -> &str {
        let bytes =
            self.words.get(word).and_then(|word| self.text.get(word.start as usize..word.end as usize));
        str::from_utf8(bytes.unwrap_or_default()).unwrap_or_default()
    }
}
