//! A cache in front of the n-gram model. A search asks the same few questions again and again.

use crate::kernel::Simd;
use crate::lm::{LanguageModel, MAX_ORDER, State};
use crate::workspace::Arena;
use crate::{Error, Result, Score};

#[derive(Clone, Copy)]
struct Answer<S> {
    /// A state's id above a word.
    question: u64,
    score: S,
    next: u32,
}

/// Where a phrase has got to: a state, and its id, which is the same for equal states only.
#[derive(Clone, Copy, Default)]
pub struct Context {
    pub id: u32,
    pub state: State,
}

/// A [`Context`] that is still in the cache, valid until the next question.
#[derive(Clone, Copy)]
pub struct Cached {
    pub id: u32,
    slot: usize,
}

impl Cached {
    /// Stands for `context` itself.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn of(context: &Context) -> Self {
        Self { id: context.id, slot: usize::MAX }
    }
}

pub struct Memo<'w, S> {
    answers: &'w mut [Answer<S>],
    /// Kept apart, because a run of hits needs only the ids.
    states: &'w mut [State],
    /// What to add to a node of each order to tell it from those of other orders.
    first_ids: [u32; MAX_ORDER],
    pub weight: S,
}

impl<'w, S: Score> Memo<'w, S> {
    pub fn new(arena: &mut Arena<'w>, slots: usize, weight: S) -> Self {
        let answers = arena.take(slots, Answer { question: u64::MAX, score: S::ZERO, next: 0 });
        Self { answers, states: arena.take(slots, State::default()), first_ids: [0; MAX_ORDER], weight }
    }

    pub fn number_states(&mut self, lm: &LanguageModel) -> Result<()> {
        let mut next = 0u32;
        for (first, table) in self.first_ids.iter_mut().zip(lm.tables()) {
            *first = next;
            let nodes = table.lines.as_flattened().len().max(lm.vocabulary().len() + 1);
            next = u32::try_from(nodes)
                .ok()
                .and_then(|nodes| next.checked_add(nodes))
                .ok_or(Error::PastLimit)?;
        }
        Ok(())
    }

    /// The longest context determines the shorter ones.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn context(&self, state: State) -> Context {
        let ids = state
            .nodes
            .iter()
            .zip(&self.first_ids)
            .map(|(&node, first)| if node == 0 { 0 } else { first.wrapping_add(node) });
        Context { id: ids.fold(0, u32::max), state }
    }

    /// The context that `at` stands for, where `origin` is the one that its phrase started from.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn resolve(&self, at: Cached, origin: &Context) -> Context {
        Context { id: at.id, state: *self.states.get(at.slot).unwrap_or(&origin.state) }
    }

    /// The weighted score of `word`, which moves `at` past it.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn advance<V: Simd>(
        &mut self,
        simd: V,
        lm: &LanguageModel,
        at: &mut Cached,
        origin: &Context,
        word: u32,
    ) -> S {
        let question = u64::from(at.id) << 32 | u64::from(word);
        let hash = (at.id.wrapping_mul(0x9e37_79b1) ^ word).wrapping_mul(0x85eb_ca6b);
        let slot = ((u64::from(hash) * self.answers.len() as u64) >> 32) as usize;
        if self.answers[slot].question != question {
            let state = self.states.get(at.slot).unwrap_or(&origin.state);
            self.states[slot] = *state;
            self.ask(simd, lm, slot, question);
        }
        *at = Cached { id: self.answers[slot].next, slot };
        self.answers[slot].score
    }

    /// Out of line, so that the code of a lookup is there once.
    #[inline(never)]
    fn ask<V: Simd>(&mut self, simd: V, lm: &LanguageModel, slot: usize, question: u64) {
        simd.vectorize(
            #[cfg_attr(not(target_os = "none"), inline(always))]
            || {
                let score = lm.advance_with::<S, V>(simd, &mut self.states[slot], question as u32).score;
                let next = self.context(self.states[slot]).id;
                self.answers[slot] = Answer { question, score: score.times(self.weight), next };
            },
        );
    }
}
