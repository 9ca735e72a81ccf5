//! Cepstra, against PocketSphinx's and across rates and score types.

use dunnock::speech::{Audio, FrontEnd, sphinx};
use dunnock_core::speech::front::{Cepstra, Number, Tables};
use dunnock_core::{Fixed, workspace};
use zerocopy::IntoBytes;

use crate::support::{at_every_level, data};
use crate::{real, toy};

fn cepstra<S: Number>(settings: &FrontEnd, rate: u32, mut samples: &[f32]) -> Vec<f32> {
    let section: Vec<u32> =
        settings.pack().unwrap().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let (tables, mut memory) = (Tables::new(section.as_bytes()).unwrap(), Box::new_uninit_slice(1 << 20));
    let mut front = workspace::carve(&mut memory, |arena| Cepstra::<S>::new(arena, &tables, rate)).unwrap();
    let mut values = Vec::new();
    while let Some(frame) = front.push(&mut samples) {
        values.extend(frame.cepstra.iter().map(|value| value.to_f32()));
    }
    while let Some(frame) = front.flush() {
        values.extend(frame.cepstra.iter().map(|value| value.to_f32()));
    }
    values
}

fn greatest_difference(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

fn plain() -> FrontEnd {
    toy::Toy::new(0, 3, true, 1).acoustic.front_end
}

#[test]
fn cepstra_agree_with_pocketsphinx() {
    let (Some(folder), Some(corpus)) = (real::en_us_folder(), data("speech")) else { return };
    let settings = sphinx::read(&folder.join("en-us")).unwrap().front_end;
    for name in real::FIXTURES {
        let samples =
            Audio::open(&corpus.join(format!("librispeech/{name}.flac"))).unwrap().read_to_end().unwrap();
        for (remove_noise, kind) in [(true, "mfcc"), (false, "mfcc-nodenoise")] {
            let text = std::fs::read_to_string(corpus.join(format!("fixtures/{name}.{kind}.txt"))).unwrap();
            let expected: Vec<f32> = text.split_whitespace().map(|value| value.parse().unwrap()).collect();
            let settings = FrontEnd { remove_noise, ..settings.clone() };
            let float = greatest_difference(&cepstra::<f32>(&settings, 16000, &samples), &expected);
            let fixed = greatest_difference(&cepstra::<Fixed>(&settings, 16000, &samples), &expected);
            println!("{name} {kind}: f32 {float}, fixed {fixed}");
            assert!(float < 0.01 && fixed < 0.1);
        }
    }
}

#[test]
fn fixed_point_follows_f32_at_any_volume_and_is_the_same_at_every_level() {
    for gain in [0.1, 1.0, 100.0] {
        let samples: Vec<f32> = toy::babble(1, 3)
            .iter()
            .map(|&sample| (f32::from(sample) * gain / 32768.0).clamp(-1.0, 1.0))
            .collect();
        let settings = FrontEnd { remove_dc: true, ..plain() };
        let fixed = cepstra::<Fixed>(&settings, 22050, &samples);
        assert!(greatest_difference(&fixed, &cepstra::<f32>(&settings, 22050, &samples)) < 0.02);
        at_every_level(|_| assert_eq!(cepstra::<Fixed>(&settings, 22050, &samples), fixed));
    }
}

#[test]
fn every_rate_gives_the_same_cepstra() {
    let chord = |rate: u32, highest: u32| -> Vec<f32> {
        let tone = |time: f64, hz: u32| {
            (std::f64::consts::TAU * f64::from(hz) * time + f64::from(hz * hz)).sin() / 400.0
        };
        (0..rate / 5)
            .map(|index| {
                (100..highest).step_by(53).map(|hz| tone(f64::from(index) / f64::from(rate), hz)).sum::<f64>()
                    as f32
            })
            .collect()
    };
    for rate in [8000, 11025, 22050, 44100, 48000, 96000, 17001] {
        // Tones above the model's band must not fold into it.
        let highest = rate * 2 / 5;
        let settings = FrontEnd { remove_noise: false, highest_hz: f64::from(highest.min(6800)), ..plain() };
        let expected = cepstra::<f32>(&settings, 16000, &chord(16000, highest.min(7900)));
        let found = cepstra::<f32>(&settings, rate, &chord(rate, highest));
        assert_eq!(found.len(), expected.len());
        assert!(greatest_difference(&found[13..200], &expected[13..200]) < 0.02, "{rate} Hz");
    }
}
