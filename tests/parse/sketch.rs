//! The quick first pass of an exact search, against the whole chart.

use dunnock::io::ModelFile;
use dunnock::parse::{Grammar, Item, Rule, nltk};
use dunnock_core::parse::{self, Config, ParseScore, Parser, Sketch};
use dunnock_core::{Error, Fixed, Model};
use fastrand::Rng;

use crate::support::{Scratch, allocations, at_every_level, root, with_damage};

const WORDS: usize = 40;

/// A grammar like a treebank's, in which some symbols are far commoner than others. It has long, unary and empty
/// rules too.
fn large_grammar(random: &mut Rng, weight: impl Fn(&mut Rng) -> f64, word_weight: f64) -> Grammar {
    let mut grammar = Grammar::default();
    let mut named =
        |prefix: &str| (0..30).map(|at| grammar.symbol(&format!("{prefix}{at}"))).collect::<Vec<_>>();
    let (phrases, tags) = (named("P"), named("T"));
    let pick =
        |random: &mut Rng, symbols: &[u32]| symbols[(random.f64().powi(2) * symbols.len() as f64) as usize];
    let mut rules = std::collections::BTreeSet::new();
    for at in 0..1800 {
        let length = match at {
            0 => 2 * random.usize(..2),
            1..20 => 1,
            _ => 2 + usize::from(random.u8(..4) == 0),
        };
        let child = |_| {
            let symbols = if random.bool() { &phrases } else { &tags };
            pick(random, symbols)
        };
        let children: Vec<u32> = (0..length).map(child).collect();
        rules.insert((phrases[random.usize(..phrases.len())], children));
    }
    for (parent, children) in rules {
        grammar.rules.push(Rule::new(
            parent,
            children.into_iter().map(Item::Symbol).collect(),
            weight(random),
        ));
    }
    for at in 0..WORDS {
        let word = grammar.words.add(&format!("w{at}"));
        for parent in
            [tags[at % tags.len()], phrases[at % phrases.len()]].into_iter().take(1 + usize::from(at < 5))
        {
            grammar.rules.push(Rule::new(
                parent,
                vec![Item::Word(word)],
                word_weight * (0.001 + 3.0 * random.f64()),
            ));
        }
    }
    grammar
}

fn sentence(random: &mut Rng, words: usize) -> String {
    (0..words).map(|_| format!("w{} ", random.usize(..WORDS))).collect()
}

/// The result of a second parse, since a parser learns from its first whether to sketch.
fn best<S: ParseScore>(
    grammar: &parse::Grammar,
    config: &Config,
    text: &str,
) -> Result<(String, Sketch), Error> {
    let mut memory = Box::new_uninit_slice(Parser::<S>::size(grammar, config)?);
    let (mut parser, mut score) = (Parser::<S>::new(grammar, config, &mut memory)?, Ok(None));
    parser.parse(text)?;
    assert_eq!(allocations::during(|| score = parser.parse(text)), 0);
    let mut found = format!("{:?} ", score?.map(|score| score.0));
    parser.write_tree(&mut found).map(|()| (found, parser.sketch()))
}

/// Checks that a sketch changes no bit of the result, and says what became of it if there is a tree.
fn compare<S: ParseScore>(grammar: &parse::Grammar, text: &str, chart_bytes: usize) -> Option<Sketch> {
    let config = Config { chart_bytes, max_words: text.split(' ').count(), ..Config::default() };
    let whole = best::<S>(grammar, &Config { trees: 2, ..config }, text).unwrap();
    let quick = best::<S>(grammar, &config, text).unwrap();
    assert_eq!((&quick.0, whole.1), (&whole.0, Sketch::Unused), "{text}");
    quick.0.starts_with("Some").then_some(quick.1)
}

/// The share of the best trees that were found through a sketch.
fn sketched(weight: fn(&mut Rng) -> f64, word_weight: f64) -> f64 {
    let mut outcomes = Vec::new();
    for mut random in (0..12).map(Rng::with_seed) {
        let file = large_grammar(&mut random, weight, word_weight).pack().unwrap();
        let grammar = parse::Grammar::new(&file.model()).unwrap();
        for text in [7, 16, 17, 37].map(|words| sentence(&mut random, words)) {
            outcomes.extend([compare::<f32>(&grammar, &text, 0), compare::<Fixed>(&grammar, &text, 0)]);
        }
    }
    outcomes.retain(Option::is_some);
    assert!(outcomes.len() > 40);
    outcomes.iter().filter(|&&outcome| outcome == Some(Sketch::Used)).count() as f64 / outcomes.len() as f64
}

fn usual(random: &mut Rng) -> f64 {
    0.001 + 0.1 * random.f64()
}

#[test]
fn the_best_tree_is_that_of_the_whole_chart() {
    at_every_level(|_| assert!(sketched(usual, 1.0) > 0.7));
}

#[test]
fn ties_and_gaps_smaller_than_the_rounding_come_out_the_same() {
    // Rare words take the scores to where an `f32` rounds its sums.
    for word_weight in [1.0, 1e-15] {
        assert!(sketched(|random| 0.5f64.powi(random.i32(3..9)), word_weight) > 0.7);
        assert!(
            sketched(|random| 0.5f64.powi(random.i32(3..9)) * (1.0 - 0.002 * random.f64()), word_weight)
                > 0.7
        );
    }
}

#[test]
fn what_a_sketch_cannot_tell_is_left_to_the_whole_chart() {
    let out_of_range = |random: &mut Rng| 1e-6 * (0.1 + random.f64());
    let above_one = |random: &mut Rng| if random.u16(..200) == 0 { 1.1 } else { 0.01 * (0.1 + random.f64()) };
    assert!(sketched(out_of_range, 1.0) < 0.1);
    assert!(sketched(above_one, 1.0) < 0.1);
    assert_eq!(sketched(usual, 1e-40), 0.0);
}

/// What becomes of a sketch of eight dogs, with some rules for them and many that none of them may use.
fn dogs(rules: &str, lead: &str) -> Option<Sketch> {
    let pairs =
        |parent| (0..144).map(move |pair| format!("Z{parent} -> Z{} Z{} [0.001]\n", pair / 12, pair % 12));
    let words = (0..12).map(|parent| format!("Z{parent} -> '{lead}' [0.001]\n"));
    let text =
        format!("{rules}\nS -> Z0 [1e-9]\n") + &(0..12).flat_map(pairs).chain(words).collect::<String>();
    let file = nltk::parse("g", &text).unwrap().grammar.pack().unwrap();
    compare::<Fixed>(&parse::Grammar::new(&file.model()).unwrap(), &"dog ".repeat(8), 0)
}

#[test]
fn a_weight_above_one_can_make_up_for_an_empty_child() {
    let rules = "S -> A S [0.5] | A [0.4]\nA -> Opt N [2.0]\nOpt -> 'very' [0.9] | [0.1]\nN -> 'dog' [1.0]";
    assert_eq!(dogs(rules, "dog"), Some(Sketch::Used));
}

#[test]
fn sparse_charts_are_not_sketched_and_nor_are_too_many_ties() {
    assert_eq!(dogs("S -> 'dog' S [0.5] | 'dog' [0.5]", "cat"), Some(Sketch::Unused));
    assert_eq!(dogs("S -> Z1 [0.5]", "dog"), Some(Sketch::Wasted));
}

#[test]
fn the_conformance_cases_include_a_sketch() {
    let file = ModelFile::open(root().join("tests/conformance/models/dense.dnk")).unwrap();
    let grammar = parse::Grammar::new(&file.model()).unwrap();
    assert_eq!(compare::<Fixed>(&grammar, "John is the wumpus them is dead", 0), Some(Sketch::Used));
}

#[test]
fn a_chart_of_any_size_gives_the_same_tree() {
    let mut random = Rng::with_seed(1);
    let file = large_grammar(&mut random, usual, 1.0).pack().unwrap();
    let (grammar, scratch) = (parse::Grammar::new(&file.model()).unwrap(), Scratch::new());
    let outcomes =
        (1..8).map(|step| compare::<f32>(&grammar, "w1 w2 w3 w4 w5 w6 w7", 100_000 + 60_000 * step));
    let outcomes: Vec<Sketch> = outcomes.flatten().collect();
    assert_eq!((outcomes[0], outcomes[6]), (Sketch::Cramped, Sketch::Used));

    scratch.write("m.dnk", file.bytes());
    let text = [8, 45, 45, 45, 45, 9].map(|words| sentence(&mut random, words)).join("\n");
    let lists = scratch.dunnock("grammar parse m.dnk --nbest 2", &[], &text).ok();
    let firsts: String =
        lists.lines().map(|list| format!("{}\n", list.split('\t').next().unwrap())).collect();
    assert_eq!(scratch.dunnock("grammar parse m.dnk", &[], &text).ok(), firsts);
}

#[test]
fn damaged_models_never_panic() {
    let mut random = Rng::with_seed(2);
    let file = large_grammar(&mut random, usual, 1.0).pack().unwrap();
    let (config, mut used) = (Config { chart_bytes: 1 << 20, ..Config::default() }, 0);
    with_damage(file.bytes(), 1000, |bytes| {
        if let Ok(grammar) = Model::open_unverified(bytes).and_then(|model| parse::Grammar::new(&model)) {
            let found = best::<Fixed>(&grammar, &config, "w1 w2 w3 w4 w5 w6 w7 w8");
            used += usize::from(found.is_ok_and(|found| found.1 == Sketch::Used));
        }
    });
    assert!(used > 100);
}
