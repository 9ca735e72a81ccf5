//! Translates its arguments: `cargo run --example translate -- model.dnk "Where is the station?"`.

use anyhow::{Context, Result};
use dunnock::io::ModelFile;
use dunnock_core::translate::{Config, TranslationModel, Translator};

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let file = ModelFile::open(arguments.next().context("usage: translate MODEL TEXT...")?)?;
    let (model, config) = (TranslationModel::new(&file.model())?, Config::default());
    let mut memory = Box::new_uninit_slice(Translator::<f32>::workspace_size(&model, &config)?);
    let mut translator = Translator::<f32>::new(&model, &config, &mut memory)?;
    for text in arguments {
        let mut translation = String::new();
        translator.translate(&text, &mut translation)?;
        println!("{translation}");
    }
    Ok(())
}
