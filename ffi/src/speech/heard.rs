//! Reading the result of a listener's last event.

use core::ffi::c_char;

use dunnock_core::Error;
use dunnock_core::score::Total;
use dunnock_core::speech::grammar::Slot;
use dunnock_core::speech::search::Statistics;

use super::listener::dunnock_listener;
use super::result::dunnock_asr_word;
use crate::args;
use crate::scoring::either;
use crate::status::status;

/// Facts about a listener's last event.
#[repr(C)]
pub struct dunnock_listener_result {
    /// The public rule that a command matched, inside the model. It does not end with a NUL.
    pub intent: *const c_char,
    /// The length of that. It is 0 unless the event is a command.
    pub intent_length: usize,
    /// The number of slots.
    pub slots: u32,
    /// How much better than any sequence of phones the words fit the sound, in nats. For a keyword, it is the margin
    /// over the threshold.
    pub score: f32,
    /// The frames searched for a command.
    pub frames: u32,
    /// Those in which a full beam pruned harder.
    pub crowded_frames: u32,
}

/// A named part of a command.
#[repr(C)]
pub struct dunnock_slot {
    /// The name in its tag, inside the model. It does not end with a NUL.
    pub name: *const c_char,
    /// The length of that.
    pub name_length: usize,
    /// The place in the command of the first word that it covers.
    pub first_word: u32,
    /// How many it covers.
    pub words: u32,
}

impl dunnock_listener_result {
    pub(super) fn new(intent: Option<&str>, slots: usize, score: Total, statistics: Statistics) -> Self {
        let intent = intent.unwrap_or_default();
        Self {
            intent: intent.as_ptr().cast(),
            intent_length: intent.len(),
            slots: slots as u32,
            score: score.to_f32(),
            frames: statistics.frames,
            crowded_frames: statistics.crowded_frames,
        }
    }
}

impl From<&Slot<'_>> for dunnock_slot {
    fn from(slot: &Slot) -> Self {
        Self {
            name: slot.name.as_ptr().cast(),
            name_length: slot.name.len(),
            first_word: slot.words.start as u32,
            words: slot.words.len() as u32,
        }
    }
}

/// Stores the facts about the last event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_listener_describe(
    listener: *const dunnock_listener,
    result: *mut dunnock_listener_result,
) -> i32 {
    status(|| {
        *args::unique(result)? = either!(&args::shared(listener)?.0, listener => {
            let slots = listener.slots().count();
            dunnock_listener_result::new(listener.intent(), slots, listener.score(), listener.statistics())
        });
        Ok(())
    })
}

/// Writes the command or keyword. It is empty after any other event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_listener_text(
    listener: *const dunnock_listener,
    text: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> i32 {
    status(|| {
        args::write_text(text, capacity, length, |text| {
            Ok(either!(&args::shared(listener)?.0, listener => listener.write_text(text))?)
        })
    })
}

/// Writes the words of the command, or the keyword as one word, and stores how many there are, even if they do
/// not fit. The spelling of a list's entry lies in the workspace.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_listener_words(
    listener: *const dunnock_listener,
    words: *mut dunnock_asr_word,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    status(|| {
        either!(&args::shared(listener)?.0, listener => {
            args::write_array(words, capacity, count, listener.words().map(dunnock_asr_word::from))
        })
    })
}

/// Stores a slot of the command, and writes its value: the one in its tag, or else its words. Slots are in the
/// order in which they start; one past the last is a `BAD_ARGUMENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dunnock_listener_slot(
    listener: *const dunnock_listener,
    index: u32,
    slot: *mut dunnock_slot,
    value: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> i32 {
    status(|| {
        args::write_text(value, capacity, length, |value| {
            either!(&args::shared(listener)?.0, listener => {
                let found = listener.slots().nth(index as usize).ok_or(Error::BadArgument)?;
                *args::unique(slot)? = (&found).into();
                Ok(listener.write_value(&found, value)?)
            })
        })
    })
}
