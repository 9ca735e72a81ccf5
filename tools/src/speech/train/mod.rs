//! Trains an acoustic model from recordings and their transcripts, or adapts one to them.
//!
//! Every phone starts with the Gaussian of all frames. Baum-Welch then trains phones out of context, decision trees tie
//! their states in context, and each tied state grows a mixture.

mod adapt;
mod corpus;
mod counts;
mod graph;
mod lexicon;
mod misfits;
mod mixtures;
mod scorer;
mod trees;

pub use adapt::adapt;
use anyhow::{Result, ensure};
use corpus::{Corpus, usual_mean, usual_rate};
pub use corpus::{Listed, MAX_SECONDS};
use counts::{Aligner, Counts, Moments};
use dunnock_core::speech::front::Averaging;
use dunnock_core::speech::front::tables::Term;
use dunnock_core::speech::mixtures::MAX_SENONES;
use indicatif::ProgressBar;
pub use lexicon::{phones_of_dictionary, phones_of_spelling, spell};
use misfits::skip_misfits;
use scorer::Scorer;

use super::acoustic::PhoneSet;
use super::import::Spoken;
use super::{AcousticModel, CosineTransform, Dictionary, FrontEnd};
use crate::io::progress_bar;

/// The most phones, with silence.
pub const MAX_TRAINED_PHONES: usize = 128;
/// The most Gaussians in a mixture.
pub const MAX_TRAINED_GAUSSIANS: usize = 64;
/// The states of a phone.
const STATES: usize = 3;
/// The sharpness of each pass after the flat start.
const FIRST_PASSES: [f32; 8] = [1.0, 0.1, 0.1, 0.2, 0.3, 0.5, 1.0, 1.0];
/// The Gaussians in a mixture of a phone out of context, before its states are tied.
const PLAIN_GAUSSIANS: usize = 4;
/// The passes after each growth of the mixtures.
const PASSES: usize = 3;

/// What a model is for. Features are made as that engine makes them.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Purpose {
    /// Dictation and alignment.
    #[default]
    Dictation,
    /// Commands and keywords.
    Commands,
}

impl Purpose {
    fn averaging(self) -> Averaging {
        if self == Self::Commands { Averaging::WORDS } else { Averaging::SENTENCES }
    }
}

/// How to train.
#[derive(Clone, Copy, Default)]
pub struct TrainOptions {
    /// What the model is for.
    pub purpose: Purpose,
    /// The most tied states. With none, the number suits the amount of speech.
    pub senones: Option<usize>,
    /// The most Gaussians in each. With none, likewise.
    pub gaussians: Option<usize>,
}

/// A model, and what it was made from.
pub struct Trained {
    /// The model.
    pub model: AcousticModel,
    /// The recordings that were used.
    pub recordings: usize,
    /// Their length.
    pub seconds: f64,
    /// The place and cause of each that was not.
    pub skipped: Vec<String>,
}

impl Trained {
    fn new(model: AcousticModel, corpus: Corpus) -> Self {
        let seconds = corpus.frames() as f64 / f64::from(model.front_end.frame_rate);
        Self { model, recordings: corpus.recordings.len(), seconds, skipped: corpus.skipped }
    }
}

fn front_end(listed: &[Listed]) -> Result<FrontEnd> {
    let is_wide = usual_rate(listed) >= 14_000;
    let kinds = [Term::STATIC, Term::DELTA, Term::ACCELERATION];
    let mut front_end = FrontEnd {
        sample_rate: if is_wide { 16_000 } else { 8000 },
        filters: if is_wide { 25 } else { 20 },
        lowest_hz: 130.0,
        highest_hz: if is_wide { 6800.0 } else { 3700.0 },
        cosine_transform: CosineTransform::Orthonormal,
        lifter: 22,
        // Digital silence would give a Gaussian with no width.
        dither: true,
        terms: kinds
            .into_iter()
            .flat_map(|kind| (0..13).map(move |cepstrum| Term { kind, cepstrum }))
            .collect(),
        ..FrontEnd::default()
    };
    front_end.usual_mean = usual_mean(listed, &front_end)?;
    Ok(front_end)
}

/// The sizes that mixtures pass through on their way to `most`.
fn sizes(most: usize) -> impl Iterator<Item = usize> + Clone {
    (1..=most.next_power_of_two().ilog2()).map(move |doublings| most.min(1 << doublings))
}

struct Trainer<'a> {
    model: AcousticModel,
    corpus: Corpus<'a>,
    floors: Vec<f64>,
    progress: ProgressBar,
}

impl Trainer<'_> {
    fn pass(&mut self, sharpness: f32) -> Counts {
        let (model, in_context) = (&self.model, !self.model.phones.triphones.is_empty());
        let aligner = Aligner { model, scorer: &Scorer::new(&model.gaussians), in_context, sharpness };
        let counts = aligner.count(&self.corpus.recordings, &self.progress);
        let fit = counts.likelihood / f64::from(sharpness) / self.corpus.frames() as f64;
        self.progress.set_message(format!("training: {fit:.2} a frame"));
        mixtures::update(&mut self.model, &counts, &self.floors);
        counts
    }

    fn grow_to(&mut self, most: usize) {
        let mut counts = self.pass(1.0);
        for size in sizes(most) {
            self.model.gaussians = mixtures::grow(&self.model.gaussians, &counts, size);
            (0..PASSES).for_each(|_| counts = self.pass(1.0));
        }
    }

    fn tie(&mut self, most: usize) {
        let model = &self.model;
        let aligner =
            Aligner { model, scorer: &Scorer::new(&model.gaussians), in_context: true, sharpness: 1.0 };
        let contexts = aligner.count_contexts(&self.corpus.recordings, &self.progress);
        let phones = &mut self.model.phones;
        phones.hmms.truncate(phones.names.len());
        let senones = trees::tie(phones, &contexts, most, &self.floors);
        let mut all = Moments::new(self.floors.len());
        senones.iter().for_each(|moments| all.add(moments));
        // A phone whose only recordings were skipped is as vague as at the start.
        let known: Vec<&Moments> =
            senones.iter().map(|moments| if moments.count < 5.0 { &all } else { moments }).collect();
        self.model.gaussians = mixtures::single_gaussians(&known, &self.floors);
    }
}

/// Trains a model of `phones`, in which `dictionary` is written. The same input gives the same model.
pub fn train(
    phones: PhoneSet,
    dictionary: &Dictionary,
    listed: &[Listed],
    options: TrainOptions,
) -> Result<Trained> {
    let (front_end, spoken) = (front_end(listed)?, Spoken::new(dictionary));
    let corpus = Corpus::load(listed, &spoken, &front_end, options.purpose.averaging())?;
    let senones = options.senones.unwrap_or((corpus.frames() as f64).sqrt() as usize);
    let gaussians = options.gaussians.unwrap_or(if corpus.frames() < 1_000_000 { 8 } else { 16 });
    ensure!(senones <= MAX_SENONES, "{senones} senones are past the limit of {MAX_SENONES}");
    ensure!(
        (1..=MAX_TRAINED_GAUSSIANS).contains(&gaussians),
        "a mixture has from 1 to {MAX_TRAINED_GAUSSIANS} Gaussians"
    );
    let mut all = Moments::new(front_end.features());
    let frames =
        corpus.recordings.iter().flat_map(|recording| recording.features.chunks(front_end.features()));
    frames.for_each(|frame| all.add_frame(frame, 1.0));
    let floors = mixtures::variance_floors(&all);
    let model = AcousticModel {
        gaussians: mixtures::single_gaussians(&vec![&all; phones.senones], &floors),
        transitions: vec![vec![[0.75, 0.25, 0.0]; STATES]; phones.names.len()],
        noises: Vec::new(),
        front_end,
        phones,
    };
    let passes = FIRST_PASSES.len() + 3 + PASSES * sizes(PLAIN_GAUSSIANS).chain(sizes(gaussians)).count();
    let progress = progress_bar("training", Some((passes * corpus.recordings.len()) as u64));
    let mut trainer = Trainer { model, corpus, floors, progress };
    FIRST_PASSES.into_iter().for_each(|sharpness| _ = trainer.pass(sharpness));
    trainer.grow_to(PLAIN_GAUSSIANS);
    skip_misfits(&trainer.model, &mut trainer.corpus)?;
    trainer.tie(senones);
    trainer.grow_to(gaussians);
    Ok(Trained::new(trainer.model, trainer.corpus))
}
