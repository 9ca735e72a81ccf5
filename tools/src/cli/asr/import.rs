//! `dunnock asr import`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::cli::options::{byte_size, save};
use crate::io::check_output;
use crate::speech::grammar::{Grammar, GrammarOptions};
use crate::speech::{
    AcousticModel, CommandSources, Dictionary, ImportOptions, ImportedCommands, Keywords, SizeOptions,
    import, import_commands, sphinx,
};

/// A list of what was left out names at most this many.
const MAX_LISTED: usize = 1000;
const MAX_LINES_LISTED: usize = 20;
const DICTATION: [&str; 2] = ["lm", "lm_words_only"];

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
    /// dictation without --exact]
    #[arg(long, value_name = "SIZE", value_parser = byte_size)]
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
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let in_folder = arguments.acoustic.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let parts = in_folder.filter(|path| path.extension().is_none_or(|extension| extension != "dnk"));
    let optional = [&arguments.lm, &arguments.grammar, &arguments.keywords, &arguments.list_dict];
    check_output(
        &arguments.output,
        parts.chain([arguments.dict.clone()]).chain(optional.into_iter().flatten().cloned()),
    )?;
    let inner = arguments.acoustic.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    if !arguments.acoustic.join("mdef").exists()
        && let Some(folder) = inner.filter(|folder| folder.join("mdef").exists()).min()
    {
        bail!("{} has no mdef; did you mean --acoustic {}?", arguments.acoustic.display(), folder.display());
    }
    let acoustic = sphinx::read(&arguments.acoustic)?;
    let dictionary = read_dictionary(&arguments.dict, &acoustic)?;
    if arguments.grammar.is_some() || arguments.keywords.is_some() {
        return import_listener(arguments, &acoustic, &dictionary);
    }
    let ngrams = arguments.lm.as_deref().map(crate::lm::read).transpose()?;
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

fn import_listener(arguments: &Arguments, acoustic: &AcousticModel, dictionary: &Dictionary) -> Result<()> {
    let options = GrammarOptions { rules: arguments.rule.clone(), lists: arguments.list.clone() };
    let grammar = arguments.grammar.as_deref().map(|path| Grammar::read(path, &options)).transpose()?;
    let keywords = arguments.keywords.as_deref().map(Keywords::read).transpose()?;
    if keywords.as_ref().is_some_and(|keywords| keywords.has_thresholds) {
        eprintln!("warning: the keywords' thresholds are ignored; one sensitivity serves every phrase");
    }
    let own = arguments.list_dict.as_deref().map(|path| read_dictionary(path, acoustic)).transpose()?;
    let list_dictionary =
        (!arguments.list.is_empty() && !arguments.no_list_dict).then(|| own.as_ref().unwrap_or(dictionary));
    let sources = CommandSources { grammar: grammar.as_ref(), keywords: keywords.as_ref(), list_dictionary };
    let size = SizeOptions { max_size: arguments.max_size, keep_narrow_band: arguments.narrow_band };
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
    save(&file, &arguments.output)
}

fn read_dictionary(path: &Path, acoustic: &AcousticModel) -> Result<Dictionary> {
    let dictionary = Dictionary::read(path, &acoustic.phones)?;
    match (&dictionary.entries[..], &dictionary.skipped[..]) {
        ([], [first, ..]) => bail!("{first}"),
        ([], []) => bail!("{} has no words", path.display()),
        (_, []) => {}
        (_, lines) => eprintln!(
            "warning: {} dictionary lines are left out:\n{}",
            lines.len(),
            list(lines, MAX_LINES_LISTED, "\n")
        ),
    }
    Ok(dictionary)
}

fn list(items: &[String], most: usize, separator: &str) -> String {
    let rest = if items.len() > most {
        format!("{separator}and {} more", items.len() - most)
    } else {
        String::new()
    };
    items[..items.len().min(most)].join(separator) + &rest
}
