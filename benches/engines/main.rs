//! Criterion benchmarks of each engine. Those on real data need `DUNNOCK_DATA`.

mod hmm;
mod lm;
mod parse;
mod speech;
#[path = "../../tests/support/mod.rs"]
mod support;
mod translate;

fn main() {
    let mut criterion = criterion::Criterion::default().configure_from_args();
    for benches in [translate::benches, lm::benches, hmm::benches, speech::benches, parse::benches] {
        benches(&mut criterion);
    }
    criterion.final_summary();
}
