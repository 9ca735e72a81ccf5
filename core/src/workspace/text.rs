use core::fmt;

use crate::{Error, Result};

/// Text written into the caller's bytes. It goes on counting when they are full, so that the caller
/// learns the size that it needs.
///
/// Engines write results to any [`fmt::Write`]: this on a device, a `String` on a host.
pub struct TextBuffer<'b> {
    bytes: &'b mut [u8],
    needed: usize,
}

impl<'b> TextBuffer<'b> {
    /// An empty text over `bytes`.
    pub fn new(bytes: &'b mut [u8]) -> Self {
        Self { bytes, needed: 0 }
    }

    /// The length of all that was written, whether or not it fitted.
    pub fn needed(&self) -> usize {
        self.needed
    }

    /// The text, or [`Error::ShortBuffer`].
    pub fn as_str(&self) -> Result<&str> {
        let bytes = self.bytes.get(..self.needed).ok_or(Error::ShortBuffer)?;
        core::str::from_utf8(bytes).map_err(|_| Error::InvalidUtf8)
    }
}

impl fmt::Write for TextBuffer<'_> {
    #[inline]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let end = self.needed.saturating_add(text.len());
        if let Some(room) = self.bytes.get_mut(self.needed..end) {
            room.copy_from_slice(text.as_bytes());
        }
        self.needed = end;
        Ok(())
    }
}
