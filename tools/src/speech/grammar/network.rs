//! A grammar as it is first unfolded, with empty arcs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use anyhow::{Result, ensure};
use dunnock_core::speech::grammar::{Arc, END, FIRST_LIST, MAX_ARCS, Mark};
use dunnock_core::{Fixed, Score};
use hashbrown::{HashMap, HashSet};

use super::Place;
use super::automaton::{Automaton, Budget};
use crate::words::Words;

/// What an arc takes or gives.
#[derive(Clone, Copy)]
pub enum Step {
    Empty,
    Label(u32),
    Mark(Mark),
}

#[derive(Clone, Copy)]
struct Edge {
    step: Step,
    target: u32,
    score: Fixed,
}

pub struct Network {
    /// Where errors about the whole grammar are reported.
    pub place: Place,
    pub names: Words,
    pub lists: usize,
    edges: Vec<Vec<Edge>>,
    /// The words in lower case, and the first spelling and place of each.
    folded: Words,
    spellings: Vec<(String, Place)>,
}

/// Distinct runs of marks, each with its end.
#[derive(Default)]
struct MarkRuns {
    marks: Vec<Mark>,
    starts: HashMap<Vec<Mark>, u32>,
}

impl MarkRuns {
    fn add(&mut self, run: &[Mark]) -> u32 {
        *self.starts.entry_ref(run).or_insert_with(|| {
            self.marks.extend(run.iter().chain(&[Mark { name: 0, value: Mark::STOP }]));
            (self.marks.len() - run.len() - 1) as u32
        })
    }
}

impl Network {
    pub const START: u32 = 0;
    pub const END: u32 = 1;

    pub fn new(place: Place) -> Self {
        let end = Edge { step: Step::Label(END), target: Self::END, score: Fixed::ZERO };
        let (names, folded) = Default::default();
        Self { place, names, lists: 0, edges: vec![Vec::new(), vec![end]], folded, spellings: Vec::new() }
    }

    pub fn add_state(&mut self) -> u32 {
        self.edges.push(Vec::new());
        self.edges.len() as u32 - 1
    }

    pub fn connect(&mut self, [from, target]: [u32; 2], step: Step, chance: f64) {
        let score = Fixed::from_f32(libm::log(chance).max(-100.0) as f32);
        self.edges[from as usize].push(Edge { step, target, score });
    }

    /// The label of a word, in any letter case.
    pub fn word(&mut self, word: &str, place: &Place) -> u32 {
        let label = self.folded.add(&word.to_lowercase());
        if label as usize == self.spellings.len() {
            self.spellings.push((word.into(), place.clone()));
        }
        label
    }

    /// Renumbers the words of `automaton` to leave out those that no sentence has.
    pub fn keep_words(&self, automaton: &mut Automaton) -> (Words, Vec<Place>) {
        let mut used: Vec<u32> = automaton.arcs.iter().flatten().map(|arc| arc.label).collect();
        used.retain(|&label| label < FIRST_LIST);
        used.sort_unstable();
        used.dedup();
        for arc in automaton.arcs.iter_mut().flatten() {
            arc.label = used.binary_search(&arc.label).map_or(arc.label, |id| id as u32);
        }
        let kept = used.iter().map(|&label| &self.spellings[label as usize]);
        (kept.clone().map(|word| &word.0).collect(), kept.map(|word| word.1.clone()).collect())
    }

    /// Moves marks and scores on to the next word. Gives the marks that the arcs point into.
    pub fn remove_empty_arcs(&mut self) -> Result<(Automaton, Vec<Mark>)> {
        let (mut runs, mut budget, mut arcs) = (MarkRuns::default(), Budget::default(), Vec::new());
        let (mut sources, mut ids, mut count) =
            (vec![Self::START], HashMap::<_, _>::from([(Self::START, 0)]), 0);
        while let Some(&source) = sources.get(arcs.len()) {
            let mut leaving = self.closure(source, &mut runs, &mut budget)?;
            for arc in &mut leaving {
                arc.target = *ids.entry(arc.target).or_insert_with(|| {
                    sources.push(arc.target);
                    sources.len() as u32 - 1
                });
            }
            count += leaving.len();
            ensure!(count <= MAX_ARCS, "the grammar expands past the limit of {MAX_ARCS} arcs");
            arcs.push(leaving);
        }
        Ok((Automaton { arcs }, runs.marks))
    }

    /// The labelled arcs that empty ones lead to, each by its likeliest way. Of equals, the earlier state wins.
    fn closure(&self, source: u32, runs: &mut MarkRuns, budget: &mut Budget) -> Result<Vec<Arc>> {
        let (mut ways, mut seen, mut arcs) = (vec![Vec::new()], HashSet::new(), Vec::new());
        let mut waiting = BinaryHeap::from([(Fixed::ZERO, Reverse((source, 0)))]);
        while let Some((score, Reverse((state, way)))) = waiting.pop() {
            if !seen.insert(state) {
                continue;
            }
            for edge in &self.edges[state as usize] {
                let (score, target) = (score.plus(edge.score), edge.target);
                budget.spend(1 + ways[way].len())?;
                match edge.step {
                    Step::Label(label) => {
                        arcs.push((state, Arc { label, target, score, marks: runs.add(&ways[way]) }))
                    }
                    Step::Empty => waiting.push((score, Reverse((target, way)))),
                    Step::Mark(mark) => {
                        ways.push([&ways[way][..], &[mark]].concat());
                        waiting.push((score, Reverse((target, ways.len() - 1))));
                    }
                }
            }
        }
        arcs.sort_by_key(|(state, arc)| (arc.label, *state));
        Ok(arcs.into_iter().map(|(_, arc)| arc).collect())
    }
}
