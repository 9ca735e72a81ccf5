//! Training and adaptation, on a made-up language in which each letter is a pair of tones.

use std::path::{Path, PathBuf};

use fastrand::Rng;
use zerocopy::IntoBytes;

use crate::real;
use crate::support::{Scratch, data, run};

const WORDS: [&str; 6] = ["abc", "bad", "cab", "dac", "ade", "ecb"];

fn say(random: &mut Rng, text: &str, voice: f32) -> Vec<i16> {
    let mut samples = Vec::new();
    for letter in format!("  {text}  ").bytes() {
        let (volume, pitch) =
            if letter == b' ' { (0.0, 0.0) } else { (3000.0, f32::from(letter - b'a') * 0.13 + 0.15) };
        let pitch = pitch * voice * (0.98 + random.f32() * 0.04);
        for time in 0..random.u16(1200..2000) {
            let phase = pitch * f32::from(time);
            samples.push((volume * (phase.sin() + (phase * 2.7).sin())) as i16 + random.i16(-60..60));
        }
    }
    samples
}

/// Writes recordings, and lists them in `NAME.tsv`.
fn record(scratch: &Scratch, name: &str, count: usize, voice: f32) -> String {
    let (mut random, mut table) = (Rng::with_seed(name.len() as u64), String::new());
    for index in 0..count {
        let text = (0..random.usize(2..5)).map(|_| WORDS[random.usize(..6)]).collect::<Vec<_>>().join(" ");
        scratch.write(&format!("{name}{index}.raw"), say(&mut random, &text, voice).as_bytes());
        table += &format!("{name}{index}.raw\t{text}\n");
    }
    scratch.write(&format!("{name}.tsv"), &table);
    table
}

fn error_rate(scratch: &Scratch, model: &str, table: &Path) -> f64 {
    let lines = std::fs::read_to_string(table).unwrap();
    let files: Vec<PathBuf> =
        lines.lines().map(|line| table.with_file_name(line.split('\t').next().unwrap())).collect();
    let heard = run(scratch.command(&format!("asr transcribe {model}"), &[]).args(files), "").ok();
    scratch.dunnock("eval wer {}", &[table], &heard).ok().trim().parse().unwrap()
}

#[test]
fn learns_a_language_from_its_spelling_and_then_a_new_voice() {
    let scratch = Scratch::new();
    let good = record(&scratch, "train", 50, 1.0);
    scratch.write("short.raw", say(&mut Rng::with_seed(1), "a", 1.0).as_bytes());
    scratch.write("other.raw", say(&mut Rng::with_seed(1), "ecb ade ecb ade", 1.0).as_bytes());
    let long = "abc bad cab ".repeat(9);
    scratch.write(
        "all.tsv",
        format!("{good}\r\nmissing.wav\tabc\nshort.raw\t{long}\nother.raw\tbad cab\ntrain0.raw\tabc 42\n"),
    );
    let outcome = scratch.dunnock("asr train all.tsv -o m.dnk --save-acoustic am --threads 2", &[], "");
    let faults = [
        "skipped 4 of 54",
        "all.tsv:52: missing.wav",
        "short.raw: the recording does not fit its transcript",
        "other.raw: the recording does not fit its transcript",
        "no pronunciation of \"42\"",
    ];
    assert!(faults.iter().all(|fault| outcome.stderr.contains(fault)), "{}", outcome.stderr);
    record(&scratch, "held-out", 10, 1.0);
    assert_eq!(error_rate(&scratch, "m.dnk", &scratch.path("held-out.tsv")), 0.0);
    scratch.dunnock("asr train all.tsv -o again.dnk --threads 1", &[], "").ok();
    assert!(scratch.read("again.dnk") == scratch.read("m.dnk"));

    let spelled = WORDS.map(|word| format!("{word} {}\n", word.replace("", " ")));
    scratch.write("words.dict", spelled.concat());
    scratch.dunnock("asr import -o again.dnk --acoustic am --dict words.dict", &[], "").ok();
    assert_eq!(error_rate(&scratch, "again.dnk", &scratch.path("held-out.tsv")), 0.0);
    scratch.write("words.txt", WORDS.join("\n"));
    scratch.dunnock("asr import -o again.dnk --acoustic am --text words.txt", &[], "").ok();
    assert_eq!(error_rate(&scratch, "again.dnk", &scratch.path("held-out.tsv")), 0.0);
    scratch.dunnock("asr import -o again.dnk --acoustic am", &[], "").fails_with("there are no words");
    scratch
        .dunnock("asr train all.tsv -o again.dnk --save-acoustic am", &[], "")
        .fails_with("name a new folder");

    record(&scratch, "new", 20, 1.16);
    record(&scratch, "new-test", 10, 1.16);
    scratch.dunnock("asr adapt new.tsv -o adapted.dnk --acoustic am", &[], "").ok();
    let [before, after] =
        ["m.dnk", "adapted.dnk"].map(|model| error_rate(&scratch, model, &scratch.path("new-test.tsv")));
    assert!(before > 10.0 && after == 0.0, "{before} {after}");
}

#[test]
fn learns_commands_from_a_dictionary() {
    let scratch = Scratch::new();
    record(&scratch, "train", 40, 1.0);
    let spelled = WORDS.map(|word| format!("{word} {}\n", word.to_uppercase().replace("", " ")));
    scratch.write("words.dict", spelled.concat() + "dab D A B\nzed Z E D\n");
    scratch.write("g.gram", "public <a> = (abc | dab | ecb) {first} (bad | ade);");
    let train = "asr train train.tsv -o m.dnk --dict words.dict --grammar g.gram --gaussians 3";
    assert!(scratch.dunnock(train, &[], "").stderr.contains("has no phone Z"));
    for (text, expected) in [("ecb bad", "ecb bad\n"), ("dab ade", "dab ade\n"), ("cab dac cab dac", "\n")] {
        scratch.write("a.raw", say(&mut Rng::with_seed(2), text, 1.0).as_bytes());
        assert_eq!(scratch.dunnock("asr transcribe m.dnk a.raw", &[], "").ok(), expected);
    }
    scratch.write("g.gram", "public <a> = zed;");
    scratch
        .dunnock(train, &[], "")
        .fails_with("`zed` cannot be used: words.dict:8: zed: the acoustic model has no phone Z");
    scratch.write("train.tsv", "train0.raw\tdab\t\ntrain1.raw\tdab\ttheo\n");
    scratch.dunnock(train, &[], "").fails_with("train.tsv:2: expected a path, a tab and a transcript");
    scratch.write("train.tsv", "\"train0.raw\"\t\"dab fab\"\n");
    scratch.write("g.gram", "public <a> = dab;");
    scratch.dunnock(train, &[], "").fails_with("no pronunciation of \"fab\"");
}

#[test]
fn adapts_the_english_model_to_a_narrow_band_speaker() {
    let (Some(digits), Some(en_us), scratch) = (data("speech/digits"), real::en_us_folder(), Scratch::new())
    else {
        return;
    };
    let table = std::fs::read_to_string(digits.join("train/transcripts.tsv")).unwrap();
    let first = table.split('_').nth(1).unwrap();
    let own: Vec<String> = table
        .lines()
        .filter(|line| line.contains(first))
        .map(|line| format!("{}/train/{line}\n", digits.display()))
        .collect();
    scratch.write("some.tsv", own.iter().step_by(5).cloned().collect::<String>());
    scratch.write("rest.tsv", own.iter().skip(1).step_by(5).cloned().collect::<String>());
    let paths: [&Path; 3] = [&en_us.join("en-us"), &digits.join("digit.dict"), &digits.join("digit.gram")];
    scratch.dunnock("asr import -o plain.dnk --acoustic {} --dict {} --grammar {}", &paths, "").ok();
    scratch
        .dunnock(
            "asr adapt some.tsv -o m.dnk --acoustic {} --dict {} --grammar {} --save-acoustic am",
            &paths,
            "",
        )
        .ok();
    scratch.dunnock("asr import -o again.dnk --acoustic am --dict {} --grammar {}", &paths[1..], "").ok();
    let [before, after, again] = ["plain.dnk", "m.dnk", "again.dnk"]
        .map(|model| error_rate(&scratch, model, &scratch.path("rest.tsv")));
    assert!(after <= before / 3.0 && again == after, "{before} {after} {again}");
}
