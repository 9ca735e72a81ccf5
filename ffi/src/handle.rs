//! Objects that live at the start of the caller's workspace.

use core::ffi::c_void;
use core::mem::MaybeUninit;

use dunnock_core::workspace::{HANDLE_BYTES, Memory};
use dunnock_core::{Error, Result};

use crate::args;

const fn overhead<T>() -> usize {
    const { assert!(size_of::<T>() + align_of::<T>() <= HANDLE_BYTES) };
    #[cfg(feature = "std")]
    const {
        assert!(align_of::<T>() <= crate::hosted::HEADER_BYTES)
    };
    size_of::<T>() + align_of::<T>() - 1
}

/// The body of every `dunnock_T_size`: stores the bytes for a `T` that itself needs `workspace` bytes.
pub unsafe fn size<T>(workspace: usize, bytes: *mut usize) -> Result<()> {
    *args::unique(bytes)? = workspace.checked_add(overhead::<T>()).ok_or(Error::PastLimit)?;
    Ok(())
}

/// The body of every `dunnock_T_init`: `build` gets the memory that the `T` itself leaves.
pub unsafe fn init<T>(
    memory: *mut c_void,
    bytes: usize,
    handle: *mut *mut T,
    build: impl FnOnce(&'static mut Memory) -> Result<T>,
) -> Result<()> {
    let handle = args::unique(handle)?;
    *handle = core::ptr::null_mut();
    let memory = args::array_mut(memory.cast::<MaybeUninit<u8>>(), bytes)?;
    let (head, rest) = memory.split_at_mut_checked(overhead::<T>()).ok_or(Error::ShortWorkspace)?;
    let slack = head.as_ptr().addr().wrapping_neg() % align_of::<T>();
    let object = head.as_mut_ptr().add(slack).cast::<T>();
    object.write(build(rest)?);
    *handle = object;
    Ok(())
}
