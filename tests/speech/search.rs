//! The search against a plain Viterbi over the whole network.

use std::collections::{BTreeMap, HashSet};

use dunnock::speech::acoustic::{Hmm, Position, Triphone};
use dunnock_core::lm::{BEGIN, END};
use dunnock_core::speech::search::{Search, Settings, Span};
use dunnock_core::speech::{Config, Dictation, SpeechModel};
use dunnock_core::{Fixed, Score, workspace};
use proptest::prelude::*;

use crate::support::seeded;
use crate::toy::{NOISE, SENONES, SILENCE, Toy};

const WEIGHT: f32 = 2.0;
const WORD: f32 = -0.5;
const FILLERS: [(u8, f32); 2] = [(SILENCE, -1.0), (NOISE, -2.0)];

/// A way to say a word or filler between given neighbours. A pause counts as the phone of silence.
struct Chain<'t> {
    word: Option<u32>,
    score: f32,
    hmms: Vec<&'t Hmm>,
    left: Option<u8>,
    first: u8,
    last: u8,
    right: Option<u8>,
}

fn chains(toy: &Toy) -> Vec<Chain<'_>> {
    let phones = &toy.acoustic.phones;
    let filler = |(phone, score): (u8, f32)| Chain {
        word: None,
        score,
        hmms: vec![&phones.hmms[usize::from(phone)]],
        left: None,
        first: SILENCE,
        last: SILENCE,
        right: None,
    };
    let mut chains = Vec::from(FILLERS.map(filler));
    for entry in &toy.dictionary.entries {
        for (left, right) in (0..16).map(|pair| (pair / 4, pair % 4)) {
            let (padded, count) = ([&[left], &entry.phones[..], &[right]].concat(), entry.phones.len());
            let hmm = |index: usize| {
                let position = match (index == 0, index + 1 == count) {
                    (true, true) => Position::Only,
                    (true, false) => Position::First,
                    (false, true) => Position::Last,
                    (false, false) => Position::Inside,
                };
                let triphone = Triphone {
                    position,
                    left: padded[index],
                    base: padded[index + 1],
                    right: padded[index + 2],
                };
                &phones.hmms[phones.triphones[&triphone] as usize]
            };
            let (word, hmms) = (toy.ngrams.words.id(&entry.word), (0..count).map(hmm).collect());
            chains.push(Chain {
                word,
                score: WORD,
                hmms,
                left: Some(left),
                first: padded[1],
                last: padded[count],
                right: Some(right),
            });
        }
    }
    chains
}

fn offer<K: Ord>(map: &mut BTreeMap<K, f32>, key: K, score: f32) {
    let best = map.entry(key).or_insert(score);
    *best = best.max(score);
}

fn reference(toy: &Toy, frames: &[Vec<f32>]) -> f32 {
    let (chains, states) = (chains(toy), toy.acoustic.transitions[0].len());
    let language = |history, word| WEIGHT * toy.ngrams.probability(&[history, word]);
    // Paths between words, by history, last phone and next phone; and within, by history, chain and state.
    let mut between = BTreeMap::from([((BEGIN, SILENCE, None), 0.0)]);
    let mut within = BTreeMap::new();
    for frame in frames {
        for ((history, last, next), score) in std::mem::take(&mut between) {
            for (index, chain) in chains.iter().enumerate() {
                if chain.left.is_none_or(|left| left == last) && next.is_none_or(|next| next == chain.first) {
                    let score = score + chain.score + chain.word.map_or(0.0, |word| language(history, word));
                    offer(&mut within, (chain.word.unwrap_or(history), index, 0), score);
                }
            }
        }
        for ((history, index, state), score) in std::mem::take(&mut within) {
            let (chain, hmm) = (&chains[index], chains[index].hmms[state / states]);
            let score = score + frame[usize::from(hmm.senones[state % states])];
            let chances = toy.acoustic.transitions[usize::from(hmm.transitions)][state % states];
            for (next, chance) in (state..).zip(chances).filter(|(_, chance)| *chance > 0.0) {
                if next < chain.hmms.len() * states {
                    offer(&mut within, (history, index, next), score + chance.ln());
                } else {
                    offer(&mut between, (history, chain.last, chain.right), score + chance.ln());
                }
            }
        }
    }
    let ends = between.into_iter().filter(|((_, _, next), _)| next.is_none_or(|next| next == SILENCE));
    ends.map(|((history, ..), score)| score + language(history, END)).fold(f32::MIN, f32::max)
}

fn unpruned() -> Settings {
    Settings {
        beam: Fixed::from_f32(2000.0),
        word_beam: Fixed::from_f32(2000.0),
        language_weight: Fixed::from_f32(WEIGHT),
        word_score: Fixed::from_f32(WORD),
        silence_score: Fixed::from_f32(FILLERS[0].1),
        noise_score: Fixed::from_f32(FILLERS[1].1),
        cache_bytes: 100_000,
        ..Config::default().search
    }
}

/// The score and the words of each sentence.
fn decode<S: Score>(model: &SpeechModel, settings: Settings, frames: &[Vec<f32>]) -> Vec<(f32, Vec<Span>)> {
    let mut memory = Box::new_uninit_slice(4 << 20);
    let layout = |arena: &mut _| {
        Search::<S, _>::new(arena, &model.phones, &model.lexicon, Dictation::new(model), &settings)
    };
    let mut search = workspace::carve(&mut memory, layout).unwrap();
    search.start(false);
    for frame in frames {
        let scores: Vec<S> = frame.iter().map(|&score| S::from_f32(score)).collect();
        search.step(&mut &scores[..], S::ZERO);
    }
    search.finish();
    (0..search.sentences()).map(|rank| (search.score(rank).to_f32(), search.words(rank).collect())).collect()
}

fn random_frames(seed: u64, count: usize) -> Vec<Vec<f32>> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| (0..SENONES).map(|_| -12.0 * random.f32()).collect()).collect()
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn finds_the_best_path_with_pruning_off(seed: u64, five_states: bool, length in 4..40usize) {
        let toy = Toy::new(seed, if five_states { 5 } else { 3 }, true, 2);
        let (file, frames) = (toy.pack(), random_frames(seed, length));
        let model = SpeechModel::new(&file.model()).unwrap();
        prop_assume!(model.mixtures.senones() == SENONES);
        let expected = reference(&toy, &frames);
        for found in [decode::<f32>(&model, unpruned(), &frames), decode::<Fixed>(&model, unpruned(), &frames)] {
            prop_assert!((found[0].0 - expected).abs() < 0.01, "{} against {expected}", found[0].0);
        }
    }

    #[test]
    fn small_caches_and_lattices_keep_the_best_path(seed: u64) {
        let (file, frames) = (Toy::new(seed, 3, true, 2).pack(), random_frames(seed, 300));
        let model = SpeechModel::new(&file.model()).unwrap();
        let roomy = Settings { beam: Fixed::from_f32(30.0), lattice_nodes: 60_000, ..unpruned() };
        let expected = decode::<Fixed>(&model, roomy, &frames);
        prop_assert_eq!(&decode::<Fixed>(&model, Settings { cache_bytes: 0, ..roomy }, &frames), &expected);
        let collected = decode::<Fixed>(&model, Settings { lattice_nodes: 1500, ..roomy }, &frames);
        let times = |words: &[Span]| words.iter().map(|span| (span.word, span.start, span.end)).collect::<Vec<_>>();
        prop_assert_eq!((collected[0].0, times(&collected[0].1)), (expected[0].0, times(&expected[0].1)));
    }

    #[test]
    fn nbest_sentences_are_distinct_and_in_order(seed: u64) {
        let (file, frames) = (Toy::new(seed, 3, true, 2).pack(), random_frames(seed, 60));
        let model = SpeechModel::new(&file.model()).unwrap();
        let sentences = decode::<f32>(&model, Settings { nbest: 8, ..unpruned() }, &frames);
        prop_assert_eq!(&sentences[0], &decode::<f32>(&model, unpruned(), &frames)[0]);
        prop_assert!(sentences.is_sorted_by(|a, b| a.0 >= b.0));
        let texts: HashSet<Vec<u32>> = sentences.iter().map(|(_, words)| words.iter().map(|span| span.word).collect()).collect();
        prop_assert_eq!(texts.len(), 8);
        for (_, words) in &sentences {
            prop_assert!(words.is_sorted_by(|a, b| a.end <= b.start));
            prop_assert!(words.iter().all(|span| span.start < span.end && span.confidence <= Fixed::ONE));
        }
    }
}
