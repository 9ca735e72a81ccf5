//! `dunnock asr`, and `dunnock eval wer`.

mod align;
mod engine;
mod export;
mod import;
mod info;
mod input;
mod lists;
mod target;
mod task;
mod train;
mod transcribe;
mod understand;
mod wer;

use anyhow::Result;
pub use info::{describe, describe_ctc, describe_second};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Pack a Sphinx acoustic model and a dictionary, or a CTC model's tokens, with a language model, grammar or keywords
    Import(import::Arguments),
    /// Train an acoustic model on recordings and their transcripts, and pack it
    Train(train::Arguments),
    /// Fit an acoustic model to a speaker or a microphone, and pack it
    Adapt(train::AdaptArguments),
    /// Print the words in recordings, a line for each
    Transcribe(transcribe::Arguments),
    /// Print the translation of recordings, with a bundle of a recogniser and a translator
    #[command(mut_args = transcribe::for_interpreter)]
    Interpret(transcribe::Arguments),
    /// Find when each word of a known transcript is said
    Align(align::Arguments),
    /// Print the intent and slots of typed sentences, or an empty line for one outside the grammar
    Understand(understand::Arguments),
    /// Write a speech model as a C array, with the size of its workspace
    Export(export::Arguments),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Import(arguments) => import::run(&arguments),
        Command::Train(arguments) => train::run(&arguments),
        Command::Adapt(arguments) => train::adapt(&arguments),
        Command::Transcribe(arguments) => transcribe::run(&arguments),
        Command::Interpret(arguments) => transcribe::interpret(&arguments),
        Command::Align(arguments) => align::run(&arguments),
        Command::Understand(arguments) => understand::run(&arguments),
        Command::Export(arguments) => export::run(&arguments),
    }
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
