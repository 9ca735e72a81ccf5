//! A closed pipe, a full disk and Ctrl-C leave nothing half-written.
#![cfg(target_os = "linux")]

use std::io::Write;
use std::process::Stdio;

use crate::support::{Scratch, run};
use crate::{FOLDER, laid_out, samples, shell};

fn listing(scratch: &Scratch) -> Vec<std::ffi::OsString> {
    let mut names: Vec<_> =
        scratch.path(FOLDER).read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    names
}

fn commands(writes_file: bool) -> impl Iterator<Item = &'static str> {
    let all = samples::readers().filter(|reader| !reader.needs_sphinx()).map(|reader| reader.command);
    all.filter(move |command| command.ends_with("-o out") == writes_file)
}

#[test]
fn a_full_disk_keeps_the_old_model() {
    let scratch = laid_out();
    let old = scratch.write(&format!("{FOLDER}/out"), "old");
    let before = listing(&scratch);
    for command in commands(true) {
        // A limit on file size makes writes fail as a full disk does.
        run(&mut shell(&scratch, &format!("trap '' XFSZ; ulimit -f 0; exec \"$0\" {command}")), "")
            .fails_with("cannot write out");
        assert_eq!(
            (std::fs::read(&old).unwrap(), listing(&scratch)),
            (b"old".to_vec(), before.clone()),
            "{command}"
        );
    }
}

#[test]
fn full_output_is_an_error_and_a_closed_pipe_is_not() {
    let scratch = laid_out();
    for command in commands(false).chain(["info translator.dnk", "completions bash", "demo"]) {
        run(&mut shell(&scratch, &format!("exec \"$0\" {command} > /dev/full")), "")
            .fails_with("No space left");
        let (_, closed) = std::io::pipe().map(|(reader, writer)| (drop(reader), writer)).unwrap();
        let mut both = shell(&scratch, &format!("exec \"$0\" {command} 2>&1"));
        assert_eq!(both.stdout(closed).status().unwrap().code(), Some(0), "{command}");
    }
}

#[test]
fn an_interrupt_leaves_no_file() {
    let scratch = laid_out();
    let before = listing(&scratch);
    let mut child = shell(&scratch, "exec \"$0\" lm train - -o out --arpa out.arpa --memory 32MB")
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    // The write returns only once the command is reading.
    let mut input = child.stdin.take().unwrap();
    input.write_all("some words\n".repeat(100_000).as_bytes()).unwrap();
    run(&mut shell(&scratch, &format!("kill -INT {}", child.id())), "").ok();
    drop(input);
    assert!(!child.wait().unwrap().success());
    assert_eq!(listing(&scratch), before);
}
