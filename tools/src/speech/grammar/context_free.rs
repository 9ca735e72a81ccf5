//! JSGF as a context-free grammar, for parsing typed commands.

use std::path::Path;

use anyhow::{Context, Result};

use super::jsgf::{Expansion, Kind};
use super::rules::Rules;
use super::{GrammarOptions, MAX_FILE_BYTES};
use crate::io::{TextReader, read_text};
use crate::parse::{Grammar, Item, Rule, Term};
use dunnock_core::parse::layout::TAGGED;

/// Whether a file starts with JSGF's header, or is named `.gram` or `.jsgf`.
pub fn is_jsgf(path: &Path) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    let has_header = || {
        let mut reader = TextReader::open(path).ok()?;
        while reader.next_line().ok()??.trim().is_empty() {}
        Some(reader.line().trim_start().get(..5)?.eq_ignore_ascii_case("#JSGF"))
    };
    [".gram", ".jsgf"].iter().any(|end| name.trim_end_matches(".gz").ends_with(end))
        || path.is_file() && has_header() == Some(true)
}

/// Reads JSGF, with any recursion. The root of a tree is `ROOT`, its child is the intent, and each rule
/// and tag below is a node. The meaning is the intent with its slots.
pub fn read_context_free(path: &Path) -> Result<Grammar> {
    let rules = Rules::read(path, &read_text(path, MAX_FILE_BYTES)?, &GrammarOptions::default())?;
    let mut grammar = Grammar::default();
    // A rule's index is its symbol.
    rules.all.iter().for_each(|rule| _ = grammar.add_symbol(Some(rule.name.clone())));
    grammar.start = grammar.add_symbol(Some("ROOT".into()));
    let share = 1.0 / rules.intents.len() as f64;
    for &intent in &rules.intents {
        let meaning = Some(Term::record([(TAGGED, Term::name(""))]));
        grammar
            .rules
            .push(Rule { meaning, ..Rule::new(grammar.start, vec![Item::Symbol(intent as u32)], share) });
    }
    (0..).zip(&rules.all).for_each(|(symbol, rule)| define(&mut grammar, symbol, &rule.body));
    grammar.review().with_context(|| path.display().to_string())?;
    Ok(grammar)
}

fn define(grammar: &mut Grammar, parent: u32, expansion: &Expansion) {
    let choices = match &expansion.kind {
        Kind::Alternatives(choices) => {
            choices.iter().map(|(share, choice)| (items(grammar, choice), *share)).collect()
        }
        Kind::Optional(inner) => vec![(items(grammar, inner), 0.5), (Vec::new(), 0.5)],
        _ => vec![(items(grammar, expansion), 1.0)],
    };
    add_rules(grammar, parent, choices, expansion);
}

fn add_rules(grammar: &mut Grammar, parent: u32, choices: Vec<(Vec<Item>, f64)>, source: &Expansion) {
    let rule = |(items, weight)| Rule { line: source.place.line, ..Rule::new(parent, items, weight) };
    grammar.rules.extend(choices.into_iter().filter(|choice| choice.1 > 0.0).map(rule));
}

fn items(grammar: &mut Grammar, expansion: &Expansion) -> Vec<Item> {
    let (label, body) = match &expansion.kind {
        Kind::Word(word) => return grammar.terminal(word),
        Kind::Rule(_, rule) => return vec![Item::Symbol(*rule as u32)],
        Kind::Sequence(parts) => return parts.iter().flat_map(|part| items(grammar, part)).collect(),
        Kind::Repeat(inner) => {
            let (symbol, once) = (grammar.add_symbol(None), items(grammar, inner));
            let again = [&once[..], &[Item::Symbol(symbol)]].concat();
            add_rules(grammar, symbol, vec![(once, 0.5), (again, 0.5)], expansion);
            return vec![Item::Symbol(symbol)];
        }
        Kind::Tagged { inner, name, value: Some(value) } => (Some(format!("{{{name}={value}}}")), &**inner),
        Kind::Tagged { inner, name, value: None } => (Some(format!("{{{name}}}")), &**inner),
        Kind::Alternatives(_) | Kind::Optional(_) => (None, expansion),
    };
    let symbol = grammar.add_symbol(label.map(|label| label.replace(char::is_whitespace, "_")));
    define(grammar, symbol, body);
    vec![Item::Symbol(symbol)]
}
