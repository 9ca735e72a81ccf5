//! IBM Models 3, 4 and 5 (Brown et al., 1993), in one direction.
//!
//! Each given word makes some number of words, its fertility, and those are then put in their places. No
//! sum over all alignments factors, so [`Sample`] climbs to a good one and counts among its neighbours.
//!
//! An alignment has a byte for each generated word: its given word from 1, or 0 if it comes from nothing.

mod parameters;
mod sample;

pub use parameters::{CLASSES, Counts, MAX_FERTILITY, Parameters, REACH, Table};
pub use sample::{Sample, Search};

use super::{MAX_WORDS, Model};

/// A sentence pair, as one direction sees it.
pub struct Pair<'p> {
    /// The ids of the given words.
    pub givens: &'p [u32],
    /// The class of each given word, and of each generated one.
    pub classes: [&'p [u8]; 2],
    /// A row for each generated word: its probability given each given word.
    pub links: &'p [f32],
    /// Each generated word's probability given nothing.
    pub unlinked: &'p [f32],
    /// Whether a word may come from nothing.
    pub empty_word: bool,
}

/// One word's choice of place.
struct Placement {
    table: Table,
    row: usize,
    offset: isize,
    /// The first and the last offset that it chooses among.
    allowed: [isize; 2],
}

/// The places that no word has yet.
struct Vacancies([u64; 4]);

impl Vacancies {
    /// How many of the first `count` places are vacant.
    #[inline]
    fn before(&self, count: usize) -> isize {
        let part = |(index, bits): (usize, &u64)| {
            (bits & !u64::MAX.unbounded_shl((count - 64 * index) as u32)).count_ones()
        };
        self.0.iter().take(count.div_ceil(64)).enumerate().map(part).sum::<u32>() as isize
    }

    #[inline]
    fn fill(&mut self, place: usize) {
        self.0[place / 64] &= !(1 << (place % 64));
    }
}

impl Pair<'_> {
    /// The probability of a generated word given a word from 1, or nothing.
    #[inline]
    fn translation(&self, generated: usize, given: u8) -> f64 {
        let row = generated * self.givens.len();
        if given == 0 { self.unlinked[generated] } else { self.links[row + usize::from(given) - 1] }.into()
    }

    /// The most words that a given word, or nothing, may make. Each word from nothing follows a real one.
    fn most_words(&self, given: usize) -> usize {
        if given > 0 { MAX_FERTILITY } else { usize::from(self.empty_word) * self.unlinked.len() / 2 }
    }

    /// The alignment that gives each word the best source with room for it, taking the probabilities as
    /// they stand. There is none if the given words are too few to make all the others.
    pub fn greedy_alignment(&self) -> Option<Vec<u8>> {
        let mut room: Vec<usize> = (0..=self.givens.len()).map(|given| self.most_words(given)).collect();
        let choose = |generated: usize| {
            let value = |given: usize| self.translation(generated, given as u8);
            let best = (0..room.len())
                .filter(|&given| room[given] > 0)
                .max_by(|&a, &b| value(a).total_cmp(&value(b)))?;
            room[best] -= 1;
            Some(best as u8)
        };
        (0..self.unlinked.len()).map(choose).collect()
    }

    /// Calls `visit` with the table, row and column of each parameter that an alignment uses.
    pub fn for_each_event(&self, model: Model, alignment: &[u8], mut visit: impl FnMut(Table, usize, usize)) {
        let mut fertilities = [0u8; MAX_WORDS + 1];
        alignment.iter().for_each(|&given| fertilities[usize::from(given)] += 1);
        let unlinked = usize::from(fertilities[0]);
        (0..alignment.len() - unlinked).for_each(|word| visit(Table::Empty, 0, usize::from(word < unlinked)));
        for (&word, &fertility) in self.givens.iter().zip(&fertilities[1..]) {
            visit(Table::Fertility, word as usize, fertility.into());
        }
        self.place(model, alignment, |placement| {
            visit(placement.table, placement.row, parameters::column(placement.offset))
        });
    }

    #[inline]
    fn place(&self, model: Model, alignment: &[u8], mut visit: impl FnMut(Placement)) {
        if model != Model::Three {
            return self.place_in_turn(model == Model::Five, alignment, visit);
        }
        let length = alignment.len();
        for (place, &given) in alignment.iter().enumerate().filter(|word| *word.1 > 0) {
            let diagonal = ((2 * usize::from(given) - 1) * length / (2 * self.givens.len())) as isize;
            let allowed = [-diagonal, length as isize - 1 - diagonal];
            visit(Placement { table: Table::Position, row: 0, offset: place as isize - diagonal, allowed });
        }
    }

    /// A given word's first word goes relative to the centre of the last given word's, and each further one
    /// relative to the one before. Model 5 counts only vacant places, and chooses only among those that fit.
    #[inline]
    fn place_in_turn(&self, by_vacancy: bool, alignment: &[u8], mut visit: impl FnMut(Placement)) {
        // Lists of each given word's places from 1, in order.
        let (mut first, mut next, mut counts) =
            ([0u8; MAX_WORDS + 1], [0u8; MAX_WORDS + 1], [0u8; MAX_WORDS + 1]);
        for (index, given) in alignment.iter().map(|&given| usize::from(given)).enumerate().rev() {
            next[index + 1] = std::mem::replace(&mut first[given], index as u8 + 1);
            counts[given] += 1;
        }
        let (mut vacancies, mut centre, mut last_class) = (Vacancies([u64::MAX; 4]), 0, CLASSES);
        for given in (1..=self.givens.len()).filter(|&given| first[given] > 0) {
            let (mut place, mut origin, mut sum) = (usize::from(first[given]), centre, 0);
            for left in (0..isize::from(counts[given])).rev() {
                let (class, is_head) = (usize::from(self.classes[1][place - 1]), sum == 0);
                let (table, row) =
                    if is_head { (Table::Head, last_class * CLASSES + class) } else { (Table::Rest, class) };
                let (offset, allowed) = if by_vacancy {
                    let base = vacancies.before(origin);
                    let least = if is_head { 1 - base } else { 1 };
                    (vacancies.before(place) - base, [least, vacancies.before(alignment.len()) - left - base])
                } else {
                    (place as isize - origin as isize, [if is_head { -REACH } else { 1 }, REACH])
                };
                visit(Placement { table, row, offset, allowed });
                vacancies.fill(place - 1);
                (origin, sum, place) = (place, sum + place, next[place].into());
            }
            (centre, last_class) = (sum.div_ceil(counts[given].into()), self.classes[0][given - 1].into());
        }
    }
}
