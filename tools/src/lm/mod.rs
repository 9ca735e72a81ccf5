//! Reads, trains, prunes, mixes and packs the models of [`dunnock_core::lm`].
//!
//! All of it goes through [`Ngrams`], the form that a model has in the host's memory.

pub mod arpa;
mod builder;
mod direct;
mod flat;
mod interpolate;
mod links;
mod ngrams;
mod pack;
mod place;
mod prune;
mod quantise;
mod traffic;
mod train;
mod unpack;

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use dunnock_core::format::MAGIC;
use dunnock_core::lm::LanguageModel;

use crate::io::{ModelFile, open_bytes};
use crate::speech::sphinx_lm;

pub use builder::{Duplicate, NgramsBuilder};
pub use direct::with_direct_index;
pub use interpolate::Mixture;
pub use ngrams::{Ngrams, Order};
pub use pack::PackOptions;
pub use prune::Pruner;
pub(crate) use train::discounts;
pub use train::{Corpus, TrainOptions, without_markers};

/// Reads a model in any form that we know, by its first bytes: ARPA, `.dnk` or Sphinx's `.lm.bin`.
pub fn read(path: &Path) -> Result<Ngrams> {
    // A pipe cannot be read twice, and only ARPA can stream.
    let mut start = Vec::new();
    if path.is_file() {
        open_bytes(path)?.take(32).read_to_end(&mut start).with_context(|| path.display().to_string())?;
    }
    if start.starts_with(&MAGIC) {
        let file = ModelFile::open(path)?;
        let lm = LanguageModel::new(&file.model()).with_context(|| path.display().to_string())?;
        return Ngrams::unpack(&lm);
    }
    if start.starts_with(sphinx_lm::MAGIC) {
        return sphinx_lm::read(path);
    }
    ensure!(
        !start.starts_with(b"mmap lm"),
        "{} is in KenLM's binary format; give its ARPA file",
        path.display()
    );
    arpa::read_file(path)
}
