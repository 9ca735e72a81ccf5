//! Writes the index of [`dunnock_core::lm::direct`].

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use dunnock_core::lm::direct::{Arc, Context, Header, SECTION};
use dunnock_core::lm::{COMPONENT, LanguageModel};
use zerocopy::IntoBytes;

use super::unpack::{Entry, entries};
use crate::io::ModelFile;
use crate::pack::Packer;

/// A larger index is far from fitting in any cache.
const MAX_BYTES: usize = 16_000_000;
/// A base far past the end, which spares a lookup its load.
const NO_ARCS: u32 = 1 << 31;
const EMPTY: Arc = Arc { context: u32::MAX, node: 0, probability: 0 };

/// The same model with the index that speeds up a small one, at four or more times the size.
pub fn with_direct_index(file: &ModelFile) -> Result<ModelFile> {
    let lm = LanguageModel::new(&file.model())?;
    let ngrams: usize = lm.tables().iter().map(|table| table.shape.ngrams as usize).sum();
    check_size(ngrams * size_of::<Arc>())?;
    let (mut header, mut contexts, mut words) = (Header::default(), Vec::new(), Vec::new());
    for (level, pair) in lm.tables().windows(2).enumerate() {
        let first = contexts.len() as u32;
        let nodes = if level == 0 { lm.vocabulary().len() + 1 } else { pair[0].lines.as_flattened().len() };
        header.firsts[level] = first;
        contexts.extend(
            (0..nodes as u32).map(|node| Context { base: NO_ARCS, backoff: pair[0].value(node).backoff }),
        );
        words.extend(entries(&pair[1])?.into_iter().map(|Entry { context, word, node }| {
            let value = pair[1].value(node);
            let node = if value.backoff != 0 { node } else { 0 };
            (word, Arc { context: first + context, node, probability: value.probability })
        }));
    }
    let arcs = dovetail(words, &mut contexts)?;
    (header.contexts, header.arcs) = (contexts.len() as u32, arcs.len() as u32);
    let mut packer = Packer::default();
    packer.copy_component(&file.model(), COMPONENT, COMPONENT);
    packer.add_bytes(COMPONENT, SECTION, [header.as_bytes(), contexts.as_bytes(), arcs.as_bytes()].concat());
    packer.finish()
}

fn check_size(bytes: usize) -> Result<()> {
    ensure!(
        bytes <= MAX_BYTES,
        "the model is too large for --fast, whose index has a limit of {MAX_BYTES} bytes"
    );
    Ok(())
}

/// Sets each context's base so that no two arcs share a slot. Small rows come last, and fill the holes.
fn dovetail(mut words: Vec<(u32, Arc)>, contexts: &mut [Context]) -> Result<Vec<Arc>> {
    words.sort_unstable_by_key(|(word, arc)| (arc.context, *word));
    let mut rows: Vec<_> = words.chunk_by(|a, b| a.1.context == b.1.context).collect();
    rows.sort_by_key(|row| Reverse(row.len().ilog2()));
    let mut arcs: Vec<Arc> = Vec::new();
    for alike in rows.chunk_by(|a, b| a.len().ilog2() == b.len().ilog2()) {
        // Where one row did not fit, another of its size seldom does, so the search never turns back.
        let mut start = 0;
        for row in alike {
            let slot = |start: usize, word: u32| start + (word - row[0].0) as usize;
            let is_free = |slot: usize| arcs.get(slot).is_none_or(|arc| arc.context == EMPTY.context);
            while !row.iter().all(|&(word, _)| is_free(slot(start, word))) {
                start += 1;
            }
            arcs.resize(arcs.len().max(slot(start, row[row.len() - 1].0) + 1), EMPTY);
            check_size(size_of_val(&*arcs) + size_of_val(contexts))?;
            row.iter().for_each(|&(word, arc)| arcs[slot(start, word)] = arc);
            contexts[row[0].1.context as usize].base = (start as u32).wrapping_sub(row[0].0);
        }
    }
    Ok(arcs)
}
