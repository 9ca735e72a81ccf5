//! Documents, from files and folders.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::io::Lines;
use crate::text::LearnedRules;

/// The sentences of a document.
#[derive(Clone, Default)]
pub struct Document {
    /// What to call it.
    pub name: String,
    /// The sentences.
    pub sentences: Lines,
    /// The line that each one starts on, from 1.
    pub lines: Vec<usize>,
}

impl Document {
    /// A document with a sentence on each line that is not blank.
    pub fn new(name: impl Into<String>, lines: &Lines) -> Self {
        let filled = || (1..).zip(lines.iter()).filter(|line| !line.1.trim().is_empty());
        Self {
            name: name.into(),
            sentences: filled().map(|line| line.1.trim()).collect(),
            lines: filled().map(|line| line.0).collect(),
        }
    }

    /// Reads two files, or two folders whose files pair up by name, apart from their extensions.
    pub fn read_pairs(paths: [&Path; 2]) -> Result<Vec<[Self; 2]>> {
        let files = match paths.map(Path::is_dir) {
            [false, false] => vec![paths.map(Path::to_owned)],
            [true, true] => paired_files(paths)?,
            _ => bail!("give two documents or two folders of them, not one of each"),
        };
        let read =
            |path: &PathBuf| Lines::read(path).map(|lines| Self::new(path.display().to_string(), &lines));
        let mut documents: Vec<[Self; 2]> =
            files.iter().map(|[source, target]| Ok([read(source)?, read(target)?])).collect::<Result<_>>()?;
        // Abbreviations cannot be learned from prose, where any word may have a stop inside a line.
        LearnedRules::new(&Lines::default(), &Lines::default())?.with(|rules| {
            for pair in documents.iter_mut().filter(|pair| pair.iter().any(Self::is_prose)) {
                *pair = pair.each_ref().map(|document| document.in_sentences(rules));
            }
        })?;
        Ok(documents)
    }

    /// Whether its lines are paragraphs, or parts of them, and not sentences: there is a stop inside a line
    /// for every other line, or they were wrapped.
    fn is_prose(&self) -> bool {
        2 * self.sentences.iter().map(inner_stops).sum::<usize>() > self.sentences.len() || self.runs_on()
    }

    /// Whether sentences often run on into the next line. A small letter shows that only where sentences
    /// have stops and capitals.
    fn runs_on(&self) -> bool {
        let (mut broken, mut starts) = (0, self.sentences.iter().map(inner_stops).sum::<usize>());
        for index in 1..self.sentences.len() {
            let (last, line) = (self.sentences.get(index - 1), self.sentences.get(index));
            broken +=
                usize::from(self.adjoins(index) && is_open(last) && line.starts_with(char::is_lowercase));
            starts += usize::from(last.ends_with(['.', '!', '?']) && line.starts_with(char::is_uppercase));
        }
        10 * broken.min(starts) > self.sentences.len()
    }

    /// Whether a line comes straight after another, and both have words.
    fn adjoins(&self, index: usize) -> bool {
        let has_words = |index: usize| self.sentences.get(index).contains(char::is_alphabetic);
        index > 0
            && self.lines[index - 1] + 1 == self.lines[index]
            && has_words(index - 1)
            && has_words(index)
    }

    /// The same text cut at its sentences. If lines run on, or most end with no stop, then they were wrapped,
    /// and only a line with no words ends a paragraph.
    fn in_sentences(&self, rules: &dunnock_core::text::Rules) -> Self {
        let open = self.sentences.iter().filter(|line| is_open(line));
        let wrapped = 2 * open.count() > self.sentences.len() || self.runs_on();
        let (mut text, mut starts) = (String::new(), Vec::new());
        for (index, line) in self.sentences.iter().enumerate() {
            text.push(if wrapped && self.adjoins(index) { ' ' } else { '\n' });
            starts.push(text.len());
            text.push_str(line);
        }
        let (mut cut, mut start) = (Self { name: self.name.clone(), ..Self::default() }, None);
        let mut tokens = rules.tokens(&text, 0).peekable();
        while let Some((token, ends)) = tokens.next() {
            let first = *start.get_or_insert(token.start);
            if ends || tokens.peek().is_none() {
                cut.sentences.push(&text[first..token.end]);
                cut.lines.push(self.lines[starts.partition_point(|&line| line <= first) - 1]);
                start = None;
            }
        }
        cut
    }

    /// Some sentences as one line, with no tab.
    pub fn text(&self, sentences: Range<usize>) -> String {
        sentences.map(|index| self.sentences.get(index)).collect::<Vec<_>>().join(" ").replace('\t', " ")
    }
}

fn inner_stops(line: &str) -> usize {
    let spaced = line.split(['.', '!', '?']).skip(1).filter(|rest| {
        rest.strip_prefix(' ').is_some_and(|rest| rest.trim_start().starts_with(char::is_uppercase))
    });
    spaced.count() + line.trim_end_matches(['。', '」']).matches('。').count()
}

fn is_open(line: &str) -> bool {
    line.ends_with(|last: char| last.is_alphanumeric() || last == ',')
}

fn paired_files(folders: [&Path; 2]) -> Result<Vec<[PathBuf; 2]>> {
    let [sources, targets] = [files(folders[0])?, files(folders[1])?];
    for (own, others, folder) in [(&sources, &targets, folders[1]), (&targets, &sources, folders[0])] {
        if let Some((_, path)) = own.iter().find(|file| !others.contains_key(file.0)) {
            bail!("{} has no partner in {}", path.display(), folder.display());
        }
    }
    ensure!(!sources.is_empty(), "{} has no documents", folders[0].display());
    Ok(sources.into_values().zip(targets.into_values()).map(<[PathBuf; 2]>::from).collect())
}

/// A folder's files that are not hidden, each by the shortest of its stems that no other has.
fn files(folder: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let (mut names, mut holders) = (Vec::new(), BTreeMap::new());
    for entry in folder.read_dir().with_context(|| folder.display().to_string())? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if !name.starts_with('.') && path.is_file() {
            stems(&name).for_each(|stem| *holders.entry(stem.to_owned()).or_insert(0) += 1);
            names.push((name, path));
        }
    }
    let key = |name: &str| stems(name).find(|&stem| holders[stem] == 1).unwrap_or(name).to_owned();
    Ok(names.into_iter().map(|(name, path)| (key(&name), path)).collect())
}

/// A name up to each dot that no digit follows, and then all of it.
fn stems(name: &str) -> impl Iterator<Item = &str> {
    let dots = name.match_indices('.').filter(|dot| !name[dot.0 + 1..].starts_with(char::is_numeric));
    dots.map(|dot| &name[..dot.0]).chain([name])
}
