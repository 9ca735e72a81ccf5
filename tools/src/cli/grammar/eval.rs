//! `dunnock eval brackets`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::io::TextReader;
use crate::parse::brackets::{Brackets, debinarise};
use crate::parse::tree::{Tree, read_numbered};

#[derive(clap::Args)]
pub struct Arguments {
    /// The right trees
    reference: PathBuf,
    /// A parser's trees; an empty line is a sentence with no parse
    hypothesis: PathBuf,
    /// Score only sentences of at most this many words
    #[arg(long, value_name = "N")]
    max_words: Option<usize>,
    /// First undo markovisation in the hypothesis: NP^S becomes NP, and nodes such as NP<JJ-NN> go
    #[arg(long)]
    debinarize: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut reader = TextReader::open(&arguments.reference)?;
    let references: Vec<Tree> =
        read_numbered(&mut reader)?.into_iter().filter_map(|(_, tree)| tree.stripped()).collect();
    ensure!(!references.is_empty(), "{}: there are no trees", reader.name());
    let mut reader = TextReader::open(&arguments.hypothesis)?;
    let mut trees = read_numbered(&mut reader)?.into_iter().peekable();
    // With fewer trees than references, each line is a sentence.
    let by_line = trees.len() < references.len() && reader.line_number() >= references.len();
    let mismatch = format!("{} has {} trees for {} references", reader.name(), trees.len(), references.len());
    let mut scores = Brackets::default();
    for (number, reference) in (1..).zip(&references) {
        let found = trees.next_if(|tree| !by_line || tree.0 == number);
        ensure!(found.is_some() || by_line, mismatch);
        let line = found.as_ref().map_or(number, |tree| tree.0);
        let tree = found
            .and_then(|(_, tree)| if arguments.debinarize { debinarise(tree).pop() } else { Some(tree) });
        if reference.tagged_words().len() <= arguments.max_words.unwrap_or(usize::MAX) {
            scores
                .add(reference, tree.and_then(Tree::stripped).as_ref())
                .map_err(|error| reader.error_at(line, error))?;
        }
    }
    ensure!(trees.next().is_none(), mismatch);
    let mut fields = json!({ "sentences": scores.sentences, "unparsed": scores.unparsed });
    scores.figures().into_iter().for_each(|(name, value)| fields[name] = value.into());
    let [f1, precision, recall, exact, tagging, crossing] = scores.figures().map(|figure| figure.1);
    let summary = format!(
        "F1 {f1:.2} (precision {precision:.2}, recall {recall:.2}, exact {exact:.2}, tagging {tagging:.2}, \
         crossing {crossing:.2}; {} sentences, {} unparsed)",
        scores.sentences, scores.unparsed
    );
    Ok(writeln!(io::stdout(), "{}", if arguments.json { fields.to_string() } else { summary })?)
}
