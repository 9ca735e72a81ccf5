//! The best paths through the confusion networks of one sentence.

use dunnock_core::lm::{END, LanguageModel, State};
use hashbrown::{HashMap, HashSet};

use super::network::{ABSENT, NOTHING, network};
use super::{FEATURES_OF_ALL, Feature};
use crate::words::Words;

/// The longest n-grams whose agreement with the systems counts.
const ORDER: usize = 4;
/// What stands before and after a sentence in those n-grams.
const EDGE: u32 = u32::MAX - 1;

/// A sentence's translations, aligned once with each as the backbone.
pub struct Sentence<'m> {
    words: Words,
    networks: Vec<Vec<Vec<u32>>>,
    /// For each n-gram, from its last word back, a bit for each system that has it.
    ngrams: HashMap<[u32; ORDER], u32>,
    /// The n-gram model, with its id for each word.
    lm: Option<(&'m LanguageModel<'m>, Vec<u32>)>,
}

/// One way through a network.
#[derive(Clone, Debug, PartialEq)]
pub struct Consensus {
    /// Its words, between spaces.
    pub text: String,
    /// The values that the weights multiply.
    pub features: Vec<f32>,
    /// Their weighted sum.
    pub score: f32,
}

/// All that the rest of a path's score depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Context {
    /// The last words, the latest first.
    recent: [u32; ORDER - 1],
    state: State,
}

#[derive(Clone, Copy)]
struct Partial {
    context: Context,
    score: f32,
    /// A hash of all its words.
    words: u64,
    /// Its place in the beam before, and what it took from the last slot.
    from: usize,
    word: u32,
}

fn ngram(word: u32, recent: &[u32], length: usize) -> [u32; ORDER] {
    std::array::from_fn(|back| match back {
        0 => word,
        _ if back < length => recent[back - 1],
        _ => NOTHING,
    })
}

impl<'m> Sentence<'m> {
    /// Aligns the translations, of which there are at most 32. An empty one abstains.
    pub fn new(translations: &[&str], lm: Option<&'m LanguageModel<'m>>) -> Self {
        let (mut words, mut ngrams) = (Words::default(), HashMap::new());
        let ids: Vec<Vec<u32>> = translations
            .iter()
            .map(|text| text.split_whitespace().map(|word| words.add(word)).collect())
            .collect();
        for (system, ids) in ids.iter().enumerate() {
            let mut recent = [EDGE; ORDER - 1];
            for &word in ids.iter().chain(&[EDGE]) {
                (2..=ORDER).for_each(|length| {
                    *ngrams.entry(ngram(word, &recent, length)).or_insert(0) |= 1 << system
                });
                recent.rotate_right(1);
                recent[0] = word;
            }
        }
        let networks = (0..ids.len()).map(|backbone| network(&ids, backbone)).collect();
        Self {
            lm: lm.map(|lm| (lm, words.iter().map(|word| lm.id(word)).collect())),
            words,
            networks,
            ngrams,
        }
    }

    /// The slots of the network with a system as its backbone: each system's word, if it has one there.
    pub fn slots(&self, backbone: usize) -> Vec<Vec<Option<&str>>> {
        let word = |&word: &u32| (word < ABSENT).then(|| self.words.word(word));
        self.networks[backbone].iter().map(|slot| slot.iter().map(word).collect()).collect()
    }

    fn start(&self) -> Context {
        Context {
            recent: [EDGE; ORDER - 1],
            state: self.lm.as_ref().map(|lm| lm.0.begin()).unwrap_or_default(),
        }
    }

    /// Takes `word` from a slot, and gives `add` each feature's index and what it gains.
    fn step(&self, context: &mut Context, slot: &[u32], word: u32, mut add: impl FnMut(usize, f32)) {
        let systems = self.networks.len();
        for system in (0..slot.len()).filter(|&system| slot[system] == word) {
            add(Feature::Votes.index(systems, system), 1.0);
        }
        if word == NOTHING {
            return;
        }
        for length in 2..=ORDER {
            let holders = self.ngrams.get(&ngram(word, &context.recent, length)).copied().unwrap_or(0);
            let feature = if length == 2 { Feature::Bigrams } else { Feature::LongerNgrams };
            (0..systems)
                .filter(|system| holders >> system & 1 == 1)
                .for_each(|system| add(feature.index(systems, system), 1.0));
        }
        add(Feature::Words.index(systems, 0), f32::from(word != EDGE));
        if let Some((lm, ids)) = &self.lm {
            let id = ids.get(word as usize).copied().unwrap_or(END);
            add(Feature::Lm.index(systems, 0), lm.advance(&mut context.state, id).score);
        }
        context.recent.rotate_right(1);
        context.recent[0] = word;
    }

    /// Up to `count` distinct translations, best first, keeping `beam` partial ones in each network.
    pub fn best(&self, weights: &[f32], beam: usize, count: usize) -> Vec<Consensus> {
        let mut all: Vec<Consensus> = (0..self.networks.len())
            .filter(|&backbone| self.networks[backbone].first().is_none_or(|slot| slot[backbone] != ABSENT))
            .flat_map(|backbone| self.search(backbone, weights, beam, count))
            .collect();
        all.sort_by(|a, b| b.score.total_cmp(&a.score));
        let mut seen = HashSet::new();
        all.into_iter().filter(|found| seen.insert(found.text.clone())).take(count).collect()
    }

    fn search(&self, backbone: usize, weights: &[f32], beam: usize, count: usize) -> Vec<Consensus> {
        let slots = || self.networks[backbone].iter().map(Vec::as_slice).chain([&[][..]]);
        let mut beams =
            vec![vec![Partial { context: self.start(), score: 0.0, words: 0, from: 0, word: NOTHING }]];
        for slot in slots() {
            beams.push(self.extend(&beams[beams.len() - 1], slot, weights, beam, count));
        }
        let consensus = |last: usize| {
            let back = beams[1..]
                .iter()
                .rev()
                .scan(last, |at, beam| Some(beam[std::mem::replace(at, beam[*at].from)].word));
            let (path, mut context) = (back.collect::<Vec<u32>>(), self.start());
            let mut features = vec![0.0; Feature::Words.index(self.networks.len(), 0) + FEATURES_OF_ALL];
            features[Feature::Backbone.index(self.networks.len(), backbone)] = 1.0;
            for (slot, &word) in slots().zip(path.iter().rev()) {
                self.step(&mut context, slot, word, |feature, value| features[feature] += value);
            }
            let words: Vec<&str> =
                path.iter().rev().filter(|&&word| word < EDGE).map(|&word| self.words.word(word)).collect();
            let score = features.iter().zip(weights).map(|(value, weight)| value * weight).sum();
            Consensus { text: words.join(" "), features, score }
        };
        (0..beams[beams.len() - 1].len().min(count)).map(consensus).collect()
    }

    /// The best partial paths after one more slot. The sentence ends with a slot that has no words.
    fn extend(
        &self,
        before: &[Partial],
        slot: &[u32],
        weights: &[f32],
        beam: usize,
        count: usize,
    ) -> Vec<Partial> {
        let distinct = (0..slot.len())
            .filter(|&system| slot[system] != ABSENT && !slot[..system].contains(&slot[system]));
        let mut after = Vec::new();
        for word in distinct.map(|system| slot[system]).chain(slot.is_empty().then_some(EDGE)) {
            for (from, mut partial) in before.iter().copied().enumerate() {
                self.step(&mut partial.context, slot, word, |feature, value| {
                    partial.score += weights[feature] * value
                });
                let longer = (partial.words.rotate_left(23) ^ (u64::from(word) + 1))
                    .wrapping_mul(0x9e37_79b9_7f4a_7c15);
                after.push(Partial {
                    words: if word == NOTHING { partial.words } else { longer },
                    from,
                    word,
                    ..partial
                });
            }
        }
        after.sort_by(|a, b| b.score.total_cmp(&a.score));
        // Of paths with one context only the best can win, unless a list is wanted.
        let mut seen = HashSet::new();
        let is_new =
            |partial: &Partial| seen.insert((partial.context, if count > 1 { partial.words } else { 0 }));
        after.into_iter().filter(is_new).take(beam).collect()
    }
}
