//! `dunnock mt pair`, and the documents of `dunnock mt train`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;

use crate::documents::{self, Bead, Document};

#[derive(clap::Args)]
pub struct Pair {
    /// A document, or a folder of them
    source: PathBuf,
    /// Its translation, or a folder with one of the same name for each
    target: PathBuf,
    /// Print JSON Lines with the document, the text and the lines of both sides, and the log odds
    #[arg(long)]
    json: bool,
}

impl Pair {
    pub fn run(self) -> Result<()> {
        let (documents, beads) = align([&self.source, &self.target])?;
        let mut output = BufWriter::new(io::stdout().lock());
        for (pair, beads) in documents.iter().zip(beads) {
            for Bead { sentences, score } in beads {
                let [source, target] = [0, 1].map(|side| pair[side].text(sentences[side].clone()));
                let lines = [0, 1].map(|side| &pair[side].lines[sentences[side].clone()]);
                match self.json {
                    true => {
                        let facts = json!({"document": pair[0].name, "source": source, "text": target, "source_lines": lines[0], "target_lines": lines[1], "score": score});
                        writeln!(output, "{facts}")?
                    }
                    false => writeln!(output, "{source}\t{target}")?,
                }
            }
        }
        Ok(output.flush()?)
    }
}

type Aligned = (Vec<[Document; 2]>, Vec<Vec<Bead>>);

/// Reads and aligns documents, and says how that went.
pub fn align(paths: [&Path; 2]) -> Result<Aligned> {
    let documents = Document::read_pairs(paths)?;
    let beads = documents::align(&documents);
    let unrelated = |names: [&str; 2]| {
        format!(
            "no sentence pairs: {} and {} do not look like translations of each other",
            names[0], names[1]
        )
    };
    ensure!(
        beads.iter().any(|beads| !beads.is_empty()),
        unrelated([&paths[0].to_string_lossy(), &paths[1].to_string_lossy()])
    );
    for (pair, _) in documents.iter().zip(&beads).filter(|pair| pair.1.is_empty()) {
        eprintln!("{}", unrelated([&pair[0].name, &pair[1].name]));
    }
    let all = || beads.iter().flatten();
    let [source, target] = [0, 1].map(|side| {
        let paired: usize = all().map(|bead| bead.sentences[side].len()).sum();
        documents.iter().map(|pair| pair[side].sentences.len()).sum::<usize>() - paired
    });
    eprintln!("found {} pairs; {source} source and {target} target sentences have no partner", all().count());
    Ok((documents, beads))
}
