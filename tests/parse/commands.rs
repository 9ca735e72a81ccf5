//! Importing and parsing, through the command line and C.

use serde_json::json;

use crate::support::{Scratch, c, data, run};
use crate::{example, imported, parsed};

#[test]
fn the_wumpus_is_dead_with_probability_0_27() {
    let scratch = imported(&example("wumpus.pcfg"));
    for options in ["--scoring f32", "--scoring fixed"] {
        let found = &parsed(&scratch, options, "the wumpus is dead\n")[0];
        assert_eq!(found["text"], "(S (NP (Art the) (Noun wumpus)) (VP (Verb is) (Adj dead)))");
        assert!((found["score"].as_f64().unwrap().exp() - 0.27).abs() < 1e-5);
    }
    let both = scratch.dunnock("grammar parse m.dnk --nbest 5", &[], "a pit smells a pit in a pit\n").ok();
    assert_eq!(both.split('\t').count(), 2);
}

#[test]
fn the_c_api_and_example_work() {
    let scratch = imported(&example("wumpus.pcfg"));
    run(c::program(&scratch, "tests/c/parse.c")().arg("m.dnk"), "").ok();
    let scratch = imported(&example("loves.fcfg"));
    let output =
        run(c::program(&scratch, "examples/parse.c")().arg("m.dnk"), "John loves Mary\nJohn loves Sue\n")
            .ok();
    assert!(output.contains("means loves(john,mary)") && output.contains("unknown word: Sue"), "{output}");
}

#[test]
fn no_parse_is_an_empty_line_with_the_reason() {
    let scratch = imported(&example("wumpus.pcfg"));
    let outcome = scratch.dunnock("grammar parse m.dnk", &[], "the pit glows in a pit\n\n");
    assert!(
        outcome
            .stderr
            .contains(":1: no parse; unknown words: glows; pieces: (NP the pit) glows (PP in a pit)")
    );
    assert_eq!(outcome.ok(), "\n\n");
    assert_eq!(
        parsed(&scratch, "--tokenized", "The wumpus is dead.\n")[0]["unknown"],
        json!(["The", "dead."])
    );
}

#[test]
fn a_long_sentence_is_refused_and_keeps_its_line() {
    let scratch = imported("S -> 'a' | S S");
    let outcome = scratch.dunnock("grammar parse m.dnk", &[], &format!("{}\na\n", "a ".repeat(100_000)));
    assert_eq!(outcome.stdout, "\n(S a)\n");
    outcome.fails_with("standard input:1: the sentence is past the limit of 250 words");
}

#[test]
fn text_stays_text() {
    let scratch = imported("S -> '(' '<s>' 'a)b' 'Élan'");
    assert_eq!(parsed(&scratch, "", "( <s> a)b élan")[0]["text"], "(S -LRB- <s> a-RRB-b élan)");
    let svg = scratch.dunnock("grammar parse m.dnk --svg", &[], "( <s> a)b élan").ok();
    assert!(
        svg.starts_with("<svg ") && svg.contains(">&#60;s&#62;</text>") && svg.matches("<path").count() == 4
    );
}

#[test]
fn words_are_found_as_people_type_them() {
    let grammar = "S -> \"don't\" 'stop' # or\n | 'what' \"'s\" 'up?'\n | 'l’été' | '我' '喜欢' 'tea' | '喜'";
    let scratch = imported(grammar);
    for (typed, tree) in [
        ("“Don’t stop…”", "(S Don’t stop)"),
        ("What’s up", "(S What ’s up)"),
        ("¿L'e\u{301}te\u{301}?", "(S L'été)"),
        ("我喜欢tea。", "(S 我 喜欢 tea)"),
        (&format!("{}don't stop", "!".repeat(7000)), "(S don't stop)"),
    ] {
        assert_eq!(parsed(&scratch, "", typed)[0]["text"], tree);
    }
}

#[test]
fn free_cycles_have_a_shortest_tree_and_endless_others() {
    let found =
        &parsed(&imported("S -> A | S E\nA -> S | 'a'\nE ->"), "--count --probability --nbest 3", "a")[0];
    assert_eq!((&found["text"], &found["score"]), (&json!("(S (A a))"), &json!(0.0)));
    assert_eq!((&found["parses"], &found["log_probability"]), (&json!(u64::MAX), &json!("infinite")));
    assert_eq!(found["nbest"].as_array().unwrap().len(), 3);
}

#[test]
fn grammar_errors_name_their_line() {
    let scratch = Scratch::new();
    for (line, message) in [
        ("A 'a'", "g:2: expected `->`"),
        ("A -> 'a", "g:2: a quote is not closed"),
        ("A -> 'a' [-1]", "g:2: expected a number that is not negative"),
        ("A -> B -> 'a'", "g:2: expected a symbol or a word"),
        ("A[N=1 -> 'a'", "g:2: expected `,` or `]`"),
        ("A[SEM=<f(x>] -> 'a'", "g:2: in <f(x>: expected `)`"),
        ("A -> 'a' | A [2]", "line 2: a cycle of rules"),
        ("A -> B", "line 2: the symbol B is undefined"),
        ("A[N=[M=?n]] -> A[N=?n] 'a' | 'a'", "g:2: features grow without bound"),
    ] {
        scratch.write("g", format!("S -> A\n{line}\n"));
        scratch.dunnock("grammar import g -o m.dnk", &[], "").fails_with(message);
        assert!(!scratch.path("m.dnk").exists());
    }
    scratch.write("g", "S -> 'a' | B\nC -> 'c'\n");
    let warnings = scratch.dunnock("grammar import g -o m.dnk", &[], "").stderr;
    assert!(
        warnings.contains("g:1: the symbol B is undefined")
            && warnings.contains("g:2: the symbol C is unreachable")
    );
}

#[test]
fn brackets_follow_evalb() {
    let scratch = Scratch::new();
    let tree = "( (S (NP-SBJ (D a) (N b))\n  (VP (V c) (PRT (R d)) (NP (-NONE- *))) (. .)))\n";
    scratch.write("gold", tree.repeat(2));
    scratch.write("test", "(TOP (S (D a) (X (N b) (V c)) (ADVP (R d) (. .))))\n\n");
    let report = scratch.dunnock("eval brackets gold test", &[], "").ok();
    assert!(report.contains("precision 66.67, recall 25.00") && report.contains("1 unparsed"), "{report}");
    scratch.write("test", "(S (D a))\n\n");
    scratch.dunnock("eval brackets gold test", &[], "").fails_with("test:1: the tree has 1 words");
}

#[test]
fn a_treebank_grammar_is_parsed_exactly() {
    let (Some(gum), scratch) = (data("parsing/gum-pcfg"), Scratch::new()) else { return };
    let read = |name| std::fs::read_to_string(gum.join(name)).unwrap();
    let (input, best) = (read("test.input.txt"), read("test.viterbi.tsv"));
    let (rules, lexicon, pcfg) = (gum.join("gum.gram"), gum.join("gum.lex"), gum.join("gum.pcfg"));
    for (command, paths, scoring) in
        [("{} --lexicon {}", [&*rules, &*lexicon], "fixed"), ("{}", [&*pcfg, &*pcfg], "f32")]
    {
        scratch.dunnock(&format!("grammar import {command} -o m.dnk"), &paths, "").ok();
        let found = parsed(&scratch, &format!("--tokenized --scoring {scoring}"), &input);
        assert_eq!(found.len(), 1363);
        for (found, line) in found.iter().zip(best.lines()) {
            let expected: f64 = line.split('\t').next().unwrap().parse().unwrap();
            assert!((found["score"].as_f64().unwrap() - expected).abs() < 1e-3, "{line}");
        }
    }
    scratch.write(
        "trees",
        scratch.dunnock("grammar parse m.dnk --tokenized --workspace 512KiB", &[], &input).ok(),
    );
    assert!(crate::training::f1(&scratch, &gum.join("test.gold.ptb"), " --debinarize") > 74.82 - 0.3);
}

#[test]
fn a_long_sentence_of_unknown_words_has_no_parse() {
    let scratch = imported("S -> 'a' 'b'");
    assert_eq!(parsed(&scratch, "--workspace 4MB", &"x ".repeat(40))[0]["text"], "");
}
