//! Finds the phrase pairs that are consistent with a word alignment.

use std::ops::Range;

use crate::align::Link;
use crate::sentences::Sentences;

/// One phrase pair in one sentence pair. Index 0 is the source throughout, and index 1 the target.
#[derive(Clone, Copy, Default)]
pub struct Occurrence {
    /// Hashes of the two phrases. At 64 bits they stand for the phrases themselves.
    pub keys: [u64; 2],
    /// Where the phrases are in their corpora.
    pub starts: [u32; 2],
    /// Its group of sentence pairs. A phrase pair counts once for each.
    pub group: u32,
    pub lengths: [u8; 2],
    /// The orientation to the phrase before, and that of the phrase after.
    pub orientations: [u8; 2],
}

impl Occurrence {
    pub fn range(&self, side: usize) -> Range<usize> {
        self.starts[side] as usize..self.starts[side] as usize + usize::from(self.lengths[side])
    }
}

/// The hash of a phrase.
#[inline]
pub fn phrase_key(words: &[u32]) -> u64 {
    words.iter().fold(0, |key: u64, &word| {
        (key.rotate_left(31) ^ (u64::from(word) + 1)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    })
}

/// For each word of each side, the first and the last word that it is linked to.
struct Extents([Vec<Option<(usize, usize)>>; 2]);

impl Extents {
    fn new(lengths: [usize; 2], links: &[Link]) -> Self {
        let mut extents = lengths.map(|length| vec![None; length]);
        for (link, side) in links.iter().flat_map(|link| [(link, 0), (link, 1)]) {
            let (extent, other) = (&mut extents[side][usize::from(link[side])], usize::from(link[1 - side]));
            *extent =
                Some(extent.map_or((other, other), |(first, last): (usize, usize)| {
                    (first.min(other), last.max(other))
                }));
        }
        Self(extents)
    }

    /// The ways to widen a range over the unlinked words beside it, within `longest` words.
    fn widenings(
        &self,
        side: usize,
        core: Range<usize>,
        longest: usize,
    ) -> impl Iterator<Item = Range<usize>> {
        let words = &self.0[side];
        let before = words[..core.start].iter().rev().take_while(|extent| extent.is_none()).count();
        let after = words[core.end..].iter().take_while(|extent| extent.is_none()).count();
        let ranges = (core.start - before..=core.start)
            .flat_map(move |start| (core.end..=core.end + after).map(move |end| start..end));
        ranges.filter(move |range| range.len() <= longest)
    }

    /// How a phrase follows the nearest linked target word before it, and how the nearest after it follows.
    fn orientations(&self, source: &Range<usize>, target: &Range<usize>) -> [u8; 2] {
        let adjacent = |from: usize, to: usize| from <= to && self.0[0][from..to].iter().all(Option::is_none);
        let classify = |earlier: Range<usize>, later: Range<usize>| match () {
            () if adjacent(earlier.end, later.start) => 0,
            () if adjacent(later.end, earlier.start) => 1,
            () if later.start >= earlier.end => 2,
            () => 3,
        };
        let length = self.0[0].len();
        let before = self.0[1][..target.start]
            .iter()
            .rev()
            .flatten()
            .next()
            .map_or(0..0, |&(first, last)| first..last + 1);
        let after = self.0[1][target.end..]
            .iter()
            .flatten()
            .next()
            .map_or(length..length, |&(first, last)| first..last + 1);
        [classify(before, source.clone()), classify(source.clone(), after)]
    }
}

/// Calls `visit` with each pair of up to `longest` words a side that no link leaves.
pub fn extract(
    sides: [&Sentences; 2],
    pair: usize,
    links: &[Link],
    longest: usize,
    mut visit: impl FnMut(Occurrence),
) {
    let (words, offsets) = (sides.map(|side| side.get(pair)), sides.map(|side| side.range(pair).start));
    let extents = Extents::new(words.map(<[u32]>::len), links);
    for start in (0..words[0].len()).filter(|&start| extents.0[0][start].is_some()) {
        let (mut first, mut last) = (usize::MAX, 0);
        for end in start + 1..=words[0].len().min(start + longest) {
            let Some(extent) = extents.0[0][end - 1] else { continue };
            (first, last) = (first.min(extent.0), last.max(extent.1));
            if last - first >= longest
                || extents.0[1][first..=last].iter().flatten().any(|back| back.0 < start || back.1 >= end)
            {
                continue;
            }
            let orientations = extents.orientations(&(start..end), &(first..last + 1));
            for source in extents.widenings(0, start..end, longest) {
                for target in extents.widenings(1, first..last + 1, longest) {
                    let ranges = [source.clone(), target];
                    visit(Occurrence {
                        keys: [0, 1].map(|side| phrase_key(&words[side][ranges[side].clone()])),
                        starts: [0, 1].map(|side| (offsets[side] + ranges[side].start) as u32),
                        lengths: ranges.map(|range| range.len() as u8),
                        orientations,
                        group: 0,
                    });
                }
            }
        }
    }
}
