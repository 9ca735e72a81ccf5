//! The packed tables against the definition.

use dunnock::lm::{Ngrams, PackOptions, with_direct_index};
use dunnock_core::lm::{END, LanguageModel, MAX_ORDER, Prediction, State, WordScore};
use dunnock_core::text::split_words;
use dunnock_core::{Fixed, Model, Score};
use fastrand::Rng;
use proptest::prelude::*;

use crate::random::{EXACT, Listing, sentences, trained};
use crate::support;

const INDEXED: PackOptions = PackOptions { exact: false, successors: true };

/// A model in the layout of a large one.
fn looking_ahead(ngrams: &Ngrams, options: PackOptions) -> dunnock::io::ModelFile {
    let mut packer = dunnock::pack::Packer::default();
    ngrams.pack_with(&mut packer, dunnock_core::lm::COMPONENT, options, true).unwrap();
    packer.finish().unwrap()
}

fn word_by_word<S: Score>(lm: &LanguageModel, words: &[u32]) -> (Vec<WordScore<S>>, State) {
    let mut state = lm.begin();
    let next = |&word: &u32| {
        let scored = lm.advance(&mut state, word);
        if word == END {
            state = lm.begin();
        }
        scored
    };
    (words.iter().map(next).collect(), state)
}

fn in_batches<S: Score>(lm: &LanguageModel, words: &[u32], size: usize) -> (Vec<WordScore<S>>, State) {
    let (mut scores, mut state) = (vec![WordScore::default(); words.len()], lm.begin());
    words
        .chunks(size)
        .zip(scores.chunks_mut(size))
        .for_each(|(words, scores)| lm.score_ids(&mut state, words, scores));
    (scores, state)
}

fn check_against_listing(random: &mut Rng, listing: &Listing, active: u32) -> dunnock::io::ModelFile {
    let ngrams = listing.build(random);
    let [exact, quantised] = [EXACT, PackOptions::default()].map(|options| {
        if random.bool() { looking_ahead(&ngrams, options) } else { ngrams.to_model(options).unwrap() }
    });
    let words: Vec<u32> = (0..700).map(|_| random.u32(..active)).collect();
    let expected = listing.score_all(&words);
    let lengths =
        |lm| word_by_word::<Fixed>(lm, &words).0.iter().map(|word| word.matched).collect::<Vec<_>>();
    let models = [&exact, &quantised].map(|file| LanguageModel::new(&file.model()).unwrap());
    assert_eq!(lengths(&models[0]), lengths(&models[1]));
    for (lm, tolerance) in models.iter().zip([1e-4, 1.5]) {
        let fixed = word_by_word::<Fixed>(lm, &words);
        for (scored, expected) in fixed.0.iter().zip(&expected) {
            assert!((scored.score.to_f32() - expected).abs() < tolerance, "{scored:?} is not {expected}");
        }
        support::at_every_level(|_| {
            let size = *random.choice(&[1, 7, 64, 65, 256, 1000]).unwrap();
            assert_eq!(word_by_word(lm, &words), fixed);
            assert_eq!(in_batches(lm, &words, size), fixed);
            assert_eq!(in_batches::<f32>(lm, &words, size), word_by_word(lm, &words));
        });
    }
    for (file, lm) in [&exact, &quantised].into_iter().zip(&models) {
        let file = with_direct_index(file).unwrap();
        let direct = LanguageModel::new(&file.model()).unwrap();
        assert!(direct.has_direct_index() && !lm.has_direct_index());
        assert_eq!(word_by_word::<Fixed>(&direct, &words), word_by_word(lm, &words));
        assert_eq!(in_batches::<f32>(&direct, &words, 50), word_by_word(lm, &words));
    }
    quantised
}

proptest! {
    #![proptest_config(support::seeded(48))]

    #[test]
    fn every_path_scores_as_the_definition_does(seed: u64, order in 1..=MAX_ORDER, active in 3..30u32, count in 0..4000usize) {
        let random = &mut Rng::with_seed(seed);
        let listing = Listing::new(random, order, active, active + 2, count);
        check_against_listing(random, &listing, active);
    }

    #[test]
    fn prediction_equals_brute_force(seed: u64, order in 1..5usize, top in 1..12usize) {
        let file = trained(seed, 400, order).to_model(INDEXED).unwrap();
        let lm = LanguageModel::new(&file.model())?;
        for (sentence, prefix) in sentences(!seed, 8, 320).iter().zip(["", "w", "w1", "w29", "x"].iter().cycle()) {
            let mut state = lm.begin();
            lm.score_text::<f32>(&mut state, sentence, false);
            let candidates = (END + 1..lm.vocabulary().len() as u32).filter(|&id| lm.vocabulary().word(id).starts_with(prefix));
            let mut all: Vec<_> = candidates.map(|id| (id, lm.advance::<f32>(&mut state.clone(), id).score)).collect();
            all.sort_by(|a, b| b.1.total_cmp(&a.1));
            all.truncate(top);
            let mut best = vec![Prediction::default(); top];
            let count = lm.predict(&state, prefix, &mut best);
            prop_assert_eq!(best[..count].iter().map(|found| (found.word, found.score())).collect::<Vec<_>>(), all);
        }
    }

    #[test]
    fn splitting_equals_the_standard_librarys(text in "([a-z]{1,12}|\\s|\\PC|[\0-\x20])*") {
        prop_assert!(split_words(&text).eq(text.split_whitespace()));
    }
}

#[test]
fn a_large_vocabulary_leaves_no_room_for_codes() {
    let random = &mut Rng::with_seed(5);
    let listing = Listing::new(random, 3, 12, 70_000, 2000);
    let file = check_against_listing(random, &listing, 12);
    assert_eq!(LanguageModel::new(&file.model()).unwrap().tables()[1].shape.node_mask, u32::MAX);
}

#[test]
fn no_ngram_is_mistaken_for_another() {
    let small = trained(1, 3000, 3);
    let large = crate::random::train(
        &sentences(1, 150_000, 600),
        &dunnock::lm::TrainOptions { order: 3, ..Default::default() },
    );
    let files =
        [small.to_model(PackOptions::default()).unwrap(), looking_ahead(&large, PackOptions::default())];
    assert_eq!(files.each_ref().map(|file| file.model().version()), [1, 2]);
    for (ngrams, file, every) in [(&small, &files[0], 1), (&large, &files[1], 300)] {
        let (lm, mut seen) = (LanguageModel::new(&file.model()).unwrap(), 0);
        assert_eq!(lm.tables()[2].shape.fixed_mask != 0, every > 1);
        assert_eq!(Ngrams::unpack(&lm).unwrap().orders[2].words, ngrams.orders[2].words);
        let Ok(()) = ngrams.for_each::<std::convert::Infallible>(2, |context, _| {
            let mut state = State::default();
            context.iter().for_each(|&word| _ = lm.advance::<f32>(&mut state, word));
            seen += 1;
            for word in (0..ngrams.words.len() as u32).filter(|_| seen % every == 0) {
                let ids = [context[0], context[1], word];
                let longest = (1..=3).rfind(|&length| ngrams.find(&ids[3 - length..]).is_some());
                assert_eq!(Some(lm.advance::<f32>(&mut state.clone(), word).matched as usize), longest);
            }
            Ok(())
        });
    }
}

#[test]
fn a_regular_text_costs_no_room_in_the_large_layout() {
    let random = &mut Rng::with_seed(1);
    let line =
        |_| format!("w{} w{} {}", random.u32(..200), random.u32(..200), ["yes", "no"][random.usize(..2)]);
    let ngrams = crate::random::train(&(0..20_000).map(line).collect::<Vec<_>>(), &Default::default());
    let (usual, large) =
        (ngrams.to_model(PackOptions::default()).unwrap(), looking_ahead(&ngrams, PackOptions::default()));
    assert!(large.bytes().len() < usual.bytes().len() * 106 / 100);
}

#[test]
fn unpacking_recovers_every_ngram() {
    let ngrams = trained(2, 2000, 5);
    let [exact, quantised] = [EXACT, PackOptions::default()].map(|options| ngrams.to_model(options).unwrap());
    for (file, tolerance) in [(exact, 1e-6), (quantised, 0.3), (looking_ahead(&ngrams, EXACT), 1e-6)] {
        let unpacked = Ngrams::unpack(&LanguageModel::new(&file.model()).unwrap()).unwrap();
        assert_eq!(unpacked.orders.len(), 5);
        for (new, old) in unpacked.orders.iter().zip(&ngrams.orders) {
            assert_eq!((&new.starts, &new.words), (&old.starts, &old.words));
            let values =
                |order: &dunnock::lm::Order| [order.probabilities.clone(), order.backoffs.clone()].concat();
            assert!(values(new).iter().zip(values(old)).all(|(new, old)| (new - old).abs() <= tolerance));
        }
    }
}

fn open_and_use(bytes: &[u8]) -> dunnock_core::Result<()> {
    let lm = LanguageModel::new(&Model::open_unverified(bytes)?)?;
    let mut state = lm.begin();
    lm.score_sentence::<Fixed>("w0 w1 w7 unknown w0 w0 w1");
    for word in ["w0", "w1", "w8"] {
        lm.advance::<f32>(&mut state, lm.id(word));
        lm.predict(&state, "w", &mut [Prediction::default(); 3]);
    }
    Ok(())
}

#[test]
fn nothing_allocates_and_no_damage_causes_a_panic() {
    let [exact, indexed] = [EXACT, INDEXED].map(|options| trained(3, 150, 4).to_model(options).unwrap());
    for file in
        [with_direct_index(&indexed).unwrap(), exact, indexed, looking_ahead(&trained(3, 150, 4), INDEXED)]
    {
        assert_eq!(support::allocations::during(|| open_and_use(file.bytes()).unwrap()), 0);
        support::with_damage(file.bytes(), 3000, |bytes| {
            let _ = open_and_use(bytes);
            let _ = Model::open_unverified(bytes)
                .and_then(|model| LanguageModel::new(&model))
                .map(|lm| Ngrams::unpack(&lm));
        });
    }
}

#[test]
fn an_index_too_large_for_a_cache_is_refused() {
    let random = &mut Rng::with_seed(1);
    let line = |_| (0..50).map(|_| format!("w{}", random.u32(..3000))).collect::<Vec<_>>().join(" ");
    let options = dunnock::lm::TrainOptions { order: 2, ..Default::default() };
    let ngrams = crate::random::train(&(0..8000).map(line).collect::<Vec<_>>(), &options);
    let error = with_direct_index(&ngrams.to_model(PackOptions::default()).unwrap()).err().unwrap();
    assert!(error.to_string().contains("limit of 16000000 bytes"));
}
