//! Derives every category from the words up, and writes the context-free rules that make them.
//!
//! Rules with the same names of symbols form a family, which is matched one child at a time. A hidden
//! symbol stands for each *view* of a child, which is the features that the family looks at, and another for
//! each state of the match. So head words multiply only where a rule relates two of them, and a tree that
//! two rules both allow is derived once.

use std::collections::VecDeque;

use anyhow::{Result, anyhow, ensure};
use dunnock_core::parse::layout::MAX_SYMBOLS;
use hashbrown::{HashMap, HashSet};

use super::deferred::Deferred;
use super::graph::Graph;
use super::syntax::label;
use super::{Part, Production, type_of};
use crate::parse::{Grammar, Item, Rule, Term};
use crate::words::Words;

const MAX_UNIFICATIONS: usize = 5_000_000;

/// The rules of a family that still match. Each graph has the parent, the template, and then the children
/// that are left, last first.
type Matches = Vec<(usize, Graph)>;

#[derive(Default)]
struct Position {
    features: HashSet<u32>,
    view_symbols: HashMap<Graph, u32>,
    views: Vec<(Graph, u32)>,
    /// The matches that wait for this child, with the items so far.
    waiting: Vec<(Matches, Vec<Item>)>,
    /// The states after this child.
    states: HashMap<Matches, u32>,
}

enum Task {
    Category(Graph, u32),
    Match { family: usize, at: usize, matches: Matches, items: Vec<Item> },
}

struct Compiler<'p> {
    productions: &'p [Production],
    grammar: Grammar,
    names: Words,
    /// A rule of each family, and a position for each of its parts.
    families: Vec<(&'p Production, Vec<Position>)>,
    /// Where each name of a symbol occurs.
    uses: HashMap<&'p str, Vec<(usize, usize)>>,
    categories: HashMap<Graph, u32>,
    start: Graph,
    tasks: VecDeque<Task>,
    unifications: usize,
    /// The line of the rule in hand.
    line: usize,
}

/// The context-free grammar of the file `name`.
pub(in crate::parse) fn compile(name: &str, productions: &[Production], start: &Term) -> Result<Grammar> {
    let (deferred, mut names) = (Deferred::find(productions), Words::default());
    let mut compiler = Compiler {
        productions,
        grammar: Grammar::default(),
        start: Graph::new(&[deferred.strip(start)], &mut names),
        names,
        families: Vec::new(),
        uses: HashMap::new(),
        categories: HashMap::new(),
        tasks: VecDeque::new(),
        unifications: 0,
        line: 1,
    };
    compiler.grammar.start = compiler.grammar.add_symbol(None);
    compiler.run(&deferred).map_err(|error| anyhow!("{name}:{}: {error}", compiler.line))?;
    let grammar = compiler.grammar;
    ensure!(
        grammar.rules.iter().any(|rule| rule.parent == grammar.start),
        "{name}: the features allow no sentence"
    );
    Ok(grammar)
}

impl<'p> Compiler<'p> {
    fn run(&mut self, deferred: &Deferred) -> Result<()> {
        let (mut ids, mut starts) = (HashMap::new(), Vec::<Matches>::new());
        for (index, production) in self.productions.iter().enumerate() {
            self.line = production.line;
            let shape = production.parts.iter().map(|part| match part {
                Part::Word(word) => (true, &**word),
                Part::Category(category) => (false, type_of(category)),
            });
            let family =
                *ids.entry((type_of(&production.parent), shape.collect::<Vec<_>>())).or_insert(starts.len());
            if family == starts.len() {
                starts.push(Vec::new());
                self.families
                    .push((production, production.parts.iter().map(|_| Position::default()).collect()));
                production
                    .categories()
                    .for_each(|(at, child)| self.uses.entry(type_of(child)).or_default().push((family, at)));
            }
            let mut terms = vec![deferred.strip(&production.parent), deferred.template(production)];
            for (at, child) in production.categories() {
                self.families[family].1[at]
                    .features
                    .extend(child.fields().map(|field| self.names.add(field.0)));
                terms.insert(2, deferred.strip(child));
            }
            let graph = Graph::new(&terms, &mut self.names);
            starts[family].push((index, graph.extract(&graph.roots)?));
        }
        self.tasks.extend(starts.into_iter().enumerate().map(|(family, matches)| Task::Match {
            family,
            at: 0,
            matches,
            items: Vec::new(),
        }));
        while let Some(task) = self.tasks.pop_front() {
            match task {
                Task::Category(category, symbol) => self.spread(&category, symbol)?,
                Task::Match { family, at, matches, items } => self.resume(family, at, matches, items)?,
            }
            let fits = self.grammar.symbols.len() <= MAX_SYMBOLS && self.unifications <= MAX_UNIFICATIONS;
            ensure!(fits, "the features have too many combinations, or grow without bound");
        }
        Ok(())
    }

    fn link(&mut self, parent: u32, items: Vec<Item>) {
        self.grammar.rules.push(Rule { line: self.line, ..Rule::new(parent, items, 1.0) });
    }

    /// Offers a new category wherever its name occurs.
    fn spread(&mut self, category: &Graph, symbol: u32) -> Result<()> {
        if self.start.consume(category)?.is_some() {
            self.link(self.grammar.start, vec![Item::Symbol(symbol)]);
        }
        let places = self.uses.get(type_of(&category.term(0, &self.names)?)).cloned().unwrap_or_default();
        for (family, at) in places {
            self.line = self.families[family].0.line;
            let position = &mut self.families[family].1[at];
            let view = category.project(|feature| position.features.contains(&feature))?;
            let known = position.view_symbols.get(&view).copied();
            let view_symbol =
                *position.view_symbols.entry(view.clone()).or_insert_with(|| self.grammar.add_symbol(None));
            if known.is_none() {
                position.views.push((view, view_symbol));
                let view = position.views.len() - 1;
                (0..position.waiting.len())
                    .try_for_each(|waiting| self.advance(family, at, waiting, view))?;
            }
            self.link(view_symbol, vec![Item::Symbol(symbol)]);
        }
        Ok(())
    }

    fn resume(&mut self, family: usize, mut at: usize, matches: Matches, mut items: Vec<Item>) -> Result<()> {
        let (production, positions) = &mut self.families[family];
        self.line = production.line;
        while let Some(Part::Word(word)) = production.parts.get(at) {
            items.push(Item::Word(self.grammar.words.add(word)));
            at += 1;
        }
        let Some(position) = positions.get_mut(at) else { return self.complete(&matches, &items) };
        position.waiting.push((matches, items));
        let waiting = position.waiting.len() - 1;
        (0..position.views.len()).try_for_each(|view| self.advance(family, at, waiting, view))
    }

    fn advance(&mut self, family: usize, at: usize, waiting: usize, view: usize) -> Result<()> {
        let position = &mut self.families[family].1[at];
        let ((before, items), (view, view_symbol)) = (&position.waiting[waiting], &position.views[view]);
        self.unifications += before.len();
        let mut matches = Matches::new();
        for (index, graph) in before {
            matches.extend(graph.consume(view)?.map(|graph| (*index, graph)));
        }
        if !matches.is_empty() {
            let items = [items, &[Item::Symbol(*view_symbol)][..]].concat();
            let state = *position.states.entry(matches).or_insert_with_key(|matches| {
                let state = self.grammar.add_symbol(None);
                self.tasks.push_back(Task::Match {
                    family,
                    at: at + 1,
                    matches: matches.clone(),
                    items: vec![Item::Symbol(state)],
                });
                state
            });
            self.link(state, items);
        }
        Ok(())
    }

    fn complete(&mut self, matches: &Matches, items: &[Item]) -> Result<()> {
        let first = self.grammar.rules.len();
        for (index, graph) in matches {
            let Production { weight, line, .. } = self.productions[*index];
            self.line = line;
            let category = graph.extract(&graph.roots[..1])?;
            let label = label(&category.term(0, &self.names)?);
            let parent = *self.categories.entry(category).or_insert_with_key(|category| {
                let symbol = self.grammar.add_symbol(Some(label));
                self.tasks.push_back(Task::Category(category.clone(), symbol));
                symbol
            });
            let meaning = Some(graph.term(1, &self.names)?).filter(|record| !record.arguments.is_empty());
            match self.grammar.rules[first..]
                .iter_mut()
                .find(|rule| rule.parent == parent && rule.meaning == meaning)
            {
                Some(same) => same.weight = same.weight.max(weight),
                None => {
                    self.grammar.rules.push(Rule { parent, items: items.to_vec(), weight, meaning, line })
                }
            }
        }
        Ok(())
    }
}
