//! Parallel text, from files to the sentences that training uses.

use std::fmt;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use dunnock_core::text::layout::SPLITS_COMPOUNDS;

use crate::io::{Lines, TextReader, tab_fields};
use crate::sentences::Sentences;
use crate::text::{LearnedRules, source_sentences, split_compounds, target_sentences};

/// A pair with more tokens than this on a side is dropped.
pub const MAX_SENTENCE_WORDS: usize = 100;
/// So is one with a side this many times as long as the other, beyond a few words.
const MAX_RATIO: usize = 3;

/// Lines and their translations.
#[derive(Clone, Default)]
pub struct ParallelText {
    /// The lines.
    pub source: Lines,
    /// One translation of each.
    pub target: Lines,
}

impl ParallelText {
    /// Reads two files that are parallel by line, or one of tab-separated pairs.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self> {
        if let [table] = paths {
            return Self::read_table(TextReader::open(table.as_ref())?);
        }
        match <[Lines; 2]>::try_from(Lines::read_parallel(paths)?) {
            Ok([source, target]) => Ok(Self { source, target }),
            Err(_) => bail!("give two parallel files, or one with tabs"),
        }
    }

    /// Reads `source, target` with an optional credit after them, or Tatoeba's `id, source, id, target`.
    pub fn read_table(mut reader: TextReader) -> Result<Self> {
        let (mut text, is_id) = (Self::default(), |field: &str| field.trim().parse::<u64>().is_ok());
        while let Some(line) = reader.next_line()? {
            match &tab_fields(line)[..] {
                _ if line.trim().is_empty() => {}
                [first, source, second, target, ..] if is_id(first) && is_id(second) => {
                    text.push(source, target)
                }
                [source, target] | [source, target, _]
                    if !is_id(source) || is_id(target) || line.matches('\t').count() == 1 =>
                {
                    text.push(source, target)
                }
                _ => {
                    return Err(reader.error(
                        "expected SOURCE, tab, TARGET, or Tatoeba's four columns; or give two files",
                    ));
                }
            }
        }
        for (name, side) in [("source", &text.source), ("target", &text.target)] {
            let empty = side.iter().filter(|field| field.trim().is_empty()).count();
            ensure!(
                empty * 10 <= side.len() * 9,
                "{}: the {name} column is empty on {empty} of {} lines",
                reader.name(),
                side.len()
            );
        }
        Ok(text)
    }

    /// Adds a pair.
    pub fn push(&mut self, source: &str, target: &str) {
        self.source.push(source);
        self.target.push(target);
    }

    /// The pairs on some lines.
    pub fn subset(&self, lines: impl Iterator<Item = usize>) -> Self {
        let mut subset = Self::default();
        lines.for_each(|line| subset.push(self.source.get(line), self.target.get(line)));
        subset
    }

    /// The same pairs the other way round.
    pub fn reversed(self) -> Self {
        Self { source: self.target, target: self.source }
    }
}

/// How many pairs were used, and why the others were not.
#[derive(Clone, Copy, Default, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct PairCounts {
    pub kept: usize,
    pub empty: usize,
    pub overlong: usize,
    pub mismatched: usize,
}

impl fmt::Display for PairCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kept, empty, overlong, mismatched } = self;
        write!(
            f,
            "{kept} sentence pairs; dropped {empty} empty, {overlong} overlong and {mismatched} mismatched"
        )
    }
}

/// A corpus cut into words.
pub(super) struct Prepared {
    pub source: Sentences,
    pub target: Sentences,
    /// The line that each pair came from.
    pub lines: Vec<usize>,
    /// Further text of the target language.
    pub monolingual: Sentences,
    pub rules: Option<LearnedRules>,
    pub counts: PairCounts,
}

impl Prepared {
    pub fn new(text: &ParallelText, monolingual: &Lines, tokenized: bool) -> Result<Self> {
        let (source, target) =
            rayon::join(|| read_source(text, tokenized), || read_target(text, monolingual, tokenized));
        let ((source, mut rules), target) = (source?, target?);
        let (lines, counts) = usable_lines(&source, &target);
        ensure!(counts.kept > 0, "there is nothing to train on: {counts}");
        let keep = |sentences: &Sentences| sentences.rewrite(lines.iter().copied(), |id| [id]);
        let (mut source, monolingual) =
            (keep(&source), target.rewrite(text.target.len()..target.len(), |id| [id]));
        if let Some(rules) = &mut rules
            && let Some(split) = split_compounds(&source)
        {
            rules.set_flag(SPLITS_COMPOUNDS, true);
            source = split;
        }
        Ok(Self { source, target: keep(&target), lines, monolingual, rules, counts })
    }
}

fn read_source(text: &ParallelText, tokenized: bool) -> Result<(Sentences, Option<LearnedRules>)> {
    if tokenized {
        return Ok((Sentences::split(text.source.iter()), None));
    }
    let rules = LearnedRules::new(&text.source, &text.target)?;
    Ok((rules.with(|rules| source_sentences(rules, &text.source))?, Some(rules)))
}

fn read_target(text: &ParallelText, monolingual: &Lines, tokenized: bool) -> Result<Sentences> {
    if tokenized {
        return Ok(Sentences::split(text.target.iter().chain(monolingual.iter())));
    }
    LearnedRules::new(&text.target, &Lines::default())?
        .with(|rules| target_sentences(rules, [&text.target, monolingual].into_iter()))
}

pub(super) fn usable_lines(source: &Sentences, target: &Sentences) -> (Vec<usize>, PairCounts) {
    let (mut lines, mut counts) = (Vec::new(), PairCounts::default());
    // A script that is cut into characters has more tokens throughout.
    let usual = (source.ids.len() as f64
        / (0..source.len()).map(|line| target.get(line).len()).sum::<usize>().max(1) as f64)
        .clamp(0.25, 4.0);
    for line in 0..source.len() {
        let (from, to) = (source.get(line).len(), target.get(line).len());
        let ratio = (from as f64 + 2.0) / (to as f64 * usual + 2.0);
        *match () {
            () if from.min(to) == 0 => &mut counts.empty,
            () if from.max(to) > MAX_SENTENCE_WORDS => &mut counts.overlong,
            () if ratio.max(1.0 / ratio) > MAX_RATIO as f64 => &mut counts.mismatched,
            () => {
                lines.push(line);
                &mut counts.kept
            }
        } += 1;
    }
    (lines, counts)
}
