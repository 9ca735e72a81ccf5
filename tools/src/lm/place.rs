//! Chooses a table's shape and pilots, so that no line overflows.

use anyhow::{Context, Result};
use dunnock_core::lm::layout::{LANES, Shape, word_bits};

const LOAD: f64 = 0.935;
const KEYS_PER_GROUP: usize = 8;
/// Pilots tried in the hope of leaving a slot free in every line, which makes the last groups easy.
const GENTLE_TRIES: u8 = 12;
/// With fewer bits than this in the entry, each n-gram gets a value of its own, at three times the size.
const MIN_CODE_BITS: u32 = 8;
/// Codes need no more than this, and a longer key spreads better.
const MAX_CODE_BITS: u32 = 13;

/// Without lanes, the n-grams of one word and one line of parents stay together. In a text so regular that
/// these attempts all fail, such clumps would cost much room.
const ATTEMPTS_AHEAD: u64 = 4;
/// Nodes have 32 bits, and a shape may round its lines up.
const MAX_LINES: usize = u32::MAX as usize / LANES - 256;

/// The n-grams of one order, as the table sees them.
pub struct Keys<'k> {
    pub parents: &'k [u32],
    pub words: &'k [u32],
    /// Every parent is below this.
    pub parent_limit: usize,
    pub vocabulary: usize,
}

/// A shape, whose number of values is still to be set, and its pilots. With `ahead`, lines do not depend on
/// the lanes of parents, if that costs no room.
pub fn place(keys: &Keys, exact: bool, ahead: bool) -> Result<(Shape, Vec<u8>)> {
    let least = ((keys.words.len() + 1) as f64 / LOAD / LANES as f64).ceil() as usize;
    let tries = |attempts: u64, adapt: &dyn Fn(Shape) -> Option<Shape>| {
        let mut lines = least;
        for attempt in 0..attempts {
            let shape = adapt((lines < MAX_LINES).then(|| shape(keys, lines, exact, attempt))?)?;
            if let Some(pilots) = choose_pilots(keys, &shape) {
                return Some((shape, pilots));
            }
            lines = shape.lines as usize + (shape.lines as usize * (1 + attempt as usize) / 200).max(1);
        }
        None
    };
    let without_lanes = tries(if ahead { ATTEMPTS_AHEAD } else { 0 }, &|shape| without_lanes(shape, keys));
    without_lanes.or_else(|| tries(u64::MAX, &Some)).context("there are too many n-grams of one order")
}

fn shape(keys: &Keys, lines: usize, exact: bool, seed: u64) -> Shape {
    let word_bits = word_bits(keys.vocabulary);
    let lines_for = |parent_bits: u32| ((keys.parent_limit - 1) >> parent_bits) + 1;
    // At least one bit must be left for the code.
    let most = 31 - word_bits;
    let mut parent_bits = (0..most).find(|&bits| lines_for(bits) <= lines).unwrap_or(most);
    // Spare lines cost less than such values, up to a point.
    let inline = (32 - MIN_CODE_BITS).checked_sub(word_bits).filter(|&bits| lines_for(bits) <= lines * 3);
    if let Some(bits) = inline.filter(|_| !exact) {
        parent_bits = parent_bits.min(bits);
    }
    let groups = keys.words.len() / KEYS_PER_GROUP + 1;
    // The keys must be able to tell the groups apart.
    let roomy = (30 - groups.ilog2()).clamp(MIN_CODE_BITS, MAX_CODE_BITS);
    let code_bits = (32 - word_bits - parent_bits).min(roomy);
    let mut random = fastrand::Rng::with_seed(seed);
    Shape {
        ngrams: keys.words.len() as u32,
        lines: lines.max(lines_for(parent_bits)) as u32,
        groups: groups as u32,
        values: 0,
        node_mask: if exact || code_bits < MIN_CODE_BITS { u32::MAX } else { 0 },
        code_mask: (1 << code_bits) - 1,
        parent_bits: parent_bits as u8,
        fixed_mask: 0,
        lane_mask: 0,
        parent_factor: (random.u32(..) | 1) << code_bits,
        word_factor: (random.u32(..) | 1) << (code_bits + parent_bits),
    }
}

/// `shape`, changed so that a parent's lane has no say in the line, if the entry has room for that.
fn without_lanes(shape: Shape, keys: &Keys) -> Option<Shape> {
    let lane_bits = LANES.ilog2();
    let parent_bits = lane_bits.max(shape.parent_bits.into());
    let room = (32 - word_bits(keys.vocabulary)).saturating_sub(parent_bits);
    let code_bits = room.min(shape.code_mask.count_ones()).min(u16::BITS - lane_bits);
    // There may now be too few keys to tell the groups apart.
    let fixed_bits = (shape.groups.ilog2() + 2).saturating_sub(32 - code_bits - lane_bits).min(u8::BITS);
    let odd = fastrand::Rng::with_seed(shape.word_factor.into()).u32(..) | 1;
    (code_bits >= MIN_CODE_BITS).then(|| Shape {
        lines: shape.lines.next_multiple_of(1 << fixed_bits),
        groups: shape.groups.next_multiple_of(1 << fixed_bits),
        code_mask: (1 << code_bits) - 1,
        parent_bits: parent_bits as u8,
        fixed_mask: ((1u32 << fixed_bits) - 1) as u8,
        lane_mask: (LANES as u16 - 1) << code_bits,
        parent_factor: 1 << code_bits,
        word_factor: odd << (code_bits + parent_bits),
        ..shape
    })
}

/// Places the largest groups first, while there is most room.
fn choose_pilots(keys: &Keys, shape: &Shape) -> Option<Vec<u8>> {
    let pairs =
        || keys.parents.iter().zip(keys.words).map(|(&parent, &word)| [parent, shape.key(parent, word)]);
    let (starts, members) =
        crate::sort::group_by_key(shape.groups as usize, pairs, |pair| shape.group(pair[0], pair[1]));
    let group = |index: u32| &members[starts[index as usize] as usize..starts[index as usize + 1] as usize];
    let largest = (0..shape.groups).map(|index| group(index).len()).max().unwrap_or(0);
    let (_, order) =
        crate::sort::group_by_key(largest + 1, || 0..shape.groups, |&index| largest - group(index).len());
    let mut loads = vec![0u8; shape.lines as usize];
    // Slot 0 stays empty, as node 0 means none.
    loads[0] = 1;
    let mut pilots = vec![0; shape.groups as usize];
    for index in order {
        let mut fits =
            |pilot: u8, capacity: usize| try_pilot(shape, &mut loads, group(index), pilot, capacity as u8);
        let gentle = (0..GENTLE_TRIES).find(|&pilot| fits(pilot, LANES - 1));
        pilots[index as usize] = gentle.or_else(|| (0..=u8::MAX).find(|&pilot| fits(pilot, LANES)))?;
    }
    Some(pilots)
}

/// Adds a group to the loads of its lines, unless that would take one past `capacity`.
#[inline]
fn try_pilot(shape: &Shape, loads: &mut [u8], group: &[[u32; 2]], pilot: u8, capacity: u8) -> bool {
    let lines = || group.iter().map(|&[parent, key]| shape.line(parent, key, pilot) as usize);
    // Most tries fail, and this finds that out with no branch for each key.
    if lines().fold(0, |fullest, line| loads[line].max(fullest)) >= capacity {
        return false;
    }
    for (placed, line) in lines().enumerate() {
        if loads[line] == LANES as u8 {
            lines().take(placed).for_each(|line| loads[line] -= 1);
            return false;
        }
        loads[line] += 1;
    }
    true
}
