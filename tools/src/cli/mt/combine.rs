//! `dunnock mt combine`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use dunnock_core::lm::LanguageModel;
use serde_json::json;

use crate::combine::{Combination, Weights};
use crate::eval::Metric;
use crate::eval::bleu::Bleu;
use crate::io::{Lines, ModelFile, check_output, read_text, write_atomically};
use crate::lm::{self, PackOptions};
use crate::translate::MIN_DEV;
use crate::translate::rescore::{Entry, is_entry, read_lists};

/// One system's list for each sentence.
type SystemLists = Vec<Vec<Entry>>;

#[derive(clap::Args)]
pub struct Combine {
    /// Each system's translations, parallel by line
    #[arg(required = true, num_args = 2..)]
    outputs: Vec<PathBuf>,
    /// The files are N-best lists in Moses's format, which combine better
    #[arg(long)]
    nbest: bool,
    /// An n-gram model of the target language, as ARPA or .dnk
    #[arg(long, value_name = "FILE")]
    lm: Option<PathBuf>,
    /// Weights that --tune wrote [default: all systems count alike]
    #[arg(long, value_name = "FILE", conflicts_with = "tune")]
    weights: Option<PathBuf>,
    /// Tune the weights against these references, and write them
    #[arg(long, value_name = "REFERENCE", requires = "output")]
    tune: Option<PathBuf>,
    /// The weights to write
    #[arg(short, long, value_name = "FILE", requires = "tune")]
    output: Option<PathBuf>,
    /// Tune for BLEU that splits at white space only
    #[arg(long, requires = "tune")]
    tokenized: bool,
    /// Print JSON Lines with the text and score
    #[arg(long, conflicts_with = "tune")]
    json: bool,
}

impl Combine {
    pub fn run(self) -> Result<()> {
        let paths: Vec<&PathBuf> = self.outputs.iter().chain(&self.tune).collect();
        self.output
            .iter()
            .try_for_each(|output| check_output(output, paths.iter().copied().chain(&self.lm)))?;
        let lm_file = self.lm.as_deref().map(open_lm).transpose()?;
        let lm =
            lm_file.as_ref().map(|file| LanguageModel::new(&file.model())).transpose().context("--lm")?;
        let (lists, files);
        let (combination, references) = if self.nbest {
            let references;
            (lists, references) = self.read_lists()?;
            let outputs = lists.iter().map(|lists| lists.iter().map(|list| texts(list)).collect());
            (Combination::from_lists(outputs.collect(), lm.as_ref())?, references)
        } else {
            files = Lines::read_parallel(&paths)?;
            let (outputs, references) = files.split_at(self.outputs.len());
            let is_list = |lines: &Lines| lines.iter().next().is_some_and(is_entry);
            ensure!(!outputs.iter().all(is_list), "these files are N-best lists; give --nbest");
            (
                Combination::new(outputs, lm.as_ref())?,
                references.iter().map(|lines| lines.iter().collect()).collect(),
            )
        };
        if let Some(path) = &self.output {
            return self.tune(&combination, &references, path);
        }
        let weights = match &self.weights {
            Some(path) => read_weights(path)?,
            None => Weights::even(self.outputs.len(), lm.is_some()),
        };
        let mut output = BufWriter::new(io::stdout().lock());
        for found in combination.decode(&weights)? {
            match self.json {
                true => writeln!(output, "{}", json!({"text": found.text, "score": found.score}))?,
                false => writeln!(output, "{}", found.text)?,
            }
        }
        Ok(output.flush()?)
    }

    /// Each system's lists, and any references.
    fn read_lists(&self) -> Result<(Vec<SystemLists>, Vec<Lines>)> {
        let lists = self.outputs.iter().map(|path| read_lists(path)).collect::<Result<Vec<_>>>()?;
        let count = lists[0].len();
        let check = |path: &Path, own: usize| {
            ensure!(
                own == count,
                "{} has {own} sentences but {} has {count}",
                path.display(),
                self.outputs[0].display()
            );
            Ok(())
        };
        self.outputs.iter().zip(&lists).try_for_each(|(path, lists)| check(path, lists.len()))?;
        let references = self.tune.iter().map(|path| {
            let lines = Lines::read(path)?;
            let filled = (0..lines.len())
                .rposition(|line| !lines.get(line).trim().is_empty())
                .map_or(0, |last| last + 1);
            check(path, lines.len().min(count).max(filled)).map(|()| lines.iter().take(count).collect())
        });
        Ok((lists, references.collect::<Result<_>>()?))
    }

    fn tune(&self, combination: &Combination, references: &[Lines], path: &Path) -> Result<()> {
        ensure!(references[0].len() >= MIN_DEV, "tuning needs at least {MIN_DEV} sentences");
        let bleu = Bleu { tokenized: self.tokenized, lowercase: false };
        let weights = combination.tune(&references[0], bleu)?;
        let score = |lines: &Lines| format!("{:.2}", bleu.total(&bleu.by_sentence(lines, references)));
        let combined = combination.decode(&weights)?.into_iter().map(|found| found.text).collect();
        eprintln!(
            "BLEU on these sentences: {} alone, {} combined",
            combination.firsts().map(|lines| score(&lines)).collect::<Vec<_>>().join(", "),
            score(&combined)
        );
        write_atomically(path, |file| Ok(writeln!(file, "{}", serde_json::to_string_pretty(&weights)?)?))
    }
}

fn texts(list: &[Entry]) -> Vec<&str> {
    list.iter().map(|entry| entry.text.as_str()).collect()
}

fn read_weights(path: &Path) -> Result<Weights> {
    // The file holds no text of the user's, so any kind of space is only a space.
    let text = read_text(path, 1 << 20)?.replace('\u{a0}', " ");
    serde_json::from_str(&text).with_context(|| path.display().to_string())
}

fn open_lm(path: &Path) -> Result<ModelFile> {
    match path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("dnk")) {
        true => ModelFile::open(path),
        false => lm::read(path)?.to_model(PackOptions { exact: true, successors: false }),
    }
}
