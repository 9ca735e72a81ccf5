//! What a recogniser is fed: audio, or a neural model's scores.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::hmm::is_npy;
use crate::speech::ctc::Scores;
use crate::speech::{Audio, RawFormat};

const BLOCKS_A_SECOND: u32 = 10;

/// How to read audio that has no header.
#[derive(clap::Args)]
pub struct RawOptions {
    /// The audio is headerless 16-bit little-endian PCM, as files named .raw or .pcm are unless they have a header
    #[arg(long)]
    raw: bool,
    /// The sample rate of raw audio [default: the model's]
    #[arg(long, value_name = "HZ")]
    rate: Option<u32>,
    /// The channels of raw audio
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..))]
    channels: u8,
}

/// What a model takes.
#[derive(Clone, Copy)]
pub enum Expected {
    /// Audio, and the model's own sample rate.
    Audio(u32),
    /// Scores: how many in a frame, and the microseconds between frames.
    Scores(usize, u32),
}

pub enum Input {
    Audio(Audio),
    /// With the frames in a second.
    Scores(Scores, u32),
}

impl Input {
    pub fn open(path: &Path, options: &RawOptions, expected: Expected) -> Result<Self> {
        match expected {
            Expected::Scores(width, frame) => Ok(Self::Scores(Scores::open(path, width)?, 1_000_000 / frame)),
            Expected::Audio(rate) => {
                ensure!(
                    !is_npy(path),
                    "this model takes audio; for the scores of a CTC model, import its --tokens"
                );
                let format = RawFormat {
                    sample_rate: options.rate.unwrap_or(rate),
                    channels: options.channels.into(),
                };
                Ok(Self::Audio(if options.raw {
                    Audio::open_raw(path, format)
                } else {
                    Audio::open_named(path, format)
                }?))
            }
        }
    }

    /// Samples or frames a second.
    pub fn rate(&self) -> u32 {
        match self {
            Self::Audio(audio) => audio.sample_rate(),
            Self::Scores(_, rate) => *rate,
        }
    }

    /// The values that a live source would give at a time.
    pub fn block_length(&self) -> usize {
        let width = if let Self::Scores(scores, _) = self { scores.width() } else { 1 };
        (self.rate() / BLOCKS_A_SECOND).max(1) as usize * width
    }

    pub fn next_block(&mut self) -> Result<Option<&[f32]>> {
        match self {
            Self::Audio(audio) => audio.next_block(),
            Self::Scores(scores, _) => scores.next_block(),
        }
    }
}
