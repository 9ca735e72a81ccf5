//! No reader crashes or runs away on a file with a few parts changed. `DUNNOCK_ROUNDS` tries more.
#![cfg(target_os = "linux")]

use fastrand::Rng;

use crate::support::run;
use crate::{FOLDER, available_readers, laid_out, shell};

const NUMBERS: [&str; 14] = [
    "0",
    "-1",
    "1",
    "2",
    "255",
    "256",
    "65536",
    "2147483648",
    "4294967295",
    "18446744073709551615",
    "1e39",
    "1e-46",
    "nan",
    "inf",
];
const WORDS: [u32; 9] = [0, 1, 2, 0xff, 0xffff, 0x7fc0_0000, 0x7fff_ffff, 0x8000_0000, u32::MAX];

/// Changes a number, or drops, repeats or replaces a token or a line.
fn damage_text(text: &str, random: &mut Rng) -> String {
    let is_edge = |next: char| !next.is_alphanumeric() && next != '.';
    let mut parts: Vec<&str> = match random.u8(..4) {
        0 => text.split_inclusive('\n').collect(),
        _ => text
            .split_inclusive(is_edge)
            .flat_map(|part| <[_; 2]>::from(part.split_at(part.trim_end_matches(is_edge).len())))
            .collect(),
    };
    parts.retain(|part| !part.is_empty());
    let numbers: Vec<usize> = (0..parts.len()).filter(|&index| parts[index].parse::<f64>().is_ok()).collect();
    let Some(place) = random.choice(0..parts.len()) else { return String::new() };
    let other = parts[random.usize(..parts.len())];
    match random.u8(..6) {
        0 => drop(parts.remove(place)),
        1 => parts.insert(place, other),
        2 => parts[place] = other,
        _ => parts[random.choice(numbers).unwrap_or(place)] = random.choice(NUMBERS).unwrap(),
    }
    parts.concat()
}

/// Overwrites a word, most often near the start, where the sizes are.
fn damage_bytes(bytes: &[u8], random: &mut Rng) -> Vec<u8> {
    let (mut bytes, reach) = (bytes.to_vec(), 16 << random.u32(..14));
    let place = random.usize(..reach.min(bytes.len())) & !random.choice([0, 3]).unwrap();
    bytes[place..]
        .iter_mut()
        .zip(random.choice(WORDS).unwrap().to_le_bytes())
        .for_each(|(old, new)| *old = new);
    bytes
}

#[test]
fn damaged_files_give_a_result_or_a_message() {
    let rounds = std::env::var("DUNNOCK_ROUNDS").map_or(8, |rounds| rounds.parse().unwrap());
    let (scratch, mut faults) = (laid_out(), String::new());
    for reader in available_readers() {
        let file = format!("{FOLDER}/{}", reader.file);
        let clean = scratch.read(&file);
        for seed in 0..rounds {
            let random = &mut Rng::with_seed(seed);
            let damaged =
                (0..=seed % 2).fold(clean.clone(), |bytes, _| match reader.name.starts_with("binary-") {
                    true => damage_bytes(&bytes, random),
                    false => damage_text(str::from_utf8(&bytes).unwrap(), random).into(),
                });
            scratch.write(&file, &damaged);
            let done = run(
                &mut shell(
                    &scratch,
                    &format!("ulimit -v 3000000 -t 10; exec \"$0\" --threads 1 {}", reader.command),
                ),
                "",
            );
            if !matches!(done.code, Some(0 | 1)) {
                let contents = str::from_utf8(&damaged).unwrap_or("");
                faults +=
                    &format!("{} with seed {seed}: {:.300}\n{contents:.600}\n", reader.name, done.stderr);
            }
        }
        scratch.write(&file, clean);
    }
    assert!(faults.is_empty(), "{faults}");
}

#[test]
fn a_deeply_nested_npy_header_is_refused_at_once() {
    let scratch = laid_out();
    scratch.write(&format!("{FOLDER}/deep.npy"), [&b"\x93NUMPY\x01\x00\x76\x00"[..], &[b'{'; 0x76]].concat());
    let line = "ulimit -t 10; exec \"$0\" hmm decode gaussians.dnk deep.npy";
    run(&mut shell(&scratch, line), "").fails_with("its header is not that of plain numbers");
}
