//! The host side of Dunnock: imports, trains, packs and evaluates the models that [`dunnock_core`] runs.

pub mod cli;
pub mod hmm;
pub mod io;
pub mod pack;
pub mod parse;
pub mod speech;
pub mod words;

pub use dunnock_core;
