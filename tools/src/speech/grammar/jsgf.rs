//! The syntax of the Java Speech Grammar Format.

use std::path::Path;

use anyhow::{Error, Result};

use super::Place;

/// The deepest nesting of brackets and operators.
const MAX_NESTING: usize = 100;
const SPECIAL: &str = ";=|*+<>()[]{}/\"";

/// A part of a rule's right side.
pub struct Expansion {
    pub kind: Kind,
    pub place: Place,
}

pub enum Kind {
    Word(String),
    /// A rule's name as written, and its index once that is resolved.
    Rule(String, usize),
    /// With no parts, this is `<NULL>`.
    Sequence(Vec<Expansion>),
    /// Each with its probability. With none, this is `<VOID>`.
    Alternatives(Vec<(f64, Expansion)>),
    Optional(Box<Expansion>),
    /// Once or more.
    Repeat(Box<Expansion>),
    Tagged {
        inner: Box<Expansion>,
        name: String,
        value: Option<String>,
    },
}

pub struct Definition {
    pub name: String,
    pub public: bool,
    pub place: Place,
    pub body: Expansion,
}

#[derive(Default)]
pub struct File {
    pub name: String,
    pub imports: Vec<(String, Place)>,
    pub definitions: Vec<Definition>,
}

pub fn parse(path: &Path, text: &str) -> Result<File> {
    let place = Place { file: path.display().to_string().into(), line: 1, column: 1 };
    let (mut parser, mut file) = (Parser { rest: text, place, depth: 0 }, File::default());
    if parser.keyword("#JSGF")? {
        parser.take(parser.rest.find([';', '\n']).unwrap_or(0));
        parser.expect(';')?;
    }
    if parser.keyword("grammar")? {
        file.name = parser.token()?.ok_or_else(|| parser.expected("the grammar's name"))?.into();
        parser.expect(';')?;
    }
    while parser.peek()?.is_some() {
        if parser.keyword("import")? {
            file.imports.push(parser.rule_name()?);
        } else {
            let public = parser.keyword("public")?;
            let (name, place) = parser.rule_name()?;
            if name.contains(['.', '*']) || is_special_rule(&name) {
                return Err(place.error(format_args!("<{name}> cannot be the name of a rule")));
            }
            parser.expect('=')?;
            file.definitions.push(Definition { name, public, place, body: parser.alternatives()? });
        }
        parser.expect(';')?;
    }
    Ok(file)
}

fn is_special_rule(name: &str) -> bool {
    name == "NULL" || name == "VOID"
}

struct Parser<'t> {
    rest: &'t str,
    place: Place,
    depth: usize,
}

impl<'t> Parser<'t> {
    fn take(&mut self, bytes: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at(bytes);
        for letter in taken.chars() {
            self.place.line += usize::from(letter == '\n');
            self.place.column = if letter == '\n' { 1 } else { self.place.column + 1 };
        }
        self.rest = rest;
        taken
    }

    /// Skips white space and comments, and gives the next character.
    fn peek(&mut self) -> Result<Option<char>> {
        loop {
            self.take(self.rest.len() - self.rest.trim_start().len());
            if self.rest.starts_with("//") {
                self.take(self.rest.find('\n').unwrap_or(self.rest.len()));
            } else if let Some(comment) = self.rest.strip_prefix("/*") {
                self.take(
                    comment.find("*/").ok_or_else(|| self.place.error("the comment is not closed"))? + 4,
                );
            } else {
                return Ok(self.rest.chars().next());
            }
        }
    }

    fn eat(&mut self, letter: char) -> Result<bool> {
        Ok((self.peek()? == Some(letter)).then(|| self.take(1)).is_some())
    }

    fn expect(&mut self, letter: char) -> Result<()> {
        if self.eat(letter)? { Ok(()) } else { Err(self.expected(&format!("`{letter}`"))) }
    }

    fn expected(&self, what: &str) -> Error {
        let found: String = self.rest.chars().take_while(|letter| !letter.is_whitespace()).take(20).collect();
        let found = if found.is_empty() { "the end of the file".into() } else { format!("`{found}`") };
        self.place.error(format_args!("expected {what}, but found {found}"))
    }

    fn token_length(&mut self) -> Result<usize> {
        self.peek()?;
        Ok(self
            .rest
            .find(|letter: char| letter.is_whitespace() || SPECIAL.contains(letter))
            .unwrap_or(self.rest.len()))
    }

    fn token(&mut self) -> Result<Option<&'t str>> {
        self.token_length().map(|length| (length > 0).then(|| self.take(length)))
    }

    fn keyword(&mut self, keyword: &str) -> Result<bool> {
        let length = self.token_length()?;
        Ok(self.rest[..length].eq_ignore_ascii_case(keyword).then(|| self.take(length)).is_some())
    }

    /// The text from the opening character that is next up to `close`, with `\` as an escape.
    fn enclosed(&mut self, close: char, what: &str) -> Result<String> {
        let (mut letters, mut text) = (self.rest.char_indices().skip(1), String::new());
        while let Some((at, letter)) = letters.next() {
            match letter {
                '\\' => text.extend(letters.next().map(|(_, escaped)| escaped)),
                '\n' if close != '}' => break,
                _ if letter == close => {
                    self.take(at + 1);
                    return Ok(text.trim().into());
                }
                _ => text.push(letter),
            }
        }
        Err(self.place.error(format_args!("{what} is not closed with `{close}`")))
    }

    fn rule_name(&mut self) -> Result<(String, Place)> {
        if self.peek()? != Some('<') {
            return Err(self.expected("a rule's name in angle brackets"));
        }
        let place = self.place.clone();
        let name = self.enclosed('>', "the rule's name")?;
        if name.is_empty() || name.contains(|letter: char| letter.is_whitespace() || letter == '<') {
            return Err(place.error("a rule's name is one word between `<` and `>`"));
        }
        Ok((name, place))
    }

    fn weight(&mut self) -> Result<Option<f64>> {
        if self.peek()? != Some('/') {
            return Ok(None);
        }
        let (place, text) = (self.place.clone(), self.enclosed('/', "the weight")?);
        let weight =
            text.trim_end_matches(['f', 'F']).parse().ok().filter(|weight| (0.0..1e100).contains(weight));
        weight
            .map(Some)
            .ok_or_else(|| place.error(format_args!("/{text}/ is not a weight: a number from 0 up")))
    }

    /// An alternative with no weight has a weight of one.
    fn alternatives(&mut self) -> Result<Expansion> {
        self.peek()?;
        let (place, mut choices) = (self.place.clone(), Vec::new());
        while choices.is_empty() || self.eat('|')? {
            choices.push((self.weight()?.unwrap_or(1.0), self.sequence()?));
        }
        let total: f64 = choices.iter().map(|choice| choice.0).sum();
        if total == 0.0 {
            return Err(place.error("every alternative has a weight of zero"));
        }
        choices.iter_mut().for_each(|choice| choice.0 /= total);
        Ok(if choices.len() == 1 {
            choices.remove(0).1
        } else {
            Expansion { kind: Kind::Alternatives(choices), place }
        })
    }

    fn sequence(&mut self) -> Result<Expansion> {
        let mut parts = Vec::new();
        while let Some(part) = self.item()? {
            parts.push(part);
        }
        let place = parts.first().ok_or_else(|| self.expected("a word, a rule or a bracket"))?.place.clone();
        parts.retain(|part| !matches!(&part.kind, Kind::Sequence(inner) if inner.is_empty()));
        Ok(if parts.len() == 1 { parts.remove(0) } else { Expansion { kind: Kind::Sequence(parts), place } })
    }

    fn deepen(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(self.place.error(format_args!("nesting is past the limit of {MAX_NESTING}")));
        }
        Ok(())
    }

    fn item(&mut self) -> Result<Option<Expansion>> {
        let (next, place, depth) = (self.peek()?, self.place.clone(), self.depth);
        let Some(mut kind) = self.atom(next, &place)? else { return Ok(None) };
        let boxed = |kind| Box::new(Expansion { kind, place: place.clone() });
        while let Some(operator @ ('*' | '+' | '{')) = self.peek()? {
            self.deepen()?;
            kind = if operator == '{' {
                match kind {
                    // An optional part that is left out sets no value.
                    Kind::Optional(inner) => Kind::Optional(boxed(self.tags(inner)?)),
                    _ => self.tags(boxed(kind))?,
                }
            } else if self.take(1) == "*" {
                Kind::Optional(boxed(Kind::Repeat(boxed(kind))))
            } else {
                Kind::Repeat(boxed(kind))
            };
        }
        self.depth = depth;
        Ok(Some(Expansion { kind, place }))
    }

    fn atom(&mut self, next: Option<char>, place: &Place) -> Result<Option<Kind>> {
        Ok(Some(match next {
            Some(open @ ('(' | '[')) => {
                self.deepen()?;
                self.take(1);
                let inner = self.alternatives()?;
                self.expect(if open == '(' { ')' } else { ']' })?;
                if open == '(' { inner.kind } else { Kind::Optional(inner.into()) }
            }
            Some('<') => match self.rule_name()?.0 {
                name if name == "NULL" => Kind::Sequence(Vec::new()),
                name if name == "VOID" => Kind::Alternatives(Vec::new()),
                name => Kind::Rule(name, 0),
            },
            Some('"') => {
                let word = |word: &str| Expansion { kind: Kind::Word(word.into()), place: place.clone() };
                Kind::Sequence(self.enclosed('"', "the quotation")?.split_whitespace().map(word).collect())
            }
            _ => return Ok(self.token()?.map(|word| Kind::Word(word.into()))),
        }))
    }

    /// Reads a run of tags. The first is outermost, so that their slots start in the order written.
    fn tags(&mut self, mut inner: Box<Expansion>) -> Result<Kind> {
        let (place, text) = (self.place.clone(), self.enclosed('}', "the tag")?);
        let (name, value) =
            text.split_once('=').map_or((&*text, None), |(name, value)| (name.trim(), Some(value.trim())));
        if name.is_empty() {
            return Err(place.error("a tag needs a name, as in {name} or {name=value}"));
        }
        if self.peek()? == Some('{') {
            self.deepen()?;
            inner = Box::new(Expansion { place: inner.place.clone(), kind: self.tags(inner)? });
        }
        Ok(Kind::Tagged { inner, name: name.into(), value: value.map(String::from) })
    }
}
