//! The metrics of translation under `dunnock eval`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::eval::aer::{AlignmentErrors, parse_links};
use crate::eval::{self, bleu, chrf, ter};
use crate::io::Lines;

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
        Metric::Aer { reference, hypothesis, json } => alignment_error_rate([&reference, &hypothesis], json),
    }
}

impl Files {
    fn judge(&self, name: &str, metric: &dyn eval::Metric) -> Result<()> {
        let files = Lines::read_parallel(&self.files)?;
        let (hypotheses, references) = files.split_last().expect("there are two files");
        ensure!(!hypotheses.is_empty(), "there are no lines to compare");
        let score = metric.total(&metric.by_sentence(hypotheses, references));
        let text = if self.json {
            json!({"metric": name, "score": score}).to_string()
        } else {
            format!("{score:.2}")
        };
        Ok(writeln!(io::stdout(), "{text}")?)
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
