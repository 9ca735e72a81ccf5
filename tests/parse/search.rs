//! The searches of the core, against an enumerator of all trees.

use dunnock::parse::{Grammar, Item, Rule, nltk};
use dunnock_core::parse::{self, Config, ParseScore, Parser, Search};
use dunnock_core::{Error, Fixed, Model};
use proptest::prelude::*;

use crate::support::{allocations, at_every_level, seeded, with_damage};

/// Long, empty and unary rules with words inside, over four symbols and two words.
fn random_grammar(seed: u64) -> Grammar {
    let (mut random, mut grammar) = (fastrand::Rng::with_seed(seed), Grammar::default());
    let symbols = ["S", "A", "B", "C"].map(|name| grammar.symbol(name));
    let words = ["x", "y"].map(|word| grammar.words.add(word));
    for at in 0..random.usize(6..12) {
        let length = *random.choice(&[0, 1, 1, 1, 2, 2, 2, 2, 3, 4]).unwrap();
        let item = |_| {
            if random.u8(..5) < 2 {
                Item::Word(words[random.usize(..2)])
            } else {
                Item::Symbol(symbols[random.usize(..4)])
            }
        };
        let items: Vec<Item> = (0..length).map(item).collect();
        if grammar.rules.iter().all(|rule| (rule.parent, &rule.items) != (symbols[at % 4], &items)) {
            grammar.rules.push(Rule::new(symbols[at % 4], items, 0.02 + 0.28 * random.f64()));
        }
    }
    grammar
}

/// Every way for `items` to yield `words` with a weight above `floor`, which ends cycles.
fn enumerate(grammar: &Grammar, items: &[Item], words: &[&str], floor: f64) -> Vec<(f64, String)> {
    let needed = items.iter().filter(|item| matches!(item, Item::Word(_))).count();
    let Some((&first, rest)) = items.split_first().filter(|_| floor < 1.0 && needed <= words.len()) else {
        return if items.is_empty() && words.is_empty() && floor < 1.0 {
            vec![(1.0, String::new())]
        } else {
            Vec::new()
        };
    };
    let mut found = Vec::new();
    for split in if rest.is_empty() { words.len() } else { 0 }..=words.len() {
        let heads = match first {
            Item::Word(word) if words[..split] == [grammar.words.word(word)] => {
                vec![(1.0, format!(" {}", words[0]))]
            }
            Item::Word(_) => Vec::new(),
            Item::Symbol(symbol) => {
                let label = grammar.symbols[symbol as usize].label.as_ref().unwrap();
                let trees = |rule: &Rule| {
                    let below = enumerate(grammar, &rule.items, &words[..split], floor / rule.weight);
                    below
                        .iter()
                        .map(|(weight, text)| (weight * rule.weight, format!(" ({label}{text})")))
                        .collect::<Vec<_>>()
                };
                grammar.rules.iter().filter(|rule| rule.parent == symbol).flat_map(trees).collect()
            }
        };
        for (weight, text) in heads {
            let tails = enumerate(grammar, rest, &words[split..], floor / weight);
            found.extend(tails.iter().map(|tail| (weight * tail.0, format!("{text}{}", tail.1))));
        }
    }
    found
}

/// Up to `config.trees` trees, the sentence's probability, and the count.
fn results<S: ParseScore>(
    grammar: &parse::Grammar,
    config: &Config,
    text: &str,
) -> (Vec<(f64, String)>, f64, u64) {
    let mut memory = Box::new_uninit_slice(Parser::<S>::size(grammar, config).unwrap());
    let mut parser = Parser::<S>::new(grammar, config, &mut memory).unwrap();
    let mut trees = Vec::new();
    assert_eq!(allocations::during(|| _ = parser.parse(text).unwrap()), 0);
    parser.read(text).unwrap();
    while let Some(score) = parser.next_tree().unwrap() {
        trees.push((score.to_f64(), String::new()));
        parser.write_tree(&mut trees.last_mut().unwrap().1).unwrap();
    }
    let sum = parser.probability().unwrap().map_or(0.0, |sum| f64::from(sum.to_f32()).exp());
    (trees, sum, parser.count().unwrap())
}

const FLOOR: f64 = 2e-6;

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn random_grammars_match_the_enumerator(seed: u64) {
        let source = random_grammar(seed);
        let file = source.pack().unwrap();
        let grammar = parse::Grammar::new(&file.model()).unwrap();
        let config = Config { max_words: 4, trees: 12, counting: true, ..Config::default() };
        for text in ["", "x", "y x", "x x", "x y y", "y x x y"] {
            let mut expected = enumerate(&source, &[Item::Symbol(0)], &text.split_whitespace().collect::<Vec<_>>(), FLOOR);
            expected.sort_by(|a, b| b.0.total_cmp(&a.0));
            let pruned = results::<f32>(&grammar, &Config { search: Search::Pruned, beam: Fixed(1000), ..config }, text);
            for (trees, sum, count) in [results::<f32>(&grammar, &config, text), results::<Fixed>(&grammar, &config, text)] {
                prop_assert_eq!(trees.len() as u64, count.min(12));
                prop_assert_eq!(pruned.0.is_empty(), trees.is_empty());
                prop_assert!(count >= expected.len() as u64);
                for (rank, (score, tree)) in trees.iter().enumerate() {
                    prop_assert!(trees[..rank].iter().all(|other| other.1 != *tree), "{tree} twice");
                    let Some(wanted) = expected.get(rank) else { prop_assert!(*score < FLOOR.ln() + 1e-3); continue };
                    prop_assert!((score - wanted.0.ln()).abs() < 1e-3, "{tree} against {wanted:?}");
                    prop_assert!(expected.iter().any(|other| other.1[1..] == *tree && (other.0.ln() - score).abs() < 1e-3), "{tree}");
                }
                let listed: f64 = expected.iter().map(|tree| tree.0).sum();
                let unlisted = (count - expected.len() as u64).min(300) as f64 * FLOOR;
                prop_assert!(sum > 0.999 * listed - 1e-12 && sum <= 1.001 * listed + unlisted, "{sum} against {listed}");
            }
        }
    }
}

#[test]
fn long_sentences_have_catalan_many_trees_and_one_fixed_point_result() {
    let file = nltk::parse("g", "S -> S S [0.4] | 'a' [0.6]").unwrap().grammar.pack().unwrap();
    let (grammar, text) = (parse::Grammar::new(&file.model()).unwrap(), "a ".repeat(36));
    let config = Config { trees: 5, counting: true, ..Config::default() };
    let catalan = (1..=35u128).fold(1, |number, n| number * (4 * n - 2) / (n + 1)) as u64;
    let (tree, mut fixed) = (35.0 * 0.4f64.ln() + 36.0 * 0.6f64.ln(), Vec::new());
    at_every_level(|_| {
        fixed.push(results::<Fixed>(&grammar, &config, &text));
        for (trees, sum, count) in [results::<f32>(&grammar, &config, &text), fixed[0].clone()] {
            assert_eq!(count, catalan);
            assert!(
                (trees[4].0 - tree).abs() < 1e-3 && (sum.ln() - tree - (catalan as f64).ln()).abs() < 5e-3
            );
        }
    });
    assert!(fixed.iter().all(|result| *result == fixed[0]));
}

fn exercise<S: ParseScore>(bytes: &[u8], text: &str, search: Search) -> Result<(), Error> {
    let grammar = parse::Grammar::new(&Model::open_unverified(bytes)?)?;
    let config = Config {
        max_words: 8,
        trees: 3,
        chart_bytes: 40_000,
        meaning_tokens: 128,
        search,
        ..Config::default()
    };
    let mut memory = Box::new_uninit_slice(Parser::<S>::size(&grammar, &config)?);
    let (mut parser, mut output) = (Parser::<S>::new(&grammar, &config, &mut memory)?, String::new());
    parser.read(text)?;
    while let Ok(Some(_)) = parser.next_tree() {
        _ = (parser.write_tree(&mut output), parser.write_meaning(&mut output));
    }
    _ = (parser.probability(), parser.count(), parser.pieces(), parser.write_tree(&mut output));
    Ok(())
}

#[test]
fn damaged_models_never_panic() {
    let pack = |text: &str| nltk::parse("g", text).unwrap().grammar.pack().unwrap();
    for (file, text) in [
        (pack("S -> S S [0.3] | A 'b' S [0.2] | A [0.2]\nA -> S [0.1] | 'a' [0.5] | [0.1]"), "a b a a"),
        (pack(&crate::example("loves.fcfg")), "John loves Mary."),
        (pack(&crate::example("arithmetic.fcfg")), "2*(3+4)"),
        (crate::training::small_model(), "she sees the dogs ."),
    ] {
        with_damage(file.bytes(), 2500, |bytes| {
            for search in [Search::Exhaustive, Search::Pruned] {
                _ = (exercise::<f32>(bytes, text, search), exercise::<Fixed>(bytes, text, search));
            }
        });
    }
}
