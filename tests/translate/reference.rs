//! Random systems, and a decoder that tries every derivation.

use std::collections::BTreeMap;

use dunnock::lm::{Corpus, Ngrams, TrainOptions};
use dunnock::translate::{Feature, FeatureKind, PhraseTable, Reordering, System};
use dunnock_core::lm::{BEGIN, END, UNKNOWN};
use dunnock_core::translate::MAX_GAP_DEPTH;
use dunnock_core::translate::layout::GAP;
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
    /// The source words that fill its gap, if it has one.
    gap: Option<(usize, usize)>,
    words: Vec<String>,
    /// The pair's values, or none for a copied word.
    values: Option<Vec<f32>>,
}

/// The best score without the n-gram model of each sequence of target words.
type Found = BTreeMap<Vec<String>, f32>;

/// The best score of each distinct translation.
pub fn all_translations(system: &System, source: &[String]) -> BTreeMap<String, f32> {
    let found = Search { system, steps: steps(&system.table, source) }.fill((0, source.len()), 0);
    let with_lm = |(words, score): (Vec<String>, f32)| {
        let ids = words.iter().map(|word| system.lm.words.id(word).unwrap_or(UNKNOWN));
        let ids: Vec<u32> = [BEGIN].into_iter().chain(ids).chain([END]).collect();
        let lm: f32 = (2..=ids.len()).map(|end| system.lm.probability(&ids[..end])).sum();
        (words.join(" "), score + system.features[6].weights[0] * lm)
    };
    found.into_iter().map(with_lm).collect()
}

fn steps(table: &PhraseTable, source: &[String]) -> Vec<Step> {
    let mut steps = Vec::new();
    for start in 0..source.len() {
        for (pair, end) in
            (0..table.len()).flat_map(|pair| (start + 1..=source.len()).map(move |end| (pair, end)))
        {
            let phrase: Vec<String> =
                table.source(pair).iter().map(|&id| table.source_words.word(id).into()).collect();
            let (runs, span): (Vec<&[String]>, _) =
                (phrase.split(|word| word == GAP).collect(), &source[start..end]);
            let gap = match runs[..] {
                [whole] if whole == span => None,
                [head, tail]
                    if span.len() >= phrase.len() && span.starts_with(head) && span.ends_with(tail) =>
                {
                    Some((start + head.len(), end - tail.len()))
                }
                _ => continue,
            };
            let words = table.target(pair).iter().map(|&id| table.target_words.word(id).into()).collect();
            steps.push(Step { start, end, gap, words, values: Some(table.values(pair).to_vec()) });
        }
        if !steps.iter().any(|step| (step.start, step.end) == (start, start + 1)) {
            steps.push(Step {
                start,
                end: start + 1,
                gap: None,
                words: vec![source[start].clone()],
                values: None,
            });
        }
    }
    steps
}

struct Search<'s> {
    system: &'s System,
    steps: Vec<Step>,
}

impl Search<'_> {
    /// The translations of the whole source, or of a gap within `depth` others.
    fn fill(&self, span: (usize, usize), depth: usize) -> Found {
        let mut found = Found::new();
        self.extend(span, depth, &mut Vec::new(), &Found::from([(Vec::new(), 0.0)]), &mut found);
        found
    }

    fn extend<'p>(
        &'p self,
        span: (usize, usize),
        depth: usize,
        path: &mut Vec<&'p Step>,
        so_far: &Found,
        found: &mut Found,
    ) {
        let is_free = |path: &[&Step], word: usize| {
            (span.0..span.1).contains(&word)
                && !path.iter().any(|step| (step.start..step.end).contains(&word))
        };
        let Some(first_free) = (span.0..span.1).find(|&word| is_free(path, word)) else {
            // A gap ends with a move to its end.
            let end = Step { start: span.1, end: span.1, gap: None, words: Vec::new(), values: None };
            let last = if depth > 0 { self.move_score(span.0, path.last().copied(), &end) } else { 0.0 };
            return so_far.iter().for_each(|(words, score)| keep_best(found, words.clone(), score + last));
        };
        let (previous_end, limit) =
            (path.last().map_or(span.0, |step| step.end), self.system.distortion_limit);
        for step in self.steps.iter().filter(|step| step.gap.is_none() || depth < MAX_GAP_DEPTH) {
            let near = step.start.abs_diff(previous_end) <= limit
                && (step.start == first_free || step.end <= first_free + limit);
            if near && (step.start..step.end).all(|word| is_free(path, word)) {
                let (own, mut longer) = (
                    self.own_score(step) + self.move_score(span.0, path.last().copied(), step),
                    Found::new(),
                );
                for (filler, inner) in
                    step.gap.map_or_else(|| Found::from([(Vec::new(), 0.0)]), |gap| self.fill(gap, depth + 1))
                {
                    let words = step.words.split(|word| word == GAP).collect::<Vec<_>>();
                    let words = [words[0], &filler, words.get(1).copied().unwrap_or_default()].concat();
                    so_far.iter().for_each(|(before, score)| {
                        keep_best(&mut longer, [&before[..], &words].concat(), score + own + inner)
                    });
                }
                path.push(step);
                self.extend(span, depth, path, &longer, found);
                path.pop();
            }
        }
    }

    fn weights(&self, feature: usize) -> &[f32] {
        &self.system.features[feature].weights
    }

    fn own_score(&self, step: &Step) -> f32 {
        let table = |values: &Vec<f32>| values[0] * self.weights(3)[0] + values[1] * self.weights(3)[1];
        let words = step.words.iter().filter(|word| *word != GAP).count();
        step.values.as_ref().map_or(-100.0 * self.weights(0)[0], table) + self.weights(2)[0]
            - words as f32 * self.weights(1)[0]
    }

    /// The reordering and distortion of going to `step`, in a span that starts at `origin`.
    fn move_score(&self, origin: usize, previous: Option<&Step>, step: &Step) -> f32 {
        let orientation = match previous {
            None => 2 * usize::from(step.start != origin),
            Some(previous) if previous.end == step.start => 0,
            Some(previous) if step.end == previous.start => 1,
            Some(previous) => 2 + usize::from(step.start < previous.start),
        };
        let reordering = |(direction, owner): (usize, Option<&Step>)| {
            let place = self.system.reordering()?.value(direction, orientation)?;
            Some(self.weights(4)[place] * owner?.values.as_ref()?[2 + place])
        };
        let jump = step.start.abs_diff(previous.map_or(origin, |previous| previous.end));
        [Some(step), previous].into_iter().enumerate().filter_map(reordering).sum::<f32>()
            - jump as f32 * self.weights(5)[0]
    }
}

fn keep_best(found: &mut Found, words: Vec<String>, score: f32) {
    let best = found.entry(words).or_insert(score);
    *best = best.max(score);
}
