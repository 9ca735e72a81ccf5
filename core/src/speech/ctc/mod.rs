//! Search over the scores of a neural CTC model: dictation, commands and forced alignment.
//!
//! ```
//! # fn example(bytes: &[u8], mut scores: &[f32], memory: &mut dunnock_core::workspace::Memory)
//! # -> dunnock_core::Result<()> {
//! use dunnock_core::Model;
//! use dunnock_core::speech::Utterance;
//! use dunnock_core::speech::ctc::{CtcConfig, CtcDecoder, CtcModel};
//!
//! let model = CtcModel::new(&Model::open(bytes)?)?;
//! let mut decoder = CtcDecoder::<f32>::new(&model, &CtcConfig::default(), memory)?;
//! decoder.set_hot_words("Dunnock\nhedge sparrow")?;
//! while decoder.feed(&mut scores)? {
//!     decoder.words(0).for_each(|word| println!("{}", word.text));
//! }
//! decoder.finish()?;
//! decoder.words(0).for_each(|word| println!("{}", word.text));
//! # Ok(()) }
//! ```

mod config;
mod frame;
mod hot_words;
mod language;
mod model;
mod paths;
mod search;

pub use config::{CtcConfig, MAX_HOT_WORD_BYTES, MAX_PATHS, MAX_TRANSCRIPT_BYTES};
use frame::Frame;
pub use model::{
    COMPONENT, CtcModel, Header, MAX_FRAME_MICROSECONDS, MAX_TOKENS, MAX_WORD_BYTES, NGRAMS, PREFIXES,
    Prefix, TOKENS, Token,
};
use search::{ALLOWANCE, Search};
pub use search::{HOT_WORD_FLOOR, UNKNOWN_BYTE_SCORE};

use super::config::whole;
use super::grammar::{Matcher, Slot};
use super::search::Statistics;
use super::search::language::Histories;
use super::{Utterance, Word};
use crate::kernel::Simd;
use crate::score::Total;
use crate::workspace::{self, Arena, Memory};
use crate::{Error, Fixed, Result, Score, dispatch};

/// Past this length an utterance ends at a short pause; at twice it, between any words; at three times, anywhere.
const LONG_UTTERANCE_MS: u32 = 20_000;
const SHORT_PAUSE_MS: u32 = 300;
/// At the usual sensitivity, a command may fit worse than the best tokens by [`ALLOWANCE`], and this much for each byte.
const ALLOWANCE_A_BYTE: Fixed = Fixed(Fixed::ONE.0 * 3 / 2);
/// The same for a transcript, beyond which it does not fit the recording.
const TRANSCRIPT_ALLOWANCE_A_BYTE: Fixed = whole(4);

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Searching,
    /// An utterance has ended, and its result stands until more scores come.
    Ended,
    /// The scores have ended.
    Finished,
}

/// Decodes a stream of any length, one utterance after another. Its results are read through [`Utterance`].
pub struct CtcDecoder<'w, S> {
    search: Search<'w, S>,
    frame: Frame<'w, S>,
    matcher: Option<Matcher<'w>>,
    sensitivity: Fixed,
    /// The frames in the silence that ends an utterance, in a short pause, and in a long utterance.
    end_silence: u32,
    short_pause: u32,
    long_utterance: u32,
    phase: Phase,
    /// The frame at which the utterance starts.
    first_frame: u64,
    /// The frames since the best token was a letter, once it has been.
    silent_frames: Option<u32>,
    /// Whether the finished utterance is a whole sentence that fits the scores.
    accepted: bool,
}

impl<'w, S: Score> CtcDecoder<'w, S> {
    /// The bytes of workspace that [`Self::new`] needs.
    pub fn size(model: &CtcModel<'w>, config: &CtcConfig) -> Result<usize> {
        config.check()?;
        workspace::measure(|arena| Self::layout(arena, model, config))
    }

    /// A decoder that is ready for scores.
    pub fn new(model: &CtcModel<'w>, config: &CtcConfig, memory: &'w mut Memory) -> Result<Self> {
        config.check()?;
        let mut decoder = workspace::carve(memory, |arena| Self::layout(arena, model, config))?;
        decoder.reset();
        Ok(decoder)
    }

    fn layout(arena: &mut Arena<'w>, model: &CtcModel<'w>, config: &CtcConfig) -> Self {
        Self {
            search: Search::new(arena, model, config),
            frame: Frame::new(arena, model.width(), model.header.blank as u16),
            matcher: model.grammar.as_ref().map(|grammar| Matcher::new(arena, grammar)),
            sensitivity: config.sensitivity,
            end_silence: model.frames(config.end_silence_ms),
            short_pause: model.frames(SHORT_PAUSE_MS.min(config.end_silence_ms)),
            long_utterance: model.frames(LONG_UTTERANCE_MS),
            phase: Phase::Searching,
            first_frame: 0,
            silent_frames: None,
            accepted: false,
        }
    }

    /// The model in use.
    pub fn model(&self) -> &CtcModel<'w> {
        &self.search.language.model
    }

    /// Forgets all scores and any transcript. Results are then those of a new decoder with the same hot words.
    pub fn reset(&mut self) {
        self.search.language.aligning = false;
        self.first_frame = 0;
        self.start(false);
    }

    fn start(&mut self, continues: bool) {
        self.search.start(continues);
        self.matcher.iter_mut().for_each(Matcher::clear);
        (self.phase, self.silent_frames, self.accepted) = (Phase::Searching, None, false);
    }

    /// Favours the phrase on each line, in place of any earlier ones, from the next word on. Their words need not
    /// be in the n-gram model.
    ///
    /// Fails as [`CtcModel::spell`] does, or with [`Error::PastLimit`] beyond [`CtcConfig::hot_word_bytes`]. There
    /// are then no hot words.
    pub fn set_hot_words(&mut self, lines: &str) -> Result<()> {
        let outcome = self.search.hot_words.set(&self.search.language.model, lines);
        self.search.restart_hot_phrases();
        outcome
    }

    /// Resets, and then takes all the scores up to [`Self::finish`] as one utterance with these words.
    ///
    /// Fails as [`CtcModel::spell`] does, or with [`Error::PastLimit`] beyond [`CtcConfig::transcript_bytes`].
    pub fn align(&mut self, transcript: &str) -> Result<()> {
        self.reset();
        self.search.language.align(transcript)?;
        self.start(false);
        Ok(())
    }

    /// Takes frames of [`CtcModel::width`] log-probabilities or logits from the front of `scores`, until an
    /// utterance ends or there are no more. If one ended, it gives `true`: read the result, then call again with
    /// what is left, even if that is nothing.
    ///
    /// Fails with [`Error::BadArgument`] unless there are whole frames, with [`Error::NotFinite`], having stopped at
    /// the bad frame, or with [`Error::WrongOrder`] after `finish`. Minus infinity only rules a token out.
    pub fn feed(&mut self, scores: &mut &[f32]) -> Result<bool> {
        if !scores.len().is_multiple_of(self.model().width()) {
            return Err(Error::BadArgument);
        }
        self.resume()?;
        dispatch!(simd => self.take(simd, scores))
    }

    #[inline(always)]
    fn take<V: Simd>(&mut self, simd: V, scores: &mut &[f32]) -> Result<bool> {
        let (width, token_beam) = (self.model().width(), self.search.token_beam());
        while let Some((frame, rest)) = scores.split_at_checked(width) {
            self.frame.read(simd, frame, token_beam)?;
            self.search.step(&self.frame);
            *scores = rest;
            let is_silent = !self.model().tokens[usize::from(self.frame.best())].is_spoken();
            self.silent_frames =
                if is_silent { self.silent_frames.map(|frames| frames.saturating_add(1)) } else { Some(0) };
            if self.utterance_is_over() && self.end_utterance() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Ends the scores. The result is the last utterance, which may have no words.
    pub fn finish(&mut self) -> Result<()> {
        self.resume()?;
        self.judge();
        self.phase = Phase::Finished;
        Ok(())
    }

    fn resume(&mut self) -> Result<()> {
        match self.phase {
            Phase::Finished => return Err(Error::WrongOrder),
            Phase::Ended => self.go_on(),
            Phase::Searching => {}
        }
        Ok(())
    }

    fn go_on(&mut self) {
        self.first_frame += u64::from(self.search.statistics.frames);
        self.start(true);
    }

    #[inline(always)]
    fn utterance_is_over(&self) -> bool {
        let (length, silence) = (self.search.statistics.frames, self.silent_frames.unwrap_or(0));
        let is_usual = silence < self.end_silence && length < self.long_utterance && !self.search.is_short(8);
        !is_usual && !self.search.language.aligning && self.must_end(length)
    }

    #[inline(never)]
    fn must_end(&self, length: u32) -> bool {
        let silence = self.silent_frames.unwrap_or(u32::MAX);
        let needed = match length / self.long_utterance {
            _ if self.search.is_short(8) => 0,
            _ if !self.search.language.is_open() && !self.search.may_end() => {
                self.end_silence.saturating_mul(2)
            }
            0 => self.end_silence,
            1 => self.short_pause,
            _ if self.search.leader().is_some_and(|path| path.spelling.length == 0) => 1,
            _ => self.short_pause,
        };
        silence >= needed || length / self.long_utterance >= 3
    }

    /// Says whether there was speech. An utterance without is not reported.
    #[inline(never)]
    fn end_utterance(&mut self) -> bool {
        self.judge();
        self.phase = Phase::Ended;
        let was_speech = self.words(0).next().is_some() || self.is_rejected() && self.silent_frames.is_some();
        if !was_speech {
            self.go_on();
        }
        was_speech
    }

    fn judge(&mut self) {
        self.search.finish();
        let (search, aligning) = (&self.search, self.search.language.aligning);
        let words = || search.trellis.nodes(0).map(|node| node.word);
        let bytes: i64 = words().map(|word| search.text(word).len() as i64 + 1).sum();
        let scaled = ALLOWANCE_A_BYTE.times(self.sensitivity.times_count(2));
        let allowed = i64::from(if aligning { TRANSCRIPT_ALLOWANCE_A_BYTE } else { scaled }.0) * bytes
            + i64::from(ALLOWANCE.0);
        let takes_all = search.language.is_open() || !aligning && self.sensitivity == Fixed::ONE;
        self.accepted = search.outcome.is_some_and(|outcome| {
            let fits = i64::from(outcome.fit.to_fixed().0) >= -allowed && (aligning || !outcome.has_misfit);
            outcome.is_whole && (takes_all || fits)
        });
        if let Some(matcher) = self.matcher.as_mut().filter(|_| self.accepted && !aligning) {
            self.accepted = bytes > 0 && matcher.read(words());
        }
    }

    fn is_rejected(&self) -> bool {
        self.phase != Phase::Searching
            && !self.accepted
            && self.matcher.is_some()
            && !self.search.language.aligning
    }

    /// Makes the words that the best path has finished the result. They may yet change.
    pub fn partial(&mut self) {
        if let Some(origin) =
            self.search.leader().map(|path| path.origin).filter(|_| self.phase == Phase::Searching)
        {
            self.search.trellis.note_words(origin);
        }
    }

    /// The public rule that a command matched.
    pub fn intent(&self) -> Option<&'w str> {
        self.matcher.as_ref()?.intent()
    }

    /// The slots of a command, in the order in which they start.
    pub fn slots(&self) -> impl Iterator<Item = Slot<'w>> {
        self.matcher.iter().flat_map(Matcher::slots)
    }
}

/// Acoustic scores count from the best token of each frame, so logits and log-probabilities give the same. Speech
/// that a grammar rejects has no words and is not complete.
impl<S: Score> Utterance for CtcDecoder<'_, S> {
    fn sentences(&self) -> usize {
        if self.is_rejected() { 1 } else { self.search.trellis.sentences() }
    }

    fn words(&self, rank: usize) -> impl Iterator<Item = Word<'_>> {
        let (trellis, shown) = (&self.search.trellis, !self.is_rejected());
        let time = |frame: u32| self.model().milliseconds(self.first_frame + u64::from(frame));
        trellis.nodes(rank).filter(move |_| shown).map(move |node| Word {
            text: self.search.text(node.word),
            start_ms: time(node.state.frames[0]),
            end_ms: time(node.state.frames[1]),
            confidence: if self.phase == Phase::Searching {
                Fixed(0)
            } else {
                trellis.lattice.confidence(node)
            },
        })
    }

    fn score(&self, rank: usize) -> Total {
        self.search.trellis.score(self.search.total, rank)
    }

    fn is_complete(&self) -> bool {
        self.accepted
    }

    fn statistics(&self) -> Statistics {
        self.search.statistics
    }
}
