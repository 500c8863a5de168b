// What a model says of its inputs and results. The layout is `yuree_spec` in yuree.h.

import { arrayOf, readType } from "./values.js";

/**
 * @typedef {import("./values.js").Elements} Elements
 *
 * @typedef {object} Spec
 * @property {string} name Empty if it has none.
 * @property {"tensor" | "number" | "other"} kind
 * @property {import("./values.js").ElementName | number} element Its type, or IREE's number for it.
 * @property {readonly (number | null)[]} shape A dynamic size is `null`.
 * @property {number | null} scale If it is quantised, an element `q` stands for
 *   `scale * (q - zeroPoint)`.
 * @property {number} zeroPoint
 *
 * @typedef {{name: string, inputs: readonly Spec[], outputs: readonly Spec[]}} Signature
 */

const FIELD = { name: 80, scale: 92, zeroPoint: 96 };
const DYNAMIC = 0xffffffff;
/** @type {Record<string, [number, number]>} */
const RANGES = {
  Int8Array: [-128, 127],
  Uint8Array: [0, 255],
  Int16Array: [-32768, 32767],
  Uint16Array: [0, 65535],
};

/**
 * @param {DataView} memory
 * @param {number} at
 * @returns {Spec}
 */
export function readSpec(memory, at) {
  const { kind, element, shape } = readType(memory, at);
  return {
    name: readName(memory, at + FIELD.name),
    kind,
    element,
    shape: shape.map((size) => (size === DYNAMIC ? null : size)),
    scale: memory.getFloat32(at + FIELD.scale, true) || null,
    zeroPoint: memory.getInt32(at + FIELD.zeroPoint, true),
  };
}

/**
 * Reads the text whose address and length are at `at`.
 * @param {DataView} memory
 * @param {number} at
 * @returns {string}
 */
export function readName(memory, at) {
  const [start, length] = [at, at + 4].map((field) => memory.getUint32(field, true));
  return new TextDecoder().decode(new Uint8Array(memory.buffer, start, length));
}

/**
 * The elements that are nearest to `reals`, with halves away from zero as in TensorFlow Lite. Real
 * numbers for a tensor of `f32` are only copied.
 * @param {Spec} spec
 * @param {ArrayLike<number>} reals
 * @returns {Elements}
 */
export function quantise({ name, element, scale, zeroPoint }, reals) {
  if (element === "f32") return Float32Array.from(reals);
  const array = arrayOf(element);
  if (scale === null || !(array.name in RANGES)) {
    throw new TypeError(`\`${name}\` has no scale: give its elements as they are`);
  }
  const [[least, most], elements] = [RANGES[array.name], new array(reals.length)];
  for (let at = 0; at < reals.length; at++) {
    const steps = Math.fround(Math.fround(reals[at]) / scale) || 0;
    const whole = Math.sign(steps) * Math.round(Math.abs(steps));
    elements[at] = Math.min(Math.max(whole + zeroPoint, least), most);
  }
  return elements;
}

/**
 * The real numbers that `elements` stand for.
 * @param {Spec} spec
 * @param {Elements} elements
 * @returns {Float32Array}
 */
export function dequantise({ name, element, scale, zeroPoint }, elements) {
  if (scale === null && element !== "f32") {
    throw new TypeError(`\`${name}\` has no scale: take its elements as they are`);
  }
  const numbers = /** @type {ArrayLike<number>} */ (elements);
  return Float32Array.from(numbers, (it) => (scale ?? 1) * (it - zeroPoint));
}
