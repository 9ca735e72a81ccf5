//! `dunnock hmm decode`.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use dunnock_core::hmm::{ForwardBackward, Hmm, LogScore, Observations, Viterbi};
use dunnock_core::score::Total;
use dunnock_core::workspace::Memory;
use serde_json::{Value, json};

use crate::cli::options::{Scoring, with_score};
use crate::hmm::{Sequence, checked_size, is_npy, read_npy};
use crate::io::{ModelFile, TextReader, map_lines};

/// The window that is tried first. It stays in the cache, and is nearly always exact.
const QUICK_WINDOW: usize = 1024;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .dnk file
    model: PathBuf,
    /// A sequence on each line, as symbols or as a JSON array of rows; or one sequence as .npy
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Remember only this many steps, as a streaming decoder would [default: the exact best path]
    #[arg(long, value_name = "STEPS", value_parser = clap::value_parser!(u32).range(2..))]
    window: Option<u32>,
    /// Print JSON Lines, with the score and the states' numbers
    #[arg(long)]
    json: bool,
    /// Add the sequence's likelihood and each state's posterior at each step; implies --json
    #[arg(long)]
    posteriors: bool,
    /// The score type
    #[arg(long, value_enum, default_value_t)]
    scoring: Scoring,
}

#[derive(Default)]
struct Worker {
    memory: Box<Memory>,
    path: Vec<u32>,
}

struct Decoder<'a, S: LogScore> {
    hmm: Hmm<'a, S>,
    names: Vec<&'a str>,
    arguments: &'a Arguments,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let file = ModelFile::open(&arguments.model)?;
    with_score!(arguments.scoring, S => {
        let hmm = Hmm::<S>::new(&file.model()).with_context(|| arguments.model.display().to_string())?;
        Decoder { hmm, names: (0..hmm.states() as u32).map(|state| hmm.state_name(state)).collect(), arguments }.run()
    })
}

fn reserve(memory: &mut Box<Memory>, bytes: usize) -> Result<&mut Memory> {
    if memory.len() < bytes {
        *memory = Box::new_uninit_slice(checked_size(bytes)?);
    }
    Ok(memory)
}

impl<S: LogScore> Decoder<'_, S> {
    fn run(&self) -> Result<()> {
        let (input, mut output) = (&self.arguments.input, io::stdout().lock());
        if is_npy(input) {
            let (sequence, mut text) = (read_npy(input)?, String::new());
            ensure!(self.hmm.symbols().is_none(), "this model observes symbols; give them as text");
            self.decode(&mut Worker::default(), &sequence, &mut text)
                .with_context(|| input.display().to_string())?;
            return Ok(output.write_all(text.as_bytes())?);
        }
        let mut workers: Vec<Worker> = (0..rayon::current_num_threads()).map(|_| Worker::default()).collect();
        map_lines(&mut TextReader::open(input)?, &mut output, &mut workers, |worker, _, line, text| {
            self.decode(worker, &Sequence::parse(&self.hmm, line)?, text)
        })
    }

    /// Leaves the path in `worker`, or nothing if there is none.
    fn search(&self, worker: &mut Worker, observations: Observations, steps: usize) -> Result<Option<Total>> {
        worker.path.resize(steps, 0);
        let mut attempt = |window: usize| -> Result<_> {
            let window = window.min(steps);
            let memory = reserve(&mut worker.memory, Viterbi::size(&self.hmm, window)?)?;
            Ok(Viterbi::new(&self.hmm, window, memory)?.decode(observations, &mut worker.path)?)
        };
        let mut best = attempt(self.arguments.window.map_or(QUICK_WINDOW, |window| window as usize))?;
        if best.forced > 0 && self.arguments.window.is_none() {
            best = attempt(steps).context("cannot decode exactly; try --window")?;
        }
        worker.path.truncate(if best.score.is_some() { steps } else { 0 });
        Ok(best.score)
    }

    fn decode(&self, worker: &mut Worker, sequence: &Sequence, text: &mut String) -> Result<()> {
        let (observations, steps, start) = (sequence.observations(&self.hmm)?, sequence.steps(), text.len());
        let score = self.search(worker, observations, steps)?;
        for (step, &state) in worker.path.iter().enumerate() {
            text.extend([if step > 0 { " " } else { "" }, self.names[state as usize]]);
        }
        if self.arguments.json || self.arguments.posteriors {
            let names = Value::from(text.split_off(start));
            let (score, states) = (json!(score.map(Total::to_f64)), serde_json::to_string(&worker.path)?);
            write!(text, r#"{{"text":{names},"score":{score},"states":{states}"#)?;
            if self.arguments.posteriors {
                let memory = reserve(&mut worker.memory, ForwardBackward::size(&self.hmm, steps)?)?;
                let mut posteriors = vec![0.0; steps * self.hmm.states()];
                let likelihood = ForwardBackward::new(&self.hmm, steps, memory)?
                    .posteriors(observations, &mut posteriors)?;
                let rows = serde_json::to_string(&posteriors.chunks(self.hmm.states()).collect::<Vec<_>>())?;
                write!(
                    text,
                    r#","likelihood":{},"posteriors":{rows}"#,
                    json!(likelihood.map(Total::to_f64))
                )?;
            }
            text.push('}');
        }
        text.push('\n');
        Ok(())
    }
}
