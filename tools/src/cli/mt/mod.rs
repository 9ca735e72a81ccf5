//! `dunnock mt`.

mod import;
mod translate;

use anyhow::Result;
use dunnock_core::Model;
use dunnock_core::translate::{COMPONENT, Config, TranslationModel, Translator};
use dunnock_core::workspace::HANDLE_BYTES;
use serde_json::{Value, json};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Pack a Moses phrase-based system
    Import(import::Import),
    /// Translate each line
    Translate(translate::Translate),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Import(arguments) => arguments.run(),
        Command::Translate(arguments) => arguments.run(),
    }
}

pub fn describe(file: &Model) -> dunnock_core::Result<Value> {
    let model = TranslationModel::new(file)?;
    let header = model.header();
    Ok(json!({
        "phrase_pairs": header.pairs,
        "bytes_per_pair": super::info::ratio(super::info::component_size(file, COMPONENT), header.pairs.into()),
        "longest_source_phrase": header.longest_source,
        "distortion_limit": header.distortion_limit,
        "workspace_bytes": Translator::<f32>::workspace_size(&model, &Config::default())? + HANDLE_BYTES,
        "lm": super::lm::summary(model.lm()),
    }))
}
