//! Terms: feature values and formulas of logic.

use anyhow::{Result, ensure};
use dunnock_core::parse::layout::{Kind, OPERATIONS, Token};

use super::scanner::Scanner;
use crate::words::Words;

/// Kinds of term that only the host has: `?x`, `(a + b)`, and `(1)value`, which names a shared value.
pub(super) const UNKNOWN: u32 = 100;
pub(super) const CONCATENATION: u32 = 101;
pub(super) const SHARED: u32 = 102;

/// A feature's value, or a template for a meaning.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    /// A [`Kind`].
    pub kind: u32,
    /// Its name or number, where the kind has one. A variable has the name of its binder.
    pub text: String,
    /// Its arguments.
    pub arguments: Vec<Term>,
}

impl Term {
    /// Any term.
    pub fn new(kind: u32, text: impl Into<String>, arguments: Vec<Term>) -> Self {
        Self { kind, text: text.into(), arguments }
    }

    /// A constant.
    pub fn name(text: &str) -> Self {
        Self::new(Kind::NAME, text, Vec::new())
    }

    /// Named values.
    pub fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Term)>) -> Self {
        Self::new(
            Kind::RECORD,
            "",
            fields.into_iter().map(|(name, value)| Self::new(Kind::FIELD, name, vec![value])).collect(),
        )
    }

    /// The value at `path` in the record of a node's child, counting words too; if it has none, `fallback`.
    pub fn child(index: usize, path: &[&str], fallback: &str) -> Self {
        Self::new(
            Kind::CHILD,
            index.to_string(),
            [fallback].iter().chain(path).map(|name| Self::name(name)).collect(),
        )
    }

    /// A number if `text` is an `i32` in its plain form, and otherwise a constant.
    pub(super) fn constant(text: &str) -> Self {
        let is_number = text.parse::<i32>().is_ok_and(|number| number.to_string() == text);
        Self::new(if is_number { Kind::NUMBER } else { Kind::NAME }, text, Vec::new())
    }

    /// The fields of a record.
    pub(super) fn fields(&self) -> impl Iterator<Item = (&str, &Term)> {
        self.arguments
            .iter()
            .filter(|field| field.kind == Kind::FIELD)
            .map(|field| (&*field.text, &field.arguments[0]))
    }

    /// This term and all within it.
    pub(super) fn parts(&self) -> impl Iterator<Item = &Term> {
        let mut open = vec![self];
        std::iter::from_fn(move || open.pop().inspect(|term| open.extend(&term.arguments)))
    }

    /// Reads a formula in NLTK's logic.
    pub fn parse(text: &str) -> Result<Self> {
        let mut scanner = Scanner::new(text);
        let term = expression(&mut scanner, &mut Vec::new(), LOOSEST)?;
        if scanner.ahead().is_empty() { Ok(term) } else { Err(scanner.expected("the end of the formula")) }
    }

    /// Appends the packed form.
    pub(super) fn pack(&self, names: &mut Words, tokens: &mut Vec<Token>) {
        self.pack_within(names, &mut Vec::new(), false, tokens);
    }

    fn pack_within<'t>(
        &'t self,
        names: &mut Words,
        binders: &mut Vec<(&'t str, usize)>,
        splice: bool,
        tokens: &mut Vec<Token>,
    ) {
        let number = || self.text.parse::<i32>().unwrap_or(0) as u32;
        let binder = binders.iter().rfind(|binder| binder.0 == self.text);
        let (kind, value) = match (self.kind, binder) {
            (Kind::VARIABLE, Some(binder)) => (Kind::VARIABLE, (tokens.len() - binder.1) as u32),
            (Kind::VARIABLE | UNKNOWN, _) => (Kind::NAME, names.add(&self.text)),
            (Kind::CHILD, _) => (if splice { Kind::SPLICE } else { Kind::CHILD }, number()),
            (Kind::NUMBER | Kind::ARITHMETIC, _) => (self.kind, number()),
            (CONCATENATION, _) => (Kind::TUPLE, names.add("")),
            _ => (self.kind, names.add(&self.text)),
        };
        let (wrapped, outer) = (!(splice && kind == Kind::TUPLE), binders.len());
        binders.extend((Kind::LAMBDA..=Kind::IOTA).contains(&kind).then_some((&*self.text, tokens.len())));
        tokens.extend(wrapped.then_some(Token { kind, value }));
        self.arguments
            .iter()
            .for_each(|term| term.pack_within(names, binders, self.kind == CONCATENATION, tokens));
        tokens.extend((wrapped && kind >= Kind::APPLY).then_some(Token::default()));
        binders.truncate(outer);
    }
}

/// NLTK's levels of precedence, tightest first. An operand takes in only what binds tighter than its context.
const LAMBDA: u8 = 1;
const NEGATION: u8 = 2;
const APPLICATION: u8 = 3;
const QUANTIFIER: u8 = 5;
const LOOSEST: u8 = 10;
/// Each operator's level and spellings, the usual one first.
const INFIXES: [(u8, &[&str]); 6] = [
    (4, &["=", "=="]),
    (4, &["!="]),
    (6, &["&", "^", "and"]),
    (7, &["|", "or"]),
    (8, &["->", "=>", "implies"]),
    (9, &["<->", "<=>", "iff"]),
];
const SIGNS: [&str; 17] =
    ["<->", "<=>", "->", "=>", "==", "!=", "=", "!", "-", "&", "^", "|", "\\", ".", "(", ")", ","];

fn token<'t>(scanner: &mut Scanner<'t>) -> &'t str {
    let sign = SIGNS.into_iter().find(|sign| scanner.eat(sign));
    sign.unwrap_or_else(|| {
        scanner.run(|letter| !letter.is_whitespace() && !"<>=!-&^|\\.(),".contains(letter))
    })
}

fn is_name(token: &str) -> bool {
    !token.is_empty() && !SIGNS.contains(&token)
}

fn expression<'t>(scanner: &mut Scanner<'t>, bound: &mut Vec<&'t str>, context: u8) -> Result<Term> {
    scanner.nested(|scanner| {
        let mut term = primary(scanner, bound)?;
        loop {
            let mut ahead = *scanner;
            let next = token(&mut ahead);
            if next == "(" && context >= APPLICATION {
                term = apply(scanner, bound, term)?;
            } else if let Some(&(level, spellings)) =
                INFIXES.iter().find(|infix| infix.0 < context && infix.1.contains(&next))
            {
                *scanner = ahead;
                scanner.deepen()?;
                let operands = vec![term, expression(scanner, bound, level)?];
                term = Term::new(Kind::INFIX, spellings[0].trim_start_matches('!'), operands);
                term = if next == "!=" { Term::new(Kind::NOT, "", vec![term]) } else { term };
            } else {
                return Ok(term);
            }
        }
    })
}

fn primary<'t>(scanner: &mut Scanner<'t>, bound: &mut Vec<&'t str>) -> Result<Term> {
    let mut before = *scanner;
    let term = match token(scanner) {
        "\\" => return binder(scanner, bound, Kind::LAMBDA),
        "all" | "forall" => return binder(scanner, bound, Kind::ALL),
        "exists" | "exist" | "some" => return binder(scanner, bound, Kind::EXISTS),
        "iota" => return binder(scanner, bound, Kind::IOTA),
        "(" => {
            return expression(scanner, bound, LOOSEST).and_then(|term| scanner.expect(")").map(|()| term));
        }
        sign @ ("-" | "!" | "not") => {
            let term = expression(scanner, bound, NEGATION)?;
            let negative = sign == "-" && term.kind == Kind::NUMBER;
            return Ok(if negative {
                Term::constant(&format!("-{}", term.text))
            } else {
                Term::new(Kind::NOT, "", vec![term])
            });
        }
        name if !is_name(name) => return Err(before.expected("a formula")),
        name if bound.contains(&name) => Term::new(Kind::VARIABLE, name, Vec::new()),
        name if name.starts_with('?') => Term::new(UNKNOWN, name, Vec::new()),
        name => Term::constant(name),
    };
    if scanner.ahead().starts_with('(') { apply(scanner, bound, term) } else { Ok(term) }
}

fn binder<'t>(scanner: &mut Scanner<'t>, bound: &mut Vec<&'t str>, kind: u32) -> Result<Term> {
    let outer = bound.len();
    while is_name(token(&mut scanner.clone())) {
        scanner.deepen()?;
        bound.push(token(scanner));
    }
    ensure!(bound.len() > outer, scanner.expected("a variable"));
    scanner.eat(".");
    let body = expression(scanner, bound, if kind == Kind::LAMBDA { LAMBDA } else { QUANTIFIER })?;
    Ok(bound.drain(outer..).rfold(body, |body, name| Term::new(kind, name, vec![body])))
}

fn apply<'t>(scanner: &mut Scanner<'t>, bound: &mut Vec<&'t str>, function: Term) -> Result<Term> {
    scanner.expect("(")?;
    let mut arguments = Vec::new();
    while arguments.is_empty() || scanner.eat(",") {
        scanner.deepen()?;
        arguments.push(expression(scanner, bound, LOOSEST)?);
    }
    scanner.expect(")")?;
    if let Some(operation) =
        OPERATIONS.iter().position(|&name| name == function.text && function.kind == Kind::NAME)
    {
        ensure!(arguments.len() == 2, "{} takes two arguments", function.text);
        return Ok(Term::new(Kind::ARITHMETIC, operation.to_string(), arguments));
    }
    Ok(arguments
        .into_iter()
        .fold(function, |function, argument| Term::new(Kind::APPLY, "", vec![function, argument])))
}
