// Moves values in and out of the module's memory. The layout is `yuree_value` in yuree.h.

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

/**
 * The bytes that an input needs beside its description.
 * @param {Value} value
 * @returns {Uint8Array}
 */
export function dataOf(value) {
  if (typeof value !== "object") throw new TypeError(NOT_A_VALUE);
  if (value === null || !("data" in value || "bytes" in value)) return new Uint8Array();
  const array = "data" in value ? value.data : value.bytes;
  if (!ArrayBuffer.isView(array)) {
    throw new TypeError("an input's data must be a typed array, such as a Float32Array");
  }
  return new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
}

/**
 * Describes an input whose bytes are at the address `data`.
 * @param {DataView} place
 * @param {Value} value
 * @param {number} data
 */
export function writeValue(place, value, data) {
  /** @type {(field: number, word: number) => void} */
  const set = (field, word) => place.setUint32(field, word, true);
  set(FIELD.data, data);
  set(FIELD.length, dataOf(value).length);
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
      place.setBigInt64(FIELD.integer, integer, true);
    } else if ((name === "f32" || name === "f64") && typeof number === "number") {
      place.setFloat64(FIELD.real, number, true);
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
  const array = data[Symbol.toStringTag].replace("Clamped", "");
  const fitting = NAMES.filter((name) => ELEMENTS[name][1].name === array);
  const name = element ?? fitting[0];
  if (!fitting.includes(name)) {
    throw new TypeError(`a ${array} holds [${fitting.join(", ")}], not ${element}`);
  }
  return ELEMENTS[name][0];
}

/**
 * Copies a result out.
 * @param {DataView} place
 * @returns {Value}
 */
export function readValue(place) {
  /** @type {(field: number) => number} */
  const get = (field) => place.getUint32(field, true);
  const copy = () => place.buffer.slice(get(FIELD.data), get(FIELD.data) + get(FIELD.length));
  const name = NAMES.find((name) => ELEMENTS[name][0] === get(FIELD.element));
  switch (get(FIELD.kind)) {
    case KIND.tensor: {
      /** @type {new (buffer: ArrayBufferLike) => Elements} */
      const array = name ? ELEMENTS[name][1] : Uint8Array;
      const shape = Array.from({ length: get(FIELD.rank) }, (_, axis) =>
        get(FIELD.shape + 4 * axis),
      );
      return { shape, data: new array(copy()), element: name ?? get(FIELD.element) };
    }
    case KIND.number: {
      const integer = place.getBigInt64(FIELD.integer, true);
      const real = place.getFloat64(FIELD.real, true);
      if (name === "i32") return { i32: Number(integer) };
      if (name === "i64") return { i64: integer };
      return name === "f32" ? { f32: real } : { f64: real };
    }
    case KIND.bytes:
      return { bytes: new Uint8Array(copy()) };
    case KIND.null:
      return null;
    default:
      throw new TypeError("a result is a list or another object, which JavaScript cannot read");
  }
}
