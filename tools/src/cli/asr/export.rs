//! `dunnock asr export`.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::io::{ModelFile, check_output, write_atomically};
use crate::speech::write_c_array;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .dnk file
    model: PathBuf,
    /// The C header to write
    #[arg(short, long, value_name = "HEADER")]
    output: PathBuf,
    /// The name of the array. In capitals, it also starts NAME_WORKSPACE_BYTES
    #[arg(long, default_value = "speech_model")]
    name: String,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    check_output(&arguments.output, [&arguments.model])?;
    let file = ModelFile::open(&arguments.model)?;
    let engines =
        crate::cli::info::engines(&file.model()).with_context(|| arguments.model.display().to_string())?;
    let sizes = ["speech", "dictation", "ctc", "interpreter"]
        .map(|engine| engines.get(engine)?["workspace_bytes"].as_u64());
    let workspace = sizes.into_iter().flatten().max();
    let workspace =
        workspace.with_context(|| format!("{} is not a speech model", arguments.model.display()))? as usize;
    write_atomically(&arguments.output, |output| {
        write_c_array(output, &arguments.name, file.bytes(), workspace)
    })
}
