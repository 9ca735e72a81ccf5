//! Finds respelled names among the phrase pairs of two languages with different scripts.

use anyhow::Result;
use hashbrown::HashSet;

use super::Spellings;
use crate::io::ModelFile;
use crate::translate::PhraseTable;
use crate::translate::estimate::PROBABILITY;

/// Fewer names than this teach too little.
const MIN_NAMES: usize = 100;
/// Both words of a pair must give the other at least this log probability.
const LEAST_PROBABILITY: f32 = -2.0;

/// A transliterator, if the table has enough names whose two spellings share no letter.
pub fn from_phrase_table(table: &PhraseTable) -> Result<Option<ModelFile>> {
    let (mut spellings, mut same_script) = (Spellings { noisy: true, ..Spellings::default() }, 0);
    let is_word = |word: &str| word.chars().count() > 2 && word.chars().all(char::is_alphabetic);
    for pair in (0..table.len()).filter(|&pair| table.count(pair) > 0.0) {
        let (&[source], &[target]) = (table.source(pair), table.target(pair)) else { continue };
        let (source, target) = (table.source_words.word(source), table.target_words.word(target));
        let probable = table.values(pair)[PROBABILITY..][..2].iter().all(|&value| value > LEAST_PROBABILITY);
        if probable && is_word(source) && is_word(target) && target.starts_with(char::is_uppercase) {
            let letters: HashSet<char> = source.to_lowercase().chars().collect();
            match target.to_lowercase().chars().any(|letter| letters.contains(&letter)) {
                true => same_script += 1,
                false => spellings.add_name(source, target),
            }
        }
    }
    if spellings.pairs.len() < MIN_NAMES.max(same_script) {
        return Ok(None);
    }
    let (packer, readings) = spellings.readings()?;
    (readings.len() >= MIN_NAMES).then(|| spellings.pack(packer, &readings)).transpose()
}
