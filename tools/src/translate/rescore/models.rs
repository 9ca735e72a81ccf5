//! The models that a rescorer learns from a corpus.

use anyhow::{Result, ensure};
use dunnock_core::text::Rules;
use dunnock_core::translate::TEXT_COMPONENT;
use dunnock_core::translate::rescore::layout::{self, COMPONENT, EDGE, Entry, Header, UNKNOWN};
use dunnock_core::translate::rescore::{Reading, for_each_word};
use dunnock_core::{Fixed, Model, Score};
use hashbrown::HashSet;

use super::{Draft, network};
use crate::align::{self, AlignOptions, Aligner};
use crate::io::{Lines, progress_bar};
use crate::lm::{Corpus, Ngrams, PackOptions, TrainOptions};
use crate::sentences::Sentences;
use crate::sort::group_by_key;
use crate::translate::ParallelText;
use crate::translate::corpus::usable_lines;
use crate::words::Words;

/// The spellings of the ids before the words. No word has a space.
const RESERVED: [&str; EDGE as usize + 1] = [" unknown", " edge"];
const MAX_VOCABULARY: usize = u16::MAX as usize;
/// The networks know words seen at least twice, up to so many.
const NETWORK_WORDS: usize = 16_384;
/// Two words get an entry if one is at least this probable given the other.
const LEAST_PROBABILITY: f32 = 0.004;
const BACKWARD_ORDER: usize = 4;

impl Draft {
    /// Learns Model 1, the networks and the backward n-gram model.
    pub fn learn(&mut self, corpus: &ParallelText) -> Result<()> {
        let rules_file = self.packer.clone().finish()?;
        let (source, target) = (
            sentences(&rules_file.model(), &corpus.source)?,
            sentences(&rules_file.model(), &corpus.target)?,
        );
        let (lines, counts) = usable_lines(&source, &target);
        ensure!(counts.kept > 0, "there is nothing to train on: {counts}");
        let sides = [source, target].map(|side| side.rewrite(lines.iter().copied(), |id| [id]));
        let words = sides.each_ref().map(vocabulary);
        let known = [0, 1].map(|side| {
            let repeated = sides[side].counts().iter().filter(|&&count| count > 1).count();
            (RESERVED.len() + repeated).min(NETWORK_WORDS).min(words[side].len())
        });
        let length_ratio = Fixed::from_f32(sides[1].ids.len() as f32 / sides[0].ids.len() as f32);
        let header = Header { length_ratio, network_words: known.map(|words| words as u32) };
        self.packer.add(COMPONENT, layout::HEADER, &header);
        for (side, words) in words.iter().enumerate() {
            self.packer.add_bytes(COMPONENT, layout::WORDS[side], words.pack()?);
        }
        self.add_lexicon(&sides, &words);
        self.add_networks(&sides, &words, &header);
        backward_lm(&sides[1], &words[1])?.pack(&mut self.packer, layout::BACKWARD_LM, COMPACT)
    }

    fn add_lexicon(&mut self, sides: &[Sentences; 2], words: &[Words; 2]) {
        let options = AlignOptions { model: align::Model::One, ..AlignOptions::default() };
        let aligner = Aligner::train(&sides[0], &sides[1], options);
        let entry = |(pair, [of_target, of_source]): ([&str; 2], [f32; 2])| {
            let probabilities = [of_source, of_target].map(|probability| (probability * 65_536.0) as u16);
            let wanted = of_source.max(of_target) >= LEAST_PROBABILITY;
            let source = wanted.then(|| words[0].id(pair[0]))?? as u16;
            Some((words[1].id(pair[1])?, source, probabilities))
        };
        let mut entries: Vec<_> = aligner.lexicon.entries().filter_map(entry).collect();
        entries.sort_unstable();
        let (rows, entries) =
            group_by_key(words[1].len(), || entries.iter().copied(), |entry| entry.0 as usize);
        let entries: Vec<Entry> =
            entries.into_iter().map(|(_, source, probabilities)| Entry { source, probabilities }).collect();
        self.packer.add(COMPONENT, layout::ROWS, &rows[..]);
        self.packer.add(COMPONENT, layout::ENTRIES, &entries[..]);
    }

    fn add_networks(&mut self, sides: &[Sentences; 2], words: &[Words; 2], header: &Header) {
        let ids = [0, 1].map(|side| {
            let id = |&id: &u32| words[side].id(sides[side].words.word(id)).map_or(UNKNOWN, |id| id as u16);
            sides[side].ids.iter().map(id).collect::<Vec<u16>>()
        });
        let effort = network::effort(ids[1].len() + sides[1].len());
        let progress = progress_bar("training networks", Some(2 * effort as u64));
        let train = |backward: bool| {
            let reading = |side: usize, pair: usize| Reading {
                words: &ids[side][sides[side].range(pair)],
                known: header.network_words[side],
                backward,
            };
            let pairs = (0..sides[0].len()).map(|pair| [reading(0, pair), reading(1, pair)]);
            network::train(pairs.collect(), header.length_ratio, &progress)
        };
        let networks: [_; 2] = rayon::join(|| train(false), || train(true)).into();
        layout::NETWORKS
            .into_iter()
            .zip(networks)
            .for_each(|(tag, network)| self.packer.add(COMPONENT, tag, &network[..]));
        layout::WINDOW_NETWORKS.into_iter().for_each(|tag| self.packer.add_bytes(COMPONENT, tag, Vec::new()));
        self.packer.require_version(2);
    }
}

pub(super) const COMPACT: PackOptions = PackOptions { exact: false, successors: false };

fn sentences(model: &Model, lines: &Lines) -> Result<Sentences> {
    let rules = model.component(TEXT_COMPONENT).ok().map(Rules::new).transpose()?;
    let mut sentences = Sentences::default();
    for line in lines.iter() {
        for_each_word(rules.as_ref(), line, &mut |word| sentences.push_word(word));
        sentences.end_sentence();
    }
    Ok(sentences)
}

fn vocabulary(side: &Sentences) -> Words {
    RESERVED
        .into_iter()
        .chain(side.words.iter().filter(|word| !word.is_empty()))
        .take(MAX_VOCABULARY)
        .collect()
}

fn backward_lm(target: &Sentences, words: &Words) -> Result<Ngrams> {
    let (mut corpus, mut seen) = (Corpus::default(), HashSet::new());
    let spelling = |&id: &u32| words.word(words.id(target.words.word(id)).unwrap_or(UNKNOWN.into()));
    for sentence in (0..target.len()).map(|index| target.get(index)).filter(|&sentence| seen.insert(sentence))
    {
        corpus.add(sentence.iter().rev().map(spelling))?;
    }
    Ngrams::train(corpus, &TrainOptions { order: BACKWARD_ORDER, ..TrainOptions::default() })
}
