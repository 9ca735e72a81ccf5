// The conformance cases through the npm package.
import { readFileSync } from "node:fs";
import * as dunnock from "../../bindings/js/dist/index.js";

const bits = (score) => new Uint32Array(Float32Array.of(score).buffer)[0].toString(16).padStart(8, "0");
const scored = (text, score) => `${text} ${bits(score)}`;
const bytes = (path) => new Uint8Array(readFileSync(path)).buffer;
const samples = (path) => new Int16Array(bytes(path));
const slots = (found) => found.slots.map((slot) => ` ${slot.name}=${slot.value}`).join("");
const words = (found) => found.words.map((word) => ` ${word.text}:${word.startMs}-${word.endMs}`).join("");
const utterance = (found) => scored(found.text, found.score) + words(found) + slots(found);
const event = (found) => `${scored(found.text, found.score)} ${found.kind} ${found.intent}${slots(found)}`;
const parse = (trees) => (make, text) => {
  const parser = make("Parser", { trees, maxWords: 12 });
  parser.parseAll(text); // It learns from its first sentence how to search the next.
  return parser.parseAll(text).map((best) => `${scored(best.tree, best.score)} ${best.meaning}`);
};

const kinds = {
  score: (make, text) => [scored(text, make("LanguageModel").score(text))],
  predict: (make, text) =>
    make("LanguageModel")
      .predict(text)
      .map((next) => scored(next.word, next.score)),
  translate: (make, text) =>
    make("Translator", { nbest: 3 })
      .nbest(text)
      .map((best) => scored(best.text, best.score)),
  parse: parse(2),
  best: parse(1),
  tag: (make, text) => make("Hmm").tag(text.split(" ")),
  decode(make, text) {
    const [hmm, given] = [make("Hmm"), { vectors: text.split(" ").map(Number) }];
    const best = hmm.decode(given);
    return [...best.states, best.score * 65536, hmm.likelihood(given) * 65536];
  },
  transcribe: (make, path) => make("Recognizer").transcribe(samples(path)).map(utterance),
  listen: (make, path) =>
    make("Listener", {
      sensitivity: 1,
      lists: [{ list: "name", text: "Zoë", phones: "A B C" }],
    })
      .listen(samples(path))
      .map(event),
  rescore(make, text) {
    const rescorer = make("Rescorer");
    const [best] = rescorer.nbest("Thank you.");
    return [rescorer.translate(text), scored(best.text, rescorer.score("Thank you.", best))];
  },
  spell: (make, word) => [make("Transliterator").transliterate(word)],
  ctc: (make, path) =>
    make("CtcDecoder")
      .decode(new Float32Array(bytes(path)), 29)
      .map(utterance),
  interpret: (make, path) =>
    make("Interpreter")
      .interpret(samples(path))
      .map((said) => `${scored(said.transcript, said.score)} ${said.translation}`),
};

for (const line of readFileSync("cases.tsv", "utf8").split("\n").slice(0, -1)) {
  const [kind, name, input] = line.split("\t");
  const model = await dunnock.Model.load(name);
  const make = (engine, options) => new dunnock[engine](model, { fixedPoint: true, ...options });
  console.log([kind, ...kinds[kind](make, input)].join("\t"));
}
