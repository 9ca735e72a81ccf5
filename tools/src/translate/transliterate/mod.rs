//! Trains the models of [`dunnock_core::translate::transliterate`], and guesses pronunciations with them.

mod align;
mod mine;

use anyhow::{Result, ensure};
use dunnock_core::Fixed;
use dunnock_core::text::Alphabet;
use dunnock_core::translate::transliterate::layout::{self, COMPONENT, PHONE};
use dunnock_core::translate::transliterate::{MAX_LETTERS, TransliterationModel, Transliterator};
pub(super) use mine::from_phrase_table;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::{Feature, FeatureKind, PhraseTable, Precision, System};
use crate::io::{ModelFile, TextReader, tab_fields};
use crate::lm::{Corpus, Ngrams, TrainOptions};
use crate::pack::Packer;
use crate::sentences::Sentences;
use crate::text::add_alphabet;
use crate::words::Words;

/// The order of the n-gram model of letters with their readings.
const ORDER: usize = 7;
/// A letter keeps this many readings.
const READINGS: usize = 32;

/// Words, each with its spelling in another script or with its phones.
#[derive(Clone, Default)]
pub struct Spellings {
    /// Each word, and its other spelling. Every phone has [`PHONE`] before it.
    pairs: Vec<[String; 2]>,
    /// Whether many pairs may be translations and not respellings.
    noisy: bool,
}

impl Spellings {
    /// Reads lines of a name, a tab, and that name in another script.
    pub fn read_names(mut reader: TextReader) -> Result<Self> {
        let mut spellings = Self::default();
        while let Some(line) = reader.next_line()? {
            let fields = tab_fields(line);
            match fields.iter().filter(|field| !field.trim().is_empty()).collect::<Vec<_>>()[..] {
                [] => {}
                [name, other] => spellings.add_name(name, other),
                _ => return Err(reader.error("expected a name, a tab and its other spelling")),
            }
        }
        Ok(spellings)
    }

    /// Reads a pronouncing dictionary in the CMU form: a word, then its phones.
    pub fn read_dictionary(mut reader: TextReader) -> Result<Self> {
        let mut spellings = Self::default();
        while let Some(line) = reader.next_line()? {
            let is_text =
                |field: &&str| !(field.starts_with(";;") || field.starts_with("##") || *field == "#");
            match &line.split_whitespace().take_while(is_text).collect::<Vec<_>>()[..] {
                [] => {}
                [_] => return Err(reader.error("expected a word and then its phones")),
                [word, phones @ ..] => {
                    let numbered = word.strip_suffix(')').and_then(|word| word.rsplit_once('('));
                    spellings.add_pronunciation(numbered.map_or(word, |parts| parts.0), phones)
                }
            }
        }
        Ok(spellings)
    }

    /// Adds a name. One of several words counts word by word, if the other spelling has as many.
    pub fn add_name(&mut self, name: &str, other: &str) {
        let [words, others] = [name, other].map(|name| {
            let parts = name.split(|next: char| next.is_whitespace() || "-・·".contains(next));
            parts.filter(|part| !part.is_empty()).map(|part| part.nfc().collect()).collect::<Vec<String>>()
        });
        if words.len() == others.len() {
            self.pairs.extend(words.into_iter().zip(others).map(<[String; 2]>::from));
        }
    }

    /// Adds a word with its phones.
    pub fn add_pronunciation(&mut self, word: &str, phones: impl IntoIterator<Item = impl AsRef<str>>) {
        let phones = phones.into_iter().map(|phone| format!("{PHONE}{}", phone.as_ref()));
        self.pairs.push([word.to_owned(), phones.collect()]);
    }

    /// Whether there are no words.
    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    /// Trains a transliterator.
    pub fn train(&self) -> Result<ModelFile> {
        let (packer, readings) = self.readings()?;
        self.pack(packer, &readings)
    }

    /// The alphabet's sections, and each word that could be aligned as its letters with their readings,
    /// from its end.
    fn readings(&self) -> Result<(Packer, Sentences)> {
        let (mut packer, side) =
            (Packer::default(), |side: usize| self.pairs.iter().map(move |pair: &[String; 2]| &*pair[side]));
        add_alphabet(&mut packer, COMPONENT, side(0), side(1));
        let (file, mut symbols) = (packer.clone().finish()?, Words::default());
        let alphabet = Alphabet::new(file.model().component(COMPONENT)?)?;
        let mut pairs: Vec<align::Spelled> = (self.pairs.iter())
            .map(|[word, other]| {
                [alphabet.fold(word).map(|letter| letter.1.into()).collect(), symbol_ids(other, &mut symbols)]
            })
            .filter(|pair: &align::Spelled| {
                (1..=MAX_LETTERS).contains(&pair[0].len()) && (1..=4 * MAX_LETTERS).contains(&pair[1].len())
            })
            .collect();
        pairs.sort_unstable();
        pairs.dedup();
        let total = |side: usize| pairs.iter().map(|pair| pair[side].len()).sum::<usize>().max(1);
        // A letter seldom has more than two phones, but щ is shch.
        let spare = if symbols.iter().all(|symbol| symbol.starts_with(PHONE)) { 1 } else { 3 };
        let (longest, mut readings) =
            (((total(1) + total(0) / 2) / total(0)).max(1) + spare, Sentences::default());
        for (pair, parts) in pairs.iter().zip(align::align(&pairs, longest.min(8), self.noisy)) {
            let Some(parts) = parts else { continue };
            for (&letter, part) in pair[0].iter().zip(parts).rev() {
                let mut reading = String::from_iter(char::from_u32(letter));
                reading.extend(pair[1][part].iter().map(|&symbol| symbols.word(symbol)));
                readings.push_word(&reading);
            }
            readings.end_sentence();
        }
        Ok((packer, readings.rewrite(0..readings.len(), |id| [id])))
    }

    fn pack(&self, mut packer: Packer, readings: &Sentences) -> Result<ModelFile> {
        ensure!(!readings.is_empty(), "there are no words to learn spellings from");
        let system = letter_system(readings)?;
        let mut letters: Vec<u32> =
            system.table.source_words.iter().flat_map(str::chars).map(u32::from).collect();
        letters.sort_unstable();
        let capitals = self.pairs.iter().filter(|pair| pair[1].starts_with(char::is_uppercase)).count();
        packer.add(COMPONENT, layout::LETTERS, &letters[..]);
        packer.add(COMPONENT, layout::CAPITALISES, &u32::from(2 * capitals > self.pairs.len()));
        packer.add(COMPONENT, layout::DECODER, system.to_model(Precision::Folded)?.bytes());
        packer.finish()
    }

    /// Learns from these pronunciations, and guesses the phones of each of `words`.
    ///
    /// Accents that the dictionary lacks are dropped, and so are signs. A word with digits or other unknown
    /// letters gets no guess.
    pub fn guess_pronunciations(&self, words: &[impl AsRef<str>]) -> Result<Vec<Option<Vec<String>>>> {
        if words.is_empty() || self.is_empty() {
            return Ok(vec![None; words.len()]);
        }
        let file = self.train()?;
        let model = TransliterationModel::new(&file.model())?;
        let mut memory = Box::new_uninit_slice(Transliterator::<Fixed>::workspace_size(&model)?);
        let mut transliterator = Transliterator::<Fixed>::new(&model, &mut memory)?;
        let knows = |letter: char| model.knows(letter.encode_utf8(&mut [0; 4]));
        let plain = |letter: char| match knows(letter) {
            true => letter.to_string(),
            false => {
                letter.nfkd().filter(|&part| part.is_alphanumeric() && !is_combining_mark(part)).collect()
            }
        };
        let mut guess = |word: &str| {
            let mut phones = String::new();
            transliterator.transliterate(&word.nfc().map(plain).collect::<String>(), &mut phones).ok()?;
            (!phones.is_empty() && !word.contains(char::is_numeric))
                .then(|| phones.split(' ').map(String::from).collect())
        };
        Ok(words.iter().map(|word| guess(word.as_ref())).collect())
    }
}

/// The phones of a pronunciation, or the small letters of a name.
fn symbol_ids(other: &str, symbols: &mut Words) -> Vec<u32> {
    match other.strip_prefix(PHONE) {
        Some(phones) => phones.split(PHONE).map(|phone| symbols.add(&format!("{PHONE}{phone}"))).collect(),
        None => {
            other.to_lowercase().chars().map(|letter| symbols.add(letter.encode_utf8(&mut [0; 4]))).collect()
        }
    }
}

/// A translator from letters to their readings, which must be numbered commonest first. The n-gram model
/// alone decides.
fn letter_system(readings: &Sentences) -> Result<System> {
    let (mut table, mut counts, mut corpus) = (PhraseTable::new(1), Vec::new(), Corpus::default());
    for reading in readings.words.iter() {
        let letter = table.source_words.add(&reading[..reading.ceil_char_boundary(1)]);
        counts.resize(table.source_words.len(), 0);
        counts[letter as usize] += 1;
        if counts[letter as usize] <= READINGS {
            let target = table.target_words.add(reading);
            table.push(&[letter], &[target], &[], 1.0);
        }
    }
    (0..readings.len()).try_for_each(|word| corpus.add(readings.text(word)))?;
    let feature = |name: &str, kind| Feature { name: name.into(), kind, weights: vec![1.0] };
    Ok(System {
        table,
        lm: Ngrams::train(corpus, &TrainOptions { order: ORDER, ..TrainOptions::default() })?,
        classes: None,
        features: vec![feature("Table", FeatureKind::Table), feature("LM", FeatureKind::Lm)],
        distortion_limit: 0,
        table_limit: READINGS,
        rules: None,
        attachments: Vec::new(),
    })
}
