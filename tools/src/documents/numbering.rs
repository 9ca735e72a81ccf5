//! Numbering, which unrelated documents share as readily as translations do.

use hashbrown::HashMap;

use crate::io::Lines;

/// A heading such as Section 4 has at most so many words, and at least so many lines have the same ones.
const HEADING_WORDS: usize = 2;
const LEAST_HEADINGS: usize = 3;

/// The sentences that say something, with their places and without their numbering.
pub fn unnumbered(sentences: &Lines) -> impl Iterator<Item = (usize, String)> {
    let mut headings = HashMap::new();
    sentences.iter().filter_map(heading).for_each(|words| *headings.entry(words).or_insert(0) += 1);
    let mut earlier = Vec::new();
    sentences.iter().enumerate().filter_map(move |(place, sentence)| {
        let text = &sentence[sentence.find(char::is_alphabetic)?..];
        let is_heading = heading(sentence).is_some_and(|words| headings[&words] >= LEAST_HEADINGS);
        let is_labelled = sentence[..sentence.len() - text.len()].contains(char::is_numeric);
        let text = without_counters(if is_labelled { text } else { sentence }, &mut earlier);
        (!is_heading).then_some((place, text))
    })
}

/// The words of a line that has a number and little else.
fn heading(line: &str) -> Option<Vec<&str>> {
    let words = line.split(|next: char| !next.is_alphabetic()).filter(|word| !word.is_empty());
    let words = line.contains(char::is_numeric).then(|| words.take(HEADING_WORDS + 1).collect::<Vec<_>>());
    words.filter(|words| words.len() <= HEADING_WORDS)
}

/// Leaves out each number that counts on from one of `earlier`, those of the last sentence that had any.
fn without_counters(text: &str, earlier: &mut Vec<u64>) -> String {
    let (mut kept, mut numbers) = (String::with_capacity(text.len()), Vec::new());
    for piece in text.split_inclusive(|next: char| !next.is_alphanumeric()) {
        let number = piece.trim_end_matches(|last: char| !last.is_alphanumeric()).parse::<u64>().ok();
        numbers.extend(number);
        if number.is_none_or(|number| earlier.binary_search(&number.wrapping_sub(1)).is_err()) {
            kept.push_str(piece);
        }
    }
    if !numbers.is_empty() {
        numbers.sort_unstable();
        *earlier = numbers;
    }
    kept
}
