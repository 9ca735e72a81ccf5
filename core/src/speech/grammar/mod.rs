//! Finite-state grammars of commands, and what their sentences mean. Nothing here knows of sounds.
//!
//! A grammar is two automata over the same words. A deterministic one says which words may follow, and
//! serves a search. The other has the marks of intents and slots, and a [`Matcher`] follows it afterwards.

mod matcher;

pub use matcher::{Matcher, Slot};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::error::valid;
use crate::format::{Tag, take};
use crate::vocabulary::Vocabulary;
use crate::{Fixed, Model, Result};

/// The component with the sections below.
pub const COMPONENT: Tag = *b"FSG ";
/// The section with a [`Header`], the two automata and the marks.
pub const AUTOMATA: Tag = *b"AUTO";
/// The vocabulary of words.
pub const WORDS: Tag = *b"WORD";
/// The vocabulary of names: of the lists, and then of intents, slots and fixed values.
pub const NAMES: Tag = *b"NAME";

/// The most words in a sentence.
pub const MAX_WORDS: usize = 128;
/// The most lists that are filled at run time.
pub const MAX_LISTS: usize = 7;
/// The most states or arcs in an automaton.
pub const MAX_ARCS: usize = 1 << 20;
/// The most steps that a [`Matcher`] remembers.
pub const MAX_TRAIL: usize = u16::MAX as usize;
/// The label of any entry of the first list. Those of the other lists follow. A word's label is its id.
pub const FIRST_LIST: u32 = END - MAX_LISTS as u32;
/// The label of an arc that ends the sentence.
pub const END: u32 = u32::MAX;

/// The start of the section.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Header {
    /// The states of the deterministic automaton, and of the marked one.
    pub states: [u32; 2],
    /// The number of lists.
    pub lists: u32,
    /// The most steps that matching any sentence takes.
    pub trail: u32,
}

/// A way out of a state.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, FromBytes, IntoBytes, Immutable, KnownLayout,
)]
#[repr(C)]
pub struct Arc {
    /// A word, a list or [`END`]. The arcs of a state are in this order.
    pub label: u32,
    /// The next state.
    pub target: u32,
    /// The logarithm of its probability.
    pub score: Fixed,
    /// The first of the marks that come before its word.
    pub marks: u32,
}

/// The intent, or an edge of a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Mark {
    /// The name of the intent, or of the slot that opens.
    pub name: u32,
    /// The name that is the slot's fixed value, or one of the constants below.
    pub value: u32,
}

impl Mark {
    /// The slot's value is its words.
    pub const SPOKEN: u32 = u32::MAX - 3;
    /// The name is the intent.
    pub const INTENT: u32 = u32::MAX - 2;
    /// The innermost slot closes.
    pub const CLOSE: u32 = u32::MAX - 1;
    /// The arc has no more marks.
    pub const STOP: u32 = u32::MAX;
}

/// A weighted automaton with no empty arcs. It starts in state zero.
#[derive(Clone, Copy)]
pub struct Automaton<'m> {
    /// The first arc of each state, and then the number of arcs.
    starts: &'m [u32],
    arcs: &'m [Arc],
}

impl<'m> Automaton<'m> {
    fn take(bytes: &mut &'m [u8], states: u32) -> Result<Self> {
        valid(states as usize <= MAX_ARCS)?;
        let starts: &[u32] = take(bytes, states as usize + 1)?;
        Ok(Self { starts, arcs: take(bytes, starts[states as usize] as usize)? })
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.starts.len() - 1
    }

    /// The arcs that leave a state.
    pub fn arcs(&self, state: u32) -> &'m [Arc] {
        match self.starts.get(state as usize..) {
            Some(&[start, end, ..]) => self.arcs.get(start as usize..end as usize).unwrap_or_default(),
            _ => &[],
        }
    }

    /// Those with one label.
    pub fn follow(&self, state: u32, label: u32) -> impl Iterator<Item = &'m Arc> + use<'m> {
        let arcs = self.arcs(state);
        arcs[arcs.partition_point(|arc| arc.label < label)..].iter().take_while(move |arc| arc.label == label)
    }
}

/// A view of a packed grammar.
#[derive(Clone, Copy)]
pub struct Grammar<'m> {
    /// The words, spelled as in the grammar's file.
    pub words: Vocabulary<'m>,
    /// The sentences. A state has at most one arc with each label.
    pub sentences: Automaton<'m>,
    marked: Automaton<'m>,
    marks: &'m [Mark],
    names: Vocabulary<'m>,
    header: Header,
}

impl<'m> Grammar<'m> {
    /// The grammar in a file.
    pub fn new(model: &Model<'m>) -> Result<Self> {
        let component = model.component(COMPONENT)?;
        let bytes = &mut component.slice(AUTOMATA)?;
        let header = take::<Header>(bytes, 1)?[0];
        valid(header.lists as usize <= MAX_LISTS && header.trail as usize <= MAX_TRAIL)?;
        Ok(Self {
            words: Vocabulary::new(component.slice(WORDS)?)?,
            sentences: Automaton::take(bytes, header.states[0])?,
            marked: Automaton::take(bytes, header.states[1])?,
            marks: take(bytes, bytes.len() / size_of::<Mark>())?,
            names: Vocabulary::new(component.slice(NAMES)?)?,
            header,
        })
    }

    /// The names of the lists that are filled at run time, in the order of their labels.
    pub fn lists(&self) -> impl ExactSizeIterator<Item = &'m str> + use<'m> {
        let names = self.names;
        (0..self.header.lists).map(move |list| names.word(list))
    }
}
