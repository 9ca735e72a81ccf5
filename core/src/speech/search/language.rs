//! What the search needs to know of sounds and of sentences.

use core::ops::Range;

use crate::Fixed;

/// The acoustic scores of one frame, from Gaussian mixtures or from anywhere else.
pub trait Acoustics<S> {
    /// The log-likelihood of a senone, less about that of the frame's best. Pruning assumes at most zero.
    fn score(&mut self, senone: u16) -> S;
}

impl<S: crate::Score> Acoustics<S> for &[S] {
    #[inline(always)]
    fn score(&mut self, senone: u16) -> S {
        self.get(usize::from(senone)).copied().unwrap_or(S::ZERO)
    }
}

/// Which words may follow which: a weighted automaton whose states may back off to others.
///
/// Scores are natural logarithms, and words are numbered as in the lexicon.
pub trait Language {
    /// All that matters of the words so far.
    type State: Copy + Default;

    /// The state at the start of a sentence.
    fn start(&self) -> Self::State;
    /// A well-mixed hash. States with the same key count as the same.
    fn key(&self, state: &Self::State) -> u64;
    /// The lists of all states, as [`entry`](crate::speech::lexicon::entry) makes them.
    fn entries(&self) -> &[u32];
    /// Which of those are the words that the state itself lists.
    fn successors(&self, state: &Self::State) -> Range<u32>;
    /// The state that lists the other words, and the score of going there.
    fn back_off(&self, state: &Self::State) -> Option<(Fixed, Self::State)>;
    /// The score of a word, with any backing off, and the state after it.
    fn advance(&self, state: &Self::State, word: u32) -> Option<(Fixed, Self::State)>;
    /// The score of ending the sentence here.
    fn end(&self, state: &Self::State) -> Option<Fixed>;
    /// Whether any words that can follow one state can follow every other.
    fn is_open(&self) -> bool;
    /// The most states in any chain of backing off, up to 8.
    fn longest_chain(&self) -> usize {
        MAX_CHAIN
    }
}

/// The part of a [`Language`] that a lattice needs.
pub(in crate::speech) trait Histories {
    type State: Copy + Default;

    fn advance(&self, state: &Self::State, word: u32) -> Option<(Fixed, Self::State)>;
    fn end(&self, state: &Self::State) -> Option<Fixed>;
    fn is_open(&self) -> bool;
}

impl<L: Language> Histories for L {
    type State = L::State;

    fn advance(&self, state: &L::State, word: u32) -> Option<(Fixed, L::State)> {
        Language::advance(self, state, word)
    }

    fn end(&self, state: &L::State) -> Option<Fixed> {
        Language::end(self, state)
    }

    fn is_open(&self) -> bool {
        Language::is_open(self)
    }
}

/// The most states in a chain of backing off.
pub(super) const MAX_CHAIN: usize = 8;

/// Backs off from `state` to the state with `key`, and gives the score of getting there.
pub(super) fn back_off_to<L: Language>(language: &L, mut state: L::State, key: u64) -> (Fixed, L::State) {
    let mut score = Fixed(0);
    for _ in 1..MAX_CHAIN {
        if language.key(&state) == key {
            break;
        }
        let Some((weight, shorter)) = language.back_off(&state) else { break };
        (score, state) = (crate::Score::plus(score, weight), shorter);
    }
    (score, state)
}
