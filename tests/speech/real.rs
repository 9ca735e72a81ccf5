//! Debian's Sphinx models and recordings.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::support::{Scratch, installed};

pub const FIXTURES: [&str; 3] = ["1995-1826-0019", "2961-961-0018", "3729-6852-0036"];

pub fn en_us_folder() -> Option<PathBuf> {
    installed("/usr/share/pocketsphinx/model/en-us", "pocketsphinx-en-us")
}

pub fn test_data() -> Option<PathBuf> {
    installed("/usr/share/pocketsphinx/test/data", "pocketsphinx-testdata")
}

/// The en-us model, imported once with the defaults, and the folder of recordings.
pub fn en_us() -> Option<(&'static Path, PathBuf)> {
    static MODEL: OnceLock<PathBuf> = OnceLock::new();
    let (folder, recordings) = (en_us_folder()?, test_data()?);
    let model = MODEL.get_or_init(|| {
        let model = Path::new(env!("CARGO_TARGET_TMPDIR")).join("en-us.dnk");
        let [acoustic, dictionary, ngrams] =
            ["en-us", "cmudict-en-us.dict", "en-us.lm.bin"].map(|name| folder.join(name));
        Scratch::new()
            .dunnock(
                "asr import -o {} --acoustic {} --dict {} --lm {}",
                &[&model, &acoustic, &dictionary, &ngrams],
                "",
            )
            .ok();
        model
    });
    Some((model, recordings))
}

/// "go forward ten meters", at 16 kHz.
pub fn go_forward(recordings: &Path) -> Vec<i16> {
    std::fs::read(recordings.join("goforward.raw"))
        .unwrap()
        .as_chunks()
        .0
        .iter()
        .map(|&pair| i16::from_le_bytes(pair))
        .collect()
}
