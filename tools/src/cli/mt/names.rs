//! `dunnock mt names`.

use std::fmt::Write;
use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use dunnock_core::translate::TranslationModel;
use serde_json::{Value, json};

use crate::io::{ModelFile, TextReader, map_lines};
use crate::text::KINDS;

#[derive(clap::Args)]
pub struct Names {
    /// A .dnk file with a translator of written text
    model: PathBuf,
    /// Text of its source language
    #[arg(default_value = "-")]
    text: PathBuf,
    /// Print JSON Lines with each name's text, kind and bytes
    #[arg(long)]
    json: bool,
}

impl Names {
    pub fn run(self) -> Result<()> {
        let (file, name) = (ModelFile::open(&self.model)?, self.model.display());
        let model = TranslationModel::new(&file.model())
            .with_context(|| format!("{name} has no usable translator"))?;
        ensure!(!model.is_tokenized(), "{name} takes tokens, and knows no names");
        let (mut reader, mut output) = (TextReader::open(&self.text)?, io::stdout().lock());
        map_lines(
            &mut reader,
            &mut output,
            &mut vec![(); rayon::current_num_threads()],
            |(), _, line, text| {
                let names = model.names(line).map(|name| (&line[name.start..name.end], name));
                if !self.json {
                    return Ok(writeln!(
                        text,
                        "{}",
                        names.map(|name| name.0).collect::<Vec<_>>().join("\t")
                    )?);
                }
                let names = names.map(|(text, name)| {
                    let kind = KINDS.iter().find(|kind| kind.1 == name.kind).map_or("other", |kind| kind.0);
                    json!({"text": text, "kind": kind, "start": name.start, "end": name.end})
                });
                Ok(writeln!(text, "{}", json!({"text": line, "names": names.collect::<Value>()}))?)
            },
        )
    }
}
