import { readFile } from "node:fs/promises";
import { read as download } from "./read-web.js";

/** A string is a path, unless it is a web address. */
export function read(source: string | URL): Promise<Uint8Array> {
  return /^https?:\/\//.test(String(source))
    ? download(source)
    : readFile(String(source).startsWith("file:") ? new URL(source) : source);
}
