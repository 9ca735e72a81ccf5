//! Commands and keywords with the en-us model: the command line, C and firmware.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use zerocopy::IntoBytes;

use crate::real;
use crate::support::{Outcome, Scratch, c, installed, root, run};

/// A scratch folder with `go.raw`, which says "go forward ten meters", and the folder of other recordings.
fn setup() -> Option<(Scratch, PathBuf)> {
    let (scratch, recordings) = (Scratch::new(), real::en_us_folder().and(real::test_data())?);
    scratch.write("go.raw", real::go_forward(&recordings).as_bytes());
    std::fs::copy(root().join("examples/grammars/robot.gram"), scratch.path("robot.gram")).unwrap();
    Some((scratch, recordings))
}

fn import(scratch: &Scratch, options: &str) -> Outcome {
    let folder = real::en_us_folder().unwrap();
    let paths: [&Path; 2] = [&folder.join("en-us"), &folder.join("cmudict-en-us.dict")];
    scratch.dunnock(&format!("asr import -o m.dnk --acoustic {{}} --dict {{}} {options}"), &paths, "")
}

#[test]
fn commands_give_slots_and_other_speech_is_rejected() {
    let Some((scratch, recordings)) = setup() else { return };
    import(&scratch, "--grammar robot.gram").ok();
    let heard: Value =
        serde_json::from_str(&scratch.dunnock("asr transcribe m.dnk go.raw --stream --json", &[], "").ok())
            .unwrap();
    assert_eq!(
        (&heard["intent"], &heard["slots"]),
        (&json!("move"), &json!({"way": "ahead", "distance": "ten"}))
    );
    let other = recordings.join("librivox/sense_and_sensibility_01_austen_64kb-0870.wav");
    let mut random = fastrand::Rng::with_seed(1);
    scratch.write(
        "noise.raw",
        (0..64_000)
            .map(|time| random.i16(-900..900) * (1 + time as i16 / 4000 % 2 * 8))
            .collect::<Vec<_>>()
            .as_bytes(),
    );
    assert_eq!(scratch.dunnock("asr transcribe m.dnk {} noise.raw --stream", &[&other], "").ok(), "\n\n");
    let halved: Vec<i16> =
        real::go_forward(&recordings).chunks_exact(2).map(|pair| pair[0] / 2 + pair[1] / 2).collect();
    scratch.write("8k.raw", halved.as_bytes());
    assert_eq!(
        scratch.dunnock("asr transcribe m.dnk 8k.raw --rate 8000", &[], "").ok(),
        "go forward ten meters\n"
    );
    assert_eq!(
        scratch.dunnock("asr understand m.dnk", &[], "Turn LEFT.\nturn\n").ok(),
        "turn\tside=left\n\n"
    );
    scratch.dunnock("asr export m.dnk -o m.h --name a;b", &[], "").fails_with("not a C name");
    import(&scratch, "--grammar robot.gram --max-size 10KB").fails_with("the smallest that works");
    scratch.write("tags.gram", "public <a> = go {x=1} {y=2} [left] {z} {w};");
    import(&scratch, "--grammar tags.gram").ok();
    assert_eq!(
        scratch.dunnock("asr understand m.dnk", &[], "go left\n").ok(),
        "a\tx=1\ty=2\tz=left\tw=left\n"
    );
    scratch.write("bad.gram", "public <a> = go { };");
    import(&scratch, "--grammar bad.gram").fails_with("bad.gram:1:17: a tag needs a name");
    scratch.write("bad.gram", "public <a> = \u{1b}c;");
    import(&scratch, "--grammar bad.gram").fails_with("`\\u{1b}c`");
    scratch.write("bad.gram", "public <a> = go\n  qqzzx;");
    assert!(import(&scratch, "--grammar bad.gram").stderr.contains("are said:\nqqzzx K"));
    scratch.write("guess.gram", "public <a> = go forwerd tenn meeters;");
    import(&scratch, "--grammar guess.gram").ok();
    assert_eq!(scratch.dunnock("asr transcribe m.dnk go.raw", &[], "").ok(), "go forwerd tenn meeters\n");
    import(&scratch, "--grammar bad.gram --no-guess")
        .fails_with("bad.gram:2:3: the word `qqzzx` is not in the dictionary");
}

#[test]
fn neither_hiss_nor_a_piece_of_a_sentence_is_a_command() {
    let Some((scratch, recordings)) = setup() else { return };
    scratch.write("g.gram", "public <a> = six | yes | ten | go;");
    import(&scratch, "--grammar g.gram").ok();
    let mut random = fastrand::Rng::with_seed(1);
    scratch.write("hiss.raw", (0..48_000).map(|_| random.i16(-30..30)).collect::<Vec<_>>().as_bytes());
    let other = recordings.join("librivox/sense_and_sensibility_01_austen_64kb-0880.wav");
    assert_eq!(
        scratch.dunnock("asr transcribe m.dnk hiss.raw go.raw {} --stream", &[&other], "").ok(),
        "\n\n\n"
    );
}

#[test]
fn a_wake_word_opens_one_command() {
    let Some((scratch, recordings)) = setup() else { return };
    scratch.write("wake.txt", "# wake words\r\nGo Forward\r\n");
    scratch.write("g.gram", "public <far> = <contact> {who} meters;");
    import(&scratch, "--grammar g.gram --keywords wake.txt --list contact").ok();
    let (example, twice) =
        (c::program(&scratch, "examples/listen.c"), real::go_forward(&recordings).repeat(2));
    let heard = run(example().args(["m.dnk", "Mary Jones", "Ten"]), twice.as_bytes()).ok();
    assert_eq!(heard, "heard Go Forward\nfar who=Ten\n".repeat(2));
    assert_eq!(run(example().arg("m.dnk"), twice.as_bytes()).ok().lines().nth(1), Some("pardon?"));
    scratch.write("names.txt", "Mary Jones\nX\tT EH N\n");
    assert_eq!(
        scratch.dunnock("asr transcribe m.dnk go.raw --list contact=names.txt", &[], "").ok(),
        "Go Forward X meters\n"
    );
    let typed = scratch.dunnock(
        "asr understand m.dnk --list contact=names.txt",
        &[],
        "mary jones meters.\nmary meters\n",
    );
    assert_eq!(typed.ok(), "far\twho=Mary Jones\n\n");
    import(&scratch, "--grammar g.gram --list contact --list contacts")
        .fails_with("no command uses the list <contacts>");
}

#[test]
fn c_program_passes() {
    let Some((scratch, _)) = setup() else { return };
    scratch.write("g.gram", "public <move> = go <way> {way} ten meters;");
    import(&scratch, "--grammar g.gram --list way").ok();
    run(c::program(&scratch, "tests/c/listener.c")().args(["m.dnk", "go.raw"]), "").ok();
}

#[test]
fn firmware_gives_the_bits_of_the_host() {
    let tools = installed("/usr/bin/arm-none-eabi-gcc", "gcc-arm-none-eabi")
        .and(installed("/usr/bin/qemu-system-arm", "qemu-system-arm"));
    let Some((scratch, _)) = tools.and(setup()) else { return };
    import(&scratch, "--grammar robot.gram --max-size 400KB").ok();
    let emulated = ["m4", "m0"].map(|cpu| {
        let mut script = Command::new(root().join("examples/cortex-m/run"));
        script.env("CPU", cpu).env("DUNNOCK", env!("CARGO_BIN_EXE_dunnock")).env("OUT", scratch.path(""));
        run(script.arg(scratch.path("m.dnk")).arg(scratch.path("go.raw")), "").ok()
    });
    let symbols = run(Command::new("arm-none-eabi-nm").arg(scratch.path("firmware.elf")), "").ok();
    let is_float = |line: &&str| {
        ["__aeabi_f", "__aeabi_d", "sf3", "df3", "2f", "2d"]
            .iter()
            .any(|part| line.split(" __").nth(1).is_some_and(|name| format!("__{name}").contains(part)))
    };
    assert_eq!(symbols.lines().find(is_float), None);
    for name in ["main.c", "meter.h"] {
        std::fs::copy(root().join("examples/cortex-m").join(name), scratch.path(name)).unwrap();
    }
    std::fs::rename(scratch.path("go.raw"), scratch.path("0.raw")).unwrap();
    let host = run(&mut c::program(&scratch, scratch.path("main.c"))(), "").ok();
    assert!(host.contains("go forward ten meters\tmove\tway=ahead\tdistance=ten"), "{host}");
    assert_eq!(emulated, [host.clone(), host]);
}

#[test]
fn awkward_recordings_are_right_or_refused() {
    let (Some((model, _)), Some((scratch, recordings))) = (real::en_us(), setup()) else { return };
    let (samples, said) = (real::go_forward(&recordings), "go forward ten meters\n");
    let transcribe = |options: &str| scratch.dunnock(&format!("asr transcribe {{}} {options}"), &[model], "");
    scratch
        .write("opposed.raw", samples.iter().map(|&sample| [sample, -sample]).collect::<Vec<_>>().as_bytes());
    assert_eq!(transcribe("opposed.raw --channels 2").ok(), said);
    let wav = |scale: f32| {
        let floats: Vec<f32> = samples.iter().map(|&sample| f32::from(sample) * scale).collect();
        let length = size_of_val(&*floats) as u32;
        let format = [16, 0x1_0003, 16_000, 64_000, 0x20_0004u32];
        [
            b"RIFF",
            (length + 36).as_bytes(),
            b"WAVEfmt ",
            format.as_bytes(),
            b"data",
            length.as_bytes(),
            floats.as_bytes(),
        ]
        .concat()
    };
    scratch.write("named.raw", wav(1.0 / 32768.0));
    assert_eq!(transcribe("named.raw").ok(), said);
    let mut open_ended = wav(1.0 / 32768.0);
    [4, 40].into_iter().for_each(|at| open_ended[at..at + 4].fill(0));
    assert_eq!(run(&mut scratch.command("asr transcribe {}", &[model]), open_ended).ok(), said);
    scratch.write("loud.wav", wav(1.0));
    transcribe("loud.wav").fails_with("full scale");
    transcribe("go.raw --end-silence 0").fails_with("200");
    assert_eq!(transcribe("go.raw --beam 5000").ok(), said);
}
