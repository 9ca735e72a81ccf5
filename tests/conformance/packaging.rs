//! The staged C library as its users find it, and the C examples under memory checkers.

use std::path::Path;

use crate::support::{Scratch, has_programs, root, run};
use crate::{archive, command, models, succeed};

const ASKED: &str = "Where is the station?";
const ANSWER: &str = "Où est la gare ?\n";

/// Builds examples/cmake with an option, and runs both its programs.
fn check_cmake_project(scratch: &Scratch, option: &str, path: &Path) {
    let (build, model) = (scratch.path("project"), models().join("translator.dnk"));
    let mut configure = command(&format!("cmake -S examples/cmake -B {{}} {option}"), &[&build, path]);
    succeed(configure.env("DUNNOCK_ARCHIVE", archive()));
    succeed(&mut command("cmake --build {}", &[&build]));
    assert_eq!(run(&mut command("{}/first_cpp {}", &[&build, &model]), ASKED).ok(), ANSWER);
    assert_eq!(succeed(command("{}/first_c {}", &[&build, &model]).arg(ASKED)), ANSWER);
}

#[test]
#[cfg(target_os = "linux")]
fn the_staged_library_serves_pkg_config_and_cmake_after_a_move() {
    if !has_programs(&["cmake", "pkg-config"]) {
        return;
    }
    let scratch = Scratch::new();
    let mut stage =
        command("packaging/stage {} -DDUNNOCK_ARCHIVE={}", &[&scratch.path("staged"), &archive()]);
    succeed(stage.env("DUNNOCK_BUILD_DIR", scratch.path("build")));
    let prefix = scratch.path("moved");
    std::fs::rename(scratch.path("staged"), &prefix).unwrap();

    assert!(
        succeed(&mut command("readelf -d {}/lib/libdunnock.so", &[&prefix])).contains("[libdunnock.so.0]")
    );
    for library in ["-D {}/lib/libdunnock.so", "-g {}/lib/libdunnock.a"] {
        let symbols =
            succeed(&mut command(&format!("nm --defined-only --format=just-symbols {library}"), &[&prefix]));
        assert!(symbols.contains("dunnock_translate\n"));
        assert_eq!(symbols.lines().find(|symbol| !symbol.starts_with("dunnock_")), None);
    }
    let mut line = command("sh -c", &[]);
    line.arg("cc examples/cmake/first.c $(pkg-config --cflags --libs dunnock) -o \"$0\" && \"$0\" \"$@\"");
    line.arg(scratch.path("first")).arg(models().join("translator.dnk")).arg(ASKED);
    assert_eq!(succeed(line.env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig"))), ANSWER);
    check_cmake_project(&scratch, "-DCMAKE_PREFIX_PATH={}", &prefix);
}

#[test]
fn fetch_content_gives_the_same_targets() {
    if has_programs(&["cmake"]) {
        check_cmake_project(
            &Scratch::new(),
            "-DDUNNOCK_REPOSITORY=local -DFETCHCONTENT_SOURCE_DIR_DUNNOCK={}",
            root(),
        );
    }
}

#[test]
fn the_c_examples_are_clean_under_address_sanitizer_and_valgrind() {
    if !has_programs(&["valgrind"]) {
        return;
    }
    let (scratch, tones) = (Scratch::new(), std::fs::read(models().join("tones.raw")).unwrap());
    let letters = std::fs::read(models().join("letters.f32")).unwrap();
    let examples: [(&str, &str, &[u8]); _] = [
        ("cmake/first.c", "translator.dnk Hello", b""),
        ("translate.c", "translator.dnk", b"Where is the station?\n\nZo\xc3\xab\n"),
        ("predict.c", "ngrams.dnk I wo", b""),
        ("parse.c", "grammar.dnk", b"the wumpus is dead\nwumpus the\n"),
        ("transcribe.c", "dictation.dnk", &tones),
        ("interpreter.c", "interpreter.dnk", &tones),
        ("ctc.c", "ctc.dnk", &letters),
        ("rescore.c", "rescorer.dnk", b"Where is the station?\n"),
        ("listen.c", "wake.dnk", &tones),
    ];
    for (source, arguments, input) in examples {
        for (option, checker) in
            [("-fsanitize=address", ""), ("-O1", "valgrind -q --error-exitcode=9 --leak-check=full ")]
        {
            let build = format!("cc {option} -Iinclude examples/{source} {{}} -lm -Wl,--gc-sections -o {{}}");
            succeed(&mut command(&build, &[&archive(), &scratch.path("example")]));
            run(
                command(&format!("{checker}{{}} {arguments}"), &[&scratch.path("example")])
                    .current_dir(models()),
                input,
            )
            .ok();
        }
    }
}
