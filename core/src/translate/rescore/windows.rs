//! The networks of a rescorer of format version 1: language models that also see a window of the other
//! language (Devlin et al., 2014), and predict where the next word's partner is (Setiawan et al., 2015).

use fearless_simd::Simd;
use zerocopy::{Immutable, IntoBytes};

use super::Pair;
use super::layout::{EMBEDDING, HIDDEN, HISTORY, UNIT_BITS};
use super::output::{choose, class_count, dot, word_choices};
use crate::format::take;
use crate::{Result, dispatch};

/// The side that each network predicts, and whether it reads from right to left. Its section
/// has, as `i8`: embeddings of its side's words and then of the other's, a row for each hidden unit,
/// and a row for each class, each word and each jump.
pub const VIEWS: [(usize, bool); 3] = [(0, false), (1, false), (1, true)];
/// How many words a network sees to each side of the predicted word's partner in the other language.
const REACH: usize = 3;
const SLOTS: usize = HISTORY + 2 * REACH + 1;
/// The farthest that it tells jumps apart, from a word's partner to that of the next word.
const FARTHEST_JUMP: usize = 8;
const JUMPS: usize = 2 * FARTHEST_JUMP + 1;
/// The bits after the point in an embedding times a hidden unit's row.
const PRODUCT_BITS: u32 = 5 + 7;

/// One prediction for a network to make.
#[derive(Clone, Copy, PartialEq, IntoBytes, Immutable)]
#[repr(C)]
pub struct Question {
    /// The words before, and then those around the partner.
    context: [u16; SLOTS],
    word: u16,
    /// The jump, plus [`FARTHEST_JUMP`].
    jump: u16,
}

impl Pair<'_> {
    /// The prediction of each word and of the end, for one of [`VIEWS`] and networks that know so many words.
    pub(super) fn questions(&self, view: usize, known: [u32; 2]) -> impl Iterator<Item = Question> {
        let (side, backward) = VIEWS[view];
        let [own, other] = [side, 1 - side].map(|side| self.reading(side, known, backward));
        let (partners, end) = (&self.partners[side][..own.words.len()], other.words.len());
        let partner = move |place: usize| {
            partners.get(own.index(place)).map_or(end, |&partner| {
                if backward { end.saturating_sub(usize::from(partner) + 1) } else { partner.into() }
            })
        };
        (0..own.places()).map(move |place| Question {
            context: core::array::from_fn(|slot| match slot.checked_sub(HISTORY) {
                None => own.word(place.wrapping_sub(slot + 1)),
                Some(offset) => other.word((partner(place) + offset).wrapping_sub(REACH)),
            }),
            word: own.word(place),
            jump: (partner(place + 1) + FARTHEST_JUMP).saturating_sub(partner(place)).min(JUMPS - 1) as u16,
        })
    }
}

#[derive(Clone, Copy)]
pub struct WindowNetwork<'m> {
    words: usize,
    embeddings: &'m [[i8; EMBEDDING]],
    hidden: &'m [[i8; SLOTS * EMBEDDING]],
    outputs: &'m [[i8; HIDDEN]],
}

impl<'m> WindowNetwork<'m> {
    /// Views a network that predicts among `words` and sees `others` too.
    pub fn new(mut section: &'m [u8], words: u16, others: u16) -> Result<Self> {
        let words = usize::from(words);
        let embeddings = take(&mut section, words + usize::from(others))?;
        let hidden = take(&mut section, HIDDEN)?;
        Ok(Self {
            words,
            embeddings,
            hidden,
            outputs: take(&mut section, class_count(words) + words + JUMPS)?,
        })
    }

    /// The log probabilities of the word and of the jump, with 16 bits after the point.
    pub fn answer(&self, question: &Question) -> [i32; 2] {
        let ([class, word], jumps) =
            (word_choices(question.word, self.words), class_count(self.words) + self.words);
        let choices = [class, word, (jumps..jumps + JUMPS, jumps + usize::from(question.jump))];
        dispatch!(simd => {
            let (hidden, mut sums) = (self.hidden_units(simd, question), [0i32; 2]);
            for (index, choice) in choices.into_iter().enumerate() {
                sums[index / 2] = sums[index / 2].saturating_add(choose(simd, self.outputs, &hidden, choice));
            }
            sums
        })
    }

    /// The first is always 1.
    #[inline(always)]
    fn hidden_units<V: Simd>(&self, simd: V, question: &Question) -> [i16; HIDDEN] {
        let mut input = [0; SLOTS * EMBEDDING];
        for (slot, (values, word)) in input.as_chunks_mut().0.iter_mut().zip(question.context).enumerate() {
            let index = usize::from(word) + if slot < HISTORY { 0 } else { self.words };
            *values = self.embeddings.get(index).unwrap_or(&[0; EMBEDDING]).map(i16::from);
        }
        let mut units = [1 << UNIT_BITS; HIDDEN];
        for (unit, row) in units.iter_mut().zip(self.hidden).skip(1) {
            *unit = (dot(simd, row, &input) >> (PRODUCT_BITS - UNIT_BITS)).clamp(0, i16::MAX.into()) as i16;
        }
        units
    }
}
