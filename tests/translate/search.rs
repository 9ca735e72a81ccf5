//! The decoder against the reference, and its promises about memory and input.

use std::collections::BTreeMap;

use dunnock::translate::{Precision, System};
use dunnock_core::translate::{Config, TranslationModel, Translator};
use dunnock_core::workspace::{Memory, TextBuffer};
use dunnock_core::{Error, Fixed, Model, Score};
use fastrand::Rng;
use proptest::prelude::*;

use crate::{reference, support, translate};

/// Requires the best translations without pruning to be the best of `all`.
pub fn check_lists(
    system: &System,
    source: &[String],
    all: &BTreeMap<String, f32>,
) -> Result<(), TestCaseError> {
    let mut scores: Vec<f32> = all.values().copied().collect();
    scores.sort_by(|a, b| b.total_cmp(a));
    let file = system.to_model(Precision::Exact).unwrap();
    for nbest in [1, 12] {
        let config = Config {
            beam: 4000,
            margin: Some(Fixed(i32::MAX / 4)),
            nbest,
            piece_words: 6,
            ..Config::default()
        };
        for list in [translate::<f32>, translate::<Fixed>]
            .map(|translate| translate(&file, &config, "", &source.join(" ")))
        {
            prop_assert_eq!(list.len(), nbest.min(all.len()));
            for (index, (found, expected)) in list.iter().zip(&scores).enumerate() {
                let features = found.summary.features.iter().zip(system.weights());
                let from_features: f32 = features.map(|(value, weight)| value.to_f32() * weight).sum();
                for score in [found.summary.score.to_f32(), from_features, all[&found.text]] {
                    prop_assert!((score - expected).abs() < 0.01, "{score} is not {expected} at {index}");
                }
                prop_assert!(list[..index].iter().all(|earlier| earlier.text != found.text));
            }
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(support::seeded(120))]

    #[test]
    fn without_pruning_the_lists_equal_those_of_the_reference(seed: u64, length in 0..6usize) {
        let random = &mut Rng::with_seed(seed);
        let (system, source) = (reference::system(random), reference::words(random, "s", 4, length));
        check_lists(&system, &source, &reference::all_translations(&system, &source))?;
    }

    #[test]
    fn any_length_is_covered_once_and_alike_at_every_level(
        seed: u64, length in 0..300usize, beam in 1..30usize, piece_words in 1..=64usize, nbest in 1..4usize,
    ) {
        let random = &mut Rng::with_seed(seed);
        let (file, source) = (reference::system(random).to_model(Precision::Folded).unwrap(), reference::words(random, "s", 4, length));
        let (config, text) = (Config { beam, piece_words, nbest, ..Config::default() }, source.join(" "));
        let list = translate::<Fixed>(&file, &config, "", &text);
        for found in &list {
            let mut covered: Vec<usize> = found.phrases.iter().flat_map(|phrase| phrase.source_words.clone()).collect();
            covered.sort_unstable();
            prop_assert!(covered.into_iter().eq(0..length));
            prop_assert!(found.phrases.iter().all(|phrase| text[phrase.source.clone()] == source[phrase.source_words.clone()].join(" ")));
        }
        prop_assert!(list.is_sorted_by(|a, b| a.summary.score >= b.summary.score && a.text != b.text));
        support::at_every_level(|_| {
            let again = translate::<Fixed>(&file, &config, "", &text);
            assert!(again.iter().map(|found| (&found.text, &found.summary)).eq(list.iter().map(|found| (&found.text, &found.summary))));
        });
    }
}

/// Opens a model and translates, in the given memory only.
pub fn open_and_use<S: Score>(bytes: &[u8], memory: &mut Memory, text: &str) -> Result<(), Error> {
    let model = TranslationModel::new(&Model::open_unverified(bytes)?)?;
    let config = Config { beam: 5, nbest: 3, piece_words: 8, ..Config::default() };
    let mut translator = Translator::<S>::new(&model, &config, memory)?;
    translator.set_glossary("s2 s2\tt1 new")?;
    translator.translate(text, &mut TextBuffer::new(&mut [0; 256])).map(drop)
}

#[test]
fn nothing_allocates_and_no_damage_causes_a_panic() {
    let (mut memory, text) = (Box::new_uninit_slice(1 << 18), "s0 s1 s2 s2 s3 s1 s1 s0 s0 s2 s1 s0");
    for precision in [Precision::Quantised, Precision::Exact] {
        let file = reference::system(&mut Rng::with_seed(1)).to_model(precision).unwrap();
        assert_eq!(
            support::allocations::during(|| open_and_use::<f32>(file.bytes(), &mut memory, text).unwrap()),
            0
        );
        support::with_damage(file.bytes(), 4000, |bytes| {
            let _ = open_and_use::<f32>(bytes, &mut memory, text);
            let _ = open_and_use::<Fixed>(bytes, &mut memory, text);
        });
    }
}

#[test]
fn a_large_table_shares_codes_among_the_pairs_whose_values_fall_into_few_patterns() {
    use dunnock::translate::{FeatureKind, PhraseTable, Reordering};
    let (random, reordering) =
        (&mut Rng::with_seed(1), Reordering { classes: [0, 1, 2, 2], directions: [true; 2] });
    let mut system = System { distortion_limit: 3, ..reference::system(random) };
    system.features[3].weights = vec![0.1, 0.2, 0.3, 0.4];
    (system.features[4].kind, system.features[4].weights) =
        (FeatureKind::Reordering(reordering), vec![0.3; 6]);
    let mut sizes = Vec::new();
    for irregular in [8, 1] {
        let mut table = PhraseTable::new(10);
        let ids: Vec<u32> = (0..640).map(|word| table.source_words.add(&format!("s{word}"))).collect();
        (0..6).for_each(|word| _ = table.target_words.add(&format!("t{word}")));
        for pair in 0..ids.len().pow(2) {
            let mut values = [0.0; 10];
            [random.usize(..4), random.usize(4..7), random.usize(7..10)]
                .into_iter()
                .for_each(|place: usize| values[place] = -1.0);
            values[..4]
                .iter_mut()
                .filter(|_| pair % irregular == 0)
                .for_each(|value| *value = -50.0 - 2.0 * f32::from(random.u8(..200)));
            table.push(&[ids[pair / ids.len()], ids[pair % ids.len()]], &[random.u32(..6)], &values, 1.0);
        }
        system.table = table;
        let [exact, shared] =
            [Precision::Exact, Precision::Quantised].map(|precision| system.to_model(precision).unwrap());
        assert_eq!(
            [exact.model().version(), shared.model().version()],
            [1, if irregular > 1 { 2 } else { 1 }]
        );
        sizes.push(shared.bytes().len() as f32 / system.table.len() as f32);
        for text in (0..20).map(|_| reference::words(random, "s", 640, 6).join(" ")) {
            let config = Config { nbest: 2, ..Config::default() };
            let [expected, found] =
                [&exact, &shared].map(|file| translate::<Fixed>(file, &config, "", &text).remove(0).summary);
            let gaps = expected
                .features
                .iter()
                .zip(found.features.iter())
                .map(|pair| (pair.0.to_f32() - pair.1.to_f32()).abs());
            assert!(
                (expected.score.to_f32() - found.score.to_f32()).abs() < 0.1
                    && gaps.fold(0.0, f32::max) < 0.2,
                "{text}"
            );
        }
    }
    assert!((1.5..2.0).contains(&(sizes[1] - sizes[0])), "{sizes:?}");
}
