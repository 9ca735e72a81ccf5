//! The C API. Each function converts its arguments, calls `dunnock-core` and converts the result.
//!
//! The contract for pointers is the same throughout, and stands once, at the top of the header.

#![no_std]
#![allow(non_camel_case_types, clippy::missing_safety_doc, unsafe_op_in_unsafe_fn)]
// A build with few engines leaves some of the shared conversions unused.
#![cfg_attr(not(feature = "full"), allow(dead_code, unused_imports, unused_macros))]

#[cfg(feature = "std")]
extern crate std;

mod args;
mod handle;
mod model;
mod scoring;
mod status;

#[cfg(feature = "hmm")]
mod hmm;
#[cfg(feature = "std")]
mod hosted;
#[cfg(all(feature = "speech", feature = "translate"))]
mod interpret;
#[cfg(feature = "lm")]
mod lm;
#[cfg(feature = "parse")]
mod parse;
#[cfg(feature = "speech")]
mod speech;
#[cfg(feature = "translate")]
mod translate;

/// The major version of the library that this header belongs to.
pub const DUNNOCK_VERSION_MAJOR: u32 = 0;
/// Its minor version.
pub const DUNNOCK_VERSION_MINOR: u32 = 1;
/// Its patch version.
pub const DUNNOCK_VERSION_PATCH: u32 = 0;

/// The version of the linked library, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn dunnock_version() -> *const core::ffi::c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[cfg(not(feature = "std"))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn dunnock_panic() -> !;
    }
    dunnock_panic()
}
