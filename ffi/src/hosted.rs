//! Calls that map a file and allocate, for programs that have an operating system.

use core::ffi::{CStr, c_char, c_void};
use core::ptr;
use std::alloc::{self, Layout};
use std::boxed::Box;
use std::fs::File;
use std::io;

use memmap2::Mmap;

use crate::model::{dunnock_model, dunnock_model_open};
use crate::status::{DUNNOCK_ERROR_FILE, DUNNOCK_ERROR_NO_MEMORY, DUNNOCK_ERROR_NULL_POINTER, DUNNOCK_OK};

/// The model comes first, so that a pointer to it is a pointer to the whole.
#[repr(C)]
struct Loaded {
    model: dunnock_model,
    mapping: Mmap,
}

unsafe fn map(path: &CStr) -> io::Result<Mmap> {
    #[cfg(unix)]
    let path = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(path.to_bytes());
    #[cfg(not(unix))]
    let path = path.to_str().map_err(io::Error::other)?;
    let mut file = File::open(path)?;
    if file.metadata()?.is_dir() {
        // Reading fails with an error that names the cause, which mapping does not.
        io::Read::read_exact(&mut file, &mut [0])?;
    }
    Mmap::map(&file)
}

/// Hosted builds only. Maps a `.dnk` file and opens it. Replace the file only by renaming while it is loaded,
/// as the `dunnock` command does.
///
/// Fails with `FILE`, or as `dunnock_model_open` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_model_load(
    path: *const c_char,
    flags: u32,
    model: *mut *mut dunnock_model,
) -> i32 {
    let Some(model) = model.as_mut() else { return DUNNOCK_ERROR_NULL_POINTER };
    *model = ptr::null_mut();
    if path.is_null() {
        return DUNNOCK_ERROR_NULL_POINTER;
    }
    let Ok(mapping) = map(CStr::from_ptr(path)) else { return DUNNOCK_ERROR_FILE };
    let mut loaded = Loaded { model: dunnock_model { bytes: ptr::null(), length: 0 }, mapping };
    let status =
        dunnock_model_open(loaded.mapping.as_ptr().cast(), loaded.mapping.len(), flags, &mut loaded.model);
    if status == DUNNOCK_OK {
        *model = Box::into_raw(Box::new(loaded)).cast();
    }
    status
}

/// Hosted builds only. Releases a model from `dunnock_model_load`, after all that was made from it. It may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_model_unload(model: *mut dunnock_model) {
    if !model.is_null() {
        drop(Box::from_raw(model.cast::<Loaded>()));
    }
}

/// An allocation starts with its layout, padded to a cache line. The object follows at once, since no handle
/// needs more alignment than that.
///
/// cbindgen:ignore
pub const HEADER_BYTES: usize = 64;

/// Hosted builds only. Allocates bytes at a multiple of 64, as suits a model, for `dunnock_destroy` to free.
/// It serves callers with no allocator of their own, such as JavaScript.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_allocate(bytes: usize, memory: *mut *mut c_void) -> i32 {
    let Some(memory) = memory.as_mut() else { return DUNNOCK_ERROR_NULL_POINTER };
    *memory = ptr::null_mut();
    let Ok(layout) = Layout::from_size_align(bytes.saturating_add(HEADER_BYTES), HEADER_BYTES) else {
        return DUNNOCK_ERROR_NO_MEMORY;
    };
    let start = alloc::alloc(layout);
    if start.is_null() {
        return DUNNOCK_ERROR_NO_MEMORY;
    }
    start.cast::<Layout>().write(layout);
    *memory = start.add(HEADER_BYTES).cast();
    DUNNOCK_OK
}

/// The body of every `dunnock_T_create`.
unsafe fn create(size: impl FnOnce(&mut usize) -> i32, init: impl FnOnce(*mut c_void, usize) -> i32) -> i32 {
    let (mut bytes, mut memory) = (0, ptr::null_mut());
    let mut status = size(&mut bytes);
    if status == DUNNOCK_OK {
        status = dunnock_allocate(bytes, &mut memory);
    }
    if status == DUNNOCK_OK {
        status = init(memory, bytes);
    }
    if status != DUNNOCK_OK {
        dunnock_destroy(memory);
    }
    status
}

/// Hosted builds only. Frees an object from any `_create` call, or bytes from `dunnock_allocate`. It may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_destroy(object: *mut c_void) {
    if !object.is_null() {
        let start = object.cast::<u8>().sub(HEADER_BYTES);
        alloc::dealloc(start, start.cast::<Layout>().read());
    }
}

/// Calls an object's `_size` and `_init` with the arguments that they share.
macro_rules! create {
    ($size:path, $init:path, ($($argument:ident),+), $handle:ident) => {{
        crate::args::store_optional($handle, ptr::null_mut());
        create(|bytes| $size($($argument),+, bytes), |memory, bytes| $init(memory, bytes, $($argument),+, $handle))
    }};
}

/// Hosted builds only. `dunnock_lm_init` in memory of its own, for `dunnock_destroy` to free.
#[cfg(feature = "lm")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_lm_create(
    model: *const dunnock_model,
    config: *const crate::lm::dunnock_lm_config,
    lm: *mut *mut crate::lm::dunnock_lm,
) -> i32 {
    create!(crate::lm::dunnock_lm_size, crate::lm::dunnock_lm_init, (model, config), lm)
}

/// Hosted builds only. `dunnock_translator_init` in memory of its own, for `dunnock_destroy` to free.
#[cfg(feature = "translate")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_translator_create(
    model: *const dunnock_model,
    config: *const crate::translate::dunnock_translator_config,
    translator: *mut *mut crate::translate::dunnock_translator,
) -> i32 {
    create!(
        crate::translate::dunnock_translator_size,
        crate::translate::dunnock_translator_init,
        (model, config),
        translator
    )
}

/// Hosted builds only. `dunnock_parser_init` in memory of its own, for `dunnock_destroy` to free.
#[cfg(feature = "parse")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_parser_create(
    model: *const dunnock_model,
    config: *const crate::parse::dunnock_parser_config,
    parser: *mut *mut crate::parse::dunnock_parser,
) -> i32 {
    create!(crate::parse::dunnock_parser_size, crate::parse::dunnock_parser_init, (model, config), parser)
}

/// Hosted builds only. `dunnock_hmm_init` in memory of its own, for `dunnock_destroy` to free.
#[cfg(feature = "hmm")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_hmm_create(
    model: *const dunnock_model,
    config: *const crate::hmm::dunnock_hmm_config,
    hmm: *mut *mut crate::hmm::dunnock_hmm,
) -> i32 {
    create!(crate::hmm::dunnock_hmm_size, crate::hmm::dunnock_hmm_init, (model, config), hmm)
}

/// Hosted builds only. `dunnock_asr_init` in memory of its own, for `dunnock_destroy` to free.
#[cfg(feature = "speech")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_asr_create(
    model: *const dunnock_model,
    config: *const crate::speech::config::dunnock_asr_config,
    asr: *mut *mut crate::speech::dunnock_asr,
) -> i32 {
    create!(crate::speech::dunnock_asr_size, crate::speech::dunnock_asr_init, (model, config), asr)
}

/// Hosted builds only. `dunnock_listener_init` in memory of its own, for `dunnock_destroy` to free.
#[cfg(feature = "speech")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_listener_create(
    model: *const dunnock_model,
    config: *const crate::speech::listener::dunnock_listener_config,
    entries: *const crate::speech::listener::dunnock_list_entry,
    count: usize,
    listener: *mut *mut crate::speech::listener::dunnock_listener,
) -> i32 {
    create!(
        crate::speech::listener::dunnock_listener_size,
        crate::speech::listener::dunnock_listener_init,
        (model, config, entries, count),
        listener
    )
}

/// Hosted builds only. `dunnock_rescorer_init` in memory of its own, for `dunnock_destroy` to free.
#[cfg(feature = "translate-extras")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_rescorer_create(
    model: *const dunnock_model,
    config: *const crate::translate::rescore::dunnock_rescorer_config,
    rescorer: *mut *mut crate::translate::rescore::dunnock_rescorer,
) -> i32 {
    create!(
        crate::translate::rescore::dunnock_rescorer_size,
        crate::translate::rescore::dunnock_rescorer_init,
        (model, config),
        rescorer
    )
}

/// Hosted builds only. `dunnock_transliterator_init` in memory of its own, for `dunnock_destroy` to free.
#[cfg(feature = "translate-extras")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_transliterator_create(
    model: *const dunnock_model,
    config: *const crate::translate::transliterate::dunnock_transliterator_config,
    transliterator: *mut *mut crate::translate::transliterate::dunnock_transliterator,
) -> i32 {
    create!(
        crate::translate::transliterate::dunnock_transliterator_size,
        crate::translate::transliterate::dunnock_transliterator_init,
        (model, config),
        transliterator
    )
}

/// Hosted builds only. `dunnock_ctc_init` in memory of its own, for `dunnock_destroy` to free.
#[cfg(feature = "speech")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_ctc_create(
    model: *const dunnock_model,
    config: *const crate::speech::ctc::dunnock_ctc_config,
    ctc: *mut *mut crate::speech::ctc::dunnock_ctc,
) -> i32 {
    create!(crate::speech::ctc::dunnock_ctc_size, crate::speech::ctc::dunnock_ctc_init, (model, config), ctc)
}

/// Hosted builds only. `dunnock_interpreter_init` in memory of its own, for `dunnock_destroy` to free.
#[cfg(all(feature = "speech", feature = "translate"))]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_interpreter_create(
    model: *const dunnock_model,
    config: *const crate::interpret::dunnock_interpreter_config,
    interpreter: *mut *mut crate::interpret::dunnock_interpreter,
) -> i32 {
    create!(
        crate::interpret::dunnock_interpreter_size,
        crate::interpret::dunnock_interpreter_init,
        (model, config),
        interpreter
    )
}
