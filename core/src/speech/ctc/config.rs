//! A CTC decoder's settings.

use crate::speech::MIN_END_SILENCE_MS;
use crate::speech::config::whole;
use crate::speech::search::{MAX_LATTICE_NODES, MAX_NBEST};
use crate::{Error, Fixed, Result};

/// The most paths that may be kept.
pub const MAX_PATHS: u32 = 8000;
/// The most bytes of hot words.
pub const MAX_HOT_WORD_BYTES: u32 = 1 << 20;
/// The most bytes in a transcript to align.
pub const MAX_TRANSCRIPT_BYTES: u32 = 100_000;

/// How to decode. Beams and scores are natural logarithms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CtcConfig {
    /// A path this far behind the best is dropped. A grammar or a transcript gets several times as much.
    pub beam: Fixed,
    /// The same for a token, behind the best of its frame.
    pub token_beam: Fixed,
    /// The most paths to keep.
    pub max_active: u32,
    /// What the language's scores are multiplied by.
    pub language_weight: Fixed,
    /// Added for each word.
    pub word_score: Fixed,
    /// The score of a word that the n-gram model lacks, before that of its letters.
    pub unknown_score: Fixed,
    /// Added for each word of a hot phrase.
    pub hot_word_score: Fixed,
    /// For a grammar, from 0 to 1. Higher misses fewer commands. At 1, no sentence of the grammar is rejected.
    pub sensitivity: Fixed,
    /// The silence after a word that ends an utterance.
    pub end_silence_ms: u32,
    /// How many different sentences to find.
    pub nbest: u32,
    /// Room for finished words. With less, confidences and N-best lists rest on fewer rivals.
    pub lattice_nodes: u32,
    /// Room for the text of hot words.
    pub hot_word_bytes: u32,
    /// Room for a transcript to align.
    pub transcript_bytes: u32,
}

impl Default for CtcConfig {
    fn default() -> Self {
        Self {
            beam: whole(10),
            token_beam: whole(7),
            max_active: 48,
            language_weight: Fixed(Fixed::ONE.0 / 2),
            word_score: Fixed(-Fixed::ONE.0 / 2),
            unknown_score: whole(-12),
            hot_word_score: whole(4),
            sensitivity: Fixed(Fixed::ONE.0 / 2),
            end_silence_ms: 800,
            nbest: 1,
            lattice_nodes: 2000,
            hot_word_bytes: 4096,
            transcript_bytes: 0,
        }
    }
}

impl CtcConfig {
    /// The nodes of the lattice, with room for a frame's new ones and for the words of the longest transcript.
    pub(super) fn nodes(&self) -> usize {
        self.lattice_nodes.max(self.max_active * 16).max(self.transcript_bytes).min(MAX_LATTICE_NODES)
            as usize
    }

    /// Fails with [`Error::BadArgument`] if a setting is out of range, or [`Error::PastLimit`] for too much room.
    pub fn check(&self) -> Result<()> {
        let within = |value: Fixed, low, high| (whole(low)..=whole(high)).contains(&value);
        let fine = [self.beam, self.token_beam].into_iter().all(|beam| within(beam, 1, 1000))
            && within(self.language_weight, 0, 100)
            && [self.word_score, self.unknown_score, self.hot_word_score]
                .into_iter()
                .all(|score| within(score, -1000, 100))
            && within(self.sensitivity, 0, 1)
            && self.end_silence_ms >= MIN_END_SILENCE_MS
            && (1..=MAX_PATHS).contains(&self.max_active)
            && (1..=MAX_NBEST).contains(&self.nbest)
            && (64..=MAX_LATTICE_NODES).contains(&self.lattice_nodes);
        if self.hot_word_bytes > MAX_HOT_WORD_BYTES || self.transcript_bytes > MAX_TRANSCRIPT_BYTES {
            Err(Error::PastLimit)
        } else if fine {
            Ok(())
        } else {
            Err(Error::BadArgument)
        }
    }
}
