//! The textbook algorithms in f64, and random models to try them on.

use dunnock::hmm::{Definition, Emissions, Transitions};
use fastrand::Rng;

pub fn log_add(a: f64, b: f64) -> f64 {
    if a.max(b) == f64::NEG_INFINITY { a } else { a.max(b) + (-(a - b).abs()).exp().ln_1p() }
}

/// Scores of all paths up to each step, combined by `either`, before and after the step's emission.
pub fn forward(model: &Definition, scores: &[f32], either: fn(f64, f64) -> f64) -> Vec<Vec<f64>> {
    let mut rows: Vec<Vec<f64>> = Vec::new();
    for emitted in scores.chunks(model.states.len()) {
        let mut row: Vec<f64> = model.start.iter().map(|p| p.ln()).collect();
        if let Some(last) = rows.last() {
            row.fill(f64::NEG_INFINITY);
            model
                .arcs()
                .for_each(|(i, j, p)| row[j as usize] = either(row[j as usize], last[i as usize] + p.ln()));
        }
        rows.push(row.iter().zip(emitted).map(|(score, &e)| score + f64::from(e)).collect());
    }
    rows
}

fn end(model: &Definition, state: usize) -> f64 {
    model.end.get(state).map_or(0.0, |p| p.ln())
}

pub fn total(model: &Definition, scores: &[f32], either: fn(f64, f64) -> f64) -> f64 {
    let last = forward(model, scores, either).pop().unwrap();
    last.iter().enumerate().map(|(state, score)| score + end(model, state)).fold(f64::NEG_INFINITY, either)
}

/// The posterior of each state at each step, and the expected count of each transition.
pub fn posteriors(model: &Definition, scores: &[f32]) -> (Vec<f64>, Vec<f64>) {
    let (states, likelihood) = (model.states.len(), total(model, scores, log_add));
    let alphas = forward(model, scores, log_add);
    let mut beta: Vec<f64> = (0..states).map(|state| end(model, state)).collect();
    let (mut rows, mut counts) = (Vec::new(), vec![0.0; model.arcs().count()]);
    for step in (0..alphas.len()).rev() {
        rows.insert(
            0,
            (0..states).map(|s| (alphas[step][s] + beta[s] - likelihood).exp()).collect::<Vec<_>>(),
        );
        let mut earlier = vec![f64::NEG_INFINITY; states];
        for ((i, j, p), count) in model.arcs().zip(&mut counts).filter(|_| step > 0) {
            let onward = p.ln() + f64::from(scores[step * states + j as usize]) + beta[j as usize];
            earlier[i as usize] = log_add(earlier[i as usize], onward);
            *count += (alphas[step - 1][i as usize] + onward - likelihood).exp();
        }
        beta = earlier;
    }
    (rows.concat(), counts)
}

pub fn path_score(model: &Definition, scores: &[f32], path: &[u32]) -> f64 {
    let arcs: std::collections::HashMap<_, _> = model.arcs().map(|(i, j, p)| ((i, j), p)).collect();
    let moves: f64 = path.windows(2).map(|pair| arcs.get(&(pair[0], pair[1])).unwrap_or(&0.0).ln()).sum();
    let emitted: f64 =
        scores.chunks(model.states.len()).zip(path).map(|(row, &s)| f64::from(row[s as usize])).sum();
    model.start[path[0] as usize].ln() + moves + emitted + end(model, path[path.len() - 1] as usize)
}

fn distribution(random: &mut Rng, size: usize, zeros: f64) -> Vec<f64> {
    let mut row: Vec<f64> =
        (0..size).map(|_| if random.f64() < zeros { 0.0 } else { 0.01 + random.f64() }).collect();
    row[random.usize(..size)] += 0.5;
    let sum: f64 = row.iter().sum();
    row.iter().map(|p| p / sum).collect()
}

/// A model and scores: dense or sparse, with or without zeros and ends, with flat or very sharp emissions.
pub fn random_case(seed: u64, steps: usize) -> (Definition, Vec<f32>) {
    let mut random = Rng::with_seed(seed);
    let states = *random.choice(&[1, 2, 3, 4, 4, 5, 16, 17, 49, 64, 70]).unwrap();
    let zeros = *random.choice(&[0.0, 0.0, 0.5, 0.95]).unwrap();
    let mut rows: Vec<f64> = (0..states).flat_map(|_| distribution(&mut random, states, zeros)).collect();
    // Sticky states bring the quick passes to the edge of their precision, and past it.
    let moves = *random.choice(&[1.0, 1.0, 1e-2, 1e-3, 1e-4]).unwrap();
    rows.iter_mut().for_each(|probability| *probability *= moves);
    rows.iter_mut().step_by(states + 1).for_each(|staying| *staying += 1.0 - moves);
    let mut model = Definition {
        states: (0..states).map(|state| state.to_string()).collect(),
        start: distribution(&mut random, states, zeros),
        end: if random.bool() { distribution(&mut random, states, zeros) } else { Vec::new() },
        transitions: Transitions::Dense(rows),
        emissions: Emissions::Supplied,
    };
    if random.u8(..3) == 0 {
        let mut arcs: Vec<_> = model.arcs().filter(|arc| arc.2 > 0.0).collect();
        arcs.sort_by_key(|arc| (arc.1, arc.0));
        model.transitions = Transitions::Sparse(arcs);
    }
    let (range, gaps) = (*random.choice(&[0.5, 5.0, 25.0, 150.0]).unwrap(), random.u8(..4) == 0);
    let score = |_| if gaps && random.u8(..5) == 0 { f32::NEG_INFINITY } else { 2.0 - range * random.f32() };
    (model, (0..steps * states).map(score).collect())
}
