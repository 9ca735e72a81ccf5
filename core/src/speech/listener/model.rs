//! The parts of a packed model for commands and keywords.

use super::chains::Chains;
use crate::error::valid;
use crate::format::{Component, Tag, take};
use crate::speech::front::Tables;
use crate::speech::grammar::Grammar;
use crate::speech::lexicon::Lexicon;
use crate::speech::mixtures::Mixtures;
use crate::speech::phones::Phones;
use crate::speech::{FRONT_END, LEXICON, LOOKAHEAD, MIXTURES, PHONES};
use crate::vocabulary::Vocabulary;
use crate::{Error, Model, Result};

/// The component with the sections below, and those that it has in common with dictation.
pub const COMPONENT: Tag = *b"CMD ";
/// The section with the chains of the background and of the keywords.
pub const CHAINS: Tag = *b"CHAI";
/// The [`Tables`] for narrow-band audio.
pub const NARROW_FRONT_END: Tag = *b"NFRO";
/// The [`Mixtures`] for it, without the weights.
pub const NARROW_MIXTURES: Tag = *b"NMIX";
/// An empty section, which marks a model as [`ListenerModel::frugal`].
pub const FRUGAL: Tag = *b"FRUG";
/// The vocabulary of keywords.
pub const KEYWORDS: Tag = *b"KEYW";
/// The vocabulary of phones, in a model with lists.
pub const PHONE_NAMES: Tag = *b"PNAM";
/// The vocabulary of the dictionary for lists, in lower case.
pub const DICTIONARY_WORDS: Tag = *b"DWOR";
/// The [`Lexicon`] of that dictionary.
pub const DICTIONARY: Tag = *b"DLEX";

/// Audio at a lower rate than this is narrow-band.
pub const WIDE_BAND_RATE: u32 = 11_000;

/// A view of a model for a [`Listener`](super::Listener). It can be shared between threads.
#[derive(Clone, Copy)]
pub struct ListenerModel<'m> {
    /// How audio becomes senone scores.
    pub sounds: Sounds<'m>,
    /// The same for audio below [`WIDE_BAND_RATE`], if that differs.
    pub narrow_band: Option<Sounds<'m>>,
    /// The phrases to spot, if any.
    pub keywords: Vocabulary<'m>,
    /// The commands, if there are any.
    pub commands: Option<Commands<'m>>,
    /// Whether it is for a microcontroller, and so is searched with less work and memory.
    pub frugal: bool,
    pub(super) chains: Chains<'m>,
}

/// What scores audio of one bandwidth.
#[derive(Clone, Copy)]
pub struct Sounds<'m> {
    /// How audio becomes features.
    pub front_end: Tables<'m>,
    /// How features become senone scores.
    pub mixtures: Mixtures<'m>,
}

/// A grammar with the sounds of its words.
#[derive(Clone, Copy)]
pub struct Commands<'m> {
    /// How words make up sentences.
    pub grammar: Grammar<'m>,
    /// How senones make up phones.
    pub phones: Phones<'m>,
    /// How phones make up words.
    pub lexicon: Lexicon<'m>,
    /// Where the entries of each state of the grammar start, and then where the last end.
    pub(super) starts: &'m [u32],
    pub(super) entries: &'m [u32],
    pub(super) component: Component<'m>,
}

impl<'m> ListenerModel<'m> {
    /// The model in a file.
    pub fn new(model: &Model<'m>) -> Result<Self> {
        let component = model.component(COMPONENT)?;
        let front_end = Tables::new(component.slice(FRONT_END)?)?;
        let mixtures = Mixtures::new(component.slice(MIXTURES)?, front_end.features())?;
        let narrow_band = |section| {
            let front_end = Tables::new(section)?;
            let mixtures = mixtures.adapted(component.slice(NARROW_MIXTURES)?, front_end.features())?;
            Result::Ok(Sounds { front_end, mixtures })
        };
        let commands = match Grammar::new(model) {
            Err(Error::WrongKind) => None,
            grammar => Some(Commands::new(component, grammar?)?),
        };
        Ok(Self {
            sounds: Sounds { front_end, mixtures },
            narrow_band: component.find(NARROW_FRONT_END).map(narrow_band).transpose()?,
            keywords: Vocabulary::new(component.slice(KEYWORDS)?)?,
            commands,
            frugal: component.find(FRUGAL).is_some(),
            chains: Chains::new(component.slice(CHAINS)?)?,
        })
    }

    pub(super) fn sounds_at(&self, sample_rate: u32) -> &Sounds<'m> {
        self.narrow_band.as_ref().filter(|_| sample_rate < WIDE_BAND_RATE).unwrap_or(&self.sounds)
    }
}

impl<'m> Commands<'m> {
    fn new(component: Component<'m>, grammar: Grammar<'m>) -> Result<Self> {
        let (bytes, states) = (&mut component.slice(LOOKAHEAD)?, grammar.sentences.states());
        let starts: &[u32] = take(bytes, states + 1)?;
        valid(starts.is_sorted())?;
        Ok(Self {
            grammar,
            phones: Phones::new(component.slice(PHONES)?)?,
            lexicon: Lexicon::new(component.slice(LEXICON)?)?,
            starts,
            entries: take(bytes, starts[states] as usize)?,
            component,
        })
    }

    /// The most pronunciations that may follow at any point, lists aside.
    pub(super) fn widest_choice(&self) -> u32 {
        self.starts.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(0)
    }
}
