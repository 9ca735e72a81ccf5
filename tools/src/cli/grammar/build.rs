//! `dunnock grammar import` and `train`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::cli::options::save;
use crate::io::{check_output, read_text, write_atomically};
use crate::parse::tree::read_treebank;
use crate::parse::{self, Grammar, Training, bitpar, nltk};
use crate::speech::grammar::{is_jsgf, read_context_free};

const MAX_WARNINGS: usize = 20;
const MAX_TEXT_BYTES: usize = 1 << 30;

#[derive(clap::Args)]
pub struct Import {
    /// The grammar
    file: PathBuf,
    /// The model to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// BitPar's lexicon, which makes FILE a BitPar grammar
    #[arg(long, value_name = "FILE")]
    lexicon: Option<PathBuf>,
}

/// Reads a grammar in any format, and reports what looks wrong in it.
fn read_grammar(file: &Path, lexicon: Option<&Path>) -> Result<Grammar> {
    if lexicon.is_none() && is_jsgf(file) {
        return read_context_free(file);
    }
    let imported = lexicon.map_or_else(|| nltk::read(file), |lexicon| bitpar::read(file, lexicon))?;
    for (line, warning) in imported.warnings.iter().take(MAX_WARNINGS) {
        eprintln!("warning: {}:{line}: {warning}", file.display());
    }
    if imported.warnings.len() > MAX_WARNINGS {
        eprintln!("warning: and {} more", imported.warnings.len() - MAX_WARNINGS);
    }
    Ok(imported.grammar)
}

impl Import {
    pub fn run(&self) -> Result<()> {
        check_output(&self.output, self.lexicon.iter().chain([&self.file]))?;
        let grammar = read_grammar(&self.file, self.lexicon.as_deref())?;
        save(&grammar.pack().with_context(|| self.file.display().to_string())?, &self.output)
    }
}

#[derive(clap::Args)]
pub struct Train {
    /// Trees in Penn brackets; with --init, a sentence on each line
    #[arg(value_name = "TREES")]
    data: PathBuf,
    /// The model to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Rounds of splitting and merging latent subcategories; 0 gives a plain grammar
    #[arg(long, value_name = "N", default_value_t = Training::default().cycles as u8, conflicts_with = "init")]
    cycles: u8,
    /// How many latent grammars vote on each tree
    #[arg(long, value_name = "N", default_value_t = Training::default().grammars, conflicts_with = "init")]
    grammars: usize,
    /// How many ancestors a phrase remembers, counting itself [default: 1, or 2 with --cycles 0]
    #[arg(long, value_name = "N", conflicts_with = "init")]
    vertical: Option<usize>,
    /// How many siblings a child is conditioned on [default: 0, or 1 with --cycles 0]
    #[arg(long, value_name = "N", conflicts_with = "init")]
    horizontal: Option<usize>,
    /// The seed of the random splits
    #[arg(long, default_value_t = 0, conflicts_with = "init")]
    seed: u64,
    /// Re-estimate this grammar's weights by inside-outside
    #[arg(long, value_name = "GRAMMAR")]
    init: Option<PathBuf>,
    /// The lexicon of a BitPar grammar
    #[arg(long, value_name = "FILE", requires = "init")]
    lexicon: Option<PathBuf>,
    /// The most rounds of inside-outside
    #[arg(long, value_name = "N", default_value_t = 20, requires = "init")]
    iterations: usize,
    /// Split the sentences at white space only, and match words exactly
    #[arg(long, requires = "init")]
    tokenized: bool,
    /// Also write the re-estimated grammar as NLTK's .pcfg
    #[arg(long, value_name = "FILE", requires = "init")]
    save_grammar: Option<PathBuf>,
}

impl Train {
    pub fn run(&self) -> Result<()> {
        let inputs = self.init.iter().chain(&self.lexicon).chain([&self.data]);
        check_output(&self.output, inputs.clone())?;
        if let Some(path) = &self.save_grammar {
            check_output(path, inputs.chain([&self.output]))?;
        }
        if let Some(path) = &self.init {
            return self.reestimate(read_grammar(path, self.lexicon.as_deref())?);
        }
        let plain = usize::from(self.cycles == 0);
        let (vertical, horizontal) = (self.vertical.unwrap_or(1 + plain), self.horizontal.unwrap_or(plain));
        let training = Training {
            cycles: self.cycles.into(),
            grammars: self.grammars,
            vertical,
            horizontal,
            seed: self.seed,
        };
        save(&parse::train(read_treebank(&self.data)?, &training)?, &self.output)
    }

    fn reestimate(&self, mut grammar: Grammar) -> Result<()> {
        let has_features = grammar.symbols.iter().any(|symbol| symbol.label.is_none());
        ensure!(
            !has_features || self.save_grammar.is_none(),
            "--save-grammar cannot write a grammar with features"
        );
        let text = read_text(&self.data, MAX_TEXT_BYTES)?;
        let sentences: Vec<&str> = text.lines().collect();
        let outcome = parse::reestimate(&mut grammar, &sentences, self.iterations, self.tokenized);
        let (history, parsed) = outcome.with_context(|| self.data.display().to_string())?;
        if let (Some(first), Some(last)) = (history.first(), history.last()) {
            let all = sentences.iter().filter(|line| !line.trim().is_empty()).count();
            eprintln!(
                "{parsed} of {all} sentences parse; log-likelihood {first:.2}, and {last:.2} in round {}",
                history.len()
            );
        }
        let file = grammar.pack()?;
        if let Some(path) = &self.save_grammar {
            write_atomically(path, |output| Ok(output.write_all(grammar.to_pcfg().as_bytes())?))?;
        }
        save(&file, &self.output)
    }
}
