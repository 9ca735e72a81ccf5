//! The phone HMMs that are active, and the Viterbi step over them.

use core::hint::select_unpredictable as select;

use super::Acoustics;
use crate::speech::phones::Phones;
use crate::workspace::{Arena, Stack};
use crate::{Fixed, Score};

const NONE: u16 = u16::MAX;

/// What an HMM is part of.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    /// An arc of a pronunciation tree.
    #[default]
    Arc,
    /// The last phone of a word, whose language score has been added.
    Ending,
    /// Silence or a noise.
    Filler,
}

/// Where in the search network an HMM stands.
#[derive(Clone, Copy, Default)]
pub struct Place {
    /// The key of the language state: of the tree for an arc, and otherwise of the words so far.
    pub context: u64,
    /// The pronunciation, or the number of the filler.
    pub item: u32,
    /// The index of the arc, or the followers of the ending.
    pub link: u32,
    /// The epoch of that index.
    pub epoch: u32,
    /// The look-ahead cost that the HMM's scores include.
    pub cost: u16,
    /// The depth of the arc, or the phone of the ending.
    pub detail: u8,
    pub kind: Kind,
}

impl Place {
    /// Paths with the same key have the same future, so only the best goes on.
    #[inline(always)]
    fn key(&self, hmm: u16) -> u64 {
        let spot = u64::from(self.item) << 32
            | u64::from(hmm) << 16
            | u64::from(self.detail) << 8
            | self.kind as u64;
        (self.context ^ spot).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

/// The best path into one state.
#[derive(Clone, Copy, Default)]
pub struct Cell<S> {
    pub score: S,
    /// The lattice node of its last whole word.
    pub origin: u16,
    senone: u16,
}

/// A path that leaves an HMM.
#[derive(Clone, Copy, Default)]
pub struct Exit<S> {
    pub score: S,
    pub origin: u16,
    pub index: u16,
}

#[derive(Clone, Copy, Default)]
struct Instance {
    key: u64,
    place: Place,
    matrix: u16,
    /// The next instance in its hash bucket.
    next: u16,
}

pub struct Beam<'w, S> {
    phones: Phones<'w>,
    transitions: &'w mut [[S; 3]],
    count: usize,
    instances: &'w mut [Instance],
    /// The states of each instance in turn.
    cells: &'w mut [Cell<S>],
    /// The best score in each instance.
    bests: &'w mut [S],
    buckets: &'w mut [u16],
    pub exits: Stack<'w, Exit<S>>,
    /// Whether a path was dropped for lack of room.
    pub overflowed: bool,
}

impl<'w, S: Score> Beam<'w, S> {
    pub fn new(arena: &mut Arena<'w>, phones: &Phones<'w>, capacity: usize) -> Self {
        let transitions = arena.take(phones.transitions.len(), [S::ZERO; 3]);
        for (row, packed) in transitions.iter_mut().zip(phones.transitions) {
            *row = packed.map(|score| S::from_fixed(score.min(Fixed(0))));
        }
        Self {
            phones: *phones,
            transitions,
            count: 0,
            instances: arena.take(capacity, Instance::default()),
            cells: arena.take(capacity * phones.states(), Cell::default()),
            bests: arena.take(capacity, S::ZERO),
            buckets: arena.take(capacity.next_power_of_two(), NONE),
            exits: arena.stack(capacity),
            overflowed: false,
        }
    }

    pub fn clear(&mut self) {
        self.count = 0;
        self.buckets.fill(NONE);
        self.exits.clear();
    }

    pub fn len(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub fn place(&mut self, index: u16) -> &mut Place {
        &mut self.instances[usize::from(index)].place
    }

    pub fn cells(&mut self) -> &mut [Cell<S>] {
        &mut self.cells[..self.count * self.phones.states()]
    }

    /// The best state of all, and the place of its HMM.
    pub fn leader(&self) -> Option<(Cell<S>, Place)> {
        let bests = &self.bests[..self.count];
        let top = bests.iter().map(|best| best.rank()).max()?;
        let index = bests.iter().position(|best| best.rank() == top)?;
        let cells = self.cells.chunks_exact(self.phones.states()).nth(index)?;
        Some((*cells.iter().max_by_key(|cell| cell.score.rank())?, self.instances[index].place))
    }

    /// Moves every path on by one frame and adds `offset` to it. Gives the best score.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn advance<const N: usize>(&mut self, acoustics: &mut impl Acoustics<S>, offset: S) -> S {
        let matrices = self.transitions.as_chunks::<N>().0;
        let hmms = self.cells.as_chunks_mut::<N>().0.iter_mut().zip(&self.instances[..self.count]);
        let mut top = S::IMPOSSIBLE;
        for ((cells, instance), best) in hmms.zip(&mut *self.bests) {
            let matrix = &matrices[usize::from(instance.matrix)];
            let mut highest = S::IMPOSSIBLE;
            for state in (0..N).rev() {
                let (score, origin) = arrival(cells, matrix, state);
                let cell = &mut cells[state];
                (cell.score, cell.origin) = (score.plus(acoustics.score(cell.senone).plus(offset)), origin);
                highest = highest.higher(cell.score);
            }
            *best = highest;
            top = top.higher(highest);
        }
        top
    }

    /// Raises `threshold` towards `best` until at most about `most` HMMs are above it.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn tighten(&self, mut threshold: S, mut best: S, most: usize) -> S {
        let above = |level: S| {
            self.bests[..self.count].iter().map(|&score| u32::from(score > level)).sum::<u32>() as usize
        };
        if above(threshold) > most {
            // A wide beam takes more halvings to come as near.
            let width = best.minus(threshold).to_fixed().0.max(Fixed::ONE.0 * 64) >> Fixed::FRACTION_BITS;
            for _ in 0..=width.ilog2() {
                let middle =
                    threshold.plus(best.minus(threshold).times(S::from_fixed(Fixed(Fixed::ONE.0 / 2))));
                if above(middle) > most { threshold = middle } else { best = middle }
            }
        }
        threshold
    }

    #[inline(always)]
    fn bucket(&self, key: u64) -> usize {
        (key >> 48) as usize & (self.buckets.len() - 1)
    }

    /// Offers a path, with this frame's acoustic score, to the first state of an HMM.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn enter<const N: usize>(&mut self, place: Place, hmm: u16, score: S, origin: u16) {
        let key = place.key(hmm);
        let bucket = self.bucket(key);
        let cells = self.cells.as_chunks_mut::<N>().0;
        let mut index = usize::from(self.buckets[bucket]);
        while let Some(instance) = self.instances.get(index) {
            if instance.key == key {
                let cell = &mut cells[index][0];
                cell.origin = select(score > cell.score, origin, cell.origin);
                cell.score = cell.score.higher(score);
                self.bests[index] = self.bests[index].higher(score);
                return;
            }
            index = instance.next.into();
        }
        let Some(instance) = self.instances.get_mut(self.count) else {
            self.overflowed = true;
            return;
        };
        let (senones, matrix) = self.phones.hmm::<N>(hmm);
        let matrix = if usize::from(matrix) * N < self.transitions.len() { matrix } else { 0 };
        *instance = Instance { key, place, matrix, next: self.buckets[bucket] };
        cells[self.count] = senones.map(|senone| Cell { score: S::IMPOSSIBLE, origin, senone });
        cells[self.count][0].score = score;
        self.bests[self.count] = score;
        self.buckets[bucket] = self.count as u16;
        self.count += 1;
    }

    /// Drops the HMMs that are not above `threshold`, and lists the paths above it that leave the others.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn prune<const N: usize>(&mut self, threshold: S) {
        let (cells, matrices) = (self.cells.as_chunks_mut::<N>().0, self.transitions.as_chunks::<N>().0);
        let mut kept = 0;
        for index in 0..self.count {
            let best = self.bests[index];
            (self.instances[kept], cells[kept], self.bests[kept]) =
                (self.instances[index], cells[index], best);
            kept += usize::from(best > threshold);
        }
        self.count = kept;
        self.buckets.fill(NONE);
        self.exits.clear();
        let mask = self.buckets.len() - 1;
        for (index, (instance, cells)) in (0..).zip(self.instances[..kept].iter_mut().zip(&*cells)) {
            instance.next =
                core::mem::replace(&mut self.buckets[(instance.key >> 48) as usize & mask], index);
            let (score, origin) = arrival(cells, &matrices[usize::from(instance.matrix)], N);
            let before = self.exits.len();
            self.exits.push(Exit { score, origin, index });
            self.exits.truncate(before + usize::from(score > threshold));
        }
    }
}

/// The best way into a state, or out of the HMM for state `N`.
#[inline(always)]
fn arrival<S: Score, const N: usize>(cells: &[Cell<S>; N], matrix: &[[S; 3]; N], state: usize) -> (S, u16) {
    let way = |from: usize| (cells[from].score.plus(matrix[from][state - from]), cells[from].origin);
    let nearest = state.min(N - 1);
    (state.saturating_sub(2)..nearest).map(way).fold(way(nearest), |(best, best_origin), (score, origin)| {
        (best.higher(score), select(score > best, origin, best_origin))
    })
}
