//! Models 3, 4 and 5 against their formulas, summed over every alignment.

use std::collections::BTreeMap;

use dunnock::align::Model;
use dunnock::align::fertility::{CLASSES, Counts, Pair, Parameters, REACH, Sample, Search, Table};
use fastrand::Rng;
use proptest::prelude::*;

use crate::support;

type Event = (Table, usize, usize);
const WORDS: usize = 3;

fn parameters(random: &mut Rng) -> Parameters {
    let mut counts = Counts::new(WORDS);
    let offsets = REACH as usize - 6..REACH as usize + 7;
    let heads = [0, 1, CLASSES]
        .into_iter()
        .flat_map(|last| [0, 1].map(|class| (Table::Head, last * CLASSES + class, offsets.clone())));
    let rows = [(Table::Empty, 0, 0..2), (Table::Position, 0, offsets.clone())].into_iter().chain(heads);
    let rows = rows.chain([0, 1].map(|class| (Table::Rest, class, offsets.clone())));
    for (table, row, columns) in rows.chain((0..WORDS).map(|word| (Table::Fertility, word, 0..6))) {
        columns.for_each(|column| counts.add(table, row, column, 10.0 + 100.0 * random.f64()));
    }
    Parameters::new(&counts)
}

fn all_alignments(givens: usize, length: usize) -> impl Iterator<Item = Vec<u8>> {
    let digits = move |code: usize| {
        (0..length as u32).map(|place| (code / (givens + 1).pow(place) % (givens + 1)) as u8).collect()
    };
    (0..(givens + 1).pow(length as u32)).map(digits)
}

fn factorial(count: usize) -> f64 {
    (1..=count).product::<usize>() as f64
}

/// The probability of an alignment without that of its words, and the parameters that it uses.
fn textbook(parameters: &Parameters, model: Model, pair: &Pair, alignment: &[u8]) -> (f64, Vec<Event>) {
    let length = alignment.len();
    let places = |given: usize| {
        (1..=length as isize)
            .filter(|&place| usize::from(alignment[place as usize - 1]) == given)
            .collect::<Vec<_>>()
    };
    let spurious = places(0).len();
    if 2 * spurious > length {
        return (0.0, Vec::new());
    }
    let mut events =
        [vec![(Table::Empty, 0, 1); spurious], vec![(Table::Empty, 0, 0); length - 2 * spurious]].concat();
    let mut constant = factorial(length - spurious) / factorial(spurious) / factorial(length - 2 * spurious);
    let (mut vacant, mut centre, mut last_class) = ((1..=length as isize).collect::<Vec<_>>(), 0, CLASSES);
    for given in 1..=pair.givens.len() {
        let own = places(given);
        events.push((Table::Fertility, pair.givens[given - 1] as usize, own.len()));
        constant *= if model == Model::Three { factorial(own.len()) } else { 1.0 };
        for (index, &place) in own.iter().enumerate() {
            let class = usize::from(pair.classes[1][place as usize - 1]);
            let origin = if index == 0 { centre } else { own[index - 1] };
            let rank = |place: isize| vacant.iter().filter(|&&other| other <= place).count() as isize;
            let diagonal = ((given as f64 - 0.5) * length as f64 / pair.givens.len() as f64) as isize + 1;
            let (table, row) =
                if index == 0 { (Table::Head, last_class * CLASSES + class) } else { (Table::Rest, class) };
            let (table, row, offset, choices): (_, _, _, Vec<isize>) = match model {
                Model::Three => (
                    Table::Position,
                    0,
                    place - diagonal,
                    (1..=length as isize).map(|other| other - diagonal).collect(),
                ),
                Model::Four => {
                    (table, row, place - origin, (if index == 0 { -REACH } else { 1 }..=REACH).collect())
                }
                _ => {
                    let with_room = &vacant[..vacant.len() - (own.len() - 1 - index)];
                    let choices = with_room.iter().filter(|&&other| index == 0 || other > origin);
                    (
                        table,
                        row,
                        rank(place) - rank(origin),
                        choices.map(|&other| rank(other) - rank(origin)).collect(),
                    )
                }
            };
            events.push((table, row, (offset + REACH) as usize));
            constant /= choices
                .iter()
                .map(|offset| parameters.get(table, row, (offset + REACH) as usize))
                .sum::<f64>();
            vacant.retain(|&other| other != place);
        }
        if !own.is_empty() {
            centre = (own.iter().sum::<isize>() as f64 / own.len() as f64).ceil() as isize;
            last_class = pair.classes[0][given - 1].into();
        }
    }
    (
        constant
            * events.iter().map(|&(table, row, column)| parameters.get(table, row, column)).product::<f64>(),
        events,
    )
}

/// The expected count of each parameter and, under a table of their own, of each link.
type Expected = BTreeMap<(Option<Table>, usize, usize), f64>;

fn add(counts: &mut Expected, alignment: &[u8], events: &[Event], share: f64) {
    let links = alignment.iter().enumerate().map(|(word, &given)| (None, word, given.into()));
    for key in links.chain(events.iter().map(|&(table, row, column)| (Some(table), row, column))) {
        *counts.entry(key).or_default() += share;
    }
}

proptest! {
    #![proptest_config(support::seeded(60))]

    #[test]
    fn counts_agree_with_enumeration(seed: u64, givens in 1..4usize, length in 1..6usize, sharp: bool) {
        let random = &mut Rng::with_seed(seed);
        let parameters = parameters(random);
        let words: Vec<u32> = (0..givens).map(|_| random.u32(..WORDS as u32)).collect();
        let classes = [givens, length].map(|count| (0..count).map(|_| random.u8(..2)).collect::<Vec<_>>());
        // After the HMM model most words have one likely source, and then climbing finds nearly all that matters.
        let scale = if sharp { 0.0005 } else { 1.0 };
        let [mut links, unlinked] = [givens * length, length].map(|count| (0..count).map(|_| scale * (0.1 + random.f32())).collect::<Vec<_>>());
        (0..length).for_each(|word| links[word * givens + random.usize(..givens)] = 0.5);
        let pair = Pair { givens: &words, classes: [&classes[0], &classes[1]], links: &links, unlinked: &unlinked, empty_word: true };
        for model in [Model::Three, Model::Four, Model::Five] {
            let (mut expected, mut total) = (Expected::new(), 0.0);
            for alignment in all_alignments(givens, length) {
                let (probability, events) = textbook(&parameters, model, &pair, &alignment);
                let translations = alignment.iter().enumerate().map(|(word, &given)| if given == 0 { unlinked[word] } else { links[word * givens + usize::from(given) - 1] });
                let probability = probability * translations.map(f64::from).product::<f64>();
                add(&mut expected, &alignment, &events, probability);
                total += probability;
            }
            for (search, tolerance) in [(Search::Exhaustive, 1e-9)].into_iter().chain(sharp.then_some((Search::Climb, 0.3))) {
                let (mut sample, mut found) = (Sample::default(), Expected::new());
                sample.search(&parameters, model, &pair, &pair.greedy_alignment().unwrap(), search);
                for (alignment, share) in sample.shares() {
                    let mut events = Vec::new();
                    pair.for_each_event(model, alignment, |table, row, column| events.push((table, row, column)));
                    add(&mut found, alignment, &events, share);
                }
                prop_assert!((sample.log_probability() - total.ln()).abs() < tolerance, "{model:?}");
                for (key, count) in &expected {
                    prop_assert!((found.get(key).unwrap_or(&0.0) - count / total).abs() < tolerance, "{model:?} {key:?}");
                }
            }
        }
    }
}

/// Model 4 wastes probability on places that are taken or outside the sentence. Model 5 exists not to.
#[test]
fn only_model_five_places_words_without_loss() {
    let parameters = parameters(&mut Rng::with_seed(1));
    let pair = Pair {
        givens: &[0, 1],
        classes: [&[0, 1], &[0; 4]],
        links: &[1.0; 8],
        unlinked: &[1.0; 4],
        empty_word: false,
    };
    let fertilities = (0..=4).map(|first| {
        parameters.get(Table::Fertility, 0, first) * parameters.get(Table::Fertility, 1, 4 - first)
    });
    let whole = fertilities.sum::<f64>() * parameters.get(Table::Empty, 0, 0).powi(4);
    let [four, five] = [Model::Four, Model::Five].map(|model| {
        let mut sample = Sample::default();
        sample.search(&parameters, model, &pair, &[1; 4], Search::Exhaustive);
        sample.log_probability().exp() / whole
    });
    assert!(four < 0.5 && (five - 1.0).abs() < 1e-9, "{four} {five}");
}
