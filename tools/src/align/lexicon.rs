//! Translation probabilities for the pairs of words that share a sentence pair.

use std::ops::Range;

use hashbrown::HashMap;

use super::MAX_WORDS;
use super::positions::Posteriors;
use crate::sentences::Sentences;
use crate::words::Words;

/// Words that start with the same letters inform each other's probabilities, as much as this many
/// occurrences would. That stands in for morphology.
const STEM_LETTERS: usize = 4;
const STEM_PRIOR: f32 = 2.0;
/// Words with the same stem in both languages are likely names or cognates, and get this extra count.
const COGNATE_COUNT: f32 = 0.1;
/// Keeps products away from the slow numbers near zero.
const FLOOR: f32 = 1e-9;

/// A table of both directions' probabilities.
pub struct Lexicon<'s> {
    sides: [&'s Sentences; 2],
    /// The source and the target word of each entry.
    entries: Vec<[u32; 2]>,
    /// For each entry, the target given the source and the source given the target.
    probabilities: Vec<[f32; 2]>,
    /// For each direction, each generated word given nothing.
    from_nothing: [Vec<f32>; 2],
    /// The entry of each pair of words of each sentence pair, by source word, and where each pair's start.
    cells: Vec<u32>,
    starts: Vec<usize>,
    stems: Option<Stems>,
}

pub(super) struct Counts {
    links: Vec<[f32; 2]>,
    unlinked: [Vec<f32>; 2],
}

struct Stems {
    /// The stems of both languages are numbered together.
    of_word: [Vec<u32>; 2],
    /// Each word's share of its stem's occurrences.
    shares: [Vec<f32>; 2],
    entries: Vec<[u32; 2]>,
    of_entry: Vec<u32>,
}

/// Numbers distinct pairs, and gives them with the number of each of `pairs`.
fn number_pairs(pairs: impl Iterator<Item = [u32; 2]>, count: usize) -> (Vec<[u32; 2]>, Vec<u32>) {
    let (mut distinct, mut known, mut numbers) = (Vec::new(), HashMap::new(), Vec::with_capacity(count));
    pairs.for_each(|pair| {
        numbers.push(*known.entry(pair).or_insert_with(|| {
            distinct.push(pair);
            distinct.len() as u32 - 1
        }));
    });
    (distinct, numbers)
}

/// For each direction, the sum of the counts of each given word.
fn totals(entries: &[[u32; 2]], counts: &[[f32; 2]]) -> [Vec<f64>; 2] {
    [0, 1].map(|direction| {
        let mut totals =
            vec![0.0; entries.iter().map(|entry| entry[direction] as usize + 1).max().unwrap_or(0)];
        entries
            .iter()
            .zip(counts)
            .for_each(|(entry, count)| totals[entry[direction] as usize] += f64::from(count[direction]));
        totals
    })
}

impl Stems {
    fn new(sides: [&Sentences; 2], entries: &[[u32; 2]]) -> Self {
        let mut stems = Words::default();
        let mut stem = |word: &str| {
            stems.add(&word.chars().take(STEM_LETTERS).flat_map(char::to_lowercase).collect::<String>())
        };
        let of_word = sides.map(|side| side.words.iter().map(&mut stem).collect::<Vec<u32>>());
        let shares = [0, 1].map(|side| {
            let (counts, mut totals) = (sides[side].counts(), vec![0; stems.len()]);
            of_word[side].iter().zip(&counts).for_each(|(&stem, count)| totals[stem as usize] += count);
            of_word[side]
                .iter()
                .zip(&counts)
                .map(|(&stem, &count)| count as f32 / totals[stem as usize].max(1) as f32)
                .collect()
        });
        let pairs = entries.iter().map(|entry| [0, 1].map(|side| of_word[side][entry[side] as usize]));
        let (entries, of_entry) = number_pairs(pairs, entries.len());
        Self { of_word, shares, entries, of_entry }
    }

    /// Each entry's probabilities as its stems alone would have them.
    fn priors<'a>(
        &'a self,
        entries: &'a [[u32; 2]],
        counts: &[[f32; 2]],
    ) -> impl Iterator<Item = [f32; 2]> + use<'a> {
        let mut sums: Vec<[f32; 2]> =
            self.entries.iter().map(|stems| [COGNATE_COUNT * f32::from(stems[0] == stems[1]); 2]).collect();
        for (&stems, count) in self.of_entry.iter().zip(counts) {
            sums[stems as usize] = [0, 1].map(|direction| sums[stems as usize][direction] + count[direction]);
        }
        let totals = totals(&self.entries, &sums);
        entries.iter().zip(&self.of_entry).map(move |(entry, &stems)| {
            [0, 1].map(|given| {
                let total = totals[given][self.of_word[given][entry[given] as usize] as usize] as f32;
                sums[stems as usize][given] / total.max(FLOOR)
                    * self.shares[1 - given][entry[1 - given] as usize]
            })
        })
    }
}

impl<'s> Lexicon<'s> {
    pub(super) fn new(sides: [&'s Sentences; 2], with_priors: bool) -> Self {
        let sentences = |pair| usable(sides, pair);
        let mut starts = vec![0];
        (0..sides[0].len())
            .for_each(|pair| starts.push(starts[pair] + sentences(pair)[0].len() * sentences(pair)[1].len()));
        let pairs = (0..sides[0].len()).map(sentences).flat_map(|[source, target]| {
            source.iter().flat_map(move |&source| target.iter().map(move |&target| [source, target]))
        });
        let (entries, cells) = number_pairs(pairs, starts[starts.len() - 1]);
        let uniform = [1, 0].map(|side| 1.0 / sides[side].words.len().max(1) as f32);
        Self {
            sides,
            probabilities: vec![uniform; entries.len()],
            from_nothing: [0, 1].map(|direction| vec![uniform[direction]; sides[1 - direction].words.len()]),
            stems: with_priors.then(|| Stems::new(sides, &entries)),
            entries,
            cells,
            starts,
        }
    }

    pub(super) fn pairs(&self) -> usize {
        self.sides[0].len()
    }

    /// Each source word and target word that were seen together, with the probability of the target given
    /// the source and that of the source given the target.
    pub fn entries(&self) -> impl Iterator<Item = ([&str; 2], [f32; 2])> {
        let words = |entry: &[u32; 2]| [0, 1].map(|side| self.sides[side].words.word(entry[side]));
        self.entries.iter().map(words).zip(self.probabilities.iter().copied())
    }

    /// Fills both directions with the translation probabilities of a sentence pair.
    pub(super) fn look_up(&self, pair: usize, both: &mut [Posteriors; 2]) {
        let (words, cells) =
            (usable(self.sides, pair), &self.cells[self.starts[pair]..self.starts[pair + 1]]);
        for (direction, posteriors) in both.iter_mut().enumerate() {
            posteriors.givens = words[direction].len();
            posteriors.links.resize(cells.len(), 0.0);
            posteriors.unlinked.clear();
            posteriors
                .unlinked
                .extend(words[1 - direction].iter().map(|&word| self.from_nothing[direction][word as usize]));
        }
        for (source, row) in cells.chunks_exact(words[1].len().max(1)).enumerate() {
            for (target, &entry) in row.iter().enumerate() {
                let [forward, backward] = self.probabilities[entry as usize];
                both[0].links[target * words[0].len() + source] = forward;
                both[1].links[source * words[1].len() + target] = backward;
            }
        }
    }

    pub(super) fn zero_counts(&self) -> Counts {
        Counts {
            links: vec![[0.0; 2]; self.entries.len()],
            unlinked: self.from_nothing.each_ref().map(|words| vec![0.0; words.len()]),
        }
    }

    /// Adds the posteriors of some sentence pairs, laid out as their cells and their words are.
    pub(super) fn count(
        &self,
        counts: &mut Counts,
        pairs: Range<usize>,
        links: &[[f32; 2]],
        unlinked: &[Vec<f32>; 2],
    ) {
        for (&entry, link) in self.cells[self.starts[pairs.start]..].iter().zip(links) {
            let count = &mut counts.links[entry as usize];
            *count = [count[0] + link[0], count[1] + link[1]];
        }
        for (direction, (counts, unlinked)) in counts.unlinked.iter_mut().zip(unlinked).enumerate() {
            let words = pairs.clone().flat_map(|pair| usable(self.sides, pair)[1 - direction]);
            words.zip(unlinked).for_each(|(&word, posterior)| counts[word as usize] += posterior);
        }
    }

    pub(super) fn maximise(&mut self, counts: &Counts) {
        let totals = totals(&self.entries, &counts.links);
        let strength = if self.stems.is_some() { STEM_PRIOR } else { 0.0 };
        let priors = self
            .stems
            .iter()
            .flat_map(|stems| stems.priors(&self.entries, &counts.links))
            .chain(std::iter::repeat([0.0; 2]));
        for (((probabilities, entry), count), prior) in
            self.probabilities.iter_mut().zip(&self.entries).zip(&counts.links).zip(priors)
        {
            let total = |given: usize| (totals[given][entry[given] as usize] as f32 + strength).max(FLOOR);
            *probabilities =
                [0, 1].map(|given| ((count[given] + strength * prior[given]) / total(given)).max(FLOOR));
        }
        for (probabilities, counts) in self.from_nothing.iter_mut().zip(&counts.unlinked) {
            let total = (counts.iter().map(|&count| f64::from(count)).sum::<f64>() as f32).max(FLOOR);
            *probabilities = counts.iter().map(|count| (count / total).max(FLOOR)).collect();
        }
    }
}

/// The words of a sentence pair, or none if a side is empty or too long.
fn usable(sides: [&Sentences; 2], pair: usize) -> [&[u32]; 2] {
    let words = sides.map(|side| side.get(pair));
    if words.iter().all(|words| (1..=MAX_WORDS).contains(&words.len())) { words } else { [&[], &[]] }
}
