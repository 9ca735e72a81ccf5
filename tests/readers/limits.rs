//! Input just past each limit of docs/limits.md is refused by name, under a cap on memory and processor time.
#![cfg(target_os = "linux")]

use crate::samples::SPHINX_MODELS;
use crate::support::{installed, run};
use crate::{FOLDER, laid_out, shell};

/// A command, the contents of its file `big`, and a part of its message.
type Case = (&'static str, String, &'static str);

fn numbered(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

fn nested(open: &str, inside: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), inside, &close.repeat(depth)].concat()
}

fn refuses(cases: Vec<Case>) {
    let (scratch, mut faults) = (laid_out(), String::new());
    for (command, contents, message) in cases {
        scratch.write(&format!("{FOLDER}/big"), contents);
        let done =
            run(&mut shell(&scratch, &format!("ulimit -v 2000000 -t 20; \"$0\" --threads 1 {command}")), "");
        if !matches!(done.code, Some(1 | 2))
            || !done.stderr.replace(',', "").contains(message)
            || scratch.path(FOLDER).join("out").exists()
        {
            faults += &format!("{command}: {:?}, expected {message:?} in {:.300}\n", done.code, done.stderr);
        }
        _ = std::fs::remove_file(scratch.path(FOLDER).join("out"));
    }
    assert!(faults.is_empty(), "{faults}");
}

fn none() -> String {
    String::new()
}

#[test]
fn files_and_ngrams() {
    refuses(vec![
        ("lm score ngrams.dnk big", "a".repeat(65 << 20), "64 MiB"),
        ("lm train english.txt --order 10 -o out", none(), "9"),
        ("lm train english.txt --memory 31MB -o out", none(), "32MB"),
        (
            "lm import big -o out",
            format!("\\data\\\n{}", numbered(10, |order| format!("ngram {}=1\n", order + 1))),
            "9",
        ),
        ("lm import big -o out", "\\data\\\nngram 1=2000000001\n\\1-grams:\n".into(), "limit"),
        ("lm import big -o out", "\\data\\\nngram 1=2000000000\n\\1-grams:\n".into(), "ends before"),
    ]);
}

#[test]
fn translation() {
    let ini = |features: usize, weight: &str| {
        let table = format!("PhraseDictionaryMemory name=T num-features={features} path=moses/phrases.txt");
        format!(
            "[feature]\n{table}\nKENLM name=L path=model.arpa\n[weight]\nL= 1\nT={}\n",
            weight.repeat(features)
        )
    };
    refuses(vec![
        ("mt translate translator.dnk english.txt --beam 20001", none(), "20000"),
        ("mt translate translator.dnk english.txt --nbest 10001", none(), "10000"),
        ("mt import big -o out", ini(17, " 1"), "16"),
        ("mt import big -o out", ini(4, " 101"), "100"),
        ("mt combine big big", "a ".repeat(1001), "1000"),
        ("mt combine big big big big big big big big big big big big big big big big big", "a".into(), "16"),
        (
            "mt rescore rescorer.dnk english.txt nbest.txt --scores big",
            "1 2 3 4 5 6 7 8 9\n".repeat(8),
            "8 scores",
        ),
        ("mt train pairs.tsv --tuner none --names big -o out", "A B C D E F G H I".into(), "8"),
        ("eval bleu french.txt reference.txt --baseline french.txt --samples 1000001", none(), "1000000"),
        ("mt train big big -o out", "word ".repeat(101), "overlong"),
    ]);
}

#[test]
fn hidden_markov_models() {
    let list = |count, item| format!("[{}]", vec![item; count].join(","));
    let one_state =
        |means: String| format!(r#"{{"start":[1],"transitions":[[1]],"means":[{means}],"covariances":[1]}}"#);
    refuses(vec![
        ("hmm train english.txt --states 4097 -o out", none(), "4096"),
        (
            "hmm import big -o out",
            format!(r#"{{"start":{},"arcs":[[0,0,1]]}}"#, list((1 << 20) + 1, "0")),
            "1048576",
        ),
        ("hmm import big -o out", one_state(list(1025, "0")), "1024"),
        ("hmm train vectors.txt --states 2 --mixtures 1025 -o out", none(), "1024"),
    ]);
}

#[test]
fn parsing() {
    let chain = numbered(4100, |index| format!("N{index} -> N{} | 'a'\n", index + 1));
    let pairs = numbered(300, |index| format!("A[F=v{index}] -> 'a'\n"));
    refuses(vec![
        ("grammar parse grammar.dnk big", "pit ".repeat(251), "250"),
        ("grammar parse grammar.dnk sentences.txt --max-words 501", none(), "500"),
        ("grammar parse grammar.dnk sentences.txt --nbest 10001", none(), "10000"),
        (
            "grammar import big -o out",
            numbered(65_535, |index| format!("N{index} -> N{} 'a' | 'a'\n", index + 1)),
            "65534",
        ),
        ("grammar import big -o out", chain, "8388608"),
        ("grammar import big -o out", format!("S{} -> 'a'", nested("[F=", "x", "]", 101)), "100"),
        ("grammar import big -o out", format!("S[SEM=<{}>] -> 'a'", nested("f(", "x", ")", 101)), "100"),
        (
            "grammar import big -o out",
            format!("S[X=?x,Y=?y,Z=?z] -> A[F=?x] A[F=?y] A[F=?z]\n{pairs}"),
            "too many combinations",
        ),
        ("grammar train big -o out", nested("(A ", "a", ")", 1002), "1000"),
        ("grammar train trees.ptb --grammars 26 -o out", none(), "25"),
    ]);
}

#[test]
fn speech() {
    refuses(vec![
        ("asr transcribe dictation.dnk tones.raw --rate 3999", none(), "4000"),
        ("asr transcribe dictation.dnk tones.raw --rate 384001", none(), "384000"),
        ("asr transcribe dictation.dnk tones.raw --nbest 101", none(), "100"),
        ("asr transcribe dictation.dnk tones.raw --max-active 32001", none(), "32000"),
        ("asr align dictation.dnk tones.raw big", "w1 ".repeat(16_001), "16000"),
        (
            "asr import --tokens big -o out",
            format!("<pad>\n{}", numbered(65_535, |index| format!("t{index}\n"))),
            "65535",
        ),
        ("asr import --tokens tokens.txt --frame-ms 1001 -o out", none(), "1000"),
        ("asr transcribe ctc.dnk letters.npy --max-active 8001", none(), "8000"),
        ("asr align ctc.dnk letters.npy big", "go ".repeat(33_400), "100000"),
        ("asr train transcripts.tsv --gaussians 65 -o out", none(), "64"),
        ("eval wer big big", "a ".repeat(65_537), "65536"),
    ]);
}

#[test]
fn commands_and_keywords() {
    if installed(SPHINX_MODELS, "pocketsphinx-testdata").is_none() {
        return;
    }
    let grammar = "asr import --acoustic an4_ci_cont --dict words.dict --grammar big -o out";
    let keywords = "asr import --acoustic an4_ci_cont --dict words.dict --keywords big -o out";
    let rules = |count, body: fn(usize) -> String| {
        format!(
            "public <r0> = <r1>;\n{}<r{}> = one | two;",
            numbered(count, |index| format!("<r{}> = {};\n", index + 1, body(index + 2))),
            count + 1
        )
    };
    let phrase = |index: usize| numbered(10, |bit| ["one ", "two "][index >> bit & 1].into()) + "\n";
    refuses(vec![
        (grammar, "// padding\n".repeat(1_600_000), "16777216"),
        (grammar, format!("public <a> = {};", nested("(", "one", ")", 101)), "100"),
        (grammar, rules(1001, |next| format!("<r{next}> tea")), "1000"),
        (grammar, rules(21, |next| format!("<r{next}> <r{next}>")), "limit"),
        (grammar, format!("public <a> = (one | two)* one {};", "(one | two) ".repeat(24)), "limit"),
        (keywords, numbered(1001, phrase), "1000"),
        (keywords, "one ".repeat(17), "16"),
    ]);
}
