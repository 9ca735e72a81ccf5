//! The best distinct word sequences of a lattice, by a best-first walk back from its end.

use super::language::Histories;
use super::lattice::{Lattice, START};
use crate::Score;
use crate::workspace::{Arena, Stack};

/// Steps to allow for each sentence asked for, and in all.
const STEPS_EACH: usize = 512;
const MAX_STEPS: usize = 1 << 14;
const MAX_WAITING: usize = 256;

/// The end of a sentence, from one node on.
#[derive(Clone, Copy, Default)]
struct Step<S> {
    /// How much worse than the best sentence the best one with this end is.
    loss: S,
    /// A hash of its words.
    words: u32,
    node: u16,
    /// The step of the next node. The last has its own.
    next: u16,
}

pub struct Nbest<'w, S> {
    /// Steps yet to be taken, the best last.
    waiting: Stack<'w, Step<S>>,
    taken: Stack<'w, Step<S>>,
    /// For each step taken, a hash of its words and its start.
    seen: Stack<'w, u32>,
    /// The first step of each sentence, the best first.
    sentences: Stack<'w, u16>,
}

impl<'w, S: Score> Nbest<'w, S> {
    pub fn new(arena: &mut Arena<'w>, count: usize) -> Self {
        let steps = if count > 1 { (count * STEPS_EACH + 1024).min(MAX_STEPS) } else { 0 };
        Self {
            waiting: arena.stack(steps.min(MAX_WAITING)),
            taken: arena.stack(steps),
            seen: arena.stack(steps),
            sentences: arena.stack(count),
        }
    }

    pub fn count(&self) -> usize {
        self.sentences.len()
    }

    pub fn clear(&mut self) {
        self.waiting.clear();
        self.taken.clear();
        self.seen.clear();
        self.sentences.clear();
    }

    pub(super) fn find<L: Histories>(&mut self, lattice: &Lattice<S, L::State>, language: &L, last: u16) {
        self.clear();
        self.wait(Step { node: last, ..Step::default() });
        while let Some(mut step) = self.waiting.pop().filter(|_| self.sentences.room() > 0) {
            let node = &lattice.nodes[usize::from(step.node)];
            if node.is_word() {
                step.words = (step.words.rotate_left(13) ^ (node.word + 1)).wrapping_mul(0x9e37_79b9);
            }
            let start = if node.word == START { 0 } else { lattice.start(node) + 1 };
            let mark =
                step.words ^ start.wrapping_mul(0x85eb_ca6b) ^ u32::from(node.word == super::lattice::END);
            if self.seen.contains(&mark) {
                continue;
            }
            let Some(index) = self.taken.push(step) else { return };
            self.seen.push(mark);
            if node.word == START {
                self.sentences.push(index as u16);
                continue;
            }
            for &(node, loss) in lattice.rivals(language, node).iter().rev() {
                self.wait(Step { loss: step.loss.plus(loss), words: step.words, node, next: index as u16 });
            }
        }
    }

    /// Queues a step ahead of those that are no better. A full queue drops its worst.
    fn wait(&mut self, step: Step<S>) {
        let place = self.waiting.partition_point(|other| other.loss >= step.loss);
        if self.waiting.push(step).is_some() {
            self.waiting[place..].rotate_right(1);
        } else if place > 0 {
            self.waiting[..place].rotate_left(1);
            self.waiting[place - 1] = step;
        }
    }

    /// The loss of a sentence, and its nodes in order.
    pub fn sentence(&self, rank: usize) -> Option<(S, impl Iterator<Item = u16> + Clone)> {
        let first = *self.sentences.get(rank)?;
        let step = |index: u16| self.taken[usize::from(index)];
        let steps = core::iter::successors(Some(first), move |&index| (index > 0).then(|| step(index).next));
        Some((step(first).loss, steps.map(move |index| step(index).node)))
    }
}
