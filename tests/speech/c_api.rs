//! The C test program and the example.

use zerocopy::IntoBytes;

use crate::real;
use crate::support::{Scratch, c, run};

#[test]
fn c_program_passes() {
    let (Some((model, recordings)), scratch) = (real::en_us(), Scratch::new()) else { return };
    run(c::program(&scratch, "tests/c/speech.c")().arg(model).arg(recordings.join("goforward.raw")), "").ok();
}

#[test]
fn example_prints_each_utterance() {
    let scratch = Scratch::new();
    let example = c::program(&scratch, "examples/transcribe.c");
    let Some((model, recordings)) = real::en_us() else { return };
    let samples = real::go_forward(&recordings).repeat(2);
    assert_eq!(run(example().arg(model), samples.as_bytes()).ok(), "go forward ten meters\n".repeat(2));
}
