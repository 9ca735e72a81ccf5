//! Translations for unseen forms of known words.
//!
//! If many stems have the same translation with two endings, such as German -en and -em, then a stem that
//! was seen with only one of them very likely has it with the other too.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::PhraseTable;
use super::estimate::PROBABILITY;

const MIN_STEM: usize = 4;
const MAX_ENDING: usize = 3;
/// A change of ending is trusted if it keeps the translation this often, and for this share of stems.
const MIN_SUPPORT: usize = 12;
const MIN_SHARE: f32 = 0.4;
const MAX_CHANGES: usize = 60;
/// A guessed form gets this many of the known form's translations, each counted as seen this often.
const TRANSLATIONS: usize = 3;
const GUESSED_COUNT: f32 = 0.0;

/// Each way to cut a word of letters into a stem and an ending.
fn cuts(word: &str) -> impl Iterator<Item = (&str, &str)> {
    let places = word.char_indices().map(|(place, _)| place).chain([word.len()]).skip(MIN_STEM);
    let places = places.filter(move |&place| {
        word[place..].chars().count() <= MAX_ENDING && word.chars().all(char::is_alphabetic)
    });
    places.map(|place| word.split_at(place))
}

/// Adds pairs for likely forms that the table lacks. The pairs of one source phrase must be together.
pub fn add_inflections(table: &mut PhraseTable) {
    let known = best_pairs(table);
    let mut stems: BTreeMap<&str, Vec<(&str, &[usize])>> = BTreeMap::new();
    for (word, pairs) in &known {
        cuts(word).for_each(|(stem, ending)| stems.entry(stem).or_default().push((ending, pairs)));
    }
    for (from, to) in trusted_changes(table, &stems) {
        for (stem, pairs) in
            stems.iter().filter_map(|(stem, forms)| Some((stem, forms.iter().find(|form| form.0 == from)?.1)))
        {
            let guess = format!("{stem}{to}");
            if table.source_words.id(&guess).is_none() {
                let source = [table.source_words.add(&guess)];
                for &pair in pairs {
                    let (target, values) = (table.target(pair).to_vec(), table.values(pair).to_vec());
                    table.push(&source, &target, &values, GUESSED_COUNT);
                }
            }
        }
    }
}

/// Each word that has pairs of its own, with the most probable ones.
fn best_pairs(table: &PhraseTable) -> Vec<(String, Vec<usize>)> {
    let singles: Vec<usize> = (0..table.len()).filter(|&pair| table.source(pair).len() == 1).collect();
    let best = |family: &[usize]| {
        let mut pairs = family.to_vec();
        pairs.sort_by(|&a, &b| table.values(b)[PROBABILITY + 1].total_cmp(&table.values(a)[PROBABILITY + 1]));
        pairs.truncate(TRANSLATIONS);
        (table.source_words.word(table.source(family[0])[0]).to_owned(), pairs)
    };
    singles.chunk_by(|&a, &b| table.source(a) == table.source(b)).map(best).collect()
}

/// The changes of ending that keep a translation, the most reliable first.
fn trusted_changes<'w>(
    table: &PhraseTable,
    stems: &BTreeMap<&str, Vec<(&'w str, &[usize])>>,
) -> Vec<(&'w str, &'w str)> {
    // For each change, the stems whose translation it keeps and all that have both endings.
    let mut tallies: BTreeMap<(&str, &str), (usize, usize)> = BTreeMap::new();
    for forms in stems.values().filter(|forms| forms.len() <= 32) {
        for (from, to) in forms.iter().flat_map(|from| forms.iter().map(move |to| (from, to))) {
            // One shared letter makes a change more specific. With more it is only a longer stem's again.
            if from.0 != to.0 && from.0.chars().zip(to.0.chars()).take_while(|(a, b)| a == b).count() <= 1 {
                let tally = tallies.entry((from.0, to.0)).or_default();
                tally.0 +=
                    usize::from(to.1.iter().any(|&pair| table.target(pair) == table.target(from.1[0])));
                tally.1 += 1;
            }
        }
    }
    let share = |tally: &(usize, usize)| tally.0 as f32 / tally.1 as f32;
    let mut changes: Vec<_> = tallies
        .into_iter()
        .filter(|(_, tally)| tally.0 >= MIN_SUPPORT && share(tally) >= MIN_SHARE)
        .collect();
    changes.sort_by_key(|change| Reverse(change.1.0));
    changes.truncate(MAX_CHANGES);
    changes.sort_by(|a, b| share(&b.1).total_cmp(&share(&a.1)));
    changes.into_iter().map(|change| change.0).collect()
}
