//! A recogniser's settings.

use dunnock_core::speech::Config;
use dunnock_core::speech::search::Settings;
use dunnock_core::{Fixed, Score};

use crate::status::status;
use crate::{args, scoring};

/// How to recognise. Beams and scores are natural logarithms.
#[repr(C)]
pub struct dunnock_asr_config {
    /// The size of this struct.
    pub size: u32,
    /// `DUNNOCK_SCORING_F32` or `DUNNOCK_SCORING_FIXED`.
    pub scoring: u32,
    /// The rate of the audio, from 4000 to 384000. The default is 16000.
    pub sample_rate: u32,
    /// How much speech to hear before searching any, unless the speaker pauses first. The default suits
    /// live audio; 15000 is more accurate for a recording.
    pub warm_up_ms: u32,
    /// The silence after a word that ends an utterance, from 200.
    pub end_silence_ms: u32,
    /// The most words that `dunnock_asr_align` will be given. The default is 0.
    pub transcript_words: u32,
    /// How many different sentences to find for each utterance, up to 100.
    pub nbest: u32,
    /// The beams narrow to keep about this many phone HMMs.
    pub max_active: u32,
    /// Room for finished words. With less, confidences and N-best lists rest on fewer rivals.
    pub lattice_nodes: u32,
    /// Room for pronunciation trees. It changes speed only.
    pub cache_bytes: u32,
    /// A path this far behind the best is dropped.
    pub beam: f32,
    /// The same for a path that ends a word.
    pub word_beam: f32,
    /// What the language model's scores are multiplied by.
    pub language_weight: f32,
    /// Added for each word.
    pub word_score: f32,
    /// Added for each silence.
    pub silence_score: f32,
    /// Added for each noise.
    pub noise_score: f32,
}

impl Default for dunnock_asr_config {
    fn default() -> Self {
        let Config { sample_rate, warm_up_ms, end_silence_ms, transcript_words, search } = Config::default();
        Self {
            size: size_of::<Self>() as u32,
            scoring: scoring::DEFAULT,
            sample_rate,
            warm_up_ms,
            end_silence_ms,
            transcript_words,
            nbest: search.nbest,
            max_active: search.max_active,
            lattice_nodes: search.lattice_nodes,
            cache_bytes: search.cache_bytes,
            beam: search.beam.to_f32(),
            word_beam: search.word_beam.to_f32(),
            language_weight: search.language_weight.to_f32(),
            word_score: search.word_score.to_f32(),
            silence_score: search.silence_score.to_f32(),
            noise_score: search.noise_score.to_f32(),
        }
    }
}

impl dunnock_asr_config {
    pub(super) fn to_core(&self) -> Config {
        let Self { sample_rate, warm_up_ms, end_silence_ms, transcript_words, .. } = *self;
        let search = Settings {
            beam: Fixed::from_f32(self.beam),
            word_beam: Fixed::from_f32(self.word_beam),
            max_active: self.max_active,
            language_weight: Fixed::from_f32(self.language_weight),
            word_score: Fixed::from_f32(self.word_score),
            silence_score: Fixed::from_f32(self.silence_score),
            noise_score: Fixed::from_f32(self.noise_score),
            nbest: self.nbest,
            lattice_nodes: self.lattice_nodes,
            cache_bytes: self.cache_bytes,
        };
        Config { sample_rate, warm_up_ms, end_silence_ms, transcript_words, search }
    }
}

/// Fills a config with the defaults. Pass `sizeof *config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_asr_config_default(config: *mut dunnock_asr_config, size: usize) -> i32 {
    status(|| args::default_config(config, size))
}
