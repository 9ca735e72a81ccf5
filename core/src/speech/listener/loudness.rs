//! How loud each part of an utterance was, which tells the speaker from voices further off.

use core::ops::Range;

use crate::speech::front::{LEVELS_PER_NAT, Vector};

/// Sound this far below the utterance's peak, 20 dB, is not the speaker's.
const FAINT: u8 = LEVELS_PER_NAT * 9 / 2;
const BLOCKS: usize = 128;

/// The level of each block of frames. Blocks grow with the utterance, so that any length fits.
pub struct Loudness {
    blocks: [u8; BLOCKS],
    /// A block has two to this power frames.
    shift: u32,
    frames: u32,
    pub peak: u8,
}

impl Loudness {
    pub const NONE: Self = Self { blocks: [0; BLOCKS], shift: 0, frames: 0, peak: 0 };

    /// Takes a frame, which may sound like `speech`, and says whether it is loud enough to be the speaker's.
    pub fn hear(&mut self, vector: &Vector, speech: bool) -> bool {
        if (self.frames >> self.shift) as usize == BLOCKS {
            for index in 0..BLOCKS {
                let level = |at: usize| self.blocks.get(2 * index + at).copied().unwrap_or(0);
                self.blocks[index] = level(0).max(level(1));
            }
            self.shift += 1;
        }
        let (block, level) = ((self.frames >> self.shift) as usize, u8::from(speech) * vector.level);
        self.blocks[block] = self.blocks[block].max(level);
        (self.frames, self.peak) = (self.frames + 1, self.peak.max(vector.voice));
        self.is_loud(vector.level)
    }

    pub fn is_loud(&self, level: u8) -> bool {
        level > self.peak.saturating_sub(FAINT)
    }

    /// About how many of these frames may be the speaker's. Only whole blocks count.
    pub fn loud_frames(&self, frames: Range<u32>) -> u32 {
        let whole = frames.start.div_ceil(1 << self.shift) as usize..(frames.end >> self.shift) as usize;
        let blocks = self.blocks.get(whole).unwrap_or_default();
        (blocks.iter().filter(|&&level| self.is_loud(level)).count() as u32) << self.shift
    }
}
