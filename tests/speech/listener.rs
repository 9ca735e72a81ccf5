//! The listener on small random models.

use dunnock::io::ModelFile;
use dunnock::speech::grammar::{Grammar, GrammarOptions};
use dunnock::speech::{CommandSources, Keywords, SizeOptions, import_commands};
use dunnock_core::speech::listener::{Event, ListEntry, Listener, ListenerConfig, ListenerModel};
use dunnock_core::{Error, Fixed, Model, Result};

use crate::support::{Scratch, at_every_level, with_damage};
use crate::toy::{Toy, babble};

const ENTRIES: [ListEntry; 2] = [
    ListEntry { list: "name", text: "W4 w5", phones: "" },
    ListEntry { list: "name", text: "Zoë", phones: "a b1 C" },
];

fn model(tied: bool, wake: bool) -> ModelFile {
    let (toy, scratch) = (Toy::new(1, 3, tied, 20), Scratch::new());
    let path = scratch.write("g.gram", "public <a> = (w0 {x=y} | w1 w2 | <name> {who})+;");
    let grammar =
        Grammar::read(&path, &GrammarOptions { rules: Vec::new(), lists: vec!["name".into()] }).unwrap();
    let keywords = wake.then(|| Keywords::read(&scratch.write("k.txt", "w3 w1\n")).unwrap());
    let sources = CommandSources {
        grammar: Some(&grammar),
        keywords: keywords.as_ref(),
        list_dictionary: Some(&toy.dictionary),
    };
    import_commands(&toy.acoustic, &toy.dictionary, sources, SizeOptions::default()).unwrap().file
}

fn listen(model: &Model, samples: &[i16], chunk: usize) -> Result<Vec<(Event, String)>> {
    let model = ListenerModel::new(model)?;
    let config = ListenerConfig { sensitivity: Fixed::ONE, ..ListenerConfig::default() };
    let mut memory =
        Box::new_uninit_slice(Listener::<Fixed>::size(&model, &config, ENTRIES.into_iter())?.min(1 << 22));
    let (mut listener, mut events) =
        (Listener::<Fixed>::new(&model, &config, ENTRIES.into_iter(), &mut memory)?, Vec::new());
    let facts = |listener: &Listener<Fixed>| {
        format!(
            "{:?}",
            (
                listener.score(),
                listener.words().collect::<Vec<_>>(),
                listener.intent(),
                listener.slots().collect::<Vec<_>>()
            )
        )
    };
    for mut block in samples.chunks(chunk) {
        while let Some(event) = listener.feed(&mut block)? {
            events.push((event, facts(&listener)));
        }
    }
    while let Some(event) = listener.finish() {
        events.push((event, facts(&listener)));
    }
    assert_eq!(listener.feed(&mut &[0i16][..]), Err(Error::WrongOrder));
    Ok(events)
}

#[test]
fn events_depend_on_neither_chunks_nor_vector_level() {
    for tied in [true, false] {
        let (file, samples) = (model(tied, false), babble(1, 12));
        let expected = listen(&file.model(), &samples, samples.len()).unwrap();
        assert!(expected.iter().any(|event| event.0 == Event::Command), "{expected:?}");
        at_every_level(|_| assert_eq!(listen(&file.model(), &samples, 77).unwrap(), expected));
    }
}

#[test]
fn damaged_models_never_panic() {
    let samples = babble(2, 3);
    for (tied, wake) in [(true, false), (true, true), (false, false)] {
        with_damage(model(tied, wake).bytes(), 400, |bytes| {
            _ = Model::open_unverified(bytes).and_then(|model| listen(&model, &samples, 1000));
        });
    }
}
