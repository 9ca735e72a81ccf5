//! `mt pair` and `mt train --documents`.

use std::collections::BTreeSet;

use dunnock::documents::{Document, align};
use dunnock::io::Lines;
use dunnock::translate::ParallelText;
use fastrand::Rng;

use crate::support::{self, Scratch};
use crate::text::phrasebook;

type Beads = BTreeSet<[(usize, usize); 2]>;

/// The text with a tenth of its lines merged or dropped on one side, and the true beads.
fn disturbed(text: &ParallelText) -> ([Lines; 2], Beads) {
    let (mut random, mut sides, mut beads, mut line) =
        (Rng::with_seed(1), <[Lines; 2]>::default(), Beads::new(), 0);
    while line + 1 < text.source.len() {
        let (event, chosen, starts) = (random.u8(..20), random.usize(..2), sides.each_ref().map(Lines::len));
        for (side, original) in [&text.source, &text.target].into_iter().enumerate() {
            match event {
                0 if side == chosen => {}
                1 if side == chosen => {
                    sides[side].push(&format!("{} {}", original.get(line), original.get(line + 1)))
                }
                1 => (line..line + 2).for_each(|line| sides[side].push(original.get(line))),
                _ => sides[side].push(original.get(line)),
            }
        }
        beads.extend((event != 0).then(|| [0, 1].map(|side| (starts[side], sides[side].len()))));
        line += 1 + usize::from(event == 1);
    }
    (sides, beads)
}

fn found(sides: &[Lines; 2]) -> Beads {
    let beads = align(&[sides.each_ref().map(|lines| Document::new("", lines))]).remove(0);
    beads.into_iter().map(|bead| bead.sentences.map(|side| (side.start, side.end))).collect()
}

fn f1(found: &Beads, gold: &Beads) -> f64 {
    200.0 * found.intersection(gold).count() as f64 / (found.len() + gold.len()) as f64
}

fn shuffled(seed: u64) -> ParallelText {
    let (book, mut lines) = (phrasebook(), (0..1500).collect::<Vec<_>>());
    Rng::with_seed(seed).shuffle(&mut lines);
    book.subset(lines.into_iter())
}

fn joined<'l>(lines: impl Iterator<Item = &'l str>, by: &str) -> String {
    lines.collect::<Vec<_>>().join(by)
}

#[test]
fn merged_and_dropped_lines_are_found() {
    let (sides, gold) = disturbed(&shuffled(1));
    assert!(f1(&found(&sides), &gold) > 97.0);
}

#[test]
fn real_text_aligns_across_a_missing_chapter() {
    let Some(folder) = support::data("translation/multi30k") else { return };
    let text =
        ParallelText::read(&["de", "en"].map(|language| folder.join(format!("train.raw.{language}.gz"))))
            .unwrap();
    let (sides, gold) = disturbed(&text.subset(0..4000));
    assert!(f1(&found(&sides), &gold) > 99.0);
    let kept = || (0..2000).chain(2700..5000);
    let gold =
        kept().enumerate().map(|(target, source)| [(source, source + 1), (target, target + 1)]).collect();
    assert!(f1(&found(&[text.subset(0..5000).source, text.subset(kept()).target]), &gold) > 99.5);
    for size in [30, 100, 1000] {
        assert_eq!(
            found(&[text.subset(0..size).source, text.subset(9000..9000 + size).target]),
            Beads::new()
        );
    }
}

#[test]
fn folders_of_prose_train_a_translator() {
    let (scratch, text) = (Scratch::new(), shuffled(1));
    for (folder, lines, sentences_a_line) in [("en", &text.source, 3), ("fr", &text.target, 5)] {
        std::fs::create_dir(scratch.path(folder)).unwrap();
        for (name, part) in lines.iter().collect::<Vec<_>>().chunks(500).enumerate() {
            let paragraphs: Vec<String> =
                part.chunks(sentences_a_line).map(|sentences| sentences.join(" ")).collect();
            scratch.write(&format!("{folder}/{name}.{folder}.txt"), paragraphs.join("\r\n\r\n"));
        }
    }
    let (pairs, gold) =
        (scratch.dunnock("mt pair en fr", &[], "").ok(), text.source.iter().zip(text.target.iter()));
    assert!(gold.filter(|(source, target)| pairs.contains(&format!("{source}\t{target}\n"))).count() > 1350);
    scratch.dunnock("mt train fr en --documents --reverse --tuner none -o m.dnk", &[], "").ok();
    assert_eq!(
        scratch.dunnock("mt translate m.dnk", &[], "Where is the station?").ok(),
        "Où est la gare ?\n"
    );
    scratch.write("en/extra.txt", "More.");
    scratch.dunnock("mt pair en fr", &[], "").fails_with("extra.txt has no partner in fr");
    scratch.dunnock("mt pair en fr/0.fr.txt", &[], "").fails_with("not one of each");
}

#[test]
fn unrelated_documents_yield_no_pairs_and_say_so() {
    let scratch = Scratch::new();
    for size in [0, 40, 1500] {
        scratch.write("a", joined(shuffled(1).source.iter().take(size), "\n"));
        scratch.write("b", joined(shuffled(2).target.iter().take(size), "\n"));
        scratch
            .dunnock("mt pair a b", &[], "")
            .fails_with("no sentence pairs: a and b do not look like translations");
    }
    scratch.dunnock("mt train a b --documents -o m.dnk", &[], "").fails_with("no sentence pairs");
    assert!(!scratch.path("m.dnk").exists());
}

#[test]
fn shared_numbering_does_not_relate_documents() {
    let (scratch, text, other) = (Scratch::new(), shuffled(1), shuffled(2));
    for form in ["# @\n", "@ [#]\n", "Section #\n@\n", "#\n00:00:#,000 --> 00:00:#,900\n@\n\n"] {
        for (name, lines) in [("a", &text.source), ("b", &text.target), ("c", &other.target)] {
            let numbered = (1..=600).zip(lines.iter());
            let numbered =
                numbered.map(|(number, line)| form.replace('#', &number.to_string()).replace('@', line));
            scratch.write(name, numbered.collect::<String>());
        }
        scratch.dunnock("mt pair a c", &[], "").fails_with("do not look like translations");
        assert!(scratch.dunnock("mt pair a b", &[], "").ok().lines().count() > 550, "{form}");
    }
}

#[test]
fn wrapped_lines_are_joined_in_files_that_differ_after_a_dot() {
    let (scratch, text) = (Scratch::new(), shuffled(1));
    for (folder, lines) in [("en", &text.source), ("fr", &text.target)] {
        std::fs::create_dir(scratch.path(folder)).unwrap();
        let wrapped: Vec<String> = lines.iter().map(|line| line.replacen(' ', "\n", 1)).collect();
        for (name, part) in ["a", "b"].iter().zip(wrapped.chunks(750)) {
            scratch.write(&format!("{folder}/report.{name}.txt"), part.join("\n\n"));
        }
    }
    let (pairs, gold) =
        (scratch.dunnock("mt pair en fr", &[], "").ok(), text.source.iter().zip(text.target.iter()));
    assert!(gold.filter(|(source, target)| pairs.contains(&format!("{source}\t{target}\n"))).count() > 1350);
}
