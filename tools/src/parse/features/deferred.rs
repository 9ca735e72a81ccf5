//! Finds the features that constrain nothing, and so can wait until a tree has been chosen.

use std::collections::{BTreeMap, BTreeSet};

use dunnock_core::parse::layout::{Kind, MEANING_FEATURE};

use super::{Production, SLASH, TYPE};
use crate::parse::Term;
use crate::parse::term::{SHARED, UNKNOWN};

pub(super) struct Deferred<'p>(BTreeSet<&'p str>);

fn unknowns(term: &Term) -> impl Iterator<Item = &str> {
    term.parts().filter(|part| matches!(part.kind, UNKNOWN | SHARED)).map(|part| &*part.text)
}

/// The features of the parent that use what `pattern` binds.
fn receivers<'p>(production: &'p Production, pattern: &Term) -> impl Iterator<Item = &'p str> {
    let receives =
        move |value: &Term| unknowns(value).any(|used| unknowns(pattern).any(|bound| bound == used));
    production.parent.fields().filter(move |field| receives(field.1)).map(|field| field.0)
}

impl<'p> Deferred<'p> {
    pub fn find(productions: &'p [Production]) -> Self {
        let is_formula = |part: &Term| {
            !matches!(part.kind, Kind::NAME | Kind::NUMBER | Kind::RECORD | Kind::FIELD | UNKNOWN | SHARED)
        };
        let fields = || productions.iter().flat_map(|production| production.parent.fields());
        let mut names: BTreeSet<&str> =
            fields().filter(|field| field.1.parts().any(is_formula)).map(|field| field.0).collect();
        names.insert(MEANING_FEATURE);
        let patterns: Vec<(&Production, &str, &Term)> = productions
            .iter()
            .flat_map(|rule| {
                rule.categories()
                    .flat_map(move |(_, child)| child.fields().map(move |(name, value)| (rule, name, value)))
            })
            .collect();
        let mut known = 0;
        while std::mem::replace(&mut known, names.len()) < names.len() {
            let fed = patterns
                .iter()
                .filter(|pattern| names.contains(pattern.1))
                .flat_map(|&(rule, _, value)| receivers(rule, value));
            names.extend(fed.collect::<Vec<_>>());
        }
        let shared: BTreeSet<&str> = fields()
            .filter(|field| field.1.parts().any(|part| part.kind == SHARED))
            .map(|field| field.0)
            .collect();
        names.retain(|name| ![TYPE, SLASH].contains(name) && !shared.contains(name));
        while let Some(&(_, name, _)) = patterns
            .iter()
            .find(|&&(rule, name, value)| names.contains(name) && constrains(rule, value, &names))
        {
            names.remove(name);
        }
        Self(names)
    }

    /// A category without these features.
    pub fn strip(&self, category: &Term) -> Term {
        Term::record(
            category
                .fields()
                .filter(|field| !self.0.contains(field.0))
                .map(|(name, value)| (name, value.clone())),
        )
    }

    /// The parent's deferred features and its meaning, in terms of its children's.
    pub fn template(&self, production: &Production) -> Term {
        let mut sources = BTreeMap::new();
        for (child, category) in production.categories() {
            let fields = category.fields().filter(|field| self.0.contains(field.0));
            let mut open: Vec<(Vec<&str>, &Term)> = fields.map(|(name, value)| (vec![name], value)).collect();
            while let Some((path, value)) = open.pop() {
                sources.extend(
                    (value.kind == UNKNOWN).then(|| (&*value.text, Term::child(child, &path, &value.text))),
                );
                open.extend(value.fields().map(|(name, inner)| ([&path[..], &[name]].concat(), inner)));
            }
        }
        let fields =
            production.parent.fields().filter(|field| self.0.contains(field.0) || field.0 == MEANING_FEATURE);
        Term::record(fields.map(|(name, value)| (name, substitute(value, &sources))))
    }
}

/// Whether a child's `pattern` could fail to unify, or passes something to a feature that could.
fn constrains(production: &Production, pattern: &Term, deferred: &BTreeSet<&str>) -> bool {
    let uses = |name: &str| {
        production.categories().flat_map(|(_, child)| unknowns(child)).filter(|other| *other == name).count()
    };
    pattern.parts().any(|part| !matches!(part.kind, UNKNOWN | Kind::RECORD | Kind::FIELD))
        || unknowns(pattern).any(|name| uses(name) > 1)
        || receivers(production, pattern).any(|name| !deferred.contains(name))
}

fn substitute(term: &Term, sources: &BTreeMap<&str, Term>) -> Term {
    let source = sources.get(&*term.text).filter(|_| term.kind == UNKNOWN).cloned();
    source.unwrap_or_else(|| {
        Term::new(
            term.kind,
            &term.text,
            term.arguments.iter().map(|term| substitute(term, sources)).collect(),
        )
    })
}
