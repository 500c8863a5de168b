export type Elements = Int8Array | Uint8Array | Uint8ClampedArray | Int16Array | Uint16Array | Int32Array | Uint32Array | BigInt64Array | BigUint64Array | Float32Array | Float64Array;
export type ElementName = keyof typeof ELEMENTS;
export type Tensor = {
    /**
     * The size of each dimension, outermost first.
     */
    shape: readonly number[];
    /**
     * The elements, in row-major order.
     */
    data: Elements;
    /**
     * Their type, by name or by IREE's number. By default
     * it follows from `data`. For `f16` and `bf16`, `data` holds the bits.
     */
    element?: ElementName | number;
};
export type Value = Tensor | {
    i32: number;
} | {
    i64: bigint;
} | {
    f32: number;
} | {
    f64: number;
} | {
    bytes: Uint8Array;
} | null;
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
export declare const VALUE_BYTES = 80;
/** IREE's number for each type, and its array. An array's first entry here is its default type. */
declare const ELEMENTS: {
    readonly i8: readonly [268435464, Int8ArrayConstructor];
    readonly i16: readonly [268435472, Int16ArrayConstructor];
    readonly i32: readonly [268435488, Int32ArrayConstructor];
    readonly i64: readonly [268435520, BigInt64ArrayConstructor];
    readonly ui8: readonly [301989896, Uint8ArrayConstructor];
    readonly ui16: readonly [301989904, Uint16ArrayConstructor];
    readonly ui32: readonly [301989920, Uint32ArrayConstructor];
    readonly ui64: readonly [301989952, BigUint64ArrayConstructor];
    readonly f32: readonly [553648160, Float32ArrayConstructor];
    readonly f64: readonly [553648192, Float64ArrayConstructor];
    readonly si8: readonly [285212680, Int8ArrayConstructor];
    readonly si16: readonly [285212688, Int16ArrayConstructor];
    readonly si32: readonly [285212704, Int32ArrayConstructor];
    readonly si64: readonly [285212736, BigInt64ArrayConstructor];
    readonly i1: readonly [318767112, Uint8ArrayConstructor];
    readonly f16: readonly [553648144, Uint16ArrayConstructor];
    readonly bf16: readonly [570425360, Uint16ArrayConstructor];
};
/**
 * The array that holds such elements, which for an unknown type is bytes.
 * @param {ElementName | number} element
 * @returns {new (source: any) => Elements}
 */
export declare function arrayOf(element: ElementName | number): new (source: any) => Elements;
/**
 * The array that an input needs beside its description.
 * @param {Value} value
 * @returns {ArrayBufferView | undefined}
 */
export declare function dataOf(value: Value): ArrayBufferView | undefined;
/**
 * Describes an input at the address `at`, and copies its bytes to the address `data`.
 * @param {DataView} memory
 * @param {number} at
 * @param {Value} value
 * @param {number} data
 */
export declare function writeValue(memory: DataView, at: number, value: Value, data: number): void;
/**
 * The kind, type and shape of the value at the address `at`.
 * @param {DataView} memory
 * @param {number} at
 * @returns {{kind: "tensor" | "number" | "other", element: ElementName | number, shape: number[]}}
 */
export declare function readType(memory: DataView, at: number): {
    kind: "tensor" | "number" | "other";
    element: ElementName | number;
    shape: number[];
};
/**
 * Copies out the result at the address `at`.
 * @param {DataView} memory
 * @param {number} at
 * @returns {Value}
 */
export declare function readValue(memory: DataView, at: number): Value;
export {};
