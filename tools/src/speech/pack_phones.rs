//! Writes the section that [`Phones`] reads, with just the HMMs that some pronunciations need.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use dunnock_core::speech::phones::*;
use dunnock_core::{Fixed, Score};
use hashbrown::HashMap;
use zerocopy::IntoBytes;

use super::acoustic::{AcousticModel, Hmm, PhoneSet, Triphone};
use super::pack_lexicon::Pronunciation;

/// The share of word ends at which a pause is expected, for look-ahead.
const PAUSE_SHARE: f32 = 0.3;
/// How much of a neighbour's rarity counts as look-ahead, since the context may well favour it.
const RARITY_WEIGHT: f32 = 0.5;

/// The section, and the senones that it numbers, by their ids in the acoustic model.
pub struct PackedPhones {
    pub section: Vec<u8>,
    pub senones: Vec<u16>,
}

/// For each position, phone and left neighbour, the right neighbours that can occur.
type Contexts = BTreeMap<(Position, u8, u8), BTreeSet<u8>>;

#[derive(Default)]
struct Tables<'a> {
    hmms: Vec<&'a Hmm>,
    hmm_ids: HashMap<&'a Hmm, usize>,
    rows: Vec<u16>,
    row_ids: HashMap<Vec<u16>, u32>,
    endings: Vec<Ending>,
    followers: Vec<u8>,
    follower_ids: HashMap<Vec<u8>, u32>,
}

/// `unigrams` holds the log probability of each word.
pub fn pack(
    model: &AcousticModel,
    pronunciations: &[Pronunciation],
    unigrams: &[f32],
) -> Result<PackedPhones> {
    let (phones, count) = (&model.phones, model.phones.names.len());
    let mut shares = vec![0.0; count];
    pronunciations
        .iter()
        .for_each(|&(phones, word)| shares[usize::from(phones[0])] += libm::expf(unigrams[word as usize]));
    shares.push(PAUSE_SHARE);
    let mut tables = Tables::default();
    let fillers: Vec<u16> = [phones.silence]
        .iter()
        .chain(&model.noises)
        .map(|&phone| tables.id(&phones.hmms[usize::from(phone)]))
        .collect();
    let mut index = vec![0u32; 4 * count * count];
    for ((position, base, left), rights) in contexts(phones, pronunciations) {
        let mut hmm = |right: u8| {
            let right = if usize::from(right) == count { phones.silence } else { right };
            tables.id(&phones.hmms[phones.nearest(Triphone { position, base, left, right }) as usize])
        };
        let choices: Vec<(u16, u8)> = rights.into_iter().map(|right| (hmm(right), right)).collect();
        index[(position as usize * count + usize::from(base)) * count + usize::from(left)] = match position {
            Position::First | Position::Inside => tables.add_row(&choices, count),
            Position::Last | Position::Only => tables.add_endings(choices, &shares),
        };
    }
    ensure!(
        tables.hmms.len() <= MAX_HMMS,
        "{} different HMMs are past the limit of {MAX_HMMS}",
        tables.hmms.len()
    );
    ensure!(
        tables.endings.len().max(tables.followers.len()) < 1 << 24,
        "there are too many cross-word contexts"
    );
    Ok(tables.finish(model, &index, &fillers))
}

fn contexts(phones: &PhoneSet, pronunciations: &[Pronunciation]) -> Contexts {
    let edges = |edge: fn(&[u8]) -> u8, pause: u8| -> BTreeSet<u8> {
        pronunciations.iter().map(|word| edge(word.0)).chain([pause]).collect()
    };
    let (before, after) =
        (edges(|word| word[word.len() - 1], phones.silence), edges(|word| word[0], phones.names.len() as u8));
    let (mut contexts, mut openings) = (Contexts::new(), BTreeSet::new());
    for &(word, _) in pronunciations {
        openings.insert(&word[..word.len().min(2)]);
        for three in word.windows(3) {
            contexts.entry((Position::Inside, three[1], three[0])).or_default().insert(three[2]);
        }
        if let [.., left, last] = *word {
            contexts.entry((Position::Last, last, left)).or_insert_with(|| after.clone());
        }
    }
    for (opening, &left) in
        openings.into_iter().flat_map(|opening| before.iter().map(move |left| (opening, left)))
    {
        match *opening {
            [first, right] => contexts.entry((Position::First, first, left)).or_default().extend([right]),
            _ => contexts.entry((Position::Only, opening[0], left)).or_default().extend(&after),
        }
    }
    contexts
}

impl<'a> Tables<'a> {
    fn id(&mut self, hmm: &'a Hmm) -> u16 {
        *self.hmm_ids.entry(hmm).or_insert_with(|| {
            self.hmms.push(hmm);
            self.hmms.len() - 1
        }) as u16
    }

    fn add_row(&mut self, choices: &[(u16, u8)], width: usize) -> u32 {
        let mut row = vec![0; width];
        choices.iter().for_each(|&(hmm, right)| row[usize::from(right)] = hmm);
        *self.row_ids.entry(row).or_insert_with_key(|row| {
            self.rows.extend(row);
            (self.rows.len() / width - 1) as u32
        })
    }

    fn add_endings(&mut self, mut choices: Vec<(u16, u8)>, shares: &[f32]) -> u32 {
        let first = self.endings.len();
        choices.sort_unstable();
        for same in choices.chunk_by(|a, b| a.0 == b.0) {
            let rights: Vec<u8> = same.iter().map(|choice| choice.1).collect();
            let share = rights.iter().map(|&right| shares[usize::from(right)]).fold(1e-4, f32::max).min(1.0);
            let cost = (-libm::logf(share) * RARITY_WEIGHT * LOOKAHEAD_PER_NAT as f32) as u32;
            let followers = *self.follower_ids.entry(rights).or_insert_with_key(|rights| {
                self.followers.extend(rights);
                span(self.followers.len() - rights.len(), rights.len())
            });
            self.endings.push(Ending { hmm: same[0].0, senone: 0, followers, cost });
        }
        self.endings[first..].sort_by_key(|ending| ending.cost);
        span(first, self.endings.len() - first)
    }

    /// Numbers the senones that are used, keeping those of a codebook together, and lays out the section.
    fn finish(mut self, model: &AcousticModel, index: &[u32], fillers: &[u16]) -> PackedPhones {
        let mut senones: Vec<u16> = self.hmms.iter().flat_map(|hmm| hmm.senones.iter().copied()).collect();
        senones.sort_unstable_by_key(|&senone| (model.gaussians.codebook_of[usize::from(senone)], senone));
        senones.dedup();
        let new_ids: HashMap<u16, u16> = senones.iter().copied().zip(0..=u16::MAX).collect();
        self.endings
            .iter_mut()
            .for_each(|ending| ending.senone = new_ids[&self.hmms[usize::from(ending.hmm)].senones[0]]);
        let hmms: Vec<u16> = self
            .hmms
            .iter()
            .flat_map(|hmm| hmm.senones.iter().map(|senone| new_ids[senone]).chain([hmm.transitions]))
            .collect();
        let logarithm =
            |&chance: &f32| if chance > 0.0 { Fixed::from_f32(libm::logf(chance)) } else { NO_TRANSITION };
        let transitions: Vec<Fixed> = model.transitions.iter().flatten().flatten().map(logarithm).collect();
        let header = Header {
            phones: model.phones.names.len() as u32,
            silence: model.phones.silence.into(),
            states: self.hmms[0].senones.len() as u32,
            matrices: model.transitions.len() as u32,
            endings: self.endings.len() as u32,
            hmms: self.hmms.len() as u32,
            fillers: fillers.len() as u32,
            rows: self.row_ids.len() as u32,
        };
        let fixed_width =
            [header.as_bytes(), transitions.as_bytes(), index.as_bytes(), self.endings.as_bytes()].concat();
        let section =
            [&fixed_width, hmms.as_bytes(), fillers.as_bytes(), self.rows.as_bytes(), &self.followers]
                .concat();
        PackedPhones { section, senones }
    }
}

fn span(start: usize, length: usize) -> u32 {
    (start << 8 | length) as u32
}
