//! Follows, from the root down, every edge that rounding could have cheated of first place.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::costs::{Costs, NOTHING};
use super::plan::Plan;
use super::{Result, Sketch, reserve};
use crate::Fixed;
use crate::parse::layout::WORD;
use crate::parse::{Item, ParseScore, has_bit};
use crate::workspace::Stack;

/// With more items than this for each word, too many trees tie for an outline to help.
const ITEMS_PER_WORD: usize = 16;

/// How far rounding can raise a derivation of so many words. For each word it has at most two rules and two chains,
/// which are each raised by a unit at most. The rest allows for the rounding of the exact search.
fn most_slack(words: usize) -> i32 {
    5 * words as i32 + 2
}

/// An item, and how far above its least cost an exact best tree's derivation of it may seem to be.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Lead {
    item: Item,
    slack: i32,
}

pub(super) fn trace(plan: &Plan, costs: &Costs, sets: &mut [u32], mut room: &mut [u32]) -> Result<()> {
    let leads = Stack::new(reserve(&mut room, ITEMS_PER_WORD * plan.words.len())?);
    sets.fill(0);
    Tracer { plan, costs, sets, leads }.trace().ok_or(Sketch::Wasted)
}

struct Tracer<'a> {
    plan: &'a Plan<'a>,
    costs: &'a Costs<'a>,
    sets: &'a mut [u32],
    leads: Stack<'a, Lead>,
}

impl<'a> Tracer<'a> {
    fn trace(&mut self) -> Option<()> {
        let (root, words) = (self.plan.grammar.header.start as u16, self.plan.words.len());
        // What is out of range looks like nothing, so the best tree must be well within it.
        self.cell(0, words)(root).filter(|cost| cost + most_slack(words) < NOTHING.into())?;
        self.add(root, 0, words, most_slack(words))?;
        let mut done = 0;
        while let Some(&lead) = self.leads.get(done) {
            self.follow(lead)?;
            done += 1;
        }
        Some(())
    }

    /// The cost of each child that can stand over some words.
    #[inline(always)]
    fn cell(&self, start: usize, end: usize) -> impl Fn(u16) -> Option<i32> + use<'a> {
        let (plan, cell) = (self.plan, self.costs.cell(start, end));
        move |symbol| {
            if start < end {
                return cell(plan.place(symbol.into())?).map(i32::from);
            }
            let empty = plan.grammar.symbols.get(usize::from(symbol)).map_or(Fixed(0), |symbol| symbol.empty);
            (empty > Fixed::FAINTEST).then(|| plan.units(empty))
        }
    }

    fn follow(&mut self, Lead { item, slack }: Lead) -> Option<()> {
        let (plan, start, end) = (self.plan, usize::from(item.start), usize::from(item.end));
        let bar = self.cell(start, end)(item.id as u16)? + slack;
        let rules = plan.grammar.rules.get(item.id as usize);
        for rules in
            rules.chunk_by(|first, next| first.left == next.left).filter(|rules| rules[0].left < WORD)
        {
            let left = rules[0].left;
            let last = if plan.grammar.is_tag(left.into()) { start + 1 } else { end };
            for split in start..last + 1 {
                let Some(left_cost) = self.cell(start, split)(left) else {
                    continue;
                };
                let rights = self.cell(split, end);
                for rule in rules {
                    let Some(right_cost) = rights(rule.right) else { continue };
                    // Rounding the rule down spends no slack on rounding, however many rules a chain has.
                    let spare = bar - left_cost - right_cost - plan.units(rule.score);
                    if spare >= 0 {
                        self.add(left, start, split, spare)?;
                        self.add(rule.right, split, end, spare)?;
                    }
                }
            }
        }
        Some(())
    }

    fn add(&mut self, symbol: u16, start: usize, end: usize, spare: i32) -> Option<()> {
        let slack = spare.min(most_slack(end - start));
        let (item, set) = (Item::new(symbol, start, end), 32 * self.plan.grammar.set_length());
        let bits = [2 * start * set, (2 * end + 1) * set].map(|first| first + usize::from(symbol));
        if start == end
            || has_bit(self.sets, bits[0])
                && self.leads.iter().any(|lead| lead.item == item && lead.slack >= slack)
        {
            return Some(());
        }
        for bit in bits {
            // Nothing follows the last word, so it has no set of enders.
            self.sets.get_mut(bit / 32).into_iter().for_each(|word| *word |= 1 << (bit % 32));
        }
        self.leads.push(Lead { item, slack }).map(drop)
    }
}
