//! `dunnock mt rescore`.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use dunnock_core::Model;
use dunnock_core::translate::rescore::RescoringModel;
use dunnock_core::translate::rescore::layout::FEATURES;
use serde_json::{Map, json};

use crate::cli::options::save;
use crate::io::{Lines, ModelFile, check_output};
use crate::translate::rescore::{Draft, Lists};
use crate::translate::{MIN_DEV, ParallelText};

#[derive(clap::Args)]
pub struct Rescore {
    /// A .dnk file with a translator
    model: PathBuf,
    /// The sentences that were translated
    source: PathBuf,
    /// Their translations, as `mt translate --nbest` prints them
    #[arg(default_value = "-")]
    nbest: PathBuf,
    /// Your own scores: a line of numbers for each line of NBEST
    #[arg(long, value_name = "FILE")]
    scores: Option<PathBuf>,
    /// Print JSON Lines with the text, score, place in its list and features of each choice
    #[arg(long, conflicts_with = "tune")]
    json: bool,
    /// Tune the weights against these translations of SOURCE, and write a model
    #[arg(long, value_name = "REFERENCE", requires = "output")]
    tune: Option<PathBuf>,
    /// The model to write
    #[arg(short, long, value_name = "MODEL", requires = "tune")]
    output: Option<PathBuf>,
    /// A further n-gram model to add, as ARPA or .dnk
    #[arg(long, value_name = "FILE", requires = "tune")]
    lm: Vec<PathBuf>,
    /// Parallel text to learn Model 1, the networks and the backward model from, in place of any that it has
    #[arg(long, num_args = 1..=2, value_names = ["SRC", "TGT"], requires = "tune")]
    corpus: Vec<PathBuf>,
}

impl Rescore {
    pub fn run(self) -> Result<()> {
        let file = ModelFile::open(&self.model)?;
        match (&self.tune, &self.output) {
            (Some(references), Some(output)) => self.tune(&file.model(), references, output),
            _ => self.choose(&file.model()),
        }
    }

    fn lists(&self) -> Result<Lists> {
        Lists::read(&self.source, &self.nbest, self.scores.as_deref())
    }

    fn tune(&self, model: &Model, references: &Path, output: &Path) -> Result<()> {
        let inputs = [&self.source, &self.nbest].into_iter().chain(&self.scores).chain(&self.tune);
        check_output(output, inputs.chain(&self.lm).chain(&self.corpus))?;
        let (lists, mut draft) = (self.lists()?, Draft::new(model)?);
        let references = Lines::read_parallel(&[&self.source, references])?.remove(1);
        ensure!(lists.lists.len() >= MIN_DEV, "tuning needs at least {MIN_DEV} sentences");
        self.lm.iter().try_for_each(|path| draft.add_lm(&crate::lm::read(path)?))?;
        if !self.corpus.is_empty() {
            draft.learn(&ParallelText::read(&self.corpus)?)?;
        }
        let gain = draft.tune(
            &lists,
            &references.iter().chain(std::iter::repeat("")).take(lists.lists.len()).collect(),
        )?;
        eprintln!("rescoring raises BLEU on these sentences from {:.2} to {:.2}", gain.before, gain.after);
        save(&draft.attach_to(model)?, output)
    }

    fn choose(&self, model: &Model) -> Result<()> {
        let name = self.model.display();
        let rescoring = RescoringModel::new(model).with_context(|| {
            format!("{name} has no usable rescorer; make one with --tune or `mt train --rescore`")
        })?;
        let lists = self.lists()?;
        let (given, tuned) = (lists.score_count(), rescoring.score_count());
        ensure!(
            given == 0 || given == tuned,
            "{name} was tuned with {tuned} scores of yours, not {given}; use --tune"
        );
        let lines = lists.map(model, |rescorer, _, list| {
            let scores =
                list.iter().map(|entry| rescorer.score(&entry.text, entry.decoder_score, &entry.scores));
            let scores = scores.collect::<Result<Vec<_>, _>>()?;
            let rank = (0..list.len()).rev().max_by_key(|&rank| scores[rank]).expect("no list is empty");
            let (best, mut line) = (&list[rank], String::new());
            if !self.json {
                return Ok(format!("{}\n", best.text));
            }
            let values =
                rescorer.features(&best.text, best.decoder_score)?.map(|value| json!(value.to_f64()));
            let features: Map<_, _> = FEATURES.map(String::from).into_iter().zip(values).collect();
            writeln!(
                line,
                "{}",
                json!({"text": best.text, "score": scores[rank].to_f64(), "rank": rank, "features": features})
            )?;
            Ok(line)
        })?;
        Ok(io::stdout().write_all(lines.concat().as_bytes())?)
    }
}
