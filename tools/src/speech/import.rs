//! Joins an acoustic model, a dictionary and an n-gram model as one packed recogniser.

use anyhow::{Context, Result, anyhow, ensure};
use dunnock_core::lm::{END, LanguageModel, MARKERS};
use dunnock_core::speech::lexicon::Lexicon;
use dunnock_core::speech::{COMPONENT, FRONT_END, LEXICON, LOOKAHEAD, MIXTURES, NGRAMS, PHONES};
use hashbrown::HashSet;

use super::pack_lexicon::{self, Pronunciation};
use super::pack_phones::Needs;
use super::spoken::Spoken;
use super::{AcousticModel, Dictionary, pack_lookahead, pack_mixtures, pack_phones};
use crate::budget::largest_within;
use crate::io::ModelFile;
use crate::lm::{Ngrams, NgramsBuilder, PackOptions, Pruner};
use crate::pack::Packer;

/// About what an n-gram takes, with its share of the look-ahead lists.
const NGRAM_BYTES: f64 = 7.0;
/// Of a large model's n-grams, the look-ahead lists hold this share, the most useful ones.
const LISTED_SHARE: f64 = 0.4;
/// They hold all of a model with no more than this many.
const ALWAYS_LISTED: usize = 200_000;
/// About what a word takes with its pronunciation.
const WORD_BYTES: usize = 55;
/// The log probability of a word that is kept only for alignment. It is too low for any list.
const NEVER: f32 = -50.0;

/// How to import.
#[derive(Clone, Copy, Default)]
pub struct ImportOptions {
    /// Prune n-grams, the least useful first, until the model has at most this many bytes.
    pub max_size: Option<usize>,
    /// Keep the n-grams' values as they are.
    pub exact: bool,
    /// Leave out the words that only the dictionary has, which serve alignment. They are also left out
    /// if they would take more than a fifth of `max_size`.
    pub lm_words_only: bool,
}

/// A packed recogniser, and what was left out of it.
pub struct Imported {
    /// The model.
    pub file: ModelFile,
    /// The words of the n-gram model that the dictionary lacks.
    pub missing_words: Vec<String>,
    /// The n-grams of the other words.
    pub ngrams: usize,
    /// How many of those fitted.
    pub kept_ngrams: usize,
}

/// Packs a recogniser for dictation. With no n-grams, every word of the dictionary is equally likely.
pub fn import(
    acoustic: &AcousticModel,
    dictionary: &Dictionary,
    ngrams: Option<&Ngrams>,
    options: ImportOptions,
) -> Result<Imported> {
    let spoken = Spoken::new(dictionary);
    let widened = with_other_words(ngrams, dictionary, options)?;
    let ngrams = widened.as_ref().or(ngrams).context("the dictionary has no words")?;
    let is_missing = |word: &str| spoken.ways(word).is_empty();
    let missing_words =
        ngrams.words.iter().skip(MARKERS.len()).filter(|word| is_missing(word)).map(String::from).collect();
    let ngrams = ngrams.retain(|level, index| level > 0 || !is_missing(ngrams.words.word(index as u32)));
    ensure!(
        ngrams.orders[0].probabilities[MARKERS.len()..].iter().any(|&probability| probability > NEVER),
        "no word of the language model is in the dictionary"
    );
    let base = pack_sounds(
        acoustic,
        &spoken.pronunciations(ngrams.words.iter().zip(0..).skip(MARKERS.len())),
        &ngrams,
    )?;
    let (kept_ngrams, packer) = add_ngrams(&base, &ngrams, options)?;
    Ok(Imported { file: packer.finish()?, missing_words, ngrams: ngrams.count(), kept_ngrams })
}

fn pack_sounds(
    acoustic: &AcousticModel,
    pronunciations: &[Pronunciation],
    ngrams: &Ngrams,
) -> Result<Packer> {
    let phones =
        pack_phones::pack(acoustic, pronunciations, &ngrams.orders[0].probabilities, Needs::AnyOrder, &[])?;
    let mut packer = Packer::default();
    packer.add_bytes(COMPONENT, FRONT_END, acoustic.front_end.pack()?);
    packer.add_bytes(COMPONENT, MIXTURES, pack_mixtures::pack(&acoustic.gaussians, &phones.senones)?);
    packer.add_bytes(COMPONENT, PHONES, phones.section);
    packer.add_bytes(COMPONENT, LEXICON, pack_lexicon::pack(pronunciations, ngrams.words.len())?);
    Ok(packer)
}

/// Every word stays at any size, so the ids in `base` hold.
fn add_ngrams(base: &Packer, ngrams: &Ngrams, options: ImportOptions) -> Result<(usize, Packer)> {
    let pruner = Pruner::new(ngrams, |_| true);
    let pack = |count: usize| {
        let (kept, mut packer) = (pruner.keep(count), base.clone());
        kept.pack(&mut packer, NGRAMS, PackOptions { exact: options.exact, successors: false })?;
        let listed = pruner.select(((count as f64 * LISTED_SHARE) as usize).max(count.min(ALWAYS_LISTED)));
        let file = packer.clone().finish()?;
        let packed = LanguageModel::from_component(file.model().component(NGRAMS)?)?;
        let lexicon = Lexicon::new(file.model().component(COMPONENT)?.slice(LEXICON)?)?;
        packer.add_bytes(COMPONENT, LOOKAHEAD, pack_lookahead::pack(&listed, &packed, &lexicon)?);
        Ok(packer)
    };
    let budget = options.max_size.unwrap_or(usize::MAX);
    if base.size() + ngrams.count() * size_of::<u32>() * 3 / 2 <= budget {
        let whole = pack(ngrams.count())?;
        if whole.size() <= budget {
            return Ok((ngrams.count(), whole));
        }
    }
    let (kept, packer) = largest_within(budget, ngrams.count(), NGRAM_BYTES, pack)?;
    Ok((pruner.select(kept).count(), packer))
}

/// The n-grams with the words that only the dictionary has, if any of those are to be kept.
fn with_other_words(
    ngrams: Option<&Ngrams>,
    dictionary: &Dictionary,
    options: ImportOptions,
) -> Result<Option<Ngrams>> {
    let mut known: HashSet<String> = MARKERS
        .into_iter()
        .chain(ngrams.iter().flat_map(|ngrams| ngrams.words.iter()))
        .map(str::to_lowercase)
        .collect();
    let others: Vec<&str> = dictionary
        .entries
        .iter()
        .map(|entry| &*entry.word)
        .filter(|word| known.insert(word.to_lowercase()))
        .collect();
    let too_large = options.max_size.is_some_and(|size| others.len() * WORD_BYTES > size / 5);
    if others.is_empty() || ngrams.is_some() && (options.lm_words_only || too_large) {
        return Ok(None);
    }
    let mut builder = NgramsBuilder::new(ngrams.map_or(1, |ngrams| ngrams.orders.len()));
    let probability = if ngrams.is_some() { NEVER } else { -libm::logf(others.len() as f32 + 1.0) };
    match ngrams {
        Some(ngrams) => copy(ngrams, &mut builder)?,
        None => builder.add(&[END], probability, 0.0),
    }
    for word in others {
        let id = builder.words.add(word);
        builder.add(&[id], probability, 0.0);
    }
    builder
        .finish()
        .map(Some)
        .map_err(|duplicate| anyhow!("the n-gram \"{}\" is there twice", duplicate.text))
}

fn copy(ngrams: &Ngrams, builder: &mut NgramsBuilder) -> Result<()> {
    builder.words = ngrams.words.clone();
    (1..).zip(&ngrams.orders).try_for_each(|(length, order)| {
        ngrams.for_each(length, |ids, index| {
            if ngrams.scores_end || ids != [END] {
                builder.add(ids, order.probabilities[index], order.backoff(index));
            }
            Ok(())
        })
    })
}
