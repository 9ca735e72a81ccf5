//! `dunnock asr import`.

use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::cli::options::{byte_size, save};
use crate::io::check_output;
use crate::speech::{Dictionary, ImportOptions, import, sphinx};

/// A list of what was left out names at most this many.
const MAX_LISTED: usize = 1000;
const MAX_LINES_LISTED: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// The model to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// A Sphinx acoustic model: the folder with mdef, means and variances
    #[arg(long, value_name = "DIR")]
    acoustic: PathBuf,
    /// Pronunciations: a word and its phones on each line
    #[arg(long, value_name = "FILE")]
    dict: PathBuf,
    /// An n-gram model: ARPA, Sphinx .lm.bin or .dnk. Without one the model serves alignment
    #[arg(long, value_name = "FILE")]
    lm: Option<PathBuf>,
    /// Prune the least useful n-grams until the model fits [default: 22MB, or no limit with --exact]
    #[arg(long, value_name = "SIZE", value_parser = byte_size)]
    max_size: Option<usize>,
    /// Keep every n-gram and its exact values
    #[arg(long)]
    exact: bool,
    /// Leave out the words that only the dictionary has, which serve alignment
    #[arg(long)]
    lm_words_only: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let in_folder = arguments.acoustic.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let parts = in_folder.filter(|path| path.extension().is_none_or(|extension| extension != "dnk"));
    check_output(&arguments.output, parts.chain([arguments.dict.clone()]).chain(arguments.lm.clone()))?;
    let acoustic = sphinx::read(&arguments.acoustic)?;
    let dictionary = Dictionary::read(&arguments.dict, &acoustic.phones)?;
    match (&dictionary.entries[..], &dictionary.skipped[..]) {
        ([], [first, ..]) => bail!("{first}"),
        ([], []) => bail!("{} has no words", arguments.dict.display()),
        (_, []) => {}
        (_, lines) => eprintln!(
            "warning: {} dictionary lines are left out:\n{}",
            lines.len(),
            list(lines, MAX_LINES_LISTED, "\n")
        ),
    }
    let read = |path: &std::path::Path| match path.extension() {
        Some(extension) if extension == "bin" => crate::speech::sphinx_lm::read(path),
        _ => crate::lm::read(path),
    };
    let ngrams = arguments.lm.as_deref().map(read).transpose()?;
    let max_size = arguments.max_size.or((!arguments.exact).then_some(22_000_000));
    let options = ImportOptions { max_size, exact: arguments.exact, lm_words_only: arguments.lm_words_only };
    let imported = import(&acoustic, &dictionary, ngrams.as_ref(), options)?;
    if let words @ [_, ..] = &imported.missing_words[..] {
        eprintln!(
            "warning: {} words are not in the dictionary and cannot be recognised: {}",
            words.len(),
            list(words, MAX_LISTED, " ")
        );
    }
    if imported.kept_ngrams < imported.ngrams {
        eprintln!(
            "kept the most useful {} of {} n-grams; a larger --max-size keeps more",
            imported.kept_ngrams, imported.ngrams
        );
    }
    save(&imported.file, &arguments.output)
}

fn list(items: &[String], most: usize, separator: &str) -> String {
    let rest = if items.len() > most {
        format!("{separator}and {} more", items.len() - most)
    } else {
        String::new()
    };
    items[..items.len().min(most)].join(separator) + &rest
}
