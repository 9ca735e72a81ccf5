//! Inside-outside: new weights for a grammar's rules, from plain sentences.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use dunnock_core::parse::{self, Config, Item, MAX_WORDS, Parser, Search};
use rayon::prelude::*;

use super::{Grammar, with_growing_chart};
use crate::io::progress_bar;

/// Sentences are counted in this many parts, whatever the number of threads, so that sums round alike.
const PARTS: usize = 16;
/// A share of a sentence this small is not followed further down.
const NEGLIGIBLE: f64 = 1e-7;
/// Each rule keeps this much of a use, so that what the text happens to lack stays possible.
const PRIOR: f64 = 1e-6;

/// Adds the expected uses of each packed rule in the sentence whose sums the parser holds.
///
/// An item's posterior is shared among its edges, and flows on to their children. Longer items go first; within
/// a cell it circles until nothing is left.
fn count_uses(parser: &Parser<f32>, uses: &mut [f64]) -> Result<()> {
    let (mut pending, mut edges) = (BTreeMap::new(), Vec::new());
    let mut next = Some((None, 1.0));
    while let Some((item, share)) = next {
        edges.clear();
        let inside = parser.edges(item, &mut |edge| edges.push(*edge))?;
        for edge in &edges {
            let share = share * libm::exp(f64::from(edge.score - inside));
            uses[edge.rule as usize] += share;
            for child in edge.children.iter().filter(|child| child.is_symbol() && share > NEGLIGIBLE) {
                *pending.entry((child.end - child.start, child.start, !child.id)).or_insert(0.0) += share;
            }
        }
        next = pending
            .pop_last()
            .map(|((length, start, id), share)| (Some(Item { id: !id, start, end: start + length }), share));
    }
    Ok(())
}

/// The uses of each packed rule, and the log probability of each sentence that parses.
fn expect(
    grammar: &parse::Grammar,
    first: usize,
    sentences: &[&str],
    tokenized: bool,
) -> Result<(Vec<f64>, Vec<f64>)> {
    let (mut uses, mut scores) = (vec![0.0; grammar.rule_count()], Vec::new());
    let mut config = Config {
        max_words: MAX_WORDS,
        chart_bytes: 1 << 20,
        search: Search::Exhaustive,
        tokenized,
        ..Config::default()
    };
    let mut next = 0;
    let counted = with_growing_chart::<f32>(grammar, &mut config, &mut Box::default(), |parser| {
        for sentence in &sentences[next..] {
            parser.read(sentence)?;
            if let Some(score) = parser.probability()?.filter(|_| parser.words().len() > 0) {
                count_uses(parser, &mut uses)?;
                scores.push(score.into());
            }
            next += 1;
        }
        Ok(true)
    });
    counted.with_context(|| format!("line {}", first + next + 1)).map(|()| (uses, scores))
}

/// Runs up to `rounds` rounds of EM. Gives the log-likelihood before each, and how many sentences parse.
pub fn reestimate(
    grammar: &mut Grammar,
    sentences: &[&str],
    rounds: usize,
    tokenized: bool,
) -> Result<(Vec<f64>, usize)> {
    grammar.normalise();
    let (mut history, mut parsed, size) = (Vec::new(), 0, sentences.len().div_ceil(PARTS).max(1));
    for _ in progress_bar("inside-outside", Some(rounds as u64)).wrap_iter(0..rounds) {
        let mut packing = grammar.packing(true)?;
        let origins = std::mem::take(&mut packing.origins);
        let file = packing.finish()?;
        let packed = parse::Grammar::new(&file.model())?;
        let parts = sentences
            .par_chunks(size)
            .enumerate()
            .map(|(part, sentences)| expect(&packed, part * size, sentences, tokenized));
        grammar
            .rules
            .iter_mut()
            .filter(|rule| rule.weight > 0.0)
            .for_each(|rule| rule.weight = PRIOR * rule.weight.max(PRIOR));
        let mut scores = Vec::new();
        for part in parts.collect::<Vec<_>>() {
            let (uses, part_scores) = part?;
            origins.iter().zip(uses).for_each(|(origin, uses)| {
                origin.iter().for_each(|&rule| grammar.rules[rule].weight += uses)
            });
            scores.extend(part_scores);
        }
        ensure!(!scores.is_empty(), "the grammar parses none of the sentences");
        grammar.normalise();
        parsed = scores.len();
        history.push(scores.iter().sum::<f64>());
        if matches!(history[..], [.., before, after] if after - before < 1e-5 * parsed as f64) {
            break;
        }
    }
    Ok((history, parsed))
}
