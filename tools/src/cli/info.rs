//! `dunnock info`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use dunnock_core::format::Tag;
use dunnock_core::{Error, Model};
use serde_json::{Map, Value, json};

use super::{asr, bundle, grammar, hmm, lm, mt};
use crate::io::ModelFile;

/// An engine's facts about a model, as a JSON object, or [`Error::WrongKind`] if it is not for that
/// engine. `workspace_bytes` is what its decoder needs with default settings, plus
/// [`dunnock_core::workspace::HANDLE_BYTES`], so that it is enough in C too.
type Describe = fn(&Model) -> dunnock_core::Result<Value>;

const ENGINES: &[(&str, Describe)] = &[
    ("translator", mt::describe),
    ("lm", lm::describe),
    ("speech", asr::describe),
    ("dictation", asr::describe_second),
    ("ctc", asr::describe_ctc),
    ("interpreter", bundle::describe),
    ("grammar", grammar::describe),
    ("hmm", hmm::describe),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// A .dnk file
    model: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// The facts of each engine that the model serves.
pub fn engines(model: &Model) -> Result<Map<String, Value>> {
    let mut found = Map::new();
    for (name, describe) in ENGINES {
        match describe(model) {
            Err(Error::WrongKind) => {}
            facts => drop(found.insert(name.to_string(), facts?)),
        }
    }
    Ok(found)
}

/// The bytes of all sections of a component.
pub fn component_size(model: &Model, component: Tag) -> u64 {
    model
        .sections()
        .iter()
        .filter(|section| section.component == component)
        .map(|section| section.length.get())
        .sum()
}

fn component_bytes(model: &Model) -> Map<String, Value> {
    let entry =
        |tag: Tag| (String::from_utf8_lossy(&tag).trim_end().to_owned(), json!(component_size(model, tag)));
    model.sections().iter().map(|section| entry(section.component)).collect()
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let file = ModelFile::open(&arguments.model)?;
    let model = file.model();
    let mut facts = Map::new();
    facts.insert("format_version".into(), json!(model.version()));
    facts.insert("bytes".into(), json!(model.bytes().len()));
    facts.insert("component_bytes".into(), component_bytes(&model).into());
    facts.extend(engines(&model).with_context(|| arguments.model.display().to_string())?);
    let mut output = io::stdout().lock();
    if arguments.json {
        writeln!(output, "{}", Value::Object(facts))?
    } else {
        print(&mut output, &facts, 0)?
    }
    Ok(())
}

fn print(output: &mut impl Write, facts: &Map<String, Value>, indent: usize) -> io::Result<()> {
    for (name, value) in facts {
        write!(output, "{:indent$}{}:", "", name.replace('_', " "))?;
        match value {
            Value::Object(inner) => writeln!(output).and_then(|()| print(output, inner, indent + 2))?,
            Value::String(text) => writeln!(output, " {text}")?,
            other => writeln!(output, " {other}")?,
        }
    }
    Ok(())
}

/// `bytes` for each of `items`, to two decimals.
pub fn ratio(bytes: u64, items: u64) -> Value {
    json!((100.0 * bytes as f64 / items.max(1) as f64).round() / 100.0)
}
