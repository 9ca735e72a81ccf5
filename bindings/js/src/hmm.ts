import * as abi from "./abi.js";
import {
  c,
  check,
  floats,
  integers,
  scoped,
  store,
  stored,
  toFloats,
  toIntegers,
  unsigned,
  type Arena,
  type Write,
} from "./memory.js";
import { Engine, type Model, type Options } from "./model.js";

/** The values of a sequence, step after step. `scores` has a log-likelihood for each state. */
export type Observations =
  { symbols: ArrayLike<number> } | { vectors: ArrayLike<number> } | { scores: ArrayLike<number> };

export interface Path {
  states: Uint32Array;
  /** Minus infinity if no path is possible. */
  score: number;
  /** How often a full window forced a choice. If never, the path is the best one. */
  forced: number;
}

const exact = (result: abi.hmmResult): number => (result.score === -Infinity ? -Infinity : result.exactScore / 65536);

function path(arena: Arena, capacity: number, write: Write): Path {
  const states = arena.allocate(4 * capacity);
  const result = stored(abi.hmmResult, (out) => write(states, capacity, out));
  return { states: integers(states, result.steps), score: exact(result), forced: result.forced };
}

/** Decodes a hidden Markov model. */
export class Hmm extends Engine<abi.hmmConfig> {
  constructor(model: Model, options: Options<abi.hmmConfig> = {}) {
    super(model, options, {
      config: abi.hmmConfig,
      defaults: c.dunnock_hmm_config_default,
      create: c.dunnock_hmm_create,
    });
  }

  get states(): number {
    return stored("u32", (states) => c.dunnock_hmm_shape(this.handle, states, 0));
  }

  /** The length of a Gaussian model's vectors, or 0. */
  get dimensions(): number {
    return stored("u32", (dimensions) => c.dunnock_hmm_shape(this.handle, 0, dimensions));
  }

  symbol(word: string): number {
    return scoped((arena) => stored("u32", (out) => c.dunnock_hmm_symbol(this.handle, ...arena.encode(word), out)));
  }

  stateName(state: number): string {
    return scoped((arena) =>
      arena.readText((...out) => c.dunnock_hmm_state_name(this.handle, unsigned(state, "state"), ...out)),
    );
  }

  /** The best path of a whole sequence. */
  decode(observations: Observations): Path {
    return this.#observe(observations, (arena, input, steps) =>
      path(arena, steps, (...out) => c.dunnock_hmm_decode(this.handle, input, ...out)),
    );
  }

  /** The name of each word's state on the best path. It is empty if no path is possible. */
  tag(words: readonly string[]): string[] {
    const best = this.decode({ symbols: words.map((word) => this.symbol(word)) });
    return best.score === -Infinity ? [] : Array.from(best.states, (state) => this.stateName(state));
  }

  /** Goes on with a stream, and gives the states that are now decided. */
  feed(observations: Observations): Uint32Array {
    return this.#observe(observations, (arena, input, steps) =>
      integers(
        ...arena.fill(4, steps + this.settings.window, (...out) => c.dunnock_hmm_feed(this.handle, input, ...out)),
      ),
    );
  }

  /** The best guess at the undecided steps. */
  partial(): Path {
    return scoped((arena) => path(arena, this.settings.window, (...out) => c.dunnock_hmm_partial(this.handle, ...out)));
  }

  /** Ends the stream, and gives its remaining steps. */
  finish(): Path {
    return scoped((arena) => path(arena, this.settings.window, (...out) => c.dunnock_hmm_finish(this.handle, ...out)));
  }

  reset(): void {
    check(c.dunnock_hmm_reset(this.handle));
  }

  /** The log-likelihood over all paths. */
  likelihood(observations: Observations): number {
    return this.#observe(observations, (_, input) =>
      exact(stored(abi.hmmResult, (out) => c.dunnock_hmm_posteriors(this.handle, input, 0, 0, out))),
    );
  }

  /** For each step in turn, the probability of each state. */
  posteriors(observations: Observations): Float32Array {
    return this.#observe(observations, (arena, input, steps) => {
      const count = steps * this.states;
      const table = arena.allocate(4 * count);
      this.withRoom("posteriorSteps", steps, (handle) =>
        stored(abi.hmmResult, (out) => c.dunnock_hmm_posteriors(handle, input, table, count, out)),
      );
      return floats(table, count);
    });
  }

  #observe<T>(given: Observations, work: (arena: Arena, input: number, steps: number) => T): T {
    const [kind, values, width] =
      "symbols" in given
        ? [abi.HMM_SYMBOLS, toIntegers(given.symbols), 1]
        : "vectors" in given
          ? [abi.HMM_VECTORS, toFloats(given.vectors), this.dimensions || 1]
          : [abi.HMM_SCORES, "scores" in given ? toFloats(given.scores) : undefined, this.states];
    if (!values) throw new TypeError("observations must have symbols, vectors or scores");
    if (values.length % width !== 0) throw new RangeError(`each step must have ${width} values`);
    return scoped((arena) => {
      const [input, steps] = [arena.allocate(abi.hmmInput.bytes), values.length / width];
      store(abi.hmmInput, input, { kind, values: arena.copy(values), steps });
      return work(arena, input, steps);
    });
  }
}
