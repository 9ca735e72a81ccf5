//! Reading Sphinx's binary files, which may have either byte order.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::io::open_bytes;

/// The longest file of an acoustic or language model.
const MAX_FILE_BYTES: u64 = 2 << 30;

/// Runs `parse` over a whole file, and names the file in its errors.
pub fn parse_file<T>(path: &Path, parse: impl FnOnce(&mut Bytes) -> Result<T>) -> Result<T> {
    let mut contents = Vec::new();
    let source = open_bytes(path)?;
    let read = || {
        source.take(MAX_FILE_BYTES + 1).read_to_end(&mut contents)?;
        ensure!(contents.len() as u64 <= MAX_FILE_BYTES, "the file is past the limit of 2 GiB");
        parse(&mut Bytes { rest: &contents, swapped: false })
    };
    read().with_context(|| path.display().to_string())
}

/// Whether a file starts with `magic`, once any gzip is undone.
pub fn starts_with(path: &Path, magic: &[u8]) -> Result<bool> {
    let mut head = Vec::new();
    open_bytes(path)?
        .take(magic.len() as u64)
        .read_to_end(&mut head)
        .with_context(|| path.display().to_string())?;
    Ok(head == magic)
}

/// The unread part of a file.
pub struct Bytes<'a> {
    pub rest: &'a [u8],
    pub swapped: bool,
}

impl<'a> Bytes<'a> {
    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..count).context("the file is truncated")
    }

    fn ordered<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes: [u8; N] = self.take(N)?.try_into()?;
        if self.swapped {
            bytes.reverse();
        }
        Ok(bytes)
    }

    pub fn u16(&mut self) -> Result<u16> {
        self.ordered().map(u16::from_le_bytes)
    }

    /// A 32-bit count.
    pub fn count(&mut self) -> Result<usize> {
        Ok(u32::from_le_bytes(self.ordered()?) as usize)
    }

    pub fn counts<const N: usize>(&mut self) -> Result<[usize; N]> {
        let mut counts = [0; N];
        for count in &mut counts {
            *count = self.count()?;
        }
        Ok(counts)
    }

    pub fn float(&mut self) -> Result<f32> {
        self.ordered().map(f32::from_le_bytes)
    }

    /// The bytes before the next `end`, which is passed over.
    pub fn until(&mut self, end: u8) -> Result<&'a [u8]> {
        let length = memchr::memchr(end, self.rest).context("the file is truncated")?;
        Ok(&self.take(length + 1)?[..length])
    }

    /// Passes the text header of a parameter file, and learns its byte order.
    pub fn parameter_header(&mut self) -> Result<()> {
        ensure!(self.rest.starts_with(b"s3"), "not a Sphinx parameter file");
        while self.until(b'\n')?.trim_ascii() != b"endhdr" {}
        self.swapped = match self.count()? {
            0x1122_3344 => false,
            0x4433_2211 => true,
            _ => bail!("the byte-order mark is damaged"),
        };
        Ok(())
    }

    /// A count of values, which must be the product of `shape`, and then those values.
    pub fn array(&mut self, shape: &[usize]) -> Result<Vec<f32>> {
        let count = self.count()?;
        let expected = shape.iter().try_fold(1usize, |product, &size| product.checked_mul(size));
        ensure!(expected == Some(count) && count > 0, "{count} values do not fill the shape {shape:?}");
        let values: Vec<f32> = (0..count).map(|_| self.float()).collect::<Result<_>>()?;
        ensure!(values.iter().all(|value| value.is_finite()), "a value is a NaN or an infinity");
        Ok(values)
    }
}

/// A parameter file that holds an array of three dimensions.
pub fn read_cube(path: &Path) -> Result<([usize; 3], Vec<f32>)> {
    parse_file(path, |bytes| {
        bytes.parameter_header()?;
        let shape = bytes.counts()?;
        Ok((shape, bytes.array(&shape)?))
    })
}
