// What the package adds to the C API: errors, lifetimes, streams and indexes.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { DunnockError, Hmm, LanguageModel, Model, Recognizer, Translator } from "../dist/index.js";
import { c } from "../dist/memory.js";

const path = (name) => new URL(`../../../tests/conformance/models/${name}`, import.meta.url);
const load = (name) => Model.load(path(name));

test("failures are errors with the library's message", async () => {
  await assert.rejects(
    Model.load(new Uint8Array(64)),
    (error) => error instanceof DunnockError && /model/.test(error.message),
  );
  await assert.rejects(load("missing.dnk"), { code: "ENOENT" });
  const model = await load("translator.dnk");
  assert.throws(() => new Hmm(model), { status: -10 });
  assert.throws(() => new Translator(model, { beem: 4 }), /no option beem/);
  assert.throws(() => new Translator(model, { beam: -1 }), RangeError);
  assert.throws(() => new Translator(model).translate(7), TypeError);
});

test("a translator outlives its model, but not its own closing", async () => {
  const model = await load("translator.dnk");
  const translator = new Translator(model);
  const expected = translator.translate("Where is the hotel?");
  model.close();
  await load("ngrams.dnk");
  assert.equal(translator.translate("Where is the hotel?"), expected);
  assert.throws(() => new Translator(model), /closed/);
  translator.close();
  translator.close();
  assert.throws(() => translator.translate("Hello."), /closed/);
});

test("closing gives the memory back", async () => {
  const cycle = async () => {
    const model = await load("translator.dnk");
    const translator = new Translator(model, { glossaryEntries: 1 });
    translator.setGlossary(`x\t${"y".repeat(100_000)}`);
    translator.nbest("Hello.");
    for (const object of [model, translator]) object.close();
  };
  await cycle();
  const before = c.memory.buffer.byteLength;
  for (let round = 0; round < 100; round++) await cycle();
  assert.ok(c.memory.buffer.byteLength < before + 1e6);
});

test("phrases index strings, and long results are whole", async () => {
  const translator = new Translator(await load("translator.dnk"), { glossaryEntries: 1 });
  translator.setGlossary(`x\t${"é".repeat(500)}`);
  const source = "🐦 x";
  const [{ text, phrases }] = translator.nbest(source);
  const pairs = phrases.map((p) => [
    source.slice(p.sourceStart, p.sourceEnd),
    text.slice(p.targetStart, p.targetEnd).length,
  ]);
  assert.deepEqual(pairs, [
    ["🐦", 2],
    ["x", 500],
  ]);
  assert.equal(translator.translate(source), text);
});

test("ids scored in a batch give the sentence's score", async () => {
  const lm = new LanguageModel(await load("ngrams.dnk"));
  const ids = [...["I", "would", "like"].map((word) => lm.id(word)), LanguageModel.END];
  const scores = lm.scoreIds(Array(3000).fill(ids).flat());
  assert.ok(Math.abs(scores.slice(-4).reduce((sum, score) => sum + score) - lm.score("I would like")) < 1e-4);
});

test("streams give what whole inputs do", async () => {
  const samples = new Int16Array(new Uint8Array(readFileSync(path("tones.raw"))).buffer);
  const recognizer = new Recognizer(await load("dictation.dnk"), { fixedPoint: true });
  const streamed = [
    ...recognizer.feed(samples.subarray(0, 999)),
    ...recognizer.feed(samples.subarray(999)),
    ...recognizer.finish(),
  ];
  assert.deepEqual(streamed, recognizer.transcribe(samples));
  const [hmm, vectors] = [new Hmm(await load("gaussians.dnk")), [0, 1, 2, -1, -2, 0]];
  assert.deepEqual([...hmm.feed({ vectors }), ...hmm.finish().states], [0, 1, 2]);
  assert.throws(() => hmm.decode({ vectors: [1, 2, 3] }), /2 values/);
});

test("alignment and posteriors need no setting, and what is not an id is refused", async () => {
  const samples = new Int16Array(new Uint8Array(readFileSync(path("tones.raw"))).buffer);
  assert.equal(new Recognizer(await load("dictation.dnk")).align(samples, "w2 w3").words.length, 2);
  const hmm = new Hmm(await Model.load(new Blob([readFileSync(path("gaussians.dnk"))])));
  assert.equal(hmm.posteriors({ vectors: [0, 1, 2, -1] }).length, 6);
  assert.throws(() => hmm.decode({ symbols: ["the"] }), RangeError);
  assert.throws(() => hmm.decode({ vectors: 4 }), TypeError);
});
