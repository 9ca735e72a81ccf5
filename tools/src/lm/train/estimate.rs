//! From counts to smoothed probabilities.

use dunnock_core::lm::BEGIN;
use rayon::prelude::*;

use super::count::Counted;
use crate::lm::Order;

/// What is taken from a count of 0, 1, 2, and 3 or more, when the corpus is too small to tell.
const FALLBACK_DISCOUNTS: [f32; 4] = [0.0, 0.5, 1.0, 1.5];

/// Fills in the last of `orders`, and the back-off weights of the one before, as plain probabilities.
/// An n-gram that is not `kept` gives all its mass to backing off. An empty `kept` keeps them all.
pub fn add_order(orders: &mut [Order], counted: Counted, longer: Option<&Counted>, kept: &[bool]) {
    let (order, below) = orders.split_last_mut().expect("there is an order to fill");
    let mut counts = adjusted_counts(&counted, longer);
    let mut probabilities: Vec<f32> = match below.last() {
        Some(below) => {
            counted.suffixes.par_iter().map(|&suffix| below.probabilities[suffix as usize]).collect()
        }
        None => {
            counts[BEGIN as usize] = 0;
            vec![1.0 / (counts.len() - 1) as f32; counts.len()]
        }
    };
    let discounts = discounts(&counts);
    let discount = |index: usize| match kept.get(index) {
        Some(false) => counts[index] as f32,
        _ => discounts[counts[index].min(3) as usize],
    };
    *order = Order { starts: counted.starts, words: counted.words, ..Order::default() };
    let mut backoffs = Vec::with_capacity(order.starts.len());
    for (_, family) in order.families() {
        let total = counts[family.clone()].iter().sum::<u32>() as f32;
        let spare = family.clone().map(|index| f64::from(discount(index))).sum::<f64>() as f32;
        let backoff = if family.is_empty() { 1.0 } else { spare / total };
        for index in family {
            probabilities[index] =
                (counts[index] as f32 - discount(index)) / total + backoff * probabilities[index];
        }
        backoffs.push(backoff);
    }
    order.probabilities = probabilities;
    if let Some(below) = below.last_mut() {
        below.backoffs = backoffs;
    }
}

/// Below the highest order, an n-gram counts once for each word that it follows, unless nothing can
/// come before it.
fn adjusted_counts(counted: &Counted, longer: Option<&Counted>) -> Vec<u32> {
    let Some(longer) = longer else { return counted.counts().collect() };
    let mut counts = vec![0; counted.words.len()];
    longer.suffixes.iter().for_each(|&suffix| counts[suffix as usize] += 1);
    let initial = counted.initial.clone();
    counts[initial.clone()]
        .iter_mut()
        .zip(counted.counts().skip(initial.start))
        .for_each(|(count, raw)| *count = raw);
    counts
}

/// The discounts of modified Kneser-Ney for a count of 0, 1, 2, and 3 or more.
pub fn discounts(counts: &[u32]) -> [f32; 4] {
    let with_count =
        [0, 1, 2, 3, 4].map(|wanted| counts.iter().filter(|&&count| count == wanted).count() as f32);
    let ratio = with_count[1] / (with_count[1] + 2.0 * with_count[2]);
    let discount =
        |count: usize| count as f32 - (count + 1) as f32 * ratio * with_count[count + 1] / with_count[count];
    let discounts = [0.0, discount(1), discount(2), discount(3)];
    let usable = (1..4).all(|count| discounts[count] > 0.0 && discounts[count] <= count as f32);
    if usable { discounts } else { FALLBACK_DISCOUNTS }
}
