//! A recogniser's settings.

use super::SpeechModel;
use super::front::tables::SAMPLE_RATES;
use super::search::{MAX_LATTICE_NODES, Settings};
use crate::{Error, Fixed, Result};

/// The most words in a transcript to align.
pub const MAX_TRANSCRIPT_WORDS: u32 = 16_000;
/// The least silence that may end an utterance. Shorter ones occur within words.
pub const MIN_END_SILENCE_MS: u32 = 200;
const MAX_WARM_UP_MS: u32 = 60_000;

pub(super) const fn whole(value: i32) -> Fixed {
    Fixed(value * Fixed::ONE.0)
}

/// How to recognise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Config {
    /// The rate of the audio, which is converted to the model's.
    pub sample_rate: u32,
    /// How much speech to hear before searching any, unless the speaker pauses first. The mean that is
    /// taken off the features rests on it, so more is more accurate, and less gives words sooner.
    pub warm_up_ms: u32,
    /// The silence after a word that ends an utterance.
    pub end_silence_ms: u32,
    /// The most words that [`Recognizer::align`](super::Recognizer::align) will be given.
    pub transcript_words: u32,
    /// How to search.
    pub search: Settings,
}

impl Default for Config {
    /// For live audio at 16 kHz.
    fn default() -> Self {
        let search = Settings {
            beam: whole(90),
            word_beam: whole(60),
            max_active: 3000,
            language_weight: whole(7),
            word_score: whole(-9),
            silence_score: whole(-3),
            noise_score: whole(-20),
            nbest: 1,
            lattice_nodes: 12_000,
            cache_bytes: 4 << 20,
        };
        Self { sample_rate: 16_000, warm_up_ms: 1500, end_silence_ms: 600, transcript_words: 0, search }
    }
}

impl Config {
    /// For live audio at the model's own rate.
    pub fn new(model: &SpeechModel) -> Self {
        Self { sample_rate: model.front_end.header.sample_rate, ..Self::default() }
    }

    /// The same for a recording, where nobody waits for the first words.
    pub fn recorded(self) -> Self {
        Self { warm_up_ms: 15_000, ..self }
    }

    /// The search's settings, with room in the lattice for the longest transcript, and no more cache than
    /// the model's trees can fill.
    pub(super) fn settings(&self, model: &SpeechModel) -> Settings {
        let lattice_nodes = self.search.lattice_nodes.max(self.transcript_words * 4).min(MAX_LATTICE_NODES);
        let listed = model.lookahead.entries.len().saturating_add(self.transcript_words as usize);
        let cache_bytes =
            (self.search.cache_bytes as usize).min(listed.saturating_mul(512).max(1 << 16)) as u32;
        Settings { lattice_nodes, cache_bytes, ..self.search }
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.transcript_words > MAX_TRANSCRIPT_WORDS {
            return Err(Error::PastLimit);
        }
        if !SAMPLE_RATES.contains(&self.sample_rate)
            || self.warm_up_ms > MAX_WARM_UP_MS
            || self.end_silence_ms < MIN_END_SILENCE_MS
        {
            return Err(Error::BadArgument);
        }
        self.search.check()
    }
}
