//! A context-free grammar on the host, whatever it was read from.

use std::fmt::Write;

use anyhow::{Result, bail};

use super::Term;
use crate::words::Words;

/// Any weighted context-free grammar: rules may be long, empty or cyclic, and may mix words and symbols.
#[derive(Clone, Default)]
pub struct Grammar {
    /// The nonterminals.
    pub symbols: Vec<Symbol>,
    /// The terminals.
    pub words: Words,
    /// The rules.
    pub rules: Vec<Rule>,
    /// The start symbol.
    pub start: u32,
    named: hashbrown::HashMap<String, u32>,
}

/// A nonterminal.
#[derive(Clone, Default)]
pub struct Symbol {
    /// What trees call it. With no label it is hidden: its children take its place.
    pub label: Option<String>,
}

/// A part of a rule's right side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    /// An index of [`Grammar::symbols`].
    Symbol(u32),
    /// An id of [`Grammar::words`].
    Word(u32),
}

/// A rule.
#[derive(Clone)]
pub struct Rule {
    /// The symbol that it makes.
    pub parent: u32,
    /// What it is made of.
    pub items: Vec<Item>,
    /// Its probability, or any other factor that is not negative.
    pub weight: f64,
    /// A [record](Term::record) of features, for a parent that is not hidden. The root's `SEM` is the meaning.
    pub meaning: Option<Term>,
    /// The line that it was read from, for messages.
    pub line: usize,
}

impl Rule {
    /// A rule with no meaning and no line.
    pub fn new(parent: u32, items: Vec<Item>, weight: f64) -> Self {
        Self { parent, items, weight, meaning: None, line: 0 }
    }

    fn children(&self) -> impl Iterator<Item = usize> {
        self.items
            .iter()
            .filter_map(|item| if let Item::Symbol(symbol) = item { Some(*symbol as usize) } else { None })
    }
}

impl Grammar {
    /// The symbol with this name, which is added if it is new.
    pub fn symbol(&mut self, name: &str) -> u32 {
        self.named.get(name).copied().unwrap_or_else(|| {
            let id = self.add_symbol(Some(name.into()));
            self.named.insert(name.into(), id);
            id
        })
    }

    /// A new symbol, whose label others may share.
    pub fn add_symbol(&mut self, label: Option<String>) -> u32 {
        self.symbols.push(Symbol { label });
        self.symbols.len() as u32 - 1
    }

    /// The items for a terminal, which is as many words as it has.
    pub fn terminal(&mut self, text: &str) -> Vec<Item> {
        text.split_ascii_whitespace().map(|word| Item::Word(self.words.add(word))).collect()
    }

    /// Scales the weights of each symbol's rules to sum to one.
    pub fn normalise(&mut self) {
        let mut totals = vec![f64::MIN_POSITIVE; self.symbols.len()];
        self.rules.iter().for_each(|rule| totals[rule.parent as usize] += rule.weight);
        self.rules.iter_mut().for_each(|rule| rule.weight /= totals[rule.parent as usize]);
    }

    fn name(&self, symbol: usize) -> &str {
        self.symbols[symbol].label.as_deref().unwrap_or("(hidden)")
    }

    /// For each symbol, whether it can be derived from the rules that `usable` accepts.
    pub(super) fn derivable(&self, usable: impl Fn(&Rule) -> bool) -> Vec<bool> {
        let rules: Vec<&Rule> = self.rules.iter().filter(|rule| rule.weight > 0.0 && usable(rule)).collect();
        let (mut found, mut uses) = (vec![false; self.symbols.len()], vec![Vec::new(); self.symbols.len()]);
        let mut missing: Vec<usize> = rules.iter().map(|rule| rule.children().count()).collect();
        rules
            .iter()
            .enumerate()
            .for_each(|(at, rule)| rule.children().for_each(|child| uses[child].push(at)));
        let mut ready: Vec<usize> = (0..rules.len()).filter(|&at| missing[at] == 0).collect();
        while let Some(parent) = ready.pop().map(|at| rules[at].parent as usize) {
            found[parent] = true;
            for at in std::mem::take(&mut uses[parent]) {
                missing[at] -= 1;
                ready.extend((missing[at] == 0).then_some(at));
            }
        }
        found
    }

    /// Lists the symbols that are undefined, unreachable or never finish, each with a line. It is an error if
    /// the grammar has no sentence at all.
    pub fn review(&self) -> Result<Vec<(usize, String)>> {
        let count = self.symbols.len();
        let (mut defined, mut used, mut children) =
            (vec![None; count], vec![None; count], vec![Vec::new(); count]);
        for rule in &self.rules {
            defined[rule.parent as usize].get_or_insert(rule.line);
            children[rule.parent as usize].extend(rule.children());
            rule.children().for_each(|child| _ = used[child].get_or_insert(rule.line));
        }
        let (mut reached, mut open) = (vec![false; count], vec![self.start as usize]);
        while let Some(symbol) = open.pop() {
            reached[symbol] = true;
            open.append(&mut children[symbol]);
        }
        let (finishes, start) = (self.derivable(|_| true), self.start as usize);
        let problem = |symbol: usize| match (defined[symbol], used[symbol], self.name(symbol)) {
            (None, line, name) => {
                Some((line.unwrap_or(1), format!("the symbol {name} is undefined: it has no rules")))
            }
            (Some(line), _, name) if !reached[symbol] => {
                Some((line, format!("the symbol {name} is unreachable from {}", self.name(start))))
            }
            (Some(line), _, name) if !finishes[symbol] => {
                Some((line, format!("the symbol {name} never derives any words")))
            }
            _ => None,
        };
        let mut problems: Vec<_> =
            (0..count).filter(|&symbol| self.symbols[symbol].label.is_some()).filter_map(problem).collect();
        problems.sort();
        if finishes.get(start) != Some(&true) {
            let causes: Vec<String> =
                problems.iter().take(10).map(|(line, text)| format!("\n  line {line}: {text}")).collect();
            bail!("the grammar has no sentences{}", causes.concat());
        }
        Ok(problems)
    }

    /// The rules as NLTK's `.pcfg`.
    pub fn to_pcfg(&self) -> String {
        let mut text = format!("% start {}\n", self.name(self.start as usize));
        for rule in &self.rules {
            let items = rule.items.iter().map(|&item| match item {
                Item::Symbol(symbol) => format!(" {}", self.name(symbol as usize)),
                Item::Word(word) if self.words.word(word).contains('\'') => {
                    format!(" \"{}\"", self.words.word(word))
                }
                Item::Word(word) => format!(" '{}'", self.words.word(word)),
            });
            _ = writeln!(
                text,
                "{} ->{} [{}]",
                self.name(rule.parent as usize),
                items.collect::<String>(),
                rule.weight
            );
        }
        text
    }
}
