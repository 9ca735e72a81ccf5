//! The best path, for a whole sequence or for a stream.

use super::max_plus::{advance, chosen, keyed, rebase_rows, trace};
use super::model::weigh;
use super::{Hmm, LogScore, Observations};
use crate::score::Total;
use crate::workspace::{self, Arena, Memory};
use crate::{Error, Result};

/// Stands in a path at the steps that were undecided when the last possible path ended.
pub const NO_STATE: u32 = u32::MAX;

/// The window of the C API unless it is told otherwise.
pub const DEFAULT_WINDOW: usize = 128;

/// Scores are made and used this many at a time, which keeps them in the nearest cache.
pub(super) const BLOCK_SCORES: usize = 4096;

/// How a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BestPath {
    /// The number of states that the call wrote.
    pub steps: usize,
    /// The log probability of the whole path with its observations, or `None` if no path is possible.
    pub score: Option<Total>,
    /// How often a full window forced a choice between live paths. If never, the path is the best one.
    pub forced: u32,
}

/// A Viterbi decoder that remembers a window of steps.
///
/// A sequence that fits the window is decoded exactly. In a longer one, a full window decides its older
/// half and drops the paths that disagree, so the result is always a path of the model, and does not
/// depend on how the input was cut into pieces.
pub struct Viterbi<'a, S: LogScore> {
    hmm: Hmm<'a, S>,
    window: usize,
    rows: &'a mut [S],
    scratch: &'a mut [S],
    /// For each live state, where its path was at the step being looked at.
    ancestors: &'a mut [u32],
    parents: &'a mut [u32],
    held: usize,
    offset: S::Sum,
    forced: u32,
}

impl<'a, S: LogScore> Viterbi<'a, S> {
    fn layout(hmm: &Hmm<'a, S>, window: usize, arena: &mut Arena<'a>) -> Self {
        let window = window.max(2);
        Self {
            hmm: *hmm,
            window,
            rows: arena.take(window.saturating_mul(hmm.stride()), S::ZERO),
            scratch: arena.take(hmm.stride(), S::ZERO),
            ancestors: arena.take(hmm.states(), 0),
            parents: arena.take(hmm.states(), 0),
            held: 0,
            offset: S::Sum::default(),
            forced: 0,
        }
    }

    /// The bytes of workspace for a window of so many steps.
    pub fn size(hmm: &Hmm<'a, S>, window: usize) -> Result<usize> {
        workspace::measure(|arena| Self::layout(hmm, window, arena))
    }

    /// A decoder in `memory`.
    pub fn new(hmm: &Hmm<'a, S>, window: usize, memory: &'a mut Memory) -> Result<Self> {
        workspace::carve(memory, |arena| Self::layout(hmm, window, arena))
    }

    /// The model.
    pub fn hmm(&self) -> &Hmm<'a, S> {
        &self.hmm
    }

    /// Forgets the sequence so far.
    pub fn reset(&mut self) {
        (self.held, self.offset, self.forced) = (0, S::Sum::default(), 0);
    }

    /// Decodes a whole sequence into the start of `path`.
    pub fn decode(&mut self, observations: Observations, path: &mut [u32]) -> Result<BestPath> {
        let steps = self.hmm.steps(observations)?;
        let path = path.get_mut(..steps).ok_or(Error::ShortBuffer)?;
        self.reset();
        let decided = self.take(observations, steps, path);
        Ok(BestPath { steps, ..self.finish(&mut path[decided..])? })
    }

    /// The number of steps that were fed and are not yet decided.
    pub fn undecided(&self) -> usize {
        self.held
    }

    /// How many states [`feed`](Self::feed) would write for `steps` more steps.
    pub fn decided_by(&self, steps: usize) -> usize {
        (self.held + steps).saturating_sub(self.window).next_multiple_of(self.window / 2)
    }

    /// Goes on with the sequence, writes the states that are now decided, and gives their number.
    /// After an error nothing was consumed.
    pub fn feed(&mut self, observations: Observations, path: &mut [u32]) -> Result<usize> {
        let steps = self.hmm.steps(observations)?;
        let path = path.get_mut(..self.decided_by(steps)).ok_or(Error::ShortBuffer)?;
        Ok(self.take(observations, steps, path))
    }

    /// Writes the best guess so far for the [`undecided`](Self::undecided) steps.
    pub fn partial(&mut self, path: &mut [u32]) -> Result<BestPath> {
        self.read_out(&[], path)
    }

    /// Ends the sequence and writes its remaining states. The decoder is then ready for another.
    pub fn finish(&mut self, path: &mut [u32]) -> Result<BestPath> {
        self.read_out(self.hmm.end, path).inspect(|_| self.reset())
    }

    fn take(&mut self, observations: Observations, steps: usize, path: &mut [u32]) -> usize {
        let stride = self.hmm.stride();
        let (mut done, mut decided) = (0, 0);
        while done < steps {
            if self.held == self.window {
                self.decide(&mut path[decided..][..self.window / 2]);
                decided += self.window / 2;
            }
            let count = (steps - done).min(self.window - self.held).min(BLOCK_SCORES.div_ceil(stride));
            let rows = &mut self.rows[..(self.held + count) * stride];
            let fresh = &mut rows[self.held * stride..];
            self.hmm.emit(observations, done..done + count, fresh);
            self.offset += rebase_rows(fresh, stride);
            if self.held == 0 {
                weigh(fresh, self.hmm.start);
            }
            self.offset +=
                advance(&self.hmm, &mut rows[self.held.saturating_sub(1) * stride..], self.scratch);
            (self.held, done) = (self.held + count, done + count);
        }
        decided
    }

    /// The best state of the newest step, counting the scores `end`.
    fn leader(&mut self, end: &[S]) -> Option<(u32, S)> {
        let states = self.hmm.states();
        let row = &mut self.scratch[..states];
        row.copy_from_slice(&self.rows[(self.held - 1) * self.hmm.stride()..][..states]);
        weigh(row, end);
        let state = chosen(row.iter().zip(0..).map(|(&score, state)| keyed(score, state)).max()?, states);
        Some((state, row[state as usize])).filter(|leader| leader.1 > S::FLOOR)
    }

    fn read_out(&mut self, end: &[S], path: &mut [u32]) -> Result<BestPath> {
        let path = path.get_mut(..self.held).ok_or(Error::ShortBuffer)?;
        let mut best = BestPath { steps: self.held, score: Some(Total(0)), forced: self.forced };
        if self.held > 0 {
            let leader = self.leader(end);
            self.write_path(leader.map(|leader| leader.0), path);
            best.score = leader.map(|(_, score)| {
                let mut sum = self.offset;
                sum += score.term();
                S::total(sum)
            });
        }
        Ok(best)
    }

    /// Fills `path`, which starts at the oldest step, so that it ends in `last`.
    fn write_path(&self, last: Option<u32>, path: &mut [u32]) {
        match (last, path.split_last_mut()) {
            (Some(state), Some((slot, earlier))) => {
                *slot = state;
                trace(&self.hmm, &self.rows[..earlier.len() * self.hmm.stride()], state, earlier);
            }
            _ => path.fill(NO_STATE),
        }
    }

    /// Writes and forgets the oldest steps.
    fn decide(&mut self, path: &mut [u32]) {
        let stride = self.hmm.stride();
        let last = self.leader(&[]).map(|(leader, _)| self.follow_survivors(leader, path.len() - 1));
        self.write_path(last, path);
        self.rows.copy_within(path.len() * stride.., 0);
        self.held -= path.len();
    }

    /// The state of the leader's path at `step`. Paths that were elsewhere then are dropped.
    fn follow_survivors(&mut self, leader: u32, step: usize) -> u32 {
        let stride = self.hmm.stride();
        let (rows, newest) = self.rows.split_at_mut((self.held - 1) * stride);
        for ((ancestor, &score), state) in self.ancestors.iter_mut().zip(&*newest).zip(0..) {
            *ancestor = if score > S::FLOOR { state } else { leader };
        }
        let parent = |row: &[S], state: u32| {
            let mut parent = [0];
            trace(&self.hmm, row, state, &mut parent);
            parent[0]
        };
        let mut rows = rows[step * stride..].chunks_exact(stride);
        while self.ancestors.iter().any(|&ancestor| ancestor != self.ancestors[0]) {
            let Some(row) = rows.next_back() else {
                let kept = self.ancestors[leader as usize];
                let losers =
                    newest.iter_mut().zip(&*self.ancestors).filter(|(_, ancestor)| **ancestor != kept);
                losers.for_each(|(score, _)| *score = S::FLOOR);
                self.forced = self.forced.saturating_add(1);
                return kept;
            };
            self.parents.fill(NO_STATE);
            for ancestor in self.ancestors.iter_mut() {
                let known = &mut self.parents[*ancestor as usize];
                if *known == NO_STATE {
                    *known = parent(row, *ancestor);
                }
                *ancestor = *known;
            }
        }
        rows.rfold(self.ancestors[0], |state, row| parent(row, state))
    }
}
