//! Voice commands and keywords.
//!
//! ```
//! # fn example(bytes: &[u8], mut samples: &[i16], memory: &mut dunnock_core::workspace::Memory)
//! # -> dunnock_core::Result<()> {
//! use dunnock_core::speech::listener::{Event, Listener, ListenerConfig, ListenerModel};
//! use dunnock_core::{Fixed, Model};
//!
//! let model = ListenerModel::new(&Model::open(bytes)?)?;
//! let mut listener = Listener::<Fixed>::new(&model, &ListenerConfig::new(&model), [].into_iter(), memory)?;
//! while let Some(event) = listener.feed(&mut samples)? {
//!     if event == Event::Command {
//!         println!("{:?} {:?}", listener.intent(), listener.slots().collect::<Vec<_>>());
//!     }
//! }
//! # Ok(()) }
//! ```

mod chains;
mod config;
mod language;
mod lists;
mod loudness;
mod model;
mod result;
mod spotter;

use chains::Background;
pub use chains::Link;
pub use config::ListenerConfig;
use language::Sentences;
pub use lists::{ListEntries, ListEntry, MAX_ENTRY_BYTES, MAX_LIST_ENTRIES};
use lists::{Totals, Words};
use loudness::Loudness;
pub use model::{
    CHAINS, COMPONENT, Commands, DICTIONARY, DICTIONARY_WORDS, FRUGAL, KEYWORDS, ListenerModel,
    NARROW_FRONT_END, NARROW_MIXTURES, PHONE_NAMES, Sounds, WIDE_BAND_RATE,
};
use spotter::{Spotted, Spotter};

use super::config::whole;
use super::front::{Averaging, Cepstra, Features, Number, Sample, feed_checked};
use super::grammar::Matcher;
use super::mixtures::Codebooks;
use super::search::{Search, Settings};
use crate::vocabulary::Vocabulary;
use crate::workspace::{self, Arena, Memory};
use crate::{Error, Fixed, Result, Score};

/// The C API needs at most this many bytes more than [`Listener::size`], on any target.
pub const HANDLE_BYTES: usize = 3072;
/// A command may fit this much worse than the background, and this much more for each frame of its words.
const ALLOWANCE: Fixed = whole(95);
const ALLOWANCE_A_FRAME: Fixed = whole(1);
/// Added for each loud frame that no word covers, so that a part of a sentence does not pass for a command.
const UNCOVERED_FRAME: Fixed = whole(-4);
/// Added if the utterance starts within this many frames of rejected speech, and so may be its tail.
const TAIL_SCORE: Fixed = whole(-150);
const TAIL_FRAMES: u64 = 20;
/// An utterance ends at this length, wherever it is.
const MAX_UTTERANCE_MS: u32 = 60_000;

/// What was heard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A keyword. If the model also has a grammar, a [`Self::Command`] or [`Self::Rejected`] comes next.
    Keyword,
    /// A sentence of the grammar.
    Command,
    /// Speech that is not in the grammar, or no command in time after a wake word.
    Rejected,
}

/// The search for a command.
struct Decoder<'w, S> {
    search: Search<'w, S, Sentences<'w>>,
    matcher: Matcher<'w>,
    /// The frame at which the search started, while it runs or has a result.
    first_frame: Option<u64>,
    loudness: Loudness,
    /// For how many frames the speaker has been silent.
    silent_frames: u32,
    /// The frame at which the last utterance ended and its peak level, unless it was a command.
    refused: Option<(u64, u8)>,
}

/// Listens to a stream of any length: for commands, for keywords, or for a wake word and then a command.
pub struct Listener<'w, S: Number> {
    keywords: Vocabulary<'w>,
    config: ListenerConfig,
    cepstra: Cepstra<'w, S>,
    features: Features<'w, S>,
    codebooks: Codebooks<'w>,
    background: Background<'w, S>,
    spotter: Spotter<'w, S>,
    decoder: Option<Decoder<'w, S>>,
    /// The keyword that was last reported.
    spotted: Spotted<S>,
    /// Whether a wake word has been reported, and its command has not.
    woken: bool,
    /// The event whose result stands.
    event: Option<Event>,
    /// For how many frames nothing has sounded like speech.
    quiet_frames: u32,
    audio_ended: bool,
}

impl<'w, S: Number> Listener<'w, S> {
    /// The bytes of workspace that [`Self::new`] needs.
    pub fn size<'a>(
        model: &ListenerModel<'w>,
        config: &ListenerConfig,
        entries: impl ListEntries<'a>,
    ) -> Result<usize> {
        let plan = Self::plan(model, config, entries.clone())?;
        workspace::measure(|arena| Self::layout(arena, model, config, entries, &plan))
    }

    /// A listener that is ready for audio. It copies the `entries` of the grammar's lists, and fails as
    /// [`Commands::check`] does on a bad one.
    pub fn new<'a>(
        model: &ListenerModel<'w>,
        config: &ListenerConfig,
        entries: impl ListEntries<'a>,
        memory: &'w mut Memory,
    ) -> Result<Self> {
        let plan = Self::plan(model, config, entries.clone())?;
        workspace::carve(memory, |arena| Self::layout(arena, model, config, entries, &plan))
    }

    fn plan<'a>(
        model: &ListenerModel,
        config: &ListenerConfig,
        entries: impl ListEntries<'a>,
    ) -> Result<(Totals, Settings)> {
        let totals = Totals::of(model.commands.as_ref(), entries)?;
        let choice = model.commands.as_ref().map_or(0, Commands::widest_choice);
        Ok((totals, config.settings(choice.saturating_add(totals.ways as u32), model.frugal)?))
    }

    fn layout<'a>(
        arena: &mut Arena<'w>,
        model: &ListenerModel<'w>,
        config: &ListenerConfig,
        entries: impl ListEntries<'a>,
        (totals, settings): &(Totals, Settings),
    ) -> Self {
        let Sounds { front_end: tables, mixtures } = model.sounds_at(config.sample_rate);
        Self {
            decoder: model.commands.as_ref().map(|commands| {
                let words = Words::new(arena, commands, entries, *totals);
                Decoder {
                    search: Search::new(
                        arena,
                        &commands.phones,
                        &words.lexicon,
                        Sentences::new(commands, words),
                        settings,
                    ),
                    matcher: Matcher::new(arena, &commands.grammar),
                    first_frame: None,
                    loudness: Loudness::NONE,
                    silent_frames: 0,
                    refused: None,
                }
            }),
            keywords: model.keywords,
            config: *config,
            cepstra: Cepstra::new(arena, tables, config.sample_rate),
            features: Features::new(arena, tables, tables.frames(config.warm_up_ms), Averaging::WORDS),
            codebooks: Codebooks::new(arena, mixtures, if model.frugal { 2 } else { 1 }),
            // In a frugal model phones start just when the codebooks are searched anyway.
            background: Background::new(arena, model.chains.phones, if model.frugal { 2 } else { 3 }),
            spotter: Spotter::new(arena, model.chains.keywords, config.leniency()),
            spotted: Spotted::default(),
            woken: false,
            event: None,
            quiet_frames: 0,
            audio_ended: false,
        }
    }

    /// Forgets all audio. Results are then those of a new listener.
    pub fn reset(&mut self) {
        self.cepstra.reset();
        self.features.reset();
        self.codebooks.clear();
        self.background.clear();
        self.spotter.clear();
        self.stop_search();
        self.decoder.iter_mut().for_each(|decoder| decoder.refused = None);
        (self.event, self.quiet_frames, self.audio_ended) = (None, 0, false);
    }

    fn stop_search(&mut self) {
        self.woken = false;
        self.decoder.iter_mut().for_each(|decoder| decoder.first_frame = None);
    }

    /// Takes samples from the front of `samples` until there is an event or there are no more. After an
    /// event, read its result, then call again with what is left, even if that is nothing.
    ///
    /// Fails with [`Error::NotFinite`], having stopped short of the bad sample, or with
    /// [`Error::WrongOrder`] after `finish`.
    pub fn feed<T: Sample>(&mut self, samples: &mut &[T]) -> Result<Option<Event>> {
        if self.audio_ended {
            return Err(Error::WrongOrder);
        }
        self.drop_result();
        feed_checked(samples, |block| {
            while !self.drain(false) {
                let Some(frame) = self.cepstra.push(block) else { return false };
                self.features.push(&frame);
            }
            true
        })?;
        Ok(self.event)
    }

    /// Ends the audio, and gives the events that remain, one for each call.
    pub fn finish(&mut self) -> Option<Event> {
        self.audio_ended = true;
        self.drop_result();
        while !self.drain(false) {
            let Some(frame) = self.cepstra.flush() else { break };
            self.features.push(&frame);
        }
        if self.event.is_none() && !self.drain(true) {
            self.event = self.judge_keyword(true).or_else(|| self.end_utterance());
        }
        self.event
    }

    fn drop_result(&mut self) {
        if let Some(Event::Command | Event::Rejected) = self.event.take() {
            self.stop_search();
        }
    }

    /// Takes the frames that are ready, and says whether it stopped at an event.
    fn drain(&mut self, audio_ended: bool) -> bool {
        while self.event.is_none() && self.hear_frame(audio_ended) {
            if self.spotter.is_due(self.features.position()) {
                self.event = self.judge_keyword(self.background.is_paused());
            } else if self.spotter.candidate.is_none() && self.utterance_is_over() {
                self.event = self.end_utterance();
            }
        }
        self.event.is_some()
    }

    fn hear_frame(&mut self, audio_ended: bool) -> bool {
        let (position, spotting) = (self.features.position(), !self.woken && !self.keywords.is_empty());
        let Some(vector) = self.features.pull(audio_ended) else { return false };
        self.quiet_frames = if vector.speech { 0 } else { self.quiet_frames.saturating_add(1) };
        if let Some(decoder @ Decoder { first_frame: None, .. }) = &mut self.decoder
            && vector.speech
            && !spotting
        {
            decoder.start(position);
        }
        let searching = self.decoder.as_mut().filter(|decoder| decoder.first_frame.is_some());
        if searching.is_none() && !vector.speech {
            if self.quiet_frames == 1 {
                self.codebooks.clear();
                self.background.clear();
                self.spotter.pause();
            }
            return true;
        }
        let mut acoustics = self.codebooks.on_demand(vector.values);
        self.background.advance(&mut acoustics);
        if spotting && self.spotter.advance(&mut acoustics, position + 1, self.background.is_paused()) {
            // The command may follow with no pause, so its search cannot wait until the keyword stands.
            self.decoder.iter_mut().for_each(|decoder| {
                decoder.start(position + 1);
                decoder.refused = None;
            });
        } else if let Some(decoder) = searching {
            let speech = vector.speech && !self.background.is_paused();
            let loud = decoder.loudness.hear(&vector, speech);
            decoder.silent_frames = if loud && speech { 0 } else { decoder.silent_frames + 1 };
            self.background.widen_noise(&mut acoustics, loud);
            decoder.search.step(&mut acoustics, S::ZERO);
        }
        true
    }

    fn judge_keyword(&mut self, paused: bool) -> Option<Event> {
        self.spotter.candidate?;
        let Some(spotted) = self.spotter.decide(paused) else {
            self.stop_search();
            return None;
        };
        (self.spotted, self.woken) = (spotted, self.decoder.is_some());
        Some(Event::Keyword)
    }

    fn has_timed_out(&self) -> bool {
        let deadline = self.spotted.end + u64::from(self.features.tables().frames(self.config.timeout_ms));
        self.woken && (self.audio_ended || self.features.position() >= deadline)
    }

    fn utterance_is_over(&self) -> bool {
        let Some(Decoder { search, first_frame: Some(_), silent_frames, .. }) = &self.decoder else {
            return !self.audio_ended && self.has_timed_out();
        };
        let pause = self.features.tables().frames(self.config.end_silence_ms).max(1);
        let trailing = search.trailing_pause();
        // The search may take other speech for noise, and a cut there could leave a piece that passes for a command.
        let is_silent = *silent_frames >= pause - pause / 3;
        let needed = pause.saturating_mul(if !is_silent {
            4
        } else if search.may_end() {
            1
        } else {
            2
        });
        trailing >= needed
            || self.quiet_frames >= pause.saturating_mul(2)
            || search.statistics().frames >= self.features.tables().frames(MAX_UTTERANCE_MS)
            || search.is_full()
    }

    /// Sound with no words in it is no event, and leaves a woken listener waiting.
    fn end_utterance(&mut self) -> Option<Event> {
        let timed_out = self.has_timed_out();
        let decoder = self.decoder.as_mut()?;
        let outcome = decoder.first_frame.and_then(|_| decoder.judge(&self.config));
        if outcome.is_none() {
            decoder.first_frame = None;
        }
        outcome.or(timed_out.then_some(Event::Rejected))
    }
}

impl<S: Score> Decoder<'_, S> {
    fn start(&mut self, frame: u64) {
        self.search.start(false);
        (self.first_frame, self.loudness, self.silent_frames) = (Some(frame), Loudness::NONE, 0);
    }

    /// What counts against the finished utterance, beside how well its words fit.
    fn doubt(&self) -> i64 {
        let (mut uncovered, mut covered_to) = (0, 0);
        for span in self.search.words(0) {
            uncovered += self.loudness.loud_frames(covered_to..span.start);
            covered_to = span.end;
        }
        uncovered += self.loudness.loud_frames(covered_to..self.search.statistics().frames);
        let is_tail = self.refused.is_some_and(|(end, peak)| {
            self.first_frame <= Some(end + TAIL_FRAMES) && self.loudness.is_loud(peak)
        });
        i64::from(UNCOVERED_FRAME.0) * i64::from(uncovered) + i64::from(TAIL_SCORE.0) * i64::from(is_tail)
    }

    fn judge(&mut self, config: &ListenerConfig) -> Option<Event> {
        self.search.finish();
        let search = &self.search;
        let frames: u32 = search.words(0).map(|span| span.end - span.start).sum();
        let allowed = i64::from(ALLOWANCE_A_FRAME.plus(config.leniency()).0) * i64::from(frames)
            + i64::from(ALLOWANCE.plus(ALLOWANCE.times(config.leniency())).0)
            + self.doubt();
        let fits = search.score(0).0 >= -allowed || config.sensitivity == Fixed::ONE;
        let labels = search.words(0).map(|span| search.language().words.label(span.word));
        let accepted = fits && search.is_complete() && self.matcher.read(labels);
        let end = self.first_frame.unwrap_or(0) + u64::from(search.statistics().frames);
        self.refused = (!accepted).then_some((end, self.loudness.peak));
        (frames > 0).then_some(if accepted { Event::Command } else { Event::Rejected })
    }
}
