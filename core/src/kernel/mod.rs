//! Vector code: one portable source, run at the best level that the processor has.
//!
//! Write a kernel as an `#[inline(always)]` function that is generic over [`Simd`], and enter it
//! through [`dispatch!`](crate::dispatch). All that is inlined into it is compiled once for each level,
//! so dispatch around a whole loop, not inside it.

mod level;
mod memory;
mod search;
mod sort;

pub use fearless_simd::Simd;
pub use level::{Level, Token, limit, supported, token};
pub use memory::{cast, cast_mut, prefetch};
pub use search::find_in_range;
pub use sort::{heap_sort, sort_by_key};

/// Whether the target has vector instructions, and with them a cache and costly branches. Where it
/// does not, a plain loop that stops early is the fast path.
pub const VECTORS: bool =
    cfg!(any(target_feature = "sse2", target_feature = "neon", target_feature = "simd128"));

/// Evaluates an expression with the processor's best instructions: `dispatch!(simd => kernel(simd, x))`.
#[macro_export]
macro_rules! dispatch {
    ($simd:pat => $body:expr) => {
        match $crate::kernel::token() {
            #[cfg(target_arch = "x86_64")]
            $crate::kernel::Token::Avx512(token) => $crate::dispatch!(@enter token, $simd => $body),
            #[cfg(target_arch = "x86_64")]
            $crate::kernel::Token::Avx2(token) => $crate::dispatch!(@enter token, $simd => $body),
            $crate::kernel::Token::Baseline(token) => $crate::dispatch!(@enter token, $simd => $body),
        }
    };
    (@enter $token:ident, $simd:pat => $body:expr) => {{
        let $simd = $token;
        $crate::kernel::Simd::vectorize($token, #[inline(always)] || $body)
    }};
}
