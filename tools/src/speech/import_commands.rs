//! Joins an acoustic model and a dictionary with a grammar, keywords or both, as a packed listener.

use anyhow::{Result, bail, ensure};
use dunnock_core::speech::grammar::{self, FIRST_LIST, MAX_ARCS};
use dunnock_core::speech::lexicon::{Lexicon, MAX_COST, entry};
use dunnock_core::speech::listener::{
    CHAINS, COMPONENT, DICTIONARY, DICTIONARY_WORDS, FRUGAL, KEYWORDS, NARROW_FRONT_END, NARROW_MIXTURES,
    PHONE_NAMES,
};
use dunnock_core::speech::mixtures::BLOCK;
use dunnock_core::speech::phones::LOOKAHEAD_PER_NAT;
use dunnock_core::speech::{FRONT_END, LEXICON, LOOKAHEAD, MIXTURES, PHONES};
use dunnock_core::{Fixed, Score};

use super::acoustic::Gaussians;
use super::grammar::{Grammar, Place};
use super::narrow_band::NarrowBand;
use super::pack_chains::Chains;
use super::pack_lexicon::{self, Pronunciation};
use super::pack_phones::{self, Needs};
use super::reduce::reduce;
use super::spoken::Spoken;
use super::{AcousticModel, Dictionary, Keywords, pack_mixtures};
use crate::io::ModelFile;
use crate::pack::Packer;
use crate::words::Words;

/// An error names at most this many unknown words.
const MAX_UNKNOWN: usize = 50;

/// What to listen for.
#[derive(Clone, Copy, Default)]
pub struct CommandSources<'a> {
    /// The commands.
    pub grammar: Option<&'a Grammar>,
    /// The phrases to spot. With a grammar, they are its wake words.
    pub keywords: Option<&'a Keywords>,
    /// The words that entries of the grammar's lists may use without giving phones.
    pub list_dictionary: Option<&'a Dictionary>,
}

/// How small to make a listener.
#[derive(Clone, Copy, Default)]
pub struct SizeOptions {
    /// The most bytes.
    pub max_size: Option<usize>,
    /// Keep the Gaussians for narrow-band audio, which are otherwise the first thing to go.
    pub keep_narrow_band: bool,
}

/// A packed listener, and what it gave up to fit.
pub struct ImportedCommands {
    /// The model.
    pub file: ModelFile,
    /// The Gaussians in each mixture.
    pub gaussians: usize,
    /// Whether those for narrow-band audio were left out.
    pub lost_narrow_band: bool,
}

/// Packs a listener.
pub fn import_commands(
    acoustic: &AcousticModel,
    dictionary: &Dictionary,
    sources: CommandSources,
    size: SizeOptions,
) -> Result<ImportedCommands> {
    ensure!(sources.grammar.is_some() || sources.keywords.is_some(), "there is no grammar and no keyword");
    let (spoken, mut packer) = (Spoken::new(dictionary), Packer::default());
    check_spoken(dictionary, &spoken, sources)?;
    packer.add_bytes(COMPONENT, FRONT_END, acoustic.front_end.pack()?);
    let (mut chains, mut phrases) = (Chains::new(acoustic), Words::default());
    for phrase in sources.keywords.iter().flat_map(|keywords| &keywords.phrases) {
        let words: Vec<&str> = phrase.iter().map(|word| &*word.0).collect();
        let ways: Vec<_> = words.iter().map(|word| spoken.ways(word)).collect();
        chains.add_keyword(acoustic, phrases.add(&words.join(" ")) as u16, &ways);
    }
    let mut senones = chains.senones();
    match sources.grammar {
        Some(grammar) => senones = pack_grammar(acoustic, &spoken, grammar, &senones, &mut packer)?,
        None => pack_phones::order_senones(acoustic, &mut senones),
    }
    if let Some(dictionary) = sources.list_dictionary {
        pack_dictionary(dictionary, &mut packer)?;
    }
    packer.add_bytes(COMPONENT, KEYWORDS, phrases.pack()?);
    packer.add_bytes(COMPONENT, CHAINS, chains.pack(&senones));
    let narrow_band = NarrowBand::new(&acoustic.front_end, &acoustic.gaussians.widths);
    let sounds = Sounds { gaussians: &acoustic.gaussians, senones: &senones, base: packer };
    sounds.fit(narrow_band.as_ref(), size)
}

/// Fails, naming their places, if the grammar or the keywords have words that a dictionary lacks.
pub fn check_words(dictionary: &Dictionary, sources: CommandSources) -> Result<()> {
    check_spoken(dictionary, &Spoken::new(dictionary), sources)
}

fn check_spoken(dictionary: &Dictionary, spoken: &Spoken, sources: CommandSources) -> Result<()> {
    let in_grammar =
        sources.grammar.into_iter().flat_map(|grammar| grammar.words.iter().zip(&grammar.places));
    let in_keywords = sources.keywords.into_iter().flat_map(|keywords| keywords.phrases.iter().flatten());
    let words = in_grammar.chain(in_keywords.map(|(word, place)| (&**word, place)));
    let unknown: Vec<(&str, &Place)> = words.filter(|(word, _)| spoken.ways(word).is_empty()).collect();
    let line = |(word, place): &(&str, &Place)| {
        let cause = dictionary
            .why_skipped(word)
            .map_or("is not in the dictionary".into(), |why| format!("cannot be used: {why}"));
        place.error(format_args!("the word `{word}` {cause}")).to_string()
    };
    let mut lines: Vec<String> = unknown.iter().take(MAX_UNKNOWN).map(line).collect();
    lines.extend((unknown.len() > MAX_UNKNOWN).then(|| format!("and {} more", unknown.len() - MAX_UNKNOWN)));
    ensure!(lines.is_empty(), "{}", lines.join("\n"));
    Ok(())
}

/// Gives the senones to pack, which include `others`.
fn pack_grammar(
    acoustic: &AcousticModel,
    spoken: &Spoken,
    grammar: &Grammar,
    others: &[u16],
    packer: &mut Packer,
) -> Result<Vec<u16>> {
    grammar.pack(packer)?;
    let pronunciations = spoken.pronunciations(grammar.words.iter().zip(0..));
    packer.add_bytes(COMPONENT, LEXICON, pack_lexicon::pack(&pronunciations, grammar.words.len())?);
    let file = packer.clone().finish()?;
    let packed = grammar::Grammar::new(&file.model())?;
    let lexicon = Lexicon::new(file.model().component(COMPONENT)?.slice(LEXICON)?)?;
    packer.add(COMPONENT, LOOKAHEAD, &lookahead(&packed, &lexicon)?[..]);
    let states = (0..packed.sentences.states() as u32).map(|state| packed.sentences.arcs(state));
    let neighbours = pack_phones::neighbours(&acoustic.phones, &lexicon, states);
    let needs = if grammar.lists > 0 { Needs::Anything } else { Needs::Neighbours(&neighbours) };
    let phones =
        pack_phones::pack(acoustic, &pronunciations, &vec![0.0; grammar.words.len()], needs, others)?;
    packer.add_bytes(COMPONENT, PHONES, phones.section);
    if grammar.lists > 0 {
        packer.add_bytes(COMPONENT, PHONE_NAMES, acoustic.phones.names.pack()?);
    }
    Ok(phones.senones)
}

/// Where each state's list of pronunciations starts, and then those lists.
fn lookahead(grammar: &grammar::Grammar, lexicon: &Lexicon) -> Result<Vec<u32>> {
    let (mut starts, mut entries) = (vec![0], Vec::new());
    for state in 0..grammar.sentences.states() as u32 {
        let first = entries.len();
        for arc in grammar.sentences.arcs(state).iter().filter(|arc| arc.label < FIRST_LIST) {
            let cost = (Fixed::ZERO.minus(arc.score).to_f32() * LOOKAHEAD_PER_NAT as f32) as u32;
            entries.extend(lexicon.pronunciations(arc.label).map(|way| entry(way, cost.min(MAX_COST))));
        }
        entries[first..].sort_unstable();
        starts.push(entries.len() as u32);
        ensure!(
            entries.len() <= 4 * MAX_ARCS,
            "the grammar expands past the limit of {} pronunciations",
            4 * MAX_ARCS
        );
    }
    Ok([starts, entries].concat())
}

fn pack_dictionary(dictionary: &Dictionary, packer: &mut Packer) -> Result<()> {
    let mut words = Words::default();
    let entries = dictionary.entries.iter();
    let mut all: Vec<Pronunciation> =
        entries.map(|entry| (&entry.phones[..], words.add(&entry.word.to_ascii_lowercase()))).collect();
    all.sort_unstable();
    all.dedup();
    packer.add_bytes(COMPONENT, DICTIONARY_WORDS, words.pack()?);
    packer.add_bytes(COMPONENT, DICTIONARY, pack_lexicon::pack(&all, words.len())?);
    Ok(())
}

/// A model that lacks only its mixtures.
struct Sounds<'a> {
    gaussians: &'a Gaussians,
    senones: &'a [u16],
    base: Packer,
}

impl Sounds<'_> {
    /// Gives up narrow-band audio first, unless that is to be kept, and then merges Gaussians.
    fn fit(&self, narrow_band: Option<&NarrowBand>, options: SizeOptions) -> Result<ImportedCommands> {
        let (whole, budget) = (self.gaussians.size, options.max_size.unwrap_or(usize::MAX));
        let kept = narrow_band.filter(|_| options.keep_narrow_band);
        let sizes = (1..whole)
            .rev()
            .filter(|size| if whole > BLOCK { size % BLOCK == 0 } else { size.is_power_of_two() });
        let mut smallest = 0;
        for (size, narrow) in
            [(whole, narrow_band), (whole, kept)].into_iter().chain(sizes.map(|size| (size, kept)))
        {
            // The bytes depend only on the shape, so nothing is merged until a size is known to fit.
            let packer = if size == whole {
                self.pack(self.gaussians, narrow)
            } else {
                self.pack(&self.gaussians.blank(size), narrow)
            }?;
            smallest = packer.size();
            if smallest <= budget {
                let packer = if size == whole {
                    packer
                } else {
                    self.pack(&reduce(self.gaussians, self.senones, size), narrow)?
                };
                let lost_narrow_band = narrow_band.is_some() && narrow.is_none();
                return Ok(ImportedCommands { file: packer.finish()?, gaussians: size, lost_narrow_band });
            }
        }
        bail!("a size of {budget} bytes is too small; the smallest that works is {smallest} bytes")
    }

    fn pack(&self, gaussians: &Gaussians, narrow_band: Option<&NarrowBand>) -> Result<Packer> {
        let mut packer = self.base.clone();
        packer.add_bytes(COMPONENT, MIXTURES, pack_mixtures::pack(gaussians, self.senones)?);
        if gaussians.size < self.gaussians.size {
            packer.add_bytes(COMPONENT, FRUGAL, Vec::new());
        }
        if let Some(narrow_band) = narrow_band {
            let section = pack_mixtures::pack_without_weights(&narrow_band.adapt(gaussians), self.senones)?;
            packer.add_bytes(COMPONENT, NARROW_MIXTURES, section);
            packer.add_bytes(COMPONENT, NARROW_FRONT_END, narrow_band.front_end.pack()?);
        }
        Ok(packer)
    }
}
