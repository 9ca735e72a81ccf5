//! From parallel text to a tuned system.

use std::io::Cursor;
use std::sync::Arc;

use anyhow::{Result, ensure};
use dunnock_core::lm::{MAX_ORDER, UNKNOWN};
use dunnock_core::translate::rescore::NBEST;
use hashbrown::HashSet;

use super::classes::word_classes;
use super::corpus::{PairCounts, Prepared};
use super::estimate::{GAP_SCORES, REORDERING, phrase_table};
use super::held_out::{MIN_DEV, SET_ASIDE, groups, hold_back, set_aside, usable_dev};
use super::lexical::Aligned;
use super::rescore::{Draft, Gain, Lists};
use super::transliterate::{self, Spellings};
use super::tune::{Corrections, Tuner, for_lines, normalised, tune};
use super::{ClassModel, Feature, FeatureKind, ParallelText, Precision, System};
use crate::align::{AlignOptions, Aligner, Link, Method};
use crate::io::{Lines, ModelFile, TextReader};
use crate::lm::{self, Corpus, Mixture, Ngrams};
use crate::sentences::Sentences;
use crate::text::NameList;

const ROUNDS: usize = 6;
const ROUNDS_AFTER_PRUNING: usize = 3;

/// How to train a translator.
#[derive(Clone)]
pub struct TrainOptions {
    /// Take and give tokens between spaces, with no other handling of text.
    pub tokenized: bool,
    /// How to align words.
    pub align: AlignOptions,
    /// The most words of a phrase.
    pub longest_phrase: usize,
    /// The order of the n-gram model.
    pub order: usize,
    /// The number of word classes, whose n-gram model is two orders longer. With none there is no such model.
    pub classes: usize,
    /// The longest jump between phrases.
    pub distortion_limit: usize,
    /// How to set the weights.
    pub tuner: Tuner,
    /// The size that the packed model must fit, so that the weights can be tuned for what is left.
    pub max_size: Option<usize>,
    /// How the model is to be packed.
    pub precision: Precision,
    /// Whether to extract phrases with a gap too, such as "ne X pas".
    pub hierarchical: bool,
    /// Whether to add a rescorer, which needs pairs to tune on.
    pub rescore: bool,
}

impl Default for TrainOptions {
    fn default() -> Self {
        Self {
            tokenized: false,
            align: AlignOptions::default(),
            longest_phrase: 6,
            order: 5,
            classes: 100,
            distortion_limit: 6,
            tuner: Tuner::default(),
            max_size: None,
            precision: Precision::Folded,
            hierarchical: false,
            rescore: false,
        }
    }
}

/// The text to train on.
#[derive(Default)]
pub struct TrainingText {
    /// The pairs to learn phrases from.
    pub corpus: ParallelText,
    /// Other pairs to tune on. Without them, some of the corpus serves.
    pub dev: Option<ParallelText>,
    /// More text of the target language, for the n-gram model.
    pub monolingual: Lines,
    /// Names in both scripts, for a transliterator. Without them, those of the corpus serve.
    pub spellings: Spellings,
    /// Names to keep whole, besides those that the built-in lists show.
    pub names: NameList,
}

/// What training did.
pub struct Report {
    /// The pairs that it used and dropped.
    pub pairs: PairCounts,
    /// How many pairs it tuned on, and their BLEU in the last round, before any corrections.
    pub tuning: Option<(usize, f64)>,
    /// How many sentences it learned corrections from.
    pub practised: usize,
    /// What the rescorer gained on those pairs.
    pub rescoring: Option<Gain>,
}

/// Trains a whole system, still to be cut to `max_size` and packed. Threads do not change the result.
pub fn train(text: &TrainingText, options: &TrainOptions) -> Result<(System, Report)> {
    lm::TrainOptions { order: options.order, ..Default::default() }.check()?;
    ensure!(
        text.names.is_empty() || !options.tokenized,
        "a model that takes tokens knows no names; use a glossary"
    );
    let mut prepared = Prepared::new(&text.corpus, &text.monolingual, options.tokenized)?;
    prepared.rules.iter_mut().try_for_each(|rules| rules.set_names(&text.names))?;
    let (links, classes) = rayon::join(
        || Aligner::train(&prepared.source, &prepared.target, options.align).links(Method::GrowDiagFinalAnd),
        || (options.classes > 0).then(|| word_classes(&prepared.target, options.classes)),
    );
    let (trainer, all) = (
        Trainer { prepared: &prepared, links: &links, groups: groups(&prepared), classes, options },
        (0..links.len()).collect::<Vec<_>>(),
    );
    let (training, dev) = match &text.dev {
        _ if options.tuner == Tuner::None => (all.clone(), ParallelText::default()),
        Some(dev) => (all.clone(), usable_dev(dev)?),
        None => set_aside(&prepared, &text.corpus),
    };
    ensure!(
        !options.rescore || dev.source.len() >= MIN_DEV,
        "a rescorer must be tuned, on a dev set of {MIN_DEV} pairs or more or with a corpus of {}",
        10 * SET_ASIDE.0
    );
    let (mut system, report) = match dev.source.len() >= MIN_DEV {
        true => trainer.tuned_system(&text.corpus, &training, &dev)?,
        false => (
            trainer.build(&all)?,
            Report { pairs: prepared.counts, tuning: None, practised: 0, rescoring: None },
        ),
    };
    let transliterator = match text.spellings.is_empty() {
        true => transliterate::from_phrase_table(&system.table)?,
        false => Some(text.spellings.train()?),
    };
    system.attachments.extend(transliterator.map(Arc::new));
    Ok((system, report))
}

/// A rescorer for `system`. Neither of them may have seen `dev`.
fn rescorer(
    system: &System,
    corpus: &ParallelText,
    dev: &ParallelText,
    options: &TrainOptions,
) -> Result<(ModelFile, Gain)> {
    let file = for_lines(system, &dev.source, options.precision)?;
    let mut draft = Draft::new(&file.model())?;
    draft.learn(corpus)?;
    let gain = draft.tune(&Lists::translate(&file.model(), dev.source.clone(), NBEST)?, &dev.target)?;
    Ok((draft.finish()?, gain))
}

struct Trainer<'t> {
    prepared: &'t Prepared,
    links: &'t [Vec<Link>],
    classes: Option<Vec<usize>>,
    groups: Vec<u32>,
    options: &'t TrainOptions,
}

impl Trainer<'_> {
    /// The system of the whole corpus. It is tuned as a smaller one, which has seen neither `dev` nor the
    /// sentences that it practises on.
    fn tuned_system(
        &self,
        corpus: &ParallelText,
        training: &[usize],
        dev: &ParallelText,
    ) -> Result<(System, Report)> {
        let (seen, practice) = hold_back(training, &self.groups);
        let mut system = self.build(&seen)?;
        let (bleu, corrections) = self.tune(&mut system, dev, &practice)?;
        let lines = || training.iter().map(|&pair| self.prepared.lines[pair]);
        let learn_rescorer = |system: &System| {
            self.options
                .rescore
                .then(|| rescorer(system, &corpus.subset(lines()), dev, self.options))
                .transpose()
        };
        // A rescorer is best tuned on the system that it will serve, unless that has seen `dev`.
        let early = (training.len() < self.links.len()).then(|| learn_rescorer(&system)).transpose()?;
        if seen.len() < self.links.len() {
            let weights = system.weights();
            drop(system);
            crate::memory::release_freed();
            system = self.build(&Vec::from_iter(0..self.links.len()))?;
            system.set_weights(weights);
            corrections.iter().for_each(|corrections| corrections.apply(&mut system));
        }
        let (rescorer, rescoring) = early.map_or_else(|| learn_rescorer(&system), Ok)?.unzip();
        system.attachments.extend(rescorer.map(Arc::new));
        Ok((
            system,
            Report {
                pairs: self.prepared.counts,
                tuning: Some((dev.source.len(), bleu)),
                practised: practice.len(),
                rescoring,
            },
        ))
    }

    /// Sets the weights, for what will be left of the system if it must be pruned. Gives the last round's BLEU.
    fn tune(
        &self,
        system: &mut System,
        dev: &ParallelText,
        practice: &[usize],
    ) -> Result<(f64, Option<Corrections>)> {
        let TrainOptions { tuner, max_size, precision, .. } = *self.options;
        let mut bleu = tune(system, dev, tuner, ROUNDS - max_size.map_or(0, |_| ROUNDS_AFTER_PRUNING))?;
        let sides = [&self.prepared.source, &self.prepared.target];
        let corrections =
            (!practice.is_empty()).then(|| Corrections::learn(system, sides, practice)).transpose()?;
        if let Some(budget) = max_size {
            let (mut pruned, _) = system.within(budget, precision)?;
            bleu = tune(&mut pruned, dev, tuner, ROUNDS_AFTER_PRUNING + 1)?;
            system.set_weights(pruned.weights());
        }
        Ok((bleu, corrections))
    }

    fn build(&self, pairs: &[usize]) -> Result<System> {
        let (prepared, options) = (self.prepared, self.options);
        let aligned = Aligned {
            sides: [&prepared.source, &prepared.target],
            links: self.links,
            pairs,
            groups: &self.groups,
        };
        let mut seen = HashSet::new();
        let distinct: Vec<usize> =
            pairs.iter().copied().filter(|&pair| seen.insert(prepared.target.get(pair))).collect();
        let (table, lm) = rayon::join(
            || phrase_table(&aligned, options.longest_phrase, !options.tokenized, options.hierarchical),
            || self.language_model(&distinct),
        );
        let classes =
            self.classes.as_ref().map(|classes| self.class_model(classes, &distinct)).transpose()?;
        let (mut features, rules) = (default_features(options.hierarchical), prepared.rules.clone());
        features.retain(|feature| feature.kind != FeatureKind::ClassLm || classes.is_some());
        Ok(System {
            table,
            lm: lm?,
            classes,
            features,
            distortion_limit: options.distortion_limit,
            table_limit: 20,
            rules,
            attachments: Vec::new(),
        })
    }

    fn class_model(&self, classes: &[usize], pairs: &[usize]) -> Result<ClassModel> {
        let (target, mut corpus) = (&self.prepared.target, Corpus::default());
        let names: Vec<String> = classes.iter().map(usize::to_string).collect();
        pairs.iter().try_for_each(|&pair| {
            corpus.add(target.get(pair).iter().map(|&word| names[word as usize].as_str()))
        })?;
        let order = (self.options.order + 2).min(MAX_ORDER);
        let lm = Ngrams::train(corpus, &lm::TrainOptions { order, ..Default::default() })?;
        let classes = names.iter().map(|name| lm.words.id(name).unwrap_or(UNKNOWN)).collect();
        Ok(ClassModel { words: target.words.clone(), classes, lm })
    }

    /// Further text gets a model of its own, weighted by how well it predicts a sample of the corpus.
    fn language_model(&self, pairs: &[usize]) -> Result<Ngrams> {
        let (target, extra) = (&self.prepared.target, &self.prepared.monolingual);
        let own = self.ngrams(target, pairs.iter().copied())?;
        if extra.ids.is_empty() {
            return Ok(own);
        }
        let mut models = [own, self.ngrams(extra, 0..extra.len())?];
        let mut weights = vec![0.5; 2];
        if pairs.len() >= SET_ASIDE.0 {
            let every = (pairs.len() / SET_ASIDE.1).max(10);
            let rest = self.ngrams(
                target,
                (0..pairs.len()).filter(|index| index % every != 0).map(|index| pairs[index]),
            )?;
            let sample: Vec<String> = pairs
                .iter()
                .step_by(every)
                .map(|&pair| target.text(pair).collect::<Vec<_>>().join(" "))
                .collect();
            let own = std::mem::replace(&mut models[0], rest);
            weights =
                Mixture::new(&models)?.fit(TextReader::new("the corpus", Cursor::new(sample.join("\n"))))?;
            models[0] = own;
        }
        Mixture::new(&models)?.merge(&weights)
    }

    fn ngrams(&self, sentences: &Sentences, mut chosen: impl Iterator<Item = usize>) -> Result<Ngrams> {
        let mut corpus = Corpus::default();
        chosen.try_for_each(|index| corpus.add(sentences.text(index)))?;
        Ngrams::train(corpus, &lm::TrainOptions { order: self.options.order, ..Default::default() })
    }
}

/// Weights that serve as they are, and from which tuning starts.
fn default_features(hierarchical: bool) -> Vec<Feature> {
    let mut table = vec![1.1, 1.1, 0.1, 0.2, 0.3, 0.4, 0.0, -0.6, 0.3, 0.3, 0.3, 0.3, 0.5, 0.0];
    table.extend(hierarchical.then_some::<[f32; GAP_SCORES]>([0.3, 0.3, 0.3]).into_iter().flatten());
    let features: [(&str, FeatureKind, &[f32]); 7] = [
        ("WordPenalty0", FeatureKind::WordPenalty, &[-1.25]),
        ("PhrasePenalty0", FeatureKind::PhrasePenalty, &[0.3]),
        ("TranslationModel0", FeatureKind::Table, &table),
        ("LexicalReordering0", FeatureKind::Reordering(REORDERING), &[0.45; 8]),
        ("Distortion0", FeatureKind::Distortion, &[0.15]),
        ("LM0", FeatureKind::Lm, &[0.8]),
        ("ClassLM0", FeatureKind::ClassLm, &[0.5]),
    ];
    let mut weights =
        normalised(features.iter().flat_map(|feature| feature.2).copied().collect()).into_iter();
    let tuned = features.map(|(name, kind, own)| Feature {
        name: name.into(),
        kind,
        weights: weights.by_ref().take(own.len()).collect(),
    });
    [Feature { name: "UnknownWordPenalty0".into(), kind: FeatureKind::UnknownWords, weights: vec![1.0] }]
        .into_iter()
        .chain(tuned)
        .collect()
}
