//! The stream of calls, on a toy model.

use dunnock_core::speech::front::Number;
use dunnock_core::speech::{Config, Recognizer, SpeechModel};
use dunnock_core::{Error, Fixed, Model};

use crate::support::{allocations, at_every_level, with_damage};
use crate::toy::{Toy, babble};

fn config() -> Config {
    let mut config = Config { transcript_words: 4, ..Config::default() };
    (config.search.language_weight, config.search.word_score) = (Fixed::ONE, Fixed(0));
    (config.search.cache_bytes, config.search.lattice_nodes, config.search.max_active) = (10_000, 2000, 100);
    config.search.nbest = 3;
    config
}

/// Everything about each utterance.
fn hear<S: Number>(recognizer: &mut Recognizer<S>, samples: &[i16], chunk: usize) -> Vec<String> {
    let describe = |recognizer: &Recognizer<S>| {
        let sentences = (0..recognizer.sentences())
            .map(|rank| (recognizer.score(rank), recognizer.words(rank).collect::<Vec<_>>()));
        format!("{:?}", sentences.collect::<Vec<_>>())
    };
    let mut utterances = Vec::new();
    for mut block in samples.chunks(chunk) {
        while recognizer.feed(&mut block).unwrap() {
            utterances.push(describe(recognizer));
        }
        recognizer.partial();
    }
    recognizer.finish().unwrap();
    utterances.push(describe(recognizer));
    recognizer.reset();
    utterances
}

fn with_recognizer<S: Number>(config: Config, check: impl FnOnce(&mut Recognizer<S>)) {
    let file = Toy::new(1, 3, true, 8).pack();
    let model = SpeechModel::new(&file.model()).unwrap();
    let size = Recognizer::<S>::size(&model, &config).unwrap();
    let mut memory = Box::new_uninit_slice(size);
    assert_eq!(Recognizer::<S>::new(&model, &config, &mut memory[1..]).err(), Some(Error::ShortWorkspace));
    check(&mut Recognizer::new(&model, &config, &mut memory).unwrap());
}

#[test]
fn results_do_not_depend_on_chunks_or_earlier_audio() {
    for sample_rate in [16000, 11025, 22050] {
        with_recognizer::<f32>(Config { sample_rate, ..config() }, |recognizer| {
            let samples = babble(2, 10);
            let expected = hear(recognizer, &samples, samples.len());
            assert!(expected.len() >= 2 && expected[0].contains("Word"), "{expected:?}");
            hear(recognizer, &babble(3, 2), 100);
            for chunk in [1, 159, 1600, 20_000] {
                assert_eq!(hear(recognizer, &samples, chunk), expected);
            }
        });
    }
}

#[test]
fn fixed_point_is_the_same_at_every_level() {
    with_recognizer::<Fixed>(config(), |recognizer| {
        let expected = hear(recognizer, &babble(2, 10), 1000);
        at_every_level(|_| assert_eq!(hear(recognizer, &babble(2, 10), 1000), expected));
    });
}

#[test]
fn unbroken_sound_is_cut_into_utterances_without_allocating() {
    with_recognizer::<Fixed>(config(), |recognizer| {
        let (samples, mut last_end, mut utterances) = (babble(4, 3), 0, 0);
        let work = || {
            for mut block in std::iter::repeat_n(&samples[..], 200) {
                while recognizer.feed(&mut block).unwrap() {
                    for word in recognizer.words(0) {
                        assert!(last_end <= word.start_ms && word.start_ms < word.end_ms);
                        last_end = word.end_ms;
                    }
                    utterances += 1;
                }
            }
        };
        assert_eq!(allocations::during(work), 0);
        assert!(utterances >= 2 && last_end > 80_000, "{utterances} utterances, to {last_end} ms");
    });
}

#[test]
fn bad_calls_leave_it_usable() {
    with_recognizer::<f32>(config(), |recognizer| {
        let expected = hear(recognizer, &babble(2, 3), 500);
        assert_eq!(recognizer.feed(&mut &[0.0, f32::NAN][..]), Err(Error::NotFinite));
        assert_eq!(recognizer.feed(&mut &[f32::INFINITY][..]), Err(Error::NotFinite));
        assert_eq!(hear(recognizer, &babble(2, 3), 500), expected);
        recognizer.finish().unwrap();
        assert_eq!(recognizer.words(0).count(), 0);
        assert_eq!(recognizer.finish(), Err(Error::WrongOrder));
        assert_eq!(recognizer.feed(&mut &[0i16][..]), Err(Error::WrongOrder));
        assert_eq!(recognizer.align("w1 what"), Err(Error::UnknownWord));
        assert_eq!(recognizer.align("w1 w1 w1 w1 w1"), Err(Error::PastLimit));
        assert_eq!(hear(recognizer, &babble(2, 3), 500), expected);
    });
}

#[test]
fn alignment_gives_just_the_transcript() {
    with_recognizer::<Fixed>(config(), |recognizer| {
        recognizer.align("“W3, w0-w0 — w5!”").unwrap();
        assert_eq!(recognizer.feed(&mut &babble(2, 6)[..]), Ok(false));
        recognizer.finish().unwrap();
        assert!(recognizer.is_complete());
        assert_eq!(recognizer.words(0).map(|word| word.text).collect::<Vec<_>>(), ["w3", "w0", "w0", "w5"]);
    });
}

#[test]
fn damaged_models_do_no_harm() {
    fn open_and_use<S: Number>(bytes: &[u8], samples: &[i16]) -> dunnock_core::Result<()> {
        let model = SpeechModel::new(&Model::open_unverified(bytes)?)?;
        let mut memory = Box::new_uninit_slice(1 << 20);
        let mut recognizer = Recognizer::<S>::new(&model, &config(), &mut memory)?;
        hear(&mut recognizer, samples, 2000);
        recognizer.align("w1 w2")?;
        hear(&mut recognizer, &samples[..4000], 2000);
        Ok(())
    }
    let samples = babble(2, 2);
    for (states, tied) in [(3, true), (5, false)] {
        with_damage(Toy::new(1, states, tied, 3).pack().bytes(), 300, |bytes| {
            let _ = (open_and_use::<f32>(bytes, &samples), open_and_use::<Fixed>(bytes, &samples));
        });
    }
}
