//! Grammars with features, which become context-free ones.
//!
//! Features that constrain, such as case, agreement and head words, are worked out here: each category
//! that the grammar can derive becomes a symbol. Features that only pass upward, such as `SEM`, become
//! templates that the device fills in for the tree that it finds.

mod deferred;
mod graph;
mod instantiate;
mod syntax;

pub(super) use instantiate::compile;
pub(super) use syntax::{category, opens};

use super::Term;

/// The feature that holds a category's name.
pub(super) const TYPE: &str = "*type*";
/// The feature that holds the category after a slash.
const SLASH: &str = "*slash*";

/// A rule as it was written. A category is a record.
pub(super) struct Production {
    pub parent: Term,
    pub parts: Vec<Part>,
    pub weight: f64,
    pub line: usize,
}

pub(super) enum Part {
    Word(String),
    Category(Term),
}

/// The name of a category.
pub(super) fn type_of(category: &Term) -> &str {
    category.fields().find(|field| field.0 == TYPE).map_or("", |field| &field.1.text)
}

impl Production {
    /// The categories of the right side, with their places.
    fn categories(&self) -> impl Iterator<Item = (usize, &Term)> {
        self.parts
            .iter()
            .enumerate()
            .filter_map(|(at, part)| if let Part::Category(term) = part { Some((at, term)) } else { None })
    }
}
