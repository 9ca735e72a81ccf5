//! Reads and writes NLTK's feature structures.

use anyhow::{Context, Result, bail, ensure};
use dunnock_core::parse::layout::{Kind, MEANING_FEATURE};

use super::{SLASH, TYPE, type_of};
use crate::parse::Term;
use crate::parse::scanner::Scanner;
use crate::parse::term::{CONCATENATION, SHARED, UNKNOWN};

const YES: &str = "True";
const NO: &str = "False";

fn is_letter(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '-' | '?')
}

/// Whether `text` starts with features, as opposed to a weight.
pub(in crate::parse) fn opens(text: &str) -> bool {
    let inside = text.strip_prefix('[').map(|rest| rest.split(']').next().unwrap_or_default().trim());
    inside.is_some_and(|inside| {
        inside.is_empty()
            || inside.contains('=')
            || inside.starts_with(['+', '-']) && inside.parse::<f64>().is_err()
    })
}

/// A category of a rule, such as `VP[NUM=?n]/NP`.
pub(in crate::parse) fn category(scanner: &mut Scanner) -> Result<Term> {
    // A label such as `(1)` means the same only within one category.
    let scope = scanner.rest.len();
    let category = structure(scanner, scope, true)?;
    ensure!(!type_of(&category).starts_with('?'), "a variable cannot stand for a whole category of a rule");
    Ok(category)
}

fn structure(scanner: &mut Scanner, scope: usize, is_category: bool) -> Result<Term> {
    scanner.nested(|scanner| {
        let (name, mut fields) = (scanner.run(is_letter), Vec::new());
        ensure!(!is_category || !name.is_empty(), scanner.expected("a symbol or a word in quotes"));
        fields.extend((!name.is_empty()).then(|| (TYPE, atom(name))));
        if (!is_category || opens(scanner.rest)) && scanner.eat("[") {
            while !scanner.eat("]") {
                let (name, value) = feature(scanner, scope)?;
                ensure!(fields.iter().all(|field| field.0 != name), "the feature {name} is given twice");
                fields.push((name, value));
                ensure!(scanner.eat(",") || scanner.rest.starts_with(']'), scanner.expected("`,` or `]`"));
            }
        }
        if let Some(rest) = scanner.rest.strip_prefix('/') {
            scanner.rest = rest;
            fields.push((SLASH, structure(scanner, scope, true)?));
        } else if !name.is_empty() {
            fields.push((SLASH, Term::name(NO)));
        }
        Ok(Term::record(fields))
    })
}

fn feature<'t>(scanner: &mut Scanner<'t>, scope: usize) -> Result<(&'t str, Term)> {
    let sign = [("+", YES), ("-", NO)].into_iter().find(|sign| scanner.eat(sign.0));
    let name = scanner.run(|letter| !letter.is_whitespace() && !"()<>\"'-=[],".contains(letter));
    ensure!(!name.is_empty(), scanner.expected("a feature's name"));
    if let Some((_, value)) = sign {
        return Ok((name, Term::name(value)));
    }
    if scanner.eat("->") {
        let label = shared_label(scanner, scope).ok_or_else(|| scanner.expected("a label such as `(1)`"))?;
        return Ok((name, Term::new(UNKNOWN, label, Vec::new())));
    }
    scanner.expect("=")?;
    Ok((name, value(scanner, scope)?))
}

fn shared_label(scanner: &mut Scanner, scope: usize) -> Option<String> {
    let (number, rest) = scanner.ahead().strip_prefix('(')?.split_once(')')?;
    number.parse::<u32>().ok().map(|number| {
        scanner.rest = rest;
        format!("?{number}_{scope}")
    })
}

fn atom(text: &str) -> Term {
    if text.starts_with('?') { Term::new(UNKNOWN, text, Vec::new()) } else { Term::constant(text) }
}

fn value(scanner: &mut Scanner, scope: usize) -> Result<Term> {
    let mut ahead = *scanner;
    let label = shared_label(&mut ahead, scope);
    let mut after_name = ahead;
    after_name.run(is_letter);
    if after_name.rest.starts_with('[') {
        *scanner = ahead;
        let structure = structure(scanner, scope, false)?;
        return Ok(label
            .into_iter()
            .fold(structure, |structure, label| Term::new(SHARED, label, vec![structure])));
    }
    if let Some(text) = scanner.quoted()? {
        return Ok(Term::name(text));
    }
    if scanner.eat("<") {
        let text = scanner.rest;
        let end = text
            .match_indices('>')
            .find(|&(at, _)| !text[..at].ends_with(['-', '=']))
            .context("a `<` is not closed")?
            .0;
        scanner.rest = &text[end + 1..];
        return Term::parse(&text[..end]).with_context(|| format!("in <{}>", &text[..end]));
    }
    if scanner.eat("(") {
        return scanner.nested(|scanner| tuple(scanner, scope));
    }
    match scanner.run(is_letter) {
        "" if scanner.rest.starts_with('{') => bail!("sets are not supported; use a tuple"),
        "" => Err(scanner.expected("a value")),
        text => Ok(atom(text)),
    }
}

fn tuple(scanner: &mut Scanner, scope: usize) -> Result<Term> {
    let mut tuple = Term::new(Kind::TUPLE, "", Vec::new());
    scanner.eat("/");
    while !scanner.eat(")") {
        tuple.arguments.push(value(scanner, scope)?);
        if scanner.eat("+") {
            tuple.kind = CONCATENATION;
        } else {
            ensure!(scanner.eat(",") || scanner.rest.starts_with(')'), scanner.expected("`,`, `+` or `)`"));
        }
    }
    Ok(tuple)
}

/// A category as one word of a tree, without its meaning and its unbound features.
pub(super) fn label(term: &Term) -> String {
    if term.kind != Kind::RECORD {
        return if term.arguments.is_empty() {
            term.text.replace(char::is_whitespace, "_")
        } else {
            "...".into()
        };
    }
    let (mut features, mut slash) = (Vec::new(), String::new());
    for (name, value) in
        term.fields().filter(|(name, value)| value.kind != UNKNOWN && ![TYPE, MEANING_FEATURE].contains(name))
    {
        match (name, &*value.text) {
            (SLASH, NO) => {}
            (SLASH, _) => slash = format!("/{}", label(value)),
            (_, YES) => features.push(format!("+{name}")),
            (_, NO) => features.push(format!("-{name}")),
            _ => features.push(format!("{name}={}", label(value))),
        }
    }
    features.sort();
    let plain = features.is_empty() && !type_of(term).is_empty();
    format!(
        "{}{}{slash}",
        type_of(term),
        if plain { String::new() } else { format!("[{}]", features.join(",")) }
    )
}
