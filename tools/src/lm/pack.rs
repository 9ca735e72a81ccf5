//! Writes the layout of [`dunnock_core::lm::layout`].

use std::cmp::Reverse;

use anyhow::Result;
use dunnock_core::format::Tag;
use dunnock_core::lm::layout::{self, FRACTION_BITS, Header, LANES, Shape, Value};
use zerocopy::IntoBytes;

use super::place::{Keys, place};
use super::quantise::quantise;
use super::{Ngrams, Pruner};
use crate::budget::largest_within;
use crate::io::{ModelFile, progress_bar};
use crate::pack::Packer;
use crate::sort::{for_each_group, group_by_key};

/// A codebook may take a third of a byte for each n-gram, within these numbers of values.
const NGRAMS_PER_CODE: usize = 24;
const CODES: (usize, usize) = (255, 4095);
/// A model of this many n-grams is past the cache.
const LARGE: usize = 4_000_000;

/// How to pack an n-gram model.
#[derive(Clone, Copy, Default)]
pub struct PackOptions {
    /// Keep every value as it is, at three times the size.
    pub exact: bool,
    /// Add the index of each context's successors, which makes prediction fast.
    pub successors: bool,
}

/// One order's values. `codes` is empty if each n-gram has its own.
struct Values {
    values: Vec<Value>,
    codes: Vec<u16>,
}

impl Values {
    fn of(&self, index: usize) -> Value {
        self.values[self.codes.get(index).map_or(index + 1, |&code| code.into())]
    }
}

impl Ngrams {
    /// A model that stands alone.
    pub fn to_model(&self, options: PackOptions) -> Result<ModelFile> {
        let mut packer = Packer::default();
        self.pack(&mut packer, dunnock_core::lm::COMPONENT, options)?;
        packer.finish()
    }

    /// Prunes the model as little as possible, so that it fits in `budget` bytes together with `base`.
    /// Gives the pruned n-grams and `base` with them added as `component`.
    pub fn pack_within(
        &self,
        budget: usize,
        base: &Packer,
        component: Tag,
        options: PackOptions,
    ) -> Result<(Self, Packer)> {
        let pack = |ngrams: &Self| {
            let mut packer = base.clone();
            ngrams.pack(&mut packer, component, options).map(|()| packer)
        };
        if self.count() * size_of::<u32>() <= budget {
            let whole = pack(self)?;
            if whole.size() <= budget {
                return Ok((self.clone(), whole));
            }
        }
        let pruner = Pruner::new(self, |_| false);
        let item_bytes = if options.exact { 14.0 } else { 6.0 } + if options.successors { 3.0 } else { 0.0 };
        let (kept, packer) =
            largest_within(budget, self.count(), item_bytes, |count| pack(&pruner.keep(count)))?;
        Ok((pruner.keep(kept), packer))
    }

    /// Adds the model to `packer` as `component`.
    pub fn pack(&self, packer: &mut Packer, component: Tag, options: PackOptions) -> Result<()> {
        // Translators and recognisers ask word by word, and gain nothing by looking ahead.
        let ahead = component == dunnock_core::lm::COMPONENT && self.count() >= LARGE;
        self.pack_with(packer, component, options, ahead)
    }

    /// The same with or without the layout of a large model, in which a sentence can look `ahead`.
    #[doc(hidden)]
    pub fn pack_with(
        &self,
        packer: &mut Packer,
        component: Tag,
        options: PackOptions,
        ahead: bool,
    ) -> Result<()> {
        let progress = progress_bar("packing n-grams", Some(self.count() as u64));
        let header =
            Header { scores_end: self.scores_end.into(), has_all_suffixes: self.has_all_suffixes().into() };
        packer.add(component, layout::HEADER, &header);
        packer.add_bytes(component, layout::VOCABULARY, self.words.pack()?);
        let mut shapes = Vec::new();
        let (mut nodes, mut parent_limit) = (vec![0], 1);
        for (level, order) in self.orders.iter().enumerate() {
            let parents = order.inherit(&std::mem::take(&mut nodes));
            let keys =
                Keys { parents: &parents, words: &order.words, parent_limit, vocabulary: self.words.len() };
            let (table, values) = if level == 0 {
                self.unigram_table()
            } else {
                self.table(level, &keys, options.exact, ahead && level > 1)?
            };
            packer.add_bytes(component, layout::table_tag(level + 1), table.bytes);
            if options.successors {
                packer.add_bytes(component, layout::successors_tag(level + 1), successors(&keys, &values));
            }
            if table.shape.lane_mask != 0 {
                packer.require_version(2);
            }
            shapes.push(table.shape);
            (nodes, parent_limit) = (table.nodes, table.node_limit);
            progress.inc(order.len() as u64);
        }
        packer.add(component, layout::SHAPES, &shapes[..]);
        Ok(())
    }

    fn values(&self, level: usize) -> impl ExactSizeIterator<Item = Value> {
        let (order, above) = (&self.orders[level], self.orders.get(level + 1));
        let scaled = |value: f32| (value * (1 << FRACTION_BITS) as f32) as i32;
        (0..order.len()).map(move |index| {
            let backoff = scaled(order.backoff(index));
            // The smallest step marks a context whose weight is zero.
            let mark = backoff == 0 && above.is_some_and(|above| !above.successors(index).is_empty());
            Value { probability: scaled(order.probabilities[index]), backoff: backoff - i32::from(mark) }
        })
    }

    fn own_values(&self, level: usize) -> Values {
        Values {
            values: std::iter::once(Value::default()).chain(self.values(level)).collect(),
            codes: Vec::new(),
        }
    }

    fn unigram_table(&self) -> (Table, Values) {
        let (values, words) = (self.own_values(0), self.words.len() as u32);
        let shape = Shape { ngrams: words, values: words + 1, node_mask: u32::MAX, ..Shape::default() };
        let bytes = values.values.as_bytes().to_vec();
        (Table { shape, bytes, nodes: (1..=words).collect(), node_limit: words as usize + 1 }, values)
    }

    fn table(&self, level: usize, keys: &Keys, exact: bool, ahead: bool) -> Result<(Table, Values)> {
        let (shape, pilots) = place(keys, exact, ahead)?;
        let values = if shape.node_mask != 0 {
            self.own_values(level)
        } else {
            let size =
                (keys.words.len() / NGRAMS_PER_CODE).clamp(CODES.0, CODES.1).min(shape.code_mask as usize);
            let (values, codes) = quantise(self.values(level), size);
            Values { values, codes }
        };
        Ok((Table::fill(shape, &pilots, keys, &values), values))
    }
}

struct Table {
    shape: Shape,
    bytes: Vec<u8>,
    /// The node of each n-gram, and a number above them all.
    nodes: Vec<u32>,
    node_limit: usize,
}

impl Table {
    fn fill(mut shape: Shape, pilots: &[u8], keys: &Keys, values: &Values) -> Self {
        let slots = shape.lines as usize * LANES;
        let (mut entries, mut loads) = (vec![0u32; slots], vec![0u8; shape.lines as usize]);
        loads[0] = 1;
        let mut nodes = Vec::with_capacity(keys.words.len());
        for (index, (&parent, &word)) in keys.parents.iter().zip(keys.words).enumerate() {
            let key = shape.key(parent, word);
            let line = shape.line(parent, key, pilots[shape.group(parent, key)]) as usize;
            let node = line * LANES + usize::from(loads[line]);
            loads[line] += 1;
            entries[node] = key | values.codes.get(index).map_or(1, |&code| code.into());
            nodes.push(node as u32);
        }
        let own = (shape.node_mask != 0).then(|| by_node(&nodes, &values.values[1..], slots));
        let values = own.as_ref().unwrap_or(&values.values);
        shape.values = values.len() as u32;
        let bytes = [entries.as_bytes(), values.as_bytes(), pilots].concat();
        Self { shape, bytes, nodes, node_limit: slots }
    }
}

fn by_node(nodes: &[u32], items: &[Value], slots: usize) -> Vec<Value> {
    let mut spread = vec![Value::default(); slots];
    nodes.iter().zip(items).for_each(|(&node, &item)| spread[node as usize] = item);
    spread
}

/// The section that lists each parent's words, the most probable first.
fn successors(keys: &Keys, values: &Values) -> Vec<u8> {
    let run_of = |&index: &u32| keys.parents[index as usize] as usize / LANES;
    let (starts, mut indices) =
        group_by_key(keys.parent_limit.div_ceil(LANES), || 0..keys.words.len() as u32, run_of);
    for_each_group(&starts, &mut indices, &|_, run| {
        run.sort_by_key(|&index| {
            (keys.parents[index as usize], Reverse(values.of(index as usize).probability))
        });
    });
    let word_bits = layout::word_bits(keys.vocabulary);
    let width = (word_bits + LANES.ilog2()) as usize;
    let mut items = vec![0u8; indices.len() * width / 8 + size_of::<u64>()];
    for (position, &index) in indices.iter().enumerate() {
        let item = (keys.parents[index as usize] % LANES as u32) << word_bits | keys.words[index as usize];
        let shifted = u64::from(item) << (position * width % 8);
        items[position * width / 8..]
            .iter_mut()
            .zip(shifted.to_le_bytes())
            .for_each(|(byte, bits)| *byte |= bits);
    }
    [starts.as_bytes(), &items].concat()
}
