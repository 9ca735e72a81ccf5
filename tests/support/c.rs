//! Builds C programs against the library.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use super::{Scratch, root, run};

/// The folder with `libdunnock.a` and the shared library, built once in the profile of this program.
pub fn library_folder() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let folder = Path::new(env!("CARGO_BIN_EXE_dunnock")).parent().unwrap();
        let name = folder.file_name().unwrap().to_str().unwrap();
        let profile = if name == "debug" { "dev" } else { name };
        let mut cargo = Command::new(env!("CARGO"));
        run(cargo.args(["build", "-p", "dunnock-ffi", "--profile", profile]).current_dir(root()), "").ok();
        folder.to_owned()
    })
}

/// Compiles a file of the repository as strict C99, and gives the command that runs it in `scratch`.
pub fn program(scratch: &Scratch, source: impl AsRef<Path>) -> impl Fn() -> Command {
    let source = root().join(source);
    let binary = scratch.path(source.file_stem().unwrap().to_str().unwrap());
    let mut cc = Command::new("cc");
    cc.args(["-std=c99", "-O2", "-Wall", "-Wextra", "-Werror", "-pedantic", "-I"])
        .arg(root().join("include"));
    cc.arg(&source).arg(library_folder().join("libdunnock.a")).args(["-lm", "-lpthread", "-ldl", "-o"]);
    run(cc.arg(&binary), "").ok();
    move || {
        let mut command = Command::new(&binary);
        command.current_dir(binary.parent().unwrap());
        command
    }
}
