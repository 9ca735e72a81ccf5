//! Translation: the search, the import of Moses systems, text handling, training and metrics.

mod align;
mod combine;
mod documents;
mod fertility;
mod gaps;
mod metrics;
mod moses;
mod names;
mod reference;
mod rescore;
mod search;
#[path = "../support/mod.rs"]
mod support;
mod text;
mod training;

use dunnock::io::ModelFile;
use dunnock::translate::{Translation, Translations};
use dunnock_core::Score;
use dunnock_core::translate::{Config, TranslationModel, Translator};

/// The `config.nbest` best translations of `text`.
fn translate<S: Score>(file: &ModelFile, config: &Config, glossary: &str, text: &str) -> Vec<Translation> {
    let model = TranslationModel::new(&file.model()).unwrap();
    let mut memory = Box::new_uninit_slice(Translator::<S>::workspace_size(&model, config).unwrap());
    let (mut translator, mut output) =
        (Translator::<S>::new(&model, config, &mut memory).unwrap(), Translations::default());
    translator.set_glossary(glossary).unwrap();
    assert_eq!(translator.translate_nbest(text, config.nbest, &mut output), Ok(output.list.len()));
    output.list
}
