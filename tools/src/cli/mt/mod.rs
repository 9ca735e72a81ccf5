//! `dunnock mt`.

mod align;
mod build;
mod eval;
mod translate;

use anyhow::Result;
use dunnock_core::Model;
use dunnock_core::translate::{COMPONENT, Config, TranslationModel, Translator};
use dunnock_core::workspace::HANDLE_BYTES;
pub use eval::{Metric, evaluate};
use serde_json::{Value, json};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Pack a Moses phrase-based system
    Import(build::Import),
    /// Train and tune a translator on parallel text
    Train(build::Train),
    /// Print the word links of each pair as i-j, source first
    Align(align::Align),
    /// Translate each line
    Translate(translate::Translate),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Import(arguments) => arguments.run(),
        Command::Train(arguments) => arguments.run(),
        Command::Align(arguments) => arguments.run(),
        Command::Translate(arguments) => arguments.run(),
    }
}

pub fn describe(file: &Model) -> dunnock_core::Result<Value> {
    let model = TranslationModel::new(file)?;
    let header = model.header();
    Ok(json!({
        "phrase_pairs": header.pairs,
        "bytes_per_pair": super::info::ratio(super::info::component_size(file, COMPONENT), header.pairs.into()),
        "tokenized": model.is_tokenized(),
        "longest_source_phrase": header.longest_source,
        "distortion_limit": header.distortion_limit,
        "workspace_bytes": Translator::<f32>::workspace_size(&model, &Config::default())? + HANDLE_BYTES,
        "lm": super::lm::summary(model.lm()),
    }))
}
