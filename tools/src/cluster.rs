//! Divides points into clusters, for codebooks.

use std::collections::BinaryHeap;
use std::ops::Range;

/// Something to be represented by the mean of its cluster.
#[derive(Clone, Copy)]
pub struct Point<const D: usize> {
    /// The caller's name for it.
    pub id: u32,
    /// Where it is.
    pub position: [f32; D],
    /// How much its error counts.
    pub weight: f32,
}

/// Reorders `points` into at most `size` runs, by splitting the one with the largest squared error at its
/// mean. The first `apart` points never share a run with the others.
pub fn clusters<const D: usize>(points: &mut [Point<D>], apart: usize, size: usize) -> Vec<Range<usize>> {
    let mut queue = BinaryHeap::new();
    let mut pending = [0..apart, apart..points.len()];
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

/// The weighted mean of a term over some points.
pub fn mean<const D: usize>(points: &[Point<D>], term: impl Fn(&Point<D>) -> f64) -> f64 {
    points.iter().map(|point| f64::from(point.weight) * term(point)).sum::<f64>() / total_weight(points)
}

fn total_weight<const D: usize>(points: &[Point<D>]) -> f64 {
    points.iter().map(|point| f64::from(point.weight)).sum()
}

/// The squared error along the axis where it is greatest, that axis, and the mean there.
fn widest_axis<const D: usize>(points: &[Point<D>]) -> (f64, usize, f64) {
    let weight = if points.len() > 1 { total_weight(points) } else { 0.0 };
    let spread = |axis: usize| {
        let centre = mean(points, |point| point.position[axis].into());
        (weight * mean(points, |point| (f64::from(point.position[axis]) - centre).powi(2)), axis, centre)
    };
    (0..D).map(spread).max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is an axis")
}

/// Moves the points that pass `test` to the front, and counts them.
pub fn partition<const D: usize>(points: &mut [Point<D>], test: impl Fn(&Point<D>) -> bool) -> usize {
    let mut count = 0;
    for index in 0..points.len() {
        let passes = test(&points[index]);
        points.swap(count, index);
        count += usize::from(passes);
    }
    count
}
