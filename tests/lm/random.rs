//! Seeded models and texts.

use std::collections::{BTreeMap, BTreeSet};

use dunnock::lm::{Corpus, Ngrams, NgramsBuilder, PackOptions, TrainOptions};
use dunnock_core::lm::{BEGIN, END, MARKERS};
use fastrand::Rng;

pub const EXACT: PackOptions = PackOptions { exact: true, successors: false };

/// Sentences in which a few words are common and each word favours certain others.
pub fn sentences(seed: u64, count: usize, words: u32) -> Vec<String> {
    let mut random = Rng::with_seed(seed);
    let mut sentence = |_| {
        let mut word = 0;
        let length = random.usize(1..12);
        let next = |_| {
            let rare = (random.f64().powi(3) * f64::from(words)) as u32;
            word = if random.bool() { (word * 7 + random.u32(..2)) % words } else { rare };
            format!("w{word}")
        };
        (0..length).map(next).collect::<Vec<_>>().join(" ")
    };
    (0..count).map(&mut sentence).collect()
}

pub fn train(sentences: &[String], options: &TrainOptions) -> Ngrams {
    let mut corpus = Corpus::default();
    sentences.iter().for_each(|sentence| corpus.add(sentence.split(' ')).unwrap());
    Ngrams::train(corpus, options).unwrap()
}

pub fn trained(seed: u64, count: usize, order: usize) -> Ngrams {
    train(&sentences(seed, count, 300), &TrainOptions { order, ..TrainOptions::default() })
}

/// N-grams with arbitrary values and holes, scored straight from the definition of backing off.
pub struct Listing {
    pub words: Vec<String>,
    pub order: usize,
    ngrams: BTreeMap<Vec<u32>, (f32, f32)>,
}

impl Listing {
    /// `active` words occur in n-grams, in a vocabulary of `size`.
    pub fn new(random: &mut Rng, order: usize, active: u32, size: u32, count: usize) -> Self {
        let words =
            MARKERS.map(String::from).into_iter().chain((3..size).map(|id| format!("w{id:07}"))).collect();
        let mut keys: BTreeSet<Vec<u32>> = (0..size).map(|id| vec![id]).collect();
        keys.extend(
            (0..count)
                .map(|_| (0..random.usize(1..=order)).map(|_| random.u32(..active)).collect::<Vec<_>>()),
        );
        let values = |key: Vec<u32>| {
            let backoff = if key.len() == order || random.bool() { 0.0 } else { 0.5 - 2.0 * random.f32() };
            (key, (-9.0 * random.f32(), backoff))
        };
        Self { words, order, ngrams: keys.into_iter().map(values).collect() }
    }

    pub fn build(&self, random: &mut Rng) -> Ngrams {
        let mut builder = NgramsBuilder::new(self.order);
        self.words.iter().for_each(|word| _ = builder.words.add(word));
        let mut entries: Vec<_> = self.ngrams.iter().collect();
        random.shuffle(&mut entries);
        entries.into_iter().for_each(|(ids, values)| builder.add(ids, values.0, values.1));
        builder.finish().unwrap()
    }

    fn score(&self, ids: &[u32]) -> f32 {
        let backoff = || self.ngrams.get(&ids[..ids.len() - 1]).map_or(0.0, |values| values.1);
        self.ngrams.get(ids).map_or_else(|| backoff() + self.score(&ids[1..]), |values| values.0)
    }

    /// The score of each word, where a new sentence starts after each end.
    pub fn score_all(&self, words: &[u32]) -> Vec<f32> {
        let mut history = vec![BEGIN];
        let next = |&word: &u32| {
            history.push(word);
            let score = self.score(&history[history.len().saturating_sub(self.order)..]);
            if word == END {
                history = vec![BEGIN];
            }
            score
        };
        words.iter().map(next).collect()
    }
}
