export type Elements = import("./values.js").Elements;
export type Spec = {
    /**
     * Empty if it has none.
     */
    name: string;
    kind: "tensor" | "number" | "other";
    /**
     * Its type, or IREE's number for it.
     */
    element: import("./values.js").ElementName | number;
    /**
     * A dynamic size is `null`.
     */
    shape: readonly (number | null)[];
    /**
     * If it is quantised, an element `q` stands for
     * `scale * (q - zeroPoint)`.
     */
    scale: number | null;
    zeroPoint: number;
};
export type Signature = {
    name: string;
    inputs: readonly Spec[];
    outputs: readonly Spec[];
};
/**
 * @param {DataView} memory
 * @param {number} at
 * @returns {Spec}
 */
export declare function readSpec(memory: DataView, at: number): Spec;
/**
 * Reads the text whose address and length are at `at`.
 * @param {DataView} memory
 * @param {number} at
 * @returns {string}
 */
export declare function readName(memory: DataView, at: number): string;
/**
 * The elements that are nearest to `reals`, with halves away from zero as in TensorFlow Lite. Real
 * numbers for a tensor of `f32` are only copied.
 * @param {Spec} spec
 * @param {ArrayLike<number>} reals
 * @returns {Elements}
 */
export declare function quantise({ name, element, scale, zeroPoint }: Spec, reals: ArrayLike<number>): Elements;
/**
 * The real numbers that `elements` stand for.
 * @param {Spec} spec
 * @param {Elements} elements
 * @returns {Float32Array}
 */
export declare function dequantise({ name, element, scale, zeroPoint }: Spec, elements: Elements): Float32Array;
