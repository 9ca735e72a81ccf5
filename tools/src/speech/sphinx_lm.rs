//! Sphinx's binary n-gram models, `.lm.bin`: a bit-packed trie over each n-gram's words, last first.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use dunnock_core::lm::{MARKERS, MAX_ORDER};

use super::sphinx::LOG_BASE;
use super::sphinx::binary::{Bytes, parse_file};
use crate::lm::{Ngrams, NgramsBuilder};

/// The first bytes of such a file.
pub const MAGIC: &[u8] = b"Trie Language Model";
/// The width of the index of a quantised value.
const CODE_BITS: usize = 16;

/// The n-grams of one order above the first. Each is a word, a back-off weight, a probability and the
/// index of its first extension. Those of the highest order have only the word and the probability.
#[derive(Default)]
struct Level<'a> {
    probabilities: Vec<f32>,
    backoffs: Vec<f32>,
    bits: &'a [u8],
    count: usize,
    word_bits: usize,
    link_bits: usize,
}

/// Reads a model.
pub fn read(path: &Path) -> Result<Ngrams> {
    parse_file(path, parse)
}

fn parse(bytes: &mut Bytes) -> Result<Ngrams> {
    ensure!(bytes.take(MAGIC.len())? == MAGIC, "not a Sphinx binary language model");
    let order = usize::from(bytes.take(1)?[0]);
    ensure!((1..=MAX_ORDER).contains(&order), "the order {order} is not from 1 to {MAX_ORDER}");
    let counts: Vec<usize> = (0..order).map(|_| bytes.count()).collect::<Result<_>>()?;
    bytes.take(if order > 1 { 4 } else { 0 })?;
    let mut levels: Vec<Level> =
        (1..order).map(|index| Level::new(bytes, &counts, index)).collect::<Result<_>>()?;
    let unigram = |_| Ok((logarithm(bytes)?, logarithm(bytes)?, bytes.count()?));
    let unigrams: Vec<(f32, f32, usize)> = (0..=counts[0]).map(unigram).collect::<Result<_>>()?;
    for level in &mut levels {
        level.bits = bytes.take(((level.count + 1) * level.width()).div_ceil(8) + 8)?;
    }
    let mut builder = NgramsBuilder::new(order);
    bytes.count()?;
    let ids: Vec<u32> =
        (0..counts[0]).map(|_| add_word(&mut builder, bytes.until(0)?)).collect::<Result<_>>()?;
    let mut walk = Walk { builder, ids: &ids, ngram: [0; MAX_ORDER], visited: [0; MAX_ORDER] };
    for (word, pair) in unigrams.windows(2).enumerate() {
        let (probability, backoff, first) = pair[0];
        walk.add(1, word, probability, backoff)?;
        walk.descend(&levels, 2, first..pair[1].2)?;
    }
    walk.builder.finish().map_err(|duplicate| anyhow!("the n-gram \"{}\" is there twice", duplicate.text))
}

fn logarithm(bytes: &mut Bytes) -> Result<f32> {
    Ok((f64::from(bytes.float()?) * LOG_BASE) as f32)
}

fn add_word(builder: &mut NgramsBuilder, spelling: &[u8]) -> Result<u32> {
    let word = str::from_utf8(spelling).context("a word is not valid UTF-8")?;
    Ok(builder
        .words
        .add(MARKERS.into_iter().find(|marker| marker.eq_ignore_ascii_case(word)).unwrap_or(word)))
}

impl Level<'_> {
    fn new(bytes: &mut Bytes, counts: &[usize], index: usize) -> Result<Self> {
        let bits_for = |largest: usize| (usize::BITS - largest.leading_zeros()) as usize;
        let mut table = |size: usize| (0..size).map(|_| logarithm(bytes)).collect::<Result<Vec<f32>>>();
        let above = counts.get(index + 1).copied();
        Ok(Self {
            probabilities: table(1 << CODE_BITS)?,
            backoffs: table(above.map_or(0, |_| 1 << CODE_BITS))?,
            count: counts[index],
            word_bits: bits_for(counts[0]),
            link_bits: above.map_or(0, bits_for),
            bits: &[],
        })
    }

    fn width(&self) -> usize {
        self.word_bits + if self.backoffs.is_empty() { CODE_BITS } else { 2 * CODE_BITS + self.link_bits }
    }

    fn field(&self, index: usize, offset: usize, width: usize) -> usize {
        let bit = index * self.width() + offset;
        let chunk = self.bits[bit / 8..].first_chunk().expect("the array ends with eight spare bytes");
        (u64::from_le_bytes(*chunk) >> (bit % 8) & ((1 << width) - 1)) as usize
    }
}

/// Follows the trie's links. Its header may count more n-grams than they reach.
struct Walk<'a> {
    builder: NgramsBuilder,
    ids: &'a [u32],
    /// The n-gram at hand ends this array.
    ngram: [u32; MAX_ORDER],
    /// For each length, where the last range ended.
    visited: [usize; MAX_ORDER],
}

impl Walk<'_> {
    fn add(&mut self, length: usize, word: usize, probability: f32, backoff: f32) -> Result<()> {
        ensure!(probability.is_finite() && backoff.is_finite(), "a value is a NaN or an infinity");
        self.ngram[MAX_ORDER - length] = *self.ids.get(word).context("a word is out of range")?;
        self.builder.add(&self.ngram[MAX_ORDER - length..], probability.min(0.0), backoff);
        Ok(())
    }

    fn descend(&mut self, levels: &[Level], length: usize, range: Range<usize>) -> Result<()> {
        let Some((level, above)) = levels.split_first().filter(|_| !range.is_empty()) else { return Ok(()) };
        ensure!(
            range.start >= self.visited[length - 1] && range.end <= level.count,
            "a link of the trie is damaged"
        );
        self.visited[length - 1] = range.end;
        for index in range {
            let word = level.field(index, 0, level.word_bits);
            let code = |place: usize| level.field(index, level.word_bits + place * CODE_BITS, CODE_BITS);
            if above.is_empty() {
                self.add(length, word, level.probabilities[code(0)], 0.0)?;
            } else {
                self.add(length, word, level.probabilities[code(1)], level.backoffs[code(0)])?;
                let link = |index| level.field(index, level.word_bits + 2 * CODE_BITS, level.link_bits);
                self.descend(above, length + 1, link(index)..link(index + 1))?;
            }
        }
        Ok(())
    }
}
