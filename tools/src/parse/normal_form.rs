//! Rewrites a grammar so that each rule has a word, or up to two symbols, and finds what can stand next to what.
//!
//! Unary and empty rules stay, so each derivation here is exactly one of the user's grammar, at the same weight.

use hashbrown::HashMap;

use super::{Grammar, Item};

/// How many classes of word there are. Class 0 is the start of the sentence.
const CLASSES: usize = u128::BITS as usize;

#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub parent: usize,
    pub word: Option<u32>,
    pub children: [Option<usize>; 2],
    pub weight: f64,
    /// The user's rule that it completes.
    pub origin: Option<usize>,
}

impl Rule {
    pub fn children(&self) -> impl Iterator<Item = usize> + use<> {
        self.children.into_iter().flatten()
    }
}

/// The user's symbols keep their numbers.
pub(super) struct NormalForm {
    pub start: usize,
    pub rules: Vec<Rule>,
    /// For each symbol, whether it can derive nothing.
    pub nullable: Vec<bool>,
}

/// For each symbol, the class of the words under it, and two sets of classes.
pub(super) struct Neighbours {
    pub classes: Vec<u32>,
    pub preceded_by: Vec<u128>,
    pub ends_with: Vec<u128>,
}

impl NormalForm {
    pub fn new(grammar: &Grammar) -> Self {
        let nullable =
            grammar.derivable(|rule| rule.items.iter().all(|item| matches!(item, Item::Symbol(_))));
        let mut form = Self { start: grammar.start as usize, rules: Vec::new(), nullable };
        let mut added = HashMap::new();
        let mut hidden =
            |form: &mut Self, word: Option<u32>, children: [Option<usize>; 2]| -> Option<usize> {
                Some(*added.entry((word, children)).or_insert_with(|| {
                    let rule = Rule { parent: form.symbols(), word, children, weight: 1.0, origin: None };
                    form.nullable.push(word.is_none() && rule.children().all(|child| form.nullable[child]));
                    form.rules.push(rule);
                    rule.parent
                }))
            };
        for (origin, rule) in grammar.rules.iter().enumerate().filter(|(_, rule)| rule.weight > 0.0) {
            let (mut word, mut children) = (None, [None; 2]);
            for &item in rule.items.iter().rev() {
                let rest =
                    if children[1].is_some() { hidden(&mut form, None, children) } else { children[0] };
                match item {
                    Item::Word(only) if rule.items.len() == 1 => word = Some(only),
                    Item::Word(word) => children = [hidden(&mut form, Some(word), [None; 2]), rest],
                    Item::Symbol(symbol) => children = [Some(symbol as usize), rest],
                }
            }
            form.rules.push(Rule {
                parent: rule.parent as usize,
                word,
                children,
                weight: rule.weight,
                origin: Some(origin),
            });
        }
        form
    }

    pub fn symbols(&self) -> usize {
        self.nullable.len()
    }

    /// The ways in which a rule can act as a unary one: its child, and the sibling that derives nothing.
    pub fn unary_uses(&self, rule: &Rule) -> impl Iterator<Item = (usize, Option<usize>)> {
        let [left, right] = rule.children;
        let uses = [(left, right), (right, left)].into_iter();
        uses.filter_map(|(child, sibling)| {
            Some((child?, sibling)).filter(|_| sibling.is_none_or(|sibling| self.nullable[sibling]))
        })
    }

    pub fn neighbours(&self) -> Neighbours {
        let count = self.symbols();
        let (mut classes, mut ends_with, mut preceded_by) = (vec![0; count], vec![0; count], vec![0; count]);
        let (mut upward, mut downward, mut tags) = (vec![Vec::new(); count], vec![Vec::new(); count], 0);
        for rule in &self.rules {
            if rule.word.is_some() && classes[rule.parent] == 0 {
                classes[rule.parent] = 1 + (tags % (CLASSES - 1)) as u32;
                ends_with[rule.parent] = 1 << classes[rule.parent];
                tags += 1;
            }
            let [left, right] = rule.children;
            let last = [right, left.filter(|_| right.is_none_or(|right| self.nullable[right]))];
            last.into_iter().flatten().for_each(|child| upward[child].push(rule.parent));
            downward[rule.parent].extend(
                left.into_iter().chain(right.filter(|_| left.is_some_and(|left| self.nullable[left]))),
            );
        }
        propagate(&mut ends_with, &upward);
        preceded_by[self.start] = 1;
        for rule in &self.rules {
            if let [Some(left), Some(right)] = rule.children {
                preceded_by[right] |= ends_with[left];
            }
        }
        propagate(&mut preceded_by, &downward);
        Neighbours { classes, preceded_by, ends_with }
    }

    /// How often each symbol is used in a sentence, taking weights as shares and cutting off deep trees.
    pub fn usage(&self) -> Vec<f64> {
        let (mut totals, mut usage) = (vec![0.0; self.symbols()], vec![0.0; self.symbols()]);
        self.rules.iter().for_each(|rule| totals[rule.parent] += rule.weight);
        let mut level = usage.clone();
        level[self.start] = 1.0;
        for _ in 0..40 {
            usage.iter_mut().zip(&level).for_each(|(sum, share)| *sum += share);
            let mut next = vec![0.0; self.symbols()];
            for rule in &self.rules {
                rule.children()
                    .for_each(|child| next[child] += level[rule.parent] * rule.weight / totals[rule.parent]);
            }
            let growth = (next.iter().sum::<f64>() / 10.0).max(1.0);
            level = next.into_iter().map(|share| share / growth).collect();
        }
        usage
    }
}

/// Adds each set to all that its edges lead to.
fn propagate(sets: &mut [u128], edges: &[Vec<usize>]) {
    let mut changed: std::collections::VecDeque<usize> = (0..sets.len()).collect();
    while let Some(from) = changed.pop_front() {
        for &to in &edges[from] {
            if sets[from] & !sets[to] != 0 {
                sets[to] |= sets[from];
                changed.push_back(to);
            }
        }
    }
}
