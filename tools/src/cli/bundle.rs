//! `dunnock bundle`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use dunnock_core::interpret::{HANDLE_BYTES, Interpreter, InterpreterConfig, InterpreterModel};
use dunnock_core::{Fixed, Model};
use serde_json::json;

use super::options::save;
use crate::io::{ModelFile, check_output};
use crate::speech::{WrittenText, bundle};

#[derive(clap::Args)]
pub struct Arguments {
    /// The .dnk files to join
    #[arg(required = true)]
    models: Vec<PathBuf>,
    /// The model to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Sentences of the spoken language as people write them, from which an interpreter learns capitals and
    /// final punctuation. A recogniser that was imported with --text needs none
    #[arg(long, value_name = "FILE")]
    text: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    check_output(&arguments.output, arguments.models.iter().chain(&arguments.text))?;
    let files: Vec<ModelFile> = arguments.models.iter().map(ModelFile::open).collect::<Result<_>>()?;
    let names: Vec<String> = arguments.models.iter().map(|path| path.display().to_string()).collect();
    let parts: Vec<(&str, Model)> =
        names.iter().zip(&files).map(|(name, file)| (&**name, file.model())).collect();
    let text = arguments.text.as_deref().map(WrittenText::read).transpose()?;
    let bundled = bundle(&parts, text.as_ref())?;
    super::info::engines(&bundled.file.model()).context("the models do not work together")?;
    if bundled.guesses_style {
        eprintln!(
            "capitals and final punctuation are guessed from the translator; --text makes them more accurate"
        );
    }
    save(&bundled.file, &arguments.output)
}

pub fn describe(model: &Model) -> dunnock_core::Result<serde_json::Value> {
    let (model, mut config) = (InterpreterModel::new(model)?, InterpreterConfig::default());
    config.speech.sample_rate = model.speech.front_end.header.sample_rate;
    let workspace =
        Interpreter::<f32>::size(&model, &config)?.max(Interpreter::<Fixed>::size(&model, &config)?);
    Ok(json!({"workspace_bytes": workspace + HANDLE_BYTES}))
}
