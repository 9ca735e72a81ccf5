//! Confusion networks: several translations of one sentence, aligned word by word.

use crate::eval::ter;

/// What a translation has in a slot where it has no word.
pub const NOTHING: u32 = u32::MAX;
/// What a system with no translation has in every slot. It is no vote for [`NOTHING`].
pub const ABSENT: u32 = u32::MAX - 2;

/// What it costs to put a word among other words, to leave a slot empty or to open one, and to leave
/// empty one that another translation does.
const DIFFERENT: u32 = 10;
const GAP: u32 = 10;
const SHARED_GAP: u32 = 1;

/// For each slot, each system's word. The words are in the order of system `backbone`.
///
/// Each other translation has its blocks shifted as for the edit rate, and is then aligned with all that
/// came before it (Rosti et al., 2008).
pub fn network(translations: &[Vec<u32>], backbone: usize) -> Vec<Vec<u32>> {
    let systems = translations.len();
    let empty: Vec<u32> =
        translations.iter().map(|words| if words.is_empty() { ABSENT } else { NOTHING }).collect();
    let (mut slots, mut done) = (Vec::new(), Vec::new());
    for system in (0..systems)
        .map(|offset| (backbone + offset) % systems)
        .filter(|&system| !translations[system].is_empty())
    {
        let words = ter::rearranged(translations[system].clone(), &translations[backbone]).0;
        let mut old = std::mem::take(&mut slots).into_iter();
        for (takes_slot, word) in align(old.as_slice(), &done, &words) {
            let mut slot = if takes_slot { old.next() } else { None }.unwrap_or_else(|| empty.clone());
            slot[system] = word;
            slots.push(slot);
        }
        done.push(system);
    }
    slots
}

/// The cheapest steps through the slots and the words: whether each takes a slot, and its word if any.
fn align(slots: &[Vec<u32>], done: &[usize], words: &[u32]) -> Vec<(bool, u32)> {
    let has = |slot: usize, word: u32| done.iter().any(|&system| slots[slot][system] == word);
    let width = words.len() + 1;
    let mut table = vec![(0, [0, 0]); (slots.len() + 1) * width];
    for cell in 1..table.len() {
        let (slot, word) = (cell / width, cell % width);
        let cost = |step: [usize; 2]| match step {
            [1, 1] => DIFFERENT * u32::from(!has(slot - 1, words[word - 1])),
            [1, 0] if has(slot - 1, NOTHING) => SHARED_GAP,
            _ => GAP,
        };
        let steps = [[1, 1], [1, 0], [0, 1]].into_iter().filter(|step| step[0] <= slot && step[1] <= word);
        let best = steps
            .map(|step| (table[cell - step[0] * width - step[1]].0 + cost(step), step))
            .min_by_key(|way| way.0);
        table[cell] = best.expect("every cell but the first has a way in");
    }
    let (mut steps, mut cell) = (Vec::new(), table.len() - 1);
    while cell > 0 {
        let step = table[cell].1;
        cell -= step[0] * width + step[1];
        steps.push((step[0] == 1, if step[1] == 1 { words[cell % width] } else { NOTHING }));
    }
    steps.reverse();
    steps
}
