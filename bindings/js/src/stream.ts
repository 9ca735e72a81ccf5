// What the speech engines share: their input, their results, and feeding a stream.
import * as abi from "./abi.js";
import { check, get, load, out, scoped, stored, text, type Write } from "./memory.js";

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
  /** From a CtcDecoder with a grammar. */
  intent: string;
  slots: Slot[];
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

type Feed = (values: number, rows: number, taken: number, event: number) => number;
type FeedAudio = (handle: number, ...rest: Parameters<Feed>) => number;
type Ranked = (handle: number, rank: number, ...out: Parameters<Write>) => number;
/** Input is copied in blocks of about so many values, because the module's memory never shrinks. */
const BLOCK = 65536;

/** Feeds rows of `width` values until all are taken, and gives `read(event)` for each event. */
export function feedAll<T>(
  values: Audio,
  width: number,
  feed: Feed,
  ifRefused: string,
  read: (event: number) => T,
): T[] {
  const [found, step] = [[] as T[], Math.ceil(BLOCK / width) * width];
  for (let start = 0; start < values.length; start += step) {
    scoped((arena) => {
      const block = values.subarray(start, start + step);
      for (let [first, done] = [arena.copy(block), 0]; ;) {
        check(feed(first + done * width * block.BYTES_PER_ELEMENT, block.length / width - done, out, out + 4), {
          [abi.ERROR_BAD_ARGUMENT]: ifRefused,
        });
        const event = get("u32", out + 4);
        if (event === 0) return;
        done += get("u32", out);
        found.push(read(event));
      }
    });
  }
  return found;
}

/** The same for audio, which goes through one of two calls. */
export function feedAudio<T>(
  handle: number,
  audio: Audio,
  calls: [FeedAudio, FeedAudio],
  read: (event: number) => T,
): T[] {
  if (!(audio instanceof Int16Array || audio instanceof Float32Array))
    throw new TypeError("audio must be an Int16Array or a Float32Array");
  const feed = calls[Number(audio instanceof Float32Array)];
  return feedAll(
    audio,
    1,
    (...rest) => feed(handle, ...rest),
    "floating-point samples must have a full scale of 1",
    read,
  );
}

export const readText = (write: Write): string => scoped((arena) => arena.readText(write));

export function readWords(write: Write): Word[] {
  return scoped((arena) => arena.readArray(abi.asrWord, write)).map((word) => ({
    text: text(word.text, word.length),
    startMs: word.startMs,
    endMs: word.endMs,
    confidence: word.confidence,
  }));
}

export function readUtterance(handle: number, describe: Write, sentence: Ranked, words: Ranked): Utterance {
  const facts = (rank: number) => stored(abi.asrResult, (out) => describe(handle, rank, out));
  const [best, ...alternatives] = Array.from({ length: facts(0).sentences }, (_, rank) => ({
    text: readText((...out) => sentence(handle, rank, ...out)),
    score: facts(rank).score,
  }));
  return {
    ...best,
    words: readWords((...out) => words(handle, 0, ...out)),
    alternatives,
    complete: facts(0).complete !== 0,
    intent: "",
    slots: [],
  };
}

export function readCommand(facts: abi.listenerResult, write: Ranked): { intent: string; slots: Slot[] } {
  const slots = scoped((arena) =>
    Array.from({ length: facts.slots }, (_, index) => {
      const address = arena.allocate(abi.slot.bytes);
      const value = arena.readText((...out) => write(index, address, ...out));
      const { name, nameLength, firstWord, words } = load(abi.slot, address);
      return { name: text(name, nameLength), value, firstWord, words };
    }),
  );
  return { intent: text(facts.intent, facts.intentLength), slots };
}

export const hasWords = ({ words }: { words: Word[] }): boolean => words.length > 0;
