//! Works out [`Rules`] from a corpus.

use std::collections::BTreeMap;

use anyhow::Result;
use dunnock_core::text::{GLUE, Kind, Rules, is_double_quote, layout};
use dunnock_core::translate::TEXT_COMPONENT;
use hashbrown::HashSet;

use super::{NameList, add_alphabet};
use crate::io::{Lines, ModelFile};
use crate::pack::Packer;
use crate::words::Words;

/// Titles that a small corpus may not have, and after which a sentence hardly ever ends.
const TITLES: [&str; 9] = ["mr", "mrs", "ms", "dr", "prof", "mme", "mlle", "sra", "vs"];

/// The packed rules of one language.
#[derive(Clone)]
pub struct LearnedRules {
    packer: Packer,
    flags: u32,
}

impl LearnedRules {
    /// Learns how to read `lines`, and how to write their translations, `written`.
    pub fn new(lines: &Lines, written: &Lines) -> Result<Self> {
        let mut packer = Packer::default();
        add_alphabet(&mut packer, TEXT_COMPONENT, lines.iter(), written.iter());
        packer.add_bytes(TEXT_COMPONENT, layout::ABBREVIATIONS, Words::default().pack()?);
        packer.add_bytes(TEXT_COMPONENT, layout::CAPITALISED, Words::default().pack()?);
        packer.add(TEXT_COMPONENT, layout::QUOTES, usual_quotes(written).as_str());
        let mut learned = Self { packer, flags: 0 };
        learned.set_flag(layout::APOSTROPHE_ENDS_WORD, apostrophe_ends_word(lines));
        let abbreviations = learned.with(|rules| abbreviations(rules, lines))?;
        learned.packer.add_bytes(TEXT_COMPONENT, layout::ABBREVIATIONS, abbreviations.pack()?);
        if let Some(words) = learned.with(|rules| capitalised_words(rules, lines, written))? {
            learned.set_flag(layout::CAPITALS_MARK_NAMES, true);
            learned.packer.add_bytes(TEXT_COMPONENT, layout::CAPITALISED, words.pack()?);
        }
        Ok(learned)
    }

    /// Adds the built-in lists of names and the user's own.
    pub fn set_names(&mut self, names: &NameList) -> Result<()> {
        let mut packer = self.packer();
        self.with(|rules| names.pack(rules, &mut packer))??;
        self.packer = packer;
        Ok(())
    }

    /// Turns one of the flags of [`layout`] on or off.
    pub fn set_flag(&mut self, flag: u32, on: bool) {
        self.flags = (self.flags & !flag) | if on { flag } else { 0 };
        self.packer.add(TEXT_COMPONENT, layout::FLAGS, &self.flags);
    }

    /// The sections, to which a translator's can be added.
    pub fn packer(&self) -> Packer {
        self.packer.clone()
    }

    /// Calls `work` with the rules as a device has them.
    pub fn with<T>(&self, work: impl FnOnce(&Rules) -> T) -> Result<T> {
        let file: ModelFile = self.packer().finish()?;
        Ok(work(&Rules::new(file.model().component(TEXT_COMPONENT)?)?))
    }
}

/// The side of an apostrophe with fewer different words is the one that it belongs to: l', d' and qu', or
/// 's, 't and 'll.
fn apostrophe_ends_word(lines: &Lines) -> bool {
    let (mut before, mut after) = (HashSet::new(), HashSet::new());
    let words = lines.iter().flat_map(|line| {
        line.split(|character: char| !character.is_alphabetic() && !"'’".contains(character))
    });
    for (left, right) in words
        .filter_map(|word| word.split_once(['\'', '’']))
        .filter(|(left, right)| !left.is_empty() && !right.is_empty())
    {
        before.insert(left.to_lowercase());
        after.insert(right.to_lowercase());
    }
    before.len() < after.len()
}

/// Words that usually have a full stop after them though their line goes on.
fn abbreviations(rules: &Rules, lines: &Lines) -> Words {
    let (mut words, mut counts) = (Words::default(), Vec::<[u32; 2]>::new());
    for line in lines.iter() {
        for (token, _) in rules.tokens(line, 0).filter(|(token, _)| token.kind == Kind::Word) {
            let Some(id) = rules.fold(token.text(line)).map(|key| words.add(&key) as usize) else { continue };
            counts.resize(words.len(), [0; 2]);
            let goes_on =
                line[token.end..].strip_prefix(". ").is_some_and(|rest| rest.contains(char::is_alphanumeric));
            counts[id][usize::from(goes_on)] += 1;
        }
    }
    let learned =
        words.iter().zip(counts).filter(|(_, [others, stopped])| *stopped >= 2 && *stopped >= 2 * others);
    learned.map(|(word, _)| word).chain(TITLES).collect()
}

/// The commonest way to open and close a quotation, in the form of [`layout::QUOTES`].
fn usual_quotes(lines: &Lines) -> String {
    let mut counts = BTreeMap::new();
    for line in lines.iter() {
        let mut quotes = line.match_indices(is_double_quote);
        if let (Some((start, opening)), Some((end, closing))) = (quotes.next(), quotes.next()) {
            let glue = if line[start + opening.len()..end].starts_with(char::is_whitespace) {
                String::new()
            } else {
                GLUE.into()
            };
            *counts.entry(format!("{opening}{glue}\n{glue}{closing}")).or_insert(0) += 1;
        }
    }
    counts.into_iter().max_by_key(|style| style.1).map(|style| style.0).unwrap_or_default()
}

/// The words that often have a capital inside a sentence and are then translated, such as July. There are
/// none if capitals are so common that they cannot mark names.
fn capitalised_words(rules: &Rules, lines: &Lines, written: &Lines) -> Option<Words> {
    let (mut words, mut counts, mut capitals, mut all) = (Words::default(), Vec::<[u32; 2]>::new(), 0, 0);
    for (line, translation) in lines.iter().zip(written.iter()) {
        for (token, _) in rules.tokens(line, 0).filter(|(token, _)| token.kind == Kind::Word) {
            let (word, inside) =
                (token.text(line), line[..token.start].trim_end().ends_with(char::is_alphanumeric));
            let Some(id) = rules.fold(word).filter(|_| inside).map(|key| words.add(&key) as usize) else {
                continue;
            };
            let capital = word.starts_with(char::is_uppercase);
            counts.resize(words.len(), [0; 2]);
            counts[id][usize::from(capital && !translation.contains(word))] += 1;
            (capitals, all) = (capitals + usize::from(capital), all + 1);
        }
    }
    let translated = words
        .iter()
        .zip(counts)
        .filter(|(_, [others, translated])| *translated > 0 && 10 * translated >= *others);
    (capitals * 6 < all).then(|| translated.map(|(word, _)| word).collect())
}
