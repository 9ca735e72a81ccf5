//! Writes the section that [`Phones`] reads, with just the HMMs that some pronunciations need.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use dunnock_core::speech::grammar::{Arc, FIRST_LIST};
use dunnock_core::speech::lexicon::Lexicon;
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

/// The phones that may come before a word, and those that may come after.
pub type Neighbours = [BTreeSet<u8>; 2];

/// Which phones in context must have an HMM.
#[derive(Clone, Copy)]
pub enum Needs<'a> {
    /// Those of the words in any order.
    AnyOrder,
    /// Those of each word between its own neighbours.
    Neighbours(&'a [Neighbours]),
    /// All, since words will be added.
    Anything,
}

/// The neighbours of each word of a grammar, given the arcs of each state.
pub fn neighbours<'a>(
    phones: &PhoneSet,
    lexicon: &Lexicon,
    states: impl Iterator<Item = &'a [Arc]>,
) -> Vec<Neighbours> {
    let states: Vec<Vec<&Arc>> =
        states.map(|arcs| arcs.iter().filter(|arc| arc.label < FIRST_LIST).collect()).collect();
    let arcs =
        || states.iter().enumerate().flat_map(|(state, arcs)| arcs.iter().map(move |arc| (state, arc)));
    let mut around = vec![pauses(phones); states.len()];
    for (state, arc) in arcs() {
        for word in lexicon.pronunciations(arc.label).map(|way| lexicon.phones(way)) {
            around[arc.target as usize][0].extend(word.last());
            around[state][1].extend(word.first());
        }
    }
    let mut words = vec![pauses(phones); lexicon.count()];
    for (state, arc) in arcs() {
        words[arc.label as usize][0].extend(&around[state][0]);
        words[arc.label as usize][1].extend(&around[arc.target as usize][1]);
    }
    words
}

fn pauses(phones: &PhoneSet) -> Neighbours {
    [phones.silence, phones.names.len() as u8].map(|pause| BTreeSet::from([pause]))
}

/// Sorts senones so that those of a codebook are together.
pub fn order_senones(model: &AcousticModel, senones: &mut Vec<u16>) {
    senones.sort_unstable_by_key(|&senone| (model.gaussians.codebook_of[usize::from(senone)], senone));
    senones.dedup();
}

/// `unigrams` holds the log probability of each word. The `others` are senones to number as well.
pub fn pack(
    model: &AcousticModel,
    pronunciations: &[Pronunciation],
    unigrams: &[f32],
    needs: Needs,
    others: &[u16],
) -> Result<PackedPhones> {
    let (phones, count) = (&model.phones, model.phones.names.len());
    let mut shares = vec![0.0; count];
    pronunciations
        .iter()
        .for_each(|&(phones, word)| shares[usize::from(phones[0])] += libm::expf(unigrams[word as usize]));
    shares.push(PAUSE_SHARE);
    if !matches!(needs, Needs::AnyOrder) {
        shares.fill(1.0);
    }
    let mut tables = Tables::default();
    let fillers: Vec<u16> = [phones.silence]
        .iter()
        .chain(&model.noises)
        .map(|&phone| tables.id(&phones.hmms[usize::from(phone)]))
        .collect();
    let mut index = vec![0u32; 4 * count * count];
    for ((position, base, left), rights) in contexts(phones, pronunciations, needs) {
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
    Ok(tables.finish(model, &index, &fillers, others))
}

fn contexts(phones: &PhoneSet, pronunciations: &[Pronunciation], needs: Needs) -> Contexts {
    let (mut contexts, mut anywhere) = (Contexts::new(), pauses(phones));
    let spoken = (0..phones.names.len() as u8).filter(|&phone| !phones.is_filler[usize::from(phone)]);
    for &(word, _) in pronunciations {
        anywhere[0].extend(word.last());
        anywhere[1].extend(word.first());
    }
    if let Needs::Anything = needs {
        anywhere.iter_mut().for_each(|side| side.extend(spoken.clone()));
        for (first, second) in
            spoken.clone().flat_map(|first| spoken.clone().map(move |second| (first, second)))
        {
            add_edges(&mut contexts, &[first], &anywhere);
            add_edges(&mut contexts, &[first, second], &anywhere);
            contexts.insert((Position::Inside, second, first), spoken.clone().collect());
        }
    }
    // Words with the same phones at their edges need the same there, if their neighbours are the same.
    let mut seen = BTreeSet::new();
    for &(word, id) in pronunciations {
        for three in word.windows(3) {
            contexts.entry((Position::Inside, three[1], three[0])).or_default().insert(three[2]);
        }
        if let Needs::Neighbours(neighbours) = needs {
            add_edges(&mut contexts, word, &neighbours[id as usize]);
            continue;
        }
        let edges = [&word[..word.len().min(2)], &word[word.len().saturating_sub(2)..]];
        if seen.insert((0, edges[0])) | seen.insert((1, edges[1])) {
            add_edges(&mut contexts, word, &anywhere);
        }
    }
    contexts
}

fn add_edges(contexts: &mut Contexts, word: &[u8], [before, after]: &Neighbours) {
    for &left in before {
        match *word {
            [first, right, ..] => contexts.entry((Position::First, first, left)).or_default().extend([right]),
            _ => contexts.entry((Position::Only, word[0], left)).or_default().extend(after),
        }
    }
    if let [.., left, last] = *word {
        contexts.entry((Position::Last, last, left)).or_default().extend(after);
    }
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
    fn finish(
        mut self,
        model: &AcousticModel,
        index: &[u32],
        fillers: &[u16],
        others: &[u16],
    ) -> PackedPhones {
        let mut senones: Vec<u16> = self.hmms.iter().flat_map(|hmm| hmm.senones.iter().copied()).collect();
        senones.extend(others);
        order_senones(model, &mut senones);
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
