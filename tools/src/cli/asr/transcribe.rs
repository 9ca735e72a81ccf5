//! `dunnock asr transcribe` and `dunnock asr align`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use anyhow::{Context, Result, bail, ensure};
use dunnock_core::speech::front::Number;
use dunnock_core::speech::front::tables::SAMPLE_RATES;
use dunnock_core::speech::listener::{ListEntry, Listener, ListenerConfig, ListenerModel};
use dunnock_core::speech::search::{MAX_ACTIVE, MAX_NBEST};
use dunnock_core::speech::{Config, MAX_TRANSCRIPT_WORDS, MIN_END_SILENCE_MS, Recognizer, SpeechModel};
use dunnock_core::{Error, Fixed, Score};
use serde_json::json;

use super::engine::Engine;
use super::lists::Lists;
use crate::cli::options::{Scoring, with_score};
use crate::io::{ModelFile, progress_bar, read_text};
use crate::speech::{Audio, RawFormat, TimedWord, Transcript};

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
    /// The audio is headerless 16-bit little-endian PCM, as files named .raw or .pcm are unless they have a header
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
    #[arg(long, value_name = "MS", value_parser = clap::value_parser!(u32).range(i64::from(MIN_END_SILENCE_MS)..))]
    end_silence: Option<u32>,
    /// For commands and keywords, from 0 to 1: higher misses fewer and accepts more other speech [default: 0.5]
    #[arg(long)]
    sensitivity: Option<f32>,
    /// Fill a list of the grammar from a file: an entry on each line, with any phones after a tab
    #[arg(long, value_name = "NAME=FILE")]
    list: Vec<String>,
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
    fn open(&self, path: &Path, model_rate: u32) -> Result<Audio> {
        let named_raw = path
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("raw") || end.eq_ignore_ascii_case("pcm"));
        let format =
            RawFormat { sample_rate: self.rate.unwrap_or(model_rate), channels: self.channels.into() };
        let audio = if self.raw || named_raw && !Audio::has_header(path) {
            Audio::open_raw(path, format)?
        } else {
            Audio::open(path)?
        };
        let rate = audio.sample_rate();
        ensure!(SAMPLE_RATES.contains(&rate), "the sample rate of {rate} Hz is outside {SAMPLE_RATES:?}");
        Ok(audio)
    }
}

impl Arguments {
    fn config(&self, model: &SpeechModel) -> Result<Config> {
        ensure!(
            self.sensitivity.is_none() && self.list.is_empty(),
            "--sensitivity and --list need a model with a grammar or keywords"
        );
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

    fn listener_config(&self, model: &ListenerModel) -> Result<ListenerConfig> {
        let search = [self.beam, self.word_beam, self.lm_weight, self.word_score];
        ensure!(
            self.nbest.is_none() && search.iter().all(Option::is_none),
            "--nbest, --beam, --word-beam, --lm-weight and --word-score are for dictation"
        );
        ensure!(
            self.sensitivity.is_none_or(|value| (0.0..=1.0).contains(&value)),
            "--sensitivity is from 0 to 1"
        );
        let usual = ListenerConfig::new(model);
        Ok(ListenerConfig {
            sensitivity: self.sensitivity.map_or(usual.sensitivity, Fixed::from_f32),
            warm_up_ms: if self.stream { usual.warm_up_ms } else { Config::default().recorded().warm_up_ms },
            end_silence_ms: self.end_silence.unwrap_or(usual.end_silence_ms),
            max_active: self.max_active.unwrap_or(usual.max_active),
            ..usual
        })
    }

    fn wants_json(&self) -> bool {
        self.common.json || self.nbest.is_some()
    }

    fn format(&self, path: &Path, transcript: &Transcript, task: &Task) -> String {
        if self.common.srt {
            transcript.to_srt()
        } else if self.wants_json() {
            let mut object = transcript.to_json();
            if let Task::Commands(..) = task {
                transcript.add_meaning(&mut object);
            }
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
    let name = || arguments.model.display().to_string();
    let task = match ListenerModel::new(&file.model()) {
        Err(Error::WrongKind) => {
            let model = SpeechModel::new(&file.model()).with_context(name)?;
            Task::Dictation(model, arguments.config(&model)?)
        }
        model => {
            let model = model.with_context(name)?;
            let check = |entry: &ListEntry| model.commands.map_or(Ok(()), |commands| commands.check(entry));
            let lists = Lists::read(&arguments.list, model.commands.map(|commands| commands.grammar), check)?;
            Task::Commands(model, arguments.listener_config(&model)?, lists)
        }
    };
    let job = Job { arguments, task, next_file: AtomicUsize::new(0) };
    let failures = with_score!(arguments.common.scoring, S => job.run::<S>())?;
    ensure!(failures == 0, "{failures} of {} recordings could not be read", arguments.files.len());
    Ok(())
}

#[expect(clippy::large_enum_variant, reason = "a run has just one")]
enum Task<'a> {
    Dictation(SpeechModel<'a>, Config),
    Commands(ListenerModel<'a>, ListenerConfig, Lists),
}

/// The files of one run, which threads take in turn.
struct Job<'a> {
    arguments: &'a Arguments,
    task: Task<'a>,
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

    /// Opens the next file that can be opened, unless `send` says that nobody listens.
    fn next(&self, send: &impl Fn(usize, Output) -> bool) -> Option<(usize, Audio)> {
        let model_rate = match &self.task {
            Task::Dictation(_, config) => config.sample_rate,
            Task::Commands(_, config, _) => config.sample_rate,
        };
        loop {
            let index = self.next_file.fetch_add(1, Ordering::Relaxed);
            match self.arguments.common.open(self.arguments.files.get(index)?, model_rate) {
                Ok(audio) => return Some((index, audio)),
                Err(error) => send(index, Output::File(Err(error))).then_some(())?,
            }
        }
    }

    /// Transcribes files until none is left.
    fn work<S: Number>(&self, send: impl Fn(usize, Output) -> bool) {
        let mut pending = self.next(&send);
        while let Some(first) = pending {
            let sample_rate = first.1.sample_rate();
            pending = match &self.task {
                Task::Dictation(model, config) => {
                    let config = Config { sample_rate, ..*config };
                    let mut memory =
                        Box::new_uninit_slice(Recognizer::<S>::size(model, &config).unwrap_or(0));
                    self.serve(Recognizer::<S>::new(model, &config, &mut memory), first, &send)
                }
                Task::Commands(model, config, lists) => {
                    let config = ListenerConfig { sample_rate, ..*config };
                    let size = Listener::<S>::size(model, &config, lists.entries());
                    let mut memory = Box::new_uninit_slice(size.unwrap_or(0));
                    self.serve(Listener::<S>::new(model, &config, lists.entries(), &mut memory), first, &send)
                }
            };
        }
    }

    /// An engine serves one sample rate, and keeps its trees between files. Gives the first file at another.
    fn serve(
        &self,
        mut engine: dunnock_core::Result<impl Engine>,
        first: (usize, Audio),
        send: &impl Fn(usize, Output) -> bool,
    ) -> Option<(usize, Audio)> {
        let (sample_rate, mut pending) = (first.1.sample_rate(), Some(first));
        while let Some((index, mut audio)) = pending.take_if(|(_, audio)| audio.sample_rate() == sample_rate)
        {
            let path = &self.arguments.files[index];
            let result = engine.as_mut().map_err(|error| (*error).into()).and_then(|engine| {
                self.transcribe(engine, &mut audio, path, |line| send(index, Output::Utterance(line)))
            });
            pending = send(index, Output::File(result)).then(|| self.next(send)).flatten();
        }
        pending
    }

    fn transcribe(
        &self,
        engine: &mut impl Engine,
        audio: &mut Audio,
        path: &Path,
        send: impl Fn(String) -> bool,
    ) -> Result<String> {
        let (arguments, nbest) = (self.arguments, self.arguments.nbest.unwrap_or(1) as usize);
        let live = (arguments.stream && arguments.files.len() == 1 && io::stderr().is_terminal())
            .then(LiveLine::new);
        let mut transcript = Transcript::new(nbest);
        engine.reset();
        engine.recognize(audio, &mut transcript, &mut |engine, transcript, ended| {
            live.iter().for_each(|line| line.show(&if ended { Vec::new() } else { engine.so_far() }));
            if ended && arguments.utterances && !transcript.words.is_empty() {
                let utterance = std::mem::replace(transcript, Transcript::new(nbest));
                ensure!(send(arguments.format(path, &utterance, &self.task)), "the output is closed");
            }
            Ok(())
        })?;
        Ok(if arguments.utterances { String::new() } else { arguments.format(path, &transcript, &self.task) })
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

    fn show(&self, words: &[&str]) {
        self.0.set_message(words[words.len().saturating_sub(Self::WORDS)..].join(" "));
    }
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
    let mut audio = arguments.common.open(&arguments.audio, model.front_end.header.sample_rate)?;
    let config =
        Config { sample_rate: audio.sample_rate(), transcript_words: words, ..Config::new(model).recorded() };
    let mut memory = Box::new_uninit_slice(Recognizer::<S>::size(model, &config)?);
    let mut recognizer = Recognizer::<S>::new(model, &config, &mut memory)?;
    recognizer.align(text)?;
    let mut transcript = Transcript::new(1);
    recognizer.recognize(&mut audio, &mut transcript, &mut |_, _, _| Ok(()))?;
    ensure!(
        recognizer.is_complete(),
        "the recording does not fit the transcript: {} of {words} words were placed",
        transcript.words.len()
    );
    let line = |word: &TimedWord| {
        format!("{:.2}\t{:.2}\t{}\n", word.start_ms as f64 / 1e3, word.end_ms as f64 / 1e3, word.text)
    };
    Ok(match arguments.common {
        Common { srt: true, .. } => transcript.to_srt(),
        Common { json: true, .. } => format!("{}\n", transcript.to_json()),
        _ => transcript.words.iter().map(line).collect(),
    })
}
