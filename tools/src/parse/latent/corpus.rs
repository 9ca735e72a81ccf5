//! A binarised treebank, and the profiles through which its words choose subcategories.

use dunnock_core::hmm::spellings::find_class;
use hashbrown::HashMap;

use crate::hmm::lexicon::Counts;
use crate::words::Words;

/// A word has a profile of its own under a tag that it took this often, and a class if its rare words did.
const LEAST_USES: [f64; 2] = [2.0, 8.0];
/// A word that took a tag at most this often also counts toward its class.
const RARE: f64 = 10.0;
/// The longest class, with its ending, that has a profile.
const CLASS_BYTES: usize = 5;

/// The symbols of a rule. A profile has no children.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::parse) struct Shape {
    pub parent: usize,
    pub children: [Option<usize>; 2],
}

/// A node of a tree, which comes after its children.
#[derive(Clone, Copy)]
pub(in crate::parse) struct Node {
    pub symbol: usize,
    /// Its shape.
    pub tensor: usize,
    pub children: [Option<usize>; 2],
    pub word: Option<u32>,
}

/// How a word, or a class of words, is spread over the subcategories of a tag.
pub(super) struct Profile {
    /// The shape of the profile that it leans on, which comes before it.
    pub wider: Option<usize>,
    pub is_rare: bool,
}

#[derive(Default)]
pub(in crate::parse) struct Corpus {
    /// The number of symbols, of which the first is the start.
    pub symbols: usize,
    /// The rules, and then the profiles.
    pub shapes: Vec<Shape>,
    pub trees: Vec<Vec<Node>>,
    pub(super) profiles: Vec<Profile>,
}

/// The shape of each profile, by spelling and tag.
pub(in crate::parse) struct Profiles(HashMap<(String, usize), usize>);

/// The classes of a word, or a class and those wider than it, narrowest first.
fn classes(spelling: &str) -> Vec<String> {
    let mut classes = Vec::new();
    if let Some((shape, ending)) = spelling.strip_prefix(' ').and_then(|class| class.split_at_checked(1)) {
        classes.extend((0..=ending.len()).filter_map(|at| Some(format!(" {shape}{}", ending.get(at..)?))));
    } else if spelling != " " {
        find_class(spelling, |class| -> Option<()> {
            classes.extend((class.len() > 1).then(|| String::from_utf8_lossy(class).into_owned()));
            None
        });
    }
    classes.retain(|class| class.len() <= CLASS_BYTES);
    classes.push(" ".into());
    classes
}

impl Profiles {
    /// The narrowest profile that a word or a class has under a tag.
    pub fn of(&self, spelling: &str, tag: usize) -> usize {
        let keys = [spelling.to_owned(), spelling.to_lowercase()].into_iter().chain(classes(spelling));
        keys.filter_map(|key| self.0.get(&(key, tag))).next().copied().unwrap_or(0)
    }
}

impl Corpus {
    /// Makes the profiles, and points the trees' words at them.
    pub fn add_profiles(&mut self, words: &Words, counts: &Counts) -> Profiles {
        let entries = || {
            words
                .iter()
                .zip(counts)
                .flat_map(|(word, tags)| tags.iter().map(move |&(tag, count)| (word, tag as usize, count)))
        };
        let mut class_uses: HashMap<(String, usize), f64> = HashMap::new();
        for (word, tag, count) in entries().filter(|entry| entry.2 <= RARE) {
            classes(word).into_iter().for_each(|class| *class_uses.entry((class, tag)).or_default() += count);
        }
        let mut profiles = Profiles(HashMap::new());
        for (word, tag, count) in entries() {
            let is_kept = |class: &String| {
                class == " "
                    || class_uses.get(&(class.clone(), tag)).is_some_and(|&uses| uses >= LEAST_USES[1])
            };
            let classes = classes(word).into_iter().rev().filter(is_kept).map(|class| (class, true));
            let mut wider = None;
            for (key, is_rare) in
                classes.chain((count >= LEAST_USES[0]).then(|| (word.to_owned(), count <= RARE)))
            {
                wider = Some(*profiles.0.entry((key, tag)).or_insert_with(|| {
                    self.profiles.push(Profile { wider, is_rare });
                    self.shapes.push(Shape { parent: tag, children: [None; 2] });
                    self.shapes.len() - 1
                }));
            }
        }
        let mut known = HashMap::new();
        for node in self.trees.iter_mut().flatten() {
            if let Some(word) = node.word {
                node.tensor = *known
                    .entry((word, node.symbol))
                    .or_insert_with(|| profiles.of(words.word(word), node.symbol));
            }
        }
        profiles
    }
}
