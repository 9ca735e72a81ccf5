//! Learns a grammar from a treebank.

use anyhow::{Result, ensure};
use dunnock_core::parse::layout::{self, COMPONENT, Header, MAX_SYMBOLS};
use hashbrown::HashMap;
use rayon::prelude::*;

use super::closure::components;
use super::latent::{Corpus, Latent, Node, Shape};
use super::pack::grouped;
use super::tree::Tree;
use super::{Grammar, Item, Rule};
use crate::hmm::lexicon::{Counts, Lexicon, add_count};
use crate::io::{ModelFile, progress_bar};
use crate::words::Words;

/// A tag that was not seen with a word is allowed if it has this share of it.
const LEAST_TAG_SHARE: f64 = 0.01;
/// The cycle after which the first grammar is kept for pruning.
const PRUNING_CYCLE: usize = 2;

/// How to train.
#[derive(Clone, Copy)]
pub struct Training {
    /// Rounds of splitting and merging subcategories; 0 gives a plain grammar.
    pub cycles: usize,
    /// How many latent grammars vote.
    pub grammars: usize,
    /// How many ancestors a phrase remembers, counting itself.
    pub vertical: usize,
    /// How many of its siblings a child is conditioned on.
    pub horizontal: usize,
    /// The seed of the random splits.
    pub seed: u64,
}

impl Default for Training {
    fn default() -> Self {
        Self { cycles: 5, grammars: 4, vertical: 1, horizontal: 0, seed: 0 }
    }
}

/// Turns trees into rules with up to two children.
struct Binariser<'t> {
    training: Training,
    /// A symbol is a label with its ancestors' and, if it is hidden, the siblings that it remembers.
    ids: HashMap<(Vec<&'t str>, Option<Vec<&'t str>>), usize>,
    labels: Vec<Option<&'t str>>,
    shapes: HashMap<Shape, usize>,
    words: Words,
    corpus: Corpus,
    nodes: Vec<Node>,
}

impl<'t> Binariser<'t> {
    fn symbol(&mut self, history: &[&'t str], siblings: Option<Vec<&'t str>>) -> usize {
        let label = history.last().copied().filter(|_| siblings.is_none());
        *self.ids.entry((history.to_vec(), siblings)).or_insert_with(|| {
            self.labels.push(label);
            self.labels.len() - 1
        })
    }

    fn push(&mut self, parent: usize, children: [Option<usize>; 2], word: Option<u32>) -> Option<usize> {
        let shape =
            Shape { parent, children: children.map(|child| child.map(|child| self.nodes[child].symbol)) };
        let tensor =
            if word.is_some() { 0 } else { *self.shapes.entry(shape).or_insert(self.corpus.shapes.len()) };
        self.corpus.shapes.extend((word.is_none() && tensor == self.corpus.shapes.len()).then_some(shape));
        self.nodes.push(Node { symbol: parent, tensor, children, word });
        Some(self.nodes.len() - 1)
    }

    fn add(&mut self, tree: &'t Tree, ancestors: &[&'t str]) -> Option<usize> {
        if let Some(word) = tree.tagged_word() {
            let (tag, word) = (self.symbol(&[tree.label()], None), self.words.add(word));
            return self.push(tag, [None; 2], Some(word));
        }
        let history =
            [&ancestors[ancestors.len().saturating_sub(self.training.vertical - 1)..], &[tree.label()]]
                .concat();
        let mut children: Vec<_> =
            tree.children().iter().map(|child| (child.label(), self.add(child, &history))).collect();
        children.reverse();
        let mut built = children[0].1;
        for at in 1..children.len() {
            let siblings =
                children[..=at].iter().rev().take(self.training.horizontal).map(|child| child.0).collect();
            let symbol = self.symbol(&history, (at + 1 < children.len()).then_some(siblings));
            built = self.push(symbol, [children[at].1, built], None);
        }
        if children.len() == 1 {
            let symbol = self.symbol(&history, None);
            built = self.push(symbol, [built, None], None);
        }
        built
    }
}

/// Removes the nodes that make cycles of unary rules, keeping the more frequent rules.
fn break_cycles(trees: &mut [Tree]) {
    fn count<'t>(tree: &'t Tree, pairs: &mut std::collections::BTreeMap<(&'t str, &'t str), usize>) {
        if let [Tree::Node(child, _)] = tree.children() {
            *pairs.entry((tree.label(), child)).or_default() += 1;
        }
        tree.children().iter().for_each(|child| count(child, pairs));
    }
    fn splice(tree: &mut Tree, allows: &mut impl FnMut(&str, &str) -> bool) {
        let Tree::Node(label, children) = tree else { return };
        while let [Tree::Node(child, inner)] = &mut children[..]
            && !allows(label, child)
        {
            *children = std::mem::take(inner);
        }
        children.iter_mut().for_each(|child| splice(child, allows));
    }
    let (mut labels, mut below) = (Words::default(), Vec::<Vec<u32>>::new());
    let mut allows = |parent: &str, child: &str| {
        let (parent, child) = (labels.add(parent), labels.add(child));
        below.resize(labels.len(), Vec::new());
        if below[parent as usize].contains(&child) {
            return true;
        }
        let (mut open, mut reached) = (vec![child], hashbrown::HashSet::new());
        while let Some(label) = open.pop() {
            open.extend(reached.insert(label).then_some(&below[label as usize]).into_iter().flatten());
        }
        (!reached.contains(&parent)).then(|| below[parent as usize].push(child)).is_some()
    };
    let mut pairs = Default::default();
    trees.iter().for_each(|tree| count(tree, &mut pairs));
    let mut pairs: Vec<_> = pairs.into_iter().collect();
    pairs.sort_by_key(|pair| std::cmp::Reverse(pair.1));
    pairs.into_iter().for_each(|((parent, child), _)| _ = allows(parent, child));
    trees.iter_mut().for_each(|tree| splice(tree, &mut allows));
}

/// The grammar of relative frequencies, with the tensor of each rule. Unary parents come before their children.
fn coarse_grammar(labels: &[Option<&str>], words: &Words, corpus: &mut Corpus) -> (Grammar, Vec<u32>) {
    let (mut uses, mut counts) = (vec![0.0; corpus.shapes.len()], Counts::new());
    counts.resize(words.len(), Vec::new());
    for node in corpus.trees.iter().flatten() {
        match node.word {
            Some(word) => add_count(&mut counts[word as usize], node.symbol as u32, 1.0),
            None => uses[node.tensor] += 1.0,
        }
    }
    let mut below = vec![Vec::new(); labels.len()];
    corpus
        .shapes
        .iter()
        .filter(|shape| shape.children[1].is_none())
        .for_each(|shape| below[shape.parent].extend(shape.children[0]));
    let (rank, mut order): (_, Vec<usize>) = (components(&below), (0..labels.len()).collect());
    order.sort_by_key(|&symbol| rank[symbol]);
    let (mut grammar, mut ids) = (Grammar::default(), vec![0; labels.len()]);
    order.into_iter().for_each(|symbol| ids[symbol] = grammar.add_symbol(labels[symbol].map(String::from)));
    for (shape, uses) in corpus.shapes.iter().zip(uses) {
        let items = shape.children.iter().flatten().map(|&child| Item::Symbol(ids[child])).collect();
        grammar.rules.push(Rule::new(ids[shape.parent], items, uses));
    }
    let mut tensors: Vec<u32> = (0..grammar.rules.len() as u32).collect();
    let profiles = corpus.add_profiles(words, &counts);
    let lexicon = Lexicon::smooth(words, &counts, labels.len(), LEAST_TAG_SHARE);
    for ((word, spelling), tags) in (0..).zip(lexicon.spellings.iter()).zip(&lexicon.counts) {
        for &(tag, count) in tags {
            grammar.rules.push(Rule::new(ids[tag as usize], vec![Item::Word(word)], count));
            tensors.push(profiles.of(spelling, tag as usize) as u32);
        }
    }
    (grammar.start, grammar.words) = (ids[0], lexicon.spellings);
    grammar.normalise();
    (grammar, tensors)
}

/// Trains on trees in which every word has a tag, as [`read_treebank`](super::tree::read_treebank) gives them.
pub fn train(mut trees: Vec<Tree>, training: &Training) -> Result<ModelFile> {
    ensure!(!trees.is_empty(), "there are no trees");
    ensure!(training.vertical >= 1, "the vertical order is at least 1");
    ensure!((1..layout::MAX_PASSES as usize).contains(&training.grammars), "there may be 1 to 25 grammars");
    if training.cycles > 0 {
        break_cycles(&mut trees);
    }
    let (ids, labels, shapes, words, corpus, nodes) = Default::default();
    let mut binariser = Binariser { training: *training, ids, labels, shapes, words, corpus, nodes };
    let start = binariser.symbol(&[], None);
    for tree in &trees {
        let root = binariser.add(tree, &[]);
        binariser.push(start, [root, None], None);
        binariser.corpus.trees.push(std::mem::take(&mut binariser.nodes));
    }
    let Binariser { labels, words, mut corpus, .. } = binariser;
    ensure!(labels.len() <= MAX_SYMBOLS, "{} symbols are past the limit of {MAX_SYMBOLS}", labels.len());
    corpus.symbols = labels.len();
    let (grammar, tensors) = coarse_grammar(&labels, &words, &mut corpus);
    let mut packing = grammar.packing(false)?;
    let tokens = trees.iter().flat_map(Tree::tagged_words).map(|(word, _)| word);
    let balance: i64 = tokens
        .map(|word| if word == "-" { 1 } else { -i64::from(word.trim_matches('-').contains('-')) })
        .sum();
    packing.header.own_words = words.len() as u32;
    packing.header.flags |= Header::TRAINED | if balance > 0 { Header::SPLITS_HYPHENS } else { 0 };
    if training.cycles > 0 {
        let bar = progress_bar("splitting and merging", Some((training.cycles * training.grammars) as u64));
        let learn = |index: usize| {
            let (mut latent, mut passes) = (
                Latent::new(&corpus, training.seed.wrapping_mul(100).wrapping_add(index as u64)),
                Vec::new(),
            );
            for cycle in 1..=training.cycles {
                latent.split_and_merge();
                passes.extend(
                    (cycle == training.cycles || (index, cycle) == (0, PRUNING_CYCLE)).then(|| latent.pack()),
                );
                bar.inc(1);
            }
            passes
        };
        let passes: Vec<_> = (0..training.grammars).into_par_iter().flat_map_iter(learn).collect();
        (0..).zip(&passes).for_each(|(index, rows)| {
            packing.packer.add_bytes(COMPONENT, layout::pass(index), grouped(rows))
        });
        (packing.header.passes, packing.header.pruning_passes) =
            (passes.len() as u32, (passes.len() - training.grammars) as u32);
        let tensors: Vec<u32> =
            packing.origins.iter().map(|origin| origin.map_or(0, |rule| tensors[rule])).collect();
        packing.packer.add(COMPONENT, layout::TENSORS, &tensors[..]);
    }
    packing.finish()
}
