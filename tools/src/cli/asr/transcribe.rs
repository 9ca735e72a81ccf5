//! `dunnock asr transcribe` and `dunnock asr interpret`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use anyhow::{Context, Result, ensure};
use dunnock_core::interpret::Interpreter;
use dunnock_core::speech::ctc::CtcDecoder;
use dunnock_core::speech::front::Number;
use dunnock_core::speech::listener::{Listener, ListenerConfig};
use dunnock_core::speech::{Config, Recognizer};
use serde_json::json;

use super::engine::Engine;
use super::input::{Input, RawOptions};
use super::task::{Kind, SearchOptions, Task};
use crate::cli::options::{Scoring, with_score};
use crate::hmm::is_npy;
use crate::io::{ModelFile, progress_bar};
use crate::speech::Transcript;

/// What `asr align` takes too.
#[derive(clap::Args)]
pub struct Common {
    /// Print JSON, with each word's times and confidence
    #[arg(long)]
    pub json: bool,
    /// Print SubRip subtitles of one recording
    #[arg(long, conflicts_with = "json")]
    pub srt: bool,
    #[command(flatten)]
    pub raw: RawOptions,
    /// The arithmetic of the front end and the search
    #[arg(long, value_enum, default_value_t)]
    pub scoring: Scoring,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// A .dnk file
    model: PathBuf,
    /// WAV, FLAC, MP3, Ogg Vorbis or raw audio, or the scores of a CTC model as .npy; - is standard input
    #[arg(default_value = "-")]
    files: Vec<PathBuf>,
    /// Print a line for each utterance as soon as it ends, not one for each file
    #[arg(long, conflicts_with = "srt")]
    utterances: bool,
    /// Which recogniser of a bundle to use [default: the first of these that takes the files]
    #[arg(long, value_enum)]
    recognizer: Option<Kind>,
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    common: Common,
}

impl Arguments {
    /// The texts to give. An interpreter gives one, however many it weighs.
    fn nbest(&self, task: &Task) -> Option<u32> {
        self.search.nbest.filter(|_| !matches!(task, Task::Interpreting(..)))
    }

    fn wants_json(&self, task: &Task) -> bool {
        self.common.json || self.nbest(task).is_some()
    }

    fn format(&self, path: &Path, transcript: &Transcript, task: &Task) -> String {
        if self.common.srt {
            transcript.to_srt()
        } else if self.wants_json(task) {
            let mut object = transcript.to_json();
            if task.has_meanings() {
                transcript.add_meaning(&mut object);
            }
            object["file"] = path.to_string_lossy().into();
            format!("{object}\n")
        } else {
            format!("{}\n", transcript.text())
        }
    }

    /// The line that keeps a bad file's place.
    fn format_failure(&self, path: &Path, error: &anyhow::Error, task: &Task) -> String {
        let object = json!({"text": "", "score": null, "words": [], "file": path.to_string_lossy(), "error": format!("{error:#}")});
        if self.wants_json(task) { format!("{object}\n") } else { "\n".into() }
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    ensure!(!arguments.common.srt || arguments.files.len() == 1, "--srt takes one recording");
    let file = ModelFile::open(&arguments.model)?;
    let is_scores = arguments.files.iter().any(|path| is_npy(path));
    let kind = arguments.recognizer.unwrap_or_else(|| Kind::of(&file.model(), is_scores));
    run_task(arguments, arguments.search.task(&file.model(), kind))
}

/// Leaves out of the help what does not apply to an interpreter.
pub fn for_interpreter(argument: clap::Arg) -> clap::Arg {
    match argument.get_id().as_str() {
        "srt" | "recognizer" | "sensitivity" | "list" | "hot_words" | "hot_word_score" | "unknown_score" => {
            argument.hide(true)
        }
        "files" => argument.help("WAV, FLAC, MP3, Ogg Vorbis or raw audio; - is standard input"),
        _ => argument,
    }
}

pub fn interpret(arguments: &Arguments) -> Result<()> {
    ensure!(
        !arguments.common.srt && arguments.recognizer.is_none(),
        "--srt and --recognizer are for `asr transcribe`"
    );
    let file = ModelFile::open(&arguments.model)?;
    run_task(arguments, arguments.search.interpreting(&file.model()))
}

fn run_task(arguments: &Arguments, task: Result<Task>) -> Result<()> {
    let task = task.with_context(|| arguments.model.display().to_string())?;
    let job = Job { arguments, task, next_file: AtomicUsize::new(0) };
    let failures = with_score!(arguments.common.scoring, S => job.run::<S>())?;
    ensure!(failures == 0, "{failures} of {} recordings could not be read", arguments.files.len());
    Ok(())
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
                        self.arguments.format_failure(&files[next], &error, &self.task)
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
    fn next(&self, send: &impl Fn(usize, Output) -> bool) -> Option<(usize, Input)> {
        loop {
            let index = self.next_file.fetch_add(1, Ordering::Relaxed);
            match Input::open(
                self.arguments.files.get(index)?,
                &self.arguments.common.raw,
                self.task.expects(),
            ) {
                Ok(input) => return Some((index, input)),
                Err(error) => send(index, Output::File(Err(error))).then_some(())?,
            }
        }
    }

    /// Transcribes files until none is left.
    fn work<S: Number>(&self, send: impl Fn(usize, Output) -> bool) {
        let mut pending = self.next(&send);
        while let Some(first) = pending {
            let sample_rate = first.1.rate();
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
                Task::Ctc(model, config, hot_words) => {
                    let mut memory = Box::new_uninit_slice(CtcDecoder::<S>::size(model, config).unwrap_or(0));
                    let decoder = CtcDecoder::<S>::new(model, config, &mut memory)
                        .and_then(|mut decoder| decoder.set_hot_words(hot_words).map(|()| decoder));
                    self.serve(decoder, first, &send)
                }
                &Task::Interpreting(ref model, mut config) => {
                    config.speech.sample_rate = sample_rate;
                    let mut memory =
                        Box::new_uninit_slice(Interpreter::<S>::size(model, &config).unwrap_or(0));
                    self.serve(Interpreter::<S>::new(model, &config, &mut memory), first, &send)
                }
            };
        }
    }

    /// An engine serves one sample rate, and keeps its trees between files. Gives the first file at another.
    fn serve(
        &self,
        mut engine: dunnock_core::Result<impl Engine>,
        first: (usize, Input),
        send: &impl Fn(usize, Output) -> bool,
    ) -> Option<(usize, Input)> {
        let (sample_rate, mut pending) = (first.1.rate(), Some(first));
        while let Some((index, mut input)) = pending.take_if(|(_, input)| input.rate() == sample_rate) {
            let path = &self.arguments.files[index];
            let result = engine.as_mut().map_err(|error| (*error).into()).and_then(|engine| {
                self.transcribe(engine, &mut input, path, |line| send(index, Output::Utterance(line)))
            });
            pending = send(index, Output::File(result)).then(|| self.next(send)).flatten();
        }
        pending
    }

    fn transcribe(
        &self,
        engine: &mut impl Engine,
        input: &mut Input,
        path: &Path,
        send: impl Fn(String) -> bool,
    ) -> Result<String> {
        let (arguments, nbest) = (self.arguments, self.arguments.nbest(&self.task).unwrap_or(1) as usize);
        let live = (arguments.search.stream && arguments.files.len() == 1 && io::stderr().is_terminal())
            .then(LiveLine::new);
        let mut transcript = Transcript::new(nbest);
        engine.reset();
        engine.recognize(
            input,
            arguments.search.stream,
            &mut transcript,
            &mut |engine, transcript, ended| {
                live.iter().for_each(|line| line.show(&if ended { Vec::new() } else { engine.so_far() }));
                if ended && arguments.utterances && !transcript.words.is_empty() {
                    let utterance = std::mem::replace(transcript, Transcript::new(nbest));
                    ensure!(send(arguments.format(path, &utterance, &self.task)), "the output is closed");
                }
                Ok(())
            },
        )?;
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
