//! Chooses the pairs that a system is tuned on, and so must not see.

use anyhow::{Result, ensure};
use hashbrown::HashSet;

use super::ParallelText;
use super::corpus::Prepared;

/// Without a dev set, a tenth of the pairs is set aside, within these bounds. With fewer there is no tuning.
pub const SET_ASIDE: (usize, usize) = (100, 1000);
/// Weights tuned on fewer sentences than this are worse than the defaults.
pub const MIN_DEV: usize = 50;
/// More sentences than this make tuning slower and no better.
const MAX_DEV: usize = 3000;
/// Corrections are learned on a fifth of the distinct sentences, within these bounds. Fewer teach too little.
const PRACTICE: (usize, usize) = (2000, 16_000);

/// For each pair, the first that shares its source or its target. Several translations of one sentence
/// are not independent evidence, and counting them as such would defeat the discounting of rare events.
pub fn groups(prepared: &Prepared) -> Vec<u32> {
    let mut first = hashbrown::HashMap::new();
    let group = |pair: usize| {
        let sentences = [(0, prepared.source.get(pair)), (1, prepared.target.get(pair))];
        let group = sentences.iter().find_map(|sentence| first.get(sentence).copied()).unwrap_or(pair as u32);
        sentences.into_iter().for_each(|sentence| _ = first.entry(sentence).or_insert(group));
        group
    };
    (0..prepared.lines.len()).map(group).collect()
}

pub fn usable_dev(dev: &ParallelText) -> Result<ParallelText> {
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
pub fn set_aside(prepared: &Prepared, corpus: &ParallelText) -> (Vec<usize>, ParallelText) {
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

/// Splits `pairs` into those to build a first system from, and one of each other group to practise on.
pub fn hold_back(pairs: &[usize], groups: &[u32]) -> (Vec<usize>, Vec<usize>) {
    let firsts: Vec<usize> = pairs.iter().copied().filter(|&pair| groups[pair] as usize == pair).collect();
    let count = if firsts.len() / 5 < PRACTICE.0 { 0 } else { (firsts.len() / 5).min(PRACTICE.1) };
    let practice: Vec<usize> = (0..count).map(|index| firsts[index * firsts.len() / count]).collect();
    let is_seen = |pair: &usize| practice.binary_search(&(groups[*pair] as usize)).is_err();
    (pairs.iter().copied().filter(is_seen).collect(), practice)
}
