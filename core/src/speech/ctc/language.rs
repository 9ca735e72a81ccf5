//! Which spellings are words, and which words may follow which.

use super::CtcModel;
use super::model::OUTSIDE;
use super::paths::Spelling;
use crate::lm::{self, State};
use crate::speech::grammar::END;
use crate::speech::search::language::Histories;
use crate::workspace::{Arena, Stack};
use crate::{Error, Fixed, Result};

/// A word with an id from this up is not in the model. The rest of the id is its offset among [`NewWords`].
pub const FIRST_NEW_WORD: u32 = 1 << 30;
/// A new word has its length and four bytes of scratch before its text.
const PREFIX_BYTES: usize = 5;
/// A new word is compared with those among this many of the latest bytes, so that rivals share an id.
const RECENT_BYTES: usize = 512;

/// What a lattice node knows.
#[derive(Clone, Copy, Default)]
pub struct Context {
    /// The state of the n-gram model. For a grammar or a transcript, its first node is a state or an offset.
    pub state: State,
    /// The first frame of the node's word, and the one after its last letter.
    pub frames: [u32; 2],
}

pub struct Language<'w> {
    pub model: CtcModel<'w>,
    /// The words to align, each with a space after it.
    transcript: Stack<'w, u8>,
    pub aligning: bool,
}

impl<'w> Language<'w> {
    pub fn new(arena: &mut Arena<'w>, model: &CtcModel<'w>, transcript_bytes: usize) -> Self {
        Self { model: *model, transcript: arena.stack(transcript_bytes + 1), aligning: false }
    }

    pub fn align(&mut self, text: &str) -> Result<()> {
        let mut fits = true;
        self.transcript.clear();
        self.model.spell(text, |byte| fits &= self.transcript.push(byte).is_some())?;
        self.aligning = fits;
        if fits { Ok(()) } else { Err(Error::PastLimit) }
    }

    pub fn start(&self) -> Context {
        let ngrams = self.model.ngrams.as_ref().filter(|_| !self.aligning);
        Context { state: ngrams.map(lm::LanguageModel::begin).unwrap_or_default(), frames: [0; 2] }
    }

    /// The place at which the next word starts.
    #[inline(always)]
    pub fn root(&self, context: &Context) -> u32 {
        let state = context.state.nodes[0];
        if self.aligning { state } else { self.model.tries.root(if self.is_open() { 0 } else { state }) }
    }

    #[inline(always)]
    pub fn child(&self, place: u32, byte: u8) -> u32 {
        if !self.aligning {
            self.model.tries.child(place, byte)
        } else if self.transcript.get(place as usize) == Some(&byte) {
            place + 1
        } else {
            OUTSIDE
        }
    }

    /// The score of the likeliest word that passes through a place.
    #[inline(always)]
    pub fn best(&self, place: u32) -> Option<Fixed> {
        if self.aligning { (place != OUTSIDE).then_some(Fixed(0)) } else { self.model.tries.best(place) }
    }

    /// The word that ends at a place. In a transcript, its id is the offset of the space after it.
    #[inline(always)]
    pub fn word(&self, place: u32) -> Option<u32> {
        if !self.aligning {
            return self.model.tries.word(place);
        }
        (self.transcript.get(place as usize) == Some(&b' ')).then_some(place)
    }

    pub fn spelling(&self, word: u32) -> &[u8] {
        match (&self.model.ngrams, &self.model.grammar) {
            _ if self.aligning => {
                let before = self.transcript.get(..word as usize).unwrap_or_default();
                before.rsplit(|&byte| byte == b' ').next().unwrap_or_default()
            }
            (Some(ngrams), _) => ngrams.vocabulary().bytes(word),
            (_, grammar) => grammar.as_ref().map_or(&[], |grammar| grammar.words.bytes(word)),
        }
    }
}

impl Histories for Language<'_> {
    type State = Context;

    /// A new word scores nothing here, since its score does not depend on the words before it.
    #[inline(always)]
    fn advance(&self, context: &Context, word: u32) -> Option<(Fixed, Context)> {
        let (mut next, mut score) = (*context, Fixed(0));
        match (&self.model.ngrams, &self.model.grammar) {
            _ if self.aligning => next.state.nodes[0] = word + 1,
            (Some(ngrams), _) if word < FIRST_NEW_WORD => score = ngrams.advance(&mut next.state, word).score,
            (_, Some(grammar)) => {
                let arc = grammar.sentences.follow(next.state.nodes[0], word).next()?;
                (score, next.state.nodes[0]) = (arc.score, arc.target);
            }
            _ => next.state = State::default(),
        }
        Some((score, next))
    }

    fn end(&self, context: &Context) -> Option<Fixed> {
        if self.aligning {
            return (context.state.nodes[0] as usize == self.transcript.len()).then_some(Fixed(0));
        }
        self.advance(context, if self.is_open() { lm::END } else { END }).map(|(score, _)| score)
    }

    #[inline(always)]
    fn is_open(&self) -> bool {
        !self.aligning && self.model.grammar.is_none()
    }
}

/// The spellings of the words in the lattice that the model lacks.
pub struct NewWords<'w> {
    pool: Stack<'w, u8>,
    /// Where the first of the recent words starts.
    recent: usize,
}

impl<'w> NewWords<'w> {
    pub fn new(arena: &mut Arena<'w>, bytes: usize) -> Self {
        Self { pool: arena.stack(bytes), recent: 0 }
    }

    pub fn clear(&mut self) {
        self.pool.clear();
        self.recent = 0;
    }

    /// Whether less than one part in `parts` is free.
    #[inline(always)]
    pub fn is_short(&self, parts: usize) -> bool {
        self.pool.room() < self.pool.capacity() / parts
    }

    fn after(&self, offset: usize) -> usize {
        offset + PREFIX_BYTES + usize::from(self.pool[offset])
    }

    pub fn spelling(&self, word: u32) -> &[u8] {
        let offset = (word - FIRST_NEW_WORD) as usize;
        &self.pool[offset + PREFIX_BYTES..self.after(offset)]
    }

    pub fn add(&mut self, spelling: &Spelling) -> Option<u32> {
        while self.recent + RECENT_BYTES < self.pool.len() {
            self.recent = self.after(self.recent);
        }
        let (mut offset, bytes) = (self.recent, spelling.as_bytes());
        while offset < self.pool.len() {
            if self.spelling(FIRST_NEW_WORD + offset as u32) == bytes {
                return Some(FIRST_NEW_WORD + offset as u32);
            }
            offset = self.after(offset);
        }
        (self.pool.room() >= PREFIX_BYTES + bytes.len()).then_some(())?;
        self.pool.extend(&[spelling.length, 0, 0, 0, 0])?;
        self.pool.extend(bytes).map(|()| FIRST_NEW_WORD + offset as u32)
    }

    fn scratch(&mut self, word: u32) -> &mut [u8] {
        &mut self.pool[(word - FIRST_NEW_WORD) as usize + 1..][..PREFIX_BYTES - 1]
    }

    fn noted(&mut self, word: u32) -> u32 {
        self.scratch(word).try_into().map_or(0, u32::from_le_bytes)
    }

    /// Keeps only the words that `ids` gives, and renumbers them. `ids` visits the same words each time.
    pub fn compact(&mut self, mut ids: impl FnMut(&mut dyn FnMut(&mut u32))) {
        ids(&mut |word| self.scratch(*word).fill(1));
        let (mut offset, mut kept) = (0, 0);
        while offset < self.pool.len() {
            let word = FIRST_NEW_WORD + offset as u32;
            if self.noted(word) != 0 {
                self.scratch(word).copy_from_slice(&(FIRST_NEW_WORD + kept as u32).to_le_bytes());
                kept += self.after(offset) - offset;
            }
            offset = self.after(offset);
        }
        ids(&mut |word| *word = self.noted(*word));
        offset = 0;
        while offset < self.pool.len() {
            let (word, end) = (FIRST_NEW_WORD + offset as u32, self.after(offset));
            if let Some(place) = self.noted(word).checked_sub(FIRST_NEW_WORD) {
                self.scratch(word).fill(0);
                self.pool.copy_within(offset..end, place as usize);
            }
            offset = end;
        }
        self.pool.truncate(kept);
        self.recent = 0;
    }
}
