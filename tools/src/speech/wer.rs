//! Word error rate.

use std::ops::AddAssign;

/// The edits that turn a reference into a hypothesis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WordErrors {
    /// The words of the reference.
    pub words: usize,
    /// Words that were replaced.
    pub substitutions: usize,
    /// Words that were left out.
    pub deletions: usize,
    /// Words that were added.
    pub insertions: usize,
}

impl WordErrors {
    /// The fewest edits between two lists of words. Of equally few, those with the fewest substitutions.
    pub fn between<T: PartialEq>(reference: &[T], hypothesis: &[T]) -> Self {
        // A cell holds edits in its high half and substitutions in its low one.
        const EDIT: u64 = 1 << 32;
        let mut row: Vec<u64> = (0..=hypothesis.len() as u64).map(|count| count * EDIT).collect();
        for expected in reference {
            let mut diagonal = row[0];
            row[0] += EDIT;
            for (index, found) in hypothesis.iter().enumerate() {
                let paired = diagonal + if expected == found { 0 } else { EDIT + 1 };
                diagonal = row[index + 1];
                row[index + 1] = paired.min(diagonal.min(row[index]) + EDIT);
            }
        }
        let (edits, substitutions) =
            ((row[hypothesis.len()] / EDIT) as usize, (row[hypothesis.len()] % EDIT) as usize);
        let deletions = (edits - substitutions + reference.len() - hypothesis.len()) / 2;
        Self {
            words: reference.len(),
            substitutions,
            deletions,
            insertions: edits - substitutions - deletions,
        }
    }

    /// Edits for each hundred words of the reference.
    pub fn percent(&self) -> f64 {
        100.0 * (self.substitutions + self.deletions + self.insertions) as f64 / self.words.max(1) as f64
    }
}

impl AddAssign for WordErrors {
    fn add_assign(&mut self, other: Self) {
        self.words += other.words;
        self.substitutions += other.substitutions;
        self.deletions += other.deletions;
        self.insertions += other.insertions;
    }
}

/// The words of a text in lower case, split at hyphens too, and without sentence punctuation.
pub fn normalize(text: &str) -> Vec<String> {
    let text =
        text.to_lowercase().replace(['.', ',', ';', ':', '!', '?', '"', '“', '”'], "").replace('’', "'");
    text.replace(['-', '–', '—'], " ").split_whitespace().map(String::from).collect()
}
