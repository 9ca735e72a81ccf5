//! A part-of-speech tagger: trains an HMM on one treebank and tags the words of another.
//!
//! cargo run --release --example tagger -- train.ptb test.ptb

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use dunnock::hmm::{TAGGER_STATES, train_tagger};
use dunnock::parse::tree::{Tree, read_treebank};
use dunnock_core::hmm::{DEFAULT_WINDOW, Hmm, Observations, Viterbi};

fn main() -> Result<()> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [train, test] = &paths[..] else { bail!("usage: tagger TRAIN.ptb TEST.ptb") };
    let (train, test) = (read_treebank(train)?, read_treebank(test)?);
    let file =
        train_tagger(&train.iter().map(Tree::tagged_words).collect::<Vec<_>>(), TAGGER_STATES)?.pack()?;

    // From here on, this is what a device does with the model's bytes.
    let hmm = Hmm::<f32>::new(&file.model())?;
    let spellings = hmm.symbols().context("a tagger observes symbols")?;
    let mut memory = Box::new_uninit_slice(Viterbi::size(&hmm, DEFAULT_WINDOW)?);
    let mut viterbi = Viterbi::new(&hmm, DEFAULT_WINDOW, &mut memory)?;

    let sentences: Vec<_> = test.iter().map(Tree::tagged_words).collect();
    let (mut symbols, mut path, mut right, mut words) = (Vec::new(), Vec::new(), 0, 0);
    let start = Instant::now();
    for sentence in &sentences {
        symbols.clear();
        symbols.extend(sentence.iter().filter_map(|(word, _)| spellings.id(word)));
        path.resize(symbols.len(), 0);
        viterbi.decode(Observations::Symbols(&symbols), &mut path)?;
        right +=
            sentence.iter().zip(&path).filter(|((_, tag), state)| hmm.state_name(**state) == *tag).count();
        words += sentence.len();
    }
    let speed = words as f64 / start.elapsed().as_secs_f64();
    println!(
        "{:.2}% of {words} words tagged right, at {speed:.0} words/s",
        100.0 * right as f64 / words as f64
    );
    Ok(())
}
