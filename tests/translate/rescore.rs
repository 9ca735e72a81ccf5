//! Rescoring: its features against plain sums, tuning with the caller's scores, and the examples.

use std::process::Command;
use std::sync::LazyLock;

use dunnock::io::ModelFile;
use dunnock::translate::rescore::{Entry, Lists};
use dunnock::translate::{Precision, TrainOptions, TrainingText, train};
use dunnock_core::translate::rescore::layout::{
    self, BLOCK_ROWS, CONTEXT, EMBEDDING, FEATURES, HIDDEN, HISTORY, NEIGHBOURS,
};
use dunnock_core::translate::rescore::{self, Reading, Rescorer, RescoringModel, class_count};
use dunnock_core::translate::{Config, TranslationModel, Translator};
use dunnock_core::workspace::{Memory, TextBuffer};
use dunnock_core::{Error, Fixed, Model, Score};

use crate::support::{self, Scratch};
use crate::text::phrasebook;

static MODEL: LazyLock<ModelFile> = LazyLock::new(|| {
    let (book, options) = (phrasebook(), TrainOptions { rescore: true, ..TrainOptions::default() });
    let text = TrainingText {
        corpus: book.subset((0..1500).filter(|line| line % 10 > 0)),
        ..TrainingText::default()
    };
    train(&text, &options).unwrap().0.to_model(Precision::Folded).unwrap()
});

fn with_rescorer<T>(work: impl FnOnce(&mut Rescorer) -> T) -> T {
    let (model, config) = (RescoringModel::new(&MODEL.model()).unwrap(), rescore::Config::default());
    let mut memory = Box::new_uninit_slice(Rescorer::workspace_size(&model, &config).unwrap());
    work(&mut Rescorer::new(&model, &config, &mut memory).unwrap())
}

fn feature(rescorer: &mut Rescorer, name: &str, translation: &str) -> f64 {
    rescorer.features(translation, Default::default()).unwrap()
        [FEATURES.iter().position(|known| *known == name).unwrap()]
    .to_f64()
}

/// A network's log probability of a translation, in floating point.
fn plain_network(mut bytes: &[i8], [source, target]: [Reading; 2], length_ratio: f64) -> f64 {
    let mut matrix = |rows: usize, width: usize, in_blocks: bool| {
        let own = bytes.split_off(..rows * width).unwrap();
        let place = |row: usize, column: usize| match in_blocks {
            true => {
                (row / BLOCK_ROWS * width + column / 2 * 2) * BLOCK_ROWS + row % BLOCK_ROWS * 2 + column % 2
            }
            false => row * width + column,
        };
        let row = |row| (0..width).map(|column| f64::from(own[place(row, column)]) / 64.0).collect();
        (0..rows).map(row).collect::<Vec<Vec<f64>>>()
    };
    let (words, classes) = (target.known as usize, class_count(target.known as usize));
    let embeddings = [source, target].map(|side| matrix(side.known as usize, EMBEDDING, false));
    let [encoder, decoder] = [NEIGHBOURS, HISTORY].map(|slots| matrix(2 * HIDDEN, slots * EMBEDDING, true));
    let [query, hidden] = [HIDDEN, CONTEXT].map(|width| matrix(HIDDEN, width, true));
    let outputs = matrix(classes + words, HIDDEN, false);

    let dot =
        |first: &[f64], second: &[f64]| first.iter().zip(second).map(|pair| pair.0 * pair.1).sum::<f64>();
    let squash =
        |value: f64| if value.abs() < 2.0 { value - value * value.abs() / 4.0 } else { value.signum() };
    let embed = |side: usize, ids: &[u16]| {
        ids.iter().flat_map(|&id| embeddings[side][usize::from(id)].clone()).collect::<Vec<_>>()
    };
    let gate = |rows: &[Vec<f64>], input: &[f64], unit: usize, old: f64| {
        old + (1.0 + squash(dot(&rows[unit], input))) / 2.0 * (squash(dot(&rows[HIDDEN + unit], input)) - old)
    };
    let inputs: Vec<_> =
        (0..source.places()).map(|place| embed(0, &source.window::<NEIGHBOURS>(place, 1))).collect();
    let memory = |place: usize| {
        let unit = |unit: usize| {
            let step = |old, input: &Vec<f64>| gate(&encoder, input, unit, old);
            if unit < HIDDEN / 2 {
                inputs[..=place].iter().fold(0.0, step)
            } else {
                inputs[place..].iter().rfold(0.0, step)
            }
        };
        (0..HIDDEN).map(unit).chain(embed(0, &[source.word(place)])).collect::<Vec<_>>()
    };
    let memories: Vec<_> = (0..source.places()).map(memory).collect();
    let predict = |place: usize| {
        let history = embed(1, &target.window::<HISTORY>(place, HISTORY));
        let mut context: Vec<f64> = (0..HIDDEN).map(|unit| gate(&decoder, &history, unit, 0.0)).collect();
        let (query, focus) = (
            query.iter().map(|row| dot(row, &context)).collect::<Vec<_>>(),
            (place as f64 / length_ratio).round(),
        );
        let odds = (0..)
            .zip(&memories)
            .map(|(place, memory)| (dot(memory, &query) - (f64::from(place) - focus).abs() / 8.0).exp());
        let total: f64 = odds.clone().sum();
        context.extend((0..HIDDEN + EMBEDDING).map(|index| {
            odds.clone().zip(&memories).map(|(odds, memory)| odds * memory[index]).sum::<f64>() / total
        }));
        let units: Vec<f64> = hidden.iter().map(|row| squash(dot(row, &context))).collect();
        let (odds, word) = (|row: usize| dot(&outputs[row], &units).exp(), usize::from(target.word(place)));
        let same_class =
            (0..words).filter(|other| other.isqrt() == word.isqrt()).map(|other| odds(classes + other));
        (odds(word.isqrt()) / (0..classes).map(odds).sum::<f64>() * odds(classes + word)
            / same_class.sum::<f64>())
        .ln()
    };
    (0..target.places()).map(predict).sum()
}

#[test]
fn cached_integer_features_equal_plain_sums() {
    let (book, component) = (phrasebook(), MODEL.model().component(layout::COMPONENT).unwrap());
    let header = component.value::<layout::Header>(layout::HEADER).unwrap();
    let (rows, entries) = (
        component.slice::<u32>(layout::ROWS).unwrap(),
        component.slice::<layout::Entry>(layout::ENTRIES).unwrap(),
    );
    let probability = |source: u16, target: u16, side: usize| {
        let row = &entries[rows[usize::from(target)] as usize..rows[usize::from(target) + 1] as usize];
        let absent = if (source, target) == (layout::UNKNOWN, layout::UNKNOWN) { 32_767.0 } else { 0.0 };
        row.iter()
            .find(|entry| entry.source == source)
            .map_or(absent, |entry| f64::from(entry.probabilities[side]))
    };
    with_rescorer(|rescorer| {
        for (line, side) in (1..1400).step_by(70).flat_map(|line| [(line, 0), (line, 1)]) {
            rescorer.set_source(book.source.get(line)).unwrap();
            for target in [line, line + 1, line].map(|line| book.target.get(line)) {
                let [model_one, network] =
                    [["model1-source", "network-target"], ["model1-target", "network-backward"]][side]
                        .map(|name| feature(rescorer, name, target));
                let words = &rescorer.pair().words;
                let sum =
                    |&own: &u16| {
                        words[1 - side]
                            .iter()
                            .map(|&other| {
                                if side == 0 {
                                    probability(own, other, 0)
                                } else {
                                    probability(other, own, 1)
                                }
                            })
                            .sum::<f64>()
                    };
                let expected: f64 = words[side]
                    .iter()
                    .map(|own| ((sum(own) + 32.0) / 65_536.0 / (words[1 - side].len() + 1) as f64).ln())
                    .sum();
                assert!((model_one - expected).abs() < 0.03, "{model_one} {expected}");
                let readings =
                    [0, 1].map(|own| rescorer.pair().reading(own, header.network_words, side == 1));
                let bytes = component.slice(layout::NETWORKS[side]).unwrap();
                let expected = plain_network(bytes, readings, header.length_ratio.to_f32().into());
                assert!((network - expected).abs() < 0.15 - expected / 100.0, "{network} {expected}");
                support::at_every_level(|_| {
                    rescorer.set_source(book.source.get(line)).unwrap();
                    assert_eq!(
                        feature(rescorer, ["network-target", "network-backward"][side], target),
                        network
                    );
                });
            }
        }
    });
}

#[test]
fn each_feature_prefers_the_sound_translation() {
    let cases = [
        ("model1-source", "Où est ?"),
        ("model1-target", "Où est la clé ?"),
        ("unexplained-source", "Où est ?"),
        ("network-target", "Où est la clé ?"),
        ("network-backward", "Où est la clé ?"),
        ("network-target", "Gare la est où ?"),
        ("backward-lm", "Gare la est où ?"),
        ("length-ratio", "Où est la gare la gare la gare ?"),
        ("unmatched-marks", "Où est )la( gare ?"),
        ("unmatched-marks", "Où est « la gare ?"),
    ];
    with_rescorer(|rescorer| {
        assert_eq!(rescorer.score("Où ?", Default::default(), &[]), Err(Error::WrongOrder));
        rescorer.set_source("Where is the station?").unwrap();
        for (name, unsound) in cases {
            assert!(
                feature(rescorer, name, "Où est « la (gare) » ?") > feature(rescorer, name, unsound),
                "{name}"
            );
        }
        assert_eq!(rescorer.score("Où ?", Default::default(), &[1.0]), Err(Error::BadArgument));
        assert_eq!(rescorer.set_source(&"a ".repeat(257)), Err(Error::PastLimit));
    });
}

#[test]
fn nothing_allocates_and_no_damage_causes_a_panic() {
    let use_both = |bytes: &[u8], memory: &mut Memory| -> Result<(), Error> {
        let (model, (first, second)) = (Model::open_unverified(bytes)?, memory.split_at_mut(1 << 17));
        let config = Config { beam: 4, nbest: 3, piece_words: 8, ..Config::default() };
        let mut translator = Translator::<Fixed>::new(&TranslationModel::new(&model)?, &config, first)?;
        let mut rescorer =
            Rescorer::new(&RescoringModel::new(&model)?, &rescore::Config { max_words: 9 }, second)?;
        rescorer
            .translate(
                &mut translator,
                "Where is John Snow? I need a key.",
                &mut TextBuffer::new(&mut [0; 256]),
            )
            .map(drop)
    };
    let (mut memory, bytes) = (Box::new_uninit_slice(1 << 18), MODEL.bytes());
    assert_eq!(support::allocations::during(|| use_both(bytes, &mut memory).unwrap()), 0);
    support::with_damage(bytes, 2500, |bytes| _ = use_both(bytes, &mut memory));
}

/// The model, and unseen sentences as `en` with their references `fr` and their lists `nbest`.
fn with_lists() -> Scratch {
    let (scratch, dev) = (Scratch::new(), phrasebook().subset((0..1500).step_by(10)));
    scratch.write("m.dnk", MODEL.bytes());
    scratch.write("en", dev.source.iter().collect::<Vec<_>>().join("\n"));
    scratch.write("fr", dev.target.iter().collect::<Vec<_>>().join("\n"));
    scratch.write("nbest", scratch.dunnock("mt translate m.dnk en --nbest 20", &[], "").ok());
    scratch
}

#[test]
fn the_callers_scores_get_weights_and_c_agrees() {
    let scratch = with_lists();
    let references = String::from_utf8(scratch.read("fr")).unwrap();
    let lists = Lists::read(&scratch.path("en"), &scratch.path("nbest"), None).unwrap().lists;
    let oracle = |(list, reference): (&Vec<Entry>, &str)| {
        list.iter().map(|entry| format!("{}\n", u8::from(entry.text == reference))).collect::<String>()
    };
    scratch.write("scores", lists.iter().zip(references.lines()).map(oracle).collect::<String>());
    scratch
        .dunnock("mt rescore m.dnk en nbest --scores scores", &[], "")
        .fails_with("tuned with 0 scores of yours, not 1");
    scratch.dunnock("mt rescore m.dnk en nbest --scores scores --tune fr -o tuned.dnk", &[], "").ok();
    let right = |words: &str| {
        scratch
            .dunnock(words, &[], "")
            .ok()
            .lines()
            .zip(references.lines())
            .filter(|pair| pair.0 == pair.1)
            .count()
    };
    assert!(
        right("mt rescore tuned.dnk en nbest --scores scores") > right("mt rescore tuned.dnk en nbest") + 10
    );
    scratch.dunnock("lm train fr -o cheat.dnk", &[], "").ok();
    scratch.dunnock("mt rescore m.dnk en nbest --lm cheat.dnk --tune fr -o lm.dnk", &[], "").ok();
    assert!(right("mt translate lm.dnk en") > right("mt translate lm.dnk en --no-rescore") + 10);

    support::run(support::c::program(&scratch, "tests/c/rescore.c")().arg(scratch.path("tuned.dnk")), "")
        .ok();
    let text =
        [&scratch.read("en")[..], b"\n\n\"Hello. Is it far?\" ", &b"the key and ".repeat(60), b"\n"].concat();
    let in_c = support::run(
        support::c::program(&scratch, "examples/rescore.c")().arg(scratch.path("lm.dnk")),
        &text,
    )
    .ok();
    assert_eq!(in_c, scratch.dunnock("mt translate lm.dnk", &[], str::from_utf8(&text).unwrap()).ok());
}

#[test]
fn lists_that_do_not_line_up_are_refused() {
    let scratch = Scratch::new();
    scratch.write("m.dnk", MODEL.bytes());
    scratch.write("en", "Yes\nNo\n");
    let (first, second) = ("0 ||| Oui ||| ||| -1\n", "1 ||| Non &#124; ||| f= 1 ||| -1\n");
    let rescore = |nbest: &str, scores: &str| {
        scratch.write("nbest", nbest);
        scratch.dunnock(
            &format!("mt rescore m.dnk en nbest{}", if scores.is_empty() { "" } else { " --scores -" }),
            &[],
            scores,
        )
    };
    assert_eq!(rescore(&format!("{first}\n{second}"), "").ok(), "Oui\nNon |\n");
    scratch.write("blanks", "Yes\n\n\n");
    assert_eq!(scratch.dunnock("mt rescore m.dnk blanks", &[], "0 ||| Oui ||| ||| 0").ok(), "Oui\n\n\n");
    rescore(first, "").fails_with("en:2: nbest has no translation of this line");
    rescore(second, "").fails_with("nbest:1: expected sentence 0");
    rescore(&format!("{first}{second}2 ||| x ||| ||| 0"), "")
        .fails_with("nbest:3: sentence 2 is past the 2 lines of en");
    rescore("Oui", "").fails_with("nbest:1: expected LINE ||| TEXT");
    let both = format!("{first}{second}");
    rescore(&both, "1\n").fails_with("nbest:2: standard input has no line for this entry");
    rescore(&both, "1\n2\n3\n").fails_with("input:3: nbest has no entry for this line");
    rescore(&both, "1\n2 3\n").fails_with("input:2: expected 1 scores");
    rescore(&both, "1\nnan\n").fails_with("input:2: expected a number");
    scratch.dunnock("mt train - --rescore -o x.dnk", &[], "a\tb\n").fails_with("a rescorer must be tuned");
}

#[test]
fn the_example_scores_with_distilgpt2() {
    if !Command::new("python3")
        .args(["-c", "import torch, transformers"])
        .output()
        .is_ok_and(|done| done.status.success())
    {
        return support::skip("needs python3 with torch and transformers");
    }
    let nbest = "0 ||| The cat sat on the mat. ||| ||| 0\n0 ||| Mat the on sat cat the. ||| ||| 0\n1 |||  ||| ||| 0\n";
    let scores =
        support::run(Command::new("python3").arg(support::root().join("examples/neural_scores.py")), nbest)
            .ok();
    let scores: Vec<f32> = scores.lines().map(|line| line.parse().unwrap()).collect();
    assert!(scores.len() == 3 && scores[0] > scores[1] + 5.0, "{scores:?}");
}
