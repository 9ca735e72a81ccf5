//! The lists by which a model knows names.

use anyhow::Result;
use dunnock_core::text::{MAX_NAME_WORDS, NameKind, Rules, layout, name_word_length, role};
use dunnock_core::translate::TEXT_COMPONENT;

use crate::io::{TextReader, tab_fields};
use crate::pack::Packer;
use crate::words::Words;

/// What each kind of name is called in files.
pub const KINDS: [(&str, NameKind); 4] = [
    ("person", NameKind::Person),
    ("place", NameKind::Place),
    ("organisation", NameKind::Organisation),
    ("other", NameKind::Other),
];

/// What the parts of names are called there.
const PARTS: [(&str, u16); 10] = [
    ("given", role::GIVEN),
    ("ordinary", role::ORDINARY),
    ("family", role::FAMILY),
    ("title", role::TITLE),
    ("particle", role::PARTICLE),
    ("place-start", role::PLACE_START),
    ("place-end", role::PLACE_END),
    ("organisation-end", role::ORGANISATION_END),
    ("function", role::FUNCTION),
    ("auxiliary", role::AUXILIARY),
];

/// Lines of a part and its words, for some languages of Europe.
const BUILT_IN: &str = include_str!("../../data/name-parts.txt");

/// The user's own names and parts of names.
#[derive(Clone, Default)]
pub struct NameList(Vec<(String, u16)>);

impl NameList {
    /// Reads lines of a name and then, optionally, a tab and its kind.
    pub fn read(mut reader: TextReader) -> Result<Self> {
        let mut list = Self::default();
        while let Some(line) = reader.next_line()? {
            let fields = tab_fields(line);
            let added = match fields
                .iter()
                .map(|field| field.trim())
                .filter(|field| !field.is_empty())
                .collect::<Vec<_>>()[..]
            {
                [] => Ok(()),
                [name] => list.add(name, "other"),
                [name, kind] => list.add(name, kind),
                _ => Err(anyhow::anyhow!("expected a name, and optionally a tab and its kind")),
            };
            added.map_err(|cause| reader.error(cause))?;
        }
        Ok(list)
    }

    /// Adds a whole name of one of [`KINDS`], or a part such as `given`, `family` or `title`.
    pub fn add(&mut self, name: &str, kind: &str) -> Result<()> {
        let kind = kind.to_lowercase().replace("organiz", "organis");
        let kinds = || KINDS.map(|(name, kind)| (name, role::WHOLE << kind as u16)).into_iter().chain(PARTS);
        let Some((_, role)) = kinds().find(|known| known.0 == kind) else {
            anyhow::bail!(
                "the kind {kind:?} is not one of {}",
                kinds().map(|known| known.0).collect::<Vec<_>>().join(", ")
            );
        };
        let words: Vec<&str> = name.trim_end_matches('.').split_whitespace().collect();
        anyhow::ensure!(
            (1..=MAX_NAME_WORDS).contains(&words.len()),
            "a name is 1 to {MAX_NAME_WORDS} words; put {name:?} in a glossary"
        );
        let plain = words.iter().all(|word| name_word_length(&format!("{word} ")) == word.len());
        anyhow::ensure!(
            plain || KINDS.iter().any(|whole| whole.0 == kind),
            "a part of a name has only letters and digits; list {name:?} as a whole name"
        );
        self.0.push((words.join(" "), role));
        Ok(())
    }

    /// Whether it has no entries.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds the sections of this list and the built-in one. A built-in word of a place or an organisation
    /// that the corpus translates where it has a capital, as it may Street, marks no name.
    pub(super) fn pack(&self, rules: &Rules, packer: &mut Packer) -> Result<()> {
        let built_in = BUILT_IN.lines().filter_map(|line| {
            let (part, words) = line.split_once(": ")?;
            let role = PARTS.iter().find(|known| known.0 == part)?.1;
            let always = role & (role::PLACE_START | role::PLACE_END | role::ORGANISATION_END) == 0;
            Some(
                words
                    .split(' ')
                    .filter(move |word| always || !rules.is_translated_with_capital(word))
                    .map(move |word| (word, role)),
            )
        });
        let (mut words, mut roles) = (Words::default(), Vec::new());
        for (entry, role) in
            built_in.flatten().chain(self.0.iter().map(|(name, role)| (name.as_str(), *role)))
        {
            let Some(key) = rules.fold(entry) else { continue };
            let marks = key.match_indices(|next: char| !next.is_alphanumeric());
            let ends = marks.flat_map(|(start, mark)| [start, start + mark.len()]);
            let starts = ends.filter(|&end| 0 < end && end < key.len() && !key[..end].ends_with(' '));
            for (end, role) in starts.map(|end| (end, role::START)).chain([(key.len(), role)]) {
                let id = words.add(&key[..end]) as usize;
                roles.resize(words.len(), 0u16);
                roles[id] |= role;
            }
        }
        packer.add_bytes(TEXT_COMPONENT, layout::NAME_WORDS, words.pack()?);
        packer.add(TEXT_COMPONENT, layout::NAME_ROLES, &roles[..]);
        Ok(())
    }
}
