//! `dunnock asr understand`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use dunnock_core::speech::grammar::{END, FIRST_LIST, Grammar, MAX_WORDS, Matcher};
use dunnock_core::workspace;
use hashbrown::{HashMap, HashSet};
use serde_json::json;

use super::lists::Lists;
use crate::io::{ModelFile, TextReader};
use crate::speech::Command;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .dnk file that was imported with --grammar
    model: PathBuf,
    /// A sentence on each line
    #[arg(default_value = "-")]
    text: PathBuf,
    /// Fill a list of the grammar from a file with an entry on each line
    #[arg(long, value_name = "NAME=FILE")]
    list: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// The words of a grammar and the entries of its lists: the label and spelling of each, by how it is typed.
struct Phrases<'a> {
    meanings: HashMap<String, Vec<(u32, &'a str)>>,
    longest: usize,
}

fn folded(text: &str) -> Vec<String> {
    text.to_lowercase().replace('’', "'").split_whitespace().map(String::from).collect()
}

impl<'a> Phrases<'a> {
    fn new(grammar: &Grammar<'a>, lists: &'a Lists) -> Self {
        let words = (0..grammar.words.len() as u32).map(|id| (id, grammar.words.word(id)));
        let entries = lists.entries().filter_map(|entry| {
            Some((FIRST_LIST + grammar.lists().position(|name| name == entry.list)? as u32, entry.text))
        });
        let mut phrases = Self { meanings: HashMap::new(), longest: 1 };
        for (label, text) in words.chain(entries) {
            let words = folded(text);
            phrases.longest = phrases.longest.max(words.len());
            phrases.meanings.entry(words.join(" ")).or_default().push((label, text));
        }
        phrases
    }

    fn find(&self, words: &[String]) -> &[(u32, &'a str)] {
        let bare: Vec<&str> =
            words.iter().map(|word| word.trim_matches(['.', ',', '?', '!', ';', ':'])).collect();
        let found = self.meanings.get(&words.join(" ")).or_else(|| self.meanings.get(&bare.join(" ")));
        found.map_or(&[], Vec::as_slice)
    }

    /// Some way to cut a line into phrases that make a sentence of the grammar.
    fn read(&self, grammar: &Grammar, line: &str) -> Option<Vec<(u32, &'a str)>> {
        let (words, mut seen) = (folded(line), HashSet::new());
        let mut open = vec![(0, 0, Vec::new())];
        while let Some((place, state, path)) = open.pop() {
            if place == words.len() && grammar.sentences.follow(state, END).next().is_some() {
                return Some(path);
            }
            if path.len() == MAX_WORDS || !seen.insert((place, state)) {
                continue;
            }
            for end in place + 1..=words.len().min(place + self.longest) {
                for &phrase in self.find(&words[place..end]).iter().rev() {
                    let arcs = grammar.sentences.follow(state, phrase.0);
                    open.extend(arcs.map(|arc| (end, arc.target, [&path[..], &[phrase]].concat())));
                }
            }
        }
        None
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let file = ModelFile::open(&arguments.model)?;
    let grammar = Grammar::new(&file.model()).with_context(|| arguments.model.display().to_string())?;
    let lists = Lists::read(&arguments.list, Some(grammar), |_| Ok(()))?;
    let phrases = Phrases::new(&grammar, &lists);
    let mut memory = Box::new_uninit_slice(workspace::measure(|arena| Matcher::new(arena, &grammar))?);
    let mut matcher = workspace::carve(&mut memory, |arena| Matcher::new(arena, &grammar))?;
    let (mut reader, mut output) = (TextReader::open(&arguments.text)?, io::stdout().lock());
    while let Some(line) = reader.next_line()? {
        let sentence =
            phrases.read(&grammar, line).filter(|path| matcher.read(path.iter().map(|step| step.0)));
        let command = sentence.map(|path| {
            let words: Vec<&str> = path.iter().map(|step| step.1).collect();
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
