//! Moses's text tables of phrases and of reordering scores.

use std::hash::BuildHasher;

use anyhow::{Result, bail, ensure};
use dunnock_core::translate::{MAX_PIECE_WORDS, MAX_TARGET_WORDS};
use hashbrown::{DefaultHashBuilder, HashTable};

use super::Ini;
use crate::io::{TextReader, progress_bar};
use crate::translate::PhraseTable;

/// Moses raises lower scores to this.
const LOWEST_SCORE: f32 = -100.0;

/// Calls `take` with each line that is not blank, and gives its errors the file and line.
fn for_each_line(
    mut reader: TextReader,
    stage: &str,
    mut take: impl FnMut(&str) -> Result<()>,
) -> Result<()> {
    let progress = progress_bar(stage, None);
    while reader.advance()? {
        if !reader.line().trim_ascii().is_empty() {
            take(reader.line()).map_err(|cause| reader.error(cause))?;
        }
        if reader.line_number().is_multiple_of(1 << 14) {
            progress.set_position(reader.line_number() as u64);
        }
    }
    Ok(())
}

fn parse_scores(field: &str, expected: usize, scores: &mut Vec<f32>) -> Result<()> {
    scores.clear();
    for word in field.split_ascii_whitespace() {
        match fast_float2::parse::<f32, _>(word) {
            Ok(value) if value >= 0.0 && value.is_finite() => {
                scores.push(libm::logf(value).max(LOWEST_SCORE))
            }
            _ => bail!("expected a probability, found {word:?}"),
        }
    }
    ensure!(scores.len() == expected, "expected {expected} scores, found {}", scores.len());
    Ok(())
}

pub fn read_phrases(reader: TextReader, ini: &Ini) -> Result<PhraseTable> {
    let name = reader.name().to_owned();
    let mut table = PhraseTable::new(ini.table_width + ini.reordering_width);
    let (mut source, mut target, mut scores) = (Vec::new(), Vec::new(), Vec::new());
    for_each_line(reader, "reading phrases", |line| {
        let mut fields = line.split("|||");
        let (Some(source_text), Some(target_text), Some(values)) =
            (fields.next(), fields.next(), fields.next())
        else {
            bail!("expected SOURCE ||| TARGET ||| SCORES");
        };
        parse_scores(values, ini.table_width, &mut scores)?;
        ensure!(!source_text.contains("[X][X]"), "hierarchical rules are not supported");
        source.clear();
        source.extend(source_text.split_ascii_whitespace().map(|word| table.source_words.add(word)));
        target.clear();
        target.extend(target_text.split_ascii_whitespace().map(|word| table.target_words.add(word)));
        ensure!(!source.is_empty(), "the source phrase is empty");
        ensure!(
            target.len() <= MAX_TARGET_WORDS,
            "the target phrase is past the limit of {MAX_TARGET_WORDS} words"
        );
        // Moses never looks up a longer one.
        if source.len() <= ini.longest_source.min(MAX_PIECE_WORDS) {
            let count = fields.nth(1).and_then(|counts| counts.split_ascii_whitespace().nth(2)?.parse().ok());
            table.push(
                &source,
                &target,
                &scores,
                count.filter(|count: &f32| count.is_finite()).unwrap_or(1.0),
            );
        }
        Ok(())
    })?;
    ensure!(!table.is_empty(), "{name}: there are no phrase pairs");
    Ok(table)
}

/// Fills in the reordering scores of the pairs that are listed. The others keep zero, as in Moses.
pub fn read_reordering(
    reader: TextReader,
    table: &mut PhraseTable,
    ini: &Ini,
    by_target: bool,
) -> Result<()> {
    fn key(table: &PhraseTable, pair: u32, by_target: bool) -> (&[u32], &[u32]) {
        (table.source(pair as usize), if by_target { table.target(pair as usize) } else { &[] })
    }
    let (hasher, mut index) = (DefaultHashBuilder::default(), HashTable::with_capacity(table.len()));
    let hash = |&pair: &u32| hasher.hash_one(key(table, pair, by_target));
    (0..table.len() as u32).for_each(|pair| _ = index.insert_unique(hash(&pair), pair, hash));
    let (mut source, mut target, mut scores) = (Vec::new(), Vec::new(), Vec::new());
    let (name, mut matched) = (reader.name().to_owned(), false);
    for_each_line(reader, "reading reordering", |line| {
        let mut fields = line.split("|||");
        let (source_text, target_text) = (fields.next(), if by_target { fields.next() } else { Some("") });
        let (Some(source_text), Some(target_text), Some(values)) = (source_text, target_text, fields.next())
        else {
            bail!("expected SOURCE |||{} SCORES", if by_target { " TARGET |||" } else { "" });
        };
        parse_scores(values, ini.reordering_width, &mut scores)?;
        source.clear();
        source.extend(
            source_text.split_ascii_whitespace().map(|word| table.source_words.id(word).unwrap_or(u32::MAX)),
        );
        target.clear();
        target.extend(
            target_text.split_ascii_whitespace().map(|word| table.target_words.id(word).unwrap_or(u32::MAX)),
        );
        let wanted = (&source[..], &target[..]);
        for &pair in index.iter_hash(hasher.hash_one(wanted)) {
            if key(table, pair, by_target) == wanted {
                table.values_mut(pair as usize)[ini.table_width..].copy_from_slice(&scores);
                matched = true;
            }
        }
        Ok(())
    })?;
    ensure!(matched, "{name}: no line is for a pair of the phrase table");
    Ok(())
}
