//! The container, scores, workspaces, vocabularies and the text reader.

#[path = "../support/mod.rs"]
mod support;

use std::io::{Cursor, Write};

use dunnock::io::{ModelFile, TextReader};
use dunnock::pack::Packer;
use dunnock::words::Words;
use dunnock_core::score::Total;
use dunnock_core::vocabulary::Vocabulary;
use dunnock_core::workspace::{self, Arena};
use dunnock_core::{Error, Fixed, Model, Score};
use proptest::prelude::*;
use zerocopy::IntoBytes;

fn sample_model() -> ModelFile {
    let mut packer = Packer::default();
    packer.add(*b"TEST", *b"NUMS", &[1u32, 2, 3]);
    packer.add(*b"TEST", *b"TEXT", "hello");
    packer.finish().unwrap()
}

/// Opens a copy of `bytes` that starts `offset` bytes into an aligned buffer.
fn open_copy(bytes: &[u8], offset: usize) -> Result<(), Error> {
    let mut words = vec![0u32; bytes.len() / 4 + 2];
    let copy = &mut words.as_mut_bytes()[offset..][..bytes.len()];
    copy.copy_from_slice(bytes);
    Model::open(copy).map(drop)
}

#[test]
fn sections_come_back() {
    let file = sample_model();
    let component = file.model().component(*b"TEST").unwrap();
    assert_eq!(component.slice::<u32>(*b"NUMS"), Ok(&[1, 2, 3][..]));
    assert_eq!(component.slice::<u32>(*b"TEXT"), Err(Error::Corrupt));
    assert_eq!(file.model().component(*b"NONE").err(), Some(Error::WrongKind));
}

#[test]
fn each_fault_of_a_file_has_its_own_error() {
    let bytes = sample_model().bytes().to_vec();
    assert_eq!(open_copy(&bytes, 0), Ok(()));
    assert_eq!(open_copy(&bytes, 1), Err(Error::Misaligned));
    assert_eq!(open_copy(b"\\data\\", 0), Err(Error::NotAModel));
    for length in 1..bytes.len() {
        assert_eq!(open_copy(&bytes[..length], 0), Err(Error::Truncated));
    }
    let mut newer = bytes.clone();
    newer[8] = 200;
    assert_eq!(open_copy(&newer, 0), Err(Error::Unsupported));
    for bit in 0..bytes.len() * 8 {
        let mut damaged = bytes.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert!(open_copy(&damaged, 0).is_err(), "bit {bit}");
    }
}

#[test]
fn an_array_is_filled_to_its_end_and_no_further() {
    for count in [0, 1, 2, 3, 255, 256, 257, 1000] {
        let mut memory = Box::new_uninit_slice(8192);
        let arrays =
            workspace::carve(&mut memory, |arena| (arena.take(count, [1u16, 2, 3]), arena.take(9, 7u8)));
        assert_eq!(arrays.unwrap(), (&mut vec![[1, 2, 3]; count][..], &mut [7; 9][..]));
    }
}

#[test]
fn a_cast_gives_whole_aligned_values() {
    use dunnock_core::kernel::{cast, cast_mut};
    let mut words = [1u32, 2, 3];
    assert_eq!(cast::<[u32; 2]>(&words), [[1, 2]]);
    let bytes = cast_mut::<u8>(&mut words);
    assert!(cast::<u32>(&bytes[1..]).is_empty() && cast_mut::<u32>(&mut bytes[2..]).is_empty());
    cast_mut::<u16>(&mut bytes[4..11]).fill(0);
    assert_eq!(words, [1, 0, 0]);
}

#[test]
fn a_workspace_of_the_measured_size_fits_at_any_alignment() {
    fn layout<'w>(arena: &mut Arena<'w>) -> (&'w mut [u8], &'w mut [u64]) {
        (arena.take(3, 7), arena.take(100, 9))
    }
    let size = workspace::measure(layout).unwrap();
    let mut memory = Box::new_uninit_slice(size + 64);
    for offset in 0..64 {
        let (small, large) = workspace::carve(&mut memory[offset..][..size], layout).unwrap();
        assert_eq!((&*small, &*large), (&[7; 3][..], &[9; 100][..]));
        let short = workspace::carve(&mut memory[offset..][..size - 1], layout);
        assert_eq!(short.err(), Some(Error::ShortWorkspace));
    }
    assert_eq!(workspace::measure(|arena| arena.take(usize::MAX / 2, 0u64)), Err(Error::PastLimit));
}

fn lines(bytes: Vec<u8>) -> anyhow::Result<Vec<String>> {
    let scratch = support::Scratch::new();
    let mut reader = TextReader::open(&scratch.write("in.txt", bytes))?;
    std::iter::from_fn(|| reader.next_line().map(|line| line.map(String::from)).transpose()).collect()
}

#[test]
fn text_reads_the_same_however_it_was_saved() {
    let clean = "één\n\ntwo words\n";
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(clean.as_bytes()).unwrap();
    let utf16 = "\u{feff}één\r\n\r\ntwo words".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [
        clean.into(),
        clean.replace('\n', "\r").into(),
        "\u{feff}één\r\n\r\ntwo words".into(),
        gzip.finish().unwrap(),
        utf16,
    ] {
        assert_eq!(lines(saved).unwrap(), ["één", "", "two words"]);
    }
}

#[test]
fn bad_text_names_its_line() {
    for bad in [&b"one\ntwo\nthr\xe9e\nfour\n"[..], b"one\ntwo\nt\0h\0"] {
        assert!(lines(bad.to_vec()).unwrap_err().to_string().contains("in.txt:3: not valid text"));
    }
    let mut endless =
        TextReader::new("long", Cursor::new(vec![b'x'; dunnock::io::MAX_LINE_BYTES + (1 << 20)]));
    assert!(endless.next_line().unwrap_err().to_string().contains("long:1: the line is longer"));
}

proptest! {
    #![proptest_config(support::seeded(500))]

    #[test]
    fn integer_conversions_match_floating_point(value in -40000f32..40000.0, scale in 0..30i32, raw: i64) {
        let value = value / 2f32.powi(scale);
        prop_assert_eq!(Fixed::from_f32(value).0, (f64::from(value) * 65536.0).round() as i32);
        let total = Total(raw >> (2 * scale));
        let error = (f64::from(total.to_f32()) - total.to_f64()).abs();
        prop_assert!(error <= total.to_f64().abs() * f64::from(f32::EPSILON) / 2.0);
    }

    #[test]
    fn ranks_sort_as_scores_do(a in -1e6f32..1e6, b in -1e6f32..1e6) {
        prop_assert_eq!(a < b, a.rank() < b.rank());
    }

    #[test]
    fn a_vocabulary_finds_its_words_and_no_others(words: Vec<String>, others: Vec<String>) {
        let words: Words = words.iter().collect();
        let mut packer = Packer::default();
        packer.add_bytes(*b"TEST", *b"VOCB", words.pack().unwrap());
        let file = packer.finish().unwrap();
        let vocabulary = Vocabulary::new(file.model().component(*b"TEST")?.slice(*b"VOCB")?)?;
        for word in words.iter().chain(others.iter().map(String::as_str)) {
            prop_assert_eq!(vocabulary.id(word), words.id(word));
            prop_assert!(vocabulary.id(word).is_none_or(|id| vocabulary.word(id) == word));
        }
    }
}

proptest::proptest! {
    #![proptest_config(support::seeded(200))]

    #[test]
    fn the_small_sort_agrees_with_the_standard_one(mut items in proptest::collection::vec(0u8..40, 0..70)) {
        let mut expected = items.clone();
        expected.sort();
        dunnock_core::kernel::heap_sort(&mut items, |&item| item);
        assert_eq!(items, expected);
    }
}

#[allow(dead_code)]
#[path = "../../tools/src/sort.rs"]
mod sort;

#[test]
fn grouping_equals_a_stable_sort_for_few_items_and_for_many() {
    let mut random = fastrand::Rng::with_seed(1);
    for (count, keys) in [(0, 0), (0, 3), (500, 40), (1_100_000, 1), (1_100_000, 100), (1_100_000, 70_001)] {
        let mut items: Vec<(usize, u32)> = (0..count).map(|place| (random.usize(..keys), place)).collect();
        let (starts, grouped) = sort::group_by_key(keys, || items.iter().copied(), |item| item.0);
        items.sort_unstable();
        assert!(grouped == items);
        assert!((0..=keys).map(|key| items.partition_point(|item| item.0 < key) as u32).eq(starts));
    }
}
