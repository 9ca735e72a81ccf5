//! `dunnock eval wer`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use serde_json::json;

use crate::io::TextReader;
use crate::speech::wer::{WordErrors, normalize};

/// The most pairs of words that one line may need compared.
const MAX_PAIRS: usize = 1 << 32;

#[derive(clap::Args)]
pub struct Arguments {
    /// What was said, a line for each recording. The name of an audio file and a tab may come first
    reference: PathBuf,
    /// What was recognised, in the same order
    #[arg(default_value = "-")]
    hypothesis: PathBuf,
    /// Print one JSON object, with the counts
    #[arg(long)]
    json: bool,
}

/// A line without the file name that a list of transcripts puts first. Other tabs only part words.
fn words(line: &str) -> Vec<String> {
    let is_file = |name: &str| {
        name.rsplit_once('.').is_some_and(|(_, end)| {
            ["wav", "flac", "mp3", "ogg", "raw", "pcm", "npy"].contains(&&*end.to_lowercase())
        })
    };
    normalize(line.split_once('\t').filter(|(name, _)| is_file(name)).map_or(line, |(_, text)| text))
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (mut reference, mut hypothesis) =
        (TextReader::open(&arguments.reference)?, TextReader::open(&arguments.hypothesis)?);
    let mut errors = WordErrors::default();
    loop {
        match (reference.next_line()?.map(words), hypothesis.next_line()?.map(words)) {
            (None, None) => break,
            (Some(said), Some(heard)) if said.len() * heard.len() <= MAX_PAIRS => {
                errors += WordErrors::between(&said, &heard)
            }
            (Some(_), Some(_)) => {
                return Err(reference.error("the lines are past the limit of 65,536 words each"));
            }
            (Some(extra), None) | (None, Some(extra)) if extra.is_empty() => {}
            _ => bail!("{} and {} differ in their numbers of lines", reference.name(), hypothesis.name()),
        }
    }
    ensure!(errors.words > 0, "{} has no words", reference.name());
    let WordErrors { words, substitutions, deletions, insertions } = errors;
    if arguments.json {
        let counts = json!({"wer": errors.percent(), "words": words, "substitutions": substitutions, "deletions": deletions, "insertions": insertions});
        writeln!(io::stdout(), "{counts}")?;
    } else {
        writeln!(io::stdout(), "{:.2}", errors.percent())?;
        eprintln!("{words} words: {substitutions} substituted, {deletions} deleted, {insertions} inserted");
    }
    Ok(())
}
