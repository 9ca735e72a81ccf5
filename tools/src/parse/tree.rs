//! Trees in Penn Treebank brackets.

use std::fmt;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::io::TextReader;

/// The deepest nesting of brackets.
pub const MAX_DEPTH: usize = 1000;

/// A constituent or a word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tree {
    /// A label and its children.
    Node(String, Vec<Tree>),
    /// A word.
    Word(String),
}

impl Tree {
    /// The label, or the word.
    pub fn label(&self) -> &str {
        let (Self::Node(text, _) | Self::Word(text)) = self;
        text
    }

    /// The children; none for a word.
    pub fn children(&self) -> &[Tree] {
        if let Self::Node(_, children) = self { children } else { &[] }
    }

    /// The word under this node, if it is a part-of-speech tag.
    pub fn tagged_word(&self) -> Option<&str> {
        if let [Self::Word(word)] = self.children() { Some(word) } else { None }
    }

    /// Each word in order, with the label above it.
    pub fn tagged_words(&self) -> Vec<(&str, &str)> {
        fn collect<'t>(tree: &'t Tree, words: &mut Vec<(&'t str, &'t str)>) {
            for child in tree.children() {
                match child {
                    Tree::Word(word) => words.push((word, tree.label())),
                    node => collect(node, words),
                }
            }
        }
        let mut words = Vec::new();
        collect(self, &mut words);
        words
    }

    /// The tree without function tags, indices, traces, and the constituents that held only traces.
    pub fn stripped(self) -> Option<Self> {
        let Self::Node(mut label, children) = self else { return Some(self) };
        let children: Vec<Self> = children.into_iter().filter_map(Self::stripped).collect();
        if !matches!(children[..], [Self::Word(_)]) {
            label.truncate(bare_label(&label).len());
        }
        (label != "-NONE-" && !children.is_empty()).then_some(Self::Node(label, children))
    }
}

/// `NP` for `NP-SBJ-1` or `NP=2`.
pub fn bare_label(label: &str) -> &str {
    label.find(['-', '=']).filter(|&end| end > 0).map_or(label, |end| &label[..end])
}

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self::Node(label, children) = self else { return f.write_str(self.label()) };
        write!(f, "({label}")?;
        children.iter().try_for_each(|child| write!(f, " {child}"))?;
        f.write_str(")")
    }
}

/// Builds trees from lines of brackets.
#[derive(Default)]
pub struct Brackets {
    open: Vec<(Option<String>, Vec<Tree>)>,
}

impl Brackets {
    /// Whether a tree has begun and not ended.
    pub fn is_open(&self) -> bool {
        !self.open.is_empty()
    }

    /// Reads a line, and adds to `trees` those that end on it. An unlabelled root is called `ROOT`.
    pub fn read(&mut self, line: &str, trees: &mut Vec<Tree>) -> Result<()> {
        let mut rest = line.trim_ascii_start();
        while !rest.is_empty() {
            let end =
                rest.find(|c: char| c == '(' || c == ')' || c.is_ascii_whitespace()).unwrap_or(rest.len());
            let (token, tail) = rest.split_at(end.max(1));
            rest = tail.trim_ascii_start();
            match (token, self.open.last_mut()) {
                ("(", _) => {
                    ensure!(
                        self.open.len() < MAX_DEPTH,
                        "brackets nest deeper than the limit of {MAX_DEPTH}"
                    );
                    // Half of all nodes are tags, with one child.
                    self.open.push((None, Vec::with_capacity(1)));
                }
                (")", _) => self.close(trees)?,
                (word, None) => bail!("expected `(`, found `{word}`"),
                (word, Some((label @ None, children))) if children.is_empty() => *label = Some(word.into()),
                (word, Some((_, children))) => children.push(Tree::Word(word.into())),
            }
        }
        Ok(())
    }

    fn close(&mut self, trees: &mut Vec<Tree>) -> Result<()> {
        let Some((label, mut children)) = self.open.pop() else { bail!("`)` closes nothing") };
        children.shrink_to_fit();
        ensure!(
            label.is_some() || children.is_empty() || self.open.is_empty(),
            "a bracket inside a tree has no label; is a `)` missing before it?"
        );
        let tree = Tree::Node(label.unwrap_or_else(|| "ROOT".into()), children);
        self.open.last_mut().map_or(trees, |parent| &mut parent.1).push(tree);
        Ok(())
    }
}

/// The trees of a file, each with the line on which it starts.
pub fn read_numbered(reader: &mut TextReader) -> Result<Vec<(usize, Tree)>> {
    let (mut brackets, mut numbered, mut trees, mut start) = (Brackets::default(), Vec::new(), Vec::new(), 0);
    while reader.advance()? {
        if !brackets.is_open() {
            start = reader.line_number();
            // Penn's own files open with a notice.
            if reader.line().starts_with(['*', '#', '%']) {
                continue;
            }
        }
        brackets.read(reader.line(), &mut trees).map_err(|error| reader.error(error))?;
        numbered.extend(trees.drain(..).map(|tree| (start, tree)));
    }
    ensure!(!brackets.is_open(), reader.error_at(start, "the tree that starts here lacks a `)`"));
    Ok(numbered)
}

/// The [`stripped`](Tree::stripped) trees of a treebank, in which every word has a tag of its own.
pub fn read_treebank(path: &Path) -> Result<Vec<Tree>> {
    fn untagged(tree: &Tree) -> Option<&str> {
        match tree {
            Tree::Word(word) => Some(word),
            _ if tree.tagged_word().is_some() => None,
            _ => tree.children().iter().find_map(untagged),
        }
    }
    let mut reader = TextReader::open(path)?;
    let mut trees = Vec::new();
    for (line, tree) in read_numbered(&mut reader)? {
        if let Some(word) = untagged(&tree) {
            return Err(reader.error_at(line, format_args!("`{word}` has no tag of its own")));
        }
        trees.extend(tree.stripped());
    }
    ensure!(!trees.is_empty(), "{}: there are no trees", reader.name());
    Ok(trees)
}
