//! Further counts of phrases, which put a pair's own count in perspective.

use hashbrown::HashSet;

use super::estimate::Shape;
use super::extract::{Occurrence, for_each_pattern, phrase_key};
use super::lexical::Aligned;
use crate::words::Words;

const STEM_LETTERS: usize = 5;

/// Counts by hash in two tables that keep no keys. A collision in both only blurs a feature.
struct Sketch([Vec<u16>; 2]);

impl Sketch {
    fn new(keys: usize) -> Self {
        Self([(); 2].map(|()| vec![0; 3 * keys + 1]))
    }

    fn slots(&self, key: u64) -> [usize; 2] {
        [key, key.rotate_left(32).wrapping_mul(0x9e37_79b9_7f4a_7c15)]
            .map(|hash| ((u128::from(hash) * self.0[0].len() as u128) >> 64) as usize)
    }

    fn add(&mut self, key: u64) {
        for (table, slot) in self.slots(key).into_iter().enumerate() {
            self.0[table][slot] = self.0[table][slot].saturating_add(1);
        }
    }

    fn get(&self, key: u64) -> f32 {
        let slots = self.slots(key);
        self.0[0][slots[0]].min(self.0[1][slots[1]]).into()
    }
}

/// Index 0 is the source throughout, and index 1 the target.
pub struct PhraseCounts {
    /// How often each phrase stands in the corpus, whether or not it could be extracted there.
    seen: [Sketch; 2],
    /// The corpus with each word cut to its stem.
    stemmed: [Vec<u32>; 2],
    /// The occurrences of each stemmed phrase, and of that with each phrase of the other side.
    by_stems: [Sketch; 2],
}

impl PhraseCounts {
    pub fn new(corpus: &Aligned, occurrences: &[Occurrence], shape: Shape) -> Self {
        let seen = [0, 1].map(|index| {
            let side = corpus.sides[index];
            let mut seen = Sketch::new(match shape {
                Shape::Plain { longest } => side.ids.len() * longest / 2,
                Shape::WithGap => side.ids.len() * 6,
            });
            let mut sentences = HashSet::new();
            for words in
                corpus.pairs.iter().map(|&pair| side.get(pair)).filter(|&words| sentences.insert(words))
            {
                match shape {
                    Shape::Plain { longest } => (1..=longest)
                        .flat_map(|length| words.windows(length))
                        .for_each(|phrase| seen.add(phrase_key(phrase))),
                    Shape::WithGap => for_each_pattern(words, index, |key| seen.add(key)),
                }
            }
            seen
        });
        let stemmed = corpus.sides.map(|side| {
            let mut stems = Words::default();
            let ids: Vec<u32> = side
                .words
                .iter()
                .map(|word| stems.add(&word.chars().take(STEM_LETTERS).collect::<String>()))
                .collect();
            side.ids.iter().map(|&word| ids[word as usize]).collect()
        });
        let mut counts = Self { seen, stemmed, by_stems: [(); 2].map(|()| Sketch::new(occurrences.len())) };
        for (occurrence, side) in occurrences.iter().flat_map(|occurrence| [(occurrence, 0), (occurrence, 1)])
        {
            counts.stem_keys(occurrence, side).into_iter().for_each(|key| counts.by_stems[side].add(key));
        }
        counts
    }

    fn stem_keys(&self, occurrence: &Occurrence, side: usize) -> [u64; 2] {
        let stems = phrase_key(occurrence.words(side, &self.stemmed[side]));
        [stems, stems ^ occurrence.keys[1 - side].rotate_left(23)]
    }

    /// The share of a phrase's appearances in which it could be `extracted`.
    pub fn extractable(&self, occurrence: &Occurrence, side: usize, extracted: f32) -> f32 {
        ((extracted + 0.5) / (self.seen[side].get(occurrence.keys[side]) + 1.0)).min(1.0)
    }

    /// The probability of the other side's phrase given the stems of this side's.
    pub fn given_stems(&self, occurrence: &Occurrence, side: usize) -> f32 {
        let [all, together] = self.stem_keys(occurrence, side).map(|key| self.by_stems[side].get(key));
        ((together - 0.8) / all).min(1.0)
    }
}
