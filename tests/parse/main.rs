//! Parsing.

mod commands;
mod meanings;
mod search;
mod sketch;
#[path = "../support/mod.rs"]
mod support;
mod training;

use serde_json::Value;
use support::Scratch;

fn example(name: &str) -> String {
    std::fs::read_to_string(support::root().join("examples/grammars").join(name)).unwrap()
}

/// A folder in which the grammar is packed as `m.dnk`.
fn imported(grammar: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("g.cfg", grammar);
    scratch.dunnock("grammar import g.cfg -o m.dnk", &[], "").ok();
    scratch
}

/// The JSON for each line of `input`.
fn parsed(scratch: &Scratch, options: &str, input: &str) -> Vec<Value> {
    let output = scratch.dunnock(format!("grammar parse m.dnk --json {options}").trim(), &[], input).ok();
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
