//! Splits a word that a model lacks into words that it has.

/// Longer words are left alone, which bounds the work.
const MAX_BYTES: usize = 64;
/// Shorter parts are more often chance than words.
const MIN_PART: usize = 3;
const MIN_WORD: usize = 7;
/// What Germanic languages put between the parts.
const LINKS: [&str; 4] = ["", "s", "n", "es"];

/// The bytes of each part.
pub type Parts = heapless::Vec<(usize, usize), 3>;

/// The best way to make `word` of two known words, or failing that of three. `rank` gives a known word's
/// place by frequency, and the best split is the one whose rarest part is commonest.
pub fn split_compound(word: &str, rank: &dyn Fn(&str) -> Option<u32>) -> Option<Parts> {
    if !(MIN_WORD..=MAX_BYTES).contains(&word.len()) {
        return None;
    }
    [2, 3].into_iter().find_map(|parts| best_split(word, parts, rank)).map(|best| best.1)
}

fn best_split(word: &str, parts: usize, rank: &dyn Fn(&str) -> Option<u32>) -> Option<(u32, Parts)> {
    let known = |part: &str| part.chars().nth(MIN_PART - 1).and_then(|_| rank(part));
    if parts == 1 {
        return Some((known(word)?, Parts::from_slice(&[(0, word.len())]).ok()?));
    }
    let mut best: Option<(u32, Parts)> = None;
    for (front, head) in (MIN_PART..word.len()).filter_map(|middle| word.split_at_checked(middle)) {
        // A last part of three letters is too often an ending.
        let Some(head_rank) = known(head).filter(|_| head.len() > MIN_PART || front.len() > MIN_PART + 1) else { continue };
        for (rarest, mut split) in LINKS.iter().filter_map(|link| best_split(front.strip_suffix(link)?, parts - 1, rank)) {
            if best.as_ref().is_none_or(|best| rarest.max(head_rank) < best.0) && split.push((front.len(), word.len())).is_ok() {
                best = Some((rarest.max(head_rank), split));
            }
        }
    }
    best
}
