//! From C's pointers to Rust's references, and results back.

use core::ffi::c_char;

use dunnock_core::workspace::TextBuffer;
use dunnock_core::{Error, Result};

/// A required pointer to read through.
#[inline(always)]
pub unsafe fn shared<'a, T>(pointer: *const T) -> Result<&'a T> {
    pointer.as_ref().ok_or(Error::NullPointer)
}

/// A required pointer to write through.
#[inline(always)]
pub unsafe fn unique<'a, T>(pointer: *mut T) -> Result<&'a mut T> {
    pointer.as_mut().ok_or(Error::NullPointer)
}

/// Stores a result that the caller may have declined with a null pointer.
#[inline(always)]
pub unsafe fn store_optional<T>(pointer: *mut T, value: T) {
    if !pointer.is_null() {
        pointer.write(value);
    }
}

#[inline(always)]
fn check_array<T>(pointer: *const T, count: usize) -> Result<()> {
    if pointer.is_null() {
        Err(Error::NullPointer)
    } else if !pointer.is_aligned() || count > isize::MAX as usize / size_of::<T>() {
        Err(Error::BadArgument)
    } else {
        Ok(())
    }
}

/// An input array, which may be null if it is empty.
#[inline(always)]
pub unsafe fn array<'a, T>(pointer: *const T, count: usize) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check_array(pointer, count).map(|()| core::slice::from_raw_parts(pointer, count))
}

/// An output array, which may be null if it is empty.
#[inline(always)]
pub unsafe fn array_mut<'a, T>(pointer: *mut T, count: usize) -> Result<&'a mut [T]> {
    if count == 0 {
        return Ok(&mut []);
    }
    check_array(pointer, count).map(|()| core::slice::from_raw_parts_mut(pointer, count))
}

/// Input text.
#[inline]
pub unsafe fn text<'a>(pointer: *const c_char, length: usize) -> Result<&'a str> {
    core::str::from_utf8(array(pointer.cast(), length)?).map_err(|_| Error::InvalidUtf8)
}

/// Fills the caller's buffer with what `write` gives and a final NUL, and stores the text's length.
/// After a failure the buffer holds an empty string.
pub unsafe fn write_text(
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
    write: impl FnOnce(&mut TextBuffer) -> Result<()>,
) -> Result<()> {
    let bytes = array_mut(buffer.cast::<u8>(), capacity)?;
    let mut text = TextBuffer::new(bytes);
    let written = write(&mut text);
    let needed = text.needed();
    store_optional(length, needed);
    let outcome = written.and(if needed < capacity { Ok(()) } else { Err(Error::ShortBuffer) });
    if let Some(end) = bytes.get_mut(if outcome.is_ok() { needed } else { 0 }) {
        *end = 0;
    }
    outcome
}

/// Fills the caller's array from `values`, and stores how many there are, even if they do not fit.
pub unsafe fn write_array<T>(
    buffer: *mut T,
    capacity: usize,
    count: *mut usize,
    values: impl IntoIterator<Item = T>,
) -> Result<()> {
    let (slots, count) = (array_mut(buffer, capacity)?, unique(count)?);
    *count = 0;
    for value in values {
        if let Some(slot) = slots.get_mut(*count) {
            *slot = value;
        }
        *count += 1;
    }
    if *count <= capacity { Ok(()) } else { Err(Error::ShortBuffer) }
}

/// Reads a config struct, whose first field is its `uint32_t` size. A null pointer gives the
/// defaults, and so does each field that the caller's older header lacks.
pub unsafe fn config<T: Default>(pointer: *const T) -> Result<T> {
    let mut config = T::default();
    if !pointer.is_null() {
        let size = config_size::<T>(pointer.cast::<u32>().read() as usize)?;
        pointer.cast::<u8>().copy_to_nonoverlapping((&raw mut config).cast(), size);
    }
    Ok(config)
}

/// The body of every `dunnock_T_config_default`.
pub unsafe fn default_config<T: Default>(pointer: *mut T, size: usize) -> Result<()> {
    unique(pointer.cast::<u32>())?;
    let defaults = T::default();
    pointer.cast::<u8>().copy_from_nonoverlapping((&raw const defaults).cast(), config_size::<T>(size)?);
    pointer.cast::<u32>().write(size as u32);
    Ok(())
}

fn config_size<T>(size: usize) -> Result<usize> {
    match size {
        _ if size < size_of::<u32>() || !size.is_multiple_of(size_of::<u32>()) => Err(Error::BadArgument),
        _ if size > size_of::<T>() => Err(Error::Unsupported),
        _ => Ok(size),
    }
}
