//! Writes the layout of [`dunnock_core::parse::layout`].

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use dunnock_core::format::Plain;
use dunnock_core::parse::layout::{
    self, ABSENT, COMPONENT, CYCLE_PENALTY, Chain, Header, MAX_SYMBOLS, NONE, Rule, WORD,
};
use dunnock_core::{Fixed, Score};
use unicode_normalization::UnicodeNormalization;
use zerocopy::IntoBytes;

use super::Grammar;
use super::closure::Closure;
use super::normal_form::NormalForm;
use crate::io::ModelFile;
use crate::pack::Packer;
use crate::words::Words;

/// A chart of the default size has room for trees with at most this many nodes for each word.
const MAX_NODES_PER_WORD: u32 = 1 << 12;

fn fixed(log: f64) -> Fixed {
    Fixed((log * f64::from(Fixed::ONE.0)).round() as i32)
}

/// The bytes of a grouped section.
pub(super) fn grouped<T: Plain>(groups: &[Vec<T>]) -> Vec<u8> {
    let mut starts = vec![groups.len() as u32, 0];
    groups.iter().for_each(|group| starts.push(starts[starts.len() - 1] + group.len() as u32));
    [starts.as_bytes(), groups.concat().as_bytes()].concat()
}

/// A grammar's sections, to which training may add.
pub(super) struct Packing {
    pub packer: Packer,
    pub header: Header,
    /// For each packed rule, the user's rule that it completes.
    pub origins: Vec<Option<usize>>,
}

impl Packing {
    pub fn finish(mut self) -> Result<ModelFile> {
        self.packer.add(COMPONENT, layout::HEADER, &self.header);
        self.packer.finish()
    }
}

impl Grammar {
    /// The packed model.
    pub fn pack(&self) -> Result<ModelFile> {
        self.packing(true)?.finish()
    }

    /// `other_cases` adds spellings by which the words can be found in any case.
    pub(super) fn packing(&self, other_cases: bool) -> Result<Packing> {
        ensure!((self.start as usize) < self.symbols.len(), "the grammar has no start symbol");
        let form = NormalForm::new(self);
        ensure!(
            form.symbols() <= MAX_SYMBOLS,
            "in normal form the grammar has {} symbols, past the limit of {MAX_SYMBOLS}",
            form.symbols()
        );
        let closure = Closure::new(self, &form)?;
        let mut is_local: Vec<bool> = closure.chains.iter().map(|chains| !chains.is_empty()).collect();
        let tops = closure.chains.iter().flatten().map(|chain| chain.0);
        form.rules
            .iter()
            .filter_map(|rule| rule.children[0])
            .chain(tops)
            .for_each(|symbol| is_local[symbol] = true);
        let mut order: Vec<usize> = (0..form.symbols()).collect();
        order.sort_by_key(|&symbol| !is_local[symbol]);
        let mut ids = vec![0; order.len()];
        (0..).zip(&order).for_each(|(id, &symbol)| ids[symbol] = id);
        let size = closure.all().map(|ways| ways.size).max().unwrap_or(0).min(MAX_NODES_PER_WORD / 2);
        let header = Header {
            start: ids[form.start].into(),
            locals: is_local.iter().filter(|&&local| local).count() as u32,
            own_words: self.words.len() as u32,
            nodes_per_word: 2 * size + 4,
            flags: if closure.all().any(|ways| ways.total.is_infinite()) { Header::DIVERGES } else { 0 },
            ..Header::default()
        };
        let packing = Packing { packer: Packer::default(), header, origins: Vec::new() };
        let mut tables =
            Tables { grammar: self, form, closure, order, ids, names: Words::default(), packing };
        tables.add_symbols();
        tables.add_rules(other_cases)?;
        tables.add_meanings()?;
        Ok(tables.packing)
    }
}

struct Tables<'g> {
    grammar: &'g Grammar,
    form: NormalForm,
    closure: Closure,
    /// The symbols in the order of their packed ids, and the id of each.
    order: Vec<usize>,
    ids: Vec<u16>,
    names: Words,
    packing: Packing,
}

impl Tables<'_> {
    fn add_symbols(&mut self) {
        let (neighbours, usage, closure) = (self.form.neighbours(), self.form.usage(), &self.closure);
        let (mut symbols, mut chains, mut ways) = (Vec::new(), Vec::new(), Vec::new());
        for &symbol in &self.order {
            let label = self.grammar.symbols.get(symbol).and_then(|symbol| symbol.label.as_ref());
            symbols.push(layout::Symbol {
                label: label.map_or(ABSENT, |label| self.names.add(label)),
                prior: fixed(libm::log(usage[symbol].max(1e-9))),
                empty: fixed(closure.empty[symbol].best),
                class: neighbours.classes[symbol],
            });
            let chain = |&(parent, ways): &(usize, super::closure::Ways)| Chain {
                parent: self.ids[parent].into(),
                best: fixed(ways.best),
            };
            chains.push(closure.chains[symbol].iter().map(chain).collect());
            ways.extend(closure.chains[symbol].iter().map(|chain| chain.1));
        }
        let ways = ways.into_iter().chain(self.order.iter().map(|&symbol| closure.empty[symbol]));
        let ways: Vec<_> = ways
            .map(|ways| layout::Ways { total: fixed(libm::log(ways.total)), count: ways.count.into() })
            .collect();
        let mut sets = Vec::new();
        for class in 0..=neighbours.classes.iter().copied().max().unwrap_or(0) {
            for classes in [&neighbours.preceded_by, &neighbours.ends_with] {
                let word = |symbols: &[usize]| {
                    symbols.iter().rfold(0, |word, &symbol| word << 1 | (classes[symbol] >> class) as u32 & 1)
                };
                sets.extend(self.order.chunks(32).map(word));
            }
        }
        let packer = &mut self.packing.packer;
        packer.add(COMPONENT, layout::SYMBOLS, &symbols[..]);
        packer.add_bytes(COMPONENT, layout::CHAINS, grouped(&chains));
        packer.add(COMPONENT, layout::WAYS, &ways[..]);
        packer.add(COMPONENT, layout::NEIGHBOURS, &sets[..]);
    }

    fn add_rules(&mut self, other_cases: bool) -> Result<()> {
        let (symbols, mut words) = (self.order.len(), self.grammar.words.clone());
        let mut is_phrase = vec![false; symbols];
        self.form.rules.iter().for_each(|rule| is_phrase[rule.parent] |= rule.children[0].is_some());
        let (mut groups, mut by_left) =
            (vec![Vec::new(); symbols + words.len()], vec![Vec::new(); 2 * symbols]);
        for (rule, &penalised) in self.form.rules.iter().zip(&self.closure.penalised) {
            let [left, right] = rule.children.map(|child| child.map_or(NONE, |child| self.ids[child]));
            let score = fixed(libm::log(rule.weight)).minus(CYCLE_PENALTY.times_count(penalised.into()));
            let (parent, left) = (self.ids[rule.parent], if rule.word.is_some() { WORD } else { left });
            let packed = Rule { parent, left, right, penalised: penalised.into(), score };
            groups[rule.word.map_or(parent.into(), |word| symbols + word as usize)]
                .push((packed, rule.origin));
            if let [Some(child), Some(_)] = rule.children {
                by_left[2 * usize::from(left) + usize::from(!is_phrase[child])].push(packed);
            }
        }
        for (id, word) in self.grammar.words.iter().enumerate().filter(|_| other_cases) {
            for alias in spellings(word)
                .iter()
                .map(|alias| words.add(alias) as usize)
                .filter(|&alias| alias >= self.grammar.words.len())
            {
                groups.resize(groups.len().max(symbols + alias + 1), Vec::new());
                let rules = groups[symbols + id].clone();
                groups[symbols + alias].extend(rules);
            }
        }
        by_left.iter_mut().for_each(|group| group.sort_by_key(|rule| rule.parent));
        groups[..symbols].iter_mut().for_each(|group| group.sort_by_key(|(rule, _)| rule.left));
        self.packing.origins = groups.iter().flatten().map(|entry| entry.1).collect();
        let rules: Vec<Vec<Rule>> =
            groups.iter().map(|group| group.iter().map(|entry| entry.0).collect()).collect();
        let packer = &mut self.packing.packer;
        packer.add_bytes(COMPONENT, layout::WORDS, words.pack()?);
        packer.add_bytes(COMPONENT, layout::RULES, grouped(&rules));
        packer.add_bytes(COMPONENT, layout::BY_LEFT, grouped(&by_left));
        packer.add_bytes(COMPONENT, layout::TENSORS, Vec::new());
        Ok(())
    }

    fn add_meanings(&mut self) -> Result<()> {
        let mut templates = vec![Vec::new(); self.packing.origins.len()];
        for (tokens, origin) in templates.iter_mut().zip(&self.packing.origins) {
            if let Some(meaning) = origin.and_then(|rule| self.grammar.rules[rule].meaning.as_ref()) {
                meaning.pack(&mut self.names, tokens);
            }
        }
        templates
            .truncate(templates.iter().rposition(|tokens| !tokens.is_empty()).map_or(0, |last| last + 1));
        let numbers =
            self.names.iter().filter_map(|name| name.strip_prefix(['z', 'F', 'e'])?.parse::<u16>().ok());
        self.packing.header.first_fresh_name = numbers.max().map_or(1, |number| u32::from(number) + 1);
        self.packing.packer.add_bytes(COMPONENT, layout::MEANINGS, grouped(&templates));
        self.packing.packer.add_bytes(COMPONENT, layout::NAMES, self.names.pack()?);
        Ok(())
    }
}

/// The other ways to type a word, folded. A device folds only ASCII, so other letters are stored in lower case,
/// with a capital, and in capitals, and accents both joined and apart. A mark that ends the word may be left off.
fn spellings(word: &str) -> BTreeSet<String> {
    let bare = word.trim_end_matches(['.', ',', '?', '!']);
    let cases = |word: &str| {
        let lower = word.to_lowercase();
        let (initial, rest) = lower.split_at(lower.chars().next().map_or(0, char::len_utf8));
        [word.into(), initial.to_uppercase() + rest, word.to_uppercase(), lower]
    };
    let words = [word, bare].into_iter().filter(|word| !word.is_empty()).flat_map(cases);
    let forms = words.flat_map(|word| [word.nfc().collect(), word.nfd().collect(), word]);
    forms.map(|word| word.chars().map(|letter| layout::fold(letter, true)).collect()).collect()
}
