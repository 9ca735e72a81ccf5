//! What a command means, as text and JSON.

use dunnock_core::speech::grammar::Slot;
use serde_json::{Map, Value, json};

/// A sentence of a grammar.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Command {
    /// Its words.
    pub text: String,
    /// The public rule that it matched.
    pub intent: String,
    /// The names and values of its slots, in order.
    pub slots: Vec<(String, String)>,
}

impl Command {
    /// Gives each slot its value from `words`.
    pub fn new<'m>(words: &[&str], intent: Option<&str>, slots: impl Iterator<Item = Slot<'m>>) -> Self {
        let pair = |slot: Slot| {
            (slot.name.into(), slot.fixed.map_or_else(|| words[slot.words].join(" "), String::from))
        };
        Self {
            text: words.join(" "),
            intent: intent.unwrap_or_default().into(),
            slots: slots.map(pair).collect(),
        }
    }

    /// The intent and each `name=value`, with tabs between.
    pub fn to_line(&self) -> String {
        let slots =
            self.slots.iter().map(|(name, value)| format!("{name}={value}").replace(['\t', '\n'], " "));
        [self.intent.clone()].into_iter().chain(slots).collect::<Vec<_>>().join("\t")
    }

    /// `text`, `intent` and `slots`, in which a name that comes more than once has an array.
    pub fn to_json(&self) -> Value {
        let mut slots = Map::new();
        for (name, value) in &self.slots {
            match slots.entry(name).or_insert(Value::Null) {
                Value::Array(values) => values.push(json!(value)),
                slot @ Value::Null => *slot = json!(value),
                slot => *slot = json!([slot, value]),
            }
        }
        json!({"text": self.text, "intent": self.intent, "slots": slots})
    }
}
