import * as abi from "./abi.js";
import {
  c,
  check,
  floats,
  get,
  load,
  loadAll,
  out,
  scoped,
  store,
  stored,
  text,
  toFloats,
  type Arena,
  type Write,
} from "./memory.js";
import { Engine, type Model, type Options } from "./model.js";

/** A part of a translation and the part of the source that it translates, as indexes for `slice`. */
export interface Phrase {
  targetStart: number;
  targetEnd: number;
  sourceStart: number;
  sourceEnd: number;
  /** The model had no translation. */
  copied: boolean;
}

export interface Translation {
  text: string;
  score: number;
  phrases: Phrase[];
  /** In the order of `Translator.features`. */
  features: Float32Array;
}

export interface Feature {
  name: string;
  weight: number;
}

/** For each offset in UTF-8 text, and its end, the index in the same text as a string. */
function indexes(address: number, length: number): Uint32Array {
  const before = new Uint32Array(length + 1);
  new Uint8Array(c.memory.buffer, address, length).forEach((byte, offset) => {
    before[offset + 1] = before[offset] + Number((byte & 0xc0) !== 0x80) + Number(byte >= 0xf0);
  });
  return before;
}

function toTranslation(address: number, source: Uint32Array): Translation {
  const place = load(abi.translation, address);
  const target = indexes(place.text, place.textLength);
  const phrases = loadAll(abi.phrase, place.phrases, place.phraseCount).map((phrase) => ({
    targetStart: target[phrase.targetStart],
    targetEnd: target[phrase.targetEnd],
    sourceStart: source[phrase.sourceStart],
    sourceEnd: source[phrase.sourceEnd],
    copied: phrase.copied !== 0,
  }));
  const features = floats(address + abi.translation.fields.features[1], place.featureCount);
  return { text: text(place.text, place.textLength), score: place.score, phrases, features };
}

/** Enough that a second search is rare. */
const roomFor = (bytes: number): number => 4 * bytes + 64;

/** Calls `search(places, capacity, count)`, and again if a translation did not fit. */
function translations(arena: Arena, source: [number, number], capacity: number, search: Write): Translation[] {
  const first = arena.allocate(capacity * abi.translation.bytes);
  const places = Array.from({ length: capacity }, (_, rank) => first + rank * abi.translation.bytes);
  let needs = places.map(() => ({ textLength: roomFor(source[1]), phraseCount: Math.floor(source[1] / 3) + 8 }));
  for (;;) {
    needs.forEach(({ textLength, phraseCount }, rank) => {
      const [text, phrases] = [arena.allocate(textLength + 1), arena.allocate(phraseCount * abi.phrase.bytes)];
      store(abi.translation, places[rank], {
        text,
        textCapacity: textLength + 1,
        phrases,
        phraseCapacity: phraseCount,
      });
    });
    const status = search(first, capacity, out);
    if (status !== abi.ERROR_SHORT_BUFFER) {
      check(status);
      const before = indexes(...source);
      return places.slice(0, get("u32", out)).map((place) => toTranslation(place, before));
    }
    needs = loadAll(abi.translation, first, capacity);
  }
}

/** @internal The library borrows a glossary, so `kept` holds it. */
export function setGlossary(handle: number, set: Write, kept: Arena, entries: string): void {
  check(set(handle, 0, 0));
  kept.free();
  check(set(handle, ...kept.encode(entries)), {
    [abi.ERROR_BAD_ARGUMENT]: "each line must have a source, a tab and a target",
    [abi.ERROR_PAST_LIMIT]: "there are more lines than glossaryEntries",
  });
}

/** Translates text of any length. */
export class Translator extends Engine<abi.translatorConfig> {
  readonly #glossary = this.part();

  constructor(model: Model, options: Options<abi.translatorConfig> = {}) {
    super(model, options, {
      config: abi.translatorConfig,
      defaults: c.dunnock_translator_config_default,
      create: c.dunnock_translator_create,
    });
  }

  translate(source: string): string {
    return scoped((arena) => {
      const input = arena.encode(source);
      return arena.readText((...out) => c.dunnock_translate(this.handle, ...input, ...out), roomFor(input[1]));
    });
  }

  /** Up to `nbest` translations, best first, with phrases and features. */
  nbest(source: string): Translation[] {
    return scoped((arena) => {
      const input = arena.encode(source);
      return translations(arena, input, this.settings.nbest, (...out) =>
        c.dunnock_translate_nbest(this.handle, ...input, ...out),
      );
    });
  }

  /** Fixes the translation of up to `glossaryEntries` phrases: lines of source, tab, target. */
  setGlossary(entries: string): void {
    setGlossary(this.handle, c.dunnock_translator_set_glossary, this.#glossary, entries);
  }

  get features(): Feature[] {
    const features: Feature[] = [];
    while (c.dunnock_translator_feature(this.handle, features.length, out, out + 4, out + 8) === abi.OK) {
      features.push({ name: text(get("u32", out), get("u32", out + 4)), weight: get("f32", out + 8) });
    }
    return features;
  }
}

/** Translates with a model that has a rescorer, which chooses among the N-best. */
export class Rescorer extends Translator {
  readonly #judge: number;

  constructor(model: Model, { maxWords, ...options }: Options<abi.translatorConfig & abi.rescorerConfig> = {}) {
    super(model, { nbest: 100, ...options });
    this.#judge = this.companion(
      { config: abi.rescorerConfig, defaults: c.dunnock_rescorer_config_default, create: c.dunnock_rescorer_create },
      { maxWords },
    );
  }

  override translate(source: string): string {
    return scoped((arena) => {
      const input = arena.encode(source);
      return arena.readText(
        (...out) => c.dunnock_rescorer_translate(this.#judge, this.handle, ...input, ...out),
        roomFor(input[1]),
      );
    });
  }

  /** The new score of an entry of `nbest(source)`, given any scores of your own. */
  score(source: string, entry: Translation, scores: ArrayLike<number> = []): number {
    // Asking for the handle throws if the object is closed.
    const judge = this.handle && this.#judge;
    return scoped((arena) => {
      check(c.dunnock_rescorer_set_source(judge, ...arena.encode(source)));
      return stored("f32", (score) =>
        c.dunnock_rescorer_score(
          judge,
          ...arena.encode(entry.text),
          entry.score,
          arena.copy(toFloats(scores)),
          scores.length,
          score,
        ),
      );
    });
  }
}

/** Spells words in another script, or as phones. */
export class Transliterator extends Engine<abi.transliteratorConfig> {
  constructor(model: Model, options: Options<abi.transliteratorConfig> = {}) {
    super(model, options, {
      config: abi.transliteratorConfig,
      defaults: c.dunnock_transliterator_config_default,
      create: c.dunnock_transliterator_create,
    });
  }

  transliterate(word: string): string {
    return scoped((arena) =>
      arena.readText((...out) => c.dunnock_transliterate(this.handle, ...arena.encode(word), ...out)),
    );
  }
}
