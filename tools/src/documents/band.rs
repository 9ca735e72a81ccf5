//! The best path of beads through a band of a pair of documents.

use std::ops::Range;

use super::Bead;

/// The sentences that a bead takes from each side, and the log probability of that.
const SHAPES: [([usize; 2], f32); 5] =
    [([1, 1], -0.13), ([2, 1], -3.5), ([1, 2], -3.5), ([1, 0], -3.5), ([0, 1], -3.5)];
/// A sentence with no partner costs this much less after another such.
const RUN_BONUS: f32 = 2.5;
/// How far the band reaches beyond anchors that are close together, and beyond those far apart.
const REACH: (usize, usize) = (6, 100);

/// The log probability of a bead's shape.
pub fn prior(shape: [usize; 2]) -> f32 {
    SHAPES.iter().find(|known| known.0 == shape).map_or(f32::NEG_INFINITY, |known| known.1)
}

/// Judges beads. Its calls come in the order of the source.
pub trait Judge {
    /// The log odds that so many sentences, which end before `ends`, translate each other.
    fn score(&mut self, ends: [usize; 2], shape: [usize; 2]) -> f32;
}

/// For each place between source sentences, the places between target sentences that a path may pair it with.
pub struct Band {
    first: usize,
    rows: Vec<Range<usize>>,
}

impl Band {
    /// All within `reach` of the diagonal.
    pub fn diagonal(span: &[Range<usize>; 2], reach: usize) -> Self {
        Self::through(span, &[], |_| reach)
    }

    /// All near a rising chain of pairs of sentences.
    pub fn along(span: &[Range<usize>; 2], anchors: &[[usize; 2]]) -> Self {
        Self::through(span, anchors, |apart| (REACH.0 + apart).min(REACH.1))
    }

    fn through(span: &[Range<usize>; 2], anchors: &[[usize; 2]], reach: impl Fn(usize) -> usize) -> Self {
        let points = [&[[span[0].start, span[1].start]], anchors, &[[span[0].end, span[1].end]]].concat();
        let mut rows = vec![span[1].end..span[1].start; span[0].len() + 1];
        for [from, to] in points.array_windows() {
            let (rise, run) = (to[1] - from[1], to[0] - from[0]);
            let (reach, line) =
                (reach(rise.max(run)), |row: usize| from[1] + rise * (row - from[0]) / run.max(1));
            for row in from[0].saturating_sub(REACH.0).max(span[0].start)..=(to[0] + REACH.0).min(span[0].end)
            {
                let low = line(row.clamp(from[0], to[0])).saturating_sub(reach).max(span[1].start);
                let high = if row + 1 >= to[0] { to[1] } else { line((row + 1).max(from[0])) };
                let known = &mut rows[row - span[0].start];
                *known = known.start.min(low)..known.end.max((high + reach).min(span[1].end) + 1);
            }
        }
        Self { first: span[0].start, rows }
    }
}

/// The best path from the band's first corner to its last, with the sentences that have no partner.
pub fn search(band: &Band, judge: &mut impl Judge) -> Vec<Bead> {
    // Each cell has its best score less that of its first row's, the shape of its last bead and that one's odds.
    let mut rows: Vec<Vec<(f64, u8, f32)>> = Vec::with_capacity(band.rows.len());
    for (row, columns) in band.rows.iter().enumerate() {
        rows.push(Vec::with_capacity(columns.len()));
        for column in columns.clone() {
            let mut best =
                (if (row, column) == (0, columns.start) { 0.0 } else { f64::NEG_INFINITY }, 0, 0.0);
            for (kind, (shape, prior)) in (0..).zip(SHAPES) {
                let before = |row: usize| rows[row].get(column.checked_sub(shape[1] + band.rows[row].start)?);
                let Some(&(total, last, _)) = row.checked_sub(shape[0]).and_then(before) else { continue };
                let (odds, bonus) = match shape.contains(&0) {
                    true => (0.0, RUN_BONUS * f32::from(last == kind)),
                    false => (judge.score([band.first + row, column], shape), 0.0),
                };
                if total + f64::from(odds + prior + bonus) > best.0 {
                    best = (total + f64::from(odds + prior + bonus), kind, odds);
                }
            }
            rows[row].push(best);
        }
    }
    let (mut row, mut path) = (rows.len() - 1, Vec::new());
    let mut column = band.rows[row].end - 1;
    while (row, column) != (0, band.rows[0].start) {
        let (_, kind, score) = rows[row][column - band.rows[row].start];
        let (shape, end) = (SHAPES[usize::from(kind)].0, band.first + row);
        path.push(Bead { sentences: [end - shape[0]..end, column - shape[1]..column], score });
        (row, column) = (row - shape[0], column - shape[1]);
    }
    path.reverse();
    path
}
