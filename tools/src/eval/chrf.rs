//! chrF (Popović, 2015): character n-grams to length 6, with recall counting twice as much as precision.

use super::{Metric, Ngrams, clipped_matches};

const ORDERS: usize = 6;
const BETA_SQUARED: f64 = 4.0;

/// The metric's settings.
#[derive(Clone, Copy, Default)]
pub struct Chrf {
    /// Ignore case.
    pub lowercase: bool,
}

impl Chrf {
    fn characters(&self, text: &str) -> Vec<char> {
        let text = if self.lowercase { text.to_lowercase() } else { text.to_owned() };
        text.chars().filter(|character| !character.is_whitespace()).collect()
    }
}

impl Metric for Chrf {
    /// For each order the n-grams found, wanted and matched, against the reference that scores best.
    fn statistics(&self, hypothesis: &str, references: &[&str]) -> Vec<f64> {
        let found = self.characters(hypothesis);
        let against = |reference: &&str| {
            let wanted = self.characters(reference);
            let order = |length: usize| {
                let allowed = Ngrams::new(&wanted, length);
                let counted = if allowed.0.is_empty() { 0 } else { found.windows(length).len() };
                [counted, allowed.0.len(), clipped_matches(&found, length, |ngram| allowed.count(ngram))]
                    .map(|count| count as f64)
            };
            (1..=ORDERS).flat_map(order).collect::<Vec<f64>>()
        };
        references
            .iter()
            .rev()
            .map(against)
            .max_by(|a, b| self.score(a).total_cmp(&self.score(b)))
            .unwrap_or_default()
    }

    fn score(&self, statistics: &[f64]) -> f64 {
        let orders = || statistics.chunks_exact(3).filter(|order| order[0] > 0.0 && order[1] > 0.0);
        let [precision, recall] = [0, 1].map(|whole| {
            orders().map(|order| order[2] / order[whole]).sum::<f64>() / orders().count() as f64
        });
        if precision + recall > 0.0 {
            100.0 * (1.0 + BETA_SQUARED) * precision * recall / (BETA_SQUARED * precision + recall)
        } else {
            0.0
        }
    }
}
