//! Alignment error rate (Och and Ney, 2003).

use anyhow::{Context, Result};
use hashbrown::HashMap;

/// Counts of links over a corpus.
#[derive(Clone, Copy, Default)]
pub struct AlignmentErrors {
    found: usize,
    sure: usize,
    found_sure: usize,
    found_possible: usize,
}

/// The links of a line, each with whether it is sure. `i-j` is sure, and `i?j` or `ipj` is only possible.
pub fn parse_links(line: &str) -> Result<HashMap<(u32, u32), bool>> {
    let mut links = HashMap::new();
    for word in line.split_whitespace() {
        let places = word
            .split_once(['-', '?', 'p'])
            .and_then(|(source, target)| source.parse().ok().zip(target.parse().ok()));
        *links
            .entry(places.with_context(|| format!("expected a link such as 0-1, found {word:?}"))?)
            .or_default() |= word.contains('-');
    }
    Ok(links)
}

impl AlignmentErrors {
    /// Counts one sentence pair.
    pub fn add(&mut self, gold: &HashMap<(u32, u32), bool>, found: &HashMap<(u32, u32), bool>) {
        self.found += found.len();
        self.sure += gold.values().filter(|&&sure| sure).count();
        self.found_sure += found.keys().filter(|&link| gold.get(link) == Some(&true)).count();
        self.found_possible += found.keys().filter(|&link| gold.contains_key(link)).count();
    }

    /// The error rate, the precision and the recall, out of 100.
    pub fn rates(&self) -> [f64; 3] {
        let percent =
            |part: usize, whole: usize| if whole == 0 { 100.0 } else { 100.0 * part as f64 / whole as f64 };
        let right = percent(self.found_sure + self.found_possible, self.found + self.sure);
        [100.0 - right, percent(self.found_possible, self.found), percent(self.found_sure, self.sure)]
    }
}
