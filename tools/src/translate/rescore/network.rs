//! Trains the network of [`dunnock_core::translate::rescore`].

use std::ops::Range;

use dunnock_core::translate::rescore::layout::{
    CONTEXT, DISTANCE_COST, EMBEDDING, HIDDEN, HISTORY, NEIGHBOURS,
};
use dunnock_core::translate::rescore::{Reading, Step, class_count};
use dunnock_core::{Fixed, Score};
use fastrand::Rng;
use indicatif::ProgressBar;
use ndarray::{ArrayView2, Axis, s};

use super::layers::{Gated, Matrix, Weights, dropout, product, soften, squash};

/// A corpus is read this many times, a small one up to twice as often and a large one less, down to once.
const EPOCHS: usize = 10;
const WORDS: (usize, usize) = (500_000, 7_000_000);
/// The words are learned in this many batches, within these sizes.
const BATCHES: usize = 4000;
const BATCH_WORDS: (usize, usize) = (100, 1000);
/// The largest step, for the largest batch. Steps grow over the first few batches, and then fall evenly to zero.
const RATE: f32 = 0.02;
const WARM_UP: f32 = 0.03;
/// The share of the embeddings' values and of the hidden units that sit out each batch.
const DROPOUT: f32 = 0.1;

/// How many words training reads, of a corpus with so many.
pub fn effort(words: usize) -> usize {
    (EPOCHS * words).clamp(WORDS.0, WORDS.1).clamp(words, 2 * EPOCHS * words)
}

/// The packed network that best predicts the second sentence of each pair from the first.
pub fn train(mut pairs: Vec<[Reading; 2]>, length_ratio: Fixed, progress: &ProgressBar) -> Vec<i8> {
    let mut random = Rng::with_seed(1);
    let mut network = Network::new(random.fork(), pairs[0].map(|side| side.known as usize));
    let (total, mut done) = (effort(pairs.iter().map(|pair| pair[1].places()).sum()), 0);
    let size = (total / BATCHES).clamp(BATCH_WORDS.0, BATCH_WORDS.1);
    let rate = RATE * (size as f32 / BATCH_WORDS.1 as f32).sqrt();
    while done < total {
        random.shuffle(&mut pairs);
        let mut rest = pairs.iter().peekable();
        while done < total && rest.peek().is_some() {
            let mut batch = Batch::default();
            while let Some(pair) = rest.next_if(|_| batch.steps.len() < size) {
                batch.add(*pair, length_ratio);
            }
            let share = done as f32 / total as f32;
            network.learn(&batch);
            network
                .parts()
                .into_iter()
                .for_each(|part| part.update(rate * (share / WARM_UP).min(1.0 - share)));
            done += batch.steps.len();
            progress.inc(batch.steps.len() as u64);
        }
    }
    let [source, target, layers @ .., outputs] = network.parts();
    [source.by_rows(), target.by_rows(), layers.map(|layer| layer.by_blocks()).concat(), outputs.by_rows()]
        .concat()
}

/// Some pairs of sentences, end to end.
#[derive(Default)]
struct Batch {
    windows: Vec<[u16; NEIGHBOURS]>,
    steps: Vec<Step>,
    /// Where each pair is in those.
    runs: [Vec<Range<usize>>; 2],
}

impl Batch {
    fn add(&mut self, [source, target]: [Reading; 2], length_ratio: Fixed) {
        self.runs[0].push(self.windows.len()..self.windows.len() + source.places());
        self.runs[1].push(self.steps.len()..self.steps.len() + target.places());
        self.windows.extend((0..source.places()).map(|place| source.window(place, NEIGHBOURS / 2)));
        self.steps.extend(Step::all(target, length_ratio));
    }

    fn pairs(&self) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
        self.runs[0].iter().cloned().zip(self.runs[1].iter().cloned())
    }
}

struct Network {
    embeddings: [Weights; 2],
    encoder: Weights,
    decoder: Weights,
    query: Weights,
    hidden: Weights,
    outputs: Weights,
    known: usize,
    random: Rng,
}

impl Network {
    fn new(mut random: Rng, known: [usize; 2]) -> Self {
        let embeddings = known.map(|words| Weights::new(&mut random, (words, EMBEDDING), 0.2));
        let mut layer = |rows: usize, width: usize| {
            Weights::new(&mut random, (rows, width), (width as f32).sqrt().recip())
        };
        Self {
            embeddings,
            encoder: layer(2 * HIDDEN, NEIGHBOURS * EMBEDDING),
            decoder: layer(2 * HIDDEN, HISTORY * EMBEDDING),
            query: layer(HIDDEN, HIDDEN),
            hidden: layer(HIDDEN, CONTEXT),
            outputs: layer(class_count(known[1]) + known[1], HIDDEN),
            known: known[1],
            random,
        }
    }

    /// In the order of the packed form.
    fn parts(&mut self) -> [&mut Weights; 7] {
        let [source, target] = &mut self.embeddings;
        [
            source,
            target,
            &mut self.encoder,
            &mut self.decoder,
            &mut self.query,
            &mut self.hidden,
            &mut self.outputs,
        ]
    }

    /// Finds the slope of every weight for a batch.
    fn learn(&mut self, batch: &Batch) {
        let (histories, words): (Vec<_>, Vec<_>) =
            batch.steps.iter().map(|step| (step.history, step.word)).unzip();
        let [source, target] =
            [self.embeddings[0].embed(&batch.windows), self.embeddings[1].embed(&histories)];
        let masks = [source.dim(), target.dim(), (words.len(), HIDDEN)]
            .map(|shape| dropout(&mut self.random, shape, DROPOUT));
        let (source, target) = (source * &masks[0], target * &masks[1]);
        let singles: Vec<_> = (0..words.len()).map(|row| row..row + 1).collect();
        let encoded = Gated::new(self.encoder.apply(&source), &batch.runs[0]);
        let decoded = Gated::new(self.decoder.apply(&target), &singles);
        let memories = side_by_side(encoded.units.view(), source.slice(s![.., OWN]));
        let attention = Attention::new(batch, self.query.apply(&decoded.units), memories);
        let context = side_by_side(decoded.units.view(), attention.means().view());
        let mut hidden = self.hidden.apply(&context);
        let slopes = squash(&mut hidden) * &masks[2];

        let errors = self.outputs.predict(&(hidden * &masks[2]), &words, self.known) * slopes;
        let errors = self.hidden.pass_back(&context, &errors);
        let [of_queries, of_memories] = attention.pass_back(errors.slice(s![.., HIDDEN..]));
        let of_states = self.query.pass_back(&decoded.units, &of_queries) + errors.slice(s![.., ..HIDDEN]);
        let of_target = self.decoder.pass_back(&target, &decoded.pass_back(&of_states));
        self.embeddings[1].pass_to_words(&histories, &(of_target * &masks[1]));
        let of_units = of_memories.slice(s![.., ..HIDDEN]).to_owned();
        let mut of_source = self.encoder.pass_back(&source, &encoded.pass_back(&of_units));
        of_source.slice_mut(s![.., OWN]).scaled_add(1.0, &of_memories.slice(s![.., HIDDEN..]));
        self.embeddings[0].pass_to_words(&batch.windows, &(of_source * &masks[0]));
    }
}

/// Where a place's own word is among the embeddings of its window.
const OWN: Range<usize> = NEIGHBOURS / 2 * EMBEDDING..(NEIGHBOURS / 2 + 1) * EMBEDDING;

fn side_by_side(left: ArrayView2<f32>, right: ArrayView2<f32>) -> Matrix {
    let mut both = Matrix::zeros((left.nrows(), left.ncols() + right.ncols()));
    both.slice_mut(s![.., ..left.ncols()]).assign(&left);
    both.slice_mut(s![.., left.ncols()..]).assign(&right);
    both
}

struct Attention<'b> {
    batch: &'b Batch,
    queries: Matrix,
    /// The units of each source place, which are its key too, and then its embedding.
    memories: Matrix,
    /// For each pair, how each step shares its attention among the places.
    shares: Vec<Matrix>,
}

impl<'b> Attention<'b> {
    fn new(batch: &'b Batch, queries: Matrix, memories: Matrix) -> Self {
        let cost = DISTANCE_COST.to_f32();
        let shares = |(places, steps): (Range<usize>, Range<usize>)| {
            let mut shares =
                product(queries.slice(s![steps.clone(), ..]), memories.slice(s![places, ..HIDDEN]).t());
            for (mut row, step) in shares.rows_mut().into_iter().zip(&batch.steps[steps]) {
                let scores = row.as_slice_mut().expect("it is stored by rows");
                (0..)
                    .zip(&mut *scores)
                    .for_each(|(place, score)| *score -= cost * f32::from(step.focus.abs_diff(place)));
                soften(scores);
            }
            shares
        };
        Self { batch, shares: batch.pairs().map(shares).collect(), queries, memories }
    }

    fn means(&self) -> Matrix {
        let mut means = Matrix::zeros((self.queries.nrows(), self.memories.ncols()));
        for ((places, steps), shares) in self.batch.pairs().zip(&self.shares) {
            means
                .slice_mut(s![steps, ..])
                .assign(&product(shares.view(), self.memories.slice(s![places, ..])));
        }
        means
    }

    /// The errors of the queries and of the memories, given those of the means.
    fn pass_back(&self, errors: ArrayView2<f32>) -> [Matrix; 2] {
        let (mut of_queries, mut of_memories) =
            (Matrix::zeros(self.queries.dim()), Matrix::zeros(self.memories.dim()));
        for ((places, steps), shares) in self.batch.pairs().zip(&self.shares) {
            let (places, steps) = (s![places, ..], s![steps, ..]);
            let (errors, memories) = (errors.slice(steps), self.memories.slice(places));
            let weighted = product(errors, memories.t()) * shares;
            let of_scores = &weighted - shares * &weighted.sum_axis(Axis(1)).insert_axis(Axis(1));
            of_queries.slice_mut(steps).assign(&product(of_scores.view(), memories.slice(s![.., ..HIDDEN])));
            let mut own = of_memories.slice_mut(places);
            own.assign(&product(shares.t(), errors));
            own.slice_mut(s![.., ..HIDDEN])
                .scaled_add(1.0, &product(of_scores.t(), self.queries.slice(steps)));
        }
        [of_queries, of_memories]
    }
}
