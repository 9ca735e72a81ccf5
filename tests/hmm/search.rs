//! The searches of the core, against the reference.

use dunnock::hmm::Definition;
use dunnock_core::hmm::{BestPath, ForwardBackward, Hmm, LogScore, Observations, Transition, Viterbi};
use dunnock_core::score::Total;
use dunnock_core::{Error, Fixed, Model};
use proptest::prelude::*;

use crate::reference::{self, log_add, random_case};
use crate::support::{allocations, at_every_level, seeded, with_damage};

fn decode<S: LogScore>(hmm: &Hmm<S>, window: usize, input: Observations) -> (Vec<u32>, BestPath) {
    let mut memory = Box::new_uninit_slice(Viterbi::size(hmm, window).unwrap());
    let mut path = vec![0; hmm.steps(input).unwrap()];
    let best = Viterbi::new(hmm, window, &mut memory).unwrap().decode(input, &mut path).unwrap();
    (path, best)
}

fn posteriors<S: LogScore>(hmm: &Hmm<S>, input: Observations) -> (Vec<f32>, Option<Total>) {
    let steps = hmm.steps(input).unwrap();
    let mut memory = Box::new_uninit_slice(ForwardBackward::size(hmm, steps).unwrap());
    let mut rows = vec![0.0; steps * hmm.states()];
    let likelihood =
        ForwardBackward::new(hmm, steps, &mut memory).unwrap().posteriors(input, &mut rows).unwrap();
    (rows, likelihood)
}

#[track_caller]
fn assert_near(found: Option<Total>, expected: f64, tolerance: f64) {
    let found = found.map_or(f64::NEG_INFINITY, Total::to_f64);
    assert!(found == expected || (found - expected).abs() < tolerance, "{found} against {expected}");
}

fn check<S: LogScore>(model: &Definition, scores: &[f32]) -> (Vec<u32>, Vec<f32>, Option<Total>) {
    let file = model.pack().unwrap();
    let (hmm, input) = (Hmm::<S>::new(&file.model()).unwrap(), Observations::Scores(scores));
    let ((path, best), (rows, likelihood)) = (decode(&hmm, 64, input), posteriors(&hmm, input));
    assert_near(best.score, reference::total(model, scores, f64::max), 2e-3);
    assert_near(likelihood, reference::total(model, scores, log_add), 2e-3);
    let mut memory = Box::new_uninit_slice(ForwardBackward::size(&hmm, 3).unwrap());
    let streamed = ForwardBackward::new(&hmm, 3, &mut memory).unwrap().likelihood(input).unwrap();
    assert_near(streamed, reference::total(model, scores, log_add), 2e-3);
    if best.score.is_some() {
        assert_near(best.score, reference::path_score(model, scores, &path), 2e-3);
        for (found, expected) in rows.iter().zip(reference::posteriors(model, scores).0) {
            assert!((f64::from(*found) - expected).abs() < 1e-3, "{found} against {expected}");
        }
    }
    (path, rows, likelihood)
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn searches_match_the_reference_at_every_level(seed: u64, steps in 1..24usize) {
        let (model, scores) = random_case(seed, steps);
        let mut fixed = Vec::new();
        at_every_level(|_| {
            check::<f32>(&model, &scores);
            fixed.push(check::<Fixed>(&model, &scores));
        });
        prop_assert!(fixed.iter().all(|result| *result == fixed[0]));
    }

    #[test]
    fn expected_counts_match_the_reference(seed: u64) {
        let (model, scores) = random_case(seed, 12);
        let file = model.pack().unwrap();
        let hmm = Hmm::<f32>::new(&file.model()).unwrap();
        let mut memory = Box::new_uninit_slice(ForwardBackward::size(&hmm, 12).unwrap());
        let (mut rows, mut counts) = (scores.clone(), vec![0.0; model.arcs().count()]);
        let mut passes = ForwardBackward::new(&hmm, 12, &mut memory).unwrap();
        if passes.expect(Observations::Scores(&scores), &mut rows, &mut counts).unwrap().is_some() {
            for (found, expected) in counts.iter().zip(reference::posteriors(&model, &scores).1) {
                prop_assert!((found - expected).abs() < 2e-3, "{found} against {expected}");
            }
        }
    }

    #[test]
    fn a_stream_gives_a_true_path_however_it_is_cut(seed: u64, window in 2..20usize, piece in 1..30usize) {
        let (model, scores) = random_case(seed, 60);
        let file = model.pack().unwrap();
        let hmm = Hmm::<Fixed>::new(&file.model()).unwrap();
        let (whole, best) = decode(&hmm, window, Observations::Scores(&scores));
        let mut memory = Box::new_uninit_slice(Viterbi::size(&hmm, window).unwrap());
        let mut viterbi = Viterbi::new(&hmm, window, &mut memory).unwrap();
        let (mut path, mut done) = (vec![0; 60], 0);
        let allocated = allocations::during(|| {
            for scores in scores.chunks(piece * hmm.states()) {
                done += viterbi.feed(Observations::Scores(scores), &mut path[done..]).unwrap();
                viterbi.partial(&mut path[done..]).unwrap();
            }
            assert_eq!(viterbi.finish(&mut path[done..]).unwrap().score, best.score);
        });
        prop_assert_eq!((allocated, &path), (0, &whole));
        if best.score.is_some() {
            assert_near(best.score, reference::path_score(&model, &scores, &path), 5e-3);
        }
        if best.forced == 0 {
            assert_near(best.score, reference::total(&model, &scores, f64::max), 5e-3);
        }
    }
}

#[test]
fn a_million_steps_keep_their_precision() {
    let json = r#"{"start": [0.6, 0.4], "transitions": [[0.7, 0.3], [0.4, 0.6]]}"#;
    let (model, mut random) = (Definition::from_json(json).unwrap(), fastrand::Rng::with_seed(1));
    let scores: Vec<f32> = (0..2_000_000).map(|_| -100.0 - 4.0 * random.f32()).collect();
    let (file, input) = (model.pack().unwrap(), Observations::Scores(&scores));
    let (float, fixed) = (Hmm::<f32>::new(&file.model()).unwrap(), Hmm::<Fixed>::new(&file.model()).unwrap());
    let (best, likelihood) =
        (reference::total(&model, &scores, f64::max), reference::total(&model, &scores, log_add));
    assert_near(decode(&float, 128, input).1.score, best, 0.5);
    assert_near(decode(&fixed, 128, input).1.score, best, 10.0);
    assert_near(posteriors(&float, input).1, likelihood, 0.5);
    assert_near(posteriors(&fixed, input).1, likelihood, 10.0);
}

#[test]
fn a_borrowed_left_to_right_graph_must_reach_its_end_through_unlikely_states() {
    let arc = |from, to| Transition { from, to, score: 0.5f32.ln() };
    let (arcs, never) = ([arc(0, 0), arc(0, 1), arc(1, 1), arc(1, 2), arc(2, 2)], f32::NEG_INFINITY);
    let (start, end) = ([0.0, never, never], [never, never, 0.0]);
    let hmm = Hmm::sparse(&start, &end, &arcs).unwrap();
    let input = Observations::Tied { scores: &[0.0, -900.0].repeat(4), width: 2, columns: &[0, 1, 1] };
    assert_eq!(decode(&hmm, 4, input).0, [0, 0, 1, 2]);
    let (rows, likelihood) = posteriors(&hmm, input);
    assert_near(likelihood, -1800.0 + 0.125f64.ln(), 1e-3);
    assert!(rows[7] > 0.999 && rows[11] > 0.999);
    assert_eq!(decode(&hmm, 4, Observations::Scores(&[0.0; 6])).1.score, None);
    assert_eq!(Hmm::sparse(&start, &end, &[arc(0, 1), arc(0, 0)]).err(), Some(Error::BadArgument));
}

fn exercise<S: LogScore>(bytes: &[u8]) -> Result<(), Error> {
    let hmm = Hmm::<S>::new(&Model::open_unverified(bytes)?)?;
    let symbols = [hmm.symbols().and_then(|symbols| symbols.id("x")).unwrap_or(0); 9];
    for input in [
        Observations::Symbols(&symbols),
        Observations::Vectors(&[0.5; 18]),
        Observations::Scores(&[-1.0; 40]),
    ] {
        if hmm.steps(input).is_ok() {
            hmm.state_name(decode(&hmm, 4, input).0[0]);
            posteriors(&hmm, input);
        }
    }
    Ok(())
}

#[test]
fn damaged_models_never_panic() {
    let discrete =
        r#"{"start":[1,0],"arcs":[[0,1,1],[1,0,0.5],[1,1,0.5]],"emissions":[{"x":1},{"x":0.5,"y":0.5}]}"#;
    let gaussian =
        r#"{"start":[1,0],"transitions":[[0.5,0.5],[0.1,0.9]],"means":[[0,1],[1,0]],"covariances":[1,2]}"#;
    let wide = serde_json::json!({ "start": vec![0.2; 5], "transitions": vec![[0.2; 5]; 5] }).to_string();
    for json in [discrete, gaussian, &wide] {
        with_damage(Definition::from_json(json).unwrap().pack().unwrap().bytes(), 3000, |bytes| {
            let _ = (exercise::<f32>(bytes), exercise::<Fixed>(bytes));
        });
    }
}
