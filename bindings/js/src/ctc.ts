import * as abi from "./abi.js";
import { c, check, scoped, stored, toFloats } from "./memory.js";
import { Engine, type Model, type Options } from "./model.js";
import { feedAll, hasWords, readCommand, readText, readUtterance, type Utterance } from "./stream.js";

function utterance(handle: number): Utterance {
  const facts = stored(abi.listenerResult, (out) => c.dunnock_ctc_command(handle, out));
  return {
    ...readUtterance(handle, c.dunnock_ctc_describe, c.dunnock_ctc_text, c.dunnock_ctc_words),
    ...readCommand(facts, (...rest) => c.dunnock_ctc_slot(handle, ...rest)),
  };
}

function feed(handle: number, scores: ArrayLike<number>, width: number): Utterance[] {
  if (!(width > 0) || scores.length % width !== 0) throw new RangeError("the scores are not whole frames");
  return feedAll(
    toFloats(scores),
    width,
    (first, rows, ...out) => c.dunnock_ctc_feed(handle, first, rows, width, ...out),
    "a frame must have a score for each of the model's tokens",
    () => utterance(handle),
  );
}

/**
 * Decodes a CTC model's log-probabilities or logits: frame after frame, each of `width` tokens. Utterances with no
 * words, or that a grammar rejects, are left out.
 */
export class CtcDecoder extends Engine<abi.ctcConfig> {
  constructor(model: Model, options: Options<abi.ctcConfig> = {}) {
    super(model, options, {
      config: abi.ctcConfig,
      defaults: c.dunnock_ctc_config_default,
      create: c.dunnock_ctc_create,
    });
  }

  /** The utterances of a whole recording. */
  decode(scores: ArrayLike<number>, width: number): Utterance[] {
    this.reset();
    return [...this.feed(scores, width), ...this.finish()];
  }

  /** Takes more frames, and gives the utterances that ended in them. */
  feed(scores: ArrayLike<number>, width: number): Utterance[] {
    return feed(this.handle, scores, width).filter(hasWords);
  }

  /** The best guess at the utterance so far. */
  partial(): string {
    return readText((...out) => c.dunnock_ctc_partial(this.handle, ...out));
  }

  /** Ends the stream, and gives its last utterance. Reset before feeding again. */
  finish(): Utterance[] {
    check(c.dunnock_ctc_finish(this.handle));
    return [utterance(this.handle)].filter(hasWords);
  }

  reset(): void {
    check(c.dunnock_ctc_reset(this.handle));
  }

  /** Favours these phrases, in place of any earlier ones. */
  setHotWords(phrases: readonly string[]): void {
    const causes = { [abi.ERROR_PAST_LIMIT]: "the phrases are longer than hotWordBytes" };
    scoped((arena) => check(c.dunnock_ctc_set_hot_words(this.handle, ...arena.encode(phrases.join("\n"))), causes));
  }

  /** The times of known words. */
  align(scores: ArrayLike<number>, width: number, transcript: string): Utterance {
    return this.withRoom("transcriptBytes", 4 * transcript.length + 16, (handle) => {
      scoped((arena) => check(c.dunnock_ctc_align(handle, ...arena.encode(transcript))));
      feed(handle, scores, width);
      check(c.dunnock_ctc_finish(handle));
      return utterance(handle);
    });
  }
}
