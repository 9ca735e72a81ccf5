//! The bytes of a model on a host.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use dunnock_core::Model;
use dunnock_core::format::SECTION_ALIGNMENT;
use memmap2::Mmap;

use super::write_atomically;

/// A verified model, mapped from a file or freshly packed.
pub struct ModelFile {
    bytes: Bytes,
}

enum Bytes {
    Mapped(Mmap),
    /// A vector, and where in it the model starts.
    Packed(Vec<u8>, usize),
}

impl ModelFile {
    /// Maps a `.dnk` file and verifies its checksum.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::map(path).with_context(|| path.display().to_string())
    }

    fn map(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        ensure!(file.metadata()?.is_file(), "a model must be an ordinary file");
        #[allow(unsafe_code)]
        // SAFETY: packing replaces a model's file and never writes into it, so the mapping is stable.
        let bytes = unsafe { Mmap::map(&file)? };
        // Lookups are scattered, so large pages save most of their address translation.
        #[cfg(target_os = "linux")]
        let _ = bytes.advise(memmap2::Advice::HugePage);
        Model::open(&bytes)?;
        Ok(Self { bytes: Bytes::Mapped(bytes) })
    }

    /// A model of `length` bytes, which `fill` writes over zeros.
    pub(crate) fn build(length: usize, fill: impl FnOnce(&mut [u8])) -> Result<Self> {
        let mut bytes = vec![0; length + SECTION_ALIGNMENT];
        let start = bytes.as_ptr().align_offset(SECTION_ALIGNMENT);
        bytes.truncate(start + length);
        fill(&mut bytes[start..]);
        Model::open_unverified(&bytes[start..])?;
        Ok(Self { bytes: Bytes::Packed(bytes, start) })
    }

    /// The model, for the engines of `dunnock_core`.
    pub fn model(&self) -> Model<'_> {
        Model::open_unverified(self.bytes()).expect("checked on creation")
    }

    /// The whole file.
    pub fn bytes(&self) -> &[u8] {
        match &self.bytes {
            Bytes::Mapped(bytes) => bytes,
            Bytes::Packed(bytes, start) => &bytes[*start..],
        }
    }

    /// Writes the model, replacing any file at `path` atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), |file| Ok(Write::write_all(file, self.bytes())?))
    }
}
