//! `dunnock grammar`.

mod build;
mod eval;
mod parse;

use anyhow::Result;
use dunnock_core::Model;
use dunnock_core::parse::{Config, Grammar, Parser};
use dunnock_core::workspace::HANDLE_BYTES;
use serde_json::json;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Pack a grammar: NLTK's .cfg, .pcfg or .fcfg, JSGF, or BitPar's
    Import(build::Import),
    /// Learn a grammar from a treebank, or new weights for one from plain text
    Train(build::Train),
    /// Parse each line
    Parse(parse::Arguments),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Import(arguments) => arguments.run(),
        Command::Train(arguments) => arguments.run(),
        Command::Parse(arguments) => parse::run(&arguments),
    }
}

pub fn describe(model: &Model) -> dunnock_core::Result<serde_json::Value> {
    let (grammar, config) = (Grammar::new(model)?, Config::default());
    Ok(json!({
        "symbols": grammar.symbol_count(),
        "rules": grammar.rule_count(),
        "words": grammar.word_count(),
        "latent_grammars": grammar.latent_grammars(),
        "meanings": grammar.has_meanings(),
        "workspace_words": config.max_words,
        "workspace_bytes": Parser::<f32>::size(&grammar, &config)? + HANDLE_BYTES,
    }))
}

#[derive(clap::Subcommand)]
pub enum Metric {
    /// Labelled bracket F1 of trees, by EVALB's conventions
    Brackets(eval::Arguments),
}

pub fn evaluate(Metric::Brackets(arguments): Metric) -> Result<()> {
    eval::run(&arguments)
}
