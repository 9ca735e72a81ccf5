//! Linear interpolation of several models into one.

use std::convert::Infallible;

use anyhow::{Result, ensure};
use dunnock_core::lm::{BEGIN, END, LanguageModel, MARKERS, MAX_ORDER, State, UNKNOWN};
use dunnock_core::text::split_words;

use super::builder::UNLISTED;
use super::{Ngrams, NgramsBuilder, PackOptions, without_markers};
use crate::io::{ModelFile, TextReader, progress_bar};

const MAX_ITERATIONS: usize = 500;
const CONVERGED: f64 = 1e-7;

/// Models to be mixed. Each gives no probability to a word that only the others know.
pub struct Mixture {
    /// Every n-gram of any model, with values still to be set.
    union: Ngrams,
    models: Vec<ModelFile>,
}

/// One model as the union sees it.
struct Part<'m> {
    lm: LanguageModel<'m>,
    /// Its id for each word of the union.
    ids: Vec<u32>,
}

impl Part<'_> {
    fn probability(&self, state: &mut State, word: u32) -> f64 {
        let id = self.ids[word as usize];
        let score = self.lm.advance::<f32>(state, id).score;
        if id == UNKNOWN && word != UNKNOWN { 0.0 } else { libm::exp(score.into()) }
    }
}

impl Mixture {
    /// Joins the models' vocabularies and n-grams.
    pub fn new(models: &[Ngrams]) -> Result<Self> {
        ensure!(!models.is_empty(), "there are no models to interpolate");
        ensure!(
            models.iter().all(|model| model.scores_end == models[0].scores_end),
            "only some of the models have </s>"
        );
        let mut builder =
            NgramsBuilder::new(models.iter().map(|model| model.orders.len()).max().unwrap_or(1));
        for (index, model) in models.iter().enumerate() {
            add_new_ngrams(&mut builder, model, &models[..index]);
        }
        let exact = PackOptions { exact: true, successors: false };
        let packed = models.iter().map(|model| model.to_model(exact)).collect::<Result<_>>()?;
        Ok(Self { union: Ngrams { scores_end: models[0].scores_end, ..builder.finish()? }, models: packed })
    }

    fn parts(&self) -> Result<Vec<Part<'_>>> {
        let parts = self.models.iter().map(|file| {
            let lm = LanguageModel::new(&file.model())?;
            let ids =
                self.union.words.iter().map(|word| lm.vocabulary().id(word).unwrap_or(UNKNOWN)).collect();
            Ok(Part { lm, ids })
        });
        parts.collect()
    }

    /// The weights that make a text most probable, by expectation maximisation.
    pub fn fit(&self, mut text: TextReader) -> Result<Vec<f64>> {
        let parts = self.parts()?;
        let mut probabilities = Vec::new();
        while let Some(line) = text.next_line()? {
            let mut states: Vec<State> = parts.iter().map(|part| part.lm.begin()).collect();
            let id = |word| {
                self.union.words.id(word).filter(|&id| id as usize >= MARKERS.len()).unwrap_or(UNKNOWN)
            };
            let line = without_markers(line);
            for word in split_words(line).map(id).chain((!line.is_empty()).then_some(END)) {
                let start = probabilities.len();
                probabilities
                    .extend(parts.iter().zip(&mut states).map(|(part, state)| part.probability(state, word)));
                // A word that no model knows says nothing about which model is better.
                if word == UNKNOWN {
                    probabilities.truncate(start);
                }
            }
        }
        ensure!(!probabilities.is_empty(), "{} has no text to fit the weights on", text.name());
        Ok(fit_weights(&probabilities, parts.len()))
    }

    /// One back-off model in which each listed n-gram has the mixture's probability.
    pub fn merge(&self, weights: &[f64]) -> Result<Ngrams> {
        ensure!(
            weights.len() == self.models.len(),
            "there are {} models but {} weights",
            self.models.len(),
            weights.len()
        );
        let total: f64 = weights.iter().sum();
        ensure!(
            total > 0.0 && total.is_finite() && weights.iter().all(|&weight| weight >= 0.0),
            "weights must be positive"
        );
        let progress = progress_bar("interpolating", Some(weights.len() as u64));
        let mut merged = self.union.clone();
        for (part, weight) in progress.wrap_iter(self.parts()?.iter().zip(weights)) {
            add_part(&mut merged, part, weight / total, 0, 0, &State::default());
        }
        for order in &mut merged.orders {
            order.probabilities.iter_mut().for_each(|sum| *sum = libm::logf(*sum).clamp(UNLISTED, 0.0));
        }
        merged.orders[0].probabilities[BEGIN as usize] = 0.0;
        merged.normalise();
        Ok(merged)
    }
}

/// Adds, with zero values, the n-grams of `model` that none of the `earlier` ones has.
fn add_new_ngrams(builder: &mut NgramsBuilder, model: &Ngrams, earlier: &[Ngrams]) {
    let union_ids: Vec<u32> = model.words.iter().map(|word| builder.words.add(word)).collect();
    let ids_in =
        |other: &Ngrams| model.words.iter().map(|word| other.words.id(word).unwrap_or(u32::MAX)).collect();
    let earlier: Vec<(&Ngrams, Vec<u32>)> = earlier.iter().map(|other| (other, ids_in(other))).collect();
    for length in 1..=model.orders.len() {
        let Ok(()) = model.for_each::<Infallible>(length, |ids, _| {
            let mapped = |to: &[u32]| -> [u32; MAX_ORDER] {
                std::array::from_fn(|at| to[*ids.get(at).unwrap_or(&0) as usize])
            };
            if earlier.iter().all(|(other, to)| other.find(&mapped(to)[..length]).is_none()) {
                builder.add(&mapped(&union_ids)[..length], 0.0, 0.0);
            }
            Ok(())
        });
    }
}

/// Adds one model's weighted probabilities to all that extends a context.
fn add_part(merged: &mut Ngrams, part: &Part, weight: f64, level: usize, context: usize, state: &State) {
    for index in merged.orders.get(level).map_or(0..0, |order| order.successors(context)) {
        let (order, mut state) = (&mut merged.orders[level], *state);
        order.probabilities[index] += (weight * part.probability(&mut state, order.words[index])) as f32;
        add_part(merged, part, weight, level + 1, index, &state);
    }
}

/// `probabilities` holds a row for each word, with a column for each model.
fn fit_weights(probabilities: &[f64], models: usize) -> Vec<f64> {
    let mut weights = vec![1.0 / models as f64; models];
    for _ in 0..MAX_ITERATIONS {
        let mut shares = vec![0.0; models];
        for row in probabilities.chunks_exact(models) {
            let mixed =
                row.iter().zip(&weights).map(|(p, weight)| p * weight).sum::<f64>().max(f64::MIN_POSITIVE);
            shares
                .iter_mut()
                .zip(row)
                .zip(&weights)
                .for_each(|((share, p), weight)| *share += p * weight / mixed);
        }
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
        let change: f64 = shares.iter().zip(&weights).map(|(new, old)| (new - old).abs()).sum();
        weights = shares;
        if change < CONVERGED {
            break;
        }
    }
    weights
}
