//! How wide to search.

use super::{MAX_BEAM, MAX_NBEST, MAX_PIECE_WORDS, TranslationModel};
use crate::{Error, Fixed, Result};

/// Settings of a [`Translator`](super::Translator). They determine the size of its workspace.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// The most partial translations kept for each number of translated words.
    pub beam: usize,
    /// How far below the best of them one may fall, in nats of the n-gram model. `None` lets it grow with
    /// the beam.
    pub margin: Option<Fixed>,
    /// The longest N-best list that will be asked for.
    pub nbest: usize,
    /// The most source words searched at once. Longer input is translated in pieces.
    pub piece_words: usize,
    /// The most entries of a glossary. Each takes 8 bytes.
    pub glossary_entries: usize,
}

impl Default for Config {
    fn default() -> Self {
        Self { beam: 28, margin: None, nbest: 1, piece_words: MAX_PIECE_WORDS, glossary_entries: 256 }
    }
}

impl Config {
    pub(super) fn check(&self) -> Result<()> {
        let in_range = (1..=MAX_BEAM).contains(&self.beam)
            && (1..=MAX_NBEST).contains(&self.nbest)
            && (1..=MAX_PIECE_WORDS).contains(&self.piece_words)
            && self.margin.is_none_or(|margin| margin.0 >= 0);
        if in_range { Ok(()) } else { Err(Error::BadArgument) }
    }

    pub(super) fn margin(&self) -> Fixed {
        // Two nats, and four thirds of a nat for each doubling of the beam.
        let square = (self.beam * self.beam) as u64;
        let quarter_doublings = (square * square).ilog2() as i32;
        self.margin.unwrap_or(Fixed(Fixed::ONE.0 * (6 + quarter_doublings) / 3))
    }

    /// Room for the phrase pairs of one piece. It ends early if they do not fit.
    pub(super) fn choices(&self, model: &TranslationModel) -> usize {
        let most = (model.header.most_pairs as usize).min(self.beam.max(32) * 4);
        let for_one_word = most * model.header.longest_source as usize + 1;
        let choices = for_one_word + self.piece_words * (most * self.beam.clamp(8, 112) / 28 + 1);
        // Pairs with gaps take what the others leave, and an arc has 16 bits for any of them.
        if model.has_gaps() { (choices * 3 / 2).min(u16::MAX.into()) } else { choices }
    }
}
