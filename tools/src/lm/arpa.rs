//! The ARPA text format.

use std::f32::consts::LN_10;
use std::io::{BufWriter, IntoInnerError, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use dunnock_core::lm::{END, MARKERS, MAX_ORDER};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::{Ngrams, NgramsBuilder};
use crate::io::{TextReader, compose_accents, progress_bar, write_atomically};
use crate::words::Words;

/// The most n-grams of one order.
pub const MAX_NGRAMS: usize = 2_000_000_000;
/// Values are kept within this, in log10, which leaves the conventional -99 as it is.
const LIMIT: f32 = 100.0;
/// Some tools' rounding gives a certain word a log10 probability a little above zero.
const ROUNDING: f32 = 0.001;

/// Reads an ARPA file, gzipped or not.
pub fn read_file(path: &Path) -> Result<Ngrams> {
    read(TextReader::open(path)?)
}

/// Respells words as text is read, unless the model has that spelling too. Ids stay the same.
fn with_composed_accents(words: &Words) -> Words {
    let mut respelled = Words::default();
    for word in words.iter() {
        let composed = compose_accents(word);
        let is_free = composed != word && words.id(&composed).or(respelled.id(&composed)).is_none();
        respelled.add(if is_free { &composed } else { word });
    }
    respelled
}

/// Reads a model. An error names the line and the cause.
pub fn read(reader: TextReader) -> Result<Ngrams> {
    let mut reader = reader.verbatim();
    let counts = read_header(&mut reader)?;
    let mut parser = Parser::new(&counts);
    let progress = progress_bar("reading n-grams", Some(counts.iter().sum::<usize>() as u64));
    loop {
        let line = reader.line().trim_ascii();
        let finished = parser.take(line, reader.line_number()).map_err(|cause| reader.error(cause))?;
        if finished {
            break;
        }
        if reader.line_number().is_multiple_of(1 << 16) {
            progress.set_position(reader.line_number() as u64);
        }
        if !reader.advance()? {
            return Err(reader.error(format_args!("the file ends before \\end\\: {}", parser.shortfall())));
        }
    }
    let Parser { mut builder, runs, .. } = parser;
    builder.words = with_composed_accents(&builder.words);
    builder.finish().map_err(|duplicate| {
        let run = runs.iter().rfind(|run| (run.length, run.index) <= (duplicate.length, duplicate.index));
        reader.error_at(run.map_or(0, |run| run.line + duplicate.index - run.index), duplicate)
    })
}

/// Reads the counts, and leaves the reader on the line after them.
fn read_header(reader: &mut TextReader) -> Result<Vec<usize>> {
    loop {
        match reader.next_line()?.map(str::trim) {
            None => return Err(reader.error("not an ARPA file: there is no \\data\\ line")),
            Some(line) if line.eq_ignore_ascii_case("\\data\\") => break,
            Some(line) if line.starts_with("iARPA") || line.starts_with("qARPA") => {
                return Err(
                    reader.error("this is IRSTLM's own format; convert it with compile-lm --text=yes")
                );
            }
            Some(_) => {}
        }
    }
    let mut counts = Vec::new();
    while reader.advance()? {
        match reader.line().trim() {
            "" => {}
            line if line.starts_with('\\') && !counts.is_empty() => return Ok(counts),
            line => counts.push(parse_count(line, counts.len() + 1).map_err(|cause| reader.error(cause))?),
        }
    }
    Err(reader.error("the file ends inside its header"))
}

fn parse_count(line: &str, order: usize) -> Result<usize> {
    let compact = line.split_whitespace().collect::<String>().to_ascii_lowercase();
    let count = compact.strip_prefix(&format!("ngram{order}=")).and_then(|count| count.parse::<u128>().ok());
    let count = count.with_context(|| format!("expected \"ngram {order}=COUNT\""))?;
    ensure!(order <= MAX_ORDER, "the order is past the limit of {MAX_ORDER}");
    ensure!(count <= MAX_NGRAMS as u128, "{count} n-grams of one order are past the limit of {MAX_NGRAMS}");
    Ok(count as usize)
}

/// N-grams on consecutive lines, so that one can be traced to its line later.
struct Run {
    length: usize,
    index: usize,
    line: usize,
}

struct Parser<'c> {
    builder: NgramsBuilder,
    /// The header's counts, which are checked but never trusted with memory.
    counts: &'c [usize],
    /// The section being read, and how many n-grams it has had.
    length: usize,
    seen: usize,
    runs: Vec<Run>,
    /// The previous n-gram, which in a sorted file shares most of its words with the next.
    ids: [u32; MAX_ORDER],
    /// Markers that the file spells in capitals, as Sphinx's tools do.
    capital_markers: [bool; MARKERS.len()],
    listed_markers: [bool; MARKERS.len()],
}

impl<'c> Parser<'c> {
    fn new(counts: &'c [usize]) -> Self {
        Self {
            builder: NgramsBuilder::new(counts.len()),
            counts,
            length: 0,
            seen: 0,
            runs: Vec::new(),
            ids: [0; MAX_ORDER],
            capital_markers: Default::default(),
            listed_markers: Default::default(),
        }
    }

    fn expected(&self) -> usize {
        self.length.checked_sub(1).map_or(0, |level| self.counts[level])
    }

    fn shortfall(&self) -> String {
        format!("the header promises {} {}-grams, and there are {}", self.expected(), self.length, self.seen)
    }

    /// Takes a line, and tells whether it was the last.
    fn take(&mut self, line: &str, number: usize) -> Result<bool> {
        if line.starts_with('\\') {
            return self.take_heading(line);
        }
        if !line.is_empty() {
            if self.runs.last().is_none_or(|run| run.line + self.seen != number + run.index || self.seen == 0)
            {
                self.runs.push(Run { length: self.length, index: self.seen, line: number });
            }
            self.take_ngram(line)?;
            self.seen += 1;
            ensure!(
                self.seen <= self.expected(),
                "there are more {}-grams than the header's {}",
                self.length,
                self.expected()
            );
        }
        Ok(false)
    }

    fn take_heading(&mut self, line: &str) -> Result<bool> {
        ensure!(self.seen == self.expected(), self.shortfall());
        let line = line.to_ascii_lowercase();
        let number = line.strip_suffix("-grams:").and_then(|number| number[1..].parse().ok());
        let next = match number {
            _ if line == "\\end\\" => self.counts.len() + 1,
            Some(next) if next > self.length && next <= self.counts.len() => next,
            _ if self.length == self.counts.len() => bail!("expected \\end\\"),
            _ => bail!("expected \\{}-grams:", self.length + 1),
        };
        // An empty section may be left out.
        for skipped in self.length + 1..next {
            (self.length, self.seen) = (skipped, 0);
            ensure!(self.expected() == 0, self.shortfall());
        }
        ensure!(self.counts[0] > 0, "the model has no unigrams");
        (self.length, self.seen) = (next, 0);
        Ok(next > self.counts.len())
    }

    fn take_ngram(&mut self, line: &str) -> Result<()> {
        let mut fields = line.split_ascii_whitespace();
        let probability = parse_value(fields.next().unwrap_or_default(), "probability")?;
        ensure!(probability <= ROUNDING, "the log probability {probability} is above zero");
        for position in 0..self.length {
            let word = fields.next().with_context(|| format!("expected {} words", self.length))?;
            self.ids[position] =
                if self.length == 1 { self.add_word(word) } else { self.find_word(word, position)? };
        }
        let backoff = fields.next().map_or(Ok(0.0), |field| parse_value(field, "back-off weight"))?;
        ensure!(fields.next().is_none(), "too many fields for a {}-gram", self.length);
        self.builder.add(&self.ids[..self.length], probability.min(0.0) * LN_10, backoff * LN_10);
        Ok(())
    }

    fn add_word(&mut self, word: &str) -> u32 {
        if let Some(id) = MARKERS.iter().position(|marker| marker.eq_ignore_ascii_case(word)) {
            let capital = word != MARKERS[id];
            // In a file with both spellings, the second is an ordinary word.
            if !self.listed_markers[id] || !(capital || self.capital_markers[id]) {
                (self.listed_markers[id], self.capital_markers[id]) = (true, capital);
                return id as u32;
            }
        }
        self.builder.words.add(word)
    }

    #[inline]
    fn find_word(&self, word: &str, position: usize) -> Result<u32> {
        let (words, previous) = (&self.builder.words, self.ids[position]);
        if words.word(previous) == word {
            return Ok(previous);
        }
        let marker = || {
            (0..MARKERS.len()).find(|&id| self.capital_markers[id] && MARKERS[id].eq_ignore_ascii_case(word))
        };
        let id = words.id(word).or_else(|| marker().map(|id| id as u32));
        id.ok_or_else(|| anyhow!("the word {word:?} is not among the 1-grams, or the line has too few words"))
    }
}

#[inline]
fn parse_value(field: &str, name: &str) -> Result<f32> {
    match fast_float2::parse::<f32, _>(field) {
        Ok(value) if !value.is_nan() => Ok(value.clamp(-LIMIT, LIMIT)),
        _ => bail!("expected a {name}, found {field:?}"),
    }
}

/// Writes a model to a file, atomically, and gzipped if its name ends in `.gz`.
pub fn write_file(ngrams: &Ngrams, path: &Path) -> Result<()> {
    write_atomically(path, |file| {
        if path.extension().is_none_or(|extension| extension != "gz") {
            return write(ngrams, file);
        }
        let mut gzip = BufWriter::new(GzEncoder::new(file, Compression::fast()));
        write(ngrams, &mut gzip)?;
        gzip.into_inner().map_err(IntoInnerError::into_error)?.try_finish().map_err(Into::into)
    })
}

/// Writes a model, sorted, with the shortest numbers that read back as the same `f32`.
pub fn write(ngrams: &Ngrams, output: &mut dyn Write) -> Result<()> {
    let progress = progress_bar("writing n-grams", Some(ngrams.count() as u64));
    let omitted = |ids: &[u32]| !ngrams.scores_end && matches!(ids, [END]);
    writeln!(output, "\\data\\")?;
    for (order, length) in ngrams.orders.iter().zip(1..) {
        writeln!(output, "ngram {length}={}", order.len() - usize::from(length == 1 && omitted(&[END])))?;
    }
    let (mut line, mut number) = (Vec::new(), zmij::Buffer::new());
    for (order, length) in ngrams.orders.iter().zip(1..) {
        writeln!(output, "\n\\{length}-grams:")?;
        ngrams.for_each(length, |ids, index| {
            line.clear();
            line.extend_from_slice(number.format(order.probabilities[index] / LN_10).as_bytes());
            for (position, &id) in ids.iter().enumerate() {
                line.push(if position == 0 { b'\t' } else { b' ' });
                line.extend_from_slice(ngrams.words.word(id).as_bytes());
            }
            if let Some(backoff) = order.backoffs.get(index) {
                line.push(b'\t');
                line.extend_from_slice(number.format(backoff / LN_10).as_bytes());
            }
            line.push(b'\n');
            if omitted(ids) { Ok(()) } else { output.write_all(&line) }
        })?;
        progress.inc(order.len() as u64);
    }
    Ok(writeln!(output, "\n\\end\\")?)
}
