//! Hidden Markov models.

mod commands;
mod reference;
mod search;
#[path = "../support/mod.rs"]
mod support;
