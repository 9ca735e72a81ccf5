//! Features and semantics.

use crate::support::{Scratch, data};
use crate::{example, imported, parsed};

fn meanings(grammar: &str, input: &str) -> Vec<String> {
    parsed(&imported(grammar), "", input)
        .iter()
        .map(|found| found["meaning"].as_str().unwrap_or("-").into())
        .collect()
}

#[test]
fn the_examples_mean_what_they_say() {
    let input = "John loves Mary\nThey love them.\nthem love John\nthey loves John\n";
    assert_eq!(meanings(&example("loves.fcfg"), input), ["loves(john,mary)", "loves(they,they)", "-", "-"]);
    assert_eq!(
        meanings(&example("arithmetic.fcfg"), "3 + (4 / 2)\n12*3-100\n7/2\n1/0\n"),
        ["5", "-64", "$div(7,2)", "$div(1,0)"]
    );
    let queries =
        meanings(&example("rivers.fcfg"), "Which rivers are in New Zealand?\nhow many lakes are there\n");
    assert_eq!(
        queries,
        [r#"(SELECT, name, FROM, rivers, WHERE, country, =, "NZ")"#, "(SELECT, count(*), FROM, lakes)"]
    );
}

#[test]
fn terms_reduce_and_print_as_in_nltk() {
    for (term, expected) in [
        (r"(\x y.f(x,y))(y)", r"\z1.f(y,z1)"),
        (r"(\P.P(P(a)))(\x.g(x,x))", "g(g(a,a),g(a,a))"),
        (r"a & b & (c | d | e) -> -f(x)", "((a & b & (c | d | e)) -> -f(x))"),
        (r"exists x.exists y.(x != y)", "exists x y.-(x = y)"),
        (r"(\x.a)((\P.P(P))(\P.P(P)))", "a"),
        (r"all x.p(x) & q(x)", "(all x.p(x) & q(x))"),
    ] {
        assert_eq!(meanings(&format!("S[SEM=<{term}>] -> 'a'"), "a"), [expected]);
    }
}

#[test]
fn an_endless_reduction_is_refused() {
    for term in [r"\P.P(P)", r"\P.P(P,P)"] {
        let scratch = imported(&format!("S[SEM=<?a(?a)>] -> A[SEM=?a]\nA[SEM=<{term}>] -> 'a'"));
        scratch.dunnock("grammar parse m.dnk --json", &[], "a").fails_with("never stops reducing");
    }
}

#[test]
fn nested_features_unify_and_a_tested_meaning_still_counts() {
    let grammar = "S[SEM=?s] -> D[AGR=?a] N[AGR=?a, SEM=?s] V[AGR=?a, SEM=?s]
        D[AGR=[NUM=sg]] -> 'a'
        N[AGR=[PER=3], SEM=fish] -> 'fish'
        V[AGR=(1)[NUM=sg, PER=3], SUBJ->(1), SEM=fish] -> 'swims'
        V[AGR=[NUM=pl], SEM=fish] -> 'swim'
        V[SEM=bird] -> 'flies'";
    assert_eq!(meanings(grammar, "a fish swims\na fish swim\na fish flies"), ["fish", "-", "-"]);
}

#[test]
fn thousands_of_head_words_do_not_multiply() {
    let words =
        |tag: &str| (0..2000).map(|n| format!("{tag}[HEAD={tag}{n}] -> '{tag}{n}'\n")).collect::<String>();
    let scratch = imported(
        &format!("S[HEAD=?h] -> N V[HEAD=?h] N\n{}{}", words("N"), words("V"))
            .replace("S[HEAD=?h] ->", "% start S\nS[HEAD=?h] ->"),
    );
    assert!(
        parsed(&scratch, "", "N1 V77 N1999")[0]["text"]
            .as_str()
            .unwrap()
            .starts_with("(S[HEAD=V77] (N[HEAD=N1] N1)")
    );
}

/// Numbers the variables in the order in which they appear.
fn canonical(meaning: &str) -> String {
    let mut seen = Vec::new();
    let rename = |piece: &str| {
        let name = piece.trim_end_matches(|letter: char| !letter.is_alphanumeric());
        if !matches!(name.trim_end_matches(char::is_numeric), "x" | "y" | "z") {
            return piece.to_owned();
        }
        seen.push(name.to_owned());
        format!("v{}{}", seen.iter().position(|other| other == name).unwrap(), &piece[name.len()..])
    };
    meaning.split_inclusive(|letter: char| !letter.is_alphanumeric()).map(rename).collect()
}

#[test]
fn nltk_grammars_give_nltk_answers() {
    let (Some(folder), scratch) = (data("formats/nltk"), Scratch::new()) else { return };
    for name in ["basque1.pcfg", "spanish1.cfg"] {
        scratch.dunnock("grammar import {} -o m.dnk", &[&folder.join(name)], "").ok();
    }
    for row in std::fs::read_to_string(folder.join("expected.tsv")).unwrap().lines() {
        let fields: Vec<&str> = row.split('\t').collect();
        scratch.dunnock("grammar import {} -o m.dnk", &[&folder.join(fields[0])], "").ok();
        let found = &parsed(&scratch, "--count", fields[1])[0];
        assert_eq!(found["parses"].to_string(), fields[2], "{row}");
        assert_eq!(found["meaning"].as_str().map(canonical), fields.get(3).copied().map(canonical), "{row}");
    }
}

#[test]
fn a_jsgf_sentence_means_its_intent_and_slots() {
    let (scratch, grammar) =
        (crate::support::Scratch::new(), crate::support::root().join("examples/grammars/robot.gram"));
    scratch.dunnock("grammar import {} -o robot.dnk", &[&grammar], "").ok();
    let parsed = scratch.dunnock("grammar parse robot.dnk --json", &[], "go forward ten meters\nstop\n").ok();
    let meaning = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["meaning"].clone();
    assert_eq!(parsed.lines().map(meaning).collect::<Vec<_>>(), ["move(way=ahead, distance=ten)", "halt()"]);
}
