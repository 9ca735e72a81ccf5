//! `dunnock asr train` and `dunnock asr adapt`.

use std::path::PathBuf;

use anyhow::Result;
use dunnock_core::speech::mixtures::MAX_SENONES;

use super::import::{check_spelled, parts, read_acoustic};
use super::target::{Language, Target, list};
use crate::speech::acoustic::PhoneSet;
use crate::speech::train::{self, Listed, MAX_TRAINED_GAUSSIANS, Purpose, TrainOptions, Trained};
use crate::speech::{Dictionary, sphinx};

/// At most this many skipped recordings are named.
const MAX_NAMED: usize = 200;

/// What both commands take.
#[derive(clap::Args)]
struct Common {
    /// A line for each recording: its path from this file's folder, a tab, and what is said in it
    transcripts: PathBuf,
    /// Pronunciations: a word and its phones on each line. Without them, each letter is a phone
    #[arg(long, value_name = "FILE")]
    dict: Option<PathBuf>,
    /// Also write the acoustic model to a new folder, for --acoustic
    #[arg(long, value_name = "DIR")]
    save_acoustic: Option<PathBuf>,
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    common: Common,
    /// The most tied states [default: four fifths of the square root of the number of frames]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_SENONES as i64))]
    senones: Option<u32>,
    /// The most Gaussians in each [default: 8, or 16 from about three hours of speech]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_TRAINED_GAUSSIANS as i64))]
    gaussians: Option<u32>,
}

#[derive(clap::Args)]
pub struct AdaptArguments {
    /// The acoustic model to start from: a Sphinx model, or a folder of --save-acoustic
    #[arg(long, value_name = "DIR")]
    acoustic: PathBuf,
    #[command(flatten)]
    common: Common,
}

impl Common {
    /// Reads all that can fail before the long work starts.
    fn read(&self, inputs: impl Iterator<Item = PathBuf>) -> Result<(Vec<Listed>, Language, Purpose)> {
        self.save_acoustic.as_deref().map(sphinx::check_new).transpose()?;
        let listed = Listed::read(&self.transcripts)?;
        let recordings = listed.iter().map(|one| one.path.clone());
        let language = self
            .target
            .read(inputs.chain([self.transcripts.clone()]).chain(self.dict.clone()).chain(recordings))?;
        let purpose = if language.is_for_listener() { Purpose::Commands } else { Purpose::Dictation };
        Ok((listed, language, purpose))
    }

    fn dictionary(&self, phones: &PhoneSet, listed: &[Listed], language: &Language) -> Result<Dictionary> {
        let dictionary = match &self.dict {
            Some(path) => self.target.dictionary(path, phones, language)?,
            None => train::spell(phones, listed, language.words()),
        };
        language.check(&dictionary).map(|()| dictionary)
    }

    fn write(&self, trained: &Trained, language: &Language, dictionary: &Dictionary) -> Result<()> {
        let Trained { model, recordings, seconds, skipped } = trained;
        if !skipped.is_empty() {
            eprintln!(
                "warning: skipped {} of {} recordings:\n{}",
                skipped.len(),
                skipped.len() + recordings,
                list(skipped, MAX_NAMED, "\n")
            );
        }
        eprintln!(
            "learned from {recordings} recordings ({:.1} minutes): {} phones, {} senones of up to {} Gaussians",
            seconds / 60.0,
            model.phones.names.len(),
            model.phones.senones,
            model.gaussians.size
        );
        self.save_acoustic.iter().try_for_each(|folder| sphinx::write(model, folder))?;
        self.target.write(language, model, dictionary)
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let common = &arguments.common;
    let (listed, language, purpose) = common.read(std::iter::empty())?;
    let phones = match &common.dict {
        Some(path) => train::phones_of_dictionary(path, &listed)?,
        None => train::phones_of_spelling(&listed)?,
    };
    let dictionary = common.dictionary(&phones, &listed, &language)?;
    let [senones, gaussians] =
        [arguments.senones, arguments.gaussians].map(|count| count.map(|count| count as usize));
    let trained = train::train(phones, &dictionary, &listed, TrainOptions { purpose, senones, gaussians })?;
    common.write(&trained, &language, &dictionary)
}

pub fn adapt(arguments: &AdaptArguments) -> Result<()> {
    let (common, model) = (&arguments.common, read_acoustic(&arguments.acoustic)?);
    let (listed, language, purpose) = common.read(parts(&arguments.acoustic))?;
    if common.dict.is_none() {
        check_spelled(&model)?;
    }
    let dictionary = common.dictionary(&model.phones, &listed, &language)?;
    common.write(&train::adapt(model, &dictionary, &listed, purpose)?, &language, &dictionary)
}
