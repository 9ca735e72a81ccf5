//! Output files, which appear whole or not at all.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;

/// Fails now if `output` could not be written later, or if it would replace one of `inputs`.
pub fn check_output(output: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    let target = resolve(output);
    ensure!(!target.is_dir(), "{} is a folder; name a file", output.display());
    if is_stream(&target) {
        return Ok(());
    }
    let replaces_input = inputs.into_iter().any(|input| resolve(input.as_ref()) == target);
    ensure!(!replaces_input, "{} is both an input and an output", output.display());
    AtomicWriteFile::open(&target).and_then(AtomicWriteFile::discard).with_context(|| cannot_write(output))
}

/// Replaces the file at `path` with what `write` gives. After a failure the old file is untouched.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let buffered = |file: &mut dyn Write| -> Result<()> {
        let mut file = BufWriter::with_capacity(64 << 10, file);
        write(&mut file)?;
        Ok(file.flush()?)
    };
    let target = resolve(path);
    let replace = || {
        if is_stream(&target) {
            return buffered(&mut File::create(&target)?);
        }
        let mut file = AtomicWriteFile::open(&target)?;
        buffered(&mut file)?;
        Ok(file.commit()?)
    };
    replace().with_context(|| cannot_write(path))
}

/// Follows links, so that a link to a model goes on pointing at it.
fn resolve(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// A device or a pipe must be written to, not replaced.
fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
