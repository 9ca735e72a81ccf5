/// <reference lib="esnext.disposable" preserve="true" />
// Models, and what all the engines' objects share.
import { read } from "#read";
import * as abi from "./abi.js";
import { Arena, c, check, initialize, load, scoped, store, stored, type Struct } from "./memory.js";

/** Memory with a count of its users. It may itself use other memory. */
class Shared extends Arena {
  #users = 1;

  constructor(private readonly uses?: Shared) {
    super();
    if (uses) uses.#users++;
  }

  release(): void {
    if (--this.#users > 0) return;
    this.free();
    this.uses?.release();
  }
}

const collected = new FinalizationRegistry<Shared>((memory) => memory.release());

/** Owns WebAssembly memory until it is closed or collected. */
export abstract class Resource {
  #memory: Shared | undefined;
  #address: number;

  /** @internal */
  protected constructor(uses: Resource | undefined, create: (memory: Arena, used: number) => number) {
    const used = uses?.handle ?? 0;
    const memory = new Shared(uses && uses.#memory);
    try {
      this.#address = create(memory, used);
    } catch (error) {
      memory.release();
      throw error;
    }
    collected.register(this, (this.#memory = memory), this);
  }

  /** @internal */
  protected get handle(): number {
    if (!this.#memory) throw new Error("the object is closed");
    return this.#address;
  }

  /** @internal Memory that is freed with this object. */
  protected part(): Arena {
    return this.#memory!.child();
  }

  /** Frees it now. Later calls throw. */
  close(): void {
    collected.unregister(this);
    this.#memory?.release();
    this.#memory = undefined;
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

/** An opened .dnk file. What is made from it keeps working after it is closed. */
export class Model extends Resource {
  /** Opens bytes, a URL or, in Node.js, a path. */
  static async load(source: string | URL | Blob | Uint8Array | ArrayBuffer, { checksum = true } = {}): Promise<Model> {
    const isAddress = typeof source === "string" || source instanceof URL;
    const [bytes] = await Promise.all([
      isAddress ? read(source) : source instanceof Blob ? source.arrayBuffer() : source,
      initialize(),
    ]);
    return new Model(ArrayBuffer.isView(bytes) ? bytes : new Uint8Array(bytes), checksum);
  }

  private constructor(bytes: Uint8Array, checksum: boolean) {
    super(undefined, (memory) => {
      const model = memory.allocate(abi.model.bytes);
      check(c.dunnock_model_open(memory.copy(bytes), bytes.byteLength, checksum ? 0 : abi.OPEN_NO_CHECKSUM, model));
      return model;
    });
  }
}

/** The fields of a C config, all optional. With `fixedPoint`, results have the same bits on every processor. */
export type Options<Config> = Partial<Omit<Config, "size" | "scoring">> & { fixedPoint?: boolean };

export interface Factory<Config> {
  config: Struct<Config>;
  defaults(config: number, size: number): number;
  create(model: number, config: number, handle: number): number;
}

function create<Config>(factory: Factory<Config>, model: number, fields: object): [handle: number, settings: Config] {
  return scoped((arena) => {
    const config = arena.allocate(factory.config.bytes);
    check(factory.defaults(config, factory.config.bytes));
    store(factory.config, config, fields);
    return [stored("u32", (handle) => factory.create(model, config, handle)), load(factory.config, config)];
  });
}

/** An object that is made from a model and a config. */
export abstract class Engine<Config> extends Resource {
  /** @internal */
  protected readonly settings: Config;
  readonly #factory: Factory<Config>;
  readonly #model: number;

  /** @internal */
  protected constructor(model: Model, options: object, factory: Factory<Config>) {
    if (!(model instanceof Model)) throw new TypeError("the first argument must be a Model");
    const { fixedPoint, ...fields } = options as { fixedPoint?: boolean };
    let [handle, opened, settings] = [0, 0, {} as Config];
    super(model, (memory, address) => {
      [handle, settings] = create(factory, (opened = address), { ...fields, scoring: fixedPoint });
      return memory.adopt(handle);
    });
    [this.settings, this.#factory, this.#model] = [settings, factory, opened];
  }

  /** @internal Runs `work` on this object or, if its `setting` is under `needed`, on a larger one. */
  protected withRoom<T>(setting: keyof Config, needed: number, work: (handle: number) => T): T {
    const handle = this.handle;
    if (Number(this.settings[setting]) >= needed) return work(handle);
    return scoped((arena) =>
      work(arena.adopt(create(this.#factory, this.#model, { ...this.settings, [setting]: needed })[0])),
    );
  }

  /** @internal Builds a second object on the same model, which is freed with this one. */
  protected companion<Other>(factory: Factory<Other>, fields: object): number {
    return this.part().adopt(create(factory, this.#model, fields)[0]);
  }
}
