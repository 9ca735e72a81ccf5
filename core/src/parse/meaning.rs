//! Builds the meaning of a tree from its rules' templates, and reduces it.
//!
//! A term is a run of tokens. A variable says how far back its binder is, so no name can be captured and a
//! whole term can be moved as it is. Each step of reduction writes the term anew.

use core::ops::Range;

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::layout::{ABSENT, Kind, MEANING_FEATURE, Token};
use super::{Grammar, Node};
use crate::{Error, Result};

/// The most tokens that the reductions for one tree may write.
const FUEL: usize = 1 << 22;

/// A token in the workspace.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(super) struct Cell {
    pub token: Token,
    /// Scratch: while a term is copied, where a binder went.
    pub link: u32,
}

pub(super) const fn is_compound(kind: u32) -> bool {
    kind >= Kind::APPLY
}

/// The kind of the token at `at`; past the end, a `CLOSE`.
pub(super) fn kind_at(cells: &[Cell], at: usize) -> u32 {
    cells.get(at).map_or(Kind::CLOSE, |cell| cell.token.kind)
}

pub(super) fn value_at(cells: &[Cell], at: usize) -> u32 {
    cells.get(at).map_or(0, |cell| cell.token.value)
}

/// The place after the term that starts at `at`.
pub(super) fn end_of(cells: &[Cell], mut at: usize) -> usize {
    let mut depth = 0;
    loop {
        let kind = kind_at(cells, at);
        depth += i32::from(is_compound(kind)) - i32::from(kind == Kind::CLOSE);
        at += 1;
        if depth <= 0 {
            return at;
        }
    }
}

/// The value of a field of the record at `at`.
fn field(cells: &[Cell], at: usize, name: u32) -> Option<usize> {
    let mut at = (kind_at(cells, at) == Kind::RECORD).then_some(at + 1)?;
    while kind_at(cells, at) == Kind::FIELD {
        if value_at(cells, at) == name {
            return Some(at + 1);
        }
        at = end_of(cells, at);
    }
    None
}

/// A stack of terms.
struct Terms<'a> {
    cells: &'a mut [Cell],
    length: usize,
    fuel: usize,
}

/// The meaning of the tree, as a range of `cells`, or `None` if its root has none.
pub(super) fn evaluate(
    grammar: &Grammar,
    nodes: &[Node],
    cells: &mut [Cell],
) -> Result<Option<Range<usize>>> {
    let mut terms = Terms { cells, length: 0, fuel: FUEL };
    // Backward, each node finds its children's meanings on top of the stack, the first child's uppermost.
    for node in nodes.iter().rev() {
        terms.compose(grammar.meanings.get(node.rule as usize), node.children()).ok_or(Error::PastLimit)?;
    }
    let cells = terms.cells.get(..terms.length).unwrap_or_default();
    Ok(grammar
        .names
        .id(MEANING_FEATURE)
        .and_then(|name| field(cells, 0, name))
        .map(|at| at..end_of(cells, at)))
}

impl Terms<'_> {
    fn push(&mut self, kind: u32, value: u32) -> Option<()> {
        self.fuel = self.fuel.checked_sub(1)?;
        *self.cells.get_mut(self.length)? = Cell { token: Token { kind, value }, link: ABSENT };
        self.length += 1;
        Some(())
    }

    /// Copies a token to the top. A variable follows its binder, which was copied before it.
    fn copy(&mut self, at: usize) -> Option<()> {
        let cell = self.cells.get_mut(at)?;
        let Token { kind, mut value } = cell.token;
        cell.link = self.length as u32;
        if kind == Kind::VARIABLE {
            value = (self.length as u32).wrapping_sub(self.cells.get(at.wrapping_sub(value as usize))?.link);
        }
        self.push(kind, value)
    }

    fn copy_all(&mut self, mut range: Range<usize>) -> Option<()> {
        range.try_for_each(|at| self.copy(at))
    }

    /// Moves what is from `from` up down to `to`.
    fn lower(&mut self, from: usize, to: usize) -> Option<()> {
        let cells = self.cells.get_mut(to..self.length)?;
        let gap = from.checked_sub(to).filter(|&gap| gap <= cells.len())?;
        // A loop, because `memmove` would add a kilobyte and a half to firmware.
        (gap..cells.len()).for_each(|at| cells[at - gap] = cells[at]);
        self.length -= gap;
        Some(())
    }

    /// The start of the meaning `depth` down from the top, each of which is followed by its length.
    fn below(&self, mut top: usize, depth: usize) -> Option<usize> {
        for _ in 0..depth {
            top = top.checked_sub(value_at(self.cells, top.checked_sub(1)?) as usize + 1)?;
        }
        Some(top)
    }

    /// Replaces the meanings of a node's children by its own.
    fn compose(&mut self, template: &[Token], children: usize) -> Option<()> {
        let source = self.length;
        template.iter().try_for_each(|token| self.push(token.kind, token.value))?;
        let (first, mut at) = (self.length, source);
        while at < first {
            let kind = kind_at(self.cells, at);
            if kind < Kind::CHILD {
                self.copy(at)?;
                at += 1;
                continue;
            }
            let (end, child) = (end_of(self.cells, at), value_at(self.cells, at) as usize);
            let record = self.below(source, child.checked_add(1).filter(|&depth| depth <= children)?)?;
            let path = (at + 2..end - 1)
                .try_fold(record, |record, name| field(self.cells, record, value_at(self.cells, name)));
            let part = path.unwrap_or(at + 1);
            let wrapper = usize::from(kind == Kind::SPLICE && kind_at(self.cells, part) == Kind::TUPLE);
            self.copy_all(part + wrapper..end_of(self.cells, part) - wrapper)?;
            at = end;
        }
        let base = self.below(source, children)?;
        self.lower(first, base)?;
        while self.reduce(base)? {}
        self.push(Kind::CLOSE, (self.length - base) as u32)
    }

    /// Takes the leftmost step of reduction in the term from `first` up, if there is one.
    fn reduce(&mut self, first: usize) -> Option<bool> {
        let top = self.length;
        let cells = self.cells.get(..top)?;
        let is_call = |at: usize| kind_at(cells, at) == Kind::APPLY && kind_at(cells, at + 1) == Kind::LAMBDA;
        let Some(at) = (first..top).find(|&at| is_call(at) || calculate(cells, at).is_some()) else {
            return Some(false);
        };
        let (result, argument, end) = (calculate(cells, at), end_of(cells, at + 1), end_of(cells, at));
        self.copy_all(first..at)?;
        if let Some(number) = result {
            self.push(Kind::NUMBER, number as u32)?;
        } else {
            for place in at + 2..argument - 1 {
                if kind_at(self.cells, place) == Kind::VARIABLE
                    && value_at(self.cells, place) as usize == place - at - 1
                {
                    self.copy_all(argument..end - 1)?;
                } else {
                    self.copy(place)?;
                }
            }
        }
        self.copy_all(end..top)?;
        self.lower(top, first).map(|()| true)
    }
}

/// The value of arithmetic on two numbers, if it is a whole number within range.
fn calculate(cells: &[Cell], at: usize) -> Option<i32> {
    if [0, 1, 2].map(|offset| kind_at(cells, at + offset)) != [Kind::ARITHMETIC, Kind::NUMBER, Kind::NUMBER] {
        return None;
    }
    let (first, second) = (value_at(cells, at + 1) as i32, value_at(cells, at + 2) as i32);
    match value_at(cells, at) {
        0 => first.checked_add(second),
        1 => first.checked_sub(second),
        2 => first.checked_mul(second),
        _ => first.checked_div(second).filter(|quotient| quotient * second == first),
    }
}
