//! Finds the sentences that translate each other in documents that are not parallel line by line.
//!
//! As in Moore (2002), lengths alone give a first alignment, whose surest pairs train Model 1, and the two
//! together give a better one. Lengths are trusted only near a document's ends. From there on rare words
//! mark out a narrow band to search, so time is linear and a missing chapter does no harm.

mod band;
mod evidence;
mod numbering;
mod read;

use std::ops::Range;

use band::{Band, search};
use evidence::{Evidence, Lengths, Lexicon, Side};
use rayon::prelude::*;
pub use read::Document;

use crate::translate::ParallelText;

/// How many sentences at each end of a document are aligned by length alone, and how far they may stray.
const END: usize = 1500;
const END_BAND: usize = 250;
const ROUNDS: usize = 3;
/// A pair is sure if so many on each side of it are one to one as well.
const SURE_NEIGHBOURS: usize = 1;
/// A pair is kept if the alignment within so many steps of it is likelier than chance.
const NEIGHBOURHOOD: usize = 12;
/// The odds, in nats, that a document's alignment must have over chance.
const RELATED: f64 = 1.0;
/// What each pair of unrelated sentences gains from a lexicon that was fitted to a path like its own.
const LUCK: f32 = 0.6;
/// A missing passage is one event, and counts for no more than so many missing sentences.
const LONG_GAP: usize = 6;

/// Sentences that translate each other: one or two on each side. Index 0 is the source.
#[derive(Clone, Debug, PartialEq)]
pub struct Bead {
    /// The sentences, by their places in their documents.
    pub sentences: [Range<usize>; 2],
    /// The log odds of their being translations, against their being unrelated.
    pub score: f32,
}

impl Bead {
    fn shape(&self) -> [usize; 2] {
        self.sentences.each_ref().map(Range::len)
    }
}

/// The beads of each pair of documents, in order. Sentences with no partner are in none, and so are all
/// those of documents that are not translations of each other.
pub fn align(documents: &[[Document; 2]]) -> Vec<Vec<Bead>> {
    let (sides, spans) = Side::both(documents);
    let lengths = Lengths::new(&sides);
    let unlearned = [(); 2].map(|()| Lexicon::new(&sides, &[]));
    let first = |span: &[Range<usize>; 2]| {
        let evidence = || Evidence::new(&sides, &lengths, &unlearned);
        ends(span)
            .into_iter()
            .flat_map(|part| search(&Band::diagonal(&part, END_BAND), &mut evidence()))
            .collect()
    };
    let mut paths: Vec<Vec<Bead>> = spans.par_iter().map(first).collect();
    for _ in 0..ROUNDS {
        let sure: Vec<[usize; 2]> = paths.iter().flat_map(|path| sure_pairs(path)).collect();
        let lexicons = Lexicon::crossed(&sides, &sure);
        let again = |span: &[Range<usize>; 2]| {
            let mut evidence = Evidence::new(&sides, &lengths, &lexicons);
            search(&Band::along(span, &evidence.anchors(span)), &mut evidence)
        };
        paths = spans.par_iter().map(again).collect();
    }
    // Two sentences with a heading between them are not one.
    let placed = |bead: Bead| {
        let sentences = [0, 1].map(|side| sides[side].places(&bead.sentences[side]));
        let placed = Bead { sentences, ..bead };
        (placed.shape() == bead.shape()).then_some(placed)
    };
    paths.iter().map(|path| convincing(path).into_iter().filter_map(placed).collect()).collect()
}

/// The text of the beads that [`align`] gave.
pub fn pairs(documents: &[[Document; 2]], beads: &[Vec<Bead>]) -> ParallelText {
    let mut text = ParallelText::default();
    for (documents, beads) in documents.iter().zip(beads) {
        for bead in beads {
            let [source, target] = [0, 1].map(|side| documents[side].text(bead.sentences[side].clone()));
            text.push(&source, &target);
        }
    }
    text
}

fn ends(span: &[Range<usize>; 2]) -> Vec<[Range<usize>; 2]> {
    if span.iter().any(|side| side.len() <= 2 * END) {
        return vec![span.clone()];
    }
    vec![
        span.clone().map(|side| side.start..side.start + END),
        span.clone().map(|side| side.end - END..side.end),
    ]
}

fn sure_pairs(path: &[Bead]) -> impl Iterator<Item = [usize; 2]> {
    let runs =
        path.windows(2 * SURE_NEIGHBOURS + 1).filter(|run| run.iter().all(|bead| bead.shape() == [1, 1]));
    let likely = runs.filter(|run| run.iter().map(|bead| bead.score).sum::<f32>() > 0.0);
    likely.map(|run| run[SURE_NEIGHBOURS].sentences.each_ref().map(|side| side.start))
}

/// The pairs of a path in those parts of it that chance does not explain. A search finds some path through
/// any two documents.
fn convincing(path: &[Bead]) -> Vec<Bead> {
    let is_pair = |bead: &Bead| !bead.shape().contains(&0);
    let mut odds = Vec::new();
    for run in path.chunk_by(|a, b| a.shape() == b.shape()) {
        odds.extend(run.iter().enumerate().map(|(place, bead)| match is_pair(bead) {
            false if place >= LONG_GAP => 0.0,
            paired => bead.score + band::prior(bead.shape()) - LUCK * f32::from(paired),
        }));
    }
    let related = odds.iter().map(|&odds| f64::from(odds)).sum::<f64>() > RELATED;
    let around = |index: usize| {
        odds[index.saturating_sub(NEIGHBOURHOOD)..path.len().min(index + NEIGHBOURHOOD + 1)]
            .iter()
            .sum::<f32>()
    };
    let kept =
        path.iter().enumerate().filter(|&(index, bead)| related && is_pair(bead) && around(index) > 0.0);
    kept.map(|(_, bead)| bead.clone()).collect()
}
