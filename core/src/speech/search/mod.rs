//! One-pass Viterbi beam search over phone HMMs, with context across words.
//!
//! It sees sound only as [`Acoustics`] and sentences only as a [`Language`].

mod beam;
mod expand;
mod junctions;
pub(super) mod language;
mod lattice;
mod nbest;
mod trees;
mod trellis;

use beam::{Beam, Kind};
use expand::{Frame, Transition};
use junctions::Junctions;
pub use language::{Acoustics, Language};
pub(super) use lattice::{END, FILLER, Node, START};
use trees::Trees;
pub(super) use trellis::Trellis;

use super::lexicon::Lexicon;
use super::phones::{LOOKAHEAD_PER_NAT, Phones};
use crate::score::Total;
use crate::workspace::Arena;
use crate::{Error, Fixed, Result, Score, dispatch};

/// The most HMMs that may be kept active.
pub const MAX_ACTIVE: u32 = 32_000;
/// The most nodes in a lattice.
pub const MAX_LATTICE_NODES: u32 = 65_000;
/// The most sentences in an N-best list.
pub const MAX_NBEST: u32 = 100;

/// How to search. Scores are natural logarithms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// A path this far behind the best is dropped.
    pub beam: Fixed,
    /// The same for a path that ends a word.
    pub word_beam: Fixed,
    /// The beams narrow to keep about this many HMMs.
    pub max_active: u32,
    /// What the language's scores are multiplied by.
    pub language_weight: Fixed,
    /// Added for each word.
    pub word_score: Fixed,
    /// Added for each silence.
    pub silence_score: Fixed,
    /// Added for each noise.
    pub noise_score: Fixed,
    /// How many different sentences to find.
    pub nbest: u32,
    /// Room for finished words. With less, confidences and N-best lists rest on fewer rivals.
    pub lattice_nodes: u32,
    /// Room for pronunciation trees. It changes speed only.
    pub cache_bytes: u32,
}

impl Settings {
    /// Fails with [`Error::BadArgument`] if a setting is out of range.
    pub fn check(&self) -> Result<()> {
        let within =
            |value: Fixed, low: i32, high: i32| (low * Fixed::ONE.0..=high * Fixed::ONE.0).contains(&value.0);
        let fine = [self.beam, self.word_beam].into_iter().all(|beam| within(beam, 1, 5000))
            && within(self.language_weight, 0, 100)
            && [self.word_score, self.silence_score, self.noise_score]
                .into_iter()
                .all(|score| within(score, -1000, 100))
            && (1..=MAX_ACTIVE).contains(&self.max_active)
            && (1..=MAX_NBEST).contains(&self.nbest)
            && (64..=MAX_LATTICE_NODES).contains(&self.lattice_nodes)
            && self.cache_bytes <= 1 << 28;
        if fine { Ok(()) } else { Err(Error::BadArgument) }
    }
}

/// A word of a sentence, with times in frames from the start of the utterance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The word's id.
    pub word: u32,
    /// Its first frame.
    pub start: u32,
    /// The frame after its last.
    pub end: u32,
    /// The probability that it was said. It is zero until the utterance is finished.
    pub confidence: Fixed,
}

/// How hard the search of an utterance was.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// The frames searched.
    pub frames: u32,
    /// Those in which a lack of room pruned harder than the beam.
    pub crowded_frames: u32,
    /// The most HMMs that were active at once.
    pub peak_active: u32,
}

/// The settings that inner loops use, in the score type.
struct Weights<S> {
    beam: S,
    word_beam: S,
    language: S,
    /// The score of one unit of look-ahead cost.
    lookahead: S,
    word: S,
    silence: S,
    noise: S,
}

/// The search of one utterance after another: [`start`](Self::start), [`step`](Self::step) for each
/// frame, then [`finish`](Self::finish).
pub struct Search<'w, S, L: Language> {
    phones: Phones<'w>,
    lexicon: Lexicon<'w>,
    language: L,
    weights: Weights<S>,
    max_active: usize,
    beam: Beam<'w, S>,
    trees: Trees<'w>,
    transitions: &'w mut [Transition<S>],
    junctions: Junctions<'w, S, L::State>,
    trellis: Trellis<'w, S, L::State>,
    frames: u32,
    /// The best score of the last frame. It is taken off every path, so that scores stay small.
    best: S,
    /// All that has been taken off.
    total: Total,
    /// The node that ends the finished utterance, and whether a sentence may end there.
    outcome: Option<(u16, bool)>,
    statistics: Statistics,
}

impl<'w, S: Score, L: Language> Search<'w, S, L> {
    /// Takes its arrays from `arena`. The settings must pass [`Settings::check`].
    pub fn new(
        arena: &mut Arena<'w>,
        phones: &Phones<'w>,
        lexicon: &Lexicon<'w>,
        language: L,
        settings: &Settings,
    ) -> Self {
        let (max_active, cache_bytes) = (settings.max_active as usize, settings.cache_bytes as usize);
        // Room for the HMMs that enter before any are pruned. A small search is one that is short of memory.
        let spare = if max_active < 200 { max_active / 2 } else { max_active };
        let chain = language.longest_chain();
        let weights = Weights {
            beam: S::from_fixed(settings.beam),
            word_beam: S::from_fixed(settings.word_beam),
            language: S::from_fixed(settings.language_weight),
            lookahead: S::from_fixed(Fixed(-settings.language_weight.0 / LOOKAHEAD_PER_NAT)),
            word: S::from_fixed(settings.word_score),
            silence: S::from_fixed(settings.silence_score),
            noise: S::from_fixed(settings.noise_score),
        };
        Self {
            phones: *phones,
            lexicon: *lexicon,
            language,
            weights,
            max_active,
            beam: Beam::new(arena, phones, max_active + spare + 16),
            trees: Trees::new(arena, lexicon, phones, cache_bytes),
            transitions: arena.take(1 << (cache_bytes / 768).max(8).ilog2(), Transition::default()),
            junctions: Junctions::new(arena, phones.count(), (max_active / 32).min(88), chain),
            trellis: Trellis::new(
                arena,
                settings.lattice_nodes as usize,
                settings.nbest as usize,
                settings.language_weight,
            ),
            frames: 0,
            best: S::ZERO,
            total: Total(0),
            outcome: None,
            statistics: Statistics::default(),
        }
    }

    /// The language.
    pub fn language(&self) -> &L {
        &self.language
    }

    /// The language, to be changed. Call [`Self::start`] afterwards.
    pub fn language_mut(&mut self) -> &mut L {
        self.trees.clear();
        self.transitions.fill(Transition::default());
        &mut self.language
    }

    /// Changes [`Settings::beam`] and [`Settings::word_beam`].
    pub fn set_beams(&mut self, beams: [Fixed; 2]) {
        [self.weights.beam, self.weights.word_beam] = beams.map(S::from_fixed);
    }

    /// Begins an utterance. If it `continues` the finished one, it may also go on with that sentence.
    pub fn start(&mut self, continues: bool) {
        let earlier = self
            .outcome
            .filter(|_| continues)
            .map(|(last, _)| self.trellis.lattice.nodes[usize::from(last)].state);
        self.beam.clear();
        self.trellis.clear();
        self.junctions.list.clear();
        (self.frames, self.best, self.total) = (0, S::ZERO, Total(0));
        (self.outcome, self.statistics) = (None, Statistics::default());
        let afresh = (earlier.is_none() || self.language.is_open()).then(|| self.language.start());
        for state in [afresh, earlier].into_iter().flatten() {
            let key = self.language.key(&state);
            self.trellis.lattice.nodes.push(Node { state, key, word: START, ..Node::default() });
        }
    }

    /// Searches one more frame. `base` is what was taken off its scores to make the best zero.
    pub fn step(&mut self, acoustics: &mut impl Acoustics<S>, base: S) {
        if self.outcome.is_some() {
            return;
        }
        if self.phones.states() == 3 {
            dispatch!(_simd => self.step_with::<3>(acoustics));
        } else {
            self.step_with::<5>(acoustics);
        }
        self.total.add(base);
        self.frames += 1;
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn step_with<const N: usize>(&mut self, acoustics: &mut impl Acoustics<S>) {
        let offset = S::ZERO.minus(self.best);
        self.total.add(self.best);
        self.best = self.beam.advance::<N>(acoustics, offset);
        if self.beam.len() == 0 {
            // With no path to compare with, make sure that at least silence gets in.
            let silence = self.phones.fillers.first().map_or(0, |&hmm| self.phones.first_senone(hmm));
            self.best = self.weights.silence.plus(acoustics.score(silence));
        }
        if self.frames == 0 {
            (0..self.trellis.lattice.nodes.len()).for_each(|node| self.leave_pause(node as u16, S::ZERO));
        }
        let widest = self.best.minus(self.weights.beam);
        let threshold = self.beam.tighten(widest, self.best, self.max_active);
        let word_threshold = threshold.higher(self.best.minus(self.weights.word_beam));
        self.beam.overflowed = threshold > widest;
        self.follow_exits::<N>(&mut Frame { acoustics, threshold, word_threshold }, offset);
        if self.trellis.is_short(8) {
            self.collect();
        }
        self.beam.prune::<N>(threshold);
        self.statistics.crowded_frames += u32::from(self.beam.overflowed);
        self.statistics.peak_active = self.statistics.peak_active.max(self.beam.len() as u32);
    }

    /// Frees the nodes that no path needs, and if that is too few, their rivals as well.
    #[inline(never)]
    fn collect(&mut self) {
        for among_rivals in [true, false] {
            self.trellis.collect(&self.language, self.beam.cells(), |cell| &mut cell.origin, among_rivals);
            if !self.trellis.is_short(3) {
                break;
            }
        }
    }

    /// Whether the words that paths still need nearly fill the lattice, so the utterance should end.
    pub fn is_full(&self) -> bool {
        self.trellis.is_short(8)
    }

    /// For how many frames the best path has been in silence or noise.
    pub fn trailing_pause(&self) -> u32 {
        match self.beam.leader() {
            Some((cell, place)) if place.kind == Kind::Filler => {
                self.frames
                    - self
                        .trellis
                        .lattice
                        .path(cell.origin)
                        .find(|node| node.is_word())
                        .map_or(0, |node| node.end)
            }
            _ => 0,
        }
    }

    /// Whether a sentence may end after the words that the best path has finished.
    pub fn may_end(&self) -> bool {
        let node =
            self.beam.leader().and_then(|(cell, _)| self.trellis.lattice.nodes.get(usize::from(cell.origin)));
        node.is_some_and(|node| self.language.end(&node.state).is_some())
    }

    /// Makes the words that the best path has finished available as sentence zero.
    pub fn note_partial(&mut self) {
        if let (None, Some((cell, _))) = (self.outcome, self.beam.leader()) {
            self.trellis.note_words(cell.origin);
        }
    }

    /// Ends the utterance. If no path ends a sentence here, the words that the best has finished stand.
    pub fn finish(&mut self) {
        if self.outcome.is_some() || self.trellis.lattice.nodes.is_empty() {
            return;
        }
        let whole = self.best_ending();
        let unfinished = || self.beam.leader().map_or((0, S::ZERO), |(cell, _)| (cell.origin, cell.score));
        let (previous, score) = whole.unwrap_or_else(unfinished);
        self.total.add(score);
        let end = Node {
            word: END,
            end: self.frames,
            previous,
            ..self.trellis.lattice.nodes[usize::from(previous)]
        };
        let last = self.trellis.finish(&self.language, end);
        self.outcome = Some((last, whole.is_some()));
    }

    fn best_ending(&mut self) -> Option<(u16, S)> {
        let (first_node, pause) = (self.trellis.lattice.nodes.len(), self.phones.count() as u8);
        let mut best: Option<(u16, S)> = None;
        for index in 0..self.beam.exits.len() {
            let mut exit = self.beam.exits[index];
            let place = *self.beam.place(exit.index);
            if place.kind == Kind::Filler
                || place.kind == Kind::Ending && self.phones.followers(place.link).contains(&pause)
            {
                exit.score = exit.score.minus(self.weights.lookahead.times_count(place.cost.into()));
                let Some(node) = self.record(first_node, exit, place) else { continue };
                let Some(end) = self.language.end(&self.trellis.lattice.nodes[usize::from(node)].state)
                else {
                    continue;
                };
                let score = exit.score.plus(S::from_fixed(end).times(self.weights.language));
                best = best.filter(|best| best.1 >= score).or(Some((node, score)));
            }
        }
        best
    }

    /// Whether the finished utterance ended where the language lets a sentence end.
    pub fn is_complete(&self) -> bool {
        self.outcome.is_some_and(|(_, complete)| complete)
    }

    /// The number of sentences, which is at least one.
    pub fn sentences(&self) -> usize {
        self.trellis.sentences()
    }

    /// The score of a finished sentence. Those after the first are estimates.
    pub fn score(&self, rank: usize) -> Total {
        self.trellis.score(self.total, rank)
    }

    /// The words of a sentence.
    pub fn words(&self, rank: usize) -> impl Iterator<Item = Span> {
        self.trellis.nodes(rank).map(|node| Span {
            word: node.word,
            start: self.trellis.lattice.start(node),
            end: node.end,
            confidence: if self.outcome.is_some() { self.trellis.lattice.confidence(node) } else { Fixed(0) },
        })
    }

    /// How hard the search has been.
    pub fn statistics(&self) -> Statistics {
        Statistics { frames: self.frames, ..self.statistics }
    }
}
