//! Joins packed models in one file.

use anyhow::{Result, bail};
use dunnock_core::Model;
use dunnock_core::format::Tag;
use dunnock_core::interpret::style;
use dunnock_core::speech::SpeechModel;
use dunnock_core::text::layout::CAPITALISED;
use dunnock_core::translate::{TEXT_COMPONENT, TranslationModel};
use dunnock_core::vocabulary::Vocabulary;
use hashbrown::HashMap;

use super::written::{WrittenText, pack_style};
use crate::io::ModelFile;
use crate::pack::Packer;

/// A joined model.
pub struct Bundled {
    /// The model.
    pub file: ModelFile,
    /// Whether it is an interpreter that had no text to learn capitals and punctuation from.
    pub guesses_style: bool,
}

fn contents<'m>(model: &Model<'m>, component: Tag) -> Vec<(Tag, Option<&'m [u8]>)> {
    let own = model.sections().iter().filter(|section| section.component == component);
    own.map(|section| (section.tag, model.contents(section))).collect()
}

/// Joins models, each with a name for messages. Two may have the same component only if it is the same in both.
pub fn bundle(parts: &[(&str, Model)], text: Option<&WrittenText>) -> Result<Bundled> {
    let (mut packer, mut owners) = (Packer::default(), HashMap::<Tag, &(&str, Model)>::new());
    for part @ (name, model) in parts {
        let mut components: Vec<Tag> = model.sections().iter().map(|section| section.component).collect();
        components.dedup();
        for component in components {
            match owners.insert(component, part) {
                None => packer.copy_component(model, component, component),
                Some((_, other)) if contents(other, component) == contents(model, component) => {}
                Some((other, _)) => bail!(
                    "{other} and {name} both have a component `{}`; a bundle holds one model of each kind",
                    component.escape_ascii()
                ),
            }
        }
    }
    let speech = parts.iter().find_map(|part| SpeechModel::new(&part.1).ok());
    let translator = parts.iter().find_map(|part| Some((part.1, TranslationModel::new(&part.1).ok()?)));
    let mut guesses_style = false;
    match (text, speech.zip(translator)) {
        (Some(text), Some(_)) => text.pack_style(&mut packer)?,
        (Some(_), None) => {
            bail!("a text serves only a bundle with a recogniser for dictation and a translator")
        }
        (None, Some((speech, (model, translator)))) if !owners.contains_key(&style::COMPONENT) => {
            let capitals = guess_capitals(&speech, &model, &translator);
            pack_style(&mut packer, &capitals.iter().map(String::as_str).collect::<Vec<_>>(), &[], &[])?;
            guesses_style = true;
        }
        (None, _) => {}
    }
    Ok(Bundled { file: packer.finish()?, guesses_style })
}

/// The spoken words that the translator has seen with a capital inside a sentence, or only writes with one.
fn guess_capitals(speech: &SpeechModel, model: &Model, translator: &TranslationModel) -> Vec<String> {
    let seen =
        model.component(TEXT_COMPONENT).and_then(|rules| Vocabulary::new(rules.slice(CAPITALISED)?)).ok();
    let (spoken, written) = (speech.ngrams.vocabulary(), translator.lm().vocabulary());
    let capitalised = |id: usize| {
        let small = spoken.word(id as u32).to_lowercase();
        let mut letters = small.chars();
        let capital: String = letters.next()?.to_uppercase().chain(letters).collect();
        let stem = |word: &'_ str| word.split('\'').next().unwrap_or_default().to_owned();
        let is_name = written.id(stem(&capital)).is_some() && written.id(stem(&small)).is_none();
        (is_name || seen.is_some_and(|seen| seen.id(stem(&small)).is_some())).then_some(capital)
    };
    (0..spoken.len()).filter_map(capitalised).collect()
}
