//! What every recogniser gives, whatever its scores come from.

use core::fmt;

use super::search::Statistics;
use crate::Fixed;
use crate::score::Total;

/// A recognised word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word<'m> {
    /// Its spelling.
    pub text: &'m str,
    /// When it starts, counted from the first sample since the last reset.
    pub start_ms: u64,
    /// When it ends.
    pub end_ms: u64,
    /// An estimate of the probability that it is right. It is zero in a partial result.
    pub confidence: Fixed,
}

/// The result of an utterance: one sentence or several, of which the one of rank 0 is the best.
pub trait Utterance {
    /// The number of sentences: one, or up to the N-best that were asked for.
    fn sentences(&self) -> usize;
    /// The words of a sentence.
    fn words(&self, rank: usize) -> impl Iterator<Item = Word<'_>>;
    /// The acoustic score of a sentence, plus its weighted language score and penalties.
    fn score(&self, rank: usize) -> Total;
    /// Whether the utterance ended on a whole sentence. An alignment that does not has failed.
    fn is_complete(&self) -> bool;
    /// How hard the search was.
    fn statistics(&self) -> Statistics;

    /// Writes the words of a sentence with spaces between.
    fn write_text(&self, rank: usize, output: &mut impl fmt::Write) -> fmt::Result {
        write_words(self.words(rank), output)
    }
}

pub(super) fn write_words<'m>(
    words: impl Iterator<Item = Word<'m>>,
    output: &mut impl fmt::Write,
) -> fmt::Result {
    words.enumerate().try_for_each(|(index, word)| {
        output.write_str(if index > 0 { " " } else { "" })?;
        output.write_str(word.text)
    })
}
