//! `dunnock asr transcribe` and `dunnock asr align`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use anyhow::{Context, Result, bail, ensure};
use dunnock_core::speech::front::Number;
use dunnock_core::speech::front::tables::SAMPLE_RATES;
use dunnock_core::speech::search::{MAX_ACTIVE, MAX_NBEST};
use dunnock_core::speech::{Config, MAX_TRANSCRIPT_WORDS, Recognizer, SpeechModel};
use dunnock_core::{Error, Fixed, Score};
use serde_json::json;

use crate::cli::options::{Scoring, with_score};
use crate::io::{ModelFile, progress_bar, read_text};
use crate::speech::{Audio, RawFormat, Transcript};

const BLOCKS_A_SECOND: u32 = 10;
const MAX_TRANSCRIPT_BYTES: usize = 1 << 20;

/// What both commands take.
#[derive(clap::Args)]
struct Common {
    /// Print JSON, with each word's times and confidence
    #[arg(long)]
    json: bool,
    /// Print SubRip subtitles of one recording
    #[arg(long, conflicts_with = "json")]
    srt: bool,
    /// The audio is headerless 16-bit little-endian PCM, as files named .raw or .pcm always are
    #[arg(long)]
    raw: bool,
    /// The sample rate of raw audio [default: the model's]
    #[arg(long, value_name = "HZ")]
    rate: Option<u32>,
    /// The channels of raw audio
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..))]
    channels: u8,
    /// The arithmetic of the front end and the search
    #[arg(long, value_enum, default_value_t)]
    scoring: Scoring,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// A .dnk file
    model: PathBuf,
    /// WAV, FLAC, MP3, Ogg Vorbis or raw audio; - is standard input
    #[arg(default_value = "-")]
    files: Vec<PathBuf>,
    /// Treat the audio as live: feed 100 ms blocks, and show words on a terminal as they come
    #[arg(long)]
    stream: bool,
    /// Print a line for each utterance as soon as it ends, not one for each file
    #[arg(long, conflicts_with = "srt")]
    utterances: bool,
    /// Also give the next best texts, N in all. It implies --json
    #[arg(long, value_name = "N", conflicts_with = "srt", value_parser = clap::value_parser!(u32).range(1..=MAX_NBEST.into()))]
    nbest: Option<u32>,
    /// Drop paths this far behind the best, in nats
    #[arg(long)]
    beam: Option<f32>,
    /// The same for paths that end a word
    #[arg(long, value_name = "BEAM")]
    word_beam: Option<f32>,
    /// Keep about this many phone HMMs at most
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_ACTIVE.into()))]
    max_active: Option<u32>,
    /// What the language model's scores are multiplied by
    #[arg(long, value_name = "WEIGHT")]
    lm_weight: Option<f32>,
    /// Added to the score for each word, in nats
    #[arg(long, value_name = "SCORE", allow_negative_numbers = true)]
    word_score: Option<f32>,
    /// The silence that ends an utterance
    #[arg(long, value_name = "MS")]
    end_silence: Option<u32>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct AlignArguments {
    /// A .dnk file
    model: PathBuf,
    /// The recording
    audio: PathBuf,
    /// A text file with all that is said in it
    #[arg(default_value = "-")]
    text: PathBuf,
    #[command(flatten)]
    common: Common,
}

impl Common {
    fn open(&self, path: &Path, model: &SpeechModel) -> Result<Audio> {
        let named_raw = path
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("raw") || end.eq_ignore_ascii_case("pcm"));
        let format = RawFormat {
            sample_rate: self.rate.unwrap_or(model.front_end.header.sample_rate),
            channels: self.channels.into(),
        };
        let audio = if self.raw || named_raw { Audio::open_raw(path, format)? } else { Audio::open(path)? };
        let rate = audio.sample_rate();
        ensure!(SAMPLE_RATES.contains(&rate), "the sample rate of {rate} Hz is outside {SAMPLE_RATES:?}");
        Ok(audio)
    }
}

impl Arguments {
    fn config(&self, model: &SpeechModel) -> Result<Config> {
        let mut config = if self.stream { Config::new(model) } else { Config::new(model).recorded() };
        let search = &mut config.search;
        let set =
            |setting: &mut Fixed, value: Option<f32>| *setting = value.map_or(*setting, Fixed::from_f32);
        // The word beam follows the main one, unless it is given too.
        let following =
            self.beam.map(|beam| (beam * search.word_beam.to_f32() / search.beam.to_f32()).max(1.0));
        set(&mut search.word_beam, self.word_beam.or(following));
        set(&mut search.beam, self.beam);
        set(&mut search.language_weight, self.lm_weight);
        set(&mut search.word_score, self.word_score);
        search.max_active = self.max_active.unwrap_or(search.max_active);
        search.nbest = self.nbest.unwrap_or(1);
        search.check().context(
            "beams are from 1 to 5000, --lm-weight from 0 to 100 and --word-score from -1000 to 100",
        )?;
        config.end_silence_ms = self.end_silence.unwrap_or(config.end_silence_ms);
        Ok(config)
    }

    fn wants_json(&self) -> bool {
        self.common.json || self.nbest.is_some()
    }

    fn format(&self, path: &Path, transcript: &Transcript) -> String {
        if self.common.srt {
            transcript.to_srt()
        } else if self.wants_json() {
            let mut object = transcript.to_json();
            object["file"] = path.to_string_lossy().into();
            format!("{object}\n")
        } else {
            format!("{}\n", transcript.text())
        }
    }

    /// The line that keeps a bad file's place.
    fn format_failure(&self, path: &Path, error: &anyhow::Error) -> String {
        let object = json!({"text": "", "score": null, "words": [], "file": path.to_string_lossy(), "error": format!("{error:#}")});
        if self.wants_json() { format!("{object}\n") } else { "\n".into() }
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    ensure!(!arguments.common.srt || arguments.files.len() == 1, "--srt takes one recording");
    let file = ModelFile::open(&arguments.model)?;
    let model = SpeechModel::new(&file.model()).with_context(|| arguments.model.display().to_string())?;
    let job = Job { arguments, model, config: arguments.config(&model)?, next_file: AtomicUsize::new(0) };
    let failures = with_score!(arguments.common.scoring, S => job.run::<S>())?;
    ensure!(failures == 0, "{failures} of {} recordings could not be read", arguments.files.len());
    Ok(())
}

/// The files of one run, which threads take in turn.
struct Job<'a> {
    arguments: &'a Arguments,
    model: SpeechModel<'a>,
    config: Config,
    next_file: AtomicUsize,
}

impl Job<'_> {
    /// Prints the results in the order of the files, and counts the failures.
    fn run<S: Number>(&self) -> Result<usize> {
        let files = &self.arguments.files;
        let threads =
            if self.arguments.utterances { 1 } else { rayon::current_num_threads().min(files.len()) };
        let progress = (files.len() > 1 && !io::stdout().is_terminal())
            .then(|| progress_bar("transcribing", Some(files.len() as u64)));
        // With no slack in the channel, a worker that prints utterances cannot run far ahead of this thread.
        let (sender, receiver) = mpsc::sync_channel(0);
        std::thread::scope(|scope| {
            for sender in vec![sender; threads] {
                scope.spawn(move || self.work::<S>(|index, output| sender.send((index, output)).is_ok()));
            }
            let (mut waiting, mut next, mut failures) = (std::collections::HashMap::new(), 0, 0);
            for (index, output) in receiver {
                match output {
                    Output::Utterance(line) => io::stdout().write_all(line.as_bytes())?,
                    Output::File(result) => drop(waiting.insert(index, result)),
                }
                while let Some(result) = waiting.remove(&next) {
                    let text = result.unwrap_or_else(|error| {
                        failures += 1;
                        eprintln!("error: {}: {error:#}", files[next].display());
                        self.arguments.format_failure(&files[next], &error)
                    });
                    io::stdout().write_all(text.as_bytes())?;
                    progress.iter().for_each(|bar| bar.inc(1));
                    next += 1;
                }
            }
            Ok(failures)
        })
    }

    /// Transcribes files until none is left, or `send` says that nobody listens.
    fn work<S: Number>(&self, send: impl Fn(usize, Output) -> bool) {
        let next = || loop {
            let index = self.next_file.fetch_add(1, Ordering::Relaxed);
            match self.arguments.common.open(self.arguments.files.get(index)?, &self.model) {
                Ok(audio) => return Some((index, audio)),
                Err(error) => send(index, Output::File(Err(error))).then_some(())?,
            }
        };
        let mut pending = next();
        // A recogniser serves one sample rate. Keeping it for the next file keeps its trees.
        while let Some(sample_rate) = pending.as_ref().map(|(_, audio)| audio.sample_rate()) {
            let config = Config { sample_rate, ..self.config };
            let mut memory = Box::new_uninit_slice(Recognizer::<S>::size(&self.model, &config).unwrap_or(0));
            let mut recognizer = Recognizer::<S>::new(&self.model, &config, &mut memory);
            while let Some((index, mut audio)) =
                pending.take_if(|(_, audio)| audio.sample_rate() == sample_rate)
            {
                let path = &self.arguments.files[index];
                let result = recognizer.as_mut().map_err(|error| (*error).into()).and_then(|recognizer| {
                    self.transcribe(recognizer, &mut audio, path, |line| send(index, Output::Utterance(line)))
                });
                pending = send(index, Output::File(result)).then(next).flatten();
            }
        }
    }

    fn transcribe<S: Number>(
        &self,
        recognizer: &mut Recognizer<S>,
        audio: &mut Audio,
        path: &Path,
        send: impl Fn(String) -> bool,
    ) -> Result<String> {
        let (arguments, nbest) = (self.arguments, self.config.search.nbest as usize);
        let live = (arguments.stream && arguments.files.len() == 1 && io::stderr().is_terminal())
            .then(LiveLine::new);
        let mut transcript = Transcript::new(nbest);
        recognizer.reset();
        recognize(recognizer, audio, |recognizer, ended| {
            if ended {
                transcript.add(recognizer);
            }
            live.iter().for_each(|line| line.show(recognizer, ended));
            if ended && arguments.utterances && !transcript.words.is_empty() {
                let utterance = std::mem::replace(&mut transcript, Transcript::new(nbest));
                ensure!(send(arguments.format(path, &utterance)), "the output is closed");
            }
            Ok(())
        })?;
        Ok(if arguments.utterances { String::new() } else { arguments.format(path, &transcript) })
    }
}

enum Output {
    Utterance(String),
    File(Result<String>),
}

/// The end of the utterance so far, on the terminal.
struct LiveLine(indicatif::ProgressBar);

impl LiveLine {
    const WORDS: usize = 12;

    fn new() -> Self {
        let style = indicatif::ProgressStyle::with_template("{wide_msg}").expect("the template is valid");
        Self(progress_bar("", None).with_style(style))
    }

    fn show<S: Number>(&self, recognizer: &mut Recognizer<S>, ended: bool) {
        recognizer.partial();
        let words: Vec<&str> = recognizer.words(0).map(|word| word.text).filter(|_| !ended).collect();
        self.0.set_message(words[words.len().saturating_sub(Self::WORDS)..].join(" "));
    }
}

/// Feeds all of `audio`. Calls `heard` after each block, and with `true` after each utterance.
fn recognize<'m, S: Number>(
    recognizer: &mut Recognizer<'m, S>,
    audio: &mut Audio,
    mut heard: impl FnMut(&mut Recognizer<'m, S>, bool) -> Result<()>,
) -> Result<()> {
    let block_length = (audio.sample_rate() / BLOCKS_A_SECOND) as usize;
    while let Some(samples) = audio.next_block()? {
        for mut block in samples.chunks(block_length) {
            while recognizer.feed(&mut block)? {
                heard(recognizer, true)?;
            }
            heard(recognizer, false)?;
        }
    }
    recognizer.finish()?;
    heard(recognizer, true)
}

pub fn align(arguments: &AlignArguments) -> Result<()> {
    ensure!(
        arguments.audio != arguments.text,
        "the recording and the transcript cannot both be {}",
        arguments.text.display()
    );
    let file = ModelFile::open(&arguments.model)?;
    let model = SpeechModel::new(&file.model()).with_context(|| arguments.model.display().to_string())?;
    let text = read_text(&arguments.text, MAX_TRANSCRIPT_BYTES)?;
    let unknown: Vec<&str> =
        model.split(&text).filter(|(_, id)| id.is_none()).map(|(word, _)| word).collect();
    if !unknown.is_empty() {
        bail!("{}: {}; add them to the dictionary and import again", Error::UnknownWord, unknown.join(" "));
    }
    let aligned = with_score!(arguments.common.scoring, S => align_as::<S>(arguments, &model, &text));
    Ok(io::stdout().write_all(aligned.with_context(|| arguments.audio.display().to_string())?.as_bytes())?)
}

fn align_as<S: Number>(arguments: &AlignArguments, model: &SpeechModel, text: &str) -> Result<String> {
    let words = model.split(text).count() as u32;
    ensure!(
        (1..=MAX_TRANSCRIPT_WORDS).contains(&words),
        "the transcript must have from 1 to {MAX_TRANSCRIPT_WORDS} words"
    );
    let mut audio = arguments.common.open(&arguments.audio, model)?;
    let config =
        Config { sample_rate: audio.sample_rate(), transcript_words: words, ..Config::new(model).recorded() };
    let mut memory = Box::new_uninit_slice(Recognizer::<S>::size(model, &config)?);
    let mut recognizer = Recognizer::<S>::new(model, &config, &mut memory)?;
    recognizer.align(text)?;
    recognize(&mut recognizer, &mut audio, |_, _| Ok(()))?;
    let mut transcript = Transcript::new(1);
    transcript.add(&recognizer);
    ensure!(
        recognizer.is_complete(),
        "the recording does not fit the transcript: {} of {words} words were placed",
        transcript.words.len()
    );
    let line = |word: &dunnock_core::speech::Word| {
        format!("{:.2}\t{:.2}\t{}\n", word.start_ms as f64 / 1e3, word.end_ms as f64 / 1e3, word.text)
    };
    Ok(match arguments.common {
        Common { srt: true, .. } => transcript.to_srt(),
        Common { json: true, .. } => format!("{}\n", transcript.to_json()),
        _ => transcript.words.iter().map(line).collect(),
    })
}
