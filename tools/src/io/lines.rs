//! Line in, result out: the loop behind every decoding command.

use std::io::Write;
use std::sync::Mutex;

use anyhow::{Error, Result};
use rayon::prelude::*;

use super::TextReader;

/// Enough runs of lines for each thread that one slow run does not leave the others idle.
const RUNS_PER_WORKER: usize = 16;

/// Calls `work(worker, line index, line, output)` for each line and writes the outputs in order.
///
/// Pass one worker for each thread of the current pool. Output is flushed whenever input pauses, so
/// another program can hold a conversation over pipes. An error names its line and ends the run.
pub fn map_lines<W: Send>(
    reader: &mut TextReader,
    output: &mut impl Write,
    workers: &mut [W],
    work: impl Fn(&mut W, usize, &str, &mut String) -> Result<()> + Sync,
) -> Result<()> {
    map_runs(reader, output, workers, |worker, lines, text| {
        lines.iter().try_for_each(|&(index, line)| {
            let start = text.len();
            work(worker, index, line, text).map_err(|error| {
                text.truncate(start);
                (index, error)
            })
        })
    })
}

/// [`map_lines`] for work that goes faster on a run of numbered lines than on one at a time.
pub fn map_runs<W: Send>(
    reader: &mut TextReader,
    output: &mut impl Write,
    workers: &mut [W],
    work: impl Fn(&mut W, &[(usize, &str)], &mut String) -> Result<(), (usize, Error)> + Sync,
) -> Result<()> {
    let workers: Vec<Mutex<&mut W>> = workers.iter_mut().map(Mutex::new).collect();
    loop {
        let first = reader.line_number();
        let Some(block) = reader.next_block()? else { return Ok(()) };
        let lines: Vec<(usize, &str)> = (first..).zip(block.lines()).collect();
        let run = |lines: &[(usize, &str)]| -> (String, Result<(), (usize, Error)>) {
            let slot = &workers[rayon::current_thread_index().unwrap_or(0) % workers.len()];
            let mut worker = slot.lock().expect("a panic ends the program");
            let mut text = String::new();
            let outcome = work(&mut worker, lines, &mut text);
            (text, outcome)
        };
        let runs: Vec<_> = if workers.len() == 1 || lines.len() == 1 {
            vec![run(&lines)]
        } else {
            lines.par_chunks(lines.len().div_ceil(workers.len() * RUNS_PER_WORKER)).map(run).collect()
        };
        for (text, outcome) in runs {
            output.write_all(text.as_bytes())?;
            outcome.map_err(|(index, error)| reader.error_at(index + 1, error))?;
        }
        output.flush()?;
    }
}
