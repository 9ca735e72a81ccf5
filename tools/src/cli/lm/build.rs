//! The commands that write a model.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use dunnock_core::lm::COMPONENT;

use crate::cli::options::{ModelOutput, save};
use crate::io::{TextReader, check_output};
use crate::lm::{self, Corpus, Mixture, Ngrams, PackOptions, TrainOptions, arpa};
use crate::pack::Packer;

#[derive(clap::Args)]
struct Output {
    #[command(flatten)]
    model: ModelOutput,
    /// Add the index that makes `lm predict` fast
    #[arg(long)]
    predict: bool,
    /// Add the index that makes a small model up to three times as fast, at four or more times the size
    #[arg(long, conflicts_with = "max_size")]
    fast: bool,
    /// Write the model as ARPA too, pruned but not quantised
    #[arg(long, value_name = "FILE")]
    arpa: Option<PathBuf>,
}

impl Output {
    fn prepare<'p>(&self, inputs: impl IntoIterator<Item = &'p PathBuf> + Clone) -> Result<()> {
        self.model.prepare(self.arpa.clone(), inputs)
    }

    fn write(&self, mut ngrams: Ngrams) -> Result<()> {
        let options = PackOptions { exact: self.model.exact, successors: self.predict };
        let mut packer = Packer::default();
        match self.model.max_size {
            Some(budget) => (ngrams, packer) = ngrams.pack_within(budget, &packer, COMPONENT, options)?,
            None => ngrams.pack(&mut packer, COMPONENT, options)?,
        }
        eprintln!(
            "{} words, {} n-grams of order up to {}",
            ngrams.words.len(),
            ngrams.count(),
            ngrams.orders.len()
        );
        let kept = self.arpa.as_ref().map(|path| (ngrams, path));
        let file = if self.fast { lm::with_direct_index(&packer.finish()?)? } else { packer.finish()? };
        kept.map_or(Ok(()), |(ngrams, path)| arpa::write_file(&ngrams, path))?;
        save(&file, &self.model.output)
    }
}

#[derive(clap::Args)]
pub struct Import {
    /// The model to read
    file: PathBuf,
    #[command(flatten)]
    output: Output,
}

impl Import {
    pub fn run(self) -> Result<()> {
        self.output.prepare([&self.file])?;
        self.output.write(lm::read(&self.file)?)
    }
}

#[derive(clap::Args)]
pub struct Train {
    /// Text files, split at white space
    #[arg(default_value = "-")]
    text: Vec<PathBuf>,
    /// The length of the longest n-grams, from 1 to 9
    #[arg(long, value_name = "N", default_value_t = TrainOptions::default().order)]
    order: usize,
    /// Leave out n-grams seen this often or less, for each order from 1: `0,0,1` drops single 3-grams and up
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    cutoffs: Vec<u32>,
    /// Keep only this many of the commonest words
    #[arg(long, value_name = "N")]
    max_words: Option<usize>,
    #[command(flatten)]
    output: Output,
}

impl Train {
    pub fn run(self) -> Result<()> {
        let options = TrainOptions { order: self.order, cutoffs: self.cutoffs, max_words: self.max_words };
        options.check()?;
        self.output.prepare(&self.text)?;
        let mut corpus = Corpus::default();
        for path in &self.text {
            corpus.read(TextReader::open(path)?)?;
        }
        self.output.write(Ngrams::train(corpus, &options)?)
    }
}

#[derive(clap::Args)]
pub struct Interpolate {
    /// The models, packed or as ARPA
    #[arg(required = true, num_args = 2..)]
    models: Vec<PathBuf>,
    /// Text to fit the weights on
    #[arg(long, value_name = "TEXT", required_unless_present = "weights", conflicts_with = "weights")]
    dev: Option<PathBuf>,
    /// One weight for each model
    #[arg(long, value_name = "W,...", value_delimiter = ',')]
    weights: Vec<f64>,
    #[command(flatten)]
    output: Output,
}

impl Interpolate {
    pub fn run(self) -> Result<()> {
        self.output.prepare(self.models.iter().chain(&self.dev))?;
        ensure!(
            self.dev.is_some() || self.weights.len() == self.models.len(),
            "give one weight for each model"
        );
        let dev = self.dev.as_deref().map(TextReader::open).transpose()?;
        let mixture =
            Mixture::new(&self.models.iter().map(|path| lm::read(path)).collect::<Result<Vec<_>>>()?)?;
        let weights = dev.map_or(Ok(self.weights), |dev| mixture.fit(dev))?;
        for (path, weight) in self.models.iter().zip(&weights) {
            eprintln!("weight {:.4}: {}", weight / weights.iter().sum::<f64>(), path.display());
        }
        self.output.write(mixture.merge(&weights)?)
    }
}

#[derive(clap::Args)]
pub struct Export {
    /// The model to read
    model: PathBuf,
    /// The ARPA file to write
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
}

impl Export {
    pub fn run(self) -> Result<()> {
        if self.output != Path::new("-") {
            check_output(&self.output, [&self.model])?;
            return arpa::write_file(&lm::read(&self.model)?, &self.output);
        }
        let mut output = BufWriter::new(io::stdout().lock());
        arpa::write(&lm::read(&self.model)?, &mut output)?;
        Ok(output.flush()?)
    }
}
