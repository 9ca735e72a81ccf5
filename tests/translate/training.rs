//! `mt train`, and the optimisers.

use dunnock::eval::bleu::Bleu;
use dunnock::translate::tune::{Candidate, Pool, Tuner};

use crate::support::{self, Scratch};
use crate::text::phrasebook;

/// The phrasebook's first lines as `en` and `fr`, and later ones as `dev.tsv`.
fn with_corpus(lines: usize) -> Scratch {
    let (scratch, book) = (Scratch::new(), phrasebook());
    for (name, side) in [("en", &book.source), ("fr", &book.target)] {
        scratch.write(name, side.iter().take(lines).collect::<Vec<_>>().join("\n"));
    }
    let dev = book.source.iter().zip(book.target.iter()).skip(1100).step_by(8);
    scratch.write("dev.tsv", dev.map(|(source, target)| format!("{source}\t{target}\n")).collect::<String>());
    scratch
}

#[test]
fn the_demo_translates_sentences_that_it_has_not_seen() {
    let output = Scratch::new().dunnock("demo", &[], "").ok();
    assert!(output.contains("\n  Y a-t-il une pharmacie près de la gare ?\n"), "{output}");
    let book = phrasebook();
    assert!(
        book.source.len() >= 1500 && output.lines().all(|line| book.source.iter().all(|known| known != line))
    );
}

#[test]
fn threads_and_the_form_of_the_corpus_do_not_change_the_model() {
    let (scratch, book) = (with_corpus(1050), phrasebook());
    let pairs = book.source.iter().zip(book.target.iter()).take(1050).enumerate();
    scratch.write(
        "tatoeba.tsv",
        pairs
            .map(|(id, (source, target))| format!("{id}\t{target}\t7{id}\t{source}\r\n"))
            .collect::<String>(),
    );
    let report = scratch.dunnock("mt train en fr -o one.dnk --threads 1", &[], "").stderr;
    assert!(report.contains("1050 sentence pairs") && report.contains("tuned on 105 pairs"), "{report}");
    scratch.dunnock("mt train tatoeba.tsv --reverse -o many.dnk --threads 3", &[], "").ok();
    assert!(scratch.read("one.dnk") == scratch.read("many.dnk"));
}

#[test]
fn a_budget_is_met_or_the_smallest_is_named() {
    let scratch = with_corpus(600);
    scratch.dunnock("mt train en fr --dev dev.tsv --mono fr -o m.dnk --max-size 60KB", &[], "").ok();
    let model = scratch.read("m.dnk");
    assert!((55_000..=60_000).contains(&model.len()), "{} bytes", model.len());
    assert_eq!(
        scratch.dunnock("mt translate m.dnk", &[], "Where is the station?").ok(),
        "Où est la gare ?\n"
    );
    let refusal = scratch.dunnock("mt train en fr -o m.dnk --max-size 1KB", &[], "").stderr;
    assert!(scratch.read("m.dnk") == model);
    let smallest = refusal.split("the smallest that works is ").nth(1).unwrap().split(' ').next().unwrap();
    scratch.dunnock(&format!("mt train en fr -o m.dnk --max-size {smallest}"), &[], "").ok();
}

#[test]
fn an_exported_system_imports_as_itself() {
    let scratch = with_corpus(500);
    scratch.dunnock("mt train en fr -o m.dnk --tokenized --exact --classes 0 --moses out", &[], "").ok();
    scratch.dunnock("mt import out/moses.ini -o back.dnk --exact", &[], "").ok();
    let [first, second] = ["m", "back"].map(|name| {
        scratch
            .dunnock(
                &format!("mt translate {name}.dnk"),
                &[],
                "I would like a ticket to the airport, please.",
            )
            .ok()
    });
    assert!(first == second && first.starts_with("Je voudrais un billet"), "{first} {second}");
    scratch.dunnock("mt import out/moses.ini -o small.dnk --max-size 40KB", &[], "").ok();
    assert!(scratch.read("small.dnk").len() <= 40_000);
}

#[test]
fn bad_pairs_are_counted_and_bad_files_refused() {
    let scratch = Scratch::new();
    scratch.write("a", format!("a cat\n\n{}\nyes\na dog\n", "word ".repeat(101)));
    scratch.write("b", format!("un chat\nrien\n{}\n{}\nun chien\n\n", "mot ".repeat(101), "oui ".repeat(30)));
    let report = scratch.dunnock("mt train a b -o m.dnk", &[], "").stderr;
    assert!(report.contains("2 sentence pairs; dropped 1 empty, 1 overlong and 1 mismatched"), "{report}");
    scratch.write("short", "un chat\n");
    scratch.dunnock("mt train a short -o x.dnk", &[], "").fails_with("a has 5 lines but short has 1");
    scratch.write("latin", b"un\ncaf\xe9\n");
    scratch.dunnock("mt train latin latin -o x.dnk", &[], "").fails_with("latin:2: not valid text");
    scratch.dunnock("mt train a -o x.dnk", &[], "").fails_with("a:1: expected SOURCE, tab, TARGET");
    scratch
        .dunnock("mt train - -o x.dnk", &[], "\ta\tb\n\tc\td\n")
        .fails_with("the source column is empty on 2 of 2 lines");
    scratch.write("empty", "");
    scratch.dunnock("mt train empty empty -o x.dnk", &[], "").fails_with("there is nothing to train on");
    assert!(!scratch.path("x.dnk").exists());
}

#[test]
fn both_optimisers_find_hidden_weights() {
    let (mut random, hidden) = (fastrand::Rng::with_seed(1), [0.5, -0.3, 0.2]);
    let (reference, mut pool) = ("a b c d e f g h", Pool::new(150));
    let statistics = Bleu::default().against(&[reference]);
    let mut list = |_| {
        let mut list: Vec<_> = (0..12)
            .map(|_| Candidate {
                features: hidden.map(|_| random.f32() * 9.0).to_vec(),
                statistics: Default::default(),
            })
            .collect();
        list.sort_by(|a, b| b.score(&hidden).total_cmp(&a.score(&hidden)));
        for (rank, candidate) in list.iter_mut().enumerate() {
            candidate.statistics = statistics(&("x ".repeat(rank.min(8)) + &reference[(2 * rank).min(15)..]));
        }
        list
    };
    pool.merge((0..150).map(&mut list).collect());
    let start = [0.0, 0.5, 0.5];
    assert!(pool.bleu(&start) < 60.0);
    for tuner in [Tuner::Mira, Tuner::Mert] {
        assert!(pool.bleu(&tuner.optimise(&pool, &start, 0)) > 96.0);
    }
}

#[test]
fn a_large_corpus_gets_corrections_and_the_same_bytes_on_any_threads() {
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(1));
    let mut pair = |_| {
        let words: Vec<u32> = (0..3).map(|_| random.u32(..60)).collect();
        let source = words.iter().map(|word| format!("s{word}")).collect::<Vec<_>>();
        let target =
            words.iter().map(|word| format!("t{} .", word + random.u32(..3) / 2)).collect::<Vec<_>>();
        format!("{}\t{}\n", source.join(" "), target.join(" "))
    };
    scratch.write("pairs.tsv", (0..12_000).map(&mut pair).collect::<String>());
    scratch.write("dev.tsv", (0..60).map(&mut pair).collect::<String>());
    let train = "mt train pairs.tsv --dev dev.tsv --tokenized --exact --classes 0 --order 3";
    scratch.dunnock(&format!("{train} -o one.dnk --threads 1"), &[], "").ok();
    scratch.dunnock(&format!("{train} -o two.dnk --threads 2"), &[], "").ok();
    assert!(scratch.read("one.dnk") == scratch.read("two.dnk"));
    let output = scratch.dunnock("mt translate one.dnk --json", &[], "s1 s20 s33").ok();
    let found: serde_json::Value = serde_json::from_str(&output).unwrap();
    assert!(found["features"]["TranslationModel0"][13].as_f64().unwrap() != 0.0, "{output}");
}

#[test]
fn a_real_corpus_trains_well() {
    let Some(folder) = support::data("translation/multi30k") else { return };
    let (scratch, [source, target, input, reference]) = (
        Scratch::new(),
        ["train.raw.de", "train.raw.en", "val.raw.de", "val.raw.en"]
            .map(|name| folder.join(format!("{name}.gz"))),
    );
    scratch.dunnock("mt train {} {} -o m.dnk --tuner none", &[&source, &target], "").ok();
    let output = scratch.dunnock("mt translate m.dnk {}", &[&input], "").ok();
    let bleu: f64 = scratch.dunnock("eval bleu {} -", &[&reference], &output).ok().trim().parse().unwrap();
    assert!(bleu > 40.0, "{bleu}");
}
