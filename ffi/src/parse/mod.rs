//! Parsing.

use core::ffi::{c_char, c_void};

use dunnock_core::parse::{Config, Grammar, ParseScore, Parser, Search};
use dunnock_core::score::Total;
use dunnock_core::{Error, Fixed, Result, Score};

use crate::model::{self, dunnock_model};
use crate::scoring::{self, FixedScore, FloatScore, Scored, choose, either};
use crate::status::status;
use crate::{args, handle};

/// For a config's `search`: exhaustive for an imported grammar, pruned for a trained one.
pub const DUNNOCK_PARSE_DEFAULT: u32 = 0;
/// For a config's `search`: find the best tree. A chart that does not fit gives `SHORT_WORKSPACE`.
pub const DUNNOCK_PARSE_EXHAUSTIVE: u32 = 1;
/// For a config's `search`: use a beam, which widens before it reports no parse and narrows to fit the chart.
pub const DUNNOCK_PARSE_PRUNED: u32 = 2;

/// The settings of a parser.
#[repr(C)]
pub struct dunnock_parser_config {
    /// The size of this struct.
    pub size: u32,
    /// `DUNNOCK_SCORING_F32` or `DUNNOCK_SCORING_FIXED`.
    pub scoring: u32,
    /// One of `DUNNOCK_PARSE_...`.
    pub search: u32,
    /// The most words of a sentence (40).
    pub max_words: u32,
    /// The most bytes of those words together; 0 means 32 for each.
    pub max_bytes: u32,
    /// The most trees of a sentence (1).
    pub trees: u32,
    /// The room for the chart; 0 means enough for any sentence, or for a latent grammar any usual one.
    pub chart_bytes: u32,
    /// The most tokens of the meanings that are being built at one time (2048), at 12 bytes each.
    pub meaning_tokens: u32,
    /// The beam; 0 means the default.
    pub beam: f32,
    /// 1 splits text at white space only, and matches words exactly.
    pub tokenized: u32,
    /// 1 makes the default chart big enough for `dunnock_parser_count`.
    pub counting: u32,
}

impl Default for dunnock_parser_config {
    fn default() -> Self {
        let config = Config::default();
        Self {
            size: size_of::<Self>() as u32,
            scoring: scoring::DEFAULT,
            search: DUNNOCK_PARSE_DEFAULT,
            max_words: config.max_words as u32,
            max_bytes: 0,
            trees: config.trees as u32,
            chart_bytes: 0,
            meaning_tokens: config.meaning_tokens as u32,
            beam: 0.0,
            tokenized: 0,
            counting: 0,
        }
    }
}

unsafe fn settings(config: *const dunnock_parser_config) -> Result<(u32, Config)> {
    let given = args::config(config)?;
    let search = match given.search {
        DUNNOCK_PARSE_DEFAULT => Search::Default,
        DUNNOCK_PARSE_EXHAUSTIVE => Search::Exhaustive,
        DUNNOCK_PARSE_PRUNED => Search::Pruned,
        _ => return Err(Error::BadArgument),
    };
    let config = Config {
        max_words: given.max_words as usize,
        max_bytes: given.max_bytes as usize,
        trees: given.trees as usize,
        chart_bytes: given.chart_bytes as usize,
        meaning_tokens: given.meaning_tokens as usize,
        beam: Fixed::from_f32(given.beam),
        search,
        tokenized: given.tokenized != 0,
        counting: given.counting != 0,
    };
    Ok((given.scoring, config))
}

/// What a parser found.
#[repr(C)]
pub struct dunnock_parse_result {
    /// 1 if there is a tree. No parse is not a failure.
    pub found: u32,
    /// The tree's log probability; minus infinity if there is none.
    pub score: f32,
    /// The number of words.
    pub words: u32,
    /// How many of them the grammar lacks.
    pub unknown_words: u32,
    /// The number of the tree's nodes.
    pub nodes: u32,
    /// 1 if the beam had to narrow to fit the chart.
    pub narrowed: u32,
    /// 1 if a trained grammar has no parse, so that the tree only tags the words.
    pub flat: u32,
}

/// A constituent or a word. Nodes are listed parents first, from left to right.
#[repr(C)]
pub struct dunnock_node {
    /// Its label or word, with no final NUL. It lasts until the next sentence.
    pub label: *const c_char,
    /// The bytes of the label.
    pub label_length: u32,
    /// The index of its parent, or -1.
    pub parent: i32,
    /// The number of its children.
    pub children: u32,
    /// Its first word.
    pub start: u32,
    /// The word after its last.
    pub end: u32,
    /// 1 if it is a word.
    pub is_word: u8,
    /// 1 if it is a word that the grammar lacks.
    pub is_unknown: u8,
}

/// A parser.
pub struct dunnock_parser(Scored<Parser<'static, FloatScore>, Parser<'static, FixedScore>>);

fn next<S: ParseScore>(parser: &mut Parser<S>) -> Result<dunnock_parse_result> {
    let score = parser.next_tree()?;
    Ok(dunnock_parse_result {
        found: score.is_some().into(),
        score: score.map_or(f32::NEG_INFINITY, Total::to_f32),
        words: parser.word_count() as u32,
        unknown_words: (0..parser.word_count()).filter(|&word| !parser.knows(word)).count() as u32,
        nodes: parser.nodes().len() as u32,
        narrowed: parser.narrowed().into(),
        flat: parser.is_flat().into(),
    })
}

/// Fills `config`, of `size` bytes, with the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_parser_config_default(
    config: *mut dunnock_parser_config,
    size: usize,
) -> i32 {
    status(|| args::default_config(config, size))
}

/// Stores the bytes that a parser needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_parser_size(
    model: *const dunnock_model,
    config: *const dunnock_parser_config,
    bytes: *mut usize,
) -> i32 {
    status(|| {
        let (grammar, (scoring, config)) = (Grammar::new(&model::view(model)?)?, settings(config)?);
        let size = choose!(scoring, S => Parser::<S>::size(&grammar, &config)?)?;
        handle::size::<dunnock_parser>(either!(size, size => size), bytes)
    })
}

/// Builds a parser in `memory`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_parser_init(
    memory: *mut c_void,
    bytes: usize,
    model: *const dunnock_model,
    config: *const dunnock_parser_config,
    parser: *mut *mut dunnock_parser,
) -> i32 {
    status(|| {
        handle::init(memory, bytes, parser, |memory| {
            let (grammar, (scoring, config)) = (Grammar::new(&model::view(model)?)?, settings(config)?);
            choose!(scoring, S => Parser::<S>::new(&grammar, &config, memory)?).map(dunnock_parser)
        })
    })
}

/// Takes a sentence and finds its best tree. One with too many words or bytes gives `PAST_LIMIT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_parser_parse(
    parser: *mut dunnock_parser,
    text: *const c_char,
    length: usize,
    result: *mut dunnock_parse_result,
) -> i32 {
    match status(|| either!(&mut args::unique(parser)?.0, parser => parser.read(args::text(text, length)?))) {
        0 => dunnock_parser_next(parser, result),
        failure => failure,
    }
}

/// Moves to the next best tree, up to the config's `trees`. After `dunnock_parser_probability`, `_count` or
/// `_pieces`, which reuse the chart, it starts again from the best.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_parser_next(
    parser: *mut dunnock_parser,
    result: *mut dunnock_parse_result,
) -> i32 {
    status(|| {
        let result = args::unique(result)?;
        either!(&mut args::unique(parser)?.0, parser => next(parser)).map(|found| *result = found)
    })
}

/// Writes the nodes of the present tree, and stores their number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_parser_nodes(
    parser: *const dunnock_parser,
    nodes: *mut dunnock_node,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    status(|| {
        either!(&args::shared(parser)?.0, parser => {
            let convert = |node| {
                let label = parser.label(node);
                dunnock_node {
                    label: label.as_ptr().cast(),
                    label_length: label.len() as u32,
                    parent: node.parent().map_or(-1, |parent| parent as i32),
                    children: node.children() as u32,
                    start: node.span().start as u32,
                    end: node.span().end as u32,
                    is_word: node.is_word().into(),
                    is_unknown: (node.is_word() && !parser.knows(node.span().start)).into(),
                }
            };
            args::write_array(nodes, capacity, count, parser.nodes().iter().map(convert))
        })
    })
}

/// Writes the present tree in brackets; the text is empty if there is none. `length` is optional.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_parser_tree(
    parser: *const dunnock_parser,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> i32 {
    status(|| {
        args::write_text(
            buffer,
            capacity,
            length,
            |text| either!(&args::shared(parser)?.0, parser => parser.write_tree(text)),
        )
    })
}

/// Writes the meaning of the present tree in NLTK's notation; the text is empty if it has none. With no tree
/// it gives `WRONG_ORDER`, and for a term that outgrows its room or never stops reducing `PAST_LIMIT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_parser_meaning(
    parser: *mut dunnock_parser,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> i32 {
    status(|| {
        args::write_text(
            buffer,
            capacity,
            length,
            |text| either!(&mut args::unique(parser)?.0, parser => parser.write_meaning(text).map(drop)),
        )
    })
}

/// Explains a failure to parse: the nodes and the text become the fewest constituents that cover the sentence,
/// each a root with its words under it. A word in no constituent is a root too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_parser_pieces(parser: *mut dunnock_parser) -> i32 {
    status(|| either!(&mut args::unique(parser)?.0, parser => parser.pieces()))
}

/// Stores the log probability of the sentence over all its trees, or minus infinity. A grammar whose cycles
/// have weights that sum to infinity gives `NOT_FINITE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_parser_probability(parser: *mut dunnock_parser, score: *mut f32) -> i32 {
    status(|| {
        let sum = either!(&mut args::unique(parser)?.0, parser => parser.probability()?.map(Score::to_f32));
        args::unique(score).map(|score| *score = sum.unwrap_or(f32::NEG_INFINITY))
    })
}

/// Stores the number of the sentence's trees. `UINT64_MAX` means that many or more, or infinitely many.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_parser_count(parser: *mut dunnock_parser, count: *mut u64) -> i32 {
    status(|| {
        let found = either!(&mut args::unique(parser)?.0, parser => parser.count()?);
        args::unique(count).map(|count| *count = found)
    })
}
