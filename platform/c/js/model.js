// A model whose inputs and results go by its signature.

import { Runtime } from "./runtime.js";
import { read } from "./sources.js";
import { arrayOf } from "./values.js";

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
export async function load(source, { wasm, fuel, ...memory } = {}) {
  const [runtime, bytes] = await Promise.all([Runtime.create(wasm, memory), read(source)]);
  runtime.load(bytes, { fuel });
  return new Model(runtime, fuel);
}

/** A loaded model, with its state. */
export class Model {
  #runtime;
  #fuel;
  #main;

  /**
   * @param {Runtime} runtime One that has loaded the model.
   * @param {number} [fuel]
   */
  constructor(runtime, fuel) {
    const all = runtime.signatures().map((it) => new ModelFunction(runtime, it, fuel));
    /** @type {ReadonlyMap<string, ModelFunction>} */
    this.functions = new Map(all.map((it) => [it.name, it]));
    this.#main = all.length === 1 ? all[0] : this.functions.get("main");
    this.#runtime = runtime;
    this.#fuel = fuel;
  }

  /** What `run` takes. */
  get inputs() {
    return this.#function().inputs;
  }

  /** What `run` gives. */
  get outputs() {
    return this.#function().outputs;
  }

  /**
   * Calls the sole function, or `main`.
   * @template {Inputs} Given
   * @param {Given} inputs
   * @returns {Results<Given>}
   */
  run(inputs) {
    return this.#function().run(inputs);
  }

  /**
   * As `run`, but lets the event loop run every few milliseconds.
   * @template {Inputs} Given
   * @param {Given} inputs
   * @param {SliceOptions} [options]
   * @returns {Promise<Results<Given>>}
   */
  async runInSlices(inputs, options) {
    return this.#function().runInSlices(inputs, options);
  }

  /** Puts the state back as it was when the model was loaded. */
  reset() {
    this.#runtime.reset({ fuel: this.#fuel });
  }

  /** The least `arenaBytes` that suffices for all that was done since the load or `reset`. */
  peakBytes() {
    return this.#runtime.peakBytes();
  }

  #function() {
    if (this.#main) return this.#main;
    throw new TypeError(`choose one of model.functions: [${[...this.functions.keys()]}]`);
  }
}

/** One of a model's functions. All of them share the model's state. */
export class ModelFunction {
  #runtime;
  #options;
  #inputKeys;
  #outputKeys;

  /**
   * @param {Runtime} runtime
   * @param {import("./specs.js").Signature} signature
   * @param {number} [fuel]
   */
  constructor(runtime, { name, inputs, outputs }, fuel) {
    this.name = name;
    this.inputs = inputs;
    this.outputs = outputs;
    this.#runtime = runtime;
    this.#options = { fuel };
    this.#inputKeys = keysOf(inputs);
    this.#outputKeys = keysOf(outputs);
  }

  /**
   * Runs to the end. Inputs and results are copied.
   * @template {Inputs} Given
   * @param {Given} inputs
   * @returns {Results<Given>}
   */
  run(inputs) {
    return this.#results(
      inputs,
      this.#runtime.call(this.name, this.#values(inputs), this.#options),
    );
  }

  /**
   * As `run`, but lets the event loop run every few milliseconds.
   * @template {Inputs} Given
   * @param {Given} inputs
   * @param {SliceOptions} [options]
   * @returns {Promise<Results<Given>>}
   */
  async runInSlices(inputs, options) {
    const [values, all] = [this.#values(inputs), { ...this.#options, ...options }];
    return this.#results(inputs, await this.#runtime.callInSlices(this.name, values, all));
  }

  /**
   * @param {Inputs} inputs
   * @returns {Value[]}
   */
  #values(inputs) {
    const keys = this.#inputKeys;
    if (typeof inputs !== "object" || inputs === null || ArrayBuffer.isView(inputs)) {
      throw new TypeError("the inputs must be an array, even of one, or an object by name");
    }
    const given = Array.isArray(inputs) ? undefined : Object.keys(inputs);
    const count = given?.length ?? inputs.length;
    if (count !== keys.length || (given && !keys.every((key) => given.includes(key)))) {
      throw new TypeError(
        `\`${this.name}\` takes [${keys}], but got ${given ? `[${given}]` : count}`,
      );
    }
    const found = /** @type {Record<string, Input>} */ (inputs);
    return keys.map((key, index) => valueOf(this.inputs[index], key, found[given ? key : index]));
  }

  /**
   * @param {Inputs} inputs
   * @param {Value[]} values
   * @returns {any}
   */
  #results(inputs, values) {
    values = values.map((value, index) => withStatedSign(this.outputs[index], value));
    if (Array.isArray(inputs)) return values;
    return Object.fromEntries(this.#outputKeys.map((key, index) => [key, values[index]]));
  }
}

/**
 * Their names, or their positions where those would not tell them apart.
 * @param {readonly Spec[]} specs
 */
function keysOf(specs) {
  const keys = specs.map(({ name }, index) => name || `${index}`);
  return new Set(keys).size === keys.length ? keys : keys.map((_, index) => `${index}`);
}

/**
 * @param {Spec} spec
 * @param {string} key
 * @param {Input} input
 * @returns {Value}
 */
function valueOf({ kind, element, shape }, key, input) {
  const isBare = ArrayBuffer.isView(input);
  if (kind !== "tensor" && !isBare) return input;
  const { data, ...rest } = isBare ? { data: input } : /** @type {Tensor} */ (input ?? {});
  const [wanted, given] = [arrayOf(element).name, data?.[Symbol.toStringTag]];
  // Kernels know no sign, and would take a Uint8Array for an int8 model as it is.
  if (kind !== "tensor" || (given !== wanted && given?.replace("Clamped", "") !== wanted)) {
    const needed = kind === "tensor" ? `a ${wanted}, or {shape, data} with one` : "another value";
    throw new TypeError(`the input \`${key}\` must be ${needed}, but is ${given ?? "not"}`);
  }
  if (!isBare) return { element, data, .../** @type {{shape: number[]}} */ (rest) };
  const known = shape.reduce((/** @type {number} */ count, size) => count * (size ?? 1), 1);
  const dynamic = shape.indexOf(null);
  if (dynamic !== shape.lastIndexOf(null)) {
    throw new TypeError(`the input \`${key}\` has several dynamic sizes: give {shape, data}`);
  } else if (dynamic < 0 ? data.length !== known : data.length % known !== 0) {
    const sizes = shape.map((size) => size ?? "?").join("x");
    throw new TypeError(`the input \`${key}\` must be ${sizes}, but has ${data.length} elements`);
  }
  return { shape: shape.map((size) => size ?? data.length / known), data, element };
}

/**
 * Kernels mostly give integers with no sign.
 * @param {Spec} spec
 * @param {Value} result
 * @returns {Value}
 */
function withStatedSign({ element }, result) {
  if (!result || !("data" in result) || result.element === element) return result;
  if (element !== `u${result.element}`) return result;
  return { shape: result.shape, data: new (arrayOf(element))(result.data.buffer), element };
}
