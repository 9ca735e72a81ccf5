//! Speech recognition, through Rust, the command line and C.

mod c_api;
mod command_line;
mod commands;
mod ctc;
mod ctc_commands;
mod front_end;
mod grammars;
mod import;
mod interpreter;
mod listener;
mod mixtures;
mod real;
mod recognizer;
mod search;
#[path = "../support/mod.rs"]
mod support;
mod toy;
mod training;
