//! What each run of untranslated words is expected to add to a translation's score.
//!
//! A run's neighbours are translated already, so the search must jump to its first word and on from its
//! last. Counting the reordering scores of those jumps now lets a narrow margin find what a wide one does.

use super::Config;
use super::choices::Choices;
use crate::Score;
use crate::workspace::Arena;

pub struct Futures<'w, S> {
    /// By start, then by end.
    runs: &'w mut [S],
    /// What it costs to jump to each word, and to jump on from the word before each.
    arrivals: &'w mut [S],
    departures: &'w mut [S],
    /// The number of source words.
    pub length: usize,
}

impl<'w, S: Score> Futures<'w, S> {
    pub fn new(arena: &mut Arena<'w>, config: &Config) -> Self {
        let width = config.piece_words + 1;
        let (runs, arrivals) = (arena.take(width * width, S::ZERO), arena.take(width, S::ZERO));
        Self { runs, arrivals, departures: arena.take(width, S::ZERO), length: 0 }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn run(&self, start: usize, end: usize) -> S {
        self.runs[start * (self.length + 1) + end]
    }

    /// The part of a run's estimate that it is spared if the search goes straight on to `start`.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn arrival(&self, start: usize) -> S {
        self.arrivals[start]
    }

    /// The part that it is spared if the search goes straight on from `end`.
    #[cfg(feature = "translate-extras")]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn departure(&self, end: usize) -> S {
        self.departures[end]
    }

    /// Estimates every run within the first `length` words.
    pub fn estimate(&mut self, choices: &Choices<S>, length: usize) {
        self.length = length;
        let width = length + 1;
        let spans_from = |start: usize| choices.spans_from(start).filter(|span| span.0 <= length);
        self.runs[length * width + length] = S::ZERO;
        for start in (0..length).rev() {
            let (rows, later) = self.runs.split_at_mut((start + 1) * width);
            let row = &mut rows[start * width..];
            row[start..].fill(S::IMPOSSIBLE);
            row[start] = S::ZERO;
            for (end, span) in spans_from(start) {
                let rests = &later[(end - start - 1) * width..][end..width];
                row[end..]
                    .iter_mut()
                    .zip(rests)
                    .for_each(|(run, &rest)| *run = run.higher(span.in_order.plus(rest)));
            }
        }
        self.arrivals.fill(S::IMPOSSIBLE);
        self.departures.fill(S::IMPOSSIBLE);
        for start in 0..length {
            for (end, span) in spans_from(start) {
                let arrival = span.jumped_to.plus(self.run(end, length)).minus(self.run(start, length));
                let departure = span.jumped_from.plus(self.run(0, start)).minus(self.run(0, end));
                self.arrivals[start] = self.arrivals[start].higher(arrival);
                self.departures[end] = self.departures[end].higher(departure);
            }
        }
        self.departures[length] = S::ZERO;
        for start in 0..length {
            let (row, arrival) = (&mut self.runs[start * width..][start + 1..width], self.arrivals[start]);
            row.iter_mut()
                .zip(&self.departures[start + 1..])
                .for_each(|(run, &departure)| *run = run.plus(arrival).plus(departure));
        }
    }
}
