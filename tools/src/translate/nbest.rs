//! Translations kept on the heap, and their Moses formats.

use std::fmt::{self, Write};

use anyhow::Result;
use dunnock_core::Model;
use dunnock_core::translate::{Config, Output, Phrase, Summary, TranslationModel, Translator};
use rayon::prelude::*;

use crate::io::Lines;

/// A translation with all that is known of it.
#[derive(Clone, Debug, Default)]
pub struct Translation {
    /// Its text.
    pub text: String,
    /// Its phrases, in order.
    pub phrases: Vec<Phrase>,
    /// Its score and feature values.
    pub summary: Summary,
}

/// An [`Output`] that keeps everything.
#[derive(Default)]
pub struct Translations {
    /// The translations so far, best first.
    pub list: Vec<Translation>,
    current: Translation,
}

impl Write for Translations {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.current.text.write_str(text)
    }
}

impl Output for Translations {
    fn wants_features(&self) -> bool {
        true
    }

    fn phrase(&mut self, phrase: Phrase) {
        self.current.phrases.push(phrase);
    }

    fn finish(&mut self, summary: Summary) {
        self.list.push(Translation { summary, ..std::mem::take(&mut self.current) });
    }
}

/// What `work` makes of each line's index and its `count` best translations, on all threads.
pub(super) fn map_lists<T: Send>(
    model: &Model,
    lines: &Lines,
    count: usize,
    work: impl Fn(usize, Vec<Translation>) -> T + Sync,
) -> Result<Vec<T>> {
    let (model, config) = (TranslationModel::new(model)?, Config { nbest: count, ..Config::default() });
    let translate = |indices: &[usize]| {
        let mut memory = Box::new_uninit_slice(Translator::<f32>::workspace_size(&model, &config)?);
        let mut translator = Translator::<f32>::new(&model, &config, &mut memory)?;
        let results = indices.iter().map(|&line| {
            let mut output = Translations::default();
            translator.translate_nbest(lines.get(line), count, &mut output)?;
            Ok(work(line, output.list))
        });
        results.collect::<Result<Vec<T>>>()
    };
    let indices: Vec<usize> = (0..lines.len()).collect();
    Ok(indices.par_chunks(64).map(translate).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// In Moses's formats a bar is syntax, and this is how they spell one in text.
pub(super) fn escape(text: &str) -> String {
    text.replace('|', "&#124;")
}

pub(super) fn unescape(text: &str) -> String {
    text.replace("&#124;", "|")
}

/// Rounds to four decimals, which hides the last bits of fixed point.
fn rounded(value: f64) -> f64 {
    (value * 1e4).round() / 1e4 + 0.0
}

impl Translation {
    /// The text with the source words of each phrase after it, as in `a man |0-1| sleeps |2-2|`.
    pub fn segmented(&self) -> String {
        let phrase = |phrase: &Phrase| {
            let words = &phrase.source_words;
            format!("{} |{}-{}|", escape(&self.text[phrase.target.clone()]), words.start, words.end - 1)
        };
        self.phrases.iter().map(phrase).collect::<Vec<_>>().join(" ")
    }

    /// Each feature's name and values.
    pub fn features<'m>(&self, model: &TranslationModel<'m>) -> Vec<(&'m str, Vec<f64>)> {
        let mut features: Vec<(&str, Vec<f64>)> = Vec::new();
        for ((name, _), value) in model.features().zip(&self.summary.features) {
            match features.last_mut() {
                Some((last, values)) if *last == name => values.push(rounded(value.to_f64())),
                _ => features.push((name, vec![rounded(value.to_f64())])),
            }
        }
        features
    }

    /// Writes a line of an N-best list. As in Moses, the unknown-word feature is only in the total.
    pub fn write_nbest(
        &self,
        model: &TranslationModel,
        sentence: usize,
        segmented: bool,
        line: &mut String,
    ) -> fmt::Result {
        write!(line, "{sentence} ||| {} |||", if segmented { self.segmented() } else { escape(&self.text) })?;
        let unlisted =
            model.features().nth(model.header().features.unknown_words as usize).map(|feature| feature.0);
        for (name, values) in self.features(model).into_iter().filter(|feature| Some(feature.0) != unlisted) {
            write!(line, " {name}=")?;
            values.iter().try_for_each(|value| write!(line, " {value}"))?;
        }
        writeln!(line, " ||| {}", rounded(self.summary.score.to_f64()))
    }
}
