//! A back-off model as a trie of sorted arrays.

use std::ops::Range;

use dunnock_core::lm::{MARKERS, MAX_ORDER};

use crate::words::Words;

/// A back-off n-gram model in memory. Every n-gram's context is an n-gram too.
#[derive(Clone)]
pub struct Ngrams {
    /// The three markers, then the words in the order of their bytes. These are the packed ids too.
    pub words: Words,
    /// The unigrams, the bigrams and so on. A unigram's index is its word's id.
    pub orders: Vec<Order>,
    /// Whether `</s>` is predicted. If not, its probability is 1.
    pub scores_end: bool,
}

/// The n-grams of one length, sorted by context and then by word. Values are natural logarithms.
#[derive(Clone, Default)]
pub struct Order {
    /// Where the successors of each n-gram of the order below start, and where the last ones end.
    /// Unigrams are the successors of a single empty context.
    pub starts: Vec<u32>,
    /// The last word of each n-gram.
    pub words: Vec<u32>,
    /// The probability of that word after the others.
    pub probabilities: Vec<f32>,
    /// The back-off weights. The highest order has none.
    pub backoffs: Vec<f32>,
}

impl Order {
    /// The number of n-grams.
    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// The n-grams that extend `context`, an index into the order below.
    #[inline]
    pub fn successors(&self, context: usize) -> Range<usize> {
        self.starts[context] as usize..self.starts[context + 1] as usize
    }

    /// Each context with its successors.
    pub fn families(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.starts.windows(2).map(|pair| pair[0] as usize..pair[1] as usize).enumerate()
    }

    /// For each n-gram, what `of_context` holds for its context.
    pub fn inherit<T: Copy>(&self, of_context: &[T]) -> Vec<T> {
        let mut inherited = Vec::with_capacity(self.len());
        for (context, family) in self.families() {
            inherited.extend(family.map(|_| of_context[context]));
        }
        inherited
    }

    /// The index of `word` after `context`.
    #[inline]
    pub fn find(&self, context: usize, word: u32) -> Option<usize> {
        let family = self.successors(context);
        Some(family.start + self.words[family].binary_search(&word).ok()?)
    }

    /// The back-off weight of an n-gram, which is zero in the highest order.
    #[inline]
    pub fn backoff(&self, index: usize) -> f32 {
        self.backoffs.get(index).copied().unwrap_or(0.0)
    }
}

impl Ngrams {
    /// The number of n-grams of all orders.
    pub fn count(&self) -> usize {
        self.orders.iter().map(Order::len).sum()
    }

    /// The index of an n-gram within its order.
    pub fn find(&self, ngram: &[u32]) -> Option<usize> {
        let orders = self.orders.get(..ngram.len())?;
        orders.iter().zip(ngram).try_fold(0, |context, (order, &word)| order.find(context, word))
    }

    /// The log probability of the last of `ids` after the others, straight from the definition.
    pub fn probability(&self, ids: &[u32]) -> f32 {
        if let Some(index) = self.find(ids) {
            return self.orders[ids.len() - 1].probabilities[index];
        }
        let context = &ids[..ids.len() - 1];
        let backoff = self.find(context).map_or(0.0, |index| self.orders[context.len() - 1].backoff(index));
        backoff + self.probability(&ids[1..])
    }

    /// Calls `visit` with the ids and the index of each n-gram of `length` words, in order.
    pub fn for_each<E>(
        &self,
        length: usize,
        mut visit: impl FnMut(&[u32], usize) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut ids, mut path) = ([0; MAX_ORDER], [0; MAX_ORDER]);
        for index in 0..self.orders[length - 1].len() {
            path[length - 1] = index;
            for level in (0..length).rev() {
                ids[level] = self.orders[level].words[path[level]];
                while level > 0 && self.orders[level].starts[path[level - 1] + 1] as usize <= path[level] {
                    path[level - 1] += 1;
                }
            }
            visit(&ids[..length], index)?;
        }
        Ok(())
    }

    /// The model with only the n-grams for which `keep(order from 0, index)` holds, and whose context
    /// and words are kept too. Markers always stay. Values are not changed.
    pub fn retain(&self, keep: impl Fn(usize, usize) -> bool) -> Self {
        self.retain_traced(keep).0
    }

    /// The same, with the old index of each n-gram that stays.
    pub(super) fn retain_traced(&self, keep: impl Fn(usize, usize) -> bool) -> (Self, Vec<Vec<u32>>) {
        let mut words = Words::default();
        let kept_word = |id: usize| id < MARKERS.len() || keep(0, id);
        let ids: Vec<Option<u32>> =
            self.words.iter().enumerate().map(|(id, word)| kept_word(id).then(|| words.add(word))).collect();
        let (mut orders, mut indices) = (Vec::new(), Vec::<Vec<u32>>::new());
        for (level, old) in self.orders.iter().enumerate() {
            let (mut new, mut kept) = (Order { starts: vec![0], ..Order::default() }, Vec::new());
            for &context in indices.last().map_or(&[0][..], Vec::as_slice) {
                for index in
                    old.successors(context as usize).filter(|&index| level == 0 || keep(level, index))
                {
                    if let Some(word) = ids[old.words[index] as usize] {
                        new.words.push(word);
                        new.probabilities.push(old.probabilities[index]);
                        new.backoffs.extend(old.backoffs.get(index));
                        kept.push(index as u32);
                    }
                }
                new.starts.push(new.words.len() as u32);
            }
            orders.push(new);
            indices.push(kept);
        }
        (Self { words, orders, scores_end: self.scores_end }, indices)
    }

    /// Drops empty orders from the top, as long as no score changes.
    pub(super) fn trim(&mut self) {
        while let [.., below, top] = &mut self.orders[..]
            && top.is_empty()
            && below.backoffs.iter().all(|&backoff| backoff == 0.0)
        {
            below.backoffs = Vec::new();
            self.orders.pop();
        }
    }
}

/// `words`, which start with the markers, in the order that a model needs, and the new id of each.
/// Those that `keep` rejects become `<unk>`.
pub(super) fn sort_words(words: &Words, keep: impl Fn(u32) -> bool) -> (Words, Vec<u32>) {
    let mut old_ids: Vec<u32> = (MARKERS.len() as u32..words.len() as u32).filter(|&id| keep(id)).collect();
    old_ids.sort_unstable_by_key(|&id| words.word(id));
    let (mut sorted, mut new_ids) = (Words::default(), vec![0; words.len()]);
    for id in (0..MARKERS.len() as u32).chain(old_ids) {
        new_ids[id as usize] = sorted.add(words.word(id));
    }
    (sorted, new_ids)
}
