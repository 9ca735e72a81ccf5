//! `dunnock mt`.

mod align;
mod build;
mod combine;
mod eval;
mod names;
mod pair;
mod rescore;
mod translate;
mod transliterate;

use anyhow::Result;
use dunnock_core::Model;
use dunnock_core::translate::rescore::{self as rescoring, NBEST, Rescorer, RescoringModel};
use dunnock_core::translate::transliterate::{TransliterationModel, Transliterator};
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
    /// Find the sentence pairs of translated documents, and print them with a tab between
    Pair(pair::Pair),
    /// Print the word links of each pair as i-j, source first
    Align(align::Align),
    /// Translate each line
    Translate(translate::Translate),
    /// Choose again from N-best lists, with further models and your own scores; or tune that choice
    Rescore(rescore::Rescore),
    /// Make one translation from those of several systems; or tune that
    Combine(combine::Combine),
    /// Print the names that a translator keeps whole
    Names(names::Names),
    /// Train a transliterator on names in two scripts, or on a pronouncing dictionary
    LearnSpelling(transliterate::Learn),
    /// Spell each word in another script, or as phones
    Transliterate(transliterate::Transliterate),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Import(arguments) => arguments.run(),
        Command::Train(arguments) => arguments.run(),
        Command::Pair(arguments) => arguments.run(),
        Command::Combine(arguments) => arguments.run(),
        Command::Names(arguments) => arguments.run(),
        Command::Align(arguments) => arguments.run(),
        Command::Translate(arguments) => arguments.run(),
        Command::Rescore(arguments) => arguments.run(),
        Command::LearnSpelling(arguments) => arguments.run(),
        Command::Transliterate(arguments) => arguments.run(),
    }
}

pub fn describe(file: &Model) -> dunnock_core::Result<Value> {
    if file.component(COMPONENT).is_err() {
        return describe_transliterator(file);
    }
    let mut facts = describe_translator(file)?;
    for (name, part) in
        [("rescorer", describe_rescorer(file)), ("transliterator", describe_transliterator(file))]
    {
        if !matches!(part, Err(dunnock_core::Error::WrongKind)) {
            facts[name] = part?;
        }
    }
    Ok(facts)
}

fn describe_translator(file: &Model) -> dunnock_core::Result<Value> {
    let model = TranslationModel::new(file)?;
    let header = model.header();
    Ok(json!({
        "phrase_pairs": header.pairs,
        "bytes_per_pair": super::info::ratio(super::info::component_size(file, COMPONENT), header.pairs.into()),
        "tokenized": model.is_tokenized(),
        "hierarchical": model.has_gaps(),
        "longest_source_phrase": header.longest_source,
        "distortion_limit": header.distortion_limit,
        "workspace_bytes": Translator::<f32>::workspace_size(&model, &Config::default())? + HANDLE_BYTES,
        "lm": super::lm::summary(model.lm()),
    }))
}

fn describe_rescorer(file: &Model) -> dunnock_core::Result<Value> {
    let (model, lists) = (RescoringModel::new(file)?, Config { nbest: NBEST, ..Config::default() });
    let weights = rescoring::layout::FEATURES.into_iter().zip(model.weights(0).unwrap_or_default());
    Ok(json!({
        "weights": weights.map(|(name, weight)| (name.to_owned(), json!(weight))).collect::<serde_json::Map<_, _>>(),
        "scores_of_the_caller": model.score_count(),
        "workspace_bytes": Rescorer::workspace_size(&model, &rescoring::Config::default())? + HANDLE_BYTES,
        "translator_workspace_bytes": Translator::<f32>::workspace_size(&TranslationModel::new(file)?, &lists)? + HANDLE_BYTES,
    }))
}

fn describe_transliterator(file: &Model) -> dunnock_core::Result<Value> {
    let model = TransliterationModel::new(file)?;
    Ok(
        json!({"of_letters": true, "workspace_bytes": Transliterator::<f32>::workspace_size(&model)? + HANDLE_BYTES}),
    )
}
