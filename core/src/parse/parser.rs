//! The parser.

use core::fmt::{self, Write};

use zerocopy::little_endian::U64;

use super::chart::{Chart, Index};
use super::config::{Config, LATENT, Search};
use super::derivations::{Derivations, Edge, Item, Node, Open, flat_tree};
use super::fill::{Limits, Method, Reach, Scratch, fill};
use super::forest::Forest;
use super::layout::{ABSENT, Header};
use super::meaning::{Cell, evaluate};
use super::rescore::rescore;
use super::semiring::{Best, Count, HAS_VECTORS, ParseScore, Sum};
use super::sentence::{Sentence, escaped};
use super::sketch::{self, Forecast, Sketch};
use super::{Grammar, cast, cast_mut, notation, words};
use crate::score::Total;
use crate::workspace::{self, Arena, Memory};
use crate::{Error, Fixed, Result};

/// The default beams of a plain grammar and of a latent one.
const BEAMS: [Fixed; 2] = [Fixed(7 * Fixed::ONE.0), Fixed(9 * Fixed::ONE.0)];
/// A beam that drops nothing worth having.
const WIDEST_BEAM: Fixed = Fixed(60 * Fixed::ONE.0);
/// How many beams are tried for one sentence.
const ATTEMPTS: usize = 16;

/// What the pool holds.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    NoSentence,
    Sentence,
    Trees,
    Flat,
    Sums,
}

/// Parses one sentence at a time.
pub struct Parser<'a, S: ParseScore> {
    grammar: Grammar<'a>,
    config: Config,
    sentence: Sentence<'a>,
    index: Index<'a>,
    scratch: Scratch<'a, S>,
    derivations: Derivations<'a, S>,
    cells: &'a mut [u32],
    pool: &'a mut [u32],
    stage: Stage,
    forest: Forest,
    likelihood: Option<S>,
    nodes: usize,
    narrowed: bool,
    sketch: Sketch,
    forecast: Forecast,
}

impl<'a, S: ParseScore> Parser<'a, S> {
    fn layout(grammar: &Grammar<'a>, config: &Config, arena: &mut Arena<'a>) -> Self {
        let max_bytes = if config.max_bytes == 0 { 32 * config.max_words } else { config.max_bytes };
        Self {
            grammar: *grammar,
            config: *config,
            sentence: Sentence::layout(config.max_words, max_bytes, arena),
            index: Index::layout(grammar, config.max_words, arena),
            scratch: Scratch::layout(grammar, config.max_words, arena),
            derivations: Derivations::layout(config.trees, arena),
            cells: arena
                .take(if grammar.has_meanings() { words::<Cell>(config.meaning_tokens) } else { 0 }, 0),
            pool: arena.take(config.pool(grammar), 0),
            stage: Stage::NoSentence,
            forest: Forest::default(),
            likelihood: None,
            nodes: 0,
            narrowed: false,
            sketch: Sketch::Unused,
            forecast: Forecast::default(),
        }
    }

    /// The bytes of workspace that a parser needs.
    pub fn size(grammar: &Grammar<'a>, config: &Config) -> Result<usize> {
        config.check(grammar)?;
        workspace::measure(|arena| Self::layout(grammar, config, arena))
    }

    /// A parser in `memory`.
    pub fn new(grammar: &Grammar<'a>, config: &Config, memory: &'a mut Memory) -> Result<Self> {
        config.check(grammar)?;
        workspace::carve(memory, |arena| Self::layout(grammar, config, arena))
    }

    /// [`read`](Self::read), then [`next_tree`](Self::next_tree).
    pub fn parse(&mut self, text: &str) -> Result<Option<Total>> {
        self.read(text)?;
        self.next_tree()
    }

    /// Takes a sentence. One with too many words or bytes is [`Error::PastLimit`].
    pub fn read(&mut self, text: &str) -> Result<()> {
        (self.stage, self.nodes, self.narrowed, self.sketch) = (Stage::NoSentence, 0, false, Sketch::Unused);
        self.sentence
            .read(&self.grammar, text, self.config.tokenized)
            .inspect_err(|_| self.sentence.clear())?;
        self.stage = Stage::Sentence;
        Ok(())
    }

    /// Each word of the sentence, and whether the grammar knows it.
    pub fn words(&self) -> impl ExactSizeIterator<Item = (&str, bool)> {
        (0..self.word_count()).map(|word| (self.sentence.spelling(word), self.knows(word)))
    }

    /// The number of words of the sentence.
    pub fn word_count(&self) -> usize {
        self.sentence.words.len()
    }

    /// Whether the grammar knows a word of the sentence.
    pub fn knows(&self, word: usize) -> bool {
        self.sentence.words.get(word).is_some_and(|word| word.id != ABSENT)
    }

    /// Whether the beam had to narrow to fit the workspace.
    pub fn narrowed(&self) -> bool {
        self.narrowed
    }

    /// What became of the quick first pass, which changes no result.
    #[doc(hidden)]
    pub fn sketch(&self) -> Sketch {
        self.sketch
    }

    /// Whether the present tree only tags the words, because a trained grammar has no parse of them.
    pub fn is_flat(&self) -> bool {
        self.stage == Stage::Flat && self.nodes > 0
    }

    /// Moves to the best tree not yet given, and gives its score, or `None` if there are no more. A trained
    /// grammar has a tree for any words, if only a [flat](Self::is_flat) one.
    ///
    /// [`probability`](Self::probability), [`count`](Self::count) and [`pieces`](Self::pieces) reuse the chart,
    /// so after them the trees start again.
    pub fn next_tree(&mut self) -> Result<Option<Total>> {
        self.nodes = 0;
        if self.stage == Stage::Flat {
            return Ok(None);
        }
        let found = self.stage == Stage::Trees || self.search()?;
        if !found && (!self.grammar.is_trained() || self.sentence.words.is_empty()) {
            return Ok(None);
        }
        let (chart, rest) = self.pool.split_at_mut_checked(self.index.used()).ok_or(Error::ShortWorkspace)?;
        let (forest, free) = rest.split_at_mut_checked(self.forest.used()).ok_or(Error::ShortWorkspace)?;
        let chart = Chart {
            grammar: &self.grammar,
            index: &self.index,
            words: &self.sentence.words,
            scores: cast(chart),
            sums: false,
        };
        let (latent, shape) = (LATENT && self.forest.heads > 0, self.forest);
        let edges = |item: Item, visit: &mut dyn FnMut(&Edge<S>)| {
            if latent {
                return shape.edges(forest, item, visit);
            }
            chart.edges(item, visit);
            item.id as usize
        };
        let root = Item {
            id: if latent { 0 } else { self.grammar.header.start },
            start: 0,
            end: self.index.length as u16,
        };
        let tree = if found {
            self.derivations.next(&self.grammar, &edges, root, free)?
        } else {
            self.stage = Stage::Flat;
            flat_tree(&self.grammar, chart.words, free)?
        };
        self.nodes = tree.map_or(0, |tree| tree.0);
        Ok(tree.map(|tree| tree.1))
    }

    fn clear_chart(&mut self) -> Result<()> {
        if self.stage == Stage::NoSentence {
            return Err(Error::WrongOrder);
        }
        (self.stage, self.nodes, self.forest, self.index.starts[0]) =
            (Stage::Sentence, 0, Forest::default(), Default::default());
        Ok(())
    }

    fn fill(&mut self, method: Method<S>, limits: Limits<S>) -> Result<()> {
        self.clear_chart()?;
        fill(
            &self.grammar,
            &self.sentence.words,
            (method, limits),
            (&mut self.index, &mut self.scratch, self.pool),
        )
    }

    /// Fills only as much of the chart as the best tree needs, if a sketch can tell, and otherwise all of it.
    fn fill_for_best_tree(&mut self) -> Result<()> {
        self.clear_chart()?;
        let work = self.forecast.work_to_beat(&self.grammar, self.word_count());
        self.sketch =
            work.map_or(Sketch::Unused, |work| self.fill_outline(work).err().unwrap_or(Sketch::Used));
        if self.sketch != Sketch::Used {
            self.fill(Method::of::<Best<S>>(), Limits { beam: None, reach: Reach::Neighbours })?;
        }
        self.forecast.learn(self.sketch, &self.index);
        Ok(())
    }

    fn fill_outline(&mut self, work_to_beat: u64) -> core::result::Result<(), Sketch> {
        let (grammar, words, mut pool) = (&self.grammar, &*self.sentence.words, &mut *self.pool);
        let last = pool.len().checked_sub(2 * words.len() * grammar.set_length());
        let outline = last.and_then(|last| pool.split_off_mut(last..)).ok_or(Sketch::Cramped)?;
        sketch::outline(grammar, words, work_to_beat, outline, pool)?;
        let limits = Limits { beam: None, reach: Reach::Outline(outline) };
        fill(grammar, words, (Method::of::<Best<S>>(), limits), (&mut self.index, &mut self.scratch, pool))
            .map_err(|_| Sketch::Cramped)
    }

    fn chart(&self) -> Chart<'_, S> {
        let scores = cast(self.pool.get(..self.index.used()).unwrap_or_default());
        Chart {
            grammar: &self.grammar,
            index: &self.index,
            words: &self.sentence.words,
            scores,
            sums: self.stage == Stage::Sums,
        }
    }

    fn root_score(&self) -> Option<S> {
        Some(self.chart().inside(self.grammar.header.start as u16, 0, self.index.length))
            .filter(|&score| score > S::FAINTEST)
    }

    /// Runs `attempt` with beams until it succeeds: wider if it finds nothing, narrower if it lacks room.
    /// No beam means no pruning.
    fn with_beams(&mut self, attempt: fn(&mut Self, Option<S>) -> Result<bool>) -> Result<bool> {
        if self.config.search == Search::Exhaustive
            || self.config.search == Search::Default && !self.grammar.is_trained()
        {
            return attempt(self, None);
        }
        let mut beam = if self.config.beam.0 > 0 {
            self.config.beam
        } else {
            BEAMS[usize::from(self.grammar.header.passes > 0)]
        };
        let (mut too_narrow, mut too_wide) = (0, None);
        for _ in 0..ATTEMPTS {
            match attempt(self, (beam < WIDEST_BEAM).then(|| S::from_fixed(beam))) {
                Ok(false) if beam < WIDEST_BEAM => too_narrow = beam.0,
                Err(Error::ShortWorkspace) => {
                    (too_wide, self.narrowed) = (Some(beam.min(WIDEST_BEAM).0), true)
                }
                outcome => return outcome,
            }
            beam = Fixed(match too_wide {
                None => 2 * too_narrow + Fixed::ONE.0,
                Some(wide) if too_narrow == 0 => wide - wide / 8,
                Some(wide) => too_narrow + (wide - too_narrow) / 2,
            });
        }
        Err(Error::ShortWorkspace)
    }

    /// Fills the chart for trees, and says whether there are any.
    fn search(&mut self) -> Result<bool> {
        if self.sentence.words.iter().any(|word| word.id == ABSENT) || !self.with_beams(Self::attempt)? {
            return Ok(false);
        }
        self.stage = Stage::Trees;
        self.derivations.restart();
        Ok(true)
    }

    fn attempt(&mut self, beam: Option<S>) -> Result<bool> {
        let latent = LATENT && self.grammar.header.passes > 0 && !self.sentence.words.is_empty();
        if HAS_VECTORS && beam.is_none() && !latent && self.config.trees == 1 {
            self.fill_for_best_tree()?;
        } else {
            self.fill(
                Method::of::<Best<S>>(),
                Limits { beam: beam.filter(|_| !latent), reach: Reach::Neighbours },
            )?;
        }
        let found = self.root_score().is_some();
        if found && latent {
            let (scores, free) =
                self.pool.split_at_mut_checked(self.index.used()).ok_or(Error::ShortWorkspace)?;
            let chart = Chart {
                grammar: &self.grammar,
                index: &self.index,
                words: &self.sentence.words,
                scores: cast(scores),
                sums: false,
            };
            let beam = beam.unwrap_or(S::from_fixed(WIDEST_BEAM));
            self.forest = Forest::grow(&chart, beam, free)?;
            self.likelihood = rescore(&self.grammar, self.forest, beam, free)?;
            return Ok(self.likelihood.is_some());
        }
        // A beam must leave room for a usual tree too.
        let tree = words::<(Node, Open)>(8 * self.index.length);
        if found && beam.is_some() && self.index.used() + tree > self.pool.len() {
            Err(Error::ShortWorkspace)
        } else {
            Ok(found)
        }
    }

    /// The log of the sum over all trees, or `None` if there are none. It is [`Error::NotFinite`] for a
    /// grammar whose cycles have weights that sum to infinity. A latent grammar sums the trees within its beam.
    pub fn probability(&mut self) -> Result<Option<S>> {
        if self.grammar.header.passes > 0 {
            (self.nodes, self.likelihood) = (0, None);
            return Ok(if self.search()? { self.likelihood } else { None });
        }
        if self.grammar.header.flags & Header::DIVERGES != 0 {
            return Err(Error::NotFinite);
        }
        self.with_beams(|parser, beam| {
            parser.fill(Method::of::<Sum<S>>(), Limits { beam, reach: Reach::Neighbours })?;
            parser.stage = Stage::Sums;
            Ok(parser.root_score().is_some())
        })?;
        Ok(self.root_score())
    }

    /// After [`probability`](Self::probability), visits the edges of an item of the chart of sums, or of the
    /// root, and gives the item's own score. This is what inside-outside training needs.
    pub fn edges(&self, item: Option<Item>, visit: &mut dyn FnMut(&Edge<S>)) -> Result<S> {
        let item = item.unwrap_or(Item::new(self.grammar.header.start as u16, 0, self.index.length));
        match self.stage {
            Stage::Sums if item.start <= item.end && usize::from(item.end) <= self.index.length => {
                self.chart().edges(item, visit)
            }
            Stage::Sums => return Err(Error::BadArgument),
            _ => return Err(Error::WrongOrder),
        }
        Ok(self.chart().inside(item.id as u16, item.start.into(), item.end.into()))
    }

    /// The number of trees, with no pruning. `u64::MAX` means that many or more, or infinitely many.
    pub fn count(&mut self) -> Result<u64> {
        self.fill(Method::of::<Count>(), Limits { beam: None, reach: Reach::Neighbours })?;
        let (start, length) = (self.grammar.header.start as usize, self.index.length);
        let count: Option<U64> = match length {
            0 => self.grammar.ways.get(self.grammar.chains.values.len() + start).map(|ways| ways.count),
            _ => self.index.value(self.pool, start, 0, length),
        };
        Ok(count.map_or(0, U64::get))
    }

    /// Covers the sentence with as few constituents as it can, which explains a failure to parse. They become
    /// the [`nodes`](Self::nodes), each a root with its words under it. A word in no constituent is a root too.
    pub fn pieces(&mut self) -> Result<()> {
        self.with_beams(|parser, beam| {
            parser.fill(Method::of::<Best<S>>(), Limits { beam, reach: Reach::Everywhere }).map(|()| true)
        })?;
        let (length, grammar) = (self.index.length, &self.grammar);
        let (scores, mut free) =
            self.pool.split_at_mut_checked(self.index.used()).ok_or(Error::ShortWorkspace)?;
        let chart = Chart::<S> { grammar, index: &self.index, words: &[], scores: cast(scores), sums: false };
        let nodes: &mut [Node] = super::take(&mut free, 2 * length)?;
        // For each start: the cost of covering the rest, and the end and label of the first piece.
        let covers: &mut [[u32; 3]] = super::take(&mut free, length + 1)?;
        covers[length] = [0; 3];
        for start in (0..length).rev() {
            let mut best = ((covers[start + 1][0] + 2, 0, 0), start + 1, ABSENT);
            for (symbol, _) in chart.rows(start).filter(|&(symbol, _)| grammar.label(symbol) != ABSENT) {
                for (end, cover) in covers.iter().enumerate().skip(start + 1) {
                    let score = chart.inside(symbol as u16, start, end);
                    let key = (
                        cover[0] + 1,
                        length - end,
                        !score.plus(S::from_fixed(grammar.symbols[symbol].prior)).rank(),
                    );
                    best = if score > S::FAINTEST && key < best.0 {
                        (key, end, grammar.label(symbol))
                    } else {
                        best
                    };
                }
            }
            covers[start] = [best.0.0, best.1 as u32, best.2];
        }
        let (mut nodes, mut start) = (workspace::Stack::new(nodes), 0);
        while let Some(&[_, end, label]) =
            covers.get(usize::from(start)).filter(|_| usize::from(start) < length)
        {
            let (end, word) = (
                end as u16,
                Node { label: ABSENT, rule: ABSENT, parent: ABSENT, children: 0, start, end: 0 },
            );
            let piece = (label != ABSENT)
                .then(|| nodes.push(Node { label, children: (end - start).into(), end, ..word }));
            let parent = piece.flatten().map_or(ABSENT, |at| at as u32);
            (start..end).for_each(|start| _ = nodes.push(Node { parent, start, end: start + 1, ..word }));
            start = end;
        }
        self.nodes = nodes.len();
        Ok(())
    }

    /// The present tree, or pieces. It is empty if there is none.
    pub fn nodes(&self) -> &[Node] {
        let nodes = cast(self.pool.get(self.index.used() + self.forest.used()..).unwrap_or_default());
        nodes.get(..self.nodes).unwrap_or_default()
    }

    /// The label of a node, or its word.
    pub fn label(&self, node: &Node) -> &str {
        if node.is_word() {
            self.sentence.spelling(node.start.into())
        } else {
            self.grammar.names.word(node.label)
        }
    }

    /// Writes the [`nodes`](Self::nodes) in brackets. Round brackets in words become `-LRB-` and `-RRB-`.
    pub fn write_tree(&self, output: &mut dyn Write) -> Result<()> {
        let (nodes, mut open) = (self.nodes(), ABSENT);
        let mut write = |at: usize, node: Option<&Node>| -> fmt::Result {
            while let Some(finished) =
                nodes.get(open as usize).filter(|_| node.is_none_or(|node| node.parent != open))
            {
                output.write_str(")")?;
                open = finished.parent;
            }
            let Some(node) = node else { return Ok(()) };
            output.write_str(if at > 0 { " " } else { "" })?;
            if !node.is_word() {
                output.write_str("(")?;
                open = at as u32;
            }
            self.label(node)
                .chars()
                .try_for_each(|letter| output.write_str(escaped(letter.encode_utf8(&mut [0; 4]))))
        };
        (0..nodes.len() + 1).try_for_each(|at| write(at, nodes.get(at))).map_err(|_| Error::ShortBuffer)
    }

    /// Writes the meaning of the present tree in NLTK's notation, and says whether it has one. A term that
    /// outgrows its room, or never stops reducing, is [`Error::PastLimit`].
    pub fn write_meaning(&mut self, output: &mut dyn Write) -> Result<bool> {
        if !matches!(self.stage, Stage::Trees | Stage::Flat) || self.nodes == 0 {
            return Err(Error::WrongOrder);
        }
        if self.grammar.names.id(super::layout::TAGGED).is_some() {
            super::tags::write(self.nodes(), |node| self.label(node), output)
                .map_err(|_| Error::ShortBuffer)?;
            return Ok(true);
        }
        if !self.grammar.has_meanings() {
            return Ok(false);
        }
        let room = core::mem::take(&mut self.cells);
        let cells: &mut [Cell] = cast_mut(room);
        let written = evaluate(&self.grammar, self.nodes(), cells).and_then(|range| {
            let Some(term) = range.and_then(|range| cells.get_mut(range)) else { return Ok(false) };
            notation::write(&self.grammar, term, output).map(|()| true).map_err(|_| Error::ShortBuffer)
        });
        self.cells = room;
        written
    }
}
