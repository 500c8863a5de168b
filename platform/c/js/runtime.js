// One instance of yuree.wasm, behind its C interface.

import { bytesOf, read } from "./sources.js";
import { readName, readSpec } from "./specs.js";
import { VALUE_BYTES, dataOf, readValue, writeValue } from "./values.js";

/**
 * @typedef {import("./values.js").Value} Value
 * @typedef {(...parameters: (number | bigint)[]) => number} Export
 *
 * @typedef {object} MemoryOptions
 * @property {number} [arenaBytes] The most that the arena may grow to, which by default is 2 GiB.
 *   `yuree inspect` gives the least for a model.
 * @property {number} [packingBytes] Memory for packed weights, which only buys speed. By default
 *   it suits the model, or there is none if `arenaBytes` is given.
 *
 * @typedef {object} SliceOptions
 * @property {number} [milliseconds] How long to run between two turns of the event loop.
 * @property {AbortSignal} [signal] Abandons the call.
 * @property {number} [fuel] A call that needs more fails.
 */

const STATUSES = /** @type {const} */ ([
  "ok",
  "paused",
  "invalid-argument",
  "wrong-state",
  "bad-module",
  "unsupported",
  "out-of-memory",
  "out-of-fuel",
  "failed",
]);
const RUNTIME_BYTES = 2048;
const PAGE_BYTES = 65536;
const ALIGNMENT = 64;
/** Enough for any one of the structures that the C interface fills in. */
const REPLY_BYTES = 128;
const MOST_ARENA_BYTES = 2 ** 31 - ALIGNMENT;
const SLICE_FUEL = 10_000;
const NO_LIMIT = 2n ** 64n - 1n;

/** @type {Promise<WebAssembly.Module> | undefined} */
let ownWasm;

/** A failure that the runtime reported. It stays usable afterwards. */
export class YureeError extends Error {
  /**
   * @param {(typeof STATUSES)[number]} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.name = "YureeError";
    this.status = status;
  }
}

/**
 * Runs one module at a time, in a WebAssembly instance of its own.
 *
 * The memory has no allocator. In it lie a reply, the C runtime, the module, the packed weights,
 * the inputs, and last the arena, which grows the memory as it fills.
 */
export class Runtime {
  #exports;
  #memory;
  #cachedView;
  #options;
  #reply;
  #handle = 0;
  #module = { start: 0, length: 0 };
  #inputs = { start: 0, length: 0 };
  /** The function called last, as a C string. */
  #name = { text: "", bytes: new Uint8Array(1) };
  #isSlicing = false;

  /**
   * @param {import("./sources.js").Source | WebAssembly.Module} [wasm] By default, the yuree.wasm
   *   beside this file.
   * @param {MemoryOptions} [options]
   * @returns {Promise<Runtime>}
   */
  static async create(wasm, options = {}) {
    const module = await (wasm === undefined ? compileOwn() : compile(wasm));
    return new Runtime(await WebAssembly.instantiate(module), options);
  }

  /**
   * @private
   * @param {WebAssembly.Instance} instance
   * @param {MemoryOptions} options
   */
  constructor({ exports }, { arenaBytes, packingBytes }) {
    this.#exports = /** @type {Record<string, Export>} */ (exports);
    this.#memory = /** @type {WebAssembly.Memory} */ (exports.memory);
    this.#cachedView = { view: new DataView(this.#memory.buffer), bytes: new Uint8Array() };
    this.#reply = this.#memory.buffer.byteLength;
    packingBytes ??= arenaBytes === undefined ? undefined : 0;
    this.#options = {
      arenaBytes: Math.min(whole("arenaBytes", arenaBytes ?? MOST_ARENA_BYTES), MOST_ARENA_BYTES),
      packingBytes: packingBytes && whole("packingBytes", packingBytes),
    };
    this.#layOut(new Uint8Array());
  }

  /**
   * Verifies a module or a program, and runs its initialiser. The one before is dropped first.
   * @param {import("./sources.js").Bytes} module The contents of a compiled model's file.
   * @param {{fuel?: number}} [options] With `fuel`, an initialiser that needs more fails.
   */
  load(module, { fuel = Infinity } = {}) {
    this.#ensureIdle();
    const bytes = bytesOf(module);
    units(fuel);
    this.#layOut(bytes);
    this.reset({ fuel });
  }

  /**
   * Loads the same module again, which puts its state back.
   * @param {{fuel?: number}} [options] As for `load`.
   */
  reset({ fuel = Infinity } = {}) {
    this.#ensureIdle();
    const [{ start, length }, budget] = [this.#module, units(fuel)];
    this.#check(this.#exports.yuree_start_load(this.#handle, start, length));
    this.#check(this.#exports.yuree_finish(this.#handle, budget));
  }

  /**
   * Describes each of the module's functions.
   * @returns {import("./specs.js").Signature[]}
   */
  signatures() {
    this.#ensureIdle();
    const [exports, handle, reply] = [this.#exports, this.#handle, this.#reply];
    return Array.from({ length: exports.yuree_function_count(handle) }, (_, index) => {
      this.#check(exports.yuree_function_at(handle, index, reply));
      const { view } = this.#views();
      const name = readName(view, reply);
      const counts = [8, 12].map((field) => view.getUint32(reply + field, true));
      const address = this.#stage(name, []);
      const [inputs, outputs] = [exports.yuree_input_spec, exports.yuree_output_spec].map(
        (describe, side) =>
          Array.from({ length: counts[side] }, (_, index) => {
            this.#check(describe(handle, address, index, reply));
            return readSpec(this.#views().view, reply);
          }),
      );
      return { name, inputs, outputs };
    });
  }

  /**
   * Calls a function and runs it to its end. Inputs and results are copied.
   * @param {string} name
   * @param {readonly Value[]} [inputs]
   * @param {{fuel?: number}} [options] With `fuel`, a call that needs more fails.
   * @returns {Value[]}
   */
  call(name, inputs = [], { fuel = Infinity } = {}) {
    const budget = units(fuel);
    this.#start(name, inputs);
    this.#check(this.#exports.yuree_finish(this.#handle, budget));
    return this.#results();
  }

  /**
   * As `call`, but lets the event loop run every few milliseconds.
   * @param {string} name
   * @param {readonly Value[]} [inputs]
   * @param {SliceOptions} [options]
   * @returns {Promise<Value[]>}
   */
  async callInSlices(name, inputs = [], { milliseconds = 8, signal, fuel = Infinity } = {}) {
    signal?.throwIfAborted();
    units(fuel);
    this.#start(name, inputs);
    this.#isSlicing = true;
    try {
      let deadline = performance.now() + milliseconds;
      for (; fuel > SLICE_FUEL; fuel -= SLICE_FUEL) {
        const status = this.#check(this.#exports.yuree_run(this.#handle, BigInt(SLICE_FUEL)));
        if (status === "ok") return this.#results();
        if (performance.now() < deadline) continue;
        await new Promise((resume) => setTimeout(resume));
        signal?.throwIfAborted();
        deadline = performance.now() + milliseconds;
      }
      this.#check(this.#exports.yuree_finish(this.#handle, units(fuel)));
      return this.#results();
    } finally {
      this.#isSlicing = false;
      this.#exports.yuree_cancel(this.#handle);
    }
  }

  /**
   * The least `arenaBytes` that suffices for all that was done since the module was loaded.
   * @returns {number}
   */
  peakBytes() {
    this.#check(this.#exports.yuree_memory(this.#handle, this.#reply));
    return this.#views().view.getUint32(this.#reply + 4, true);
  }

  /**
   * Makes a new C runtime, and copies `file` in for it.
   * @param {Uint8Array} file
   */
  #layOut(file) {
    const [exports, { length }] = [this.#exports, file];
    const runtime = this.#reply + REPLY_BYTES;
    const start = runtime + RUNTIME_BYTES;
    const packing = start + padded(length);
    this.#reach(packing);
    exports.yuree_destroy(this.#handle);
    this.#check(exports.yuree_create(runtime, RUNTIME_BYTES, this.#reply));
    this.#handle = this.#views().view.getUint32(this.#reply, true);
    this.#views().bytes.set(file, start);
    this.#module = { start, length };

    const suitable = length && Math.min(exports.yuree_packing_bytes(start, length) >>> 0, 2 ** 30);
    const packingBytes = this.#options.packingBytes ?? suitable;
    this.#inputs = { start: packing + padded(packingBytes), length: 0 };
    this.#reach(this.#inputs.start);
    // This fails in a build with no drivers, which still runs modules that have no kernels.
    exports.yuree_add_vmla_with_packing(this.#handle, packing, packingBytes);

    // A program's arena neither grows nor moves, and is no smaller than its inputs.
    const fixed = Math.min(
      exports.yuree_arena_bytes(start, length) >>> 0,
      this.#options.arenaBytes,
    );
    this.#makeRoomForInputs(PAGE_BYTES + padded(fixed), fixed || this.#options.arenaBytes);
    this.#reach(this.#inputs.start + this.#inputs.length + fixed);
  }

  /** @param {number} length */
  #makeRoomForInputs(length, arenaBytes = this.#options.arenaBytes) {
    const arena = this.#inputs.start + length;
    this.#reach(arena);
    this.#check(this.#exports.yuree_move_arena(this.#handle, arena, arenaBytes));
    this.#inputs.length = length;
  }

  /**
   * Grows the memory to hold all addresses below `end`.
   * @param {number} end
   */
  #reach(end) {
    const pages = Math.ceil((end - this.#memory.buffer.byteLength) / PAGE_BYTES);
    try {
      if (pages > 0) this.#memory.grow(pages);
    } catch {
      throw new YureeError("out-of-memory", `the memory cannot grow to ${end} bytes`);
    }
  }

  /**
   * @param {string} name
   * @param {readonly Value[]} inputs
   */
  #start(name, inputs) {
    this.#ensureIdle();
    if (!Array.isArray(inputs)) throw new TypeError("the inputs must be an array, even of one");
    const address = this.#stage(name, inputs);
    this.#check(
      this.#exports.yuree_start(this.#handle, address, this.#inputs.start, inputs.length),
    );
  }

  /**
   * Copies in a table of the inputs, a function's name, and the inputs' data.
   * @param {string} name
   * @param {readonly Value[]} inputs
   * @returns {number} The name's address.
   */
  #stage(name, inputs) {
    if (name !== this.#name.text) {
      if (name.includes("\0")) throw new TypeError("a function's name cannot hold a NUL");
      this.#name = { text: name, bytes: new TextEncoder().encode(`${name}\0`) };
    }
    const table = this.#inputs.start;
    const nameAddress = table + inputs.length * VALUE_BYTES;
    let end = padded(nameAddress + this.#name.bytes.length);
    const addresses = inputs.map((input) => {
      const start = end;
      end += padded(dataOf(input)?.byteLength ?? 0);
      return start;
    });
    // A move makes the runtime pack its weights again, so there is room to spare.
    if (end - table > this.#inputs.length) this.#makeRoomForInputs(padded(1.5 * (end - table)));
    const { view, bytes } = this.#views();
    bytes.set(this.#name.bytes, nameAddress);
    inputs.forEach((it, index) =>
      writeValue(view, table + index * VALUE_BYTES, it, addresses[index]),
    );
    return nameAddress;
  }

  /** @returns {Value[]} */
  #results() {
    const results = [];
    const count = this.#exports.yuree_output_count(this.#handle);
    for (let index = 0; index < count; index++) {
      this.#check(this.#exports.yuree_output(this.#handle, index, this.#reply));
      results.push(readValue(this.#views().view, this.#reply));
    }
    return results;
  }

  /** A paused call still reads the module and the inputs, so nothing may be written over them. */
  #ensureIdle() {
    if (this.#isSlicing) {
      throw new YureeError("wrong-state", "a call is in progress: await it, or abort it");
    }
  }

  /**
   * @param {number} code
   * @returns {"ok" | "paused"}
   */
  #check(code) {
    const status = STATUSES[code];
    if (status === "ok" || status === "paused") return status;
    const text = this.#views().bytes.subarray(this.#exports.yuree_message(this.#handle) >>> 0);
    throw new YureeError(status, new TextDecoder().decode(text.subarray(0, text.indexOf(0))));
  }

  /** Growth empties the views that there were. */
  #views() {
    if (this.#cachedView.bytes.length === 0) {
      const { buffer } = this.#memory;
      this.#cachedView = { view: new DataView(buffer), bytes: new Uint8Array(buffer) };
    }
    return this.#cachedView;
  }
}

/** @param {import("./sources.js").Source | WebAssembly.Module} wasm */
async function compile(wasm) {
  if (wasm instanceof WebAssembly.Module) return wasm;
  return WebAssembly.compile(await read(/** @type {import("./sources.js").Source} */ (wasm)));
}

/** Compiles it once, unless that fails. Bundlers know this form of address, and copy the file. */
function compileOwn() {
  ownWasm ??= compile(new URL("./yuree.wasm", import.meta.url));
  ownWasm.catch(() => (ownWasm = undefined));
  return ownWasm;
}

/** @param {number} length */
function padded(length) {
  return Math.ceil(length / ALIGNMENT) * ALIGNMENT;
}

/**
 * @param {number} fuel
 * @returns {bigint}
 */
function units(fuel) {
  return fuel === Infinity ? NO_LIMIT : BigInt(whole("fuel", fuel));
}

/**
 * @param {string} name
 * @param {number} value
 * @returns {number}
 */
function whole(name, value) {
  if (Number.isSafeInteger(value) && value >= 0) return value;
  throw new RangeError(`${name} must be a whole number, but is ${value}`);
}
