export { Model, ModelFunction, load } from "./model.js";
export { Runtime, YureeError } from "./runtime.js";
export { dequantise, quantise } from "./specs.js";
export type Input = import("./model.js").Input;
export type Source = import("./sources.js").Source;
export type Spec = import("./specs.js").Spec;
export type Tensor = import("./values.js").Tensor;
export type Value = import("./values.js").Value;
/**
 * @typedef {import("./model.js").Input} Input
 * @typedef {import("./sources.js").Source} Source
 * @typedef {import("./specs.js").Spec} Spec
 * @typedef {import("./values.js").Tensor} Tensor
 * @typedef {import("./values.js").Value} Value
 */
