//! Sets a system's weights for BLEU: translate, merge the N-best lists, optimise, and again.

mod corrections;
mod mert;
mod mira;
mod pool;
mod smooth;

use anyhow::Result;
use clap::ValueEnum;
pub(super) use corrections::Corrections;
use dunnock_core::translate::layout::GAP;
use hashbrown::HashSet;
pub use pool::{Candidate, Pool};
use rayon::prelude::*;
pub use smooth::fit;

use super::extract::phrase_key;
use super::lms::PackedLms;
use super::nbest::map_lists;
use super::{ParallelText, Precision, System, Translation};
use crate::eval::bleu::Bleu;
use crate::io::{Lines, ModelFile, progress_bar};

const NBEST: usize = 100;
/// The weights of the last few rounds are averaged, which evens out the luck of each.
const AVERAGED_ROUNDS: usize = 3;

/// How to find the best weights for a set of N-best lists.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Tuner {
    /// Batch MIRA
    #[default]
    Mira,
    /// Minimum error rate training, by Powell's search from random starts
    Mert,
    /// Keep the default weights
    None,
}

impl Tuner {
    /// Better weights than `start` for the lists in `pool`. `seed` drives the random choices.
    pub fn optimise(self, pool: &Pool, start: &[f32], seed: u64) -> Vec<f32> {
        match self {
            Self::Mira => mira::optimise(pool, start, seed),
            Self::Mert => mert::optimise(pool, start, seed),
            Self::None => start.to_vec(),
        }
    }
}

/// Scales weights so that their sizes sum to one, which changes no ranking.
pub fn normalised(mut weights: Vec<f32>) -> Vec<f32> {
    let size = weights.iter().map(|weight| weight.abs()).sum::<f32>().max(f32::MIN_POSITIVE);
    weights.iter_mut().for_each(|weight| *weight /= size);
    weights
}

/// Tunes every weight but the first, that of unknown words, and gives the last round's BLEU on `dev`.
pub(super) fn tune(system: &mut System, dev: &ParallelText, tuner: Tuner, rounds: usize) -> Result<f64> {
    let progress = progress_bar("tuning", Some(rounds as u64));
    let (lm, pairs) = (PackedLms::new(system, false)?, usable_pairs(system, &dev.source)?);
    let bleu = Bleu { tokenized: system.rules.is_none(), lowercase: false };
    let (mut pool, mut history, mut score) = (Pool::new(dev.source.len()), Vec::new(), 0.0);
    for round in progress.wrap_iter(0..rounds) {
        let model = system.pack(&lm, &system.rank(&lm, pairs.clone())?, Precision::Quantised)?.finish()?;
        let lists = candidates(&model, dev, bleu)?;
        score = Pool::bleu_of(lists.iter().map(|list| &list[0]));
        pool.merge(lists);
        history.push(normalised(tuner.optimise(&pool, &system.weights()[1..], round as u64)));
        let last =
            &history[if round + 1 == rounds { rounds.saturating_sub(AVERAGED_ROUNDS) } else { round }..];
        let mean = (0..last[0].len())
            .map(|index| last.iter().map(|weights| weights[index]).sum::<f32>() / last.len() as f32);
        system.set_weights([1.0].into_iter().chain(mean));
    }
    Ok(score)
}

/// A model that has only the pairs that `lines` need.
pub(super) fn for_lines(system: &System, lines: &Lines, precision: Precision) -> Result<ModelFile> {
    let lm = PackedLms::new(system, false)?;
    system.pack(&lm, &system.rank(&lm, usable_pairs(system, lines)?)?, precision)?.finish()
}

/// The pairs whose source is in `lines`, which are all that tuning needs to pack.
fn usable_pairs(system: &System, lines: &Lines) -> Result<Vec<u32>> {
    let table = &system.table;
    let longest = (0..table.len()).map(|pair| table.source(pair).len()).max().unwrap_or(1);
    let (mut phrases, gap) = (HashSet::new(), table.source_words.id(GAP));
    for words in system.source_ids(lines)? {
        phrases.extend((1..=longest).flat_map(|length| words.windows(length)).map(phrase_key));
    }
    Ok((0..table.len() as u32)
        .into_par_iter()
        .filter(|&pair| {
            let mut runs = table.source(pair as usize).split(|&word| Some(word) == gap);
            runs.all(|run| run.is_empty() || phrases.contains(&phrase_key(run)))
        })
        .collect())
}

fn candidates(file: &ModelFile, dev: &ParallelText, bleu: Bleu) -> Result<Vec<Vec<Candidate>>> {
    map_lists(&file.model(), &dev.source, NBEST, |line, list| {
        let statistics = bleu.against(&[dev.target.get(line)]);
        let candidate = |found: &Translation| Candidate {
            features: found.summary.features[1..].iter().map(|value| value.to_f32()).collect(),
            statistics: statistics(&found.text),
        };
        list.iter().map(candidate).collect()
    })
}
