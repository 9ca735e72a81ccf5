//! Finds the phrase pairs that are consistent with a word alignment.

use std::ops::Range;

use dunnock_core::translate::MAX_GAP_WORDS;

use crate::align::Link;
use crate::sentences::Sentences;

/// What a phrase has in place of its gap.
pub const GAP_ID: u32 = u32::MAX - 1;
/// The most words that a pair with a gap has of its own on each side, and the most with those of the gap.
const OWN_WORDS: [usize; 2] = [4, 5];
const WIDEST: usize = 10;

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
    /// Where within each phrase its gap starts and ends. A phrase with no gap has zeros.
    pub gaps: [[u8; 2]; 2],
}

impl Occurrence {
    /// The places of a phrase's own words.
    #[inline]
    pub fn places(&self, side: usize) -> impl DoubleEndedIterator<Item = usize> + use<> {
        let (all, [start, end]) = (self.range(side), self.gaps[side].map(usize::from));
        (all.start..all.start + start).chain(all.start + end..all.end)
    }

    /// A phrase as the `ids` of its corpus have it, with [`GAP_ID`] for its gap.
    #[inline]
    pub fn words<'i>(&self, side: usize, ids: &'i [u32]) -> impl Iterator<Item = &'i u32> + use<'i> {
        let [start, end] = self.gaps[side].map(usize::from);
        with_gap(&ids[self.range(side)], start..end)
    }

    pub fn range(&self, side: usize) -> Range<usize> {
        self.starts[side] as usize..self.starts[side] as usize + usize::from(self.lengths[side])
    }
}

/// The hash of a phrase.
#[inline]
pub fn phrase_key<'w>(words: impl IntoIterator<Item = &'w u32>) -> u64 {
    words.into_iter().fold(0, |key: u64, &word| {
        (key.rotate_left(31) ^ (u64::from(word) + 1)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    })
}

#[inline]
fn with_gap(words: &[u32], gap: Range<usize>) -> impl Iterator<Item = &u32> {
    words[..gap.start].iter().chain((!gap.is_empty()).then_some(&GAP_ID)).chain(&words[gap.end..])
}

/// Calls `visit` with the key of each phrase with a gap that a side of a sentence has.
pub fn for_each_pattern(words: &[u32], side: usize, mut visit: impl FnMut(u64)) {
    for (start, own) in (0..words.len()).flat_map(|start| (1..=OWN_WORDS[side]).map(move |own| (start, own)))
    {
        for before in 0..=own {
            // A gap at an edge is the same phrase at any width.
            let widest = if before == 0 || before == own { 1 } else { MAX_GAP_WORDS.min(WIDEST - own) };
            for width in (1..=widest).take_while(|width| start + own + width <= words.len()) {
                visit(phrase_key(with_gap(&words[start..start + own + width], before..before + width)));
            }
        }
    }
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
                        ..Occurrence::default()
                    });
                }
            }
        }
    }
}

/// Calls `visit` with each pair that is left when a smaller one is cut out of it.
///
/// The gap must be inside one side at least, since otherwise two ordinary phrases do the same.
pub fn extract_with_gaps(
    sides: [&Sentences; 2],
    pair: usize,
    links: &[Link],
    mut visit: impl FnMut(Occurrence),
) {
    let (mut all, offsets) = (Vec::new(), sides.map(|side| side.range(pair).start));
    extract(sides, pair, links, WIDEST, |occurrence| all.push(occurrence));
    let mut linked = sides.map(|side| vec![false; side.get(pair).len()]);
    links.iter().for_each(|link| (0..2).for_each(|side| linked[side][usize::from(link[side])] = true));
    let is_linked = |side: usize, place: usize| linked[side][place - offsets[side]];
    let is_tight = |inner: &&Occurrence| {
        (0..2).all(|side| {
            is_linked(side, inner.range(side).start) && is_linked(side, inner.range(side).end - 1)
        })
    };
    for inner in all.iter().filter(|inner| usize::from(inner.lengths[0]) <= MAX_GAP_WORDS).filter(is_tight) {
        let gap = |outer: &Occurrence, side: usize| {
            let start = u8::try_from(inner.starts[side].checked_sub(outer.starts[side])?).ok()?;
            let own = outer.lengths[side].checked_sub(inner.lengths[side]).filter(|&own| start <= own)?;
            (1..=OWN_WORDS[side]).contains(&own.into()).then_some([start, start + inner.lengths[side]])
        };
        for mut found in all
            .iter()
            .filter_map(|outer| Some(Occurrence { gaps: [gap(outer, 0)?, gap(outer, 1)?], ..*outer }))
        {
            let is_inside =
                |side: usize| found.gaps[side][0] > 0 && found.gaps[side][1] < found.lengths[side];
            if (is_inside(0) || is_inside(1)) && found.places(0).any(|place| is_linked(0, place)) {
                found.keys = [0, 1].map(|side| phrase_key(found.words(side, &sides[side].ids)));
                visit(found);
            }
        }
    }
}
