// Prints the least time for one call on one thread, and the peak memory that a runtime adds to
// Node. With a module after the model's folder that is Yuree, and without one onnxruntime-web.

import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import Npy from "npyjs";

const MILLISECONDS = 1000;
// The engine compiles hot code again, so the first calls are slower.
const LEAST_CALLS = 4;

const [folder, module] = process.argv.slice(2);
// `resourceUsage` would count the peak of the process that started this one.
const peakBytes = () => 1024 * readFileSync("/proc/self/status", "utf8").match(/VmHWM:\s*(\d+)/)[1];
const baseline = peakBytes();

/** The first `count` inputs. */
async function inputs(count) {
  const read = async (index) => {
    const bytes = await readFile(join(folder, `input${index}.npy`));
    return new Npy().load(new Uint8Array(bytes).buffer);
  };
  return Promise.all(Array.from({ length: count }, (_, index) => read(index)));
}

async function yuree() {
  const model = await (await import("./yuree.js")).load(await readFile(module));
  const tensors = (await inputs(model.inputs.length)).map(({ data }) => data);
  return () => model.run(tensors);
}

async function onnxruntime() {
  const { env, InferenceSession, Tensor } = await import("onnxruntime-web");
  env.wasm.numThreads = 1;
  const session = await InferenceSession.create(await readFile(join(folder, "model.onnx")));
  const arrays = await inputs(session.inputNames.length);
  const tensors = arrays.map(({ data, shape }, at) => [session.inputNames[at], new Tensor(data, shape)]);
  return () => session.run(Object.fromEntries(tensors));
}

const call = await (module ? yuree() : onnxruntime());
const times = [];
for (const end = performance.now() + MILLISECONDS; performance.now() < end || times.length < LEAST_CALLS; ) {
  const started = performance.now();
  await call();
  times.push(performance.now() - started);
}
console.log(JSON.stringify({ min_ns: 1e6 * Math.min(...times), peak_bytes: peakBytes() - baseline }));
