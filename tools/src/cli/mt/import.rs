//! `dunnock mt import`.

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::options::save;
use crate::io::check_output;
use crate::translate::moses::Ini;

#[derive(clap::Args)]
pub struct Import {
    /// A moses.ini that names text tables and an ARPA file
    ini: PathBuf,
    /// The model to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Keep every value as it is
    #[arg(long)]
    exact: bool,
}

impl Import {
    pub fn run(self) -> Result<()> {
        let ini = Ini::read(&self.ini)?;
        check_output(&self.output, ini.files().chain([&self.ini]))?;
        save(&ini.load()?.to_model(self.exact)?, &self.output)
    }
}
