// Moves values in and out of the module's memory. The layout is `yuree_value` in yuree.h.

import { bytesOf } from "./sources.js";

/**
 * @typedef {Int8Array | Uint8Array | Uint8ClampedArray | Int16Array | Uint16Array | Int32Array
 *   | Uint32Array | BigInt64Array | BigUint64Array | Float32Array | Float64Array} Elements
 * @typedef {keyof typeof ELEMENTS} ElementName
 *
 * @typedef {object} Tensor
 * @property {readonly number[]} shape The size of each dimension, outermost first.
 * @property {Elements} data The elements, in row-major order.
 * @property {ElementName | number} [element] Their type, by name or by IREE's number. By default
 *   it follows from `data`. For `f16` and `bf16`, `data` holds the bits.
 *
 * @typedef {Tensor | {i32: number} | {i64: bigint} | {f32: number} | {f64: number}
 *   | {bytes: Uint8Array} | null} Value
 */

export const VALUE_BYTES = 80;
const FIELD = {
  kind: 0,
  element: 4,
  integer: 8,
  real: 16,
  data: 24,
  length: 28,
  rank: 32,
  shape: 36,
};
const KIND = { tensor: 0, bytes: 3, number: 4, null: 5 };
const MOST_DIMENSIONS = 10;
const NOT_A_VALUE = "an input must be {shape, data}, or a number such as {i32: 1}";

/** IREE's number for each type, and its array. An array's first entry here is its default type. */
const ELEMENTS = /** @type {const} */ ({
  i8: [0x10000008, Int8Array],
  i16: [0x10000010, Int16Array],
  i32: [0x10000020, Int32Array],
  i64: [0x10000040, BigInt64Array],
  ui8: [0x12000008, Uint8Array],
  ui16: [0x12000010, Uint16Array],
  ui32: [0x12000020, Uint32Array],
  ui64: [0x12000040, BigUint64Array],
  f32: [0x21000020, Float32Array],
  f64: [0x21000040, Float64Array],
  si8: [0x11000008, Int8Array],
  si16: [0x11000010, Int16Array],
  si32: [0x11000020, Int32Array],
  si64: [0x11000040, BigInt64Array],
  i1: [0x13000008, Uint8Array],
  f16: [0x21000010, Uint16Array],
  bf16: [0x22000010, Uint16Array],
});
const NAMES = /** @type {ElementName[]} */ (Object.keys(ELEMENTS));
/** @type {Map<number, ElementName>} */
const NAMES_BY_CODE = new Map(NAMES.map((name) => [ELEMENTS[name][0], name]));

/** @type {Map<string, new (...place: any[]) => Elements>} */
const TYPED_ARRAYS = new Map(Object.values(ELEMENTS).map(([, array]) => [array.name, array]));

/**
 * The array that holds such elements, which for an unknown type is bytes.
 * @param {ElementName | number} element
 * @returns {new (source: any) => Elements}
 */
export function arrayOf(element) {
  return typeof element === "number" ? Uint8Array : ELEMENTS[element][1];
}

/**
 * The array that an input needs beside its description.
 * @param {Value} value
 * @returns {ArrayBufferView | undefined}
 */
export function dataOf(value) {
  if (typeof value !== "object") throw new TypeError(NOT_A_VALUE);
  if (value === null || !("data" in value || "bytes" in value)) return undefined;
  const array = "data" in value ? value.data : value.bytes;
  if (!ArrayBuffer.isView(array)) {
    throw new TypeError("an input's data must be a typed array, such as a Float32Array");
  }
  return array;
}

/**
 * Describes an input at the address `at`, and copies its bytes to the address `data`.
 * @param {DataView} memory
 * @param {number} at
 * @param {Value} value
 * @param {number} data
 */
export function writeValue(memory, at, value, data) {
  /** @type {(field: number, word: number) => void} */
  const set = (field, word) => memory.setUint32(at + field, word, true);
  const array = /** @type {any} */ (dataOf(value));
  set(FIELD.data, data);
  set(FIELD.length, array?.byteLength ?? 0);
  if (array?.byteLength > 0) {
    // Asking a small array for its buffer would move it out of the JavaScript heap.
    const own = TYPED_ARRAYS.get(array[Symbol.toStringTag]);
    (own ? new own(memory.buffer, data, array.length) : new Uint8Array(memory.buffer, data)).set(
      own ? array : bytesOf(array),
    );
  }
  if (value === null) {
    set(FIELD.kind, KIND.null);
  } else if ("data" in value) {
    const { shape } = value;
    if (
      !Array.isArray(shape) ||
      shape.length > MOST_DIMENSIONS ||
      shape.some((it) => it >>> 0 !== it)
    ) {
      throw new TypeError(`a shape must list up to ${MOST_DIMENSIONS} sizes, but is [${shape}]`);
    }
    set(FIELD.kind, KIND.tensor);
    set(FIELD.element, elementCode(value));
    set(FIELD.rank, shape.length);
    shape.forEach((size, axis) => set(FIELD.shape + 4 * axis, size));
  } else if ("bytes" in value) {
    set(FIELD.kind, KIND.bytes);
  } else {
    const [name, number] = Object.entries(value)[0] ?? [];
    if (name === "i32" || name === "i64") {
      const integer = BigInt(number);
      if (integer < -(2n ** 63n) || integer >= 2n ** (name === "i32" ? 32n : 64n)) {
        throw new RangeError(`${integer} does not fit in an ${name}`);
      }
      memory.setBigInt64(at + FIELD.integer, integer, true);
    } else if ((name === "f32" || name === "f64") && typeof number === "number") {
      memory.setFloat64(at + FIELD.real, number, true);
    } else {
      throw new TypeError(NOT_A_VALUE);
    }
    set(FIELD.kind, KIND.number);
    set(FIELD.element, ELEMENTS[name][0]);
  }
}

/**
 * @param {Tensor} tensor
 * @returns {number}
 */
function elementCode({ element, data }) {
  if (typeof element === "number") return element;
  if (element && ELEMENTS[element]?.[1] === data.constructor) return ELEMENTS[element][0];
  const array = data[Symbol.toStringTag].replace("Clamped", "");
  const fitting = NAMES.filter((name) => ELEMENTS[name][1].name === array);
  const name = element ?? fitting[0];
  if (!fitting.includes(name)) {
    throw new TypeError(`a ${array} holds [${fitting.join(", ")}], not ${element}`);
  }
  return ELEMENTS[name][0];
}

/**
 * The kind, type and shape of the value at the address `at`.
 * @param {DataView} memory
 * @param {number} at
 * @returns {{kind: "tensor" | "number" | "other", element: ElementName | number, shape: number[]}}
 */
export function readType(memory, at) {
  const [kind, code] = [memory.getUint32(at, true), memory.getUint32(at + FIELD.element, true)];
  const shape = [];
  for (let axis = 0; axis < memory.getUint32(at + FIELD.rank, true); axis++) {
    shape.push(memory.getUint32(at + FIELD.shape + 4 * axis, true));
  }
  return {
    kind: kind === KIND.tensor ? "tensor" : kind === KIND.number ? "number" : "other",
    element: NAMES_BY_CODE.get(code) ?? code,
    shape,
  };
}

/**
 * Copies out the result at the address `at`.
 * @param {DataView} memory
 * @param {number} at
 * @returns {Value}
 */
export function readValue(memory, at) {
  /** @type {(field: number) => number} */
  const get = (field) => memory.getUint32(at + field, true);
  const { element, shape } = readType(memory, at);
  switch (get(FIELD.kind)) {
    case KIND.tensor: {
      const array = /** @type {any} */ (arrayOf(element));
      const length = get(FIELD.length) / array.BYTES_PER_ELEMENT;
      const data = length ? new array(memory.buffer, get(FIELD.data), length).slice() : new array();
      return { shape, data, element };
    }
    case KIND.number: {
      const integer = memory.getBigInt64(at + FIELD.integer, true);
      const real = memory.getFloat64(at + FIELD.real, true);
      if (element === "i32") return { i32: Number(integer) };
      if (element === "i64") return { i64: integer };
      return element === "f32" ? { f32: real } : { f64: real };
    }
    case KIND.bytes:
      return { bytes: new Uint8Array(memory.buffer, get(FIELD.data), get(FIELD.length)).slice() };
    case KIND.null:
      return null;
    default:
      throw new TypeError("a result is a list or another object, which JavaScript cannot read");
  }
}
