//! Makes one translation from those of several systems, by decoding their confusion networks.

mod network;
mod search;

use anyhow::{Result, ensure};
use dunnock_core::lm::LanguageModel;
use rayon::prelude::*;
pub use search::{Consensus, Sentence};
use serde::{Deserialize, Serialize};

use crate::eval::bleu::Bleu;
use crate::io::{Lines, progress_bar};
use crate::translate::tune::{Candidate, Pool, normalised};

/// The most systems.
const MAX_SYSTEMS: usize = 16;
/// The most words of a translation.
pub const MAX_WORDS: usize = 1000;

/// How many entries of an N-best list count.
pub const DEPTH: usize = 20;

const BEAM: usize = 32;
const NBEST: usize = 64;
const ROUNDS: usize = 4;
/// How many features belong to no one system.
const FEATURES_OF_ALL: usize = 2;

/// The kinds of feature, in the order of [`Weights::flat`].
#[derive(Clone, Copy)]
enum Feature {
    Votes,
    Bigrams,
    LongerNgrams,
    Backbone,
    Words,
    Lm,
}

impl Feature {
    fn index(self, systems: usize, system: usize) -> usize {
        match self {
            Self::Lm => Self::Words.index(systems, 1),
            _ => self as usize * systems + system,
        }
    }
}

/// What a consensus is scored by. Each list has a weight for each system.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Weights {
    /// For each slot in which it takes that system's word, or its lack of one.
    pub votes: Vec<f32>,
    /// For each of its bigrams that the system has.
    pub bigrams: Vec<f32>,
    /// The same for n-grams of three and four words.
    pub longer_ngrams: Vec<f32>,
    /// For having that system's word order.
    pub backbone: Vec<f32>,
    /// For each word.
    pub words: f32,
    /// For its log probability. It is zero if there is no n-gram model.
    pub lm: f32,
}

impl Weights {
    /// Weights that trust all systems alike, and the earlier of two that tie.
    pub fn even(systems: usize, with_lm: bool) -> Self {
        let all = |weight: f32| (0..systems).map(|system| weight * (1.0 - 0.01 * system as f32)).collect();
        let lm = if with_lm { 0.1 } else { 0.0 };
        Self {
            votes: all(1.0),
            bigrams: all(0.2),
            longer_ngrams: all(0.05),
            backbone: all(0.1),
            words: 3.0 * lm - 0.15 * systems as f32,
            lm,
        }
    }

    /// All weights in the order of [`Consensus::features`].
    pub fn flat(&self) -> Vec<f32> {
        [&self.votes[..], &self.bigrams, &self.longer_ngrams, &self.backbone, &[self.words, self.lm]].concat()
    }

    fn from_flat(flat: &[f32], systems: usize) -> Self {
        let of = |feature: Feature| flat[feature.index(systems, 0)..][..systems].to_vec();
        Self {
            votes: of(Feature::Votes),
            bigrams: of(Feature::Bigrams),
            longer_ngrams: of(Feature::LongerNgrams),
            backbone: of(Feature::Backbone),
            words: flat[Feature::Words.index(systems, 0)],
            lm: flat[Feature::Lm.index(systems, 0)],
        }
    }
}

/// Several systems' translations of the same lines.
pub struct Combination<'c> {
    /// For each system and each line, its translations, the best first.
    outputs: Vec<Vec<Vec<&'c str>>>,
    lm: Option<&'c LanguageModel<'c>>,
}

impl<'c> Combination<'c> {
    /// Words are what lies between white space, for the n-gram model too.
    pub fn new(outputs: &'c [Lines], lm: Option<&'c LanguageModel<'c>>) -> Result<Self> {
        Self::from_lists(
            outputs.iter().map(|lines| lines.iter().map(|line| vec![line]).collect()).collect(),
            lm,
        )
    }

    /// The same with an N-best list for each system and each line.
    pub fn from_lists(
        mut outputs: Vec<Vec<Vec<&'c str>>>,
        lm: Option<&'c LanguageModel<'c>>,
    ) -> Result<Self> {
        ensure!((2..=MAX_SYSTEMS).contains(&outputs.len()), "give the output of 2 to {MAX_SYSTEMS} systems");
        outputs.iter_mut().flatten().for_each(|list| list.truncate(DEPTH));
        for (system, lines) in (1..).zip(&outputs) {
            ensure!(
                lines.len() == outputs[0].len(),
                "system {system} has {} lines but system 1 has {}",
                lines.len(),
                outputs[0].len()
            );
            let is_long = |text: &&str| text.split_whitespace().nth(MAX_WORDS).is_some();
            let overlong = lines.iter().position(|list| list.iter().any(is_long));
            ensure!(
                overlong.is_none(),
                "line {} of system {system} has more than {MAX_WORDS} words",
                overlong.unwrap_or(0) + 1
            );
        }
        Ok(Self { outputs, lm })
    }

    /// Each system's own best translations.
    pub fn firsts(&self) -> impl Iterator<Item = Lines> {
        self.outputs
            .iter()
            .map(|lines| lines.iter().map(|list| list.first().copied().unwrap_or_default()).collect())
    }

    fn sentences(&self) -> impl IndexedParallelIterator<Item = Sentence<'c>> {
        let lists = |line: usize| self.outputs.iter().map(|lines| &lines[line][..]).collect::<Vec<_>>();
        (0..self.outputs[0].len())
            .into_par_iter()
            .map(move |line| Sentence::from_lists(&lists(line), self.lm))
    }

    /// The best consensus of each line.
    pub fn decode(&self, weights: &Weights) -> Result<Vec<Consensus>> {
        let lists = [&weights.votes, &weights.bigrams, &weights.longer_ngrams, &weights.backbone];
        let (systems, flat) = (self.outputs.len(), weights.flat());
        let other = lists.map(Vec::len).into_iter().find(|&count| count != systems);
        ensure!(other.is_none(), "the weights are for {} systems, not {systems}", other.unwrap_or(0));
        ensure!(flat.iter().all(|weight| weight.abs() <= 1e6), "a weight is out of range");
        ensure!(
            self.lm.is_some() || weights.lm == 0.0,
            "the weights were tuned with an n-gram model; give it again"
        );
        ensure!(self.lm.is_none() || weights.lm != 0.0, "the weights were tuned without an n-gram model");
        Ok(self.sentences().map(|sentence| sentence.best(&flat, BEAM, 1).remove(0)).collect())
    }

    /// The weights that give the best BLEU against `references`.
    pub fn tune(&self, references: &Lines, bleu: Bleu) -> Result<Weights> {
        ensure!(references.len() == self.outputs[0].len(), "each line needs a reference");
        let (sentences, systems) = (self.sentences().collect::<Vec<_>>(), self.outputs.len());
        let (mut pool, mut weights) =
            (Pool::new(sentences.len()), Weights::even(systems, self.lm.is_some()).flat());
        for _ in progress_bar("tuning", Some(ROUNDS as u64)).wrap_iter(0..ROUNDS) {
            let list = |(line, sentence): (usize, &Sentence)| {
                let statistics = bleu.against(&[references.get(line)]);
                let candidate = |found: Consensus| Candidate {
                    statistics: statistics(&found.text),
                    features: found.features,
                };
                sentence.best(&weights, BEAM, NBEST).into_iter().map(candidate).collect()
            };
            pool.merge(sentences.par_iter().enumerate().map(list).collect());
            weights = normalised(pool.fit(&weights));
        }
        Ok(Weights::from_flat(&weights, systems))
    }
}
