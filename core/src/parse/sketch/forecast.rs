//! Decides whether to sketch, from how full the last whole chart was.
//!
//! A sketch costs the same whatever exists, so it pays only where charts are full, and no grammar shows that cheaply.
//! The choice changes no result. Work is counted in about a nanosecond of a desktop processor.

use core::ops::RangeInclusive;

use super::Sketch;
use crate::parse::Grammar;
use crate::parse::chart::Index;
use crate::parse::waiting::Waiting;
use crate::parse::words;

/// A shorter sentence does not repay the plan, and a longer one is rounded too coarsely.
const LENGTHS: RangeInclusive<usize> = 7..=80;
/// With fewer binary rules, the whole chart is as quick.
const FEWEST_RULES: usize = 1500;
/// Unless one binary rule in this many waits at a usual start, the whole chart is quicker than the plan.
const RAREST_WAITING: usize = 30;
/// How many sketches may follow a whole chart, before another measures again.
const RUN: i8 = 100;
/// How many whole charts follow a wasted sketch.
const PAUSE: i8 = 6;

#[derive(Default)]
pub(in crate::parse) struct Forecast {
    /// The mean number of rules that waited at a start.
    waiting: usize,
    /// How many more sketches to make or, below zero, whole charts.
    turns: i8,
}

impl Forecast {
    /// The work of a whole chart, if a sketch may take less.
    pub fn work_to_beat(&self, grammar: &Grammar, words: usize) -> Option<u64> {
        let rules = grammar.by_left.values;
        let is_full = rules.len() >= FEWEST_RULES && self.waiting >= rules.len() / RAREST_WAITING;
        // Without weights all trees tie.
        let is_weighted = || rules.iter().step_by(rules.len() / 16).any(|rule| rule.score.0 < 0);
        (self.turns > 0 && LENGTHS.contains(&words) && is_full && is_weighted())
            .then(|| self.waiting as u64 * (words * (30 + 3 * words) / 2) as u64)
    }

    /// Takes note of a search, whose chart is whole unless a sketch was used.
    pub fn learn(&mut self, sketch: Sketch, index: &Index) {
        self.turns = match sketch {
            _ if !LENGTHS.contains(&index.length) => return,
            Sketch::Used => return self.turns -= 1,
            Sketch::Wasted => -PAUSE,
            _ if self.turns < 0 => self.turns + 1,
            _ => RUN,
        };
        let lists = index.starts.iter().take(index.length).map(|start| start.end - start.waiting);
        self.waiting = lists.sum::<usize>() / words::<Waiting>(index.length);
    }
}
