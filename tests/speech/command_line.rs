//! `asr transcribe`, `asr align` and `eval wer`.

use serde_json::Value;
use zerocopy::IntoBytes;

use crate::real;
use crate::support::{Scratch, data, run};

const SAID: &str = "go forward ten meters\n";

/// `format` is 1 for 16-bit samples and 3 for floats.
fn wav(format: u16, channels: u16, rate: u32, samples: &[u8]) -> Vec<u8> {
    let (width, length) = (if format == 1 { 2 } else { 4 }, samples.len() as u32);
    let (kind, rates, widths) =
        ([format, channels], [rate, rate * u32::from(channels * width)], [channels * width, 8 * width]);
    [
        b"RIFF",
        (length + 36).as_bytes(),
        b"WAVEfmt \x10\0\0\0",
        kind.as_bytes(),
        rates.as_bytes(),
        widths.as_bytes(),
        b"data",
        length.as_bytes(),
        samples,
    ]
    .concat()
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn every_form_of_a_recording_gives_its_words() {
    let (Some((model, recordings)), scratch) = (real::en_us(), Scratch::new()) else { return };
    let samples = real::go_forward(&recordings);
    let wide: Vec<[i16; 2]> =
        (0..samples.len() * 441 / 160).map(|index| [samples[index * 160 / 441]; 2]).collect();
    let scaled = |gain: f32| -> Vec<f32> {
        samples.iter().map(|&sample| (f32::from(sample) * gain / 32768.0).clamp(-1.0, 1.0)).collect()
    };
    scratch.write("wide.wav", wav(1, 2, 44100, wide.as_bytes()));
    scratch.write("quiet.wav", wav(3, 1, 16000, scaled(0.1).as_bytes()));
    scratch.write("clipped.wav", wav(3, 1, 16000, scaled(8.0).as_bytes()));
    scratch.write("padded.raw", [&[0; 50_000], &samples[..], &[0; 50_000]].concat().as_bytes());
    for options in ["--threads 2", "--stream", "--scoring fixed"] {
        let words = format!("asr transcribe {{}} wide.wav quiet.wav clipped.wav padded.raw {options}");
        assert_eq!(scratch.dunnock(&words, &[model], "").ok(), SAID.repeat(4), "{options}");
    }
    assert_eq!(
        run(&mut scratch.command("asr transcribe {} -", &[model]), scratch.read("wide.wav")).ok(),
        SAID
    );
    assert_eq!(
        run(
            &mut scratch.command("asr transcribe {} --raw --rate 44100 --channels 2", &[model]),
            wide.as_bytes()
        )
        .ok(),
        SAID
    );
}

#[test]
fn silence_and_steady_noise_give_no_words() {
    let (Some((model, _)), scratch) = (real::en_us(), Scratch::new()) else { return };
    let mut random = fastrand::Rng::with_seed(1);
    let mut noise = |level: i16| -> Vec<i16> { (0..80_000).map(|_| random.i16(-level..=level)).collect() };
    let clicks =
        (0..80_000).map(|index| if index % 20_000 == 9000 { 20_000 } else { index as i16 % 3 }).collect();
    for samples in [
        vec![],
        noise(0),
        noise(1),
        noise(3000),
        [noise(0), noise(30), noise(0)].concat(),
        vec![i16::MAX; 80_000],
        clicks,
    ] {
        scratch.write("a.wav", wav(1, 1, 16000, samples.as_bytes()));
        assert_eq!(scratch.dunnock("asr transcribe {} a.wav", &[model], "").ok(), "\n");
    }
}

#[test]
fn a_bad_file_keeps_its_line_and_does_not_stop_the_rest() {
    let (Some((model, recordings)), scratch) = (real::en_us(), Scratch::new()) else { return };
    let good = wav(1, 1, 16000, real::go_forward(&recordings).as_bytes());
    scratch.write("good", &good);
    scratch.write("empty", "");
    scratch.write("text", "These words are not audio.\n".repeat(50));
    scratch.write("cut", &good[..good.len() / 2]);
    scratch.write("nan", wav(3, 1, 16000, [0.1, f32::NAN].as_bytes()));
    scratch.write("slow", wav(1, 1, 100, &[0; 100]));
    let outcome = scratch.dunnock(
        "asr transcribe {} empty text good cut nan slow absent good --threads 1",
        &[model],
        "",
    );
    assert_eq!(outcome.stdout, format!("\n\n{SAID}\n\n\n\n{SAID}"));
    for message in
        ["empty: the file is empty", "text: not", "cut: the file is truncated", "NaN", "100 Hz", "absent:"]
    {
        assert!(outcome.stderr.contains(message), "{message} in {}", outcome.stderr);
    }
    outcome.fails_with("6 of 8");
}

#[test]
fn times_nbest_subtitles_and_utterances() {
    let (Some((model, recordings)), scratch) = (real::en_us(), Scratch::new()) else { return };
    scratch.write("twice.raw", real::go_forward(&recordings).repeat(2).as_bytes());
    let transcribe = |options: &str| {
        scratch.dunnock(&format!("asr transcribe {{}} twice.raw {options}"), &[model], "").ok()
    };
    assert_eq!(transcribe("--utterances --stream"), SAID.repeat(2));
    let result = json(&transcribe("--nbest 5"));
    assert_eq!(
        (result["nbest"].as_array().unwrap().len(), &result["nbest"][0]["text"]),
        (5, &result["text"])
    );
    let [first, second] = [1, 5].map(|index| &result["words"][index]);
    assert!((second["start"].as_f64().unwrap() - first["start"].as_f64().unwrap() - 2.786).abs() < 0.03);
    assert!(first["word"] == "forward" && first["confidence"].as_f64().unwrap() > 0.8);
    let subtitles = transcribe("--srt");
    let lines: Vec<&str> = subtitles.lines().collect();
    assert_eq!(
        [lines[0], &lines[1][..10], lines[2], lines[3], lines[4]],
        ["1", "00:00:00,4", SAID.trim(), "", "2"]
    );
}

#[test]
fn alignments_agree_with_pocketsphinx() {
    let (Some((model, _)), Some(corpus), scratch) = (real::en_us(), data("speech"), Scratch::new()) else {
        return;
    };
    let mut gaps = Vec::new();
    for name in real::FIXTURES {
        let fixture = std::fs::read_to_string(corpus.join(format!("fixtures/{name}.words.tsv"))).unwrap();
        let expected: Vec<Vec<&str>> = fixture
            .lines()
            .filter(|line| !line.starts_with('<'))
            .map(|line| line.split('\t').collect())
            .collect();
        let text: Vec<&str> = expected.iter().map(|row| row[0].split('(').next().unwrap()).collect();
        let audio = corpus.join(format!("librispeech/{name}.flac"));
        let found = json(&scratch.dunnock("asr align {} {} --json", &[model, &audio], &text.join(" ")).ok());
        assert_eq!(found["text"], text.join(" "));
        for (row, word) in expected.iter().zip(found["words"].as_array().unwrap()) {
            let frame = |edge: &str| (word[edge].as_f64().unwrap() * 100.0).round() as i32;
            gaps.extend([
                frame("start").abs_diff(row[1].parse().unwrap()),
                (frame("end") - 1).abs_diff(row[2].parse().unwrap()),
            ]);
        }
    }
    gaps.sort_unstable();
    println!("frames from PocketSphinx's word edges: {gaps:?}");
    assert!(gaps[gaps.len() * 9 / 10] <= 2 && gaps[gaps.len() - 1] <= 10);
}

#[test]
fn alignment_says_why_it_fails() {
    let (Some((model, recordings)), scratch) = (real::en_us(), Scratch::new()) else { return };
    let align =
        |text: &str| scratch.dunnock("asr align {} {}", &[model, &recordings.join("goforward.raw")], text);
    assert!(align("Go forward,\r\nten meters.").ok().ends_with("\tmeters\n"));
    align("go xyzzyq <s> meters").fails_with("xyzzyq");
    align(&SAID.repeat(30)).fails_with("does not fit");
    align("").fails_with("from 1 to");
}

#[test]
fn model_and_workspace_are_small() {
    let Some((model, _)) = real::en_us() else { return };
    let facts = json(&Scratch::new().dunnock("info {} --json", &[model], "").ok());
    assert!(
        facts["bytes"].as_u64().unwrap() <= 22_000_000
            && facts["speech"]["workspace_bytes"].as_u64().unwrap() <= 6 << 20
    );
}

#[test]
fn word_error_rate() {
    let scratch = Scratch::new();
    scratch.write("said", "a.flac\tThe well-known cat sat.\n\nb\tc d e\n");
    let counts =
        json(&scratch.dunnock("eval wer said --json", &[], "the well known hat sat\noh\nb d e\n").ok());
    assert_eq!(["words", "substitutions", "deletions", "insertions"].map(|name| &counts[name]), [9, 1, 1, 1]);
    assert_eq!(scratch.dunnock("eval wer said said", &[], "").ok(), "0.00\n");
    scratch.dunnock("eval wer said", &[], "one line\n").fails_with("numbers of lines");
}
