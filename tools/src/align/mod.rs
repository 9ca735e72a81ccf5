//! Word alignment by expectation maximisation, in both directions at once.
//!
//! By default the two directions are trained to agree (Liang, Taskar and Klein, 2006): a link counts as
//! much as the product of its two posteriors.

mod fertile;
pub mod fertility;
mod hmm;
mod lexicon;
mod positions;
mod svg;
mod symmetrise;

use std::ops::Range;

use clap::ValueEnum;
use fertile::{Events, Fertile, add_events};
use fertility::Sample;
pub use lexicon::Lexicon;
use positions::{Offsets, Posteriors};
use rayon::prelude::*;
pub use svg::draw;
pub use symmetrise::Method;

use crate::io::progress_bar;
use crate::sentences::Sentences;

/// A pair with a longer side than this gets no links.
pub const MAX_WORDS: usize = 255;
/// Pairs handled as one task. It is fixed, so that sums do not depend on the number of threads.
const TASK: usize = 256;
const TASKS_AT_ONCE: usize = 16;

/// A source word and a target word, by their places.
pub type Link = [u8; 2];

/// What decides where a word comes from, besides its translation probability.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Model {
    /// IBM Model 1: nothing
    #[value(name = "1")]
    One,
    /// IBM Model 2: its distance from the diagonal
    #[value(name = "2")]
    Two,
    /// The HMM model: the jump from the word before
    Hmm,
    /// IBM Model 3: how many words its source makes, and its distance from the diagonal
    #[value(name = "3")]
    Three,
    /// IBM Model 4: that fertility, and the jump from the last source's words, by word class
    #[value(name = "4")]
    Four,
    /// IBM Model 5: the same, counting only the places that are vacant
    #[value(name = "5")]
    Five,
}

impl Model {
    /// The models that lead up to it, and then itself.
    fn stages(self) -> &'static [Self] {
        const CHAIN: &[Model] = &[Model::One, Model::Hmm, Model::Three, Model::Four, Model::Five];
        CHAIN.iter().position(|&model| model == self).map_or(&[Self::One, Self::Two], |last| &CHAIN[..=last])
    }

    fn has_fertility(self) -> bool {
        matches!(self, Self::Three | Self::Four | Self::Five)
    }
}

/// How to train an aligner.
#[derive(Clone, Copy)]
pub struct AlignOptions {
    /// The final model. Model 2 starts from Model 1, and the others in turn: 1, HMM, 3, 4, 5.
    pub model: Model,
    /// Iterations of each model. Those with fertility take half as many, but at least one.
    pub iterations: usize,
    /// Whether a word may come from nothing.
    pub empty_word: bool,
    /// Whether to train each direction alone and without priors, as the textbooks do.
    pub plain: bool,
}

impl Default for AlignOptions {
    fn default() -> Self {
        Self { model: Model::Hmm, iterations: 5, empty_word: true, plain: false }
    }
}

/// A trained model of both directions. Direction 0 generates the target, and direction 1 the source.
pub struct Aligner<'s> {
    /// The translation probabilities.
    pub lexicon: Lexicon<'s>,
    offsets: [Offsets; 2],
    fertile: Option<Fertile<'s>>,
    model: Model,
    options: AlignOptions,
}

/// The expected counts of one task.
struct Expected {
    /// For each direction, the posterior of each pair of words and then of each word's coming from nothing.
    links: Vec<[f32; 2]>,
    unlinked: [Vec<f32>; 2],
    offsets: [Offsets; 2],
    events: [Events; 2],
}

/// The posteriors of one pair, and room to find them in.
#[derive(Default)]
struct Scratch {
    both: [Posteriors; 2],
    sample: Sample,
}

impl Default for Expected {
    fn default() -> Self {
        let offsets = [(); 2].map(|()| Offsets::zero());
        Self { links: Vec::new(), unlinked: Default::default(), offsets, events: Default::default() }
    }
}

impl<'s> Aligner<'s> {
    /// Trains on sentences that are parallel by index.
    pub fn train(source: &'s Sentences, target: &'s Sentences, options: AlignOptions) -> Self {
        let lexicon = Lexicon::new([source, target], !options.plain);
        let offsets = [(); 2].map(|()| Offsets::near_zero());
        let mut aligner = Self { lexicon, offsets, fertile: None, model: Model::One, options };
        let iterations = |model: Model| {
            if model.has_fertility() { (options.iterations / 2).max(1) } else { options.iterations }
        };
        let plan: Vec<Model> = options
            .model
            .stages()
            .iter()
            .flat_map(|&model| std::iter::repeat_n(model, iterations(model)))
            .collect();
        for (step, &model) in
            progress_bar("aligning words", Some(plan.len() as u64)).wrap_iter(plan.iter().enumerate())
        {
            if model == Model::Three && aligner.fertile.is_none() {
                aligner.start_fertility([source, target]);
            }
            aligner.model = model;
            aligner.iterate(plan.get(step + 1).copied().unwrap_or(model));
        }
        aligner
    }

    /// Takes each pair's best alignments so far, and the first parameters of Model 3 from them.
    fn start_fertility(&mut self, sides: [&'s Sentences; 2]) {
        let mut fertile = Fertile::new(sides, self.options.empty_word);
        let (mut counts, mut starts) = (fertile.zero_counts(), Vec::new());
        let start = |task: &Range<usize>| {
            let (mut scratch, mut expected) = <(Scratch, Expected)>::default();
            let alignments = task.clone().map(|pair| {
                self.posteriors(pair, &mut scratch, &mut expected, None);
                [0, 1].map(|direction| {
                    fertile.start(pair, direction, &scratch.both[direction], &mut expected.events[direction])
                })
            });
            (alignments.collect::<Vec<_>>(), expected.events)
        };
        for tasks in self.tasks().chunks(TASKS_AT_ONCE) {
            for (alignments, events) in tasks.par_iter().map(start).collect::<Vec<_>>() {
                starts.extend(alignments);
                add_events(&mut counts, &events);
            }
        }
        fertile.starts = starts;
        fertile.maximise(&counts);
        self.fertile = Some(fertile);
    }

    fn tasks(&self) -> Vec<Range<usize>> {
        let pairs = self.lexicon.pairs();
        (0..pairs).step_by(TASK).map(|start| start..pairs.min(start + TASK)).collect()
    }

    /// One iteration of the present model. With fertility, it yields the parameters of the `next`.
    fn iterate(&mut self, next: Model) {
        let mut events = self.fertile.as_ref().map(Fertile::zero_counts);
        let (mut counts, mut offsets) = (self.lexicon.zero_counts(), [(); 2].map(|()| Offsets::zero()));
        for tasks in self.tasks().chunks(TASKS_AT_ONCE) {
            let all: Vec<Expected> = tasks.par_iter().map(|task| self.expect(task.clone(), next)).collect();
            for (task, expected) in tasks.iter().zip(all) {
                self.lexicon.count(&mut counts, task.clone(), &expected.links, &expected.unlinked);
                offsets.iter_mut().zip(&expected.offsets).for_each(|(sum, part)| sum.add(part));
                events.iter_mut().for_each(|counts| add_events(counts, &expected.events));
            }
        }
        self.lexicon.maximise(&counts);
        if let Some((fertile, counts)) = self.fertile.as_mut().zip(events) {
            fertile.maximise(&counts);
        } else if self.model != Model::One {
            self.offsets = offsets.map(Offsets::smoothed);
        }
    }

    fn expect(&self, task: Range<usize>, next: Model) -> Expected {
        let (mut scratch, mut expected) = <(Scratch, Expected)>::default();
        for pair in task {
            self.posteriors(pair, &mut scratch, &mut expected, Some(next));
            let [forward, backward] = &scratch.both;
            for source in 0..forward.givens {
                expected.links.extend((0..backward.givens).map(|target| {
                    let own = [forward.get(target, source), backward.get(source, target)];
                    if self.options.plain { own } else { [own[0] * own[1]; 2] }
                }));
            }
            expected
                .unlinked
                .iter_mut()
                .zip(&scratch.both)
                .for_each(|(all, posteriors)| all.extend(&posteriors.unlinked));
        }
        expected
    }

    /// Leaves a pair's posteriors in `scratch`. A fertility model counts the parameters of `counted`.
    fn posteriors(
        &self,
        pair: usize,
        scratch: &mut Scratch,
        expected: &mut Expected,
        counted: Option<Model>,
    ) {
        self.lexicon.look_up(pair, &mut scratch.both);
        for (direction, posteriors) in
            scratch.both.iter_mut().enumerate().filter(|side| !side.1.links.is_empty())
        {
            let (offsets, counts) = (&self.offsets[direction], &mut expected.offsets[direction]);
            match (
                self.model,
                self.fertile.as_ref().filter(|fertile| !fertile.starts[pair][direction].is_empty()),
            ) {
                (model, Some(fertile)) => {
                    let counted = counted.map(|model| (model, &mut expected.events[direction]));
                    fertile.posteriors(model, (pair, direction), posteriors, &mut scratch.sample, counted)
                }
                (Model::One, _) => posteriors.model_one(self.options.empty_word),
                (Model::Two, _) => posteriors.model_two(self.options.empty_word, offsets, counts),
                _ => posteriors.forward_backward(self.options.empty_word, offsets, counts),
            }
        }
    }

    /// The links of each pair, sorted.
    pub fn links(&self, method: Method) -> Vec<Vec<Link>> {
        let align = |task: Range<usize>| {
            let (mut scratch, mut unused) = <(Scratch, Expected)>::default();
            task.map(move |pair| {
                self.posteriors(pair, &mut scratch, &mut unused, None);
                method.links(&scratch.both)
            })
        };
        self.tasks().into_par_iter().flat_map_iter(align).collect()
    }
}
