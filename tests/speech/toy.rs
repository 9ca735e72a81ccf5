//! Small random models, which need no outside data.

use dunnock::io::ModelFile;
use dunnock::lm::{Ngrams, NgramsBuilder};
use dunnock::speech::acoustic::{Gaussians, Hmm, PhoneSet, Position, Triphone};
use dunnock::speech::{AcousticModel, Dictionary, Entry, FrontEnd, ImportOptions, import};
use dunnock_core::lm::{BEGIN, END};
use dunnock_core::speech::front::tables::Term;
use fastrand::Rng;

pub const SENONES: usize = 24;
pub const SILENCE: u8 = 3;
pub const NOISE: u8 = 4;
const FEATURES: usize = 9;

pub struct Toy {
    pub acoustic: AcousticModel,
    pub dictionary: Dictionary,
    pub ngrams: Ngrams,
}

impl Toy {
    pub fn new(seed: u64, states: usize, tied: bool, mixture_size: usize) -> Self {
        let random = &mut Rng::with_seed(seed);
        let terms = (0..FEATURES as u16).map(|index| Term { kind: index % 4, cepstrum: index }).collect();
        let row = |random: &mut Rng, state| {
            [0.1 + random.f32() / 2.0, 0.3, if state + 1 < states { 0.1 } else { 0.0 }]
        };
        let acoustic = AcousticModel {
            front_end: FrontEnd { terms, ..FrontEnd::default() },
            phones: phones(random, states),
            transitions: (0..2).map(|_| (0..states).map(|state| row(random, state)).collect()).collect(),
            gaussians: gaussians(random, tied, mixture_size),
            noises: vec![NOISE],
        };
        let entry = |index| Entry {
            word: format!("w{}", index % 6),
            phones: (0..random.usize(1..5)).map(|_| random.u8(..3)).collect(),
        };
        let dictionary = Dictionary { entries: (0..9).map(entry).collect(), skipped: Vec::new() };
        Self { acoustic, dictionary, ngrams: bigrams(random) }
    }

    pub fn pack(&self) -> ModelFile {
        let options = ImportOptions { exact: true, ..ImportOptions::default() };
        import(&self.acoustic, &self.dictionary, Some(&self.ngrams), options).unwrap().file
    }
}

fn phones(random: &mut Rng, states: usize) -> PhoneSet {
    let mut hmm = || Hmm {
        senones: (0..states).map(|_| random.u16(..SENONES as u16)).collect(),
        transitions: random.u16(..2),
    };
    let mut phones = PhoneSet {
        names: ["A", "B", "C", "SIL", "NOISE"].into_iter().collect(),
        is_filler: vec![false, false, false, true, true],
        silence: SILENCE,
        senones: SENONES,
        hmms: (0..100).map(|_| hmm()).collect(),
        ..PhoneSet::default()
    };
    for position in [Position::First, Position::Inside, Position::Last, Position::Only] {
        for index in 0..48 {
            let triphone = Triphone { position, base: index / 16, left: index / 4 % 4, right: index % 4 };
            phones.triphones.insert(triphone, random.u32(5..100));
        }
    }
    phones
}

fn gaussians(random: &mut Rng, tied: bool, size: usize) -> Gaussians {
    let count = if tied { 2 } else { SENONES } * size * FEATURES;
    Gaussians {
        widths: vec![4, 5],
        size,
        means: (0..count).map(|_| random.f32() * 2.0 - 1.0).collect(),
        variances: (0..count).map(|_| 0.2 + random.f32()).collect(),
        codebook_of: (0..SENONES)
            .map(|senone| if tied { usize::from(senone >= 7) } else { senone })
            .collect(),
        weights: (0..SENONES * 2 * size).map(|_| -3.0 * random.f32() - (size as f32).ln()).collect(),
    }
}

/// As in any interpolated model, a listed bigram is likelier than backing off would make it.
fn bigrams(random: &mut Rng) -> Ngrams {
    let mut builder = NgramsBuilder::new(2);
    let words: Vec<u32> =
        (0..6).map(|index| builder.words.add(&format!("w{index}"))).chain([BEGIN, END]).collect();
    for &word in &words {
        builder.add(&[word], -1.5 - random.f32(), -0.5 - random.f32());
        for &next in words.iter().filter(|&&next| next != BEGIN && word != END) {
            if random.bool() {
                builder.add(&[word, next], -0.5 - random.f32(), 0.0);
            }
        }
    }
    builder.finish().unwrap()
}

/// Bursts of tones between stretches of faint noise, at 16 kHz.
pub fn babble(seed: u64, bursts: usize) -> Vec<i16> {
    let (mut random, mut samples) = (Rng::with_seed(seed), Vec::new());
    for burst in 0..bursts {
        let (pitch, volume) = (0.1 + random.f32(), 500.0 + 5000.0 * random.f32());
        let pause = if burst % 4 == 3 { 48000 } else { 800 };
        samples.extend(
            (0..3000).map(|time| (volume * (pitch * time as f32).sin()) as i16 + random.i16(-200..200)),
        );
        samples.extend((0..pause).map(|_| random.i16(-20..20)));
    }
    samples
}
