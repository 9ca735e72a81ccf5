//! The stages of recognition with the en-us model. Throughput is in frames, of which a second has 100.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use dunnock::speech::{Audio, Dictionary, ImportOptions, import, sphinx, sphinx_lm};
use dunnock_core::speech::front::{Averaging, Cepstra, Features, Number};
use dunnock_core::speech::mixtures::MixtureScorer;
use dunnock_core::speech::{Config, Recognizer, SpeechModel};
use dunnock_core::{Fixed, workspace};

use crate::support::installed;

const RECORDING: &str =
    "/usr/share/pocketsphinx/test/data/librivox/sense_and_sensibility_01_austen_64kb-0870.wav";

pub fn benches(criterion: &mut Criterion) {
    let Some(folder) = installed("/usr/share/pocketsphinx/model/en-us", "pocketsphinx-en-us") else { return };
    let Some(recording) = installed(RECORDING, "pocketsphinx-testdata") else { return };
    let samples = Audio::open(&recording).unwrap().read_to_end().unwrap();
    let file = std::cell::LazyCell::new(|| {
        let acoustic = sphinx::read(&folder.join("en-us")).unwrap();
        let dictionary = Dictionary::read(&folder.join("cmudict-en-us.dict"), &acoustic.phones).unwrap();
        let ngrams = sphinx_lm::read(&folder.join("en-us.lm.bin")).unwrap();
        let options = ImportOptions { max_size: Some(22_000_000), ..ImportOptions::default() };
        import(&acoustic, &dictionary, Some(&ngrams), options).unwrap().file
    });
    let model = || SpeechModel::new(&file.model()).unwrap();
    stages::<f32>(criterion, "speech/f32", model, &samples);
    stages::<Fixed>(criterion, "speech/fixed", model, &samples);
}

fn stages<'m, S: Number>(
    criterion: &mut Criterion,
    name: &str,
    model: impl Fn() -> SpeechModel<'m>,
    samples: &[f32],
) {
    let mut group = criterion.benchmark_group(name);
    group.sample_size(10).throughput(Throughput::Elements(samples.len() as u64 / 160));
    let mut memory = Box::new_uninit_slice(8 << 20);
    group.bench_function("front end", |bencher| bencher.iter(|| vectors::<S>(&model(), samples)));
    group.bench_function("senones", |bencher| {
        let vectors = vectors::<S>(&model(), samples);
        let mut scorer =
            workspace::carve(&mut memory, |arena| MixtureScorer::<S>::new(arena, &model().mixtures)).unwrap();
        bencher.iter(|| vectors.iter().for_each(|vector| _ = black_box(scorer.score(vector))));
    });
    group.bench_function("fresh recogniser", |bencher| {
        let model = model();
        bencher.iter(|| {
            let mut recognizer = Recognizer::<S>::new(&model, &Config::new(&model), &mut memory).unwrap();
            let mut rest = samples;
            while recognizer.feed(&mut rest).unwrap() {}
            recognizer.finish()
        });
    });
}

fn vectors<S: Number>(model: &SpeechModel, mut samples: &[f32]) -> Vec<Vec<Fixed>> {
    let (tables, mut memory, mut vectors) = (&model.front_end, Box::new_uninit_slice(1 << 16), Vec::new());
    let layout = |arena: &mut _| {
        (Cepstra::<S>::new(arena, tables, 16_000), Features::new(arena, tables, 150, Averaging::SENTENCES))
    };
    let (mut cepstra, mut features) = workspace::carve(&mut memory, layout).unwrap();
    while let Some(frame) = cepstra.push(&mut samples) {
        features.push(&frame);
        while let Some(vector) = features.pull(false) {
            vectors.push(vector.values.to_vec());
        }
    }
    vectors
}
