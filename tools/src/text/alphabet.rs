//! The part of Unicode's tables that one corpus needs.

use std::collections::BTreeSet;

use dunnock_core::format::Tag;
use dunnock_core::text::layout;
use hashbrown::HashSet;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::compose;

use crate::pack::Packer;

/// No later character has a case or a plainer form.
const LAST_FOLDED: char = '\u{1ffff}';

/// Adds the sections of an alphabet that can read lines like `read` and capitalise those like `written`.
pub fn add_alphabet<'l>(
    packer: &mut Packer,
    component: Tag,
    read: impl Iterator<Item = &'l str>,
    written: impl Iterator<Item = &'l str>,
) {
    let read = characters(read);
    packer.add(component, layout::FOLDS, &folds(&read)[..]);
    packer.add(component, layout::COMPOSITIONS, &compositions(&read)[..]);
    packer.add(component, layout::CAPITALS, &capitals(&characters(written))[..]);
}

/// The characters of some text, composed.
fn characters<'l>(lines: impl Iterator<Item = &'l str>) -> BTreeSet<char> {
    let mut seen: HashSet<char> = ('\0'..='\x7f').collect();
    lines
        .filter(|line| !line.is_ascii())
        .for_each(|line| seen.extend(line.nfc().filter(|character| !character.is_ascii())));
    seen.into_iter().collect()
}

/// The plain lower-case form of a character, or NUL if it means nothing.
fn fold(character: char) -> char {
    let plain = match character {
        '‘' | '’' | '‚' | 'ʼ' => '\'',
        '“' | '”' | '„' => '"',
        '‐' | '‑' => '-',
        'ς' => 'σ',
        '\u{ad}' | '\u{2060}' | '\u{fe0e}' | '\u{fe0f}' => '\0',
        '０'..='９' | 'Ａ'..='Ｚ' | 'ａ'..='ｚ' => character.nfkc().next().unwrap_or(character),
        '\u{1f71}'..='\u{1ffd}' | '\u{2126}'..='\u{212b}' | '\u{f900}'..='\u{faff}' => {
            character.nfc().next().unwrap_or(character)
        }
        _ => character,
    };
    plain.to_lowercase().next().unwrap_or(plain)
}

/// Each character that folds to one of the corpus, with what it folds to.
fn folds(corpus: &BTreeSet<char>) -> Vec<[u32; 2]> {
    let known: HashSet<char> = corpus.iter().map(|&character| fold(character)).collect();
    let pairs = ('\u{80}'..=LAST_FOLDED).map(|character| [character, fold(character)]);
    pairs.filter(|[from, to]| from != to && known.contains(to)).map(|pair| pair.map(u32::from)).collect()
}

/// The steps that compose each character of the corpus. Hangul needs no table.
fn compositions(corpus: &BTreeSet<char>) -> Vec<[u32; 3]> {
    let mut steps = BTreeSet::new();
    for character in corpus.iter().filter(|character| !('가'..='힣').contains(character)) {
        let mut parts = character.nfd();
        let first = parts.next().unwrap_or_default();
        parts.try_fold(first, |base, mark| {
            compose(base, mark)
                .inspect(|&composed| _ = steps.insert([fold(base), mark, fold(composed)].map(u32::from)))
        });
    }
    steps.into_iter().collect()
}

/// The capital of each small letter beyond ASCII that has exactly one.
fn capitals(corpus: &BTreeSet<char>) -> Vec<[u32; 2]> {
    let letters: BTreeSet<char> = corpus
        .iter()
        .flat_map(|character| character.to_lowercase())
        .filter(|letter| !letter.is_ascii())
        .collect();
    let capital = |letter: char| {
        let mut capitals = letter.to_uppercase();
        capitals
            .next()
            .filter(|&capital| capital != letter && capitals.len() == 0)
            .map(|capital| [letter.into(), capital.into()])
    };
    letters.into_iter().filter_map(capital).collect()
}
