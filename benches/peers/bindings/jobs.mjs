// Times each job through the npm package, in the folder that bindings.py fills.
import { readFileSync } from "node:fs";
import { LanguageModel, Model, Parser, Recognizer, Translator } from "../../../bindings/js/dist/index.js";

function measure(job, work, calls = 1) {
  const times = Array.from({ length: 5 }, () => {
    const start = performance.now();
    for (let call = 0; call < calls; call++) work();
    return performance.now() - start;
  });
  console.log(job, Math.min(...times) / 1000 / calls);
}

const translator = new Translator(await Model.load("translator.dnk"));
const lm = new LanguageModel(await Model.load("lm.dnk"));
const parser = new Parser(await Model.load("grammar.dnk"));
const recognizer = new Recognizer(await Model.load("speech.dnk"));
const [source, english, sentences] = ["source", "english", "sentences"].map((name) =>
  readFileSync(`${name}.txt`, "utf8"),
);
const samples = new Int16Array(new Uint8Array(readFileSync("speech.raw")).buffer);

measure("translate", () => translator.translate(source));
measure("score", () => lm.score(english));
measure("parse", () =>
  sentences
    .trimEnd()
    .split("\n")
    .map((sentence) => parser.parse(sentence)),
);
measure("transcribe", () => recognizer.transcribe(samples));
measure("translate_short", () => translator.translate("ein mann ."), 5000);
measure("score_short", () => lm.score("a man is walking ."), 50000);
