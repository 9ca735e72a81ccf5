//! The languages that a recogniser searches: an n-gram model, or one known transcript.

use core::ops::Range;

use super::SpeechModel;
use super::lexicon::Lexicon;
use super::lookahead::Lookahead;
use super::search::Language;
use crate::lm::{self, LanguageModel, State};
use crate::workspace::Stack;
use crate::{Fixed, Score};

/// Any words, as likely as an n-gram model makes them.
#[derive(Clone, Copy)]
pub struct Dictation<'m> {
    ngrams: LanguageModel<'m>,
    lookahead: Lookahead<'m>,
}

impl<'m> Dictation<'m> {
    /// The language of a model.
    pub fn new(model: &SpeechModel<'m>) -> Self {
        Self { ngrams: model.ngrams, lookahead: model.lookahead }
    }
}

/// The number of words that a state remembers.
fn length(state: &State) -> usize {
    state.nodes.iter().rposition(|&node| node != 0).map_or(0, |last| last + 1)
}

/// The key of an n-gram state. It is part of the format.
pub fn state_key(state: &State) -> u64 {
    state.nodes.as_chunks::<2>().0.iter().fold(1, |key: u64, &[low, high]| {
        let product = (key ^ (u64::from(high) << 32 | u64::from(low))).wrapping_mul(0xd6e8_feb8_6659_fd93);
        product ^ product >> 29
    })
}

impl Language for Dictation<'_> {
    type State = State;

    fn start(&self) -> State {
        self.ngrams.begin()
    }

    fn key(&self, state: &State) -> u64 {
        state_key(state)
    }

    fn entries(&self) -> &[u32] {
        self.lookahead.entries
    }

    fn successors(&self, state: &State) -> Range<u32> {
        self.lookahead.list(state_key(state))
    }

    fn back_off(&self, state: &State) -> Option<(Fixed, State)> {
        let (length, mut shorter) = (length(state), *state);
        shorter.nodes[length.checked_sub(1)?] = 0;
        Some((self.ngrams.backoff(state, length), shorter))
    }

    fn advance(&self, state: &State, word: u32) -> Option<(Fixed, State)> {
        let mut next = *state;
        Some((self.ngrams.advance(&mut next, word).score, next))
    }

    fn end(&self, state: &State) -> Option<Fixed> {
        self.advance(state, lm::END).map(|(score, _)| score)
    }

    fn is_open(&self) -> bool {
        true
    }
}

/// Dictation, or while `aligning`, just the words of `transcript`. A state is then a position in it.
pub struct Task<'w> {
    pub dictation: Dictation<'w>,
    pub lexicon: Lexicon<'w>,
    pub transcript: Stack<'w, u32>,
    pub aligning: bool,
}

impl Task<'_> {
    fn expected(&self, state: &State) -> Option<u32> {
        self.transcript.get(state.nodes[0] as usize).copied()
    }
}

impl Language for Task<'_> {
    type State = State;

    fn start(&self) -> State {
        if self.aligning { State::default() } else { self.dictation.start() }
    }

    fn key(&self, state: &State) -> u64 {
        state_key(state)
    }

    fn entries(&self) -> &[u32] {
        if self.aligning { self.lexicon.links } else { self.dictation.entries() }
    }

    fn successors(&self, state: &State) -> Range<u32> {
        if !self.aligning {
            return self.dictation.successors(state);
        }
        self.expected(state).map_or(0..0, |word| self.lexicon.entries(word))
    }

    fn back_off(&self, state: &State) -> Option<(Fixed, State)> {
        if self.aligning { None } else { self.dictation.back_off(state) }
    }

    fn advance(&self, state: &State, word: u32) -> Option<(Fixed, State)> {
        if !self.aligning {
            return self.dictation.advance(state, word);
        }
        let mut next = *state;
        next.nodes[0] += 1;
        (self.expected(state) == Some(word)).then_some((Fixed::ZERO, next))
    }

    fn end(&self, state: &State) -> Option<Fixed> {
        if self.aligning {
            self.expected(state).is_none().then_some(Fixed::ZERO)
        } else {
            self.dictation.end(state)
        }
    }

    fn is_open(&self) -> bool {
        !self.aligning
    }
}
