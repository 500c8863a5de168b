// Runs Yuree's compiled models on yuree.wasm, in a browser or under Node.

export { Model, ModelFunction, load } from "./model.js";
export { Runtime, YureeError } from "./runtime.js";
export { dequantise, quantise } from "./specs.js";

/**
 * @typedef {import("./model.js").Input} Input
 * @typedef {import("./sources.js").Source} Source
 * @typedef {import("./specs.js").Spec} Spec
 * @typedef {import("./values.js").Tensor} Tensor
 * @typedef {import("./values.js").Value} Value
 */
