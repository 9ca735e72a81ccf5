//! Cuts the input into the units that the search translates.

use super::TranslationModel;
use super::glossary::Glossary;
use super::layout::NONE;
use crate::text::layout::SPLITS_COMPOUNDS;
use crate::text::{Kind, Rules, Token, split_compound, split_words};
use crate::workspace::Stack;

/// A token of the input, or a phrase of the glossary.
#[derive(Clone, Copy, Default)]
pub struct Unit {
    pub token: Token,
    /// Its id among the source words, or [`NONE`].
    pub id: u32,
    /// Its entry in the glossary, or [`NONE`].
    pub entry: u32,
}

impl Unit {
    /// Whether nothing may move across it. That keeps markup, brackets and placeholders in order.
    pub fn is_wall(&self) -> bool {
        matches!(self.token.kind, Kind::Symbol | Kind::Verbatim)
    }
}

/// What follows a run of units.
#[derive(Clone, Copy, PartialEq)]
pub enum Boundary {
    MoreWords,
    NextSentence,
    End,
}

/// The input, and how far it has been translated.
#[derive(Clone, Copy)]
pub struct Source<'t> {
    pub text: &'t str,
    pub offset: usize,
    /// The number of units before `offset`.
    pub position: usize,
}

impl<'t> Source<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, offset: 0, position: 0 }
    }

    pub fn text(&self, unit: &Unit) -> &'t str {
        unit.token.text(self.text)
    }

    /// What stands for a unit that has no pair: its entry in the glossary, or else itself.
    pub fn replacement(&self, unit: &Unit, glossary: &Glossary<'t>) -> &'t str {
        glossary.entry(unit.entry).map_or(self.text(unit), |entry| entry.1)
    }

    /// Fills `units` with what comes next, up to the end of a sentence.
    pub fn peek(&self, model: &TranslationModel, glossary: &Glossary, units: &mut Stack<Unit>) -> Boundary {
        units.clear();
        let mut reader = Reader { text: self.text, model, glossary, units };
        let boundary = match &model.rules {
            Some(rules) => reader.read_written(rules, self.offset),
            None => reader.read_tokenised(self.offset),
        };
        boundary.unwrap_or(Boundary::MoreWords)
    }

    /// Moves past `units`, which are the first of those that `peek` gave.
    pub fn consume(&mut self, units: &[Unit]) {
        self.offset = units.last().map_or(self.offset, |last| last.token.end);
        self.position += units.len();
    }

    /// How many of `units` to translate now, when more follow: up to the strongest punctuation in their
    /// later part, since phrases seldom reach across it, and else up to a space.
    pub fn break_point(&self, units: &[Unit]) -> usize {
        let strength = |unit: &Unit| match self.text(unit).parse() {
            Ok('.' | '!' | '?' | '。' | '！' | '？') => 4,
            Ok(';' | ':' | '；' | '：') => 3,
            Ok(',' | '，' | '、') => 2,
            _ => u8::from(unit.token.neighbours(self.text)[1].is_none()),
        };
        let later = units.iter().enumerate().skip(units.len() / 4);
        later.fold((0, 0), |best, (index, unit)| best.max((strength(unit), index + 1))).1
    }
}

/// Each of its methods gives `None` once `units` is full.
struct Reader<'r, 'w> {
    text: &'r str,
    model: &'r TranslationModel<'r>,
    glossary: &'r Glossary<'r>,
    units: &'r mut Stack<'w, Unit>,
}

impl Reader<'_, '_> {
    fn push(&mut self, token: Token, id: Option<u32>) -> Option<()> {
        self.units.push(Unit { token, id: id.unwrap_or(NONE), entry: NONE }).map(drop)
    }

    fn glossary_unit(&self, start: usize) -> Option<Unit> {
        let (entry, length) = self.glossary.find(self.text.get(start..)?)?;
        Some(Unit { token: Token { start, end: start + length, kind: Kind::Word }, id: NONE, entry })
    }

    fn read_tokenised(&mut self, mut offset: usize) -> Option<Boundary> {
        while let Some(word) = split_words(self.text.get(offset..).unwrap_or_default()).next() {
            let start = word.as_ptr().addr() - self.text.as_ptr().addr();
            let token = Token { start, end: start + word.len(), kind: Kind::Word };
            match self.glossary_unit(start).filter(|unit| unit.token.neighbours(self.text)[1].is_none()) {
                Some(unit) => self.units.push(unit).map(drop)?,
                None => self.push(token, self.model.source_words.id(word))?,
            }
            offset = self.units.last()?.token.end;
        }
        Some(Boundary::End)
    }

    fn read_written(&mut self, rules: &Rules, offset: usize) -> Option<Boundary> {
        let mut tokens = rules.tokens(self.text, offset);
        while let Some((token, ends_sentence)) = tokens.next() {
            let entry = self.glossary_unit(token.start).filter(|unit| unit.token.end >= token.end);
            #[cfg(feature = "translate-extras")]
            let entry = entry.or_else(|| self.listed_name(rules, &token));
            match entry.or_else(|| self.unknown_name(rules, &token)) {
                Some(unit) => self.units.push(unit).map(drop)?,
                None => self.push_token(rules, token)?,
            }
            let end = self.units.last()?.token.end;
            if if end > token.end { tokens.skip_to(end) } else { ends_sentence } {
                return Some(Boundary::NextSentence);
            }
        }
        Some(Boundary::End)
    }

    fn id(&self, rules: &Rules, token: &Token) -> Option<u32> {
        self.model.source_words.id(&*rules.key(self.text, token)?)
    }

    /// A name is one unit, which is copied, unless the glossary has some later part of it.
    #[cfg(feature = "translate-extras")]
    fn listed_name(&self, rules: &Rules, token: &Token) -> Option<Unit> {
        let end = rules.listed_name(self.text, token, &self.model.source_words)?.end.max(token.end);
        let mut later = rules.tokens(self.text, token.end).take_while(|part| part.0.start < end);
        later.all(|part| self.glossary_unit(part.0.start).is_none()).then_some(Unit {
            token: Token { end, ..*token },
            id: NONE,
            entry: NONE,
        })
    }

    /// A joined name with a part that the model lacks, which is copied whole. A known first part with an
    /// apostrophe is more likely an article.
    fn unknown_name(&self, rules: &Rules, token: &Token) -> Option<Unit> {
        let end = Rules::joined_name(self.text, token.start).filter(|_| token.kind == Kind::Word)?;
        let is_article = token.text(self.text).ends_with(['\'', '’']) && self.id(rules, token).is_some();
        let mut parts = rules.tokens(self.text, token.start).take_while(|part| part.0.start < end);
        let unknown = !is_article && parts.any(|part| self.id(rules, &part.0).is_none());
        unknown.then_some(Unit { token: Token { end, ..*token }, id: NONE, entry: NONE })
    }

    fn push_token(&mut self, rules: &Rules, token: Token) -> Option<()> {
        let id = self.id(rules, &token);
        let splits = id.is_none() && token.kind == Kind::Word && rules.flags & SPLITS_COMPOUNDS != 0;
        let (word, words) = (token.text(self.text), &self.model.source_words);
        let rank = |part: &str| words.id(&*rules.fold(part)?);
        match splits
            .then(|| split_compound(word, &rank))
            .flatten()
            .filter(|parts| parts.len() <= self.units.capacity())
        {
            Some(parts) if parts.len() > self.units.room() => None,
            Some(parts) => parts.into_iter().try_for_each(|(start, end)| {
                let part = Token { start: token.start + start, end: token.start + end, ..token };
                self.push(part, rank(part.text(self.text)))
            }),
            None if id.is_none() || rules.is_name(self.text, &token) => self.push_copy(token),
            None => self.push(token, id),
        }
    }

    /// Unknown words in a row are one unit, so that they stay in order.
    fn push_copy(&mut self, token: Token) -> Option<()> {
        let joins = |last: &&mut Unit| {
            (last.id, last.entry, last.token.kind, token.kind) == (NONE, NONE, Kind::Word, Kind::Word)
        };
        match self.units.last_mut().filter(joins) {
            Some(last) => last.token.end = token.end,
            None => self.push(token, None)?,
        }
        Some(())
    }
}
