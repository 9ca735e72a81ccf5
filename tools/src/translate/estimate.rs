//! From occurrences of phrase pairs to a scored table.

use dunnock_core::text::NUMBER;
use dunnock_core::translate::layout::ORIENTATIONS;
use hashbrown::{HashMap, HashSet};
use libm::{expf, logf};
use rayon::prelude::*;

use super::extract::{Occurrence, extract};
use super::inflections::add_inflections;
use super::lexical::{Aligned, Lexical};
use super::phrase_counts::PhraseCounts;
use super::{PhraseTable, Reordering};
use crate::io::progress_bar;
use crate::text::UNTRANSLATED;

/// A pair's scores. The first six kinds have a value for the source and then one for the target.
/// The smoothed probability of the phrase given the other.
pub const PROBABILITY: usize = 0;
const LEXICAL_WEIGHT: usize = 2;
/// Minus the reciprocal of the phrase's count.
const RARITY: usize = 4;
/// Minus the number of its words that have no link.
const UNLINKED: usize = 6;
const EXTRACTABLE: usize = 8;
const GIVEN_STEMS: usize = 10;
const PAIR_RARITY: usize = 12;
const SCORES: usize = 13;
/// All four orientations, in both directions.
pub const REORDERING: Reordering = Reordering { classes: [0, 1, 3, 2], directions: [true, true] };

/// A pair's orientations lean on those of its edge words as much as on this many occurrences, and those
/// on the whole corpus as much as on this many.
const PAIR_PRIOR: f32 = 3.0;
const WORD_PRIOR: f32 = 10.0;
/// Lexical weights are too small for long phrases to serve as probabilities, and this flattens them.
const LEXICAL_POWER: f32 = 0.7;
/// A source phrase keeps this many translations for tuning to choose among.
const CANDIDATES: usize = 40;

type Row = [f32; SCORES + 2 * ORIENTATIONS];

/// How often a phrase occurs, and the part of that which discounting frees.
#[derive(Clone, Copy, Default)]
struct Marginal {
    count: f32,
    freed: f32,
}

/// Extracts and scores the pairs of up to `longest` words. In `written` text, numbers must match.
pub fn phrase_table(corpus: &Aligned, longest: usize, written: bool) -> PhraseTable {
    let progress = progress_bar("extracting phrases", Some(3));
    let safety = written.then(|| Safety::new(corpus));
    let allowed = |phrases: [&[u32]; 2]| safety.as_ref().is_none_or(|safety| safety.allows(phrases));
    let occurrences = occurrences(corpus, longest, &allowed);
    progress.inc(1);
    let scorer = Scorer::new(corpus, &occurrences, longest);
    progress.inc(1);
    let mut table = PhraseTable::new(SCORES + REORDERING.width());
    (table.source_words, table.target_words) = (corpus.sides[0].words.clone(), corpus.sides[1].words.clone());
    // With room for the single words and their inflections that are added last.
    let room = pairs(&occurrences).count() + 16 * table.source_words.len();
    table.reserve(room, room * 2 * longest);
    let (mut covered, mut rows) = (HashSet::new(), Vec::new());
    for family in occurrences.chunk_by(|a, b| a.keys[0] == b.keys[0]) {
        let source = pairs(family).fold(Marginal::default(), |sum, pair| scorer.add(sum, pair));
        rows.extend(pairs(family).map(|pair| (scorer.row(pair, source), pair)));
        if rows.len() > CANDIDATES {
            let promise = |row: &Row| row[PROBABILITY + 1] + 0.5 * row[PROBABILITY];
            rows.sort_by(|a, b| promise(&b.0).total_cmp(&promise(&a.0)));
        }
        for (row, pair) in rows.drain(..).take(CANDIDATES) {
            table.push(scorer.phrase(&pair[0], 0), scorer.phrase(&pair[0], 1), &row, pair.len() as f32);
        }
        if let &[word] = scorer.phrase(&family[0], 0) {
            covered.insert(word);
        }
    }
    // A word that was only ever part of a longer phrase would otherwise be copied.
    for words in scorer.lexical.best_translations(&covered) {
        if allowed([&words[..1], &words[1..]]) {
            table.push(&words[..1], &words[1..], &scorer.fallback_row(words), 1.0);
        }
    }
    add_inflections(&mut table);
    table
}

fn pairs(occurrences: &[Occurrence]) -> impl Iterator<Item = &[Occurrence]> {
    occurrences.chunk_by(|a, b| a.keys == b.keys)
}

/// What decides whether a pair is safe for written text.
struct Safety {
    /// Each side's ids for a number and for what is never translated.
    special: [[Option<u32>; 2]; 2],
    /// For each side, whether each token is a word.
    is_word: [Vec<bool>; 2],
}

impl Safety {
    fn new(corpus: &Aligned) -> Self {
        let is_word = |word: &str| word != NUMBER && word.contains(char::is_alphanumeric);
        let special = corpus.sides.map(|side| [NUMBER, UNTRANSLATED].map(|word| side.words.id(word)));
        Self { special, is_word: corpus.sides.map(|side| side.words.iter().map(is_word).collect()) }
    }

    /// Whether a pair can neither lose, invent nor swap what must come through intact, and makes no words
    /// out of punctuation.
    fn allows(&self, phrases: [&[u32]; 2]) -> bool {
        let count =
            |side: usize, id: Option<u32>| phrases[side].iter().filter(|&&word| Some(word) == id).count();
        let has_word = |side: usize| phrases[side].iter().any(|&word| self.is_word[side][word as usize]);
        let [source, target] = [0, 1].map(|side| self.special[side].map(|id| count(side, id)));
        source == target && source[0] <= 1 && source[1] == 0 && (has_word(0) || !has_word(1))
    }
}

/// All occurrences, sorted by source and then by target.
fn occurrences(
    corpus: &Aligned,
    longest: usize,
    allowed: &(dyn Fn([&[u32]; 2]) -> bool + Sync),
) -> Vec<Occurrence> {
    let find = |pairs: &[usize]| {
        let mut found = Vec::new();
        for &pair in pairs {
            extract(corpus.sides, pair, &corpus.links[pair], longest, |occurrence| {
                let phrases = [0, 1].map(|side| &corpus.sides[side].ids[occurrence.range(side)]);
                found.extend(
                    allowed(phrases).then_some(Occurrence { group: corpus.groups[pair], ..occurrence }),
                );
            });
        }
        found
    };
    let mut all = Vec::new();
    for batch in corpus.pairs.chunks(4096) {
        batch
            .par_chunks(256)
            .map(find)
            .collect::<Vec<_>>()
            .iter()
            .for_each(|found| all.extend_from_slice(found));
    }
    all.par_sort_unstable_by_key(|occurrence| (occurrence.keys, occurrence.group, occurrence.starts));
    all.dedup_by_key(|occurrence| (occurrence.keys, occurrence.group));
    all
}

struct Scorer<'a> {
    corpus: &'a Aligned<'a>,
    lexical: Lexical,
    /// What is taken from a count of 1, 2, and 3 or more.
    discounts: [f32; 3],
    counts: PhraseCounts,
    targets: HashMap<u64, Marginal>,
    /// For each direction and side, the orientations of the phrases that have each word at that edge.
    edges: [[Vec<[f32; ORIENTATIONS]>; 2]; 2],
}

impl<'a> Scorer<'a> {
    fn new(corpus: &'a Aligned<'a>, occurrences: &[Occurrence], longest: usize) -> Self {
        let counts: Vec<u32> = pairs(occurrences).map(|pair| pair.len() as u32).collect();
        let [_, discounts @ ..] = crate::lm::discounts(&counts);
        let edges = [(); 2].map(|()| corpus.sides.map(|side| vec![[0.0; ORIENTATIONS]; side.words.len()]));
        let mut scorer = Self {
            corpus,
            lexical: Lexical::new(corpus),
            counts: PhraseCounts::new(corpus, occurrences, longest),
            discounts,
            targets: HashMap::new(),
            edges,
        };
        let mut overall = [[1.0f64; ORIENTATIONS]; 2];
        for pair in pairs(occurrences) {
            let sum = scorer.add(scorer.targets.get(&pair[0].keys[1]).copied().unwrap_or_default(), pair);
            scorer.targets.insert(pair[0].keys[1], sum);
            for (direction, side) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                let word = scorer.edge_word(&pair[0], direction, side);
                // Each pair has one vote, since the prior is for rare pairs.
                for orientation in
                    pair.iter().map(|occurrence| usize::from(occurrence.orientations[direction]))
                {
                    scorer.edges[direction][side][word][orientation] += 1.0 / pair.len() as f32;
                    overall[direction][orientation] += 1.0 / pair.len() as f64;
                }
            }
        }
        for (edges, overall) in scorer.edges.iter_mut().zip(overall) {
            let prior = overall.map(|count| (count / overall.iter().sum::<f64>()) as f32);
            edges.iter_mut().flatten().for_each(|counts| *counts = smooth(*counts, prior, WORD_PRIOR));
        }
        scorer
    }

    fn phrase(&self, occurrence: &Occurrence, side: usize) -> &'a [u32] {
        &self.corpus.sides[side].ids[occurrence.range(side)]
    }

    fn edge_word(&self, occurrence: &Occurrence, direction: usize, side: usize) -> usize {
        let phrase = self.phrase(occurrence, side);
        phrase[direction * (phrase.len() - 1)] as usize
    }

    fn discount(&self, pair: &[Occurrence]) -> f32 {
        self.discounts[pair.len().min(3) - 1]
    }

    fn add(&self, sum: Marginal, pair: &[Occurrence]) -> Marginal {
        Marginal { count: sum.count + pair.len() as f32, freed: sum.freed + self.discount(pair) }
    }

    /// Kneser-Ney discounting, with the freed mass shared out by lexical weight.
    fn row(&self, pair: &[Occurrence], source: Marginal) -> Row {
        let (marginals, count, mut row) =
            ([source, self.targets[&pair[0].keys[1]]], pair.len() as f32, Row::default());
        for side in 0..2 {
            let weight = |occurrence: &Occurrence| {
                self.lexical.weights[side][occurrence.range(side)].iter().sum::<f32>()
            };
            let unlinked = |occurrence: &Occurrence| {
                self.lexical.unlinked[side][occurrence.range(side)].iter().filter(|&&alone| alone).count()
            };
            let (lexical, given) = (pair.iter().map(weight).fold(f32::MIN, f32::max), marginals[1 - side]);
            row[PROBABILITY + side] = logf(
                (count - self.discount(pair) + given.freed * expf(lexical * LEXICAL_POWER)).max(1e-3)
                    / given.count,
            );
            row[LEXICAL_WEIGHT + side] = lexical.max(-100.0);
            row[EXTRACTABLE + side] = logf(self.counts.extractable(&pair[0], side, marginals[side].count));
            row[GIVEN_STEMS + side] = logf(self.counts.given_stems(&pair[0], side));
            row[RARITY + side] = -1.0 / marginals[side].count;
            row[UNLINKED + side] = -(pair.iter().map(unlinked).sum::<usize>() as f32) / count;
        }
        row[PAIR_RARITY] = -1.0 / count;
        for direction in 0..2 {
            let mut counts = [0.0; ORIENTATIONS];
            pair.iter().for_each(|occurrence| counts[usize::from(occurrence.orientations[direction])] += 1.0);
            self.set_orientations(
                &mut row,
                direction,
                counts,
                [0, 1].map(|side| self.edge_word(&pair[0], direction, side)),
            );
        }
        row
    }

    /// The row of a pair of words that were linked but never stood alone.
    fn fallback_row(&self, words: [u32; 2]) -> Row {
        let ([source, target], mut row) = (self.lexical.probabilities(words).map(logf), Row::default());
        row[..SCORES].copy_from_slice(&[
            source - 1.0,
            target - 1.0,
            source,
            target,
            -1.0,
            -1.0,
            0.0,
            0.0,
            -1.0,
            -1.0,
            target - 1.5,
            source - 1.5,
            -1.0,
        ]);
        (0..2).for_each(|direction| {
            self.set_orientations(&mut row, direction, [0.0; ORIENTATIONS], words.map(|word| word as usize))
        });
        row
    }

    fn set_orientations(
        &self,
        row: &mut Row,
        direction: usize,
        counts: [f32; ORIENTATIONS],
        edge_words: [usize; 2],
    ) {
        let [source, target] = [0, 1].map(|side| self.edges[direction][side][edge_words[side]]);
        let prior = std::array::from_fn(|orientation| (source[orientation] + target[orientation]) / 2.0);
        for (orientation, probability) in smooth(counts, prior, PAIR_PRIOR).into_iter().enumerate() {
            row[SCORES + REORDERING.value(direction, orientation).expect("both directions are used")] =
                logf(probability);
        }
    }
}

fn smooth(counts: [f32; ORIENTATIONS], prior: [f32; ORIENTATIONS], strength: f32) -> [f32; ORIENTATIONS] {
    let total = counts.iter().sum::<f32>() + strength;
    std::array::from_fn(|orientation| (counts[orientation] + strength * prior[orientation]) / total)
}
