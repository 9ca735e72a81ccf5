//! `asr import`, with each kind of Sphinx model.

use std::path::Path;

use dunnock::speech::{sphinx, sphinx_lm};

use crate::real;
use crate::support::{Outcome, Scratch};

const WORDS: &str =
    "go G OW\nforward F AO R W ER D\nbackward B AE K W ER D\nten T EH N\nten(2) T IH N\nmeters M IY T ER Z\n";

/// A folder with the continuous model of the test data, and a small dictionary.
fn continuous() -> Option<(Scratch, impl Fn(&Scratch) -> String)> {
    let (recordings, scratch) = (real::test_data()?, Scratch::new());
    for file in recordings.join("an4_ci_cont").read_dir().unwrap().map(Result::unwrap) {
        scratch.write(file.file_name().to_str().unwrap(), std::fs::read(file.path()).unwrap());
    }
    scratch.write("words", WORDS);
    Some((scratch, move |scratch: &Scratch| {
        scratch.dunnock("asr transcribe m.dnk {} --json", &[&recordings.join("goforward.raw")], "").ok()
    }))
}

fn import(scratch: &Scratch) -> Outcome {
    scratch.dunnock("asr import -o m.dnk --acoustic . --dict words", &[], "")
}

fn parameter_file(shape: &[u32], values: &[f32]) -> Vec<u8> {
    let words = [0x1122_3344]
        .into_iter()
        .chain(shape.iter().copied())
        .chain([values.len() as u32])
        .chain(values.iter().map(|value| value.to_bits()));
    b"s3\nendhdr\n".iter().copied().chain(words.flat_map(u32::to_be_bytes)).collect()
}

#[test]
fn continuous_model_with_a_text_definition() {
    let Some((scratch, transcribe)) = continuous() else { return };
    import(&scratch).ok();
    let first = scratch.read("m.dnk");
    assert!(transcribe(&scratch).contains("\"go forward ten meters\""));
    scratch.write(
        "words",
        format!(
            "\u{feff};;; note\n\n{}",
            WORDS.replace("OW", "ow1 # stressed").replace(' ', "\t").replace('\n', "\r\n")
        ),
    );
    import(&scratch).ok();
    assert!(scratch.read("m.dnk") == first);
}

#[test]
fn feature_transform_and_stream_selection_undo_each_other() {
    let Some((scratch, transcribe)) = continuous() else { return };
    import(&scratch).ok();
    let expected = transcribe(&scratch);
    let rotation: Vec<f32> =
        (0..39 * 39).map(|index| f32::from(index % 39 == (index / 39 + 5) % 39)).collect();
    scratch.write("feature_transform", parameter_file(&[1, 39, 39], &rotation));
    import(&scratch).ok();
    assert_ne!(transcribe(&scratch), expected);
    scratch.write("feat.params", "-svspec 34-38,0-33");
    import(&scratch).ok();
    assert_eq!(transcribe(&scratch), expected);
}

#[test]
fn semi_continuous_model_with_five_states() {
    let (Some(recordings), scratch) = (real::test_data(), Scratch::new()) else { return };
    let [acoustic, dictionary, ngrams, audio] =
        ["hmm", "lm/tidigits.dic", "lm/tidigits.lm.bin", "dhd.2934z.raw"]
            .map(|name| recordings.join("tidigits").join(name));
    scratch
        .dunnock(
            "asr import -o m.dnk --acoustic {} --dict {} --lm {}",
            &[&acoustic, &dictionary, &ngrams],
            "",
        )
        .ok();
    assert_eq!(scratch.dunnock("asr transcribe m.dnk {}", &[&audio], "").ok(), "two nine three four zero\n");
}

#[test]
fn what_is_left_out_is_listed() {
    let Some((scratch, transcribe)) = continuous() else { return };
    scratch.write("words", format!("{WORDS}zebra Z QQ\n"));
    let unigrams = ["<s>", "</s>", "GO", "FORWARD", "TEN", "METERS", "ZEBRA", "YAK"]
        .map(|word| format!("-0.9 {word}\n"))
        .concat();
    scratch.write("lm", format!("\\data\\\nngram 1=8\n\n\\1-grams:\n{unigrams}\n\\end\\\n"));
    let outcome = scratch.dunnock("asr import -o m.dnk --acoustic . --dict words --lm lm", &[], "");
    assert!(
        outcome.stderr.contains("YAK ZEBRA") && outcome.stderr.contains("no phone QQ"),
        "{}",
        outcome.stderr
    );
    assert!(transcribe(&scratch).contains("\"GO FORWARD TEN METERS\""));
}

#[test]
fn settings_that_we_lack_are_refused_by_name() {
    let Some((scratch, _)) = continuous() else { return };
    for setting in [
        "-varnorm yes",
        "-agc max",
        "-warp_params 1.1",
        "-feat 1s_4c",
        "-nfilt 9999",
        "-frate 0",
        "-upperf 9000",
    ] {
        scratch.write("feat.params", setting);
        import(&scratch).fails_with(setting.split(' ').next().unwrap());
        assert!(!scratch.path("m.dnk").exists());
    }
}

/// Calls `read` with the file cut short or with a byte changed, mostly near the start where sizes are.
fn with_damaged(path: &Path, rounds: u64, read: impl Fn(bool)) {
    let (whole, mut random) = (std::fs::read(path).unwrap(), fastrand::Rng::with_seed(1));
    for round in 0..rounds {
        let (mut bytes, limit) = (whole.clone(), whole.len().min(1 << random.u32(5..24)));
        if round % 4 == 0 {
            bytes.truncate(random.usize(..limit / 2))
        } else {
            bytes[random.usize(..limit)] = random.u8(..)
        }
        std::fs::write(path, bytes).unwrap();
        read(round % 4 == 0);
    }
    std::fs::write(path, whole).unwrap();
}

#[test]
fn damaged_files_are_errors() {
    let (Some(recordings), scratch) = (real::test_data(), Scratch::new()) else { return };
    let copy = |from: &str, to: &str| scratch.write(to, std::fs::read(recordings.join(from)).unwrap());
    copy("tidigits/hmm/feat.params", "feat.params");
    for path in ["mdef", "means", "variances", "sendump", "transition_matrices"]
        .map(|name| copy(&format!("tidigits/hmm/{name}"), name))
    {
        with_damaged(&path, 24, |cut| assert!(sphinx::read(&scratch.path("")).is_err() || !cut));
    }
    let path = copy("turtle.lm.bin", "lm");
    assert_eq!(sphinx_lm::read(&path).unwrap().orders.len(), 3);
    with_damaged(&path, 60, |cut| assert!(sphinx_lm::read(&path).is_err() || !cut));
}

#[test]
fn binary_ngrams_follow_the_trie_and_sum_to_one() {
    let Some(folder) = real::en_us_folder() else { return };
    let ngrams = sphinx_lm::read(&folder.join("en-us.lm.bin")).unwrap();
    assert_eq!(ngrams.orders[1].len(), 2_051_541);
    let [one, of] = ["one", "of"].map(|word| ngrams.words.id(word).unwrap());
    let sum: f32 =
        (0..ngrams.words.len() as u32).map(|word| ngrams.probability(&[one, of, word]).exp()).sum();
    assert!((sum - 1.0).abs() < 0.01, "{sum}");
}
