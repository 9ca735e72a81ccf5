//! Writes the section that [`Lexicon`] reads.

use anyhow::{Result, ensure};
use dunnock_core::speech::lexicon::*;
use zerocopy::IntoBytes;

/// Phones, and the id of the word that they say.
pub type Pronunciation<'a> = (&'a [u8], u32);

/// Packs sorted, distinct pronunciations of a vocabulary of `words` words.
pub fn pack(pronunciations: &[Pronunciation], words: usize) -> Result<Vec<u8>> {
    let count = pronunciations.len();
    ensure!(count <= MAX_PRONUNCIATIONS, "{count} pronunciations are past the limit of {MAX_PRONUNCIATIONS}");
    let (mut starts, mut phones) = (vec![0u32], Vec::new());
    for (pronunciation, _) in pronunciations {
        phones.extend_from_slice(pronunciation);
        starts.push(phones.len() as u32);
    }
    let ids: Vec<u32> = pronunciations.iter().map(|pronunciation| pronunciation.1).collect();
    let links = links(&ids, words)?;
    let header = Header {
        pronunciations: count as u32,
        words: words as u32,
        links: links.len() as u32,
        widest_step: widest_step(pronunciations) as u32,
    };
    Ok([header.as_bytes(), ids.as_bytes(), starts.as_bytes(), links.as_bytes(), &phones].concat())
}

fn links(ids: &[u32], words: usize) -> Result<Vec<u32>> {
    let mut by_word: Vec<(u32, u32)> = ids.iter().copied().zip(0..).collect();
    by_word.sort_unstable();
    let mut links = vec![0; words];
    for ways in by_word.chunk_by(|a, b| a.0 == b.0) {
        ensure!(ways.len() <= MAX_ALTERNATIVES, "a word has more than {MAX_ALTERNATIVES} pronunciations");
        links[ways[0].0 as usize] = match ways {
            &[(_, only)] => entry(only, 1),
            _ => {
                links.extend(ways.iter().map(|way| entry(way.1, 0)));
                entry((links.len() - ways.len() - words) as u32, ways.len() as u32)
            }
        };
    }
    Ok(links)
}

/// The search unfolds a root with all its children at once, or else the children of one arc. Each
/// list of children has an end mark, and an arc may have to be recovered first.
fn widest_step(pronunciations: &[Pronunciation]) -> usize {
    let families = |depth: usize| {
        let same = move |length: usize| {
            move |a: &Pronunciation, b: &Pronunciation| {
                a.0.len() >= length && a.0.get(..length) == b.0.get(..length)
            }
        };
        pronunciations.chunk_by(same(depth)).map(move |family| family.chunk_by(same(depth + 1)).count() + 1)
    };
    let longest = pronunciations.iter().map(|pronunciation| pronunciation.0.len()).max().unwrap_or(0);
    let root = families(0).chain(families(1)).sum();
    (2..=longest).flat_map(families).map(|arcs| arcs + 1).fold(root, usize::max)
}
