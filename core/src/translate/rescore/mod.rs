//! Chooses among a translator's best translations, by features that need the whole sentence.
//!
//! All of it is integer arithmetic, so it has no score type and gives the same result everywhere.

#[doc(hidden)]
pub mod layout;
mod lexicon;
mod marks;
mod math;
mod model;
mod network;
mod output;
mod reading;
mod windows;

use core::fmt::{self, Write};

use layout::{FEATURES, UNKNOWN};
pub use lexicon::Pair;
pub use model::{RescoringModel, for_each_word};
use reading::Answers;
use windows::{Question, VIEWS};
#[doc(hidden)]
pub use {network::Step, output::class_count, output::word_choices, reading::Reading};

use super::output::TextOnly;
use super::translator::Judge;
use super::{Output, Summary, Translator};
use crate::lm::{END, LanguageModel};
use crate::score::Total;
use crate::workspace::{self, Arena, Memory, Stack};
use crate::{Error, Fixed, Result, Score};

/// The most scores that a caller may add to a translation.
pub const MAX_SCORES: usize = 8;
/// The highest [`Config::max_words`].
pub const MAX_WORDS: usize = 4096;
/// How many translations a rescorer is tuned to choose among.
pub const NBEST: usize = 100;

/// Room for the text of a translation, for each of its words.
const BYTES_PER_WORD: usize = 32;

/// The value of each of [`layout::FEATURES`].
pub type Features = [Total; FEATURES.len()];

/// Settings of a [`Rescorer`]. They determine the size of its workspace.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// The most words of a source and of a translation.
    pub max_words: usize,
}

impl Default for Config {
    fn default() -> Self {
        Self { max_words: 256 }
    }
}

/// Scores the translations of one source at a time.
pub struct Rescorer<'a> {
    model: RescoringModel<'a>,
    pair: Pair<'a>,
    has_source: bool,
    /// For each network, what it made of the source, and its answers since.
    networks: [(&'a mut [network::Memory], Answers<'a, Step, i32>); 2],
    windows: [Answers<'a, Question, [i32; 2]>; VIEWS.len()],
    text: Stack<'a, u8>,
}

impl<'a> Rescorer<'a> {
    /// The bytes that [`new`](Self::new) needs.
    pub fn workspace_size(model: &RescoringModel<'a>, config: &Config) -> Result<usize> {
        workspace::measure(Self::layout(model, config)?)
    }

    /// Builds a rescorer in `memory`.
    pub fn new(model: &RescoringModel<'a>, config: &Config, memory: &'a mut Memory) -> Result<Self> {
        workspace::carve(memory, Self::layout(model, config)?)
    }

    fn layout(model: &RescoringModel<'a>, config: &Config) -> Result<impl FnOnce(&mut Arena<'a>) -> Self> {
        let words = Some(config.max_words).filter(|words| (1..=MAX_WORDS).contains(words));
        let words = words.ok_or(Error::BadArgument)?;
        Ok(move |arena: &mut Arena<'a>| Self {
            model: *model,
            pair: Pair::new(arena, words),
            has_source: false,
            networks: model.networks.map(|network| {
                (arena.take(network.map_or(0, |_| words + 1), [0; _]), Answers::new(arena, network.is_some()))
            }),
            windows: model.windows.map(|network| Answers::new(arena, network.is_some())),
            text: arena.stack(words * BYTES_PER_WORD),
        })
    }

    /// The model in use.
    pub fn model(&self) -> &RescoringModel<'a> {
        &self.model
    }

    /// The source and the translation that were last scored.
    pub fn pair(&self) -> &Pair<'a> {
        &self.pair
    }

    /// Sets the text whose translations are to be scored. Too many words are [`Error::PastLimit`].
    pub fn set_source(&mut self, text: &str) -> Result<()> {
        self.pair.forget();
        self.has_source = false;
        self.read(0, text)?;
        for ((network, (memories, answers)), backward) in
            self.model.networks.iter().zip(&mut self.networks).zip([false, true])
        {
            let source = self.pair.reading(0, self.model.header.network_words, backward);
            network.iter().for_each(|network| network.encode(source, &mut memories[..source.places()]));
            answers.forget();
        }
        self.has_source = true;
        Ok(())
    }

    fn read(&mut self, side: usize, text: &str) -> Result<()> {
        let (ids, words, mut fits) = (&mut self.pair.words[side], &self.model.words[side], true);
        ids.clear();
        for_each_word(self.model.rules.as_ref(), text, &mut |word| {
            fits &= ids.push(words.id(word).map_or(UNKNOWN, |id| id as u16)).is_some()
        });
        if fits { Ok(()) } else { Err(Error::PastLimit) }
    }

    /// The features of a translation, to which the translator gave `decoder_score`.
    pub fn features(&mut self, translation: &str, decoder_score: Total) -> Result<Features> {
        if !self.has_source {
            return Err(Error::WrongOrder);
        }
        self.read(1, translation)?;
        self.pair.link(&self.model.lexicon);
        let count = |count: usize| (count as i64) << Fixed::FRACTION_BITS;
        let [source, target] = [0, 1].map(|side| self.pair.model_one(side));
        let expected = i64::from(self.model.header.length_ratio.0) * self.pair.words[0].len() as i64;
        let further = |lm: &LanguageModel| lm.score_sentence::<Fixed>(translation).total.0;
        let [lm1, lm2, lm3] = self.model.further_lms.each_ref().map(|lm| lm.as_ref().map_or(0, further));
        let windows = [0, 1, 2].map(|view| self.window_scores(view));
        let values = [
            decoder_score.0,
            count(self.pair.words[1].len()),
            -(count(self.pair.words[1].len()) - expected).abs(),
            -count(marks::unmatched(translation)),
            source.0,
            target.0,
            -count(source.1),
            -count(target.1),
            windows[0][0],
            windows[1][0] + self.network_score(false),
            windows[2][0] + self.network_score(true),
            windows.iter().map(|scores| scores[1]).sum(),
            self.model.backward_lm.as_ref().map_or(0, |lm| self.backward_score(lm)),
            lm1,
            lm2,
            lm3,
        ];
        Ok(values.map(Total))
    }

    fn network_score(&mut self, backward: bool) -> i64 {
        let (Some(network), header) = (&self.model.networks[usize::from(backward)], self.model.header) else {
            return 0;
        };
        let [source, target] = [0, 1].map(|side| self.pair.reading(side, header.network_words, backward));
        let (memories, answers) = &mut self.networks[usize::from(backward)];
        let answer =
            |step: Step| answers.get(step, || network.answer(source, &memories[..source.places()], &step));
        Step::all(target, header.length_ratio).map(answer).map(i64::from).sum()
    }

    /// The log probabilities of the words and of the jumps, by a network of format version 1.
    fn window_scores(&mut self, view: usize) -> [i64; 2] {
        let Some(network) = &self.model.windows[view] else { return [0; 2] };
        let add = |sums: [i64; 2], question: Question| {
            let answer = self.windows[view].get(question, || network.answer(&question));
            [0, 1].map(|index| sums[index] + i64::from(answer[index]))
        };
        self.pair.questions(view, self.model.header.network_words).fold([0; 2], add)
    }

    fn backward_score(&self, lm: &LanguageModel) -> i64 {
        let ids = self.pair.words[1].iter().rev().map(|&word| lm.id(self.model.words[1].bytes(word.into())));
        let mut state = lm.begin();
        ids.chain([END]).map(|word| i64::from(lm.advance::<Fixed>(&mut state, word).score.0)).sum()
    }

    /// The score of a translation; the highest is the best. `scores` are the caller's own, such as a neural
    /// model's: none, or as many as the model was tuned with.
    pub fn score(&mut self, translation: &str, decoder_score: Total, scores: &[f32]) -> Result<Total> {
        let weights = self.model.weights(scores.len()).ok_or(Error::BadArgument)?;
        if !scores.iter().all(|&score| is_finite(score)) {
            return Err(Error::NotFinite);
        }
        let features = self.features(translation, decoder_score)?.map(|value| value.0);
        let values = features.into_iter().chain(scores.iter().map(|&score| Fixed::from_f32(score).0.into()));
        let terms = values
            .zip(weights)
            .map(|(value, &weight)| value.saturating_mul(Fixed::from_f32(weight).0.into()));
        Ok(Total(terms.fold(0, i64::saturating_add) >> Fixed::FRACTION_BITS))
    }

    /// Writes the translation of `text`, which may have any length. For each sentence or piece it chooses
    /// among as many translations as the translator's `nbest`.
    pub fn translate<S: Score>(
        &mut self,
        translator: &mut Translator<S>,
        text: &str,
        translation: &mut dyn Write,
    ) -> Result<Summary> {
        let mut output = TextOnly::new(translation);
        self.translate_to(translator, text, &mut output).map(|()| output.summary)
    }

    /// The same with phrases and features. The summary is the translator's own of what was chosen.
    pub fn translate_to<S: Score>(
        &mut self,
        translator: &mut Translator<S>,
        text: &str,
        output: &mut dyn Output,
    ) -> Result<()> {
        translator.translate_judged(text, &mut Contest { rescorer: self, fits: true, score: None }, output)
    }
}

/// Whether a number is neither infinite nor NaN, found without a floating-point instruction.
pub fn is_finite(value: f32) -> bool {
    value.to_bits() << 1 >> 24 != 0xff
}

/// Receives translations from a translator, and scores each.
struct Contest<'c, 'a> {
    rescorer: &'c mut Rescorer<'a>,
    fits: bool,
    score: Option<Total>,
}

impl Write for Contest<'_, '_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.fits &= self.rescorer.text.extend(text.as_bytes()).is_some();
        Ok(())
    }
}

impl Output for Contest<'_, '_> {
    fn finish(&mut self, summary: Summary) {
        let mut bytes = core::mem::replace(&mut self.rescorer.text, Stack::new(&mut []));
        let text = str::from_utf8(&bytes).ok().filter(|_| self.fits);
        self.score = text.and_then(|text| self.rescorer.score(text, summary.score, &[]).ok());
        bytes.clear();
        (self.rescorer.text, self.fits) = (bytes, true);
    }
}

impl Judge for Contest<'_, '_> {
    fn start(&mut self, source: &str) {
        // A source that is too long leaves every translation without a score, and so the first stands.
        let _ = self.rescorer.set_source(source);
    }

    fn last_score(&self) -> Option<Total> {
        self.score
    }
}
