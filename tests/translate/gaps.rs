//! Hierarchical phrases: the decoder against a reference that tries every derivation, and training.

use std::collections::BTreeMap;

use dunnock::translate::{Precision, System};
use dunnock_core::Fixed;
use dunnock_core::translate::layout::GAP;
use dunnock_core::translate::{Config, MAX_GAP_DEPTH};
use fastrand::Rng;
use proptest::prelude::*;

use crate::search::{check_lists, open_and_use};
use crate::support::{self, Scratch};
use crate::{reference, translate};

fn system(random: &mut Rng) -> System {
    let mut system = reference::system(random);
    for _ in 0..8 {
        let lengths = [random.usize(1..3), random.usize(0..3)];
        let mut sides =
            [reference::words(random, "s", 3, lengths[0]), reference::words(random, "t", 6, lengths[1])];
        sides.iter_mut().for_each(|words| words.insert(random.usize(..=words.len()), GAP.into()));
        let source: Vec<u32> = sides[0].iter().map(|word| system.table.source_words.add(word)).collect();
        let target: Vec<u32> = sides[1].iter().map(|word| system.table.target_words.add(word)).collect();
        let values: Vec<f32> = system.table.values(0).iter().map(|_| -2.0 * random.f32()).collect();
        system.table.push(&source, &target, &values, 1.0);
    }
    system
}

proptest! {
    #![proptest_config(support::seeded(100))]

    #[test]
    fn without_pruning_the_lists_equal_those_of_the_reference(seed: u64, length in 0..6usize) {
        let random = &mut Rng::with_seed(seed);
        let (system, source) = (system(random), reference::words(random, "s", 4, length));
        check_lists(&system, &source, &reference::all_translations(&system, &source))?;
    }

    #[test]
    fn any_length_and_any_beam_give_a_whole_translation(seed: u64, length in 0..150usize, beam in 1..30usize, piece_words in 1..=64usize) {
        let random = &mut Rng::with_seed(seed);
        let (system, text) = (system(random), reference::words(random, "s", 4, length).join(" "));
        let (file, config) = (system.to_model(Precision::Exact).unwrap(), Config { beam, piece_words, nbest: 2, ..Config::default() });
        let list = translate::<Fixed>(&file, &config, "", &text);
        for found in &list {
            let from_features: f32 = found.summary.features.iter().zip(system.weights()).map(|(value, weight)| value.to_f32() * weight).sum();
            prop_assert!((from_features - found.summary.score.to_f32()).abs() < 0.2 && !found.text.contains(GAP));
        }
        support::at_every_level(|_| assert_eq!(translate::<Fixed>(&file, &config, "", &text)[0].summary, list[0].summary));
    }
}

#[test]
fn gaps_nest_no_deeper_than_the_limit() {
    let mut system = reference::system(&mut Rng::with_seed(1));
    let source = ["open", GAP].map(|word| system.table.source_words.add(word));
    let target = ["(", GAP, ")"].map(|word| system.table.target_words.add(word));
    system.table.push(&source, &target, &[], 1.0);
    system.features[0].weights[0] = 1.0;
    let (file, config) = (
        system.to_model(Precision::Exact).unwrap(),
        Config { beam: 500, margin: Some(Fixed(i32::MAX / 4)), ..Config::default() },
    );
    let opened = |depth: usize| {
        let text = translate::<f32>(&file, &config, "", &("open ".repeat(depth) + "x")).remove(0).text;
        BTreeMap::from(["(", ")"].map(|mark| (mark, text.matches(mark).count())))
    };
    assert_eq!(opened(MAX_GAP_DEPTH), BTreeMap::from([("(", MAX_GAP_DEPTH), (")", MAX_GAP_DEPTH)]));
    assert_eq!(opened(MAX_GAP_DEPTH + 1), opened(MAX_GAP_DEPTH));
}

#[test]
fn nothing_allocates_and_no_damage_causes_a_panic() {
    let (mut memory, text) = (Box::new_uninit_slice(1 << 18), "s0 s1 s2 s2 s3 s1 s1 s0 s0 s2 s1 s0");
    let file = system(&mut Rng::with_seed(1)).to_model(Precision::Quantised).unwrap();
    assert_eq!(
        support::allocations::during(|| open_and_use::<f32>(file.bytes(), &mut memory, text).unwrap()),
        0
    );
    support::with_damage(file.bytes(), 4000, |bytes| {
        let _ = open_and_use::<f32>(bytes, &mut memory, text);
        let _ = open_and_use::<Fixed>(bytes, &mut memory, text);
    });
}

#[test]
fn training_learns_a_phrase_that_wraps_any_other() {
    let (scratch, mut random, mut corpus) = (Scratch::new(), Rng::with_seed(1), String::new());
    for verb in (0..1200).map(|line| line % 4) {
        let ids: Vec<u32> = (0..random.usize(1..6)).map(|_| random.u32(..40)).collect();
        let words = |prefix: &str| ids.iter().map(|id| format!("{prefix}{id}")).collect::<Vec<_>>().join(" ");
        corpus += &format!("{verb}verb {} up\t{verb}head {} {verb}tail\n", words("e"), words("f"));
    }
    scratch.dunnock("mt train - -o m.dnk --tokenized --hierarchical --distortion-limit 0", &[], &corpus).ok();
    assert!(scratch.dunnock("info m.dnk", &[], "").ok().contains("hierarchical: true"));
    // No phrase and no n-gram is long enough to join the two ends.
    let input: &str = &(0..4).map(|verb| format!("{verb}verb e1 e2 e3 e4 e5 e6 up\n")).collect::<String>();
    let expected: String = (0..4).map(|verb| format!("{verb}head f1 f2 f3 f4 f5 f6 {verb}tail\n")).collect();
    assert_eq!(scratch.dunnock("mt translate m.dnk", &[], input).ok(), expected);
    let (program, model) = (support::c::program(&scratch, "examples/translate.c"), scratch.path("m.dnk"));
    assert_eq!(support::run(program().arg(model), input).ok(), expected);
    scratch
        .dunnock("mt train - -o m.dnk --hierarchical --moses out", &[], &corpus)
        .fails_with("cannot be used with");
}
