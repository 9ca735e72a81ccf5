// Makes the page's models, and bundles all into dist/, which works from a file with no server.
//
// DUNNOCK names the command line, and SPHINX_MODEL the folder that holds en-us and cmudict-en-us.dict.
// A model that is already in dist/models is kept, so put your own there to try it.
import { buildSync } from "esbuild";
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const dunnock = process.env.DUNNOCK ?? path("../../../target/release/dunnock");
const sphinx = process.env.SPHINX_MODEL ?? "/usr/share/pocketsphinx/model/en-us";
const dist = process.env.OUT ?? path("dist");

function make(name, words, input = "") {
  const model = join(dist, "models", name);
  if (!existsSync(model))
    execFileSync(dunnock, [...words, "-o", model], { input, stdio: ["pipe", "ignore", "inherit"] });
}

mkdirSync(join(dist, "models"), { recursive: true });
const english = readFileSync(path("../../../tools/data/phrasebook.en-fr.tsv"), "utf8").replace(/\t.*/g, "");
const acoustic = ["--acoustic", join(sphinx, "en-us"), "--dict", join(sphinx, "cmudict-en-us.dict")];
make("translator.dnk", ["demo"]);
make("ngrams.dnk", ["lm", "train", "-", "--order", "4", "--predict"], english.replace(/[.,!?]/g, " $&"));
make("grammar.dnk", ["grammar", "import", path("../../../examples/grammars/wumpus.pcfg")]);
make("commands.dnk", ["asr", "import", ...acoustic, "--grammar", path("../../../examples/grammars/robot.gram")]);

buildSync({
  entryPoints: [path("app.ts")],
  outfile: join(dist, "app.js"),
  bundle: true,
  minify: true,
  nodePaths: [dist],
  loader: { ".wasm": "binary", ".dnk": "binary" },
  // The page passes the module's bytes, so it never asks where the module is.
  logOverride: { "empty-import-meta": "silent" },
});
for (const name of ["index.html", "style.css"]) copyFileSync(path(name), join(dist, name));
