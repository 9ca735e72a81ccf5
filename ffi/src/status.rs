//! Status codes. A number is never reused.

use core::ffi::c_char;

use dunnock_core::{Error, Result};

/// Success. Every other status is negative.
pub const DUNNOCK_OK: i32 = 0;
/// An argument or a setting is out of range.
pub const DUNNOCK_ERROR_BAD_ARGUMENT: i32 = -1;
/// A required pointer is null.
pub const DUNNOCK_ERROR_NULL_POINTER: i32 = -2;
/// The call is not allowed in the object's present state.
pub const DUNNOCK_ERROR_WRONG_ORDER: i32 = -3;
/// The result does not fit the buffer. The length needed was stored, and nothing was consumed.
pub const DUNNOCK_ERROR_SHORT_BUFFER: i32 = -4;
/// The workspace is smaller than the matching `_size` call asked for.
pub const DUNNOCK_ERROR_SHORT_WORKSPACE: i32 = -5;
/// The bytes do not start like a `.dnk` file.
pub const DUNNOCK_ERROR_NOT_A_MODEL: i32 = -6;
/// The model is shorter than its header says.
pub const DUNNOCK_ERROR_TRUNCATED: i32 = -7;
/// The checksum or a table of the model is wrong.
pub const DUNNOCK_ERROR_CORRUPT: i32 = -8;
/// The model does not start at a multiple of 4 bytes.
pub const DUNNOCK_ERROR_MISALIGNED: i32 = -9;
/// The model lacks the component that the call needs.
pub const DUNNOCK_ERROR_WRONG_KIND: i32 = -10;
/// The model or the settings need a newer library, or a feature left out of this build.
pub const DUNNOCK_ERROR_UNSUPPORTED: i32 = -11;
/// Text is not valid UTF-8.
pub const DUNNOCK_ERROR_INVALID_UTF8: i32 = -12;
/// The input is past a documented limit on size or work.
pub const DUNNOCK_ERROR_PAST_LIMIT: i32 = -13;
/// The input holds a NaN or an infinity.
pub const DUNNOCK_ERROR_NOT_FINITE: i32 = -14;
/// A word that must be known to the model is not.
pub const DUNNOCK_ERROR_UNKNOWN_WORD: i32 = -15;
/// A file cannot be opened or mapped. On POSIX systems, `errno` says why.
pub const DUNNOCK_ERROR_FILE: i32 = -100;
/// A `_create` call cannot allocate its workspace.
pub const DUNNOCK_ERROR_NO_MEMORY: i32 = -101;

const STATUSES: [(i32, Error); 15] = [
    (DUNNOCK_ERROR_BAD_ARGUMENT, Error::BadArgument),
    (DUNNOCK_ERROR_NULL_POINTER, Error::NullPointer),
    (DUNNOCK_ERROR_WRONG_ORDER, Error::WrongOrder),
    (DUNNOCK_ERROR_SHORT_BUFFER, Error::ShortBuffer),
    (DUNNOCK_ERROR_SHORT_WORKSPACE, Error::ShortWorkspace),
    (DUNNOCK_ERROR_NOT_A_MODEL, Error::NotAModel),
    (DUNNOCK_ERROR_TRUNCATED, Error::Truncated),
    (DUNNOCK_ERROR_CORRUPT, Error::Corrupt),
    (DUNNOCK_ERROR_MISALIGNED, Error::Misaligned),
    (DUNNOCK_ERROR_WRONG_KIND, Error::WrongKind),
    (DUNNOCK_ERROR_UNSUPPORTED, Error::Unsupported),
    (DUNNOCK_ERROR_INVALID_UTF8, Error::InvalidUtf8),
    (DUNNOCK_ERROR_PAST_LIMIT, Error::PastLimit),
    (DUNNOCK_ERROR_NOT_FINITE, Error::NotFinite),
    (DUNNOCK_ERROR_UNKNOWN_WORD, Error::UnknownWord),
];

/// Runs the body of an exported function and gives its status.
#[inline(always)]
pub fn status(body: impl FnOnce() -> Result<()>) -> i32 {
    body().map_or_else(code, |()| DUNNOCK_OK)
}

/// The statuses count down in the order of the errors.
const fn code(error: Error) -> i32 {
    -1 - error as i32
}

const _: () = {
    let mut at = 0;
    while at < STATUSES.len() {
        assert!(STATUSES[at].0 == code(STATUSES[at].1));
        at += 1;
    }
};

/// A static message for a status.
#[unsafe(no_mangle)]
pub extern "C" fn dunnock_status_text(status: i32) -> *const c_char {
    match STATUSES.iter().find(|entry| entry.0 == status) {
        Some((_, error)) => error.message(),
        None if status == DUNNOCK_OK => c"success",
        None if cfg!(feature = "std") && status == DUNNOCK_ERROR_FILE => c"the file cannot be opened",
        None if cfg!(feature = "std") && status == DUNNOCK_ERROR_NO_MEMORY => c"there is not enough memory",
        None => c"unknown status",
    }
    .as_ptr()
}
