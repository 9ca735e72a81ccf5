//! `eval bleu`, `chrf`, `ter`, `meteor` and `aer`, and the bootstrap.

use std::process::Command;

use crate::support::{self, Scratch};

#[test]
fn small_cases_by_hand() {
    let scratch = Scratch::new();
    let eval = |metric: &str, reference: &str, hypothesis: &str| {
        scratch.write("reference", reference);
        scratch.dunnock(&format!("eval {metric} reference -"), &[], hypothesis)
    };
    // Precisions of 4/5, 3/4, 2/3 and 1/2.
    assert_eq!(eval("bleu", "a b c d.", "a b c d!").ok(), "66.87\n");
    assert_eq!(eval("chrf", "ab", "a b").ok(), "100.00\n");
    // One shift and one substitution in five words.
    assert_eq!(eval("ter", "a b c d e", "C d a b x").ok(), "40.00\n");
    assert_eq!(eval("aer", "0-0 1-1 2?2", "0-0 2-2 2-1").ok(), "40.00\n");
    eval("aer", "0-0", "0:0").fails_with("-:1: expected a link such as 0-1");
    eval("bleu", "a\nb\n", "a\n").fails_with("reference has 2 lines but - has 1");
}

#[test]
fn scores_equal_sacrebleus() {
    if Command::new("sacrebleu").arg("--version").output().is_err() {
        return support::skip("needs sacrebleu on the PATH");
    }
    let words = [
        "the", "The", "cat", "dog,", "a", "3.5", "1-2", "é", "(x)", "it's", "&amp;", "on.", "a.,b", "sat",
        "-", "ran",
    ];
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(1));
    let mut files = [String::new(), String::new(), String::new()];
    for line in 0..60 {
        let base: Vec<&str> = (0..random.usize(1..if line == 0 { 70 } else { 16 }))
            .map(|_| random.choice(words).unwrap())
            .collect();
        for file in &mut files {
            let mut sentence: Vec<&str> = base
                .iter()
                .map(|&word| if random.u8(..6) == 0 { random.choice(words).unwrap() } else { word })
                .collect();
            sentence.rotate_left(random.usize(..base.len()));
            sentence.truncate(base.len() - random.usize(..=base.len() / 4));
            *file += &(sentence.join(" ") + "\n");
        }
    }
    ["one", "two", "hypothesis"].iter().zip(files).for_each(|(name, text)| _ = scratch.write(name, text));
    let cases = [
        ("bleu", "bleu"),
        ("bleu --tokenized --lowercase", "bleu -tok none -lc"),
        ("chrf", "chrf"),
        ("ter", "ter"),
    ];
    for ((ours, theirs), references) in cases.iter().flat_map(|case| [(case, "one"), (case, "one two")]) {
        let mut peer = Command::new("sacrebleu");
        peer.args(format!("{references} -i hypothesis -b -w 2 -m {theirs}").split(' '))
            .current_dir(scratch.path(""));
        assert_eq!(
            scratch.dunnock(&format!("eval {ours} {references} hypothesis"), &[], "").ok(),
            support::run(&mut peer, "").ok(),
            "{ours}"
        );
    }
}

#[test]
fn meteor_matches_words_then_stems_then_synonyms() {
    let scratch = Scratch::new();
    scratch.write("reference", "the big cats sat");
    scratch.write("synonyms", "# sizes\nhuge, very big\nLarge\tbig\n");
    let meteor = |options: &str| {
        scratch.dunnock(&format!("eval meteor reference -{options}"), &[], "The large cat sat")
    };
    // Two matches in two chunks, three in two, and four in one.
    assert_eq!(
        [" --language none", "", " --synonyms synonyms"].map(|options| meteor(options).ok()),
        ["25.00\n", "63.89\n", "99.22\n"]
    );
    meteor(" --language xx").fails_with("there is no stemmer for \"xx\"");
}

/// NLTK's score with the same stemmer, and with the sets of stems in `synonyms` for its WordNet.
const NLTK: &str = "
from types import SimpleNamespace as Object
from nltk.stem import SnowballStemmer
from nltk.translate.meteor_score import meteor_score
stemmer = SnowballStemmer('english')
sets = [[stemmer.stem(word) for word in line.split()] for line in open('synonyms')]
synset = lambda words: Object(lemmas=lambda: [Object(name=lambda word=word: word) for word in words])
wordnet = Object(synsets=lambda word: [synset(words) for words in sets if word in words])
lines = [[line.split() for line in row] for row in zip(open('one'), open('two'), open('hypothesis'))]
print('%.2f' % (100 * sum(meteor_score(row[:2], row[2], stemmer=stemmer, wordnet=wordnet) for row in lines) / len(lines)))
";

#[test]
fn meteor_equals_nltks() {
    if !Command::new("python3").args(["-c", "import nltk"]).output().is_ok_and(|done| done.status.success()) {
        return support::skip("needs python3 with nltk");
    }
    let words = [
        "the", "The", "cat", "cats", "run", "running", "sprints", "dash", "big", "large", "happily", "happy",
        ",",
    ];
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(1));
    for name in ["one", "two", "hypothesis"] {
        let mut line = |_| {
            (0..random.usize(..12)).map(|_| random.choice(words).unwrap()).collect::<Vec<_>>().join(" ")
                + "\n"
        };
        scratch.write(name, (0..200).map(&mut line).collect::<String>());
    }
    scratch.write("synonyms", "big large\nrun sprint\nsprint dash\n");
    assert_eq!(
        scratch.dunnock("eval meteor one two hypothesis --tokenized --synonyms synonyms", &[], "").ok(),
        support::run(Command::new("python3").args(["-c", NLTK]).current_dir(scratch.path("")), "").ok()
    );
}

#[test]
fn the_bootstrap_tells_a_real_difference_from_chance() {
    let (scratch, book, mut random) =
        (Scratch::new(), crate::text::phrasebook(), fastrand::Rng::with_seed(1));
    for (name, errors) in [("reference", 0), ("good", 10), ("twin", 10), ("bad", 20)] {
        let mut spoil = |word| if random.u8(..100) < errors { "um" } else { word };
        scratch.write(
            name,
            book.source
                .iter()
                .take(400)
                .map(|line| line.split(' ').map(&mut spoil).collect::<Vec<_>>().join(" ") + "\n")
                .collect::<String>(),
        );
    }
    for metric in ["bleu", "chrf", "ter", "meteor"] {
        let [same, twin, bad] = ["good", "twin", "bad"].map(|baseline| {
            let text = scratch
                .dunnock(&format!("eval {metric} reference good --baseline {baseline} --json"), &[], "")
                .ok();
            let facts: serde_json::Value = serde_json::from_str(&text).unwrap();
            let ends = [0, 1].map(|end| facts["interval"][end].as_f64().unwrap());
            (facts["p_value"].as_f64().unwrap(), ends[0] <= 0.0 && ends[1] >= 0.0)
        });
        assert!(
            same == (1.0, true) && twin.0 > 0.05 && twin.1 && bad.0 < 0.002 && !bad.1,
            "{metric}: {same:?} {twin:?} {bad:?}"
        );
    }
    scratch
        .dunnock("eval bleu reference good --baseline -", &[], "one line")
        .fails_with("line 2 has no partner");
}
