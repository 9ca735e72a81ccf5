//! Writes spoken words as a sentence: with capitals, and with a mark at the end.
//!
//! Each word gets the spelling that it usually has inside a sentence. A linear model over the words at both ends
//! picks the mark.

use core::fmt::{self, Write};

use xxhash_rust::xxh64::xxh64;

use crate::error::valid;
use crate::format::Tag;
use crate::vocabulary::Vocabulary;
use crate::{Model, Result};

/// The component with the sections below.
pub const COMPONENT: Tag = *b"STYL";
/// The vocabulary of words that usually have a capital, in lower case.
pub const SMALL_WORDS: Tag = *b"SMAL";
/// The vocabulary of their usual spellings, with the same ids.
pub const WRITTEN_WORDS: Tag = *b"WRIT";
/// The vocabulary of marks, each with any space before it, the commonest first.
pub const MARKS: Tag = *b"MARK";
/// A hash table with a row of [`Weights`] for each feature.
pub const WEIGHTS: Tag = *b"WGHT";

/// The most marks.
pub const MAX_MARKS: usize = 4;
/// What a feature adds to each mark.
pub type Weights = [i8; MAX_MARKS];

type Small = heapless::String<96>;

/// The word in lower case, unless it is too long to be in a table.
fn small(word: &str) -> Small {
    let mut small = Small::new();
    let fits = word.chars().flat_map(char::to_lowercase).try_for_each(|letter| small.push(letter)).is_ok();
    if fits { small } else { Small::new() }
}

/// The rows of a sentence's features in a table of `rows`. They are part of the format.
pub fn features<'t>(words: impl Iterator<Item = &'t str>, rows: usize) -> [usize; 9] {
    let (mut first, mut last, mut count) = ([0; 3], [0; 2], 0);
    for word in words {
        let hash = xxh64(small(word).as_bytes(), 0);
        first.iter_mut().skip(count).take(1).for_each(|slot| *slot = hash);
        (last, count) = ([last[1], hash], count + 1);
    }
    let ([a, b, c], [y, z], length) = (first, last, count.min(8) as u64);
    let parts = [
        [length, 0, 0],
        [a, 0, 0],
        [b, 0, 0],
        [a, b, 0],
        [b, c, 0],
        [a, b, c],
        [z, 0, 0],
        [y, z, 0],
        [a, z, 0],
    ];
    core::array::from_fn(|kind| {
        (xxh64(zerocopy::IntoBytes::as_bytes(&parts[kind]), kind as u64) % rows.max(1) as u64) as usize
    })
}

/// A view of how a language is written.
#[derive(Clone, Copy)]
pub struct Style<'m> {
    small_words: Vocabulary<'m>,
    written_words: Vocabulary<'m>,
    marks: Vocabulary<'m>,
    weights: &'m [Weights],
}

impl<'m> Style<'m> {
    /// The style in a file.
    pub fn new(model: &Model<'m>) -> Result<Self> {
        let component = model.component(COMPONENT)?;
        let vocabulary = |tag| Vocabulary::new(component.slice(tag)?);
        let marks = vocabulary(MARKS)?;
        valid((1..=MAX_MARKS).contains(&marks.len()))?;
        let (small_words, written_words) = (vocabulary(SMALL_WORDS)?, vocabulary(WRITTEN_WORDS)?);
        Ok(Self { small_words, written_words, marks, weights: component.slice(WEIGHTS)? })
    }

    /// The marks that may end a sentence: the likeliest, or all of them if there is no model to tell.
    pub fn marks<'t>(&self, words: impl Iterator<Item = &'t str>) -> impl Iterator<Item = &'m str> {
        let mut sums = [0i32; MAX_MARKS];
        for weights in features(words, self.weights.len()).iter().filter_map(|&row| self.weights.get(row)) {
            sums.iter_mut().zip(weights).for_each(|(sum, &weight)| *sum += i32::from(weight));
        }
        let (marks, is_sure) = (self.marks, !self.weights.is_empty());
        let best = (0..marks.len()).rev().max_by_key(|&mark| sums[mark]);
        (0..marks.len())
            .filter(move |&mark| !is_sure || Some(mark) == best)
            .map(move |mark| marks.word(mark as u32))
    }

    /// Writes the words with their capitals, and then the mark.
    pub fn write<'t>(
        &self,
        words: impl Iterator<Item = &'t str>,
        mark: &str,
        output: &mut impl Write,
    ) -> fmt::Result {
        for (index, word) in words.enumerate() {
            let small = small(word);
            // A recogniser whose words are all in capitals says nothing by them.
            let plain = if small.is_empty() || word.contains(char::is_lowercase) { word } else { &small };
            let mut letters =
                self.small_words.id(&*small).map_or(plain, |id| self.written_words.word(id)).chars();
            if index > 0 {
                output.write_char(' ')?;
            } else if let Some(first) = letters.next() {
                first.to_uppercase().try_for_each(|letter| output.write_char(letter))?;
            }
            output.write_str(letters.as_str())?;
        }
        output.write_str(mark)
    }
}
