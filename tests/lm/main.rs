//! N-gram models: import, lookup, training, pruning, mixing and prediction.

mod arpa;
mod commands;
mod lookup;
mod random;
#[path = "../support/mod.rs"]
mod support;
mod training;
