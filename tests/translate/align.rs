//! `mt align`.

use dunnock::io::read_text;

use crate::support::{self, Scratch};

const SWAHILI: &str =
    "my dog\tmbwa wangu\nmy house\tnyumba yangu\nmy cycle\tmzunguko wangu\nhis dog\tmbwa wake\n";

/// t(target | source) under Model 1 as the textbooks have it.
fn model_one(corpus: &str, iterations: usize, pair: &str) -> f64 {
    let scratch = Scratch::new();
    scratch
        .dunnock(
            &format!("mt align - --model 1 --plain --no-empty-word --iterations {iterations} --table t"),
            &[],
            corpus,
        )
        .ok();
    let table = String::from_utf8(scratch.read("t")).unwrap();
    table
        .lines()
        .find_map(|line| line.strip_prefix(pair))
        .unwrap()
        .split_whitespace()
        .next()
        .unwrap()
        .parse()
        .unwrap()
}

#[test]
fn model_one_follows_the_worked_example() {
    let longer = format!("{SWAHILI}his house\tnyumba wake\n");
    let cases = [
        (SWAHILI, 10, "my\tyangu", 0.0391),
        (SWAHILI, 50, "my\tyangu", 0.0074),
        (SWAHILI, 50, "house\tnyumba", 0.5),
        (&longer, 10, "my\tyangu", 0.2335),
    ];
    for (corpus, iterations, pair, expected) in cases {
        let found = model_one(corpus, iterations, pair);
        assert!((found - expected).abs() < 6e-5, "{pair} after {iterations}: {found}");
    }
}

#[test]
fn every_model_and_method_finds_plain_links() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut corpus = String::from("x\t\n");
    for _ in 0..300 {
        let [a, b, c] = [0, 1, 2].map(|slot| 10 * slot + random.u32(..10));
        corpus += &format!("s{a} s{b} <&{c}\tt{a} t{c} t{b}\n");
    }
    let scratch = Scratch::new();
    let models = [
        "1",
        "2",
        "hmm",
        "hmm --plain",
        "2 --no-empty-word",
        "3",
        "4",
        "5",
        "4 --plain",
        "5 --no-empty-word",
    ]
    .map(|model| format!("--model {model}"));
    let methods = ["forward", "backward", "intersection", "union", "grow-diag-final-and"]
        .map(|method| format!("--method {method}"));
    for options in models.iter().chain(&methods) {
        let links = scratch.dunnock(&format!("mt align - {options} --svg p.svg --pair 2"), &[], &corpus).ok();
        assert_eq!(links, "\n".to_owned() + &"0-0 1-2 2-1\n".repeat(300), "{options}");
    }
    let svg = String::from_utf8(scratch.read("p.svg")).unwrap();
    assert!(svg.matches("<line").count() == 3 && svg.contains(">&lt;&amp;2"), "{svg}");
}

#[test]
fn the_error_rate_on_hansards_is_low() {
    let Some(folder) = support::data("translation/hansards") else { return };
    let scratch = Scratch::new();
    for language in ["en", "fr"] {
        let [gold, train] = ["gold", "train"]
            .map(|set| read_text(&folder.join(format!("{set}.{language}.gz")), 1 << 26).unwrap());
        scratch
            .write(language, gold.lines().chain(train.lines().take(20_000)).collect::<Vec<_>>().join("\n"));
    }
    let [two, hmm, four] = ["2", "hmm", "4"].map(|model| {
        let links = scratch.dunnock(&format!("mt align en fr --model {model}"), &[], "").ok();
        let links = links.lines().take(447).collect::<Vec<_>>().join("\n");
        scratch
            .dunnock("eval aer {} -", &[&folder.join("gold.align.gz")], &links)
            .ok()
            .trim()
            .parse::<f64>()
            .unwrap()
    });
    assert!(hmm < 9.0 && four < 9.0 && four < two, "{two}, {hmm} and {four} from a fifth of the corpus");
}

#[test]
fn fertility_models_take_any_pair_and_any_number_of_threads() {
    let (scratch, book) = (Scratch::new(), crate::text::phrasebook());
    let mut corpus: String = book
        .source
        .iter()
        .zip(book.target.iter())
        .map(|(source, target)| format!("{source}\t{target}\n"))
        .collect();
    let long: String = book
        .source
        .iter()
        .flat_map(|line| line.split(' '))
        .take(255)
        .map(|word| format!("{word} "))
        .collect();
    corpus += &format!("{long}\t{long}\nyes\t{}\n", "oui ".repeat(40));
    let [one, many] = [1, 3].map(|threads| {
        scratch.dunnock(&format!("mt align - --model 5 --threads {threads}"), &[], &corpus).ok()
    });
    assert!(one == many && one.lines().count() == book.source.len() + 2);
}
