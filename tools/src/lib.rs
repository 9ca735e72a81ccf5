//! The host side of Dunnock: imports, trains, packs and evaluates the models that [`dunnock_core`] runs.

/// As the standard macro, but a closed standard error, as with `2>&1 | head`, does not stop the work.
macro_rules! eprintln {
    ($($message:tt)*) => {{
        _ = std::io::Write::write_fmt(&mut std::io::stderr(), format_args!("{}\n", format_args!($($message)*)));
    }};
}

pub mod align;
mod budget;
pub mod cli;
mod cluster;
pub mod combine;
pub mod documents;
pub mod eval;
pub mod hmm;
pub mod io;
pub mod lm;
pub mod memory;
pub mod pack;
pub mod parse;
pub mod sentences;
mod sort;
pub mod speech;
pub mod text;
pub mod translate;
pub mod words;

pub use dunnock_core;
