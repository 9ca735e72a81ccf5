//! Files of a CTC model's scores.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::hmm::NpyRows;

/// A `.npy` file of frames by tokens that is being read.
pub struct Scores(NpyRows);

impl Scores {
    /// Opens scores for a model with `tokens` tokens, or standard input for `-`.
    pub fn open(path: &Path, tokens: usize) -> Result<Self> {
        let file = NpyRows::open(path).context("this model takes the scores of a CTC model")?;
        let hint = match file.width {
            _ if file.rows == tokens => "; transpose the array, so that each row is a frame",
            width if width == tokens + 1 => "; if the blank is an extra last column, import with --blank",
            _ => "",
        };
        ensure!(
            file.width == tokens,
            "a frame has {} scores, but the model has {tokens} tokens{hint}",
            file.width
        );
        Ok(Self(file))
    }

    /// The scores in a frame.
    pub fn width(&self) -> usize {
        self.0.width
    }

    /// Some whole frames, or `None` at the end.
    pub fn next_block(&mut self) -> Result<Option<&[f32]>> {
        let (first, width) = (self.0.position, self.0.width);
        let Some(block) = self.0.next_block()? else { return Ok(None) };
        let is_bad = |score: &f32| score.is_nan() | (*score == f32::INFINITY);
        if block.iter().fold(false, |bad, score| bad | is_bad(score))
            && let Some(at) = block.iter().position(is_bad)
        {
            bail!("the score of token {} in frame {} is {}", at % width, first + at / width, block[at]);
        }
        let is_empty = |frame: &[f32]| frame.iter().all(|&score| score == f32::NEG_INFINITY);
        if let Some(at) = block.chunks(width).position(is_empty) {
            bail!("every score in frame {} is minus infinity", first + at);
        }
        let sums_to_one = |frame: &[f32]| {
            frame.iter().all(|&score| score >= 0.0) && (frame.iter().sum::<f32>() - 1.0).abs() < 0.01
        };
        ensure!(
            first > 0 || !block.chunks(width).all(sums_to_one),
            "these are probabilities; give their logarithms, or logits"
        );
        Ok(Some(block))
    }
}
