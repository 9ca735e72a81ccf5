//! Runs the command of the reader that TARGET names, with its sample file replaced.
#![no_main]

#[allow(dead_code)]
#[path = "../../tests/readers/samples.rs"]
mod samples;

use std::path::Path;
use std::sync::LazyLock;

type Command = Box<dyn Fn() + Send + Sync>;

static READER: LazyLock<(samples::Reader, Command)> = LazyLock::new(|| {
    let name = std::env::var("TARGET").unwrap();
    let reader = samples::readers().find(|reader| reader.name == name).expect("TARGET names a reader");
    let folder = tempfile::tempdir().unwrap().keep();
    samples::lay_out(&Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), &folder);
    if let Some(corpus) = std::env::var_os("CORPUS") {
        std::fs::copy(folder.join(reader.file), Path::new(&corpus).join("sample")).unwrap();
    }
    std::env::set_current_dir(folder).unwrap();
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    let command = dunnock::cli::prepare(["dunnock"].into_iter().chain(reader.command.split(' '))).unwrap();
    (reader, Box::new(move || drop(command())))
});

libfuzzer_sys::fuzz_target!(init: LazyLock::force(&READER), |bytes: &[u8]| {
    let (reader, command) = &*READER;
    std::fs::write(reader.file, bytes).unwrap();
    command();
});
