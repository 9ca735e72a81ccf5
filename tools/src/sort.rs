//! Sorting by small keys.

/// Sorts items by a key below `keys`, keeping the order of equal ones, in two passes over `items()`.
/// Gives where each key's items start, with one more entry for the end, and the items.
pub fn group_by_key<T: Copy + Default, I: Iterator<Item = T>>(
    keys: usize,
    items: impl Fn() -> I,
    key: impl Fn(&T) -> usize,
) -> (Vec<u32>, Vec<T>) {
    let mut starts = vec![0u32; keys + 2];
    items().for_each(|item| starts[key(&item) + 2] += 1);
    for index in 2..starts.len() {
        starts[index] += starts[index - 1];
    }
    let mut sorted = vec![T::default(); starts[keys + 1] as usize];
    items().for_each(|item| {
        let next = &mut starts[key(&item) + 1];
        sorted[*next as usize] = item;
        *next += 1;
    });
    starts.pop();
    (starts, sorted)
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
