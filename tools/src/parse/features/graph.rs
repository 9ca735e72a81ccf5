//! Feature structures as graphs, and their unification.

use anyhow::{Result, ensure};
use dunnock_core::parse::layout::Kind;
use hashbrown::HashMap;

use crate::parse::Term;
use crate::parse::scanner::MAX_DEPTH;
use crate::parse::term::{SHARED, UNKNOWN};
use crate::words::Words;

/// The kind of a node that has become the node numbered `text`.
const FORWARD: u32 = u32::MAX;
const MAX_NODES: usize = 10_000;
const UNBOUNDED: &str =
    "features grow without bound; only those that no rule tests, such as SEM, may do that";

#[derive(Clone, PartialEq, Eq, Hash)]
struct Node {
    kind: u32,
    text: u32,
    /// Each edge's name or position, and its target.
    edges: Vec<(u32, usize)>,
}

/// Some structures that may share parts. After [`extract`](Self::extract), equal graphs compare equal.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Graph {
    nodes: Vec<Node>,
    pub roots: Vec<usize>,
}

impl Graph {
    /// The graph of `terms`, in which a variable means the same throughout.
    pub fn new(terms: &[Term], names: &mut Words) -> Self {
        let (mut graph, mut variables) = (Self::default(), HashMap::new());
        graph.roots = terms.iter().map(|term| graph.add(term, names, &mut variables)).collect();
        graph
    }

    fn push(&mut self, kind: u32, text: u32, edges: Vec<(u32, usize)>) -> usize {
        self.nodes.push(Node { kind, text, edges });
        self.nodes.len() - 1
    }

    fn add<'t>(
        &mut self,
        term: &'t Term,
        names: &mut Words,
        variables: &mut HashMap<&'t str, usize>,
    ) -> usize {
        if matches!(term.kind, UNKNOWN | SHARED) {
            let variable = *variables.entry(&term.text).or_insert_with(|| self.push(UNKNOWN, 0, Vec::new()));
            for value in &term.arguments {
                let value = self.add(value, names, variables);
                self.unify(variable, value);
            }
            return variable;
        }
        let mut edges: Vec<(u32, usize)> = match term.kind {
            Kind::RECORD => term
                .fields()
                .map(|(name, value)| (names.add(name), self.add(value, names, variables)))
                .collect(),
            _ => (0..)
                .zip(term.arguments.iter().map(|argument| self.add(argument, names, variables)))
                .collect(),
        };
        edges.sort_unstable();
        self.push(term.kind, names.add(&term.text), edges)
    }

    fn find(&self, mut node: usize) -> usize {
        while self.nodes[node].kind == FORWARD {
            node = self.nodes[node].text as usize;
        }
        node
    }

    fn unify(&mut self, first: usize, second: usize) -> bool {
        let mut pairs = vec![(first, second)];
        while let Some((first, second)) = pairs.pop() {
            let (first, second) = (self.find(first), self.find(second));
            let (kept, gone) =
                if self.nodes[first].kind == UNKNOWN { (second, first) } else { (first, second) };
            if kept == gone {
                continue;
            }
            let gone = std::mem::replace(
                &mut self.nodes[gone],
                Node { kind: FORWARD, text: kept as u32, edges: Vec::new() },
            );
            let kept = &mut self.nodes[kept];
            let alike = (kept.kind, kept.text) == (gone.kind, gone.text)
                && (kept.kind == Kind::RECORD || kept.edges.len() == gone.edges.len());
            if !alike && gone.kind != UNKNOWN {
                return false;
            }
            for (name, target) in gone.edges {
                match kept.edges.binary_search_by_key(&name, |edge| edge.0) {
                    Ok(at) => pairs.push((kept.edges[at].1, target)),
                    Err(at) => kept.edges.insert(at, (name, target)),
                }
            }
        }
        true
    }

    /// Unifies the last root with `other`'s only one, and gives the graph of the other roots.
    pub fn consume(&self, other: &Self) -> Result<Option<Self>> {
        let (mut both, offset) = (self.clone(), self.nodes.len());
        both.nodes.extend(other.nodes.iter().cloned());
        both.nodes[offset..].iter_mut().flat_map(|node| &mut node.edges).for_each(|edge| edge.1 += offset);
        let unified = both.roots.pop().is_some_and(|last| both.unify(last, other.roots[0] + offset));
        unified.then(|| both.extract(&both.roots)).transpose()
    }

    /// The only root, with just the features that `wanted` accepts.
    pub fn project(&self, wanted: impl Fn(u32) -> bool) -> Result<Self> {
        let mut graph = self.clone();
        graph.nodes[self.roots[0]].edges.retain(|edge| wanted(edge.0));
        graph.extract(&graph.roots)
    }

    /// What can be reached from `roots`, numbered in the order in which it is reached.
    pub fn extract(&self, roots: &[usize]) -> Result<Self> {
        let (mut graph, mut copies) = (Self::default(), vec![None; self.nodes.len()]);
        graph.roots =
            roots.iter().map(|&root| self.copy(root, &mut graph, &mut copies, 0)).collect::<Result<_>>()?;
        Ok(graph)
    }

    fn copy(
        &self,
        node: usize,
        graph: &mut Self,
        copies: &mut [Option<usize>],
        depth: usize,
    ) -> Result<usize> {
        let at = self.find(node);
        let node = &self.nodes[at];
        // Whether two equal atoms are one node makes no difference.
        if let Some(copy) = copies[at].filter(|_| node.kind == UNKNOWN || node.kind == Kind::RECORD) {
            return Ok(copy);
        }
        ensure!(depth <= 2 * MAX_DEPTH && graph.nodes.len() < MAX_NODES, UNBOUNDED);
        let copy = *copies[at].insert(graph.push(node.kind, node.text, Vec::new()));
        for &(name, target) in &node.edges {
            let target = self.copy(target, graph, copies, depth + 1)?;
            graph.nodes[copy].edges.push((name, target));
        }
        Ok(copy)
    }

    /// A root of an extracted graph as a term.
    pub fn term(&self, root: usize, names: &Words) -> Result<Term> {
        self.term_at(self.roots[root], names, 0, &mut 0)
    }

    fn term_at(&self, node: usize, names: &Words, depth: usize, size: &mut usize) -> Result<Term> {
        *size += 1;
        ensure!(depth <= 2 * MAX_DEPTH && *size < MAX_NODES, UNBOUNDED);
        let Node { kind, text, edges } = &self.nodes[node];
        let values = edges
            .iter()
            .map(|edge| self.term_at(edge.1, names, depth + 1, size))
            .collect::<Result<Vec<_>>>()?;
        Ok(match *kind {
            UNKNOWN => Term::new(UNKNOWN, "?x", values),
            Kind::RECORD => Term::record(edges.iter().map(|edge| names.word(edge.0)).zip(values)),
            kind => Term::new(kind, names.word(*text), values),
        })
    }
}
