//! Translation in which another model picks among each piece's best.

use super::Translator;
use crate::score::Total;
use crate::translate::layout::NONE;
use crate::translate::output::{Output, Writer};
use crate::translate::source::{Boundary, Source};
use crate::{Result, Score};

/// Receives the translations of a piece, and scores each.
pub trait Judge: Output {
    /// Takes the source of the translations that follow.
    fn start(&mut self, source: &str);

    /// The score of the last one, if it could be scored.
    fn last_score(&self) -> Option<Total>;
}

impl<S: Score> Translator<'_, S> {
    /// Gives `output` one translation, made of what `judge` likes best of each piece.
    pub(in crate::translate) fn translate_judged(
        &mut self,
        text: &str,
        judge: &mut impl Judge,
        output: &mut dyn Output,
    ) -> Result<()> {
        let (mut writer, mut source) = (Writer::new(output, &self.model), Source::new(text));
        self.search.expander.beam.overflowed = false;
        loop {
            let searched = self.search_piece(&source, writer.states, self.margin);
            let end = self.units.last().map_or(source.offset, |last| last.token.end);
            judge.start(text.get(source.offset..end).unwrap_or_default());
            let (mut derivation, mut best) = (NONE, (None, NONE));
            for _ in 0..self.config.nbest {
                let Some(next) = self.next_derivation(&source, searched.goal, derivation) else { break };
                let mut trial = Writer::new(judge, &self.model);
                self.write(&source, searched, next, &mut trial)?;
                trial.finish();
                derivation = next;
                if judge.last_score() > best.0 {
                    best = (judge.last_score(), next);
                }
            }
            self.write(&source, searched, best.1, &mut writer)?;
            if searched.boundary == Boundary::End {
                writer.finish();
                return Ok(());
            }
            source.consume(&self.units);
        }
    }
}
