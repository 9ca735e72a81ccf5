//! From occurrences of phrase pairs to a scored table.

use dunnock_core::text::NUMBER;
use dunnock_core::translate::layout::{GAP, ORIENTATIONS};
use hashbrown::{HashMap, HashSet};
use libm::{expf, logf};
use rayon::prelude::*;

use super::extract::{GAP_ID, Occurrence, extract, extract_with_gaps};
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
/// Zero until tuning sets it.
pub const CORRECTION: usize = 13;
const SCORES: usize = 14;
/// A hierarchical table has more scores, which are zero for a pair with no gap: minus one, and its source's
/// [`EXTRACTABLE`] and its [`PAIR_RARITY`] again, which matter more to it.
pub const GAP_SCORES: usize = 3;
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

/// Which pairs to extract.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Plain { longest: usize },
    WithGap,
}

/// Extracts and scores the pairs of up to `longest` words, and those with a gap if `hierarchical`. In
/// `written` text, numbers must match.
pub fn phrase_table(corpus: &Aligned, longest: usize, written: bool, hierarchical: bool) -> PhraseTable {
    let progress = progress_bar("extracting phrases", Some(3 + u64::from(hierarchical)));
    let (safety, shape) = (written.then(|| Safety::new(corpus)), Shape::Plain { longest });
    let occurrences = occurrences(corpus, shape, safety.as_ref());
    progress.inc(1);
    let scorer = Scorer::new(corpus, &occurrences, shape, Lexical::new(corpus));
    progress.inc(1);
    let gap_scores = if hierarchical { GAP_SCORES } else { 0 };
    let mut table = PhraseTable::new(SCORES + gap_scores + REORDERING.width());
    (table.source_words, table.target_words) = (corpus.sides[0].words.clone(), corpus.sides[1].words.clone());
    // With room for the single words and their inflections that are added last.
    let room = pairs(&occurrences).count() + 16 * table.source_words.len();
    table.reserve(room, room * 2 * longest);
    let (mut covered, mut values) = (HashSet::new(), Vec::new());
    let mut push = |source: &[u32], target: &[u32], row: &Row, count: usize| {
        values.clear();
        values.extend(row[..SCORES].iter().chain(&[0.0; GAP_SCORES][..gap_scores]).chain(&row[SCORES..]));
        table.push(source, target, &values, count as f32);
    };
    scorer.for_each_pair(&occurrences, 1, |row, pair| {
        let [source, target] = [0, 1].map(|side| &corpus.sides[side].ids[pair[0].range(side)]);
        push(source, target, row, pair.len());
        covered.extend((source.len() == 1).then(|| source[0]));
    });
    // A word that was only ever part of a longer phrase would otherwise be copied.
    for words in scorer.lexical.best_translations(&covered) {
        if safety.as_ref().is_none_or(|safety| safety.allows([&words[..1], &words[1..]])) {
            push(&words[..1], &words[1..], &scorer.fallback_row(words), 1);
        }
    }
    add_inflections(&mut table);
    if hierarchical {
        let lexical = { scorer }.lexical;
        drop(occurrences);
        progress.inc(1);
        add_pairs_with_gaps(&mut table, corpus, safety.as_ref(), lexical);
    }
    table
}

/// Those seen only once are too many and too often chance.
fn add_pairs_with_gaps(table: &mut PhraseTable, corpus: &Aligned, safety: Option<&Safety>, lexical: Lexical) {
    let occurrences = occurrences(corpus, Shape::WithGap, safety);
    let gap = [table.source_words.add(GAP), table.target_words.add(GAP)];
    Scorer::new(corpus, &occurrences, Shape::WithGap, lexical).for_each_pair(&occurrences, 2, |row, pair| {
        let [source, target] = [0, 1].map(|side| {
            let words = pair[0].words(side, &corpus.sides[side].ids);
            words.map(|&word| if word == GAP_ID { gap[side] } else { word }).collect::<Vec<u32>>()
        });
        let own: [f32; GAP_SCORES] = [-1.0, row[EXTRACTABLE], row[PAIR_RARITY]];
        table.push(&source, &target, &[&row[..SCORES], &own, &row[SCORES..]].concat(), pair.len() as f32);
    });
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

    /// A pair with a gap may have no number, which could not be told from one in the gap.
    fn allows_occurrence(&self, corpus: &Aligned, found: &Occurrence) -> bool {
        if found.gaps[0] == [0; 2] {
            return self.allows([0, 1].map(|side| &corpus.sides[side].ids[found.range(side)]));
        }
        let own = [0, 1]
            .map(|side| found.places(side).map(|place| corpus.sides[side].ids[place]).collect::<Vec<u32>>());
        self.allows([&own[0], &own[1]]) && own[0].iter().all(|&word| Some(word) != self.special[0][0])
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
fn occurrences(corpus: &Aligned, shape: Shape, safety: Option<&Safety>) -> Vec<Occurrence> {
    let find = |pairs: &[usize]| {
        let mut found = Vec::new();
        for &pair in pairs {
            let visit = |occurrence: Occurrence| {
                let allowed = safety.is_none_or(|safety| safety.allows_occurrence(corpus, &occurrence));
                found.extend(allowed.then_some(Occurrence { group: corpus.groups[pair], ..occurrence }));
            };
            match shape {
                Shape::Plain { longest } => extract(corpus.sides, pair, &corpus.links[pair], longest, visit),
                Shape::WithGap => extract_with_gaps(corpus.sides, pair, &corpus.links[pair], visit),
            }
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
    all.par_sort_unstable_by_key(|occurrence| {
        (occurrence.keys, occurrence.group, occurrence.starts, occurrence.gaps)
    });
    all.dedup_by_key(|occurrence| (occurrence.keys, occurrence.group));
    all.shrink_to_fit();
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
    fn new(corpus: &'a Aligned<'a>, occurrences: &[Occurrence], shape: Shape, lexical: Lexical) -> Self {
        let counts: Vec<u32> = pairs(occurrences).map(|pair| pair.len() as u32).collect();
        let [_, discounts @ ..] = crate::lm::discounts(&counts);
        let edges = [(); 2].map(|()| corpus.sides.map(|side| vec![[0.0; ORIENTATIONS]; side.words.len()]));
        let mut scorer = Self {
            corpus,
            lexical,
            counts: PhraseCounts::new(corpus, occurrences, shape),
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

    /// Calls `visit` with each source phrase's most promising pairs among those seen `least` times.
    fn for_each_pair(
        &self,
        occurrences: &[Occurrence],
        least: usize,
        mut visit: impl FnMut(&Row, &[Occurrence]),
    ) {
        let mut rows = Vec::new();
        for family in occurrences.chunk_by(|a, b| a.keys[0] == b.keys[0]) {
            let source = pairs(family).fold(Marginal::default(), |sum, pair| self.add(sum, pair));
            rows.extend(
                pairs(family).filter(|pair| pair.len() >= least).map(|pair| (self.row(pair, source), pair)),
            );
            if rows.len() > CANDIDATES {
                let promise = |row: &Row| row[PROBABILITY + 1] + 0.5 * row[PROBABILITY];
                rows.sort_by(|a, b| promise(&b.0).total_cmp(&promise(&a.0)));
            }
            rows.drain(..).take(CANDIDATES).for_each(|(row, pair)| visit(&row, pair));
        }
    }

    fn edge_word(&self, occurrence: &Occurrence, direction: usize, side: usize) -> usize {
        let mut places = occurrence.places(side);
        let edge = if direction == 0 { places.next() } else { places.next_back() };
        self.corpus.sides[side].ids[edge.expect("a phrase has a word of its own")] as usize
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
                occurrence.places(side).map(|place| self.lexical.weights[side][place]).sum::<f32>()
            };
            let unlinked = |occurrence: &Occurrence| {
                occurrence.places(side).filter(|&place| self.lexical.unlinked[side][place]).count()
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
        row[..CORRECTION].copy_from_slice(&[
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
