//! Where words meet. The paths that end a word in one frame are merged before they start the next.

use super::Language;
use super::language::MAX_CHAIN;
use crate::Score;
use crate::workspace::{Arena, Stack};

/// The paths that are in one state of the language, after one phone.
#[derive(Clone, Copy, Default)]
pub struct Junction<S, T> {
    pub state: T,
    pub key: u64,
    pub left: u8,
    /// The junction that it backs off to, which comes earlier, and the score of that.
    parent: Option<(u16, S)>,
}

/// The best path that may go on with one phone.
#[derive(Clone, Copy)]
pub struct Arrival<S> {
    pub score: S,
    pub origin: u16,
}

pub struct Junctions<'w, S, T> {
    pub list: Stack<'w, Junction<S, T>>,
    /// For each junction, an arrival for each phone and then one for a pause.
    arrivals: &'w mut [Arrival<S>],
    width: usize,
    /// The most junctions that finding one may add.
    chain: usize,
}

impl<'w, S: Score, T: Copy + Default> Junctions<'w, S, T> {
    const NOBODY: Arrival<S> = Arrival { score: S::IMPOSSIBLE, origin: 0 };

    pub fn new(arena: &mut Arena<'w>, phones: usize, capacity: usize, chain: usize) -> Self {
        let (capacity, width) = (capacity + 2 * chain, phones + 1);
        Self {
            list: arena.stack(capacity),
            arrivals: arena.take(capacity * width, Self::NOBODY),
            width,
            chain,
        }
    }

    pub fn is_full(&self) -> bool {
        self.list.room() < self.chain
    }

    #[inline(always)]
    pub fn arrivals(&mut self, junction: usize) -> &mut [Arrival<S>] {
        &mut self.arrivals[junction * self.width..][..self.width]
    }

    fn position(&self, key: u64, left: u8) -> Option<usize> {
        self.list.iter().position(|junction| junction.key == key && junction.left == left)
    }

    /// Finds or adds a junction, and those that it backs off to. There must be room.
    pub fn find<L: Language<State = T>>(
        &mut self,
        language: &L,
        state: &T,
        key: u64,
        left: u8,
        weight: S,
    ) -> usize {
        if let Some(index) = self.position(key, left) {
            return index;
        }
        let mut chain = heapless::Vec::<(Junction<S, T>, S), MAX_CHAIN>::new();
        let (mut next, mut parent) = (Junction { state: *state, key, left, parent: None }, None);
        loop {
            let shorter = language.back_off(&next.state);
            let score = shorter.map_or(S::ZERO, |(score, _)| S::from_fixed(score).times(weight));
            let (Ok(()), Some((_, state))) = (chain.push((next, score)), shorter) else { break };
            next = Junction { state, key: language.key(&state), ..next };
            parent = self.position(next.key, left);
            if parent.is_some() {
                break;
            }
        }
        for &(junction, score) in chain.iter().rev() {
            parent =
                self.list.push(Junction { parent: parent.map(|index| (index as u16, score)), ..junction });
            self.arrivals(self.list.len() - 1).fill(Self::NOBODY);
        }
        self.list.len() - 1
    }

    /// Passes a junction's paths on to the one that it backs off to. A pause keeps its whole history.
    #[inline(always)]
    pub fn back_off(&mut self, junction: usize) {
        let Some((parent, weight)) = self.list[junction].parent else { return };
        let (earlier, own) = self.arrivals.split_at_mut(junction * self.width);
        for (target, source) in
            earlier[usize::from(parent) * self.width..].iter_mut().zip(&own[..self.width - 1])
        {
            target.offer(source.score.plus(weight), source.origin);
        }
    }
}

impl<S: Score> Arrival<S> {
    #[inline(always)]
    pub fn offer(&mut self, score: S, origin: u16) {
        self.origin = core::hint::select_unpredictable(score > self.score, origin, self.origin);
        self.score = self.score.higher(score);
    }
}
