//! What importing, training and adapting share: the words to recognise, and packing them with an acoustic model.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use crate::cli::options::{model_size, save};
use crate::io::{ModelFile, check_output};
use crate::lm::Ngrams;
use crate::pack::Packer;
use crate::speech::acoustic::PhoneSet;
use crate::speech::ctc::{self, Tokens};
use crate::speech::grammar::{Grammar, GrammarOptions};
use crate::speech::{
    AcousticModel, CommandSources, Dictionary, ImportOptions, Imported, ImportedCommands, Keywords,
    SizeOptions, WrittenText, import, import_commands,
};

/// A list of what was left out names at most this many.
const MAX_LISTED: usize = 1000;
const MAX_LINES_LISTED: usize = 20;
const DICTATION: [&str; 3] = ["lm", "text", "lm_words_only"];

#[derive(clap::Args)]
pub struct Target {
    /// The model to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// An n-gram model: ARPA, Sphinx .lm.bin or .dnk. Without one the model serves alignment
    #[arg(long, value_name = "FILE")]
    lm: Option<PathBuf>,
    /// Sentences as people write them, to train the n-gram model on. An interpreter gets its capitals and final
    /// punctuation from them too
    #[arg(long, value_name = "FILE", conflicts_with = "lm")]
    text: Option<PathBuf>,
    /// Commands: JSGF, or Sphinx's FSG form
    #[arg(long, value_name = "FILE", conflicts_with_all = DICTATION)]
    grammar: Option<PathBuf>,
    /// Phrases to spot, one on each line. With --grammar, they are its wake words
    #[arg(long, value_name = "FILE", conflicts_with_all = DICTATION)]
    keywords: Option<PathBuf>,
    /// Take this rule as an intent, in place of all public ones. It may be repeated
    #[arg(long, value_name = "NAME", requires = "grammar")]
    rule: Vec<String>,
    /// Let the application add entries to this rule at run time. It may be repeated
    #[arg(long, value_name = "NAME", requires = "grammar")]
    list: Vec<String>,
    /// Pronunciations to pack for those entries [default: all of --dict]
    #[arg(long, value_name = "FILE", requires = "list")]
    list_dict: Option<PathBuf>,
    /// Pack none: every entry will come with its phones
    #[arg(long, requires = "list", conflicts_with = "list_dict")]
    no_list_dict: bool,
    /// Prune n-grams, or merge the Gaussians of commands and keywords, until the model fits [default: 22MB for
    /// dictation from audio without --exact]
    #[arg(long, value_name = "SIZE", value_parser = model_size)]
    max_size: Option<usize>,
    /// Under --max-size, keep what commands and keywords need for 8 kHz audio
    #[arg(long, conflicts_with_all = DICTATION)]
    narrow_band: bool,
    /// Keep every n-gram and its exact values
    #[arg(long)]
    exact: bool,
    /// Leave out the words that only the dictionary has, which serve alignment
    #[arg(long)]
    lm_words_only: bool,
    /// Guess no pronunciations for the words that the dictionary lacks
    #[arg(long)]
    no_guess: bool,
}

/// The files of a [`Target`] that say what may be said.
pub struct Language {
    ngrams: Option<Ngrams>,
    /// How to write what is said, if there was a text.
    style: Packer,
    grammar: Option<Grammar>,
    keywords: Option<Keywords>,
}

impl Language {
    /// Every word that may be said.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let ngrams =
            self.ngrams.iter().flat_map(|ngrams| ngrams.words.iter().skip(dunnock_core::lm::MARKERS.len()));
        let keywords = self.keywords.iter().flat_map(|keywords| keywords.phrases.iter().flatten());
        ngrams
            .chain(self.grammar.iter().flat_map(|grammar| grammar.words.iter()))
            .chain(keywords.map(|word| &*word.0))
    }

    /// Fails if the dictionary lacks a word of the grammar or the keywords.
    pub fn check(&self, dictionary: &Dictionary) -> Result<()> {
        let (grammar, keywords) = (self.grammar.as_ref(), self.keywords.as_ref());
        crate::speech::check_words(dictionary, CommandSources { grammar, keywords, list_dictionary: None })
    }

    pub fn is_for_listener(&self) -> bool {
        self.grammar.is_some() || self.keywords.is_some()
    }
}

impl Target {
    /// Reads the language, having checked that the output is none of its files or of `inputs`.
    pub fn read(&self, inputs: impl IntoIterator<Item = PathBuf>) -> Result<Language> {
        let own = [&self.lm, &self.text, &self.grammar, &self.keywords, &self.list_dict];
        check_output(&self.output, inputs.into_iter().chain(own.into_iter().flatten().cloned()))?;
        let options = GrammarOptions { rules: self.rule.clone(), lists: self.list.clone() };
        let mut language = Language {
            ngrams: self.lm.as_deref().map(crate::lm::read).transpose()?,
            style: Packer::default(),
            grammar: self.grammar.as_deref().map(|path| Grammar::read(path, &options)).transpose()?,
            keywords: self.keywords.as_deref().map(Keywords::read).transpose()?,
        };
        if language.keywords.as_ref().is_some_and(|keywords| keywords.has_thresholds) {
            eprintln!("warning: the keywords' thresholds are ignored; one sensitivity serves every phrase");
        }
        if let Some(text) = self.text.as_deref().map(WrittenText::read).transpose()? {
            language.ngrams = Some(text.ngrams()?);
            text.pack_style(&mut language.style)?;
        }
        Ok(language)
    }

    /// Reads a dictionary, and guesses the words of the language that it lacks.
    pub fn dictionary(&self, path: &Path, phones: &PhoneSet, language: &Language) -> Result<Dictionary> {
        let mut dictionary = read_dictionary(path, phones)?;
        let guessed = dictionary.guess(language.words().filter(|_| !self.no_guess), phones)?;
        if !guessed.is_empty() {
            eprintln!(
                "warning: guessed how {} words that are not in the dictionary are said:\n{}",
                guessed.len(),
                list(&guessed, MAX_LISTED, "\n")
            );
        }
        Ok(dictionary)
    }

    /// Packs and saves a recogniser or a listener.
    pub fn write(
        &self,
        language: &Language,
        acoustic: &AcousticModel,
        dictionary: &Dictionary,
    ) -> Result<()> {
        if language.is_for_listener() {
            return self.write_listener(language, acoustic, dictionary);
        }
        let style = language.style.clone().finish()?;
        let room = if self.text.is_some() { style.bytes().len() + 64 } else { 0 };
        let max_size =
            self.max_size.or((!self.exact).then_some(22_000_000)).map(|size| size.saturating_sub(room));
        let options = ImportOptions { max_size, exact: self.exact, lm_words_only: self.lm_words_only };
        let file = report(
            import(acoustic, dictionary, language.ngrams.as_ref(), options)?,
            "are not in the dictionary",
        );
        save(&crate::speech::bundle(&[("", file.model()), ("", style.model())], None)?.file, &self.output)
    }

    fn write_listener(
        &self,
        language: &Language,
        acoustic: &AcousticModel,
        dictionary: &Dictionary,
    ) -> Result<()> {
        let own =
            self.list_dict.as_deref().map(|path| read_dictionary(path, &acoustic.phones)).transpose()?;
        let list_dictionary =
            (!self.list.is_empty() && !self.no_list_dict).then(|| own.as_ref().unwrap_or(dictionary));
        let sources = CommandSources {
            grammar: language.grammar.as_ref(),
            keywords: language.keywords.as_ref(),
            list_dictionary,
        };
        let size = SizeOptions { max_size: self.max_size, keep_narrow_band: self.narrow_band };
        let ImportedCommands { file, gaussians, lost_narrow_band } =
            import_commands(acoustic, dictionary, sources, size)?;
        if lost_narrow_band {
            eprintln!("left out the Gaussians for 8 kHz audio; --narrow-band keeps them");
        }
        if gaussians < acoustic.gaussians.size {
            eprintln!(
                "merged each mixture's {} Gaussians into {gaussians}; a larger --max-size keeps more",
                acoustic.gaussians.size
            );
        }
        save(&file, &self.output)
    }

    /// Packs and saves a decoder for CTC scores.
    pub fn write_ctc(&self, language: &Language, tokens: &Tokens) -> Result<()> {
        let options = ImportOptions { max_size: self.max_size, exact: self.exact, lm_words_only: true };
        let file = match language {
            Language { ngrams: Some(ngrams), .. } => {
                report(ctc::import_ngrams(tokens, ngrams, options)?, "cannot be spelled with the tokens")
            }
            Language { grammar: Some(grammar), .. } => ctc::import_grammar(tokens, grammar)?,
            _ => ctc::import_tokens(tokens)?,
        };
        let (size, budget) = (file.bytes().len(), self.max_size.unwrap_or(usize::MAX));
        ensure!(
            size <= budget,
            "a size of {budget} bytes is too small; the smallest that works is {size} bytes"
        );
        save(&file, &self.output)
    }
}

fn report(imported: Imported, cause: &str) -> ModelFile {
    if let words @ [_, ..] = &imported.missing_words[..] {
        eprintln!(
            "warning: {} words {cause} and cannot be recognised: {}",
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
    imported.file
}

fn read_dictionary(path: &Path, phones: &PhoneSet) -> Result<Dictionary> {
    let dictionary = Dictionary::read(path, phones)?;
    match (&dictionary.entries[..], &dictionary.skipped[..]) {
        ([], [first, ..]) => bail!("{first}"),
        ([], []) => bail!("{} has no words", path.display()),
        (_, []) => {}
        (_, lines) => {
            eprintln!(
                "warning: {} dictionary lines are left out:\n{}",
                lines.len(),
                list(lines, MAX_LINES_LISTED, "\n")
            )
        }
    }
    Ok(dictionary)
}

pub fn list(items: &[String], most: usize, separator: &str) -> String {
    let rest = if items.len() > most {
        format!("{separator}and {} more", items.len() - most)
    } else {
        String::new()
    };
    items[..items.len().min(most)].join(separator) + &rest
}
