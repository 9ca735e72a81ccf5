//! Latent subcategories, learned by split-merge EM (Petrov and others, 2006).

mod corpus;
mod expectation;

use dunnock_core::parse::layout::{self, SUBCATEGORIES};

pub(super) use corpus::{Corpus, Node, Shape};

type Vector = [f32; SUBCATEGORIES];
const ZEROS: Vector = [0.0; SUBCATEGORIES];

/// Rounds of EM after a split, and after a merge.
const ROUNDS: [usize; 2] = [25, 12];
/// The share of splits that are undone.
const MERGED: f64 = 0.5;
/// The size of the random differences between two halves. Much less, and EM often fails to part them.
const NOISE: f32 = 0.4;
/// How far the weights of a rule, and of a word, are drawn to their mean over subcategories.
const SMOOTHING: [f32; 2] = [0.008, 0.17];
/// How many occurrences' worth a profile takes from the next wider one.
const WIDER_PROFILE: f32 = 2.0;
/// A row that is expected less often than this is dropped: in training, and from the model.
const LEAST_USES: [f32; 2] = [1e-4, 0.1];

/// The weights of a rule for one pair of its children's subcategories, or their expected counts.
#[derive(Clone, Copy)]
struct Row {
    weights: Vector,
    children: [u8; 2],
    uses: f32,
}

pub(super) struct Latent<'c> {
    corpus: &'c Corpus,
    /// For each symbol, the number of its subcategories and how often each is used.
    sizes: Vec<usize>,
    uses: Vec<Vector>,
    /// For each shape. A profile's one row is how much likelier each subcategory is than usual.
    tensors: Vec<Vec<Row>>,
    random: fastrand::Rng,
}

/// For each old subcategory of a symbol, the new ones that it goes to, with its weight as a parent and as a child.
type Regrouping = Vec<Vec<(usize, f32, f32)>>;

impl<'c> Latent<'c> {
    pub fn new(corpus: &'c Corpus, seed: u64) -> Self {
        let row = Row { weights: [1.0; SUBCATEGORIES], children: [0; 2], uses: 1.0 };
        let (sizes, uses, tensors) =
            (vec![1; corpus.symbols], vec![ZEROS; corpus.symbols], vec![vec![row]; corpus.shapes.len()]);
        let mut latent = Self { corpus, sizes, uses, tensors, random: fastrand::Rng::with_seed(seed) };
        latent.improve(1);
        latent
    }

    pub fn split_and_merge(&mut self) {
        let halves = self.split();
        self.improve(ROUNDS[0]);
        self.merge(&halves);
        self.improve(ROUNDS[1]);
    }

    fn improve(&mut self, rounds: usize) {
        for _ in 0..rounds {
            let counts = self.expected_counts();
            self.maximise(counts);
        }
    }

    /// Splits each subcategory, the most used first while there is room. Gives each symbol's pairs of halves.
    fn split(&mut self) -> Vec<Vec<[usize; 2]>> {
        let (mut regroupings, mut halves) = (Vec::new(), Vec::new());
        for (symbol, &size) in self.sizes.iter().enumerate() {
            let mut order: Vec<usize> = (0..size).collect();
            order.sort_by(|&a, &b| self.uses[symbol][b].total_cmp(&self.uses[symbol][a]));
            order.truncate(if symbol == 0 { 0 } else { SUBCATEGORIES - size });
            let mut regrouping: Regrouping = (0..size).map(|old| vec![(old, 1.0, 1.0)]).collect();
            (size..)
                .zip(&order)
                .for_each(|(new, &old)| regrouping[old] = vec![(old, 1.0, 0.5), (new, 1.0, 0.5)]);
            halves.push((size..).zip(order).map(|(new, old)| [old, new]).collect());
            regroupings.push(regrouping);
        }
        self.regroup(&regroupings);
        let weights = self.tensors.iter_mut().flatten().flat_map(|row| &mut row.weights);
        weights.for_each(|weight| *weight *= 1.0 + NOISE * (2.0 * self.random.f32() - 1.0));
        halves
    }

    /// Undoes the splits that the likelihood would miss least.
    fn merge(&mut self, halves: &[Vec<[usize; 2]>]) {
        let losses = self.merging_losses(halves);
        let mut sorted = losses.concat();
        sorted.sort_by(f64::total_cmp);
        let least = sorted.get((sorted.len() as f64 * MERGED) as usize).copied().unwrap_or(0.0);
        let regrouping = |symbol: usize| -> Regrouping {
            let mut regrouping: Regrouping = Vec::new();
            let mut size = 0;
            for old in 0..self.sizes[symbol] {
                match halves[symbol]
                    .iter()
                    .zip(&losses[symbol])
                    .find(|(pair, loss)| pair[1] == old && **loss < least)
                {
                    Some((&pair, _)) => {
                        let shares = self.shares(symbol, pair);
                        regrouping[pair[0]][0].1 = shares[0];
                        regrouping.push(vec![(regrouping[pair[0]][0].0, shares[1], 1.0)]);
                    }
                    None => {
                        regrouping.push(vec![(size, 1.0, 1.0)]);
                        size += 1;
                    }
                }
            }
            regrouping
        };
        self.regroup(&(0..self.sizes.len()).map(regrouping).collect::<Vec<_>>());
    }

    /// How two halves share their uses.
    fn shares(&self, symbol: usize, pair: [usize; 2]) -> [f32; 2] {
        let uses = pair.map(|half| self.uses[symbol][half] + 1e-10);
        uses.map(|half| half / (uses[0] + uses[1]))
    }

    fn regroup(&mut self, regroupings: &[Regrouping]) {
        for (shape, rows) in self.corpus.shapes.iter().zip(&mut self.tensors) {
            let mut merged = std::collections::BTreeMap::new();
            for row in rows.iter() {
                let targets = |side: usize| {
                    shape.children[side].map_or(&[(0, 1.0, 1.0)][..], |child| {
                        &regroupings[child][usize::from(row.children[side])]
                    })
                };
                for (left, right) in
                    targets(0).iter().flat_map(|left| targets(1).iter().map(move |right| (left, right)))
                {
                    let children = [left.0 as u8, right.0 as u8];
                    let new = merged.entry(children).or_insert(Row { weights: ZEROS, children, uses: 0.0 });
                    for (targets, weight) in regroupings[shape.parent].iter().zip(row.weights) {
                        targets
                            .iter()
                            .for_each(|target| new.weights[target.0] += weight * target.1 * left.2 * right.2);
                    }
                }
            }
            *rows = merged.into_values().collect();
        }
        self.sizes = regroupings
            .iter()
            .map(|regrouping| regrouping.iter().flatten().map(|target| target.0 + 1).max().unwrap_or(1))
            .collect();
    }

    /// The M step. `counts` has a vector for each row.
    fn maximise(&mut self, mut counts: Vec<Vec<Vector>>) {
        let corpus = self.corpus;
        let add = |sums: &mut Vector, values: &Vector, factor: f32| {
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value)
        };
        self.uses.fill([1e-20; SUBCATEGORIES]);
        for (shape, counts) in corpus.shapes.iter().zip(&counts) {
            counts.iter().for_each(|row| add(&mut self.uses[shape.parent], row, 1.0));
        }
        let first_profile = corpus.shapes.len() - corpus.profiles.len();
        for (at, profile) in corpus.profiles.iter().enumerate().rev() {
            if let Some(wider) = profile.wider.filter(|_| profile.is_rare) {
                let own = counts[first_profile + at][0];
                add(&mut counts[wider][0], &own, 1.0);
            }
        }
        for (tensor, shape) in corpus.shapes.iter().enumerate() {
            let (uses, size, profile) =
                (self.uses[shape.parent], self.sizes[shape.parent], tensor.checked_sub(first_profile));
            let mut scale = 1.0;
            if let Some(profile) = profile {
                let wider = corpus.profiles[profile].wider.map_or(uses, |wider| counts[wider][0]);
                add(&mut counts[tensor][0], &wider, WIDER_PROFILE / wider.iter().sum::<f32>());
                scale = uses.iter().sum::<f32>() / counts[tensor][0].iter().sum::<f32>();
            }
            let smoothing = SMOOTHING[usize::from(profile.is_some())];
            for (row, counts) in self.tensors[tensor].iter_mut().zip(&counts[tensor]) {
                row.uses = counts.iter().sum();
                row.weights = std::array::from_fn(|at| {
                    if at < size { scale * counts[at] / uses[at].max(1e-6) } else { 0.0 }
                });
                let mean = row.weights.iter().sum::<f32>() / size as f32;
                row.weights[..size].iter_mut().for_each(|weight| *weight += smoothing * (mean - *weight));
            }
            self.tensors[tensor].retain(|row| row.uses > LEAST_USES[0]);
        }
    }

    /// The packed rows of each shape.
    pub fn pack(&self) -> Vec<Vec<layout::Row>> {
        let pack = |row: &Row| {
            let highest = row.weights.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
            let scale = ((highest / (255.0 * 255.0)).to_bits() >> 16) + 1;
            let root = |weight: f32| {
                if weight > 0.0 {
                    (weight / f32::from_bits(scale << 16)).sqrt().round().max(1.0) as u8
                } else {
                    0
                }
            };
            layout::Row {
                left: row.children[0],
                right: row.children[1],
                scale: scale as u16,
                roots: row.weights.map(root),
            }
        };
        let kept = |rows: &Vec<Row>| {
            let least = LEAST_USES[1].min(rows.iter().map(|row| row.uses).fold(0.0, f32::max));
            rows.iter().filter(|row| row.uses >= least).map(pack).collect()
        };
        self.tensors.iter().map(kept).collect()
    }
}
