//! `dunnock hmm`.

use anyhow::Result;
use dunnock_core::{Error, Model};

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(command: Command) -> Result<()> {
    match command {}
}

pub fn describe(_: &Model) -> dunnock_core::Result<serde_json::Value> {
    Err(Error::WrongKind)
}
