//! Opening a model.

use core::ffi::c_void;

use dunnock_core::{Error, Model, Result};

use crate::args;
use crate::status::status;

/// A flag for `dunnock_model_open`: skip the checksum. A damaged model may then give wrong results,
/// but never a crash.
pub const DUNNOCK_OPEN_NO_CHECKSUM: u32 = 1;

/// An opened model. `dunnock_model_open` fills it. It may be copied, and shared between threads.
#[repr(C)]
pub struct dunnock_model {
    /// The borrowed bytes.
    pub bytes: *const c_void,
    /// Their length.
    pub length: usize,
}

/// The model behind a pointer. The caller promises that its bytes outlive every handle.
pub unsafe fn view(model: *const dunnock_model) -> Result<Model<'static>> {
    let model = args::shared(model)?;
    Model::open_unverified(args::array(model.bytes.cast(), model.length)?)
}

/// Checks the bytes of a `.dnk` file and borrows them. They must start at a multiple of 4 (64 is
/// fastest), stay unchanged and outlive every handle made from them. `flags` is 0 or
/// `DUNNOCK_OPEN_NO_CHECKSUM`.
///
/// Fails with `NOT_A_MODEL`, `MISALIGNED`, `TRUNCATED`, `CORRUPT` or `UNSUPPORTED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_model_open(
    bytes: *const c_void,
    length: usize,
    flags: u32,
    model: *mut dunnock_model,
) -> i32 {
    status(|| {
        let model = args::unique(model)?;
        *model = dunnock_model { bytes: core::ptr::null(), length: 0 };
        args::shared(bytes.cast::<()>())?;
        let contents = args::array(bytes.cast(), length)?;
        match flags {
            0 => Model::open(contents)?,
            DUNNOCK_OPEN_NO_CHECKSUM => Model::open_unverified(contents)?,
            _ => return Err(Error::BadArgument),
        };
        *model = dunnock_model { bytes, length };
        Ok(())
    })
}
