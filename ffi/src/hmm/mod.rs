//! Hidden Markov models.

use core::ffi::{c_char, c_void};

use dunnock_core::hmm::{BestPath, ForwardBackward, Hmm, LogScore, Observations, Viterbi};
use dunnock_core::score::Total;
use dunnock_core::workspace::Memory;
use dunnock_core::{Error, Result};

use crate::model::{self, dunnock_model};
use crate::scoring::{self, FixedScore, FloatScore, Scored, choose, either};
use crate::status::status;
use crate::{args, handle};

/// For an input's `kind`: `values` has, for each step, a `float` log-likelihood for each state. Minus
/// infinity rules a state out. Every model takes these.
pub const DUNNOCK_HMM_SCORES: u32 = 0;
/// For an input's `kind`: `values` has a `uint32_t` symbol for each step.
pub const DUNNOCK_HMM_SYMBOLS: u32 = 1;
/// For an input's `kind`: `values` has a vector of `float` for each step.
pub const DUNNOCK_HMM_VECTORS: u32 = 2;
/// Stands in a path at the steps that were undecided when the last possible path ended.
pub const DUNNOCK_HMM_NO_STATE: u32 = 0xffffffff;
const _: () = assert!(DUNNOCK_HMM_NO_STATE == dunnock_core::hmm::NO_STATE);

/// The settings of an HMM decoder.
#[repr(C)]
pub struct dunnock_hmm_config {
    /// The size of this struct.
    pub size: u32,
    /// `DUNNOCK_SCORING_F32` or `DUNNOCK_SCORING_FIXED`.
    pub scoring: u32,
    /// How many steps Viterbi remembers (128). A sequence that fits is decoded exactly.
    pub window: u32,
    /// The longest sequence for `dunnock_hmm_posteriors` (0).
    pub posterior_steps: u32,
}

impl Default for dunnock_hmm_config {
    fn default() -> Self {
        let window = dunnock_core::hmm::DEFAULT_WINDOW as u32;
        Self { size: size_of::<Self>() as u32, scoring: scoring::DEFAULT, window, posterior_steps: 0 }
    }
}

/// A run of observations.
#[repr(C)]
pub struct dunnock_hmm_input {
    /// `DUNNOCK_HMM_SCORES`, `DUNNOCK_HMM_SYMBOLS` or `DUNNOCK_HMM_VECTORS`.
    pub kind: u32,
    /// The observations, step after step.
    pub values: *const c_void,
    /// The number of steps.
    pub steps: usize,
}

/// What an HMM call found.
#[repr(C)]
pub struct dunnock_hmm_result {
    /// The log probability in units of 1/65536, which stays precise over millions of steps.
    pub exact_score: i64,
    /// The number of steps written, or the number needed after `SHORT_BUFFER`.
    pub steps: usize,
    /// The log probability; minus infinity if no path is possible.
    pub score: f32,
    /// How often a full window forced a choice between live paths. If never, the path is the best one.
    pub forced: u32,
}

impl From<BestPath> for dunnock_hmm_result {
    fn from(BestPath { steps, score, forced }: BestPath) -> Self {
        let exact_score = score.map_or(i64::MIN, |total| total.0);
        Self { exact_score, steps, score: score.map_or(f32::NEG_INFINITY, Total::to_f32), forced }
    }
}

/// cbindgen:ignore
struct Decoders<S: LogScore> {
    viterbi: Viterbi<'static, S>,
    passes: ForwardBackward<'static, S>,
}

impl<S: LogScore> Decoders<S> {
    fn sizes(hmm: &Hmm<S>, config: &dunnock_hmm_config) -> Result<(usize, usize)> {
        Ok((
            Viterbi::size(hmm, config.window as usize)?,
            ForwardBackward::size(hmm, config.posterior_steps as usize)?,
        ))
    }

    fn new(hmm: &Hmm<'static, S>, config: &dunnock_hmm_config, memory: &'static mut Memory) -> Result<Self> {
        let (first, second) =
            memory.split_at_mut_checked(Self::sizes(hmm, config)?.0).ok_or(Error::ShortWorkspace)?;
        let viterbi = Viterbi::new(hmm, config.window as usize, first)?;
        Ok(Self { viterbi, passes: ForwardBackward::new(hmm, config.posterior_steps as usize, second)? })
    }

    unsafe fn observations<'a>(&self, input: &dunnock_hmm_input) -> Result<Observations<'a>> {
        let hmm = self.viterbi.hmm();
        let floats = |width: usize| args::array(input.values.cast(), input.steps.saturating_mul(width));
        match input.kind {
            DUNNOCK_HMM_SCORES => floats(hmm.states()).map(Observations::Scores),
            DUNNOCK_HMM_SYMBOLS => args::array(input.values.cast(), input.steps).map(Observations::Symbols),
            DUNNOCK_HMM_VECTORS => {
                floats(hmm.dimensions().ok_or(Error::WrongKind)?).map(Observations::Vectors)
            }
            _ => Err(Error::BadArgument),
        }
    }
}

/// A Viterbi decoder and forward-backward for one HMM.
pub struct dunnock_hmm(Scored<Decoders<FloatScore>, Decoders<FixedScore>>);

/// Stores a result, whose `steps` is `needed` even if `work` fails.
unsafe fn report(
    result: *mut dunnock_hmm_result,
    needed: usize,
    work: impl FnOnce() -> Result<BestPath>,
) -> Result<()> {
    let result = args::unique(result)?;
    *result = BestPath { steps: needed, score: None, forced: 0 }.into();
    work().map(|best| *result = best.into())
}

/// Fills `config`, of `size` bytes, with the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_hmm_config_default(config: *mut dunnock_hmm_config, size: usize) -> i32 {
    status(|| args::default_config(config, size))
}

/// Stores the bytes that a decoder needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_hmm_size(
    model: *const dunnock_model,
    config: *const dunnock_hmm_config,
    bytes: *mut usize,
) -> i32 {
    status(|| {
        let (model, config) = (model::view(model)?, args::config(config)?);
        let sizes = choose!(config.scoring, S => Decoders::<S>::sizes(&Hmm::new(&model)?, &config)?)?;
        handle::size::<dunnock_hmm>(either!(sizes, (first, second) => first + second), bytes)
    })
}

/// Builds a decoder in `memory`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_hmm_init(
    memory: *mut c_void,
    bytes: usize,
    model: *const dunnock_model,
    config: *const dunnock_hmm_config,
    hmm: *mut *mut dunnock_hmm,
) -> i32 {
    status(|| {
        handle::init(memory, bytes, hmm, |memory| {
            let (model, config) = (model::view(model)?, args::config(config)?);
            choose!(config.scoring, S => Decoders::<S>::new(&Hmm::new(&model)?, &config, memory)?)
                .map(dunnock_hmm)
        })
    })
}

/// Stores the number of states, and the length of a Gaussian model's vectors or else 0. Both are optional.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_hmm_shape(
    hmm: *const dunnock_hmm,
    states: *mut usize,
    dimensions: *mut usize,
) -> i32 {
    status(|| {
        either!(&args::shared(hmm)?.0, decoders => {
            args::store_optional(states, decoders.viterbi.hmm().states());
            args::store_optional(dimensions, decoders.viterbi.hmm().dimensions().unwrap_or(0));
        });
        Ok(())
    })
}

/// Stores the symbol for a word. A tagger has one for any word; other models may give `UNKNOWN_WORD`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_hmm_symbol(
    hmm: *const dunnock_hmm,
    word: *const c_char,
    length: usize,
    symbol: *mut u32,
) -> i32 {
    status(|| {
        let symbols = either!(&args::shared(hmm)?.0, decoders => decoders.viterbi.hmm().symbols());
        *args::unique(symbol)? =
            symbols.ok_or(Error::WrongKind)?.id(args::text(word, length)?).ok_or(Error::UnknownWord)?;
        Ok(())
    })
}

/// Writes the name of a state. `length` is optional.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_hmm_state_name(
    hmm: *const dunnock_hmm,
    state: u32,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> i32 {
    status(|| {
        let name = either!(&args::shared(hmm)?.0, decoders => decoders.viterbi.hmm().state_name(state));
        args::write_text(buffer, capacity, length, |text| {
            core::fmt::Write::write_str(text, name)
                .ok()
                .filter(|()| !name.is_empty())
                .ok_or(Error::BadArgument)
        })
    })
}

/// Decodes a whole sequence, dropping any stream in progress, and writes a state for each step.
///
/// This and the other calls that take input fail with `NOT_FINITE` for a NaN, `UNKNOWN_WORD` for a symbol
/// out of range, and `WRONG_KIND` for a kind that the model lacks. They then change nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_hmm_decode(
    hmm: *mut dunnock_hmm,
    input: *const dunnock_hmm_input,
    path: *mut u32,
    capacity: usize,
    result: *mut dunnock_hmm_result,
) -> i32 {
    status(|| {
        let (input, path) = (args::shared(input)?, args::array_mut(path, capacity)?);
        either!(&mut args::unique(hmm)?.0, decoders => {
            let observations = decoders.observations(input)?;
            report(result, input.steps, || decoders.viterbi.decode(observations, path))
        })
    })
}

/// Goes on with a stream, writes the states that are now decided, and stores their number in `count`.
/// They are at most `input->steps + window / 2`, and do not depend on how the stream is cut.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_hmm_feed(
    hmm: *mut dunnock_hmm,
    input: *const dunnock_hmm_input,
    path: *mut u32,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    status(|| {
        let (input, path, count) =
            (args::shared(input)?, args::array_mut(path, capacity)?, args::unique(count)?);
        either!(&mut args::unique(hmm)?.0, decoders => {
            let observations = decoders.observations(input)?;
            *count = decoders.viterbi.decided_by(input.steps);
            decoders.viterbi.feed(observations, path).map(drop)
        })
    })
}

/// Writes the best guess so far for the undecided steps, which are at most `window`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_hmm_partial(
    hmm: *mut dunnock_hmm,
    path: *mut u32,
    capacity: usize,
    result: *mut dunnock_hmm_result,
) -> i32 {
    status(|| {
        either!(&mut args::unique(hmm)?.0, Decoders { viterbi, .. } => {
            report(result, viterbi.undecided(), || viterbi.partial(args::array_mut(path, capacity)?))
        })
    })
}

/// Ends the stream and writes its remaining states, at most `window`. The next feed starts a new one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_hmm_finish(
    hmm: *mut dunnock_hmm,
    path: *mut u32,
    capacity: usize,
    result: *mut dunnock_hmm_result,
) -> i32 {
    status(|| {
        either!(&mut args::unique(hmm)?.0, Decoders { viterbi, .. } => {
            report(result, viterbi.undecided(), || viterbi.finish(args::array_mut(path, capacity)?))
        })
    })
}

/// Drops the stream in progress.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_hmm_reset(hmm: *mut dunnock_hmm) -> i32 {
    status(|| args::unique(hmm).map(|hmm| either!(&mut hmm.0, decoders => decoders.viterbi.reset())))
}

/// Finds the likelihood of a sequence over all paths and, unless `capacity` is 0, writes the probability
/// of each state at each step. For that the sequence must fit `posterior_steps`, or it gives `PAST_LIMIT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_hmm_posteriors(
    hmm: *mut dunnock_hmm,
    input: *const dunnock_hmm_input,
    posteriors: *mut f32,
    capacity: usize,
    result: *mut dunnock_hmm_result,
) -> i32 {
    status(|| {
        let (input, posteriors) = (args::shared(input)?, args::array_mut(posteriors, capacity)?);
        either!(&mut args::unique(hmm)?.0, decoders => {
            let (observations, passes) = (decoders.observations(input)?, &mut decoders.passes);
            report(result, input.steps, || {
                let score = if capacity == 0 { passes.likelihood(observations) } else { passes.posteriors(observations, posteriors) };
                Ok(BestPath { steps: input.steps, score: score?, forced: 0 })
            })
        })
    })
}
