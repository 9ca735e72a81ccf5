//! One set of models and inputs gives the same fixed-point bits on every processor and through every binding.

mod bindings;
mod packaging;
mod processors;
#[path = "../support/mod.rs"]
mod support;

use std::path::PathBuf;
use std::process::Command;

use support::{root, run};

fn models() -> PathBuf {
    root().join("tests/conformance/models")
}

fn driver(name: &str) -> PathBuf {
    root().join("tests/conformance").join(name)
}

fn archive() -> PathBuf {
    support::c::library_folder().join("libdunnock.a")
}

/// A folder that outlasts the run, so that the next one builds less.
fn build_folder(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name)
}

/// A command with the first of `words` as its program. Each `{}` stands for the next of `paths`.
fn command(words: &str, paths: &[&std::path::Path]) -> Command {
    let mut paths = paths.iter();
    let mut words = words.split(' ').map(|word| match word.split_once("{}") {
        Some((before, after)) => format!("{before}{}{after}", paths.next().unwrap().display()),
        None => word.to_owned(),
    });
    let mut command = Command::new(words.next().unwrap());
    command.args(words).current_dir(root());
    command
}

#[track_caller]
fn succeed(command: &mut Command) -> String {
    run(command, "").ok()
}

/// Runs a driver, and compares what it prints with the committed results.
#[track_caller]
fn conforms(driver: &mut Command) {
    assert_eq!(
        succeed(driver.current_dir(models())),
        std::fs::read_to_string(models().join("expected.tsv")).unwrap()
    );
}

#[test]
fn seeded_damage_to_every_kind_of_model_causes_no_crash() {
    let scratch = support::Scratch::new();
    let build = "c++ -std=c++17 -fsanitize=address -DMUTATE=150 -Iinclude fuzz/src/models.cpp {} -o {}";
    succeed(&mut command(build, &[&archive(), &scratch.path("mutate")]));
    let files = models().read_dir().unwrap().map(|entry| entry.unwrap().path());
    succeed(
        command("{}", &[&scratch.path("mutate")])
            .args(files.filter(|path| path.extension().is_some_and(|end| end == "dnk"))),
    );
}
