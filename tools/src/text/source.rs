//! Source text as the keys that a model knows its words by.

use dunnock_core::text::{Kind, Rules, split_compound};

use super::UNTRANSLATED;
use crate::io::Lines;
use crate::sentences::Sentences;

/// A word seen this often or less is split if it can be, into parts that are all commoner.
const RARE: u32 = 3;
/// A language forms compounds if this share of its rare long words split.
const COMPOUNDING_SHARE: f64 = 0.3;
const LONG_WORD: usize = 9;

/// The tokens of each line, without the symbols, which a translator only copies.
pub fn source_sentences(rules: &Rules, lines: &Lines) -> Sentences {
    let mut sentences = Sentences::default();
    for line in lines.iter() {
        rules.tokens(line, 0).filter(|(token, _)| token.kind != Kind::Symbol).for_each(|(token, _)| {
            sentences.push_word(rules.key(line, &token).as_deref().unwrap_or(UNTRANSLATED))
        });
        sentences.end_sentence();
    }
    sentences
}

/// The sentences with their rare compounds split, if the language has enough of them for that to help.
/// The words must be numbered commonest first.
pub fn split_compounds(sentences: &Sentences) -> Option<Sentences> {
    let (words, counts) = (&sentences.words, sentences.counts());
    let common = |part: &str| words.id(part).filter(|&id| counts[id as usize] > RARE);
    let split = |(word, &count): (&str, &u32)| {
        let parts = (count <= RARE).then(|| split_compound(word, &common)).flatten()?;
        parts.iter().map(|&(start, end)| words.id(&word[start..end])).collect::<Option<Vec<u32>>>()
    };
    let splits: Vec<Option<Vec<u32>>> = words.iter().zip(&counts).map(split).collect();
    let candidates =
        || (0..words.len()).filter(|&id| counts[id] <= RARE && words.word(id as u32).len() >= LONG_WORD);
    let splitting = candidates().filter(|&id| splits[id].is_some()).count();
    let parts = |id: u32| {
        splits[id as usize].iter().flatten().copied().chain(splits[id as usize].is_none().then_some(id))
    };
    (splitting >= 10 && splitting as f64 >= COMPOUNDING_SHARE * candidates().count() as f64)
        .then(|| sentences.rewrite(0..sentences.len(), parts))
}
