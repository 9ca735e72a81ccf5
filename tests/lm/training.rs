//! Training, pruning and interpolation.

use std::io::Cursor;

use dunnock::io::TextReader;
use dunnock::lm::{Corpus, Mixture, Ngrams, PackOptions, Pruner, TrainOptions, arpa};
use dunnock::pack::Packer;
use dunnock_core::lm::{BEGIN, COMPONENT, LanguageModel, MAX_ORDER, SentenceScore};
use proptest::prelude::*;

use crate::random::{EXACT, sentences, train, trained};
use crate::support;

/// Checks the distribution after every prefix of some sentences.
fn assert_sums_to_one(ngrams: &Ngrams, sentences: &[String]) {
    let file = ngrams.to_model(EXACT).unwrap();
    let lm = LanguageModel::new(&file.model()).unwrap();
    for sentence in sentences.iter().take(8) {
        let mut state = lm.begin();
        for word in sentence.split(' ') {
            let words = (0..lm.vocabulary().len() as u32).filter(|&id| id != BEGIN);
            let sum: f64 =
                words.map(|id| f64::from(lm.advance::<f32>(&mut state.clone(), id).score).exp()).sum();
            assert!((sum - 1.0).abs() < 1e-4, "the sum before {word} in {sentence:?} is {sum}");
            lm.advance::<f32>(&mut state, lm.id(word));
        }
    }
}

fn perplexity(ngrams: &Ngrams, sentences: &[String]) -> f64 {
    let (file, mut total) = (ngrams.to_model(EXACT).unwrap(), SentenceScore::default());
    let lm = LanguageModel::new(&file.model()).unwrap();
    lm.score_sentences::<f32>(sentences.iter().map(String::as_str), |sentence| total.add(&sentence));
    total.perplexities().0
}

proptest! {
    #![proptest_config(support::seeded(40))]

    #[test]
    fn trained_and_pruned_models_sum_to_one(
        seed: u64,
        order in 1..=MAX_ORDER,
        size in 0..10u32,
        cutoffs in prop::sample::select(vec![vec![], vec![1], vec![0, 1], vec![0, 0, 2]]),
        max_words in prop::option::of(0..50usize),
        share in 0.0..1.0,
    ) {
        let text = sentences(seed, 1 << size, 200);
        let cutoffs = cutoffs.into_iter().take(order).collect();
        let ngrams = train(&text, &TrainOptions { order, cutoffs, max_words });
        prop_assert!(ngrams.words.len() <= max_words.unwrap_or(200) + 3);
        assert_sums_to_one(&ngrams, &text);
        let count = (share * ngrams.count() as f64) as usize;
        let pruned = Pruner::new(&ngrams, |_| false).keep(count);
        prop_assert!(pruned.count() <= count + 3);
        assert_sums_to_one(&pruned, &text);
    }
}

#[test]
fn cutoffs_drop_just_the_rare_ngrams() {
    let text = ["a b c", "a b d", "a b c"].map(String::from);
    let ngrams = train(&text, &TrainOptions { order: 3, cutoffs: vec![0, 0, 1], max_words: None });
    let has = |text: &str| {
        ngrams.find(&text.split(' ').map(|word| ngrams.words.id(word).unwrap()).collect::<Vec<_>>()).is_some()
    };
    assert!(has("a b c") && has("b d") && !has("a b d"));
}

#[test]
fn a_larger_budget_is_filled_and_predicts_better() {
    let ngrams = trained(4, 8000, 4);
    let test = sentences(5, 500, 300);
    for budget in [16_000, 40_000] {
        let (_, packer) =
            ngrams.pack_within(budget, &Packer::default(), COMPONENT, PackOptions::default()).unwrap();
        assert!((budget * 95 / 100..=budget).contains(&packer.size()), "{} bytes", packer.size());
    }
    // Perplexities can be compared only over the same words.
    let perplexities =
        [500, 1500].map(|count| perplexity(&Pruner::new(&ngrams, |_| true).keep(count), &test));
    assert!(perplexities[1] < perplexities[0], "{perplexities:?}");
}

/// Kneser-Ney's own unigrams make `a` rare, as it follows only one word.
#[test]
fn a_model_pruned_to_unigrams_has_the_frequencies_of_its_text() {
    let text: Vec<String> =
        (0..900).map(|line| format!("{}w{}", "x a ".repeat(1 + line % 3), line % 30)).collect();
    let ngrams = train(&text, &TrainOptions { order: 3, ..TrainOptions::default() });
    let pruned = Pruner::new(&ngrams, |_| true).keep(0);
    let probability = |ngrams: &Ngrams| ngrams.probability(&[ngrams.words.id("a").unwrap()]).exp();
    assert!(pruned.orders.len() == 1 && probability(&ngrams) < 0.05);
    assert!((probability(&pruned) - 1.0 / 3.0).abs() < 0.02, "{}", probability(&pruned));
}

#[test]
fn a_mixture_is_weighted_by_its_dev_text_and_sums_to_one() {
    let rename = |text: Vec<String>| -> Vec<String> {
        text.iter().map(|line| line.replace("w1", "v1").replace('0', "3")).collect()
    };
    let second =
        train(&rename(sentences(7, 2000, 300)), &TrainOptions { order: 2, ..TrainOptions::default() });
    let models = [trained(6, 2000, 3), second];
    let dev = [sentences(8, 300, 300), rename(sentences(9, 100, 300))].concat();
    let mixture = Mixture::new(&models).unwrap();
    let weights = mixture.fit(TextReader::new("dev", Cursor::new(dev.join("\n")))).unwrap();
    assert!((0.6..0.85).contains(&weights[0]), "{weights:?}");
    let merged = mixture.merge(&weights).unwrap();
    assert_sums_to_one(&merged, &dev[296..]);
    for other in [[0.97, 0.03], [0.3, 0.7]] {
        assert!(perplexity(&merged, &dev) < perplexity(&mixture.merge(&other).unwrap(), &dev));
    }
}

#[test]
fn training_matches_lmplz() {
    let Some(folder) = support::data("lm/kenlm-small") else { return };
    let mut corpus = Corpus::default();
    corpus.read(TextReader::open(&folder.join("train.en.gz")).unwrap()).unwrap();
    let ours = Ngrams::train(corpus, &TrainOptions::default()).unwrap();
    let theirs = arpa::read_file(&folder.join("lm.arpa.gz")).unwrap();
    assert_eq!(ours.count(), theirs.count());
    for (ours, theirs) in ours.orders.iter().zip(&theirs.orders) {
        assert_eq!((&ours.starts, &ours.words), (&theirs.starts, &theirs.words));
        let pairs = ours
            .probabilities
            .iter()
            .zip(&theirs.probabilities)
            .chain(ours.backoffs.iter().zip(&theirs.backoffs));
        let worst = pairs.map(|(ours, theirs)| (ours - theirs).abs()).fold(0.0, f32::max);
        assert!(worst / std::f32::consts::LN_10 < 1e-4, "off by {worst}");
    }
}

#[test]
fn pruning_pays_no_heed_to_wild_backoff_weights() {
    // Pruning it once leaves n-grams whose suffixes are missing.
    let proper = Pruner::new(&trained(4, 2000, 4), |_| true).keep(4000);
    let pruned = |ngrams: &Ngrams| Pruner::new(ngrams, |_| false).keep(1500).to_model(EXACT).unwrap();
    for wild in [0.0, 230.0, -230.0] {
        let mut ngrams = proper.clone();
        ngrams.orders.iter_mut().for_each(|order| order.backoffs.fill(wild));
        assert!(pruned(&ngrams).bytes() == pruned(&proper).bytes(), "{wild}");
    }
}
