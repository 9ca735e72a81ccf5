//! Turns the values of phrase pairs into columns of codes.

use dunnock_core::Fixed;
use dunnock_core::translate::COMPONENT;
use dunnock_core::translate::layout::{
    self, BACKWARD, Column, FIRST_TERSE_CODE, FORWARD, ORIENTATIONS, SCORES,
};
use rayon::prelude::*;

use super::codebook::{Codebook, Warp};
use super::pack::Ranked;
use super::trie::push_code;
use super::{Precision, System};
use crate::pack::Packer;

/// A column has a code for this many pairs, within these bounds.
const PAIRS_PER_CODE: usize = 32;
const CODES: (usize, usize) = (64, 256);
/// The pairs of a large table.
const LARGE: usize = 400_000;
/// A large folded table is not short of room, and gets two-byte codes for what it scores by.
const ROOMY_CODES: usize = 4096;
/// In a large table most pairs were seen once or twice, so values that come from counts fall into few
/// patterns. A terse pair has one code for both directions of reordering, and one for both phrase probabilities.
const SHARING: [[usize; 2]; 2] = [[BACKWARD, FORWARD], [SCORES, SCORES + 2]];
/// At most this share of the pairs is terse: those that lose least by it.
const TERSE_SHARE: f32 = 0.84;
/// A pair is never terse if the squares of the changes to its values would add up to more than this.
const MAX_TERSE_ERROR: f32 = 4.0;

/// The codes of all pairs.
pub(super) struct Columns {
    plain: Vec<Codebook>,
    terse: Option<Terse>,
}

struct Terse {
    /// Whether each pair is.
    pairs: Vec<bool>,
    /// For each of [`SHARING`].
    codebooks: [Codebook; 2],
}

/// Which of [`SHARING`] has a column, and in which place.
fn sharing(column: usize) -> Option<(usize, usize)> {
    (0..SHARING.len()).find_map(|which| Some((which, SHARING[which].iter().position(|&own| own == column)?)))
}

impl Columns {
    pub fn new(system: &System, pairs: &[Ranked], precision: Precision) -> Self {
        let values = Values { system, pairs, precision, weights: system.weights() };
        let count = SCORES + if precision == Precision::Folded { 1 } else { system.table_width() };
        let suitable = system.reordering().is_some() && SHARING[1][1] < count && values.is_tight();
        let terse = suitable.then(|| values.terse()).flatten();
        let codebook = |column: usize| match &terse {
            Some(terse) if column == BACKWARD => Codebook {
                width: 1,
                ..values.alone(column, Some(FIRST_TERSE_CODE as usize), &|pair| !terse.pairs[pair])
            },
            Some(terse) if sharing(column).is_some() => {
                values.alone(column, values.size(column), &|pair| !terse.pairs[pair])
            }
            _ => values.alone(column, values.size(column), &|_| true),
        };
        Self { plain: (0..count).into_par_iter().map(codebook).collect(), terse }
    }

    /// Adds the sections that say what the codes mean.
    pub fn add_to(&self, packer: &mut Packer) {
        let mut book = Book::default();
        let own = |(column, codebook): (usize, &Codebook)| Column {
            width: codebook.width as u16,
            back: 0,
            start: book.add(codebook.values(), column),
        };
        let mut columns: Vec<Column> = self.plain.iter().enumerate().map(own).collect();
        packer.add(COMPONENT, layout::COLUMNS, &columns[..]);
        if let Some(terse) = &self.terse {
            for (sharers, codebook) in SHARING.into_iter().zip(&terse.codebooks) {
                for (half, column) in sharers.into_iter().enumerate() {
                    let each = values_per_code(column);
                    let values = codebook.values().enumerate().filter(|value| value.0 / each % 2 == half);
                    let skipped = if column <= FORWARD { FIRST_TERSE_CODE * each as u32 } else { 0 };
                    let between: u16 = columns[sharers[0]..column].iter().map(|column| column.width).sum();
                    let start = book.add(values.map(|value| value.1), column).wrapping_sub(skipped);
                    columns[column] = Column { width: 1, back: between, start };
                }
            }
            packer.add(COMPONENT, layout::TERSE_COLUMNS, &columns[..]);
            packer.require_version(2);
        }
        packer.add(COMPONENT, layout::WEIGHTED, &book.weighted[..]);
        packer.add(COMPONENT, layout::RAW, &book.raw[..]);
    }

    /// Appends the codes of one pair.
    pub fn write(&self, pair: usize, bytes: &mut Vec<u8>) {
        let terse = self.terse.as_ref().filter(|terse| terse.pairs[pair]);
        for (column, codebook) in self.plain.iter().enumerate() {
            match terse.zip(sharing(column)) {
                None => push_code(bytes, codebook.codes[pair], codebook.width),
                Some((terse, (which, 0))) => {
                    push_code(bytes, terse.codebooks[which].codes[pair] + [FIRST_TERSE_CODE, 0][which], 1)
                }
                Some(_) => {}
            }
        }
    }
}

fn values_per_code(column: usize) -> usize {
    if column <= FORWARD { ORIENTATIONS } else { 1 }
}

/// The values behind the codes of all columns.
#[derive(Default)]
struct Book {
    raw: Vec<f32>,
    weighted: Vec<Fixed>,
}

impl Book {
    /// Adds a column's values, and gives where they start.
    fn add(&mut self, values: impl Iterator<Item = (f32, Fixed)>, column: usize) -> u32 {
        let start = self.raw.len().next_multiple_of(values_per_code(column));
        for (raw, weighted) in std::iter::repeat_n(Default::default(), start - self.raw.len()).chain(values) {
            self.raw.push(raw);
            self.weighted.push(weighted);
        }
        start as u32
    }
}

/// What the columns hold.
struct Values<'v> {
    system: &'v System,
    pairs: &'v [Ranked],
    precision: Precision,
    weights: Vec<f32>,
}

/// Says whether a codebook is for a pair.
type Chosen<'c> = &'c (dyn Fn(usize) -> bool + Sync);

impl Values<'_> {
    /// Whether the table is large and yet has only a byte for each value.
    fn is_tight(&self) -> bool {
        self.precision == Precision::Quantised && self.pairs.len() >= LARGE
    }

    /// The most codes of a column.
    fn size(&self, column: usize) -> Option<usize> {
        let roomy = self.precision == Precision::Folded && self.pairs.len() >= LARGE;
        match column {
            _ if self.precision == Precision::Exact => None,
            BACKWARD | FORWARD | SCORES if roomy => Some(ROOMY_CODES),
            _ => Some((self.pairs.len() / PAIRS_PER_CODE).clamp(CODES.0, CODES.1)),
        }
    }

    fn alone(&self, column: usize, size: Option<usize>, chosen: Chosen) -> Codebook {
        match values_per_code(column) {
            1 => self.codebook::<1>(&[column], size, chosen),
            _ => self.codebook::<ORIENTATIONS>(&[column], size, chosen),
        }
    }

    fn shared(&self, chosen: Chosen) -> [Codebook; 2] {
        rayon::join(
            || {
                self.codebook::<{ 2 * ORIENTATIONS }>(
                    &SHARING[0],
                    Some(CODES.1 - FIRST_TERSE_CODE as usize),
                    chosen,
                )
            },
            || self.codebook::<2>(&SHARING[1], Some(CODES.1), chosen),
        )
        .into()
    }

    /// The terse pairs, if there are enough to be worth a newer format.
    fn terse(&self) -> Option<Terse> {
        let trial = self.shared(&|_| true);
        let rows = (self.rows::<{ 2 * ORIENTATIONS }>(&SHARING[0]), self.rows::<2>(&SHARING[1]));
        let loss = |pair: usize| {
            let error = trial[0].error(pair, &rows.0(pair)) + trial[1].error(pair, &rows.1(pair));
            if error <= MAX_TERSE_ERROR { error * self.importance(pair) } else { f32::INFINITY }
        };
        let losses: Vec<f32> = (0..self.pairs.len()).map(loss).collect();
        let last = (losses.len() as f32 * TERSE_SHARE) as usize;
        let bar = losses.clone().select_nth_unstable_by(last, f32::total_cmp).1.min(f32::MAX);
        let pairs: Vec<bool> = losses.iter().map(|&loss| loss <= bar).collect();
        (pairs.iter().filter(|&&terse| terse).count() > pairs.len() / 2)
            .then(|| self.shared(&|pair| pairs[pair]))
            .map(|codebooks| Terse { pairs, codebooks })
    }

    /// Good pairs of short phrases are used most, so their values should be the most precise.
    fn importance(&self, pair: usize) -> f32 {
        let ranked = &self.pairs[pair];
        1.0 / ((ranked.rank + 2) as usize * self.system.table.source(ranked.pair as usize).len().pow(2))
            as f32
    }

    /// One codebook for the `D` values that `columns` have between them.
    fn codebook<const D: usize>(&self, columns: &[usize], size: Option<usize>, chosen: Chosen) -> Codebook {
        let row = self.rows::<D>(columns);
        let warp = if columns[0] <= FORWARD && self.is_tight() { Warp::Likely } else { Warp::None };
        let rows = (0..self.pairs.len()).map(|pair| chosen(pair).then(|| (row(pair), self.importance(pair))));
        Codebook::new(rows, self.sources::<D>(columns).map(|source| source.1), size, warp)
    }

    /// What gives those values for a pair.
    fn rows<const D: usize>(&self, columns: &[usize]) -> impl Fn(usize) -> [f32; D] {
        let sources = self.sources::<D>(columns);
        move |pair| {
            let ranked = &self.pairs[pair];
            sources.map(|(source, _)| match source {
                Source::Nothing => 0.0,
                Source::Table(place) => self.system.table.values(ranked.pair as usize)[place],
                Source::Estimate(model) => ranked.estimates[model],
                Source::Folded => ranked.own_score,
            })
        }
    }

    fn sources<const D: usize>(&self, columns: &[usize]) -> [(Source, f32); D] {
        let each = D / columns.len();
        std::array::from_fn(|axis| self.source(columns[axis / each], axis % each))
    }

    /// Where one of a column's values comes from, and its weight.
    fn source(&self, column: usize, orientation: usize) -> (Source, f32) {
        let (system, map) = (self.system, self.system.feature_map());
        let weight = |feature: u32| self.weights.get(feature as usize).copied().unwrap_or(0.0);
        match column {
            BACKWARD | FORWARD => {
                let place = system.reordering().and_then(|reordering| reordering.value(column, orientation));
                let source =
                    place.map_or(Source::Nothing, |place| Source::Table(system.table_width() + place));
                (source, weight(map.reordering[column][orientation]))
            }
            layout::ESTIMATE => (Source::Estimate(0), weight(map.lm)),
            layout::CLASS_ESTIMATE => (Source::Estimate(1), weight(map.class_lm)),
            _ if self.precision == Precision::Folded => (Source::Folded, 1.0),
            _ => (Source::Table(column - SCORES), weight(map.table + (column - SCORES) as u32)),
        }
    }
}

#[derive(Clone, Copy)]
enum Source {
    Nothing,
    Table(usize),
    Estimate(usize),
    Folded,
}
