//! Every reader takes a file as people save it, and every writer survives a bad end.

mod damage;
mod interruptions;
mod limits;
mod samples;
#[path = "../support/mod.rs"]
mod support;

use std::io::Write;
use std::process::Command;

use samples::{Reader, SPHINX_MODELS, readers};
use support::{Scratch, installed, root, run};
use unicode_normalization::UnicodeNormalization;

/// The samples lie in a folder with a space in its name.
const FOLDER: &str = "my files";

fn laid_out() -> Scratch {
    let scratch = Scratch::new();
    samples::lay_out(root(), &scratch.path(FOLDER));
    scratch
}

/// All the readers, or those that need no Sphinx model if there is none.
fn available_readers() -> impl Iterator<Item = Reader> {
    let has_sphinx = installed(SPHINX_MODELS, "pocketsphinx-testdata").is_some();
    readers().filter(move |reader| has_sphinx || !reader.needs_sphinx())
}

/// Runs a line of shell among the samples, with `$0` as the command.
fn shell(scratch: &Scratch, line: &str) -> Command {
    let mut shell = Command::new("bash");
    shell.args(["-c", line, env!("CARGO_BIN_EXE_dunnock")]).current_dir(scratch.path(FOLDER));
    shell
}

/// What the command prints and writes, or its message.
fn outcome(scratch: &Scratch, reader: &Reader) -> Result<Vec<u8>, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_dunnock"));
    let output = scratch.path(FOLDER).join("out");
    command.current_dir(scratch.path(FOLDER));
    for word in reader.command.split(' ') {
        let path = scratch.path(FOLDER).join(word);
        if path.exists() || path == output {
            command.arg(path)
        } else {
            command.arg(word)
        };
    }
    let done = run(&mut command, "");
    let written = std::fs::read(&output).inspect(|_| std::fs::remove_file(&output).unwrap());
    match done.code {
        Some(0) => Ok(written.unwrap_or(done.stdout.into_bytes())),
        code => Err(format!("{code:?} {}", done.stderr)),
    }
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn ways_to_save(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let (marked, windows) = (format!("\u{feff}{text}"), format!("\u{feff}{}", text.replace('\n', "\r\n")));
    vec![
        ("a byte order mark", marked.clone().into()),
        ("UTF-16 and CRLF", windows.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("big-endian UTF-16", marked.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("no final newline", text.trim_end_matches('\n').into()),
        ("blank lines at the end", format!("{text}\n\n").into()),
        ("trailing spaces", text.replace('\n', "  \n").into()),
        ("no-break spaces", text.replace(' ', "\u{a0}").into()),
        ("decomposed accents", text.nfd().collect::<String>().into()),
        ("gzip", gzip(&windows)),
    ]
}

/// Commands that answer each line also answer a blank one, so they print the same and then more.
fn is_same(way: &str, found: &[u8], expected: &[u8]) -> bool {
    found == expected
        || way.starts_with("blank") && str::from_utf8(found).is_ok() && found.starts_with(expected)
}

#[test]
fn files_as_people_save_them_give_the_clean_result() {
    let (scratch, mut faults) = (laid_out(), Vec::new());
    for reader in available_readers() {
        let expected =
            outcome(&scratch, &reader).unwrap_or_else(|message| panic!("{}: {message}", reader.name));
        if reader.name.starts_with("binary-") {
            continue;
        }
        let file = format!("{FOLDER}/{}", reader.file);
        let clean = String::from_utf8(scratch.read(&file)).unwrap();
        for (way, bytes) in ways_to_save(&clean) {
            scratch.write(&file, bytes);
            match outcome(&scratch, &reader) {
                Ok(found) if is_same(way, &found, &expected) => {}
                // The text in these is written out as it stands.
                Ok(_) if way == "no-break spaces" && ["glossary", "nbest-list"].contains(&reader.name) => {}
                // In a model's own files, such a space can be part of a word.
                Err(message) if message.contains("no-break space") => {}
                Ok(_) => faults.push(format!("{} with {way}: another result\n", reader.name)),
                Err(message) => faults.push(format!("{} with {way}: {message}", reader.name)),
            }
        }
        scratch.write(&file, clean);
    }
    assert!(faults.is_empty(), "{}", faults.concat());
}

#[test]
fn an_arpa_file_may_hold_both_spellings_of_a_word() {
    let scratch = Scratch::new();
    scratch.write("m.arpa", "\\data\\\nngram 1=2\n\\1-grams:\n-1 e\u{301}\n-2 é\n\\end\\\n");
    scratch.dunnock("lm import m.arpa --exact -o m.dnk", &[], "").ok();
    let score: f32 = scratch.dunnock("lm score m.dnk", &[], "é\n").ok().trim().parse().unwrap();
    assert!((score + 2.0).abs() < 1e-3);
}
