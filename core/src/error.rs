use core::ffi::CStr;
use core::fmt;

/// The result of a fallible call.
pub type Result<T> = core::result::Result<T, Error>;

/// Why a call failed. Each variant is one status of the C API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
// As a whole word it does not split the copy of a `Result`'s other value, which would take more code.
#[repr(i32)]
pub enum Error {
    /// An argument or a setting is out of range.
    BadArgument,
    /// A required pointer is null. Only the C API reports this.
    NullPointer,
    /// The call is not allowed in the object's present state.
    WrongOrder,
    /// The result does not fit the caller's buffer.
    ShortBuffer,
    /// The workspace is smaller than the size that the decoder asked for.
    ShortWorkspace,
    /// The bytes do not start like a `.dnk` file.
    NotAModel,
    /// The model is shorter than its header says.
    Truncated,
    /// The checksum or a table of the model is wrong.
    Corrupt,
    /// The model does not start at a multiple of [`crate::format::ALIGNMENT`].
    Misaligned,
    /// The model lacks the component that the call needs.
    WrongKind,
    /// The model or the settings need a newer library, or a feature left out of this build.
    Unsupported,
    /// Text is not valid UTF-8.
    InvalidUtf8,
    /// The input is past a documented limit on size or work.
    PastLimit,
    /// The input holds a NaN or an infinity.
    NotFinite,
    /// A word that must be known to the model is not.
    UnknownWord,
}

impl Error {
    /// A sentence for people, which C can use as it is.
    pub const fn message(self) -> &'static CStr {
        match self {
            Self::BadArgument => c"an argument or setting is out of range",
            Self::NullPointer => c"a required pointer is null",
            Self::WrongOrder => c"the call is out of order",
            Self::ShortBuffer => c"the output buffer is too small",
            Self::ShortWorkspace => c"the workspace is too small",
            Self::NotAModel => c"not a Dunnock model",
            Self::Truncated => c"the model is truncated",
            Self::Corrupt => c"the model is damaged",
            Self::Misaligned => c"the model is not aligned to 4 bytes",
            Self::WrongKind => c"the model is of the wrong kind",
            Self::Unsupported => c"needs a newer library, or a feature left out of this build",
            Self::InvalidUtf8 => c"the text is not valid UTF-8",
            Self::PastLimit => c"the input is past a documented limit",
            Self::NotFinite => c"the input holds a NaN or an infinity",
            Self::UnknownWord => c"a word is not known to the model",
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message().to_str().unwrap_or_default())
    }
}

impl core::error::Error for Error {}

/// Turns a failed check of a model's tables into [`Error::Corrupt`].
#[inline]
pub(crate) fn valid(condition: bool) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::Corrupt) }
}

/// A writer refuses text only when it is full.
impl From<fmt::Error> for Error {
    fn from(_: fmt::Error) -> Self {
        Self::ShortBuffer
    }
}
