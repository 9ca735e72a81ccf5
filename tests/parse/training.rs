//! Learning from trees and from text.

use std::path::Path;

use dunnock::io::ModelFile;
use dunnock::parse::tree::read_treebank;
use dunnock::parse::{Training, train};
use serde_json::json;

use crate::parsed;
use crate::support::{Scratch, data};

/// Only subcategories can tell that "with" goes with the verb and "of" with the noun.
const TREES: &str = "( (S (NP-SBJ (PRP she))
     (VP (VBZ sees) (NP (DT the) (NNS dogs)) (PP (IN with) (NP (NNS cats))))
     (. .)))
(ROOT (S (NP (PRP she)) (VP (VBZ does) (RB n't) (NP (-NONE- *T*-1)) (NP (NP (DT the) (NNS dogs)) (PP (IN of) (NP (NNS cats))))) (. .)))
(ROOT (S (NP (NP (PRP she))) (VP (VBZ sees) (NP (NP (DT the) (NNS dogs)) (PP (IN of) (NP (NNS cats))))) (. .)))
";

pub fn small_model() -> ModelFile {
    let trees = read_treebank(&Scratch::new().write("trees", TREES.repeat(5))).unwrap();
    train(trees, &Training { cycles: 3, grammars: 2, ..Training::default() }).unwrap()
}

pub fn f1(scratch: &Scratch, reference: &Path, options: &str) -> f64 {
    let report = scratch.dunnock(&format!("eval brackets {{}} trees --json{options}"), &[reference], "").ok();
    serde_json::from_str::<serde_json::Value>(&report).unwrap()["f1"].as_f64().unwrap()
}

#[test]
fn subcategories_learn_attachment() {
    let scratch = Scratch::new();
    scratch.write("trees", TREES.repeat(20));
    scratch.dunnock("grammar train trees -o m.dnk --threads 2", &[], "").ok();
    scratch.dunnock("grammar train trees -o again.dnk --threads 1 --simd baseline", &[], "").ok();
    assert!(scratch.read("m.dnk") == scratch.read("again.dnk"));
    let input = "she sees the dogs with cats.\nshe sees the dogs of cats.\nshe doesn’t the dogs.\nshe sees the wumpuses.";
    for options in ["--probability", "--scoring fixed --nbest 2", "--exhaustive"] {
        let found = parsed(&scratch, options, input);
        assert!(found[0]["text"].as_str().unwrap().contains("(VBZ sees) (NP (DT the) (NNS dogs)) (PP"));
        assert!(found[1]["text"].as_str().unwrap().contains("(NP (NP (DT the) (NNS dogs)) (PP"));
        assert!(found[3]["text"].as_str().unwrap().contains(" wumpuses)"));
        assert_eq!(found[2]["words"], json!(["she", "does", "n’t", "the", "dogs", "."]));
    }
    assert_eq!(
        parsed(&scratch, "--scoring fixed", input),
        parsed(&scratch, "--scoring fixed --simd baseline", input)
    );
}

#[test]
fn a_trained_grammar_has_a_tree_for_any_words() {
    let scratch = Scratch::new();
    scratch.write("trees", TREES.repeat(20));
    for cycles in [0, 1] {
        scratch.dunnock(&format!("grammar train trees -o m.dnk --cycles {cycles}"), &[], "").ok();
        let found = parsed(&scratch, "--nbest 3 --probability", "...\n\nshe sees the dogs of cats.");
        assert_eq!(
            (&found[0]["text"], &found[0]["flat"]),
            (&json!("(ROOT (. .) (. .) (. .))"), &json!(true))
        );
        assert_eq!(found[0]["nbest"].as_array().unwrap().len(), 1);
        assert!(
            found[0]["log_probability"].is_null() && found[1]["text"] == "" && found[2]["flat"].is_null()
        );
    }
}

#[test]
fn markovised_trees_come_back_whole() {
    let scratch = Scratch::new();
    let tree = "(S (NP (NP (A a) (B b) (C c) (D d))) (V v))\n";
    scratch.write("trees", tree.repeat(30));
    scratch.dunnock("grammar train trees -o m.dnk --cycles 0 --vertical 2 --horizontal 2", &[], "").ok();
    assert_eq!(scratch.dunnock("grammar parse m.dnk", &[], "a b c d v").ok(), tree);
    for (trees, message) in [
        ("(S (A a))\n(S (A a)\n", "trees:2: the tree that starts here"),
        ("(S (A a)))", "trees:1: `)` closes"),
        ("", "no trees"),
    ] {
        scratch.write("trees", trees);
        scratch.dunnock("grammar train trees -o bad.dnk", &[], "").fails_with(message);
    }
}

#[test]
fn inside_outside_finds_the_likeliest_weights() {
    let scratch = Scratch::new();
    // "a" is ambiguous, but only B explains "b", and nothing needs A.
    scratch.write("g", "S -> A | B E\nA -> 'a' | 'c'\nB -> 'a' | 'b'\nE -> | 'e'");
    scratch.write("text", "a\nb\nb e\nb\nzzz\n");
    let outcome =
        scratch.dunnock("grammar train text --init g -o m.dnk --save-grammar out --iterations 200", &[], "");
    assert!(outcome.stderr.contains("4 of 5 sentences parse"), "{}", outcome.stderr);
    scratch.dunnock("grammar import out -o m.dnk", &[], "").ok();
    for (found, expected) in parsed(&scratch, "--probability", "a\nb\nb e").iter().zip([0.25, 0.5, 0.25]) {
        assert!((found["log_probability"].as_f64().unwrap().exp() - expected).abs() < 0.01, "{found}");
    }
}

#[test]
fn one_small_latent_grammar_is_already_accurate() {
    let (Some(gum), scratch) = (data("parsing/gum"), Scratch::new()) else { return };
    scratch
        .dunnock("grammar train {} -o m.dnk --cycles 3 --grammars 1", &[&gum.join("train.ptb.gz")], "")
        .ok();
    let trees = &read_treebank(&gum.join("dev.ptb.gz")).unwrap()[..400];
    let gold = scratch.write("gold", trees.iter().map(|tree| format!("{tree}\n")).collect::<String>());
    let words = trees
        .iter()
        .flat_map(|tree| tree.tagged_words().into_iter().flat_map(|(word, _)| [word, " "]).chain(["\n"]));
    let words: String = words.collect();
    let [float, fixed] = ["f32", "fixed"].map(|scoring| {
        scratch.dunnock(&format!("grammar parse m.dnk --tokenized --scoring {scoring}"), &[], &words).ok()
    });
    assert!(float.lines().zip(fixed.lines()).filter(|pair| pair.0 == pair.1).count() >= 398);
    scratch.write("trees", float);
    assert!(f1(&scratch, &gold, "") > 79.0);
}
