//! Grammars: reading, training, packing and evaluating them.

pub mod bitpar;
pub mod brackets;
mod closure;
mod features;
mod grammar;
mod latent;
pub mod nltk;
mod normal_form;
mod pack;
mod reestimate;
mod scanner;
mod svg;
mod term;
mod train;
pub mod tree;

pub use grammar::{Grammar, Item, Rule, Symbol};
pub use reestimate::reestimate;
pub use svg::write_svg;
pub use term::Term;
pub use train::{Training, train};

use anyhow::{Result, ensure};
use dunnock_core::Error;
use dunnock_core::parse::{Config, ParseScore, Parser};

/// The most that a chart on the host grows to.
const MAX_CHART_BYTES: usize = 4 << 30;

/// Gives a parser to `work`, which returns whether it had enough room. Until it has, `config.chart_bytes`
/// grows and `work` runs again.
pub fn with_growing_chart<S: ParseScore>(
    grammar: &dunnock_core::parse::Grammar,
    config: &mut Config,
    memory: &mut Box<dunnock_core::workspace::Memory>,
    mut work: impl FnMut(&mut Parser<S>) -> Result<bool>,
) -> Result<()> {
    loop {
        let size = Parser::<S>::size(grammar, config)?;
        if memory.len() < size {
            *memory = Box::new_uninit_slice(size);
        }
        match work(&mut Parser::new(grammar, config, memory)?) {
            Ok(true) => return Ok(()),
            Err(error) if error.downcast_ref() != Some(&Error::ShortWorkspace) => return Err(error),
            _ => ensure!(config.chart_bytes < MAX_CHART_BYTES, "the chart is past the limit of 4 GiB"),
        }
        config.chart_bytes = MAX_CHART_BYTES.min(3 * config.chart_bytes);
    }
}
