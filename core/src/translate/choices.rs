//! The ways to translate each span of one piece of input.

#[cfg(feature = "translate-extras")]
mod matches;

use core::ops::Range;

#[cfg(feature = "translate-extras")]
pub use matches::Match;

use super::glossary::Glossary;
use super::layout::{
    BACKWARD, CLASS_ESTIMATE, ESTIMATE, FIRST_WORD_SHARE, FORWARD, NONE, ORIENTATIONS, SCORES,
    UNKNOWN_WORD_VALUE,
};
use super::source::{Source, Unit};
use super::table::{Cursor, Node};
use super::{Config, MAX_PIECE_WORDS, MAX_TARGET_WORDS, TranslationModel};
use crate::text::{Kind, split_words};
use crate::workspace::{Arena, Stack};
use crate::{Fixed, Score};

/// A choice's estimate is hopeful, so that pruning by it is safe. What is still to be translated is better
/// judged soberly: with this much more of its first word's estimate, and some nats more for a copied word,
/// which also robs the next word of its context.
const CAUTION: Fixed = Fixed(Fixed::ONE.0 * 2 / 5);
const COPY_SURPRISE: Fixed = Fixed(Fixed::ONE.0 * 2);

/// One translation of one span.
#[derive(Clone, Copy, Default)]
pub struct Choice<S> {
    /// What it is expected to add to a translation's score. It orders the choices of a span.
    pub estimate: S,
    /// What it adds whatever comes before it.
    pub score: S,
    /// The part of `estimate` that stands for the n-gram score of the first word.
    pub first_estimate: S,
    /// The part that stands for the class model.
    pub class_estimate: S,
    /// Where its reordering values are in the table.
    pub backward: u32,
    pub forward: u32,
    /// Where its pair is in the table, or [`NONE`] if the source is copied.
    pub pair: u32,
    first_word: u32,
    word_count: u8,
    /// The source words that it covers.
    pub start: u8,
    pub end: u8,
}

#[cfg(feature = "translate-extras")]
impl<S> Choice<S> {
    /// The same at another place.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn at(self, start: u8, end: u8) -> Self {
        Self { start, end, ..self }
    }
}

/// The choices of one span.
#[derive(Clone, Copy, Default)]
pub struct Span<S> {
    /// The best sober estimate with reordering scores: when the phrases on both sides are in order, when
    /// the search jumps to the span, and when it jumps on from it.
    pub in_order: S,
    pub jumped_to: S,
    pub jumped_from: S,
    first: u32,
    count: u32,
}

impl<S> Span<S> {
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn choices(&self) -> Range<usize> {
        self.first as usize..self.first as usize + self.count as usize
    }
}

pub struct Choices<'w, S> {
    pub list: Stack<'w, Choice<S>>,
    words: Stack<'w, u32>,
    /// By start, then by length.
    spans: &'w mut [Span<S>],
    /// For each length, a bit for each start that has a span.
    pub starts: &'w mut [u64],
    /// A bit for each unit that nothing may move across.
    pub walls: u64,
    #[cfg(feature = "translate-extras")]
    pub matches: matches::Matches<'w>,
    word_penalty: S,
    phrase_penalty: S,
    unknown_penalty: S,
    first_word_weight: S,
    copy_surprise: S,
}

impl<'w, S: Score> Choices<'w, S> {
    pub fn new(arena: &mut Arena<'w>, model: &TranslationModel, config: &Config) -> Self {
        let (features, longest) = (&model.header.features, model.header.longest_source as usize);
        let choices = config.choices(model);
        Self {
            list: arena.stack(choices),
            words: arena.stack(choices * 3 + MAX_TARGET_WORDS * (longest + 1)),
            spans: arena.take(config.piece_words * longest, Span::default()),
            starts: arena.take(longest, 0),
            copy_surprise: model.nats(COPY_SURPRISE),
            walls: 0,
            #[cfg(feature = "translate-extras")]
            matches: matches::Matches::new(arena, model, config),
            word_penalty: model.weight(features.word_penalty),
            phrase_penalty: model.weight(features.phrase_penalty),
            unknown_penalty: model.weight::<S>(features.unknown_words).times_count(UNKNOWN_WORD_VALUE),
            first_word_weight: model.weight::<S>(features.lm).times(S::from_fixed(FIRST_WORD_SHARE)),
        }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn span(&self, start: usize, length: usize) -> &Span<S> {
        &self.spans[start * self.starts.len() + length - 1]
    }

    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn words(&self, choice: &Choice<S>) -> &[u32] {
        self.words
            .get(choice.first_word as usize..)
            .and_then(|words| words.get(..choice.word_count.into()))
            .unwrap_or_default()
    }

    /// The spans that start at `start`, with their ends.
    #[inline]
    pub fn spans_from(&self, start: usize) -> impl Iterator<Item = (usize, &Span<S>)> {
        let lengths = (1..=self.starts.len()).filter(move |length| self.starts[length - 1] >> start & 1 == 1);
        lengths.map(move |length| (start + length, self.span(start, length)))
    }

    /// Looks up every span of `units`, leaving out pairs that are `cutoff` worse than the best of their
    /// span. Gives how many units had room, which is at least one.
    pub fn collect(
        &mut self,
        model: &TranslationModel,
        source: &Source,
        glossary: &Glossary,
        units: &[Unit],
        cutoff: S,
    ) -> usize {
        self.list.clear();
        self.words.clear();
        self.starts.fill(0);
        self.walls = units.iter().rev().fold(0, |walls, unit| walls << 1 | u64::from(unit.is_wall()));
        for start in 0..units.len().min(MAX_PIECE_WORDS) {
            let mut node = model.table.root(units[start].id);
            let mut complete = true;
            for end in start + 1..=units.len().min(start + self.starts.len()) {
                let first = self.list.len();
                match node.filter(|node| node.pairs > 0) {
                    Some(node) => complete &= self.add_pairs(model, &node, start..end, cutoff).is_some(),
                    None if end == start + 1 => {
                        complete &= self
                            .add_copy(
                                model,
                                source.replacement(&units[start], glossary),
                                &units[start],
                                start,
                            )
                            .is_some()
                    }
                    None => {}
                }
                self.close_span(model, start..end, first);
                node = node.and_then(|node| model.table.child(&node, units.get(end)?.id));
                if node.is_none() {
                    break;
                }
            }
            if !complete {
                return start.max(1);
            }
        }
        units.len()
    }

    fn close_span(&mut self, model: &TranslationModel, range: Range<usize>, first: usize) {
        let choices = self.list.get(first..).unwrap_or_default();
        if choices.is_empty() {
            return;
        }
        let mut best = [S::IMPOSSIBLE; 3];
        for choice in choices {
            let [before, after] =
                [choice.backward, choice.forward].map(|index| model.table.in_order_or_not(index));
            let reordering = [before.0.plus(after.0), before.1.plus(after.0), before.0.plus(after.1)];
            let surprise = if choice.pair == NONE { self.copy_surprise } else { S::ZERO };
            let likely =
                choice.estimate.plus(choice.first_estimate.times(S::from_fixed(CAUTION))).minus(surprise);
            best.iter_mut()
                .zip(reordering)
                .for_each(|(best, extra)| *best = best.higher(likely.plus(S::from_fixed(extra))));
        }
        let ([in_order, jumped_to, jumped_from], count) = (best, choices.len() as u32);
        let span = Span { in_order, jumped_to, jumped_from, first: first as u32, count };
        self.spans[range.start * self.starts.len() + range.len() - 1] = span;
        self.starts[range.len() - 1] |= 1 << range.start;
    }

    fn add_pairs(
        &mut self,
        model: &TranslationModel,
        node: &Node,
        span: Range<usize>,
        cutoff: S,
    ) -> Option<()> {
        let (mut cursor, mut floor) = (node.first_pair, S::IMPOSSIBLE);
        for _ in 0..node.pairs {
            if self.words.room() < MAX_TARGET_WORDS {
                return None;
            }
            let choice = self.read_pair(model, &mut cursor, &span);
            if choice.estimate < floor {
                self.words.truncate(choice.first_word as usize);
                break;
            }
            floor = floor.higher(choice.estimate.minus(cutoff));
            self.list.push(choice)?;
        }
        Some(())
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn read_pair(&mut self, model: &TranslationModel, cursor: &mut Cursor, span: &Range<usize>) -> Choice<S> {
        let (table, columns, pair) = (&model.table, model.table.columns(cursor), cursor.offset);
        let backward = table.read(cursor, &columns[BACKWARD], ORIENTATIONS);
        let forward = table.read(cursor, &columns[FORWARD], ORIENTATIONS);
        let estimate = table.weighted(table.read(cursor, &columns[ESTIMATE], 1));
        let class_estimate = S::from_fixed(table.weighted(table.read(cursor, &columns[CLASS_ESTIMATE], 1)));
        let add = |sum: Fixed, column| sum.plus(table.weighted(table.read(cursor, column, 1)));
        let score = S::from_fixed(columns[SCORES..].iter().fold(Fixed::ZERO, add));
        let first_word = self.words.len();
        table.read_words(cursor, |word| _ = self.words.push(word));
        let choice = self.choice(model, span, first_word, score);
        Choice {
            estimate: choice.score.plus(S::from_fixed(estimate)).plus(class_estimate),
            class_estimate,
            backward,
            forward,
            pair,
            ..choice
        }
    }

    /// Adds the choice of a unit that has no pair, for which `text` stands.
    fn add_copy(&mut self, model: &TranslationModel, text: &str, unit: &Unit, start: usize) -> Option<()> {
        let (first_word, in_glossary) = (self.words.len(), unit.entry != NONE);
        // Training leaves symbols out, so the n-gram models see straight through them.
        let words = if in_glossary { MAX_TARGET_WORDS } else { usize::from(unit.token.kind != Kind::Symbol) };
        for word in split_words(text).take(words) {
            self.words.push(model.lm.id(word))?;
        }
        let penalty = if in_glossary { S::ZERO } else { self.unknown_penalty };
        let choice = self.choice(model, &(start..start + 1), first_word, penalty);
        let words = choice.first_estimate.times_count(choice.word_count.into());
        let first_class =
            self.words.get(first_word).map(|&word| model.class(word)).zip(model.class_lm.as_ref());
        let class_estimate = first_class.map_or(S::ZERO, |(class, lm)| {
            lm.unigram_score::<S>(class).times(model.weight(model.header.features.class_lm))
        });
        self.list
            .push(Choice {
                estimate: choice.score.plus(words).plus(class_estimate),
                class_estimate,
                ..choice
            })
            .map(drop)
    }

    /// A choice of the words from `first_word` on, with the penalties added to `score`.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn choice(
        &self,
        model: &TranslationModel,
        span: &Range<usize>,
        first_word: usize,
        score: S,
    ) -> Choice<S> {
        let word_count = self.words.len() - first_word;
        let first_score = self.words.get(first_word).map_or(S::ZERO, |&word| model.lm.unigram_score(word));
        Choice {
            estimate: S::ZERO,
            score: score.plus(self.phrase_penalty).minus(self.word_penalty.times_count(word_count as i32)),
            first_estimate: first_score.times(self.first_word_weight),
            class_estimate: S::ZERO,
            backward: NONE,
            forward: NONE,
            pair: NONE,
            first_word: first_word as u32,
            word_count: word_count as u8,
            start: span.start as u8,
            end: span.end as u8,
        }
    }
}
