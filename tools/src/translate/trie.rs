//! Writes the trie of [`dunnock_core::translate::layout`].

use anyhow::{Result, ensure};
use dunnock_core::translate::layout::NONE;

use super::codebook::bytes_for;

const SPARE_BYTES: usize = 4;

pub fn push_varint(bytes: &mut Vec<u8>, mut value: usize) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

pub fn push_code(bytes: &mut Vec<u8>, value: u32, width: u32) {
    bytes.extend_from_slice(&value.to_le_bytes()[..width as usize]);
}

/// Pairs numbered from zero in the order of their source phrases.
pub struct Trie<'t> {
    pub source: &'t dyn Fn(usize) -> &'t [u32],
    /// The packed id of each word of `source`. It keeps their order.
    pub word_ids: &'t [u32],
    pub word_bytes: u32,
    pub write_pair: &'t dyn Fn(usize, &mut Vec<u8>),
}

impl Trie<'_> {
    /// The offset of each word's node, and the trie.
    pub fn write(&self, pairs: usize, words: usize) -> Result<(Vec<u32>, Vec<u8>)> {
        let (mut roots, mut bytes) = (vec![NONE; words], Vec::new());
        for (word, offset) in self.write_children(0..pairs, 0, &mut bytes) {
            roots[word as usize] = offset as u32;
        }
        bytes.extend([0; SPARE_BYTES]);
        ensure!(bytes.len() < NONE as usize, "the phrase table is past the limit of 4 GiB; give --max-size");
        Ok((roots, bytes))
    }

    /// Writes a node for each word that `pairs` have at `depth`, and gives those words and their offsets.
    fn write_children(
        &self,
        mut pairs: std::ops::Range<usize>,
        depth: usize,
        bytes: &mut Vec<u8>,
    ) -> Vec<(u32, usize)> {
        let mut children = Vec::new();
        while !pairs.is_empty() {
            let word = (self.source)(pairs.start)[depth];
            let end = pairs.clone().find(|&pair| (self.source)(pair)[depth] != word).unwrap_or(pairs.end);
            children.push((self.word_ids[word as usize], bytes.len()));
            self.write_node(pairs.start..end, depth + 1, bytes);
            pairs.start = end;
        }
        children
    }

    fn write_node(&self, pairs: std::ops::Range<usize>, depth: usize, bytes: &mut Vec<u8>) {
        let own = pairs.clone().take_while(|&pair| (self.source)(pair).len() == depth).count();
        push_varint(bytes, own * 2 + usize::from(own < pairs.len()));
        if own == pairs.len() {
            return pairs.for_each(|pair| (self.write_pair)(pair, bytes));
        }
        let mut body = Vec::new();
        pairs.clone().take(own).for_each(|pair| (self.write_pair)(pair, &mut body));
        let children = self.write_children(pairs.start + own..pairs.end, depth, &mut body);
        let width = bytes_for(children.last().map_or(0, |last| last.1)).clamp(1, 4);
        push_varint(bytes, children.len() * 4 + width as usize - 1);
        children.iter().for_each(|child| push_code(bytes, child.0, self.word_bytes));
        children.iter().for_each(|child| push_code(bytes, child.1 as u32, width));
        bytes.extend(body);
    }
}
