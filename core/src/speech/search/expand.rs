//! Moves the paths that leave one HMM into the next: down a tree, into a word's last phone, or across
//! a word boundary.

use super::beam::{Exit, Kind, Place};
use super::language::back_off_to;
use super::lattice::{FILLER, Node};
use super::trees::Arc;
use super::{Acoustics, Language, Search};
use crate::Score;
use crate::speech::phones::Position;

/// What saying one pronunciation after one history comes to.
#[derive(Clone, Copy, Default)]
pub struct Transition<S> {
    tag: u64,
    /// The key of the next state.
    key: u64,
    /// The word's weighted score, less that of the backing off which the path has been through.
    score: S,
}

/// One frame's acoustics, and the scores that paths must beat in it.
pub struct Frame<'a, S, A> {
    pub acoustics: &'a mut A,
    pub threshold: S,
    pub word_threshold: S,
}

impl<S: Score, L: Language> Search<'_, S, L> {
    #[inline(always)]
    fn lookahead(&self, cost: u16) -> S {
        self.weights.lookahead.times_count(cost.into())
    }

    /// Follows the exits that the last frame listed, whose scores lack `offset`.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn follow_exits<const N: usize>(
        &mut self,
        frame: &mut Frame<S, impl Acoustics<S>>,
        offset: S,
    ) {
        let first_node = self.trellis.lattice.nodes.len();
        for index in 0..self.beam.exits.len() {
            let mut exit = self.beam.exits[index];
            exit.score = exit.score.plus(offset);
            if exit.score <= frame.threshold {
                continue;
            }
            let place = *self.beam.place(exit.index);
            let beats_words = exit.score > frame.word_threshold;
            exit.score = exit.score.minus(self.lookahead(place.cost));
            if place.kind == Kind::Arc {
                self.descend::<N>(frame, exit, place);
            } else if beats_words {
                if self.junctions.is_full() {
                    self.start_words::<N>(frame);
                }
                self.cross_boundary(first_node, exit, place);
            }
        }
        self.start_words::<N>(frame);
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn descend<const N: usize>(
        &mut self,
        frame: &mut Frame<S, impl Acoustics<S>>,
        exit: Exit<S>,
        mut place: Place,
    ) {
        self.trees.reserve();
        if place.epoch != self.trees.epoch {
            let (_, state) = back_off_to(
                &self.language,
                self.trellis.lattice.nodes[usize::from(exit.origin)].state,
                place.context,
            );
            place.link = self.trees.recover(&self.language, &state, place.item, place.detail);
            place.epoch = self.trees.epoch;
            *self.beam.place(exit.index) = place;
        }
        let mut link = self.trees.children(&self.language, place.link);
        while let Some(arc) = self.trees.arc(link) {
            let score = exit.score.plus(self.lookahead(arc.cost));
            if score <= frame.threshold {
                break;
            }
            if arc.phone != Arc::WORD {
                self.enter_arc::<N>(frame, place.context, link, &arc, score, exit.origin);
            } else if score > frame.word_threshold {
                self.enter_endings::<N>(frame, place.context, &arc, Position::Last, exit.score, exit.origin);
            }
            link += 1;
        }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn enter_arc<const N: usize>(
        &mut self,
        frame: &mut Frame<S, impl Acoustics<S>>,
        context: u64,
        link: u32,
        arc: &Arc,
        score: S,
        origin: u16,
    ) {
        let score = score.plus(frame.acoustics.score(arc.senone));
        if score > frame.threshold {
            let (item, epoch) = (arc.pronunciation, self.trees.epoch);
            let place =
                Place { context, item, link, epoch, cost: arc.cost, detail: arc.depth, kind: Kind::Arc };
            self.beam.enter::<N>(place, arc.hmm, score, origin);
        }
    }

    /// Adds a word's true score, and enters its last phone once for each kind of right neighbour.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn enter_endings<const N: usize>(
        &mut self,
        frame: &mut Frame<S, impl Acoustics<S>>,
        context: u64,
        word: &Arc,
        position: Position,
        score: S,
        origin: u16,
    ) {
        let transition = self.transition(context, word.pronunciation, origin);
        let (score, [phone, left]) = (score.plus(transition.score), word.hmm.to_le_bytes());
        for ending in self.phones.endings(position, phone, left) {
            let cost = ending.cost as u16;
            let expected = score.plus(self.lookahead(cost));
            if expected <= frame.word_threshold {
                break;
            }
            let score = expected.plus(frame.acoustics.score(ending.senone));
            if score > frame.word_threshold {
                let (context, item, link) = (transition.key, word.pronunciation, ending.followers);
                let place = Place { context, item, link, epoch: 0, cost, detail: phone, kind: Kind::Ending };
                self.beam.enter::<N>(place, ending.hmm, score, origin);
            }
        }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn transition(&mut self, context: u64, pronunciation: u32, origin: u16) -> Transition<S> {
        let history = &self.trellis.lattice.nodes[usize::from(origin)];
        let tag = (history.key ^ context.rotate_left(23) ^ u64::from(pronunciation))
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            | 1;
        let slot = &mut self.transitions[(tag >> 40) as usize & (self.transitions.len() - 1)];
        if slot.tag != tag {
            let (paid, _) = back_off_to(&self.language, history.state, context);
            *slot = match self.language.advance(&history.state, self.lexicon.word(pronunciation)) {
                Some((score, next)) => {
                    let score = S::from_fixed(score.minus(paid)).times(self.weights.language);
                    Transition { tag, key: self.language.key(&next), score }
                }
                None => Transition { tag, key: 0, score: S::IMPOSSIBLE },
            };
        }
        *slot
    }

    /// The node for a path that leaves a word or filler. Those from `first_node` on are of this frame.
    pub(super) fn record(&mut self, first_node: usize, exit: Exit<S>, place: Place) -> Option<u16> {
        let word = if place.kind == Kind::Filler { FILLER } else { self.lexicon.word(place.item) };
        let nodes = &mut self.trellis.lattice.nodes;
        if let Some(offset) =
            nodes[first_node..].iter().rposition(|node| node.previous == exit.origin && node.word == word)
        {
            let node = &mut nodes[first_node + offset];
            node.score = node.score.higher(exit.score);
            return Some((first_node + offset) as u16);
        }
        let mut state = nodes[usize::from(exit.origin)].state;
        if word != FILLER {
            state = self.language.advance(&state, word)?.1;
        }
        let node = Node {
            state,
            key: place.context,
            word,
            end: self.frames,
            score: exit.score,
            previous: exit.origin,
            share: 0,
        };
        // The last slot is kept for the end of the sentence.
        self.beam.overflowed |= nodes.room() <= 1;
        (nodes.room() > 1).then(|| nodes.push(node))?.map(|index| index as u16)
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn cross_boundary(&mut self, first_node: usize, exit: Exit<S>, place: Place) {
        let Some(node) = self.record(first_node, exit, place) else { return };
        if place.kind == Kind::Filler {
            return self.leave_pause(node, exit.score);
        }
        let junction = self.junction(node, place.detail);
        let arrivals = self.junctions.arrivals(junction);
        for &phone in self.phones.followers(place.link) {
            if let Some(arrival) = arrivals.get_mut(usize::from(phone)) {
                arrival.offer(exit.score, node);
            }
        }
    }

    /// Lets a path go on from `node` with any phone.
    pub(super) fn leave_pause(&mut self, node: u16, score: S) {
        let junction = self.junction(node, self.phones.silence());
        self.junctions.arrivals(junction).iter_mut().for_each(|arrival| arrival.offer(score, node));
    }

    #[inline(always)]
    fn junction(&mut self, node: u16, left: u8) -> usize {
        let node = &self.trellis.lattice.nodes[usize::from(node)];
        self.junctions.find(&self.language, &node.state, node.key, left, self.weights.language)
    }

    /// Empties the junctions into fillers and the first phones of words.
    #[inline(always)]
    fn start_words<const N: usize>(&mut self, frame: &mut Frame<S, impl Acoustics<S>>) {
        for junction in (0..self.junctions.list.len()).rev() {
            self.junctions.back_off(junction);
            self.enter_fillers::<N>(frame, junction);
            self.enter_tree::<N>(frame, junction);
        }
        self.junctions.list.clear();
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn enter_fillers<const N: usize>(&mut self, frame: &mut Frame<S, impl Acoustics<S>>, junction: usize) {
        let (pause, context) =
            (self.junctions.arrivals(junction)[self.phones.count()], self.junctions.list[junction].key);
        for (item, &hmm) in (0..).zip(self.phones.fillers) {
            let penalty = if item == 0 { self.weights.silence } else { self.weights.noise };
            let score = pause.score.plus(penalty).plus(frame.acoustics.score(self.phones.first_senone(hmm)));
            if score > frame.threshold {
                self.beam.enter::<N>(
                    Place { context, item, kind: Kind::Filler, ..Place::default() },
                    hmm,
                    score,
                    pause.origin,
                );
            }
        }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn enter_tree<const N: usize>(&mut self, frame: &mut Frame<S, impl Acoustics<S>>, index: usize) {
        let arrivals = &self.junctions.arrivals(index)[..self.phones.count()];
        let best = arrivals
            .iter()
            .fold(S::IMPOSSIBLE, |best, arrival| best.higher(arrival.score))
            .plus(self.weights.word);
        if best <= frame.threshold {
            return;
        }
        let junction = self.junctions.list[index];
        self.trees.reserve();
        let mut link = self.trees.root(&self.language, &junction.state, junction.key);
        while let Some(first) =
            self.trees.arc(link).filter(|arc| best.plus(self.lookahead(arc.cost)) > frame.threshold)
        {
            if let Some(&arrival) = self.junctions.arrivals(index).get(usize::from(first.phone)) {
                let score = arrival.score.plus(self.weights.word);
                if score.plus(self.lookahead(first.cost)) > frame.threshold {
                    let children = self.trees.children(&self.language, link);
                    self.enter_first_phone::<N>(
                        frame,
                        junction.key,
                        [first.phone, junction.left],
                        children,
                        score,
                        arrival.origin,
                    );
                }
            }
            link += 1;
        }
    }

    /// A first phone's HMM depends on the word before, so it is not the one in the arcs.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn enter_first_phone<const N: usize>(
        &mut self,
        frame: &mut Frame<S, impl Acoustics<S>>,
        context: u64,
        [phone, left]: [u8; 2],
        mut link: u32,
        score: S,
        origin: u16,
    ) {
        let row = self.phones.row(Position::First, phone, left);
        while let Some(arc) = self.trees.arc(link) {
            let expected = score.plus(self.lookahead(arc.cost));
            if expected <= frame.threshold {
                break;
            }
            if arc.phone == Arc::WORD {
                if expected > frame.word_threshold {
                    let word = Arc { hmm: u16::from_le_bytes([phone, left]), ..arc };
                    self.enter_endings::<N>(frame, context, &word, Position::Only, score, origin);
                }
            } else if let Some(&hmm) = row.get(usize::from(arc.phone)) {
                let arc = Arc { hmm, senone: self.phones.first_senone(hmm), ..arc };
                self.enter_arc::<N>(frame, context, link, &arc, expected, origin);
            }
            link += 1;
        }
    }
}
