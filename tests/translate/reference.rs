//! Random systems, and a decoder that tries every derivation.

use std::collections::BTreeMap;

use dunnock::lm::{Corpus, Ngrams, TrainOptions};
use dunnock::translate::{Feature, FeatureKind, PhraseTable, Reordering, System};
use dunnock_core::lm::{BEGIN, END, UNKNOWN};
use fastrand::Rng;

pub fn words(random: &mut Rng, prefix: &str, choices: u32, count: usize) -> Vec<String> {
    (0..count).map(|_| format!("{prefix}{}", random.u32(..choices))).collect()
}

pub fn system(random: &mut Rng) -> System {
    let classes = random.choice([[0, 1, 2, 2], [0, 1, 3, 2], [0, 1, 1, 1], [0, 1, 0, 1]]).unwrap();
    let reordering = Reordering {
        classes,
        directions: random.choice([[true, true], [true, false], [false, true]]).unwrap(),
    };
    let mut table = PhraseTable::new(2 + reordering.width());
    for _ in 0..16 {
        let lengths = [random.usize(1..4), random.usize(0..4)];
        let source: Vec<u32> =
            words(random, "s", 3, lengths[0]).iter().map(|word| table.source_words.add(word)).collect();
        let target: Vec<u32> =
            words(random, "t", 6, lengths[1]).iter().map(|word| table.target_words.add(word)).collect();
        table.push(
            &source,
            &target,
            &(0..2 + reordering.width()).map(|_| -3.0 * random.f32()).collect::<Vec<_>>(),
            1.0,
        );
    }
    let mut corpus = Corpus::default();
    (0..30).for_each(|_| corpus.add(words(random, "t", 5, 6).iter().map(String::as_str)).unwrap());
    let lm = Ngrams::train(corpus, &TrainOptions { order: random.usize(1..5), ..TrainOptions::default() })
        .unwrap();
    let kinds = [
        (FeatureKind::UnknownWords, 1),
        (FeatureKind::WordPenalty, 1),
        (FeatureKind::PhrasePenalty, 1),
        (FeatureKind::Table, 2),
        (FeatureKind::Reordering(reordering), reordering.width()),
        (FeatureKind::Distortion, 1),
        (FeatureKind::Lm, 1),
    ];
    let mut features = Vec::new();
    for (kind, width) in kinds {
        let weights = (0..width).map(|_| random.f32() * 0.5 - 0.1).collect();
        features.push(Feature { name: format!("f{}", features.len()), kind, weights });
    }
    System {
        table,
        lm,
        features,
        distortion_limit: random.usize(0..7),
        table_limit: usize::MAX,
        rules: None,
        classes: None,
        attachments: Vec::new(),
    }
}

#[derive(Clone)]
struct Step {
    start: usize,
    end: usize,
    words: Vec<String>,
    /// The pair's values, or none for a copied word.
    values: Option<Vec<f32>>,
}

/// The best score of each distinct translation.
pub fn all_translations(system: &System, source: &[String]) -> BTreeMap<String, f32> {
    let table = &system.table;
    let mut steps = Vec::new();
    for start in 0..source.len() {
        for pair in 0..table.len() {
            let phrase: Vec<String> =
                table.source(pair).iter().map(|&id| table.source_words.word(id).into()).collect();
            if source[start..].starts_with(&phrase) {
                let words = table.target(pair).iter().map(|&id| table.target_words.word(id).into()).collect();
                steps.push(Step {
                    start,
                    end: start + phrase.len(),
                    words,
                    values: Some(table.values(pair).to_vec()),
                });
            }
        }
        if !steps.iter().any(|step| (step.start, step.end) == (start, start + 1)) {
            steps.push(Step { start, end: start + 1, words: vec![source[start].clone()], values: None });
        }
    }
    let mut found = BTreeMap::new();
    extend(system, &steps, source.len(), &mut Vec::new(), &mut found);
    found
}

fn extend<'s>(
    system: &System,
    steps: &'s [Step],
    length: usize,
    path: &mut Vec<&'s Step>,
    found: &mut BTreeMap<String, f32>,
) {
    let covered: Vec<bool> =
        (0..length).map(|word| path.iter().any(|step| (step.start..step.end).contains(&word))).collect();
    let Some(gap) = covered.iter().position(|covered| !covered) else {
        let text = path.iter().flat_map(|step| step.words.clone()).collect::<Vec<_>>().join(" ");
        let best = found.entry(text).or_insert(f32::MIN);
        *best = best.max(score(system, path));
        return;
    };
    let (previous_end, limit) = (path.last().map_or(0, |step| step.end), system.distortion_limit);
    for step in steps.iter().filter(|step| !covered[step.start..step.end].contains(&true)) {
        if step.start.abs_diff(previous_end) <= limit && (step.start == gap || step.end - gap <= limit) {
            path.push(step);
            extend(system, steps, length, path, found);
            path.pop();
        }
    }
}

fn score(system: &System, path: &[&Step]) -> f32 {
    let weights = |index: usize| &system.features[index].weights;
    let reordering = system.reordering().unwrap();
    let mut total = 0.0;
    for (index, step) in path.iter().enumerate() {
        let previous = index.checked_sub(1).map(|index| path[index]);
        let orientation = match previous {
            None => 2 * usize::from(step.start != 0),
            Some(previous) if previous.end == step.start => 0,
            Some(previous) if step.end == previous.start => 1,
            Some(previous) => 2 + usize::from(step.start < previous.start),
        };
        for (direction, owner) in [Some(*step), previous].into_iter().enumerate() {
            if let (Some(place), Some(values)) =
                (reordering.value(direction, orientation), owner.and_then(|owner| owner.values.as_ref()))
            {
                total += weights(4)[place] * values[2 + place];
            }
        }
        total += step
            .values
            .as_ref()
            .map_or(-100.0 * weights(0)[0], |values| values[0] * weights(3)[0] + values[1] * weights(3)[1]);
        total += weights(2)[0] - step.words.len() as f32 * weights(1)[0];
        total -= step.start.abs_diff(previous.map_or(0, |previous| previous.end)) as f32 * weights(5)[0];
    }
    let words =
        path.iter().flat_map(|step| &step.words).map(|word| system.lm.words.id(word).unwrap_or(UNKNOWN));
    let ids: Vec<u32> = [BEGIN].into_iter().chain(words).chain([END]).collect();
    total + weights(6)[0] * (2..=ids.len()).map(|end| system.lm.probability(&ids[..end])).sum::<f32>()
}
