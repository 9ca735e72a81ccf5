//! A cursor over a line of a grammar.

use anyhow::{Context, Error, Result, anyhow, ensure};

/// The deepest nesting of features or of logic.
pub(super) const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy)]
pub(super) struct Scanner<'t> {
    pub rest: &'t str,
    depth: usize,
}

impl<'t> Scanner<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { rest: text, depth: 0 }
    }

    /// What is left after any white space.
    pub fn ahead(&mut self) -> &'t str {
        self.rest = self.rest.trim_start();
        self.rest
    }

    /// Takes `text` if it is next, after any white space.
    pub fn eat(&mut self, text: &str) -> bool {
        self.ahead().strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn expected(&mut self, what: &str) -> Error {
        match self.ahead().chars().take(20).collect::<String>() {
            found if found.is_empty() => anyhow!("expected {what} at the end"),
            found => anyhow!("expected {what} at `{found}`"),
        }
    }

    /// Takes the longest run of such letters that does not reach into an arrow.
    pub fn run(&mut self, is_letter: impl Fn(char) -> bool) -> &'t str {
        let text = self.ahead();
        let is_arrow = |at: usize| text[at..].starts_with("->") && !text[..at].contains('<');
        let end = text.char_indices().find(|&(at, letter)| !is_letter(letter) || is_arrow(at));
        let (run, rest) = text.split_at(end.map_or(text.len(), |end| end.0));
        self.rest = rest;
        run
    }

    /// Takes a string in either kind of quotes, if one is next.
    pub fn quoted(&mut self) -> Result<Option<&'t str>> {
        let Some(quote) = self.ahead().chars().next().filter(|quote| matches!(quote, '\'' | '"')) else {
            return Ok(None);
        };
        let (text, rest) = self.rest[1..]
            .split_once(quote)
            .with_context(|| format!("a quote is not closed: {}", self.rest))?;
        self.rest = rest;
        Ok(Some(text))
    }

    /// Goes a level deeper for the rest of what [`nested`](Self::nested) reads.
    pub fn deepen(&mut self) -> Result<()> {
        self.depth += 1;
        ensure!(self.depth <= MAX_DEPTH, "nesting is past the limit of {MAX_DEPTH}");
        Ok(())
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let depth = self.depth;
        self.deepen()?;
        read(self).inspect(|_| self.depth = depth)
    }
}
