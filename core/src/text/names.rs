//! Finds the names of people, places and organisations, by their capitals and by lists of words.

use super::chars::{Class, class, from, is_alphanumeric, run};
use super::rules::is_among_small_words;
use super::{Key, Kind, Rules, Token, layout};
use crate::Result;
use crate::format::Component;
use crate::vocabulary::Vocabulary;

/// What a listed word can be in a name. A word may have several roles.
pub mod role {
    /// A given name.
    pub const GIVEN: u16 = 1;
    /// A family name, even where it is an ordinary word too.
    pub const FAMILY: u16 = 1 << 1;
    /// What stands before a family name, and is translated: Mr.
    pub const TITLE: u16 = 1 << 2;
    /// What stands between the parts of a name, with a small letter: van.
    pub const PARTICLE: u16 = 1 << 3;
    /// The first word of a place: San.
    pub const PLACE_START: u16 = 1 << 4;
    /// The last word of a place: Street.
    pub const PLACE_END: u16 = 1 << 5;
    /// The last word of an organisation: Ltd.
    pub const ORGANISATION_END: u16 = 1 << 6;
    /// The start of a longer entry, up to a space or either side of a punctuation mark.
    pub const START: u16 = 1 << 7;
    /// A whole name. Shift it left by its [`NameKind`](super::NameKind).
    pub const WHOLE: u16 = 1 << 8;
    /// A given name that is an ordinary word too: Mark.
    pub const ORDINARY: u16 = 1 << 12;
    /// An article, pronoun, preposition, conjunction or adverb, which opens a sentence and not a name: Today.
    pub const FUNCTION: u16 = 1 << 13;
    /// A verb that opens a question: Does.
    pub const AUXILIARY: u16 = 1 << 14;
}

/// The most words of a name.
pub const MAX_NAME_WORDS: usize = 8;

/// How many bytes after a name can tell whether its sentence is a question.
const QUESTION_BYTES: usize = 200;

/// What a name is of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NameKind {
    /// A person.
    Person,
    /// A place.
    Place,
    /// A company or some other body.
    Organisation,
    /// Only its capital or the user's list marks it.
    Other,
}

/// A name in a text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Name {
    /// Its first byte.
    pub start: usize,
    /// The byte after its last.
    pub end: usize,
    /// What it is of.
    pub kind: NameKind,
}

/// The listed words of one language.
#[derive(Clone, Copy)]
pub(super) struct Lists<'m> {
    words: Vocabulary<'m>,
    roles: &'m [u16],
}

impl<'m> Lists<'m> {
    pub fn new(component: Component<'m>) -> Result<Option<Self>> {
        let lists =
            |words| Ok(Self { words: Vocabulary::new(words)?, roles: component.slice(layout::NAME_ROLES)? });
        component.find(layout::NAME_WORDS).map(lists).transpose()
    }

    fn roles(&self, key: &str) -> u16 {
        self.words.id(key).and_then(|id| self.roles.get(id as usize)).copied().unwrap_or(0)
    }
}

/// A word of a possible name.
#[derive(Clone, Copy)]
struct Word<'t> {
    text: &'t str,
    end: usize,
    roles: u16,
}

impl Word<'_> {
    fn is(&self, roles: u16) -> bool {
        self.roles & roles != 0
    }

    fn has_capital(&self) -> bool {
        self.text.starts_with(char::is_uppercase)
    }

    fn is_initial(&self) -> bool {
        self.has_capital() && self.text.ends_with('.')
    }
}

struct Finder<'f> {
    rules: &'f Rules<'f>,
    lists: &'f Lists<'f>,
    /// The translator's source words, the commonest first.
    known: &'f Vocabulary<'f>,
    text: &'f str,
}

impl Rules<'_> {
    /// The name that starts with `token`, if the lists show one. `known` are the words that the translator
    /// has, the commonest first.
    pub fn listed_name(&self, text: &str, token: &Token, known: &Vocabulary) -> Option<Name> {
        let lists = self
            .names
            .as_ref()
            .filter(|_| token.kind == Kind::Word && token.text(text).starts_with(char::is_uppercase))?;
        let finder = Finder { rules: self, lists, known, text };
        let mut words = heapless::Vec::<Word, MAX_NAME_WORDS>::new();
        let all = core::iter::successors(finder.word(token.start), |last| finder.word_after(last));
        all.take(MAX_NAME_WORDS).for_each(|word| _ = words.push(word));
        let sound = |found: Option<(usize, NameKind)>| {
            let (count, kind) = found?;
            let name = words.get(..count)?;
            (finder.is_no_heading(name, kind) && !finder.opens_question(name))
                .then_some((name.last()?.end, kind))
        };
        let (end, kind) = finder
            .whole(token.start)
            .or_else(|| sound(finder.by_ending(&words)))
            .or_else(|| sound(finder.by_start(&words)))?;
        Some(Name { start: token.start, end, kind })
    }

    /// Whether a word is listed as one such as Doctor.
    pub(super) fn is_title(&self, word: &str) -> bool {
        self.names.zip(self.fold(word)).is_some_and(|(lists, key)| lists.roles(&key) & role::TITLE != 0)
    }
}

/// The bytes of the first word of `text` as a name has it: joined parts are one word, and an initial has its
/// full stop.
pub fn name_word_length(text: &str) -> usize {
    let letters = run(text, |next| is_alphanumeric(next) || class(next) == Class::Mark || next == '&');
    let is_initial =
        text.chars().next().is_some_and(|first| first.is_uppercase() && first.len_utf8() == letters);
    Rules::joined_name(text, 0)
        .unwrap_or(letters + usize::from(is_initial && from(text, letters).starts_with(". ")))
}

impl<'f> Finder<'f> {
    fn word(&self, start: usize) -> Option<Word<'f>> {
        let end = start + name_word_length(from(self.text, start));
        let text = self.text.get(start..end).filter(|text| !text.is_empty())?;
        Some(Word { text, end, roles: self.lists.roles(&self.rules.fold(text)?) })
    }

    fn spaces(&self, start: usize) -> usize {
        run(from(self.text, start), |next| matches!(next, ' ' | '\u{a0}'))
    }

    fn word_after(&self, last: &Word) -> Option<Word<'f>> {
        let spaces = self.spaces(last.end);
        self.word(last.end + spaces).filter(|_| spaces > 0)
    }

    fn rank(&self, word: &Word) -> Option<usize> {
        self.known.id(&*self.rules.fold(word.text)?).map(|id| id as usize)
    }

    /// The end of the longest entry that is a whole name. It is read a word or a punctuation mark at a time.
    fn whole(&self, mut end: usize) -> Option<(usize, NameKind)> {
        let (mut key, mut found) = (Key::new(), None);
        for _ in 0..key.capacity() {
            let rest = from(self.text, end);
            let Some(first) = rest.chars().next().filter(|first| !first.is_whitespace()) else { break };
            let length = name_word_length(rest).max(first.len_utf8());
            let roles = self
                .rules
                .fold(rest.get(..length)?)
                .and_then(|piece| key.push_str(&piece).ok())
                .map_or(0, |()| self.lists.roles(&key));
            end += length;
            let kinds = [NameKind::Person, NameKind::Place, NameKind::Organisation, NameKind::Other];
            found = kinds
                .into_iter()
                .find(|&kind| roles & role::WHOLE << kind as u16 != 0)
                .map(|kind| (end, kind))
                .or(found);
            let spaces = self.spaces(end);
            if roles & role::START == 0 || spaces > 0 && key.push(' ').is_err() {
                break;
            }
            end += spaces;
        }
        found
    }

    /// Whether a word's capital can be a name's. Where every noun has one, that takes a word that is listed
    /// or else unknown.
    fn may_be_name(&self, word: &Word) -> bool {
        let unexplained = match self.rules.flags & layout::CAPITALS_MARK_NAMES != 0 {
            true => !self.rules.is_translated_with_capital(word.text),
            false => self.rank(word).is_none(),
        };
        word.has_capital()
            && word.text.contains(char::is_lowercase)
            && (unexplained || word.is(role::GIVEN | role::FAMILY))
    }

    /// Capitalised words up to one such as Ltd or Street. The first may not be one of the commonest words,
    /// which has its capital from starting a sentence, unless the whole is that sentence's subject.
    fn by_ending(&self, words: &[Word]) -> Option<(usize, NameKind)> {
        let most = if self.rules.flags & layout::CAPITALS_MARK_NAMES != 0 { 4 } else { 2 };
        let run = words.iter().take(most).take_while(|word| word.has_capital() || word.text == "&");
        let (last, word) = run
            .enumerate()
            .skip(1)
            .filter(|(_, word)| word.is(role::PLACE_END | role::ORGANISATION_END))
            .last()?;
        let first = words.first()?;
        let is_common = self.rank(first).is_some_and(|rank| rank < (self.known.len() / 8).min(250));
        let ordinary = self.starts_sentence(first)
            && !self.is_subject(first, words.get(last + 1))
            && (is_common || last > 1 && self.rank(first).is_some());
        let kind = if word.is(role::PLACE_END) { NameKind::Place } else { NameKind::Organisation };
        (first.text != "I" && (!ordinary || first.is(role::GIVEN | role::PLACE_START)))
            .then_some((last + 1, kind))
    }

    /// Whether the words from `first` seem to be followed by their verb, as those of Visit Baker Street today
    /// are not.
    fn is_subject(&self, first: &Word, next: Option<&Word>) -> bool {
        self.rules.flags & layout::CAPITALS_MARK_NAMES != 0
            && !first.is(role::FUNCTION | role::AUXILIARY | role::TITLE)
            && next.is_some_and(|next| next.text.starts_with(char::is_lowercase) && !next.is(role::FUNCTION))
    }

    /// Whether a first word such as Will may be a verb: a question mark follows, or words with no full stop.
    fn opens_question(&self, name: &[Word]) -> bool {
        let (Some(first), Some(last)) = (name.first(), name.last()) else { return false };
        let asks = || {
            let near = self.text.get(last.end..self.text.floor_char_boundary(last.end + QUESTION_BYTES));
            let line = near.unwrap_or_default().split(['\n']).next().unwrap_or_default();
            line.contains(['?']) || self.word_after(last).is_some() && !line.contains(['.', '!'])
        };
        first.is(role::AUXILIARY) && self.starts_sentence(first) && asks()
    }

    /// A given name, a word such as San or a word after a title, and then the rest of the name.
    fn by_start(&self, words: &[Word]) -> Option<(usize, NameKind)> {
        let first = words.first()?;
        let titled = self.follows_title(first) && (self.may_be_name(first) || first.is_initial());
        let kind = if first.is(role::PLACE_START) && !titled { NameKind::Place } else { NameKind::Person };
        let leads_on = |word: &Word| word.is(role::GIVEN) || word.is_initial();
        let (mut count, mut open) = (
            usize::from(titled),
            leads_on(first) && (titled || !first.is_initial()) || kind == NameKind::Place,
        );
        for (index, word) in words.iter().enumerate().skip(1) {
            if open && self.may_be_name(word) {
                (count, open) = (index + 1, leads_on(word));
            } else if !(open && (word.is_initial() || word.is(role::PARTICLE))) {
                // A title in which every word has a capital goes on with another.
                let is_headline = self.may_be_name(word)
                    && !words.get(count.checked_sub(1)?)?.is(role::FAMILY | role::GIVEN);
                return (!is_headline || titled).then_some((count, kind));
            }
        }
        Some((count, kind))
    }

    /// New Message and Mark Unread are no names. Words that could all be ordinary ones need small letters
    /// near them, to show that their capitals mean something.
    fn is_no_heading(&self, name: &[Word], kind: NameKind) -> bool {
        let (Some(first), Some(last)) = (name.first(), name.last()) else { return false };
        let personal = kind == NameKind::Person && (!first.is(role::ORDINARY) || last.is(role::FAMILY));
        let unknown = name.iter().any(|word| {
            word.text.contains(char::is_lowercase)
                && self.rank(word).is_none()
                && word.is(role::ORGANISATION_END | role::PLACE_START)
        });
        personal || unknown || is_among_small_words(self.text, first.end - first.text.len(), last.end)
    }

    fn before(&self, word: &Word) -> &str {
        self.text.get(..word.end - word.text.len()).unwrap_or_default().trim_end_matches([' ', '\u{a0}'])
    }

    fn starts_sentence(&self, word: &Word) -> bool {
        !self.before(word).ends_with(|last| is_alphanumeric(last) || last == ',')
    }

    fn follows_title(&self, word: &Word) -> bool {
        let (before, mut letters) = (self.before(word), 0..12);
        let stopped = before.strip_suffix('.');
        let title = stopped
            .unwrap_or(before)
            .rsplit(|last| !is_alphanumeric(last) || letters.next().is_none())
            .next()
            .unwrap_or_default();
        self.rules.is_title(title)
            && title.starts_with(char::is_uppercase)
            && (stopped.is_none() || title.len() == 1 || self.rules.is_abbreviation(title))
    }
}
