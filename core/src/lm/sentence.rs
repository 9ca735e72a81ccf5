//! Scores text.

use super::batch::BLOCK;
use super::{END, LanguageModel, State, UNKNOWN, WordScore};
use crate::Score;
use crate::score::Total;
use crate::text::split_words;

/// The score of a sentence, or of several together.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SentenceScore {
    /// The natural logarithm of its probability.
    pub total: Total,
    /// The part of `total` that unknown words make.
    pub unknown_total: Total,
    /// How many words were predicted, with the end of the sentence if the model scores that.
    pub words: u64,
    /// How many of them are unknown.
    pub unknown_words: u64,
}

impl SentenceScore {
    /// Counts a word of a sentence that `lm` scored.
    #[inline(always)]
    pub fn add_word<S: Score>(&mut self, lm: &LanguageModel, word: u32, score: S) {
        self.total.add(score);
        self.words += u64::from(word != END || lm.scores_end());
        if word == UNKNOWN {
            self.unknown_total.add(score);
            self.unknown_words += 1;
        }
    }

    /// Counts another sentence.
    pub fn add(&mut self, other: &Self) {
        self.total.0 = self.total.0.saturating_add(other.total.0);
        self.unknown_total.0 = self.unknown_total.0.saturating_add(other.unknown_total.0);
        self.words += other.words;
        self.unknown_words += other.unknown_words;
    }

    /// The perplexity, and the perplexity of the known words alone.
    #[cfg(feature = "float")]
    pub fn perplexities(&self) -> (f64, f64) {
        let perplexity = |total: f64, words: u64| libm::exp(-total / words.max(1) as f64);
        let known_total = self.total.to_f64() - self.unknown_total.to_f64();
        (
            perplexity(self.total.to_f64(), self.words),
            perplexity(known_total, self.words - self.unknown_words),
        )
    }
}

impl LanguageModel<'_> {
    /// Scores a sentence, split at white space, from its start to its end.
    pub fn score_sentence<S: Score>(&self, text: &str) -> SentenceScore {
        self.score_text::<S>(&mut self.begin(), text, true)
    }

    /// Scores the words of `text` from `state`, and then the end of the sentence if `ends`.
    pub fn score_text<S: Score>(&self, state: &mut State, text: &str, ends: bool) -> SentenceScore {
        let mut sentence = SentenceScore::default();
        let ids = split_words(text).map(|word| self.id(word)).chain(ends.then_some(END));
        self.score_stream::<S>(state, ids, |word, scored| sentence.add_word(self, word, scored.score));
        sentence
    }

    /// Calls `visit` with the score of each sentence. Short ones go faster together than one by one.
    pub fn score_sentences<'t, S: Score>(
        &self,
        texts: impl IntoIterator<Item = &'t str>,
        mut visit: impl FnMut(SentenceScore),
    ) {
        let mut sentence = SentenceScore::default();
        let ids = texts.into_iter().flat_map(|text| split_words(text).map(|word| self.id(word)).chain([END]));
        self.score_stream::<S>(&mut self.begin(), ids, |word, scored| {
            sentence.add_word(self, word, scored.score);
            if word == END {
                visit(core::mem::take(&mut sentence));
            }
        });
    }

    /// [`score_ids`](Self::score_ids) for any number of ids, with no arrays from the caller.
    #[inline]
    pub fn score_stream<S: Score>(
        &self,
        state: &mut State,
        ids: impl Iterator<Item = u32>,
        mut visit: impl FnMut(u32, WordScore<S>),
    ) {
        let (mut words, mut count) = ([0; BLOCK], 0);
        let mut flush = |words: &[u32]| {
            let mut scores = [WordScore::default(); BLOCK];
            self.score_ids(state, words, &mut scores);
            words.iter().zip(scores).for_each(|(&word, score)| visit(word, score));
        };
        ids.for_each(|id| {
            words[count % BLOCK] = id;
            count = (count + 1) % BLOCK;
            if count == 0 {
                flush(&words);
            }
        });
        flush(&words[..count % BLOCK]);
    }
}
