//! Chooses a codebook of (probability, back-off) pairs.
//!
//! One code for both values is far more precise than a few bits for each, because most n-grams share
//! a handful of back-off weights.

use dunnock_core::lm::layout::{FRACTION_BITS, Value};
use hashbrown::HashMap;

use crate::cluster::{Point, clusters, partition};

/// Values closer than 1/256 of a natural logarithm are not told apart.
const CELL_BITS: u32 = FRACTION_BITS - 8;

/// The values that fall in one square of a fine grid.
#[derive(Clone, Copy, Default)]
struct Cell {
    count: u32,
    sums: [i64; 2],
}

/// A codebook of at most `size` values after the zero one, and each n-gram's index into it.
/// A zero back-off stays zero and no other becomes zero.
pub fn quantise(values: impl ExactSizeIterator<Item = Value>, size: usize) -> (Vec<Value>, Vec<u16>) {
    let (cells, cell_of) = fill_cells(values);
    // The root of the count gives rare values, which the commonest contexts have, codes of their own.
    let point = |(index, cell): (usize, &Cell)| Point {
        id: index as u32,
        position: cell.sums.map(|sum| (sum as f64 / f64::from(cell.count)) as f32),
        weight: (cell.count as f32).sqrt(),
    };
    let mut points: Vec<Point<2>> = cells.iter().enumerate().map(point).collect();
    let (mut codebook, mut code_of) = (vec![Value::default()], vec![0; cells.len()]);
    let plain = partition(&mut points, |point| point.position[1] == 0.0);
    for cluster in clusters(&mut points, plain, size) {
        let members = || points[cluster.clone()].iter().map(|point| cells[point.id as usize]);
        let count: i64 = members().map(|cell| i64::from(cell.count)).sum();
        let mean = |axis: usize| (members().map(|cell| cell.sums[axis]).sum::<i64>() / count) as i32;
        let is_context = members().any(|cell| cell.sums[1] != 0);
        points[cluster.clone()].iter().for_each(|point| code_of[point.id as usize] = codebook.len() as u16);
        codebook.push(Value { probability: mean(0), backoff: if is_context { mean(1) | 1 } else { 0 } });
    }
    (codebook, cell_of.into_iter().map(|cell| code_of[cell as usize]).collect())
}

fn fill_cells(values: impl ExactSizeIterator<Item = Value>) -> (Vec<Cell>, Vec<u32>) {
    let (mut cells, mut indices) = (Vec::<Cell>::new(), HashMap::<u64, u32>::new());
    let cell_of = values.map(|Value { probability, backoff }| {
        let square = |value: i32| u64::from((value >> CELL_BITS) as u32);
        let key = square(probability) << 32 | if backoff == 0 { 1 << 30 } else { square(backoff) };
        let index = *indices.entry(key).or_insert_with(|| {
            cells.push(Cell::default());
            cells.len() as u32 - 1
        });
        let cell = &mut cells[index as usize];
        cell.count += 1;
        cell.sums[0] += i64::from(probability);
        cell.sums[1] += i64::from(backoff);
        index
    });
    let cell_of = cell_of.collect();
    (cells, cell_of)
}
