//! `dunnock demo`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use dunnock_core::translate::{Config, TranslationModel, Translator};
use indicatif::DecimalBytes;

use super::options::save;
use crate::io::{TextReader, check_output};
use crate::translate::tune::Tuner;
use crate::translate::{ParallelText, TrainOptions, TrainingText, train};

const PHRASEBOOK: &str = include_str!("../../data/phrasebook.en-fr.tsv");
/// None of these is in the phrasebook.
const SENTENCES: [&str; 6] = [
    "Excuse me, where is the swimming pool?",
    "I would like to rent a boat for two days.",
    "Someone stole my passport!",
    "Is there a pharmacy near the station?",
    "The bus leaves at 7:45. Can you help us?",
    "My name is Okonkwo, and I am looking for the beach.",
];

#[derive(clap::Args)]
pub struct Arguments {
    /// English sentences to translate in place of the usual ones
    sentences: Vec<String>,
    /// Keep the model
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    arguments.output.iter().try_for_each(|path| check_output(path, None::<PathBuf>))?;
    let started = Instant::now();
    let corpus = ParallelText::read_table(TextReader::new("the phrasebook", PHRASEBOOK.as_bytes()))?;
    // So few pairs leave too little to tune on.
    let options = TrainOptions { tuner: Tuner::None, ..TrainOptions::default() };
    let (system, report) = train(&TrainingText { corpus, ..TrainingText::default() }, &options)?;
    let file = system.to_model(options.precision)?;
    let (pairs, size) = (report.pairs.kept, DecimalBytes(file.bytes().len() as u64));
    eprintln!("trained English to French on {pairs} phrasebook pairs in {:.1?}: {size}", started.elapsed());
    arguments.output.iter().try_for_each(|path| save(&file, path))?;

    let (model, config) = (TranslationModel::new(&file.model())?, Config::default());
    let mut memory = Box::new_uninit_slice(Translator::<f32>::workspace_size(&model, &config)?);
    let mut translator = Translator::<f32>::new(&model, &config, &mut memory)?;
    let usual = SENTENCES.into_iter().filter(|_| arguments.sentences.is_empty());
    for sentence in arguments.sentences.iter().map(String::as_str).chain(usual) {
        let mut translation = String::new();
        translator.translate(sentence, &mut translation)?;
        writeln!(io::stdout(), "{sentence}\n  {translation}")?;
    }
    Ok(())
}
