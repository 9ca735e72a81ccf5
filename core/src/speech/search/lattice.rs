//! The words that paths have finished, and how likely each is given all the others.
//!
//! A node records only its best predecessor. Any other node that ends in the same frame is a rival for
//! that role, at a loss that its own score and the language give.

use core::ops::Range;

use super::language::Histories;
use crate::workspace::{Arena, Stack};
use crate::{Fixed, Score};

/// The word of a node that is silence or noise.
pub const FILLER: u32 = u32::MAX;
/// The word of a node that ends the sentence.
pub const END: u32 = u32::MAX - 1;
/// The word of a node that starts it, and has no predecessor.
pub const START: u32 = u32::MAX - 2;
/// A probability of one.
pub const CERTAIN: u32 = 1 << 15;
/// A rival this many times the language weight behind has no share worth following.
const RIVAL_BEAM: i32 = 8;
/// A node with less probability than this passes it to its best predecessor alone.
const LEAST_SHARED: u32 = CERTAIN / 1000;
/// The most rivals that share a node's probability.
const MAX_RIVALS: usize = 16;

/// A finished word.
#[derive(Clone, Copy, Default)]
pub struct Node<S, T> {
    /// The language's state after it, and that state's key.
    pub state: T,
    pub key: u64,
    pub word: u32,
    /// The frame after its last. Nodes are in this order.
    pub end: u32,
    /// The score of the best path through it, comparable only with others of the same frame.
    pub score: S,
    pub previous: u16,
    /// Its probability, and during collection its new index.
    pub share: u16,
}

impl<S, T> Node<S, T> {
    pub fn is_word(&self) -> bool {
        self.word < START
    }
}

/// A possible predecessor, and how much worse it is than the best.
pub type Rivals<S> = heapless::Vec<(u16, S), MAX_RIVALS>;

pub struct Lattice<'w, S, T> {
    pub nodes: Stack<'w, Node<S, T>>,
    /// The language weight, and its reciprocal, which turns a score into the logarithm of a probability.
    weight: S,
    flatten: S,
}

impl<'w, S: Score, T: Copy + Default> Lattice<'w, S, T> {
    pub fn new(arena: &mut Arena<'w>, capacity: usize, weight: Fixed) -> Self {
        let flatten = Fixed((i64::from(Fixed::ONE.0).pow(2) / i64::from(weight.max(Fixed::ONE).0)) as i32);
        Self { nodes: arena.stack(capacity), weight: S::from_fixed(weight), flatten: S::from_fixed(flatten) }
    }

    /// A node and those before it, the last first.
    pub fn path(&self, last: u16) -> impl Iterator<Item = &Node<S, T>> {
        let before =
            |node: &&Node<S, T>| (node.word != START).then(|| &self.nodes[usize::from(node.previous)]);
        core::iter::successors(self.nodes.get(usize::from(last)), before)
    }

    /// The frame at which a node starts.
    pub fn start(&self, node: &Node<S, T>) -> u32 {
        self.nodes[usize::from(node.previous)].end
    }

    fn same_frame(&self, index: usize) -> Range<usize> {
        let same = |node: &&Node<S, T>| node.end == self.nodes[index].end && node.word != END;
        index - self.nodes[..index].iter().rev().take_while(same).count()
            ..index + self.nodes[index..].iter().take_while(same).count()
    }

    /// The predecessors that a node might have, its own first.
    pub(super) fn rivals<L: Histories<State = T>>(&self, language: &L, node: &Node<S, T>) -> Rivals<S> {
        let own = &self.nodes[usize::from(node.previous)];
        let through = |before: &Node<S, T>| {
            let score = match node.word {
                _ if !language.is_open() && node.word != END => (before.key == own.key).then_some(Fixed(0)),
                FILLER => Some(Fixed(0)),
                END => language.end(&before.state),
                word => language.advance(&before.state, word).map(|(score, _)| score),
            };
            score.map(|score| before.score.plus(S::from_fixed(score).times(self.weight)))
        };
        let mut rivals = Rivals::from_iter([(node.previous, S::ZERO)]);
        let Some(best) = through(own) else { return rivals };
        let beam = self.weight.higher(S::from_fixed(Fixed::ONE)).times_count(RIVAL_BEAM);
        for index in
            self.same_frame(node.previous.into()).filter(|&index| index != usize::from(node.previous))
        {
            let Some(loss) = through(&self.nodes[index]).map(|score| best.minus(score)) else { continue };
            // A rival can look better only because its last phone was matched to another neighbour.
            let loss = loss.higher(S::from_fixed(Fixed(Fixed::ONE.0 / 16)));
            let place = rivals.partition_point(|rival| rival.1 <= loss);
            if loss < beam && place < MAX_RIVALS {
                rivals.truncate(MAX_RIVALS - 1);
                let _ = rivals.insert(place, (index as u16, loss));
            }
        }
        rivals
    }

    /// Passes each node's share back to its predecessors, among `rivals` too if asked.
    pub(super) fn spread<L: Histories<State = T>>(&mut self, language: &L, among_rivals: bool) {
        for index in (0..self.nodes.len()).rev() {
            let node = self.nodes[index];
            let mut left = u32::from(node.share);
            if left == 0 || node.word == START {
                continue;
            }
            if among_rivals && left >= LEAST_SHARED {
                let rivals = self.rivals(language, &node);
                let flatten = self.flatten;
                let odds = |loss: S| exp_negative(loss.times(flatten).to_fixed());
                let total: u32 = rivals.iter().map(|rival| odds(rival.1)).sum();
                for &(rival, loss) in &rivals[1..] {
                    let share = u32::from(node.share) * odds(loss) / total;
                    self.add_share(rival, share);
                    left -= share;
                }
            }
            self.add_share(node.previous, left);
        }
    }

    pub fn add_share(&mut self, node: u16, share: u32) {
        let node = &mut self.nodes[usize::from(node)];
        node.share = (u32::from(node.share) + share).min(CERTAIN) as u16;
    }

    pub fn clear_shares(&mut self) {
        self.nodes.iter_mut().for_each(|node| node.share = 0);
    }

    /// The probability that a node's word is being said at the node's middle, whatever its exact times.
    pub fn confidence(&self, node: &Node<S, T>) -> Fixed {
        let middle = self.start(node).midpoint(node.end);
        let later = &self.nodes[self.nodes.partition_point(|other| other.end <= middle)..];
        let near = later.iter().take_while(|other| other.end <= node.end + (node.end - middle));
        let same = near.filter(|other| other.word == node.word && self.start(other) <= middle);
        let share = same.map(|other| u32::from(other.share)).sum::<u32>().min(CERTAIN);
        Fixed((share * (Fixed::ONE.0 as u32 / CERTAIN)) as i32)
    }

    /// Drops the nodes that have no share, and renumbers `origins`, which must all have one.
    pub fn compact<'a>(&mut self, origins: impl Iterator<Item = &'a mut u16>) {
        let mut kept = 0;
        for index in 0..self.nodes.len() {
            let node = self.nodes[index];
            self.nodes[index].share = if node.share > 0 { kept } else { u16::MAX };
            self.nodes[index].previous =
                if node.word == START { kept } else { self.nodes[usize::from(node.previous)].share };
            kept += u16::from(node.share > 0);
        }
        origins.for_each(|origin| *origin = self.nodes[usize::from(*origin)].share);
        for index in 0..self.nodes.len() {
            let node = self.nodes[index];
            if node.share != u16::MAX {
                self.nodes[usize::from(node.share)] = node;
            }
        }
        self.nodes.truncate(kept.into());
    }
}

/// e<sup>-x</sup> in units of [`CERTAIN`], within a percent.
fn exp_negative(x: Fixed) -> u32 {
    const LOG2_E: Fixed = Fixed(94548);
    let power = x.times(LOG2_E).0.max(0) as u32;
    let fraction = (power & 0xffff) >> 1;
    // A parabola through 2^-f at 0, 1/2 and 1.
    let mantissa = CERTAIN - ((fraction * (22006 - ((fraction * 5622) >> 15))) >> 15);
    mantissa.checked_shr(power >> 16).unwrap_or(0)
}
