//! Finds words in a dictionary.

use std::borrow::Cow;

use super::Dictionary;
use super::pack_lexicon::Pronunciation;
use crate::sort::{for_each_group, group_by_key};
use crate::words::Words;

/// The pronunciations of each word, found by its spelling or, failing that, in any letter case.
pub(super) struct Spoken<'a> {
    /// Words in small letters, and where the entries of each start.
    folded: Words,
    starts: Vec<u32>,
    spellings: Vec<&'a str>,
    ways: Vec<&'a [u8]>,
}

fn fold(word: &str) -> Cow<'_, str> {
    let is_folded = word.is_ascii() && !word.contains(|letter: char| letter.is_ascii_uppercase());
    if is_folded { word.into() } else { word.to_lowercase().replace('’', "'").into() }
}

impl<'a> Spoken<'a> {
    pub fn new(dictionary: &'a Dictionary) -> Self {
        let (entries, mut folded) = (&dictionary.entries[..], Words::default());
        let ids: Vec<u32> = entries.iter().map(|entry| folded.add(&fold(&entry.word))).collect();
        let (starts, mut members) =
            group_by_key(folded.len(), || 0..entries.len(), |&entry| ids[entry] as usize);
        for_each_group(&starts, &mut members, &|_, members| {
            members.sort_by_key(|&entry| &entries[entry].word)
        });
        let (spellings, ways) =
            members.iter().map(|&entry| (&*entries[entry].word, &*entries[entry].phones)).unzip();
        Self { folded, starts, spellings, ways }
    }

    pub fn ways(&self, word: &str) -> &[&'a [u8]] {
        let Some(id) = self.folded.id(&fold(word)) else { return &[] };
        let any_case = self.starts[id as usize] as usize..self.starts[id as usize + 1] as usize;
        let (spellings, ways) = (&self.spellings[any_case.clone()], &self.ways[any_case]);
        let exact = spellings.partition_point(|&other| other < word)
            ..spellings.partition_point(|&other| other <= word);
        if exact.is_empty() { ways } else { &ways[exact] }
    }

    pub fn pronunciations<'t>(&self, words: impl Iterator<Item = (&'t str, u32)>) -> Vec<Pronunciation<'a>> {
        let mut all: Vec<_> =
            words.flat_map(|(word, id)| self.ways(word).iter().map(move |&phones| (phones, id))).collect();
        all.sort_unstable();
        all.dedup();
        all
    }
}
