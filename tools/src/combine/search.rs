//! The best paths through the confusion networks of one sentence.

use dunnock_core::lm::{END, LanguageModel, State};
use hashbrown::{HashMap, HashSet};

use super::network::{ABSENT, NOTHING, network};
use super::{FEATURES_OF_ALL, Feature};
use crate::words::Words;

/// The longest n-grams whose agreement with the systems counts.
const ORDER: usize = 4;
/// How many entries of each list join the networks. The others count only for their n-grams.
const ALIGNED: usize = 3;
/// What stands before and after a sentence in those n-grams.
const EDGE: u32 = u32::MAX - 1;

/// A sentence's translations, aligned once with each as the backbone.
pub struct Sentence<'m> {
    words: Words,
    networks: Vec<Vec<Vec<u32>>>,
    /// The translations that a slot has a word for, first the best of each system.
    voters: Vec<Voter>,
    /// For each n-gram, from its last word back, the share of each system's list that has it.
    ngrams: HashMap<[u32; ORDER], Vec<f32>>,
    /// The n-gram model, with its id for each word.
    lm: Option<(&'m LanguageModel<'m>, Vec<u32>)>,
}

/// A translation's system, and its share of that system's say.
#[derive(Clone, Copy)]
struct Voter {
    system: usize,
    share: f32,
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

/// The first `depth` entries of each list, rank by rank. Scores mean different things in different systems, so
/// an entry's share goes by its rank.
fn entries<T>(lists: &[Vec<T>], depth: usize) -> impl Iterator<Item = (Voter, &T)> {
    let weight = |rank: usize| 1.0 / (rank + 1) as f32;
    let entry = move |(rank, system): (usize, usize)| {
        let total: f32 = (0..lists[system].len().min(depth)).map(weight).sum();
        Some((Voter { system, share: weight(rank) / total }, lists[system].get(rank)?))
    };
    let deepest = lists.iter().map(Vec::len).max().unwrap_or(0).min(depth);
    (0..deepest).flat_map(|rank| (0..lists.len()).map(move |system| (rank, system))).filter_map(entry)
}

fn ngram_shares(lists: &[Vec<Vec<u32>>]) -> HashMap<[u32; ORDER], Vec<f32>> {
    let mut ngrams = HashMap::new();
    for (voter, ids) in entries(lists, usize::MAX) {
        let (mut recent, mut own) = ([EDGE; ORDER - 1], HashSet::new());
        for &word in ids.iter().chain(&[EDGE]) {
            for key in (2..=ORDER).map(|length| ngram(word, &recent, length)).filter(|&key| own.insert(key)) {
                ngrams.entry(key).or_insert_with(|| vec![0.0; lists.len()])[voter.system] += voter.share;
            }
            recent.rotate_right(1);
            recent[0] = word;
        }
    }
    ngrams
}

impl<'m> Sentence<'m> {
    /// Aligns the translations. An empty one abstains.
    pub fn new(translations: &[&str], lm: Option<&'m LanguageModel<'m>>) -> Self {
        Self::from_lists(&translations.chunks(1).collect::<Vec<_>>(), lm)
    }

    /// The same with each system's N-best list.
    pub fn from_lists(lists: &[&[&str]], lm: Option<&'m LanguageModel<'m>>) -> Self {
        let mut words = Words::default();
        let mut ids = |text: &&str| text.split_whitespace().map(|word| words.add(word)).collect::<Vec<u32>>();
        let lists: Vec<Vec<_>> = lists
            .iter()
            .map(|list| if list.is_empty() { &[""] } else { *list }.iter().map(&mut ids).collect())
            .collect();
        let (voters, rows): (Vec<_>, Vec<_>) =
            entries(&lists, ALIGNED).map(|(voter, ids)| (voter, ids.clone())).unzip();
        Self {
            networks: (0..lists.len()).map(|backbone| network(&rows, backbone)).collect(),
            voters,
            ngrams: ngram_shares(&lists),
            lm: lm.map(|lm| (lm, words.iter().map(|word| lm.id(word)).collect())),
            words,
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
        for (voter, _) in self.voters.iter().zip(slot).filter(|vote| *vote.1 == word) {
            add(Feature::Votes.index(systems, voter.system), voter.share);
        }
        if word == NOTHING {
            return;
        }
        for length in 2..=ORDER {
            let shares = self.ngrams.get(&ngram(word, &context.recent, length)).into_iter().flatten();
            let feature = if length == 2 { Feature::Bigrams } else { Feature::LongerNgrams };
            shares.enumerate().for_each(|(system, &share)| add(feature.index(systems, system), share));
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
