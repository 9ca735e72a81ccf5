//! Where the pairs with a gap, such as "ne X pas", fit one piece of input.

use core::ops::Range;

use super::Choices;
use crate::Score;
use crate::translate::source::Unit;
use crate::translate::table::Node;
use crate::translate::{Config, MAX_GAP_WORDS, TranslationModel};
use crate::workspace::{Arena, Stack};

/// Room for this many matches for each word of a piece.
const MATCHES_PER_WORD: usize = 32;

/// A source phrase with a gap, at one place and with one width of gap.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Match {
    /// Its words, with the gap.
    pub start: u8,
    pub end: u8,
    pub gap_start: u8,
    pub gap_end: u8,
    /// Its choices.
    first: u16,
    count: u16,
}

impl Match {
    #[inline(always)]
    pub fn choices(&self) -> Range<usize> {
        usize::from(self.first)..usize::from(self.first) + usize::from(self.count)
    }

    /// How many words it translates itself, and where it starts.
    #[inline(always)]
    fn key(&self) -> (u8, u8) {
        (self.end - self.start - (self.gap_end - self.gap_start), self.start)
    }
}

pub struct Matches<'w> {
    /// In the order of their keys.
    list: Stack<'w, Match>,
    /// For each number of own words, a bit for each start that has a match.
    pub starts: &'w mut [u64],
}

impl<'w> Matches<'w> {
    pub fn new(arena: &mut Arena<'w>, model: &TranslationModel, config: &Config) -> Self {
        let used = usize::from(model.gaps.is_some());
        Self {
            list: arena.stack(used * MATCHES_PER_WORD * config.piece_words),
            starts: arena.take(used * model.header.longest_source as usize, 0),
        }
    }

    /// The matches with so many own words that start at `start` or later.
    #[inline(always)]
    pub fn from(&self, words: usize, start: u8) -> impl Iterator<Item = &Match> {
        let first = self.list.partition_point(|found| found.key() < (words as u8, start));
        self.list[first..].iter().take_while(move |found| found.key().0 == words as u8)
    }
}

/// What stays the same while one piece is looked up.
struct Lookup<'l, S> {
    model: &'l TranslationModel<'l>,
    units: &'l [Unit],
    cutoff: S,
}

impl<S> Lookup<'_, S> {
    /// The phrases that grow from `node` by up to `most` words from `start` on, with their ends.
    fn continuations<'n>(
        &self,
        node: Node<'n>,
        start: usize,
        most: usize,
    ) -> impl Iterator<Item = (usize, Node<'n>)>
    where
        Self: 'n,
    {
        let table = self.model.table;
        let longer = move |(end, node): &(usize, Node<'n>)| {
            Some((end + 1, table.child(node, self.units.get(*end)?.id)?))
        };
        core::iter::successors(Some((start, node)), longer).take(most + 1)
    }
}

impl<S: Score> Choices<'_, S> {
    /// Adds the matches within `units`, as far as there is room.
    pub fn collect_matches(&mut self, model: &TranslationModel, units: &[Unit], cutoff: S) {
        let Some(gaps) = model.gaps else { return };
        self.matches.list.clear();
        let lookup = Lookup { model, units, cutoff };
        let _ = (0..units.len()).try_for_each(|first| self.add_matches(&lookup, gaps.source_word, first));
        self.matches.list.sort_unstable_by_key(|found| (found.key(), found.end, found.first));
        self.matches.starts.fill(0);
        for found in self.matches.list.iter() {
            self.matches.starts[usize::from(found.key().0) - 1] |= 1 << found.start;
        }
    }

    /// Adds the matches whose first own word is at `first`.
    fn add_matches(&mut self, lookup: &Lookup<S>, gap: u32, first: usize) -> Option<()> {
        let (table, length, most) = (&lookup.model.table, lookup.units.len(), self.starts.len());
        for (end, node) in
            table.root(gap).into_iter().flat_map(|root| lookup.continuations(root, first, most).skip(1))
        {
            let starts = first.saturating_sub(MAX_GAP_WORDS)..first;
            self.add_match(lookup, &node, starts.map(|start| [start, start, first, end]))?;
        }
        let heads = table.root(lookup.units[first].id).into_iter();
        for (middle, head) in heads.flat_map(|root| lookup.continuations(root, first + 1, most - 1)) {
            let Some(open) = table.child(&head, gap) else { continue };
            let gap_ends = middle + 1..=length.min(middle + MAX_GAP_WORDS);
            self.add_match(lookup, &open, gap_ends.clone().map(|end| [first, middle, end, end]))?;
            for gap_end in gap_ends {
                for (end, node) in lookup.continuations(open, gap_end, most - (middle - first)).skip(1) {
                    self.add_match(lookup, &node, [[first, middle, gap_end, end]].into_iter())?;
                }
            }
        }
        Some(())
    }

    /// Reads a node's pairs once for all its places: start, start of gap, end of gap and end.
    fn add_match(
        &mut self,
        lookup: &Lookup<S>,
        node: &Node,
        places: impl Iterator<Item = [usize; 4]>,
    ) -> Option<()> {
        let walls = self.walls;
        let mut places =
            places.filter(|place| walls >> place[0] << (64 - (place[3] - place[0])) == 0).peekable();
        if node.pairs == 0 || places.peek().is_none() {
            return Some(());
        }
        let first = self.list.len();
        self.add_pairs(lookup.model, node, 0..0, lookup.cutoff)?;
        // The gap was counted as a word.
        for choice in &mut self.list[first..] {
            (choice.score, choice.estimate) =
                (choice.score.plus(self.word_penalty), choice.estimate.plus(self.word_penalty));
        }
        let (first, count) = (first as u16, (self.list.len() - first) as u16);
        for [start, gap_start, gap_end, end] in places.map(|place| place.map(|word| word as u8)) {
            self.matches.list.push(Match { start, end, gap_start, gap_end, first, count })?;
        }
        Some(())
    }

    /// A choice with a gap as two: its words before the gap, and those after it.
    #[inline(always)]
    pub fn halves(&self, model: &TranslationModel, index: usize) -> [super::Choice<S>; 2] {
        let (whole, gap) = (self.list[index], model.gaps.map(|gaps| gaps.target_word));
        let before = self.words(&whole).iter().take_while(|&&word| Some(word) != gap).count() as u8;
        let (first_word, word_count) =
            (whole.first_word + u32::from(before) + 1, (whole.word_count - before).saturating_sub(1));
        [super::Choice { word_count: before, ..whole }, super::Choice { first_word, word_count, ..whole }]
    }
}
