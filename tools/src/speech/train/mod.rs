//! Trains an acoustic model from recordings and their transcripts, or adapts one to them.
//!
//! Every phone starts with the Gaussian of all frames. Baum-Welch then trains phones out of context, decision trees tie
//! their states in context, a projection of the features is learned, and each tied state grows a mixture, which is last
//! trained to stand out from its rivals.

mod adapt;
mod corpus;
mod counts;
mod graph;
mod lexicon;
mod misfits;
mod mixtures;
mod projection;
mod scorer;
mod trees;

use std::collections::BTreeSet;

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
use super::spoken::Spoken;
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
/// The discriminative passes at the end, and what they multiply the log-likelihoods of rivals by.
const DISCRIMINATIVE_PASSES: usize = 4;
const RIVAL_SHARPNESS: f32 = 0.5;
/// A corpus of under three hours or so is also heard at these speeds, in percent.
const SMALL_CORPUS_FRAMES: usize = 1_000_000;
const OTHER_SPEEDS: [u32; 2] = [90, 110];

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
    fn new(model: AcousticModel, recordings: usize, frames: usize, skipped: Vec<String>) -> Self {
        Self { seconds: frames as f64 / f64::from(model.front_end.frame_rate), model, recordings, skipped }
    }
}

fn front_end(listed: &[Listed]) -> Result<FrontEnd> {
    let is_wide = usual_rate(listed) >= 14_000;
    let kinds = [Term::STATIC, Term::DELTA, Term::LONG_DELTA, Term::ACCELERATION];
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
        self.restart_from(&senones);
    }

    /// Trains each senone to stand out from the others in its own frames.
    fn discriminate(&mut self) {
        let phones = &self.model.phones;
        let in_context = phones.triphones.values().map(|&hmm| hmm as usize).chain([phones.silence.into()]);
        let used: BTreeSet<u16> =
            in_context.flat_map(|hmm| phones.hmms[hmm].senones.iter().copied()).collect();
        for _ in 0..DISCRIMINATIVE_PASSES {
            let (model, recordings) = (&self.model, &self.corpus.recordings);
            let aligner =
                Aligner { model, scorer: &Scorer::new(&model.gaussians), in_context: true, sharpness: 1.0 };
            let own = aligner.count(recordings, &self.progress).gaussians;
            let frames = |senone: u16| {
                own[model.gaussians.weights_of(senone, 0)].iter().map(|one| one.count as f32).sum()
            };
            let priors: Vec<(u16, f32)> = used.iter().map(|&senone| (senone, frames(senone))).collect();
            let rivals = Aligner { sharpness: RIVAL_SHARPNESS, ..aligner }.count_rivals(recordings, &priors);
            mixtures::discriminate(&mut self.model.gaussians, &own, &rivals, &self.floors);
        }
    }

    /// Gives each senone one Gaussian. One with hardly any frames is as vague as at the start.
    fn restart_from(&mut self, senones: &[Moments]) {
        let mut all = Moments::new(senones[0].sums.len());
        senones.iter().for_each(|moments| all.add(moments));
        let known: Vec<&Moments> =
            senones.iter().map(|moments| if moments.count < 5.0 { &all } else { moments }).collect();
        self.floors = mixtures::variance_floors(&all);
        self.model.gaussians = mixtures::single_gaussians(&known, &self.floors);
    }

    /// Moves the corpus and the model to fewer and better features.
    fn project(&mut self) {
        let model = &self.model;
        let aligner =
            Aligner { model, scorer: &Scorer::new(&model.gaussians), in_context: true, sharpness: 1.0 };
        let senones = aligner.count_products(&self.corpus.recordings, &self.progress);
        let terms = model.front_end.terms.iter().enumerate();
        let kept: Vec<usize> =
            terms.filter(|(_, term)| term.kind != Term::LONG_DELTA).map(|(index, _)| index).collect();
        // The first senones are those of silence, which would outweigh the speech.
        let map = projection::project(&senones[STATES..].iter().collect::<Vec<_>>(), &kept);
        self.model.front_end.transform =
            map.iter().map(|row| row.iter().map(|&value| value as f32).collect()).collect();
        self.corpus.transform(&self.model.front_end.transform);
        self.restart_from(&senones.iter().map(|scatter| scatter.mapped(&map)).collect::<Vec<_>>());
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
    let senones = options.senones.unwrap_or(corpus.frames().isqrt() * 4 / 5);
    let gaussians = options.gaussians.unwrap_or(if corpus.frames() < SMALL_CORPUS_FRAMES { 8 } else { 16 });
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
    let (recordings, frames) = (trainer.corpus.recordings.len(), trainer.corpus.frames());
    if frames < SMALL_CORPUS_FRAMES {
        trainer.corpus.add_speeds(&trainer.model.front_end, options.purpose.averaging(), &OTHER_SPEEDS)?;
    }
    let passes = 6 + DISCRIMINATIVE_PASSES + PASSES * sizes(gaussians).count();
    trainer
        .progress
        .set_length(trainer.progress.position() + (passes * trainer.corpus.recordings.len()) as u64);
    trainer.tie(senones);
    trainer.pass(1.0);
    trainer.project();
    trainer.pass(1.0);
    trainer.tie(senones);
    trainer.grow_to(gaussians);
    trainer.discriminate();
    Ok(Trained::new(trainer.model, recordings, frames, trainer.corpus.skipped))
}
