//! The decoder: from text to translations, a piece at a time.

#[cfg(feature = "translate-extras")]
mod judged;

use core::fmt::Write;

#[cfg(feature = "translate-extras")]
pub(super) use judged::Judge;

use super::choices::Choices;
use super::glossary::Glossary;
use super::layout::NONE;
use super::output::{Output, Part, Piece, Summary, TextOnly, Writer};
use super::search::Search;
use super::source::{Boundary, Source, Unit};
#[cfg(feature = "translate-extras")]
use super::transliterate::Respeller;
use super::{Config, TranslationModel};
use crate::lm::{END, State, UNKNOWN};
use crate::workspace::{self, Arena, Memory, Stack};
use crate::{Error, Fixed, Result, Score};

/// How often the margin may double in search of a full N-best list.
const WIDENINGS: i32 = 3;
/// A pair this many nats past the margin, measured from the best of its span, is not even read.
const READ_SLACK: Fixed = Fixed(4 * Fixed::ONE.0);

/// Translates with one model in one workspace, scoring in `S`.
pub struct Translator<'a, S> {
    model: TranslationModel<'a>,
    config: Config,
    margin: S,
    read_slack: S,
    glossary: Glossary<'a>,
    units: Stack<'a, Unit>,
    choices: Choices<'a, S>,
    search: Search<'a, S>,
    #[cfg(feature = "translate-extras")]
    respeller: Respeller<'a>,
}

/// A piece that has been searched.
#[derive(Clone, Copy)]
struct Searched {
    goal: u32,
    boundary: Boundary,
}

impl<'a, S: Score> Translator<'a, S> {
    /// The bytes that [`new`](Self::new) needs. They do not depend on the input.
    pub fn workspace_size(model: &TranslationModel<'a>, config: &Config) -> Result<usize> {
        config.check()?;
        workspace::measure(|arena| Self::layout(arena, model, config))
    }

    /// Builds a translator in `memory`.
    pub fn new(model: &TranslationModel<'a>, config: &Config, memory: &'a mut Memory) -> Result<Self> {
        config.check()?;
        let mut translator = workspace::carve(memory, |arena| Self::layout(arena, model, config))?;
        let lms = [Some(&model.lm), model.class_lm.as_ref()].into_iter().flatten();
        translator
            .search
            .expander
            .memos
            .iter_mut()
            .zip(lms)
            .try_for_each(|(memo, lm)| memo.number_states(lm))?;
        Ok(translator)
    }

    #[inline(never)]
    fn layout(arena: &mut Arena<'a>, model: &TranslationModel<'a>, config: &Config) -> Self {
        Self {
            model: *model,
            config: *config,
            margin: model.nats(config.margin()),
            read_slack: model.nats(READ_SLACK),
            glossary: Glossary::new(
                arena,
                config.glossary_entries,
                model.rules.map(|rules| rules.alphabet).unwrap_or_default(),
            ),
            units: arena.stack(config.piece_words),
            choices: Choices::new(arena, model, config),
            search: Search::new(arena, model, config),
            #[cfg(feature = "translate-extras")]
            respeller: Respeller::new::<S>(arena, model),
        }
    }

    /// The model in use.
    pub fn model(&self) -> &TranslationModel<'a> {
        &self.model
    }

    /// Sets the phrases that must be translated in a given way, as lines of `source<TAB>target`. A small
    /// letter in a source matches a capital too, and the longest match wins.
    ///
    /// A line without both parts is [`Error::BadArgument`], and more lines than the config allows are
    /// [`Error::PastLimit`]. After an error the glossary is empty.
    pub fn set_glossary(&mut self, entries: &'a str) -> Result<()> {
        self.glossary.set(entries)
    }

    /// Writes the best translation of `text`, which may have any length.
    pub fn translate(&mut self, text: &str, translation: &mut dyn Write) -> Result<Summary> {
        let mut output = TextOnly::new(translation);
        let (mut writer, mut source) = (Writer::new(&mut output, &self.model), Source::new(text));
        let searched = self.search_to_last_piece(&mut source, &mut writer)?;
        self.write(&source, searched, NONE, &mut writer)?;
        writer.finish();
        Ok(output.summary)
    }

    /// Gives `output` up to `count` translations with distinct words, best first, and tells how many.
    /// `count` is at most the config's `nbest`. If `text` takes several pieces, only the last one varies.
    pub fn translate_nbest(&mut self, text: &str, count: usize, output: &mut dyn Output) -> Result<usize> {
        if !(1..=self.config.nbest).contains(&count) {
            return Err(Error::BadArgument);
        }
        let mut last: Option<(Searched, bool)> = None;
        let mut derivation = NONE;
        for rank in 0..count {
            if let Some((searched, _)) = last {
                let Some(next) = self.next_derivation(&Source::new(text), searched.goal, derivation) else {
                    return Ok(rank);
                };
                derivation = next;
            }
            let (mut writer, mut source) = (Writer::new(output, &self.model), Source::new(text));
            let searched = match last {
                // The lattice is still there, if no other piece has to be written before it.
                Some((searched, true)) => searched,
                _ => {
                    let searched = self.search_to_last_piece(&mut source, &mut writer)?;
                    self.widen(&source, writer.states, searched, count)
                }
            };
            last = Some((searched, source.position == 0));
            if count > 1 && (rank == 0 || source.position > 0) {
                derivation = (0..rank + 1)
                    .try_fold(NONE, |at, _| self.next_derivation(&source, searched.goal, at))
                    .unwrap_or(NONE);
            }
            self.write(&source, searched, derivation, &mut writer)?;
            writer.finish();
        }
        Ok(count)
    }

    /// Writes all pieces but the last, and searches that one.
    fn search_to_last_piece(&mut self, source: &mut Source, writer: &mut Writer) -> Result<Searched> {
        self.search.expander.beam.overflowed = false;
        let mut searched = self.search_piece(source, writer.states, self.margin);
        while searched.boundary != Boundary::End {
            self.write(source, searched, NONE, writer)?;
            source.consume(&self.units);
            searched = self.search_piece(source, writer.states, self.margin);
        }
        Ok(searched)
    }

    /// Searches the last piece again, until it has `count` translations or the margin is at its widest.
    fn widen(
        &mut self,
        source: &Source,
        states: [State; 2],
        mut searched: Searched,
        count: usize,
    ) -> Searched {
        for doublings in 1..if count > 1 { WIDENINGS + 1 } else { 1 } {
            if (0..count).try_fold(NONE, |at, _| self.next_derivation(source, searched.goal, at)).is_some() {
                break;
            }
            searched = self.search_piece(source, states, self.margin.times_count(1 << doublings));
            // With more pairs in play, the piece may no longer fit.
            if searched.boundary != Boundary::End {
                return self.search_piece(source, states, self.margin.times_count(1 << (doublings - 1)));
            }
        }
        searched
    }

    fn search_piece(&mut self, source: &Source, states: [State; 2], margin: S) -> Searched {
        let mut boundary = source.peek(&self.model, &self.glossary, &mut self.units);
        let fitting = self.choices.collect(
            &self.model,
            source,
            &self.glossary,
            &self.units,
            margin.plus(self.read_slack),
        );
        if boundary == Boundary::MoreWords || fitting < self.units.len() {
            boundary = Boundary::MoreWords;
            self.units.truncate(source.break_point(&self.units[..fitting]));
        }
        #[cfg(feature = "translate-extras")]
        self.choices.collect_matches(&self.model, &self.units, margin.plus(self.read_slack));
        let ends_sentence = boundary != Boundary::MoreWords;
        Searched {
            goal: self.search.run(
                &self.model,
                &self.choices,
                self.units.len(),
                states,
                ends_sentence,
                margin,
            ),
            boundary,
        }
    }

    fn next_derivation(&mut self, source: &Source, goal: u32, previous: u32) -> Option<u32> {
        let mix = |hash: u64, value: u32| {
            ((hash ^ u64::from(value)).wrapping_add(1)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
        };
        let add = |hash: u64, Part { choice, .. }: Part<S>| {
            match self.choices.words(&choice) {
                // Copies that the n-gram model does not know all have one id.
                [UNKNOWN] => source
                    .text(&self.units[usize::from(choice.start)])
                    .bytes()
                    .fold(mix(hash, NONE), |hash, byte| mix(hash, byte.into())),
                words => words.iter().fold(hash, |hash, &word| mix(hash, word)),
            }
        };
        let hash = |hash: u64, arc: u32| {
            self.search.expander.frames.parts(&self.model, &self.choices, arc).fold(hash, add)
        };
        self.search.lattice.next_derivation(goal, previous, &hash)
    }

    /// Writes a derivation of the piece just searched, or its best path for [`NONE`].
    fn write(
        &mut self,
        source: &Source,
        searched: Searched,
        derivation: u32,
        writer: &mut Writer,
    ) -> Result<()> {
        let lattice = &self.search.lattice;
        let (path, mut score) =
            if derivation == NONE { lattice.best_path(searched.goal) } else { lattice.path(derivation) };
        if self.units.is_empty() {
            let ends = self
                .model
                .advance::<S>(&mut writer.states.clone(), END)
                .into_iter()
                .zip(&self.search.expander.memos);
            score = ends.fold(S::ZERO, |sum, (end, memo)| sum.plus(end.times(memo.weight)));
        }
        writer.summary.beam_was_full = self.search.expander.beam.overflowed;
        let mut piece = Piece {
            model: &self.model,
            source,
            units: &self.units,
            choices: &self.choices,
            glossary: &self.glossary,
            boundary: searched.boundary,
            #[cfg(feature = "translate-extras")]
            respeller: &mut self.respeller,
        };
        let frames = &self.search.expander.frames;
        writer.write(
            &mut piece,
            path.iter().flat_map(|&arc| frames.parts(&self.model, &self.choices, arc)),
            score,
        )
    }
}
