//! What several commands share.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::ValueEnum;
use dunnock_core::workspace::Memory;
use indicatif::DecimalBytes;

use crate::io::{ModelFile, check_output};

/// The value of `--scoring`.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Scoring {
    /// Single-precision floating point
    #[default]
    F32,
    /// Fixed point, with the same result on every processor
    Fixed,
}

/// `with_score!(scoring, S => expression)` evaluates the expression with `S` as the chosen score type.
macro_rules! with_score {
    ($scoring:expr, $S:ident => $body:expr) => {
        match $scoring {
            $crate::cli::options::Scoring::F32 => {
                type $S = f32;
                $body
            }
            $crate::cli::options::Scoring::Fixed => {
                type $S = dunnock_core::Fixed;
                $body
            }
        }
    };
}
pub(crate) use with_score;

/// Parses a size such as `2MB` (powers of ten) or `512KiB` (powers of two).
pub fn byte_size(text: &str) -> Result<usize, String> {
    let bytes = parse_size::parse_size(text).map_err(|_| "expected a size such as 500KB, 2MB or 1GiB")?;
    usize::try_from(bytes).map_err(|error| error.to_string())
}

/// Parses `--max-size`. A number that small lacks its unit, and would be refused only after training.
pub fn model_size(text: &str) -> Result<usize, String> {
    let bytes = byte_size(text)?;
    if bytes < 100 {
        Err(format!("no model fits in {bytes} bytes; give a unit, as in 2MB"))
    } else {
        Ok(bytes)
    }
}

/// A workspace of `size` bytes for each thread.
pub fn workspaces(size: usize) -> Vec<Box<Memory>> {
    (0..rayon::current_num_threads()).map(|_| Box::new_uninit_slice(size)).collect()
}

/// Saves a packed model, and reports its size and the workspaces that it needs.
pub fn save(file: &ModelFile, path: &Path) -> Result<()> {
    file.save(path)?;
    eprintln!("wrote {} ({})", path.display(), DecimalBytes(file.bytes().len() as u64));
    for (engine, facts) in super::info::engines(&file.model())? {
        if let Some(bytes) = facts.get("workspace_bytes") {
            let engine = if facts.get("of_letters").is_some() { "transliterator" } else { &engine };
            eprintln!("{engine} workspace: {bytes} bytes");
        }
        if let Some(own) = facts.get("rescorer") {
            eprintln!(
                "to rescore: {} bytes for the translator, and {} for the rescorer",
                own["translator_workspace_bytes"], own["workspace_bytes"]
            );
        }
    }
    Ok(())
}

/// The options of the commands that write an n-gram model or a translator.
#[derive(clap::Args)]
pub struct ModelOutput {
    /// The model to write
    #[arg(short, long, value_name = "MODEL")]
    pub output: PathBuf,
    /// Keep every value as it is, at about three times the size
    #[arg(long)]
    pub exact: bool,
    /// Prune to this size, such as 2MB
    #[arg(long, value_name = "SIZE", value_parser = model_size)]
    pub max_size: Option<usize>,
    #[command(flatten)]
    memory: MemoryLimit,
}

impl ModelOutput {
    /// Sets the memory limit, and checks that the model and the `others` can be written without harm to `inputs`.
    pub fn prepare<'p>(
        &self,
        others: impl IntoIterator<Item = PathBuf>,
        inputs: impl IntoIterator<Item = &'p PathBuf> + Clone,
    ) -> Result<()> {
        self.memory.apply()?;
        check_output(&self.output, inputs.clone())?;
        others.into_iter().try_for_each(|other| {
            check_output(&other, inputs.clone())?;
            check_output(&other, [&self.output])
                .map_err(|_| anyhow!("{} is given for two outputs", other.display()))
        })
    }
}

/// The `--memory` option of the commands that train.
#[derive(clap::Args)]
pub struct MemoryLimit {
    /// Memory to stay within; what does not fit goes to temporary files
    #[arg(long, value_name = "SIZE", default_value = "4GiB", value_parser = byte_size)]
    memory: usize,
}

impl MemoryLimit {
    pub fn apply(&self) -> Result<()> {
        anyhow::ensure!(self.memory >= 32_000_000, "--memory must be at least 32MB");
        crate::memory::set_limit(self.memory);
        Ok(())
    }
}
