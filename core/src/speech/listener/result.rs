//! Reading the result of a listener's last event. It stands until the next `feed` or `finish`.

use core::fmt;

use super::{Decoder, Event, Listener};
use crate::Fixed;
use crate::score::Total;
use crate::speech::Word;
use crate::speech::front::Number;
use crate::speech::grammar::Slot;
use crate::speech::search::Statistics;
use crate::speech::utterance::write_words;

impl<'w, S: Number> Listener<'w, S> {
    fn command(&self) -> Option<&Decoder<'w, S>> {
        self.decoder.as_ref().filter(|_| self.event == Some(Event::Command))
    }

    fn searched(&self) -> Option<&Decoder<'w, S>> {
        self.decoder.as_ref().filter(|decoder| decoder.first_frame.is_some())
    }

    /// The words of a command, or a keyword as one word, whose confidence is 1.
    pub fn words(&self) -> impl Iterator<Item = Word<'w>> {
        let word = |text, start, end, confidence| Word {
            text,
            start_ms: self.features.tables().milliseconds(start),
            end_ms: self.features.tables().milliseconds(end),
            confidence,
        };
        let keyword = (self.event == Some(Event::Keyword)).then(|| {
            word(
                self.keywords.word(self.spotted.keyword.into()),
                self.spotted.start,
                self.spotted.end,
                Fixed::ONE,
            )
        });
        keyword.into_iter().chain(self.command().into_iter().flat_map(move |decoder| {
            let at = |frame: u32| decoder.first_frame.unwrap_or(0) + u64::from(frame);
            decoder.search.words(0).map(move |span| {
                word(
                    decoder.search.language().words.text(span.word),
                    at(span.start),
                    at(span.end),
                    span.confidence,
                )
            })
        }))
    }

    /// Writes those words with spaces between.
    pub fn write_text(&self, output: &mut impl fmt::Write) -> fmt::Result {
        write_words(self.words(), output)
    }

    /// The public rule that a command matched.
    pub fn intent(&self) -> Option<&'w str> {
        self.command()?.matcher.intent()
    }

    /// The slots of a command, in the order in which they start.
    pub fn slots(&self) -> impl Iterator<Item = Slot<'w>> {
        self.command().into_iter().flat_map(|decoder| decoder.matcher.slots())
    }

    /// Writes a slot's fixed value, or else its words.
    pub fn write_value(&self, slot: &Slot, output: &mut impl fmt::Write) -> fmt::Result {
        slot.write_value(self.words(), output)
    }

    /// How much better than any sequence of phones the words fit the sound, in nats. For a keyword, it is the margin
    /// over the threshold.
    pub fn score(&self) -> Total {
        match self.event {
            Some(Event::Keyword) => Total(self.spotted.score.to_fixed().0.into()),
            _ => self.searched().map_or(Total(0), |decoder| decoder.search.score(0)),
        }
    }

    /// How hard the search for a command was.
    pub fn statistics(&self) -> Statistics {
        let ended = self.searched().filter(|_| self.event != Some(Event::Keyword));
        ended.map_or_else(Statistics::default, |decoder| decoder.search.statistics())
    }
}
