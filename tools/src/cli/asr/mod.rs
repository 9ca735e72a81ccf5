//! `dunnock asr`, and `dunnock eval wer`.

mod import;
mod transcribe;
mod wer;

use anyhow::Result;
use dunnock_core::Model;
use dunnock_core::speech::{Config, Recognizer, SpeechModel};
use dunnock_core::workspace::HANDLE_BYTES;
use serde_json::json;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Pack a Sphinx acoustic model, a dictionary and a language model as a recogniser
    Import(import::Arguments),
    /// Print the words in recordings, a line for each
    Transcribe(transcribe::Arguments),
    /// Find when each word of a known transcript is said
    Align(transcribe::AlignArguments),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Import(arguments) => import::run(&arguments),
        Command::Transcribe(arguments) => transcribe::run(&arguments),
        Command::Align(arguments) => transcribe::align(&arguments),
    }
}

pub fn describe(model: &Model) -> dunnock_core::Result<serde_json::Value> {
    let model = SpeechModel::new(model)?;
    let config = Config::new(&model);
    let workspace = Recognizer::<f32>::size(&model, &config)?
        .max(Recognizer::<dunnock_core::Fixed>::size(&model, &config)?);
    Ok(json!({
        "sample_rate": config.sample_rate,
        "phones": model.phones.count(),
        "senones": model.mixtures.senones(),
        "words": model.ngrams.vocabulary().len() - dunnock_core::lm::MARKERS.len(),
        "pronunciations": model.lexicon.count(),
        "workspace_bytes": workspace + HANDLE_BYTES,
    }))
}

#[derive(clap::Subcommand)]
pub enum Metric {
    /// Word error rate, in percent, ignoring letter case, hyphens and punctuation
    Wer(wer::Arguments),
}

pub fn evaluate(metric: Metric) -> Result<()> {
    match metric {
        Metric::Wer(arguments) => wer::run(&arguments),
    }
}
