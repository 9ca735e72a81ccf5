//! The tables of the fertility models, besides the translation probabilities.

use super::Placement;

/// The most words that one word makes.
pub const MAX_FERTILITY: usize = 9;
/// The number of word classes in each language.
pub const CLASSES: usize = 40;
/// Offsets further than this count as this far.
pub const REACH: isize = 24;

/// Each row leans on the whole of its table as much as on this many observations.
const PRIOR: f64 = 10.0;
/// The share of probability that is spread over a table's columns alike.
const UNIFORM_SHARE: f64 = 0.002;

/// A table of distributions, one in each row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Table {
    /// One row: whether a word is followed by one from nothing.
    Empty,
    /// For each given word, how many words it makes.
    Fertility,
    /// Model 3's one row: a word's offset from its given word's place on the diagonal, plus [`REACH`].
    Position,
    /// The offset of a given word's first word, plus [`REACH`]. The row is its class plus [`CLASSES`] times
    /// that of the last given word that made any, which is [`CLASSES`] if there is none.
    Head,
    /// For each class, the offset of a further word, plus [`REACH`].
    Rest,
}

const TABLES: [Table; 5] = [Table::Empty, Table::Position, Table::Head, Table::Rest, Table::Fertility];
const OFFSETS: usize = 2 * REACH as usize + 1;

impl Table {
    /// Where the table starts among all values, and the width of its rows. Fertilities come last.
    #[inline]
    const fn layout(self) -> (usize, usize) {
        match self {
            Self::Empty => (0, 2),
            Self::Position => (2, OFFSETS),
            Self::Head => (2 + OFFSETS, OFFSETS),
            Self::Rest => (2 + OFFSETS * (1 + (CLASSES + 1) * CLASSES), OFFSETS),
            Self::Fertility => (2 + OFFSETS * (1 + (CLASSES + 2) * CLASSES), MAX_FERTILITY + 1),
        }
    }

    /// The index of a value among those of all tables.
    #[inline]
    pub(in crate::align) fn index(self, row: usize, column: usize) -> usize {
        let (start, width) = self.layout();
        start + row * width + column
    }
}

#[inline]
pub(super) fn column(offset: isize) -> usize {
    (offset.clamp(-REACH, REACH) + REACH) as usize
}

/// How often each parameter was used.
pub struct Counts(pub(in crate::align) Vec<f64>);

impl Counts {
    /// No counts yet, for a vocabulary of so many given words.
    pub fn new(words: usize) -> Self {
        Self(vec![0.0; Table::Fertility.index(words, 0)])
    }

    /// Adds to a count.
    pub fn add(&mut self, table: Table, row: usize, column: usize, count: f64) {
        self.0[table.index(row, column)] += count;
    }
}

/// The probabilities of one direction.
#[derive(Default)]
pub struct Parameters {
    /// Each probability, and the sum of those before it in its row.
    values: Vec<[f64; 2]>,
}

impl Parameters {
    /// Relative frequencies, smoothed.
    pub fn new(counts: &Counts) -> Self {
        let mut values = Vec::with_capacity(counts.0.len());
        for (index, (start, width)) in TABLES.map(Table::layout).into_iter().enumerate() {
            let rows = || {
                counts.0[start..TABLES.get(index + 1).map_or(counts.0.len(), |next| next.layout().0)]
                    .chunks(width)
            };
            let mut prior = vec![1e-9; width];
            rows().for_each(|row| prior.iter_mut().zip(row).for_each(|(sum, count)| *sum += count));
            let total: f64 = prior.iter().sum();
            for row in rows() {
                let (row_total, mut before) = (row.iter().sum::<f64>() + PRIOR, 0.0);
                for (count, prior) in row.iter().zip(&prior) {
                    let prior = (1.0 - UNIFORM_SHARE) * prior / total + UNIFORM_SHARE / width as f64;
                    values.push([(count + PRIOR * prior) / row_total, before]);
                    before += values[values.len() - 1][0];
                }
            }
        }
        Self { values }
    }

    /// One probability.
    #[inline]
    pub fn get(&self, table: Table, row: usize, column: usize) -> f64 {
        self.values[table.index(row, column)][0]
    }

    /// The probability of an offset among those that are allowed.
    #[inline]
    pub(super) fn of_placement(&self, placement: &Placement) -> f64 {
        let row = &self.values[placement.table.index(placement.row, 0)..][..OFFSETS];
        let [first, last] = placement.allowed.map(|offset| row[column(offset)]);
        row[column(placement.offset)][0] / (last[0] + last[1] - first[1])
    }
}
