//! The one reader of text files.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Error, Result, anyhow};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use unicode_normalization::UnicodeNormalization;

/// The longest line of any text file.
pub const MAX_LINE_BYTES: usize = 64 << 20;
/// Reads start small, so that a short file costs little, and double while they come back over half full.
const READ_BYTES: Range<usize> = (32 << 10)..(256 << 10);

/// Opens a file, or standard input for `-`, and undoes gzip.
pub fn open_bytes(path: &Path) -> Result<Box<dyn Read + Send>> {
    let source: Box<dyn Read + Send> = if path == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).with_context(|| display_name(path))?)
    };
    let mut source = BufReader::with_capacity(32 << 10, source);
    let gzipped = source.fill_buf().with_context(|| display_name(path))?.starts_with(&[0x1f, 0x8b]);
    Ok(if gzipped { Box::new(MultiGzDecoder::new(source)) } else { Box::new(source) })
}

fn display_name(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}

/// A whole text file, with `\n` after each line. Longer ones than `max_bytes` are refused.
pub fn read_text(path: &Path, max_bytes: usize) -> Result<String> {
    let mut reader = TextReader::open(path)?;
    let mut text = String::new();
    while let Some(line) = reader.next_line()? {
        text.extend([line, "\n"]);
        if text.len() > max_bytes {
            return Err(reader.error(format_args!("the file is longer than the limit of {max_bytes} bytes")));
        }
    }
    Ok(text)
}

/// Joins accents to their letters. Lines that have none apart stay as they are, because NFC would also respell
/// letters of other scripts, which the library takes as they were typed.
pub fn compose_accents(text: &str) -> Cow<'_, str> {
    // In UTF-8, these bytes start U+0300 to U+037F.
    let may_have_accent = |text: &str| memchr::memchr2(0xcc, 0xcd, text.as_bytes()).is_some();
    if !may_have_accent(text) {
        return text.into();
    }
    let compose =
        |line| if may_have_accent(line) { Cow::Owned(line.nfc().collect()) } else { Cow::Borrowed(line) };
    Cow::Owned(text.split_inclusive('\n').map(compose).collect())
}

/// What to add to a message about `line`, for a cause that cannot be seen.
pub fn unseen_cause(line: &str) -> &'static str {
    if line.contains('\u{a0}') {
        " (the line has a no-break space, which may be meant as a plain one)"
    } else {
        ""
    }
}

/// Reads lines of UTF-8, or of UTF-16 with a byte order mark, with any kind of line end, and composes accents.
pub struct TextReader {
    name: String,
    source: Box<dyn Read + Send>,
    /// Whole lines, of which those before `position` have been given out.
    block: String,
    position: usize,
    /// Bytes read after `block`.
    pending: Vec<u8>,
    read_bytes: usize,
    current: Range<usize>,
    line_number: usize,
    composes: bool,
}

impl TextReader {
    /// Opens a file, gzipped or not, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self::new(display_name(path), open_bytes(path)?))
    }

    /// Reads from `source`, and calls it `name` in errors.
    pub fn new(name: impl Into<String>, source: impl Read + Send + 'static) -> Self {
        let source = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
        Self {
            name: name.into(),
            source: Box::new(source),
            block: String::new(),
            position: 0,
            pending: Vec::new(),
            read_bytes: READ_BYTES.start,
            current: 0..0,
            line_number: 0,
            composes: true,
        }
    }

    /// Leaves accents as they are, for a file in which two spellings of a word must stay apart.
    pub fn verbatim(self) -> Self {
        Self { composes: false, ..self }
    }

    /// The file's name, for messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of the last line read, from 1.
    pub fn line_number(&self) -> usize {
        self.line_number
    }

    /// An error that names the file and the last line read.
    pub fn error(&self, cause: impl Display) -> Error {
        self.error_at(self.line_number.max(1), cause)
    }

    /// An error that names the file and a line.
    pub fn error_at(&self, line: usize, cause: impl Display) -> Error {
        let cause = format!("{cause:#}");
        let hint =
            unseen_cause(if line == self.line_number { self.line() } else { "" }).max(unseen_cause(&cause));
        anyhow!("{}:{line}: {cause}{hint}", self.name)
    }

    /// The next line, without its end.
    pub fn next_line(&mut self) -> Result<Option<&str>> {
        Ok(self.advance()?.then(|| self.line()))
    }

    /// Moves to the next line, if there is one. Unlike [`next_line`](Self::next_line), this leaves the
    /// reader free to make errors while the line is in use.
    pub fn advance(&mut self) -> Result<bool> {
        if self.position == self.block.len() && !self.refill()? {
            return Ok(false);
        }
        let rest = &self.block[self.position..];
        let end = memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len());
        self.current = self.position..self.position + rest[..end].trim_end_matches('\r').len();
        self.position += rest.len().min(end + 1);
        self.line_number += 1;
        Ok(true)
    }

    /// The last line read.
    pub fn line(&self) -> &str {
        self.block.get(self.current.clone()).unwrap_or_default()
    }

    /// The whole lines that have arrived so far, at least one, with their ends.
    pub fn next_block(&mut self) -> Result<Option<&str>> {
        if self.position == self.block.len() && !self.refill()? {
            return Ok(None);
        }
        let block = &self.block[std::mem::replace(&mut self.position, self.block.len())..];
        self.line_number += memchr::memchr_iter(b'\n', block.as_bytes()).count();
        self.line_number += usize::from(!block.ends_with('\n'));
        Ok(Some(block))
    }

    fn refill(&mut self) -> Result<bool> {
        let end = self.read_whole_lines().map_err(|cause| self.error_at(self.line_number + 1, cause))?;
        let bytes = &self.pending[..end];
        // Text has no NUL, so one marks a binary file or UTF-16 without its byte order mark.
        let bytes = &bytes[..memchr::memchr(0, bytes).unwrap_or(end)];
        let text = str::from_utf8(bytes)
            .unwrap_or_else(|_| bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid()));
        // The lines before a bad one are still given out.
        let good = if text.len() == end { end } else { text.rfind('\n').map_or(0, |index| index + 1) };
        if good == 0 && end > 0 {
            return Err(self.error_at(self.line_number + 1, "not valid text; save the file as UTF-8"));
        }
        self.block.clear();
        self.block.push_str(&if self.composes {
            compose_accents(&text[..good])
        } else {
            text[..good].into()
        });
        if !self.block.contains('\n') {
            // The old Macintosh line end, which some spreadsheets still write.
            self.block = self.block.replace('\r', "\n");
        }
        self.pending.drain(..good);
        self.position = 0;
        Ok(good > 0)
    }

    /// Reads until `pending` holds a whole line, and gives the length of its whole lines.
    fn read_whole_lines(&mut self) -> Result<usize> {
        let mut searched = 0;
        loop {
            if let Some(index) = memchr::memrchr(b'\n', &self.pending[searched..]) {
                return Ok(searched + index + 1);
            }
            searched = self.pending.len();
            anyhow::ensure!(searched <= MAX_LINE_BYTES, "the line is longer than the limit of 64 MiB");
            self.pending.resize(searched + self.read_bytes, 0);
            let read = self.source.read(&mut self.pending[searched..]);
            self.pending.truncate(searched + read.as_ref().map_or(0, |&count| count));
            match read.context("cannot read further")? {
                0 => return Ok(searched),
                count if count > self.read_bytes / 2 => {
                    self.read_bytes = READ_BYTES.end.min(2 * self.read_bytes)
                }
                _ => {}
            }
        }
    }
}
