//! What the tests and benchmarks share.

// Each test program uses its own part of this.
#![allow(dead_code)]

pub mod allocations;
pub mod c;

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use dunnock_core::kernel::{self, Level};
use zerocopy::IntoBytes;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Says that a test is skipped. Under `DUNNOCK_NO_SKIP`, fails it instead.
pub fn skip(reason: &str) {
    assert!(std::env::var_os("DUNNOCK_NO_SKIP").is_none(), "this test may not be skipped: {reason}");
    let thread = std::thread::current();
    // Written directly, because the test harness hides what a passing test prints.
    let line = format!("skipped {}: {reason}\n", thread.name().unwrap_or("a test"));
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

/// A path under `DUNNOCK_DATA`, or `None` after saying that the test is skipped.
pub fn data(relative: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("DUNNOCK_DATA");
    let path = folder.map(|folder| root().join(folder).join(relative)).filter(|path| path.exists());
    if path.is_none() {
        skip(&format!("needs {relative} under DUNNOCK_DATA"));
    }
    path
}

/// A file that a system package installs, or `None` after saying that the test is skipped.
pub fn installed(path: &str, package: &str) -> Option<PathBuf> {
    let path = Some(PathBuf::from(path)).filter(|path| path.exists());
    if path.is_none() {
        skip(&format!("needs the package {package}"));
    }
    path
}

/// Whether all these programs are on the path. If not, it says that the test is skipped.
pub fn has_programs(names: &[&str]) -> bool {
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let missing = names.iter().find(|name| !folders.iter().any(|folder| folder.join(name).is_file()));
    missing.inspect(|name| skip(&format!("needs {name}"))).is_none()
}

/// Checks that a committed file has these contents. Under `DUNNOCK_UPDATE`, writes them first.
pub fn check_generated(relative: &str, contents: &str) {
    let path = root().join(relative);
    if std::env::var_os("DUNNOCK_UPDATE").is_some() {
        dunnock::io::write_atomically(&path, |file| Ok(file.write_all(contents.as_bytes())?)).unwrap();
    }
    let committed = std::fs::read_to_string(path).unwrap();
    let differing = committed.lines().zip(contents.lines()).find(|(old, new)| old != new);
    assert!(
        committed == contents,
        "{relative} differs at {differing:?}; if that is meant, set DUNNOCK_UPDATE=1"
    );
}

/// What a program did.
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Standard output, after checking that the program succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// Checks that the program failed cleanly, with `message` among its errors.
    #[track_caller]
    pub fn fails_with(self, message: &str) {
        assert!(matches!(self.code, Some(1 | 2)), "exit code {:?}: {}", self.code, self.stderr);
        assert!(self.stderr.contains(message), "expected {message:?} in: {}", self.stderr);
    }
}

/// Runs a program with `input` as its standard input.
pub fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Outcome {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Outcome { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

/// The command that builds and runs one of the Rust examples.
pub fn rust_example(name: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet", "--example", name, "--"]).current_dir(root());
    cargo
}

/// A temporary folder in which to run programs.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// `dunnock` with `words` split at spaces, where each `{}` stands for the next of `paths`.
    pub fn command(&self, words: &str, paths: &[&Path]) -> Command {
        let mut paths = paths.iter();
        let mut command = Command::new(env!("CARGO_BIN_EXE_dunnock"));
        let argument = |word| if word == "{}" { paths.next().unwrap().as_os_str() } else { OsStr::new(word) };
        command.args(words.split(' ').map(argument)).current_dir(self.0.path());
        command
    }

    /// Runs [`command`](Self::command) on `input`.
    pub fn dunnock(&self, words: &str, paths: &[&Path], input: &str) -> Outcome {
        run(&mut self.command(words, paths), input)
    }
}

/// Runs `check` once at each vector level that this processor has.
pub fn at_every_level(mut check: impl FnMut(Level)) {
    static LEVEL: Mutex<()> = Mutex::new(());
    let _alone = LEVEL.lock();
    for level in [Level::Baseline, Level::Avx2, Level::Avx512] {
        if level <= kernel::supported() {
            kernel::limit(level);
            check(level);
        }
    }
}

/// Settings for `proptest!` that try the same `cases` inputs on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

/// Calls `open_and_use` on `rounds` damaged copies of a model. It must not panic or hang.
pub fn with_damage(model: &[u8], rounds: u64, mut open_and_use: impl FnMut(&[u8])) {
    let sections = dunnock_core::Model::open(model).unwrap().sections().to_vec();
    let mut words = vec![0u32; model.len().div_ceil(4)];
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let bytes = &mut words.as_mut_bytes()[..model.len()];
        bytes.copy_from_slice(model);
        for _ in 0..1 << random.u32(0..5) {
            // Choosing a section first gives the small ones, which hold the sizes, their share.
            let section = random.choice(&sections).unwrap();
            let (start, length) = (section.offset.get() as usize, section.length.get() as usize);
            let place =
                if random.u8(..16) == 0 { random.usize(..=start) } else { start + random.usize(..=length) };
            let value = *random.choice(&[0, 0x7f, 0x80, 0xff, random.clone().u8(..)]).unwrap();
            bytes.iter_mut().skip(place).take(1 << random.u32(0..3)).for_each(|byte| *byte = value);
        }
        open_and_use(bytes);
    }
}
