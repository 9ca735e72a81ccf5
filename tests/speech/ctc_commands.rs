//! CTC scores through the command line, C and the examples.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use zerocopy::IntoBytes;

use crate::ctc::spoken;
use crate::real;
use crate::support::{Scratch, c, data, root, run, skip};

const ALPHABET: &str = "_|abcdefghijklmnopqrstuvwxyz";

fn npy(kind: &str, shape: &str, bytes: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': {shape}, }}\n");
    [&b"\x93NUMPY\x01\x00"[..], (header.len() as u16).as_bytes(), header.as_bytes(), bytes].concat()
}

/// Each letter takes a frame and then a blank. A full stop is two seconds of silence.
fn scores(text: &str) -> Vec<f32> {
    let frames = |letter| {
        ALPHABET.find(if letter == ' ' { '|' } else { letter }).map_or(vec![0; 100], |token| vec![token, 0])
    };
    spoken(&text.chars().flat_map(frames).collect::<Vec<_>>(), ALPHABET.len(), 9.0)
}

fn write_scores(scratch: &Scratch, name: &str, values: &[f32]) {
    scratch.write(name, npy("<f4", &format!("(1, {}, 28)", values.len() / 28), values.as_bytes()));
}

fn setup() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("tokens.txt", ALPHABET.chars().map(|letter| format!("{letter}\r\n")).collect::<String>());
    std::fs::copy(root().join("examples/grammars/robot.gram"), scratch.path("robot.gram")).unwrap();
    scratch.dunnock("asr import -o robot.dnk --tokens tokens.txt --grammar robot.gram", &[], "").ok();
    scratch
}

#[test]
fn grammars_give_slots_and_reject_other_speech() {
    let scratch = setup();
    write_scores(&scratch, "a.npy", &scores("go forwad ten meters. the weather is fine. turn left"));
    let heard: Value =
        serde_json::from_str(&scratch.dunnock("asr transcribe robot.dnk a.npy --json", &[], "").ok())
            .unwrap();
    assert_eq!(heard["text"], "go forward ten meters turn left");
    assert_eq!(
        (&heard["intent"], &heard["slots"]),
        (&json!("move"), &json!({"way": "ahead", "distance": "ten"}))
    );
    let lines = scratch.dunnock("asr transcribe robot.dnk a.npy --stream --utterances", &[], "").ok();
    assert_eq!(lines, "go forward ten meters\nturn left\n");
    scratch.write("a.f32", scores("go forwad ten meters. the weather is fine.").as_bytes());
    run(c::program(&scratch, "tests/c/ctc.c")().args(["robot.dnk", "a.f32"]), "").ok();
    let example = c::program(&scratch, "examples/ctc.c");
    assert_eq!(
        run(example().arg("robot.dnk"), scores("turn left. so. turn right").as_bytes()).ok(),
        "turn left\nturn right\n"
    );
}

#[test]
fn every_form_of_the_tokens_gives_the_same_model() {
    let scratch = setup();
    let numbered = |form: fn(usize, char) -> String| {
        ALPHABET.char_indices().rev().map(|(at, letter)| form(at, letter)).collect::<Vec<_>>()
    };
    let forms = [
        format!("{{{}}}", numbered(|at, letter| format!("\"{letter}\": {at}")).join(", ")),
        format!("\u{feff}{}\n\n", numbered(|at, letter| format!("{letter} {at}")).join("\n")),
        serde_json::to_string(&ALPHABET.replace('|', " ").chars().collect::<Vec<_>>()).unwrap(),
        ALPHABET.to_uppercase().chars().map(|letter| format!("{letter}\t-1.5\n")).collect(),
    ];
    for form in forms {
        scratch.write("other", &form);
        scratch.dunnock("asr import -o other.dnk --tokens other --grammar robot.gram", &[], "").ok();
        assert!(scratch.read("other.dnk") == scratch.read("robot.dnk"), "{form}");
    }
    scratch.write("other", r#"{"eng": {"<pad>": 0, "a": 1}}"#);
    scratch
        .dunnock("asr import -o other.dnk --tokens other", &[], "")
        .fails_with("each language, such as \"eng\"");
    scratch.write("other", "a\nb\n");
    scratch.dunnock("asr import -o other.dnk --tokens other", &[], "").fails_with("--blank");
    scratch
        .dunnock("asr import -o other.dnk --tokens other --blank 2 --grammar robot.gram", &[], "")
        .fails_with("cannot spell `go`");
}

#[test]
fn bad_scores_and_transcripts_are_named() {
    let (scratch, mut values) = (setup(), scores("turn left"));
    let transcribe = || scratch.dunnock("asr transcribe robot.dnk a.npy", &[], "");
    write_scores(&scratch, "a.npy", &values);
    let align = |text| scratch.dunnock("asr align robot.dnk a.npy", &[], text);
    assert_eq!(align("Turn, left!").ok(), "0.00\t0.14\tturn\n0.20\t0.34\tleft\n");
    align("go back").fails_with("does not fit the transcript");
    align("turn 90").fails_with("cannot spell \"90\"");
    scratch.write("hot.txt", "left\nzoë\n");
    scratch.dunnock("asr transcribe robot.dnk a.npy --hot-words hot.txt", &[], "").fails_with("hot.txt:2");
    scratch.write("a.npy", npy("<f4", "(28, 18)", values.as_bytes()));
    transcribe().fails_with("18 scores, but the model has 28 tokens; transpose");
    scratch.write("a.npy", npy("<f4", "(99999999999, 28)", values.as_bytes()));
    transcribe().fails_with("truncated");
    write_scores(&scratch, "a.npy", &values.iter().map(|score| score.exp()).collect::<Vec<_>>());
    transcribe().fails_with("probabilities");
    values[4 * 28..5 * 28].fill(f32::NEG_INFINITY);
    write_scores(&scratch, "a.npy", &values);
    transcribe().fails_with("every score in frame 4 is minus infinity");
    values[3 * 28 + 5] = f32::NAN;
    write_scores(&scratch, "a.npy", &values);
    transcribe().fails_with("token 5 in frame 3 is NaN");
}

#[test]
fn ngrams_improve_on_the_best_tokens_of_wav2vec2() {
    let (Some(folder), Some(en_us), scratch) =
        (data("speech/ctc-other"), real::en_us_folder(), Scratch::new())
    else {
        return;
    };
    let table = std::fs::read_to_string(folder.join("transcripts.tsv")).unwrap();
    let files: Vec<PathBuf> =
        table.lines().map(|line| folder.join(line.split('\t').next().unwrap())).collect();
    let error_rate = |options: &str, paths: &[&Path]| -> f64 {
        scratch.dunnock(&format!("asr import -o m.dnk --tokens {{}}{options}"), paths, "").ok();
        let heard = run(scratch.command("asr transcribe m.dnk", &[]).args(&files), "").ok();
        scratch
            .dunnock("eval wer {}", &[&folder.join("transcripts.tsv")], &heard)
            .ok()
            .trim()
            .parse()
            .unwrap()
    };
    let tokens = folder.with_file_name("ctc").join("tokens.txt");
    assert!((error_rate("", &[&tokens]) - 10.38).abs() < 0.01);
    assert!(error_rate(" --lm {}", &[&tokens, &en_us.join("en-us.lm.bin")]) <= 8.5);
}

#[test]
fn example_runs_wav2vec2() {
    let Some(python) = std::env::var_os("DUNNOCK_TORCH_PYTHON") else {
        return skip("needs DUNNOCK_TORCH_PYTHON, a Python with torch, transformers and soundfile");
    };
    let Some(recordings) = real::test_data() else { return };
    let mut example = Command::new(python);
    example.arg(root().join("examples/wav2vec2.py")).env("DUNNOCK", env!("CARGO_BIN_EXE_dunnock"));
    let heard =
        run(example.arg(recordings.join("librivox/sense_and_sensibility_01_austen_64kb-0880.wav")), "").ok();
    assert!(heard.starts_with("HE WAS NOT AN ILL"), "{heard}");
}
