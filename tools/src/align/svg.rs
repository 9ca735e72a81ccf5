//! A picture of one pair's links.

use super::Link;

const CHARACTER_WIDTH: usize = 9;
const GAP: usize = 14;
/// The baselines of the source and the target.
const ROWS: [usize; 2] = [26, 136];

/// The source words above the target words, with a line for each link.
pub fn draw(words: [&[&str]; 2], links: &[Link]) -> String {
    let width = |word: &str| {
        word.chars().map(|character| 1 + usize::from(character >= '\u{2e80}')).sum::<usize>()
            * CHARACTER_WIDTH
            + GAP
    };
    let totals = words.map(|row| row.iter().map(|word| width(word)).sum::<usize>());
    let total = totals[0].max(totals[1]) + 2 * GAP;
    let centres = [0, 1].map(|side| {
        let next = |left: &mut usize, word: &&str| {
            *left += width(word);
            Some(*left - width(word) / 2)
        };
        words[side].iter().scan((total - totals[side]) / 2, next).collect::<Vec<_>>()
    });
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{total}\" height=\"156\" font-family=\"monospace\" \
         font-size=\"15\" text-anchor=\"middle\">\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n"
    );
    for link in links {
        let ([top, bottom], [y1, y2]) =
            ([0, 1].map(|side| centres[side][usize::from(link[side])]), [ROWS[0] + 8, ROWS[1] - 18]);
        svg += &format!(
            "<line x1=\"{top}\" y1=\"{y1}\" x2=\"{bottom}\" y2=\"{y2}\" stroke=\"#2a6fb0\" stroke-width=\"1.5\"/>\n"
        );
    }
    for ((row, centres), y) in words.iter().zip(&centres).zip(ROWS) {
        for (word, x) in row.iter().zip(centres) {
            svg += &format!(
                "<text x=\"{x}\" y=\"{y}\">{}</text>\n",
                html_escape::encode_text(&word.replace(char::is_control, "\u{fffd}"))
            );
        }
    }
    svg + "</svg>\n"
}
