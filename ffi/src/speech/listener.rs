//! Voice commands and keywords.

use core::ffi::{c_char, c_void};

use dunnock_core::speech::front::Sample;
use dunnock_core::speech::listener::{self, Event, ListEntry, Listener, ListenerConfig, ListenerModel};
use dunnock_core::{Error, Fixed, Result, Score};

use crate::model::{dunnock_model, view};
use crate::scoring::{self, FixedScore, FloatScore, Scored, choose, either};
use crate::status::status;
use crate::{args, handle};

/// A listener's event: nothing has happened.
pub const DUNNOCK_EVENT_NONE: u32 = 0;
/// A keyword was said. If the model also has a grammar, a command or a rejection comes next.
pub const DUNNOCK_EVENT_KEYWORD: u32 = 1;
/// A sentence of the grammar was said.
pub const DUNNOCK_EVENT_COMMAND: u32 = 2;
/// Speech was not in the grammar, or no command came in time after a wake word.
pub const DUNNOCK_EVENT_REJECTED: u32 = 3;

/// Listens to one stream of mono audio: for commands, for keywords, or for a wake word and then a command.
pub struct dunnock_listener(pub(super) Scored<Listener<'static, FloatScore>, Listener<'static, FixedScore>>);

const _: () =
    assert!(size_of::<dunnock_listener>() + align_of::<dunnock_listener>() <= listener::HANDLE_BYTES);

/// How to listen.
#[repr(C)]
pub struct dunnock_listener_config {
    /// The size of this struct.
    pub size: u32,
    /// `DUNNOCK_SCORING_F32` or `DUNNOCK_SCORING_FIXED`.
    pub scoring: u32,
    /// The rate of the audio, from 4000 to 384000. The default is 16000.
    pub sample_rate: u32,
    /// From 0 to 1, and 0.5 by default. Higher misses fewer commands and keywords, and takes more other
    /// speech for them. At 1, no sentence of the grammar is rejected.
    pub sensitivity: f32,
    /// How much speech to hear before searching any, unless the speaker pauses first.
    pub warm_up_ms: u32,
    /// The silence that ends a whole command, from 200. Within an unfinished one, it takes twice as much.
    pub end_silence_ms: u32,
    /// How long to wait for a command to start after a wake word.
    pub timeout_ms: u32,
    /// The search keeps about this many phone HMMs. With 0, the number suits the grammar and its lists.
    pub max_active: u32,
}

impl Default for dunnock_listener_config {
    fn default() -> Self {
        let ListenerConfig { sample_rate, sensitivity, warm_up_ms, end_silence_ms, timeout_ms, max_active } =
            ListenerConfig::default();
        let (size, scoring, sensitivity) = (size_of::<Self>() as u32, scoring::DEFAULT, sensitivity.to_f32());
        Self { size, scoring, sample_rate, sensitivity, warm_up_ms, end_silence_ms, timeout_ms, max_active }
    }
}

impl dunnock_listener_config {
    fn to_core(&self) -> ListenerConfig {
        let Self { sample_rate, warm_up_ms, end_silence_ms, timeout_ms, max_active, .. } = *self;
        let sensitivity = Fixed::from_f32(self.sensitivity);
        ListenerConfig { sample_rate, sensitivity, warm_up_ms, end_silence_ms, timeout_ms, max_active }
    }
}

/// Something that may be said where the grammar has a list.
#[repr(C)]
pub struct dunnock_list_entry {
    /// The name of the list.
    pub list: *const c_char,
    /// The length of that.
    pub list_length: usize,
    /// One or more words. Results have them as one word, spelled just so.
    pub text: *const c_char,
    /// The length of that.
    pub text_length: usize,
    /// Its phones, with spaces between. For another pronunciation, repeat the entry.
    pub phones: *const c_char,
    /// The length of that. With 0, the model's dictionary gives the phones.
    pub phones_length: usize,
}

impl dunnock_list_entry {
    unsafe fn to_core(&self) -> Result<ListEntry<'_>> {
        Ok(ListEntry {
            list: args::text(self.list, self.list_length)?,
            text: args::text(self.text, self.text_length)?,
            phones: args::text(self.phones, self.phones_length)?,
        })
    }
}

unsafe fn list_entries<'a>(
    entries: *const dunnock_list_entry,
    count: usize,
) -> Result<impl Iterator<Item = ListEntry<'a>> + Clone> {
    let entries = args::array(entries, count)?.iter().map(|entry| entry.to_core());
    entries.clone().try_for_each(|entry| entry.map(drop))?;
    Ok(entries.flatten())
}

/// Fills a config with the defaults. Pass `sizeof *config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_listener_config_default(
    config: *mut dunnock_listener_config,
    size: usize,
) -> i32 {
    status(|| args::default_config(config, size))
}

/// Checks one entry of a list.
///
/// Fails with `UNKNOWN_WORD` if it needs phones, `BAD_ARGUMENT` for an unknown list or phone or an empty text,
/// or `PAST_LIMIT` beyond 255 bytes or 250 phones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_listener_check_entry(
    model: *const dunnock_model,
    entry: *const dunnock_list_entry,
) -> i32 {
    status(|| {
        let commands = ListenerModel::new(&view(model)?)?.commands.ok_or(Error::BadArgument)?;
        commands.check(&args::shared(entry)?.to_core()?)
    })
}

/// The bytes that `dunnock_listener_init` needs, with these `entries` in the grammar's lists. There may be none.
///
/// Fails with `WRONG_KIND` if the model has no grammar and no keywords, with `BAD_ARGUMENT` for a setting out of
/// range, or as `dunnock_listener_check_entry` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_listener_size(
    model: *const dunnock_model,
    config: *const dunnock_listener_config,
    entries: *const dunnock_list_entry,
    count: usize,
    bytes: *mut usize,
) -> i32 {
    status(|| {
        let (model, config, entries) =
            (ListenerModel::new(&view(model)?)?, args::config(config)?, list_entries(entries, count)?);
        let size = choose!(config.scoring, S => Listener::<S>::size(&model, &config.to_core(), entries)?)?;
        handle::size::<dunnock_listener>(either!(size, size => size), bytes)
    })
}

/// Builds a listener in `memory`, ready for audio. It copies the entries; to change them, call it again.
///
/// If it fails with `SHORT_WORKSPACE`, `dunnock_listener_size` says how much is needed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_listener_init(
    memory: *mut c_void,
    bytes: usize,
    model: *const dunnock_model,
    config: *const dunnock_listener_config,
    entries: *const dunnock_list_entry,
    count: usize,
    listener: *mut *mut dunnock_listener,
) -> i32 {
    status(|| {
        handle::init(memory, bytes, listener, |memory| {
            let (model, config, entries) =
                (ListenerModel::new(&view(model)?)?, args::config(config)?, list_entries(entries, count)?);
            choose!(config.scoring, S => Listener::<S>::new(&model, &config.to_core(), entries, memory)?)
                .map(dunnock_listener)
        })
    })
}

fn code(event: Option<Event>) -> u32 {
    match event {
        None => DUNNOCK_EVENT_NONE,
        Some(Event::Keyword) => DUNNOCK_EVENT_KEYWORD,
        Some(Event::Command) => DUNNOCK_EVENT_COMMAND,
        Some(Event::Rejected) => DUNNOCK_EVENT_REJECTED,
    }
}

unsafe fn feed<T: Sample>(
    listener: *mut dunnock_listener,
    samples: *const T,
    count: usize,
    taken: *mut usize,
    event: *mut u32,
) -> Result<()> {
    let (listener, taken, event) = (args::unique(listener)?, args::unique(taken)?, args::unique(event)?);
    (*taken, *event) = (0, DUNNOCK_EVENT_NONE);
    let mut samples = args::array(samples, count)?;
    let outcome = either!(&mut listener.0, listener => listener.feed(&mut samples));
    *taken = count - samples.len();
    outcome.map(|heard| *event = code(heard))
}

/// Takes samples until there is an event or there are no more, and stores how many it took.
///
/// After an event, read its result, which the next feed or finish discards, and call again with the remaining
/// samples, even if there are none. With `DUNNOCK_EVENT_NONE`, all were taken.
///
/// Fails with `WRONG_ORDER` after `dunnock_listener_finish`, until a reset.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_listener_feed(
    listener: *mut dunnock_listener,
    samples: *const i16,
    count: usize,
    taken: *mut usize,
    event: *mut u32,
) -> i32 {
    status(|| feed(listener, samples, count, taken, event))
}

/// The same for samples whose full scale is 1. Fails with `NOT_FINITE`, or `BAD_ARGUMENT` past 16, having
/// stopped short of the bad sample; the listener can go on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_listener_feed_f32(
    listener: *mut dunnock_listener,
    samples: *const f32,
    count: usize,
    taken: *mut usize,
    event: *mut u32,
) -> i32 {
    status(|| feed(listener, samples, count, taken, event))
}

/// Ends the audio. Call it until the event is `DUNNOCK_EVENT_NONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_listener_finish(listener: *mut dunnock_listener, event: *mut u32) -> i32 {
    status(|| {
        let (listener, event) = (args::unique(listener)?, args::unique(event)?);
        *event = code(either!(&mut listener.0, listener => listener.finish()));
        Ok(())
    })
}

/// Forgets all audio. Results are then those of a new listener with the same lists.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_listener_reset(listener: *mut dunnock_listener) -> i32 {
    status(|| args::unique(listener).map(|listener| either!(&mut listener.0, listener => listener.reset())))
}
