//! `eval bleu`, `chrf`, `ter` and `aer`.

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
