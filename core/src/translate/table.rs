//! Reads the packed phrase table.

use super::layout::{self, Column, NONE, ORIENTATIONS, SCORES};
use super::{MAX_FEATURES, MAX_TARGET_WORDS};
use crate::error::valid;
use crate::format::Component;
use crate::{Fixed, Result};

/// A place in the trie's bytes. Past their end it reads zeros, which end every list.
#[derive(Clone, Copy)]
pub struct Cursor<'m> {
    bytes: &'m [u8],
    pub offset: u32,
}

impl Cursor<'_> {
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn peek(&self, skip: u32, width: u32) -> u32 {
        let chunk = self.bytes.get(self.offset.wrapping_add(skip) as usize..).and_then(<[u8]>::first_chunk);
        chunk.map_or(0, |&chunk| u32::from_le_bytes(chunk)) & !(u64::MAX << (width % 8 * 8)) as u32
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn skip(&mut self, bytes: u32) {
        self.offset = self.offset.saturating_add(bytes);
    }

    /// A varint of up to four bytes, with no branch on its length.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn varint(&mut self) -> u32 {
        let bytes = self.peek(0, 4);
        let last_bit = (!bytes & 0x8080_8080 | 1 << 31).trailing_zeros();
        let bytes = bytes & u32::MAX >> (31 - last_bit);
        self.skip(last_bit / 8 + 1);
        bytes & 0x7f | (bytes & 0x7f00) >> 1 | (bytes & 0x7f_0000) >> 2 | (bytes & 0x7f00_0000) >> 3
    }
}

/// A source phrase.
#[derive(Clone, Copy)]
pub struct Node<'m> {
    /// How many pairs it has.
    pub pairs: u32,
    /// The first of them.
    pub first_pair: Cursor<'m>,
    children: u32,
    child_words: Cursor<'m>,
    offset_bytes: u32,
}

#[derive(Clone, Copy)]
pub struct PhraseTable<'m> {
    roots: &'m [u32],
    trie: &'m [u8],
    targets: &'m [u32],
    /// Those of a plain pair, and of a terse one.
    columns: [&'m [Column]; 2],
    weighted: &'m [Fixed],
    raw: &'m [f32],
    word_bytes: u32,
}

impl<'m> PhraseTable<'m> {
    pub fn new(component: Component<'m>, word_bytes: u32) -> Result<Self> {
        let plain: &[Column] = component.slice(layout::COLUMNS)?;
        let columns = [plain, component.slice(layout::TERSE_COLUMNS).unwrap_or(plain)];
        valid((SCORES..=SCORES + MAX_FEATURES).contains(&plain.len()) && columns[1].len() == plain.len())?;
        valid(plain.iter().all(|column| column.width <= 4) && word_bytes <= 4)?;
        Ok(Self {
            roots: component.slice(layout::ROOTS)?,
            trie: component.slice(layout::TRIE)?,
            targets: component.slice(layout::TARGETS)?,
            columns,
            weighted: component.slice(layout::WEIGHTED)?,
            raw: component.slice(layout::RAW)?,
            word_bytes,
        })
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn cursor(&self, offset: u32) -> Cursor<'m> {
        Cursor { bytes: self.trie, offset }
    }

    #[inline]
    fn node(&self, offset: u32) -> Node<'m> {
        let mut cursor = self.cursor(offset);
        let head = cursor.varint();
        let children = if head % 2 == 1 { cursor.varint() } else { 0 };
        let (children, offset_bytes, child_words) = (children / 4, children % 4 + 1, cursor);
        cursor.skip(children * (self.word_bytes + offset_bytes));
        Node { pairs: head / 2, first_pair: cursor, children, child_words, offset_bytes }
    }

    /// The phrase of one source word.
    #[inline]
    pub fn root(&self, word: u32) -> Option<Node<'m>> {
        self.roots.get(word as usize).filter(|&&offset| offset != NONE).map(|&offset| self.node(offset))
    }

    /// The phrase that is `word` longer than `node`.
    #[inline]
    pub fn child(&self, node: &Node, word: u32) -> Option<Node<'m>> {
        let word_at = |index: u32| node.child_words.peek(index * self.word_bytes, self.word_bytes);
        let (mut index, mut count) = (0, node.children);
        while count > 1 {
            let half = count / 2;
            index += core::hint::select_unpredictable(word_at(index + half) <= word, half, 0);
            count -= half;
        }
        (count == 1 && word_at(index) == word).then(|| {
            let skip = node.children * self.word_bytes + index * node.offset_bytes;
            self.node(node.first_pair.offset.saturating_add(node.child_words.peek(skip, node.offset_bytes)))
        })
    }

    /// The columns of the pair that starts at `cursor`.
    #[inline(always)]
    pub fn columns(&self, cursor: &Cursor) -> &'m [Column] {
        self.columns[usize::from(cursor.peek(0, 1) >= layout::FIRST_TERSE_CODE)]
    }

    /// Reads a code of a column with `values` for each code, and gives the index of the first.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn read(&self, cursor: &mut Cursor, column: &Column, values: usize) -> u32 {
        let code = cursor.peek(u32::from(column.back).wrapping_neg(), column.width.into());
        cursor.skip(column.width.saturating_sub(column.back).into());
        code.wrapping_mul(values as u32).wrapping_add(column.start)
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn weighted(&self, index: u32) -> Fixed {
        self.weighted.get(index as usize).copied().unwrap_or_default()
    }

    /// The value for an orientation among those that start at `index`. It is zero for [`NONE`].
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn orientation(&self, index: u32, orientation: usize) -> Fixed {
        self.weighted((index & !(ORIENTATIONS as u32 - 1)) | orientation as u32)
    }

    /// The value for the monotone orientation, and the best of the others.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn in_order_or_not(&self, index: u32) -> (Fixed, Fixed) {
        let values = self.weighted.get(index as usize..).and_then(<[Fixed]>::first_chunk::<ORIENTATIONS>);
        values.map_or_else(Default::default, |values| (values[0], values[1].max(values[2]).max(values[3])))
    }

    pub fn raw(&self, index: u32) -> f32 {
        self.raw.get(index as usize).copied().unwrap_or_default()
    }

    /// Reads the target words that end a pair.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn read_words(&self, cursor: &mut Cursor, mut visit: impl FnMut(u32)) {
        for _ in 0..MAX_TARGET_WORDS {
            let code = cursor.varint();
            let Some(&word) = self.targets.get((code as usize / 2).wrapping_sub(1)) else { return };
            visit(word);
            if code % 2 == 1 {
                return;
            }
        }
    }
}
