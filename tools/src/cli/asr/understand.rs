//! `dunnock asr understand`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use dunnock_core::speech::grammar::{Grammar, Matcher};
use dunnock_core::workspace;
use hashbrown::HashMap;
use serde_json::json;

use crate::io::{ModelFile, TextReader};
use crate::speech::Command;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .dnk file that was imported with --grammar
    model: PathBuf,
    /// A sentence on each line
    #[arg(default_value = "-")]
    text: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let file = ModelFile::open(&arguments.model)?;
    let grammar = Grammar::new(&file.model()).with_context(|| arguments.model.display().to_string())?;
    let ids: HashMap<String, u32> =
        (0..grammar.words.len() as u32).map(|id| (grammar.words.word(id).to_lowercase(), id)).collect();
    let id = |word: &str| {
        ids.get(word).or_else(|| ids.get(word.trim_matches(['.', ',', '?', '!', ';', ':']))).copied()
    };
    let mut memory = Box::new_uninit_slice(workspace::measure(|arena| Matcher::new(arena, &grammar))?);
    let mut matcher = workspace::carve(&mut memory, |arena| Matcher::new(arena, &grammar))?;
    let (mut reader, mut output) = (TextReader::open(&arguments.text)?, io::stdout().lock());
    while let Some(line) = reader.next_line()? {
        let labels: Option<Vec<u32>> =
            line.to_lowercase().replace('’', "'").split_whitespace().map(id).collect();
        let command = labels.filter(|labels| matcher.read(labels.iter().copied())).map(|labels| {
            let words: Vec<&str> = labels.iter().map(|&label| grammar.words.word(label)).collect();
            Command::new(&words, matcher.intent(), matcher.slots())
        });
        match command {
            Some(command) if arguments.json => writeln!(output, "{}", command.to_json())?,
            None if arguments.json => {
                writeln!(output, "{}", json!({"text": "", "intent": null, "slots": {}}))?
            }
            _ => writeln!(output, "{}", command.as_ref().map(Command::to_line).unwrap_or_default())?,
        }
    }
    Ok(())
}
