//! Written text in, written text out.

use std::sync::LazyLock;

use dunnock::io::{Lines, ModelFile, TextReader};
use dunnock::text::LearnedRules;
use dunnock::translate::tune::Tuner;
use dunnock::translate::{ParallelText, Precision, TrainOptions, TrainingText, train};
use dunnock_core::translate::Config;
use proptest::prelude::*;

use crate::search::open_and_use;
use crate::{support, translate};

pub fn phrasebook() -> ParallelText {
    ParallelText::read_table(
        TextReader::open(&support::root().join("tools/data/phrasebook.en-fr.tsv")).unwrap(),
    )
    .unwrap()
}

fn untuned(corpus: ParallelText) -> ModelFile {
    let options = TrainOptions { tuner: Tuner::None, ..TrainOptions::default() };
    train(&TrainingText { corpus, ..TrainingText::default() }, &options)
        .unwrap()
        .0
        .to_model(Precision::Folded)
        .unwrap()
}

fn pairs(lines: &[(&str, &str)]) -> ParallelText {
    ParallelText {
        source: lines.iter().map(|pair| pair.0).collect(),
        target: lines.iter().map(|pair| pair.1).collect(),
    }
}

static TO_FRENCH: LazyLock<ModelFile> = LazyLock::new(|| untuned(phrasebook()));
static TO_ENGLISH: LazyLock<ModelFile> = LazyLock::new(|| untuned(phrasebook().reversed()));

fn best(model: &ModelFile, text: &str) -> String {
    translate::<f32>(model, &Config::default(), "", text).remove(0).text
}

/// The tokens of a text between bars, with a slash after each sentence.
fn tokens(corpus: &[&str], text: &str) -> String {
    let rules = LearnedRules::new(&corpus.iter().collect(), &Lines::default()).unwrap();
    let cut = |rules: &dunnock_core::text::Rules| {
        let token = |(token, ends): (dunnock_core::text::Token, bool)| {
            token.text(text).to_owned() + if ends { "/" } else { "" }
        };
        rules.tokens(text, 0).map(token).collect::<Vec<_>>().join("|")
    };
    rules.with(cut).unwrap()
}

#[test]
fn tokens_and_sentences() {
    let english = ["I'm, he's, she's, it's", "See fig. 2 and fig. 3."];
    let cases = [
        (
            "Don't, Dr. J. Smith! It's in fig. A... Really?",
            "Don|'t|,|Dr|.|J|.|Smith|!/|It|'s|in|fig|.|A|.../|Really|?",
        ),
        ("He said \"go.\" So (we) did.\nnext", "He|said|\"|go|.|\"/|So|(|we|)|did|./|next"),
        ("-3.5, 1,000 000 or 10:30; 2nd x-ray 50%", "-3.5|,|1,000 000|or|10:30|;|2nd|x|-|ray|50%"),
        ("(see http://a.b/c?d=1), me+1@x.org.", "(|see|http://a.b/c?d=1|)|,|me+1@x.org|."),
        (
            "{name} {{a b}} %1$s %.2f <b>x</b> &amp; #tag a_b.txt",
            "{name}|{{a b}}|%1$s|%.2f|<b>|x|</b>|&amp;|#tag|a_b.txt",
        ),
        ("hi👩‍👩‍👧👍🏽there", "hi|👩‍👩‍👧👍🏽|there"),
        ("我爱Rust。你呢？", "我|爱|Rust|。/|你|呢|？"),
    ];
    for (text, expected) in cases {
        assert_eq!(tokens(&english, text), expected);
    }
    assert_eq!(tokens(&["l'eau, l'air, l'or"], "qu’il l'a"), "qu’|il|l'|a");
}

#[test]
fn spacing_case_and_quotes_follow_the_target_language() {
    assert_eq!(
        best(&TO_FRENCH, "Where is the hotel? I need a key."),
        "Où est l'hôtel ? J'ai besoin d'une clé."
    );
    assert_eq!(best(&TO_FRENCH, "the sign says \"no\"."), "le panneau dit « non ».");
    assert_eq!(best(&TO_FRENCH, "WHERE IS THE STATION?\n\nThank you."), "OÙ EST LA GARE ?\n\nMerci.");
    assert_eq!(
        best(&TO_ENGLISH, "Le serveur a dit « fermé ». Je ne sais pas !"),
        "The waiter said \"closed\". I don't know!"
    );
    assert_eq!(best(&TO_FRENCH, " \t"), "");
}

#[test]
fn the_way_that_text_was_typed_does_not_matter() {
    let expected = best(&TO_ENGLISH, "Où est l'hôtel ?");
    assert_eq!(expected, "Where is the hotel?");
    for typed in
        ["Ou\u{300} est l'ho\u{302}tel ?", "Où\u{a0}est  l’hôtel?", "\u{feff}OÙ est L'HÔ\u{ad}TEL\u{202f}?"]
    {
        assert_eq!(best(&TO_ENGLISH, typed), expected);
    }
}

#[test]
fn what_is_not_language_comes_through_intact() {
    for kept in [
        "1,234.50",
        "2",
        "$20",
        "5%",
        "AT&T",
        "/usr/bin/room",
        "Привет 你好世界",
        "https://example.org/the/hotel?a=b",
        "the.hotel@example.org",
        "{name}",
        "%s",
        "🏨👍🏽",
        "Jean-Xavier O'Hara",
        "<s>",
        "|||",
        "White",
        "￭",
    ] {
        let translation = best(&TO_FRENCH, &format!("Here is {kept} for the room."));
        assert!(
            translation.contains(&format!(" {kept} ")) && translation.ends_with("la chambre."),
            "{translation}"
        );
    }
}

#[test]
fn nothing_moves_across_markup_brackets_or_placeholders() {
    let signs = |text: &str| {
        text.split(' ').flat_map(|word| word.matches(|sign| "<>[]*{}%—".contains(sign))).collect::<String>()
    };
    for text in [
        "I need <b>a red</b> dress and <i>a room</i>.",
        "[The white] shirt *now*",
        "{name} green %d scarf — red %s wine",
    ] {
        assert_eq!(signs(&best(&TO_FRENCH, text)), signs(text));
    }
    assert!(best(&TO_FRENCH, "a red {x} dress").contains("rouge {x}"));
    assert_eq!(
        best(&TO_FRENCH, "\"Where is the hotel?\" \"It's closed.\""),
        "« Où est l'hôtel ? » « C'est fermé. »"
    );
    assert!(best(&TO_FRENCH, "I will come back in June.").ends_with("juin."));
}

#[test]
fn a_glossary_overrides_the_model() {
    let glossary = "hotel\tpalace\nhotel room\tSuite Royale\nApple\tApple Inc.\nthank you\tmille mercis";
    let with = |text: &str| translate::<f32>(&TO_FRENCH, &Config::default(), glossary, text).remove(0).text;
    assert!(with("Where is my HOTEL  room?").contains(" Suite Royale"));
    assert!(with("Here is a hotel.").ends_with(" palace."));
    assert_eq!(with("Thank you."), "Mille mercis.");
    assert!(with("I like Apple").ends_with("Apple Inc.") && !with("The apple tart, hotels").contains("Inc"));
}

#[test]
fn scripts_without_spaces_work_by_character() {
    let lines = [
        ("I like cats.", "我喜欢猫。"),
        ("I like dogs.", "我喜欢狗。"),
        ("You like cats.", "你喜欢猫。"),
        ("You see dogs.", "你看狗。"),
        ("I see you.", "我看你。"),
        ("You see cats.", "你看猫。"),
    ];
    assert_eq!(best(&untuned(pairs(&lines)), "I see cats. You like dogs."), "我看猫。你喜欢狗。");
    assert_eq!(best(&untuned(pairs(&lines).reversed()), "我看猫。你喜欢狗。"), "I see cats. You like dogs.");
}

#[test]
fn compounds_split_where_the_language_forms_them() {
    let nouns = [
        ("Haus", "house"),
        ("Garten", "garden"),
        ("Wasser", "water"),
        ("Stadt", "town"),
        ("Winter", "winter"),
        ("Arbeit", "work"),
    ];
    let mut corpus = ParallelText::default();
    for (first, second) in nouns
        .iter()
        .flat_map(|first| nouns.iter().map(move |second| (first, second)))
        .filter(|pair| pair.0 != pair.1)
    {
        corpus.push(&format!("{} und {}", first.0, second.0), &format!("{} and {}", first.1, second.1));
        if first.0 != "Arbeit" {
            corpus.push(
                &format!("{}{}", first.0, second.0.to_lowercase()),
                &format!("{} {}", first.1, second.1),
            );
        }
    }
    assert_eq!(best(&untuned(corpus), "Arbeitsgarten"), "Work garden");
    assert_eq!(best(&TO_FRENCH, "waterhouse"), "waterhouse");
}

proptest! {
    #![proptest_config(support::seeded(300))]

    #[test]
    fn any_text_is_translated_whole(text in "( |the |hotel|l'|[-.?\"'{}%<>@:/0-9A-C\n]|e\u{301}|猫|\\PC){0,90}", piece_words in 1..20usize) {
        let list = translate::<f32>(&TO_FRENCH, &Config { beam: 4, nbest: 2, piece_words, ..Config::default() }, "the hotel\tx y", &text);
        let mut spans: Vec<_> = list[0].phrases.iter().map(|phrase| phrase.source.clone()).collect();
        spans.sort_by_key(|span| span.start);
        prop_assert!(spans.windows(2).all(|pair| pair[0].end <= pair[1].start));
        prop_assert!(list[0].phrases.iter().all(|phrase| list[0].text.get(phrase.target.clone()).is_some()));
        let letters = |text: &str| text.chars().filter(|character| character.is_alphanumeric()).collect::<String>();
        prop_assert_eq!(spans.into_iter().map(|span| letters(&text[span])).collect::<String>(), letters(&text));
    }
}

#[test]
fn nothing_allocates_and_no_damage_causes_a_panic() {
    let file =
        untuned(pairs(&[("Où est l'hôtel ?", "Where's the hotel?"), ("Il a 3 clés.", "He has 3 keys.")]));
    let (mut memory, text) =
        (Box::new_uninit_slice(1 << 18), "Ou\u{300} est l’hôtel ? Il a 12 {clés}, Jean-Luc. s2 s2");
    assert_eq!(
        support::allocations::during(|| open_and_use::<f32>(file.bytes(), &mut memory, text).unwrap()),
        0
    );
    support::with_damage(file.bytes(), 4000, |bytes| {
        _ = open_and_use::<dunnock_core::Fixed>(bytes, &mut memory, text)
    });
}
