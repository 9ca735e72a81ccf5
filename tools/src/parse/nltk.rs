//! NLTK's grammar files: `.cfg`, `.pcfg` and `.fcfg`.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::features::{self, Part, Production};
use super::scanner::Scanner;
use super::{Grammar, Item, Rule, Term};
use crate::io::read_text;

/// The longest grammar file.
pub(super) const MAX_BYTES: usize = 256 << 20;

/// A grammar, and warnings about it, each with a line.
pub struct Imported {
    /// The grammar.
    pub grammar: Grammar,
    /// What [`Grammar::review`] found.
    pub warnings: Vec<(usize, String)>,
}

/// Reads a file. It has features if it is named `.fcfg`, or if a symbol is followed by any.
pub fn read(path: &Path) -> Result<Imported> {
    parse(&path.display().to_string(), &read_text(path, MAX_BYTES)?)
}

/// Reads the text of a file that is called `name`.
pub fn parse(name: &str, text: &str) -> Result<Imported> {
    let named_fcfg = name.to_lowercase().trim_end_matches(".gz").ends_with(".fcfg");
    let mut file = File { has_features: named_fcfg, ..File::default() };
    let mut outcome = file.read(name, text);
    if file.met_features {
        file = File { has_features: true, ..File::default() };
        outcome = file.read(name, text);
    }
    outcome?;
    let first = file.productions.first().with_context(|| format!("{name}: there are no rules"))?;
    let start = file.start.as_ref().unwrap_or(&first.parent);
    let grammar = file.backbone(start);
    let warnings = grammar.review().with_context(|| name.to_owned())?;
    let grammar =
        if file.has_features { features::compile(name, &file.productions, start)? } else { grammar };
    Ok(Imported { grammar, warnings })
}

#[derive(Default)]
struct File {
    has_features: bool,
    /// Reading stopped at features that were not expected.
    met_features: bool,
    weighted: bool,
    start: Option<Term>,
    productions: Vec<Production>,
}

impl File {
    fn read(&mut self, name: &str, text: &str) -> Result<()> {
        let mut lines = (1..).zip(text.lines().map(str::trim));
        while let Some((number, line)) = lines.next() {
            let mut whole = line.to_owned();
            while !line.starts_with('#') && whole.ends_with('\\') {
                whole.pop();
                whole.extend([" ", lines.next().map_or("", |next| next.1)]);
            }
            self.read_line(&mut Scanner::new(&whole), number)
                .map_err(|error| anyhow::anyhow!("{name}:{number}: {error:#}"))?;
        }
        Ok(())
    }

    fn category(&mut self, scanner: &mut Scanner) -> Result<Term> {
        if self.has_features {
            return features::category(scanner);
        }
        let name = scanner.run(|letter| letter.is_alphanumeric() || "_/^<>-$@".contains(letter));
        ensure!(!name.is_empty(), scanner.expected("a symbol or a word in quotes"));
        self.met_features = features::opens(scanner.rest);
        ensure!(!self.met_features, "unexpected features");
        Ok(Term::record([(features::TYPE, Term::name(name))]))
    }

    fn read_line(&mut self, scanner: &mut Scanner, line: usize) -> Result<()> {
        if at_end(scanner) {
            return Ok(());
        }
        if scanner.eat("%") {
            scanner.expect("start")?;
            self.start = Some(self.category(scanner)?);
            return if at_end(scanner) { Ok(()) } else { Err(scanner.expected("the end of the line")) };
        }
        if let Some(last) = self.productions.last().filter(|_| scanner.eat("|")) {
            return self.read_alternatives(scanner, &last.parent.clone(), line);
        }
        let parent = self.category(scanner)?;
        if !scanner.eat("->") && !scanner.eat("→") {
            let counted = features::type_of(&parent).parse::<f64>().is_ok();
            bail!(
                "{}{}",
                scanner.expected("`->`"),
                if counted { "; a BitPar grammar needs --lexicon" } else { "" }
            );
        }
        self.read_alternatives(scanner, &parent, line)
    }

    fn read_alternatives(&mut self, scanner: &mut Scanner, parent: &Term, line: usize) -> Result<()> {
        loop {
            let (mut parts, mut weight) = (Vec::new(), None);
            while !at_end(scanner) && !scanner.rest.starts_with('|') {
                if let Some(text) = scanner.quoted()? {
                    parts.extend(text.split_ascii_whitespace().map(|word| Part::Word(word.into())));
                } else if scanner.eat("[") {
                    ensure!(weight.is_none(), "a second weight; is a `|` missing?");
                    let text = scanner.run(|letter| letter != ']').trim();
                    weight = Some(parse_weight(text)?);
                    scanner.expect("]")?;
                } else {
                    parts.push(Part::Category(self.category(scanner)?));
                }
            }
            self.weighted |= weight.is_some();
            self.productions.push(Production {
                parent: parent.clone(),
                parts,
                weight: weight.unwrap_or(1.0),
                line,
            });
            if !scanner.eat("|") {
                return Ok(());
            }
        }
    }

    /// The grammar without its features. Without weights, a rule that is given twice counts once.
    fn backbone(&self, start: &Term) -> Grammar {
        let (mut grammar, mut seen) = (Grammar::default(), hashbrown::HashSet::new());
        grammar.start = grammar.symbol(features::type_of(start));
        for Production { parent, parts, weight, line } in &self.productions {
            let parent = grammar.symbol(features::type_of(parent));
            let item = |part: &Part| match part {
                Part::Word(word) => Item::Word(grammar.words.add(word)),
                Part::Category(category) => Item::Symbol(grammar.symbol(features::type_of(category))),
            };
            let items: Vec<Item> = parts.iter().map(item).collect();
            if self.weighted || seen.insert((parent, items.clone())) {
                grammar.rules.push(Rule { line: *line, ..Rule::new(parent, items, *weight) });
            }
        }
        grammar
    }
}

/// Whether nothing but a comment is left.
fn at_end(scanner: &mut Scanner) -> bool {
    scanner.ahead().is_empty() || scanner.rest.starts_with('#')
}

/// A weight or a count.
pub(super) fn parse_weight(text: &str) -> Result<f64> {
    let weight = text.parse().ok().filter(|weight: &f64| weight.is_finite() && *weight >= 0.0);
    weight.with_context(|| format!("expected a number that is not negative, found `{text}`"))
}
