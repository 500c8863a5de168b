// Runs IREE's .vmfb files on yuree.wasm, in a browser or under Node.

import { VALUE_BYTES, dataOf, readValue, writeValue } from "./values.js";

/**
 * @typedef {import("./values.js").Tensor} Tensor
 * @typedef {import("./values.js").Value} Value
 * @typedef {(...parameters: (number | bigint)[]) => number} Export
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

/** Runs one module at a time, in a WebAssembly instance of its own. */
export class Runtime {
  #exports;
  #memory;
  #handle = 0;
  #module;
  #inputs;
  #output;
  #isSlicing = false;

  /**
   * @param {BufferSource | WebAssembly.Module} wasm The contents of yuree.wasm.
   * @param {{arenaBytes?: number, packingBytes?: number}} [options] `yuree inspect` gives the least
   *   arena for a model. The memory for packed weights only buys speed, and by default there is none
   *   if `arenaBytes` is given. Only as much of either is touched as is needed.
   * @returns {Promise<Runtime>}
   */
  static async create(wasm, { arenaBytes, packingBytes } = {}) {
    packingBytes ??= arenaBytes === undefined ? 128 << 20 : 0;
    arenaBytes ??= 256 << 20;
    const module = wasm instanceof WebAssembly.Module ? wasm : await WebAssembly.compile(wasm);
    return new Runtime(await WebAssembly.instantiate(module), arenaBytes, packingBytes);
  }

  /**
   * @private
   * @param {WebAssembly.Instance} instance
   * @param {number} arenaBytes
   * @param {number} packingBytes
   */
  constructor({ exports }, arenaBytes, packingBytes) {
    this.#exports = /** @type {Record<string, Export>} */ (exports);
    this.#memory = /** @type {WebAssembly.Memory} */ (exports.memory);
    this.#module = new Region(this.#memory);
    this.#inputs = new Region(this.#memory);
    this.#output = new Region(this.#memory).reserve(VALUE_BYTES);
    const size = RUNTIME_BYTES + whole("arenaBytes", arenaBytes);
    const arena = new Region(this.#memory).reserve(size);
    this.#check(this.#exports.yuree_create(arena, size, this.#output));
    this.#handle = this.#view(this.#output).getUint32(0, true);
    const packing = new Region(this.#memory).reserve(whole("packingBytes", packingBytes));
    // This fails in a build with no drivers, which still runs modules that have no kernels.
    this.#exports.yuree_add_vmla_with_packing(this.#handle, packing, packingBytes);
  }

  /**
   * Verifies a module and runs its initialiser. The one before is dropped first.
   * @param {BufferSource} module The contents of a .vmfb file.
   * @param {{fuel?: number}} [options] With `fuel`, an initialiser that needs more fails.
   */
  load(module, { fuel = Infinity } = {}) {
    this.#ensureIdle();
    const [bytes, budget] = [bytesOf(module), units(fuel)];
    this.#check(this.#exports.yuree_unload(this.#handle));
    const address = this.#module.reserve(bytes.length);
    new Uint8Array(this.#memory.buffer).set(bytes, address);
    this.#check(this.#exports.yuree_start_load(this.#handle, address, bytes.length));
    this.#check(this.#exports.yuree_finish(this.#handle, budget));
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
   * @param {{milliseconds?: number, signal?: AbortSignal}} [options] How long to run between two
   *   turns of the event loop, and a signal that abandons the call.
   * @returns {Promise<Value[]>}
   */
  async callInSlices(name, inputs = [], { milliseconds = 8, signal } = {}) {
    signal?.throwIfAborted();
    this.#start(name, inputs);
    this.#isSlicing = true;
    try {
      let deadline = performance.now() + milliseconds;
      while (this.#check(this.#exports.yuree_run(this.#handle, 10_000n)) === "paused") {
        if (performance.now() < deadline) continue;
        await new Promise((resume) => setTimeout(resume));
        signal?.throwIfAborted();
        deadline = performance.now() + milliseconds;
      }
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
    this.#check(this.#exports.yuree_memory(this.#handle, this.#output));
    return this.#view(this.#output).getUint32(4, true);
  }

  /**
   * @param {string} name
   * @param {readonly Value[]} inputs
   */
  #start(name, inputs) {
    this.#ensureIdle();
    if (!Array.isArray(inputs)) throw new TypeError("the inputs must be an array, even of one");
    if (name.includes("\0")) throw new TypeError("a function's name cannot hold a NUL");
    const parts = [new TextEncoder().encode(`${name}\0`), ...inputs.map(dataOf)];
    /** @type {(length: number) => number} */
    const padded = (length) => Math.ceil(length / ALIGNMENT) * ALIGNMENT;
    const tableBytes = padded(inputs.length * VALUE_BYTES);
    const table = this.#inputs.reserve(
      parts.reduce((sum, it) => sum + padded(it.length), tableBytes),
    );
    let address = table + tableBytes;
    parts.forEach((bytes, index) => {
      new Uint8Array(this.#memory.buffer).set(bytes, address);
      if (index > 0)
        writeValue(this.#view(table + (index - 1) * VALUE_BYTES), inputs[index - 1], address);
      address += padded(bytes.length);
    });
    this.#check(this.#exports.yuree_start(this.#handle, table + tableBytes, table, inputs.length));
  }

  /** @returns {Value[]} */
  #results() {
    return Array.from({ length: this.#exports.yuree_output_count(this.#handle) }, (_, index) => {
      this.#check(this.#exports.yuree_output(this.#handle, index, this.#output));
      return readValue(this.#view(this.#output));
    });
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
    const text = new Uint8Array(
      this.#memory.buffer,
      this.#exports.yuree_message(this.#handle) >>> 0,
    );
    throw new YureeError(status, new TextDecoder().decode(text.subarray(0, text.indexOf(0))));
  }

  /** @param {number} address */
  #view(address) {
    return new DataView(this.#memory.buffer, address, VALUE_BYTES);
  }
}

/** Pages at the end of the memory, which has no allocator. They are used again while they suffice. */
class Region {
  #memory;
  #address = 0;
  #pages = 0;

  /** @param {WebAssembly.Memory} memory */
  constructor(memory) {
    this.#memory = memory;
  }

  /**
   * @param {number} bytes
   * @returns {number} Their address.
   */
  reserve(bytes) {
    if (bytes > this.#pages * PAGE_BYTES) {
      // Doubling bounds what the outgrown pages waste.
      const pages = Math.max(Math.ceil(bytes / PAGE_BYTES), 2 * this.#pages);
      this.#address = this.#memory.grow(pages) * PAGE_BYTES;
      this.#pages = pages;
    }
    return this.#address;
  }
}

/**
 * @param {BufferSource} source
 * @returns {Uint8Array}
 */
function bytesOf(source) {
  if (ArrayBuffer.isView(source))
    return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  if (typeof source?.byteLength === "number") return new Uint8Array(source);
  throw new TypeError("give the module's contents, as an ArrayBuffer or a Uint8Array");
}

/**
 * @param {number} fuel
 * @returns {bigint}
 */
function units(fuel) {
  return fuel === Infinity ? 2n ** 64n - 1n : BigInt(whole("fuel", fuel));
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
