//! A lattice with the sentences that are read from it.

use super::language::Histories;
use super::lattice::{CERTAIN, Lattice, Node};
use super::nbest::Nbest;
use crate::score::Total;
use crate::workspace::{Arena, Stack};
use crate::{Fixed, Score};

pub(in crate::speech) struct Trellis<'w, S, T> {
    pub lattice: Lattice<'w, S, T>,
    nbest: Nbest<'w, S>,
    /// The words of the best sentence, in order.
    best_words: Stack<'w, u16>,
}

impl<'w, S: Score, T: Copy + Default> Trellis<'w, S, T> {
    pub fn new(arena: &mut Arena<'w>, nodes: usize, nbest: usize, language_weight: Fixed) -> Self {
        Self {
            lattice: Lattice::new(arena, nodes, language_weight),
            nbest: Nbest::new(arena, nbest),
            best_words: arena.stack(nodes),
        }
    }

    pub fn clear(&mut self) {
        self.lattice.nodes.clear();
        self.nbest.clear();
        self.best_words.clear();
    }

    /// Whether less than one part in `parts` of the nodes is free.
    #[inline(always)]
    pub fn is_short(&self, parts: usize) -> bool {
        self.lattice.nodes.room() < self.lattice.nodes.capacity() / parts
    }

    /// Frees the nodes that none of `paths` needs, as an ancestor or, if asked, as a rival of one.
    pub fn collect<P>(
        &mut self,
        language: &impl Histories<State = T>,
        paths: &mut [P],
        origin: impl Fn(&mut P) -> &mut u16,
        among_rivals: bool,
    ) {
        self.best_words.clear();
        self.lattice.clear_shares();
        paths.iter_mut().for_each(|path| self.lattice.add_share(*origin(path), CERTAIN / 256));
        self.lattice.spread(language, among_rivals);
        self.lattice.compact(paths.iter_mut().map(origin));
    }

    /// Makes the words up to a node sentence zero.
    pub fn note_words(&mut self, last: u16) {
        self.best_words.clear();
        let indexes = core::iter::once(last).chain(self.lattice.path(last).map(|node| node.previous));
        for (index, node) in indexes.zip(self.lattice.path(last)) {
            if node.is_word() {
                self.best_words.push(index);
            }
        }
        self.best_words.reverse();
    }

    /// Adds the node that ends the utterance, finds the sentences and confidences, and gives the last node.
    pub fn finish(&mut self, language: &impl Histories<State = T>, end: Node<S, T>) -> u16 {
        let last = self.lattice.nodes.push(end).map_or(end.previous, |index| index as u16);
        self.lattice.clear_shares();
        self.lattice.add_share(last, CERTAIN);
        self.lattice.spread(language, true);
        self.nbest.find(&self.lattice, language, last);
        self.note_words(last);
        last
    }

    pub fn sentences(&self) -> usize {
        self.nbest.count().max(1)
    }

    /// The score of a sentence, given that of the best. Those after the first are estimates.
    pub fn score(&self, mut best: Total, rank: usize) -> Total {
        best.add(S::ZERO.minus(self.nbest.sentence(rank).map_or(S::ZERO, |(loss, _)| loss)));
        best
    }

    /// The words of a sentence.
    pub fn nodes(&self, rank: usize) -> impl Iterator<Item = &Node<S, T>> {
        let best = if rank == 0 { &self.best_words[..] } else { &[] };
        let other = self.nbest.sentence(rank).filter(|_| rank > 0).into_iter().flat_map(|(_, nodes)| nodes);
        let nodes = best.iter().copied().chain(other).map(|index| &self.lattice.nodes[usize::from(index)]);
        nodes.filter(|node| node.is_word())
    }
}
