//! The command line. Each command parses its arguments and calls the library.

mod asr;
mod bundle;
mod demo;
mod grammar;
mod hmm;
mod info;
mod lm;
mod mt;
mod options;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use dunnock_core::kernel::{self, Level};

/// Translation, n-gram models, speech recognition and parsing for devices with no heap.
#[derive(Parser)]
#[command(name = "dunnock", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Threads to work on [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// The widest vector instructions to use
    #[arg(long, global = true, env = "DUNNOCK_SIMD", hide = true)]
    simd: Option<Simd>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Simd {
    Baseline,
    Avx2,
    Avx512,
}

#[derive(Subcommand)]
enum Command {
    /// Train a small translator on a built-in phrasebook, and translate with it
    Demo(demo::Arguments),
    /// Show a model's components, sizes and workspaces
    Info(info::Arguments),
    /// Translation
    #[command(subcommand)]
    Mt(mt::Command),
    /// N-gram language models
    #[command(subcommand)]
    Lm(lm::Command),
    /// Speech recognition
    #[command(subcommand)]
    Asr(asr::Command),
    /// Grammars and parsing
    #[command(subcommand)]
    Grammar(grammar::Command),
    /// Hidden Markov models
    #[command(subcommand)]
    Hmm(hmm::Command),
    /// Join models in one file. A recogniser and a translator make an interpreter
    Bundle(bundle::Arguments),
    /// Compare output with a reference
    #[command(subcommand)]
    Eval(Metric),
    /// Print a script that completes commands in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
enum Metric {
    #[command(flatten)]
    Translation(mt::Metric),
    #[command(flatten)]
    Speech(asr::Metric),
    #[command(flatten)]
    Parsing(grammar::Metric),
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    match set_up(&arguments).and_then(|()| execute(arguments.command)) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has all that it wants, as with `| head`.
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Runs one command within this process, on its present threads. `words` starts with the program's name.
pub fn run<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<()> {
    prepare(words)?()
}

/// [`run`] for a command that runs many times, and is parsed once.
pub fn prepare<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<impl Fn() -> Result<()> + 'static> {
    let matches = Arguments::command().try_get_matches_from(words)?;
    Ok(move || execute(Arguments::from_arg_matches(&matches)?.command))
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

fn set_up(arguments: &Arguments) -> Result<()> {
    kernel::limit(match arguments.simd {
        Some(Simd::Baseline) => Level::Baseline,
        Some(Simd::Avx2) => Level::Avx2,
        Some(Simd::Avx512) | None => Level::Avx512,
    });
    let threads = arguments.threads.map_or(0, usize::from);
    Ok(rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global()?)
}

fn execute(command: Command) -> Result<()> {
    match command {
        Command::Demo(arguments) => demo::run(&arguments),
        Command::Info(arguments) => info::run(&arguments),
        Command::Mt(command) => mt::run(command),
        Command::Lm(command) => lm::run(command),
        Command::Asr(command) => asr::run(command),
        Command::Grammar(command) => grammar::run(command),
        Command::Bundle(arguments) => bundle::run(&arguments),
        Command::Hmm(command) => hmm::run(command),
        Command::Eval(Metric::Translation(metric)) => mt::evaluate(metric),
        Command::Eval(Metric::Speech(metric)) => asr::evaluate(metric),
        Command::Eval(Metric::Parsing(metric)) => grammar::evaluate(metric),
        Command::Completions { shell } => print_completions(shell),
    }
}

fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "dunnock", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
