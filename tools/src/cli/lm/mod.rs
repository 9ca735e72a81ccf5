//! `dunnock lm`.

mod build;
mod query;

use anyhow::Result;
use dunnock_core::Model;
use dunnock_core::lm::{self, LanguageModel};
use serde_json::{Value, json};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Pack an ARPA or Sphinx .lm.bin model, or pack a .dnk model again with other options
    Import(build::Import),
    /// Train a Kneser-Ney model on text, one sentence a line
    Train(build::Train),
    /// Mix several models into one
    Interpolate(build::Interpolate),
    /// Write a packed model as ARPA
    Export(build::Export),
    /// Print the log10 probability of each line, and the perplexity on standard error
    Score(query::Score),
    /// Print the most probable next words for each line
    Predict(query::Predict),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Import(arguments) => arguments.run(),
        Command::Train(arguments) => arguments.run(),
        Command::Interpolate(arguments) => arguments.run(),
        Command::Export(arguments) => arguments.run(),
        Command::Score(arguments) => arguments.run(),
        Command::Predict(arguments) => arguments.run(),
    }
}

pub fn describe(model: &Model) -> dunnock_core::Result<Value> {
    let component = model.component(lm::COMPONENT)?;
    let mut facts = summary(&LanguageModel::from_component(component)?);
    let bytes = super::info::component_size(model, lm::COMPONENT);
    facts["bytes_per_ngram"] = super::info::ratio(bytes, facts["ngrams"].as_u64().unwrap_or(0));
    Ok(facts)
}

/// The facts about an n-gram model, wherever it is embedded.
pub fn summary(lm: &LanguageModel) -> Value {
    let counts: Vec<u64> = lm.tables().iter().map(|table| table.shape.ngrams.into()).collect();
    json!({
        "order": lm.order(),
        "words": lm.vocabulary().len(),
        "ngrams": counts.iter().sum::<u64>(),
        "ngrams_by_order": counts,
        "exact": lm.tables().iter().all(|table| table.shape.node_mask != 0),
        "prediction_index": lm.has_successors(),
        "fast_index": lm.has_direct_index(),
    })
}
