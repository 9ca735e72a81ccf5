//! Writes the chains of a listener's background and keywords.

use dunnock_core::speech::listener::Link;
use dunnock_core::{Fixed, Score};
use zerocopy::IntoBytes;

use super::acoustic::{AcousticModel, Position, Triphone, position};

/// A phrase is spotted in at most this many pronunciations.
const MAX_WAYS: usize = 8;

/// Links, whose senones are numbered as in the acoustic model.
#[derive(Default)]
pub struct Chains {
    phones: Vec<Link>,
    keywords: Vec<Link>,
}

impl Chains {
    /// A background with every phone, out of context.
    pub fn new(model: &AcousticModel) -> Self {
        let label = |phone: u32| match model.phones.is_filler[phone as usize] {
            _ if model.noises.last() == Some(&(phone as u8)) => Link::NOISE,
            true => Link::PAUSE,
            false => Link::SPEECH,
        };
        let phones =
            (0..model.phones.names.len() as u32).flat_map(|phone| chain(model, &[phone], label(phone)));
        Self { phones: phones.collect(), keywords: Vec::new() }
    }

    /// Adds a phrase, given the pronunciations of each word. It is said in one breath, or with pauses.
    pub fn add_keyword(&mut self, model: &AcousticModel, id: u16, words: &[&[&[u8]]]) {
        let ways = words.iter().fold(1, |ways, word| (ways * word.len()).min(MAX_WAYS));
        for mut way in 0..ways {
            let mut choose = |word: &[&'_ [u8]]| {
                let chosen = word[way % word.len()].to_vec();
                way /= word.len();
                chosen
            };
            let spoken: Vec<Vec<u8>> = words.iter().map(|word| choose(word)).collect();
            self.keywords.extend(chain(model, &hmms(model, &spoken), id));
            if spoken.len() > 1 {
                let apart: Vec<Vec<u32>> = spoken.chunks(1).map(|word| hmms(model, word)).collect();
                self.keywords.extend(chain(model, &apart.join(&u32::from(model.phones.silence)), id));
            }
        }
    }

    pub fn senones(&self) -> Vec<u16> {
        self.phones.iter().chain(&self.keywords).map(|link| link.senone).collect()
    }

    /// `senones` are those that are packed, in their order.
    pub fn pack(&self, senones: &[u16]) -> Vec<u8> {
        let ids: hashbrown::HashMap<u16, u16> = senones.iter().copied().zip(0..=u16::MAX).collect();
        let links =
            self.phones.iter().chain(&self.keywords).map(|&link| Link { senone: ids[&link.senone], ..link });
        let counts = [self.phones.len() as u32, self.keywords.len() as u32];
        [counts.as_bytes(), links.collect::<Vec<_>>().as_bytes()].concat()
    }
}

/// The HMMs of words that are said together, between silences.
fn hmms(model: &AcousticModel, words: &[Vec<u8>]) -> Vec<u32> {
    let silence = [model.phones.silence];
    let padded = [&silence, &words.concat()[..], &silence].concat();
    let positions = words.iter().flat_map(|word| (0..word.len()).map(|index| position(index, word.len())));
    let triphone = |(position, three): (Position, &[u8])| Triphone {
        position,
        left: three[0],
        base: three[1],
        right: three[2],
    };
    positions.zip(padded.windows(3)).map(|pair| model.phones.nearest(triphone(pair))).collect()
}

fn chain(model: &AcousticModel, hmms: &[u32], label: u16) -> Vec<Link> {
    let (logarithm, mut links) = (|chance: f32| Fixed::from_f32(libm::logf(chance.max(1e-4))), Vec::new());
    for hmm in hmms.iter().map(|&hmm| &model.phones.hmms[hmm as usize]) {
        for (&senone, &[stay, next, skip]) in
            hmm.senones.iter().zip(&model.transitions[usize::from(hmm.transitions)])
        {
            links.push(Link {
                senone,
                label,
                is_last: 0,
                stay: logarithm(stay),
                leave: logarithm(next + skip),
            });
        }
    }
    links.last_mut().into_iter().for_each(|last| last.is_last = 1);
    links
}
