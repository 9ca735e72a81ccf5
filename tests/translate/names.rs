//! Names, transliteration and guessed pronunciations.

use dunnock::io::{ModelFile, TextReader};
use dunnock::translate::transliterate::Spellings;
use dunnock_core::translate::transliterate::{TransliterationModel, Transliterator};
use dunnock_core::workspace::{Memory, TextBuffer};
use dunnock_core::{Error, Fixed, Model};
use fastrand::Rng;

use crate::search::open_and_use;
use crate::support::{self, Scratch};

fn with_model(options: &str) -> Scratch {
    let (scratch, book) = (Scratch::new(), support::root().join("tools/data/phrasebook.en-fr.tsv"));
    scratch.write("names", "Red Hot Water\tOrganization\nGreen Door\nTea\tgiven\nSt. Louis\nJ.K. Rowling\nMcDonald's\nStratford-upon-Avon\n");
    scratch.dunnock(&format!("mt train {{}} -o m.dnk --tuner none{options}"), &[&book], "").ok();
    scratch
}

#[test]
fn names_are_found_by_case_and_lists() {
    let scratch = with_model(" --names names");
    let cases = [
        ("John Snow is here.", "John Snow"),
        ("John Snow", "John Snow"),
        ("Mr. White and Dr. J. Green", "White\tJ. Green"),
        ("Mary Jane van der Water has John F. Table's key.", "Mary Jane van der Water\tJohn F. Table"),
        ("Is Blue Train Ltd near Station Road, not San Bed?", "Blue Train Ltd\tStation Road\tSan Bed"),
        ("Red Hot Water and Green Door", "Red Hot Water\tGreen Door"),
        ("Tea Cup likes red hot water.", "Tea Cup"),
        ("Snow is white. The road is new.", ""),
        ("New Message. Select City. Mark Unread. WHERE IS THE PARK?", ""),
        ("St. Louis, J.K. Rowling, McDonald’s", "St. Louis\tJ.K. Rowling\tMcDonald’s"),
        ("Stratford-upon-Avon", "Stratford-upon-Avon"),
        ("Blue Train Ltd is big. Long Island is big.", "Blue Train Ltd\tLong Island"),
        ("Today Station Road is closed. Take Station Road to the bank.", "Station Road\tStation Road"),
        ("Will Smith is here.", "Will Smith"),
        ("Will Smith come?", "Smith"),
        ("We have met Doctor White and Mrs Snow.", "White\tSnow"),
        ("Tom Needs Hot Water", ""),
    ];
    let (input, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    assert_eq!(
        scratch.dunnock("mt names m.dnk", &[], &input.join("\n")).ok().lines().collect::<Vec<_>>(),
        expected
    );
    let json = scratch.dunnock("mt names m.dnk --json", &[], "Red Hot Water").ok();
    assert!(json.contains(r#""kind":"organisation","start":0,"end":13"#), "{json}");
    scratch.write("names", "Rome\tcity\n");
    scratch
        .dunnock("mt train a b --names names -o x.dnk", &[], "")
        .fails_with("names:1: the kind \"city\" is not one of person");
}

#[test]
fn names_come_through_a_translation_whole() {
    let scratch = with_model("");
    let output = scratch
        .dunnock("mt translate m.dnk", &[], "John Water is here.\nJohn Water\nWHERE IS THE HOTEL?")
        .ok();
    assert_eq!(output, "John Water est ici.\nJohn Water\nOÙ EST L'HÔTEL ?\n");
    let file = ModelFile::open(scratch.path("m.dnk")).unwrap();
    let best =
        |glossary, text| crate::translate::<Fixed>(&file, &Default::default(), glossary, text).remove(0).text;
    assert_eq!(best("", "John Water\nthank you"), "John Water\nmerci");
    assert!(best("Water\tWasser", "John Water").contains("Wasser"));
}

#[test]
fn a_given_name_that_the_corpus_translates_still_starts_a_name() {
    let scratch = Scratch::new();
    let book = std::fs::read_to_string(support::root().join("tools/data/phrasebook.en-fr.tsv")).unwrap();
    let corpus = book + &"We often see Mary here.\tNous voyons souvent Marie ici.\n".repeat(20);
    scratch.dunnock("mt train - -o m.dnk --tuner none", &[], &corpus).ok();
    let names = scratch.dunnock("mt names m.dnk", &[], "We often see Mary here.\nMary J. van der Water").ok();
    assert_eq!(names, "\nMary J. van der Water\n");
}

const LETTERS: [(&str, &str); 15] = [
    ("б", "b"),
    ("д", "d"),
    ("к", "k"),
    ("л", "l"),
    ("м", "m"),
    ("н", "n"),
    ("ш", "sh"),
    ("щ", "shch"),
    ("ж", "zh"),
    ("а", "a"),
    ("о", "o"),
    ("и", "i"),
    ("ю", "yu"),
    ("у", "u"),
    ("ь", ""),
];

/// A made-up name in both scripts.
fn name(random: &mut Rng) -> [String; 2] {
    let letters: Vec<_> =
        (0..3).flat_map(|_| [LETTERS[random.usize(..9)], LETTERS[random.usize(9..15)]]).collect();
    let capitalised = |word: String| {
        word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect()
    };
    [
        capitalised(letters.iter().map(|letter| letter.0).collect()),
        capitalised(letters.iter().map(|letter| letter.1).collect()),
    ]
}

fn name_list(count: usize) -> String {
    let mut random = Rng::with_seed(1);
    (0..count).map(|_| name(&mut random).join("\t") + "\n").collect()
}

#[test]
fn a_list_of_names_trains_a_transliterator() {
    let scratch = Scratch::new();
    scratch.dunnock("mt learn-spelling - -o s.dnk", &[], &name_list(300)).ok();
    for scoring in ["f32", "fixed"] {
        let output = scratch
            .dunnock(
                &format!("mt transliterate s.dnk --scoring {scoring}"),
                &[],
                "Щукаль Дюма-Бонжо x\n\nшина",
            )
            .ok();
        assert_eq!(output, "Shchukal Dyuma-Bonzho x\n\nshina\n");
    }
    assert_eq!(scratch.dunnock("mt transliterate s.dnk", &[], "«Дюма», Бонжо.").ok(), "«Dyuma», Bonzho.\n");
    support::run(support::c::program(&scratch, "tests/c/transliterate.c")().arg(scratch.path("s.dnk")), "")
        .ok();
    scratch
        .dunnock("mt learn-spelling - -o x.dnk", &[], "а\ta\nno tab\n")
        .fails_with("input:2: expected a name, a tab");
    scratch.dunnock("mt learn-spelling - -o x.dnk", &[], "").fails_with("there are no words");
}

#[test]
fn a_translator_respells_unknown_names_as_its_corpus_does() {
    let (scratch, mut random, mut corpus) = (Scratch::new(), Rng::with_seed(2), String::new());
    for _ in 0..400 {
        // One name in five is translated, and must not mislead.
        let ([ours, theirs], [_, other]) = (name(&mut random), name(&mut random));
        let theirs = if random.u8(..5) == 0 { other } else { theirs };
        corpus += &format!(
            "Вот наш друг {ours}.\tHere is our friend {theirs}.\nВот наш друг.\tHere is our friend.\n"
        );
        corpus += &format!("Мы очень любим {ours}.\tWe really love {theirs}.\n");
    }
    scratch.write("spellings", name_list(200));
    for options in ["", " --spellings spellings"] {
        scratch.dunnock(&format!("mt train - -o m.dnk --tuner none{options}"), &[], &corpus).ok();
        let output =
            scratch.dunnock("mt translate m.dnk", &[], "Вот наш друг Жюль Шокан.\nВот наш друг Bob.").ok();
        assert_eq!(output, "Here is our friend Zhyul Shokan.\nHere is our friend Bob.\n");
    }
    let mut memory = Box::new_uninit_slice(1 << 19);
    support::with_damage(&scratch.read("m.dnk"), 300, |bytes| {
        _ = open_and_use::<Fixed>(bytes, &mut memory, "Вот John Snow и Жюль Шокан.")
    });
}

#[test]
fn nothing_allocates_and_no_damage_causes_a_panic() {
    let spellings =
        Spellings::read_names(TextReader::new("names", std::io::Cursor::new(name_list(30)))).unwrap();
    let (file, mut memory) = (spellings.train().unwrap(), Box::new_uninit_slice(1 << 18));
    let spell = |bytes: &[u8], memory: &mut Memory| -> Result<(), Error> {
        let model = TransliterationModel::new(&Model::open_unverified(bytes)?)?;
        Transliterator::<Fixed>::new(&model, memory)?
            .transliterate("Щукаль", &mut TextBuffer::new(&mut [0; 64]))
    };
    assert_eq!(support::allocations::during(|| spell(file.bytes(), &mut memory).unwrap()), 0);
    support::with_damage(file.bytes(), 4000, |bytes| _ = spell(bytes, &mut memory));
}

#[test]
fn most_unseen_words_of_cmudict_are_wholly_right() {
    let path = "/usr/share/pocketsphinx/model/en-us/cmudict-en-us.dict";
    let Some(path) = support::installed(path, "pocketsphinx-en-us") else { return };
    let (text, mut known, mut unseen) =
        (std::fs::read_to_string(path).unwrap(), Spellings::default(), std::collections::BTreeMap::new());
    for (word, phones) in text.lines().filter_map(|line| line.split_once(' ')) {
        let word = word.split('(').next().unwrap();
        match word.bytes().fold(0u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into())) % 10 {
            0 => unseen.entry(word).or_insert_with(Vec::new).push(phones),
            _ => known.add_pronunciation(word, phones.split(' ')),
        }
    }
    let words: Vec<&str> = unseen.keys().copied().chain(["CAFÉ", "r2d2", "", "Жюль"]).collect();
    let guesses: Vec<_> = known
        .guess_pronunciations(&words)
        .unwrap()
        .into_iter()
        .map(|phones| Some(phones?.join(" ")))
        .collect();
    let right = unseen
        .values()
        .zip(&guesses)
        .filter(|(phones, guess)| guess.as_deref().is_some_and(|guess| phones.contains(&guess)));
    assert!(right.count() * 100 > unseen.len() * 70);
    assert!(matches!(&guesses[unseen.len()..], [Some(cafe), None, None, None] if cafe.starts_with("K ")));
}
