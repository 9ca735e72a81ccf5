//! Word alignment by expectation maximisation, in both directions at once.
//!
//! By default the two directions are trained to agree (Liang, Taskar and Klein, 2006): a link counts as
//! much as the product of its two posteriors.

mod hmm;
mod lexicon;
mod positions;
mod svg;
mod symmetrise;

use std::ops::Range;

use clap::ValueEnum;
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
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Model {
    /// IBM Model 1: nothing
    #[value(name = "1")]
    One,
    /// IBM Model 2: its distance from the diagonal
    #[value(name = "2")]
    Two,
    /// The HMM model: the jump from the word before
    Hmm,
}

/// How to train an aligner.
#[derive(Clone, Copy)]
pub struct AlignOptions {
    /// The final model. Any other than Model 1 starts from Model 1.
    pub model: Model,
    /// Iterations of each model.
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
    model: Model,
    options: AlignOptions,
}

/// The expected counts of one task.
struct Expected {
    /// For each direction, the posterior of each pair of words and then of each word's coming from nothing.
    links: Vec<[f32; 2]>,
    unlinked: [Vec<f32>; 2],
    offsets: [Offsets; 2],
}

impl<'s> Aligner<'s> {
    /// Trains on sentences that are parallel by index.
    pub fn train(source: &'s Sentences, target: &'s Sentences, options: AlignOptions) -> Self {
        let lexicon = Lexicon::new([source, target], !options.plain);
        let mut aligner =
            Self { lexicon, offsets: [(); 2].map(|()| Offsets::near_zero()), model: Model::One, options };
        let stages =
            if options.model == Model::One { &[Model::One][..] } else { &[Model::One, options.model] };
        let progress = progress_bar("aligning words", Some((stages.len() * options.iterations) as u64));
        for &model in stages {
            aligner.model = model;
            progress.wrap_iter(0..options.iterations).for_each(|_| aligner.iterate());
        }
        aligner
    }

    fn tasks(&self) -> Vec<Range<usize>> {
        let pairs = self.lexicon.pairs();
        (0..pairs).step_by(TASK).map(|start| start..pairs.min(start + TASK)).collect()
    }

    fn iterate(&mut self) {
        let (mut counts, mut offsets) = (self.lexicon.zero_counts(), [(); 2].map(|()| Offsets::zero()));
        for tasks in self.tasks().chunks(TASKS_AT_ONCE) {
            let all: Vec<Expected> = tasks.par_iter().map(|task| self.expect(task.clone())).collect();
            for (task, expected) in tasks.iter().zip(all) {
                self.lexicon.count(&mut counts, task.clone(), &expected.links, &expected.unlinked);
                offsets.iter_mut().zip(&expected.offsets).for_each(|(sum, part)| sum.add(part));
            }
        }
        self.lexicon.maximise(&counts);
        if self.model != Model::One {
            self.offsets = offsets.map(Offsets::smoothed);
        }
    }

    fn expect(&self, task: Range<usize>) -> Expected {
        let mut expected = Expected {
            links: Vec::new(),
            unlinked: Default::default(),
            offsets: [(); 2].map(|()| Offsets::zero()),
        };
        let mut both = <[Posteriors; 2]>::default();
        for pair in task {
            self.posteriors(pair, &mut both, &mut expected.offsets);
            let [forward, backward] = &both;
            for source in 0..forward.givens {
                expected.links.extend((0..backward.givens).map(|target| {
                    let own = [forward.get(target, source), backward.get(source, target)];
                    if self.options.plain { own } else { [own[0] * own[1]; 2] }
                }));
            }
            expected
                .unlinked
                .iter_mut()
                .zip(&both)
                .for_each(|(all, posteriors)| all.extend(&posteriors.unlinked));
        }
        expected
    }

    fn posteriors(&self, pair: usize, both: &mut [Posteriors; 2], counts: &mut [Offsets; 2]) {
        self.lexicon.look_up(pair, both);
        for ((posteriors, offsets), counts) in both.iter_mut().zip(&self.offsets).zip(counts) {
            if posteriors.links.is_empty() {
                continue;
            }
            match self.model {
                Model::One => posteriors.model_one(self.options.empty_word),
                Model::Two => posteriors.model_two(self.options.empty_word, offsets, counts),
                Model::Hmm => posteriors.forward_backward(self.options.empty_word, offsets, counts),
            }
        }
    }

    /// The links of each pair, sorted.
    pub fn links(&self, method: Method) -> Vec<Vec<Link>> {
        let align = |task: Range<usize>| {
            let (mut both, mut unused) = (<[Posteriors; 2]>::default(), [(); 2].map(|()| Offsets::zero()));
            task.map(move |pair| {
                self.posteriors(pair, &mut both, &mut unused);
                method.links(&both)
            })
        };
        self.tasks().into_par_iter().flat_map_iter(align).collect()
    }
}
