//! Joins target words into text: spaces, capitals and line breaks.

use core::fmt::Write;

use crate::Result;
use crate::text::{Alphabet, Class, GLUE, Kind, Rules, Token, class, is_double_quote, is_unspaced};

/// Writes words. Without rules, as for a tokenised model, it only puts spaces between them.
pub struct Typesetter<'m> {
    alphabet: Option<Alphabet<'m>>,
    quotes: Option<(&'m str, &'m str)>,
    in_quotation: bool,
    /// The bytes written so far.
    pub written: usize,
    /// Whether the last word wants no space after it.
    glued: bool,
    /// Whether the next letter is to be a capital.
    capital_due: bool,
    /// Whether every letter of the model's words is to be one.
    all_capitals: bool,
    /// Where in the source the last word ended, if it was copied.
    copied_to: Option<usize>,
}

impl<'m> Typesetter<'m> {
    pub fn new(rules: Option<&Rules<'m>>) -> Self {
        let (alphabet, quotes) = (rules.map(|rules| rules.alphabet), rules.and_then(|rules| rules.quotes));
        Self {
            alphabet,
            quotes,
            in_quotation: false,
            written: 0,
            glued: true,
            capital_due: false,
            all_capitals: false,
            copied_to: None,
        }
    }

    /// Starts a sentence, given the source between it and the one before, and its own source. It gets a
    /// capital unless the source starts with a small letter.
    pub fn start_sentence(&mut self, output: &mut dyn Write, gap: &str, source: &str) -> Result<()> {
        if self.alphabet.is_some() {
            let first = source
                .chars()
                .find(|&first| matches!(class(first), Class::Letter | Class::Digit | Class::Unspaced));
            self.capital_due = !first.is_some_and(char::is_lowercase);
            // One short word in capitals is more often an acronym, or OK.
            self.all_capitals = !source.contains(char::is_lowercase)
                && source.matches(char::is_uppercase).nth(3).is_some()
                && !source.contains(is_unspaced);
            for _ in gap.bytes().filter(|&byte| byte == b'\n') {
                self.push(output, "\n")?;
                self.glued = true;
            }
        }
        Ok(())
    }

    /// Writes a word of the model, and gives the byte that it starts at.
    pub fn word(&mut self, output: &mut dyn Write, word: &str) -> Result<usize> {
        if self.alphabet.is_none() {
            return self.put(output, word, [false; 2], false);
        }
        let text = word.trim_matches([GLUE]);
        let unspaced = text.starts_with(is_unspaced);
        self.put(output, text, [unspaced || word.starts_with(GLUE), unspaced || word.ends_with(GLUE)], true)
    }

    /// Writes a glossary's phrase. One that has a capital keeps its case even at the start of a sentence.
    pub fn phrase(&mut self, output: &mut dyn Write, text: &str) -> Result<usize> {
        let glue = [text.starts_with(is_unspaced), text.ends_with(is_unspaced)]
            .map(|glue| glue && self.alphabet.is_some());
        self.put(output, text, glue, !text.contains(char::is_uppercase))
    }

    /// Writes a token of the source as it stands. Punctuation and markup keep to what they touched there.
    pub fn copy(&mut self, output: &mut dyn Write, source: &str, token: &Token) -> Result<usize> {
        if token.kind == Kind::Symbol
            && let Some(start) = self.quote(output, source, token)?
        {
            return Ok(start);
        }
        let keeps_to = |neighbour: Option<char>| match (token.kind, neighbour.map(class)) {
            (Kind::Symbol | Kind::Punctuation, Some(next)) => next != Class::Unspaced,
            (Kind::Verbatim, Some(next)) => matches!(next, Class::Letter | Class::Digit | Class::Mark),
            _ => false,
        };
        let [before, after] = token.neighbours(source);
        let (before, after) = (keeps_to(before), keeps_to(after));
        let start = self.put(
            output,
            token.text(source),
            [before || self.copied_to == Some(token.start), after],
            false,
        )?;
        self.copied_to = Some(token.end);
        Ok(start)
    }

    /// Writes a double quote in the target language's style, if the token is one that opens or closes.
    fn quote(&mut self, output: &mut dyn Write, source: &str, token: &Token) -> Result<Option<usize>> {
        let Some(quotes) = self.quotes.filter(|_| token.text(source).starts_with(is_double_quote)) else {
            return Ok(None);
        };
        // Outside a quotation, one that follows a word or a number is inches or seconds.
        if !self.in_quotation
            && token.neighbours(source)[0]
                .is_some_and(|before| matches!(class(before), Class::Letter | Class::Digit))
        {
            return Ok(None);
        }
        self.in_quotation = !self.in_quotation;
        let start = self.word(output, if self.in_quotation { quotes.0 } else { quotes.1 })?;
        let quoted =
            source.get(token.end..).unwrap_or_default().chars().find(|&next| class(next) != Class::Space);
        self.capital_due |= self.in_quotation && quoted.is_some_and(char::is_uppercase);
        Ok(Some(start))
    }

    fn put(
        &mut self,
        output: &mut dyn Write,
        mut text: &str,
        glue: [bool; 2],
        may_capitalise: bool,
    ) -> Result<usize> {
        if !(self.glued || glue[0]) {
            self.push(output, " ")?;
        }
        (self.glued, self.copied_to) = (glue[1], None);
        let (start, mut rest, mut bytes) = (self.written, text.chars(), [0; 4]);
        let mut capitals = if self.all_capitals { usize::MAX } else { self.capital_due.into() };
        if let Some(first) = text.chars().next() {
            self.capital_due &= matches!(class(first), Class::Symbol | Class::Emoji)
                && !text.starts_with(['{', '%', '$', '@', '#']);
        }
        while let (true, Some(alphabet), Some(letter)) =
            (may_capitalise && capitals > 0, self.alphabet, rest.next())
        {
            self.push(
                output,
                if letter == 'ß' { "SS" } else { alphabet.capital(letter).encode_utf8(&mut bytes) },
            )?;
            (text, capitals) = (rest.as_str(), capitals - 1);
        }
        self.push(output, text).map(|()| start)
    }

    fn push(&mut self, output: &mut dyn Write, text: &str) -> Result<()> {
        self.written += text.len();
        Ok(output.write_str(text)?)
    }
}
