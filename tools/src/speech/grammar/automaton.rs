//! Automata with no empty arcs: trimming, minimising and determinising them.

use anyhow::{Result, ensure};
use dunnock_core::speech::grammar::{Arc, END, MAX_ARCS, MAX_TRAIL, MAX_WORDS};
use dunnock_core::{Fixed, Score};
use hashbrown::HashMap;
use zerocopy::IntoBytes;

/// The most steps that one pass over a grammar may take.
const MAX_STEPS: usize = 32 * MAX_ARCS;
/// How far a reading lags behind the best is kept in quarters of a nat, and up to 16 nats. That makes the
/// deterministic automaton finite.
const LAG_MASK: i32 = Fixed::ONE.0 / 4 - 1;
const MAX_LAG: i32 = 16 * Fixed::ONE.0;

/// Counts the steps of a pass.
#[derive(Default)]
pub struct Budget(usize);

impl Budget {
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.0 += steps;
        ensure!(self.0 <= MAX_STEPS, "the grammar expands past the limit of {MAX_STEPS} steps");
        Ok(())
    }
}

/// For each state, its arcs in the order of their labels. It starts in state zero.
pub struct Automaton {
    pub arcs: Vec<Vec<Arc>>,
}

/// States of one automaton, each with its lag, which together are a state of the deterministic one.
type Subset = Vec<(u32, i32)>;

impl Automaton {
    pub fn len(&self) -> u32 {
        self.arcs.len() as u32
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut starts = vec![0u32];
        self.arcs.iter().for_each(|arcs| starts.push(starts[starts.len() - 1] + arcs.len() as u32));
        [starts.as_bytes(), self.arcs.concat().as_bytes()].concat()
    }

    /// Drops the arcs that lead to no end, and so leaves states that [`Self::minimise`] removes.
    pub fn trim(mut self) -> Option<Self> {
        let (mut sources, mut waiting) = (vec![Vec::new(); self.arcs.len()], Vec::new());
        for (state, arcs) in self.arcs.iter().enumerate() {
            arcs.iter().for_each(|arc| sources[arc.target as usize].push(state));
            waiting.extend(arcs.iter().any(|arc| arc.label == END).then_some(state));
        }
        let mut ends = vec![false; self.arcs.len()];
        while let Some(state) = waiting.pop() {
            ends[state] = true;
            waiting.append(&mut sources[state]);
        }
        self.arcs.iter_mut().for_each(|arcs| arcs.retain(|arc| ends[arc.target as usize]));
        ends[0].then_some(self)
    }

    /// Merges states with the same future, if they can be told apart within the budget.
    pub fn minimise(self) -> Self {
        let (mut classes, mut count, mut budget) = (vec![0u32; self.arcs.len()], 1, Budget::default());
        let size = self.arcs.len() + self.arcs.iter().map(Vec::len).sum::<usize>();
        while budget.spend(size).is_ok() {
            let mut ids = HashMap::new();
            let split = |state: usize| {
                let next = ids.len() as u32;
                *ids.entry((classes[state], self.renumbered(state, &classes))).or_insert(next)
            };
            classes = (0..self.arcs.len()).map(split).collect();
            if std::mem::replace(&mut count, ids.len()) == ids.len() {
                return self.merge(&classes);
            }
        }
        self.merge(&(0..self.len()).collect::<Vec<_>>())
    }

    fn renumbered(&self, state: usize, classes: &[u32]) -> Vec<Arc> {
        let mut arcs: Vec<Arc> =
            self.arcs[state].iter().map(|&arc| Arc { target: classes[arc.target as usize], ..arc }).collect();
        arcs.dedup();
        arcs
    }

    /// Keeps a state for each class that can be reached.
    fn merge(&self, classes: &[u32]) -> Self {
        let (mut members, mut ids, mut arcs) =
            (vec![0], HashMap::<_, _>::from([(classes[0], 0)]), Vec::new());
        while let Some(&member) = members.get(arcs.len()) {
            let mut leaving = self.arcs[member as usize].clone();
            for arc in &mut leaving {
                arc.target = *ids.entry(classes[arc.target as usize]).or_insert_with(|| {
                    members.push(arc.target);
                    members.len() as u32 - 1
                });
            }
            leaving.dedup();
            arcs.push(leaving);
        }
        Self { arcs }
    }

    /// The same sentences with no marks and one path each, and the most steps that matching one takes here.
    pub fn determinise(&self) -> Result<(Self, u32)> {
        let (mut subsets, mut ids): (Vec<Subset>, _) =
            (vec![vec![(0, 0)]], HashMap::<_, _>::from([(vec![(0, 0)], 0)]));
        let (mut arcs, mut budget, mut count) = (Vec::new(), Budget::default(), 0);
        while let Some(subset) = subsets.get(arcs.len()) {
            let lagging = |&(state, lag): &(u32, i32)| {
                self.arcs[state as usize]
                    .iter()
                    .map(move |arc| (arc.label, arc.target, lag.saturating_sub(arc.score.0)))
            };
            let mut moves: Vec<_> = subset.iter().flat_map(lagging).collect();
            budget.spend(moves.len())?;
            moves.sort_unstable();
            moves.dedup_by_key(|&mut (label, target, _)| (label, target));
            let arc = |same: &[(u32, u32, i32)]| {
                let least = same.iter().map(|step| step.2).min().unwrap_or(0);
                let next =
                    same.iter().map(|step| (step.1, (step.2 - least).min(MAX_LAG) & !LAG_MASK)).collect();
                let target = *ids.entry(next).or_insert_with_key(|next| {
                    subsets.push(next.clone());
                    subsets.len() as u32 - 1
                });
                Arc { label: same[0].0, target, score: Fixed::ZERO.minus(Fixed(least)), marks: 0 }
            };
            let leaving: Vec<Arc> = moves.chunk_by(|a, b| a.0 == b.0).map(arc).collect();
            count += leaving.len();
            ensure!(count < MAX_ARCS, "the grammar expands past the limit of {MAX_ARCS} arcs");
            arcs.push(leaving);
        }
        let sentences = Self { arcs };
        let trail = sentences.longest_trail(&subsets);
        ensure!(trail <= MAX_TRAIL, "a sentence has readings past the limit of {MAX_TRAIL} steps");
        Ok((sentences, trail as u32))
    }

    /// The greatest sum of the sizes of `subsets` along any sentence.
    fn longest_trail(&self, subsets: &[Subset]) -> usize {
        let mut trails: Vec<usize> = subsets.iter().map(Vec::len).collect();
        for _ in 0..=MAX_WORDS {
            let longer = |(arcs, subset): (&Vec<Arc>, &Subset)| {
                let after = |arc: &Arc| if arc.label == END { 1 } else { trails[arc.target as usize] };
                subset.len() + arcs.iter().map(after).max().unwrap_or(0)
            };
            let next: Vec<usize> = self.arcs.iter().zip(subsets).map(longer).collect();
            if next == trails {
                break;
            }
            trails = next;
        }
        trails[0]
    }
}
