export { Hmm, type Observations, type Path } from "./hmm.js";
export { LanguageModel, type Prediction, type State } from "./lm.js";
export { DunnockError, initialize } from "./memory.js";
export { Model, type Options } from "./model.js";
export { Parser, type Node, type Parse, type ParserOptions } from "./parse.js";
export {
  Listener,
  Recognizer,
  type Audio,
  type Event,
  type ListEntry,
  type Slot,
  type Utterance,
  type Word,
} from "./speech.js";
export { Translator, type Feature, type Phrase, type Translation } from "./translate.js";
