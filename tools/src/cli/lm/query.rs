//! The commands that use a model.

use std::f64::consts::LN_10;
use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use dunnock_core::lm::{END, LanguageModel, MARKERS, Prediction, SentenceScore, UNKNOWN};
use dunnock_core::text::split_words;
use serde_json::json;

use crate::cli::options::{Scoring, with_score};
use crate::io::{ModelFile, TextReader, map_lines, map_runs};
use crate::lm::without_markers;

fn view<'f>(file: &'f ModelFile, path: &Path) -> Result<LanguageModel<'f>> {
    LanguageModel::new(&file.model())
        .with_context(|| format!("{} has no usable n-gram model", path.display()))
}

#[derive(clap::Args)]
pub struct Score {
    /// A .dnk file with an n-gram model
    model: PathBuf,
    /// Sentences, one a line, split at white space
    #[arg(default_value = "-")]
    text: PathBuf,
    /// After the total, print the count of unknown words, then `word length log10` for each word
    #[arg(long)]
    words: bool,
    /// Print JSON Lines, with natural logarithms
    #[arg(long)]
    json: bool,
    #[arg(long, value_enum, default_value_t)]
    scoring: Scoring,
}

impl Score {
    pub fn run(self) -> Result<()> {
        let file = ModelFile::open(&self.model)?;
        let lm = view(&file, &self.model)?;
        let mut totals = vec![SentenceScore::default(); rayon::current_num_threads()];
        with_score!(self.scoring, S => self.score_all::<S>(&lm, &mut totals))?;
        let mut all = SentenceScore::default();
        totals.iter().for_each(|total| all.add(total));
        if all.words > 0 {
            let (with_unknown, without) = all.perplexities();
            eprintln!("perplexity: {with_unknown:.4}\nperplexity without unknown words: {without:.4}");
        }
        eprintln!("words: {}\nunknown words: {}", all.words, all.unknown_words);
        Ok(())
    }

    fn score_all<S: dunnock_core::Score>(
        &self,
        lm: &LanguageModel,
        totals: &mut [SentenceScore],
    ) -> Result<()> {
        let (mut reader, mut output) = (TextReader::open(&self.text)?, io::stdout().lock());
        if self.words || self.json {
            return map_lines(&mut reader, &mut output, totals, |total, _, line, text| {
                self.write_words::<S>(lm, line, text).map(|sentence| total.add(&sentence))
            });
        }
        map_runs(&mut reader, &mut output, totals, |total, lines, text| {
            lm.score_sentences::<S>(lines.iter().map(|line| without_markers(line.1)), |sentence| {
                total.add(&sentence);
                let _ = writeln!(text, "{:.6}", sentence.total.to_f64() / LN_10);
            });
            Ok(())
        })
    }

    fn write_words<S: dunnock_core::Score>(
        &self,
        lm: &LanguageModel,
        line: &str,
        text: &mut String,
    ) -> Result<SentenceScore> {
        let words = || split_words(without_markers(line));
        let (mut sentence, mut scores) = (SentenceScore::default(), Vec::new());
        lm.score_stream::<S>(&mut lm.begin(), words().map(|word| lm.id(word)).chain([END]), |id, scored| {
            sentence.add_word(lm, id, scored.score);
            scores.push((scored.score.to_f32(), scored.matched, id == UNKNOWN));
        });
        let words = words().chain(lm.scores_end().then_some(MARKERS[END as usize])).zip(scores);
        let (total, unknown) = (sentence.total.to_f64(), sentence.unknown_words);
        if self.json {
            let word = |(word, (score, matched, unknown))| json!({"word": word, "score": score, "matched": matched, "unknown": unknown});
            let words: Vec<_> = words.map(word).collect();
            write!(text, "{}", json!({"text": line, "score": total, "unknown": unknown, "words": words}))?;
        } else {
            write!(text, "{:.6}\t{unknown}", total / LN_10)?;
            for (word, (score, matched, _)) in words {
                write!(text, "\t{word} {matched} {:.6}", f64::from(score) / LN_10)?;
            }
        }
        text.push('\n');
        Ok(sentence)
    }
}

#[derive(clap::Args)]
pub struct Predict {
    /// A .dnk file with an n-gram model
    model: PathBuf,
    /// The start of a sentence on each line, split at white space
    #[arg(default_value = "-")]
    text: PathBuf,
    /// How many words to give
    #[arg(short = 'k', long, value_name = "K", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    top: u32,
    /// Give only words that start with this
    #[arg(long, default_value = "", hide_default_value = true, conflicts_with = "complete")]
    prefix: String,
    /// Take each line's last word as the prefix, unless white space follows it
    #[arg(long)]
    complete: bool,
    /// Print JSON Lines, with natural logarithms
    #[arg(long)]
    json: bool,
    #[arg(long, value_enum, default_value_t)]
    scoring: Scoring,
}

impl Predict {
    pub fn run(self) -> Result<()> {
        let file = ModelFile::open(&self.model)?;
        let lm = view(&file, &self.model)?;
        let best = vec![Prediction::default(); lm.vocabulary().len().min(self.top as usize)];
        let mut workers = vec![best; rayon::current_num_threads()];
        map_lines(
            &mut TextReader::open(&self.text)?,
            &mut io::stdout().lock(),
            &mut workers,
            |best, _, line, text| with_score!(self.scoring, S => self.write_line::<S>(&lm, line, best, text)),
        )
    }

    fn write_line<S: dunnock_core::Score>(
        &self,
        lm: &LanguageModel,
        line: &str,
        best: &mut [Prediction],
        text: &mut String,
    ) -> Result<()> {
        let (context, prefix) = match self.complete {
            true => line.rsplit_once(char::is_whitespace).unwrap_or(("", line)),
            false => (line, self.prefix.as_str()),
        };
        let mut state = lm.begin();
        lm.score_text::<S>(&mut state, context, false);
        let count = lm.predict(&state, prefix, best);
        let found =
            best[..count].iter().map(|found| (lm.vocabulary().word(found.word), found.score::<S>().to_f32()));
        if self.json {
            let first = found.clone().next();
            let words: Vec<_> = found.map(|(word, score)| json!({"word": word, "score": score})).collect();
            let (word, score) = (first.map_or("", |first| first.0), first.map(|first| first.1));
            writeln!(text, "{}", json!({"text": word, "score": score, "words": words}))?;
        } else {
            writeln!(text, "{}", found.map(|found| found.0).collect::<Vec<_>>().join(" "))?;
        }
        Ok(())
    }
}
