// Builds the WebAssembly module, and writes src/abi.ts: the header's constants, structs and calls as wasm32 has them.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const header = readFileSync(path("../../include/dunnock.h"), "utf8");
const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

const KINDS = {
  float: "f32",
  int32_t: "i32",
  uint32_t: "u32",
  size_t: "u32",
  uint8_t: "u8",
  int64_t: "i64",
  uint64_t: "u64",
};
const BYTES = { u8: 1, f32: 4, i32: 4, u32: 4, i64: 8, u64: 8 };
const FIELD = /(\/\*\*\n(?: +\*.*\n)+)?^ {2}(?:const |struct )*(\w+) (\*?)(\w+)(?:\[(\w+)\])?;$/gm;
const roundUp = (value, step) => Math.ceil(value / step) * step;

const constants = [...header.matchAll(/^#define DUNNOCK_(\w+) (-?\d+)$/gm)].map(([, name, value]) => [name, value]);

function struct([, name, body]) {
  const fields = {};
  const members = [];
  let [bytes, alignment] = [0, 1];
  for (const [, about, type, star, field, length] of body.matchAll(FIELD)) {
    const kind = star ? "u32" : KINDS[type];
    if (!kind) throw new Error(`${name}.${field} has the unknown type ${type}`);
    const count = !length ? 1 : Number(constants.find(([constant]) => `DUNNOCK_${constant}` === length)?.[1] ?? length);
    bytes = roundUp(bytes, BYTES[kind]);
    alignment = Math.max(alignment, BYTES[kind]);
    fields[camel(field)] = [kind, bytes];
    members.push(`${about ?? ""} ${camel(field)}: number;`);
    bytes += BYTES[kind] * count;
  }
  return `export interface ${camel(name)} { ${members.join("\n")} }
export const ${camel(name)}: Struct<${camel(name)}> = ${JSON.stringify({ bytes: roundUp(bytes, alignment), fields })};`;
}

function call([, name, parameters]) {
  const names = parameters === "void" ? [] : parameters.split(",").map((parameter) => parameter.match(/\w+$/)[0]);
  return `dunnock_${name}(${names.map((parameter) => `${parameter}: number`).join(", ")}): number;`;
}

const source = [
  `import type { Struct } from "./memory.js";`,
  ...constants.map(([name, value]) => `export const ${name} = ${value};`),
  ...[...header.matchAll(/^typedef struct dunnock_(\w+) \{([^]*?)^\}/gm)].map(struct),
  "export interface Calls { memory: WebAssembly.Memory;",
  ...[...header.matchAll(/^\w[\w *]*[ *]dunnock_(\w+)\(([^)]*)\);/gm)].map(call),
  "}",
];
writeFileSync(path("src/abi.ts"), source.join("\n"));

const env = { ...process.env, CRATE_TYPE: "cdylib", OPT_LEVEL: process.env.OPT_LEVEL ?? "3" };
const options = { env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] };
const wasm = execFileSync(path("../../.ci/cross-build"), ["wasm32-unknown-unknown", "std,full"], options).trim();
mkdirSync(path("dist"), { recursive: true });
copyFileSync(wasm, path("dist/dunnock.wasm"));
copyFileSync(path("../../docs/web.md"), path("README.md"));
for (const name of ["LICENSE-APACHE", "LICENSE-MIT"]) copyFileSync(path(`../../${name}`), path(`dist/${name}`));
