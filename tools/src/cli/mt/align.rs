//! `dunnock mt align`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::align::{self, AlignOptions, Aligner, MAX_WORDS, Method, Model};
use crate::cli::options::MemoryLimit;
use crate::io::{check_output, write_atomically};
use crate::sentences::Sentences;
use crate::translate::ParallelText;

/// Smaller probabilities are left out of `--table`.
const LEAST_LISTED: f32 = 1e-6;

#[derive(clap::Args)]
pub struct Align {
    /// Tokens between spaces: two files that are parallel by line, or one with tabs
    #[arg(required = true, num_args = 1..=2, value_names = ["SRC", "TGT"])]
    corpus: Vec<PathBuf>,
    /// The final model
    #[arg(long, value_enum, default_value_t = AlignOptions::default().model)]
    model: Model,
    /// Iterations of each model
    #[arg(long, value_name = "N", default_value_t = AlignOptions::default().iterations)]
    iterations: usize,
    /// How to join the two directions
    #[arg(long, value_enum, default_value_t)]
    method: Method,
    /// Let no word come from nothing
    #[arg(long)]
    no_empty_word: bool,
    /// Train each direction alone and without priors, as the textbooks do
    #[arg(long)]
    plain: bool,
    /// Write lines of source, target, t(target|source) and t(source|target)
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
    /// Draw the links of one pair
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// The line of the pair to draw
    #[arg(long, value_name = "LINE", default_value_t = 1, requires = "svg")]
    pair: usize,
    #[command(flatten)]
    memory: MemoryLimit,
}

impl Align {
    pub fn run(self) -> Result<()> {
        self.memory.apply()?;
        self.table.iter().chain(&self.svg).try_for_each(|path| check_output(path, &self.corpus))?;
        let text = ParallelText::read(&self.corpus)?;
        let sides = [text.source, text.target].map(|lines| Sentences::split(lines.iter()));
        ensure!(
            self.svg.is_none() || (1..=sides[0].len()).contains(&self.pair),
            "--pair must be from 1 to {}",
            sides[0].len()
        );
        let options = AlignOptions {
            model: self.model,
            iterations: self.iterations,
            empty_word: !self.no_empty_word,
            plain: self.plain,
        };
        let aligner = Aligner::train(&sides[0], &sides[1], options);
        let links = aligner.links(self.method);
        if let Some(path) = &self.table {
            write_atomically(path, |file| write_table(&aligner, file))?;
        }
        if let Some(path) = &self.svg {
            let words = sides.each_ref().map(|side| side.text(self.pair - 1).collect::<Vec<_>>());
            write_atomically(path, |file| {
                Ok(file.write_all(align::draw([&words[0], &words[1]], &links[self.pair - 1]).as_bytes())?)
            })?;
        }
        let overlong = (0..links.len())
            .filter(|&pair| sides.iter().any(|side| side.get(pair).len() > MAX_WORDS))
            .count();
        if overlong > 0 {
            eprintln!("{overlong} pairs have a side of more than {MAX_WORDS} words, and got no links");
        }
        let mut output = BufWriter::new(io::stdout().lock());
        for links in links {
            for (index, [source, target]) in links.iter().enumerate() {
                write!(output, "{}{source}-{target}", if index == 0 { "" } else { " " })?;
            }
            writeln!(output)?;
        }
        Ok(output.flush()?)
    }
}

fn write_table(aligner: &Aligner, file: &mut dyn Write) -> Result<()> {
    for ([source, target], [forward, backward]) in
        aligner.lexicon.entries().filter(|entry| entry.1[0].max(entry.1[1]) >= LEAST_LISTED)
    {
        writeln!(file, "{source}\t{target}\t{forward:.6}\t{backward:.6}")?;
    }
    Ok(())
}
