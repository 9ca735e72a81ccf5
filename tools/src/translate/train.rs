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
use super::lexical::Aligned;
use super::rescore::{Draft, Gain, Lists};
use super::transliterate::{self, Spellings};
use super::tune::{Tuner, for_lines, normalised, tune};
use super::{ClassModel, Feature, FeatureKind, ParallelText, Precision, System};
use crate::align::{AlignOptions, Aligner, Link, Method};
use crate::io::{Lines, ModelFile, TextReader};
use crate::lm::{self, Corpus, Mixture, Ngrams};
use crate::sentences::Sentences;
use crate::text::NameList;

/// Without a dev set, a tenth of the pairs is set aside, within these bounds. With fewer there is no tuning.
const SET_ASIDE: (usize, usize) = (100, 1000);
/// Weights tuned on fewer sentences than this are worse than the defaults.
pub const MIN_DEV: usize = 50;
/// More sentences than this make tuning slower and no better.
const MAX_DEV: usize = 3000;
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
    /// How many pairs it tuned on, and their BLEU in the last round.
    pub tuning: Option<(usize, f64)>,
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
    let (mut system, mut tuning) = (trainer.build(&training)?, None);
    if dev.source.len() >= MIN_DEV {
        tuning = Some((dev.source.len(), tune_for_size(&mut system, &dev, options)?));
    }
    let lines = training.iter().map(|&pair| prepared.lines[pair]);
    let rescorer =
        options.rescore.then(|| rescorer(&system, &text.corpus.subset(lines), &dev, options)).transpose()?;
    if training.len() < all.len() {
        let weights = system.weights();
        drop(system);
        system = trainer.build(&all)?;
        system.set_weights(weights);
    }
    let transliterator = match text.spellings.is_empty() {
        true => transliterate::from_phrase_table(&system.table)?,
        false => Some(text.spellings.train()?),
    };
    let (rescorer, rescoring) = rescorer.unzip();
    system.attachments = transliterator.into_iter().chain(rescorer).map(Arc::new).collect();
    Ok((system, Report { pairs: prepared.counts, tuning, rescoring }))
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

/// For each pair, the first that shares its source or its target. Several translations of one sentence
/// are not independent evidence, and counting them as such would defeat the discounting of rare events.
fn groups(prepared: &Prepared) -> Vec<u32> {
    let mut first = hashbrown::HashMap::new();
    let group = |pair: usize| {
        let sentences = [(0, prepared.source.get(pair)), (1, prepared.target.get(pair))];
        let group = sentences.iter().find_map(|sentence| first.get(sentence).copied()).unwrap_or(pair as u32);
        sentences.into_iter().for_each(|sentence| _ = first.entry(sentence).or_insert(group));
        group
    };
    (0..prepared.lines.len()).map(group).collect()
}

fn usable_dev(dev: &ParallelText) -> Result<ParallelText> {
    let mut usable = ParallelText::default();
    let pairs = dev
        .source
        .iter()
        .zip(dev.target.iter())
        .filter(|(source, target)| !source.trim().is_empty() && !target.trim().is_empty());
    pairs.take(MAX_DEV).for_each(|(source, target)| usable.push(source, target));
    ensure!(!usable.source.is_empty(), "the dev set is empty");
    Ok(usable)
}

/// The pairs to train on while tuning, and those to tune on. No sentence is in both, since a model that
/// has seen its dev set learns to trust long phrases too much.
fn set_aside(prepared: &Prepared, corpus: &ParallelText) -> (Vec<usize>, ParallelText) {
    let pairs = prepared.lines.len();
    let count = if pairs / 10 < SET_ASIDE.0 { 0 } else { (pairs / 10).min(SET_ASIDE.1) };
    let (mut dev, mut held) = (ParallelText::default(), HashSet::new());
    let sentences = |pair: usize| [(0, prepared.source.get(pair)), (1, prepared.target.get(pair))];
    for pair in (0..count).map(|index| index * pairs / count) {
        dev.push(corpus.source.get(prepared.lines[pair]), corpus.target.get(prepared.lines[pair]));
        held.extend(sentences(pair));
    }
    let training: Vec<usize> =
        (0..pairs).filter(|&pair| !sentences(pair).iter().any(|sentence| held.contains(sentence))).collect();
    if training.len() < pairs / 2 { ((0..pairs).collect(), ParallelText::default()) } else { (training, dev) }
}

fn tune_for_size(system: &mut System, dev: &ParallelText, options: &TrainOptions) -> Result<f64> {
    let Some(budget) = options.max_size else { return tune(system, dev, options.tuner, ROUNDS) };
    tune(system, dev, options.tuner, ROUNDS - ROUNDS_AFTER_PRUNING)?;
    let (mut pruned, _) = system.within(budget, options.precision)?;
    let bleu = tune(&mut pruned, dev, options.tuner, ROUNDS_AFTER_PRUNING + 1)?;
    system.set_weights(pruned.weights());
    Ok(bleu)
}

struct Trainer<'t> {
    prepared: &'t Prepared,
    links: &'t [Vec<Link>],
    classes: Option<Vec<usize>>,
    groups: Vec<u32>,
    options: &'t TrainOptions,
}

impl Trainer<'_> {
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
    let mut table = vec![1.1, 1.1, 0.1, 0.2, 0.3, 0.4, 0.0, -0.6, 0.3, 0.3, 0.3, 0.3, 0.5];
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
