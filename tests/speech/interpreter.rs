//! Bundles, and speech to translation.

use std::path::Path;

use dunnock::io::ModelFile;
use dunnock::pack::Packer;
use dunnock::speech::{WrittenText, bundle};
use dunnock_core::interpret::style::Style;
use dunnock_core::interpret::{Interpreter, InterpreterConfig, InterpreterModel};
use dunnock_core::translate::Translator;
use dunnock_core::{Fixed, Model, Result, Score};
use serde_json::Value;
use zerocopy::IntoBytes;

use crate::real;
use crate::support::{Scratch, c, run, with_damage};
use crate::toy::{Toy, babble};

/// Trains `mt.dnk` on the pairs, whose sources it leaves in `source.txt`.
fn train_translator(scratch: &Scratch, pairs: impl Iterator<Item = (String, String)>) {
    let (sources, targets): (Vec<_>, Vec<_>) = pairs.unzip();
    scratch.write("source.txt", sources.join("\n"));
    scratch.write("target.txt", targets.join("\n"));
    scratch.dunnock("mt train source.txt target.txt -o mt.dnk", &[], "").ok();
}

#[test]
fn style_restores_capitals_and_marks() {
    let (mut text, mut packer) = (WrittenText::default(), Packer::default());
    for verb in ["see", "know", "like", "need"].repeat(9) {
        text.add(&format!("Do I {verb} Mr. Élie? \"Yes, you {verb} McKay.\" Then {verb} them!"));
    }
    text.pack_style(&mut packer).unwrap();
    let file = packer.finish().unwrap();
    let style = Style::new(&file.model()).unwrap();
    for written in ["Do I hear McKay?", "Yes you know Mr Élie.", "Then hear them!"] {
        for spoken in [written.to_lowercase(), written.to_uppercase()] {
            let (words, mut restored) = (|| spoken[..spoken.len() - 1].split(' '), String::new());
            style.marks(words()).for_each(|mark| style.write(words(), mark, &mut restored).unwrap());
            assert_eq!(restored, written);
        }
    }
}

fn toy_bundle() -> ModelFile {
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(1));
    let sentence = |_| {
        (0..random.usize(1..5)).map(|_| format!("w{}", random.u8(..5))).collect::<Vec<_>>().join(" ") + "."
    };
    train_translator(&scratch, (0..100).map(sentence).map(|line| (line.clone(), line.replace('w', "mot"))));
    let (speech, translator) =
        (Toy::new(1, 3, true, 20).pack(), ModelFile::open(scratch.path("mt.dnk")).unwrap());
    let text = WrittenText::read(&scratch.path("source.txt")).unwrap();
    bundle(&[("a", speech.model()), ("b", translator.model())], Some(&text)).unwrap().file
}

fn interpret(
    model: &Model,
    weight: f32,
    samples: &[i16],
    mut check: impl FnMut(&Interpreter<Fixed>),
) -> Result<()> {
    let model = InterpreterModel::new(model)?;
    let config =
        InterpreterConfig { translation_weight: Fixed::from_f32(weight), ..InterpreterConfig::default() };
    let mut memory = Box::new_uninit_slice(Interpreter::<Fixed>::size(&model, &config)?.min(1 << 23));
    let (mut interpreter, mut rest) = (Interpreter::new(&model, &config, &mut memory)?, samples);
    while interpreter.feed(&mut rest)? {
        check(&interpreter);
    }
    interpreter.finish()
}

#[test]
fn the_best_sum_of_both_scores_wins() {
    let (file, weight, mut ranks) = (toy_bundle(), 20.0, Vec::new());
    let model = InterpreterModel::new(&file.model()).unwrap();
    let config = InterpreterConfig::default().translation;
    let mut memory =
        Box::new_uninit_slice(Translator::<Fixed>::workspace_size(&model.translation, &config).unwrap());
    let mut translator = Translator::<Fixed>::new(&model.translation, &config, &mut memory).unwrap();
    let scale = f64::from(weight / model.translation.header().nat.to_f32());
    interpret(&file.model(), weight, &babble(1, 40), |interpreter| {
        let recognizer = interpreter.recognizer();
        let reading = |rank| {
            let (mut source, mut target) = (String::new(), String::new());
            model.style.write(recognizer.words(rank).map(|word| word.text), ".", &mut source).unwrap();
            let score = translator.translate(&source, &mut target).unwrap().score.to_f64();
            (recognizer.score(rank).to_f64() + scale * score, source, target)
        };
        let best = (0..recognizer.sentences())
            .map(reading)
            .filter(|one| one.1 != ".")
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .unwrap();
        assert_eq!((interpreter.transcript(), interpreter.translation()), (&*best.1, &*best.2));
        assert!((interpreter.score().to_f64() - best.0).abs() < 0.05);
        ranks.push(interpreter.rank());
    })
    .unwrap();
    assert!(ranks.iter().any(|&rank| rank > 0), "{ranks:?}");
    interpret(&file.model(), 0.0, &babble(1, 40), |interpreter| assert_eq!(interpreter.rank(), 0)).unwrap();
    let samples = babble(2, 2);
    with_damage(file.bytes(), 300, |bytes| {
        _ = Model::open_unverified(bytes).and_then(|model| interpret(&model, 1.0, &samples, |_| ()))
    });
}

#[test]
fn english_speech_becomes_french_text() {
    let (Some(en_us), Some(recordings), scratch) = (real::en_us_folder(), real::test_data(), Scratch::new())
    else {
        return;
    };
    let moves = [("Go forward", "Avance de"), ("Go back", "Recule de"), ("Climb", "Monte de")];
    let numbers = [("ten", "dix"), ("two", "deux"), ("six", "six"), ("nine", "neuf")];
    let pairs = moves.iter().flat_map(|a| {
        numbers.map(|b| (format!("{} {} meters!", a.0, b.0), format!("{} {} mètres !", a.1, b.1)))
    });
    train_translator(&scratch, pairs);
    let paths: [&Path; 2] = [&en_us.join("en-us"), &en_us.join("cmudict-en-us.dict")];
    scratch
        .dunnock(
            "asr import -o asr.dnk --acoustic {} --dict {} --text source.txt --lm-words-only",
            &paths,
            "",
        )
        .ok();
    scratch.dunnock("bundle asr.dnk mt.dnk asr.dnk -o both.dnk", &[], "").ok();
    let samples = real::go_forward(&recordings);
    scratch.write("go.raw", samples.as_bytes());
    let heard: Value =
        serde_json::from_str(&scratch.dunnock("asr interpret both.dnk go.raw --json", &[], "").ok()).unwrap();
    let french = scratch.dunnock("mt translate both.dnk", &[], "Go forward ten meters!").ok();
    assert!(french.starts_with("Avance de dix mètres"), "{french}");
    assert_eq!(
        (heard["transcript"].as_str(), heard["text"].as_str()),
        (Some("Go forward ten meters!"), Some(french.trim()))
    );
    assert_eq!(scratch.dunnock("asr transcribe both.dnk go.raw", &[], "").ok(), "go forward ten meters\n");
    run(c::program(&scratch, "tests/c/interpreter.c")().args(["both.dnk", "go.raw"]), "").ok();
    let printed =
        run(c::program(&scratch, "examples/interpreter.c")().arg("both.dnk"), samples.repeat(2).as_bytes())
            .ok();
    assert_eq!(printed, format!("Go forward ten meters!\t{french}").repeat(2));
    scratch.dunnock("asr interpret asr.dnk go.raw", &[], "").fails_with("expected a bundle");
    scratch.dunnock("bundle asr.dnk -o asr.dnk", &[], "").fails_with("both an input and an output");
    Toy::new(1, 3, true, 20).pack().save(scratch.path("toy.dnk")).unwrap();
    scratch.dunnock("bundle asr.dnk toy.dnk -o x.dnk", &[], "").fails_with("asr.dnk and toy.dnk both have");
    assert!(scratch.dunnock("bundle toy.dnk mt.dnk -o x.dnk", &[], "").stderr.contains("guessed"));
    scratch.dunnock("asr interpret x.dnk go.raw", &[], "").ok();
}
