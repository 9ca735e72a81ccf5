//! The values of one column of the phrase table, as codes.

use dunnock_core::{Fixed, Score};
use hashbrown::HashMap;

use crate::cluster::{Point, clusters, mean};

/// Values closer than this share a point before clustering, which keeps it quick.
const GRID: f32 = 1.0 / 256.0;

/// How distances between values are measured.
#[derive(Clone, Copy)]
pub enum Warp {
    None,
    /// Between the square roots of the probabilities whose logarithms they are. So an error in the score of an
    /// orientation counts as often as that is taken.
    Likely,
}

impl Warp {
    fn apply(self, value: f32) -> f32 {
        match self {
            Self::None => value,
            Self::Likely => 2.0 * libm::expf(value.clamp(-30.0, 30.0) / 2.0),
        }
    }

    fn undo(self, value: f32) -> f32 {
        match self {
            Self::None => value,
            Self::Likely => 2.0 * libm::logf(value / 2.0),
        }
    }
}

/// A code for each pair, and the values behind the codes.
pub struct Codebook {
    pub codes: Vec<u32>,
    /// How many bytes a code takes.
    pub width: u32,
    pub raw: Vec<f32>,
    pub weighted: Vec<Fixed>,
    pub warp: Warp,
}

impl Codebook {
    /// Codes `rows`, each with how much it matters, without loss or with at most `size` codes. A row
    /// that is missing gets code 0.
    pub fn new<const D: usize>(
        rows: impl Iterator<Item = Option<([f32; D], f32)>>,
        weights: [f32; D],
        size: Option<usize>,
        warp: Warp,
    ) -> Self {
        let (mut points, mut known) = (Vec::<Point<D>>::new(), HashMap::new());
        let mut code = |(position, weight): ([f32; D], f32)| {
            let position = position.map(|value| warp.apply(value));
            let key = position
                .map(|value| if size.is_some() { (value / GRID) as i32 as u32 } else { value.to_bits() });
            let id = *known.entry(key).or_insert_with(|| {
                points.push(Point { id: points.len() as u32, position, weight: 0.0 });
                points.len() as u32 - 1
            });
            points[id as usize].weight += weight;
            id
        };
        let mut codes: Vec<u32> = rows.map(|row| row.map_or(0, &mut code)).collect();
        let values: Vec<[f32; D]> = match size {
            Some(size) if !points.is_empty() => merge(&mut points, &mut codes, size),
            _ => points.iter().map(|point| point.position).collect(),
        };
        let values: Vec<[f32; D]> = values.into_iter().map(|row| row.map(|value| warp.undo(value))).collect();
        let weighted = values
            .iter()
            .flat_map(|row| row.iter().zip(weights).map(|(value, weight)| Fixed::from_f32(value * weight)));
        Self {
            codes,
            width: bytes_for(values.len().saturating_sub(1)),
            weighted: weighted.collect(),
            raw: values.into_flattened(),
            warp,
        }
    }

    /// All values, without and with their weights.
    pub fn values(&self) -> impl Iterator<Item = (f32, Fixed)> {
        self.raw.iter().copied().zip(self.weighted.iter().copied())
    }

    /// The sum of the squares of what coding does to a pair's `row`.
    pub fn error(&self, pair: usize, row: &[f32]) -> f32 {
        row.iter()
            .zip(&self.raw[self.codes[pair] as usize * row.len()..])
            .map(|(&from, &to)| (self.warp.apply(from) - self.warp.apply(to)).powi(2))
            .sum()
    }
}

/// The bytes that a number needs; none for zero.
pub fn bytes_for(largest: usize) -> u32 {
    (usize::BITS - largest.leading_zeros()).div_ceil(8)
}

fn merge<const D: usize>(points: &mut [Point<D>], codes: &mut [u32], size: usize) -> Vec<[f32; D]> {
    let (mut values, mut merged) = (Vec::new(), vec![0; points.len()]);
    for cluster in clusters(points, 0, size) {
        let members = &points[cluster];
        members.iter().for_each(|point| merged[point.id as usize] = values.len() as u32);
        values.push(std::array::from_fn(|axis| mean(members, |point| point.position[axis].into()) as f32));
    }
    codes.iter_mut().for_each(|code| *code = merged[*code as usize]);
    values
}
