import commands from "models/commands.dnk";
import grammar from "models/grammar.dnk";
import ngrams from "models/ngrams.dnk";
import translator from "models/translator.dnk";
import wasm from "../dist/dunnock.wasm";
import { initialize, LanguageModel, Model, Parser, Translator } from "../dist/index.js";
import { byId } from "./dom.js";
import { startListening } from "./listen.js";
import { startParsing } from "./parse.js";
import { startPredicting } from "./predict.js";
import { startTranslating } from "./translate.js";

async function start(): Promise<void> {
  await initialize(wasm);
  startTranslating(new Translator(await Model.load(translator)));
  startPredicting(new LanguageModel(await Model.load(ngrams)));
  startParsing(new Parser(await Model.load(grammar)));
  startListening(await Model.load(commands));
}

start().catch((error: unknown) => (byId("failure").textContent = `Dunnock could not start: ${error}`));
