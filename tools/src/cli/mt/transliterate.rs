//! `dunnock mt learn-spelling` and `dunnock mt transliterate`.

use std::fmt::Write;
use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result};
use dunnock_core::translate::transliterate::{TransliterationModel, Transliterator};
use dunnock_core::{Error, Score};

use crate::cli::options::{Scoring, save, with_score, workspaces};
use crate::io::{ModelFile, TextReader, check_output, map_lines};
use crate::translate::transliterate::Spellings;

#[derive(clap::Args)]
pub struct Learn {
    /// Lines of a name, a tab and that name in another script
    pairs: PathBuf,
    /// The file is a pronouncing dictionary: lines of a word and its phones
    #[arg(long)]
    dictionary: bool,
    /// The model to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
}

impl Learn {
    pub fn run(self) -> Result<()> {
        check_output(&self.output, [&self.pairs])?;
        let read = if self.dictionary { Spellings::read_dictionary } else { Spellings::read_names };
        save(&read(TextReader::open(&self.pairs)?)?.train()?, &self.output)
    }
}

#[derive(clap::Args)]
pub struct Transliterate {
    /// A .dnk file with a transliterator
    model: PathBuf,
    /// Text. Punctuation is copied, and so is a word with a letter that the model lacks
    #[arg(default_value = "-")]
    text: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    scoring: Scoring,
}

impl Transliterate {
    pub fn run(self) -> Result<()> {
        let file = ModelFile::open(&self.model)?;
        let model = TransliterationModel::new(&file.model())
            .with_context(|| format!("{} has no usable transliterator", self.model.display()))?;
        with_score!(self.scoring, S => self.transliterate_all::<S>(&model))
    }

    fn transliterate_all<S: Score>(&self, model: &TransliterationModel) -> Result<()> {
        let mut memories = workspaces(Transliterator::<S>::workspace_size(model)?);
        let workers = memories.iter_mut().map(|memory| Transliterator::<S>::new(model, memory));
        let mut workers = workers.collect::<Result<Vec<_>, _>>()?;
        let (mut reader, mut output) = (TextReader::open(&self.text)?, io::stdout().lock());
        map_lines(&mut reader, &mut output, &mut workers, |transliterator, _, line, text| {
            for (index, word) in line.split_whitespace().enumerate() {
                text.extend((index > 0).then_some(' '));
                // A name's parts are learned one by one, but a dictionary has words with punctuation.
                let divides =
                    |next: char| is_punctuation(next) && !model.knows(next.encode_utf8(&mut [0; 4]));
                for piece in word.split_inclusive(divides) {
                    let part = piece.trim_end_matches(divides);
                    match transliterator.transliterate(part, text) {
                        Err(Error::UnknownWord | Error::PastLimit) => text.push_str(part),
                        done => done?,
                    }
                    text.push_str(&piece[part.len()..]);
                }
            }
            Ok(writeln!(text)?)
        })
    }
}

fn is_punctuation(next: char) -> bool {
    next.is_ascii_punctuation()
        || matches!(next, '‐'..='‧' | '、'..='】' | '«' | '»' | '‹' | '›' | '¡' | '¿' | '،' | '؟' | '।')
            && !next.is_alphanumeric()
}
