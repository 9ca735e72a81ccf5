//! Sorting by small keys.

/// More items than this are first dealt into so many runs of keys. Writing to few places at a time spares the
/// cache, and above all a file that stands in for memory.
const FEW_ITEMS: usize = 1 << 20;
const RUNS: usize = 128;

/// Sorts items by a key below `keys`, keeping the order of equal ones, in two passes over `items()`.
/// Gives where each key's items start, with one more entry for the end, and the items.
pub fn group_by_key<T: Copy + Default, I: Iterator<Item = T>>(
    keys: usize,
    items: impl Fn() -> I,
    key: impl Fn(&T) -> usize,
) -> (Vec<u32>, Vec<T>) {
    let mut starts = vec![0u32; keys + 1];
    items().for_each(|item| starts[key(&item) + 1] += 1);
    for index in 1..starts.len() {
        starts[index] += starts[index - 1];
    }
    let mut sorted = vec![T::default(); starts[keys] as usize];
    let width = if sorted.len() > FEW_ITEMS { keys.div_ceil(RUNS).next_power_of_two() } else { 1 };
    let shift = width.ilog2();
    deal(items(), starts.iter().copied().step_by(width).collect(), &mut sorted, |item| key(item) >> shift);
    for first in (0..keys).step_by(width).filter(|_| width > 1) {
        let starts = &starts[first..=keys.min(first + width)];
        let run = sorted[starts[0] as usize..starts[starts.len() - 1] as usize].to_vec();
        deal(run.into_iter(), starts.to_vec(), &mut sorted, |item| key(item) - first);
    }
    (starts, sorted)
}

/// Puts each item at the `next` place of its key.
fn deal<T>(items: impl Iterator<Item = T>, mut next: Vec<u32>, places: &mut [T], key: impl Fn(&T) -> usize) {
    items.for_each(|item| {
        let next = &mut next[key(&item)];
        places[*next as usize] = item;
        *next += 1;
    });
}

/// Calls `work(group, its items)` for each group that `starts` marks in `items`, on all threads.
pub fn for_each_group<T: Send>(starts: &[u32], items: &mut [T], work: &(impl Fn(usize, &mut [T]) + Sync)) {
    split_groups(0, starts, items, work);
}

fn split_groups<T: Send>(
    first: usize,
    starts: &[u32],
    items: &mut [T],
    work: &(impl Fn(usize, &mut [T]) + Sync),
) {
    const ITEMS_PER_TASK: usize = 1 << 14;
    let offset = |group: usize| (starts[group] - starts[0]) as usize;
    if starts.len() <= 2 || items.len() <= ITEMS_PER_TASK {
        return (0..starts.len() - 1)
            .for_each(|group| work(first + group, &mut items[offset(group)..offset(group + 1)]));
    }
    let middle = starts.len() / 2;
    let (left, right) = items.split_at_mut(offset(middle));
    rayon::join(
        || split_groups(first, &starts[..=middle], left, work),
        || split_groups(first + middle, &starts[middle..], right, work),
    );
}
