//! Memory that the caller lends to a decoder.
//!
//! A decoder has one layout routine, which takes its arrays from an [`Arena`]. Run by [`measure`] it
//! gives the size to ask for; run by [`carve`] it gives the arrays.

mod arena;
mod stack;
mod text;

pub use arena::{Arena, Memory, carve, measure};
pub use stack::Stack;
pub use text::TextBuffer;

/// The C API keeps a decoder in front of its arrays. This many more bytes are enough for any decoder
/// on any target, so the sizes that the packer prints can be used for static buffers.
pub const HANDLE_BYTES: usize = 8192;
