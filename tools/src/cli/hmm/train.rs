//! `dunnock hmm train`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use dunnock_core::hmm::Hmm;

use crate::cli::options::save;
use crate::hmm::{self, Definition, Labelled, Sequence, Start};
use crate::io::{TextReader, check_output, read_text, write_atomically};
use crate::parse::tree::read_treebank;
use crate::words::Words;

const MAX_TEXT_BYTES: usize = 2 << 30;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("method").required(true).args(["labels", "trees", "states", "init"]))]
pub struct Arguments {
    /// A sequence on each line, as symbols or as a JSON array of rows; or one sequence as .npy
    data: PathBuf,
    /// The model to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Count: this file has the state of each step, a line for each sequence
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// Count: DATA is a treebank, whose part-of-speech tags are the states
    #[arg(long)]
    trees: bool,
    /// Run Baum-Welch from scratch, with this many states
    #[arg(long, value_name = "N")]
    states: Option<usize>,
    /// Run Baum-Welch from this JSON model
    #[arg(long, value_name = "FILE")]
    init: Option<PathBuf>,
    /// When counting symbols, keep plain relative frequencies: no smoothing, unknown words or added states
    #[arg(long, conflicts_with_all = ["states", "init"])]
    plain: bool,
    /// When counting symbols, give frequent ones states of their own, up to this many states in all
    #[arg(long, value_name = "N", default_value_t = hmm::TAGGER_STATES, conflicts_with_all = ["states", "init", "plain"])]
    max_states: usize,
    /// Gaussians for each state
    #[arg(long, value_name = "N", default_value_t = 1, conflicts_with_all = ["init", "trees"])]
    mixtures: usize,
    /// Give Gaussians full covariance matrices, not only variances
    #[arg(long, conflicts_with_all = ["init", "trees"])]
    full_covariance: bool,
    /// The most rounds of Baum-Welch
    #[arg(long, value_name = "N", default_value_t = 100)]
    iterations: usize,
    /// Stop when a round gains less than this in log-likelihood for each step
    #[arg(long, default_value_t = 1e-6)]
    tolerance: f64,
    /// The seed of the starting point
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Also write the model in its JSON form
    #[arg(long, value_name = "FILE")]
    save_json: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let inputs =
        [Some(&arguments.data), arguments.labels.as_ref(), arguments.init.as_ref()].into_iter().flatten();
    check_output(&arguments.output, inputs.clone())?;
    if let Some(path) = &arguments.save_json {
        check_output(path, inputs.chain([&arguments.output]))?;
    }
    let model = match (&arguments.labels, arguments.trees) {
        (Some(labels), _) => arguments.count_labelled(labels)?,
        (None, true) => {
            let trees = read_treebank(&arguments.data)?;
            arguments.count_words(&trees.iter().map(|tree| tree.tagged_words()).collect::<Vec<_>>())?
        }
        (None, false) => arguments.baum_welch()?,
    };
    let file = model.pack()?;
    if let Some(path) = &arguments.save_json {
        write_atomically(path, |output| Ok(writeln!(output, "{}", model.to_json())?))?;
    }
    save(&file, &arguments.output)
}

impl Arguments {
    fn read(&self, mut parse: impl FnMut(&str) -> Result<Sequence>) -> Result<Vec<Sequence>> {
        if hmm::is_npy(&self.data) {
            return Ok(vec![hmm::read_npy(&self.data)?]);
        }
        let (mut reader, mut sequences) = (TextReader::open(&self.data)?, Vec::new());
        while reader.advance()? {
            sequences.push(parse(reader.line()).map_err(|error| reader.error(error))?);
        }
        Ok(sequences)
    }

    /// Reads vectors if the first sequence is a JSON array of numbers, and otherwise symbols.
    fn read_new(&self) -> Result<(Words, Vec<Sequence>)> {
        let (mut symbols, mut vectors) = (Words::default(), None);
        let numeric = |line: &str| {
            line.trim_start_matches(['[', ' ']).starts_with(|c: char| c.is_ascii_digit() || c == '-')
        };
        let sequences = self.read(|line| {
            let line = line.trim_ascii();
            if line.is_empty() || *vectors.get_or_insert(line.starts_with('[') && numeric(line)) {
                return hmm::parse_rows(line);
            }
            Ok(Sequence::Symbols(line.split_ascii_whitespace().map(|word| symbols.add(word)).collect()))
        })?;
        let measured = symbols.iter().any(|word| word.contains('.'))
            && symbols
                .iter()
                .flat_map(|word| word.split_terminator(','))
                .all(|word| word.parse::<f64>().is_ok());
        ensure!(
            !measured,
            "{}: these look like measurements, not symbols; write each sequence as a JSON array, such as [0.1, 0.3]",
            self.data.display()
        );
        Ok((symbols, sequences))
    }

    fn count_words(&self, sentences: &Labelled) -> Result<Definition> {
        if self.plain { hmm::count(sentences) } else { hmm::train_tagger(sentences, self.max_states) }
    }

    fn count_labelled(&self, path: &Path) -> Result<Definition> {
        let ((symbols, mut sequences), text) = (self.read_new()?, read_text(path, MAX_TEXT_BYTES)?);
        let mut labels: Vec<Vec<&str>> =
            text.lines().map(|line| line.split_ascii_whitespace().collect()).collect();
        labels.resize(labels.len().max(sequences.len()), Vec::new());
        sequences.resize(labels.len(), Sequence::Symbols(Vec::new()));
        for (line, (sequence, labels)) in (1..).zip(sequences.iter().zip(&labels)) {
            let (steps, count) = (sequence.steps(), labels.len());
            ensure!(
                steps == count,
                "{}:{line}: {count} labels for a sequence of {steps} steps",
                path.display()
            );
        }
        ensure!(labels.iter().any(|labels| !labels.is_empty()), "there is nothing to train on");
        if symbols.is_empty() {
            return hmm::count_vectors(&sequences, &labels, self.mixtures, self.full_covariance);
        }
        let words = sequences
            .iter()
            .map(|sequence| if let Sequence::Symbols(ids) = sequence { &ids[..] } else { &[] });
        let pairs = words
            .zip(labels)
            .map(|(ids, labels)| ids.iter().map(|&id| symbols.word(id)).zip(labels).collect());
        self.count_words(&pairs.collect::<Vec<_>>())
    }

    fn baum_welch(&self) -> Result<Definition> {
        let name = || self.data.display().to_string();
        let (mut model, sequences) = if let Some(path) = &self.init {
            let model = Definition::read(path)?;
            let file = model.pack().with_context(|| path.display().to_string())?;
            let hmm = Hmm::<f32>::new(&file.model())?;
            ensure!(
                hmm.symbols().is_none() || !hmm::is_npy(&self.data),
                "this model observes symbols; give them as text"
            );
            (model, self.read(|line| Sequence::parse(&hmm, line))?)
        } else {
            let (symbols, sequences) = self.read_new()?;
            let (states, mixtures, full) = (self.states.unwrap_or(0), self.mixtures, self.full_covariance);
            let start = Start { states, mixtures, full, seed: self.seed };
            (hmm::initial_model(&start, symbols, &sequences).with_context(name)?, sequences)
        };
        let history =
            hmm::baum_welch(&mut model, &sequences, self.iterations, self.tolerance).with_context(name)?;
        if let (Some(first), Some(last)) = (history.first(), history.last()) {
            eprintln!("log-likelihood {first:.2}, and {last:.2} in round {}", history.len());
        }
        Ok(model)
    }
}
