//! Joins target words into text: spaces, capitals and line breaks.

use core::fmt::Write;

use crate::Result;
use crate::text::{Alphabet, Class, GLUE, Kind, Token, class, is_unspaced};

/// Writes words. Without an alphabet, as for a tokenised model, it only puts spaces between them.
pub struct Typesetter<'m> {
    alphabet: Option<Alphabet<'m>>,
    /// The bytes written so far.
    pub written: usize,
    /// Whether the last word wants no space after it.
    glued: bool,
    /// Whether the next letter is to be a capital.
    capital_due: bool,
    /// Where in the source the last word ended, if it was copied.
    copied_to: Option<usize>,
}

impl<'m> Typesetter<'m> {
    pub fn new(alphabet: Option<Alphabet<'m>>) -> Self {
        Self { alphabet, written: 0, glued: true, capital_due: false, copied_to: None }
    }

    /// Starts a sentence, given the source between it and the one before, and its own source. It gets a
    /// capital unless the source starts with a small letter.
    pub fn start_sentence(&mut self, output: &mut dyn Write, gap: &str, source: &str) -> Result<()> {
        if self.alphabet.is_some() {
            let first = source
                .chars()
                .find(|&first| matches!(class(first), Class::Letter | Class::Digit | Class::Unspaced));
            self.capital_due = !first.is_some_and(char::is_lowercase);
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
        let text = word.trim_matches(GLUE);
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
        let keeps_to = |neighbour: Option<char>| match (token.kind, neighbour.map(class)) {
            (Kind::Symbol, Some(next)) => next != Class::Unspaced,
            (Kind::Verbatim, Some(next)) => matches!(next, Class::Letter | Class::Digit | Class::Mark),
            _ => false,
        };
        let [before, after] = token.neighbours(source).map(keeps_to);
        let start = self.put(
            output,
            token.text(source),
            [before || self.copied_to == Some(token.start), after],
            false,
        )?;
        self.copied_to = Some(token.end);
        Ok(start)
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
        let (start, mut rest) = (self.written, text.chars());
        if let (true, Some(first), Some(alphabet)) = (self.capital_due, rest.next(), self.alphabet) {
            self.capital_due = matches!(class(first), Class::Symbol | Class::Emoji)
                && !text.starts_with(['{', '%', '$', '@', '#']);
            if may_capitalise {
                self.push(output, alphabet.capital(first).encode_utf8(&mut [0; 4]))?;
                text = rest.as_str();
            }
        }
        self.push(output, text).map(|()| start)
    }

    fn push(&mut self, output: &mut dyn Write, text: &str) -> Result<()> {
        self.written += text.len();
        Ok(output.write_str(text)?)
    }
}
