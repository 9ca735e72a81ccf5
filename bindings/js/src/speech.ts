import * as abi from "./abi.js";
import { c, check, scoped, stored } from "./memory.js";
import { Engine, type Model, type Options } from "./model.js";
import {
  feedAudio,
  hasWords,
  readText,
  readUtterance,
  readWords,
  type Audio,
  type Utterance,
  type Word,
} from "./stream.js";
import { setGlossary } from "./translate.js";

const utterance = (handle: number): Utterance =>
  readUtterance(handle, c.dunnock_asr_describe, c.dunnock_asr_text, c.dunnock_asr_words);
const feed = (handle: number, audio: Audio): Utterance[] =>
  feedAudio(handle, audio, [c.dunnock_asr_feed, c.dunnock_asr_feed_f32], () => utterance(handle));

/** Dictation of one stream of any length. Utterances with no words are left out. */
export class Recognizer extends Engine<abi.asrConfig> {
  constructor(model: Model, options: Options<abi.asrConfig> = {}) {
    super(model, options, {
      config: abi.asrConfig,
      defaults: c.dunnock_asr_config_default,
      create: c.dunnock_asr_create,
    });
  }

  /** The utterances of a whole recording. */
  transcribe(audio: Audio): Utterance[] {
    this.reset();
    return [...this.feed(audio), ...this.finish()];
  }

  /** Takes more audio, and gives the utterances that ended in it. */
  feed(audio: Audio): Utterance[] {
    return feed(this.handle, audio).filter(hasWords);
  }

  /** The best guess at the utterance so far. */
  partial(): string {
    return readText((...out) => c.dunnock_asr_partial(this.handle, ...out));
  }

  /** Ends the stream, and gives its last utterance. Reset before feeding again. */
  finish(): Utterance[] {
    check(c.dunnock_asr_finish(this.handle));
    return [utterance(this.handle)].filter(hasWords);
  }

  reset(): void {
    check(c.dunnock_asr_reset(this.handle));
  }

  /** The times of known words. */
  align(audio: Audio, transcript: string): Utterance {
    return this.withRoom("transcriptWords", Math.min(transcript.length + 1, 16000), (handle) => {
      scoped((arena) => check(c.dunnock_asr_align(handle, ...arena.encode(transcript))));
      feed(handle, audio);
      check(c.dunnock_asr_finish(handle));
      return utterance(handle);
    });
  }
}

export interface Interpretation {
  transcript: string;
  translation: string;
  score: number;
  words: Word[];
}

const interpretation = (handle: number): Interpretation => ({
  transcript: readText((...out) => c.dunnock_interpreter_transcript(handle, ...out)),
  translation: readText((...out) => c.dunnock_interpreter_translation(handle, ...out)),
  score: stored(abi.asrResult, (out) => c.dunnock_interpreter_describe(handle, out)).score,
  words: readWords((...out) => c.dunnock_interpreter_words(handle, ...out)),
});

/** Recognises and translates one stream of any length. Utterances with no words are left out. */
export class Interpreter extends Engine<abi.interpreterConfig> {
  readonly #glossary = this.part();

  constructor(model: Model, options: Options<abi.interpreterConfig> = {}) {
    super(model, options, {
      config: abi.interpreterConfig,
      defaults: c.dunnock_interpreter_config_default,
      create: c.dunnock_interpreter_create,
    });
  }

  /** The utterances of a whole recording. */
  interpret(audio: Audio): Interpretation[] {
    this.reset();
    return [...this.feed(audio), ...this.finish()];
  }

  /** Takes more audio, and gives the utterances that ended in it. */
  feed(audio: Audio): Interpretation[] {
    return feedAudio(this.handle, audio, [c.dunnock_interpreter_feed, c.dunnock_interpreter_feed_f32], () =>
      interpretation(this.handle),
    ).filter(hasWords);
  }

  /** The best guess at the utterance so far. */
  partial(): string {
    return readText((...out) => c.dunnock_interpreter_partial(this.handle, ...out));
  }

  /** Ends the stream, and gives its last utterance. Reset before feeding again. */
  finish(): Interpretation[] {
    check(c.dunnock_interpreter_finish(this.handle));
    return [interpretation(this.handle)].filter(hasWords);
  }

  reset(): void {
    check(c.dunnock_interpreter_reset(this.handle));
  }

  /** As a translator's. */
  setGlossary(entries: string): void {
    setGlossary(this.handle, c.dunnock_interpreter_set_glossary, this.#glossary, entries);
  }
}
