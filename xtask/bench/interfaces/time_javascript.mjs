// Given the package's folder, a module and its .npy inputs, prints the median nanoseconds of a call
// from JavaScript, and then of the part of one that is inside yuree.wasm.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const MILLISECONDS = 300;
const ARRAYS = { f32: Float32Array, i8: Int8Array, i32: Int32Array, i64: BigInt64Array };

const [folder, module, ...files] = process.argv.slice(2);
const { load } = await import(pathToFileURL(`${folder}/yuree.js`));

function median(call) {
  const times = [];
  for (const end = performance.now() + MILLISECONDS; performance.now() < end; ) {
    const started = performance.now();
    call();
    times.push(performance.now() - started);
  }
  return 1e6 * times.sort((a, b) => a - b)[times.length >> 1];
}

const model = await load(module);
const inputs = files.map((path, index) => {
  const file = readFileSync(path);
  const data = new Uint8Array(file.subarray(10 + file.readUInt16LE(8)));
  return new ARRAYS[model.inputs[index].element](data.buffer);
});

// A second instance notes one call's arguments, to repeat it with no wrapper.
let inside;
const instantiate = WebAssembly.instantiate;
WebAssembly.instantiate = async (compiled) => {
  const { exports } = await instantiate(compiled);
  const yuree_start = (runtime, name, values, count) => {
    inside = () => exports.yuree_call(runtime, name, values, count);
    return exports.yuree_start(runtime, name, values, count);
  };
  return { exports: { ...exports, yuree_start } };
};
(await load(module)).run(inputs);
if (inside() !== 0) throw new Error("the repeated call failed");

// The first round gives the engine time to optimise.
const round = () => [() => model.run(inputs), inside].map(median);
round();
console.log(round().join(" "));
