//! BitPar's grammar and lexicon, which hold counts.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::nltk::{Imported, MAX_BYTES, parse_weight};
use super::{Grammar, Item, Rule};
use crate::io::{read_text, unseen_cause};

/// Reads both files. The first rule's parent is the start symbol, and counts become relative frequencies.
pub fn read(rules: &Path, lexicon: &Path) -> Result<Imported> {
    let mut grammar = Grammar::default();
    for (path, read_line) in
        [(rules, read_rule as fn(&mut Grammar, &str) -> Result<()>), (lexicon, read_entry)]
    {
        let before = grammar.rules.len();
        for (number, line) in
            (1..).zip(read_text(path, MAX_BYTES)?.lines()).filter(|line| !line.1.trim_ascii().is_empty())
        {
            let first = grammar.rules.len();
            read_line(&mut grammar, line.trim_ascii())
                .with_context(|| format!("{}:{number}{}", path.display(), unseen_cause(line)))?;
            grammar.rules[first..].iter_mut().for_each(|rule| rule.line = number);
        }
        ensure!(grammar.rules.len() > before, "{}: the file is empty", path.display());
    }
    grammar.normalise();
    let warnings = grammar.review().with_context(|| rules.display().to_string())?;
    Ok(Imported { grammar, warnings })
}

fn read_rule(grammar: &mut Grammar, line: &str) -> Result<()> {
    let fields: Vec<&str> = line.split_ascii_whitespace().collect();
    let [count, parent, children @ ..] = &fields[..] else {
        bail!("expected a count, a parent and its children")
    };
    let (count, parent) = (parse_weight(count)?, grammar.symbol(parent));
    let items = children.iter().map(|child| Item::Symbol(grammar.symbol(child))).collect();
    grammar.rules.push(Rule::new(parent, items, count));
    Ok(())
}

fn read_entry(grammar: &mut Grammar, line: &str) -> Result<()> {
    const FORM: &str = "expected a word, then pairs of a tag and a count";
    let fields: Vec<&str> = line.split_ascii_whitespace().collect();
    // Only a tab can end a word that has spaces.
    let by_tab = line.split_once('\t').map(|(word, _)| word.split_ascii_whitespace().count());
    let pairs_from =
        |at: &usize| fields.get(*at..).is_some_and(|rest| !rest.is_empty() && rest.len() % 2 == 0);
    let (word, pairs) = fields.split_at(by_tab.into_iter().chain([1]).find(pairs_from).context(FORM)?);
    for pair in pairs.chunks(2) {
        let rule =
            Rule::new(grammar.symbol(pair[0]), grammar.terminal(&word.join(" ")), parse_weight(pair[1])?);
        grammar.rules.push(rule);
    }
    Ok(())
}
