//! The command line and the C API.

use std::io::Write;
use std::process::Stdio;

use crate::arpa::SMALL;
use crate::random::sentences;
use crate::support::{self, Scratch};

fn with_small_model() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("m.arpa", SMALL);
    scratch.dunnock("lm import m.arpa -o m.dnk --predict", &[], "").ok();
    scratch
}

fn names(scratch: &Scratch) -> Vec<String> {
    let mut names: Vec<_> = scratch
        .path("")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn scoring_reports_lines_and_perplexity() {
    let scratch = with_small_model();
    let outcome = scratch.dunnock("lm score m.dnk", &[], "a b\n\nzebra");
    assert!(
        outcome.stderr.contains("perplexity: 8.57") && outcome.stderr.contains("unknown words: 4.168"),
        "{}",
        outcome.stderr
    );
    let scores: Vec<f64> = outcome.ok().lines().map(|line| line.parse().unwrap()).collect();
    assert!(
        scores.len() == 3
            && scores.iter().zip([-0.6, -1.5, -3.5]).all(|(ours, right)| (ours - right).abs() < 1e-4)
    );
    let json: serde_json::Value =
        serde_json::from_str(&scratch.dunnock("lm score m.dnk --json", &[], "a \"").ok()).unwrap();
    assert_eq!((&json["words"][1]["word"], &json["unknown"]), (&"\"".into(), &1.into()));
}

#[test]
fn prediction_takes_a_prefix() {
    let scratch = with_small_model();
    assert_eq!(scratch.dunnock("lm predict m.dnk", &[], "\na\n").ok(), "a b\nb a\n");
    assert_eq!(scratch.dunnock("lm predict m.dnk --complete -k 1", &[], "a a\na \nc\n").ok(), "a\nb\n\n");
}

#[test]
fn the_same_text_gives_the_same_bytes_with_any_threads_and_memory() {
    let scratch = Scratch::new();
    scratch.write("text", sentences(1, 100_000, 5000).join("\n"));
    scratch.dunnock("lm train text -o one.dnk --order 4 --threads 1", &[], "").ok();
    scratch.dunnock("lm train text -o many.dnk --order 4 --threads 3 --memory 32MB", &[], "").ok();
    assert!(scratch.read("one.dnk") == scratch.read("many.dnk"));
    if cfg!(target_os = "linux") {
        let mut nowhere = scratch.command("lm train text -o none.dnk --memory 32MB", &[]);
        support::run(nowhere.env("TMPDIR", scratch.path("missing")), "").fails_with("cannot spill to");
    }
    assert_eq!(names(&scratch), ["many.dnk", "one.dnk", "text"]);
}

#[test]
fn models_export_and_interpolate() {
    let scratch = with_small_model();
    scratch.dunnock("lm train -o t.dnk --arpa t.arpa --exact", &[], "b c\nc b a\n").ok();
    scratch.write("e.arpa", scratch.dunnock("lm export t.dnk", &[], "").ok());
    scratch.write("dev", "c b\n");
    let outcome = scratch.dunnock("lm interpolate m.dnk e.arpa t.arpa --dev dev -o all.dnk", &[], "");
    assert!(
        outcome.stderr.contains("weight 0.33") && outcome.stderr.contains("weight 0.32"),
        "{}",
        outcome.stderr
    );
    assert!(scratch.dunnock("info all.dnk --json", &[], "").ok().contains("\"words\":6"));
}

#[test]
fn failures_leave_nothing_behind() {
    let scratch = with_small_model();
    let before = (names(&scratch), scratch.read("m.dnk"));
    scratch.dunnock("lm train -o m.dnk", &[], "\n \n").fails_with("the corpus is empty");
    scratch.dunnock("lm train -o m.dnk --order 10", &[], "a").fails_with("from 1 to 9");
    scratch
        .dunnock("lm import m.arpa -o m.dnk --max-size 100", &[], "")
        .fails_with("the smallest that works is");
    scratch.dunnock("lm train absent -o m.dnk --max-size 2", &[], "").fails_with("give a unit");
    scratch.dunnock("lm import m.arpa -o m.arpa", &[], "").fails_with("both an input and an output");
    scratch.dunnock("lm import m.arpa -o no/m.dnk", &[], "").fails_with("cannot write no/m.dnk");
    scratch.dunnock("lm score m.arpa", &[], "").fails_with("m.arpa: not a Dunnock model");
    if cfg!(target_os = "linux") {
        scratch.dunnock("lm import m.arpa -o /dev/full", &[], "").fails_with("No space left");
    }
    let mut killed = scratch.command("lm train -o m.dnk", &[]).stdin(Stdio::piped()).spawn().unwrap();
    killed.stdin.as_mut().unwrap().write_all(&b"more than a pipe holds\n".repeat(50_000)).unwrap();
    killed.kill().and_then(|()| killed.wait()).unwrap();
    assert!((names(&scratch), scratch.read("m.dnk")) == before);
}

#[test]
fn c_api() {
    let scratch = with_small_model();
    support::run(support::c::program(&scratch, "tests/c/lm.c")().arg("m.dnk"), "").ok();
    let example = support::c::program(&scratch, "examples/predict.c");
    assert_eq!(support::run(example().args(["m.dnk", "a"]), "").ok(), "0.631 b\n0.112 a\n");
}
