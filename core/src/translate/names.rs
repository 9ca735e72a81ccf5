//! Finds the names in a text, as a translator would.

use super::TranslationModel;
use crate::text::{Name, NameKind, Rules};

impl TranslationModel<'_> {
    /// The names in `text`, which a translator copies or respells. A model that takes tokens finds none.
    pub fn names(&self, text: &str) -> impl Iterator<Item = Name> {
        let mut offset = 0;
        let mut next = move || loop {
            let token = self.rules.as_ref()?.token(text, offset)?;
            let (rules, start) = (self.rules.as_ref()?, token.start);
            let by_capital = || {
                rules.is_name(text, &token).then(|| Name {
                    start,
                    end: Rules::joined_name(text, start).unwrap_or(token.end),
                    kind: NameKind::Other,
                })
            };
            let name = rules.listed_name(text, &token, &self.source_words).or_else(by_capital);
            offset = name.map_or(token.end, |name| name.end.max(token.end));
            if name.is_some() {
                return name;
            }
        };
        let mut pending = next();
        // Words in a row that only their capitals mark are one name.
        core::iter::from_fn(move || {
            let mut name = pending?;
            pending = next();
            while let Some(more) = pending
                .filter(|more| more.kind == NameKind::Other && text.get(name.end..more.start) == Some(" "))
            {
                (name.end, pending) = (more.end, next());
            }
            Some(name)
        })
    }
}
