//! Which vector instructions the processor has.

#![allow(unsafe_code)]

/// A family of vector instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// What every processor of the target has: SSE2, NEON, simd128 if enabled, or plain loops.
    Baseline = 1,
    /// x86-64-v3.
    Avx2,
    /// AVX-512 as in Ice Lake and Zen 4.
    Avx512,
}

/// Proof that a [`Level`] can be used. [`dispatch!`](crate::dispatch) matches on it.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Token {
    Baseline(Baseline),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
}

core::cfg_select! {
    all(any(target_arch = "x86", target_arch = "x86_64"), target_feature = "sse2") => {
        use fearless_simd::Sse2 as Baseline;
        // SAFETY: the whole program is compiled for this feature.
        const BASELINE: Baseline = unsafe { Baseline::assume_supported() };
    }
    all(target_arch = "aarch64", target_feature = "neon") => {
        use fearless_simd::Neon as Baseline;
        // SAFETY: the whole program is compiled for this feature.
        const BASELINE: Baseline = unsafe { Baseline::assume_supported() };
    }
    all(target_arch = "wasm32", target_feature = "simd128") => {
        use fearless_simd::WasmSimd128 as Baseline;
        const BASELINE: Baseline = Baseline::assume_supported();
    }
    _ => {
        use fearless_simd::Fallback as Baseline;
        const BASELINE: Baseline = Baseline::new();
    }
}

#[cfg(target_arch = "x86_64")]
pub use x86::{limit, supported, token};

#[cfg(not(target_arch = "x86_64"))]
pub use single::{limit, supported, token};

#[cfg(not(target_arch = "x86_64"))]
mod single {
    use super::{BASELINE, Level, Token};

    /// The best level that this processor has.
    pub fn supported() -> Level {
        Level::Baseline
    }

    /// Does nothing: this target has one level.
    pub fn limit(_: Level) {}

    /// The level in use.
    #[inline(always)]
    pub fn token() -> Token {
        Token::Baseline(BASELINE)
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

    use super::{BASELINE, Level, Token};

    // These lists are the features that fearless_simd enables for each of its tokens.
    cpufeatures::new!(
        avx2,
        "avx2",
        "bmi1",
        "bmi2",
        "cmpxchg16b",
        "f16c",
        "fma",
        "fxsr",
        "lzcnt",
        "movbe",
        "popcnt",
        "xsave"
    );
    cpufeatures::new!(
        avx512,
        "adx",
        "aes",
        "avx512bitalg",
        "avx512bw",
        "avx512cd",
        "avx512dq",
        "avx512f",
        "avx512ifma",
        "avx512vbmi",
        "avx512vbmi2",
        "avx512vl",
        "avx512vnni",
        "avx512vpopcntdq",
        "gfni",
        "pclmulqdq",
        "rdrand",
        "rdseed",
        "sha",
        "vaes",
        "vpclmulqdq",
        "xsavec",
        "xsaveopt",
        "xsaves"
    );

    /// The level in use, or zero before the first call.
    static IN_USE: AtomicU8 = AtomicU8::new(0);

    /// The best level that this processor has.
    pub fn supported() -> Level {
        match (avx2::get(), avx512::get()) {
            (true, true) => Level::Avx512,
            (true, false) => Level::Avx2,
            (false, _) => Level::Baseline,
        }
    }

    /// Uses no level above `ceiling` from now on, in all threads. It serves tests and benchmarks.
    #[cold]
    pub fn limit(ceiling: Level) {
        IN_USE.store(supported().min(ceiling) as u8, Relaxed);
    }

    /// The level in use.
    #[inline(always)]
    pub fn token() -> Token {
        const AVX2: u8 = Level::Avx2 as u8;
        const AVX512: u8 = Level::Avx512 as u8;
        loop {
            match IN_USE.load(Relaxed) {
                // SAFETY: `limit` stores only levels that the processor has.
                AVX512 => return Token::Avx512(unsafe { fearless_simd::Avx512::assume_supported() }),
                // SAFETY: as above.
                AVX2 => return Token::Avx2(unsafe { fearless_simd::Avx2::assume_supported() }),
                0 => limit(Level::Avx512),
                _ => return Token::Baseline(BASELINE),
            }
        }
    }
}
