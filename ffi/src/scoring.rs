//! The choice of score type, which C makes at run time and Rust at compile time.

/// For a config's `scoring`: search in `float`. It is the default where the build has it.
pub const DUNNOCK_SCORING_F32: u32 = 0;
/// For a config's `scoring`: search in fixed point, with the same result on every processor.
pub const DUNNOCK_SCORING_FIXED: u32 = 1;

/// cbindgen:ignore
pub const DEFAULT: u32 = if cfg!(feature = "float") { DUNNOCK_SCORING_F32 } else { DUNNOCK_SCORING_FIXED };

/// An object in one of the score types.
///
/// cbindgen:ignore
pub enum Scored<F, X> {
    Float(F),
    Fixed(X),
}

/// The type behind `Scored::Float`. A build with one score type puts it in both places.
#[cfg(feature = "float")]
pub type FloatScore = f32;
#[cfg(not(feature = "float"))]
pub type FloatScore = dunnock_core::Fixed;

/// The type behind `Scored::Fixed`.
#[cfg(feature = "fixed")]
pub type FixedScore = dunnock_core::Fixed;
#[cfg(not(feature = "fixed"))]
pub type FixedScore = f32;

/// `choose!(config.scoring, S => expression)` gives a `Result<Scored>`, with `S` as the score type.
macro_rules! choose {
    ($scoring:expr, $S:ident => $body:expr) => {{
        use $crate::scoring::{self, Scored};
        match $scoring {
            scoring::DUNNOCK_SCORING_F32 if cfg!(feature = "float") => {
                type $S = scoring::FloatScore;
                Ok(Scored::Float($body))
            }
            scoring::DUNNOCK_SCORING_FIXED if cfg!(feature = "fixed") => {
                type $S = scoring::FixedScore;
                Ok(Scored::Fixed($body))
            }
            scoring::DUNNOCK_SCORING_F32 | scoring::DUNNOCK_SCORING_FIXED => {
                Err(dunnock_core::Error::Unsupported)
            }
            _ => Err(dunnock_core::Error::BadArgument),
        }
    }};
}

/// `either!(&mut scored, object => expression)` evaluates the expression on whichever object is there.
macro_rules! either {
    ($scored:expr, $object:pat => $body:expr) => {
        match $scored {
            $crate::scoring::Scored::Float($object) => $body,
            $crate::scoring::Scored::Fixed($object) => $body,
        }
    };
}

pub(crate) use {choose, either};
