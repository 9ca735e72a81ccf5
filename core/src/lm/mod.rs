//! Back-off n-gram language models.
//!
//! ```
//! # fn example(bytes: &[u8]) -> dunnock_core::Result<f32> {
//! use dunnock_core::{Model, lm::LanguageModel};
//!
//! let lm = LanguageModel::new(&Model::open(bytes)?)?;
//! let mut state = lm.begin();
//! let first = lm.advance::<f32>(&mut state, lm.id("hello"));
//! # Ok(first.score) }
//! ```

mod batch;
#[doc(hidden)]
pub mod direct;
#[doc(hidden)]
pub mod layout;
mod predict;
mod sentence;
mod successors;
mod table;

use direct::Direct;
use layout::{FRACTION_BITS, Header, Shape};
pub use predict::Prediction;
pub use sentence::SentenceScore;
use table::Found;
pub use table::Table;

use crate::error::valid;
use crate::format::{Component, Tag};
use crate::kernel::{Simd, VECTORS, prefetch};
use crate::vocabulary::Vocabulary;
use crate::{Error, Model, Result, Score, dispatch};

/// The component of a model that stands alone.
pub const COMPONENT: Tag = *b"LM  ";
/// The longest n-gram.
pub const MAX_ORDER: usize = 9;
/// The id of `<unk>`, and of every word that the model does not know.
pub const UNKNOWN: u32 = 0;
/// The id of `<s>`.
pub const BEGIN: u32 = 1;
/// The id of `</s>`.
pub const END: u32 = 2;
/// The spellings of [`UNKNOWN`], [`BEGIN`] and [`END`]. Ordinary words have the ids after them.
pub const MARKERS: [&str; 3] = ["<unk>", "<s>", "</s>"];

/// What the model remembers of the words so far. The default state remembers nothing.
///
/// Equal states give equal scores from then on, so a search can merge them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct State {
    /// The node of the last word, of the last two, and so on.
    pub nodes: [u32; MAX_ORDER - 1],
}

/// The score of one word.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct WordScore<S> {
    /// The natural logarithm of its probability.
    pub score: S,
    /// The length of the longest n-gram that matched, from 1.
    pub matched: u32,
}

/// A view of a packed model. It needs no workspace, and can be shared between threads.
#[derive(Clone, Copy)]
pub struct LanguageModel<'m> {
    order: usize,
    tables: [Table<'m>; MAX_ORDER],
    vocabulary: Vocabulary<'m>,
    header: Header,
    component: Component<'m>,
    /// A processor with no cache does without.
    direct: [Option<Direct<'m>>; VECTORS as usize],
}

impl<'m> LanguageModel<'m> {
    /// The file's own n-gram model or, failing that, the one inside its translator or recogniser.
    pub fn new(model: &Model<'m>) -> Result<Self> {
        let embedded = || model.sections().iter().find(|section| section.tag == layout::table_tag(1));
        let fallback = |_| model.component(embedded().ok_or(Error::WrongKind)?.component);
        Self::from_component(model.component(COMPONENT).or_else(fallback)?)
    }

    /// The n-gram model in a given component.
    pub fn from_component(component: Component<'m>) -> Result<Self> {
        let shapes: &[Shape] = component.slice(layout::SHAPES)?;
        let vocabulary = Vocabulary::new(component.slice(layout::VOCABULARY)?)?;
        valid((1..=MAX_ORDER).contains(&shapes.len()) && vocabulary.len() >= MARKERS.len())?;
        let header = *component.value(layout::HEADER)?;
        let mut tables = [Table::default(); MAX_ORDER];
        for (index, (table, shape)) in tables.iter_mut().zip(shapes).enumerate() {
            *table = Table::new(*shape, component.slice(layout::table_tag(index + 1))?)?;
        }
        let mut direct = [None; VECTORS as usize];
        for direct in &mut direct {
            *direct = component.find(direct::SECTION).map(Direct::new).transpose()?;
        }
        Ok(Self { order: shapes.len(), tables, vocabulary, header, component, direct })
    }

    /// The length of the longest n-grams.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn order(&self) -> usize {
        self.order.clamp(1, MAX_ORDER)
    }

    /// The tables, from the unigrams up.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn tables(&self) -> &[Table<'m>] {
        &self.tables[..self.order()]
    }

    /// The [`MARKERS`], then the words in the order of their bytes.
    pub fn vocabulary(&self) -> &Vocabulary<'m> {
        &self.vocabulary
    }

    /// Whether the model predicts [`END`]. If not, that word scores zero.
    pub fn scores_end(&self) -> bool {
        self.header.scores_end != 0
    }

    /// The id of a word of text. A marker's spelling is only text, so it gives [`UNKNOWN`].
    #[inline]
    pub fn id(&self, word: impl AsRef<[u8]>) -> u32 {
        self.vocabulary.id(word).filter(|&id| id > END).unwrap_or(UNKNOWN)
    }

    /// The state at the start of a sentence.
    #[inline]
    pub fn begin(&self) -> State {
        let mut state = State::default();
        state.nodes[0] = self.unigram(BEGIN).context();
        state
    }

    /// The score of a word with no context.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn unigram_score<S: Score>(&self, word: u32) -> S {
        S::from_scaled(self.unigram(self.known(word)).value.probability.into(), FRACTION_BITS)
    }

    /// Scores `word` and moves `state` past it. An id out of range counts as [`UNKNOWN`].
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn advance<S: Score>(&self, state: &mut State, word: u32) -> WordScore<S> {
        let Some(direct) = self.direct() else {
            return dispatch!(simd => self.advance_with(simd, state, word));
        };
        let word = self.known(word);
        let (sum, matched) = direct.step(self.order, state, word, self.unigram(word));
        WordScore { score: S::from_scaled(sum, FRACTION_BITS), matched }
    }

    /// Whether it uses the index that speeds up a small model.
    pub fn has_direct_index(&self) -> bool {
        self.direct().is_some()
    }

    #[inline(always)]
    fn direct(&self) -> Option<&Direct<'m>> {
        self.direct.first()?.as_ref()
    }

    /// [`advance`](Self::advance) for a caller that has dispatched already.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn advance_with<S: Score, V: Simd>(&self, simd: V, state: &mut State, word: u32) -> WordScore<S> {
        let (sum, matched) = self.step(simd, state, word);
        WordScore { score: S::from_scaled(sum, FRACTION_BITS), matched }
    }

    /// The sum of the back-off weights of the contexts in `state` that have at least `length` words.
    pub fn backoff<S: Score>(&self, state: &State, length: usize) -> S {
        let contexts = self.tables().iter().zip(state.nodes).skip(length.saturating_sub(1));
        S::from_scaled(
            contexts.map(|(table, node)| i64::from(table.value(node).backoff)).sum(),
            FRACTION_BITS,
        )
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn known(&self, word: u32) -> u32 {
        if (word as usize) < self.vocabulary.len() { word } else { UNKNOWN }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn unigram(&self, word: u32) -> Found {
        Found { node: word + 1, value: self.tables[0].value_at(word + 1) }
    }

    /// The loops have a constant bound so that they unroll, which gives each order branches of its own.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    #[allow(clippy::needless_range_loop)]
    fn step<V: Simd>(&self, simd: V, state: &mut State, word: u32) -> (i64, u32) {
        let word = self.known(word);
        // Asking for all the lines first lets them miss the cache together.
        let mut places = [(0, 0); MAX_ORDER];
        for index in 1..MAX_ORDER {
            let (table, parent) = (&self.tables[index], state.nodes[index - 1]);
            if parent != 0 {
                let key = table.shape.key(parent, word);
                places[index] = (
                    table.specialised(
                        #[inline(always)]
                        |table| table.line(parent, key),
                    ),
                    key,
                );
                prefetch(table.lines, places[index].0 as usize);
            } else if index >= self.order {
                break;
            }
        }
        let unigram = self.unigram(word);
        let (mut sum, mut matched, mut context) =
            (i64::from(unigram.value.probability), 1, unigram.context());
        let mut hopeful = true;
        for index in 1..MAX_ORDER {
            if index >= self.order {
                break;
            }
            let (below, table) = (&self.tables[index - 1], &self.tables[index]);
            let parent = core::mem::replace(&mut state.nodes[index - 1], core::mem::take(&mut context));
            let node =
                if hopeful && parent != 0 { table.search(simd, places[index].0, places[index].1) } else { 0 };
            if node == 0 {
                sum +=
                    i64::from(if index == 1 { below.value_at(parent) } else { below.value(parent) }.backoff);
                hopeful = self.header.has_all_suffixes == 0;
            } else {
                let found = Found { node, value: table.value(node) };
                (sum, matched, context) = (found.value.probability.into(), index as u32 + 1, found.context());
            }
        }
        (sum, matched)
    }
}
