//! Finds which symbols each letter of a word becomes, in order, by expectation maximisation.

use std::ops::Range;

use hashbrown::HashMap;

use super::super::extract::phrase_key;

const ITERATIONS: usize = 7;
/// Among pairs that may be no respellings at all, those are not told apart until after so many iterations.
const TRUSTING_ITERATIONS: usize = 2;
/// At the start, each symbol more or less than one makes a reading this much less likely.
const UNEVEN: f64 = 0.2;

/// The letters of a word, and the symbols that it becomes.
pub type Spelled = [Vec<u32>; 2];

/// One letter's step through the lattice of a pair. A node is a count of letters and one of symbols.
struct Edge {
    from: usize,
    to: usize,
    reading: usize,
}

/// A letter with some symbols.
struct Reading {
    letter: u32,
    probability: f64,
    count: f64,
}

struct Aligner {
    longest: usize,
    ids: HashMap<u64, usize>,
    readings: Vec<Reading>,
    edges: Vec<Edge>,
}

/// For each pair, the symbols of each letter, of which there are at most `longest`. A pair has none if it
/// cannot be aligned or, when `noisy`, if its symbols are likelier by chance (Sajjad et al., 2012).
pub fn align(pairs: &[Spelled], longest: usize, noisy: bool) -> Vec<Option<Vec<Range<usize>>>> {
    let mut aligner = Aligner { longest, ids: HashMap::new(), readings: Vec::new(), edges: Vec::new() };
    let chances = if noisy { chances(pairs) } else { vec![0.0; pairs.len()] };
    for iteration in 0..ITERATIONS {
        for (pair, &chance) in pairs.iter().zip(&chances) {
            aligner.count(pair, if iteration < TRUSTING_ITERATIONS { 0.0 } else { chance });
        }
        aligner.maximise();
    }
    pairs.iter().zip(chances).map(|(pair, chance)| aligner.best(pair, chance)).collect()
}

/// The probability of each pair's symbols, taken one by one with no regard to its letters.
fn chances(pairs: &[Spelled]) -> Vec<f64> {
    let (mut counts, symbols) = (HashMap::new(), || pairs.iter().flat_map(|pair| &pair[1]));
    symbols().for_each(|&symbol| *counts.entry(symbol).or_insert(0.0) += 1.0);
    let total = symbols().count() as f64;
    pairs.iter().map(|pair| pair[1].iter().map(|symbol| counts[symbol] / total).product()).collect()
}

impl Aligner {
    /// Lists the edges that lie on some whole path, letter by letter, and gives the number of nodes.
    fn lay_out(&mut self, [letters, symbols]: &Spelled) -> usize {
        let width = symbols.len() + 1;
        self.edges.clear();
        for (place, &letter) in letters.iter().enumerate() {
            let least = |place: usize| symbols.len().saturating_sub((letters.len() - place) * self.longest);
            for start in least(place)..=symbols.len().min(place * self.longest) {
                for end in start.max(least(place + 1))..=symbols.len().min(start + self.longest) {
                    let key = phrase_key(&symbols[start..end]) ^ phrase_key(&[letter]).rotate_left(20);
                    let reading = *self.ids.entry(key).or_insert_with(|| {
                        let probability = (0..(end - start).abs_diff(1)).map(|_| UNEVEN).product();
                        self.readings.push(Reading { letter, probability, count: 0.0 });
                        self.readings.len() - 1
                    });
                    self.edges.push(Edge {
                        from: place * width + start,
                        to: (place + 1) * width + end,
                        reading,
                    });
                }
            }
        }
        (letters.len() + 1) * width
    }

    fn count(&mut self, pair: &Spelled, chance: f64) {
        let nodes = self.lay_out(pair);
        let (mut forward, mut backward) = (vec![0.0; nodes], vec![0.0; nodes]);
        forward[0] = 1.0;
        for edge in &self.edges {
            forward[edge.to] += forward[edge.from] * self.readings[edge.reading].probability;
        }
        backward[nodes - 1] = 1.0 / (forward[nodes - 1] + chance).max(1e-200);
        for edge in self.edges.iter().rev() {
            let reading = &mut self.readings[edge.reading];
            let onward = backward[edge.to] * reading.probability;
            backward[edge.from] += onward;
            reading.count += forward[edge.from] * onward;
        }
    }

    fn maximise(&mut self) {
        let mut totals = HashMap::new();
        self.readings
            .iter()
            .for_each(|reading| *totals.entry(reading.letter).or_insert(1e-9) += reading.count);
        for reading in &mut self.readings {
            reading.probability = (std::mem::take(&mut reading.count) / totals[&reading.letter]).max(1e-12);
        }
    }

    fn best(&mut self, pair: &Spelled, chance: f64) -> Option<Vec<Range<usize>>> {
        let (nodes, width) = (self.lay_out(pair), pair[1].len() + 1);
        let mut best = vec![(0.0, 0); nodes];
        best[0].0 = 1.0;
        for edge in &self.edges {
            let probability = best[edge.from].0 * self.readings[edge.reading].probability;
            if probability > best[edge.to].0 {
                best[edge.to] = (probability, edge.from);
            }
        }
        let path: Vec<usize> =
            std::iter::successors(Some(nodes - 1), |&node| (node > 0).then(|| best[node].1)).collect();
        let steps = path.windows(2).rev().map(|step| step[1] % width..step[0] % width);
        (best[nodes - 1].0 > chance).then(|| steps.collect())
    }
}
