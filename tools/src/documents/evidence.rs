//! How likely some sentences are to translate others, by their lengths and their words.

use std::ops::Range;

use dunnock_core::text::is_unspaced;
use hashbrown::HashMap;
use libm::{log, logf};

use super::Document;
use super::band::Judge;
use super::numbering::unnumbered;
use crate::align::{AlignOptions, Aligner, Model};
use crate::sentences::Sentences;
use crate::sort::group_by_key;

/// Words are cut to so many letters, which stands in for morphology.
const STEM_LETTERS: usize = 6;
/// Only so many words of a sentence count, which bounds the work.
const MAX_WORDS: usize = 150;
/// Model 1 learns from at most so many pairs.
const MAX_PAIRS: usize = 12_000;
const LEAST_PROBABILITY: f32 = 0.02;
/// The probability that a word spelled alike in both languages stands for itself, until more is known.
const SAME_SPELLING: f32 = 0.7;
/// A word's entries are half trusted once it has been in so many pairs.
const HALF_TRUSTED: f32 = 1.5;
/// The share of a translation's words that its source explains.
const EXPLAINED: f32 = 0.7;
/// A word of the target in more sentences than this cannot anchor any.
const MAX_CANDIDATES: usize = 48;
/// The odds that an anchor must have.
const ANCHOR_ODDS: f32 = 4.0;

/// All sentences of one language.
pub struct Side {
    words: Sentences,
    /// The running total of characters.
    ends: Vec<u64>,
    /// Where each is in its document.
    places: Vec<usize>,
}

impl Side {
    /// Both sides, and where each pair of documents is in them.
    pub fn both(documents: &[[Document; 2]]) -> ([Self; 2], Vec<[Range<usize>; 2]>) {
        let mut sides =
            [(); 2].map(|()| Self { words: Sentences::default(), ends: vec![0], places: Vec::new() });
        let spans = documents.iter().map(|pair| [0, 1].map(|side| sides[side].add(&pair[side]))).collect();
        (sides, spans)
    }

    fn add(&mut self, document: &Document) -> Range<usize> {
        let start = self.words.len();
        for (place, text) in unnumbered(&document.sentences) {
            let text = text.to_lowercase();
            self.places.push(place);
            let runs = text
                .split(|next: char| !next.is_alphanumeric())
                .flat_map(|run| run.split_inclusive(is_unspaced));
            for word in runs.take(MAX_WORDS) {
                self.words
                    .push_word(word.char_indices().nth(STEM_LETTERS).map_or(word, |(end, _)| &word[..end]));
            }
            self.words.end_sentence();
            self.ends.push(self.ends[self.ends.len() - 1] + text.chars().count() as u64 + 1);
        }
        start..self.words.len()
    }

    /// The part of their document that one or more sentences span.
    pub fn places(&self, sentences: &Range<usize>) -> Range<usize> {
        self.places[sentences.start]..self.places[sentences.end - 1] + 1
    }

    fn length(&self, end: usize, count: usize) -> f32 {
        (self.ends[end] - self.ends[end - count]) as f32
    }
}

/// The length of a translation against that of any sentence. Both are bell curves in the logarithm, the
/// first with heavy tails.
pub struct Lengths {
    /// For each side and each place, the log length of the one and of the two sentences before it.
    logs: [Vec<[f32; 2]>; 2],
    /// How far each target length is from the usual, and each source's spread of translations, as scores.
    surprises: Vec<[f32; 2]>,
    spreads: Vec<[[f32; 2]; 2]>,
}

impl Lengths {
    pub fn new(sides: &[Side; 2]) -> Self {
        let lengths = |side: &Side, end: usize| [1, 2].map(|count| side.length(end, count.min(end)).max(1.0));
        let mut logs = sides
            .each_ref()
            .map(|side| (0..side.ends.len()).map(|end| lengths(side, end).map(logf)).collect::<Vec<_>>());
        let mean = |values: &mut dyn ExactSizeIterator<Item = f32>| {
            let count = values.len().max(1) as f64;
            (values.map(f64::from).sum::<f64>() / count) as f32
        };
        for logs in &mut logs {
            let usual = mean(&mut logs[1..].iter().map(|logs| logs[0]));
            logs.iter_mut().flatten().for_each(|log| *log -= usual);
        }
        let deviation = mean(&mut logs[1][1..].iter().map(|logs| logs[0] * logs[0])).sqrt().max(0.25);
        let surprise =
            |log: f32, deviation: f32| (0.5 * (log / deviation).powi(2)).min(4.0) + logf(2.507 * deviation);
        let surprises = logs[1]
            .iter()
            .map(|logs| [surprise(logs[0], deviation), surprise(logs[1] - 0.72, 0.71 * deviation)])
            .collect();
        let spread = |length: f32| (0.004 + 0.6 / length).sqrt();
        let spreads = (0..sides[0].ends.len())
            .map(|end| lengths(&sides[0], end).map(spread).map(|spread| [1.0 / spread, logf(2.0 * spread)]));
        Self { spreads: spreads.collect(), logs, surprises }
    }

    #[inline]
    fn score(&self, ends: [usize; 2], shape: [usize; 2]) -> f32 {
        let [source, target] = [0, 1].map(|side| self.logs[side][ends[side]][shape[side] - 1]);
        let [sharpness, width] = self.spreads[ends[0]][shape[0] - 1];
        (self.surprises[ends[1]][shape[1] - 1] - (source - target).abs() * sharpness - width).max(-8.0)
    }
}

/// Model 1, for the words of the source.
pub struct Lexicon {
    /// Each word's translations, with their probabilities over those of the same words anywhere.
    rows: Vec<Vec<(u32, f32)>>,
    /// How far each word's row is to be trusted. The rest of it translates as anything does.
    trust: [Vec<f32>; 2],
    /// Each word's likeliest translation, if it has a likely one.
    best: Vec<Option<u32>>,
}

impl Lexicon {
    /// One lexicon to judge even source sentences by, and one for odd ones. Neither learns from the
    /// sentences that it judges, or it would find any pair that it had been given convincing.
    pub fn crossed(sides: &[Side; 2], pairs: &[[usize; 2]]) -> [Self; 2] {
        let learn = |parity: usize| {
            let others: Vec<[usize; 2]> =
                pairs.iter().copied().filter(|pair| pair[0] % 2 != parity).collect();
            Self::new(
                sides,
                &others.iter().copied().step_by(others.len().div_ceil(MAX_PAIRS).max(1)).collect::<Vec<_>>(),
            )
        };
        rayon::join(|| learn(0), || learn(1)).into()
    }

    pub fn new(sides: &[Side; 2], pairs: &[[usize; 2]]) -> Self {
        let corpus =
            [0, 1].map(|side| sides[side].words.rewrite(pairs.iter().map(|pair| pair[side]), |id| [id]));
        let words = sides.each_ref().map(|side| &side.words.words);
        let mut trust = [0, 1].map(|side| {
            let counts = corpus[side].counts();
            let seen = words[side]
                .iter()
                .map(|word| corpus[side].words.id(word).map_or(0.0, |id| counts[id as usize] as f32));
            seen.map(|seen| seen / (seen + HALF_TRUSTED)).collect::<Vec<f32>>()
        });
        let mut rows = vec![Vec::new(); words[0].len()];
        let aligner = Aligner::train(
            &corpus[0],
            &corpus[1],
            AlignOptions { model: Model::One, iterations: 4, ..AlignOptions::default() },
        );
        for (pair, [probability, _]) in
            aligner.lexicon.entries().filter(|entry| entry.1[0] >= LEAST_PROBABILITY)
        {
            let [source, target] =
                [0, 1].map(|side| words[side].id(pair[side]).expect("the corpus is part of the sides"));
            rows[source as usize].push((target, probability * trust[0][source as usize]));
        }
        for (source, word) in
            words[0].iter().enumerate().filter(|(_, word)| word.len() > 3 || word.contains(char::is_numeric))
        {
            if let Some(target) = words[1].id(word) {
                rows[source].push((target, SAME_SPELLING * (1.0 - trust[0][source])));
                trust[0][source] += SAME_SPELLING * (1.0 - trust[0][source]);
            }
        }
        let likeliest = |row: &Vec<(u32, f32)>| {
            row.iter().filter(|entry| entry.1 > 0.25).max_by(|a, b| a.1.total_cmp(&b.1)).map(|entry| entry.0)
        };
        let (best, counts, total) =
            (rows.iter().map(likeliest).collect(), sides[1].words.counts(), sides[1].words.ids.len() as f32);
        rows.iter_mut()
            .flatten()
            .for_each(|(target, value)| *value *= total / counts[*target as usize] as f32);
        Self { rows, trust, best }
    }
}

/// What one source sentence makes of each target word.
#[derive(Default)]
struct Expectation {
    sentence: Option<usize>,
    sums: HashMap<u32, f32>,
    /// How many words it has, and how many of them say nothing.
    words: f32,
    silent: f32,
}

pub struct Evidence<'e> {
    sides: &'e [Side; 2],
    lengths: &'e Lengths,
    lexicons: &'e [Lexicon; 2],
    /// Those of the last even and the last odd sentence.
    expectations: [Expectation; 2],
}

impl<'e> Evidence<'e> {
    pub fn new(sides: &'e [Side; 2], lengths: &'e Lengths, lexicons: &'e [Lexicon; 2]) -> Self {
        Self { sides, lengths, lexicons, expectations: Default::default() }
    }

    fn expect(&mut self, sentence: usize) {
        let (expectation, lexicon) = (&mut self.expectations[sentence % 2], &self.lexicons[sentence % 2]);
        if expectation.sentence.replace(sentence) != Some(sentence) {
            let words = self.sides[0].words.get(sentence);
            expectation.sums.clear();
            for &(target, value) in words.iter().flat_map(|&word| &lexicon.rows[word as usize]) {
                *expectation.sums.entry(target).or_insert(0.0) += value;
            }
            expectation.words = words.len() as f32;
            expectation.silent = words.iter().map(|&word| 1.0 - lexicon.trust[0][word as usize]).sum();
        }
    }

    fn word_odds(&mut self, ends: [usize; 2], shape: [usize; 2]) -> f32 {
        let sources = ends[0] - shape[0]..ends[0];
        sources.clone().for_each(|sentence| self.expect(sentence));
        let expectations = || sources.clone().map(|sentence| &self.expectations[sentence % 2]);
        let (words, silent) =
            expectations().fold((0.0, 0.0), |sum, next| (sum.0 + next.words, sum.1 + next.silent));
        if words == silent {
            return 0.0;
        }
        let (targets, trust) = (&self.sides[1].words, &self.lexicons[sources.start % 2].trust[1]);
        let (mut product, mut sum) = (1.0f64, 0.0);
        for word in &targets.ids[targets.range(ends[1] - shape[1]).start..targets.range(ends[1] - 1).end] {
            let odds =
                (silent + expectations().filter_map(|source| source.sums.get(word)).sum::<f32>()) / words;
            // That nothing explains a word says little if the word has hardly been seen.
            let weight = EXPLAINED * if odds < 1.0 { trust[*word as usize] } else { 1.0 };
            product *= f64::from(1.0 + weight * (odds - 1.0));
            if !(1e-200..1e200).contains(&product) {
                sum += log(std::mem::replace(&mut product, 1.0));
            }
        }
        (sum + log(product)) as f32
    }

    /// The longest rising chain of pairs that share a rare word and are convincing by themselves.
    pub fn anchors(&mut self, span: &[Range<usize>; 2]) -> Vec<[usize; 2]> {
        let (sides, mut local) = (self.sides, HashMap::new());
        let targets = || {
            span[1]
                .clone()
                .flat_map(|sentence| sides[1].words.get(sentence).iter().map(move |&word| (word, sentence)))
        };
        for (word, _) in targets() {
            let next = local.len();
            local.entry(word).or_insert(next);
        }
        let (starts, places) = group_by_key(local.len(), targets, |place| local[&place.0]);
        let places_of =
            |word: u32| local.get(&word).map(|&key| &places[starts[key] as usize..starts[key + 1] as usize]);
        let mut candidates = Vec::new();
        for source in span[0].clone() {
            let translations = sides[0]
                .words
                .get(source)
                .iter()
                .filter_map(|&word| self.lexicons[source % 2].best[word as usize]);
            let rarest =
                translations.filter_map(places_of).min_by_key(|places| places.len()).unwrap_or_default();
            // A word that is common only because the document is long still marks the places nearby.
            let expected = span[1].start + (source - span[0].start) * span[1].len() / span[0].len();
            let first = rarest.partition_point(|place| place.1 < expected).saturating_sub(MAX_CANDIDATES / 2);
            let nearby = &rarest[first.min(rarest.len().saturating_sub(MAX_CANDIDATES))..];
            let mut scored: Vec<(f32, usize)> = nearby
                .iter()
                .take(MAX_CANDIDATES)
                .map(|place| (self.score([source + 1, place.1 + 1], [1, 1]), place.1))
                .collect();
            scored.sort_by(|a, b| b.0.total_cmp(&a.0));
            let best = scored.first().map_or(0.0, |best| best.0);
            scored.retain(|found| found.0 >= ANCHOR_ODDS.max(best - 1.0));
            scored.sort_by_key(|found| std::cmp::Reverse(found.1));
            candidates.extend(scored.into_iter().map(|found| [source, found.1]));
        }
        longest_chain(&candidates)
    }
}

impl Judge for Evidence<'_> {
    fn score(&mut self, ends: [usize; 2], shape: [usize; 2]) -> f32 {
        self.lengths.score(ends, shape) + self.word_odds(ends, shape)
    }
}

/// The most of `points` whose targets rise.
fn longest_chain(points: &[[usize; 2]]) -> Vec<[usize; 2]> {
    let (mut ends, mut before) = (Vec::<usize>::new(), Vec::with_capacity(points.len()));
    for (index, point) in points.iter().enumerate() {
        let length = ends.partition_point(|&end| points[end][1] < point[1]);
        before.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        if length == ends.len() { ends.push(index) } else { ends[length] = index }
    }
    let mut chain: Vec<_> = std::iter::successors(ends.last().copied(), |&index| before[index])
        .map(|index| points[index])
        .collect();
    chain.reverse();
    chain
}
