//! Groups words that occur in like places, by the exchange algorithm (Kneser and Ney, 1993).
//!
//! An n-gram model of the classes sees patterns of grammar that are too rare to show as words.

use hashbrown::HashMap;

use crate::sentences::Sentences;
use crate::sort::group_by_key;

const SWEEPS: usize = 6;
/// `x ln x` is looked up for counts below this.
const TABULATED: usize = 1 << 16;

/// A word before or after another, and how often.
#[derive(Clone, Copy, Default)]
struct Neighbour {
    word: u32,
    other: u32,
    count: u32,
}

struct Exchange {
    /// The number of classes. One more stands for the edges of a sentence.
    classes: usize,
    class_of: Vec<usize>,
    totals: Vec<u32>,
    /// Counts of pairs of classes, with a row for each later class, and again with one for each earlier.
    pairs: [Vec<u32>; 2],
    entropies: Vec<f32>,
}

/// The class of each word, below `classes`. The words must be numbered commonest first.
pub fn word_classes(sentences: &Sentences, classes: usize) -> Vec<usize> {
    let (edge, counts) = (sentences.words.len(), sentences.counts());
    let bigrams = bigrams(sentences);
    let after = group_by_key(edge + 1, || bigrams.iter().copied(), |pair| pair.word as usize);
    let reversed =
        || bigrams.iter().map(|pair| Neighbour { word: pair.other, other: pair.word, count: pair.count });
    let before = group_by_key(edge + 1, reversed, |pair| pair.word as usize);
    let mut exchange = Exchange::new(classes, &counts, &bigrams);
    for word in (0..SWEEPS).flat_map(|_| 0..edge) {
        let neighbours =
            [&after, &before].map(|(starts, all)| &all[starts[word] as usize..starts[word + 1] as usize]);
        exchange.reassign(word, counts[word], neighbours);
    }
    exchange.class_of[..edge].to_vec()
}

/// Distinct pairs of different words, in a fixed order. The edge of a sentence has the id after the last.
fn bigrams(sentences: &Sentences) -> Vec<Neighbour> {
    let (edge, mut counts) = (sentences.words.len() as u32, HashMap::new());
    for words in (0..sentences.len()).map(|index| sentences.get(index)) {
        let pairs = [&edge].into_iter().chain(words).zip(words.iter().chain([&edge]));
        pairs
            .filter(|pair| pair.0 != pair.1)
            .for_each(|(&word, &other)| *counts.entry((word, other)).or_insert(0) += 1);
    }
    let mut bigrams: Vec<_> =
        counts.into_iter().map(|((word, other), count)| Neighbour { word, other, count }).collect();
    bigrams.sort_unstable_by_key(|pair| (pair.word, pair.other));
    bigrams
}

impl Exchange {
    /// The commonest words start in classes of their own, and all others in the last.
    fn new(classes: usize, counts: &[u32], bigrams: &[Neighbour]) -> Self {
        let class_of: Vec<usize> =
            (0..counts.len()).map(|word| word.min(classes - 1)).chain([classes]).collect();
        let (mut totals, mut pairs) =
            (vec![0; classes], [(); 2].map(|()| vec![0; (classes + 1) * (classes + 1)]));
        counts.iter().zip(&class_of).for_each(|(count, &class)| totals[class] += count);
        for pair in bigrams {
            let (earlier, later) = (class_of[pair.word as usize], class_of[pair.other as usize]);
            pairs[0][later * (classes + 1) + earlier] += pair.count;
            pairs[1][earlier * (classes + 1) + later] += pair.count;
        }
        let entropies = (0..TABULATED as u32).map(|count| entropy(count) as f32).collect();
        Self { classes, class_of, totals, pairs, entropies }
    }

    /// How much `x ln x` grows from `count` to `count + more`.
    #[inline]
    fn growth(&self, count: u32, more: u32) -> f32 {
        match self.entropies.get((count + more) as usize) {
            Some(grown) => grown - self.entropies[count as usize],
            None => (entropy(count + more) - entropy(count)) as f32,
        }
    }

    /// Moves a word to the class where it makes the corpus most probable.
    fn reassign(&mut self, word: usize, count: u32, neighbours: [&[Neighbour]; 2]) {
        let by_class = neighbours.map(|neighbours| {
            let mut counts = vec![0; self.classes + 1];
            neighbours.iter().for_each(|pair| counts[self.class_of[pair.other as usize]] += pair.count);
            counts.into_iter().enumerate().filter(|class| class.1 > 0).collect::<Vec<_>>()
        });
        self.shift(self.class_of[word], count, &by_class, u32::wrapping_sub);
        let mut gains: Vec<f32> = self.totals.iter().map(|&total| -2.0 * self.growth(total, count)).collect();
        for (pairs, by_class) in self.pairs.iter().zip(&by_class) {
            for &(other, more) in by_class {
                let row = &pairs[other * (self.classes + 1)..];
                gains.iter_mut().zip(row).for_each(|(gain, &count)| *gain += self.growth(count, more));
            }
        }
        self.class_of[word] =
            (0..self.classes).max_by(|&a, &b| gains[a].total_cmp(&gains[b])).expect("there is a class");
        self.shift(self.class_of[word], count, &by_class, u32::wrapping_add);
    }

    /// Adds a word's counts to a class, or takes them away.
    fn shift(
        &mut self,
        class: usize,
        count: u32,
        by_class: &[Vec<(usize, u32)>; 2],
        change: fn(u32, u32) -> u32,
    ) {
        self.totals[class] = change(self.totals[class], count);
        for (side, by_class) in by_class.iter().enumerate() {
            for &(other, count) in by_class {
                for (table, index) in [
                    (side, other * (self.classes + 1) + class),
                    (1 - side, class * (self.classes + 1) + other),
                ] {
                    self.pairs[table][index] = change(self.pairs[table][index], count);
                }
            }
        }
    }
}

fn entropy(count: u32) -> f64 {
    f64::from(count) * libm::log(f64::from(count.max(1)))
}
