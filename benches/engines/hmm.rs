//! Dense Viterbi and forward-backward, in transitions a second.

use criterion::{Criterion, Throughput};
use dunnock::hmm::Definition;
use dunnock_core::Fixed;
use dunnock_core::hmm::{ForwardBackward, Hmm, LogScore, Observations, Viterbi};

const STEPS: usize = 1000;

fn bench<S: LogScore>(criterion: &mut Criterion, scoring: &str, states: usize) {
    let row = vec![1.0 / states as f64; states];
    let mut rows = vec![row.clone(); states];
    // One rare transition, so that no state can be skipped as hopeless.
    (rows[0][0], rows[0][1]) = (1e-9, 2.0 / states as f64);
    let json = serde_json::json!({ "start": row, "transitions": rows });
    let file = Definition::from_json(&json.to_string()).unwrap().pack().unwrap();
    let hmm = Hmm::<S>::new(&file.model()).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let scores: Vec<f32> = (0..STEPS * states).map(|_| -5.0 * random.f32()).collect();
    let (input, mut path, mut posteriors) = (Observations::Scores(&scores), vec![0; STEPS], scores.clone());
    let mut memory = Box::new_uninit_slice(ForwardBackward::size(&hmm, STEPS).unwrap());
    let mut group = criterion.benchmark_group(format!("hmm/{scoring}/{states}"));
    group.throughput(Throughput::Elements((STEPS * states * states) as u64)).sample_size(10);
    let mut viterbi = Viterbi::new(&hmm, STEPS, &mut memory).unwrap();
    group.bench_function("viterbi", |bencher| bencher.iter(|| viterbi.decode(input, &mut path)));
    let mut passes = ForwardBackward::new(&hmm, STEPS, &mut memory).unwrap();
    group.bench_function("posteriors", |bencher| bencher.iter(|| passes.posteriors(input, &mut posteriors)));
}

pub fn benches(criterion: &mut Criterion) {
    for states in [4, 16, 64, 256, 1024] {
        bench::<f32>(criterion, "f32", states);
        bench::<Fixed>(criterion, "fixed", states);
    }
}
