//! The phrases that survived the search, and the best distinct paths through them.
//!
//! N-best lists follow Huang and Chiang (2005): each node makes its next best derivation only when
//! asked. A node drops a derivation that repeats an earlier one's words, so the many segmentations of one
//! translation cost little.

use super::layout::NONE;
use super::{Config, MAX_PIECE_WORDS};
use crate::Score;
use crate::workspace::{Arena, Stack};

/// A phrase that extends a partial translation.
#[derive(Clone, Copy, Default)]
pub struct Arc<S> {
    /// The score of the best translation that ends with it.
    pub score: S,
    /// The node before it, or [`NONE`]. A node is known by its best arc, which its other arcs follow.
    pub from: u32,
    pub choice: u32,
}

/// What N-best lists need to know of each arc.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// The last derivation of `from` that this arc has extended.
    used: u32,
    exhausted: bool,
    /// For a node: how many arcs it has, and its best derivation.
    arcs: u32,
    first: u32,
}

/// One way to reach a node.
#[derive(Clone, Copy, Default)]
struct Derivation<S> {
    score: S,
    arc: u32,
    before: u32,
    /// The node's next best.
    next: u32,
    words: u64,
}

/// The choices of a translation, in order.
pub type Path = heapless::Vec<u32, MAX_PIECE_WORDS>;

pub struct Lattice<'w, S> {
    arcs: Stack<'w, Arc<S>>,
    progress: Stack<'w, Progress>,
    derivations: Stack<'w, Derivation<S>>,
    arcs_per_word: usize,
}

impl<'w, S: Score> Lattice<'w, S> {
    pub fn arcs_per_word(config: &Config) -> usize {
        if config.nbest > 1 { 4 * config.beam + config.nbest.max(32) } else { config.beam }
    }

    pub fn new(arena: &mut Arena<'w>, config: &Config) -> Self {
        let arcs_per_word = Self::arcs_per_word(config);
        let lists = usize::from(config.nbest > 1);
        Self {
            arcs: arena.stack(arcs_per_word * config.piece_words),
            progress: arena.stack(lists * arcs_per_word * config.piece_words),
            derivations: arena.stack(lists * (config.nbest + 16) * (config.piece_words + 16)),
            arcs_per_word,
        }
    }

    pub fn clear(&mut self) {
        self.arcs.clear();
        self.progress.clear();
        self.derivations.clear();
    }

    /// How many arcs may be added for one number of covered words.
    pub fn quota(&self) -> usize {
        self.arcs_per_word
    }

    #[inline]
    pub fn add_node(&mut self, best: Arc<S>, others: impl Iterator<Item = Arc<S>>) -> u32 {
        let node = self.arcs.len();
        for arc in [best].into_iter().chain(others) {
            self.arcs.push(arc);
            self.progress.push(Progress { used: NONE, exhausted: false, arcs: 0, first: NONE });
        }
        if let Some(progress) = self.progress.get_mut(node) {
            progress.arcs = (self.arcs.len() - node) as u32;
        }
        node as u32
    }

    /// The best path to a node, and its score.
    pub fn best_path(&self, node: u32) -> (Path, S) {
        let last = self.arcs.get(node as usize);
        let arcs = core::iter::successors(last, |arc| self.arcs.get(arc.from as usize));
        (in_order(arcs.map(|arc| arc.choice)), last.map_or(S::ZERO, |arc| arc.score))
    }

    /// The path and the score of a derivation.
    pub fn path(&self, derivation: u32) -> (Path, S) {
        let last = self.derivations.get(derivation as usize);
        let steps = core::iter::successors(last, |step| self.derivations.get(step.before as usize));
        (
            in_order(steps.map(|step| self.arcs[step.arc as usize].choice)),
            last.map_or(S::ZERO, |step| step.score),
        )
    }

    /// The best derivation of `node` after `previous`, or its very best for [`NONE`]. `hash` adds the
    /// words of a choice to a hash of those before. The recursion is no deeper than a piece is long.
    pub fn next_derivation(
        &mut self,
        node: u32,
        previous: u32,
        hash: &impl Fn(u64, u32) -> u64,
    ) -> Option<u32> {
        let first = self.progress.get(node as usize)?.first;
        let known = self.derivations.get(previous as usize).map_or(first, |previous| previous.next);
        if known != NONE {
            return Some(known);
        }
        loop {
            let (arc, score) = self.best_unused(node, hash)?;
            let Arc { from, choice, .. } = self.arcs[arc];
            let before =
                if from == NONE { NONE } else { self.next_derivation(from, self.progress[arc].used, hash)? };
            (self.progress[arc].used, self.progress[arc].exhausted) = (before, from == NONE);
            let words = hash(self.derivations.get(before as usize).map_or(0, |before| before.words), choice);
            let earlier = self.derivations.get(first as usize);
            if core::iter::successors(earlier, |old| self.derivations.get(old.next as usize))
                .any(|old| old.words == words)
            {
                continue;
            }
            let new =
                self.derivations.push(Derivation { score, arc: arc as u32, before, next: NONE, words })?
                    as u32;
            *self
                .derivations
                .get_mut(previous as usize)
                .map_or(&mut self.progress[node as usize].first, |old| &mut old.next) = new;
            return Some(new);
        }
    }

    /// The arc of a node whose next derivation scores highest, with that score.
    fn best_unused(&mut self, node: u32, hash: &impl Fn(u64, u32) -> u64) -> Option<(usize, S)> {
        let mut best = None;
        for arc in (node as usize..).take(self.progress[node as usize].arcs as usize) {
            let (Arc { mut score, from, .. }, Progress { used, exhausted, .. }) =
                (self.arcs[arc], self.progress[arc]);
            if exhausted {
                continue;
            }
            if used != NONE {
                let Some(next) = self.next_derivation(from, used, hash) else {
                    self.progress[arc].exhausted = true;
                    continue;
                };
                score =
                    score.minus(self.arcs[from as usize].score.minus(self.derivations[next as usize].score));
            }
            if best.is_none_or(|(_, best)| score > best) {
                best = Some((arc, score));
            }
        }
        best
    }
}

fn in_order(backwards: impl Iterator<Item = u32>) -> Path {
    let mut path = Path::new();
    backwards.take(MAX_PIECE_WORDS).for_each(|choice| _ = path.push(choice));
    path.reverse();
    path
}
