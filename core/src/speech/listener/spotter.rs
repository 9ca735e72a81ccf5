//! Decides when a keyword has been said.

use super::chains::{Link, Tracker};
use crate::speech::config::whole;
use crate::speech::search::Acoustics;
use crate::workspace::Arena;
use crate::{Fixed, Score};

/// What a keyword must score, and how far the sensitivity moves that either way.
const THRESHOLD: Fixed = whole(163);
const THRESHOLD_RANGE: Fixed = whole(110);
/// Added in each frame. A longer phrase is less likely to match by chance, so it may fit less well.
const FRAME_SCORE: Fixed = Fixed(Fixed::ONE.0 * 6 / 5);
/// Added for a pause before the phrase, and for one after. Chance matches mostly lie within running speech.
const PAUSE_BEFORE: Fixed = whole(75);
const PAUSE_AFTER: Fixed = whole(35);
/// Paths below this are dropped.
const FLOOR: Fixed = whole(-60);
/// A candidate is judged once nothing better has ended for this long.
const SETTLE_FRAMES: u64 = 25;

/// A keyword that was found.
#[derive(Clone, Copy, Default)]
pub struct Spotted<S> {
    pub keyword: u16,
    /// Its log-likelihood ratio to the background, less the threshold.
    pub score: S,
    pub start: u64,
    /// The frame after its last.
    pub end: u64,
}

pub struct Spotter<'w, S> {
    keywords: Tracker<'w, S>,
    threshold: S,
    /// The best so far, which a better one may yet replace.
    pub candidate: Option<Spotted<S>>,
}

impl<'w, S: Score> Spotter<'w, S> {
    pub fn new(arena: &mut Arena<'w>, links: &'w [Link], leniency: Fixed) -> Self {
        let threshold = S::from_fixed(THRESHOLD.minus(leniency.times(THRESHOLD_RANGE)));
        Self { keywords: Tracker::new(arena, links), threshold, candidate: None }
    }

    pub fn clear(&mut self) {
        self.keywords.clear();
        self.candidate = None;
    }

    /// Drops the paths under way, since frames are about to be skipped.
    pub fn pause(&mut self) {
        self.keywords.clear();
    }

    /// Takes the frame before `end`, in which the speaker may have `paused`. Says whether it gave a new candidate.
    pub fn advance(&mut self, acoustics: &mut impl Acoustics<S>, end: u64, paused: bool) -> bool {
        let [floor, bias, before, after] = [FLOOR, FRAME_SCORE, PAUSE_BEFORE, PAUSE_AFTER].map(S::from_fixed);
        let score = |link: &Link| acoustics.score(link.senone).plus(bias);
        self.keywords.advance(if paused { before } else { S::ZERO }, floor, score);
        let mut improved = false;
        for (keyword, token) in self.keywords.exits() {
            let score = token.score.minus(self.threshold);
            if score > self.candidate.map_or(S::ZERO.minus(after), |best| best.score) {
                let start = end.saturating_sub(token.frames.into());
                (self.candidate, improved) = (Some(Spotted { keyword, score, start, end }), true);
            }
        }
        improved
    }

    /// Whether nothing better than the candidate is to be expected at this frame.
    pub fn is_due(&self, frame: u64) -> bool {
        self.candidate.is_some_and(|best| frame >= best.end + SETTLE_FRAMES)
    }

    /// Gives the candidate if it is good enough, given whether the speaker has `paused` after it.
    pub fn decide(&mut self, paused: bool) -> Option<Spotted<S>> {
        let mut best = self.candidate.take()?;
        if paused {
            best.score = best.score.plus(S::from_fixed(PAUSE_AFTER));
        }
        (best.score > S::ZERO).then(|| self.clear()).map(|()| best)
    }
}
