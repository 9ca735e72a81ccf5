import * as abi from "./abi.js";
import { c, check, get, load, out, scoped, store, stored, text, type Arena, type Write } from "./memory.js";
import { Engine, type Model, type Options } from "./model.js";

/** Mono samples: 16-bit, or floats whose full scale is 1. */
export type Audio = Int16Array | Float32Array;

/** A recognised word, with times from the last reset. */
export interface Word {
  text: string;
  startMs: number;
  endMs: number;
  confidence: number;
}

export interface Utterance {
  text: string;
  score: number;
  words: Word[];
  /** The rest of the N-best list. */
  alternatives: { text: string; score: number }[];
  /** It ended on a whole sentence. An alignment that did not has failed. */
  complete: boolean;
}

export interface Slot {
  name: string;
  value: string;
  firstWord: number;
  words: number;
}

export interface Event {
  kind: "keyword" | "command" | "rejected";
  text: string;
  intent: string;
  slots: Slot[];
  words: Word[];
  score: number;
}

/** Something that may be said where the grammar has a list. With no phones, the model's dictionary gives them. */
export interface ListEntry {
  list: string;
  text: string;
  phones?: string;
}

type Feed = (handle: number, samples: number, count: number, taken: number, event: number) => number;
/** Audio is copied in blocks, because the module's memory never shrinks. */
const BLOCK = 65536;

/** Feeds all the samples through one of two calls, and gives `read(event)` for each event. */
function feedAll<T>(handle: number, audio: Audio, calls: [Feed, Feed], read: (event: number) => T): T[] {
  if (!(audio instanceof Int16Array || audio instanceof Float32Array))
    throw new TypeError("audio must be an Int16Array or a Float32Array");
  const [feed, found] = [calls[Number(audio instanceof Float32Array)], [] as T[]];
  for (let start = 0; start < audio.length; start += BLOCK) {
    scoped((arena) => {
      const block = audio.subarray(start, start + BLOCK);
      for (let [samples, done] = [arena.copy(block), 0]; ;) {
        check(feed(handle, samples + done * block.BYTES_PER_ELEMENT, block.length - done, out, out + 4));
        const event = get("u32", out + 4);
        if (event === 0) return;
        done += get("u32", out);
        found.push(read(event));
      }
    });
  }
  return found;
}

function words(arena: Arena, write: Write): Word[] {
  return arena.readArray(abi.asrWord, write).map((word) => ({
    text: text(word.text, word.length),
    startMs: word.startMs,
    endMs: word.endMs,
    confidence: word.confidence,
  }));
}

const hasWords = (utterance: Utterance): boolean => utterance.words.length > 0;

/** Dictation of one stream of any length. Utterances with no words are left out. */
export class Recognizer extends Engine {
  constructor(model: Model, options: Options<abi.asrConfig> = {}) {
    super(model, options, {
      config: abi.asrConfig,
      defaults: c.dunnock_asr_config_default,
      create: c.dunnock_asr_create,
    });
  }

  /** Takes more audio, and gives the utterances that ended in it. */
  feed(audio: Audio): Utterance[] {
    return feedAll(this.handle, audio, [c.dunnock_asr_feed, c.dunnock_asr_feed_f32], () => this.#utterance()).filter(
      hasWords,
    );
  }

  /** The best guess at the utterance so far. */
  partial(): string {
    return scoped((arena) => arena.readText((...out) => c.dunnock_asr_partial(this.handle, ...out)));
  }

  /** Ends the stream, and gives its last utterance. Reset before feeding again. */
  finish(): Utterance[] {
    check(c.dunnock_asr_finish(this.handle));
    return [this.#utterance()].filter(hasWords);
  }

  reset(): void {
    check(c.dunnock_asr_reset(this.handle));
  }

  /** The utterances of a whole recording. */
  transcribe(audio: Audio): Utterance[] {
    this.reset();
    return [...this.feed(audio), ...this.finish()];
  }

  /** The times of up to `transcriptWords` known words. */
  align(audio: Audio, transcript: string): Utterance {
    scoped((arena) => check(c.dunnock_asr_align(this.handle, ...arena.encode(transcript))));
    this.feed(audio);
    check(c.dunnock_asr_finish(this.handle));
    return this.#utterance();
  }

  #utterance(): Utterance {
    return scoped((arena) => {
      const facts = (rank: number) => stored(abi.asrResult, (out) => c.dunnock_asr_describe(this.handle, rank, out));
      const [best, ...alternatives] = Array.from({ length: facts(0).sentences }, (_, rank) => ({
        text: arena.readText((...out) => c.dunnock_asr_text(this.handle, rank, ...out)),
        score: facts(rank).score,
      }));
      const found = words(arena, (...out) => c.dunnock_asr_words(this.handle, 0, ...out));
      return { ...best, words: found, alternatives, complete: facts(0).complete !== 0 };
    });
  }
}

function toEntries(arena: Arena, lists: readonly ListEntry[]): [number, number] {
  const entries = arena.allocate(lists.length * abi.listEntry.bytes);
  lists.forEach((entry, index) => {
    const [[list, listLength], [text, textLength], [phones, phonesLength]] = [
      entry.list,
      entry.text,
      entry.phones ?? "",
    ].map((part) => arena.encode(part));
    store(abi.listEntry, entries + index * abi.listEntry.bytes, {
      list,
      listLength,
      text,
      textLength,
      phones,
      phonesLength,
    });
  });
  return [entries, lists.length];
}

const KINDS: Record<number, Event["kind"]> = {
  [abi.EVENT_KEYWORD]: "keyword",
  [abi.EVENT_COMMAND]: "command",
  [abi.EVENT_REJECTED]: "rejected",
};

/** Listens for commands, for keywords, or for a wake word and then a command. */
export class Listener extends Engine {
  constructor(
    model: Model,
    { lists = [], ...options }: Options<abi.listenerConfig> & { lists?: readonly ListEntry[] } = {},
  ) {
    super(model, options, {
      config: abi.listenerConfig,
      defaults: c.dunnock_listener_config_default,
      create: (opened, config, handle) =>
        scoped((arena) => c.dunnock_listener_create(opened, config, ...toEntries(arena, lists), handle)),
    });
  }

  /** Takes more audio, and gives the events in it. */
  feed(audio: Audio): Event[] {
    return feedAll(this.handle, audio, [c.dunnock_listener_feed, c.dunnock_listener_feed_f32], (kind) =>
      this.#event(kind),
    );
  }

  /** Ends the stream, and gives its last events. Reset before feeding again. */
  finish(): Event[] {
    const events: Event[] = [];
    for (let kind; (kind = stored("u32", (out) => c.dunnock_listener_finish(this.handle, out)));)
      events.push(this.#event(kind));
    return events;
  }

  reset(): void {
    check(c.dunnock_listener_reset(this.handle));
  }

  /** The events of a whole recording. */
  listen(audio: Audio): Event[] {
    this.reset();
    return [...this.feed(audio), ...this.finish()];
  }

  #event(kind: number): Event {
    return scoped((arena) => {
      const facts = stored(abi.listenerResult, (out) => c.dunnock_listener_describe(this.handle, out));
      return {
        kind: KINDS[kind],
        text: arena.readText((...out) => c.dunnock_listener_text(this.handle, ...out)),
        intent: text(facts.intent, facts.intentLength),
        slots: Array.from({ length: facts.slots }, (_, index) => this.#slot(arena, index)),
        words: words(arena, (...out) => c.dunnock_listener_words(this.handle, ...out)),
        score: facts.score,
      };
    });
  }

  #slot(arena: Arena, index: number): Slot {
    const address = arena.allocate(abi.slot.bytes);
    const value = arena.readText((...out) => c.dunnock_listener_slot(this.handle, index, address, ...out));
    const { name, nameLength, firstWord, words } = load(abi.slot, address);
    return { name: text(name, nameLength), value, firstWord, words };
  }
}
