//! The background, which is any phones in any order, and keywords measured against it.
//!
//! Both are straight chains of HMM states. All scores are kept relative to the background's best path,
//! so a keyword's score is the log-likelihood ratio of it to whatever else may have been said.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::format::take;
use crate::speech::config::whole;
use crate::speech::mixtures::OnDemand;
use crate::speech::search::Acoustics;
use crate::workspace::Arena;
use crate::{Fixed, Result, Score};

/// Added for each phone of the background.
const PHONE_SCORE: Fixed = whole(-6);
/// Phones start with at least this score, or the background could be stuck in one whose end was pruned.
const LEAST_ENTRY: Fixed = whole(-12);
/// The background drops the paths below this.
const FLOOR: Fixed = whole(-16);
/// The score of a frame of any loud sound, taken as noise. A faint one costs nothing.
const OTHER_SOUND: Fixed = whole(-2);
/// This much silence or noise is a pause.
const PAUSE_FRAMES: u32 = 10;

/// A state of a chain.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Link {
    /// Its senone.
    pub senone: u16,
    /// The id of the chain's keyword. In the background, it is one of the constants below.
    pub label: u16,
    /// 1 in the last state of a chain, and otherwise 0.
    pub is_last: u32,
    /// The logarithm of staying.
    pub stay: Fixed,
    /// That of moving on.
    pub leave: Fixed,
}

impl Link {
    /// A phone of speech.
    pub const SPEECH: u16 = 0;
    /// Silence or a noise.
    pub const PAUSE: u16 = 1;
    /// The noise that also stands for any other sound.
    pub const NOISE: u16 = 2;
}

/// A view of the section: two counts, then the links of the phones and those of the keywords.
#[derive(Clone, Copy)]
pub struct Chains<'m> {
    pub phones: &'m [Link],
    pub keywords: &'m [Link],
}

impl<'m> Chains<'m> {
    pub fn new(mut section: &'m [u8]) -> Result<Self> {
        let [phones, keywords] = take::<[u32; 2]>(&mut section, 1)?[0];
        Ok(Self {
            phones: take(&mut section, phones as usize)?,
            keywords: take(&mut section, keywords as usize)?,
        })
    }
}

/// The best path into a state.
#[derive(Clone, Copy)]
pub struct Token<S> {
    pub score: S,
    /// The frames since it entered its chain.
    pub frames: u32,
}

impl<S: Score> Token<S> {
    const NONE: Self = Self { score: S::IMPOSSIBLE, frames: 0 };

    fn plus(self, score: Fixed) -> Self {
        Self { score: self.score.plus(S::from_fixed(score)), ..self }
    }
}

/// The Viterbi search of some chains.
pub struct Tracker<'w, S> {
    links: &'w [Link],
    tokens: &'w mut [Token<S>],
}

impl<'w, S: Score> Tracker<'w, S> {
    pub fn new(arena: &mut Arena<'w>, links: &'w [Link]) -> Self {
        Self { links, tokens: arena.take(links.len(), Token::NONE) }
    }

    pub fn clear(&mut self) {
        self.tokens.fill(Token::NONE);
    }

    /// Moves on by a frame, in which each chain may start with `entry`. States under `floor` are not scored.
    pub fn advance(&mut self, entry: S, floor: S, mut score: impl FnMut(&Link) -> S) {
        let entry = Token { score: entry, frames: 0 };
        let mut arriving = entry;
        for (token, link) in self.tokens.iter_mut().zip(self.links) {
            let staying = token.plus(link.stay);
            let best = if arriving.score > staying.score { arriving } else { staying };
            arriving = if link.is_last == 0 { token.plus(link.leave) } else { entry };
            *token = if best.score > floor {
                Token { score: best.score.plus(score(link)), frames: best.frames.saturating_add(1) }
            } else {
                Token::NONE
            };
        }
    }

    /// The paths that leave each chain, with what the chain says.
    pub fn exits(&self) -> impl Iterator<Item = (u16, Token<S>)> {
        let last = self.links.iter().zip(&*self.tokens).filter(|(link, _)| link.is_last != 0);
        last.map(|(link, token)| (link.label, token.plus(link.leave)))
    }
}

/// A loop of all phones.
pub struct Background<'w, S> {
    phones: Tracker<'w, S>,
    /// Phones start once in this many frames. In between, few codebooks need scoring.
    interval: u32,
    /// The frames until phones may next start.
    wait: u32,
    /// For how many frames the best path has been in silence or noise.
    pause: u32,
}

impl<'w, S: Score> Background<'w, S> {
    pub fn new(arena: &mut Arena<'w>, links: &'w [Link], interval: u32) -> Self {
        let mut background = Self { phones: Tracker::new(arena, links), interval, wait: 0, pause: 0 };
        background.clear();
        background
    }

    pub fn is_paused(&self) -> bool {
        self.pause >= PAUSE_FRAMES
    }

    pub fn clear(&mut self) {
        self.phones.tokens.fill(Token { score: S::ZERO, frames: 0 });
        (self.wait, self.pause) = (0, u32::MAX);
    }

    /// Takes a frame, and makes its scores relative to what the best path gained in it.
    pub fn advance(&mut self, acoustics: &mut OnDemand<S>) {
        let mut entry = S::IMPOSSIBLE;
        if self.wait == 0 {
            let exit = self.phones.exits().fold(S::IMPOSSIBLE, |best, (_, token)| best.higher(token.score));
            (entry, self.wait) =
                (exit.plus(S::from_fixed(PHONE_SCORE)).higher(S::from_fixed(LEAST_ENTRY)), self.interval);
        }
        self.wait -= 1;
        self.phones.advance(entry, S::from_fixed(FLOOR), |link| acoustics.score(link.senone));
        let states = self.phones.tokens.iter().zip(self.phones.links);
        let best = states
            .max_by_key(|(token, _)| token.score.rank())
            .filter(|(token, _)| token.score > S::IMPOSSIBLE);
        let Some((&Token { score: gain, .. }, link)) = best else { return self.clear() };
        self.pause = if link.label == Link::SPEECH { 0 } else { self.pause.saturating_add(1) };
        for token in self.phones.tokens.iter_mut().filter(|token| token.score > S::IMPOSSIBLE) {
            token.score = token.score.minus(gain);
        }
        acoustics.base = gain;
    }

    /// Lets a noise stand for any sound at a steady cost, so that a search need not make words of one.
    pub fn widen_noise(&self, acoustics: &mut OnDemand<S>, loud: bool) {
        for link in self.phones.links.iter().filter(|link| link.label == Link::NOISE) {
            acoustics.raise(link.senone, if loud { S::from_fixed(OTHER_SOUND) } else { S::ZERO });
        }
    }
}
