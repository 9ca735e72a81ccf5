//! Writes the section that [`Lookahead`](dunnock_core::speech::lookahead::Lookahead) reads.

use std::collections::BTreeMap;

use anyhow::Result;
use dunnock_core::lm::{LanguageModel, State};
use dunnock_core::speech::lexicon::{Lexicon, MAX_COST, entry};
use dunnock_core::speech::lookahead::short_key;
use dunnock_core::speech::phones::LOOKAHEAD_PER_NAT;
use dunnock_core::speech::state_key;
use zerocopy::IntoBytes;

use crate::lm::Ngrams;

/// Lists the n-grams of `listed`, which are some of those in `packed`.
pub fn pack(listed: &Ngrams, packed: &LanguageModel, lexicon: &Lexicon) -> Result<Vec<u8>> {
    let mut lists = BTreeMap::new();
    let mut add = |context: &[u32], index: usize| {
        let (order, mut state, mut list) = (&listed.orders[context.len()], State::default(), Vec::new());
        if order.successors(index).is_empty() {
            return Ok(());
        }
        context.iter().for_each(|&word| _ = packed.advance::<f32>(&mut state, word));
        for &word in &order.words[order.successors(index)] {
            let cost = (-packed.advance::<f32>(&mut { state }, word).score * LOOKAHEAD_PER_NAT as f32) as u32;
            list.extend(
                lexicon.pronunciations(word).filter(|_| cost <= MAX_COST).map(|way| entry(way, cost)),
            );
        }
        list.sort_unstable();
        // Shorter contexts come first and win, so the list of all words is never displaced.
        lists.entry(short_key(state_key(&state))).or_insert(list);
        anyhow::Ok(())
    };
    add(&[], 0)?;
    (1..listed.orders.len()).try_for_each(|length| listed.for_each(length, &mut add))?;
    let mut section = vec![lists.len() as u32];
    section.extend(lists.keys().chain(&[0]));
    for list in lists.values() {
        section.push(section[section.len() - 1] + list.len() as u32);
    }
    section.extend(lists.values().flatten());
    Ok(section.as_bytes().to_vec())
}
