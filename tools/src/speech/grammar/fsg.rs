//! Sphinx's finite-state grammars.

use std::path::Path;

use anyhow::{Result, ensure};
use dunnock_core::speech::grammar::{MAX_ARCS, Mark};

use super::Place;
use super::network::{Network, Step};

type Field<'t> = (&'t str, Place);

pub fn is_fsg(path: &Path, text: &str) -> bool {
    Place::fields(path, text).next().is_some_and(|fields| fields[0].0.eq_ignore_ascii_case("FSG_BEGIN"))
}

/// The text must pass [`is_fsg`]. The grammar's name is its intent.
pub fn read(path: &Path, text: &str) -> Result<Network> {
    let mut lines = Place::fields(path, text);
    let first = lines.next().expect("the file starts with FSG_BEGIN");
    let (mut network, mut states) = (Network::new(first[0].1.clone()), Vec::new());
    let name = network.names.add(first.get(1).map_or("command", |field| field.0));
    let (mut has_start, mut has_end, mut last) = (false, false, first[0].1.clone());
    for fields in lines {
        let (keyword, place) = &fields[0];
        let state = |(text, place): &Field| {
            let state = text.parse().ok().and_then(|index: usize| states.get(index).copied());
            state.ok_or_else(|| {
                place.error(format_args!("`{text}` is not a state below NUM_STATES, {}", states.len()))
            })
        };
        match (&*keyword.to_ascii_uppercase(), &fields[1..]) {
            ("NUM_STATES" | "N", [(count, place)]) if states.is_empty() => {
                let count = count.parse().ok().filter(|count| (1..=MAX_ARCS).contains(count));
                let count =
                    count.ok_or_else(|| place.error(format_args!("expected from 1 to {MAX_ARCS} states")))?;
                states = (0..count).map(|_| network.add_state()).collect();
            }
            ("START_STATE" | "S", [start]) => {
                network.connect(
                    [Network::START, state(start)?],
                    Step::Mark(Mark { name, value: Mark::INTENT }),
                    1.0,
                );
                has_start = true;
            }
            ("FINAL_STATE" | "F", [end]) => {
                network.connect([state(end)?, Network::END], Step::Empty, 1.0);
                has_end = true;
            }
            ("TRANSITION" | "T", [from, to, (chance, place), word @ ..]) if word.len() <= 1 => {
                let span = [state(from)?, state(to)?];
                let chance = chance.parse().ok().filter(|&chance: &f64| chance > 0.0 && chance <= 1.0);
                let chance = chance.ok_or_else(|| place.error("a probability is above 0 and at most 1"))?;
                let spoken = word.first().filter(|word| !["<sil>", "<s>", "</s>"].contains(&word.0));
                let step = spoken.map_or(Step::Empty, |(word, place)| Step::Label(network.word(word, place)));
                network.connect(span, step, chance);
            }
            ("FSG_END", []) => {
                ensure!(has_start && has_end, "{place}: START_STATE or FINAL_STATE is missing");
                return Ok(network);
            }
            _ => {
                return Err(place.error(
                    "expected NUM_STATES n once, START_STATE s, FINAL_STATE s, \
                     TRANSITION from to probability [word] or FSG_END",
                ));
            }
        }
        last = place.clone();
    }
    Err(last.error("the file ends without FSG_END"))
}
