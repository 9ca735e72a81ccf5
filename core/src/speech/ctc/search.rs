//! Viterbi beam search over the tokens of one utterance.
//!
//! A path spells a word token by token, guided by the likeliest word that starts so. At the word's end it gets the
//! exact score and leaves a node in the same lattice that dictation uses.

use super::frame::{Candidate, Frame};
use super::hot_words::{COLD, HotWords};
use super::language::{Context, FIRST_NEW_WORD, Language, NewWords};
use super::model::{MAX_WORD_BYTES, OUTSIDE, Token};
use super::paths::{Path, Paths, mix};
use super::{CtcConfig, CtcModel};
use crate::score::Total;
use crate::speech::config::whole;
use crate::speech::search::language::Histories;
use crate::speech::search::{END, FILLER, Node, START, Statistics, Trellis};
use crate::speech::state_key;
use crate::workspace::Arena;
use crate::{Fixed, Score};

/// Added for each byte of a word that the n-gram model lacks, or two words would often be cheaper as one.
pub const UNKNOWN_BYTE_SCORE: Fixed = Fixed(-Fixed::ONE.0 / 4);
/// A hot word counts as having at least this log probability.
pub const HOT_WORD_FLOOR: Fixed = whole(-10);
/// A grammar or a transcript may force a path through unlikely tokens, so its beams are this many times wider.
const CLOSED_BEAMS: i32 = 7;
/// How much worse than the best tokens a command, or any word of it, may fit at the least sensitivity.
pub const ALLOWANCE: Fixed = whole(6);
/// At the usual sensitivity a word, with the gap before it, is allowed this much more, and more for each byte.
const WORD_ALLOWANCE: Fixed = whole(6);
const WORD_ALLOWANCE_A_BYTE: Fixed = whole(2);
/// Further bytes add nothing, since two clear letters part "increase" from "decrease".
const ALLOWED_BYTES: u8 = 5;
/// Room for the spellings of new words, for each node of the lattice.
const NEW_WORD_BYTES: usize = 12;

struct Weights<S> {
    beam: S,
    token_beam: S,
    language: S,
    word: S,
    unknown: S,
    unknown_byte: S,
    hot: S,
    hot_floor: S,
}

/// How the finished utterance ended.
#[derive(Clone, Copy)]
pub struct Outcome<S> {
    /// Whether a sentence may end there.
    pub is_whole: bool,
    /// How much worse its tokens are than the best of each frame.
    pub fit: S,
    /// Whether one word, or what follows the last, fits too badly for a command.
    pub has_misfit: bool,
}

/// The threshold of the frame under way, which rises as better paths are found.
struct Bounds<S> {
    best: S,
    threshold: S,
}

pub struct Search<'w, S> {
    pub language: Language<'w>,
    pub hot_words: HotWords<'w>,
    pub(super) trellis: Trellis<'w, S, Context>,
    new_words: NewWords<'w>,
    weights: Weights<S>,
    sensitivity: Fixed,
    /// The paths, the best first, and those of the frame under way.
    paths: Paths<'w, S>,
    next: Paths<'w, S>,
    /// Whether every path is in a blank.
    is_idle: bool,
    /// The first node of the frame under way.
    first_node: usize,
    /// All that has been taken off the paths' scores to keep the best at zero.
    pub total: Total,
    pub outcome: Option<Outcome<S>>,
    pub statistics: Statistics,
}

impl<'w, S: Score> Search<'w, S> {
    pub fn new(arena: &mut Arena<'w>, model: &CtcModel<'w>, config: &CtcConfig) -> Self {
        let if_ngrams = |score| if model.ngrams.is_some() { S::from_fixed(score) } else { S::ZERO };
        let weights = Weights {
            beam: S::from_fixed(config.beam),
            token_beam: S::from_fixed(config.token_beam),
            language: S::from_fixed(config.language_weight),
            word: if_ngrams(config.word_score),
            unknown: if_ngrams(config.unknown_score),
            unknown_byte: if_ngrams(UNKNOWN_BYTE_SCORE),
            hot: S::from_fixed(config.hot_word_score),
            hot_floor: S::from_fixed(HOT_WORD_FLOOR.times(config.language_weight)),
        };
        Self {
            language: Language::new(arena, model, config.transcript_bytes as usize),
            hot_words: HotWords::new(arena, config.hot_word_bytes as usize),
            trellis: Trellis::new(arena, config.nodes(), config.nbest as usize, config.language_weight),
            new_words: NewWords::new(arena, config.nodes() * NEW_WORD_BYTES),
            weights,
            sensitivity: config.sensitivity,
            paths: Paths::new(arena, config.max_active as usize),
            next: Paths::new(arena, config.max_active as usize),
            is_idle: true,
            first_node: 0,
            total: Total(0),
            outcome: None,
            statistics: Statistics::default(),
        }
    }

    #[inline(always)]
    fn beam(&self) -> S {
        self.weights.beam.times_count(if self.language.is_open() { 1 } else { CLOSED_BEAMS })
    }

    #[inline(always)]
    pub fn token_beam(&self) -> S {
        if self.language.is_open() { self.weights.token_beam } else { self.beam() }
    }

    /// Begins an utterance. If it `continues` the finished one, it may also go on with that sentence.
    pub fn start(&mut self, continues: bool) {
        let continues = continues && self.outcome.is_some() && self.language.is_open();
        let earlier = self.trellis.lattice.nodes.last().filter(|_| continues).map(|node| node.state);
        self.trellis.clear();
        self.new_words.clear();
        self.paths.clear();
        for state in [Some(self.language.start()), earlier].into_iter().flatten() {
            let node = Node { state, key: state_key(&state.state), word: START, ..Node::default() };
            let origin = self.trellis.lattice.nodes.push(node).unwrap_or(0);
            let path = Path { token: self.language.model.header.blank as u16, ..Path::default() };
            self.paths.list.push(self.begin_word(path, origin, self.hot_words.start()));
        }
        (self.is_idle, self.total, self.outcome) = (true, Total(0), None);
        self.statistics = Statistics::default();
    }

    #[inline(always)]
    fn begin_word(&self, mut path: Path<S>, origin: usize, hot: u32) -> Path<S> {
        let node = &self.trellis.lattice.nodes[origin];
        (path.key, path.place, path.hot) = (mix(node.key, hot), self.language.root(&node.state), hot);
        (path.origin, path.guess, path.is_whole, path.spelling.length) = (origin as u16, S::ZERO, false, 0);
        path
    }

    /// Forgets where paths were among the hot phrases, which have changed.
    pub fn restart_hot_phrases(&mut self) {
        for index in 0..self.paths.list.len() {
            let path = self.paths.list[index];
            self.paths.list[index] = match path.spelling.length {
                0 => self.begin_word(path, path.origin.into(), self.hot_words.start()),
                _ => Path { hot: COLD, ..path },
            };
        }
    }

    /// Searches one more frame.
    #[inline(always)]
    pub fn step(&mut self, frame: &Frame<S>) {
        if self.is_idle && frame.candidates.is_empty() {
            self.total.add(frame.blank.score);
        } else {
            self.expand(frame);
        }
        self.statistics.frames = self.statistics.frames.saturating_add(1);
    }

    #[inline(always)]
    fn expand(&mut self, frame: &Frame<S>) {
        let mut bounds = Bounds { best: S::IMPOSSIBLE, threshold: S::IMPOSSIBLE };
        self.next.clear();
        self.first_node = self.trellis.lattice.nodes.len();
        for index in 0..self.paths.list.len() {
            let path = self.paths.list[index];
            self.linger(&path, frame.blank, &mut bounds);
            // The path after the end of its word, which is worked out at most once.
            let mut closed = None;
            for &candidate in frame.candidates.iter() {
                if path.score.plus(candidate.score) < bounds.threshold {
                    break;
                }
                if candidate.token == path.token {
                    self.linger(&path, candidate, &mut bounds);
                    continue;
                }
                let mut token = self.language.model.tokens[usize::from(candidate.token)];
                if token.starts_word >= Token::MAY_JOIN {
                    self.join(&path, candidate, &token, &mut bounds);
                    token.length = if token.is_spoken() { token.length } else { 0 };
                }
                let overlong = usize::from(path.spelling.length) + usize::from(token.length) > MAX_WORD_BYTES;
                let breaks = token.starts_word != 0 || token.length > 0 && (path.is_whole || overlong);
                if !breaks || path.spelling.length == 0 {
                    self.spell(&path, candidate, &token, &mut bounds);
                    continue;
                }
                if self.language.model.grammar.is_some() && !self.language.aligning {
                    self.cross_hyphen(&path, candidate, &token, &mut bounds);
                }
                if let Some(closed) = closed.get_or_insert_with(|| self.end_word(&path)) {
                    self.spell(closed, candidate, &token, &mut bounds);
                }
            }
        }
        self.next.settle(bounds.threshold, bounds.best);
        core::mem::swap(&mut self.paths, &mut self.next);
        self.total.add(bounds.best);
        self.is_idle = frame.candidates.is_empty();
        self.statistics.crowded_frames += u32::from(self.paths.overflowed);
        self.statistics.peak_active = self.statistics.peak_active.max(self.paths.list.len() as u32);
        if self.is_short(8) {
            self.collect();
        }
    }

    #[inline(always)]
    fn offer(&mut self, path: &Path<S>, bounds: &mut Bounds<S>) {
        if path.score > bounds.best {
            bounds.best = path.score;
            bounds.threshold = bounds.threshold.higher(path.score.minus(self.beam()));
        }
        self.next.offer(path, &mut bounds.threshold);
    }

    /// Goes on with a blank, or with more of the same token.
    #[inline(always)]
    fn linger(&mut self, path: &Path<S>, candidate: Candidate<S>, bounds: &mut Bounds<S>) {
        let score = path.score.plus(candidate.score);
        if score >= bounds.threshold {
            let mut next =
                Path { score, fit: path.fit.plus(candidate.score), token: candidate.token, ..*path };
            if self.language.model.tokens[usize::from(candidate.token)].is_spoken() {
                next.frames[1] = self.statistics.frames.saturating_add(1);
            }
            self.offer(&next, bounds);
        }
    }

    /// Goes on with another token of the same word.
    #[inline(always)]
    fn spell(&mut self, path: &Path<S>, candidate: Candidate<S>, token: &Token, bounds: &mut Bounds<S>) {
        let (text, length) = (self.language.model.text(token), usize::from(path.spelling.length));
        let (mut key, mut place, mut hot) = (path.key, path.place, path.hot);
        for &byte in text {
            key = mix(key, byte.into());
            (place, hot) = (self.language.child(place, byte), self.hot_words.child(hot, byte));
        }
        let guess =
            if text.is_empty() { Some(path.guess) } else { self.guess(place, hot, length + text.len()) };
        let Some(guess) = guess else { return };
        let score = path.score.plus(candidate.score).plus(guess.minus(path.guess));
        if score < bounds.threshold {
            return;
        }
        let fit = path.fit.plus(candidate.score);
        let mut next = Path { key, score, guess, fit, place, hot, token: candidate.token, ..*path };
        if !text.is_empty() {
            let Some(room) = next.spelling.bytes.get_mut(length..length + text.len()) else { return };
            if let [byte] = *text {
                room[0] = byte
            } else {
                room.copy_from_slice(text)
            }
            (next.spelling.length, next.is_whole) = ((length + text.len()) as u8, token.ends_word != 0);
            let now = self.statistics.frames;
            next.frames = [if length == 0 { now } else { path.frames[0] }, now.saturating_add(1)];
        }
        self.offer(&next, bounds);
    }

    /// Goes on with a token that could also part words, if a known word or a hot one goes on so.
    #[inline(never)]
    fn join(&mut self, path: &Path<S>, candidate: Candidate<S>, token: &Token, bounds: &mut Bounds<S>) {
        let step = |(place, hot), &byte| (self.language.child(place, byte), self.hot_words.child(hot, byte));
        let places = self.language.model.text(token).iter().fold((path.place, path.hot), step);
        if path.spelling.length > 0 && !path.is_whole && places != (OUTSIDE, COLD) {
            self.spell(path, candidate, token, bounds);
        }
    }

    /// Goes on with the next part of a grammar's word, such as "wi-fi", whose spelling has a space.
    #[inline(never)]
    fn cross_hyphen(
        &mut self,
        path: &Path<S>,
        candidate: Candidate<S>,
        token: &Token,
        bounds: &mut Bounds<S>,
    ) {
        let place = self.language.child(path.place, b' ');
        if place != OUTSIDE {
            let joined = Path { place, key: mix(path.key, b' '.into()), is_whole: false, ..*path };
            self.spell(&joined, candidate, token, bounds);
        }
    }

    /// Whether a path has a word that fits too badly for a command, counting the one under way.
    fn has_misfit(&self, path: &Path<S>) -> bool {
        let bytes = path.spelling.length.min(ALLOWED_BYTES);
        let usual = WORD_ALLOWANCE.plus(WORD_ALLOWANCE_A_BYTE.times_count(bytes.into()));
        let allowed = ALLOWANCE.plus(usual.times(self.sensitivity.times_count(2)));
        path.has_misfit || path.earlier_fit.minus(path.fit) > S::from_fixed(allowed)
    }

    /// What a word that starts so may score, or `None` if no such word may come.
    #[inline(always)]
    fn guess(&self, place: u32, hot: u32, length: usize) -> Option<S> {
        let plain = match self.language.best(place) {
            Some(best) => S::from_fixed(best).times(self.weights.language),
            None => self.unknown_score(length)?,
        };
        Some(if hot == COLD { plain } else { self.heated(plain) }.plus(self.weights.word))
    }

    #[inline(always)]
    fn unknown_score(&self, length: usize) -> Option<S> {
        let score = self.weights.unknown.plus(self.weights.unknown_byte.times_count(length as i32));
        self.language.is_open().then_some(score)
    }

    #[inline(always)]
    fn heated(&self, plain: S) -> S {
        plain.higher(self.weights.hot_floor).plus(self.weights.hot)
    }

    /// Scores the word that a path has spelled and records it. Gives the path at the start of the next.
    #[inline(never)]
    fn end_word(&mut self, path: &Path<S>) -> Option<Path<S>> {
        let (word, unknown) = match self.language.word(path.place) {
            Some(word) => (word, S::ZERO),
            None => {
                let score = self.unknown_score(path.spelling.length.into())?;
                (self.new_words.add(&path.spelling)?, score)
            }
        };
        let before = &self.trellis.lattice.nodes[usize::from(path.origin)];
        let (known, mut state) = self.language.advance(&before.state, word)?;
        let plain = S::from_fixed(known).times(self.weights.language).plus(unknown);
        let (gain, credit, hot) = match self.hot_words.child(path.hot, b' ') {
            COLD => (S::ZERO.minus(path.credit), S::ZERO, self.hot_words.start()),
            place => {
                let gain = self.heated(plain).minus(plain);
                if self.hot_words.ends_phrase(place) {
                    (gain, S::ZERO, self.hot_words.start())
                } else {
                    (gain, path.credit.plus(gain), place)
                }
            }
        };
        let score = path.score.minus(path.guess).plus(plain).plus(gain).plus(self.weights.word);
        state.frames = path.frames;
        let key = state_key(&state.state);
        let node =
            Node { state, key, word, end: self.statistics.frames, score, previous: path.origin, share: 0 };
        let origin = self.record(node)?;
        let has_misfit = !self.language.is_open() && self.has_misfit(path);
        Some(self.begin_word(Path { score, credit, has_misfit, earlier_fit: path.fit, ..*path }, origin, hot))
    }

    /// Adds a node, or merges it with one of this frame that has the same word and future.
    fn record(&mut self, node: Node<S, Context>) -> Option<usize> {
        let nodes = &mut self.trellis.lattice.nodes;
        let same = |other: &Node<S, _>| (other.word, other.key) == (node.word, node.key);
        let Some(index) = nodes[self.first_node..].iter().position(same).map(|at| self.first_node + at)
        else {
            // One place stays free for the end of the utterance.
            return if nodes.room() > 1 { nodes.push(node) } else { None };
        };
        if node.score > nodes[index].score {
            nodes[index] = node;
        }
        Some(index)
    }

    /// Whether less than one part in `parts` of the room for words is free.
    #[inline(always)]
    pub fn is_short(&self, parts: usize) -> bool {
        self.trellis.is_short(parts) || self.new_words.is_short(parts)
    }

    /// Frees the words that no path needs, and if that is too few, their rivals as well.
    #[inline(never)]
    fn collect(&mut self) {
        for among_rivals in [true, false] {
            self.trellis.collect(&self.language, &mut self.paths.list, |path| &mut path.origin, among_rivals);
            self.new_words.compact(|each| {
                let words = self.trellis.lattice.nodes.iter_mut().filter(|node| node.is_word());
                words.filter(|node| node.word >= FIRST_NEW_WORD).for_each(|node| each(&mut node.word));
            });
            if !self.is_short(3) {
                break;
            }
        }
    }

    pub fn leader(&self) -> Option<&Path<S>> {
        self.paths.list.first()
    }

    /// Whether a sentence may end where the best path is.
    pub fn may_end(&self) -> bool {
        let after = |path: &Path<S>| {
            let context = self.trellis.lattice.nodes[usize::from(path.origin)].state;
            if path.spelling.length == 0 {
                return Some(context);
            }
            Some(self.language.advance(&context, self.language.word(path.place)?)?.1)
        };
        self.leader().and_then(after).and_then(|context| self.language.end(&context)).is_some()
    }

    /// Ends the utterance. If no path ends a sentence here, the words that the best has finished stand.
    pub fn finish(&mut self) {
        self.first_node = self.trellis.lattice.nodes.len();
        let mut best: Option<Path<S>> = None;
        for index in 0..self.paths.list.len() {
            let ended = self.end_sentence(&{ self.paths.list[index] });
            best = ended.filter(|ended| best.is_none_or(|best| ended.score > best.score)).or(best);
        }
        let path = best.or(self.leader().copied()).unwrap_or_default();
        let before = self.trellis.lattice.nodes[usize::from(path.origin)];
        let end = Node { word: END, end: self.statistics.frames, previous: path.origin, ..before };
        self.trellis.finish(&self.language, end);
        self.total.add(path.score);
        self.outcome =
            Some(Outcome { is_whole: best.is_some(), fit: path.fit, has_misfit: self.has_misfit(&path) });
    }

    /// Gives every path a node in the last frame, so that all are rivals for the end.
    fn end_sentence(&mut self, path: &Path<S>) -> Option<Path<S>> {
        let path = if path.spelling.length > 0 {
            self.end_word(path)?
        } else {
            let before = self.trellis.lattice.nodes[usize::from(path.origin)];
            let (end, score, previous) = (self.statistics.frames, path.score, path.origin);
            Path {
                origin: self.record(Node { word: FILLER, end, score, previous, ..before })? as u16,
                ..*path
            }
        };
        let end = self.language.end(&self.trellis.lattice.nodes[usize::from(path.origin)].state)?;
        let score = path.score.minus(path.credit).plus(S::from_fixed(end).times(self.weights.language));
        Some(Path { score, ..path })
    }

    /// Byte tokens may spell something that is not UTF-8, which is cut short.
    pub fn text(&self, word: u32) -> &str {
        let bytes =
            if word < FIRST_NEW_WORD { self.language.spelling(word) } else { self.new_words.spelling(word) };
        bytes
            .utf8_chunks()
            .next()
            .map(|chunk| chunk.valid())
            .filter(|text| !text.is_empty())
            .unwrap_or("\u{fffd}")
    }
}
