//! Opening and decoding an imported system.

use criterion::{Criterion, Throughput};
use dunnock::io::Lines;
use dunnock::translate::{Precision, moses};
use dunnock_core::translate::{Config, TranslationModel, Translator};
use dunnock_core::{Fixed, Model, Score};

pub fn benches(criterion: &mut Criterion) {
    let Some(folder) = crate::support::data("translation/moses-de-en") else { return };
    let file = moses::import(&folder.join("moses.ini")).unwrap().to_model(Precision::Quantised).unwrap();
    let (model, lines) =
        (TranslationModel::new(&file.model()).unwrap(), Lines::read(&folder.join("input.de")).unwrap());
    let mut memory = Box::new_uninit_slice(1 << 18);
    criterion.bench_function("translate/open", |bencher| {
        bencher.iter(|| {
            let model = TranslationModel::new(&Model::open_unverified(file.bytes()).unwrap()).unwrap();
            Translator::<f32>::new(&model, &Config::default(), &mut memory).is_ok()
        });
    });
    decode::<f32>(criterion, "f32", &model, &lines);
    decode::<Fixed>(criterion, "fixed", &model, &lines);
    decode::<f32>(
        criterion,
        "one long line",
        &model,
        &[lines.iter().collect::<Vec<_>>().join(" ")].into_iter().collect(),
    );
}

fn decode<S: Score>(criterion: &mut Criterion, name: &str, model: &TranslationModel, lines: &Lines) {
    let (config, mut text) = (Config::default(), String::new());
    let mut memory = Box::new_uninit_slice(Translator::<S>::workspace_size(model, &config).unwrap());
    let mut translator = Translator::<S>::new(model, &config, &mut memory).unwrap();
    let mut group = criterion.benchmark_group("translate");
    group
        .sample_size(10)
        .throughput(Throughput::Elements(lines.iter().flat_map(str::split_whitespace).count() as u64));
    group.bench_function(name, |bencher| {
        bencher.iter(|| {
            text.clear();
            lines.iter().for_each(|line| _ = translator.translate(line, &mut text).unwrap());
        });
    });
}
