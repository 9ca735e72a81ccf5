//! Hierarchical phrases (Chiang, 2007), searched from left to right beside the ordinary ones.
//!
//! A pair with a gap writes its words before the gap and opens a [`Frame`]. The gap is then searched like a
//! small sentence, which may open frames of its own. The phrase that completes it also writes the pair's
//! other words, and the search goes on as it would have after an ordinary phrase of the whole span. So the
//! target grows at its end only, and the n-gram models need no state but their usual one.

use super::{Expander, Piece, Step, bits};
use crate::kernel::Simd;
use crate::lm::END;
use crate::translate::beam::{Hypothesis, Signature};
use crate::translate::choices::{Choice, Choices, Match};
use crate::translate::lattice::Arc;
use crate::translate::layout::NONE;
use crate::translate::memo::{Cached, Context};
use crate::translate::output::{Part, Role};
use crate::translate::{Config, MAX_GAP_DEPTH, TranslationModel};
use crate::workspace::{Arena, Stack};
use crate::{Fixed, Score};

/// An arc's code has its choice in the low half. Above it come a frame and the number of frames that the
/// arc closes, from that one outwards. An arc that opens its frame has [`OPENS`] for a choice.
const FRAME_SHIFT: u32 = 16;
const CLOSES_SHIFT: u32 = 30;
const OPENS: u16 = u16::MAX;
const MAX_FRAMES: usize = (1 << (CLOSES_SHIFT - FRAME_SHIFT)) - 1;
const RECENT_FRAMES: usize = 256;

/// What makes two frames the same.
#[derive(Clone, Copy, Default, PartialEq)]
struct Identity {
    /// What the signature will be once the gap is closed.
    covered: u64,
    start: u8,
    parent: u16,
    place: Match,
    choice: u16,
}

/// A gap that is being filled, and how to go on after it.
#[derive(Clone, Copy, Default)]
struct Frame<S> {
    identity: Identity,
    depth: u8,
    /// The future of the words around the pair, and their outlook.
    future: S,
    outlook: S,
    /// All that is expected beyond the gap, in this frame and in those around it.
    pending: S,
}

/// The frames of one piece, numbered from 1. Frame 0 is the whole piece.
pub struct Frames<'w, S> {
    list: Stack<'w, Frame<S>>,
    /// By hash. One that is forgotten is made again, which only costs some recombination.
    recent: &'w mut [u16],
}

impl<'w, S: Score> Frames<'w, S> {
    pub fn new(arena: &mut Arena<'w>, model: &TranslationModel, config: &Config) -> Self {
        let used = usize::from(model.gaps.is_some());
        let room = (config.beam * config.piece_words / 2).clamp(64, MAX_FRAMES);
        Self { list: arena.stack(used * room), recent: arena.take(used * RECENT_FRAMES, 0) }
    }

    pub fn clear(&mut self) {
        self.list.clear();
    }

    #[inline(always)]
    fn get(&self, id: u16) -> Frame<S> {
        self.list.get(usize::from(id).wrapping_sub(1)).copied().unwrap_or_default()
    }

    #[inline(always)]
    pub fn pending(&self, id: u16) -> S {
        self.get(id).pending
    }

    fn add(&mut self, frame: Frame<S>) -> Option<u16> {
        let Identity { covered, parent, place, choice, .. } = frame.identity;
        let own = u32::from(choice) << 16 ^ u32::from(parent) << 8 ^ u32::from(place.start + place.end);
        let hash = (covered as u32 ^ (covered >> 32) as u32 ^ own.wrapping_mul(0x85eb_ca6b))
            .wrapping_mul(0x9e37_79b1);
        let slot = (hash >> 24) as usize % RECENT_FRAMES;
        if self.get(self.recent[slot]).identity != frame.identity {
            self.recent[slot] = self.list.push(frame)? as u16 + 1;
        }
        Some(self.recent[slot])
    }

    /// The runs of words that an arc writes.
    pub fn parts(
        &self,
        model: &TranslationModel,
        choices: &Choices<S>,
        code: u32,
    ) -> impl Iterator<Item = Part<S>> {
        let (choice, frame, closes) = match model.gaps {
            Some(_) => (
                code & u32::from(OPENS),
                (code >> FRAME_SHIFT) as u16 & MAX_FRAMES as u16,
                code >> CLOSES_SHIFT,
            ),
            None => (code, 0, 0),
        };
        let half = move |frame: Frame<S>, half: usize| {
            let Identity { place, choice, .. } = frame.identity;
            let choice = choices.halves(model, choice.into())[half];
            let role =
                [Role::Head { gap_start: place.gap_start }, Role::Tail { gap_end: place.gap_end }][half];
            Part { choice: choice.at(place.start, place.end), role }
        };
        let first = match frame != 0 && choice == OPENS.into() {
            true => Some(half(self.get(frame), 0)),
            false => choices.list.get(choice as usize).map(|&choice| Part { choice, role: Role::Whole }),
        };
        let closed =
            core::iter::successors(Some(self.get(frame)), |frame| Some(self.get(frame.identity.parent)));
        first.into_iter().chain(closed.take(closes as usize).map(move |frame| half(frame, 1)))
    }
}

impl<S: Score> Expander<'_, S> {
    /// Extends a hypothesis by each pair with a gap that has `length` source words of its own.
    #[inline(always)]
    pub(super) fn open_gaps<V: Simd>(
        &mut self,
        simd: V,
        piece: &Piece<S>,
        from: &Hypothesis<S>,
        length: usize,
    ) {
        let (before, choices) = (&from.signature, piece.choices);
        let starts = choices.matches.starts[length - 1] & self.starts(before, length + 1, choices.walls);
        let parent = self.frames.get(before.open);
        if starts == 0 || usize::from(parent.depth) == MAX_GAP_DEPTH {
            return;
        }
        for place in choices.matches.from(length, starts.trailing_zeros() as u8) {
            let (start, end) = (usize::from(place.start), usize::from(place.end));
            if starts >> start == 0 {
                break;
            }
            if before.covered & bits(start, end) != 0
                || self.starts(before, end - start, choices.walls) >> start & 1 == 0
            {
                continue;
            }
            let step = self.step(piece.model, from, start, end);
            let hope = step.hope().plus(parent.pending).plus(self.inside(place)).plus(self.choice_slack);
            for index in place.choices() {
                if hope.plus(choices.list[index].estimate) < self.beam.threshold {
                    break;
                }
                self.open_gap(simd, piece, from, &step, place, index);
            }
        }
    }

    /// The estimate of a gap's words. The search goes straight in and out, and so is spared two jumps.
    #[inline(always)]
    fn inside(&self, place: &Match) -> S {
        let (start, end) = (place.gap_start.into(), place.gap_end.into());
        self.futures.run(start, end).minus(self.futures.arrival(start)).minus(self.futures.departure(end))
    }

    #[inline(always)]
    fn open_gap<V: Simd>(
        &mut self,
        simd: V,
        piece: &Piece<S>,
        from: &Hypothesis<S>,
        step: &Step<S>,
        place: &Match,
        index: usize,
    ) -> Option<()> {
        let (table, choice, parent) =
            (&piece.model.table, &piece.choices.list[index], self.frames.get(from.signature.open));
        let covered = step.signature.covered;
        let outlook = if covered == u64::MAX {
            S::ZERO
        } else {
            step.outlook_after(table.in_order_or_not(choice.forward))
        };
        let score = step.score.plus(S::from_fixed(table.orientation(choice.backward, step.orientation)));
        let (around, threshold) = (outlook.plus(parent.pending), self.beam.threshold);
        let reaches = |priority: S| (priority >= threshold).then_some(());
        reaches(score.plus(choice.estimate).plus(around).plus(self.inside(place)).plus(self.choice_slack))?;

        let [head, tail] = piece.choices.halves(piece.model, index).map(|half| piece.choices.words(&half));
        let mut contexts = from.contexts;
        let score = score.plus(choice.score).plus(self.score_words(simd, piece.model, &mut contexts, head));
        let share = Fixed(Fixed::ONE.0 * tail.len() as i32 / (head.len() + tail.len()).max(1) as i32);
        let beyond = around.plus(choice.estimate.minus(choice.score).times(S::from_fixed(share)));
        let priority = score.plus(beyond).plus(self.inside(place));
        reaches(priority)?;

        let (gap_start, gap_end) = (place.gap_start.into(), place.gap_end.into());
        let identity = Identity {
            covered,
            start: step.signature.start,
            parent: from.signature.open,
            place: *place,
            choice: index as u16,
        };
        let pending = beyond.minus(self.futures.departure(gap_end));
        let open = self.frames.add(Frame {
            identity,
            depth: parent.depth + 1,
            future: step.future,
            outlook,
            pending,
        })?;
        let signature = Signature {
            covered: !bits(gap_start, gap_end),
            contexts: contexts.map(|context| context.id),
            forward: NONE,
            start: 0,
            end: place.gap_start,
            open,
        };
        let arc = Arc { score, from: from.link, choice: u32::from(open) << FRAME_SHIFT | u32::from(OPENS) };
        let future = self.futures.run(gap_start, gap_end);
        self.beam.insert(Hypothesis { signature, arc, future, priority, link: NONE, contexts });
        Some(())
    }

    /// Adds a choice that completes a gap, with the rest of each pair that it thereby completes.
    #[inline(always)]
    pub(super) fn close_gap<V: Simd>(
        &mut self,
        simd: V,
        piece: &Piece<S>,
        from: &Hypothesis<S>,
        step: &Step<S>,
        index: usize,
    ) {
        let (model, choices) = (piece.model, piece.choices);
        let (mut last, mut contexts): (Choice<S>, _) = (choices.list[index], from.contexts);
        let mut score = step
            .score
            .plus(S::from_fixed(model.table.orientation(last.backward, step.orientation)))
            .plus(last.score);
        let (mut frame, mut closes) = (self.frames.get(from.signature.open), 0);
        score = score.plus(self.score_words(simd, model, &mut contexts, choices.words(&last)));
        loop {
            let Identity { covered, parent, place, choice, .. } = frame.identity;
            // The pair's other words follow as a phrase at the gap's end would.
            let orientation = super::orientation((last.start, last.end), place.gap_end, place.gap_end);
            let jump = self.distortion_weight.times_count(place.gap_end.abs_diff(last.end).into());
            score = score.plus(S::from_fixed(model.table.orientation(last.forward, orientation))).minus(jump);
            last = choices.halves(model, choice.into())[1].at(place.start, place.end);
            score = score.plus(self.score_words(simd, model, &mut contexts, choices.words(&last)));
            closes += 1;
            if covered != u64::MAX || parent == 0 {
                break;
            }
            frame = self.frames.get(parent);
        }
        let Identity { covered, start, parent, .. } = frame.identity;
        if covered == u64::MAX && self.ends_sentence {
            score = score.plus(self.score_words(simd, model, &mut contexts, &[END]));
        }
        let priority = score.plus(frame.outlook).plus(self.frames.pending(parent));
        if priority >= self.beam.threshold {
            let ids = contexts.map(|context| context.id);
            let open = Signature {
                covered,
                contexts: ids,
                forward: last.forward,
                start,
                end: last.end,
                open: parent,
            };
            let code = closes << CLOSES_SHIFT | u32::from(from.signature.open) << FRAME_SHIFT | index as u32;
            self.beam.insert(Hypothesis {
                signature: if covered == u64::MAX { Signature::default() } else { open },
                arc: Arc { score, from: from.link, choice: code },
                future: frame.future,
                priority,
                link: NONE,
                contexts,
            });
        }
    }

    /// The weighted scores of `words` under both n-gram models, which moves `contexts` past them.
    #[inline(always)]
    fn score_words<V: Simd>(
        &mut self,
        simd: V,
        model: &TranslationModel,
        contexts: &mut [Context; 2],
        words: &[u32],
    ) -> S {
        let mut score = S::ZERO;
        for (index, lm) in [Some(&model.lm), model.class_lm.as_ref()].into_iter().flatten().enumerate() {
            let (memo, origin) = (&mut self.memos[index], contexts[index]);
            let mut at = Cached::of(&origin);
            for &word in words {
                let word = if index == 0 { word } else { model.class(word) };
                score = score.plus(memo.advance(simd, lm, &mut at, &origin, word));
            }
            contexts[index] = memo.resolve(at, &origin);
        }
        score
    }
}
