// The WebAssembly instance, and moving values into and out of its memory.
import { read } from "#read";
import * as abi from "./abi.js";

/** A failure in the library. `status` is its DUNNOCK_ERROR_* number. */
export class DunnockError extends Error {
  override readonly name = "DunnockError";

  constructor(
    readonly status: number,
    cause?: string,
  ) {
    const start = c.dunnock_status_text(status);
    super((cause ? `${cause}: ` : "") + text(start, new Uint8Array(c.memory.buffer, start).indexOf(0)));
  }
}

export let c: abi.Calls;
let started: Promise<void> | undefined;

/** Starts the WebAssembly module. `Model.load` does so, so call this first only to say where the module is. */
export function initialize(source?: string | URL | Uint8Array): Promise<void> {
  const start = async (): Promise<void> => {
    const bytes =
      source instanceof Uint8Array ? source : await read(source ?? new URL("dunnock.wasm", import.meta.url));
    c = (await WebAssembly.instantiate(bytes as BufferSource)).instance.exports as unknown as abi.Calls;
    out = c.memory.grow(1) * 65536;
  };
  return (started ??= start().catch((error: unknown) => {
    started = undefined;
    throw error;
  }));
}

/** Room for the numbers that a call stores through pointers. */
export let out = 0;

let cached = new DataView(new ArrayBuffer(0)) as DataView;

/** Growing the memory replaces its buffer, so no view may be kept across a call. */
function view(): DataView {
  const buffer = c.memory.buffer;
  return cached.buffer === buffer ? cached : (cached = new DataView(buffer));
}

/** `causes` say more about the statuses that a call is known for. */
export function check(status: number, causes?: Record<number, string>): void {
  if (status !== abi.OK) throw new DunnockError(status, causes?.[status]);
}

/** Ids or symbols, which must keep their values. */
export function toIntegers(values: ArrayLike<number>): Uint32Array {
  if (values instanceof Uint32Array) return values;
  if (typeof values !== "object") throw new TypeError("expected an array of numbers");
  return Uint32Array.from(values, (value) => unsigned(value, "an id or a symbol"));
}

export function toFloats(values: ArrayLike<number>): Float32Array {
  if (typeof values !== "object") throw new TypeError("expected an array of numbers");
  return values instanceof Float32Array ? values : Float32Array.from(values);
}

/** Throws unless `value` is what a `uint32_t` can hold. */
export function unsigned(value: number, name: string): number {
  if (value >>> 0 !== value) throw new RangeError(`${name} must be a whole number from 0 to 4294967295`);
  return value;
}

export type Kind = "u8" | "i32" | "u32" | "f32" | "i64" | "u64";

export interface Struct<T> {
  bytes: number;
  fields: Record<keyof T, [Kind, number]>;
}

export function get(kind: Kind, address: number): number {
  const memory = view();
  if (kind === "u32") return memory.getUint32(address, true);
  if (kind === "f32") return memory.getFloat32(address, true);
  if (kind === "i32") return memory.getInt32(address, true);
  if (kind === "u8") return memory.getUint8(address);
  return Number(kind === "i64" ? memory.getBigInt64(address, true) : memory.getBigUint64(address, true));
}

export function load<T>(struct: Struct<T>, address: number): T {
  const value: Record<string, number> = {};
  for (const name in struct.fields) value[name] = get(struct.fields[name][0], address + struct.fields[name][1]);
  return value as T;
}

export function loadAll<T>(struct: Struct<T>, address: number, count: number): T[] {
  return Array.from({ length: count }, (_, index) => load(struct, address + index * struct.bytes));
}

/** Sets some fields of a struct. Those that callers fill all have 32 bits. */
export function store<T>(struct: Struct<T>, address: number, values: Partial<Record<keyof T, number | boolean>>): void {
  for (const name in values) {
    if (values[name] === undefined) continue;
    if (!Object.hasOwn(struct.fields, name)) throw new TypeError(`there is no option ${name}`);
    const [[kind, offset], value] = [struct.fields[name], Number(values[name])];
    if (kind === "f32") view().setFloat32(address + offset, value, true);
    else view().setUint32(address + offset, unsigned(value, name), true);
  }
}

const [encoder, decoder] = [new TextEncoder(), new TextDecoder("utf-8", { ignoreBOM: true })];

export function text(address: number, length: number): string {
  return decoder.decode(new Uint8Array(c.memory.buffer, address, length));
}

export function floats(address: number, count: number): Float32Array {
  return new Float32Array(c.memory.buffer, address, count).slice();
}

export function integers(address: number, count: number): Uint32Array {
  return new Uint32Array(c.memory.buffer, address, count).slice();
}

/** Allocations that are freed together. */
export class Arena {
  #blocks: number[] = [];
  #children: Arena[] = [];

  /** An arena that can be freed alone, and is freed with this one. */
  child(): Arena {
    this.#children.push(new Arena());
    return this.#children.at(-1)!;
  }

  allocate(bytes: number): number {
    if (bytes >>> 0 !== bytes) throw new DunnockError(abi.ERROR_NO_MEMORY);
    check(c.dunnock_allocate(bytes, out));
    return this.adopt(get("u32", out));
  }

  adopt(address: number): number {
    this.#blocks.push(address);
    return address;
  }

  free(): void {
    for (const address of this.#blocks.splice(0)) c.dunnock_destroy(address);
    for (const child of this.#children) child.free();
  }

  copy(array: ArrayBufferView): number {
    const address = this.allocate(array.byteLength);
    new Uint8Array(c.memory.buffer).set(new Uint8Array(array.buffer, array.byteOffset, array.byteLength), address);
    return address;
  }

  /** The address and length of a string's UTF-8. */
  encode(value: string): [number, number] {
    if (typeof value !== "string") throw new TypeError("text must be a string");
    const address = this.allocate(3 * value.length);
    return [address, encoder.encodeInto(value, new Uint8Array(c.memory.buffer, address, 3 * value.length)).written];
  }

  /** Calls `write(buffer, capacity, count)`, and again if `guess` items were too few. Gives the buffer and count. */
  fill(itemBytes: number, guess: number, write: Write): [number, number] {
    for (let capacity = guess; ; capacity = get("u32", out) + 1) {
      const address = this.allocate(capacity * itemBytes);
      const status = write(address, capacity, out);
      if (status !== abi.ERROR_SHORT_BUFFER) return (check(status), [address, get("u32", out)]);
    }
  }

  readText(write: Write, guess = 1024): string {
    return text(...this.fill(1, guess, write));
  }

  readArray<T>(struct: Struct<T>, write: Write, guess = 128): T[] {
    return loadAll(struct, ...this.fill(struct.bytes, guess, write));
  }
}

export type Write = (buffer: number, capacity: number, count: number) => number;

/** Runs `work` with memory that is freed afterwards. */
export function scoped<T>(work: (arena: Arena) => T): T {
  const arena = new Arena();
  try {
    return work(arena);
  } finally {
    arena.free();
  }
}

/** Runs a call that stores one number, or one small struct. */
export function stored(kind: Kind, call: (address: number) => number): number;
export function stored<T>(struct: Struct<T>, call: (address: number) => number): T;
export function stored<T>(type: Kind | Struct<T>, call: (address: number) => number): number | T {
  // `fill` and `allocate` use the start of the room.
  const address = out + 64;
  check(call(address));
  return typeof type === "string" ? get(type, address) : load(type, address);
}
