//! Brackets and quotes that have no partner.

use crate::text::is_double_quote;

const BRACKETS: [[char; 2]; 6] = [['(', ')'], ['[', ']'], ['{', '}'], ['（', '）'], ['¿', '?'], ['¡', '!']];
/// So many of the last brackets may close without having opened.
const OPTIONAL: usize = 2;

/// How many brackets close too early or never, plus one for an odd number of double quotes.
pub fn unmatched(text: &str) -> usize {
    let (mut open, mut early, mut quotes) = ([0usize; BRACKETS.len()], 0, 0);
    for (place, mark) in text.char_indices().filter(|(_, mark)| !mark.is_ascii_alphanumeric() && *mark != ' ')
    {
        // Moses's tokeniser escapes quotes.
        quotes += usize::from(is_double_quote(mark) || text.as_bytes()[place..].starts_with(b"&quot;"));
        for (kind, (open, pair)) in open.iter_mut().zip(BRACKETS).enumerate() {
            early += usize::from(mark == pair[1] && *open == 0 && kind < BRACKETS.len() - OPTIONAL);
            *open = (*open + usize::from(mark == pair[0])).saturating_sub(usize::from(mark == pair[1]));
        }
    }
    open.iter().sum::<usize>() + early + quotes % 2
}
