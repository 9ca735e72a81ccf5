//! Hill climbing by moves and swaps, and the alignments that it meets on the way.

use hashbrown::HashSet;

use super::{Pair, Parameters, Table};
use crate::align::Model;

/// A neighbour whose words and fertilities alone are this much less probable is passed over. That spares
/// nearly all of them the work of placing their words.
const UNPROMISING: f64 = 1e-3;
/// Alignments with less than this share of the probability are not counted.
const NEGLIGIBLE: f64 = 1e-4;

/// How many alignments to look at.
#[derive(Clone, Copy, PartialEq)]
pub enum Search {
    /// The promising neighbours of each one on the way up to a peak.
    Climb,
    /// The neighbours of neighbours, until there are no more. Only tiny pairs can afford it.
    Exhaustive,
}

#[derive(Clone, Copy)]
struct Scores {
    hash: u64,
    /// The log probability without the places of the words, and with them.
    unplaced: f64,
    total: f64,
}

/// Some alignments of one pair. It keeps its memory from one pair to the next.
#[derive(Default)]
pub struct Sample {
    alignments: Vec<u8>,
    scores: Vec<Scores>,
    seen: HashSet<u64>,
    /// For nothing and then each given word, a row of what each fertility multiplies the probability by.
    factors: Vec<f64>,
    length: usize,
    least_share: f64,
}

fn link_hash(generated: usize, given: u8) -> u64 {
    let product = ((generated << 8 | usize::from(given)) as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (product ^ product >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(29)
}

/// What stays the same during one search.
struct Context<'c> {
    parameters: &'c Parameters,
    model: Model,
    pair: &'c Pair<'c>,
    least_ratio: f64,
}

impl Context<'_> {
    fn log_placement(&self, alignment: &[u8]) -> f64 {
        let (mut product, mut log) = (1.0, 0.0);
        self.pair.place(self.model, alignment, |placement| {
            product *= self.parameters.of_placement(&placement);
            if product < 1e-200 {
                log += libm::log(std::mem::replace(&mut product, 1.0));
            }
        });
        log + libm::log(product)
    }
}

impl Sample {
    /// Searches from `start`, which must keep to the limits on fertility. The pair must have words.
    pub fn search(
        &mut self,
        parameters: &Parameters,
        model: Model,
        pair: &Pair,
        start: &[u8],
        search: Search,
    ) {
        let pruning = f64::from(search == Search::Climb);
        let context = Context { parameters, model, pair, least_ratio: UNPROMISING * pruning };
        (self.length, self.least_share) = (start.len(), NEGLIGIBLE * pruning);
        self.set_factors(&context);
        let links = || start.iter().copied().enumerate();
        let fertilities = self.fertilities(pair, start).into_iter().enumerate();
        let factors = fertilities.map(|(given, fertility)| self.factor(given as u8, fertility));
        let unplaced =
            links().map(|(word, given)| pair.translation(word, given)).chain(factors).map(libm::log).sum();
        let hash = links().fold(0, |hash, (word, given)| hash ^ link_hash(word, given));
        self.alignments.clear();
        self.alignments.extend_from_slice(start);
        self.seen.clear();
        self.seen.insert(hash);
        self.scores.clear();
        self.scores.push(Scores { hash, unplaced, total: unplaced + context.log_placement(start) });
        let mut centre = 0;
        while centre < self.scores.len() {
            let known = self.scores.len();
            self.add_neighbours(&context, centre);
            let total = |index: usize| self.scores[index].total;
            let better = (known..self.scores.len()).filter(|&index| total(index) > total(centre));
            centre = match search {
                Search::Climb => better.max_by(|&a, &b| total(a).total_cmp(&total(b))).unwrap_or(usize::MAX),
                Search::Exhaustive => centre + 1,
            };
        }
    }

    fn set_factors(&mut self, Context { parameters, model, pair, .. }: &Context) {
        let (length, [stop, go]) =
            (self.length, [0, 1].map(|column| parameters.get(Table::Empty, 0, column)));
        self.factors.clear();
        self.factors.resize((pair.givens.len() + 1) * (length + 2), 0.0);
        let mut rows = self.factors.chunks_mut(length + 2);
        // The ways to choose which real words are followed by one from nothing, times their probability.
        let mut value = libm::pow(stop, length as f64).max(1e-250);
        for (count, factor) in rows.next().into_iter().flatten().enumerate().take(pair.most_words(0) + 1) {
            *factor = value;
            let free = (length - 2 * count) as f64;
            value *= free * (free - 1.0) / ((length - count) * (count + 1)) as f64 * go / (stop * stop);
        }
        for (row, &word) in rows.zip(pair.givens) {
            // Model 3 can make a word's words in any order.
            let mut orders = 1.0;
            for (count, factor) in row.iter_mut().enumerate().take(pair.most_words(1) + 1) {
                orders *= if *model == Model::Three { count.max(1) as f64 } else { 1.0 };
                *factor = orders * parameters.get(Table::Fertility, word as usize, count);
            }
        }
    }

    #[inline]
    fn factor(&self, given: u8, fertility: usize) -> f64 {
        self.factors[usize::from(given) * (self.length + 2) + fertility]
    }

    fn fertilities(&self, pair: &Pair, alignment: &[u8]) -> Vec<usize> {
        let mut fertilities = vec![0; pair.givens.len() + 1];
        alignment.iter().for_each(|&given| fertilities[usize::from(given)] += 1);
        fertilities
    }

    fn add_neighbours(&mut self, context: &Context, centre: usize) {
        let (pair, alignment) =
            (context.pair, self.alignments[centre * self.length..][..self.length].to_vec());
        let fertilities = self.fertilities(pair, &alignment);
        let change = |given: u8, by: isize| {
            let fertility = fertilities[usize::from(given)];
            self.factor(given, fertility.saturating_add_signed(by)) / self.factor(given, fertility)
        };
        let [losses, gains] = [-1, 1]
            .map(|by| (0..=pair.givens.len() as u8).map(|given| change(given, by)).collect::<Vec<f64>>());
        let inverses: Vec<f64> =
            alignment.iter().enumerate().map(|(word, &given)| 1.0 / pair.translation(word, given)).collect();
        for (word, &old) in alignment.iter().enumerate() {
            for new in (0..=pair.givens.len() as u8).filter(|&new| new != old) {
                let ratio = pair.translation(word, new)
                    * inverses[word]
                    * losses[usize::from(old)]
                    * gains[usize::from(new)];
                if ratio > context.least_ratio {
                    self.add(context, centre, ratio, &[(word, new)]);
                }
            }
            for (other, &new) in alignment[..word].iter().enumerate().filter(|other| *other.1 != old) {
                let ratio = pair.translation(word, new)
                    * inverses[word]
                    * pair.translation(other, old)
                    * inverses[other];
                if ratio > context.least_ratio {
                    self.add(context, centre, ratio, &[(word, new), (other, old)]);
                }
            }
        }
    }

    /// Adds the centre with some links changed, which multiplies all but its placement by `ratio`.
    fn add(&mut self, context: &Context, centre: usize, ratio: f64, changes: &[(usize, u8)]) {
        let (from, start) = (centre * self.length, self.alignments.len());
        let change = |hash, &(word, new): &(usize, u8)| {
            hash ^ link_hash(word, self.alignments[from + word]) ^ link_hash(word, new)
        };
        let hash = changes.iter().fold(self.scores[centre].hash, change);
        if self.seen.insert(hash) {
            self.alignments.extend_from_within(from..from + self.length);
            changes.iter().for_each(|&(word, new)| self.alignments[start + word] = new);
            let unplaced = self.scores[centre].unplaced + libm::log(ratio);
            self.scores.push(Scores {
                hash,
                unplaced,
                total: unplaced + context.log_placement(&self.alignments[start..]),
            });
        }
    }

    /// The log of the sum of the alignments' probabilities.
    pub fn log_probability(&self) -> f64 {
        let best = self.scores.iter().map(|scores| scores.total).fold(f64::MIN, f64::max);
        best + libm::log(self.scores.iter().map(|scores| libm::exp(scores.total - best)).sum())
    }

    /// The alignments that matter, each with its share of the probability.
    pub fn shares(&self) -> impl Iterator<Item = (&[u8], f64)> {
        let sum = self.log_probability();
        let least = sum + libm::log(self.least_share);
        let all = self.alignments.chunks(self.length).zip(&self.scores);
        all.filter(move |found| found.1.total > least)
            .map(move |(alignment, scores)| (alignment, libm::exp(scores.total - sum)))
    }
}
