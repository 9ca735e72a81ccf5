//! N-best lists to rescore, from a translator or from files.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use dunnock_core::score::Total;
use dunnock_core::translate::rescore::MAX_SCORES;
use dunnock_core::{Fixed, Model};

use crate::io::{Lines, TextReader};
use crate::translate::nbest::{map_lists, unescape};

/// A translation in a list.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    /// Its text.
    pub text: String,
    /// The score that the translator gave it.
    pub decoder_score: Total,
    /// The caller's own scores.
    pub scores: Vec<f32>,
}

/// Source sentences, each with at least one translation.
pub struct Lists {
    /// The sentences.
    pub sources: Lines,
    /// The translations of each.
    pub lists: Vec<Vec<Entry>>,
}

impl Lists {
    /// Translates `sources` into lists of up to `count`.
    pub fn translate(model: &Model, sources: Lines, count: usize) -> Result<Self> {
        let lists = map_lists(model, &sources, count, |_, list| {
            let entries = list.into_iter().map(|found| Entry {
                text: found.text,
                decoder_score: found.summary.score,
                scores: Vec::new(),
            });
            entries.collect()
        })?;
        Ok(Self { sources, lists })
    }

    /// Reads sentences, and their lists in Moses's format. `scores` has a line of numbers for each entry.
    pub fn read(sources: &Path, nbest: &Path, scores: Option<&Path>) -> Result<Self> {
        let (lines, mut reader, mut lists) =
            (Lines::read(sources)?, TextReader::open(nbest)?, Vec::<Vec<Entry>>::new());
        let (mut scores, name) = (scores.map(Scores::open).transpose()?, sources.display());
        while let Some((sentence, mut entry)) = next_entry(&mut reader, &mut lists)? {
            ensure!(
                sentence < lines.len(),
                reader.error(format!("sentence {sentence} is past the {} lines of {name}", lines.len()))
            );
            entry.scores =
                scores.as_mut().map(|scores| scores.next(&reader)).transpose()?.unwrap_or_default();
            lists[sentence].push(entry);
        }
        if let Some(Scores { reader: scores, .. }) = &mut scores {
            ensure!(
                !next_filled(scores)?,
                scores.error(format!("{} has no entry for this line", reader.name()))
            );
        }
        let rest_is_blank = lines.iter().skip(lists.len()).all(|line| line.trim().is_empty());
        ensure!(
            rest_is_blank,
            "{name}:{}: {} has no translation of this line",
            lists.len() + 1,
            reader.name()
        );
        let width = scores.and_then(|scores| scores.width).unwrap_or(0);
        lists.resize(lines.len(), vec![Entry { scores: vec![0.0; width], ..Entry::default() }]);
        Ok(Self { sources: lines, lists })
    }

    /// How many scores of the caller's each entry has.
    pub fn score_count(&self) -> usize {
        self.lists.iter().flatten().next().map_or(0, |entry| entry.scores.len())
    }
}

/// Reads lists in Moses's format, with no sentences to check them against.
pub fn read_lists(path: &Path) -> Result<Vec<Vec<Entry>>> {
    let (mut reader, mut lists) = (TextReader::open(path)?, Vec::new());
    while let Some((sentence, entry)) = next_entry(&mut reader, &mut lists)? {
        lists[sentence].push(entry);
    }
    Ok(lists)
}

/// The next entry and the number of its sentence, whose list is then the last of `lists`.
fn next_entry(reader: &mut TextReader, lists: &mut Vec<Vec<Entry>>) -> Result<Option<(usize, Entry)>> {
    if !next_filled(reader)? {
        return Ok(None);
    }
    let (sentence, entry) = parse_entry(reader.line())
        .ok_or_else(|| reader.error("expected LINE ||| TEXT ||| FEATURES ||| SCORE, with a finite score"))?;
    if sentence == lists.len() {
        lists.push(Vec::new());
    }
    ensure!(
        Some(sentence) == lists.len().checked_sub(1),
        reader.error(format!("expected sentence {}, counting from 0, but found {sentence}", lists.len()))
    );
    Ok(Some((sentence, entry)))
}

/// Moves to the next line that is not blank, if there is one.
fn next_filled(reader: &mut TextReader) -> Result<bool> {
    while reader.advance()? {
        if !reader.line().trim().is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether a line has the form of an entry.
pub fn is_entry(line: &str) -> bool {
    parse_entry(line).is_some()
}

fn parse_entry(line: &str) -> Option<(usize, Entry)> {
    let [sentence, text, _, score, ..] = line.split("|||").map(str::trim).collect::<Vec<_>>()[..] else {
        return None;
    };
    let score = score.parse::<f64>().ok().filter(|score| score.is_finite())?;
    let decoder_score = Total((score * f64::from(Fixed::ONE.0)).round() as i64);
    Some((sentence.parse().ok()?, Entry { text: unescape(text), decoder_score, scores: Vec::new() }))
}

struct Scores {
    reader: TextReader,
    width: Option<usize>,
}

impl Scores {
    fn open(path: &Path) -> Result<Self> {
        Ok(Self { reader: TextReader::open(path)?, width: None })
    }

    /// The scores of the entry that `list` has just read.
    fn next(&mut self, list: &TextReader) -> Result<Vec<f32>> {
        ensure!(
            next_filled(&mut self.reader)?,
            list.error(format!("{} has no line for this entry", self.reader.name()))
        );
        let number = |field: &str| {
            let number = field.parse::<f32>().ok().filter(|number| number.abs() < 32_768.0);
            number.ok_or_else(|| anyhow!("expected a number between -32768 and 32768, found {field:?}"))
        };
        let scores: Result<Vec<f32>> = self.reader.line().split_whitespace().map(number).collect();
        let scores = scores.map_err(|cause| self.reader.error(cause))?;
        let width = *self.width.get_or_insert(scores.len());
        ensure!(width <= MAX_SCORES, self.reader.error(format!("there are more than {MAX_SCORES} scores")));
        ensure!(
            scores.len() == width,
            self.reader.error(format!("expected {width} scores, as on the first line"))
        );
        Ok(scores)
    }
}
