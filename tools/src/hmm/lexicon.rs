//! Extends counts of words under labels to rare and unseen words, by their spelling.

use dunnock_core::hmm::spellings::find_class;

use crate::words::Words;

/// Words seen at most this often are like those never seen.
const RARE: f64 = 10.0;
/// A class is kept if so many rare words belong to it.
const CLASS_WORDS: usize = 3;
/// How many words' worth of evidence a class takes from the next wider one.
const WIDER_CLASS: f64 = 6.0;
/// How many occurrences' worth a word takes from its class.
const CLASS_PRIOR: f64 = 0.25;
/// The share that a capitalised word, seen only in lower case, takes from that form.
const LOWER_CASE: f64 = 0.6;

/// For each word, the labels that it had and how often.
pub type Counts = Vec<Vec<(u32, f64)>>;

/// Words, and the classes of [`dunnock_core::hmm::Spellings`] after them, with smoothed counts.
pub struct Lexicon {
    /// The given words keep their ids.
    pub spellings: Words,
    /// The counts of each spelling.
    pub counts: Counts,
}

fn total(counts: &[(u32, f64)]) -> f64 {
    counts.iter().map(|entry| entry.1).sum()
}

/// The classes of a word, widest first.
fn classes_of(word: &str) -> Vec<String> {
    let mut classes = Vec::new();
    find_class(word, |class| -> Option<()> {
        classes.insert(0, String::from_utf8_lossy(class).into_owned());
        None
    });
    classes
}

fn swap_initial_case(word: &str) -> String {
    let mut letters = word.chars();
    let initial: String = match letters.next() {
        Some(initial) if initial.is_uppercase() => initial.to_lowercase().collect(),
        other => other.into_iter().flat_map(char::to_uppercase).collect(),
    };
    initial + letters.as_str()
}

/// Each class's distribution over the labels.
struct Classes {
    names: Words,
    shares: Vec<Vec<f64>>,
}

impl Classes {
    fn learn(words: &Words, counts: &Counts, labels: usize) -> Self {
        // In a small or repetitive corpus, the rarer half of the words must do.
        let mut totals: Vec<f64> = counts.iter().map(|counts| total(counts)).collect();
        totals.sort_by(f64::total_cmp);
        let most = totals.get(totals.len() / 2).map_or(RARE, |median| median.max(RARE));
        let rare = || words.iter().zip(counts).filter(|(_, counts)| total(counts) <= most);
        let (mut seen, mut members) = (Words::default(), Vec::new());
        for class in rare().flat_map(|(word, _)| classes_of(word)) {
            let id = seen.add(&class) as usize;
            members.resize(seen.len(), 0);
            members[id] += 1;
        }
        let (mut names, mut shares, mut wider) = (Words::default(), Vec::new(), Vec::new());
        for (word, counts) in rare() {
            let kept = |class: &&String| {
                *class == " " || seen.id(class).is_some_and(|id| members[id as usize] >= CLASS_WORDS)
            };
            let mut last = None;
            for class in classes_of(word).iter().filter(kept) {
                let id = names.add(class) as usize;
                if id == shares.len() {
                    shares.push(vec![0.0; labels]);
                    wider.push(last);
                }
                counts.iter().for_each(|&(label, count)| shares[id][label as usize] += count / total(counts));
                last = Some(id);
            }
        }
        for (id, wider) in wider.into_iter().enumerate() {
            let prior = wider.map_or(vec![0.0; labels], |wider: usize| shares[wider].clone());
            shares[id].iter_mut().zip(prior).for_each(|(share, prior)| *share += WIDER_CLASS * prior);
            super::definition::normalise(&mut shares[id]);
        }
        Self { names, shares }
    }

    fn of(&self, word: &str) -> usize {
        find_class(word, |class| self.names.id(str::from_utf8(class).ok()?)).unwrap_or(0) as usize
    }
}

impl Lexicon {
    /// Smooths `counts`. A label that was not seen with a spelling is left out below `least_share` of it.
    pub fn smooth(words: &Words, counts: &Counts, labels: usize, least_share: f64) -> Self {
        let classes = Classes::learn(words, counts, labels);
        // `count` occurrences, shared out as the class with weight `prior`, and as each of `evidence`.
        let blend =
            |class: usize, prior: f64, evidence: &[(&[(u32, f64)], f64)], count: f64| -> Vec<(u32, f64)> {
                let mut shares: Vec<f64> = classes.shares[class].iter().map(|share| share * prior).collect();
                for &(counts, weight) in evidence {
                    counts
                        .iter()
                        .for_each(|&(label, seen)| shares[label as usize] += weight * seen / total(counts));
                }
                super::definition::normalise(&mut shares);
                let seen =
                    |label| evidence.iter().any(|(counts, _)| counts.iter().any(|entry| entry.0 == label));
                let kept = (0..).zip(shares).filter(|&(label, share)| share >= least_share || seen(label));
                kept.map(|(label, share)| (label, share * count)).collect()
            };
        let mut lexicon = Self { spellings: words.clone(), counts: Vec::new() };
        let mut unseen = vec![0.01; classes.names.len()];
        for (word, own) in words.iter().zip(counts) {
            let other = words.id(&swap_initial_case(word)).map_or(&[][..], |id| &counts[id as usize]);
            let borrowed =
                if word.starts_with(char::is_uppercase) { 2.0 * CLASS_PRIOR } else { CLASS_PRIOR / 4.0 };
            lexicon.counts.push(blend(
                classes.of(word),
                CLASS_PRIOR,
                &[(own, total(own)), (other, borrowed)],
                total(own),
            ));
            unseen[classes.of(word)] += if total(own) < 1.5 { 0.5 } else { 0.0 };
        }
        for (word, own) in words.iter().zip(counts).filter(|(word, _)| word.starts_with(char::is_lowercase)) {
            let capitalised = swap_initial_case(word);
            if lexicon.spellings.add(&capitalised) as usize == lexicon.counts.len() {
                lexicon.counts.push(blend(
                    classes.of(&capitalised),
                    1.0 - LOWER_CASE,
                    &[(own, LOWER_CASE)],
                    0.05,
                ));
            }
        }
        for (class, name) in classes.names.iter().enumerate() {
            if lexicon.spellings.add(name) as usize == lexicon.counts.len() {
                lexicon.counts.push(blend(class, 1.0, &[], unseen[class]));
            }
        }
        lexicon
    }
}

/// Adds to the count of `label` in a row of [`Counts`].
pub fn add_count(counts: &mut Vec<(u32, f64)>, label: u32, count: f64) {
    match counts.iter_mut().find(|entry| entry.0 == label) {
        Some(entry) => entry.1 += count,
        None => counts.push((label, count)),
    }
}
