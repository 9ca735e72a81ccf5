//! Writes a term as NLTK does.

use core::fmt::{self, Write};

use super::Grammar;
use super::layout::{ABSENT, Kind, OPERATIONS};
use super::meaning::{Cell, end_of, is_compound, kind_at, value_at};

/// Marks a binder's value as the number of a fresh name. The two bits below it say which letter it has.
const FRESH: u32 = 1 << 31;
const LETTER_SHIFT: u32 = 29;

fn is_binder(kind: u32) -> bool {
    (Kind::LAMBDA..=Kind::IOTA).contains(&kind)
}

/// Gives a fresh name to each binder whose own would hide another binder's, or a constant's.
fn rename(grammar: &Grammar, cells: &mut [Cell]) {
    let mut fresh = grammar.header.first_fresh_name;
    for binder in 0..cells.len() {
        let name = value_at(cells, binder);
        let is_hidden = |at: usize| match kind_at(cells, at) {
            Kind::NAME => value_at(cells, at) == name,
            Kind::VARIABLE => at
                .checked_sub(value_at(cells, at) as usize)
                .is_some_and(|other| other < binder && value_at(cells, other) == name),
            _ => false,
        };
        if is_binder(kind_at(cells, binder)) && (binder..end_of(cells, binder)).any(is_hidden) {
            // NLTK tells individuals, functions and events apart by their letters.
            let letter = match grammar.names.bytes(name) {
                [b'A'..=b'Z', ..] => 1,
                [b'e'] | [b'e', b'0'..=b'9', ..] => 2,
                _ => 0,
            };
            cells[binder].token.value = FRESH | letter << LETTER_SHIFT | fresh;
            fresh = fresh.wrapping_add(1);
        }
    }
}

fn write_number(output: &mut dyn Write, number: u32) -> fmt::Result {
    let mut unit = 1;
    while number / unit >= 10 {
        unit *= 10;
    }
    while unit > 0 {
        output.write_char(char::from(b'0' + (number / unit % 10) as u8))?;
        unit /= 10;
    }
    Ok(())
}

struct Writer<'a> {
    grammar: &'a Grammar<'a>,
    cells: &'a [Cell],
    output: &'a mut dyn Write,
}

/// Writes the term that fills `cells`.
pub(super) fn write(grammar: &Grammar, cells: &mut [Cell], output: &mut dyn Write) -> fmt::Result {
    rename(grammar, cells);
    let mut parent = ABSENT;
    for at in 0..cells.len() {
        cells[at].link = parent;
        match cells[at].token.kind {
            Kind::CLOSE => parent = cells.get(parent as usize).map_or(ABSENT, |cell| cell.link),
            kind if is_compound(kind) => parent = at as u32,
            _ => {}
        }
    }
    let mut writer = Writer { grammar, cells, output };
    cells.iter().enumerate().try_for_each(|(at, cell)| match cell.token.kind {
        Kind::CLOSE => writer.close(cell.link as usize),
        _ => writer.separate(cell.link as usize, at).and_then(|()| writer.open(at)),
    })
}

impl Writer<'_> {
    fn name(&mut self, value: u32) -> fmt::Result {
        if value & FRESH == 0 {
            return self.output.write_str(self.grammar.names.word(value));
        }
        self.output.write_str(["z", "F", "e0", ""][(value >> LETTER_SHIFT) as usize % 4])?;
        write_number(self.output, value % (1 << LETTER_SHIFT))
    }

    /// Whether the term at `at` runs on from its parent, as in `f(a,b)`, `\x y.` and `(a & b & c)`.
    fn continues(&self, at: usize) -> bool {
        let Some((cell, parent)) =
            self.cells.get(at).and_then(|cell| Some((cell, self.cells.get(cell.link as usize)?)))
        else {
            return false;
        };
        match cell.token.kind {
            kind if kind != parent.token.kind => false,
            Kind::APPLY => cell.link as usize + 1 == at,
            Kind::INFIX => {
                cell.token == parent.token
                    && matches!(self.grammar.names.bytes(cell.token.value), b"&" | b"|")
            }
            kind => is_binder(kind),
        }
    }

    fn separate(&mut self, parent: usize, at: usize) -> fmt::Result {
        let text = match kind_at(self.cells, parent) {
            _ if parent.wrapping_add(1) == at => "",
            Kind::APPLY if self.continues(parent + 1) => ",",
            Kind::APPLY => "(",
            Kind::ARITHMETIC => ",",
            Kind::TUPLE | Kind::RECORD => ", ",
            Kind::INFIX => {
                self.output.write_str(" ")?;
                self.name(value_at(self.cells, parent))?;
                " "
            }
            _ => "",
        };
        self.output.write_str(text)
    }

    fn open(&mut self, at: usize) -> fmt::Result {
        let (kind, value, continues) =
            (kind_at(self.cells, at), value_at(self.cells, at), self.continues(at));
        let text = match kind {
            Kind::NAME => return self.name(value),
            Kind::VARIABLE => return self.name(value_at(self.cells, at.wrapping_sub(value as usize))),
            Kind::NUMBER => {
                self.output.write_str(if (value as i32) < 0 { "-" } else { "" })?;
                return write_number(self.output, (value as i32).unsigned_abs());
            }
            Kind::LAMBDA..=Kind::IOTA => {
                let binder = ["\\", "all ", "exists ", "iota "][(kind - Kind::LAMBDA) as usize % 4];
                self.output.write_str(if continues { "" } else { binder })?;
                self.name(value)?;
                if self.continues(at + 1) { " " } else { "." }
            }
            Kind::NOT => "-",
            Kind::INFIX | Kind::TUPLE if !continues => "(",
            Kind::RECORD => "[",
            Kind::FIELD => self.name(value).map(|()| "=")?,
            Kind::ARITHMETIC => self.output.write_str(OPERATIONS[value as usize % 4]).map(|()| "(")?,
            _ => "",
        };
        self.output.write_str(text)
    }

    fn close(&mut self, at: usize) -> fmt::Result {
        self.output.write_str(match kind_at(self.cells, at) {
            Kind::APPLY | Kind::INFIX | Kind::TUPLE | Kind::ARITHMETIC if !self.continues(at) => ")",
            Kind::RECORD => "]",
            _ => "",
        })
    }
}
