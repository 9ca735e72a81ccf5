//! The recognisers behind one interface.

use anyhow::Result;
use dunnock_core::interpret::Interpreter;
use dunnock_core::speech::ctc::CtcDecoder;
use dunnock_core::speech::front::Number;
use dunnock_core::speech::listener::Listener;
use dunnock_core::speech::{Recognizer, Utterance};

use super::input::Input;
use crate::speech::Transcript;

pub trait Engine {
    fn reset(&mut self);
    /// Takes a block of audio, or its end for `None`, until there is a result, which it adds to `transcript`.
    /// Says whether it stopped at one.
    fn hear(&mut self, block: Option<&mut &[f32]>, transcript: &mut Transcript) -> Result<bool>;
    /// The words of the utterance so far.
    fn so_far(&mut self) -> Vec<&str>;

    /// Feeds all of `input`, in short blocks if it is `live`. Calls `heard` after each block, and with `true` after each result.
    fn recognize(
        &mut self,
        input: &mut Input,
        live: bool,
        transcript: &mut Transcript,
        heard: &mut dyn FnMut(&mut Self, &mut Transcript, bool) -> Result<()>,
    ) -> Result<()> {
        let block_length = if live { input.block_length() } else { usize::MAX };
        while let Some(samples) = input.next_block()? {
            for mut block in samples.chunks(block_length) {
                while self.hear(Some(&mut block), transcript)? {
                    heard(self, transcript, true)?;
                }
                heard(self, transcript, false)?;
            }
        }
        while self.hear(None, transcript)? {
            heard(self, transcript, true)?;
        }
        heard(self, transcript, true)
    }
}

/// The engines that end an utterance alike. `$add` takes the result of one, and `$words` has its words.
macro_rules! utterance_engine {
    ($engine:ident, $add:ident, $own:ident => $words:expr) => {
        impl<S: Number> Engine for $engine<'_, S> {
            fn reset(&mut self) {
                self.reset();
            }

            fn hear(&mut self, block: Option<&mut &[f32]>, transcript: &mut Transcript) -> Result<bool> {
                let Some(block) = block else {
                    self.finish()?;
                    transcript.$add(self);
                    return Ok(false);
                };
                Ok(self.feed(block)?.then(|| transcript.$add(self)).is_some())
            }

            fn so_far(&mut self) -> Vec<&str> {
                self.partial();
                let $own = &*self;
                $words.words(0).map(|word| word.text).collect()
            }
        }
    };
}

utterance_engine!(Recognizer, add, recognizer => recognizer);
utterance_engine!(CtcDecoder, add_decoded, decoder => decoder);
utterance_engine!(Interpreter, add_interpreted, interpreter => interpreter.recognizer());

impl<S: Number> Engine for Listener<'_, S> {
    fn reset(&mut self) {
        self.reset();
    }

    fn hear(&mut self, block: Option<&mut &[f32]>, transcript: &mut Transcript) -> Result<bool> {
        let event = match block {
            Some(block) => self.feed(block)?,
            None => self.finish(),
        };
        Ok(event.inspect(|&event| transcript.add_event(self, event)).is_some())
    }

    /// A command that may yet be rejected is not shown.
    fn so_far(&mut self) -> Vec<&str> {
        Vec::new()
    }
}
