//! Audio in, utterances out.

use core::fmt;

use super::front::{Averaging, Cepstra, Features, Number, Sample, feed_checked};
use super::mixtures::MixtureScorer;
use super::search::{Search, Statistics};
use super::task::{Dictation, Task};
use super::{Config, SpeechModel, Utterance, Word};
use crate::score::Total;
use crate::workspace::{self, Arena, Memory};
use crate::{Error, Fixed, Result};

/// Past this length an utterance ends at a short pause, and at three times it, wherever it is.
const LONG_UTTERANCE_MS: u32 = 20_000;
const SHORT_PAUSE_MS: u32 = 100;
/// Alignment has few paths, and fails if the right one is dropped.
const ALIGNMENT_BEAM: Fixed = Fixed(600 * Fixed::ONE.0);

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// No speech has been heard since the last utterance, so nothing is searched.
    Waiting,
    Searching,
    /// An utterance has ended, and its result stands until more audio comes.
    Ended,
    /// The audio has ended.
    Finished,
}

/// Recognises a stream of any length, one utterance after another.
pub struct Recognizer<'w, S: Number> {
    model: SpeechModel<'w>,
    cepstra: Cepstra<'w, S>,
    features: Features<'w, S>,
    scorer: MixtureScorer<'w, S>,
    search: Search<'w, S, Task<'w>>,
    /// The beam and word beam of dictation.
    beams: [Fixed; 2],
    end_silence: u32,
    phase: Phase,
    /// The frame at which the utterance starts.
    first_frame: u64,
    /// For how many frames nothing has sounded like speech.
    quiet_frames: u32,
}

impl<'w, S: Number> Recognizer<'w, S> {
    /// The bytes of workspace that [`Self::new`] needs.
    pub fn size(model: &SpeechModel<'w>, config: &Config) -> Result<usize> {
        config.check()?;
        workspace::measure(|arena| Self::layout(arena, model, config))
    }

    /// A recogniser that is ready for audio.
    pub fn new(model: &SpeechModel<'w>, config: &Config, memory: &'w mut Memory) -> Result<Self> {
        config.check()?;
        let mut recognizer = workspace::carve(memory, |arena| Self::layout(arena, model, config))?;
        recognizer.reset();
        Ok(recognizer)
    }

    fn layout(arena: &mut Arena<'w>, model: &SpeechModel<'w>, config: &Config) -> Self {
        let tables = &model.front_end;
        let transcript = arena.stack(config.transcript_words as usize);
        let task =
            Task { dictation: Dictation::new(model), lexicon: model.lexicon, transcript, aligning: false };
        Self {
            model: *model,
            cepstra: Cepstra::new(arena, tables, config.sample_rate),
            features: Features::new(arena, tables, tables.frames(config.warm_up_ms), Averaging::SENTENCES),
            scorer: MixtureScorer::new(arena, &model.mixtures),
            search: Search::new(arena, &model.phones, &model.lexicon, task, &config.settings(model)),
            beams: [config.search.beam, config.search.word_beam],
            end_silence: tables.frames(config.end_silence_ms).max(1),
            phase: Phase::Waiting,
            first_frame: 0,
            quiet_frames: 0,
        }
    }

    /// Forgets all audio and any transcript. Results are then those of a new recogniser.
    pub fn reset(&mut self) {
        if self.search.language().aligning {
            self.search.language_mut().aligning = false;
            self.search.set_beams(self.beams);
        }
        self.cepstra.reset();
        self.features.reset();
        self.search.start(false);
        self.phase = Phase::Waiting;
    }

    /// Resets, and then takes all the audio up to [`Self::finish`] as one utterance with these words.
    ///
    /// Fails with [`Error::UnknownWord`], or [`Error::PastLimit`] beyond [`Config::transcript_words`].
    pub fn align(&mut self, transcript: &str) -> Result<()> {
        self.reset();
        let task = self.search.language_mut();
        task.transcript.clear();
        for (_, id) in self.model.split(transcript) {
            task.transcript.push(id.ok_or(Error::UnknownWord)?).ok_or(Error::PastLimit)?;
        }
        task.aligning = true;
        self.search.set_beams([ALIGNMENT_BEAM; 2]);
        self.search.start(false);
        Ok(())
    }

    /// Takes samples from the front of `samples` until an utterance ends or there are no more. If one
    /// ended, it gives `true`: read the result, then call again with what is left, even if that is nothing.
    ///
    /// Fails with [`Error::NotFinite`], or [`Error::BadArgument`] past 16 times full scale, having stopped short
    /// of the bad sample, or with [`Error::WrongOrder`] after `finish`.
    pub fn feed<T: Sample>(&mut self, samples: &mut &[T]) -> Result<bool> {
        self.resume()?;
        feed_checked(samples, |block| self.take(block))
    }

    fn take<T: Sample>(&mut self, samples: &mut &[T]) -> bool {
        loop {
            while self.search_frame(false) {
                if self.utterance_is_over() && self.end_utterance() {
                    return true;
                }
            }
            let Some(frame) = self.cepstra.push(samples) else { return false };
            self.features.push(&frame);
        }
    }

    /// Ends the audio. The result is the last utterance, which may have no words.
    pub fn finish(&mut self) -> Result<()> {
        self.resume()?;
        loop {
            while self.search_frame(false) {}
            let Some(frame) = self.cepstra.flush() else { break };
            self.features.push(&frame);
        }
        while self.search_frame(true) {}
        self.search.finish();
        self.phase = Phase::Finished;
        Ok(())
    }

    fn resume(&mut self) -> Result<()> {
        match self.phase {
            Phase::Finished => return Err(Error::WrongOrder),
            Phase::Ended => self.wait(),
            Phase::Waiting | Phase::Searching => {}
        }
        Ok(())
    }

    fn wait(&mut self) {
        self.search.start(true);
        self.phase = Phase::Waiting;
    }

    /// Takes the next frame, if one is ready.
    fn search_frame(&mut self, audio_ended: bool) -> bool {
        let position = self.features.position();
        let Some(vector) = self.features.pull(audio_ended) else { return false };
        self.quiet_frames = if vector.speech { 0 } else { self.quiet_frames.saturating_add(1) };
        if self.phase == Phase::Waiting && vector.speech {
            (self.phase, self.first_frame) = (Phase::Searching, position);
        }
        if self.phase == Phase::Searching {
            let (base, mut scores) = self.scorer.score(vector.values);
            self.search.step(&mut scores, base);
        }
        true
    }

    fn utterance_is_over(&self) -> bool {
        if self.phase != Phase::Searching || self.search.language().aligning {
            return false;
        }
        let frames = |milliseconds| self.model.front_end.frames(milliseconds);
        let length = self.search.statistics().frames;
        let pause_needed =
            if length > frames(LONG_UTTERANCE_MS) { frames(SHORT_PAUSE_MS) } else { self.end_silence };
        // While the level says that speech is about to resume, a cut could clip its first word.
        let pause_needed =
            if self.quiet_frames > 0 { pause_needed } else { pause_needed.saturating_add(pause_needed / 2) };
        self.search.trailing_pause() >= pause_needed
            || self.quiet_frames >= self.end_silence.saturating_mul(2)
            || length >= frames(3 * LONG_UTTERANCE_MS)
            || self.search.is_full()
    }

    /// Says whether the utterance had words. One without is not reported.
    fn end_utterance(&mut self) -> bool {
        self.search.finish();
        self.phase = Phase::Ended;
        let has_words = self.search.words(0).next().is_some();
        if !has_words {
            self.wait();
        }
        has_words
    }

    /// Makes the best guess at the utterance so far the result. Its words may yet change.
    pub fn partial(&mut self) {
        self.search.note_partial();
    }

    /// The number of sentences in the result: one, or up to the N-best that were asked for.
    pub fn sentences(&self) -> usize {
        self.search.sentences()
    }

    /// The words of a sentence of the result. Sentence 0 is the best.
    pub fn words(&self, rank: usize) -> impl Iterator<Item = Word<'w>> {
        let time = |frame: u32| self.model.front_end.milliseconds(self.first_frame + u64::from(frame));
        self.search.words(rank).map(move |span| Word {
            text: self.model.ngrams.vocabulary().word(span.word),
            start_ms: time(span.start),
            end_ms: time(span.end),
            confidence: span.confidence,
        })
    }

    /// Writes the words of a sentence with spaces between.
    pub fn write_text(&self, rank: usize, output: &mut impl fmt::Write) -> fmt::Result {
        Utterance::write_text(self, rank, output)
    }

    /// The acoustic log-likelihood of a sentence, plus its weighted language score and penalties.
    pub fn score(&self, rank: usize) -> Total {
        self.search.score(rank)
    }

    /// Whether the utterance ended on a whole sentence. An alignment that does not has failed.
    pub fn is_complete(&self) -> bool {
        self.search.is_complete()
    }

    /// How hard the search of the utterance was.
    pub fn statistics(&self) -> Statistics {
        self.search.statistics()
    }
}

impl<S: Number> Utterance for Recognizer<'_, S> {
    fn sentences(&self) -> usize {
        self.sentences()
    }

    fn words(&self, rank: usize) -> impl Iterator<Item = Word<'_>> {
        self.words(rank).map(|word| Word { ..word })
    }

    fn score(&self, rank: usize) -> Total {
        self.score(rank)
    }

    fn is_complete(&self) -> bool {
        self.is_complete()
    }

    fn statistics(&self) -> Statistics {
        self.statistics()
    }
}
