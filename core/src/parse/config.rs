//! A parser's settings, and the room that they ask for.

use super::derivations::{Node, Open};
use super::forest::{Branch, Head};
use super::rescore::WORDS_PER_HEAD;
use super::rows::SPARE_ROWS;
use super::semiring::LANES;
use super::waiting::Waiting;
use super::{Grammar, words};
use crate::{Error, Fixed, Result};

/// The most words that a parser can be set to take.
pub const MAX_WORDS: usize = 500;
/// The most trees of one sentence.
pub const MAX_TREES: usize = 10_000;

/// Whether this build parses latent grammars. They need megabytes, so a microcontroller is spared their code.
pub(super) const LATENT: bool =
    cfg!(any(feature = "latent", not(all(target_arch = "arm", target_os = "none"))));

/// Whether to prune.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Search {
    /// Exhaustive for an imported grammar, pruned for a trained one.
    #[default]
    Default,
    /// Finds the best tree. A chart that does not fit is [`Error::ShortWorkspace`].
    Exhaustive,
    /// Uses a beam. It widens before it reports no parse, and narrows if the chart does not fit.
    Pruned,
}

/// A parser's settings.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// The most words of a sentence.
    pub max_words: usize,
    /// The most bytes of those words together; 0 means 32 for each.
    pub max_bytes: usize,
    /// The most trees of a sentence.
    pub trees: usize,
    /// The room for the chart; 0 means enough for any sentence, or for a latent grammar any usual one.
    pub chart_bytes: usize,
    /// The most tokens of all the meanings that are being built at one time.
    pub meaning_tokens: usize,
    /// The beam, as a natural log; 0 means the default.
    pub beam: Fixed,
    /// Whether to prune.
    pub search: Search,
    /// Split text at white space only, and match words exactly.
    pub tokenized: bool,
    /// Make the default chart big enough for [`Parser::count`], which needs up to twice the room.
    pub counting: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            max_words: 40,
            max_bytes: 0,
            trees: 1,
            chart_bytes: 0,
            meaning_tokens: 2048,
            beam: Fixed(0),
            search: Search::Default,
            tokenized: false,
            counting: false,
        }
    }
}

impl Config {
    pub(super) fn check(&self, grammar: &Grammar) -> Result<()> {
        if !LATENT && grammar.header.passes > 0 {
            return Err(Error::Unsupported);
        }
        if !(1..=MAX_WORDS).contains(&self.max_words)
            || !(1..=MAX_TREES).contains(&self.trees)
            || self.beam.0 < 0
        {
            return Err(Error::BadArgument);
        }
        if self.pool(grammar) > 1 << 31 || self.meaning_tokens.max(self.max_bytes) > 1 << 20 {
            Err(Error::PastLimit)
        } else {
            Ok(())
        }
    }

    /// The words of the pool, which holds the chart and then the forest and the tree.
    pub(super) fn pool(&self, grammar: &Grammar) -> usize {
        if self.chart_bytes > 0 {
            return self.chart_bytes / 4 / LANES * LANES;
        }
        let [length, symbols, rules] =
            [self.max_words, grammar.symbols.len(), grammar.by_left.values.len()].map(|n| n as u64);
        let cells = length * (length + 1) / 2;
        let rows = ((symbols + SPARE_ROWS as u64 + 1) * (cells + length + 2 * LANES as u64))
            << u32::from(self.counting);
        let bundles = ((rules >> 1) * cells) << u32::from(self.counting);
        let tree = (length + 1) * u64::from(grammar.header.nodes_per_word) * words::<(Node, Open)>(1) as u64;
        let per_cell = 2 * symbols + 16 * (words::<Head>(1) + WORDS_PER_HEAD + words::<Branch>(16)) as u64;
        let forest = if LATENT && grammar.header.passes > 0 { cells * per_cell } else { 0 };
        let all = rows + bundles + (length * rules + 1) * words::<Waiting>(1) as u64 + tree + forest;
        usize::try_from((all | (LANES as u64 - 1)) + 1).unwrap_or(usize::MAX)
    }
}
