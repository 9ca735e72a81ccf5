//! Target text as words that carry their own spacing and their usual case.
//!
//! A mark on punctuation says which side has no space. The n-gram model then learns each language's habits of
//! spacing as it learns anything else.

use dunnock_core::text::{GLUE, Kind, NUMBER, Rules, Token, is_double_quote};
use hashbrown::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::UNTRANSLATED;
use crate::io::Lines;
use crate::sentences::Sentences;

/// The words of each line, with the first of each sentence in the case that it has elsewhere.
pub fn target_sentences<'l>(rules: &Rules, parts: impl Iterator<Item = &'l Lines> + Clone) -> Sentences {
    let lines = || parts.clone().flat_map(Lines::iter);
    let count = |mark: char| lines().filter(|line| line.contains(mark)).count();
    let apostrophe = if count('’') > count('\'') { "’" } else { "'" };
    let (mut sentences, mut initial) = (Sentences::default(), Vec::new());
    for line in lines() {
        let line = if line.is_ascii() && apostrophe == "'" {
            line.into()
        } else {
            line.nfc().collect::<String>().replace(['\'', '’'], apostrophe)
        };
        push_line(rules, &line, &mut sentences, &mut initial);
    }
    truecase(&mut sentences, &initial);
    sentences
}

/// Adds a line, and to `initial` the place of each sentence's first word.
fn push_line(rules: &Rules, line: &str, sentences: &mut Sentences, initial: &mut Vec<usize>) {
    let mut tokens = rules.tokens(line, 0).peekable();
    let (mut word, mut glued, mut starts) = (String::new(), false, true);
    while let Some((token, ends_sentence)) = tokens.next() {
        let [before, after] = glue(line, &token, glued, tokens.peek().map(|next| next.0.kind));
        word.clear();
        word.extend(before.then_some(GLUE));
        word.push_str(match token.kind {
            Kind::Word | Kind::Punctuation => token.text(line),
            Kind::Symbol => {
                (glued, starts) = (
                    false,
                    starts
                        || ends_sentence
                        || token.neighbours(line)[0].is_none()
                            && token.text(line).starts_with(is_double_quote),
                );
                continue;
            }
            Kind::Number => NUMBER,
            Kind::Verbatim => UNTRANSLATED,
        });
        word.extend(after.then_some(GLUE));
        if starts && token.kind == Kind::Word {
            initial.push(sentences.ids.len());
        }
        sentences.push_word(&word);
        (glued, starts) = (after, ends_sentence || (starts && token.kind == Kind::Punctuation));
    }
    sentences.end_sentence();
}

/// The sides of a token to mark. `glued` tells whether the token before it has marked their join.
fn glue(line: &str, token: &Token, glued: bool, next: Option<Kind>) -> [bool; 2] {
    let ([before, after], text) = (token.neighbours(line).map(|side| side.is_some()), token.text(line));
    match token.kind {
        Kind::Word => [text.starts_with(['\'', '’']), text.ends_with(['\'', '’'])],
        // The join between two marks belongs to the second, so that each keeps its usual form.
        Kind::Punctuation => [before && !glued, after && matches!(next, Some(Kind::Word | Kind::Number))],
        Kind::Number | Kind::Symbol | Kind::Verbatim => [false; 2],
    }
}

fn truecase(sentences: &mut Sentences, initial: &[usize]) {
    let mut elsewhere = sentences.counts();
    initial.iter().for_each(|&place| elsewhere[sentences.ids[place] as usize] -= 1);
    let mut usual: HashMap<String, (u32, u32)> = HashMap::new();
    for ((word, &count), id) in sentences.words.iter().zip(&elsewhere).zip(0..).filter(|word| *word.0.1 > 0) {
        let best = usual.entry(word.to_lowercase()).or_insert((count, id));
        *best = (*best).max((count, id));
    }
    let mut replacements = HashMap::new();
    for &place in initial {
        let id = sentences.ids[place];
        sentences.ids[place] = *replacements.entry(id).or_insert_with(|| {
            let word = sentences.words.word(id);
            let (small, has_inner_capital) =
                (word.to_lowercase(), word.chars().skip(1).any(char::is_uppercase));
            usual.get(&small).map_or_else(
                || if has_inner_capital { id } else { sentences.words.add(&small) },
                |usual| usual.1,
            )
        });
    }
}
