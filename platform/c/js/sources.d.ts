export type Bytes = ArrayBuffer | ArrayBufferView;
export type Source = Bytes | Response | URL | string | Promise<Bytes | Response>;
/**
 * @typedef {ArrayBuffer | ArrayBufferView} Bytes
 * @typedef {Bytes | Response | URL | string | Promise<Bytes | Response>} Source A file's contents,
 *   or where to get them. Under Node, a string that is no URL is a path.
 */
/**
 * @param {Source} source
 * @returns {Promise<Uint8Array<ArrayBuffer>>}
 */
export declare function read(source: Source): Promise<Uint8Array<ArrayBuffer>>;
/**
 * @param {Bytes} source
 * @returns {Uint8Array<ArrayBuffer>}
 */
export declare function bytesOf(source: Bytes): Uint8Array<ArrayBuffer>;
