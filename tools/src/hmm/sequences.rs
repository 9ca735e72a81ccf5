//! Sequences of observations, as files hold them.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use dunnock_core::hmm::{Hmm, LogScore, Observations};

use super::NpyRows;

/// The observations of one sequence.
#[derive(Clone)]
pub enum Sequence {
    /// A symbol for each step.
    Symbols(Vec<u32>),
    /// The length of a row, and a row for each step: a vector, or the score of each state.
    Rows(usize, Vec<f32>),
}

impl Sequence {
    /// Reads a line in the form that `hmm` observes: words, or JSON rows.
    pub fn parse<S: LogScore>(hmm: &Hmm<S>, line: &str) -> Result<Self> {
        let Some(symbols) = hmm.symbols() else { return parse_rows(line) };
        let id = |word| symbols.id(word).with_context(|| format!("the model has no symbol `{word}`"));
        line.split_ascii_whitespace().map(id).collect::<Result<_>>().map(Self::Symbols)
    }

    /// The number of steps.
    pub fn steps(&self) -> usize {
        match self {
            Self::Symbols(symbols) => symbols.len(),
            Self::Rows(width, values) => values.len() / width,
        }
    }

    /// Each row; none for symbols.
    pub fn rows(&self) -> std::slice::Chunks<'_, f32> {
        if let Self::Rows(width, values) = self { values.chunks(*width) } else { [].chunks(1) }
    }

    /// The sequence as `hmm` takes it.
    pub fn observations<S: LogScore>(&self, hmm: &Hmm<S>) -> Result<Observations<'_>> {
        let (width, values) = match self {
            Self::Symbols(symbols) => return Ok(Observations::Symbols(symbols)),
            Self::Rows(width, values) => (*width, &values[..]),
        };
        let expected = hmm.dimensions().unwrap_or(hmm.states());
        ensure!(
            width == expected || values.is_empty(),
            "a step has {width} values, and the model takes {expected}"
        );
        Ok(if hmm.dimensions().is_some() {
            Observations::Vectors(values)
        } else {
            Observations::Scores(values)
        })
    }
}

/// Reads a JSON array with a row of numbers for each step, or with one number for each. `null` and Python's
/// `-Infinity` are the score of an impossible state.
pub fn parse_rows(line: &str) -> Result<Sequence> {
    const FORM: &str = "expected a whole sequence on the line, such as [[0.1, 2], [0.3, 4]]";
    if line.trim_ascii().is_empty() {
        return Ok(Sequence::Rows(1, Vec::new()));
    }
    ensure!(!line.contains("NaN"), dunnock_core::Error::NotFinite);
    let line = line.replace("-Infinity", "null").replace('\u{a0}', " ");
    let rows: Vec<Vec<Option<f32>>> = if line.matches('[').nth(1).is_some() {
        serde_json::from_str(&line).context(FORM)?
    } else {
        serde_json::from_str::<Vec<_>>(&line).context(FORM)?.into_iter().map(|value| vec![value]).collect()
    };
    let width = rows.first().map_or(1, Vec::len);
    if let Some(step) = rows.iter().position(|row| row.len() != width || row.is_empty()) {
        bail!("step {} has {} values, and the first has {width}", step + 1, rows[step].len());
    }
    Ok(Sequence::Rows(width, rows.iter().flatten().map(|value| value.unwrap_or(f32::NEG_INFINITY)).collect()))
}

/// Reads one sequence from a NumPy array of floats, with a row for each step.
pub fn read_npy(path: &Path) -> Result<Sequence> {
    let read = || -> Result<Sequence> {
        let (mut file, mut values) = (NpyRows::open(path)?, Vec::new());
        while let Some(block) = file.next_block()? {
            values.extend(block);
        }
        Ok(Sequence::Rows(file.width, values))
    };
    read().with_context(|| path.display().to_string())
}

/// Refuses a workspace for one sequence that is past the limit.
pub fn checked_size(bytes: usize) -> Result<usize> {
    const MAX_BYTES: u64 = 8 << 30;
    ensure!(
        bytes as u64 <= MAX_BYTES,
        "the sequence needs {bytes} bytes of workspace, past the limit of 8 GiB"
    );
    Ok(bytes)
}
