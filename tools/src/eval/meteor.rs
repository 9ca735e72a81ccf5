//! METEOR (Lavie and Agarwal, 2007), with the greedy matching and the parameters that NLTK has.

use std::borrow::Cow;

use anyhow::{Result, bail};
use hashbrown::HashMap;
use rust_stemmers::{Algorithm, Stemmer};

use super::{Metric, bleu};
use crate::io::TextReader;

/// How much more recall counts than precision.
const RECALL_WEIGHT: f64 = 0.9;
/// The most that matches out of order can cost.
const FRAGMENTATION_PENALTY: f64 = 0.5;

/// The languages that have a Snowball stemmer, by their ISO 639 codes.
const LANGUAGES: [(&str, Algorithm); 18] = [
    ("ar", Algorithm::Arabic),
    ("da", Algorithm::Danish),
    ("de", Algorithm::German),
    ("el", Algorithm::Greek),
    ("en", Algorithm::English),
    ("es", Algorithm::Spanish),
    ("fi", Algorithm::Finnish),
    ("fr", Algorithm::French),
    ("hu", Algorithm::Hungarian),
    ("it", Algorithm::Italian),
    ("nl", Algorithm::Dutch),
    ("no", Algorithm::Norwegian),
    ("pt", Algorithm::Portuguese),
    ("ro", Algorithm::Romanian),
    ("ru", Algorithm::Russian),
    ("sv", Algorithm::Swedish),
    ("ta", Algorithm::Tamil),
    ("tr", Algorithm::Turkish),
];

/// The metric's settings. It ignores case, and a corpus scores the mean of its sentences.
pub struct Meteor {
    tokenized: bool,
    stemmer: Option<Stemmer>,
    /// The sets of synonyms that each stem is in.
    synonyms: HashMap<String, Vec<usize>>,
}

impl Meteor {
    /// The metric for one of [`LANGUAGES`], or with no stems for `none`. Unless text is `tokenized`, its
    /// punctuation is split off as for BLEU.
    pub fn new(language: &str, tokenized: bool) -> Result<Self> {
        let stemmer = match LANGUAGES.iter().find(|known| known.0.eq_ignore_ascii_case(language)) {
            Some(known) => Some(Stemmer::create(known.1)),
            None if language == "none" => None,
            None => bail!(
                "there is no stemmer for {language:?}; give none or one of {}",
                LANGUAGES.map(|known| known.0).join(" ")
            ),
        };
        Ok(Self { tokenized, stemmer, synonyms: HashMap::new() })
    }

    /// Reads a set of synonyms from each line. If a line has commas, semicolons or tabs then those part its
    /// entries, and one of several words is left out. Otherwise spaces do.
    pub fn read_synonyms(&mut self, mut reader: TextReader) -> Result<()> {
        const SEPARATORS: [char; 3] = [',', ';', '\t'];
        self.synonyms.clear();
        while reader.advance()? {
            let line = reader.line().trim().to_lowercase().replace('"', "");
            let by_spaces = !line.contains(SEPARATORS);
            for entry in
                line.split(|next: char| SEPARATORS.contains(&next) || (by_spaces && next.is_whitespace()))
            {
                if let [word] = entry.split_whitespace().collect::<Vec<_>>()[..]
                    && !line.starts_with('#')
                {
                    let stem = self.stem(word).into_owned();
                    self.synonyms.entry(stem).or_default().push(reader.line_number());
                }
            }
        }
        Ok(())
    }

    fn stem<'w>(&self, word: &'w str) -> Cow<'w, str> {
        self.stemmer.as_ref().map_or(word.into(), |stemmer| stemmer.stem(word))
    }

    fn sentence(&self, hypothesis: &str, reference: &str) -> f64 {
        let texts = [hypothesis, reference]
            .map(|text| bleu::Bleu { tokenized: self.tokenized, lowercase: true }.prepare(text));
        let words = texts.each_ref().map(|text| text.split_whitespace().collect::<Vec<_>>());
        let stems =
            words.each_ref().map(|words| words.iter().map(|word| self.stem(word)).collect::<Vec<_>>());
        let mut matching =
            Matching { partners: vec![None; words[0].len()], taken: vec![false; words[1].len()] };
        matching.add(|side, place| [words[side][place]]);
        matching.add(|side, place| [&*stems[side][place]]);
        matching.add(|side, place| self.synonyms.get(&*stems[side][place]).into_iter().flatten());
        let matches = matching.partners.iter().flatten().count() as f64;
        if matches == 0.0 {
            return 0.0;
        }
        let joined =
            matching.partners.windows(2).filter(|two| two[0].is_some_and(|first| two[1] == Some(first + 1)));
        let fragmentation = 1.0 - joined.count() as f64 / matches;
        let mean =
            matches / (RECALL_WEIGHT * words[1].len() as f64 + (1.0 - RECALL_WEIGHT) * words[0].len() as f64);
        mean * (1.0 - FRAGMENTATION_PENALTY * fragmentation.powi(3))
    }
}

struct Matching {
    /// For each word of the hypothesis, its word of the reference.
    partners: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl Matching {
    /// From the end, gives each free word the last free word of the reference with which it shares a key.
    fn add<K: IntoIterator<Item: std::hash::Hash + Eq>>(&mut self, keys: impl Fn(usize, usize) -> K) {
        let mut places: HashMap<K::Item, Vec<usize>> = HashMap::new();
        for place in 0..self.taken.len() {
            keys(1, place).into_iter().for_each(|key| places.entry(key).or_default().push(place));
        }
        for (place, partner) in self.partners.iter_mut().enumerate().rev().filter(|word| word.1.is_none()) {
            let last_free = |key| {
                let places = places.get_mut(&key)?;
                while places.pop_if(|place| self.taken[*place]).is_some() {}
                places.last().copied()
            };
            *partner = keys(0, place).into_iter().filter_map(last_free).max();
            partner.iter().for_each(|&place| self.taken[place] = true);
        }
    }
}

impl Metric for Meteor {
    /// The best score against any reference, and 1.
    fn statistics(&self, hypothesis: &str, references: &[&str]) -> Vec<f64> {
        vec![references.iter().map(|reference| self.sentence(hypothesis, reference)).fold(0.0, f64::max), 1.0]
    }

    fn score(&self, statistics: &[f64]) -> f64 {
        100.0 * statistics[0] / statistics[1].max(1.0)
    }
}
