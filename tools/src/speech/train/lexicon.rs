//! The phones to train, and the pronunciations of words in them.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use dunnock_core::speech::lexicon::MAX_WORD_PHONES;
use hashbrown::HashSet;
use unicode_normalization::UnicodeNormalization;

use super::{Listed, MAX_TRAINED_PHONES, STATES};
use crate::speech::acoustic::{Hmm, PhoneSet};
use crate::speech::{Dictionary, Entry};

const SILENCE: &str = "SIL";

fn phone_set(names: BTreeSet<String>) -> Result<PhoneSet> {
    let spoken = names.iter().map(String::as_str).filter(|name| !name.eq_ignore_ascii_case(SILENCE));
    let names: crate::words::Words = [SILENCE].into_iter().chain(spoken).collect();
    ensure!(
        names.len() <= MAX_TRAINED_PHONES,
        "{} phones are past the limit of {MAX_TRAINED_PHONES}",
        names.len()
    );
    let hmm = |phone: u16| Hmm {
        senones: (0..STATES as u16).map(|state| phone * STATES as u16 + state).collect(),
        transitions: phone,
    };
    Ok(PhoneSet {
        is_filler: (0..names.len()).map(|phone| phone == 0).collect(),
        senones: names.len() * STATES,
        hmms: (0..names.len() as u16).map(hmm).collect(),
        names,
        ..PhoneSet::default()
    })
}

/// Silence, and the phones that a dictionary gives the words of the transcripts.
pub fn phones_of_dictionary(path: &Path, listed: &[Listed]) -> Result<PhoneSet> {
    let fold = |word: &str| word.to_lowercase().replace('’', "'");
    let words = listed.iter().flat_map(|one| [one.words(|_| true), one.words(|_| false)]).flatten();
    let (said, mut names) = (words.map(|word| fold(&word)).collect::<HashSet<_>>(), BTreeSet::new());
    Dictionary::scan(path, |word, phones| {
        if said.contains(&fold(word)) {
            names.extend(phones.iter().map(|&phone| phone.to_owned()));
        }
        Ok(())
    })?;
    phone_set(names)
}

/// The letters of a word, which stand for its phones. A digit is read out in ways that spelling does not show.
fn letters(word: &str) -> Option<Vec<String>> {
    let word = word.to_lowercase();
    let letters: Vec<String> = word
        .nfc()
        .filter(|letter| !letter.is_ascii_punctuation() && *letter != '’')
        .map(String::from)
        .collect();
    (!word.contains(char::is_numeric) && (1..=MAX_WORD_PHONES).contains(&letters.len())).then_some(letters)
}

/// Silence, and the letters of the transcripts.
pub fn phones_of_spelling(listed: &[Listed]) -> Result<PhoneSet> {
    phone_set(
        listed
            .iter()
            .flat_map(|one| one.words(|_| false))
            .filter_map(|word| letters(&word))
            .flatten()
            .collect(),
    )
}

/// A dictionary of `words` and those of the transcripts, in which each letter is a phone. A word with a letter that
/// `phones` lacks is left out.
pub fn spell<'a>(phones: &PhoneSet, listed: &[Listed], words: impl Iterator<Item = &'a str>) -> Dictionary {
    let said = listed.iter().flat_map(|one| one.words(|_| false));
    let words: BTreeSet<String> =
        said.chain(words.map(String::from)).map(|word| word.to_lowercase()).collect();
    let entry = |word: String| {
        let phones = letters(&word)?
            .iter()
            .map(|letter| phones.names.id(letter).map(|id| id as u8))
            .collect::<Option<_>>()?;
        Some(Entry { word, phones })
    };
    Dictionary { entries: words.into_iter().filter_map(entry).collect(), skipped: Vec::new() }
}
