//! One language's rules for cutting text into sentences and tokens.

use super::Alphabet;
use super::chars::{is_among, Class, class, from, is_alphanumeric, is_apostrophe, is_hyphen, is_unspaced, run};
use super::scanner::{Kind, Token, scan};
use crate::Result;
use crate::format::Component;
use crate::vocabulary::Vocabulary;

/// The sections that hold [`Rules`].
pub mod layout {
    use crate::format::Tag;

    /// One `u32` of the flags below.
    pub const FLAGS: Tag = *b"FLAG";
    /// [`Alphabet::folds`](super::Alphabet::folds).
    pub const FOLDS: Tag = *b"FOLD";
    /// [`Alphabet::compositions`](super::Alphabet::compositions).
    pub const COMPOSITIONS: Tag = *b"COMP";
    /// [`Alphabet::capitals`](super::Alphabet::capitals).
    pub const CAPITALS: Tag = *b"CAPS";
    /// The vocabulary of words after which a full stop does not end a sentence.
    pub const ABBREVIATIONS: Tag = *b"ABBR";
    /// The vocabulary of words that are translated though they have a capital inside a sentence.
    pub const CAPITALISED: Tag = *b"CAPW";
    /// The target language's opening quote, a line feed and its closing quote, with their spacing.
    pub const QUOTES: Tag = *b"QUOT";
    /// Optional: the vocabulary of names and their parts.
    pub const NAME_WORDS: Tag = *b"NAMW";
    /// With it, the roles of each of its entries, as `u16`.
    pub const NAME_ROLES: Tag = *b"NAMR";

    /// Words are cut after an apostrophe, as in French, and not before it, as in English.
    pub const APOSTROPHE_ENDS_WORD: u32 = 1;
    /// Unknown words are split into known ones.
    pub const SPLITS_COMPOUNDS: u32 = 2;
    /// A capital inside a sentence marks a name, which is not so in German.
    pub const CAPITALS_MARK_NAMES: u32 = 4;
}

/// Marks the side of a token that has no space. In a text it is a token of its own, which is only copied.
pub const GLUE: char = '￭';
/// What a model has in place of every number.
pub const NUMBER: &str = "<num>";

/// How many bytes around a word can tell whether it is a name.
const NEAR: usize = 64;

/// The spelling under which a model knows a token.
pub type Key = heapless::String<96>;

/// How to read one language.
#[derive(Clone, Copy)]
pub struct Rules<'m> {
    /// Normalisation and case.
    pub alphabet: Alphabet<'m>,
    /// The flags of [`layout`].
    pub flags: u32,
    /// The target language's opening and closing quote, if the corpus had any.
    pub quotes: Option<(&'m str, &'m str)>,
    abbreviations: Vocabulary<'m>,
    capitalised: Vocabulary<'m>,
    #[cfg(feature = "translate-extras")]
    pub(super) names: Option<super::names::Lists<'m>>,
}

impl<'m> Rules<'m> {
    /// Views packed rules.
    #[inline(never)]
    pub fn new(component: Component<'m>) -> Result<Self> {
        let alphabet = Alphabet::new(component)?;
        let abbreviations = Vocabulary::new(component.slice(layout::ABBREVIATIONS)?)?;
        let capitalised = Vocabulary::new(component.slice(layout::CAPITALISED)?)?;
        let quotes = str::from_utf8(component.slice(layout::QUOTES)?).ok().and_then(|quotes| quotes.split_once(['\n']));
        Ok(Self {
            alphabet,
            quotes,
            capitalised,
            flags: *component.value(layout::FLAGS)?,
            abbreviations,
            #[cfg(feature = "translate-extras")]
            names: super::names::Lists::new(component)?,
        })
    }

    /// The first token of `text` at or after a byte.
    #[inline]
    pub fn token(&self, text: &str, offset: usize) -> Option<Token> {
        scan(text, offset, self.flags & layout::APOSTROPHE_ENDS_WORD != 0)
    }

    /// The tokens of `text`, each with whether a sentence ends after it and more text follows.
    pub fn tokens<'t>(&'t self, text: &'t str, offset: usize) -> Tokens<'t> {
        Tokens { rules: self, text, previous: Token::default(), next: self.token(text, offset), closing: false }
    }

    /// The spelling of a word in a model, unless it is too long for one.
    #[inline]
    pub fn fold(&self, word: &str) -> Option<Key> {
        let mut key = Key::new();
        self.alphabet.fold(word).try_for_each(|(_, character)| key.push(character)).ok().map(|()| key)
    }

    /// The spelling of a source token in a model, unless it can only be copied.
    pub fn key(&self, text: &str, token: &Token) -> Option<Key> {
        match token.kind {
            Kind::Word | Kind::Punctuation => self.fold(token.text(text)),
            Kind::Number => Key::try_from(NUMBER).ok(),
            Kind::Symbol | Kind::Verbatim => None,
        }
    }

    /// Whether a word has a capital that only a name would give it: it does not start a sentence or a
    /// quotation, the words near it are not all capitalised, and it is neither a listed title nor
    /// known so to the corpus.
    pub fn is_name(&self, text: &str, token: &Token) -> bool {
        let word = token.text(text);
        if self.flags & layout::CAPITALS_MARK_NAMES == 0 || !word.starts_with(char::is_uppercase) || !word.contains(char::is_lowercase) {
            return false;
        }
        let before = text.get(text.floor_char_boundary(token.start.saturating_sub(NEAR))..token.start).unwrap_or_default();
        let follows_word = |last: &str| last.ends_with(|end| is_alphanumeric(end) || end == ',') || last.strip_suffix('.').is_some_and(|title| self.is_abbreviation(title));
        let inside = before.ends_with(' ') && words_backwards(before).next().is_some_and(follows_word);
        #[cfg(feature = "translate-extras")]
        let inside = inside && !self.is_title(word);
        inside && is_among_small_words(text, token.start, token.end) && !self.is_translated_with_capital(word)
    }

    /// Whether the corpus translates a word that has a capital inside a sentence, as it does July.
    pub fn is_translated_with_capital(&self, word: &str) -> bool {
        self.fold(word).is_some_and(|key| self.capitalised.id(&*key).is_some())
    }

    pub(super) fn is_abbreviation(&self, word: &str) -> bool {
        self.fold(word).is_some_and(|key| self.abbreviations.id(&*key).is_some())
    }

    /// Where a name such as Jean-Luc or O'Brien ends, if one starts at `start`: capitalised parts that
    /// hyphens or apostrophes join.
    pub fn joined_name(text: &str, start: usize) -> Option<usize> {
        let part = |at: usize| from(text, at).starts_with(char::is_uppercase).then(|| at + run(from(text, at), |next| is_alphanumeric(next) || class(next) == Class::Mark));
        let joined = |&end: &usize| part(end + from(text, end).chars().next().filter(|&next| is_hyphen(next) || is_apostrophe(next))?.len_utf8());
        core::iter::successors(part(start), joined).take(4).skip(1).last()
    }
}

/// Whether a word near some bytes has a small letter that it would not have in a heading or on a button.
pub(super) fn is_among_small_words(text: &str, start: usize, end: usize) -> bool {
    let before = text.get(text.floor_char_boundary(start.saturating_sub(NEAR))..start).unwrap_or_default();
    let after = text.get(end..text.floor_char_boundary(end + NEAR)).unwrap_or_default();
    let is_small = |word: &str| word.starts_with(char::is_lowercase) && word.len() > 2 && !matches!(word, "the" | "and" | "for");
    words_backwards(before).take(4).any(is_small) || after.split([' ']).skip(1).take(4).any(is_small)
}

fn words_backwards(text: &str) -> impl Iterator<Item = &str> {
    text.as_bytes().rsplit(|&byte| byte == b' ').filter(|word| !word.is_empty()).filter_map(|word| str::from_utf8(word).ok())
}

/// The iterator of [`Rules::tokens`].
#[derive(Clone)]
pub struct Tokens<'t> {
    rules: &'t Rules<'t>,
    text: &'t str,
    previous: Token,
    next: Option<Token>,
    /// Whether the tokens since the last word could end a sentence.
    closing: bool,
}

impl Iterator for Tokens<'_> {
    type Item = (Token, bool);

    fn next(&mut self) -> Option<Self::Item> {
        let token = self.next?;
        self.next = self.rules.token(self.text, token.end);
        self.closing = self.is_stop(&token) || (self.closing && self.trails(&token));
        self.previous = token;
        let ends_sentence = self.next.is_some_and(|next| self.breaks(&token, &next));
        self.closing &= !ends_sentence;
        Some((token, ends_sentence))
    }
}

impl Tokens<'_> {
    /// Goes on from a later byte, and tells whether a line ends there and more text follows.
    pub fn skip_to(&mut self, offset: usize) -> bool {
        self.next = self.rules.token(self.text, offset);
        self.next.and_then(|next| self.text.get(offset..next.start)).is_some_and(|gap| is_among('\n', gap))
    }

    fn is_stop(&self, token: &Token) -> bool {
        let word = if self.previous.kind == Kind::Word { self.previous.text(self.text) } else { "" };
        let initial = word.starts_with(char::is_uppercase) && matches!(word.chars().nth_back(1), None | Some('.')) && !word.ends_with('.');
        match token.text(self.text) {
            "." => !(initial || self.rules.is_abbreviation(word)),
            text => token.kind == Kind::Punctuation && text.starts_with(['.', '!', '?', '…', '。', '！', '？', '؟', '।', '۔']),
        }
    }

    /// Whether a token still belongs to a sentence that has had its stop: a closing quote, say.
    fn trails(&self, token: &Token) -> bool {
        let text = token.text(self.text);
        let attached = matches!(token.kind, Kind::Symbol | Kind::Punctuation) && token.neighbours(self.text)[0].is_some() && !text.starts_with(['「', '“', '（']);
        attached || text.starts_with(['»', '!', '?']) || text.starts_with(|first| class(first) == Class::Emoji)
    }

    fn breaks(&self, token: &Token, next: &Token) -> bool {
        let gap = self.text.get(token.end..next.start).unwrap_or_default();
        let parted = || !gap.is_empty() || token.text(self.text).starts_with(|first| is_unspaced(first) || first == '”');
        // After a full stop a small letter suggests an abbreviation that the corpus did not have.
        let goes_on = || next.text(self.text).starts_with(|first: char| first.is_lowercase() || first.is_ascii_digit()) && !matches!(token.text(self.text), "!" | "?");
        is_among('\n', gap) || (self.closing && !self.trails(next) && parted() && !goes_on())
    }
}
