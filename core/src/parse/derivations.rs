//! Trees from a chart, best first.
//!
//! A derivation takes the best edge at every step, except at a few where it *deviates*. Each tree offers
//! as candidates the trees that deviate once more, at or after its last deviation, by the next best edge.
//! That reaches every tree once, cycles included, and needs room for only as many candidates as trees.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::layout::{ABSENT, NONE, WORD};
use super::semiring::ParseScore;
use super::sentence::Word;
use super::{Grammar, take};
use crate::score::Total;
use crate::workspace::{Arena, Stack};
use crate::{Error, Fixed, Result, Score};

/// A symbol over some words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Item {
    /// The symbol in normal form.
    pub id: u32,
    /// The first word.
    pub start: u16,
    /// The word after the last.
    pub end: u16,
}

impl Item {
    pub(super) const WORD: u32 = ABSENT - 1;

    #[inline(always)]
    pub(super) fn new(symbol: u16, start: usize, end: usize) -> Self {
        let id = match symbol {
            NONE => ABSENT,
            WORD => Self::WORD,
            _ => symbol.into(),
        };
        Self { id, start: start as u16, end: end as u16 }
    }

    /// Whether it is a symbol, and not a word or a missing child.
    pub fn is_symbol(&self) -> bool {
        self.id < Self::WORD
    }
}

/// One way to make an item.
#[derive(Clone, Copy)]
pub struct Edge<S> {
    /// The rule's score together with its children's.
    pub score: S,
    /// What the rule adds to a tree's score.
    pub own: Fixed,
    /// The rule in normal form.
    pub rule: u32,
    /// Its children.
    pub children: [Item; 2],
}

/// A constituent or a word of a tree. Nodes are listed parents first, from left to right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Node {
    pub(super) label: u32,
    pub(super) rule: u32,
    pub(super) parent: u32,
    pub(super) children: u32,
    pub(super) start: u16,
    pub(super) end: u16,
}

impl Node {
    /// Whether it is a word.
    pub fn is_word(&self) -> bool {
        self.label == ABSENT
    }

    /// The index of its parent, unless it is a root.
    pub fn parent(&self) -> Option<usize> {
        (self.parent != ABSENT).then_some(self.parent as usize)
    }

    /// The number of its children.
    pub fn children(&self) -> usize {
        self.children as usize
    }

    /// The words that it covers.
    pub fn span(&self) -> core::ops::Range<usize> {
        self.start.into()..self.end.into()
    }
}

/// An item that waits to be expanded.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(super) struct Open {
    item: Item,
    parent: u32,
}

/// Visits the edges of an item, and gives its symbol.
pub(super) type Edges<'a, S> = &'a dyn Fn(Item, &mut dyn FnMut(&Edge<S>)) -> usize;

#[derive(Clone, Copy, Default)]
struct Candidate<S> {
    /// How far its score is behind the best tree's.
    behind: S,
    /// The tree whose deviations it shares.
    base: u32,
    /// The step of its last deviation, and which edge it takes there.
    step: u32,
    edge: u32,
}

pub(super) struct Derivations<'w, S> {
    given: Stack<'w, Candidate<S>>,
    queue: Stack<'w, Candidate<S>>,
}

impl<'w, S: ParseScore> Derivations<'w, S> {
    pub fn layout(trees: usize, arena: &mut Arena<'w>) -> Self {
        Self { given: arena.stack(trees), queue: arena.stack(trees) }
    }

    pub fn restart(&mut self) {
        self.given.clear();
        self.queue.clear();
        self.queue.push(Candidate { behind: S::ZERO, base: ABSENT, step: 0, edge: ABSENT });
    }

    /// Writes the next tree under `root` at the start of `free`, and gives its nodes' number and its score.
    pub fn next(
        &mut self,
        grammar: &Grammar,
        edges: Edges<S>,
        root: Item,
        mut free: &mut [u32],
    ) -> Result<Option<(usize, Total)>> {
        let Some(tree) = self.pop().and_then(|candidate| self.given.push(candidate)) else { return Ok(None) };
        let room = free.len() / super::words::<(Node, Open)>(1);
        let mut nodes = Stack::new(take::<Node>(&mut free, room)?);
        let mut open = Stack::new(take::<Open>(&mut free, room)?);
        let (mut score, mut step, mut next) = (Total(0), 0, Some(Open { item: root, parent: ABSENT }));
        while let Some(Open { item, mut parent }) = next {
            let (mut label, mut rule, mut children) = (ABSENT, ABSENT, None);
            if item.is_symbol() {
                let (symbol, edge) = self.choose(edges, item, tree, step).ok_or(Error::Corrupt)?;
                (label, rule, children) = (grammar.label(symbol), edge.rule, Some(edge.children));
                score.add(edge.own);
                step += 1;
            }
            if label != ABSENT || children.is_none() {
                let node = Node { label, rule, parent, children: 0, start: item.start, end: item.end };
                nodes.get_mut(parent as usize).into_iter().for_each(|parent| parent.children += 1);
                parent = nodes.push(node).ok_or(Error::ShortWorkspace)? as u32;
            }
            for &item in children.iter().flatten().rev().filter(|child| child.id != ABSENT) {
                open.push(Open { item, parent }).ok_or(Error::ShortWorkspace)?;
            }
            if step as usize > 4 * room {
                return Err(Error::ShortWorkspace);
            }
            next = open.pop();
        }
        Ok(Some((nodes.len(), score)))
    }

    /// The place of the best candidate, or of the worst. The first of equals counts as the better.
    fn extreme(&self, worst: bool) -> Option<usize> {
        let key = |(_, candidate): &(usize, &Candidate<S>)| {
            if worst { !candidate.behind.rank() } else { candidate.behind.rank() }
        };
        self.queue.iter().enumerate().min_by_key(key).map(|(at, _)| at)
    }

    fn pop(&mut self) -> Option<Candidate<S>> {
        let (at, last) = (self.extreme(false)?, self.queue.pop()?);
        Some(self.queue.get_mut(at).map_or(last, |best| core::mem::replace(best, last)))
    }

    fn offer(&mut self, candidate: Candidate<S>) {
        if self.queue.len() < self.given.room() {
            self.queue.push(candidate);
        } else if let Some(worst) = self.extreme(true).and_then(|at| self.queue.get_mut(at))
            && candidate.behind < worst.behind
        {
            *worst = candidate;
        }
    }

    /// The edge that `tree` takes at `step`. This also offers the tree that takes the next best one.
    fn choose(&mut self, edges: Edges<S>, item: Item, tree: usize, step: u32) -> Option<(usize, Edge<S>)> {
        let own = *self.given.get(tree)?;
        let mut deviations =
            core::iter::successors(Some(&own), |deviation| self.given.get(deviation.base as usize));
        let wanted =
            deviations.find(|deviation| deviation.step == step).map_or(ABSENT, |deviation| deviation.edge);
        let (symbol, taken, edge) = best_edge(edges, item, |number, _| wanted == ABSENT || number == wanted)?;
        if self.given.room() > 0 && step >= own.step {
            let worse = |number: u32, score: S| score < edge.score || score == edge.score && number > taken;
            if let Some((_, number, second)) = best_edge(edges, item, worse) {
                let base = if wanted == ABSENT { tree as u32 } else { own.base };
                self.offer(Candidate {
                    behind: own.behind.plus(edge.score.minus(second.score)),
                    base,
                    step,
                    edge: number,
                });
            }
        }
        Some((symbol, edge))
    }
}

/// Writes a tree with the likeliest tag of each word under the usual root, as [`Derivations::next`] would.
pub(super) fn flat_tree(
    grammar: &Grammar,
    words: &[Word],
    mut free: &mut [u32],
) -> Result<Option<(usize, Total)>> {
    let (length, mut score) = (words.len() as u16, Total(0));
    let mut nodes = Stack::new(take::<Node>(&mut free, 2 * words.len() + 1)?);
    let usual = grammar.rules.get(grammar.header.start as usize).iter().max_by_key(|rule| rule.score.0);
    let label = grammar.label(usual.ok_or(Error::Corrupt)?.left.into());
    nodes.push(Node { label, rule: ABSENT, parent: ABSENT, children: length.into(), start: 0, end: length });
    let prior = |tag: u16| grammar.symbols.get(usize::from(tag)).map_or(Fixed(0), |tag| tag.prior);
    for (start, word) in (0..length).zip(words) {
        let rules = grammar.rules_of_word(word.id).map(|(_, rule)| rule);
        let Some(rule) = rules.max_by_key(|rule| rule.score.plus(prior(rule.parent)).0) else {
            return Ok(None);
        };
        let label = grammar.label(rule.parent.into());
        let tag = Node { label, rule: ABSENT, parent: 0, children: 1, start, end: start + 1 };
        nodes.push(tag);
        nodes.push(Node { label: ABSENT, parent: 2 * u32::from(start) + 1, children: 0, ..tag });
        score.add(rule.score);
    }
    Ok(Some((nodes.len(), score)))
}

/// The item's symbol, and the first of its best `eligible` edges with its number.
fn best_edge<S: ParseScore>(
    edges: Edges<S>,
    item: Item,
    eligible: impl Fn(u32, S) -> bool,
) -> Option<(usize, u32, Edge<S>)> {
    let (mut best, mut number): (Option<(u32, Edge<S>)>, u32) = (None, 0);
    let symbol = edges(item, &mut |edge| {
        if best.is_none_or(|(_, best)| edge.score > best.score) && eligible(number, edge.score) {
            best = Some((number, *edge));
        }
        number += 1;
    });
    best.map(|(number, edge)| (symbol, number, edge))
}
