//! The tokens of a CTC model, and how they join into words.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use dunnock_core::speech::ctc::{Header, MAX_FRAME_MICROSECONDS, MAX_TOKENS, MAX_WORD_BYTES, Token};
use serde_json::Value;
use zerocopy::IntoBytes;

use crate::io::{read_text, unseen_cause};

const MAX_FILE_BYTES: usize = 16 << 20;
/// What toolkits call the blank. The first that is there counts.
const BLANKS: [&str; 9] =
    ["<blank>", "<blk>", "<b>", "<ctc_blank>", "[blank]", "<pad>", "[pad]", "<eps>", "_"];
const SPACES: [&str; 4] = ["|", " ", "<space>", "[space]"];
/// SentencePiece's and GPT-2's marks for a space before a piece.
const SPACE_MARKS: [char; 2] = ['▁', 'Ġ'];
/// Where the scripts of China, Japan and Korea start.
const FIRST_CJK: char = '\u{2e80}';
/// Punctuation that may stand within a word, as in "3.5".
const INNER_MARKS: [&str; 3] = [".", ",", ":"];

/// What a file of tokens does not say.
#[derive(Clone, Copy)]
pub struct TokenOptions {
    /// The column of the blank, which may be one past the last token. With none, it is found by its name.
    pub blank: Option<usize>,
    /// The time from one frame to the next.
    pub frame_ms: f64,
}

impl Default for TokenOptions {
    fn default() -> Self {
        Self { blank: None, frame_ms: 20.0 }
    }
}

/// How a set of tokens shows where words part.
#[derive(Clone, Copy, PartialEq)]
enum Parting {
    /// A token for the space, or a mark before the piece that starts a word.
    Before,
    /// `</w>` after a piece that ends one.
    After,
    /// `##` before a piece that continues one.
    JoinedBefore,
    /// `@@` after a piece that is continued.
    JoinedAfter,
    /// Nothing does, as with Chinese characters, so the language decides.
    Unmarked,
    /// Each token is a word, as with phones.
    Always,
}

/// The columns of a model's scores.
pub struct Tokens {
    names: Vec<String>,
    blank: usize,
    frame_microseconds: u32,
}

impl Tokens {
    /// Reads a token on each line, with or without its number or score after it, or JSON: a list, or an object that
    /// gives each token's number.
    pub fn read(path: &Path, options: TokenOptions) -> Result<Self> {
        let text = read_text(path, MAX_FILE_BYTES)?;
        let named_json = path.to_string_lossy().to_lowercase().trim_end_matches(".gz").ends_with(".json");
        let names = match serde_json::from_str(&text) {
            Ok(json) => from_json(json),
            Err(error) if named_json => {
                let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
                Err(anyhow::anyhow!("{error}{}", unseen_cause(line)))
            }
            Err(_) => from_lines(&text),
        };
        names.and_then(|names| Self::new(names, options)).with_context(|| path.display().to_string())
    }

    /// Tokens in the order of their columns.
    pub fn new(mut names: Vec<String>, options: TokenOptions) -> Result<Self> {
        let named =
            || BLANKS.iter().find_map(|blank| names.iter().position(|name| name.eq_ignore_ascii_case(blank)));
        let Some(blank) = options.blank.or_else(named).or_else(|| names.iter().position(String::is_empty))
        else {
            bail!(
                "no token is named as the blank; give its column with --blank, which is {} if it comes after them all",
                names.len()
            );
        };
        ensure!(
            blank <= names.len(),
            "the blank is column {blank}, but there are only {} tokens",
            names.len()
        );
        names.resize(names.len().max(blank + 1), String::new());
        ensure!((2..=MAX_TOKENS).contains(&names.len()), "there must be from 2 to {MAX_TOKENS} tokens");
        let frame_microseconds = (options.frame_ms * 1000.0).round() as u32;
        ensure!(
            (1..=MAX_FRAME_MICROSECONDS).contains(&frame_microseconds),
            "a frame lasts from 0.001 to 1000 ms"
        );
        names[blank].clear();
        Ok(Self { names, blank, frame_microseconds })
    }

    fn parting(&self) -> Parting {
        let any = |test: fn(&str) -> bool| self.names.iter().any(|name| test(name));
        match () {
            () if any(|name| name.starts_with('▁') || name.len() > 2 && name.starts_with('Ġ')) => {
                Parting::Before
            }
            () if any(|name| name.ends_with("</w>")) => Parting::After,
            () if any(|name| name.len() > 2 && name.starts_with("##")) => Parting::JoinedBefore,
            () if any(|name| name.len() > 2 && name.ends_with("@@")) => Parting::JoinedAfter,
            () if any(|name| name.starts_with(' ') || is_space(name)) => Parting::Before,
            () if any(|name| name.contains(|letter: char| letter >= FIRST_CJK && letter.is_alphabetic())) => {
                Parting::Unmarked
            }
            () => Parting::Always,
        }
    }

    /// The section, with letters in `case`. With any case, the tokens keep their own and their punctuation.
    pub(super) fn pack(&self, case: u32) -> Result<Vec<u8>> {
        let parting = self.parting();
        let is_byte_level = self.names.iter().any(|name| name.len() > 2 && name.starts_with('Ġ'));
        let plain = || self.names.iter().filter(|name| !is_special(name) && !is_space(name));
        let own_case = match [char::is_lowercase, char::is_uppercase]
            .map(|test| plain().any(|name| name.contains(test)))
        {
            [true, false] => Header::LOWER_CASE,
            [false, true] => Header::UPPER_CASE,
            _ => Header::ANY_CASE,
        };
        let header = Header {
            tokens: self.names.len() as u32,
            blank: self.blank as u32,
            frame_microseconds: self.frame_microseconds,
            case: if case == Header::ANY_CASE { own_case } else { case },
        };
        let (mut tokens, mut text) = (Vec::new(), Vec::new());
        for name in &self.names {
            let (starts_word, piece, mut ends_word) = split(name, parting, is_byte_level);
            let may_join = parting == Parting::Unmarked && starts_word;
            let mut starts_word = if may_join { Token::MAY_JOIN } else { starts_word.into() };
            let mut bytes = to_bytes(piece, is_byte_level);
            if let Ok(piece) = String::from_utf8(bytes.clone()) {
                let mut folded = String::new();
                header.fold(&piece, |letter| folded.push(letter));
                // The words of a language model or a grammar have no punctuation around them.
                let parts = |letter: char| {
                    letter.is_whitespace()
                        || case != Header::ANY_CASE && (ends_clause(letter) || letter == SPACE_MARKS[0])
                };
                let mut kept = folded.trim_matches(parts);
                if kept.is_empty() && INNER_MARKS.contains(&&*piece) && starts_word != 1 && !ends_word {
                    (starts_word, kept) = (Token::INNER_MARK, &folded);
                } else {
                    starts_word = if folded.starts_with(parts) { 1 } else { starts_word };
                    ends_word |= !kept.is_empty() && folded.ends_with(parts);
                }
                bytes = kept.into();
            }
            ensure!(
                bytes.len() <= MAX_WORD_BYTES,
                "the token {name:?} is past the limit of {MAX_WORD_BYTES} bytes"
            );
            let (offset, length) = (text.len() as u32, bytes.len() as u16);
            tokens.push(Token { offset, length, starts_word, ends_word: ends_word.into() });
            text.extend(bytes);
        }
        Ok([header.as_bytes(), tokens.as_bytes(), &text].concat())
    }
}

fn is_space(name: &str) -> bool {
    SPACES.iter().any(|space| name.eq_ignore_ascii_case(space))
}

fn ends_clause(letter: char) -> bool {
    ".,?!;:\"…“”«»¿¡、。，？！".contains(letter)
}

/// Such as `<unk>` or `[CLS]`, and byte tokens.
fn is_special(name: &str) -> bool {
    name.len() > 2
        && (name.starts_with('<') && name.ends_with('>') || name.starts_with('[') && name.ends_with(']'))
}

/// Whether a word ends before a token, its text, and whether one ends after it.
fn split(name: &str, parting: Parting, is_byte_level: bool) -> (bool, &str, bool) {
    let marks: &[char] = if is_byte_level { &SPACE_MARKS } else { &[SPACE_MARKS[0], ' '] };
    match parting {
        _ if is_space(name) || name == "</w>" => (true, "", false),
        _ if name.is_empty() || is_special(name) && byte_token(name).is_none() => (false, "", false),
        Parting::Before => (name.starts_with(marks), name.trim_start_matches(marks), false),
        Parting::After => (false, name.trim_end_matches("</w>"), name.ends_with("</w>")),
        Parting::JoinedBefore => (!name.starts_with("##"), name.strip_prefix("##").unwrap_or(name), false),
        Parting::JoinedAfter => (false, name.strip_suffix("@@").unwrap_or(name), !name.ends_with("@@")),
        Parting::Unmarked | Parting::Always => (true, name, false),
    }
}

/// SentencePiece writes a byte as `<0x41>`.
fn byte_token(name: &str) -> Option<u8> {
    u8::from_str_radix(name.strip_prefix("<0x")?.strip_suffix('>')?, 16).ok()
}

/// GPT-2 writes each byte as a printable character: its own, or one from U+0100 up.
fn to_bytes(piece: &str, is_byte_level: bool) -> Vec<u8> {
    let unprintable = || (0..=u8::MAX).filter(|byte| !matches!(byte, b'!'..=b'~' | 0xa1..=0xac | 0xae..));
    let byte =
        |letter: char| u8::try_from(letter).ok().or_else(|| unprintable().nth(letter as usize - 0x100));
    let decoded = || piece.chars().map(byte).collect::<Option<_>>().filter(|_| is_byte_level);
    byte_token(piece).map(|byte| vec![byte]).or_else(decoded).unwrap_or_else(|| piece.into())
}

fn from_json(json: Value) -> Result<Vec<String>> {
    let Value::Object(object) = json else {
        return serde_json::from_value(json).context("expected a list of tokens");
    };
    if let Some((language, _)) = object.iter().find(|(_, tokens)| tokens.is_object()) {
        bail!(
            "there is a vocabulary for each language, such as {language:?}; save the one that you use as a file of its own"
        );
    }
    let entry = |(name, number): (String, Value)| {
        Ok((
            number.as_u64().with_context(|| format!("expected the number of the token {name:?}"))? as usize,
            name,
        ))
    };
    in_order(object.into_iter().map(entry).collect::<Result<_>>()?)
}

fn in_order(entries: Vec<(usize, String)>) -> Result<Vec<String>> {
    let mut names = BTreeMap::new();
    for (number, name) in entries {
        ensure!(names.insert(number, name).is_none(), "two tokens have the number {number}");
    }
    match (0..names.len()).find(|number| !names.contains_key(number)) {
        Some(missing) => bail!("no token has the number {missing}"),
        None => Ok(names.into_values().collect()),
    }
}

/// A line that holds only a space is the token for one, unless other tokens part words.
fn from_lines(text: &str) -> Result<Vec<String>> {
    let mut lines: Vec<&str> = text.lines().filter(|line| !line.is_empty()).collect();
    let parts_words = lines.iter().any(|line| is_space(line.trim()) || line.starts_with(SPACE_MARKS[0]));
    if parts_words || lines.iter().filter(|line| line.trim().is_empty()).count() > 1 {
        lines.retain(|line| !line.trim().is_empty());
    }
    let name = |text: &str| if text.trim().is_empty() { " ".to_owned() } else { text.trim().to_owned() };
    fn pair(line: &str) -> Option<(&str, &str)> {
        line.trim_end().rsplit_once([' ', '\t']).filter(|(_, number)| number.parse::<f64>().is_ok())
    }
    let Some(pairs) = lines.iter().map(|line| pair(line)).collect::<Option<Vec<_>>>() else {
        return Ok(lines.into_iter().map(name).collect());
    };
    match pairs.iter().map(|&(text, number)| Some((number.parse().ok()?, name(text)))).collect() {
        Some(numbered) => in_order(numbered),
        None => Ok(pairs.into_iter().map(|(text, _)| name(text)).collect()),
    }
}
