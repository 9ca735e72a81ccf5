//! Phrases that the user wants translated in a given way.

use crate::text::{Alphabet, Class, class};
use crate::workspace::{Arena, Stack};
use crate::{Error, Result};

/// An index of lines of `source<TAB>target`, which stay in the caller's text.
pub struct Glossary<'a> {
    text: &'a str,
    /// The hash of each entry's first word above the entry's offset, sorted.
    index: Stack<'a, u64>,
    alphabet: Alphabet<'a>,
    /// Only [`set`](Self::set) names these, so firmware that never calls it links neither.
    lookups: Option<Lookups>,
}

struct Lookups {
    entry: for<'a> fn(&Glossary<'a>, u32) -> Option<Entry<'a>>,
    find: fn(&Glossary, &str) -> Option<(u32, usize)>,
}

type Entry<'a> = (&'a str, &'a str);

impl<'a> Glossary<'a> {
    pub fn new(arena: &mut Arena<'a>, entries: usize, alphabet: Alphabet<'a>) -> Self {
        Self { text: "", index: arena.stack(entries), alphabet, lookups: None }
    }

    /// Replaces the entries. After an error there are none.
    pub fn set(&mut self, text: &'a str) -> Result<()> {
        self.text = text;
        self.lookups = Some(Lookups {
            entry: |this, offset| this.read_entry(offset),
            find: |this, text| this.search(text),
        });
        self.index.clear();
        let mut lines =
            text.trim_start_matches(['\u{feff}']).split(['\n']).filter(|line| !line.trim_ascii().is_empty());
        let added = lines.try_for_each(|line| {
            let offset =
                u32::try_from(line.as_ptr().addr() - text.as_ptr().addr()).map_err(|_| Error::PastLimit)?;
            let (source, _) = self.entry(offset).ok_or(Error::BadArgument)?;
            self.index.push(self.hash(source) | u64::from(offset)).map(drop).ok_or(Error::PastLimit)
        });
        crate::kernel::sort_by_key(&mut self.index, u64::clone);
        added.inspect_err(|_| self.index.clear())
    }

    /// The source and the target of the line at an offset.
    pub fn entry(&self, offset: u32) -> Option<(&'a str, &'a str)> {
        (self.lookups.as_ref()?.entry)(self, offset)
    }

    fn read_entry(&self, offset: u32) -> Option<(&'a str, &'a str)> {
        let (source, target) = self.text.get(offset as usize..)?.split(['\n']).next()?.split_once(['\t'])?;
        Some((source.trim_ascii(), target.trim_ascii()))
            .filter(|entry| !entry.0.is_empty() && !entry.1.is_empty())
    }

    /// The longest entry that `text` starts with, and how many bytes it covers. Of equals, the last wins.
    #[inline]
    pub fn find(&self, text: &str) -> Option<(u32, usize)> {
        (self.lookups.as_ref()?.find)(self, text)
    }

    fn search(&self, text: &str) -> Option<(u32, usize)> {
        if self.index.is_empty() {
            return None;
        }
        let hash = self.hash(text);
        let later = self.index.get(self.index.partition_point(|&key| key < hash)..)?;
        let offsets = later.iter().take_while(|&&key| key >> 32 == hash >> 32).map(|&key| key as u32);
        offsets
            .filter_map(|offset| Some((offset, self.matched(self.entry(offset)?.0, text)?)))
            .max_by_key(|found| found.1)
    }

    /// The hash of the first character and the letters after it, in the high half.
    fn hash(&self, text: &str) -> u64 {
        let mut characters = self.alphabet.fold(text).map(|folded| folded.1);
        let first = characters.next().unwrap_or_default();
        let word = characters.take_while(|&next| in_word(first) && in_word(next)).take(16);
        u64::from(word.fold(first as u32, |hash, next| hash.wrapping_mul(0x0100_0193) ^ next as u32)) << 32
    }

    /// Any run of spaces matches any other. A capital in the entry needs one in the text.
    fn matched(&self, source: &str, text: &str) -> Option<usize> {
        let is_space = |folded: &(usize, char)| class(folded.1) == Class::Space;
        let is_capital = |text: &str, start: usize| {
            text.get(start..).is_some_and(|rest| rest.starts_with(char::is_uppercase))
        };
        let (mut wanted, mut found) =
            (self.alphabet.fold(source).peekable(), self.alphabet.fold(text).peekable());
        let mut last = ' ';
        while let Some(expected) = wanted.next() {
            let actual = found.next()?;
            if is_space(&expected) && is_space(&actual) {
                while wanted.next_if(is_space).is_some() {}
                while found.next_if(is_space).is_some() {}
            } else if expected.1 != actual.1
                || (is_capital(source, expected.0) && !is_capital(text, actual.0))
            {
                return None;
            }
            last = actual.1;
        }
        found
            .next()
            .map_or(Some(text.len()), |(end, next)| (!(in_word(last) && in_word(next))).then_some(end))
    }
}

fn in_word(character: char) -> bool {
    matches!(class(character), Class::Letter | Class::Digit | Class::Mark)
}
