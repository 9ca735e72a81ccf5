//! N-gram lookups on a model that fits in the cache.

use criterion::{Criterion, Throughput};
use dunnock::io::Lines;
use dunnock::lm::{self, PackOptions};
use dunnock_core::lm::{END, LanguageModel, Prediction, WordScore};

pub fn benches(criterion: &mut Criterion) {
    let Some(folder) = crate::support::data("lm/kenlm-small") else { return };
    let options = PackOptions { exact: false, successors: true };
    let file = lm::read(&folder.join("lm.arpa.gz")).unwrap().to_model(options).unwrap();
    let (lm, text) =
        (LanguageModel::new(&file.model()).unwrap(), Lines::read(&folder.join("input.en")).unwrap());
    let ids: Vec<u32> =
        text.iter().flat_map(|line| line.split(' ').map(|word| lm.id(word)).chain([END])).collect();
    let mut scores = vec![WordScore::<f32>::default(); ids.len()];
    let mut group = criterion.benchmark_group("lm");
    group.throughput(Throughput::Elements(ids.len() as u64));
    group.bench_function("word by word", |bencher| {
        let mut state = lm.begin();
        bencher.iter(|| ids.iter().map(|&id| lm.advance::<f32>(&mut state, id).score).sum::<f32>());
    });
    group
        .bench_function("batch", |bencher| bencher.iter(|| lm.score_ids(&mut lm.begin(), &ids, &mut scores)));
    group.bench_function("text", |bencher| {
        bencher.iter(|| lm.score_sentences::<f32>(text.iter(), |score| _ = std::hint::black_box(score)))
    });
    group.bench_function("top three", |bencher| {
        let (mut state, mut best) = (lm.begin(), [Prediction::default(); 3]);
        bencher.iter(|| {
            ids.iter()
                .map(|&id| {
                    lm.advance::<f32>(&mut state, id).matched as usize + lm.predict(&state, "", &mut best)
                })
                .sum::<usize>()
        });
    });
}
