//! Cuts the input into the units that the search translates.

use super::TranslationModel;
use super::layout::NONE;
use crate::text::split_words;
use crate::workspace::Stack;

/// A word of the input.
#[derive(Clone, Copy, Default)]
pub struct Unit {
    /// Its bytes in the input.
    pub start: usize,
    pub end: usize,
    /// Its id among the source words, or [`NONE`].
    pub id: u32,
}

/// The input, and how far it has been translated.
#[derive(Clone, Copy)]
pub struct Source<'t> {
    text: &'t str,
    offset: usize,
    /// The number of units before `offset`.
    pub position: usize,
}

impl<'t> Source<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, offset: 0, position: 0 }
    }

    pub fn text(&self, unit: &Unit) -> &'t str {
        self.text.get(unit.start..unit.end).unwrap_or_default()
    }

    /// Fills `units` with what comes next, and tells whether that reaches the end of the input.
    pub fn peek(&self, model: &TranslationModel, units: &mut Stack<Unit>) -> bool {
        units.clear();
        let mut words = split_words(self.text.get(self.offset..).unwrap_or_default());
        words.all(|word| {
            let start = word.as_ptr().addr() - self.text.as_ptr().addr();
            units
                .push(Unit {
                    start,
                    end: start + word.len(),
                    id: model.source_words.id(word).unwrap_or(NONE),
                })
                .is_some()
        })
    }

    /// Moves past `units`, which are the first of those that `peek` gave.
    pub fn consume(&mut self, units: &[Unit]) {
        self.offset = units.last().map_or(self.offset, |last| last.end);
        self.position += units.len();
    }

    /// How many of `units` to translate now, when more follow: up to the strongest punctuation in their
    /// later part, since phrases seldom reach across it.
    pub fn break_point(&self, units: &[Unit]) -> usize {
        let strength = |unit: &Unit| match self.text(unit) {
            "." | "!" | "?" | "。" | "！" | "？" => 3,
            ";" | ":" | "；" | "：" => 2,
            "," | "，" | "、" => 1,
            _ => 0,
        };
        (units.len() / 4..units.len())
            .max_by_key(|&index| strength(&units[index]))
            .map_or(0, |index| index + 1)
    }
}
