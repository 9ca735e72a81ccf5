//! Sums up the derivations that use no words of their own: empty ones, and chains of unary rules.

use anyhow::{Result, bail, ensure};
use dunnock_core::Score;
use dunnock_core::parse::layout::CYCLE_PENALTY;

use super::Grammar;
use super::normal_form::{NormalForm, Rule};

const MAX_CHAINS: usize = 1 << 23;
/// A sum over a cycle that is still growing after this many rounds is taken as infinite.
const MAX_ROUNDS: usize = 5000;

/// A set of derivations.
#[derive(Clone, Copy)]
pub(super) struct Ways {
    /// The log weight of the best, with penalties.
    pub best: f64,
    pub total: f64,
    pub count: u64,
    /// A bound on the nodes of one that repeats no cycle.
    pub size: u32,
}

impl Ways {
    const NONE: Self = Self { best: f64::NEG_INFINITY, total: 0.0, count: 0, size: 0 };

    fn times(self, other: Self) -> Self {
        let (count, size) = (self.count.saturating_mul(other.count), self.size.saturating_add(other.size));
        if count == 0 {
            Self::NONE
        } else {
            Self { best: self.best + other.best, total: self.total * other.total, count, size }
        }
    }

    fn plus(self, other: Self) -> Self {
        let (count, size) = (self.count.saturating_add(other.count), self.size.max(other.size));
        Self { best: self.best.max(other.best), total: self.total + other.total, count, size }
    }
}

/// `parent` gains `factor` times the values of `children`.
struct Equation {
    parent: usize,
    factor: Ways,
    children: [Option<usize>; 2],
    origin: Option<usize>,
}

pub(super) struct Closure {
    /// For each rule, whether the search takes the penalty from it.
    pub penalised: Vec<bool>,
    /// For each symbol, its ways to derive nothing.
    pub empty: Vec<Ways>,
    /// For each symbol, the others above it over the same words.
    pub chains: Vec<Vec<(usize, Ways)>>,
}

/// Numbers the strongly connected components so that no edge leads to a lower one.
pub(super) fn components(edges: &[Vec<usize>]) -> Vec<usize> {
    let (mut order, mut next_edge, mut reversed) =
        (Vec::new(), vec![None; edges.len()], vec![Vec::new(); edges.len()]);
    for root in 0..edges.len() {
        edges[root].iter().for_each(|&to| reversed[to].push(root));
        let mut path: Vec<usize> = next_edge[root].is_none().then_some(root).into_iter().collect();
        while let Some(&node) = path.last() {
            let at = next_edge[node].map_or(0, |at| at + 1);
            next_edge[node] = Some(at);
            match edges[node].get(at) {
                Some(&to) => path.extend(next_edge[to].is_none().then_some(to)),
                None => order.extend(path.pop()),
            }
        }
    }
    let mut component = vec![usize::MAX; edges.len()];
    for (number, &root) in order.iter().rev().enumerate() {
        let mut open = vec![root];
        while let Some(node) = open.pop() {
            if component[node] == usize::MAX {
                component[node] = number;
                open.extend(&reversed[node]);
            }
        }
    }
    component
}

impl Closure {
    pub fn new(grammar: &Grammar, form: &NormalForm) -> Result<Self> {
        let mut parents = vec![Vec::new(); form.symbols()];
        form.rules
            .iter()
            .for_each(|rule| form.unary_uses(rule).for_each(|(child, _)| parents[child].push(rule.parent)));
        let mut solver =
            Solver { grammar, component: components(&parents), values: vec![Ways::NONE; form.symbols()] };
        let penalty = f64::from(CYCLE_PENALTY.to_f32());
        let in_cycle = |rule: &Rule| {
            form.unary_uses(rule).any(|(child, _)| solver.component[child] == solver.component[rule.parent])
        };
        let penalised: Vec<bool> =
            form.rules.iter().map(|rule| libm::log(rule.weight) > -penalty && in_cycle(rule)).collect();
        let equations = form.rules.iter().zip(&penalised).map(|(rule, &penalised)| {
            let best = libm::log(rule.weight) - if penalised { penalty } else { 0.0 };
            let factor = Ways { best, total: rule.weight, count: 1, size: 1 };
            (rule, Equation { parent: rule.parent, factor, children: rule.children, origin: rule.origin })
        });
        let empties = equations
            .clone()
            .filter(|(rule, _)| rule.word.is_none() && rule.children().all(|child| form.nullable[child]));
        solver.solve(empties.map(|(_, equation)| equation).collect())?;
        let empty = std::mem::replace(&mut solver.values, vec![Ways::NONE; form.symbols()]);
        let mut steps: Vec<Vec<Equation>> = parents.iter().map(|_| Vec::new()).collect();
        for (rule, equation) in equations {
            for (child, sibling) in form.unary_uses(rule) {
                let factor = sibling.map_or(equation.factor, |sibling| equation.factor.times(empty[sibling]));
                steps[child].push(Equation { factor, children: [Some(child), None], ..equation });
            }
        }
        let (mut chains, mut count) = (Vec::new(), 0);
        for foot in 0..form.symbols() {
            chains.push(solver.chains(foot, &steps)?);
            count += chains[foot].len();
            ensure!(
                count <= MAX_CHAINS,
                "the grammar's chains of unary rules are past the limit of {MAX_CHAINS}"
            );
        }
        Ok(Self { penalised, empty, chains })
    }

    /// Every set of derivations.
    pub fn all(&self) -> impl Iterator<Item = &Ways> {
        self.chains.iter().flatten().map(|chain| &chain.1).chain(&self.empty)
    }
}

struct Solver<'g> {
    grammar: &'g Grammar,
    component: Vec<usize>,
    values: Vec<Ways>,
}

impl Solver<'_> {
    fn chains(&mut self, foot: usize, steps: &[Vec<Equation>]) -> Result<Vec<(usize, Ways)>> {
        let mut equations: Vec<Equation> =
            steps[foot].iter().map(|step| Equation { children: [None; 2], ..*step }).collect();
        let (mut reached, mut next) = (std::collections::BTreeSet::new(), 0);
        while let Some(parent) = equations.get(next).map(|equation| equation.parent) {
            if reached.insert(parent) {
                equations.extend(steps[parent].iter().map(|step| Equation { ..*step }));
            }
            next += 1;
        }
        self.solve(equations)?;
        Ok(reached
            .into_iter()
            .map(|parent| (parent, std::mem::replace(&mut self.values[parent], Ways::NONE)))
            .collect())
    }

    fn solve(&mut self, mut equations: Vec<Equation>) -> Result<()> {
        equations.sort_by_key(|equation| (self.component[equation.parent], equation.parent));
        let groups: Vec<&[Equation]> =
            equations.chunk_by(|a, b| self.component[a.parent] == self.component[b.parent]).collect();
        groups.into_iter().try_for_each(|group| self.solve_component(group))
    }

    /// Evaluates each symbol once. Gives a symbol whose best improved, and the greatest share by which a total grew.
    fn round(&mut self, equations: &[Equation]) -> (Option<usize>, f64) {
        let (mut improved, mut growth) = (None, 0.0f64);
        for group in equations.chunk_by(|a, b| a.parent == b.parent) {
            let term = |equation: &Equation| {
                equation
                    .children
                    .iter()
                    .flatten()
                    .fold(equation.factor, |ways, &child| ways.times(self.values[child]))
            };
            let new = group.iter().map(term).fold(Ways::NONE, Ways::plus);
            let old = std::mem::replace(&mut self.values[group[0].parent], new);
            improved = improved.or((new.best > old.best).then_some(group[0].parent));
            growth = growth.max(1.0 - old.total / new.total);
        }
        (improved, growth)
    }

    fn solve_component(&mut self, equations: &[Equation]) -> Result<()> {
        let (mut improved, mut growth) = self.round(equations);
        let own = self.component[equations[0].parent];
        if equations
            .iter()
            .flat_map(|equation| equation.children)
            .flatten()
            .all(|child| self.component[child] != own)
        {
            return Ok(());
        }
        let members = equations.chunk_by(|a, b| a.parent == b.parent).count();
        let size = equations.iter().map(|equation| self.values[equation.parent].size).max().unwrap_or(0);
        for round in 0..MAX_ROUNDS.max(members + 2) {
            if improved.is_none() && growth < 1e-12 {
                break;
            }
            (improved, growth) = self.round(equations);
            if improved.is_some() && round > members {
                let line = equations
                    .iter()
                    .filter_map(|equation| equation.origin)
                    .map(|rule| self.grammar.rules[rule].line)
                    .min();
                bail!(
                    "line {}: a cycle of rules multiplies the weight by more than one, so no tree is the best",
                    line.unwrap_or(0)
                );
            }
        }
        for equation in equations {
            let ways = &mut self.values[equation.parent];
            (ways.count, ways.size) = (u64::MAX, size.saturating_add(1).saturating_mul(members as u32));
            ways.total = if growth > 1e-6 { f64::INFINITY } else { ways.total };
        }
        Ok(())
    }
}
