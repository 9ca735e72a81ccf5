//! Draws trees.

use std::fmt::{self, Write};

use dunnock_core::parse::{ParseScore, Parser};

/// Sizes in pixels: of a letter of the monospaced font, of a level, and between neighbours.
const LETTER: usize = 9;
const LEVEL: usize = 44;
const GAP: usize = 16;

/// Writes the parser's present tree as an SVG document on one line.
pub fn write_svg<S: ParseScore>(parser: &Parser<S>, svg: &mut String) -> fmt::Result {
    let nodes = parser.nodes();
    // The last entry of each table stands for the parent of the roots.
    let parent = |at: usize| nodes[at].parent().unwrap_or(nodes.len());
    let (mut widths, mut inner) = (vec![0; nodes.len()], vec![0; nodes.len() + 1]);
    for (at, node) in nodes.iter().enumerate().rev() {
        let columns: usize =
            parser.label(node).chars().map(|letter| if letter >= '\u{2e80}' { 2 } else { 1 }).sum();
        widths[at] = inner[at].max(columns * LETTER + GAP);
        inner[parent(at)] += widths[at];
    }
    let (mut next_left, mut points) = (vec![0; nodes.len() + 1], vec![(0, 0); nodes.len() + 1]);
    for at in 0..nodes.len() {
        let left = next_left[parent(at)];
        (next_left[parent(at)], next_left[at]) = (left + widths[at], left + (widths[at] - inner[at]) / 2);
        points[at] = (left + widths[at] / 2, points[parent(at)].1 + LEVEL);
    }
    let (width, height) = (inner[nodes.len()], points.iter().map(|point| point.1).max().unwrap_or(0));
    write!(
        svg,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}""#
    )?;
    svg.push_str(r#" font-family="monospace" font-size="14" text-anchor="middle"><rect width="100%" height="100%" fill="white"/>"#);
    for (node, &(x, bottom)) in nodes.iter().zip(&points) {
        let y = bottom - LEVEL / 2;
        if let Some(parent) = node.parent() {
            write!(
                svg,
                r#"<path d="M{} {}L{x} {}" stroke="gray"/>"#,
                points[parent].0,
                y + 5 - LEVEL,
                y - 14
            )?;
        }
        write!(
            svg,
            r#"<text x="{x}" y="{y}" fill="{}">"#,
            if node.is_word() { "darkgreen" } else { "black" }
        )?;
        for letter in parser.label(node).chars() {
            match letter {
                '<' | '>' | '&' => write!(svg, "&#{};", u32::from(letter))?,
                ..' ' | '\u{fffe}' | '\u{ffff}' => svg.push(char::REPLACEMENT_CHARACTER),
                _ => svg.push(letter),
            }
        }
        svg.push_str("</text>");
    }
    svg.write_str("</svg>")
}
