//! A sample file for each reader, and a command that reads it. The fuzzer uses these too.

use std::fs;
use std::path::Path;

/// Sphinx models, which the samples use but the repository does not hold.
pub const SPHINX_MODELS: &str = "/usr/share/pocketsphinx/test/data";

pub struct Reader {
    pub name: &'static str,
    pub file: &'static str,
    /// Words between spaces. It writes to standard output, or to the file `out`.
    pub command: &'static str,
}

impl Reader {
    pub fn needs_sphinx(&self) -> bool {
        self.command.contains("an4_ci_cont") || self.command.contains("tidigits")
    }
}

pub fn readers() -> impl Iterator<Item = Reader> {
    include_str!("samples/readers.tsv").lines().map(|line| {
        let mut fields = line.split('\t');
        let mut next = || fields.next().unwrap();
        Reader { name: next(), file: next(), command: next() }
    })
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).into_iter().flatten().flatten() {
        let copy = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &copy);
        } else {
            fs::copy(entry.path(), copy).unwrap();
        }
    }
}

/// Fills `folder` with all that the commands need.
pub fn lay_out(repository: &Path, folder: &Path) {
    copy_folder(&repository.join("tests/readers/samples"), folder);
    copy_folder(&repository.join("tests/conformance/models"), folder);
    for name in ["an4_ci_cont", "tidigits/hmm", "tidigits/lm"] {
        copy_folder(&Path::new(SPHINX_MODELS).join(name), &folder.join(name));
    }
}
