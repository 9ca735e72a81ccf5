//! Translation edit rate (Snover et al., 2006), with the limits and tie-breaks of the tercom tool.

use std::cmp::Reverse;
use std::ops::Range;

use super::Metric;
use crate::words::Words;

const LONGEST_SHIFT: usize = 10;
const FARTHEST_SHIFT: usize = 50;
const MOST_TRIALS: usize = 1000;
/// The edit distance strays no further than this from the diagonal.
const BAND: usize = 25;

/// The metric's settings.
#[derive(Clone, Copy, Default)]
pub struct Ter {
    /// Tell capitals from small letters.
    pub case_sensitive: bool,
}

impl Metric for Ter {
    /// The fewest edits to any reference, and the references' mean length.
    fn statistics(&self, hypothesis: &str, references: &[&str]) -> Vec<f64> {
        let mut words = Words::default();
        let mut ids = |text: &str| -> Vec<u32> {
            let text = if self.case_sensitive { text.to_owned() } else { text.to_lowercase() };
            text.split_whitespace().map(|word| words.add(word)).collect()
        };
        let (found, references): (_, Vec<_>) =
            (ids(hypothesis), references.iter().map(|text| ids(text)).collect());
        let fewest = references.iter().map(|wanted| rearranged(found.clone(), wanted).1).min().unwrap_or(0);
        vec![fewest as f64, references.iter().map(Vec::len).sum::<usize>() as f64 / references.len() as f64]
    }

    fn score(&self, statistics: &[f64]) -> f64 {
        100.0 * if statistics[1] > 0.0 { statistics[0] / statistics[1] } else { statistics[0].min(1.0) }
    }
}

/// Shifts greedily while that lowers the edit distance. Gives the shifted words, and the edits in all.
pub(crate) fn rearranged(mut found: Vec<u32>, wanted: &[u32]) -> (Vec<u32>, usize) {
    let (mut shifts, mut trials) = (0, 0);
    loop {
        let table = Distances::new(&found, wanted);
        match best_shift(&found, wanted, &table.pairing(&found, wanted), &mut trials) {
            Some((distance, shifted)) if distance < table.total() && trials < MOST_TRIALS => {
                (found, shifts) = (shifted, shifts + 1)
            }
            _ => return (found, shifts + table.total()),
        }
    }
}

fn best_shift(
    found: &[u32],
    wanted: &[u32],
    pairing: &Pairing,
    trials: &mut usize,
) -> Option<(usize, Vec<u32>)> {
    let mut best = None;
    for (block, goal) in common_blocks(found, wanted) {
        let all_right =
            |right: &[bool], start: usize| right[start..][..block.len()].iter().all(|&right| right);
        let in_place = (block.start + 1..=block.end).contains(&pairing.after[goal + 1]);
        if all_right(&pairing.found_right, block.start) || all_right(&pairing.wanted_right, goal) || in_place
        {
            continue;
        }
        for place in pairing.after[goal..=goal + block.len()].chunk_by(|a, b| a == b).map(|same| same[0]) {
            let shifted = shift(found, block.clone(), place);
            let key = (Distances::new(&shifted, wanted).total(), Reverse(block.len()), block.start, place);
            if best.as_ref().is_none_or(|(best, _)| key < *best) {
                best = Some((key, shifted));
            }
            *trials += 1;
        }
        if *trials >= MOST_TRIALS {
            break;
        }
    }
    best.map(|(key, shifted)| (key.0, shifted))
}

/// Each run of `found` that also stands nearby in `wanted`, with where it starts there.
fn common_blocks(found: &[u32], wanted: &[u32]) -> impl Iterator<Item = (Range<usize>, usize)> {
    (0..found.len()).flat_map(move |start| {
        (start.saturating_sub(FARTHEST_SHIFT)..wanted.len().min(start + FARTHEST_SHIFT + 1)).flat_map(
            move |goal| {
                let common = found[start..]
                    .iter()
                    .zip(&wanted[goal..])
                    .take(LONGEST_SHIFT)
                    .take_while(|(a, b)| a == b)
                    .count();
                (1..=common).map(move |length| (start..start + length, goal))
            },
        )
    })
}

fn shift(words: &[u32], block: Range<usize>, place: usize) -> Vec<u32> {
    let mut shifted = words.to_vec();
    if place < block.start {
        shifted[place..block.end].rotate_right(block.len());
    } else {
        // A place within the block counts from the block's removal.
        let end = if place > block.end { place } else { words.len().min(place + block.len()) };
        shifted[block.start..end].rotate_left(block.len());
    }
    shifted
}

/// What the best edit path makes of each word.
struct Pairing {
    found_right: Vec<bool>,
    wanted_right: Vec<bool>,
    /// For each number of wanted words, how many found words the path has used by then.
    after: Vec<usize>,
}

/// A row for each prefix of the found words: its first column, and the distances from there on.
struct Distances(Vec<(usize, Vec<u32>)>);

impl Distances {
    const FAR: u32 = u32::MAX / 2;

    fn new(found: &[u32], wanted: &[u32]) -> Self {
        let slope = wanted.len() as f64 / found.len().max(1) as f64;
        let band = if slope / 2.0 > BAND as f64 { (slope / 2.0).ceil() as usize + BAND } else { BAND };
        let mut table = Self(vec![(0, (0..=wanted.len() as u32).collect())]);
        for row in 1..=found.len() {
            let middle = (row as f64 * slope) as usize;
            let end =
                if row == found.len() { wanted.len() + 1 } else { (middle + band).min(wanted.len() + 1) };
            let mut left = Self::FAR;
            let cell = |column: usize| {
                left = table
                    .diagonal(found, wanted, row, column)
                    .min(table.get(row - 1, column) + 1)
                    .min(left + 1);
                left
            };
            let cells = (middle.saturating_sub(band)..end).map(cell).collect();
            table.0.push((middle.saturating_sub(band), cells));
        }
        table
    }

    fn get(&self, row: usize, column: usize) -> u32 {
        self.0[row].1.get(column.wrapping_sub(self.0[row].0)).copied().unwrap_or(Self::FAR)
    }

    /// The cost of reaching a cell by a match or a substitution.
    fn diagonal(&self, found: &[u32], wanted: &[u32], row: usize, column: usize) -> u32 {
        if row == 0 || column == 0 {
            Self::FAR
        } else {
            self.get(row - 1, column - 1) + u32::from(found[row - 1] != wanted[column - 1])
        }
    }

    fn total(&self) -> usize {
        self.0.last().and_then(|row| row.1.last()).map_or(0, |&distance| distance as usize)
    }

    fn pairing(&self, found: &[u32], wanted: &[u32]) -> Pairing {
        let mut pairing = Pairing {
            found_right: vec![false; found.len()],
            wanted_right: vec![false; wanted.len()],
            after: vec![0; wanted.len() + 1],
        };
        let (mut row, mut column) = (found.len(), wanted.len());
        while column > 0 {
            let here = self.get(row, column);
            if here == self.diagonal(found, wanted, row, column) {
                pairing.after[column] = row;
                (row, column) = (row - 1, column - 1);
                (pairing.found_right[row], pairing.wanted_right[column]) =
                    (found[row] == wanted[column], found[row] == wanted[column]);
            } else if row > 0 && here == self.get(row - 1, column) + 1 {
                row -= 1;
            } else {
                pairing.after[column] = row;
                column -= 1;
            }
        }
        pairing
    }
}
