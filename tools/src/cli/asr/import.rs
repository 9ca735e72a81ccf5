//! `dunnock asr import`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::target::Target;
use crate::speech::ctc::{TokenOptions, Tokens};
use crate::speech::{AcousticModel, sphinx, train};

const FOR_AUDIO: [&str; 6] = ["acoustic", "dict", "keywords", "list", "narrow_band", "lm_words_only"];

#[derive(clap::Args)]
pub struct Arguments {
    /// A Sphinx acoustic model: the folder with mdef, means and variances
    #[arg(long, value_name = "DIR", required_unless_present = "tokens")]
    acoustic: Option<PathBuf>,
    /// Pronunciations: a word and its phones on each line. A model that was trained by spelling needs none
    #[arg(long, value_name = "FILE")]
    dict: Option<PathBuf>,
    /// The tokens of a neural CTC model, whose scores take the place of audio: one on each line, or vocab.json
    #[arg(long, value_name = "FILE", conflicts_with_all = FOR_AUDIO)]
    tokens: Option<PathBuf>,
    /// The column of the blank, from 0 [default: that of <blank>, <pad> or the like]
    #[arg(long, value_name = "N", conflicts_with = "acoustic")]
    blank: Option<usize>,
    /// The time between frames of scores [default: 20]
    #[arg(long, value_name = "MS", conflicts_with = "acoustic")]
    frame_ms: Option<f64>,
    #[command(flatten)]
    target: Target,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { acoustic, dict, tokens, blank, frame_ms, target } = arguments;
    if let Some(path) = tokens {
        let options =
            TokenOptions { blank: *blank, frame_ms: frame_ms.unwrap_or(TokenOptions::default().frame_ms) };
        let tokens = Tokens::read(path, options)?;
        return target.write_ctc(&target.read([path.clone()])?, &tokens);
    }
    let folder = acoustic.as_ref().context("give --acoustic or --tokens")?;
    let acoustic = read_acoustic(folder)?;
    let language = target.read(parts(folder).chain(dict.clone()))?;
    let dictionary = match dict {
        Some(path) => target.dictionary(path, &acoustic.phones, &language)?,
        None => {
            check_spelled(&acoustic)?;
            ensure!(
                language.words().next().is_some(),
                "there are no words; give --lm, --text, --grammar, --keywords or --dict"
            );
            train::spell(&acoustic.phones, &[], language.words())
        }
    };
    target.write(&language, &acoustic, &dictionary)
}

/// Fails unless a model can do without a dictionary.
pub fn check_spelled(acoustic: &AcousticModel) -> Result<()> {
    let is_spelled = acoustic.phones.names.iter().skip(1).all(|name| name.chars().count() == 1);
    ensure!(is_spelled, "the phones of this model are not letters; give --dict");
    Ok(())
}

/// What is in a folder, other than packed models.
pub fn parts(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_none_or(|extension| extension != "dnk"))
}

pub fn read_acoustic(folder: &Path) -> Result<AcousticModel> {
    if !folder.join("mdef").exists()
        && let Some(inner) = parts(folder).filter(|inner| inner.join("mdef").exists()).min()
    {
        bail!("{} has no mdef; did you mean --acoustic {}?", folder.display(), inner.display());
    }
    sphinx::read(folder)
}
