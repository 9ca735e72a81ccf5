//! Grammars: reading, training, packing and evaluating them.

pub mod tree;
