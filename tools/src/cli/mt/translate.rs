//! `dunnock mt translate`.

use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::value_parser;
use dunnock_core::Score;
use dunnock_core::translate::rescore::{self, NBEST, Rescorer, RescoringModel};
use dunnock_core::translate::{Config, MAX_BEAM, MAX_NBEST, Phrase, TranslationModel, Translator};
use serde_json::{Map, Value, json};

use crate::cli::options::{Scoring, with_score, workspaces};
use crate::io::{ModelFile, TextReader, map_lines, tab_fields};
use crate::translate::{Translation, Translations};

#[derive(clap::Args)]
pub struct Translate {
    /// A .dnk file with a translator
    model: PathBuf,
    /// The text to translate
    #[arg(default_value = "-")]
    text: PathBuf,
    /// Partial translations kept at each step: fewer is faster, more finds better scores
    #[arg(long, value_name = "N", default_value_t = Config::default().beam as u32, value_parser = value_parser!(u32).range(1..=MAX_BEAM as i64))]
    beam: u32,
    /// Print the N best distinct translations with their features, in Moses's format
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=MAX_NBEST as i64))]
    nbest: Option<u32>,
    /// Phrases that must be translated in a given way, as lines of SOURCE<TAB>TARGET
    #[arg(long, value_name = "FILE")]
    glossary: Option<PathBuf>,
    /// After each phrase, print the source words that it came from, as |first-last|
    #[arg(long, conflicts_with = "json")]
    segments: bool,
    /// Print JSON Lines with the text, score, phrases and features
    #[arg(long)]
    json: bool,
    /// Leave the model's rescorer out, which is faster. An N-best list always does
    #[arg(long)]
    no_rescore: bool,
    #[arg(long, value_enum, default_value_t)]
    scoring: Scoring,
}

impl Translate {
    pub fn run(self) -> Result<()> {
        let file = ModelFile::open(&self.model)?;
        let model = TranslationModel::new(&file.model())
            .with_context(|| format!("{} has no usable translator", self.model.display()))?;
        let rescores = !self.no_rescore
            && self.nbest.is_none()
            && file.model().component(rescore::layout::COMPONENT).is_ok();
        let rescoring = rescores.then(|| RescoringModel::new(&file.model())).transpose()?;
        with_score!(self.scoring, S => self.translate_all::<S>(&model, rescoring.as_ref()))
    }

    fn translate_all<S: Score>(
        &self,
        model: &TranslationModel,
        rescoring: Option<&RescoringModel>,
    ) -> Result<()> {
        let glossary = self.glossary.as_deref().map(read_glossary).transpose()?.unwrap_or_default();
        let nbest = if rescoring.is_some() { NBEST } else { self.nbest.unwrap_or(1) as usize };
        let config = Config {
            beam: self.beam as usize,
            nbest,
            glossary_entries: glossary.lines().count(),
            ..Config::default()
        };
        let (size, limits) = (Translator::<S>::workspace_size(model, &config)?, rescore::Config::default());
        let mut memories =
            workspaces(size + rescoring.map_or(Ok(0), |model| Rescorer::workspace_size(model, &limits))?);
        let mut workers = Vec::new();
        for (memory, rest) in memories.iter_mut().map(|memory| memory.split_at_mut(size)) {
            let mut translator = Translator::<S>::new(model, &config, memory)?;
            translator.set_glossary(&glossary)?;
            workers
                .push((translator, rescoring.map(|model| Rescorer::new(model, &limits, rest)).transpose()?));
        }
        let (mut reader, mut output) = (TextReader::open(&self.text)?, io::stdout().lock());
        map_lines(&mut reader, &mut output, &mut workers, |(translator, rescorer), index, line, text| {
            if !(self.json || self.segments || self.nbest.is_some()) {
                match rescorer {
                    Some(rescorer) => rescorer.translate(translator, line, text)?,
                    None => translator.translate(line, text)?,
                };
                return Ok(writeln!(text)?);
            }
            let mut translations = Translations::default();
            match rescorer {
                Some(rescorer) => rescorer.translate_to(translator, line, &mut translations)?,
                None => translator.translate_nbest(line, nbest, &mut translations).map(drop)?,
            }
            Ok(self.write_details(model, index, line, &translations.list, text)?)
        })
    }

    fn write_details(
        &self,
        model: &TranslationModel,
        index: usize,
        line: &str,
        list: &[Translation],
        text: &mut String,
    ) -> std::fmt::Result {
        if self.json {
            let mut best = to_json(model, line, &list[0]);
            if self.nbest.is_some() {
                best["nbest"] = list.iter().map(|translation| to_json(model, line, translation)).collect();
            }
            writeln!(text, "{best}")
        } else if self.nbest.is_some() {
            list.iter().try_for_each(|translation| translation.write_nbest(model, index, self.segments, text))
        } else {
            writeln!(text, "{}", list[0].segmented())
        }
    }
}

fn read_glossary(path: &Path) -> Result<String> {
    let (mut reader, mut entries) = (TextReader::open(path)?, String::new());
    while let Some(line) = reader.next_line()? {
        match tab_fields(line)
            .iter()
            .map(|field| field.trim())
            .filter(|field| !field.is_empty())
            .collect::<Vec<_>>()[..]
        {
            [] => {}
            [source, target] => writeln!(entries, "{source}\t{target}")?,
            _ => return Err(reader.error("expected a source phrase, a tab and a target phrase")),
        }
    }
    Ok(entries)
}

fn to_json(model: &TranslationModel, line: &str, translation: &Translation) -> Value {
    let phrase = |phrase: &Phrase| {
        json!({
            "text": translation.text[phrase.target.clone()],
            "source": line[phrase.source.clone()],
            "source_words": [phrase.source_words.start, phrase.source_words.end],
            "copied": phrase.copied,
        })
    };
    let features =
        translation.features(model).into_iter().map(|(name, values)| (name.to_owned(), json!(values)));
    json!({
        "text": translation.text,
        "score": translation.summary.score.to_f64(),
        "phrases": translation.phrases.iter().map(phrase).collect::<Vec<_>>(),
        "features": features.collect::<Map<_, _>>(),
    })
}
