// `cargo xtask wasm` runs this beside the built module, from the root of the checkout.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";

import { Runtime } from "./yuree.js";

const wasm = new WebAssembly.Module(readFileSync(new URL("yuree.wasm", import.meta.url)));
const digits = readFileSync("examples/digits/digits.vmfb");
const image = npy("examples/digits/sample.npy");
const fixture = (name) => readFileSync(`tests/conformance/fixtures/${name}.vmfb`);

function npy(path) {
  const file = readFileSync(path);
  const end = 10 + file.readUInt16LE(8);
  const header = file.toString("latin1", 10, end);
  const array = { f4: Float32Array, i1: Int8Array }[header.match(/'descr': '.(..)'/)[1]];
  const shape = header
    .match(/\((.*)\)/)[1]
    .match(/\d+/g)
    .map(Number);
  return { shape, data: new array(new Uint8Array(file.subarray(end)).buffer) };
}

async function loaded(module, options) {
  const runtime = await Runtime.create(wasm, options);
  runtime.load(module);
  return runtime;
}

function assertClose(found, expected, tolerance) {
  assert.deepEqual(found.shape, expected.shape);
  expected.data.forEach((value, at) =>
    assert.ok(
      Math.abs(found.data[at] - value) <= tolerance,
      `${at}: ${found.data[at]}, not ${value}`,
    ),
  );
}

test("the module imports nothing, and uses simd128", () => {
  assert.deepEqual(WebAssembly.Module.imports(wasm), []);
  const [features] = WebAssembly.Module.customSections(wasm, "target_features");
  assert.match(Buffer.from(features).toString("latin1"), /\+.simd128/s);
});

test("a digit gets NumPy's probabilities, in the arena that it reports", async () => {
  const runtime = await loaded(digits);
  const [digit, probabilities] = runtime.call("predict", [image]);
  assert.deepEqual(digit, { shape: [], data: Int32Array.of(3), element: "i32" });
  assertClose(probabilities, npy("examples/digits/expected.npy"), 1e-4);

  const callIn = async (arenaBytes) =>
    (await loaded(digits, { arenaBytes })).call("predict", [image]);
  await callIn(runtime.peakBytes());
  await assert.rejects(callIn(256), { status: "out-of-memory" });
});

test("weights are packed unless only the arena is sized, with the same results", async (t) => {
  const instantiate = t.mock.method(WebAssembly, "instantiate").mock;
  const expected = (await loaded(digits, { packingBytes: 0 })).call("predict", [image]);
  const cases = [
    [{}, 256 << 20, 128 << 20],
    [{ arenaBytes: 1 << 20 }, 1 << 20, 0],
    [{ arenaBytes: 1 << 20, packingBytes: 4 << 20 }, 1 << 20, 4 << 20],
  ];
  for (const [options, arenaBytes, packingBytes] of cases) {
    const runtime = await Runtime.create(wasm, options);
    const { memory } = (await instantiate.calls.at(-1).result).exports;
    const end = memory.buffer.byteLength;
    const others = end - arenaBytes - packingBytes;
    assert.ok(others > 0 && others < 2 << 20, `${others} other bytes`);
    runtime.load(digits);
    for (const _ of [1, 2]) assert.deepEqual(runtime.call("predict", [image]), expected);
    const start = new Uint8Array(memory.buffer, end - packingBytes, Math.min(packingBytes, 65536));
    assert.equal(start.filter(Boolean).length > 100, packingBytes > 0);
  }
});

test("the models give their answers", async () => {
  const folder = process.env.YUREE_MODELS;
  if (!folder) return console.error("SKIPPED: the models on wasm32, as there are none");
  const runtime = await Runtime.create(wasm);
  for (const name of readdirSync(folder)) {
    runtime.load(readFileSync(`${folder}/${name}/model.vmfb`));
    const [answer] = runtime.call("main", [npy(`${folder}/${name}/input.npy`)]);
    const expected = npy(`${folder}/${name}/expected.npy`);
    const largest = Math.max(1, ...expected.data.map(Math.abs));
    assertClose(answer, expected, expected.data instanceof Int8Array ? 0 : 1e-4 * largest);
  }
});

test("numbers and tensors of several types pass both ways", async () => {
  const runtime = await loaded(fixture("signatures"));
  const tensor = { shape: [], data: Float32Array.of(1.5) };
  assert.deepEqual(
    runtime.call("scalars", [{ i32: -4 }, { i64: 2n ** 40n }, tensor, { f32: 0.25 }]),
    [
      { f32: 0.5 },
      { shape: [], data: Float32Array.of(3), element: "f32" },
      { i64: 2n ** 41n },
      { i32: -8 },
    ],
  );
  assert.deepEqual(runtime.call("constant")[0].data, BigInt64Array.of(1n, -2n, 3n, 5000000000n));
  const part = Int16Array.of(9, 1, -2, 3).subarray(1);
  assert.deepEqual(
    runtime.call("identity", [{ shape: [3], data: part }])[0].data,
    Int16Array.of(1, -2, 3),
  );
});

test("inputs may grow, and results outlive later calls", async () => {
  const runtime = await loaded(fixture("dynamic"));
  const doubled = [0, 3, 100_000].map((length) => {
    const input = { shape: [length], data: Float32Array.from({ length }, (_, at) => at) };
    return runtime.call("add", [input, input])[0];
  });
  assert.deepEqual(
    doubled.map(({ data }) => data.at(-1)),
    [undefined, 4, 199_998],
  );
});

test("mistakes are named, and the runtime stays usable", async () => {
  const runtime = await loaded(digits);
  const mistakes = [
    [["main", [image]], /no function `main`.*predict/],
    [["predict", []], /takes 1, and got 0/],
    [["predict", image], /must be an array/],
    [["predict", [3]], /must be {shape, data}/],
    [["predict", [image.data]], /must be {shape, data}/],
    [["predict", [{ ...image, shape: [64] }]], /must be 8x8xf32, but is 64xf32/],
    [["predict", [{ ...image, shape: [8, 9] }]], /takes 288 bytes, but its data has 256/],
    [["predict", [{ ...image, shape: [8, 8.5] }]], /a shape must list/],
    [["predict", [{ ...image, data: [...image.data] }]], /typed array/],
    [["predict", [{ ...image, element: "i32" }]], /holds \[f32\], not i32/],
    [["predict", [{ i32: 2 ** 40 }]], /does not fit/],
    [["predict", [image], { fuel: -1 }], /whole number/],
  ];
  for (const [call, message] of mistakes) assert.throws(() => runtime.call(...call), message);
  assert.throws(() => runtime.load("digits.vmfb"), /the module's contents/);
  assert.equal(runtime.call("predict", [image])[0].data[0], 3);

  assert.throws(() => runtime.load(digits.subarray(0, 2000)), { status: "bad-module" });
  assert.throws(() => runtime.load(new ArrayBuffer(0)), { status: "bad-module" });
  assert.throws(() => runtime.call("predict", [image]), { status: "wrong-state" });
});

test("an endless call is stopped by its fuel or its signal, and timers run meanwhile", async () => {
  const runtime = await loaded(fixture("control_flow"));
  const addend = { shape: [4], data: Int32Array.of(1, 2, 3, 4) };
  const [endless, finite] = [0, 1].map((step) => [addend, { i32: step }]);
  assert.throws(() => runtime.call("accumulate", endless, { fuel: 10_000 }), {
    status: "out-of-fuel",
  });

  const controller = new AbortController();
  setTimeout(() => controller.abort(), 5);
  const call = runtime.callInSlices("accumulate", endless, { signal: controller.signal });
  assert.throws(() => runtime.call("accumulate", finite), { status: "wrong-state" });
  assert.throws(() => runtime.load(digits), { status: "wrong-state" });
  await assert.rejects(call, { name: "AbortError" });

  const [total] = await runtime.callInSlices("accumulate", finite, { milliseconds: 0 });
  assert.deepEqual(total.data, Int32Array.of(4, 8, 12, 16));
});
