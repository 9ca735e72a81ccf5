//! A listener's settings.

use super::ListenerModel;
use crate::speech::Config;
use crate::speech::config::whole;
use crate::speech::search::{MAX_LATTICE_NODES, Settings};
use crate::{Error, Fixed, Result, Score};

/// How to listen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ListenerConfig {
    /// The rate of the audio, which is converted to the model's.
    pub sample_rate: u32,
    /// From 0 to 1. Higher misses fewer commands and keywords, and takes more other speech for them.
    /// At 1, no sentence of the grammar is rejected.
    pub sensitivity: Fixed,
    /// How much speech to hear before searching any, unless the speaker pauses first.
    pub warm_up_ms: u32,
    /// The silence that ends a whole command. Within an unfinished one, it takes twice as much.
    pub end_silence_ms: u32,
    /// How long to wait for a command to start after a wake word.
    pub timeout_ms: u32,
    /// The search keeps about this many phone HMMs. With zero, the number suits the grammar and its lists.
    pub max_active: u32,
}

impl Default for ListenerConfig {
    /// For live audio at 16 kHz.
    fn default() -> Self {
        Self {
            sample_rate: 16_000,
            sensitivity: Fixed(Fixed::ONE.0 / 2),
            warm_up_ms: 800,
            end_silence_ms: 600,
            timeout_ms: 5000,
            max_active: 0,
        }
    }
}

impl ListenerConfig {
    /// For live audio at the model's own rate.
    pub fn new(model: &ListenerModel) -> Self {
        Self { sample_rate: model.sounds.front_end.header.sample_rate, ..Self::default() }
    }

    /// The sensitivity on a scale from -1 to 1.
    pub(super) fn leniency(&self) -> Fixed {
        self.sensitivity.minus(Self::default().sensitivity).times_count(2)
    }

    /// Checks the settings, and gives those of the search, where up to `choice` pronunciations may follow.
    pub(super) fn settings(&self, choice: u32, frugal: bool) -> Result<Settings> {
        let suited = (choice / 2).saturating_add(if frugal { 120 } else { 300 }).min(2000);
        let max_active = if self.max_active == 0 { suited } else { self.max_active };
        let search = Settings {
            beam: whole(120),
            word_beam: whole(90),
            max_active,
            language_weight: whole(4),
            word_score: whole(-2),
            silence_score: whole(-3),
            noise_score: whole(-20),
            nbest: 1,
            lattice_nodes: max_active
                .saturating_mul(if frugal { 1 } else { 4 })
                .clamp(160, MAX_LATTICE_NODES),
            cache_bytes: max_active.saturating_mul(if frugal { 16 } else { 128 }),
        };
        let Self { sample_rate, warm_up_ms, end_silence_ms, .. } = *self;
        Config { sample_rate, warm_up_ms, end_silence_ms, search, ..Config::default() }.check()?;
        if (Fixed::ZERO..=Fixed::ONE).contains(&self.sensitivity) {
            Ok(search)
        } else {
            Err(Error::BadArgument)
        }
    }
}
