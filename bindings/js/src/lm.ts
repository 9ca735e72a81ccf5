import * as abi from "./abi.js";
import { c, check, integers, scoped, stored, toIntegers, unsigned, type Arena } from "./memory.js";
import { Engine, type Model, type Options } from "./model.js";

export interface Prediction {
  word: string;
  score: number;
}

/** What a model remembers of the words so far. Copy it with `slice()`. All zeros is the state with no context. */
export type State = Uint32Array;
const STATE_WORDS = abi.lmState.bytes / 4;
/** Ids are scored in blocks that stay in the cache. */
const BLOCK = 4096;

/** An n-gram model. Scores are natural logarithms. */
export class LanguageModel extends Engine<abi.lmConfig> {
  /** The id of every unknown word. */
  static readonly UNKNOWN: number = abi.LM_UNKNOWN;
  /** The id that ends a sentence. */
  static readonly END: number = abi.LM_END;

  constructor(model: Model, options: Options<abi.lmConfig> = {}) {
    super(model, options, { config: abi.lmConfig, defaults: c.dunnock_lm_config_default, create: c.dunnock_lm_create });
  }

  get order(): number {
    return stored("u32", (order) => c.dunnock_lm_info(this.handle, order, 0));
  }

  get vocabularySize(): number {
    return stored("u32", (words) => c.dunnock_lm_info(this.handle, 0, words));
  }

  id(word: string): number {
    return scoped((arena) => stored("u32", (id) => c.dunnock_lm_id(this.handle, ...arena.encode(word), id)));
  }

  word(id: number): string {
    return scoped((arena) => arena.readText((...out) => c.dunnock_lm_word(this.handle, unsigned(id, "id"), ...out)));
  }

  /** The score of a whole sentence, with its end. */
  score(sentence: string): number {
    return scoped((arena) => this.#scoreText(arena, 0, sentence));
  }

  /** The state at the start of a sentence. */
  begin(): State {
    return scoped((arena) => integers(this.#begin(arena), STATE_WORDS));
  }

  /** Scores words in turn, and moves `state` past them. A new sentence begins after each `END`. */
  scoreIds(ids: Uint32Array | readonly number[], state: State = this.begin()): Float32Array {
    if (!(state instanceof Uint32Array) || state.length !== STATE_WORDS) throw new TypeError("that is not a state");
    const [words, scores] = [toIntegers(ids), new Float32Array(ids.length)];
    return scoped((arena) => {
      const [moved, input, output] = [arena.copy(state), arena.allocate(4 * BLOCK), arena.allocate(8 * BLOCK)];
      const [block, pairs] = [
        new Uint32Array(c.memory.buffer, input, BLOCK),
        new Float32Array(c.memory.buffer, output, 2 * BLOCK),
      ];
      for (let done = 0; done < words.length; done += BLOCK) {
        const count = Math.min(BLOCK, words.length - done);
        block.set(words.subarray(done, done + count));
        check(c.dunnock_lm_score_ids(this.handle, moved, input, count, output));
        for (let index = 0; index < count; index++) scores[done + index] = pairs[2 * index];
      }
      state.set(integers(moved, STATE_WORDS));
      return scores;
    });
  }

  /** The likeliest words after the sentence so far that start with `prefix`. */
  predict(context: string, prefix = "", count = 3): Prediction[] {
    return scoped((arena) => {
      const [state, start] = [this.#begin(arena), arena.encode(prefix)];
      this.#scoreText(arena, state, context);
      const most = Math.min(unsigned(count, "count"), this.vocabularySize);
      const found = arena.readArray(
        abi.lmPrediction,
        (...out) => c.dunnock_lm_predict(this.handle, state, ...start, ...out),
        most,
      );
      return found.map(({ word, score }) => ({ word: this.word(word), score }));
    });
  }

  #begin(arena: Arena): number {
    const state = arena.allocate(abi.lmState.bytes);
    check(c.dunnock_lm_begin(this.handle, state));
    return state;
  }

  #scoreText(arena: Arena, state: number, text: string): number {
    return stored(abi.lmTextScore, (score) => c.dunnock_lm_score_text(this.handle, state, ...arena.encode(text), score))
      .score;
  }
}
