//! Labelled brackets, scored as EVALB does with `COLLINS.prm`.

use anyhow::{Result, ensure};

use super::tree::{Tree, bare_label};

const PUNCTUATION: [&str; 5] = [",", ":", "``", "''", "."];
const UNSCORED: [&str; 3] = ["TOP", "ROOT", "S1"];

/// Counts over sentences.
#[derive(Clone, Copy, Default)]
pub struct Brackets {
    /// Sentences.
    pub sentences: usize,
    /// Sentences with no parse. Their brackets count as missed.
    pub unparsed: usize,
    /// Sentences whose brackets are all right.
    pub exact: usize,
    /// Brackets of the reference.
    pub expected: usize,
    /// Brackets of the hypothesis.
    pub found: usize,
    /// Brackets of both.
    pub matched: usize,
    /// Brackets of the hypothesis that cross one of the reference.
    pub crossing: usize,
    /// Words, without punctuation, of the parsed sentences.
    pub words: usize,
    /// Those with the right tag.
    pub tagged: usize,
}

/// Collects the scored brackets. `places` has the number of scored words before each word.
fn collect<'t>(tree: &'t Tree, places: &[usize], next: &mut usize, spans: &mut Vec<(usize, usize, &'t str)>) {
    let first = *next;
    if tree.children().is_empty() || tree.tagged_word().is_some() {
        return *next += 1;
    }
    tree.children().iter().for_each(|child| collect(child, places, next, spans));
    let label = if tree.label() == "PRT" { "ADVP" } else { bare_label(tree.label()) };
    spans.extend((places[first] < places[*next] && !UNSCORED.contains(&label)).then_some((
        places[first],
        places[*next],
        label,
    )));
}

fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

impl Brackets {
    /// Adds a sentence. Both trees are [`stripped`](Tree::stripped); the reference's tags say what is punctuation.
    pub fn add(&mut self, reference: &Tree, hypothesis: Option<&Tree>) -> Result<()> {
        let (tags, mut places) = (reference.tagged_words(), vec![0]);
        tags.iter().for_each(|(_, tag)| {
            places.push(places[places.len() - 1] + usize::from(!PUNCTUATION.contains(tag)))
        });
        let (mut expected, mut found) = (Vec::new(), Vec::new());
        collect(reference, &places, &mut 0, &mut expected);
        if let Some(hypothesis) = hypothesis {
            let guesses = hypothesis.tagged_words();
            ensure!(
                guesses.len() == tags.len(),
                "the tree has {} words, and its reference {}",
                guesses.len(),
                tags.len()
            );
            collect(hypothesis, &places, &mut 0, &mut found);
            self.words += places[tags.len()];
            self.tagged += tags
                .iter()
                .zip(guesses)
                .filter(|(tag, guess)| tag.1 == guess.1 && !PUNCTUATION.contains(&tag.1))
                .count();
        }
        let crosses =
            |a: &(usize, usize, &str), b: &(usize, usize, &str)| a.0 < b.0 && b.0 < a.1 && a.1 < b.1;
        self.crossing +=
            found.iter().filter(|a| expected.iter().any(|b| crosses(a, b) || crosses(b, a))).count();
        let mut unmatched = expected.clone();
        let matched = found
            .iter()
            .filter_map(|span| {
                unmatched.iter().position(|other| other == span).map(|at| unmatched.swap_remove(at))
            })
            .count();
        self.sentences += 1;
        self.unparsed += usize::from(hypothesis.is_none());
        self.exact +=
            usize::from(hypothesis.is_some() && matched == found.len() && matched == expected.len());
        (self.expected, self.found, self.matched) =
            (self.expected + expected.len(), self.found + found.len(), self.matched + matched);
        Ok(())
    }

    /// Each figure with its name; all but the last are percentages.
    pub fn figures(&self) -> [(&'static str, f64); 6] {
        [
            ("f1", percent(2 * self.matched, self.expected + self.found)),
            ("precision", percent(self.matched, self.found)),
            ("recall", percent(self.matched, self.expected)),
            ("exact", percent(self.exact, self.sentences)),
            ("tagging", percent(self.tagged, self.words)),
            ("crossing", self.crossing as f64 / self.sentences.max(1) as f64),
        ]
    }
}

/// Undoes markovisation as NLTK writes it: `NP^S` becomes `NP`, and a node such as `NP|<JJ-NN>` gives way to
/// its children.
pub fn debinarise(tree: Tree) -> Vec<Tree> {
    let Tree::Node(mut label, children) = tree else { return vec![tree] };
    let children = children.into_iter().flat_map(debinarise).collect();
    if label.replace("^<", "").contains('<') {
        return children;
    }
    label.truncate(label.find('^').unwrap_or(label.len()));
    vec![Tree::Node(label, children)]
}
