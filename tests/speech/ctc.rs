//! The search over CTC scores, on small random models.

use dunnock::io::ModelFile;
use dunnock::speech::ImportOptions;
use dunnock::speech::ctc::{TokenOptions, Tokens, import_grammar, import_ngrams, import_tokens};
use dunnock::speech::grammar::{Grammar, GrammarOptions};
use dunnock::speech::{TimedWord, WrittenText};
use dunnock_core::lm::{self, State};
use dunnock_core::speech::Utterance;
use dunnock_core::speech::ctc::{CtcConfig, CtcDecoder, CtcModel, HOT_WORD_FLOOR, UNKNOWN_BYTE_SCORE};
use dunnock_core::{Error, Fixed, Model, Result, Score};
use fastrand::Rng;

use crate::support::{Scratch, allocations, at_every_level, with_damage};

const LETTERS: [&str; 4] = ["<pad>", "|", "A", "B"];
const PIECES: [&str; 5] = ["▁a", "▁b", "a", "<blk>", "ba"];
const TEXT: [&str; 5] = ["a b ab", "ba a a", "aba b", "b b ab a", "aa ab"];

fn tokens(names: &[&str]) -> Tokens {
    Tokens::new(names.iter().map(|&name| name.into()).collect(), TokenOptions::default()).unwrap()
}

fn with_ngrams(names: &[&str]) -> ModelFile {
    with_text(names, &TEXT)
}

fn with_text(names: &[&str], lines: &[&str]) -> ModelFile {
    let mut text = WrittenText::default();
    lines.iter().for_each(|line| text.add(line));
    let options = ImportOptions { exact: true, ..ImportOptions::default() };
    import_ngrams(&tokens(names), &text.ngrams().unwrap(), options).unwrap().file
}

fn with_grammar(names: &[&str], rules: &str) -> ModelFile {
    let grammar = Grammar::read(&Scratch::new().write("g.gram", rules), &GrammarOptions::default());
    import_grammar(&tokens(names), &grammar.unwrap()).unwrap()
}

fn random_scores(seed: u64, count: usize, spread: f32) -> Vec<f32> {
    let mut random = Rng::with_seed(seed);
    (0..count).map(|_| 3.0 - random.f32() * spread).collect()
}

/// Scores in which each frame's token is `margin` ahead of the others.
pub fn spoken(path: &[usize], width: usize, margin: f32) -> Vec<f32> {
    path.iter()
        .flat_map(|&token| (0..width).map(move |other| if other == token { 0.0 } else { -margin }))
        .collect()
}

fn wide() -> CtcConfig {
    let beam = Fixed::from_f32(900.0);
    CtcConfig { beam, token_beam: beam, max_active: 4000, sensitivity: Fixed::ONE, ..CtcConfig::default() }
}

fn with_decoder<S: Score, T>(
    model: &Model,
    config: &CtcConfig,
    work: impl FnOnce(&mut CtcDecoder<S>) -> T,
) -> Result<T> {
    let model = CtcModel::new(model)?;
    let mut memory = Box::new_uninit_slice(CtcDecoder::<S>::size(&model, config)?.min(1 << 24));
    Ok(work(&mut CtcDecoder::new(&model, config, &mut memory)?))
}

fn text(decoder: &impl Utterance, rank: usize) -> String {
    decoder.words(rank).map(|word| word.text).collect::<Vec<_>>().join(" ")
}

/// The text of scores that make one utterance.
fn decode<S: Score>(decoder: &mut CtcDecoder<S>, mut scores: &[f32]) -> String {
    assert!(!decoder.feed(&mut scores).unwrap());
    decoder.finish().unwrap();
    text(decoder, 0)
}

/// The reference: the best score over every way to pick a token in each frame.
fn exhaustive(names: &[&str], scores: &[f32], language: impl Fn(&[&str]) -> Option<f32>) -> f32 {
    let (width, frames) = (names.len(), scores.len() / names.len());
    let score = |mut number: usize| {
        let (mut sum, mut spelled, mut last) = (0.0, String::new(), usize::MAX);
        for frame in scores.chunks(width) {
            let token = number % width;
            sum += frame[token] - frame.iter().copied().fold(f32::MIN, f32::max);
            if token != last && !names[token].starts_with('<') {
                spelled += &names[token].to_lowercase().replace(['|', '▁'], " ");
            }
            (number, last) = (number / width, token);
        }
        Some(sum + language(&spelled.split_whitespace().collect::<Vec<_>>())?)
    };
    (0..width.pow(frames as u32)).filter_map(score).fold(f32::MIN, f32::max)
}

fn sentence_score(model: &CtcModel, config: &CtcConfig, hot: &str, words: &[&str]) -> f32 {
    let (ngrams, weight) = (model.ngrams.unwrap(), config.language_weight.to_f32());
    let (mut state, mut sum) = (ngrams.begin(), 0.0);
    for &word in words {
        let plain = if ngrams.id(word) == lm::UNKNOWN {
            state = State::default();
            config.unknown_score.to_f32() + UNKNOWN_BYTE_SCORE.to_f32() * word.len() as f32
        } else {
            weight * ngrams.advance::<f32>(&mut state, ngrams.id(word)).score
        };
        let heated = plain.max(weight * HOT_WORD_FLOOR.to_f32()) + config.hot_word_score.to_f32();
        sum += config.word_score.to_f32() + if word == hot { heated } else { plain };
    }
    sum + weight * ngrams.advance::<f32>(&mut state, lm::END).score
}

#[test]
fn finds_the_best_path_with_pruning_off() {
    for (names, frames) in [(&LETTERS[..], 7), (&PIECES[..], 6)] {
        let (file, config) =
            (with_ngrams(names), CtcConfig { unknown_score: Fixed::from_f32(-2.0), ..wide() });
        let model = CtcModel::new(&file.model()).unwrap();
        for (seed, hot) in (0..24).zip(["", "bab", "b"].into_iter().cycle()) {
            let scores = random_scores(seed, frames * names.len(), 8.0);
            let expected =
                exhaustive(names, &scores, |words| Some(sentence_score(&model, &config, hot, words)));
            fn best<S: Score>(decoder: &mut CtcDecoder<S>, hot: &str, scores: &[f32]) -> f32 {
                decoder.set_hot_words(hot).unwrap();
                decode(decoder, scores);
                decoder.score(0).to_f32()
            }
            let float = with_decoder::<f32, _>(&file.model(), &config, |decoder| best(decoder, hot, &scores));
            let fixed =
                with_decoder::<Fixed, _>(&file.model(), &config, |decoder| best(decoder, hot, &scores));
            for found in [float.unwrap(), fixed.unwrap()] {
                assert!((found - expected).abs() < 0.002, "seed {seed}: {found}, not {expected}");
            }
        }
    }
}

#[test]
fn grammars_and_transcripts_get_their_best_paths() {
    for (names, seed) in
        [&LETTERS[..], &PIECES[..]].into_iter().flat_map(|names| (0..10).map(move |seed| (names, seed)))
    {
        let (file, scores) =
            (with_grammar(names, "public <a> = a ba | aba;"), random_scores(seed, 6 * names.len(), 8.0));
        let config = CtcConfig { language_weight: Fixed::ZERO, transcript_bytes: 10, ..wide() };
        with_decoder::<f32, _>(&file.model(), &config, |decoder| {
            decode(decoder, &scores);
            let expected =
                exhaustive(names, &scores, |words| matches!(words, ["a", "ba"] | ["aba"]).then_some(0.0));
            assert!((decoder.score(0).to_f32() - expected).abs() < 0.002 && decoder.intent() == Some("a"));
            decoder.align("B, aa!").unwrap();
            assert_eq!(decode(decoder, &scores), "b aa");
            let expected = exhaustive(names, &scores, |words| (words == ["b", "aa"]).then_some(0.0));
            assert!((decoder.score(0).to_f32() - expected).abs() < 0.002);
        })
        .unwrap();
    }
}

#[test]
fn every_way_of_marking_words_gives_the_same_words() {
    let sets: [(&[&str], &[usize], &str); 7] = [
        (&["<blank>", "▁he", "llo", "▁", "<0xC3>", "<0xA9>", "<unk>"], &[1, 2, 6, 3, 4, 5], "hello é"),
        (&["[PAD]", "he", "##llo", "é"], &[1, 2, 2, 3], "hello é"),
        (&["<b>", "he@@", "llo", "é"], &[1, 0, 2, 3], "hello é"),
        (&["<b>", "he", "llo</w>", "é</w>"], &[1, 2, 3], "hello é"),
        (&["<b>", "he", "llo", "ĠÃ©"], &[1, 2, 3], "hello é"),
        (&["_", " ", "H", "i", "."], &[2, 3, 0, 3, 4, 1, 1], "Hii."),
        (&["<blk>", "你", "好"], &[1, 2, 0, 2], "你 好 好"),
    ];
    for (names, path, expected) in sets {
        let (file, scores) = (import_tokens(&tokens(names)).unwrap(), spoken(path, names.len(), 5.0));
        let found =
            with_decoder::<f32, _>(&file.model(), &CtcConfig::default(), |decoder| decode(decoder, &scores));
        assert_eq!(found.unwrap(), expected);
    }
}

/// What is heard when each token of `said` is clear and has a blank after it, if it is accepted.
fn hear(file: &ModelFile, names: &[&str], said: &[&str], transcript: Option<&str>) -> Option<String> {
    let column = |token| names.iter().position(|name| name == token).unwrap();
    let path: Vec<usize> = said.iter().flat_map(|token| [column(token), 0]).collect();
    let config = CtcConfig { transcript_bytes: 40, ..CtcConfig::default() };
    with_decoder::<Fixed, _>(&file.model(), &config, |decoder| {
        transcript.inspect(|text| decoder.align(text).unwrap());
        Some(decode(decoder, &spoken(&path, names.len(), 12.0))).filter(|_| decoder.is_complete())
    })
    .unwrap()
}

fn letters(text: &str) -> Vec<&str> {
    text.split_inclusive(|_| true).collect()
}

#[test]
fn each_word_of_a_command_must_fit() {
    let names = letters("_ abcdefghijklmnopqrstuvwxyz");
    let rules = "public <a> = lock the front door | turn on the (kitchen light | wi-fi) | increase the heat;";
    let file = with_grammar(&names, rules);
    for (said, expected) in [
        ("lock the frond door", Some("lock the front door")),
        ("turn on the wi fi", Some("turn on the wi-fi")),
        ("turn on the wifi", Some("turn on the wi-fi")),
        ("unlock the front door", None),
        ("turn off the kitchen light", None),
        ("decrease the heat", None),
        ("turn on the kitchen light no", None),
    ] {
        assert_eq!(hear(&file, &names, &letters(said), None).as_deref(), expected, "{said}");
    }
}

#[test]
fn characters_join_into_known_words() {
    let (names, said) = (letters("_我喜欢打开灯"), letters("打开灯"));
    let ngrams = with_text(&names, &["我 喜欢 灯", "打开 灯"]);
    for file in [&ngrams, &with_grammar(&names, "public <a> = 打开 灯;")] {
        assert_eq!(hear(file, &names, &said, None).unwrap(), "打开 灯");
    }
    for transcript in ["打开灯", "打 开灯"] {
        assert_eq!(hear(&ngrams, &names, &said, Some(transcript)).unwrap(), transcript);
    }
}

#[test]
fn punctuation_in_pieces_loses_no_words() {
    let names = ["<blk>", "▁turn", "▁left.", "▁\"pay", "▁3", ".", "5"];
    let file = with_text(&names, &["turn left", "pay 3.5"]);
    assert_eq!(hear(&file, &names, &["▁turn", ".", "▁left."], None).unwrap(), "turn left");
    for transcript in [None, Some("Pay 3.5.")] {
        assert_eq!(hear(&file, &names, &["▁\"pay", "▁3", ".", "5", "."], transcript).unwrap(), "pay 3.5");
    }
}

#[test]
fn words_have_times_confidences_and_rivals() {
    let mut scores = spoken(&[0, 2, 2, 3, 1, 0, 0, 2, 0], 4, 20.0);
    scores[7 * 4 + 3] = -0.1;
    with_decoder::<f32, _>(
        &with_ngrams(&LETTERS).model(),
        &CtcConfig { nbest: 5, ..CtcConfig::default() },
        |decoder| {
            assert_eq!(decode(decoder, &scores), "ab a");
            let words: Vec<TimedWord> = decoder.words(0).map(TimedWord::from).collect();
            assert_eq!(
                words.iter().map(|word| (word.start_ms, word.end_ms)).collect::<Vec<_>>(),
                [(20, 80), (140, 160)]
            );
            assert!(words[0].confidence > 0.99 && (0.5..0.9).contains(&words[1].confidence));
            assert_eq!((decoder.sentences(), &*text(decoder, 1)), (2, "ab b"));
            assert!(decoder.score(1) < decoder.score(0));
        },
    )
    .unwrap();
}

#[test]
fn a_hot_phrase_counts_only_when_it_is_whole() {
    let mut scores = spoken(&[2, 3, 2, 1, 3], 4, 30.0);
    scores[2 * 4 + 3] = -1.0;
    scores.splice(8..8, spoken(&[0], 4, 30.0));
    with_decoder::<f32, _>(
        &with_ngrams(&LETTERS).model(),
        &CtcConfig { hot_word_bytes: 8, ..CtcConfig::default() },
        |decoder| {
            for (hot, expected) in [("", "aba b"), ("ABB b\r\n", "abb b"), ("abb a", "aba b")] {
                decoder.set_hot_words(hot).unwrap();
                decoder.reset();
                assert_eq!(decode(decoder, &scores), expected, "{hot}");
            }
            assert_eq!(decoder.set_hot_words("ab3"), Err(Error::UnknownWord));
            assert_eq!(decoder.set_hot_words("aaaa\nbbbb"), Err(Error::PastLimit));
        },
    )
    .unwrap();
}

fn stream(decoder: &mut CtcDecoder<Fixed>, scores: &[f32], frames: usize) -> Result<Vec<String>> {
    let facts = |decoder: &CtcDecoder<Fixed>| {
        let sentences = (0..decoder.sentences())
            .map(|rank| (decoder.score(rank), decoder.words(rank).collect::<Vec<_>>()));
        format!("{:?} {:?}", sentences.collect::<Vec<_>>(), decoder.slots().collect::<Vec<_>>())
    };
    let mut results = Vec::new();
    decoder.reset();
    for mut block in scores.chunks(frames * decoder.model().width()) {
        while decoder.feed(&mut block)? {
            results.push(facts(decoder));
        }
        decoder.partial();
        facts(decoder);
    }
    decoder.finish()?;
    results.push(facts(decoder));
    Ok(results)
}

#[test]
fn long_streams_depend_on_neither_chunks_nor_vector_level() {
    let names: Vec<String> = LETTERS
        .map(String::from)
        .into_iter()
        .chain((0..600).map(|id| format!("{id:b}").replace('0', "A").replace('1', "B")))
        .collect();
    for (names, frames, spread) in
        [(&names[..4], 9000, 12.0), (&names[..37], 900, 40.0), (&names[..], 30, 5.0)]
    {
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        let (file, scores) = (with_ngrams(&names), random_scores(1, frames * names.len(), spread));
        let config = CtcConfig { nbest: 3, max_active: 8, lattice_nodes: 200, ..CtcConfig::default() };
        with_decoder(&file.model(), &config, |decoder| {
            let expected = stream(decoder, &scores, frames).unwrap();
            assert!(frames < 9000 || expected.len() > 2);
            at_every_level(|_| assert_eq!(stream(decoder, &scores, 7).unwrap(), expected));
            decoder.reset();
            let mut rest = &scores[..];
            assert_eq!(allocations::during(|| while decoder.feed(&mut rest).unwrap() {}), 0);
        })
        .unwrap();
    }
}

#[test]
fn clear_scores_survive_a_small_lattice() {
    let mut random = Rng::with_seed(3);
    let path: Vec<usize> = (0..800).flat_map(|_| [random.usize(1..4), 0]).collect();
    let said: String =
        path.iter().filter(|&&token| token > 0).map(|&token| LETTERS[token].replace('|', " ")).collect();
    let (scores, config) =
        (spoken(&path, 4, 3.0), CtcConfig { max_active: 60, lattice_nodes: 64, ..CtcConfig::default() });
    let found =
        with_decoder::<f32, _>(&import_tokens(&tokens(&LETTERS)).unwrap().model(), &config, |decoder| {
            decode(decoder, &scores)
        });
    assert_eq!(found.unwrap(), said.split_whitespace().collect::<Vec<_>>().join(" "));
}

#[test]
fn bad_scores_leave_it_usable() {
    with_decoder::<Fixed, _>(&with_ngrams(&LETTERS).model(), &CtcConfig::default(), |decoder| {
        assert_eq!(decoder.feed(&mut &[0.0; 5][..]), Err(Error::BadArgument));
        for bad in [
            [0.0, f32::NAN, 0.0, 0.0],
            [-f32::NAN, 0.0, 0.0, 0.0],
            [f32::INFINITY; 4],
            [f32::NEG_INFINITY; 4],
        ] {
            let scores = [spoken(&[0], 4, 30.0), bad.to_vec()].concat();
            let mut rest = &scores[..];
            assert_eq!((decoder.feed(&mut rest), rest.len()), (Err(Error::NotFinite), 4));
        }
        assert_eq!(decode(decoder, &spoken(&[2, 3], 4, f32::INFINITY)), "ab");
        assert_eq!(decoder.finish(), Err(Error::WrongOrder));
        assert_eq!(decoder.align("ab"), Err(Error::PastLimit));
    })
    .unwrap();
}

#[test]
fn damaged_models_never_panic() {
    let scores = random_scores(2, 200, 12.0);
    for file in
        [with_ngrams(&LETTERS), with_ngrams(&PIECES), with_grammar(&LETTERS, "public <a> = (a {x} | ab)+;")]
    {
        with_damage(file.bytes(), 1000, |bytes| {
            let config = CtcConfig {
                nbest: 2,
                lattice_nodes: 64,
                max_active: 4,
                hot_word_bytes: 16,
                ..CtcConfig::default()
            };
            _ = Model::open_unverified(bytes).and_then(|model| {
                with_decoder(&model, &config, |decoder| {
                    (decoder.set_hot_words("ab a"), stream(decoder, &scores, 10))
                })
            });
        });
    }
}
