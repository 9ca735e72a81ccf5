//! Reading grammars, and the sentences and meanings that they give.

use std::collections::BTreeSet;
use std::path::Path;

use dunnock::pack::Packer;
use dunnock::speech::Command;
use dunnock::speech::grammar::{Grammar, GrammarOptions};
use dunnock_core::speech::grammar::{self, END, Matcher};
use dunnock_core::workspace;
use proptest::prelude::*;

use crate::real;
use crate::support::{Scratch, data, seeded};

/// The intent and slots of each sentence, or `-`. Both automata must agree on which it is.
fn understand(path: &Path, rules: &[&str], sentences: &[&str]) -> Vec<String> {
    let options =
        GrammarOptions { rules: rules.iter().map(|&rule| rule.into()).collect(), lists: Vec::new() };
    let mut packer = Packer::default();
    Grammar::read(path, &options).unwrap().pack(&mut packer).unwrap();
    let file = packer.finish().unwrap();
    let grammar = grammar::Grammar::new(&file.model()).unwrap();
    let mut memory = Box::new_uninit_slice(1 << 20);
    let mut matcher = workspace::carve(&mut memory, |arena| Matcher::new(arena, &grammar)).unwrap();
    let meaning = |sentence: &&str| {
        let words: Vec<&str> = sentence.split_whitespace().collect();
        let labels = words.iter().map(|word| grammar.words.id(word).unwrap_or(1 << 24));
        let follow = |state, label| Some(grammar.sentences.follow(state, label).next()?.target);
        let accepted = matcher.read(labels.clone());
        assert_eq!(accepted, labels.chain([END]).try_fold(0, follow).is_some(), "{sentence}");
        if accepted {
            Command::new(&words, matcher.intent(), matcher.slots()).to_line().replace('\t', ";")
        } else {
            "-".into()
        }
    };
    sentences.iter().map(meaning).collect()
}

#[track_caller]
fn expect(path: &Path, rules: &[&str], cases: &[(&str, &str)]) {
    let (sentences, meanings): (Vec<&str>, Vec<&str>) = cases.iter().copied().unzip();
    assert_eq!(understand(path, rules, &sentences), meanings);
}

/// A random expansion, and its sentences of up to five words, each a letter.
fn expansion(random: &mut fastrand::Rng, depth: u32) -> (String, BTreeSet<String>) {
    let join = |a: &BTreeSet<String>, b: &BTreeSet<String>| -> BTreeSet<String> {
        a.iter()
            .flat_map(|a| b.iter().map(move |b| format!("{a}{b}")))
            .filter(|text| text.len() <= 5)
            .collect()
    };
    let empty = BTreeSet::from([String::new()]);
    if depth == 0 {
        return match random.u8(..10) {
            0 => ("<NULL>".into(), empty),
            1 => ("<VOID>".into(), BTreeSet::new()),
            pick => {
                (["a", "b"][usize::from(pick % 2)].into(), [["a", "b"][usize::from(pick % 2)].into()].into())
            }
        };
    }
    let ((x, xs), (y, ys)) = (expansion(random, depth - 1), expansion(random, depth - 1));
    let repeated = || (0..5).fold(xs.clone(), |all, _| &all | &join(&all, &xs));
    match random.u8(..8) {
        0 | 1 => (format!("(/3/ {x} | /1/ {y})"), &xs | &ys),
        2 => (format!("[{x}]"), &xs | &empty),
        3 => (format!("({x})+"), repeated()),
        4 => (format!("({x})*"), &repeated() | &empty),
        _ => (format!("({x} {y} {{t}})"), join(&xs, &ys)),
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn random_grammars_accept_just_their_sentences(seed: u64) {
        let ((text, sentences), scratch) = (expansion(&mut fastrand::Rng::with_seed(seed), 4), Scratch::new());
        let path = scratch.write("g.gram", format!("public <s> = {text} | c;"));
        let all = (1..64u32).map(|bits| (0..bits.ilog2()).map(|at| ["a ", "b "][(bits >> at & 1) as usize]).collect());
        let all: Vec<String> = all.collect();
        for (sentence, meaning) in all.iter().zip(understand(&path, &[], &all.iter().map(String::as_str).collect::<Vec<_>>())) {
            prop_assert_eq!(meaning != "-", sentences.contains(&sentence.replace(' ', "")), "{} in {}", sentence, text);
        }
    }
}

#[test]
fn tags_give_slots_and_weights_choose_readings() {
    let scratch = Scratch::new();
    scratch.write("units.gram", "#JSGF V1.0; grammar com.acme.units; public <n> = one | two; <hidden> = x;");
    let text = "\u{feff}#JSGF V1.0 UTF-8 en;\r\ngrammar g; import <com.acme.units.*>; // a comment\r\n\
        PUBLIC <a> = [please] {polite=yes} (add <n> {item}+ \"right now\") {all} <NULL> {unit = cup};\r\n\
        public <b> = /1/ tea {drink} | /5/ TEA {meal} | /0/ never;";
    let cases = [
        ("add one two right now", "a;all=add one two right now;item=one;item=two;unit=cup"),
        ("please add one right now", "a;polite=yes;all=add one right now;item=one;unit=cup"),
        ("tea", "b;meal=tea"),
        ("never", "-"),
    ];
    expect(&scratch.write("g.gram", text), &[], &cases);
}

#[test]
fn errors_name_the_place_and_the_cause() {
    let scratch = Scratch::new();
    let doubling: String = (0..40).map(|n| format!("<r{n}> = <r{0}> <r{0}>;", n + 1)).collect();
    let cases = [
        ("public <a> = go\n  (left | right;", "2:16: expected `)`"),
        ("public <a> = go <b>;", "1:17: the rule <b> is not defined"),
        ("public <a> = <a> go | stop;", "1:14: <a> is used within itself"),
        ("public <a> = x <a> y | z;", "1:16: <a> is used within itself"),
        ("public <a> = x;\n<a> = y;", "2:1: <a> is already defined on line 1"),
        ("import <gone.*>; public <a> = x;", "1:8: cannot find the grammar gone"),
        ("public <a> = /-1/ x | y;", "1:14: /-1/ is not a weight"),
        ("public <a> = x <VOID>;", "1:8: the grammar has no sentences"),
        ("<a> = x;", "1:1: the grammar has no public rule"),
        (&format!("public <a> = {};", "(".repeat(5000)), "nesting is past the limit"),
        (&format!("public <a> = <r0>; {doubling} <r40> = x;"), "1:8: <a> expands past the limit"),
        ("FSG_BEGIN\nN 2\nS 0\nF 1\nT 0 2 1.0 go\nFSG_END", "5:5: `2` is not a state"),
    ];
    for (text, expected) in cases {
        let error = Grammar::read(&scratch.write("g.gram", text), &GrammarOptions::default()).err().unwrap();
        assert!(error.to_string().contains(expected), "{error} lacks {expected}");
    }
}

#[test]
fn pocketsphinx_test_grammars() {
    let Some(folder) = data("formats/jsgf") else { return };
    let rules: [(&str, &[&str], &[&str]); 5] = [
        ("rightRecursion", &["stop", "start and stop and start"], &["stop and", "stop stop"]),
        ("nestedRightRecursion", &["something", "another"], &["", "something another"]),
        (
            "kleene",
            &["don't crash", "please oh mighty computer kindly don't crash"],
            &["please", "could you don't crash"],
        ),
        ("nulltest", &["one one two and two three three"], &["one one", "one two three"]),
        ("command", &["", "could you go go thanks", "stop stop thank you"], &["go stop", "thanks go"]),
    ];
    for (rule, good, bad) in rules {
        let cases: Vec<_> =
            good.iter().map(|&text| (text, rule)).chain(bad.iter().map(|&text| (text, "-"))).collect();
        expect(&folder.join("test.gram"), &[rule], &cases);
    }
    expect(
        &folder.join("polite.gram"),
        &[],
        &[("kindly", "startPolite"), ("thanks kindly", "allPolite"), ("thank", "-")],
    );
}

#[test]
fn debian_test_grammars() {
    let Some(folder) = real::test_data() else { return };
    expect(
        &folder.join("goforward.gram"),
        &[],
        &[("go forward ten meters", "move"), ("go backward two", "move2"), ("go ten", "-")],
    );
    expect(
        &folder.join("goforward.fsg"),
        &[],
        &[("go backward two meter", "turtle"), ("go backward two", "-")],
    );
    expect(&folder.join("tidigits/lm/tidigits.fsg"), &[], &[("oh one one", "digits"), ("", "-")]);
    expect(
        &folder.join("cards/cards.gram"),
        &[],
        &[("ten of clubs", "cards"), ("ace two", "cards"), ("ace", "-"), ("ace two ten", "-")],
    );
}

#[test]
fn the_parser_takes_the_same_file() {
    let (scratch, robot) = (Scratch::new(), crate::support::root().join("examples/grammars/robot.gram"));
    scratch.dunnock("grammar import {} -o g.dnk", &[&robot], "").ok();
    assert_eq!(
        scratch.dunnock("grammar parse g.dnk", &[], "turn left\nturn\n").ok(),
        "(ROOT (turn turn ({side} left)))\n\n"
    );
}
