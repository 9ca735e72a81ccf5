//! The paths of one frame. Of those that have the same future, only the best is kept.

use core::cmp::Reverse;

use super::model::MAX_WORD_BYTES;
use crate::Score;
use crate::workspace::{Arena, Stack};

/// The bytes of the word under way.
#[derive(Clone, Copy)]
pub struct Spelling {
    pub length: u8,
    pub bytes: [u8; MAX_WORD_BYTES],
}

impl Default for Spelling {
    fn default() -> Self {
        Self { length: 0, bytes: [0; MAX_WORD_BYTES] }
    }
}

impl Spelling {
    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        self.bytes.get(..self.length.into()).unwrap_or_default()
    }
}

/// A way through the frames so far.
#[derive(Clone, Copy, Default)]
pub struct Path<S> {
    /// A hash of the language's state, of `hot` at the start of the word, and of `spelling`.
    pub key: u64,
    /// Its score, with `guess` and `credit`.
    pub score: S,
    /// What the word under way is expected to score.
    pub guess: S,
    /// What the finished words of a hot phrase have gained, which is lost unless the phrase is completed.
    pub credit: S,
    /// The part of the score that is acoustic.
    pub fit: S,
    /// What `fit` was at the end of the word before.
    pub earlier_fit: S,
    /// Where the spelling has got to, among the known words or in the transcript.
    pub place: u32,
    /// The same among the hot phrases.
    pub hot: u32,
    /// The first frame of the word, and the one after its last letter.
    pub frames: [u32; 2],
    /// The lattice node of the word before.
    pub origin: u16,
    /// The token of the last frame.
    pub token: u16,
    /// Whether the word can take no more letters.
    pub is_whole: bool,
    /// Whether a finished word fits too badly for a command.
    pub has_misfit: bool,
    pub spelling: Spelling,
}

#[inline(always)]
pub fn mix(key: u64, value: u32) -> u64 {
    let product = (key ^ u64::from(value)).wrapping_add(1).wrapping_mul(0xd6e8_feb8_6659_fd93);
    product ^ product >> 29
}

pub struct Paths<'w, S> {
    pub list: Stack<'w, Path<S>>,
    /// For each path, a hash of all that its future depends on.
    marks: Stack<'w, u64>,
    /// A hash table of indexes, which is valid only for the slots that `taken` lists.
    slots: &'w mut [u16],
    taken: Stack<'w, u16>,
    max_active: usize,
    /// Whether paths within the beam were dropped.
    pub overflowed: bool,
}

impl<'w, S: Score> Paths<'w, S> {
    pub fn new(arena: &mut Arena<'w>, max_active: usize) -> Self {
        let capacity = 2 * max_active;
        Self {
            list: arena.stack(capacity),
            marks: arena.stack(capacity),
            slots: arena.take((2 * capacity).next_power_of_two(), 0),
            taken: arena.stack(capacity),
            max_active,
            overflowed: false,
        }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.list.clear();
        self.forget_slots();
        self.overflowed = false;
    }

    #[inline(always)]
    fn forget_slots(&mut self) {
        self.marks.clear();
        self.taken.clear();
    }

    /// The index of the path with the same future, or else that at which this one is to be pushed.
    #[inline(always)]
    fn locate(&mut self, path: &Path<S>) -> usize {
        let mark = mix(path.key, u32::from(path.token) << 1 | u32::from(path.is_whole));
        let mut slot = mark as usize;
        loop {
            slot &= self.slots.len() - 1;
            let index = usize::from(self.slots[slot]);
            if self.taken.get(index) != Some(&(slot as u16)) {
                self.slots[slot] = self.taken.len() as u16;
                self.marks.push(mark);
                return self.taken.push(slot as u16).unwrap_or(0);
            }
            if self.marks[index] == mark {
                return index;
            }
            slot += 1;
        }
    }

    /// Adds a path, unless a better one has the same future. If room runs out, `threshold` rises.
    #[inline(always)]
    pub fn offer(&mut self, path: &Path<S>, threshold: &mut S) {
        let index = self.locate(path);
        match self.list.get_mut(index) {
            Some(other) if other.score < path.score => *other = *path,
            Some(_) => {}
            None => _ = self.list.push(*path),
        }
        if self.list.room() == 0 {
            *threshold = threshold.higher(self.make_room());
        }
    }

    #[inline(never)]
    fn make_room(&mut self) -> S {
        self.keep_best();
        self.forget_slots();
        for index in 0..self.list.len() {
            self.locate(&{ self.list[index] });
        }
        self.list.last().map_or(S::IMPOSSIBLE, |worst| worst.score)
    }

    #[inline(never)]
    fn keep_best(&mut self) {
        self.list
            .sort_unstable_by_key(|path| (Reverse(path.score.rank()), path.key, path.token, path.is_whole));
        self.list.truncate(self.max_active);
        self.overflowed = true;
    }

    /// Drops the paths below `threshold`, takes `offset` off the others, and puts the best first.
    /// No path may be offered afterwards.
    #[inline(always)]
    pub fn settle(&mut self, threshold: S, offset: S) {
        let (list, mut index, mut length, mut best) = (&mut *self.list, 0, self.marks.len(), 0);
        while index < length {
            if list[index].score < threshold {
                length -= 1;
                list[index] = list[length];
                continue;
            }
            list[index].score = list[index].score.minus(offset);
            best = if list[index].score > list[best].score { index } else { best };
            index += 1;
        }
        if best > 0 {
            list.swap(0, best);
        }
        self.list.truncate(length);
        if length > self.max_active {
            self.keep_best();
        }
    }
}
