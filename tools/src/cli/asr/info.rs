//! What `dunnock info` says of speech models.

use dunnock_core::speech::ctc::{CtcConfig, CtcDecoder, CtcModel};
use dunnock_core::speech::listener::{self, Listener, ListenerConfig, ListenerModel};
use dunnock_core::speech::{Config, Recognizer, SpeechModel};
use dunnock_core::workspace::HANDLE_BYTES;
use dunnock_core::{Error, Model};
use serde_json::json;

pub fn describe(model: &Model) -> dunnock_core::Result<serde_json::Value> {
    match ListenerModel::new(model) {
        Err(Error::WrongKind) => describe_dictation(model),
        listener => describe_listener(&listener?),
    }
}

/// The recogniser for dictation of a bundle that has a listener too.
pub fn describe_second(model: &Model) -> dunnock_core::Result<serde_json::Value> {
    model.component(listener::COMPONENT).and_then(|_| describe_dictation(model))
}

pub fn describe_ctc(model: &Model) -> dunnock_core::Result<serde_json::Value> {
    let (model, config) = (CtcModel::new(model)?, CtcConfig::default());
    let workspace = CtcDecoder::<f32>::size(&model, &config)?
        .max(CtcDecoder::<dunnock_core::Fixed>::size(&model, &config)?);
    let words = model.ngrams.map(|ngrams| ngrams.vocabulary().len() - dunnock_core::lm::MARKERS.len());
    Ok(json!({
        "tokens": model.width(),
        "blank": model.header.blank,
        "frame_ms": f64::from(model.header.frame_microseconds) / 1000.0,
        "words": words.or(model.grammar.map(|grammar| grammar.words.len())).unwrap_or(0),
        "workspace_bytes": workspace + HANDLE_BYTES,
    }))
}

fn describe_listener(model: &ListenerModel) -> dunnock_core::Result<serde_json::Value> {
    let config = ListenerConfig::new(model);
    let workspace =
        Listener::<f32>::size(model, &config, [].into_iter())?.max(Listener::<dunnock_core::Fixed>::size(
            model,
            &config,
            [].into_iter(),
        )?);
    let grammar = model.commands.map(|commands| commands.grammar);
    Ok(json!({
        "sample_rate": config.sample_rate,
        "senones": model.sounds.mixtures.senones(),
        "narrow_band": model.narrow_band.is_some(),
        "keywords": model.keywords.len(),
        "words": grammar.map_or(0, |grammar| grammar.words.len()),
        "states": grammar.map_or(0, |grammar| grammar.sentences.states()),
        "lists": grammar.iter().flat_map(|grammar| grammar.lists()).collect::<Vec<_>>(),
        "workspace_bytes": workspace + listener::HANDLE_BYTES,
    }))
}

fn describe_dictation(model: &Model) -> dunnock_core::Result<serde_json::Value> {
    let model = SpeechModel::new(model)?;
    let config = Config::new(&model);
    let workspace = Recognizer::<f32>::size(&model, &config)?
        .max(Recognizer::<dunnock_core::Fixed>::size(&model, &config)?);
    Ok(json!({
        "sample_rate": config.sample_rate,
        "phones": model.phones.count(),
        "senones": model.mixtures.senones(),
        "words": model.ngrams.vocabulary().len() - dunnock_core::lm::MARKERS.len(),
        "pronunciations": model.lexicon.count(),
        "workspace_bytes": workspace + HANDLE_BYTES,
    }))
}
