//! Training from sequences whose states are known.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::definition::{check_states, normalise, normalise_emitters};
use super::gaussian::variances;
use super::lexicon::{Counts, Lexicon, add_count};
use super::{Definition, Emissions, Mixtures, Sequence, Transitions};
use crate::words::Words;

/// The usual limit on the states of a tagger.
pub const TAGGER_STATES: usize = 128;
/// A word with its own states has one for each tag that it took this often.
const OWN_STATE_COUNT: usize = 5;
/// How strongly a state's successors lean on those of its whole tag, for each kind of successor seen.
const BACK_OFF: f64 = 4.0;

/// Sequences of words, each with its label.
pub type Labelled<'a> = [Vec<(&'a str, &'a str)>];

/// Rows of counts: one for each state and then the start, with a column for each state and then the end.
fn count_pairs(states: usize, paths: &[Vec<u32>]) -> Result<Vec<Vec<f64>>> {
    check_states(states, true)?;
    let mut rows = vec![vec![0.0; states + 1]; states + 1];
    for path in paths.iter().filter(|path| !path.is_empty()) {
        let mut last = states;
        for state in path.iter().map(|&state| state as usize).chain([states]) {
            rows[last][state] += 1.0;
            last = state;
        }
    }
    Ok(rows)
}

fn assemble(
    states: Vec<String>,
    mut rows: Vec<Vec<f64>>,
    model_ends: bool,
    emissions: Emissions,
) -> Definition {
    let count = states.len();
    for (state, row) in rows.iter_mut().enumerate() {
        row.truncate(count + usize::from(model_ends && state < count));
        normalise(row);
    }
    let start = rows.pop().unwrap_or_default();
    let end = rows.iter().filter_map(|row| row.get(count).copied()).collect();
    let transitions = Transitions::Dense(rows.iter().flat_map(|row| &row[..count]).copied().collect());
    Definition { states, start, end, transitions, emissions }
}

/// The words of `sentences`, how often each state emitted each, and the path of each sentence.
fn count_words(
    sentences: &Labelled,
    mut state_of: impl FnMut(&str, &str) -> u32,
) -> (Words, Counts, Vec<Vec<u32>>) {
    let (mut words, mut counts) = (Words::default(), Counts::new());
    let mut step = |&(word, label): &(&str, &str)| {
        let (id, state) = (words.add(word), state_of(word, label));
        counts.resize(words.len(), Vec::new());
        add_count(&mut counts[id as usize], state, 1.0);
        state
    };
    let paths = sentences.iter().map(|sentence| sentence.iter().map(&mut step).collect()).collect();
    (words, counts, paths)
}

/// A state for each label, with plain relative frequencies.
pub fn count(sentences: &Labelled) -> Result<Definition> {
    let mut labels = Words::default();
    let (words, mut counts, paths) = count_words(sentences, |_, label| labels.add(label));
    let rows = count_pairs(labels.len(), &paths)?;
    normalise_emitters(labels.len(), &mut counts);
    Ok(assemble(labels.iter().map(String::from).collect(), rows, false, Emissions::Discrete(words, counts)))
}

/// A smoothed model that labels any words. Up to `max_states` in all, the most frequent words get states of
/// their own, which tell more about their neighbours than their tags do.
pub fn train_tagger(sentences: &Labelled, max_states: usize) -> Result<Definition> {
    let tags: Words = sentences.iter().flatten().map(|pair| pair.1).collect();
    let mut pairs: BTreeMap<(String, &str), usize> = BTreeMap::new();
    for &(word, tag) in sentences.iter().flatten() {
        *pairs.entry((word.to_lowercase(), tag)).or_default() += 1;
    }
    let mut frequent: Vec<_> = pairs.into_iter().filter(|pair| pair.1 >= OWN_STATE_COUNT).collect();
    frequent.sort_by_key(|pair| std::cmp::Reverse(pair.1));
    frequent.truncate(max_states.saturating_sub(tags.len()));
    let tag_id = |tag: &str| tags.id(tag).unwrap_or(0);
    let tag_of: Vec<usize> =
        (0..tags.len()).chain(frequent.iter().map(|((_, tag), _)| tag_id(tag) as usize)).collect();
    let own: hashbrown::HashMap<_, u32> = frequent
        .iter()
        .zip(tags.len() as u32..)
        .map(|(((word, tag), _), state)| ((word.clone(), tag_id(tag)), state))
        .collect();
    let (words, counts, paths) = count_words(sentences, |word, tag| {
        own.get(&(word.to_lowercase(), tag_id(tag))).copied().unwrap_or(tag_id(tag))
    });
    let mut rows = count_pairs(tag_of.len(), &paths)?;
    smooth_rows(&mut rows, &[&tag_of[..], &[tags.len()]].concat(), tags.len() + 1);
    let Lexicon { spellings, mut counts } = Lexicon::smooth(&words, &counts, tag_of.len(), 1e-3);
    normalise_emitters(tag_of.len(), &mut counts);
    let names = tag_of.iter().map(|&tag| tags.word(tag as u32).to_owned()).collect();
    Ok(assemble(names, rows, true, Emissions::Discrete(spellings, counts)))
}

/// Witten-Bell smoothing of `counts` toward the distribution `prior`.
fn lean(counts: &[f64], prior: &[f64]) -> Vec<f64> {
    let kinds = counts.iter().filter(|&&count| count > 0.0).count().max(1) as f64;
    let mut smoothed: Vec<f64> =
        counts.iter().zip(prior).map(|(count, p)| count + BACK_OFF * kinds * p).collect();
    normalise(&mut smoothed);
    smoothed
}

/// Smooths each state's successors in two parts: which tag comes next, and which of that tag's states.
fn smooth_rows(rows: &mut [Vec<f64>], tag_of: &[usize], tags: usize) {
    let add = |sums: &mut [f64], row: &[f64]| sums.iter_mut().zip(row).for_each(|(sum, count)| *sum += count);
    let (mut overall, mut by_tag) = (vec![0.1; rows.len()], vec![vec![0.0; rows.len()]; tags]);
    for (row, &tag) in rows.iter().zip(tag_of) {
        add(&mut overall, row);
        add(&mut by_tag[tag], row);
    }
    normalise(&mut overall);
    let members: Vec<Vec<usize>> =
        (0..tags).map(|tag| (0..rows.len()).filter(|&state| tag_of[state] == tag).collect()).collect();
    let smooth = |row: &[f64], prior: &[f64]| -> Vec<f64> {
        let of_tags = |row: &[f64]| -> Vec<f64> {
            members.iter().map(|states| states.iter().map(|&s| row[s]).sum()).collect()
        };
        let mut smoothed = vec![0.0; row.len()];
        for (states, tag_share) in members.iter().zip(lean(&of_tags(row), &of_tags(prior))) {
            let of_states = |row: &[f64]| -> Vec<f64> { states.iter().map(|&state| row[state]).collect() };
            let mut prior = of_states(prior);
            normalise(&mut prior);
            states
                .iter()
                .zip(lean(&of_states(row), &prior))
                .for_each(|(&state, share)| smoothed[state] = tag_share * share);
        }
        smoothed
    };
    let priors: Vec<Vec<f64>> = by_tag.iter().map(|row| smooth(row, &overall)).collect();
    rows.iter_mut().zip(tag_of).for_each(|(row, &tag)| *row = smooth(row, &priors[tag]));
}

/// A state for each label, which emits a mixture of `per_state` Gaussians.
pub fn count_vectors(
    sequences: &[Sequence],
    labels: &[Vec<&str>],
    per_state: usize,
    full: bool,
) -> Result<Definition> {
    let mut names = Words::default();
    let paths: Vec<Vec<u32>> =
        labels.iter().map(|path| path.iter().map(|label| names.add(label)).collect()).collect();
    let matched = sequences.len() == paths.len()
        && sequences.iter().zip(&paths).all(|(s, path)| s.rows().len() == path.len());
    ensure!(matched, "each vector needs one label");
    let rows = count_pairs(names.len(), &paths)?;
    let (vectors, dimensions) = super::baum_welch::all_vectors(sequences, per_state)?;
    let mut by_state = vec![Vec::new(); names.len()];
    vectors
        .iter()
        .zip(paths.iter().flatten())
        .for_each(|(&vector, &state)| by_state[state as usize].push(vector));
    let variances = variances(&vectors, dimensions);
    let mut mixtures = Mixtures::seed(&by_state, per_state, full, &variances);
    for _ in 0..if per_state == 1 { 1 } else { 20 } {
        let (scorers, mut statistics) = (mixtures.whiten()?, vec![0.0; mixtures.statistics_length()]);
        for (state, vectors) in by_state.iter().enumerate() {
            vectors.iter().for_each(|vector| mixtures.observe(&scorers, state, vector, 1.0, &mut statistics));
        }
        mixtures.update(&statistics, &variances);
    }
    Ok(assemble(names.iter().map(String::from).collect(), rows, false, Emissions::Gaussian(mixtures)))
}
