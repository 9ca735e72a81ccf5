//! Sorting, in little code where there is little flash.

/// Sorts in place. Give keys that differ, so that the order is the same on every target.
#[inline]
pub fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    // The standard sort takes over 4 KB for each type.
    if cfg!(target_os = "none") { heap_sort(items, key) } else { items.sort_unstable_by_key(key) }
}

/// What [`sort_by_key`] does on bare metal.
pub fn heap_sort<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    let count = items.len();
    // The first rounds build the heap, and the rest each move its top to the end.
    for round in (0..count + count / 2).rev() {
        if round < count {
            items.swap(0, round);
        }
        let (mut parent, heap) = (round.saturating_sub(count), &mut items[..round.min(count)]);
        while let Some(left) = heap.get(2 * parent + 1) {
            let child = 2 * parent
                + 1
                + usize::from(heap.get(2 * parent + 2).is_some_and(|right| key(left) < key(right)));
            if key(&heap[parent]) >= key(&heap[child]) {
                break;
            }
            heap.swap(parent, child);
            parent = child;
        }
    }
}
