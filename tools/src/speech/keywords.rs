//! Files of phrases to spot.

use std::path::Path;

use anyhow::{Result, ensure};

use super::grammar::{MAX_FILE_BYTES, Place};
use crate::io::read_text;

/// The most phrases.
const MAX_KEYWORDS: usize = 1000;
/// The most words in one.
const MAX_PHRASE_WORDS: usize = 16;

/// Phrases to spot.
#[derive(Default)]
pub struct Keywords {
    /// The words of each, with their places.
    pub phrases: Vec<Vec<(String, Place)>>,
    /// Whether a line ends with one of PocketSphinx's thresholds, such as `/1e-20/`, which have no effect.
    pub has_thresholds: bool,
}

impl Keywords {
    /// Reads a phrase from each line. `#` starts a comment.
    pub fn read(path: &Path) -> Result<Self> {
        let (text, mut keywords) = (read_text(path, MAX_FILE_BYTES)?, Self::default());
        for mut fields in Place::fields(path, &text) {
            let (last, place) = (fields.len() - 1, fields[0].1.clone());
            if let Some((word, number)) =
                fields[last].0.strip_suffix('/').and_then(|field| field.split_once('/'))
                && number.parse::<f64>().is_ok()
            {
                (fields[last].0, keywords.has_thresholds) = (word, true);
                fields.retain(|field| !field.0.is_empty());
            }
            let fits = (1..=MAX_PHRASE_WORDS).contains(&fields.len());
            ensure!(fits, "{place}: a phrase has from 1 to {MAX_PHRASE_WORDS} words");
            ensure!(
                keywords.phrases.len() < MAX_KEYWORDS,
                "{place}: phrases are past the limit of {MAX_KEYWORDS}"
            );
            keywords.phrases.push(fields.into_iter().map(|(word, place)| (word.into(), place)).collect());
        }
        ensure!(!keywords.phrases.is_empty(), "{} has no phrases", path.display());
        Ok(keywords)
    }
}
