import * as abi from "./abi.js";
import { c, check, scoped, store, stored, type Arena } from "./memory.js";
import { Engine, type Model, type Options } from "./model.js";
import { feedAudio, readCommand, readText, readWords, type Audio, type Event } from "./stream.js";

/** Something that may be said where the grammar has a list. With no phones, the model's dictionary gives them. */
export interface ListEntry {
  list: string;
  text: string;
  phones?: string;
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
export class Listener extends Engine<abi.listenerConfig> {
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
    return feedAudio(this.handle, audio, [c.dunnock_listener_feed, c.dunnock_listener_feed_f32], (kind) =>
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
    const facts = stored(abi.listenerResult, (out) => c.dunnock_listener_describe(this.handle, out));
    return {
      kind: KINDS[kind],
      text: readText((...out) => c.dunnock_listener_text(this.handle, ...out)),
      ...readCommand(facts, (...rest) => c.dunnock_listener_slot(this.handle, ...rest)),
      words: readWords((...out) => c.dunnock_listener_words(this.handle, ...out)),
      score: facts.score,
    };
  }
}
