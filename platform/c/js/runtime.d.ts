export type Value = import("./values.js").Value;
export type Export = (...parameters: (number | bigint)[]) => number;
export type MemoryOptions = {
    /**
     * The most that the arena may grow to, which by default is 2 GiB.
     * `yuree inspect` gives the least for a model.
     */
    arenaBytes?: number;
    /**
     * Memory for packed weights, which only buys speed. By default
     * it suits the model, or there is none if `arenaBytes` is given.
     */
    packingBytes?: number;
};
export type SliceOptions = {
    /**
     * How long to run between two turns of the event loop.
     */
    milliseconds?: number;
    /**
     * Abandons the call.
     */
    signal?: AbortSignal;
    /**
     * A call that needs more fails.
     */
    fuel?: number;
};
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
declare const STATUSES: readonly ["ok", "paused", "invalid-argument", "wrong-state", "bad-module", "unsupported", "out-of-memory", "out-of-fuel", "failed"];
/** A failure that the runtime reported. It stays usable afterwards. */
export declare class YureeError extends Error {
    status: "bad-module" | "failed" | "invalid-argument" | "ok" | "out-of-fuel" | "out-of-memory" | "paused" | "unsupported" | "wrong-state";
    /**
     * @param {(typeof STATUSES)[number]} status
     * @param {string} message
     */
    constructor(status: (typeof STATUSES)[number], message: string);
}
/**
 * Runs one module at a time, in a WebAssembly instance of its own.
 *
 * The memory has no allocator. In it lie a reply, the C runtime, the module, the packed weights,
 * the inputs, and last the arena, which grows the memory as it fills.
 */
export declare class Runtime {
    #private;
    /**
     * @param {import("./sources.js").Source | WebAssembly.Module} [wasm] By default, the yuree.wasm
     *   beside this file.
     * @param {MemoryOptions} [options]
     * @returns {Promise<Runtime>}
     */
    static create(wasm?: import("./sources.js").Source | WebAssembly.Module, options?: MemoryOptions): Promise<Runtime>;
    /**
     * @private
     * @param {WebAssembly.Instance} instance
     * @param {MemoryOptions} options
     */
    private constructor();
    /**
     * Verifies a module or a program, and runs its initialiser. The one before is dropped first.
     * @param {import("./sources.js").Bytes} module The contents of a compiled model's file.
     * @param {{fuel?: number}} [options] With `fuel`, an initialiser that needs more fails.
     */
    load(module: import("./sources.js").Bytes, { fuel }?: {
        fuel?: number;
    }): void;
    /**
     * Loads the same module again, which puts its state back.
     * @param {{fuel?: number}} [options] As for `load`.
     */
    reset({ fuel }?: {
        fuel?: number;
    }): void;
    /**
     * Describes each of the module's functions.
     * @returns {import("./specs.js").Signature[]}
     */
    signatures(): import("./specs.js").Signature[];
    /**
     * Calls a function and runs it to its end. Inputs and results are copied.
     * @param {string} name
     * @param {readonly Value[]} [inputs]
     * @param {{fuel?: number}} [options] With `fuel`, a call that needs more fails.
     * @returns {Value[]}
     */
    call(name: string, inputs?: readonly Value[], { fuel }?: {
        fuel?: number;
    }): Value[];
    /**
     * As `call`, but lets the event loop run every few milliseconds.
     * @param {string} name
     * @param {readonly Value[]} [inputs]
     * @param {SliceOptions} [options]
     * @returns {Promise<Value[]>}
     */
    callInSlices(name: string, inputs?: readonly Value[], { milliseconds, signal, fuel }?: SliceOptions): Promise<Value[]>;
    /**
     * The least `arenaBytes` that suffices for all that was done since the module was loaded.
     * @returns {number}
     */
    peakBytes(): number;
}
export {};
