//! A system's models of the target language.

use anyhow::Result;
use dunnock_core::Score;
use dunnock_core::lm::{self, LanguageModel, MARKERS, State, UNKNOWN};
use dunnock_core::translate::layout::{CLASSES, FIRST_WORD_SHARE, GAP};
use dunnock_core::translate::{CLASS_LM_COMPONENT, COMPONENT, LM_COMPONENT};

use super::System;
use crate::io::ModelFile;
use crate::lm::{Ngrams, PackOptions};
use crate::pack::Packer;
use crate::words::Words;

/// An n-gram model of word classes.
#[derive(Clone)]
pub struct ClassModel {
    /// The words that have a class.
    pub words: Words,
    /// The id of each one's class in `lm`.
    pub classes: Vec<u32>,
    /// The model.
    pub lm: Ngrams,
}

/// Both models, packed once for all the weights and phrases that are tried with them.
pub(super) struct PackedLms {
    words: ModelFile,
    classes: Option<ModelFile>,
    /// The class of each id of the word model.
    class_ids: Vec<u16>,
}

/// Scores target phrases without context.
pub(super) struct PhraseScorer<'m> {
    /// Each model, with its id for each target word of the phrase table.
    lms: Vec<(LanguageModel<'m>, Vec<u32>)>,
    /// The target word that stands for a gap.
    pub gap: Option<u32>,
}

impl PackedLms {
    pub fn new(system: &System, exact: bool) -> Result<Self> {
        let pack = |ngrams: &Ngrams| {
            let mut packer = Packer::default();
            ngrams.pack_with(
                &mut packer,
                dunnock_core::lm::COMPONENT,
                PackOptions { exact, successors: false },
                false,
            )?;
            packer.finish()
        };
        let (words, classes) = rayon::join(
            || pack(&system.lm),
            || system.classes.as_ref().map(|classes| pack(&classes.lm)).transpose(),
        );
        let class_ids = system.classes.iter().flat_map(|model| {
            let class = |word: &str| model.words.id(word).map_or(UNKNOWN, |id| model.classes[id as usize]);
            (0..MARKERS.len() as u32)
                .chain(system.lm.words.iter().skip(MARKERS.len()).map(class))
                .map(|id| id as u16)
        });
        Ok(Self { words: words?, classes: classes?, class_ids: class_ids.collect() })
    }

    pub fn words(&self) -> Result<LanguageModel<'_>> {
        Ok(LanguageModel::new(&self.words.model())?)
    }

    pub fn scorer(&self, targets: &Words) -> Result<PhraseScorer<'_>> {
        let words = self.words()?;
        let mut lms = vec![(words, targets.iter().map(|word| words.id(word)).collect::<Vec<u32>>())];
        if let Some(file) = &self.classes {
            lms.push((
                LanguageModel::new(&file.model())?,
                lms[0].1.iter().map(|&id| self.class_ids[id as usize].into()).collect(),
            ));
        }
        Ok(PhraseScorer { lms, gap: targets.id(GAP) })
    }

    pub fn add_to(&self, packer: &mut Packer) {
        packer.add(COMPONENT, CLASSES, &self.class_ids[..]);
        packer.copy_component(&self.words.model(), lm::COMPONENT, LM_COMPONENT);
        self.classes
            .iter()
            .for_each(|file| packer.copy_component(&file.model(), lm::COMPONENT, CLASS_LM_COMPONENT));
    }
}

impl PhraseScorer<'_> {
    /// A phrase's score under each model, and then what each is expected to make of it in context.
    pub fn score(&self, target: &[u32]) -> [[f32; 2]; 2] {
        let mut scores = [[0.0; 2]; 2];
        let runs = |lm| target.split(|&word| Some(word) == self.gap).map(move |run| (lm, run));
        for ((index, (lm, ids)), target) in self.lms.iter().enumerate().flat_map(runs) {
            let mut state = State::default();
            let alone: f32 =
                target.iter().map(|&word| lm.advance::<f32>(&mut state, ids[word as usize]).score).sum();
            let first = target.first().map_or(0.0, |&word| lm.unigram_score(ids[word as usize]));
            scores[0][index] += alone;
            scores[1][index] += alone - first * (1.0 - FIRST_WORD_SHARE.to_f32());
        }
        scores
    }
}
