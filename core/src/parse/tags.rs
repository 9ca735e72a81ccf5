//! The meaning of a sentence of a JSGF grammar: `intent(name=value, ...)`.

use core::fmt::{self, Write};

use super::Node;

/// The root's child is the intent, and a node labelled `{name}` or `{name=value}` is a slot.
pub fn write<'a>(
    nodes: &'a [Node],
    label: impl Fn(&'a Node) -> &'a str,
    output: &mut dyn Write,
) -> fmt::Result {
    output.write_str(nodes.get(1).map_or("", &label))?;
    let mut before = "(";
    for (index, node) in nodes.iter().enumerate().filter(|(_, node)| !node.is_word()) {
        let Some(tag) = label(node).strip_prefix('{').and_then(|tag| tag.strip_suffix('}')) else { continue };
        let covered = if tag.contains(['=']) { 0 } else { node.span().len() };
        if covered == 0 && !tag.contains(['=']) {
            continue;
        }
        output.write_str(core::mem::replace(&mut before, ", "))?;
        output.write_str(tag)?;
        for (place, word) in nodes.iter().skip(index).filter(|word| word.is_word()).take(covered).enumerate()
        {
            output.write_str(if place == 0 { "=" } else { " " })?;
            output.write_str(label(word))?;
        }
    }
    output.write_str(if before == "(" { "()" } else { ")" })
}
