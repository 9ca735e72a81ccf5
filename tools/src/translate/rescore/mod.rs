//! Trains and tunes the models of [`dunnock_core::translate::rescore`].

mod layers;
mod lists;
mod models;
mod network;

use anyhow::{Context, Result, ensure};
use dunnock_core::Model;
use dunnock_core::format::Tag;
use dunnock_core::translate::TEXT_COMPONENT;
use dunnock_core::translate::rescore::layout::{self, BACKWARD_LM, COMPONENT, FEATURES, FURTHER_LMS, Header};
use dunnock_core::translate::rescore::{Config, MAX_WORDS, Rescorer, RescoringModel};
pub use lists::{Entry, Lists, is_entry, read_lists};
use rayon::prelude::*;

use super::tune::{Candidate, Pool, fit};
use crate::eval::bleu::Bleu;
use crate::io::{Lines, ModelFile};
use crate::lm::Ngrams;
use crate::pack::Packer;
use crate::words::Words;

/// Where tuning starts, and what stands without it, for a nat of each of [`FEATURES`].
const START: [f32; FEATURES.len()] =
    [1.0, 1.0, 0.0, 1.0, 0.1, 0.1, 0.0, 0.0, 0.3, 0.4, 0.4, 0.1, 0.2, 0.1, 0.1, 0.1];
/// What a nat is usually worth in a translator's score.
const USUAL_NAT: f32 = 0.1;

/// A rescorer in the making, for one translator.
pub struct Draft {
    /// Its sections, and the translator's rules for text.
    packer: Packer,
}

/// BLEU on the lists that a rescorer was tuned on.
#[derive(Clone, Copy, Debug)]
pub struct Gain {
    /// That of the first entries.
    pub before: f64,
    /// That of the chosen ones.
    pub after: f64,
}

fn own_components() -> impl Iterator<Item = Tag> {
    [COMPONENT, BACKWARD_LM].into_iter().chain(FURTHER_LMS)
}

impl Draft {
    /// Starts from a translator's own rescorer or, if it has none, from one with no models.
    pub fn new(translator: &Model) -> Result<Self> {
        let (mut packer, no_words) = (Packer::default(), Words::default().pack()?);
        packer.add(
            COMPONENT,
            layout::HEADER,
            &Header { length_ratio: dunnock_core::Fixed::ONE, ..Header::default() },
        );
        layout::WORDS.into_iter().for_each(|tag| packer.add(COMPONENT, tag, &no_words[..]));
        for tag in [layout::ROWS, layout::ENTRIES, layout::WEIGHTS_WITH_SCORES]
            .into_iter()
            .chain(layout::WINDOW_NETWORKS)
        {
            packer.add_bytes(COMPONENT, tag, Vec::new());
        }
        let mut weights = START;
        weights[0] /= USUAL_NAT;
        packer.add(COMPONENT, layout::WEIGHTS, &weights);
        own_components().chain([TEXT_COMPONENT]).for_each(|tag| packer.copy_component(translator, tag, tag));
        Ok(Self { packer })
    }

    /// Adds an n-gram model, which scores translations as they are written, split at white space.
    pub fn add_lm(&mut self, lm: &Ngrams) -> Result<()> {
        let file = self.packer.clone().finish()?;
        let free = FURTHER_LMS.into_iter().find(|&tag| file.model().component(tag).is_err());
        let tag = free
            .with_context(|| format!("a rescorer has at most {} further n-gram models", FURTHER_LMS.len()))?;
        lm.pack(&mut self.packer, tag, models::COMPACT)
    }

    /// Sets the weights for BLEU against `references`. If the lists have scores of the caller's, it sets
    /// one lot of weights for use with those and one for use without.
    pub fn tune(&mut self, lists: &Lists, references: &Lines) -> Result<Gain> {
        ensure!(
            references.len() == lists.lists.len() && !references.is_empty(),
            "each sentence needs a reference"
        );
        let file = self.packer.clone().finish()?;
        let bleu = Bleu { tokenized: file.model().component(TEXT_COMPONENT).is_err(), lowercase: false };
        let mut candidates = lists.map(&file.model(), |rescorer, line, list| {
            let statistics = bleu.against(&[references.get(line)]);
            let candidate = |entry: &Entry| {
                let own = rescorer.features(&entry.text, entry.decoder_score)?.map(|value| value.to_f32());
                Ok(Candidate {
                    features: [&own[..], &entry.scores].concat(),
                    statistics: statistics(&entry.text),
                })
            };
            list.iter().map(candidate).collect::<Result<Vec<_>>>()
        })?;
        let before = Pool::bleu_of(candidates.iter().map(|list| &list[0]));
        let mut start = START.to_vec();
        start[0] /= USUAL_NAT;
        start.resize(START.len() + lists.score_count(), 0.1);
        let (weights, after) = fit_or_defer(&candidates, &start, before);
        if lists.score_count() == 0 {
            self.packer.add(COMPONENT, layout::WEIGHTS, &weights[..]);
            self.packer.add_bytes(COMPONENT, layout::WEIGHTS_WITH_SCORES, Vec::new());
        } else {
            candidates.iter_mut().flatten().for_each(|candidate| candidate.features.truncate(START.len()));
            self.packer.add(
                COMPONENT,
                layout::WEIGHTS,
                &fit_or_defer(&candidates, &start[..START.len()], before).0[..],
            );
            self.packer.add(COMPONENT, layout::WEIGHTS_WITH_SCORES, &weights[..]);
        }
        Ok(Gain { before, after })
    }

    /// A model that has the rescorer and the rules for text only.
    pub fn finish(self) -> Result<ModelFile> {
        self.packer.finish()
    }

    /// The whole of `translator`, with this rescorer.
    pub fn attach_to(self, translator: &Model) -> Result<ModelFile> {
        let mut packer = Packer::default();
        packer.copy_all(translator);
        packer.copy_all(&self.finish()?.model());
        packer.finish()
    }
}

/// Tuned weights and their BLEU or, if that is no better than `before`, weights that follow the decoder.
fn fit_or_defer(candidates: &[Vec<Candidate>], start: &[f32], before: f64) -> (Vec<f32>, f64) {
    let (weights, after) = fit(candidates, start);
    let deferring = (0..start.len()).map(|feature| f32::from(feature == 0));
    if after > before { (weights, after) } else { (deferring.collect(), before) }
}

fn with_rescorer<T>(model: &Model, work: impl FnOnce(&mut Rescorer) -> Result<T>) -> Result<T> {
    let (model, config) = (RescoringModel::new(model)?, Config { max_words: MAX_WORDS });
    let mut memory = Box::new_uninit_slice(Rescorer::workspace_size(&model, &config)?);
    work(&mut Rescorer::new(&model, &config, &mut memory)?)
}

impl Lists {
    /// What `work` makes of each line's list, with a rescorer that has that line as its source.
    pub fn map<T: Send>(
        &self,
        model: &Model,
        work: impl Fn(&mut Rescorer, usize, &[Entry]) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let lines: Vec<usize> = (0..self.lists.len()).collect();
        let run = |lines: &[usize]| {
            with_rescorer(model, |rescorer| {
                let mut one = |line: usize| {
                    rescorer.set_source(self.sources.get(line))?;
                    work(rescorer, line, &self.lists[line])
                };
                lines
                    .iter()
                    .map(|&line| one(line).with_context(|| format!("line {}", line + 1)))
                    .collect::<Result<Vec<T>>>()
            })
        };
        Ok(lines.par_chunks(64).map(run).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}
