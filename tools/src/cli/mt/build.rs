//! `dunnock mt import` and `dunnock mt train`.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::value_parser;

use crate::align::{self, AlignOptions};
use crate::cli::options::{ModelOutput, save};
use crate::documents;
use crate::io::{Lines, TextReader};
use crate::text::NameList;
use crate::translate::moses::{self, Ini};
use crate::translate::transliterate::Spellings;
use crate::translate::tune::Tuner;
use crate::translate::{ParallelText, Precision, System, TrainOptions, TrainingText, train};

fn precision(output: &ModelOutput, usual: Precision) -> Precision {
    if output.exact { Precision::Exact } else { usual }
}

/// Writes the model, after `inspect` has seen what is left of the system.
fn write(
    output: &ModelOutput,
    system: System,
    precision: Precision,
    inspect: impl FnOnce(&System) -> Result<()>,
) -> Result<()> {
    let (system, packer) = match output.max_size {
        Some(budget) => system.within(budget, precision)?,
        None => system.to_packer(precision).map(|packer| (system, packer))?,
    };
    inspect(&system)?;
    drop(system);
    save(&packer.finish()?, &output.output)
}

#[derive(clap::Args)]
pub struct Import {
    /// A moses.ini that names text tables and an ARPA file
    ini: PathBuf,
    #[command(flatten)]
    output: ModelOutput,
}

impl Import {
    pub fn run(self) -> Result<()> {
        let ini = Ini::read(&self.ini)?;
        self.output.prepare([], ini.files().chain([&self.ini]))?;
        let usual = if self.output.max_size.is_some() { Precision::Folded } else { Precision::Quantised };
        write(&self.output, ini.load()?, precision(&self.output, usual), |_| Ok(()))
    }
}

#[derive(clap::Args)]
pub struct Train {
    /// Sentences and their translations: two files that are parallel by line, or one with tabs
    #[arg(required = true, num_args = 1..=2, value_names = ["SRC", "TGT"])]
    corpus: Vec<PathBuf>,
    /// SRC and TGT are translated documents, or folders of them, whose sentences must first be paired
    #[arg(long)]
    documents: bool,
    /// Pairs to tune on, in the same form [default: some of the corpus]
    #[arg(long, num_args = 1..=2, value_names = ["SRC", "TGT"])]
    dev: Vec<PathBuf>,
    /// More text of the target language, for the n-gram model
    #[arg(long, value_name = "FILE")]
    mono: Option<PathBuf>,
    /// Translate from the second column or file to the first
    #[arg(long)]
    reverse: bool,
    /// The text is tokens between spaces, and the model will take and give just that
    #[arg(long)]
    tokenized: bool,
    /// How to set the weights
    #[arg(long, value_enum, default_value_t)]
    tuner: Tuner,
    /// The order of the n-gram model
    #[arg(long, value_name = "N", default_value_t = TrainOptions::default().order as u8, value_parser = value_parser!(u8).range(1..=9))]
    order: u8,
    /// The number of word classes, or 0 for no model of them
    #[arg(long, value_name = "N", default_value_t = TrainOptions::default().classes as u16, value_parser = value_parser!(u16).range(..=1000))]
    classes: u16,
    /// The most words of a phrase
    #[arg(long, value_name = "N", default_value_t = TrainOptions::default().longest_phrase as u8, value_parser = value_parser!(u8).range(1..=16))]
    max_phrase: u8,
    /// The longest jump between phrases, in words
    #[arg(long, value_name = "N", default_value_t = TrainOptions::default().distortion_limit as u8)]
    distortion_limit: u8,
    /// Extract phrases with a gap too, such as "ne X pas"
    #[arg(long, conflicts_with = "moses")]
    hierarchical: bool,
    /// Add a rescorer, which translates better and much more slowly
    #[arg(long)]
    rescore: bool,
    /// The model of word alignment
    #[arg(long, value_enum, value_name = "MODEL", default_value_t = AlignOptions::default().model)]
    aligner: align::Model,
    /// Names to keep whole, one a line, each with an optional tab and kind
    #[arg(long, value_name = "FILE", conflicts_with = "tokenized")]
    names: Option<PathBuf>,
    /// Names in both scripts, as lines of SOURCE<TAB>TARGET, to learn transliteration from [default: those of the corpus]
    #[arg(long, value_name = "FILE")]
    spellings: Option<PathBuf>,
    /// Write the system into this folder as Moses's text files too
    #[arg(long, value_name = "FOLDER")]
    moses: Option<PathBuf>,
    #[command(flatten)]
    output: ModelOutput,
}

impl Train {
    pub fn run(self) -> Result<()> {
        let inputs =
            self.corpus.iter().chain(&self.dev).chain(&self.mono).chain(&self.spellings).chain(&self.names);
        let exported = self
            .moses
            .iter()
            .filter(|folder| folder.exists())
            .flat_map(|folder| moses::FILES.map(|name| folder.join(name)));
        self.output.prepare(exported, inputs)?;
        ensure!(
            self.moses.as_ref() != Some(&self.output.output),
            "--moses and --output need different names"
        );
        let options = TrainOptions {
            tokenized: self.tokenized,
            align: AlignOptions { model: self.aligner, ..AlignOptions::default() },
            longest_phrase: self.max_phrase.into(),
            order: self.order.into(),
            classes: self.classes.into(),
            distortion_limit: self.distortion_limit.into(),
            tuner: self.tuner,
            max_size: self.output.max_size,
            precision: precision(&self.output, Precision::Folded),
            hierarchical: self.hierarchical,
            rescore: self.rescore,
        };
        let (system, report) = train(&self.read()?, &options)?;
        eprintln!("{}", report.pairs);
        match report.tuning {
            Some((pairs, bleu)) => eprintln!("tuned on {pairs} pairs, with BLEU {bleu:.2}"),
            None if self.tuner == Tuner::None => {}
            None => eprintln!("too few pairs to tune on: the default weights stand"),
        }
        if report.practised > 0 {
            eprintln!("learned corrections from {} sentences; that BLEU is without both", report.practised);
        }
        if let Some(gain) = report.rescoring {
            eprintln!("rescoring raises their BLEU from {:.2} to {:.2}", gain.before, gain.after);
        }
        write(&self.output, system, options.precision, |system| {
            self.moses.iter().try_for_each(|folder| moses::export(system, folder))
        })
    }

    fn read(&self) -> Result<TrainingText> {
        let directed = |text: ParallelText| if self.reverse { text.reversed() } else { text };
        let read = |paths: &[PathBuf]| ParallelText::read(paths).map(directed);
        let names = self
            .names
            .as_deref()
            .map(|path| NameList::read(TextReader::open(path)?))
            .transpose()?
            .unwrap_or_default();
        let corpus = match &self.corpus[..] {
            _ if !self.documents => read(&self.corpus)?,
            [source, target] => super::pair::align([source, target])
                .map(|(texts, beads)| directed(documents::pairs(&texts, &beads)))?,
            _ => bail!("--documents needs two files or two folders"),
        };
        Ok(TrainingText {
            corpus,
            names,
            dev: (!self.dev.is_empty()).then(|| read(&self.dev)).transpose()?,
            monolingual: self.mono.as_deref().map(Lines::read).transpose()?.unwrap_or_default(),
            spellings: self
                .spellings
                .as_deref()
                .map(|path| Spellings::read_names(TextReader::open(path)?))
                .transpose()?
                .unwrap_or_default(),
        })
    }
}
