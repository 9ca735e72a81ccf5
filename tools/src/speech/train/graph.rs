//! The HMM of one transcript: each pronunciation of each word, with optional silence around it.

use dunnock_core::hmm::Transition;

use crate::speech::AcousticModel;
use crate::speech::acoustic::{Position, Triphone};

/// The probability of a pause between two words, and at either end.
const INNER_PAUSE: f32 = 0.3;
const OUTER_PAUSE: f32 = 0.7;

/// What a state of the HMM stands for.
#[derive(Clone, Copy)]
pub struct State {
    pub phone: Triphone,
    /// Its place in the phone.
    pub index: usize,
    pub senone: u16,
    pub matrix: u16,
}

#[derive(Default)]
pub struct Graph {
    pub states: Vec<State>,
    pub start: Vec<f32>,
    pub end: Vec<f32>,
    /// Ordered by their targets.
    pub arcs: Vec<Transition<f32>>,
    /// For each arc, whether it stays (0), moves on (1) or skips a state (2).
    pub moves: Vec<usize>,
}

/// A phone out of context. The first and last of a transcript are bounds, which take no time.
struct Node {
    phone: u8,
    position: Position,
    /// The nodes before it, each with the probability of coming here.
    before: Vec<(usize, f32)>,
}

fn phone_network(words: &[&[&[u8]]], silence: u8) -> Vec<Node> {
    let pause = |before| Node { phone: silence, position: Position::Only, before };
    let (mut nodes, mut ends) = (vec![pause(Vec::new())], vec![0]);
    let maybe_pause = |nodes: &mut Vec<Node>, ends: &[usize], chance: f32| -> Vec<(usize, f32)> {
        nodes.push(pause(ends.iter().map(|&end| (end, chance)).collect()));
        ends.iter().map(|&end| (end, 1.0 - chance)).chain([(nodes.len() - 1, 1.0)]).collect()
    };
    for (index, ways) in words.iter().enumerate() {
        let entries = maybe_pause(&mut nodes, &ends, if index == 0 { OUTER_PAUSE } else { INNER_PAUSE });
        ends.clear();
        for way in *ways {
            for (at, &phone) in way.iter().enumerate() {
                let before = if at == 0 { entries.clone() } else { vec![(nodes.len() - 1, 1.0)] };
                nodes.push(Node {
                    phone,
                    position: crate::speech::acoustic::position(at, way.len()),
                    before,
                });
            }
            ends.push(nodes.len() - 1);
        }
    }
    let before = maybe_pause(&mut nodes, &ends, OUTER_PAUSE);
    nodes.push(pause(before));
    nodes
}

/// A node between one pair of neighbours; `None` is any.
struct Variant {
    neighbours: [Option<u8>; 2],
    first_state: usize,
}

impl Graph {
    /// With `in_context`, a phone has states for each pair of neighbours that it may have.
    pub fn new(model: &AcousticModel, words: &[&[&[u8]]], in_context: bool) -> Self {
        let (phones, mut graph) = (&model.phones, Self::default());
        let nodes = phone_network(words, phones.silence);
        let mut sides = vec![[Vec::new(), Vec::new()]; nodes.len()];
        for (index, node) in nodes.iter().enumerate() {
            for &(before, _) in &node.before {
                sides[index][0].push(Some(nodes[before].phone));
                sides[before][1].push(Some(node.phone));
            }
        }
        let mut variants: Vec<Vec<Variant>> = vec![Vec::new()];
        for (node, mut sides) in nodes.iter().zip(sides).take(nodes.len() - 1).skip(1) {
            let is_plain = !in_context || phones.is_filler[usize::from(node.phone)];
            for side in &mut sides {
                side.iter_mut().filter(|_| is_plain).for_each(|neighbour| *neighbour = None);
                side.sort_unstable();
                side.dedup();
            }
            let pairs = sides[0].iter().flat_map(|&left| sides[1].iter().map(move |&right| [left, right]));
            let own = pairs
                .map(|neighbours| graph.add_variant(model, &nodes, &variants, node, neighbours))
                .collect();
            variants.push(own);
        }
        graph.end = vec![f32::NEG_INFINITY; graph.states.len()];
        let last = &nodes[nodes.len() - 1];
        for (state, _, chance) in graph.entries(model, &nodes, &variants, last, None) {
            graph.end[state] = libm::logf(chance);
        }
        graph
    }

    /// The states that lead into a node when it has a given left neighbour, with their moves and probabilities.
    fn entries(
        &self,
        model: &AcousticModel,
        nodes: &[Node],
        variants: &[Vec<Variant>],
        node: &Node,
        left: Option<u8>,
    ) -> Vec<(usize, usize, f32)> {
        let (length, mut entries) = (model.phones.hmms[0].senones.len(), Vec::new());
        for &(before, chance) in
            node.before.iter().filter(|way| left.is_none_or(|left| nodes[way.0].phone == left))
        {
            for variant in variants[before]
                .iter()
                .filter(|variant| variant.neighbours[1].is_none_or(|right| right == node.phone))
            {
                let moves = [1, 2].map(|step| (variant.first_state + length - step, step));
                entries.extend(
                    moves.map(|(state, step)| (state, step, chance * self.chance(model, state, step))),
                );
            }
        }
        entries.retain(|entry| entry.2 > 0.0);
        entries
    }

    fn chance(&self, model: &AcousticModel, state: usize, step: usize) -> f32 {
        let State { matrix, index, .. } = self.states[state];
        model.transitions[usize::from(matrix)][index][step]
    }

    fn add_variant(
        &mut self,
        model: &AcousticModel,
        nodes: &[Node],
        variants: &[Vec<Variant>],
        node: &Node,
        neighbours: [Option<u8>; 2],
    ) -> Variant {
        let (phones, first_state) = (&model.phones, self.states.len());
        let [left, right] = neighbours.map(|neighbour| neighbour.unwrap_or(phones.silence));
        let phone = Triphone { position: node.position, base: node.phone, left, right };
        let hmm = &phones.hmms
            [if neighbours[0].is_some() { phones.nearest(phone) } else { node.phone.into() } as usize];
        let opening =
            node.before.iter().find(|way| way.0 == 0 && left == phones.silence).map(|way| libm::logf(way.1));
        for (index, &senone) in hmm.senones.iter().enumerate() {
            let state = self.states.len();
            self.states.push(State { phone, index, senone, matrix: hmm.transitions });
            self.start.push(opening.filter(|_| index == 0).unwrap_or(f32::NEG_INFINITY));
            let mut ways = if index == 0 {
                self.entries(model, nodes, variants, node, neighbours[0])
            } else {
                Vec::new()
            };
            ways.extend(
                (0..=index.min(2)).map(|step| (state - step, step, self.chance(model, state - step, step))),
            );
            for (from, step, chance) in ways.into_iter().filter(|way| way.2 > 0.0) {
                self.arcs.push(Transition {
                    from: from as u32,
                    to: state as u32,
                    score: libm::logf(chance.min(1.0)),
                });
                self.moves.push(step);
            }
        }
        Variant { neighbours, first_state }
    }
}
