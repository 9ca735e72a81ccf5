//! Recovers the n-grams of a packed model.

use anyhow::{Result, ensure};
use dunnock_core::Error;
use dunnock_core::lm::layout::{FRACTION_BITS, LANES, Value};
use dunnock_core::lm::{LanguageModel, Table};

use super::{Ngrams, Order};
use crate::sort::{for_each_group, group_by_key};
use crate::words::Words;

/// An n-gram of a packed table.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub context: u32,
    pub word: u32,
    pub node: u32,
}

impl Ngrams {
    /// The n-grams of a packed model, with the values that it holds.
    pub fn unpack(lm: &LanguageModel) -> Result<Self> {
        let words: Words = (0..lm.vocabulary().len() as u32).map(|id| lm.vocabulary().word(id)).collect();
        ensure!(words.len() == lm.vocabulary().len(), Error::Corrupt);
        let (mut orders, mut index_of_node, mut contexts) = (Vec::new(), Vec::<Option<u32>>::new(), 1);
        for (level, table) in lm.tables().iter().enumerate() {
            let entries: Vec<Entry> = match level {
                0 => (0..words.len() as u32).map(|word| Entry { context: 0, word, node: word + 1 }).collect(),
                _ => {
                    let numbered = |entry: Entry| {
                        Some(Entry { context: (*index_of_node.get(entry.context as usize)?)?, ..entry })
                    };
                    entries(table)?.into_iter().map(numbered).collect::<Option<_>>().ok_or(Error::Corrupt)?
                }
            };
            ensure!(entries.iter().all(|entry| (entry.word as usize) < words.len()), Error::Corrupt);
            let (starts, mut entries) =
                group_by_key(contexts, || entries.iter().copied(), |entry| entry.context as usize);
            for_each_group(&starts, &mut entries, &|_, family| {
                family.sort_unstable_by_key(|entry| entry.word)
            });
            index_of_node = vec![None; (table.lines.len() * LANES).max(entries.len() + 1)];
            (0..).zip(&entries).for_each(|(index, entry)| index_of_node[entry.node as usize] = Some(index));
            contexts = entries.len();
            let column = |field: fn(Value) -> i32| -> Vec<f32> {
                entries
                    .iter()
                    .map(|entry| field(table.value(entry.node)) as f32 / (1 << FRACTION_BITS) as f32)
                    .collect()
            };
            orders.push(Order {
                starts,
                words: entries.iter().map(|entry| entry.word).collect(),
                probabilities: column(|value| value.probability),
                backoffs: if level + 1 < lm.order() { column(|value| value.backoff) } else { Vec::new() },
            });
        }
        Ok(Self { words, orders, scores_end: lm.scores_end() })
    }
}

/// The n-grams of a table above the first. Each context is a node.
pub(super) fn entries(table: &Table) -> Result<Vec<Entry>, Error> {
    let shape = &table.shape;
    let inverses = [shape.parent_factor, shape.word_factor]
        .map(|factor| inverse(factor.wrapping_shr(factor.trailing_zeros())));
    let used = (0..).zip(table.lines.as_flattened()).filter(|(_, entry)| *entry & shape.code_mask != 0);
    used.map(|(node, entry)| {
        let (parent, word) = invert(table, inverses, node / LANES as u32, entry & !shape.code_mask)?;
        Some(Entry { context: parent, word, node })
    })
    .collect::<Option<_>>()
    .ok_or(Error::Corrupt)
}

/// Undoes [`Shape::line`] for the parent's high bits, then [`Shape::key`] for its low bits and the word.
fn invert(table: &Table, inverses: [u32; 2], line: u32, key: u32) -> Option<(u32, u32)> {
    let shape = &table.shape;
    let (code_bits, parent_bits) = (shape.code_mask.count_ones(), u32::from(shape.parent_bits));
    // The first step finds the bits that choose the pilot, as no pilot moves them.
    let closer = |high: u32| {
        let distance = (line + shape.lines).checked_sub(table.line(high, key))?;
        ((high.checked_shr(parent_bits)? + distance) % shape.lines).checked_shl(parent_bits)
    };
    let high = closer(closer(0)?)?;
    let low = key.checked_shr(code_bits)?.wrapping_mul(inverses[0]) & !(u32::MAX << parent_bits);
    let rest = key.wrapping_sub(shape.key(high | low, 0));
    Some((high | low, rest.wrapping_mul(inverses[1]).checked_shr(code_bits + parent_bits)?))
}

/// The inverse of an odd number modulo 2<sup>32</sup>, by Newton's method.
fn inverse(odd: u32) -> u32 {
    (0..4).fold(odd, |guess, _| guess.wrapping_mul(2u32.wrapping_sub(odd.wrapping_mul(guess))))
}
