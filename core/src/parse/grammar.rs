//! The view of a packed grammar.

use core::ops::Range;

use super::layout::{self, Chain, Header, MAX_PASSES, MAX_SYMBOLS, Row, Rule, Symbol, Token, Ways};
use super::sentence::Word;
use crate::error::valid;
use crate::format::{self, Component, Plain};
use crate::hmm::Spellings;
use crate::vocabulary::Vocabulary;
use crate::{Model, Result};

/// A grouped section.
#[derive(Clone, Copy)]
pub(super) struct Groups<'m, T> {
    starts: &'m [u32],
    pub values: &'m [T],
}

fn split_groups<'m>(component: &Component<'m>, tag: format::Tag) -> Result<(&'m [u32], &'m [u32])> {
    let mut bytes = component.slice(tag)?;
    let groups = format::take::<u32>(&mut bytes, 1)?.first().map_or(0, |groups| groups.saturating_add(1));
    let starts = format::take(&mut bytes, groups as usize)?;
    let rest = bytes.len() / size_of::<u32>();
    Ok((starts, format::take(&mut bytes, rest)?))
}

impl<'m, T: Plain> Groups<'m, T> {
    fn new(component: &Component<'m>, tag: format::Tag) -> Result<Self> {
        split_groups(component, tag).map(|(starts, values)| Self { starts, values: super::cast(values) })
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn range(&self, group: usize) -> Range<usize> {
        let bounds = self.starts.get(group..).and_then(<[u32]>::first_chunk);
        bounds.map_or(0..0, |&[start, end]| start as usize..end as usize)
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn get(&self, group: usize) -> &'m [T] {
        self.values.get(self.range(group)).unwrap_or_default()
    }

    /// The values of a group, with their places among all values.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn numbered(&self, group: usize) -> impl Iterator<Item = (usize, &'m T)> + use<'m, T> {
        self.range(group).zip(self.get(group))
    }
}

/// A packed grammar. It is immutable and can be shared between threads.
#[derive(Clone, Copy)]
pub struct Grammar<'m> {
    component: Component<'m>,
    pub(super) header: &'m Header,
    pub(super) symbols: &'m [Symbol],
    pub(super) names: Vocabulary<'m>,
    pub(super) words: Spellings<'m>,
    pub(super) rules: Groups<'m, Rule>,
    pub(super) by_left: Groups<'m, Rule>,
    pub(super) chains: Groups<'m, Chain>,
    pub(super) ways: &'m [Ways],
    neighbours: &'m [u32],
    pub(super) meanings: Groups<'m, Token>,
    pub(super) tensors: &'m [u32],
}

impl<'m> Grammar<'m> {
    /// The grammar of a model.
    pub fn new(model: &Model<'m>) -> Result<Self> {
        let component = model.component(layout::COMPONENT)?;
        let table = |tag| component.slice::<u32>(tag);
        let grammar = Self {
            component,
            header: component.value(layout::HEADER)?,
            symbols: super::cast(table(layout::SYMBOLS)?),
            names: Vocabulary::new(component.slice(layout::NAMES)?)?,
            words: Spellings::new(component.slice(layout::WORDS)?)?,
            rules: Groups::new(&component, layout::RULES)?,
            by_left: Groups::new(&component, layout::BY_LEFT)?,
            chains: Groups::new(&component, layout::CHAINS)?,
            ways: super::cast(table(layout::WAYS)?),
            neighbours: table(layout::NEIGHBOURS)?,
            meanings: Groups::new(&component, layout::MEANINGS)?,
            tensors: table(layout::TENSORS)?,
        };
        let (header, symbols) = (grammar.header, grammar.symbols.len());
        valid(
            symbols <= MAX_SYMBOLS && (header.start as usize) < symbols && header.locals as usize <= symbols,
        )?;
        valid(header.passes <= MAX_PASSES && header.pruning_passes <= header.passes).map(|()| grammar)
    }

    /// The number of symbols in normal form.
    pub fn symbol_count(&self) -> usize {
        self.symbols.len()
    }

    /// The number of rules in normal form.
    pub fn rule_count(&self) -> usize {
        self.rules.values.len()
    }

    /// The number of words.
    pub fn word_count(&self) -> usize {
        self.header.own_words as usize
    }

    /// Whether it was trained from a treebank.
    pub fn is_trained(&self) -> bool {
        self.header.flags & Header::TRAINED != 0
    }

    /// The number of grammars with latent subcategories that vote on a tree.
    pub fn latent_grammars(&self) -> usize {
        (self.header.passes - self.header.pruning_passes) as usize
    }

    /// Whether its rules build meanings.
    pub fn has_meanings(&self) -> bool {
        !self.meanings.values.is_empty()
    }

    /// The words of a set with a bit for each symbol.
    #[inline(always)]
    pub(super) fn set_length(&self) -> usize {
        self.symbols.len().div_ceil(32)
    }

    /// The rules that make `word`.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn rules_of_word(&self, word: u32) -> impl Iterator<Item = (usize, &'m Rule)> + use<'m> {
        self.rules.numbered(self.symbols.len().saturating_add(word as usize))
    }

    /// Whether only words make a symbol.
    #[inline(always)]
    pub(super) fn is_tag(&self, symbol: usize) -> bool {
        self.rules.range(symbol).is_empty()
    }

    /// Finds the symbols that can follow `word`, and those that can end with it.
    pub(super) fn neighbours(&self, word: Option<&Word>, followers: &mut [u32], enders: &mut [u32]) {
        followers.fill(0);
        enders.fill(0);
        let mut add = |class: u32| {
            let sets =
                self.neighbours.get((class as usize).saturating_mul(2 * enders.len())..).unwrap_or_default();
            followers.iter_mut().zip(sets).for_each(|(word, bits)| *word |= bits);
            enders.iter_mut().zip(sets.iter().skip(followers.len())).for_each(|(word, bits)| *word |= bits);
        };
        let Some(word) = word else { return add(0) };
        for (_, rule) in self.rules_of_word(word.id) {
            add(self.symbols.get(usize::from(rule.parent)).map_or(0, |symbol| symbol.class));
        }
    }

    pub(super) fn label(&self, symbol: usize) -> u32 {
        self.symbols.get(symbol).map_or(layout::ABSENT, |symbol| symbol.label)
    }

    pub(super) fn pass(&self, index: u32) -> Result<Groups<'m, Row>> {
        Groups::new(&self.component, layout::pass(index))
    }
}
