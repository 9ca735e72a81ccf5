//! The files of `--list`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use dunnock_core::Error;
use dunnock_core::speech::grammar::Grammar;
use dunnock_core::speech::listener::{ListEntry, MAX_LIST_ENTRIES};

use crate::io::{TextReader, tab_fields};

/// The list, text and phones of each entry.
pub struct Lists(Vec<[String; 3]>);

impl Lists {
    /// Reads each `NAME=FILE`, and checks its entries.
    pub fn read(
        arguments: &[String],
        grammar: Option<Grammar>,
        check: impl Fn(&ListEntry) -> dunnock_core::Result<()>,
    ) -> Result<Self> {
        let mut entries = Vec::new();
        for argument in arguments {
            let (list, path) = argument.split_once('=').context("--list takes NAME=FILE")?;
            let known = grammar.is_some_and(|grammar| grammar.lists().any(|name| name == list));
            ensure!(known, "the model has no list {list}; import it with --list");
            let mut reader = TextReader::open(Path::new(path))?;
            while reader.advance()? {
                let fields = tab_fields(reader.line().trim()).join("\t");
                let line = fields.trim();
                let (text, phones) =
                    line.split_once('\t').map_or((line, ""), |(text, phones)| (text.trim(), phones));
                match check(&ListEntry { list, text, phones }) {
                    _ if text.is_empty() => {}
                    Ok(()) => entries.push([list, text, phones].map(String::from)),
                    Err(Error::UnknownWord) => {
                        return Err(reader.error(format_args!(
                            "`{text}` is not in the dictionary; give its phones after a tab"
                        )));
                    }
                    Err(Error::BadArgument) => {
                        return Err(reader
                            .error(format_args!("`{line}` has no words, or a phone that the model lacks")));
                    }
                    Err(error) => return Err(reader.error(error)),
                }
                ensure!(
                    entries.len() <= MAX_LIST_ENTRIES,
                    reader.error(format_args!("entries are past the limit of {MAX_LIST_ENTRIES}"))
                );
            }
        }
        Ok(Self(entries))
    }

    pub fn entries(&self) -> impl Iterator<Item = ListEntry<'_>> + Clone {
        self.0.iter().map(|[list, text, phones]| ListEntry { list, text, phones })
    }
}
