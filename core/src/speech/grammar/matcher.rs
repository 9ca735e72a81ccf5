//! From the words of a sentence to its intent and slots.

use core::fmt;
use core::ops::Range;

use super::{Arc, END, Grammar, MAX_WORDS, Mark};
use crate::speech::Word;
use crate::speech::utterance::write_words;
use crate::workspace::{Arena, Stack};
use crate::{Fixed, Score};

/// A named part of a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slot<'m> {
    /// The name in its tag.
    pub name: &'m str,
    /// The value in its tag. With none, the value is its words.
    pub fixed: Option<&'m str>,
    /// The places in the sentence of the words that it covers.
    pub words: Range<usize>,
}

impl Slot<'_> {
    /// Writes its fixed value, or else its part of the `sentence`.
    pub fn write_value<'t>(
        &self,
        sentence: impl Iterator<Item = Word<'t>>,
        output: &mut impl fmt::Write,
    ) -> fmt::Result {
        match self.fixed {
            Some(value) => output.write_str(value),
            None => write_words(sentence.take(self.words.end).skip(self.words.start), output),
        }
    }
}

/// The best way to reach a state with the words so far.
#[derive(Clone, Copy, Default)]
struct Step<'m> {
    arc: Option<&'m Arc>,
    score: Fixed,
    /// The step before. On the path that won, it is turned round to be the step after.
    link: u16,
}

/// Finds the likeliest reading of a sentence. Of equals, the one that the grammar gives first wins.
pub struct Matcher<'w> {
    grammar: Grammar<'w>,
    trail: Stack<'w, Step<'w>>,
    /// The steps of that reading: one for each word and one for the end, or none.
    length: usize,
}

impl<'w> Matcher<'w> {
    /// Takes its array from `arena`.
    pub fn new(arena: &mut Arena<'w>, grammar: &Grammar<'w>) -> Self {
        Self { grammar: *grammar, trail: arena.stack(grammar.header.trail as usize), length: 0 }
    }

    /// Forgets the last sentence.
    pub fn clear(&mut self) {
        self.length = 0;
    }

    /// Reads a sentence, given as labels, and says whether the grammar has it.
    pub fn read(&mut self, labels: impl Iterator<Item = u32>) -> bool {
        self.clear();
        self.trail.clear();
        self.trail.push(Step::default());
        let (mut layer, mut length) = (0..self.trail.len(), 0);
        for label in labels.chain([END]) {
            layer.clone().for_each(|from| self.extend(from, label, layer.end));
            (layer, length) = (layer.end..self.trail.len(), length + 1);
            if layer.is_empty() || length > MAX_WORDS + 1 {
                return false;
            }
        }
        let (mut step, mut after) = (layer.start as u16, 0);
        for _ in 0..=length {
            (after, step) = (step, core::mem::replace(&mut self.trail[usize::from(step)].link, after));
        }
        self.length = length;
        true
    }

    fn extend(&mut self, from: usize, label: u32, layer: usize) {
        let before = self.trail[from];
        let state = |step: &Step| step.arc.map_or(0, |arc| arc.target);
        for arc in self.grammar.marked.follow(state(&before), label) {
            let step = Step { arc: Some(arc), score: before.score.plus(arc.score), link: from as u16 };
            match self.trail[layer..].iter_mut().find(|other| state(other) == arc.target) {
                Some(other) if other.score < step.score => *other = step,
                Some(_) => {}
                None => _ = self.trail.push(step),
            }
        }
    }

    /// Each mark of the reading, with the number of words before it.
    fn marks(&self) -> impl Iterator<Item = (usize, Mark)> + Clone {
        let steps = core::iter::successors(self.trail.first(), |step| self.trail.get(usize::from(step.link)));
        steps.skip(1).take(self.length).enumerate().flat_map(|(place, step)| {
            let marks = step.arc.and_then(|arc| self.grammar.marks.get(arc.marks as usize..));
            let marks = marks.unwrap_or_default().iter().take_while(|mark| mark.value != Mark::STOP);
            marks.map(move |&mark| (place, mark))
        })
    }

    /// The public rule that the sentence matched.
    pub fn intent(&self) -> Option<&'w str> {
        let (_, mark) = self.marks().find(|(_, mark)| mark.value == Mark::INTENT)?;
        Some(self.grammar.names.word(mark.name))
    }

    /// The slots, in the order in which they start. One with neither words nor a fixed value is left out.
    pub fn slots(&self) -> impl Iterator<Item = Slot<'w>> {
        let (mut marks, names) =
            (self.marks().filter(|(_, mark)| mark.value != Mark::INTENT), self.grammar.names);
        let all = core::iter::from_fn(move || {
            let (start, mark) = marks.find(|(_, mark)| mark.value != Mark::CLOSE)?;
            let mut depth = 1;
            let (end, _) = marks.clone().find(|(_, inner)| {
                depth += if inner.value == Mark::CLOSE { -1 } else { 1 };
                depth == 0
            })?;
            let fixed = (mark.value != Mark::SPOKEN).then(|| names.word(mark.value));
            Some(Slot { name: names.word(mark.name), fixed, words: start..end })
        });
        all.filter(|slot| slot.fixed.is_some() || !slot.words.is_empty())
    }
}
