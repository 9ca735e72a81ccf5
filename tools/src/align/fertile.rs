//! Trains the fertility models within an [`Aligner`](super::Aligner).

use super::Model;
use super::fertility::{CLASSES, Counts, Pair, Parameters, Sample, Search};
use super::positions::Posteriors;
use crate::sentences::Sentences;
use crate::translate::word_classes;

/// The index of a parameter, and what to add to its count.
pub type Events = Vec<(u32, f32)>;

/// All that the fertility models add to an aligner. Each array has an entry for each direction.
pub struct Fertile<'s> {
    sides: [&'s Sentences; 2],
    empty_word: bool,
    /// The class of each word.
    classes: [Vec<u8>; 2],
    /// For each pair, the HMM model's alignments, from which every climb starts. They are empty for a pair
    /// that the fertility models cannot make.
    pub starts: Vec<[Box<[u8]>; 2]>,
    parameters: [Parameters; 2],
}

impl<'s> Fertile<'s> {
    pub fn new(sides: [&'s Sentences; 2], empty_word: bool) -> Self {
        let classes = sides.map(|side| {
            let sorted = side.rewrite(0..side.len(), |id| [id]);
            let classes = word_classes(&sorted, CLASSES);
            side.words
                .iter()
                .map(|word| sorted.words.id(word).map_or(0, |id| classes[id as usize] as u8))
                .collect()
        });
        Self { sides, empty_word, classes, starts: Vec::new(), parameters: Default::default() }
    }

    fn with_pair<T>(
        &self,
        pair: usize,
        direction: usize,
        values: &Posteriors,
        work: impl FnOnce(&Pair) -> T,
    ) -> T {
        let [given, generated] = [direction, 1 - direction].map(|side| {
            self.sides[side]
                .get(pair)
                .iter()
                .map(|&word| self.classes[side][word as usize])
                .collect::<Vec<u8>>()
        });
        work(&Pair {
            givens: self.sides[direction].get(pair),
            classes: [&given, &generated],
            links: &values.links,
            unlinked: &values.unlinked,
            empty_word: self.empty_word,
        })
    }

    /// The alignment to start from, given the HMM model's posteriors. It counts for Model 3.
    pub fn start(
        &self,
        pair: usize,
        direction: usize,
        posteriors: &Posteriors,
        events: &mut Events,
    ) -> Box<[u8]> {
        self.with_pair(pair, direction, posteriors, |pair| {
            let alignment = pair.greedy_alignment().unwrap_or_default();
            if !alignment.is_empty() {
                count(pair, Model::Three, &alignment, 1.0, events);
            }
            alignment.into()
        })
    }

    /// Turns translation probabilities into posteriors under `model`. With `counted`, it also counts the
    /// parameters of that model, which may be the next one.
    pub fn posteriors(
        &self,
        model: Model,
        (pair, direction): (usize, usize),
        values: &mut Posteriors,
        sample: &mut Sample,
        mut counted: Option<(Model, &mut Events)>,
    ) {
        self.with_pair(pair, direction, values, |words| {
            sample.search(
                &self.parameters[direction],
                model,
                words,
                &self.starts[pair][direction],
                Search::Climb,
            );
        });
        let shares: Vec<(&[u8], f64)> = sample.shares().collect();
        if let Some((model, events)) = &mut counted {
            self.with_pair(pair, direction, values, |words| {
                shares
                    .iter()
                    .for_each(|&(alignment, share)| count(words, *model, alignment, share as f32, events))
            });
        }
        values.links.fill(0.0);
        values.unlinked.fill(0.0);
        for (alignment, share) in shares {
            for (word, &given) in alignment.iter().enumerate() {
                *match given {
                    0 => &mut values.unlinked[word],
                    _ => &mut values.links[word * values.givens + usize::from(given) - 1],
                } += share as f32;
            }
        }
    }

    pub fn zero_counts(&self) -> [Counts; 2] {
        self.sides.map(|side| Counts::new(side.words.len()))
    }

    pub fn maximise(&mut self, counts: &[Counts; 2]) {
        self.parameters = counts.each_ref().map(Parameters::new);
    }
}

fn count(pair: &Pair, model: Model, alignment: &[u8], share: f32, events: &mut Events) {
    pair.for_each_event(model, alignment, |table, row, column| {
        events.push((table.index(row, column) as u32, share))
    });
}

pub fn add_events(counts: &mut [Counts; 2], events: &[Events; 2]) {
    for (counts, events) in counts.iter_mut().zip(events) {
        events.iter().for_each(|&(index, share)| counts.0[index as usize] += f64::from(share));
    }
}
