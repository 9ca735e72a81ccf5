//! Packs the models of [`dunnock_core::speech::ctc`], and reads scores for them.

mod scores;
mod tokens;
mod tries;

use anyhow::{Result, ensure};
use dunnock_core::Score;
use dunnock_core::lm::{LanguageModel, MARKERS};
use dunnock_core::speech::ctc::{COMPONENT, CtcModel, Header, NGRAMS, PREFIXES, TOKENS};
use dunnock_core::speech::grammar::{self, FIRST_LIST};
use hashbrown::HashSet;
pub use scores::Scores;
pub use tokens::{TokenOptions, Tokens};
use tries::Tries;

use super::grammar::Grammar;
use super::{ImportOptions, Imported};
use crate::io::ModelFile;
use crate::lm::{Ngrams, PackOptions};
use crate::pack::Packer;

/// The tokens alone, in the letter case of `words`.
fn pack_tokens<'a>(tokens: &Tokens, words: Option<impl Iterator<Item = &'a str>>) -> Result<Packer> {
    let case = match words {
        Some(mut words) => {
            if words.any(|word| word.contains(char::is_lowercase)) {
                Header::LOWER_CASE
            } else {
                Header::UPPER_CASE
            }
        }
        None => Header::ANY_CASE,
    };
    let mut packer = Packer::default();
    packer.add_bytes(COMPONENT, TOKENS, tokens.pack(case)?);
    packer.add_bytes(COMPONENT, PREFIXES, Tries::default().pack());
    Ok(packer)
}

/// A word as tokens spell it, if they can, and as one word.
fn spelling(model: &CtcModel, word: &str) -> Option<Vec<u8>> {
    spelling_in_parts(model, word).filter(|bytes| !bytes.contains(&b' '))
}

/// The same, with a space for each hyphen that they lack.
fn spelling_in_parts(model: &CtcModel, word: &str) -> Option<Vec<u8>> {
    let (mut bytes, mut folded) = (Vec::new(), String::new());
    model.spell(word, |byte| bytes.push(byte)).ok()?;
    bytes.pop()?;
    // The apostrophe of "'em" or "boys'" is trimmed like a quotation mark, though tokens spell it.
    model.header.fold(word, |letter| folded.push(letter));
    let keeps_apostrophes = folded.trim_matches('\'').as_bytes() == bytes;
    Some(if keeps_apostrophes { folded.into_bytes() } else { bytes })
}

/// Packs a decoder that takes whatever the tokens spell.
pub fn import_tokens(tokens: &Tokens) -> Result<ModelFile> {
    pack_tokens(tokens, None::<std::iter::Empty<_>>)?.finish()
}

/// Packs a decoder with an n-gram model. Its `missing_words` are those that the tokens cannot spell.
pub fn import_ngrams(tokens: &Tokens, ngrams: &Ngrams, options: ImportOptions) -> Result<Imported> {
    let words = || ngrams.words.iter().skip(MARKERS.len());
    let mut packer = pack_tokens(tokens, Some(words()))?;
    let file = packer.clone().finish()?;
    let model = CtcModel::new(&file.model())?;
    let is_missing = |word: &str| spelling(&model, word).is_none();
    let missing_words: Vec<String> = words().filter(|word| is_missing(word)).map(String::from).collect();
    ensure!(missing_words.len() < words().count(), "the tokens can spell no word of the language model");
    let ngrams = ngrams.retain(|level, index| level > 0 || !is_missing(ngrams.words.word(index as u32)));
    let pack_options = PackOptions { exact: options.exact, successors: false };
    // Every word stays at any size, so the ids of the unigrams alone hold.
    let unigrams = ngrams.retain(|level, _| level == 0).to_model(pack_options)?;
    let unigrams = LanguageModel::new(&unigrams.model())?;
    let entry = |id: u32| {
        let word = unigrams.vocabulary().word(id);
        // Of "ms" and "ms.", tokens spell the first.
        let penalty = if word.contains('.') { 100.0 } else { 0.0 };
        Some((spelling(&model, word)?, id, unigrams.unigram_score::<f32>(id) - penalty))
    };
    let mut tries = Tries::default();
    tries.add((MARKERS.len() as u32..unigrams.vocabulary().len() as u32).filter_map(entry).collect())?;
    packer.add_bytes(COMPONENT, PREFIXES, tries.pack());
    let (kept, packer) =
        ngrams.pack_within(options.max_size.unwrap_or(usize::MAX), &packer, NGRAMS, pack_options)?;
    Ok(Imported { file: packer.finish()?, missing_words, ngrams: ngrams.count(), kept_ngrams: kept.count() })
}

/// Packs a decoder for commands.
pub fn import_grammar(tokens: &Tokens, grammar: &Grammar) -> Result<ModelFile> {
    ensure!(grammar.lists == 0, "lists need an acoustic model");
    let mut packer = pack_tokens(tokens, Some(grammar.words.iter()))?;
    grammar.pack(&mut packer)?;
    let file = packer.clone().finish()?;
    let (model, packed) = (CtcModel::new(&file.model())?, grammar::Grammar::new(&file.model())?);
    let spell = |(word, place): (&str, &super::grammar::Place)| {
        spelling_in_parts(&model, word)
            .ok_or_else(|| place.error(format_args!("the tokens cannot spell `{word}`")))
    };
    let spellings: Vec<Vec<u8>> =
        grammar.words.iter().zip(&grammar.places).map(spell).collect::<Result<_>>()?;
    // "wi-fi" may also be heard as "wifi", unless that is another word of the grammar.
    let taken: HashSet<&Vec<u8>> = spellings.iter().collect();
    let ways = |label: u32| {
        let parted = &spellings[label as usize];
        let joined: Vec<u8> = parted.iter().copied().filter(|&byte| byte != b' ').collect();
        (!taken.contains(&joined)).then_some(joined).into_iter().chain([parted.clone()])
    };
    let mut tries = Tries::default();
    for state in 0..packed.sentences.states() as u32 {
        let arcs = packed.sentences.arcs(state).iter().filter(|arc| arc.label < FIRST_LIST);
        tries.add(
            arcs.flat_map(|arc| ways(arc.label).map(|way| (way, arc.label, arc.score.to_f32()))).collect(),
        )?;
    }
    packer.add_bytes(COMPONENT, PREFIXES, tries.pack());
    packer.finish()
}
