//! The targets that drive the C API: `models` and `calls`, as TARGET says.
#![no_main]

use std::sync::LazyLock;

extern crate c_library;

unsafe extern "C" {
    fn fuzz_models(bytes: *const u8, length: usize);
    fn fuzz_calls(bytes: *const u8, length: usize);
}

static IS_MODELS: LazyLock<bool> =
    LazyLock::new(|| std::env::var("TARGET").is_ok_and(|name| name == "models"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let target = if *IS_MODELS { fuzz_models } else { fuzz_calls };
    // SAFETY: the pointer is valid for the length.
    unsafe { target(bytes.as_ptr(), bytes.len()) }
});
