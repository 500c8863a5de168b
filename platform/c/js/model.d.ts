import { Runtime } from "./runtime.js";
export type SliceOptions = import("./runtime.js").SliceOptions;
export type Spec = import("./specs.js").Spec;
export type Tensor = import("./values.js").Tensor;
export type Value = import("./values.js").Value;
export type Input = Value | import("./values.js").Elements;
export type Inputs = readonly Input[] | Readonly<Record<string, Input>>;
export type Results<Given extends Inputs> = Given extends readonly Input[] ? Tensor[] : Record<string, Tensor>;
/**
 * @typedef {import("./runtime.js").SliceOptions} SliceOptions
 * @typedef {import("./specs.js").Spec} Spec
 * @typedef {import("./values.js").Tensor} Tensor
 * @typedef {import("./values.js").Value} Value
 *
 * @typedef {Value | import("./values.js").Elements} Input A typed array alone will do for a tensor
 *   that has at most one dynamic size.
 * @typedef {readonly Input[] | Readonly<Record<string, Input>>} Inputs
 */
/**
 * A list for a list of inputs, and results by name for inputs by name. One with no name of its own
 * goes by its position. For results that are not tensors, use `Runtime`.
 * @template {Inputs} Given
 * @typedef {Given extends readonly Input[] ? Tensor[] : Record<string, Tensor>} Results
 */
/**
 * Loads a compiled model into a WebAssembly instance of its own.
 * @param {import("./sources.js").Source} source
 * @param {import("./runtime.js").MemoryOptions & {fuel?: number,
 *   wasm?: import("./sources.js").Source | WebAssembly.Module}} [options] With `fuel`, a load or a
 *   `run` that needs more fails. `wasm` takes the place of the package's own yuree.wasm.
 * @returns {Promise<Model>}
 */
export declare function load(source: import("./sources.js").Source, { wasm, fuel, ...memory }?: import("./runtime.js").MemoryOptions & {
    fuel?: number;
    wasm?: import("./sources.js").Source | WebAssembly.Module;
}): Promise<Model>;
/** A loaded model, with its state. */
export declare class Model {
    #private;
    /** @type {ReadonlyMap<string, ModelFunction>} */
    functions: ReadonlyMap<string, ModelFunction>;
    /**
     * @param {Runtime} runtime One that has loaded the model.
     * @param {number} [fuel]
     */
    constructor(runtime: Runtime, fuel?: number);
    /** What `run` takes. */
    get inputs(): readonly import("./specs.js").Spec[];
    /** What `run` gives. */
    get outputs(): readonly import("./specs.js").Spec[];
    /**
     * Calls the sole function, or `main`.
     * @template {Inputs} Given
     * @param {Given} inputs
     * @returns {Results<Given>}
     */
    run<Given extends Inputs>(inputs: Given): Results<Given>;
    /**
     * As `run`, but lets the event loop run every few milliseconds.
     * @template {Inputs} Given
     * @param {Given} inputs
     * @param {SliceOptions} [options]
     * @returns {Promise<Results<Given>>}
     */
    runInSlices<Given extends Inputs>(inputs: Given, options?: SliceOptions): Promise<Results<Given>>;
    /** Puts the state back as it was when the model was loaded. */
    reset(): void;
    /** The least `arenaBytes` that suffices for all that was done since the load or `reset`. */
    peakBytes(): number;
}
/** One of a model's functions. All of them share the model's state. */
export declare class ModelFunction {
    #private;
    name: string;
    inputs: readonly import("./specs.js").Spec[];
    outputs: readonly import("./specs.js").Spec[];
    /**
     * @param {Runtime} runtime
     * @param {import("./specs.js").Signature} signature
     * @param {number} [fuel]
     */
    constructor(runtime: Runtime, { name, inputs, outputs }: import("./specs.js").Signature, fuel?: number);
    /**
     * Runs to the end. Inputs and results are copied.
     * @template {Inputs} Given
     * @param {Given} inputs
     * @returns {Results<Given>}
     */
    run<Given extends Inputs>(inputs: Given): Results<Given>;
    /**
     * As `run`, but lets the event loop run every few milliseconds.
     * @template {Inputs} Given
     * @param {Given} inputs
     * @param {SliceOptions} [options]
     * @returns {Promise<Results<Given>>}
     */
    runInSlices<Given extends Inputs>(inputs: Given, options?: SliceOptions): Promise<Results<Given>>;
}
