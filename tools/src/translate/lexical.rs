//! What a word alignment says about single words.

use hashbrown::{HashMap, HashSet};

use crate::align::Link;
use crate::sentences::Sentences;

/// An aligned corpus, or the part of it that a model is made from.
pub struct Aligned<'a> {
    pub sides: [&'a Sentences; 2],
    pub links: &'a [Vec<Link>],
    pub pairs: &'a [usize],
    /// For each pair, the first that has its source or its target.
    pub groups: &'a [u32],
}

/// Index 0 is the source throughout, and index 1 the target.
pub struct Lexical {
    /// How often each two words are linked, and how often each word is linked to anything or nothing.
    links: HashMap<[u32; 2], u32>,
    totals: [Vec<u32>; 2],
    /// For each token of the corpus, its log probability given the words that it is linked to.
    pub weights: [Vec<f32>; 2],
    pub unlinked: [Vec<bool>; 2],
}

impl Aligned<'_> {
    /// Each link, as places in the two corpora.
    fn places(&self) -> impl Iterator<Item = [usize; 2]> {
        self.pairs.iter().flat_map(|&pair| {
            let offsets = self.sides.map(|side| side.range(pair).start);
            self.links[pair]
                .iter()
                .map(move |link| [0, 1].map(|side| offsets[side] + usize::from(link[side])))
        })
    }

    fn words(&self, places: [usize; 2]) -> [u32; 2] {
        [0, 1].map(|side| self.sides[side].ids[places[side]])
    }
}

impl Lexical {
    pub fn new(corpus: &Aligned) -> Self {
        let per_word = || corpus.sides.map(|side| vec![0u32; side.words.len()]);
        let (mut links, mut totals, mut alone) = (HashMap::new(), per_word(), per_word());
        let mut degrees = corpus.sides.map(|side| vec![0u8; side.ids.len()]);
        for places in corpus.places() {
            *links.entry(corpus.words(places)).or_insert(0) += 1;
            (0..2).for_each(|side| degrees[side][places[side]] += 1);
        }
        for (side, sentences) in corpus.sides.iter().enumerate() {
            for place in corpus.pairs.iter().flat_map(|&pair| sentences.range(pair)) {
                totals[side][sentences.ids[place] as usize] += u32::from(degrees[side][place].max(1));
                alone[side][sentences.ids[place] as usize] += u32::from(degrees[side][place] == 0);
            }
        }
        let weights = corpus.sides.map(|side| vec![0.0; side.ids.len()]);
        let unlinked = degrees.each_ref().map(|degrees| degrees.iter().map(|&degree| degree == 0).collect());
        let mut lexical = Self { links, totals, weights, unlinked };
        for places in corpus.places() {
            let probabilities = lexical.probabilities(corpus.words(places));
            (0..2).for_each(|side| {
                lexical.weights[side][places[side]] +=
                    probabilities[side] / f32::from(degrees[side][places[side]])
            });
        }
        for (side, alone) in alone.iter().enumerate() {
            let all_alone = alone.iter().sum::<u32>().max(1) as f32;
            for (weight, &word) in lexical.weights[side].iter_mut().zip(&corpus.sides[side].ids) {
                *weight = libm::logf(if *weight > 0.0 {
                    *weight
                } else {
                    alone[word as usize].max(1) as f32 / all_alone
                });
            }
        }
        lexical
    }

    /// The probability of each of two linked words given the other.
    pub fn probabilities(&self, words: [u32; 2]) -> [f32; 2] {
        [1, 0].map(|given| self.links[&words] as f32 / self.totals[given][words[given] as usize] as f32)
    }

    /// The target word most closely tied to each source word that is not in `covered`, in a fixed order.
    pub fn best_translations(&self, covered: &HashSet<u32>) -> Vec<[u32; 2]> {
        let mut candidates: Vec<[u32; 2]> =
            self.links.keys().copied().filter(|words| !covered.contains(&words[0])).collect();
        let strength = |words: [u32; 2]| self.probabilities(words).iter().product::<f32>();
        candidates.sort_unstable_by(|&a, &b| {
            a[0].cmp(&b[0]).then(strength(b).total_cmp(&strength(a))).then(a[1].cmp(&b[1]))
        });
        candidates.dedup_by_key(|words| words[0]);
        candidates
    }
}
