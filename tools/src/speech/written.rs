//! Learns from text as people write it: which words are said, and how to write them down again.

use std::path::Path;

use anyhow::{Result, ensure};
use dunnock_core::interpret::style::{
    self, COMPONENT, MARKS, MAX_MARKS, SMALL_WORDS, WEIGHTS, WRITTEN_WORDS, Weights,
};
use hashbrown::HashMap;

use crate::io::TextReader;
use crate::lm::{Corpus, Ngrams, TrainOptions};
use crate::pack::Packer;
use crate::words::Words;

const STOPS: [char; 9] = ['.', '?', '!', '。', '？', '！', '؟', '।', '۔'];
const ORDER: usize = 3;
/// The model of marks has about a row for each sentence, up to this many.
const MAX_ROWS: usize = 1 << 16;
const EPOCHS: usize = 4;
const LEARNING_RATE: f32 = 0.15;
/// A weight counts this many to the nat.
const WEIGHT_SCALE: f32 = 16.0;

/// The words of a text, without the punctuation around them. Dashes and slashes part words.
pub fn spoken_words(text: &str) -> impl Iterator<Item = String> {
    let parts =
        text.split(|letter: char| letter.is_whitespace() || matches!(letter, '-' | '–' | '—' | '/' | '…'));
    let is_punctuation = |letter: char| {
        letter.is_ascii_punctuation()
            || STOPS.contains(&letter)
            || "‘’“”„«»‹›¿¡、，：；「」（）،".contains(letter)
    };
    parts.map(move |part| part.trim_matches(is_punctuation).replace('’', "'")).filter(|word| !word.is_empty())
}

/// The sentences of a text.
#[derive(Default)]
pub struct WrittenText {
    words: Words,
    marks: Words,
    /// The words of each sentence as they are written, and its mark, if it has one.
    sentences: Vec<(Vec<u32>, Option<u32>)>,
}

impl WrittenText {
    /// Reads text with one or more sentences on each line.
    pub fn read(path: &Path) -> Result<Self> {
        let (mut reader, mut text) = (TextReader::open(path)?, Self::default());
        while let Some(line) = reader.next_line()? {
            text.add(line);
        }
        ensure!(!text.sentences.is_empty(), "{} has no words", path.display());
        Ok(text)
    }

    /// Adds a line.
    pub fn add(&mut self, line: &str) {
        let mut sentence = Vec::new();
        for field in line.split_whitespace() {
            let before = sentence.len();
            sentence.extend(spoken_words(field).map(|word| self.words.add(&word)));
            let bare = field.trim_end_matches(['"', '\'', '”', '’', '»', ')']);
            let Some(stop) = bare.chars().next_back().filter(|last| STOPS.contains(last)) else { continue };
            // A title or an initial, such as "Mr.", ends no sentence, unless it ends the line.
            let is_title = stop == '.'
                && bare.len() <= 4
                && bare.starts_with(char::is_uppercase)
                && !line.trim_end().ends_with(field);
            if !is_title && !sentence.is_empty() {
                let space = if sentence.len() == before && stop != '.' { " " } else { "" };
                self.sentences
                    .push((std::mem::take(&mut sentence), Some(self.marks.add(&format!("{space}{stop}")))));
            }
        }
        self.sentences.extend((!sentence.is_empty()).then_some((sentence, None)));
    }

    fn words_of<'a>(&'a self, ids: &'a [u32]) -> impl Iterator<Item = &'a str> {
        ids.iter().map(|&id| self.words.word(id))
    }

    /// An n-gram model of the words, in lower case.
    pub fn ngrams(&self) -> Result<Ngrams> {
        let small: Vec<String> = self.words.iter().map(str::to_lowercase).collect();
        let mut corpus = Corpus::default();
        for (ids, _) in &self.sentences {
            corpus.add(ids.iter().map(|&id| &*small[id as usize]))?;
        }
        Ngrams::train(corpus, &TrainOptions { order: ORDER, ..TrainOptions::default() })
    }

    /// Adds the component of [`style::Style`] to a model.
    pub fn pack_style(&self, packer: &mut Packer) -> Result<()> {
        let mut counts = vec![0usize; self.marks.len()];
        self.sentences.iter().filter_map(|sentence| sentence.1).for_each(|mark| counts[mark as usize] += 1);
        let mut marks: Vec<u32> = (0..counts.len() as u32).collect();
        marks.sort_by_key(|&mark| std::cmp::Reverse(counts[mark as usize]));
        marks.truncate(MAX_MARKS);
        let names: Vec<&str> = marks.iter().map(|&mark| self.marks.word(mark)).collect();
        pack_style(packer, &self.capitals(), &names, &self.mark_weights(&marks))
    }

    /// The words that inside a sentence are mostly written with a capital.
    fn capitals(&self) -> Vec<&str> {
        let mut counts = vec![0usize; self.words.len()];
        self.sentences.iter().flat_map(|sentence| &sentence.0[1..]).for_each(|&id| counts[id as usize] += 1);
        let mut usual: HashMap<String, (usize, &str)> = HashMap::new();
        for (word, &count) in self.words.iter().zip(&counts).filter(|(_, count)| **count > 0) {
            let best = usual.entry(word.to_lowercase()).or_default();
            *best = (count, word).max(*best);
        }
        usual.into_iter().filter(|(small, (_, word))| small != word).map(|(_, (_, word))| word).collect()
    }

    /// Logistic regression, by stochastic gradient descent.
    fn mark_weights(&self, marks: &[u32]) -> Vec<Weights> {
        let rows = (4 * self.sentences.len()).clamp(256, MAX_ROWS);
        let example = |(ids, mark): &(Vec<u32>, Option<u32>)| {
            Some((
                style::features(self.words_of(ids), rows),
                marks.iter().position(|&known| Some(known) == *mark)?,
            ))
        };
        let mut examples: Vec<_> = self.sentences.iter().filter_map(example).collect();
        let (mut weights, mut random) = (vec![[0.0f32; MAX_MARKS]; rows], fastrand::Rng::with_seed(1));
        for epoch in 1..=EPOCHS {
            random.shuffle(&mut examples);
            for (features, right) in &examples {
                let sum = |mark: usize| features.iter().map(|&row| weights[row][mark]).sum::<f32>();
                let odds: Vec<f32> = (0..marks.len()).map(|mark| libm::expf(sum(mark).min(50.0))).collect();
                let total: f32 = odds.iter().sum();
                for (mark, odds) in odds.iter().enumerate() {
                    let step = (f32::from(mark == *right) - odds / total) * LEARNING_RATE / epoch as f32;
                    features.iter().for_each(|&row| weights[row][mark] += step);
                }
            }
        }
        let quantised = weights.iter().map(|row| row.map(|weight| (weight * WEIGHT_SCALE).round() as i8));
        quantised.filter(|_| !examples.is_empty()).collect()
    }
}

/// Adds a style with these spellings and marks. With no weights, an interpreter tries each mark.
pub fn pack_style(packer: &mut Packer, capitals: &[&str], marks: &[&str], weights: &[Weights]) -> Result<()> {
    let mut capitals = capitals.to_vec();
    capitals.sort_unstable_by_key(|word| (word.to_lowercase(), *word));
    capitals.dedup_by_key(|word| word.to_lowercase());
    let marks = if marks.is_empty() { &[".", "?"] } else { marks };
    packer.add_bytes(
        COMPONENT,
        SMALL_WORDS,
        capitals.iter().map(|word| word.to_lowercase()).collect::<Words>().pack()?,
    );
    packer.add_bytes(COMPONENT, WRITTEN_WORDS, capitals.iter().collect::<Words>().pack()?);
    packer.add_bytes(COMPONENT, MARKS, marks.iter().collect::<Words>().pack()?);
    packer.add(COMPONENT, WEIGHTS, weights);
    Ok(())
}
