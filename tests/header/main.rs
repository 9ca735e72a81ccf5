//! The committed header is current and portable, and the library exports nothing else.

mod reference;
#[path = "../support/mod.rs"]
mod support;

use std::process::Command;

use support::{Scratch, root, run};

#[test]
fn header_is_current() {
    let config = cbindgen::Config::from_file(root().join("ffi/cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(root().join("ffi/src/lib.rs"));
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);
    let header = String::from_utf8(generated).unwrap();
    support::check_generated("include/dunnock.h", &header);
    support::check_generated("docs/c-reference.md", &reference::page(&header));
}

#[test]
fn header_compiles_as_c99_and_cpp() {
    let scratch = Scratch::new();
    let source = scratch.write("use.c", "#include \"dunnock.h\"\nint main(void) { return DUNNOCK_OK; }\n");
    for (compiler, language, standard) in [("cc", "c", "-std=c99"), ("c++", "c++", "-std=c++11")] {
        let mut command = Command::new(compiler);
        command.args([
            "-x",
            language,
            standard,
            "-Wall",
            "-Wextra",
            "-Werror",
            "-pedantic",
            "-fsyntax-only",
            "-I",
        ]);
        run(command.arg(root().join("include")).arg(&source), "").ok();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_shared_library_exports_just_what_the_header_declares() {
    let mut nm = Command::new("nm");
    nm.args(["-D", "--defined-only", "--format=just-symbols"])
        .arg(support::c::library_folder().join("libdunnock.so"));
    let (symbols, header) =
        (run(&mut nm, "").ok(), std::fs::read_to_string(root().join("include/dunnock.h")).unwrap());
    assert!(symbols.contains("dunnock_translate\n"));
    assert_eq!(
        symbols
            .lines()
            .find(|symbol| !symbol.starts_with("dunnock_") || !header.contains(&format!("{symbol}("))),
        None
    );
}

#[test]
fn the_opening_example_runs() {
    let (scratch, header) =
        (Scratch::new(), std::fs::read_to_string(root().join("include/dunnock.h")).unwrap());
    let body: String = header.lines().filter_map(|line| line.strip_prefix(" *     ")).collect();
    let source = scratch
        .write("first.c", format!("#include <stdio.h>\n#include <dunnock.h>\nint main(void) {{{body}}}\n"));
    std::fs::copy(root().join("tests/conformance/models/translator.dnk"), scratch.path("en-fr.dnk")).unwrap();
    assert_eq!(run(&mut support::c::program(&scratch, source)(), "").ok(), "Merci.\n");
}
