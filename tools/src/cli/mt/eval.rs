//! The metrics of translation under `dunnock eval`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::eval::aer::{AlignmentErrors, parse_links};
use crate::eval::bootstrap::{Comparison, compare};
use crate::eval::meteor::Meteor;
use crate::eval::{self, bleu, chrf, ter};
use crate::io::{Lines, TextReader};

#[derive(clap::Subcommand)]
pub enum Metric {
    /// BLEU, with the tokenisation of mteval-v13a
    Bleu {
        #[command(flatten)]
        files: Files,
        /// Split at white space only
        #[arg(long)]
        tokenized: bool,
        /// Ignore case
        #[arg(long)]
        lowercase: bool,
    },
    /// The F-score of character n-grams
    Chrf {
        #[command(flatten)]
        files: Files,
        /// Ignore case
        #[arg(long)]
        lowercase: bool,
    },
    /// Translation edit rate; lower is better
    Ter {
        #[command(flatten)]
        files: Files,
        /// Tell capitals from small letters
        #[arg(long)]
        case_sensitive: bool,
    },
    /// METEOR: words matched exactly, by stem and by synonym
    Meteor {
        #[command(flatten)]
        files: Files,
        /// The language whose stemmer to use, such as en, de or fr, or none
        #[arg(long, value_name = "CODE", default_value = "en")]
        language: String,
        /// Sets of synonyms, one a line
        #[arg(long, value_name = "FILE")]
        synonyms: Option<PathBuf>,
        /// Split at white space only
        #[arg(long)]
        tokenized: bool,
    },
    /// Alignment error rate; lower is better
    Aer {
        /// Links, a line for each pair: i-j is sure and i?j possible
        reference: PathBuf,
        /// The links to judge
        hypothesis: PathBuf,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
}

#[derive(clap::Args)]
pub struct Files {
    /// One or more files of references, and last the translations to judge
    #[arg(required = true, num_args = 2.., value_names = ["REFERENCE", "HYPOTHESIS"])]
    files: Vec<PathBuf>,
    /// Another system's translations, to compare with by the paired bootstrap
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// How many test sets the bootstrap draws
    #[arg(long, value_name = "N", default_value_t = 1000, requires = "baseline", value_parser = clap::value_parser!(u32).range(100..=1_000_000))]
    samples: u32,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn evaluate(metric: Metric) -> Result<()> {
    match metric {
        Metric::Bleu { files, tokenized, lowercase } => {
            files.judge("bleu", &bleu::Bleu { tokenized, lowercase })
        }
        Metric::Chrf { files, lowercase } => files.judge("chrf", &chrf::Chrf { lowercase }),
        Metric::Ter { files, case_sensitive } => files.judge("ter", &ter::Ter { case_sensitive }),
        Metric::Meteor { files, language, synonyms, tokenized } => {
            let mut meteor = Meteor::new(&language, tokenized)?;
            synonyms.iter().try_for_each(|path| meteor.read_synonyms(TextReader::open(path)?))?;
            files.judge("meteor", &meteor)
        }
        Metric::Aer { reference, hypothesis, json } => alignment_error_rate([&reference, &hypothesis], json),
    }
}

impl Files {
    fn judge(&self, name: &str, metric: &dyn eval::Metric) -> Result<()> {
        let files = Lines::read_parallel(&self.files.iter().chain(&self.baseline).collect::<Vec<_>>())?;
        let (references, systems) = files.split_at(self.files.len() - 1);
        ensure!(!systems[0].is_empty(), "there are no lines to compare");
        let statistics: Vec<_> = systems.iter().map(|lines| metric.by_sentence(lines, references)).collect();
        let score = metric.total(&statistics[0]);
        let (mut facts, mut text) = (json!({"metric": name, "score": score}), format!("{score:.2}"));
        if let Some(other) = statistics.get(1) {
            let Comparison { baseline, interval: [low, high], p_value, .. } =
                compare(metric, &statistics[0], other, self.samples as usize);
            (facts["baseline"], facts["interval"], facts["p_value"]) =
                (json!(baseline), json!([low, high]), json!(p_value));
            text += &format!(
                " against {baseline:.2}: {:+.2}, 95% interval {low:+.2} to {high:+.2}, p = {p_value:.4}",
                score - baseline
            );
        }
        Ok(writeln!(io::stdout(), "{}", if self.json { facts.to_string() } else { text })?)
    }
}

fn alignment_error_rate(paths: [&Path; 2], json: bool) -> Result<()> {
    let (files, mut errors) = (Lines::read_parallel(&paths)?, AlignmentErrors::default());
    ensure!(!files[0].is_empty(), "there are no lines to compare");
    for line in 0..files[0].len() {
        let [gold, found] = [0, 1].map(|file| {
            parse_links(files[file].get(line))
                .with_context(|| format!("{}:{}", paths[file].display(), line + 1))
        });
        errors.add(&gold?, &found?);
    }
    let [rate, precision, recall] = errors.rates();
    if json {
        return Ok(writeln!(
            io::stdout(),
            "{}",
            json!({"metric": "aer", "score": rate, "precision": precision, "recall": recall})
        )?);
    }
    eprintln!("precision {precision:.2}, recall {recall:.2}");
    Ok(writeln!(io::stdout(), "{rate:.2}")?)
}
