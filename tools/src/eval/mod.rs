//! Metrics of translation and of alignment.

pub mod aer;
pub mod bleu;
pub mod bootstrap;
pub mod chrf;
pub mod meteor;
pub mod ter;

use rayon::prelude::*;

use crate::io::Lines;

/// A metric whose statistics add up over the sentences of a corpus.
pub trait Metric: Sync {
    /// The statistics of one sentence.
    fn statistics(&self, hypothesis: &str, references: &[&str]) -> Vec<f64>;

    /// The score, out of 100, of the sum of sentences' statistics.
    fn score(&self, statistics: &[f64]) -> f64;

    /// The statistics of each line. Every file of `references` has a line for each hypothesis.
    fn by_sentence(&self, hypotheses: &Lines, references: &[Lines]) -> Vec<Vec<f64>> {
        let sentence = |line| {
            self.statistics(
                hypotheses.get(line),
                &references.iter().map(|file| file.get(line)).collect::<Vec<_>>(),
            )
        };
        (0..hypotheses.len()).into_par_iter().map(sentence).collect()
    }

    /// The score of the sum of some sentences' statistics.
    fn total(&self, sentences: &[Vec<f64>]) -> f64 {
        let mut sums = self.statistics("", &[""]);
        sums.fill(0.0);
        sentences
            .iter()
            .for_each(|sentence| sums.iter_mut().zip(sentence).for_each(|(sum, value)| *sum += value));
        self.score(&sums)
    }
}

/// How many of the n-grams of `found` are matched in `allowed`, which gives how often each may count.
fn clipped_matches<T: Ord>(found: &[T], length: usize, allowed: impl Fn(&[T]) -> usize) -> usize {
    let mut ngrams: Vec<&[T]> = found.windows(length).collect();
    ngrams.sort_unstable();
    ngrams.chunk_by(|a, b| a == b).map(|same| same.len().min(allowed(same[0]))).sum()
}

/// The sorted n-grams of a sequence, in which one can be counted quickly.
struct Ngrams<'t, T>(Vec<&'t [T]>);

impl<'t, T: Ord> Ngrams<'t, T> {
    fn new(items: &'t [T], length: usize) -> Self {
        let mut ngrams: Vec<&[T]> = items.windows(length).collect();
        ngrams.sort_unstable();
        Self(ngrams)
    }

    fn count(&self, ngram: &[T]) -> usize {
        self.0.partition_point(|&other| other <= ngram) - self.0.partition_point(|&other| other < ngram)
    }
}
