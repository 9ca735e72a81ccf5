//! `mt combine`, and correcting one system with another.

use std::process::Command;

use dunnock::combine::{Sentence, Weights};
use dunnock::lm::{Corpus, Ngrams, PackOptions, TrainOptions};
use dunnock_core::lm::LanguageModel;
use fastrand::Rng;
use proptest::prelude::*;

use crate::reference::words;
use crate::support::{self, Scratch};
use crate::text::phrasebook;

/// The best score of any path through a network, each scored from its whole text.
fn best_by_trying_all(
    slots: &[Vec<Option<&str>>],
    texts: &[String],
    lm: &LanguageModel,
    weights: &Weights,
) -> f32 {
    let score = |mut code: usize| {
        let (mut path, mut score) = (vec!["<"; 3], 0.0);
        for slot in slots {
            let word = slot[code % texts.len()];
            code /= texts.len();
            score += slot
                .iter()
                .zip(&weights.votes)
                .filter(|vote| *vote.0 == word)
                .map(|vote| vote.1)
                .sum::<f32>();
            path.extend(word);
        }
        score += (path.len() - 3) as f32 * weights.words
            + weights.lm * lm.score_sentence::<f32>(&path[3..].join(" ")).total.to_f32();
        path.push("<");
        for ((system, text), length) in
            texts.iter().enumerate().flat_map(|text| [2, 3, 4].map(|length| (text, length)))
        {
            let own: Vec<&str> = ["<"; 3].into_iter().chain(text.split_whitespace()).chain(["<"]).collect();
            let shared = path[4 - length..]
                .windows(length)
                .filter(|ngram| own[4 - length..].windows(length).any(|other| other == *ngram));
            score += shared.count() as f32
                * if length == 2 { weights.bigrams[system] } else { weights.longer_ngrams[system] };
        }
        score
    };
    (0..texts.len().pow(slots.len() as u32)).map(score).fold(f32::MIN, f32::max)
}

proptest! {
    #![proptest_config(support::seeded(60))]

    #[test]
    fn the_search_finds_the_best_path_of_any_network(seed: u64, lengths in [1..5usize, 1..5usize, 1..5usize]) {
        let (random, mut corpus) = (&mut Rng::with_seed(seed), Corpus::default());
        (0..20).for_each(|_| corpus.add(words(random, "w", 4, 5).iter().map(String::as_str)).unwrap());
        let file = Ngrams::train(corpus, &TrainOptions::default()).unwrap().to_model(PackOptions { exact: true, successors: false }).unwrap();
        let (lm, texts) = (LanguageModel::new(&file.model()).unwrap(), lengths.map(|length| words(random, "w", 5, length).join(" ")));
        let [votes, bigrams, longer_ngrams, backbone] = [(); 4].map(|()| (0..3).map(|_| random.f32() - 0.2).collect::<Vec<_>>());
        let weights = Weights { votes, bigrams, longer_ngrams, backbone, words: random.f32(), lm: random.f32() };
        let (sentence, mut best) = (Sentence::new(&texts.each_ref().map(String::as_str), Some(&lm)), f32::MIN);
        for backbone in 0..3 {
            let slots = sentence.slots(backbone);
            for (system, text) in texts.iter().enumerate() {
                let mut rows = [slots.iter().filter_map(|slot| slot[system]).collect::<Vec<_>>(), text.split_whitespace().collect()];
                rows.iter_mut().filter(|_| system != backbone).for_each(|row| row.sort_unstable());
                prop_assert_eq!(&rows[0], &rows[1]);
            }
            best = best.max(weights.backbone[backbone] + best_by_trying_all(&slots, &texts, &lm, &weights));
        }
        for count in [1, 5] {
            prop_assert!((sentence.best(&weights.flat(), 10_000, count)[0].score - best).abs() < 1e-3);
        }
    }
}

#[test]
fn the_majority_wins_each_word_and_the_order() {
    let scratch = Scratch::new();
    scratch.write("a", "the dog sat on the mat\n\nyesterday we went to the sea\n");
    scratch.write("b", "the cat sat on a big mat\n\nwe went to the sea yesterday\n");
    scratch.write("c", "one cat sat the mat\n\nwe went to a sea yesterday\n");
    assert_eq!(
        scratch.dunnock("mt combine a b c", &[], "").ok(),
        "the cat sat on the mat\n\nwe went to the sea yesterday\n"
    );
    scratch.write("short", "one\n");
    scratch.dunnock("mt combine a short", &[], "").fails_with("line 2 has no partner");
    scratch.write("long", "word ".repeat(1001));
    scratch
        .dunnock("mt combine short long", &[], "")
        .fails_with("line 1 of system 2 has more than 1000 words");
}

#[test]
fn a_second_choice_that_all_lists_share_beats_first_choices_that_differ() {
    let scratch = Scratch::new();
    for animal in ["dog", "fox", "rat"] {
        let entries = [(0, animal), (0, "cat"), (1, "&#124;")]
            .map(|(line, word)| format!("{line} ||| the {word} sat ||| ||| 0\n"));
        scratch.write(animal, entries.concat());
    }
    assert_eq!(scratch.dunnock("mt combine --nbest dog fox rat", &[], "").ok(), "the cat sat\nthe | sat\n");
    scratch
        .dunnock("mt combine --nbest dog -", &[], "0 ||| a ||| ||| 0")
        .fails_with("- has 1 sentences but dog has 2");
    scratch
        .dunnock("mt combine --nbest dog -", &[], "the cat sat")
        .fails_with("input:1: expected LINE ||| TEXT");
    scratch.dunnock("mt combine dog fox", &[], "").fails_with("give --nbest");
    scratch
        .dunnock("mt combine --nbest dog fox --tune - -o w", &[], "a\nb\nc\n\n")
        .fails_with("has 3 sentences");
}

fn bleu(scratch: &Scratch, reference: &str, text: &str) -> f64 {
    scratch.dunnock(&format!("eval bleu {reference} -"), &[], text).ok().trim().parse().unwrap()
}

#[test]
fn tuning_learns_whom_to_trust() {
    let (scratch, book, mut random) = (Scratch::new(), phrasebook(), Rng::with_seed(1));
    scratch
        .dunnock(
            "lm train - -o lm.dnk",
            &[],
            &book.source.iter().skip(1).step_by(2).collect::<Vec<_>>().join("\n"),
        )
        .ok();
    for (part, first) in [("dev", 0), ("test", 2)] {
        // The two bad systems agree in their errors, so a plain vote follows them.
        for (system, errors) in [("reference", 0), ("good", 10), ("bad", 30), ("worse", 45)] {
            let mut spoil = |word| if random.u8(..100) < errors { "um" } else { word };
            let lines = book
                .source
                .iter()
                .skip(first)
                .step_by(4)
                .map(|line| line.split(' ').map(&mut spoil).collect::<Vec<_>>().join(" ") + "\n");
            scratch.write(&format!("{part}.{system}"), lines.collect::<String>());
        }
    }
    scratch
        .dunnock("mt combine dev.worse dev.bad dev.good --lm lm.dnk --tune dev.reference -o w.json", &[], "")
        .ok();
    let combine = |options: &str| {
        scratch.dunnock(&format!("mt combine test.worse test.bad test.good{options}"), &[], "")
    };
    let best_alone = String::from_utf8(scratch.read("test.good")).unwrap();
    let [alone, even, tuned] = [best_alone, combine("").ok(), combine(" --lm lm.dnk --weights w.json").ok()]
        .map(|text| bleu(&scratch, "test.reference", &text));
    assert!(tuned > alone.max(even) + 5.0, "{alone} {even} {tuned}");
    combine(" --weights w.json").fails_with("tuned with an n-gram model");
    scratch
        .dunnock("mt combine test.bad test.good --lm lm.dnk --weights w.json", &[], "")
        .fails_with("the weights are for 3 systems, not 2");
}

#[test]
fn the_recipe_corrects_another_systems_habits() {
    let (scratch, book) = (Scratch::new(), phrasebook());
    let lines = |test: bool| {
        book.source
            .iter()
            .enumerate()
            .filter(|line| (line.0 % 10 == 0) == test)
            .map(|line| format!("{}\n", line.1))
            .collect::<String>()
    };
    let other_system = "sed -e 's/ the / ze /g' -e 's/ is / be /g' -e 's/ a / one /g'";
    scratch.write("train", lines(false));
    scratch.write("reference", lines(true));
    let mut recipe = Command::new(support::root().join("examples/post-edit.sh"));
    recipe.args([other_system, "train", "train", "m.dnk"]).env("DUNNOCK", env!("CARGO_BIN_EXE_dunnock"));
    support::run(recipe.current_dir(scratch.path("")), "").ok();
    let draft = support::run(Command::new("sh").args(["-c", other_system]), lines(true)).ok();
    let corrected = scratch.dunnock("mt translate m.dnk", &[], &draft).ok();
    let [before, after] = [draft, corrected].map(|text| bleu(&scratch, "reference", &text));
    assert!(before < 75.0 && after > 90.0, "{before} {after}");
}

#[test]
fn a_system_with_an_empty_line_abstains() {
    let scratch = Scratch::new();
    scratch.write("one", "A dog runs.\n\n\nYes\n");
    scratch.write("two", "\n\nA cat sleeps.\nYes\n");
    scratch.dunnock("lm train - -o lm.dnk", &[], "A\nA\nA man\n").ok();
    for words in ["mt combine one two --lm lm.dnk", "mt combine two two one"] {
        assert_eq!(scratch.dunnock(words, &[], "").ok(), "A dog runs.\n\nA cat sleeps.\nYes\n");
    }
}
