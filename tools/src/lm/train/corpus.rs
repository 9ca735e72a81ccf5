//! Training text as word ids.

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use dunnock_core::lm::{BEGIN, END, MARKERS, UNKNOWN};
use dunnock_core::text::split_words;

use crate::io::{TextReader, progress_bar};
use crate::lm::arpa::MAX_NGRAMS;
use crate::lm::ngrams::sort_words;
use crate::words::Words;

/// A line without the `<s>` and `</s>` that some tools put around every sentence.
pub fn without_markers(line: &str) -> &str {
    let line = line.trim();
    let inner = line.strip_prefix("<s>").and_then(|line| line.strip_suffix("</s>"));
    let stand_alone =
        |inner: &&str| inner.starts_with(char::is_whitespace) && inner.ends_with(char::is_whitespace);
    inner.filter(stand_alone).map_or(line, str::trim)
}

/// Sentences to train on.
#[derive(Clone)]
pub struct Corpus {
    words: Words,
    /// Each sentence between its markers.
    tokens: Vec<u32>,
}

impl Default for Corpus {
    fn default() -> Self {
        Self { words: MARKERS.into_iter().collect(), tokens: Vec::new() }
    }
}

impl Corpus {
    /// Adds a sentence, unless it is empty. A marker's spelling inside it counts as an unknown word.
    pub fn add<'w>(&mut self, sentence: impl IntoIterator<Item = &'w str>) -> Result<()> {
        let start = self.tokens.len();
        self.tokens.push(BEGIN);
        self.tokens.extend(
            sentence
                .into_iter()
                .map(|word| self.words.add(word))
                .map(|id| if id > END { id } else { UNKNOWN }),
        );
        if self.tokens.len() == start + 1 {
            self.tokens.truncate(start)
        } else {
            self.tokens.push(END)
        }
        ensure!(self.tokens.len() <= MAX_NGRAMS, "the corpus is past the limit of {MAX_NGRAMS} words");
        Ok(())
    }

    /// Adds each line, split at white space.
    pub fn read(&mut self, mut reader: TextReader) -> Result<()> {
        let progress = progress_bar("reading sentences", None);
        while let Some(block) = reader.next_block()? {
            block.lines().try_for_each(|line| self.add(split_words(without_markers(line))))?;
            progress.set_position(reader.line_number() as u64);
        }
        Ok(())
    }

    /// Whether there are no sentences.
    pub fn is_empty(&self) -> bool {
        self.tokens.is_empty()
    }

    /// The model's vocabulary, and the text in its ids.
    pub(super) fn with_vocabulary(mut self, cutoff: u32, max_words: Option<usize>) -> (Words, Vec<u32>) {
        let mut counts = vec![0u32; self.words.len()];
        self.tokens.iter().for_each(|&id| counts[id as usize] += 1);
        if let Some(max_words) = max_words {
            let mut ids: Vec<usize> = (MARKERS.len()..counts.len()).collect();
            ids.sort_by_key(|&id| Reverse(counts[id]));
            ids.iter().skip(max_words).for_each(|&id| counts[id] = 0);
        }
        let (words, new_ids) = sort_words(&self.words, |id| counts[id as usize] > cutoff);
        self.tokens.iter_mut().for_each(|id| *id = new_ids[*id as usize]);
        (words, self.tokens)
    }
}
