//! Word lists that an application fills in, such as its contacts.

use core::ops::Range;

use super::model::{Commands, DICTIONARY, DICTIONARY_WORDS, PHONE_NAMES};
use crate::speech::front::Number;
use crate::speech::grammar::{FIRST_LIST, MAX_LISTS};
use crate::speech::lexicon::{Lexicon, MAX_PRONUNCIATIONS, MAX_WORD_PHONES, entry};
use crate::speech::model::is_punctuation;
use crate::vocabulary::Vocabulary;
use crate::workspace::Arena;
use crate::{Error, Fixed, Result};

/// The most entries in all lists together.
pub const MAX_LIST_ENTRIES: usize = 50_000;
/// The most bytes in the text of an entry.
pub const MAX_ENTRY_BYTES: usize = 255;
/// An entry is given at most this many of the ways in which the dictionary says its words.
const MAX_WAYS: usize = 8;

/// Something that may be said where the grammar has a list.
#[derive(Clone, Copy, Debug, Default)]
pub struct ListEntry<'a> {
    /// The name of the list.
    pub list: &'a str,
    /// One or more words. Results have them as one word, spelled just so.
    pub text: &'a str,
    /// Its phones, with spaces between. If there are none, the model's dictionary gives them.
    pub phones: &'a str,
}

type Spoken = heapless::Vec<u8, MAX_WORD_PHONES>;

impl Commands<'_> {
    /// Fails with [`Error::BadArgument`] for an unknown list or phone or an empty text, with
    /// [`Error::UnknownWord`] for a word that needs phones, and with [`Error::PastLimit`] for a long entry.
    pub fn check(&self, entry: &ListEntry) -> Result<()> {
        self.pronounce(entry, &mut |_, _| ())
    }

    /// Gives `each` the entry's list with every pronunciation.
    fn pronounce(&self, entry: &ListEntry, each: &mut dyn FnMut(u8, &[u8])) -> Result<()> {
        let list = self.grammar.lists().position(|name| name == entry.list).ok_or(Error::BadArgument)?;
        if entry.text.len() > MAX_ENTRY_BYTES {
            return Err(Error::PastLimit);
        }
        for way in 0..MAX_WAYS {
            let mut spoken = Spoken::new();
            let ways = if entry.phones.is_empty() {
                self.look_up(entry.text, way, &mut spoken)?
            } else {
                self.read_phones(entry.phones, &mut spoken).map(|()| 1)?
            };
            if spoken.is_empty() || entry.text.is_empty() {
                return Err(Error::BadArgument);
            }
            each(list as u8, &spoken);
            if way + 1 >= ways {
                break;
            }
        }
        Ok(())
    }

    fn read_phones(&self, phones: &str, spoken: &mut Spoken) -> Result<()> {
        let names = Vocabulary::new(self.component.slice(PHONE_NAMES)?)?;
        phones.split_ascii_whitespace().try_for_each(|name| {
            let named =
                |name: &[u8]| (0..names.len() as u32).find(|&id| names.bytes(id).eq_ignore_ascii_case(name));
            let unstressed = || named(name.as_bytes().split_last().filter(|last| last.0.is_ascii_digit())?.1);
            let phone = names.id(name).or_else(|| named(name.as_bytes())).or_else(unstressed);
            spoken.push(phone.ok_or(Error::BadArgument)? as u8).map_err(|_| Error::PastLimit)
        })
    }

    /// Appends one way to say `text`, and gives how many there are.
    fn look_up(&self, text: &str, mut way: usize, spoken: &mut Spoken) -> Result<usize> {
        let words = Vocabulary::new(self.component.find(DICTIONARY_WORDS).ok_or(Error::UnknownWord)?)?;
        let lexicon = Lexicon::new(self.component.slice(DICTIONARY)?)?;
        let known = |word: &str| {
            let mut lower = heapless::Vec::<u8, MAX_ENTRY_BYTES>::new();
            for letter in word.chars().map(|letter| if letter == '’' { '\'' } else { letter }) {
                lower
                    .extend_from_slice(letter.to_ascii_lowercase().encode_utf8(&mut [0; 4]).as_bytes())
                    .ok()?;
            }
            words.id(&lower)
        };
        let parts = text.split_ascii_whitespace().flat_map(|word| {
            let is_whole = known(word).is_some();
            word.split(move |letter| !is_whole && letter == '-')
        });
        let mut ways = 1usize;
        for word in parts.filter(|word| !word.chars().all(is_punctuation)) {
            let id =
                known(word).or_else(|| known(word.trim_matches(is_punctuation))).ok_or(Error::UnknownWord)?;
            let count = lexicon.pronunciations(id).count().max(1);
            let phones =
                lexicon.phones(lexicon.pronunciations(id).nth(way % count).ok_or(Error::UnknownWord)?);
            spoken.extend_from_slice(phones).map_err(|_| Error::PastLimit)?;
            (way, ways) = (way / count, ways.saturating_mul(count));
        }
        Ok(ways)
    }
}

/// Entries that can be gone through more than once.
pub trait ListEntries<'a>: Iterator<Item = ListEntry<'a>> + Clone {}
impl<'a, T: Iterator<Item = ListEntry<'a>> + Clone> ListEntries<'a> for T {}

/// How much room some entries take.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    entries: usize,
    text: usize,
    pub ways: usize,
    phones: usize,
}

impl Totals {
    /// Also checks each entry.
    pub fn of<'a>(commands: Option<&Commands>, entries: impl ListEntries<'a>) -> Result<Self> {
        let mut totals = Self::default();
        for entry in entries {
            let commands = commands.ok_or(Error::BadArgument)?;
            commands.pronounce(&entry, &mut |_, phones| {
                (totals.ways, totals.phones) = (totals.ways + 1, totals.phones + phones.len());
            })?;
            (totals.entries, totals.text) = (totals.entries + 1, totals.text + entry.text.len());
            if totals.entries > MAX_LIST_ENTRIES
                || totals.ways + commands.lexicon.count() > MAX_PRONUNCIATIONS
            {
                return Err(Error::PastLimit);
            }
        }
        Ok(totals)
    }
}

/// One pronunciation of an entry.
#[derive(Clone, Copy, Default)]
struct Way {
    list: u8,
    length: u8,
    entry: u16,
    start: u32,
}

/// An entry's list, and where its text is.
#[derive(Clone, Copy, Default)]
struct Spelling {
    list: u8,
    length: u8,
    start: u32,
}

/// The grammar's words, followed by the entries of the lists.
#[derive(Clone, Copy)]
pub struct Words<'w> {
    pub lexicon: Lexicon<'w>,
    /// The look-ahead entries of the grammar's states, and then those of each list.
    pub entries: &'w [u32],
    list_starts: [u32; MAX_LISTS + 1],
    packed: Vocabulary<'w>,
    spellings: &'w [Spelling],
    text: &'w [u8],
}

/// An array that is filled from the front and then only read. While the arena measures, it stays empty.
struct Filling<'w, T> {
    slots: &'w mut [T],
    len: usize,
}

impl<'w, T: Copy + Default> Filling<'w, T> {
    fn new(arena: &mut Arena<'w>, start: &[T], more: usize) -> Self {
        let mut filling = Self { slots: arena.take(start.len() + more, T::default()), len: 0 };
        filling.add(start);
        filling
    }

    fn add(&mut self, values: &[T]) {
        if let Some(room) = self.slots.get_mut(self.len..self.len + values.len()) {
            room.copy_from_slice(values);
            self.len += values.len();
        }
    }
}

impl<'w> Words<'w> {
    /// With no entries, this takes nothing from `arena`.
    pub fn new<'a>(
        arena: &mut Arena<'w>,
        commands: &Commands<'w>,
        entries: impl ListEntries<'a>,
        totals: Totals,
    ) -> Self {
        let mut words = Self {
            lexicon: commands.lexicon,
            entries: commands.entries,
            list_starts: [0; MAX_LISTS + 1],
            packed: commands.grammar.words,
            spellings: &[],
            text: &[],
        };
        if totals.entries == 0 {
            return words;
        }
        let (mut spellings, mut text) =
            (Filling::new(arena, &[], totals.entries), Filling::new(arena, &[], totals.text));
        let (mut ways, mut sounds) = (arena.stack(totals.ways), arena.stack(totals.phones));
        for (index, entry) in (0..=u16::MAX).zip(entries) {
            let mut spelling = Spelling { list: 0, length: entry.text.len() as u8, start: text.len as u32 };
            _ = commands.pronounce(&entry, &mut |list, phones| {
                let way = Way { list, length: phones.len() as u8, entry: index, start: sounds.len() as u32 };
                sounds.extend(phones).and_then(|()| ways.push(way));
                spelling.list = list;
            });
            spellings.add(&[spelling]);
            text.add(entry.text.as_bytes());
        }
        (words.spellings, words.text) = (spellings.slots, text.slots);
        words.add_sounds(arena, &mut ways, &sounds, totals);
        words.lexicon.widest_step =
            words.lexicon.widest_step.max(totals.ways + 2 * commands.phones.count() + 3);
        words
    }

    fn add_sounds(&mut self, arena: &mut Arena<'w>, ways: &mut [Way], sounds: &[u8], totals: Totals) {
        let sound = |way: &Way| &sounds[way.start as usize..][..way.length.into()];
        crate::kernel::sort_by_key(ways, |way| (way.list, sound(way), way.entry));
        let packed = self.lexicon;
        let (mut ids, mut starts) =
            (Filling::new(arena, packed.words, totals.ways), Filling::new(arena, packed.starts, totals.ways));
        let mut phones = Filling::new(arena, packed.phones, totals.phones);
        let mut entries = Filling::new(arena, self.entries, totals.ways);
        self.list_starts.fill(entries.len as u32);
        for way in &*ways {
            entries.add(&[entry(ids.len as u32, 0)]);
            self.list_starts[usize::from(way.list) + 1..].fill(entries.len as u32);
            ids.add(&[self.packed.len() as u32 + u32::from(way.entry)]);
            phones.add(sound(way));
            starts.add(&[phones.len as u32]);
        }
        (self.lexicon.words, self.lexicon.starts) = (ids.slots, starts.slots);
        (self.lexicon.phones, self.entries) = (phones.slots, entries.slots);
    }

    /// Which look-ahead entries are those of a list.
    pub fn list(&self, list: usize) -> Range<u32> {
        self.list_starts[list]..self.list_starts[list + 1]
    }

    /// The score of choosing a word from its list, whose entries are equally likely.
    pub fn share(&self, word: u32) -> Fixed {
        let Some(spelling) = self.spelling(word) else { return Fixed(0) };
        Fixed(-Fixed::ln((self.list(spelling.list.into()).len() as u64) << Fixed::FRACTION_BITS).0)
    }

    fn spelling(&self, word: u32) -> Option<&Spelling> {
        self.spellings.get((word as usize).checked_sub(self.packed.len())?)
    }

    /// The label that the grammar knows a word by.
    pub fn label(&self, word: u32) -> u32 {
        self.spelling(word).map_or(word, |spelling| FIRST_LIST + u32::from(spelling.list))
    }

    pub fn text(&self, word: u32) -> &'w str {
        let Some(spelling) = self.spelling(word) else { return self.packed.word(word) };
        core::str::from_utf8(&self.text[spelling.start as usize..][..spelling.length.into()])
            .unwrap_or_default()
    }
}
