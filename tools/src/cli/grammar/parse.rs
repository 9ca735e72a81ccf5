//! `dunnock grammar parse`.

use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use dunnock_core::parse::{Config, Grammar, MAX_TREES, MAX_WORDS, ParseScore, Parser, Search, Sketch};
use dunnock_core::workspace::{HANDLE_BYTES, Memory};
use dunnock_core::{Error, Fixed, Score};
use serde_json::{Map, Value, json};

use crate::cli::options::{Scoring, byte_size, with_score};
use crate::io::{ModelFile, TextReader, map_runs};
use crate::parse::{with_growing_chart, write_svg};

const MEANING_TOKENS: usize = 1 << 15;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .dnk file
    model: PathBuf,
    /// A sentence on each line
    #[arg(default_value = "-")]
    text: PathBuf,
    /// Split at white space only, and match words exactly
    #[arg(long)]
    tokenized: bool,
    /// Never prune, which is the default for an imported grammar
    #[arg(long, conflicts_with_all = ["pruned", "beam", "workspace"])]
    exhaustive: bool,
    /// Prune, which is the default for a trained grammar
    #[arg(long)]
    pruned: bool,
    /// Prune with this beam, a natural log
    #[arg(long)]
    beam: Option<f32>,
    /// Prune to fit a workspace of this size, as a device would
    #[arg(long, value_name = "SIZE", value_parser = byte_size)]
    workspace: Option<usize>,
    /// The longest sentence [default: 250, or 40 with --workspace]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_WORDS as i64))]
    max_words: Option<u32>,
    /// Give up to this many trees, best first, with tabs between them
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_TREES as i64))]
    nbest: Option<u32>,
    /// Add the log probability of the sentence, over all its trees; implies --json
    #[arg(long)]
    probability: bool,
    /// Add the number of parses; implies --json
    #[arg(long)]
    count: bool,
    /// Print JSON Lines, with the score and the meaning, or the reason for no parse
    #[arg(long)]
    json: bool,
    /// Draw each tree, as an SVG document on one line
    #[arg(long, conflicts_with = "nbest")]
    svg: bool,
    /// The score type
    #[arg(long, value_enum, default_value_t)]
    scoring: Scoring,
}

struct Worker {
    config: Config,
    memory: Box<Memory>,
    refused: usize,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let file = ModelFile::open(&arguments.model)?;
    let grammar = Grammar::new(&file.model()).with_context(|| arguments.model.display().to_string())?;
    with_score!(arguments.scoring, S => arguments.parse_all::<S>(&grammar))
}

impl Arguments {
    fn config<S: ParseScore>(&self, grammar: &Grammar) -> Result<Config> {
        ensure!(self.beam.is_none_or(|beam| beam >= 0.01), "--beam must be above zero");
        let pruned = self.pruned || self.beam.is_some() || self.workspace.is_some();
        let mut config = Config {
            max_words: self.max_words.unwrap_or(if self.workspace.is_some() { 40 } else { 250 }) as usize,
            trees: self.nbest.unwrap_or(1) as usize,
            chart_bytes: 2 << 20,
            beam: Fixed::from_f32(self.beam.unwrap_or(0.0)),
            search: if self.exhaustive {
                Search::Exhaustive
            } else if pruned {
                Search::Pruned
            } else {
                Search::Default
            },
            tokenized: self.tokenized,
            ..Config::default()
        };
        if let Some(bytes) = self.workspace {
            let overhead = Parser::<S>::size(grammar, &config)? - config.chart_bytes + HANDLE_BYTES;
            ensure!(bytes > overhead, "this grammar needs a workspace of more than {overhead} bytes");
            config.chart_bytes = bytes - overhead;
        } else {
            config.meaning_tokens = MEANING_TOKENS;
        }
        Ok(config)
    }

    fn parse_all<S: ParseScore>(&self, grammar: &Grammar) -> Result<()> {
        let (config, mut reader) = (self.config::<S>(grammar)?, TextReader::open(&self.text)?);
        let name = reader.name().to_owned();
        let worker = |_| Worker { config, memory: Box::default(), refused: 0 };
        let mut workers: Vec<Worker> = (0..rayon::current_num_threads()).map(worker).collect();
        map_runs(&mut reader, &mut io::stdout().lock(), &mut workers, |worker, mut lines, text| {
            let outcome =
                with_growing_chart::<S>(grammar, &mut worker.config, &mut worker.memory, |parser| {
                    while let [(index, line), rest @ ..] = lines {
                        let answer = self.answer(parser, line, config.max_words);
                        let cramped = answer.as_ref().map_or_else(
                            |error| error.downcast_ref() == Some(&Error::ShortWorkspace),
                            |_| parser.narrowed(),
                        );
                        if cramped && self.workspace.is_none() {
                            return Ok(false);
                        }
                        let fields = answer.unwrap_or_else(|error| {
                            eprintln!("error: {name}:{}: {error:#}", index + 1);
                            worker.refused += 1;
                            Map::from_iter([
                                ("text".into(), "".into()),
                                ("score".into(), Value::Null),
                                ("error".into(), error.to_string().into()),
                            ])
                        });
                        self.print(fields, &name, index + 1, text);
                        lines = rest;
                        // The answer stands, but later ones will come sooner from a larger chart.
                        if parser.sketch() == Sketch::Cramped && self.workspace.is_none() && !rest.is_empty()
                        {
                            return Ok(false);
                        }
                    }
                    Ok(true)
                });
            outcome.map_err(|error| (lines.first().map_or(0, |line| line.0), error))
        })?;
        let refused: usize = workers.iter().map(|worker| worker.refused).sum();
        ensure!(refused == 0, "{refused} of the lines could not be parsed");
        Ok(())
    }

    fn wants_json(&self) -> bool {
        self.json || self.probability || self.count
    }

    fn print(&self, fields: Map<String, Value>, name: &str, line: usize, text: &mut String) {
        if self.wants_json() {
            return text.extend([&Value::Object(fields).to_string(), "\n"]);
        }
        let strings = |key: &str, inner: &str, separator: &str| -> String {
            let values = fields.get(key).and_then(Value::as_array).into_iter().flatten();
            values
                .filter_map(|value| value.get(inner).unwrap_or(value).as_str())
                .collect::<Vec<_>>()
                .join(separator)
        };
        match (strings("unknown", "", " "), strings("pieces", "tree", " ")) {
            (_, pieces) if pieces.is_empty() => {}
            (unknown, pieces) if unknown.is_empty() => eprintln!("{name}:{line}: no parse; pieces: {pieces}"),
            (unknown, pieces) => {
                eprintln!("{name}:{line}: no parse; unknown words: {unknown}; pieces: {pieces}")
            }
        }
        let single =
            fields.get(if self.svg { "svg" } else { "text" }).and_then(Value::as_str).unwrap_or_default();
        text.extend([self.nbest.map(|_| strings("nbest", "text", "\t")).as_deref().unwrap_or(single), "\n"]);
    }

    /// The fields of the present tree.
    fn tree<S: ParseScore>(&self, parser: &mut Parser<S>, score: Option<f64>) -> Result<Map<String, Value>> {
        let (mut tree, mut meaning, mut svg) = (String::new(), String::new(), String::new());
        parser.write_tree(&mut tree)?;
        let mut fields = Map::from_iter([("text".into(), tree.into()), ("score".into(), json!(score))]);
        if score.is_some() && self.wants_json() {
            let endless = |_| anyhow!("the meaning never stops reducing, or grows past its limit");
            fields.extend(
                parser
                    .write_meaning(&mut meaning)
                    .map_err(endless)?
                    .then(|| ("meaning".into(), meaning.into())),
            );
        }
        if score.is_some() && self.svg {
            write_svg(parser, &mut svg)?;
            fields.insert("svg".into(), svg.into());
        }
        Ok(fields)
    }

    fn answer<S: ParseScore>(
        &self,
        parser: &mut Parser<S>,
        line: &str,
        max_words: usize,
    ) -> Result<Map<String, Value>> {
        parser.read(line).map_err(|_| {
            anyhow!(
                "the sentence is past the limit of {max_words} words or {} bytes; see --max-words",
                32 * max_words
            )
        })?;
        let score = parser.next_tree()?.map(|score| score.to_f64());
        let (mut fields, flat) = (self.tree(parser, score)?, parser.is_flat());
        fields.extend(flat.then(|| ("flat".into(), true.into())));
        if self.nbest.is_some() {
            let mut trees: Vec<Value> = score.map(|_| fields.clone().into()).into_iter().collect();
            while let Some(score) = parser.next_tree()? {
                trees.push(self.tree(parser, Some(score.to_f64()))?.into());
            }
            fields.insert("nbest".into(), trees.into());
        }
        if self.wants_json() {
            fields.insert("words".into(), parser.words().map(|word| word.0).collect());
        }
        if self.probability {
            let sum = match parser.probability() {
                Err(Error::NotFinite) => json!("infinite"),
                sum => json!(sum?.map(|sum| dunnock_core::score::Total(sum.to_fixed().0.into()).to_f64())),
            };
            fields.insert("log_probability".into(), sum);
        }
        if self.count {
            fields.insert("parses".into(), parser.count()?.into());
        }
        if score.is_none() || flat {
            explain(parser, &mut fields)?;
        }
        Ok(fields)
    }
}

/// Adds the unknown words, and the longest pieces found.
fn explain<S: ParseScore>(parser: &mut Parser<S>, fields: &mut Map<String, Value>) -> Result<()> {
    parser.pieces()?;
    let words: Vec<&str> = parser.words().map(|word| word.0).collect();
    let piece = |node: &dunnock_core::parse::Node| {
        let (label, span, text) = (parser.label(node), node.span(), words[node.span()].join(" "));
        let tree = if node.is_word() { text.clone() } else { format!("({label} {text})") };
        json!({ "label": (!node.is_word()).then_some(label), "start": span.start, "end": span.end, "tree": tree })
    };
    fields.insert("unknown".into(), parser.words().filter(|word| !word.1).map(|word| word.0).collect());
    fields.insert(
        "pieces".into(),
        parser.nodes().iter().filter(|node| node.parent().is_none()).map(piece).collect(),
    );
    Ok(())
}
