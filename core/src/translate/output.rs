//! Turns a path through the lattice into text, spans and feature values.

use core::fmt::Write;
use core::ops::Range;

use super::choices::{Choice, Choices};
use super::glossary::Glossary;
use super::layout::{BACKWARD, ESTIMATE, FORWARD, NONE, ORIENTATIONS, SCORES, UNKNOWN_WORD_VALUE};
use super::search::orientation;
use super::source::{Boundary, Source, Unit};
use super::typesetter::Typesetter;
use super::{MAX_FEATURES, TranslationModel};
use crate::lm::{END, State};
use crate::score::Total;
use crate::text::{Kind, NUMBER};
use crate::{Fixed, Result, Score};

/// A target phrase, and where it came from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Phrase {
    /// Its bytes in the translation.
    pub target: Range<usize>,
    /// The bytes of the input that it translates. For either part of a pair with a gap, they are the whole
    /// pair's and include the gap.
    pub source: Range<usize>,
    /// The same in words, counted as the model cuts them. A phrase of the glossary counts as one.
    pub source_words: Range<usize>,
    /// Whether the model had no translation, so that the source was copied.
    pub copied: bool,
}

/// What is known of a translation once its text is complete.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    /// The model's score: the weighted sum of the features.
    pub score: Total,
    /// The value of each of [`TranslationModel::features`], if the [`Output`] wants them.
    pub features: heapless::Vec<Total, MAX_FEATURES>,
    /// How many pieces the input was translated in.
    pub pieces: usize,
    /// Whether the beam was full at some point, and so pruned harder than its margin.
    pub beam_was_full: bool,
}

/// Receives translations, best first: for each, its text and phrases in order, then its summary.
pub trait Output: Write {
    /// Whether to work out feature values, which costs a little time.
    fn wants_features(&self) -> bool {
        false
    }

    /// Takes the phrase whose text was just written.
    fn phrase(&mut self, _phrase: Phrase) {}

    /// Ends a translation.
    fn finish(&mut self, summary: Summary);
}

/// A run of target words.
#[derive(Clone, Copy)]
pub struct Part<S> {
    pub choice: Choice<S>,
    pub role: Role,
}

/// How much of its pair a [`Part`] is.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "translate-extras"), allow(dead_code))]
pub enum Role {
    Whole,
    /// The words before the gap.
    Head {
        gap_start: u8,
    },
    /// The words after it.
    Tail {
        gap_end: u8,
    },
}

/// Where a part leaves the search: the source words that it ends on, and its forward reordering values.
type Departure = ((u8, u8), u32);

/// Writes one translation, piece by piece.
pub struct Writer<'o> {
    output: &'o mut dyn Output,
    typesetter: Typesetter<'o>,
    starts_sentence: bool,
    /// The n-gram states after the words so far.
    pub states: [State; 2],
    pub summary: Summary,
}

/// One piece of the input, after its search.
pub struct Piece<'p, 'w, S> {
    pub model: &'p TranslationModel<'p>,
    pub source: &'p Source<'p>,
    pub units: &'p [Unit],
    pub choices: &'p Choices<'w, S>,
    pub glossary: &'p Glossary<'w>,
    pub boundary: Boundary,
    #[cfg(feature = "translate-extras")]
    pub respeller: &'p mut super::transliterate::Respeller<'w>,
}

impl<'o> Writer<'o> {
    pub fn new(output: &'o mut dyn Output, model: &TranslationModel<'o>) -> Self {
        let mut summary = Summary::default();
        if output.wants_features() {
            let _ = summary.features.resize_default(model.feature_count());
        }
        let typesetter = Typesetter::new(model.rules.as_ref());
        Self { output, typesetter, starts_sentence: true, states: model.begin(), summary }
    }

    pub fn write<S: Score>(
        &mut self,
        piece: &mut Piece<S>,
        parts: impl Iterator<Item = Part<S>>,
        score: S,
    ) -> Result<()> {
        self.summary.score.add(score);
        self.summary.pieces += 1;
        let ends_sentence = piece.boundary != Boundary::MoreWords;
        if core::mem::replace(&mut self.starts_sentence, ends_sentence)
            && let (Some(first), Some(last)) = (piece.units.first(), piece.units.last())
        {
            let part = |range: Range<usize>| piece.source.text.get(range).unwrap_or_default();
            let (gap, own) =
                (part(piece.source.offset..first.token.start), part(first.token.start..last.token.end));
            self.typesetter.start_sentence(self.output, gap, own)?;
        }
        // The words are scored again only for their feature, or for the state that the next piece needs.
        let (wants_features, mut previous) = (!self.summary.features.is_empty(), ((0, 0), NONE));
        for part in parts {
            let words = piece.choices.words(&part.choice);
            if part.role == Role::Whole || !words.is_empty() {
                self.write_phrase(piece, &part.choice)?;
            }
            if wants_features || !ends_sentence {
                self.score_words(piece.model, words);
            }
            if wants_features {
                previous = self.add_features(piece, &part, previous);
            }
        }
        if ends_sentence {
            self.score_words(piece.model, if wants_features { &[END] } else { &[] });
            self.states = piece.model.begin();
        }
        Ok(())
    }

    fn score_words(&mut self, model: &TranslationModel, words: &[u32]) {
        for &word in words {
            let scores = model.advance(&mut self.states, word);
            self.add(model.header.features.lm, scores[0]);
            self.add(model.header.features.class_lm, scores[1]);
        }
    }

    pub fn finish(self) {
        self.output.finish(self.summary);
    }

    fn write_phrase<S: Score>(&mut self, piece: &mut Piece<S>, choice: &Choice<S>) -> Result<()> {
        let span = usize::from(choice.start)..usize::from(choice.end);
        let Some(units @ [first, ..]) = piece.units.get(span.clone()) else { return Ok(()) };
        let start = match (choice.pair, piece.glossary.entry(first.entry)) {
            (NONE, Some((_, target))) => Some(self.typesetter.phrase(self.output, target)?),
            (NONE, None) => Some(self.write_copy(piece, first)?),
            _ => self.write_words(piece, piece.choices.words(choice), units)?,
        };
        self.output.phrase(Phrase {
            target: start.unwrap_or(self.typesetter.written)..self.typesetter.written,
            source: first.token.start..units[units.len() - 1].token.end,
            source_words: piece.source.position + span.start..piece.source.position + span.end,
            copied: choice.pair == NONE && first.entry == NONE,
        });
        Ok(())
    }

    /// Writes a unit that has no translation, and gives where it starts.
    fn write_copy<S: Score>(&mut self, piece: &mut Piece<S>, unit: &Unit) -> Result<usize> {
        #[cfg(feature = "translate-extras")]
        if unit.token.kind == Kind::Word
            && let Some(name) = piece.respeller.respell::<S>(piece.source.text(unit))
        {
            return self.typesetter.phrase(self.output, &name);
        }
        self.typesetter.copy(self.output, piece.source.text, &unit.token)
    }

    /// Writes a pair's words, with the numbers of its source put back, and gives where they start.
    fn write_words<S: Score>(
        &mut self,
        piece: &Piece<S>,
        words: &[u32],
        units: &[Unit],
    ) -> Result<Option<usize>> {
        let (mut start, mut numbers) = (None, units.iter().filter(|unit| unit.token.kind == Kind::Number));
        for word in words.iter().map(|&word| piece.model.target_word(word)) {
            let at = match (word == NUMBER).then(|| numbers.next()).flatten() {
                Some(number) => self.typesetter.copy(self.output, piece.source.text, &number.token)?,
                None => self.typesetter.word(self.output, word)?,
            };
            start.get_or_insert(at);
        }
        Ok(start)
    }

    fn add(&mut self, feature: u32, value: Fixed) {
        if let Some(total) = self.summary.features.get_mut(feature as usize) {
            total.add(value);
        }
    }

    fn add_features<S: Score>(
        &mut self,
        piece: &Piece<S>,
        part: &Part<S>,
        (before, forward): Departure,
    ) -> Departure {
        let (table, features, choice) = (&piece.model.table, &piece.model.header.features, &part.choice);
        let span = (choice.start, choice.end);
        let (arrival, backward, departure) = match part.role {
            Role::Whole => (span, choice.backward, (span, choice.forward)),
            Role::Head { gap_start } => (span, choice.backward, ((0, gap_start), NONE)),
            Role::Tail { gap_end } => ((gap_end, gap_end), NONE, (span, choice.forward)),
        };
        let orientation = orientation(before, arrival.0, arrival.1);
        let raw = |index: u32| Fixed::from_f32(table.raw(index.saturating_add(orientation as u32)));
        self.add(features.word_penalty, count(-(piece.choices.words(choice).len() as i32)));
        self.add(features.distortion, count(-i32::from(arrival.0.abs_diff(before.1))));
        self.add(features.reordering[BACKWARD][orientation], raw(backward));
        self.add(features.reordering[FORWARD][orientation], raw(forward));
        if !matches!(part.role, Role::Tail { .. }) {
            self.add_pair(piece, choice);
        }
        departure
    }

    /// Adds the features that a pair has wherever it stands.
    fn add_pair<S: Score>(&mut self, piece: &Piece<S>, choice: &Choice<S>) {
        let (table, features) = (&piece.model.table, &piece.model.header.features);
        self.add(features.phrase_penalty, count(1));
        if choice.pair == NONE {
            let copied = piece.units.get(usize::from(choice.start)).is_some_and(|unit| unit.entry == NONE);
            return self.add(features.unknown_words, count(UNKNOWN_WORD_VALUE * i32::from(copied)));
        }
        let mut cursor = table.cursor(choice.pair);
        for (index, column) in table.columns(&cursor).iter().enumerate() {
            let value = table.read(&mut cursor, column, if index < ESTIMATE { ORIENTATIONS } else { 1 });
            if let Some(score) = index.checked_sub(SCORES) {
                self.add(features.table.saturating_add(score as u32), Fixed::from_f32(table.raw(value)));
            }
        }
    }
}

fn count(count: i32) -> Fixed {
    Fixed::ONE.times_count(count)
}

/// An [`Output`] that passes the text on and keeps the summary.
pub struct TextOnly<'t> {
    text: &'t mut dyn Write,
    pub summary: Summary,
}

impl<'t> TextOnly<'t> {
    pub fn new(text: &'t mut dyn Write) -> Self {
        Self { text, summary: Summary::default() }
    }
}

impl Write for TextOnly<'_> {
    fn write_str(&mut self, text: &str) -> core::fmt::Result {
        self.text.write_str(text)
    }
}

impl Output for TextOnly<'_> {
    fn finish(&mut self, summary: Summary) {
        self.summary = summary;
    }
}
