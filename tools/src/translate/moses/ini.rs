//! moses.ini. Whatever would change a translation is either obeyed or refused by name.

use std::mem::discriminant;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use dunnock_core::translate::{MAX_FEATURES, MAX_PIECE_WORDS};

use crate::io::TextReader;
use crate::translate::{Feature, FeatureKind, Reordering};

/// Sections about Moses's own search and output, which are no part of the model.
const NOT_MODEL: &str = "stack s beam-threshold b early-discarding-threshold translation-option-threshold threads \
    cube-pruning-pop-limit cube-pruning-diversity cube-pruning-lazy-scoring cube-pruning-deterministic-search \
    stack-diversity max-partial-trans-opt verbose v n-best-list n-best-factor report-segmentation time-out \
    minphr-memory minlexr-memory input-file";
/// Sections that are accepted with these values only.
const PLAIN: [(&str, &[&str]); 5] = [
    ("input-factors", &["0"]),
    ("output-factors", &["0"]),
    ("inputtype", &["0"]),
    ("mapping", &["0 T 0", "T 0"]),
    ("search-algorithm", &["0", "1"]),
];
/// The [`Reordering::classes`] of each of Moses's models.
pub(super) const REORDERING_CLASSES: [(&str, [usize; 4]); 4] = [
    ("msd", [0, 1, 2, 2]),
    ("mslr", [0, 1, 3, 2]),
    ("monotonicity", [0, 1, 1, 1]),
    ("leftright", [0, 1, 0, 1]),
];
/// Fixed point cannot hold the scores of larger weights.
const MAX_WEIGHT: f32 = 100.0;

/// What a moses.ini says.
pub struct Ini {
    pub(super) features: Vec<Feature>,
    pub(super) distortion_limit: usize,
    pub(super) table_limit: usize,
    pub(super) longest_source: usize,
    pub(super) table: PathBuf,
    pub(super) table_width: usize,
    /// The reordering table, and whether it lists target phrases too.
    pub(super) reordering: Option<(PathBuf, bool)>,
    pub(super) reordering_width: usize,
    pub(super) lm: Option<PathBuf>,
    /// The longest n-grams that Moses would use.
    pub(super) lm_order: usize,
    folder: PathBuf,
}

impl Ini {
    /// Reads a moses.ini. Relative paths in it start from its folder.
    pub fn read(path: &Path) -> Result<Self> {
        let mut reader = TextReader::open(path)?;
        let mut ini = Self {
            features: Vec::new(),
            distortion_limit: usize::MAX,
            table_limit: 20,
            longest_source: 20,
            table: PathBuf::new(),
            table_width: 0,
            reordering: None,
            reordering_width: 0,
            lm: None,
            lm_order: usize::MAX,
            folder: path.parent().unwrap_or(path).to_owned(),
        };
        let (mut section, mut weights) = (String::new(), Vec::new());
        while let Some(line) = reader.next_line()? {
            let line =
                line.split('#').next().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
            let outcome = match line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
                Some(name) => check_section(name).map(|name| section = name),
                None if line.is_empty() => Ok(()),
                None if section == "weight" => {
                    weights.push((reader.line_number(), line));
                    Ok(())
                }
                None => ini.take_setting(&section, &line),
            };
            outcome.map_err(|cause| reader.error(cause))?;
        }
        ensure!(ini.table_width > 0, "{}: there is no phrase table under [feature]", reader.name());
        for (number, line) in weights {
            ini.take_weights(&line).map_err(|cause| reader.error_at(number, cause))?;
        }
        let unweighted = ini.features.iter().find(|feature| feature.weights[0].is_nan());
        unweighted.map_or(Ok(()), |feature| {
            Err(anyhow!("{}: {} has no line under [weight]", reader.name(), feature.name))
        })?;
        Ok(ini)
    }

    fn take_setting(&mut self, section: &str, line: &str) -> Result<()> {
        match section {
            "" => bail!("expected a section such as [feature]"),
            "feature" => self.take_feature(line)?,
            "distortion-limit" => {
                self.distortion_limit = usize::try_from(number::<i64>(line)?).unwrap_or(usize::MAX)
            }
            "max-phrase-length" => self.longest_source = number::<usize>(line)?.min(MAX_PIECE_WORDS),
            _ => {
                let allowed = PLAIN.iter().all(|(name, values)| {
                    *name != section || values.iter().any(|value| value.eq_ignore_ascii_case(line))
                });
                ensure!(allowed, "[{section}] {line} is not supported");
            }
        }
        Ok(())
    }

    fn take_feature(&mut self, line: &str) -> Result<()> {
        let mut words = line.split(' ');
        let class = words.next().unwrap_or_default();
        let mut settings = Settings(words.map(|word| word.split_once('=').unwrap_or((word, ""))).collect());
        let (kind, width) = self.feature_kind(class, &mut settings)?;
        let stated = settings.take("num-features").map_or(Ok(width), number)?;
        ensure!(stated == width, "{class} has {width} values, not num-features={stated}");
        let name = settings.take("name").map_or_else(|| format!("{class}0"), String::from);
        settings.finish(class)?;
        ensure!(
            self.features.iter().all(|other| discriminant(&other.kind) != discriminant(&kind)),
            "a second feature of the kind of {class} ({name}) is not supported"
        );
        ensure!(
            !name.is_empty() && self.features.iter().all(|other| other.name != name),
            "each feature needs a name of its own"
        );
        let default = if kind == FeatureKind::UnknownWords { 1.0 } else { f32::NAN };
        self.features.push(Feature { name, kind, weights: vec![default; width] });
        Ok(())
    }

    /// The kind of a feature and its number of values.
    fn feature_kind(&mut self, class: &str, settings: &mut Settings) -> Result<(FeatureKind, usize)> {
        Ok(match class.to_ascii_lowercase().as_str() {
            "unknownwordpenalty" => (FeatureKind::UnknownWords, 1),
            "wordpenalty" => (FeatureKind::WordPenalty, 1),
            "phrasepenalty" => (FeatureKind::PhrasePenalty, 1),
            "distortion" => (FeatureKind::Distortion, 1),
            "kenlm" | "srilm" | "irstlm" => {
                self.lm = Some(self.file(settings)?);
                if !class.eq_ignore_ascii_case("kenlm") {
                    self.lm_order = settings.take("order").map_or(Ok(usize::MAX), number)?;
                }
                (FeatureKind::Lm, 1)
            }
            "phrasedictionarymemory" => {
                self.table = self.file(settings)?;
                self.table_width = number(settings.require("num-features")?)?;
                ensure!(
                    (1..=MAX_FEATURES / 2).contains(&self.table_width),
                    "num-features must be from 1 to {}",
                    MAX_FEATURES / 2
                );
                if let Some(limit) = settings.take("table-limit") {
                    self.table_limit =
                        number::<usize>(limit)?.checked_sub(1).map_or(usize::MAX, |limit| limit + 1);
                }
                (FeatureKind::Table, self.table_width)
            }
            "lexicalreordering" => {
                let (kind, by_target) = reordering_type(settings.require("type")?)?;
                (self.reordering, self.reordering_width) =
                    (Some((self.file(settings)?, by_target)), kind.width());
                (FeatureKind::Reordering(kind), kind.width())
            }
            "phrasedictionarycompact" | "probingpt" | "phrasedictionaryondisk" | "phrasedictionarybinary" => {
                bail!("the feature {class} is not supported; name the text table with PhraseDictionaryMemory")
            }
            _ => bail!("the feature {class} is not supported"),
        })
    }

    /// Like Moses, this takes a path to mean its gzipped file too.
    fn file(&self, settings: &mut Settings) -> Result<PathBuf> {
        let path = self.folder.join(settings.require("path")?);
        let found = [path.clone(), path.with_added_extension("gz")].into_iter().find(|path| path.exists());
        found.with_context(|| format!("there is no file {}", path.display()))
    }

    fn take_weights(&mut self, line: &str) -> Result<()> {
        let (name, values) = line.split_once('=').context("expected NAME= WEIGHT ...")?;
        let feature = self.features.iter_mut().find(|feature| feature.name.eq_ignore_ascii_case(name.trim()));
        let feature = feature.with_context(|| format!("there is no feature named {name}"))?;
        let weights = values.split_whitespace().map(number).collect::<Result<Vec<f32>>>()?;
        ensure!(
            weights.len() == feature.weights.len(),
            "{name} needs {} weights, and has {}",
            feature.weights.len(),
            weights.len()
        );
        ensure!(
            weights.iter().all(|weight| weight.abs() <= MAX_WEIGHT),
            "a weight must be within ±{MAX_WEIGHT}"
        );
        feature.weights = weights;
        Ok(())
    }
}

fn check_section(name: &str) -> Result<String> {
    let name = name.trim().to_ascii_lowercase();
    let mut known = NOT_MODEL.split(' ').chain(PLAIN.map(|plain| plain.0)).chain([
        "feature",
        "weight",
        "distortion-limit",
        "max-phrase-length",
    ]);
    ensure!(known.any(|known| known == name), "the section [{name}] is not supported");
    Ok(name)
}

fn number<T: std::str::FromStr>(text: &str) -> Result<T> {
    text.parse().map_err(|_| anyhow!("expected a number, found {text:?}"))
}

/// The `key=value` words of a feature's line that are still to be accounted for.
struct Settings<'l>(Vec<(&'l str, &'l str)>);

impl<'l> Settings<'l> {
    fn take(&mut self, key: &str) -> Option<&'l str> {
        let index = self.0.iter().position(|setting| setting.0.eq_ignore_ascii_case(key))?;
        Some(self.0.remove(index).1)
    }

    fn require(&mut self, key: &str) -> Result<&'l str> {
        self.take(key).with_context(|| format!("the feature needs {key}="))
    }

    fn finish(self, class: &str) -> Result<()> {
        for (key, value) in self.0 {
            match (key.to_ascii_lowercase().as_str(), value) {
                // KenLM takes its order from the file, and the rest is about loading and tuning.
                ("order" | "lazyken" | "load" | "tuneable" | "verbosity" | "cache-size", _) => {}
                ("factor" | "input-factor" | "output-factor" | "oov-feature", "0") => {}
                _ => bail!("the setting {key}={value} of {class} is not supported"),
            }
        }
        Ok(())
    }
}

/// The kind of model, and whether its table lists target phrases too.
fn reordering_type(name: &str) -> Result<(Reordering, bool)> {
    let (mut classes, mut directions, mut by_target) = (None, [true, false], true);
    for part in name.to_ascii_lowercase().split('-') {
        match part {
            "wbe" | "phrase" | "allff" => {}
            "backward" | "unidirectional" => directions = [true, false],
            "forward" => directions = [false, true],
            "bidirectional" => directions = [true, true],
            "f" | "fe" => by_target = part == "fe",
            _ => match REORDERING_CLASSES.iter().find(|named| named.0 == part) {
                Some(named) => classes = Some(named.1),
                None => bail!("\"{part}\" in the reordering type {name} is not supported"),
            },
        }
    }
    let classes = classes
        .with_context(|| format!("the reordering type {name} needs msd, mslr, monotonicity or leftright"))?;
    Ok((Reordering { classes, directions }, by_target))
}
