//! BLEU (Papineni et al., 2002), with the tokenisation and smoothing of NIST's mteval-v13a.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap};

use super::{Metric, Ngrams, clipped_matches};

const ORDERS: usize = 4;
/// Where the statistics have the length of the closest reference. Before it come the matches of each
/// order, then the n-grams of each order.
pub const REFERENCE_LENGTH: usize = 2 * ORDERS;

/// The statistics of a sentence or a corpus.
pub type Statistics = [f64; REFERENCE_LENGTH + 1];

/// The metric's settings.
#[derive(Clone, Copy, Default)]
pub struct Bleu {
    /// Split at white space only.
    pub tokenized: bool,
    /// Ignore case.
    pub lowercase: bool,
}

impl Bleu {
    /// Prepares the references of a sentence once, and gives a function of its hypotheses.
    pub fn against(&self, references: &[&str]) -> impl Fn(&str) -> Statistics + use<> {
        let (settings, hasher) = (*self, DefaultHashBuilder::default());
        let words = move |text: &str| {
            settings.prepare(text).split_whitespace().map(|word| hasher.hash_one(word)).collect::<Vec<u64>>()
        };
        let references: Vec<Vec<u64>> = references.iter().map(|text| words(text)).collect();
        // The most often that one reference has each n-gram.
        let mut allowed = HashMap::<u64, usize>::new();
        for (words, length) in
            references.iter().flat_map(|words| (1..=ORDERS).map(move |length| (words, length)))
        {
            for same in Ngrams::new(words, length).0.chunk_by(|a, b| a == b) {
                let most = allowed.entry(key(same[0])).or_default();
                *most = same.len().max(*most);
            }
        }
        move |hypothesis| {
            let (found, mut statistics) = (words(hypothesis), Statistics::default());
            for length in 1..=ORDERS {
                statistics[length - 1] =
                    clipped_matches(&found, length, |ngram| allowed.get(&key(ngram)).copied().unwrap_or(0))
                        as f64;
                statistics[ORDERS + length - 1] = found.windows(length).len() as f64;
            }
            let closest =
                references.iter().map(Vec::len).min_by_key(|&length| (length.abs_diff(found.len()), length));
            statistics[REFERENCE_LENGTH] = closest.unwrap_or(0) as f64;
            statistics
        }
    }

    pub(super) fn prepare(&self, text: &str) -> String {
        let text = if self.lowercase { text.to_lowercase() } else { text.to_owned() };
        if self.tokenized { text } else { tokenise(&text) }
    }
}

/// The hash of an n-gram, from those of its words.
fn key(ngram: &[u64]) -> u64 {
    ngram.iter().fold(1, |key: u64, word| key.rotate_left(29).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ word)
}

/// Puts spaces around ASCII punctuation, except within numbers and for apostrophes and most hyphens.
fn tokenise(text: &str) -> String {
    let entities = [("<skipped>", ""), ("&quot;", "\""), ("&amp;", "&"), ("&lt;", "<"), ("&gt;", ">")];
    let text = entities.iter().fold(format!(" {text} "), |text, (from, to)| text.replace(from, to));
    let alone = |character: char| {
        character == ' ' || (character.is_ascii_punctuation() && !"'-.,".contains(character))
    };
    let text = text.chars().flat_map(|character| {
        [' ', character, ' '].into_iter().enumerate().filter(move |part| part.0 == 1 || alone(character))
    });
    let is_stop = |character: char| matches!(character, '.' | ',');
    let text = respace(text.map(|part| part.1).collect(), |a, b| {
        (!a.is_ascii_digit() && is_stop(b)).then_some([a, ' ', b, ' '])
    });
    let text = respace(text, |a, b| (is_stop(a) && !b.is_ascii_digit()).then_some([' ', a, ' ', b]));
    respace(text, |a, b| (a.is_ascii_digit() && b == '-').then_some([a, ' ', b, ' ']))
}

/// Replaces pairs of characters from left to right. A character is part of one pair at most.
fn respace(text: String, replacement: impl Fn(char, char) -> Option<[char; 4]>) -> String {
    let (mut spaced, mut characters) = (String::with_capacity(text.len() + 16), text.chars().peekable());
    while let Some(first) = characters.next() {
        match characters.peek().and_then(|&second| replacement(first, second)) {
            Some(pair) => spaced.extend(characters.next().map(|_| pair).into_iter().flatten()),
            None => spaced.push(first),
        }
    }
    spaced
}

/// BLEU out of 100.
pub fn score(statistics: &[f64]) -> f64 {
    let (matches, totals) = statistics[..REFERENCE_LENGTH].split_at(ORDERS);
    if matches[0] <= 0.0 || totals.contains(&0.0) {
        return 0.0;
    }
    // Each further order with no match counts half as much of one.
    let mut missing = 1.0;
    let precisions = matches.iter().zip(totals).map(|(&matches, total)| {
        missing /= if matches > 0.0 { 1.0 } else { 2.0 };
        (if matches > 0.0 { matches } else { missing }) / total
    });
    let brevity = (1.0 - statistics[REFERENCE_LENGTH] / totals[0]).min(0.0);
    100.0 * precisions.product::<f64>().sqrt().sqrt() * libm::exp(brevity)
}

impl Metric for Bleu {
    fn statistics(&self, hypothesis: &str, references: &[&str]) -> Vec<f64> {
        self.against(references)(hypothesis).to_vec()
    }

    fn score(&self, statistics: &[f64]) -> f64 {
        score(statistics)
    }
}
