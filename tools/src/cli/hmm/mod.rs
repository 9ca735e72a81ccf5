//! `dunnock hmm`.

mod decode;
mod train;

use std::path::PathBuf;

use anyhow::{Context, Result};
use dunnock_core::Model;
use dunnock_core::hmm::{DEFAULT_WINDOW, ForwardBackward, Hmm, Viterbi};
use dunnock_core::workspace::HANDLE_BYTES;
use serde_json::json;

use super::options::save;
use crate::hmm::Definition;
use crate::io::check_output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Pack a model from its JSON form
    Import {
        /// The JSON file
        file: PathBuf,
        /// The model to write
        #[arg(short, long, value_name = "MODEL")]
        output: PathBuf,
    },
    /// Train a model by counting labelled sequences, or by Baum-Welch
    Train(train::Arguments),
    /// Find the best path of each sequence
    Decode(decode::Arguments),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Import { file, output } => {
            check_output(&output, [&file])?;
            save(&Definition::read(&file)?.pack().with_context(|| file.display().to_string())?, &output)
        }
        Command::Train(arguments) => train::run(&arguments),
        Command::Decode(arguments) => decode::run(&arguments),
    }
}

pub fn describe(model: &Model) -> dunnock_core::Result<serde_json::Value> {
    let hmm = Hmm::<f32>::new(model)?;
    let emissions = match (hmm.symbols(), hmm.dimensions()) {
        (Some(symbols), _) => format!("{} symbols", symbols.vocabulary().len()),
        (_, Some(dimensions)) => format!("Gaussians of {dimensions} dimensions"),
        _ => "supplied by the caller".into(),
    };
    Ok(json!({
        "states": hmm.states(),
        "transitions": if hmm.is_dense() { "dense".into() } else { format!("{} arcs", hmm.arcs().len()) },
        "emissions": emissions,
        "workspace_bytes": Viterbi::size(&hmm, DEFAULT_WINDOW)? + ForwardBackward::size(&hmm, 0)? + HANDLE_BYTES,
    }))
}
