//! Chooses a codebook of (probability, back-off) pairs.
//!
//! One code for both values is far more precise than a few bits for each, because most n-grams share
//! a handful of back-off weights.

use std::collections::BinaryHeap;
use std::ops::Range;

use dunnock_core::lm::layout::{FRACTION_BITS, Value};
use hashbrown::HashMap;

/// Values closer than 1/256 of a natural logarithm are not told apart.
const CELL_BITS: u32 = FRACTION_BITS - 8;

/// The values that fall in one square of a fine grid.
#[derive(Clone, Copy, Default)]
struct Cell {
    count: u32,
    sums: [i64; 2],
}

#[derive(Clone, Copy)]
struct Point {
    cell: u32,
    position: [f32; 2],
    weight: f32,
}

/// A codebook of at most `size` values after the zero one, and each n-gram's index into it.
/// A zero back-off stays zero and no other becomes zero.
pub fn quantise(values: impl ExactSizeIterator<Item = Value>, size: usize) -> (Vec<Value>, Vec<u16>) {
    let (cells, cell_of) = fill_cells(values);
    // The root of the count gives rare values, which the commonest contexts have, codes of their own.
    let point = |(index, cell): (usize, &Cell)| Point {
        cell: index as u32,
        position: cell.sums.map(|sum| (sum as f64 / f64::from(cell.count)) as f32),
        weight: (cell.count as f32).sqrt(),
    };
    let mut points: Vec<Point> = cells.iter().enumerate().map(point).collect();
    let (mut codebook, mut code_of) = (vec![Value::default()], vec![0; cells.len()]);
    for cluster in clusters(&mut points, size) {
        let members = || points[cluster.clone()].iter().map(|point| cells[point.cell as usize]);
        let count: i64 = members().map(|cell| i64::from(cell.count)).sum();
        let mean = |axis: usize| (members().map(|cell| cell.sums[axis]).sum::<i64>() / count) as i32;
        let is_context = members().any(|cell| cell.sums[1] != 0);
        points[cluster.clone()].iter().for_each(|point| code_of[point.cell as usize] = codebook.len() as u16);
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

/// Splits the cluster with the largest squared error at its mean, until there are `size`.
fn clusters(points: &mut [Point], size: usize) -> Vec<Range<usize>> {
    let plain = partition(points, |point| point.position[1] == 0.0);
    let mut queue = BinaryHeap::new();
    let mut pending = [0..plain, plain..points.len()];
    loop {
        for range in pending.into_iter().filter(|range| !range.is_empty()) {
            let (error, axis, mean) = widest_axis(&points[range.clone()]);
            queue.push((error.to_bits(), range.start, range.end, axis, mean.to_bits()));
        }
        if queue.len() >= size || queue.peek().is_none_or(|worst| worst.0 == 0) {
            return queue.into_sorted_vec().into_iter().map(|cluster| cluster.1..cluster.2).collect();
        }
        let (_, start, end, axis, mean) = queue.pop().expect("just seen");
        let below = partition(&mut points[start..end], |point| {
            f64::from(point.position[axis]) < f64::from_bits(mean)
        });
        let middle = start + below.clamp(1, end - start - 1);
        pending = [start..middle, middle..end];
    }
}

/// The squared error along the axis where it is greatest, that axis, and the mean there.
fn widest_axis(points: &[Point]) -> (f64, usize, f64) {
    let sum = |term: &dyn Fn(&Point) -> f64| {
        points.iter().map(|point| f64::from(point.weight) * term(point)).sum::<f64>()
    };
    let weight = sum(&|_| 1.0);
    let [first, second] = [0, 1].map(|axis| {
        let mean = sum(&|point| point.position[axis].into()) / weight;
        let error = sum(&|point| (f64::from(point.position[axis]) - mean).powi(2));
        (if points.len() > 1 { error } else { 0.0 }, axis, mean)
    });
    if first.0 >= second.0 { first } else { second }
}

/// Moves the points that pass `test` to the front, and counts them.
fn partition(points: &mut [Point], test: impl Fn(&Point) -> bool) -> usize {
    let mut count = 0;
    for index in 0..points.len() {
        let passes = test(&points[index]);
        points.swap(count, index);
        count += usize::from(passes);
    }
    count
}
