//! Results that outlive the recogniser's next call, and their forms as text, JSON and subtitles.

use std::fmt::Write;

use dunnock_core::Score;
use dunnock_core::interpret::Interpreter;
use dunnock_core::speech::ctc::CtcDecoder;
use dunnock_core::speech::front::Number;
use dunnock_core::speech::listener::{Event, Listener};
use dunnock_core::speech::search::Statistics;
use dunnock_core::speech::{Utterance, Word};
use serde_json::{Value, json};

use super::Command;

/// A subtitle is at most this long, and does not span a longer pause than this.
const SUBTITLE_CHARACTERS: usize = 42;
const SUBTITLE_MS: u64 = 6000;
const SUBTITLE_PAUSE_MS: u64 = 500;

/// The text of one rival for a whole transcript.
#[derive(Clone, Default)]
pub struct Sentence {
    /// Its words.
    pub text: String,
    /// Its score.
    pub score: f64,
}

/// A [`Word`] that owns its spelling.
pub struct TimedWord {
    /// Its spelling.
    pub text: String,
    /// When it starts.
    pub start_ms: u64,
    /// When it ends.
    pub end_ms: u64,
    /// An estimate of the probability that it is right.
    pub confidence: f32,
}

impl From<Word<'_>> for TimedWord {
    fn from(Word { text, start_ms, end_ms, confidence }: Word) -> Self {
        Self { text: text.into(), start_ms, end_ms, confidence: confidence.to_f32() }
    }
}

/// All the utterances of a recording.
pub struct Transcript {
    /// The best words.
    pub words: Vec<TimedWord>,
    /// The commands among them.
    pub commands: Vec<Command>,
    /// The keywords among them.
    pub keywords: Vec<String>,
    /// The best texts, the best first.
    pub sentences: Vec<Sentence>,
    /// From an interpreter, what was said. The text is then its translation.
    pub source: Option<String>,
    /// The frames searched.
    pub frames: u64,
    /// Those in which a full beam pruned harder.
    pub crowded_frames: u64,
    nbest: usize,
}

impl Transcript {
    /// An empty transcript that keeps up to `nbest` texts.
    pub fn new(nbest: usize) -> Self {
        Self {
            words: Vec::new(),
            commands: Vec::new(),
            keywords: Vec::new(),
            sentences: vec![Sentence::default()],
            source: None,
            frames: 0,
            crowded_frames: 0,
            nbest,
        }
    }

    /// Appends the utterance that a recogniser has just ended.
    pub fn add(&mut self, recognizer: &impl Utterance) {
        self.words.extend(recognizer.words(0).map(TimedWord::from));
        self.count(recognizer.statistics());
        let ranks = (0..self.sentences.len())
            .flat_map(|earlier| (0..recognizer.sentences()).map(move |rank| (earlier, rank)));
        let mut pairs: Vec<_> = ranks
            .map(|(earlier, rank)| {
                (self.sentences[earlier].score + recognizer.score(rank).to_f64(), earlier, rank)
            })
            .collect();
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut joined: Vec<Sentence> = Vec::new();
        for (score, earlier, rank) in pairs {
            let before = Some(&*self.sentences[earlier].text).filter(|text| !text.is_empty());
            let text = before
                .into_iter()
                .chain(recognizer.words(rank).map(|word| word.text))
                .collect::<Vec<_>>()
                .join(" ");
            if joined.iter().all(|other| other.text != text) {
                joined.push(Sentence { text, score });
            }
            if joined.len() >= self.nbest {
                break;
            }
        }
        self.sentences = joined;
    }

    /// The same for a CTC decoder, with any command.
    pub fn add_decoded<S: Score>(&mut self, decoder: &CtcDecoder<S>) {
        if decoder.words(0).next().is_none() && decoder.model().grammar.is_some() {
            return self.count(decoder.statistics());
        }
        self.add(decoder);
        if let intent @ Some(_) = decoder.intent() {
            let words: Vec<&str> = decoder.words(0).map(|word| word.text).collect();
            self.commands.push(Command::new(&words, intent, decoder.slots()));
        }
    }

    /// Appends the utterance that an interpreter has just translated.
    pub fn add_interpreted<S: Number>(&mut self, interpreter: &Interpreter<S>) {
        self.count(interpreter.recognizer().statistics());
        self.words.extend(interpreter.recognizer().words(interpreter.rank()).map(TimedWord::from));
        append(self.source.get_or_insert_default(), interpreter.transcript());
        append(&mut self.sentences[0].text, interpreter.translation());
        self.sentences[0].score += interpreter.score().to_f64();
    }

    fn count(&mut self, statistics: Statistics) {
        self.frames += u64::from(statistics.frames);
        self.crowded_frames += u64::from(statistics.crowded_frames);
    }

    /// Appends what a listener has just heard.
    pub fn add_event<S: Number>(&mut self, listener: &Listener<S>, event: Event) {
        self.count(listener.statistics());
        let words: Vec<&str> = listener.words().map(|word| word.text).collect();
        match event {
            Event::Keyword => self.keywords.push(words.concat()),
            Event::Command => self.commands.push(Command::new(&words, listener.intent(), listener.slots())),
            Event::Rejected => return,
        }
        let best = &mut self.sentences[0];
        append(&mut best.text, &words.join(" "));
        best.score += listener.score().to_f64();
        self.words.extend(listener.words().map(TimedWord::from));
    }

    /// Adds to the JSON of a listener's transcript: `keywords`, `commands`, and the `intent` and `slots` of
    /// the first command.
    pub fn add_meaning(&self, object: &mut Value) {
        let first = self.commands.first().map_or_else(|| json!({"slots": {}}), Command::to_json);
        object["intent"] = first["intent"].clone();
        object["slots"] = first["slots"].clone();
        object["commands"] = self.commands.iter().map(Command::to_json).collect();
        object["keywords"] = json!(self.keywords);
    }

    /// The best text.
    pub fn text(&self) -> &str {
        &self.sentences[0].text
    }

    /// `text`, `score`, `words` with times in seconds, and `nbest` if several were asked for.
    pub fn to_json(&self) -> Value {
        let rounded = |value: f64| (value * 1000.0).round() / 1000.0;
        let word = |word: &TimedWord| {
            let [start, end] = [word.start_ms, word.end_ms].map(|time| time as f64 / 1000.0);
            json!({"word": word.text, "start": start, "end": end, "confidence": rounded(word.confidence.into())})
        };
        let sentence = |sentence: &Sentence| json!({"text": sentence.text, "score": rounded(sentence.score)});
        let mut object = sentence(&self.sentences[0]);
        if let Some(source) = &self.source {
            object["transcript"] = json!(source);
        }
        object["words"] = self.words.iter().map(word).collect();
        if self.nbest > 1 {
            object["nbest"] = self.sentences.iter().map(sentence).collect();
        }
        object["frames"] = self.frames.into();
        object["crowded_frames"] = self.crowded_frames.into();
        object
    }

    /// SubRip subtitles of one line each.
    pub fn to_srt(&self) -> String {
        let time = |ms: u64| {
            format!("{:02}:{:02}:{:02},{:03}", ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60, ms % 1000)
        };
        let (mut srt, mut rest, mut number) = (String::new(), &self.words[..], 0);
        while let Some(words @ [first, ..]) = rest.split_off(..subtitle_length(rest)) {
            // Players read angle brackets as markup, and SubRip has no escape.
            let text = words
                .iter()
                .map(|word| &*word.text)
                .collect::<Vec<_>>()
                .join(" ")
                .replace('<', "‹")
                .replace('>', "›");
            number += 1;
            let _ = writeln!(
                srt,
                "{number}\n{} --> {}\n{text}\n",
                time(first.start_ms),
                time(words[words.len() - 1].end_ms)
            );
        }
        srt
    }
}

fn append(text: &mut String, more: &str) {
    text.extend([if text.is_empty() || more.is_empty() { "" } else { " " }, more]);
}

fn subtitle_length(words: &[TimedWord]) -> usize {
    let Some(first) = words.first() else { return 0 };
    let mut characters = first.text.chars().count();
    let fits = |pair: &&[TimedWord]| {
        characters += 1 + pair[1].text.chars().count();
        characters <= SUBTITLE_CHARACTERS
            && pair[1].end_ms <= first.start_ms + SUBTITLE_MS
            && pair[1].start_ms < pair[0].end_ms + SUBTITLE_PAUSE_MS
    };
    1 + words.windows(2).take_while(fits).count()
}
