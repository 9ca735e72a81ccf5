//! ARPA as other tools write it.

use std::f32::consts::LN_10;
use std::io::Cursor;
use std::process::Command;

use dunnock::io::{TextReader, read_text};
use dunnock::lm::{Ngrams, arpa};
use dunnock_core::lm::LanguageModel;

use crate::random::{EXACT, sentences, trained};
use crate::support::{self, Scratch};

pub const SMALL: &str = "\\data\\\nngram 1=5\nngram 2=3\n\n\\1-grams:\n-2\t<unk>\n-99\t<s>\t-0.5\n-1\t</s>\n\
    -0.7\ta\t-0.25\n-0.9\tb\n\n\\2-grams:\n-0.1\t<s> a\n-0.2\ta b\n-0.3\tb </s>\n\n\\end\\\n";

fn read(text: &str) -> anyhow::Result<Ngrams> {
    arpa::read(TextReader::new("m.arpa", Cursor::new(text.to_owned())))
}

#[track_caller]
fn assert_scores(ngrams: &Ngrams, sentence: &str, log10: f32) {
    let file = ngrams.to_model(EXACT).unwrap();
    let score =
        LanguageModel::new(&file.model()).unwrap().score_sentence::<f32>(sentence).total.to_f32() / LN_10;
    assert!((score - log10).abs() < 1e-4, "{sentence:?} scores {score}, not {log10}");
}

#[test]
fn spelling_of_the_file_does_not_matter() {
    let unsorted = SMALL.replace("-0.1\t<s> a\n-0.2\ta b\n", "-0.2\ta b\n\n-0.1\t<s> a\n");
    let variants = [
        format!("made by some tool\nngram 1=7\n\n{SMALL}"),
        SMALL.replace('\t', "  ").replace("1=5", " 1=   5"),
        SMALL.replace("<unk>", "<UNK>").replace("s>", "S>").replace("grams", "GRAMS"),
        SMALL.replace("2=3", "2=3\nngram 3=0"),
        SMALL.replace("2=3", "2=3\nngram 3=0").replace("\\end", "\\3-grams:\n\\end"),
        SMALL.replace("-99", "-inf").replace('\n', " \r\n"),
        unsorted,
    ];
    for text in variants {
        let ngrams = read(&text).unwrap();
        assert_scores(&ngrams, "a b", -0.6);
        assert_scores(&ngrams, "b a <s>", -0.5 - 0.9 - 0.7 - 0.25 - 2.0 - 1.0);
    }
}

#[test]
fn markers_may_be_missing() {
    let ngrams = read("\\data\\\nngram 1=2\n\\1-grams:\n-0.5 a\n-0.25 b\n\\end\\").unwrap();
    assert_scores(&ngrams, "a b", -0.75);
    assert_scores(&ngrams, "a c", -100.5);
}

#[test]
fn a_pruned_context_still_leads_to_its_ngram() {
    let text = SMALL.replace("2=3", "2=3\nngram 3=1").replace("\\end", "\\3-grams:\n-0.05 b a b\n\\end");
    assert_scores(&read(&text).unwrap(), "b a b", -0.5 - 0.9 - 0.7 - 0.05 - 0.3);
}

#[test]
fn a_malformed_file_names_the_line_and_the_cause() {
    let cases = [
        (SMALL.replace("\\data\\", "data"), "there is no \\data\\ line"),
        (SMALL.replace("2=3", "2=many"), "m.arpa:3: expected \"ngram 2=COUNT\""),
        (
            SMALL.replace("2=3", "2=90000000000"),
            "m.arpa:3: 90000000000 n-grams of one order are past the limit",
        ),
        (
            SMALL.replace("2=3", "2=1999999999"),
            "m.arpa:17: the header promises 1999999999 2-grams, and there are 3",
        ),
        (SMALL.replace("2=3", "2=2"), "m.arpa:15: there are more 2-grams"),
        (SMALL.replace("-0.9", "nan"), "m.arpa:10: expected a probability"),
        (SMALL.replace("-0.9", "0.9"), "m.arpa:10: the log probability 0.9 is above zero"),
        (SMALL.replace("a b", "a c"), "m.arpa:14: the word \"c\" is not among the 1-grams"),
        (SMALL.replace("a b", "a"), "m.arpa:14: expected 2 words"),
        (SMALL.replace("b </s>", "<s> a"), "m.arpa:15: the 2-gram \"<s> a\" is listed twice"),
        (SMALL[..SMALL.find("-0.3").unwrap()].to_owned(), "m.arpa:14: the file ends before \\end\\"),
    ];
    for (text, message) in cases {
        let error = read(&text).err().unwrap().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn written_models_read_back() {
    let (ngrams, mut text) = (trained(1, 200, 4), Vec::new());
    arpa::write(&ngrams, &mut text).unwrap();
    let back = read(str::from_utf8(&text).unwrap()).unwrap();
    assert_eq!(back.count(), ngrams.count());
    let file = ngrams.to_model(EXACT).unwrap();
    for sentence in sentences(2, 5, 300) {
        let score = LanguageModel::new(&file.model()).unwrap().score_sentence::<f32>(&sentence);
        assert_scores(&back, &sentence, score.total.to_f32() / LN_10);
    }
}

#[test]
fn other_tools_files_import() {
    let Some(folder) = support::data("formats/arpa") else { return };
    let read = |name: &str| arpa::read_file(&folder.join(name));
    assert_scores(&read("srilm-unsorted.lm.gz").unwrap(), "go forward ten meters", -1.50515);
    // "also would consider" is there, but neither "would consider" nor "consider higher" is.
    let kenlm = read("kenlm-test.arpa").unwrap();
    assert_scores(
        &kenlm,
        "also would consider higher looking",
        -0.4149733 - 1.687872 - 14.0 - 0.4771212 - 1.029493,
    );
    assert_eq!(read("sphinx-100.lm.gz").unwrap().words.id("<UNK>"), None);
    assert!(
        read("bad-truncated.lm.gz")
            .err()
            .unwrap()
            .to_string()
            .contains("bad-truncated.lm.gz:18: the file ends")
    );
}

#[test]
fn irstlm_models_import() {
    let Some(tlm) = support::installed("/usr/lib/irstlm/bin/tlm", "irstlm") else { return };
    let scratch = Scratch::new();
    let text: String = sentences(1, 500, 100).iter().map(|line| format!("<s> {line} </s>\n")).collect();
    scratch.write("text", &text);
    for smoothing in ["-lm=wb", "-lm=sb"] {
        let mut command = Command::new(&tlm);
        support::run(
            command.args(["-tr=text", "-n=3", smoothing, "-o=m.arpa"]).current_dir(scratch.path("")),
            "",
        )
        .ok();
        scratch.dunnock("lm import m.arpa -o m.dnk", &[], "").ok();
        let report = scratch.dunnock("lm score m.dnk text", &[], "").stderr;
        let perplexity: f64 = report.split_whitespace().nth(1).unwrap().parse().unwrap();
        assert!((5.0..40.0).contains(&perplexity) && report.contains("unknown words: 0"), "{report}");
    }
}

#[test]
fn scores_agree_with_kenlm_word_by_word() {
    let Some(folder) = support::data("lm/kenlm-small") else { return };
    let scratch = Scratch::new();
    scratch.dunnock("lm import {} -o m.dnk --exact", &[&folder.join("lm.arpa.gz")], "").ok();
    let expected = read_text(&folder.join("expected.words.txt.gz"), 1 << 20).unwrap();
    for scoring in ["f32", "fixed"] {
        let words = format!("lm score m.dnk {{}} --words --scoring {scoring}");
        let ours = scratch.dunnock(&words, &[&folder.join("input.en")], "").ok();
        assert_eq!(ours.lines().count(), 200);
        for (ours, theirs) in ours.lines().zip(expected.lines()) {
            for (ours, theirs) in ours.split('\t').skip(2).zip(theirs.split('\t')) {
                let [ours, theirs] = [ours, theirs]
                    .map(|word| word.split(' ').skip(1).map(|field| field.parse::<f64>().unwrap()));
                assert!(ours.zip(theirs).all(|(ours, theirs)| (ours - theirs).abs() < 1e-4));
            }
        }
    }
}
