//! Writes a system as Moses's text files.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use dunnock_core::translate::layout::GAP;

use super::ini::REORDERING_CLASSES;
use crate::io::write_atomically;
use crate::lm::arpa;
use crate::translate::nbest::escape;
use crate::translate::{Feature, FeatureKind, System};
use crate::words::Words;

/// The files that [`export`] writes.
pub const FILES: [&str; 4] = ["moses.ini", "phrase-table", "reordering-table", "lm.arpa"];

/// Writes a moses.ini and the files that it names into a folder. Words keep the form that the model
/// knows them by, so these files take and give tokens, not written text. Moses needs factors for a
/// model of word classes, so that is left out.
pub fn export(system: &System, folder: &Path) -> Result<()> {
    ensure!(
        system.table.source_words.id(GAP).is_none(),
        "Moses's phrase tables cannot hold phrases with gaps"
    );
    std::fs::create_dir_all(folder)
        .with_context(|| format!("cannot make the folder {}", folder.display()))?;
    let [ini, phrases, reordering, lm] = FILES.map(|name| folder.join(name));
    write_atomically(&phrases, |file| write_table(system, file, false))?;
    write_atomically(&reordering, |file| write_table(system, file, true))?;
    let mut ngrams = system.lm.clone();
    ngrams.words = escaped(&ngrams.words);
    arpa::write_file(&ngrams, &lm)?;
    write_atomically(&ini, |file| write_ini(system, file))
}

/// Moses reads bars and square brackets as syntax. A word that is spelled like an escape already stays
/// distinct, because its spelling gains a further escape.
fn escaped(words: &Words) -> Words {
    let spell = |word: &str| escape(word).replace('[', "&#91;").replace(']', "&#93;");
    words
        .iter()
        .map(|word| {
            if spell(word) != word && words.id(&spell(word)).is_some() {
                spell(word).replace('&', "&amp;")
            } else {
                spell(word)
            }
        })
        .collect()
}

fn write_table(system: &System, file: &mut dyn Write, reordering: bool) -> Result<()> {
    let (table, mut number, mut line) = (&system.table, zmij::Buffer::new(), String::new());
    let words = [&table.source_words, &table.target_words].map(escaped);
    for pair in 0..table.len() {
        line.clear();
        for (phrase, words) in [table.source(pair), table.target(pair)].iter().zip(&words) {
            line.extend(phrase.iter().flat_map(|&word| [words.word(word), " "]).chain(["||| "]));
        }
        let (own, orientations) = table.values(pair).split_at(system.table_width());
        for &value in if reordering { orientations } else { own } {
            line.extend([number.format(libm::expf(value)), " "]);
        }
        if reordering {
            writeln!(file, "{}", line.trim_end())?
        } else {
            writeln!(file, "{line}||| ||| 0 0 {}", table.count(pair))?
        }
    }
    Ok(())
}

fn write_ini(system: &System, file: &mut dyn Write) -> Result<()> {
    let features = || system.features.iter().filter(|feature| feature.kind != FeatureKind::ClassLm);
    writeln!(
        file,
        "[input-factors]\n0\n\n[mapping]\n0 T 0\n\n[distortion-limit]\n{}\n\n[feature]",
        system.distortion_limit
    )?;
    for feature in features() {
        writeln!(file, "{} name={}", feature_line(system, feature), feature.name)?;
    }
    writeln!(file, "\n[weight]")?;
    for feature in features() {
        writeln!(
            file,
            "{}= {}",
            feature.name,
            feature.weights.iter().map(f32::to_string).collect::<Vec<_>>().join(" ")
        )?;
    }
    Ok(())
}

fn feature_line(system: &System, feature: &Feature) -> String {
    let table = |path: &str| {
        format!("num-features={} path={path} input-factor=0 output-factor=0", feature.weights.len())
    };
    match feature.kind {
        FeatureKind::UnknownWords => "UnknownWordPenalty".into(),
        FeatureKind::WordPenalty => "WordPenalty".into(),
        FeatureKind::PhrasePenalty => "PhrasePenalty".into(),
        FeatureKind::Distortion => "Distortion".into(),
        FeatureKind::Lm | FeatureKind::ClassLm => {
            format!("KENLM factor=0 path={} order={}", FILES[3], system.lm.orders.len())
        }
        FeatureKind::Table => {
            format!("PhraseDictionaryMemory {} table-limit={}", table(FILES[1]), system.table_limit)
        }
        FeatureKind::Reordering(kind) => {
            let classes = REORDERING_CLASSES
                .iter()
                .find(|named| named.1 == kind.classes)
                .map_or("msd", |named| named.0);
            let direction = ["backward", "forward", "bidirectional"]
                [usize::from(kind.directions[1]) * (1 + usize::from(kind.directions[0]))];
            format!("LexicalReordering {} type=wbe-{classes}-{direction}-fe-allff", table(FILES[2]))
        }
    }
}
