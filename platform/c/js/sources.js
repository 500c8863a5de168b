// Gets a file's bytes from wherever they are.

/**
 * @typedef {ArrayBuffer | ArrayBufferView} Bytes
 * @typedef {Bytes | Response | URL | string | Promise<Bytes | Response>} Source A file's contents,
 *   or where to get them. Under Node, a string that is no URL is a path.
 */

/**
 * @param {Source} source
 * @returns {Promise<Uint8Array<ArrayBuffer>>}
 */
export async function read(source) {
  let found = await source;
  if (typeof found === "string" || found instanceof URL) {
    // Asked for so, the module is out of a bundler's sight.
    const files = /** @type {any} */ (globalThis).process?.getBuiltinModule?.("node:fs/promises");
    const scheme = /^([a-z]{2,}):/i.exec(`${found}`)?.[1].toLowerCase();
    if (files && !scheme) return files.readFile(found);
    if (files && scheme === "file") return files.readFile(new URL(found));
    found = await fetch(found);
  }
  if (!(found instanceof Response)) return bytesOf(found);
  if (!found.ok) throw new Error(`cannot fetch ${found.url}: status ${found.status}`);
  return new Uint8Array(await found.arrayBuffer());
}

/**
 * @param {Bytes} source
 * @returns {Uint8Array<ArrayBuffer>}
 */
export function bytesOf(source) {
  if (ArrayBuffer.isView(source)) {
    const buffer = /** @type {ArrayBuffer} */ (source.buffer);
    return new Uint8Array(buffer, source.byteOffset, source.byteLength);
  }
  if (typeof source?.byteLength === "number") return new Uint8Array(source);
  throw new TypeError("give the module's contents, as an ArrayBuffer or a Uint8Array");
}
