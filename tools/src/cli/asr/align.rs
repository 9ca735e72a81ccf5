//! `dunnock asr align`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use dunnock_core::Error;
use dunnock_core::speech::ctc::{self, CtcConfig, CtcDecoder, CtcModel};
use dunnock_core::speech::front::Number;
use dunnock_core::speech::{Config, MAX_TRANSCRIPT_WORDS, Recognizer, SpeechModel, Utterance};

use super::engine::Engine;
use super::input::{Expected, Input};
use super::task::check_spelling;
use super::transcribe::Common;
use crate::cli::options::with_score;
use crate::hmm::is_npy;
use crate::io::{ModelFile, read_text};
use crate::speech::{TimedWord, Transcript};

const MAX_TRANSCRIPT_BYTES: usize = 1 << 20;
/// Alignment through CTC scores keeps this many paths, since it fails if the right one is dropped.
const CTC_PATHS: u32 = 200;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .dnk file
    model: PathBuf,
    /// The recording, or its CTC scores
    audio: PathBuf,
    /// A text file with all that is said in it
    #[arg(default_value = "-")]
    text: PathBuf,
    #[command(flatten)]
    common: Common,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    ensure!(
        arguments.audio != arguments.text,
        "the recording and the transcript cannot both be {}",
        arguments.text.display()
    );
    let file = ModelFile::open(&arguments.model)?;
    let (text, scoring) = (read_text(&arguments.text, MAX_TRANSCRIPT_BYTES)?, arguments.common.scoring);
    let aligned = match (SpeechModel::new(&file.model()), CtcModel::new(&file.model())) {
        (speech, Ok(model)) if speech.is_err() || is_npy(&arguments.audio) => {
            check_spelling(&model, &text)?;
            with_score!(scoring, S => arguments.align_scores::<S>(&model, &text))
        }
        (model, _) => {
            let model = model.with_context(|| arguments.model.display().to_string())?;
            let unknown: Vec<&str> =
                model.split(&text).filter(|(_, id)| id.is_none()).map(|(word, _)| word).collect();
            if !unknown.is_empty() {
                bail!(
                    "{}: {}; add them to the dictionary and import again",
                    Error::UnknownWord,
                    unknown.join(" ")
                );
            }
            with_score!(scoring, S => arguments.align_audio::<S>(&model, &text))
        }
    };
    Ok(io::stdout().write_all(aligned.with_context(|| arguments.audio.display().to_string())?.as_bytes())?)
}

impl Arguments {
    fn align_audio<S: Number>(&self, model: &SpeechModel, text: &str) -> Result<String> {
        let words = model.split(text).count() as u32;
        ensure!(
            (1..=MAX_TRANSCRIPT_WORDS).contains(&words),
            "the transcript must have from 1 to {MAX_TRANSCRIPT_WORDS} words"
        );
        let input =
            Input::open(&self.audio, &self.common.raw, Expected::Audio(model.front_end.header.sample_rate))?;
        let config =
            Config { sample_rate: input.rate(), transcript_words: words, ..Config::new(model).recorded() };
        let mut memory = Box::new_uninit_slice(Recognizer::<S>::size(model, &config)?);
        let mut recognizer = Recognizer::<S>::new(model, &config, &mut memory)?;
        recognizer.align(text)?;
        self.place_words(recognizer, input, words as usize)
    }

    fn align_scores<S: Number>(&self, model: &CtcModel, text: &str) -> Result<String> {
        let (mut transcript_bytes, mut words, limit) = (0, 0, ctc::MAX_TRANSCRIPT_BYTES);
        model.spell(text, |byte| {
            (transcript_bytes, words) = (transcript_bytes + 1, words + usize::from(byte == b' '))
        })?;
        ensure!(
            (1..=limit).contains(&transcript_bytes),
            "the transcript must have from 1 to {limit} bytes of words"
        );
        let expected = Expected::Scores(model.width(), model.header.frame_microseconds);
        let config = CtcConfig { transcript_bytes, max_active: CTC_PATHS, ..CtcConfig::default() };
        let mut memory = Box::new_uninit_slice(CtcDecoder::<S>::size(model, &config)?);
        let mut decoder = CtcDecoder::<S>::new(model, &config, &mut memory)?;
        decoder.align(text)?;
        self.place_words(decoder, Input::open(&self.audio, &self.common.raw, expected)?, words)
    }

    fn place_words(
        &self,
        mut engine: impl Engine + Utterance,
        mut input: Input,
        words: usize,
    ) -> Result<String> {
        let mut transcript = Transcript::new(1);
        engine.recognize(&mut input, false, &mut transcript, &mut |_, _, _| Ok(()))?;
        let cause = match transcript.words.len() {
            placed if placed < words => format!("{placed} of {words} words were placed"),
            _ => "other words were said".into(),
        };
        ensure!(engine.is_complete(), "the recording does not fit the transcript: {cause}");
        let line = |word: &TimedWord| {
            format!("{:.2}\t{:.2}\t{}\n", word.start_ms as f64 / 1e3, word.end_ms as f64 / 1e3, word.text)
        };
        Ok(match self.common {
            Common { srt: true, .. } => transcript.to_srt(),
            Common { json: true, .. } => format!("{}\n", transcript.to_json()),
            _ => transcript.words.iter().map(line).collect(),
        })
    }
}
