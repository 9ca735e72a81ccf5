//! The options of a search, and the model and config that they come to.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use dunnock_core::interpret::{InterpreterConfig, InterpreterModel};
use dunnock_core::speech::ctc::{CtcConfig, CtcModel, MAX_HOT_WORD_BYTES, MAX_PATHS, MAX_WORD_BYTES};
use dunnock_core::speech::listener::{ListEntry, ListenerConfig, ListenerModel};
use dunnock_core::speech::search::{MAX_ACTIVE, MAX_NBEST};
use dunnock_core::speech::{Config, MIN_END_SILENCE_MS, SpeechModel};
use dunnock_core::{Error, Fixed, Model, Score};

use super::input::Expected;
use super::lists::Lists;
use crate::io::TextReader;

#[derive(clap::Args)]
pub struct SearchOptions {
    /// Treat the audio as live: feed 100 ms blocks, and show words on a terminal as they come
    #[arg(long)]
    pub stream: bool,
    /// Also give the next best texts, N in all, which implies --json. An interpreter weighs this many
    #[arg(long, value_name = "N", conflicts_with = "srt", value_parser = clap::value_parser!(u32).range(1..=MAX_NBEST.into()))]
    pub nbest: Option<u32>,
    /// Drop paths this far behind the best, in nats [default: 90, or 10 for CTC scores]
    #[arg(long)]
    beam: Option<f32>,
    /// The same for paths that end a word [default: two thirds of --beam]
    #[arg(long, value_name = "BEAM")]
    word_beam: Option<f32>,
    /// Keep about this many phone HMMs, or paths through CTC scores, at most [default: 3000, or 48 for CTC scores, or
    /// what suits a grammar]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_ACTIVE.into()))]
    max_active: Option<u32>,
    /// What the language model's scores are multiplied by [default: 7, or 0.5 for CTC scores]
    #[arg(long, value_name = "WEIGHT")]
    lm_weight: Option<f32>,
    /// Added to the score for each word, in nats [default: -9, or -0.5 for CTC scores]
    #[arg(long, value_name = "SCORE", allow_negative_numbers = true)]
    word_score: Option<f32>,
    /// The silence that ends an utterance, at least 200 [default: 600, or 800 for CTC scores]
    #[arg(long, value_name = "MS", value_parser = clap::value_parser!(u32).range(i64::from(MIN_END_SILENCE_MS)..))]
    end_silence: Option<u32>,
    /// For commands and keywords, from 0 to 1: higher misses fewer and accepts more other speech [default: 0.5]
    #[arg(long)]
    sensitivity: Option<f32>,
    /// Fill a list of the grammar from a file: an entry on each line, with any phones after a tab
    #[arg(long, value_name = "NAME=FILE")]
    list: Vec<String>,
    /// For CTC scores: words or phrases to favour, one on each line
    #[arg(long, value_name = "FILE")]
    hot_words: Option<PathBuf>,
    /// Added to the score for each of those words, in nats [default: 4]
    #[arg(long, value_name = "SCORE", allow_negative_numbers = true, requires = "hot_words")]
    hot_word_score: Option<f32>,
    /// For CTC scores: the score of a word that the language model lacks [default: -12]
    #[arg(long, value_name = "SCORE", allow_negative_numbers = true)]
    unknown_score: Option<f32>,
    /// For an interpreter: what a translation's score is multiplied by, beside the recogniser's
    #[arg(long, value_name = "WEIGHT")]
    translation_weight: Option<f32>,
}

#[expect(clippy::large_enum_variant, reason = "a run has just one")]
pub enum Task<'a> {
    Dictation(SpeechModel<'a>, Config),
    Commands(ListenerModel<'a>, ListenerConfig, Lists),
    /// With the hot words.
    Ctc(CtcModel<'a>, CtcConfig, String),
    Interpreting(InterpreterModel<'a>, InterpreterConfig),
}

impl Task<'_> {
    pub fn expects(&self) -> Expected {
        match self {
            Self::Dictation(_, speech) | Self::Interpreting(_, InterpreterConfig { speech, .. }) => {
                Expected::Audio(speech.sample_rate)
            }
            Self::Commands(_, config, _) => Expected::Audio(config.sample_rate),
            Self::Ctc(model, ..) => Expected::Scores(model.width(), model.header.frame_microseconds),
        }
    }

    pub fn has_meanings(&self) -> bool {
        matches!(self, Self::Commands(..) | Self::Ctc(CtcModel { grammar: Some(_), .. }, ..))
    }
}

/// Which of a bundle's recognisers to use.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Kind {
    /// The one for a grammar or keywords
    Commands,
    /// The one with an n-gram model
    Dictation,
    /// The one for the scores of a CTC model
    Ctc,
}

impl Kind {
    /// The first that a model has, except that scores go to a CTC decoder.
    pub fn of(model: &Model, is_scores: bool) -> Self {
        use dunnock_core::speech::{COMPONENT, ctc, listener};
        let kinds = [
            (Self::Commands, listener::COMPONENT),
            (Self::Dictation, COMPONENT),
            (Self::Ctc, ctc::COMPONENT),
        ];
        let present = kinds.into_iter().filter(|kind| model.component(kind.1).is_ok()).map(|kind| kind.0);
        present.min_by_key(|&kind| is_scores && kind != Self::Ctc).unwrap_or(Self::Dictation)
    }
}

fn set(setting: &mut Fixed, value: Option<f32>) {
    *setting = value.map_or(*setting, Fixed::from_f32);
}

impl SearchOptions {
    pub fn task<'a>(&self, model: &Model<'a>, kind: Kind) -> Result<Task<'a>> {
        ensure!(self.translation_weight.is_none(), "--translation-weight is for `asr interpret`");
        ensure!(
            self.sensitivity.is_none_or(|value| (0.0..=1.0).contains(&value)),
            "--sensitivity is from 0 to 1"
        );
        match kind {
            Kind::Commands => self.commands(ListenerModel::new(model)?),
            Kind::Ctc => self.ctc(CtcModel::new(model)?),
            Kind::Dictation => {
                let model = SpeechModel::new(model)?;
                Ok(Task::Dictation(model, self.dictation(&model, Config::default())?))
            }
        }
    }

    pub fn interpreting<'a>(&self, model: &Model<'a>) -> Result<Task<'a>> {
        let model = InterpreterModel::new(model).map_err(|error| match error {
            Error::WrongKind => anyhow!("expected a bundle of a recogniser for dictation and a translator"),
            error => error.into(),
        })?;
        let mut config = InterpreterConfig::default();
        config.speech = self.dictation(&model.speech, config.speech)?;
        let weight = self.translation_weight;
        ensure!(
            weight.is_none_or(|weight| (0.0..=100.0).contains(&weight)),
            "--translation-weight is from 0 to 100"
        );
        set(&mut config.translation_weight, weight);
        Ok(Task::Interpreting(model, config))
    }

    fn check_not_ctc(&self) -> Result<()> {
        ensure!(
            self.hot_words.is_none() && self.unknown_score.is_none(),
            "--hot-words and --unknown-score are for CTC scores"
        );
        Ok(())
    }

    fn dictation(&self, model: &SpeechModel, usual: Config) -> Result<Config> {
        self.check_not_ctc()?;
        ensure!(
            self.sensitivity.is_none() && self.list.is_empty(),
            "--sensitivity and --list need a model with a grammar or keywords"
        );
        let usual = Config { sample_rate: model.front_end.header.sample_rate, ..usual };
        let mut config = if self.stream { usual } else { usual.recorded() };
        let search = &mut config.search;
        // The word beam follows the main one, unless it is given too.
        let following =
            self.beam.map(|beam| (beam * search.word_beam.to_f32() / search.beam.to_f32()).max(1.0));
        set(&mut search.word_beam, self.word_beam.or(following));
        set(&mut search.beam, self.beam);
        set(&mut search.language_weight, self.lm_weight);
        set(&mut search.word_score, self.word_score);
        search.max_active = self.max_active.unwrap_or(search.max_active);
        search.nbest = self.nbest.unwrap_or(search.nbest);
        search.check().context(
            "beams are from 1 to 5000, --lm-weight from 0 to 100 and --word-score from -1000 to 100",
        )?;
        config.end_silence_ms = self.end_silence.unwrap_or(config.end_silence_ms);
        Ok(config)
    }

    fn commands<'a>(&self, model: ListenerModel<'a>) -> Result<Task<'a>> {
        self.check_not_ctc()?;
        let search = [self.beam, self.word_beam, self.lm_weight, self.word_score];
        ensure!(
            self.nbest.is_none() && search.iter().all(Option::is_none),
            "--nbest, --beam, --word-beam, --lm-weight and --word-score are for dictation"
        );
        let usual = ListenerConfig::new(&model);
        let config = ListenerConfig {
            sensitivity: self.sensitivity.map_or(usual.sensitivity, Fixed::from_f32),
            warm_up_ms: if self.stream { usual.warm_up_ms } else { Config::default().recorded().warm_up_ms },
            end_silence_ms: self.end_silence.unwrap_or(usual.end_silence_ms),
            max_active: self.max_active.unwrap_or(usual.max_active),
            ..usual
        };
        let check = |entry: &ListEntry| model.commands.map_or(Ok(()), |commands| commands.check(entry));
        let lists = Lists::read(&self.list, model.commands.map(|commands| commands.grammar), check)?;
        Ok(Task::Commands(model, config, lists))
    }

    fn ctc<'a>(&self, model: CtcModel<'a>) -> Result<Task<'a>> {
        ensure!(
            self.word_beam.is_none() && self.list.is_empty(),
            "--word-beam and --list are not for CTC scores"
        );
        ensure!(
            self.sensitivity.is_none() || model.grammar.is_some(),
            "--sensitivity needs a model with a grammar"
        );
        let (mut config, hot_words) = (CtcConfig::default(), self.read_hot_words(&model)?);
        let following =
            self.beam.map(|beam| (beam * config.token_beam.to_f32() / config.beam.to_f32()).max(1.0));
        set(&mut config.token_beam, following);
        set(&mut config.beam, self.beam);
        set(&mut config.language_weight, self.lm_weight);
        set(&mut config.word_score, self.word_score);
        set(&mut config.unknown_score, self.unknown_score);
        set(&mut config.hot_word_score, self.hot_word_score);
        set(&mut config.sensitivity, self.sensitivity);
        config.max_active = self.max_active.unwrap_or(config.max_active);
        config.nbest = self.nbest.unwrap_or(1);
        config.end_silence_ms = self.end_silence.unwrap_or(config.end_silence_ms);
        config.hot_word_bytes = config.hot_word_bytes.max(2 * hot_words.len() as u32).min(MAX_HOT_WORD_BYTES);
        config.check().with_context(|| {
            format!("--beam is from 1 to 1000, --max-active up to {MAX_PATHS}, --lm-weight from 0 to 100 and scores from -1000 to 100")
        })?;
        Ok(Task::Ctc(model, config, hot_words))
    }

    fn read_hot_words(&self, model: &CtcModel) -> Result<String> {
        let (Some(path), mut lines) = (&self.hot_words, String::new()) else { return Ok(String::new()) };
        let mut reader = TextReader::open(path)?;
        while reader.advance()? {
            check_spelling(model, reader.line()).map_err(|cause| reader.error(cause))?;
            lines.extend([reader.line(), "\n"]);
            let fits = lines.len() <= MAX_HOT_WORD_BYTES as usize;
            ensure!(
                fits,
                reader.error(format_args!("hot words are past the limit of {MAX_HOT_WORD_BYTES} bytes"))
            );
        }
        Ok(lines)
    }
}

/// Names the first word of a text that a model's tokens cannot spell.
pub fn check_spelling(model: &CtcModel, text: &str) -> Result<()> {
    for word in text.split_whitespace() {
        match model.spell(word, drop) {
            Ok(()) => {}
            Err(Error::PastLimit) => bail!("the word {word:?} is past the limit of {MAX_WORD_BYTES} bytes"),
            Err(_) => bail!("the model's tokens cannot spell {word:?}"),
        }
    }
    Ok(())
}
