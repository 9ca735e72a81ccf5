import * as abi from "./abi.js";
import { c, check, load, scoped, stored, text, type Arena } from "./memory.js";
import { Engine, type Model, type Options } from "./model.js";

/** A constituent or a word, over the words from `start` to just before `end`. */
export interface Node {
  label: string;
  /** The index of its parent, or -1. */
  parent: number;
  start: number;
  end: number;
  isWord: boolean;
  isUnknown: boolean;
}

export interface Parse {
  /** The tree in brackets. */
  tree: string;
  score: number;
  /** Empty if the grammar gives none. */
  meaning: string;
  /** Parents first, from left to right. */
  nodes: Node[];
  /** A trained grammar had no parse, so the tree only tags the words. */
  flat: boolean;
}

export type ParserOptions = Omit<Options<abi.parserConfig>, "tokenized" | "counting"> & {
  tokenized?: boolean;
  counting?: boolean;
};

/** Parses a sentence at a time. */
export class Parser extends Engine<abi.parserConfig> {
  /** Values for the option `search`. */
  static readonly EXHAUSTIVE: number = abi.PARSE_EXHAUSTIVE;
  static readonly PRUNED: number = abi.PARSE_PRUNED;

  constructor(model: Model, options: ParserOptions = {}) {
    super(model, options, {
      config: abi.parserConfig,
      defaults: c.dunnock_parser_config_default,
      create: c.dunnock_parser_create,
    });
  }

  /** The best tree, if there is one. */
  parse(sentence: string): Parse | undefined {
    return this.#best(sentence, 1)[0];
  }

  /** Up to `trees` trees, best first. */
  parseAll(sentence: string): Parse[] {
    return this.#best(sentence, this.settings.trees);
  }

  /** The fewest constituents that cover a sentence, which explain why it has no parse. */
  pieces(sentence: string): Node[] {
    this.#best(sentence, 0);
    check(c.dunnock_parser_pieces(this.handle));
    return scoped((arena) => this.#nodes(arena));
  }

  /** The log probability over all trees. */
  probability(sentence: string): number {
    this.#best(sentence, 0);
    return stored("f32", (score) => c.dunnock_parser_probability(this.handle, score));
  }

  /** The number of trees. */
  count(sentence: string): number {
    this.#best(sentence, 0);
    return stored("u64", (count) => c.dunnock_parser_count(this.handle, count));
  }

  #best(sentence: string, most: number): Parse[] {
    return scoped((arena) => {
      const trees: Parse[] = [];
      const [input, first] = [arena.encode(sentence), arena.allocate(abi.parseResult.bytes)];
      check(c.dunnock_parser_parse(this.handle, ...input, first), {
        [abi.ERROR_PAST_LIMIT]: "the sentence is longer than maxWords or maxBytes",
      });
      let result = load(abi.parseResult, first);
      while (result.found && trees.length < most) {
        const tree = arena.readText((...out) => c.dunnock_parser_tree(this.handle, ...out));
        const meaning = arena.readText((...out) => c.dunnock_parser_meaning(this.handle, ...out));
        trees.push({ tree, score: result.score, meaning, nodes: this.#nodes(arena), flat: result.flat !== 0 });
        if (trees.length < most) result = stored(abi.parseResult, (out) => c.dunnock_parser_next(this.handle, out));
      }
      return trees;
    });
  }

  #nodes(arena: Arena): Node[] {
    return arena
      .readArray(abi.node, (...out) => c.dunnock_parser_nodes(this.handle, ...out))
      .map(({ label, labelLength, parent, start, end, isWord, isUnknown }) => ({
        label: text(label, labelLength),
        parent,
        start,
        end,
        isWord: isWord !== 0,
        isUnknown: isUnknown !== 0,
      }));
  }
}
