//! Reads JSGF and Sphinx FSG grammars, and packs them as [`dunnock_core::speech::grammar`] reads them.

mod automaton;
mod context_free;
mod expand;
mod fsg;
mod jsgf;
mod network;
mod rules;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Error, Result, anyhow, ensure};
pub use context_free::{is_jsgf, read_context_free};
use dunnock_core::speech::grammar::{AUTOMATA, COMPONENT, Header, MAX_LISTS, NAMES, WORDS};
use zerocopy::IntoBytes;

use crate::io::read_text;
use crate::pack::Packer;
use crate::words::Words;

/// The longest file of a grammar or of keywords.
pub(super) const MAX_FILE_BYTES: usize = 16 << 20;

/// A place in a file.
#[derive(Clone)]
pub struct Place {
    file: Arc<str>,
    line: usize,
    column: usize,
}

impl Place {
    /// An error that starts with the place.
    pub fn error(&self, cause: impl fmt::Display) -> Error {
        anyhow!("{self}: {}", printable(&cause.to_string()))
    }

    /// The fields of each line of a file that has any, with their places.
    pub(super) fn fields<'t>(
        path: &Path,
        text: &'t str,
    ) -> impl Iterator<Item = Vec<(&'t str, Self)>> + use<'t> {
        let file: Arc<str> = path.display().to_string().into();
        let split = move |(text, line): (&'t str, usize)| {
            let (mut before, mut column) = (0, 1);
            let locate = |field: &'t str| {
                let start = field.as_ptr().addr() - text.as_ptr().addr();
                (before, column) = (start, column + text[before..start].chars().count());
                (field, Self { file: file.clone(), line, column })
            };
            text.split_whitespace()
                .take_while(|field| !field.starts_with('#'))
                .map(locate)
                .collect::<Vec<_>>()
        };
        text.lines().zip(1..).map(split).filter(|fields| !fields.is_empty())
    }
}

/// Spells out control characters, so that a file cannot give orders to a terminal.
pub(super) fn printable(text: &str) -> String {
    text.chars()
        .map(|letter| if letter.is_control() { letter.escape_default().to_string() } else { letter.into() })
        .collect()
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// Which parts of a JSGF grammar to use, and how.
#[derive(Clone, Default)]
pub struct GrammarOptions {
    /// The rules that are intents. With none, all public rules are.
    pub rules: Vec<String>,
    /// The rules to which an application adds entries at run time.
    pub lists: Vec<String>,
}

/// A grammar as a finite automaton.
pub struct Grammar {
    /// Its words, each as it is first spelled.
    pub words: Words,
    /// Where each word first stands.
    pub places: Vec<Place>,
    /// The number of lists.
    pub lists: usize,
    names: Words,
    automata: Vec<u8>,
}

impl Grammar {
    /// Reads JSGF, with the files that it imports, or Sphinx's FSG form.
    pub fn read(path: &Path, options: &GrammarOptions) -> Result<Self> {
        let text = read_text(path, MAX_FILE_BYTES)?;
        ensure!(options.lists.len() <= MAX_LISTS, "there are more lists than the limit of {MAX_LISTS}");
        let network = if fsg::is_fsg(path, &text) {
            ensure!(
                options.rules.is_empty() && options.lists.is_empty(),
                "an FSG has no rules or lists to name"
            );
            fsg::read(path, &text)?
        } else {
            expand::expand(&rules::Rules::read(path, &text, options)?)?
        };
        let start = network.place.clone();
        Self::compile(network).map_err(|cause| start.error(cause))
    }

    fn compile(mut network: network::Network) -> Result<Self> {
        let (marked, marks) = network.remove_empty_arcs()?;
        let mut marked = marked.trim().context("the grammar has no sentences")?.minimise();
        let (words, places) = network.keep_words(&mut marked);
        ensure!(!words.is_empty() || network.lists > 0, "the grammar has no words");
        let (sentences, trail) = marked.determinise()?;
        let sentences = sentences.minimise();
        let header = Header { states: [sentences.len(), marked.len()], lists: network.lists as u32, trail };
        let automata =
            [header.as_bytes(), &sentences.to_bytes(), &marked.to_bytes(), marks.as_bytes()].concat();
        Ok(Self { words, places, lists: network.lists, names: network.names, automata })
    }

    /// Adds its component to a model.
    pub fn pack(&self, packer: &mut Packer) -> Result<()> {
        packer.add(COMPONENT, AUTOMATA, &self.automata[..]);
        packer.add_bytes(COMPONENT, WORDS, self.words.pack()?);
        packer.add_bytes(COMPONENT, NAMES, self.names.pack()?);
        Ok(())
    }
}
