//! Unfolds JSGF rules into one network.

use anyhow::Result;
use dunnock_core::speech::grammar::{FIRST_LIST, MAX_ARCS, Mark};

use super::Place;
use super::jsgf::{Expansion, Kind};
use super::network::{Network, Step};
use super::rules::Rules;

/// The deepest nesting of rules and brackets together.
const MAX_DEPTH: usize = 1000;

/// A rule that is being unfolded between two states.
struct Active {
    rule: usize,
    span: [u32; 2],
}

struct Expander<'r> {
    rules: &'r Rules,
    network: Network,
    active: Vec<Active>,
    visits: usize,
    depth: usize,
    unused_lists: Vec<usize>,
}

pub fn expand(rules: &Rules) -> Result<Network> {
    let mut network = Network::new(rules.all[rules.intents[0]].place.clone());
    rules.lists.iter().for_each(|&list| _ = network.names.add(&rules.all[list].name));
    network.lists = rules.lists.len();
    let mut expander = Expander {
        rules,
        network,
        active: Vec::new(),
        visits: 0,
        depth: 0,
        unused_lists: rules.lists.clone(),
    };
    for &intent in &rules.intents {
        let (network, rule) = (&mut expander.network, &rules.all[intent]);
        let (start, mark) =
            (network.add_state(), Mark { name: network.names.add(&rule.name), value: Mark::INTENT });
        network.connect([Network::START, start], Step::Mark(mark), 1.0);
        expander.rule(intent, [start, Network::END], 1.0, &rule.place)?;
    }
    if let Some(list) = expander.unused_lists.first().map(|&list| &rules.all[list]) {
        return Err(list.place.error(format_args!("no command uses the list <{}>", list.name)));
    }
    Ok(expander.network)
}

impl Expander<'_> {
    /// Adds the paths of an expansion between two states. It adds no arc into the first or out of the last,
    /// so alternatives can share both.
    fn add(&mut self, expansion: &Expansion, span: [u32; 2], chance: f64) -> Result<()> {
        (self.visits, self.depth) = (self.visits + 1, self.depth + 1);
        if self.visits > MAX_ARCS {
            let outermost = &self.rules.all[self.active[0].rule];
            let cause = format_args!("<{}> expands past the limit of {MAX_ARCS} parts", outermost.name);
            return Err(outermost.place.error(cause));
        }
        if self.depth > MAX_DEPTH {
            return Err(expansion.place.error(format_args!("rules nest past the limit of {MAX_DEPTH}")));
        }
        match &expansion.kind {
            Kind::Word(word) => {
                let label = self.network.word(word, &expansion.place);
                self.network.connect(span, Step::Label(label), chance);
            }
            Kind::Rule(_, rule) => self.rule(*rule, span, chance, &expansion.place)?,
            Kind::Sequence(parts) => self.sequence(parts, span, chance)?,
            Kind::Alternatives(choices) => {
                let mut possible = choices.iter().filter(|choice| choice.0 > 0.0);
                possible.try_for_each(|(share, choice)| self.add(choice, span, chance * share))?;
            }
            Kind::Optional(inner) => {
                self.add(inner, span, chance)?;
                self.network.connect(span, Step::Empty, chance);
            }
            Kind::Repeat(inner) => {
                let [first, last] = self.enclose(span, [Step::Empty; 2], chance);
                self.network.connect([last, first], Step::Empty, 1.0);
                self.add(inner, [first, last], 1.0)?;
            }
            Kind::Tagged { inner, name, value } => {
                let names = &mut self.network.names;
                let open = Mark {
                    name: names.add(name),
                    value: value.as_ref().map_or(Mark::SPOKEN, |value| names.add(value)),
                };
                let inside =
                    self.enclose(span, [open, Mark { name: 0, value: Mark::CLOSE }].map(Step::Mark), chance);
                self.add(inner, inside, 1.0)?;
            }
        }
        self.depth -= 1;
        Ok(())
    }

    /// Two new states within a span, joined to its ends by `steps`.
    fn enclose(&mut self, [from, to]: [u32; 2], steps: [Step; 2], chance: f64) -> [u32; 2] {
        let inside = [self.network.add_state(), self.network.add_state()];
        self.network.connect([from, inside[0]], steps[0], chance);
        self.network.connect([inside[1], to], steps[1], 1.0);
        inside
    }

    fn sequence(&mut self, parts: &[Expansion], [mut from, to]: [u32; 2], mut chance: f64) -> Result<()> {
        if parts.is_empty() {
            self.network.connect([from, to], Step::Empty, chance);
        }
        for (index, part) in parts.iter().enumerate() {
            let next = if index + 1 == parts.len() { to } else { self.network.add_state() };
            self.add(part, [from, next], chance)?;
            (from, chance) = (next, 1.0);
        }
        Ok(())
    }

    fn rule(&mut self, rule: usize, [from, to]: [u32; 2], chance: f64, place: &Place) -> Result<()> {
        let definition = &self.rules.all[rule];
        if let Some(active) = self.active.iter().find(|active| active.rule == rule) {
            if active.span[1] != to {
                return Err(place.error(format_args!(
                    "<{}> is used within itself before its end, or under a tag, * or +; a finite-state search \
                     takes only right recursion, where the rule comes last",
                    definition.name
                )));
            }
            self.network.connect([from, active.span[0]], Step::Empty, chance);
            return Ok(());
        }
        let span = [self.network.add_state(), to];
        self.network.connect([from, span[0]], Step::Empty, chance);
        if let Some(list) = self.rules.lists.iter().position(|&list| list == rule) {
            self.unused_lists.retain(|&list| list != rule);
            self.network.connect(span, Step::Label(FIRST_LIST + list as u32), 1.0);
        }
        self.active.push(Active { rule, span });
        self.add(&definition.body, span, 1.0)?;
        self.active.pop();
        Ok(())
    }
}
