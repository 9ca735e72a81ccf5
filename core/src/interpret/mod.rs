//! Speech to translation: a recogniser and a translator from one file, in one workspace.
//!
//! ```
//! # fn example(bytes: &[u8], mut samples: &[i16], memory: &mut dunnock_core::workspace::Memory)
//! # -> dunnock_core::Result<()> {
//! use dunnock_core::Model;
//! use dunnock_core::interpret::{Interpreter, InterpreterConfig, InterpreterModel};
//!
//! let model = InterpreterModel::new(&Model::open(bytes)?)?;
//! let mut interpreter = Interpreter::<f32>::new(&model, &InterpreterConfig::default(), memory)?;
//! while interpreter.feed(&mut samples)? {
//!     println!("{}\t{}", interpreter.transcript(), interpreter.translation());
//! }
//! interpreter.finish()?;
//! println!("{}\t{}", interpreter.transcript(), interpreter.translation());
//! # Ok(()) }
//! ```

pub mod style;

use core::fmt;

use style::Style;

use crate::score::Total;
use crate::speech::front::{Number, Sample};
use crate::speech::search::Settings;
use crate::speech::{self, Recognizer, SpeechModel};
use crate::translate::{self, TranslationModel, Translator};
use crate::workspace::{self, Arena, Memory, Stack};
use crate::{Error, Fixed, Model, Result, Score};

/// The C API needs at most this many bytes more than [`Interpreter::size`], on any target.
pub const HANDLE_BYTES: usize = 2 * workspace::HANDLE_BYTES;
/// The most bytes of a transcript or a translation. An utterance lasts a minute at most.
pub const MAX_TEXT_BYTES: usize = 16 << 10;
/// A rival this many nats behind the recogniser's best, for each unit of the translation's weight, is not translated.
const RIVAL_BEAM: i32 = 12;

/// A view of a bundle with a recogniser and a translator. It can be shared between threads.
#[derive(Clone, Copy)]
pub struct InterpreterModel<'m> {
    /// The recogniser's part.
    pub speech: SpeechModel<'m>,
    /// How the spoken language is written.
    pub style: Style<'m>,
    /// The translator's part.
    pub translation: TranslationModel<'m>,
}

impl<'m> InterpreterModel<'m> {
    /// The parts in a file, or [`Error::WrongKind`] if it lacks one.
    pub fn new(model: &Model<'m>) -> Result<Self> {
        Ok(Self {
            speech: SpeechModel::new(model)?,
            translation: TranslationModel::new(model)?,
            style: Style::new(model)?,
        })
    }
}

/// How to interpret.
#[derive(Clone, Copy, Debug)]
pub struct InterpreterConfig {
    /// How to recognise. Its `nbest` is how many sentences are weighed.
    pub speech: speech::Config,
    /// How to translate.
    pub translation: translate::Config,
    /// What a translation's score, in nats of its n-gram model, is multiplied by before it is added to the
    /// recogniser's. From 0 to 100.
    pub translation_weight: Fixed,
}

impl Default for InterpreterConfig {
    /// For live audio at 16 kHz.
    fn default() -> Self {
        let speech = speech::Config::default();
        let search = Settings { nbest: 8, cache_bytes: 2 << 20, ..speech.search };
        Self {
            speech: speech::Config { search, ..speech },
            translation: translate::Config::default(),
            translation_weight: Fixed::ONE,
        }
    }
}

/// Text that stops growing when it is full.
struct Text<'w>(Stack<'w, u8>);

impl Text<'_> {
    fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default()
    }
}

impl fmt::Write for Text<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.extend(text.as_bytes());
        Ok(())
    }
}

/// One reading of an utterance.
struct Reading<'w> {
    transcript: Text<'w>,
    translation: Text<'w>,
    rank: usize,
    score: Total,
}

impl<'w> Reading<'w> {
    fn new(arena: &mut Arena<'w>) -> Self {
        let [transcript, translation] = [(); 2].map(|()| Text(arena.stack(MAX_TEXT_BYTES)));
        Self { transcript, translation, rank: 0, score: Total(0) }
    }

    fn clear(&mut self) {
        self.transcript.0.clear();
        self.translation.0.clear();
        (self.rank, self.score) = (0, Total(0));
    }
}

/// Translates a stream of speech of any length, one utterance after another.
pub struct Interpreter<'w, S: Number> {
    recognizer: Recognizer<'w, S>,
    translator: Translator<'w, S>,
    style: Style<'w>,
    weight: Fixed,
    best: Reading<'w>,
    rival: Reading<'w>,
}

impl<'w, S: Number> Interpreter<'w, S> {
    /// The bytes of workspace that [`Self::new`] needs.
    pub fn size(model: &InterpreterModel<'w>, config: &InterpreterConfig) -> Result<usize> {
        Self::sizes(model, config)?.into_iter().try_fold(0, usize::checked_add).ok_or(Error::PastLimit)
    }

    fn sizes(model: &InterpreterModel<'w>, config: &InterpreterConfig) -> Result<[usize; 3]> {
        if !(Fixed::ZERO..=Fixed::ONE.times_count(100)).contains(&config.translation_weight) {
            return Err(Error::BadArgument);
        }
        Ok([
            Recognizer::<S>::size(&model.speech, &config.speech)?,
            Translator::<S>::workspace_size(&model.translation, &config.translation)?,
            workspace::measure(Self::readings)?,
        ])
    }

    fn readings(arena: &mut Arena<'w>) -> [Reading<'w>; 2] {
        [Reading::new(arena), Reading::new(arena)]
    }

    /// An interpreter that is ready for audio.
    pub fn new(
        model: &InterpreterModel<'w>,
        config: &InterpreterConfig,
        memory: &'w mut Memory,
    ) -> Result<Self> {
        let [speech, translation, _] = Self::sizes(model, config)?;
        let (speech, rest) = memory.split_at_mut_checked(speech).ok_or(Error::ShortWorkspace)?;
        let (translation, rest) = rest.split_at_mut_checked(translation).ok_or(Error::ShortWorkspace)?;
        let [best, rival] = workspace::carve(rest, Self::readings)?;
        Ok(Self {
            recognizer: Recognizer::new(&model.speech, &config.speech, speech)?,
            translator: Translator::new(&model.translation, &config.translation, translation)?,
            style: model.style,
            weight: config.translation_weight,
            best,
            rival,
        })
    }

    /// Forgets all audio. Results are then those of a new interpreter with the same glossary.
    pub fn reset(&mut self) {
        self.recognizer.reset();
        self.best.clear();
    }

    /// As [`Translator::set_glossary`].
    pub fn set_glossary(&mut self, entries: &'w str) -> Result<()> {
        self.translator.set_glossary(entries)
    }

    /// As [`Recognizer::feed`]. An utterance is translated as it ends.
    pub fn feed<T: Sample>(&mut self, samples: &mut &[T]) -> Result<bool> {
        let ended = self.recognizer.feed(samples)?;
        self.best.clear();
        if ended { self.interpret().map(|()| true) } else { Ok(false) }
    }

    /// Ends the audio. The result is the last utterance, which may have no words.
    pub fn finish(&mut self) -> Result<()> {
        self.recognizer.finish()?;
        self.best.clear();
        self.interpret()
    }

    fn interpret(&mut self) -> Result<()> {
        let (recognizer, nat) = (&self.recognizer, self.translator.model().header().nat.0.max(1));
        let words = |rank| recognizer.words(rank).map(|word| word.text);
        let floor = recognizer.score(0).0.saturating_sub(self.weight.times_count(RIVAL_BEAM).0.into());
        let ranks = if words(0).next().is_some() { 0..recognizer.sentences() } else { 0..0 };
        for rank in ranks.filter(|&rank| recognizer.score(rank).0 >= floor && words(rank).next().is_some()) {
            for mark in self.style.marks(words(rank)) {
                let rival = &mut self.rival;
                rival.clear();
                self.style.write(words(rank), mark, &mut rival.transcript)?;
                let summary = self.translator.translate(rival.transcript.as_str(), &mut rival.translation)?;
                let weighed = summary.score.0.saturating_mul(self.weight.0.into()) / i64::from(nat);
                (rival.rank, rival.score) = (rank, Total(recognizer.score(rank).0.saturating_add(weighed)));
                if self.best.transcript.0.is_empty() || rival.score > self.best.score {
                    core::mem::swap(&mut self.best, rival);
                }
            }
        }
        Ok(())
    }

    /// Makes the recogniser's best guess at the utterance so far its result. That is not translated.
    pub fn partial(&mut self) {
        self.recognizer.partial();
    }

    /// What was said, with capitals and a final mark.
    pub fn transcript(&self) -> &str {
        self.best.transcript.as_str()
    }

    /// Its translation.
    pub fn translation(&self) -> &str {
        self.best.translation.as_str()
    }

    /// The recogniser's score plus the weighted one of the translation.
    pub fn score(&self) -> Total {
        self.best.score
    }

    /// The recogniser, whose sentence of [`Self::rank`] has the times and confidences of the transcript's words.
    pub fn recognizer(&self) -> &Recognizer<'w, S> {
        &self.recognizer
    }

    /// Which of the recogniser's sentences was chosen.
    pub fn rank(&self) -> usize {
        self.best.rank
    }
}
