//! Whole files of lines in memory.

use std::path::Path;

use anyhow::{Result, ensure};

use super::TextReader;

/// Lines of text in one allocation.
#[derive(Clone, Default)]
pub struct Lines {
    text: String,
    ends: Vec<usize>,
}

impl Lines {
    /// The lines of a file.
    pub fn read(path: &Path) -> Result<Self> {
        let (mut reader, mut lines) = (TextReader::open(path)?, Self::default());
        while let Some(line) = reader.next_line()? {
            lines.push(line);
        }
        Ok(lines)
    }

    /// The lines of files that go together line by line. Blank lines past the end of the shortest are
    /// ignored, and any other difference in length is an error.
    pub fn read_parallel(paths: &[impl AsRef<Path>]) -> Result<Vec<Self>> {
        let mut files = paths.iter().map(|path| Self::read(path.as_ref())).collect::<Result<Vec<_>>>()?;
        let Some((count, shortest)) = files.iter().map(Self::len).zip(paths).min_by_key(|file| file.0) else {
            return Ok(files);
        };
        for (file, path) in files.iter_mut().zip(paths) {
            let (name, shortest) = (path.as_ref().display(), shortest.as_ref().display());
            let spare_is_blank = file.iter().skip(count).all(|line| line.trim().is_empty());
            ensure!(
                spare_is_blank,
                "{name} has {} lines but {shortest} has {count}, so line {} has no partner",
                file.len(),
                count + 1
            );
            file.ends.truncate(count);
        }
        Ok(files)
    }

    /// Adds a line.
    pub fn push(&mut self, line: &str) {
        self.text.push_str(line);
        self.ends.push(self.text.len());
    }

    /// The number of lines.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// A line.
    pub fn get(&self, index: usize) -> &str {
        &self.text[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }

    /// The lines in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }
}

impl<L: AsRef<str>> FromIterator<L> for Lines {
    fn from_iter<I: IntoIterator<Item = L>>(iter: I) -> Self {
        let mut lines = Self::default();
        iter.into_iter().for_each(|line| lines.push(line.as_ref()));
        lines
    }
}

/// The fields between tabs. If every one is in quotes, as a spreadsheet may save them, the quotes go.
pub fn tab_fields(line: &str) -> Vec<String> {
    let unquoted = |field: &str| Some(field.strip_prefix('"')?.strip_suffix('"')?.replace("\"\"", "\""));
    line.split('\t')
        .map(unquoted)
        .collect::<Option<_>>()
        .unwrap_or_else(|| line.split('\t').map(String::from).collect())
}
