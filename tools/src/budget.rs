//! Finds how much of a model fits a size in bytes.

use anyhow::{Result, ensure};

use crate::io::progress_bar;
use crate::pack::Packer;

/// A model this close to the budget is as good as any.
const TOLERANCE: f64 = 0.005;
const MAX_TRIES: usize = 12;

/// The largest `n`, with its model, that fits in `budget` bytes, where `pack(n)` keeps the best `n` of `items` things,
/// each of which takes roughly `item_bytes`. If nothing fits, the error names the smallest size that works.
pub fn largest_within(
    budget: usize,
    items: usize,
    item_bytes: f64,
    mut pack: impl FnMut(usize) -> Result<Packer>,
) -> Result<(usize, Packer)> {
    let progress = progress_bar("fitting the size", None);
    let mut best = pack(0)?;
    let smallest = best.size();
    ensure!(
        smallest <= budget,
        "a size of {budget} bytes is too small; the smallest that works is {smallest} bytes"
    );
    // `fitting` items are known to fit, and `too_many` known not to.
    let (mut fitting, mut too_many) = (0, items + 1);
    let (mut last, mut slope) = ((0.0, smallest as f64), item_bytes);
    let target = budget as f64 * (1.0 - TOLERANCE / 2.0);
    for _ in progress.wrap_iter(0..MAX_TRIES) {
        if too_many - fitting <= 1 || best.size() as f64 >= budget as f64 * (1.0 - TOLERANCE) {
            break;
        }
        let guess = ((last.0 + (target - last.1) / slope) as usize).min(items);
        let count = if guess > fitting && guess < too_many { guess } else { fitting.midpoint(too_many) };
        let packed = pack(count)?;
        let point = (count as f64, packed.size() as f64);
        slope = ((point.1 - last.1) / (point.0 - last.0)).max(item_bytes / 16.0);
        last = point;
        if packed.size() <= budget { (fitting, best) = (count, packed) } else { too_many = count }
    }
    Ok((fitting, best))
}
