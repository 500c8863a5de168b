// `cargo xtask wasm` runs this beside the built module, from the root of the checkout.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { Runtime, dequantise, load, quantise } from "./yuree.js";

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
  const run = async (options) => {
    const results = (await loaded(digits, options)).call("predict", [image]);
    const { memory } = (await instantiate.calls.at(-1).result).exports;
    assert.ok(memory.buffer.byteLength < 4 << 20, `${memory.buffer.byteLength} bytes`);
    return { results, written: new Uint8Array(memory.buffer).filter(Boolean).length };
  };
  const plain = await run({ packingBytes: 0 });
  const cases = [
    [{}, true],
    [{ arenaBytes: 1 << 20 }, false],
    [{ arenaBytes: 1 << 20, packingBytes: 1 << 20 }, true],
  ];
  for (const [options, isPacked] of cases) {
    const { results, written } = await run(options);
    assert.deepEqual(results, plain.results);
    assert.equal(written > plain.written + 4000, isPacked);
  }
});

test("the memory grows for inputs and for the arena, and state survives it", async () => {
  const state = await loaded(fixture("state"));
  const addend = { shape: [4], data: Int32Array.of(1, 2, 3, 4) };
  state.call("add_to_total", [addend]);
  const large = { shape: [1 << 20], data: Int32Array.from({ length: 1 << 20 }, (_, at) => at) };
  state.call("keep_view", [large]);
  assert.deepEqual(state.call("add_to_total", [addend])[0].data, Int32Array.of(12, 24, 36, 48));
  assert.equal(state.call("recall_view")[0].data.at(-1), large.data.at(-1));
  state.reset();
  assert.deepEqual(state.call("add_to_total", [addend])[0].data, Int32Array.of(11, 22, 33, 44));

  const dynamic = await loaded(fixture("dynamic"));
  const repeat = (count) => dynamic.call("repeat", [{ i32: 7 }, { i32: count }])[0].data;
  assert.equal(repeat(70 << 20).at(-1), 7);
  assert.throws(() => repeat(600 << 20), { status: "out-of-memory" });
  assert.deepEqual(repeat(2), Int32Array.of(7, 7));
});

test("a model comes from bytes, a path, a URL or a Response", async () => {
  const path = "examples/digits/digits.vmfb";
  const address = `data:application/octet-stream;base64,${digits.toString("base64")}`;
  for (const source of [digits, path, pathToFileURL(path), address, fetch(address)]) {
    assert.equal((await load(source)).run([image.data])[0].data[0], 3);
  }
  await assert.rejects(load(new Response("", { status: 404 })), /status 404/);
  await assert.rejects(load("absent.vmfb"), /absent\.vmfb/);
  await assert.rejects(load(new Response("<!doctype html>")), { status: "bad-module" });
});

test("inputs and results go by name, and by their scales", async () => {
  const model = await load(fixture("named"));
  assert.throws(() => model.run([]), /choose one of model.functions: \[mask,swap\]/);
  const mask = model.functions.get("mask");
  const [ids, , other] = mask.inputs;
  const [name, shape, scale] = ["ids", [null, null], Math.fround(0.1)];
  assert.deepEqual(ids, { name, kind: "tensor", element: "ui8", shape, scale, zeroPoint: -128 });

  const data = quantise(ids, [19.2, -5, 99]);
  assert.deepEqual(data, Uint8Array.of(64, 0, 255));
  const tensor = { shape: [1, 3], data };
  const inputs = { gain: { f32: 2 }, [other.name]: tensor, ids: tensor };
  for (const results of [mask.run(inputs), await mask.runInSlices(inputs)]) {
    assert.deepEqual(results[1], { f32: 2 });
    assert.deepEqual([...dequantise(mask.outputs[0], results.kept.data)], [0.25, 0, 255 / 256]);
  }
  const mistakes = [
    [{ ...inputs, extra: tensor }, /takes \[ids,gain,attention.*but got \[gain/],
    [[tensor], /but got 1/],
    [{ ...inputs, ids: data }, /`ids` has several dynamic sizes/],
    [{ ...inputs, ids: { shape: [1, 3], data: new Int8Array(3) } }, /`ids` must be a Uint8Array/],
    [{ ...inputs, ids: { shape: [3], data } }, /ids must be \?x\?xui8, but is 3xui8/],
  ];
  for (const [wrong, message] of mistakes) assert.throws(() => mask.run(wrong), message);

  const steps = { element: "i8", scale: 0.25, zeroPoint: 3 };
  const reals = [0.125, -0.125, 0.124, 0.625, NaN, Infinity, -1e30];
  assert.deepEqual(quantise(steps, reals), Int8Array.of(4, 2, 3, 6, 3, 127, -128));
});

test("a program runs as a module does, and takes turns with one", async () => {
  const program = readFileSync("examples/digits/digits.vmla");
  const expected = npy("examples/digits/expected.npy");
  const model = await load(program);
  assert.deepEqual(model.inputs[0].shape, [8, 8]);
  assertClose(model.run([image.data])[1], expected, 1e-4);
  model.reset();
  const large = { shape: [1 << 20], data: new Float32Array(1 << 20) };
  assert.throws(() => model.run([large]), { status: "invalid-argument" });
  assertClose((await model.runInSlices([image]))[1], expected, 1e-4);

  const runtime = await Runtime.create(wasm);
  for (const file of [program, digits, program]) {
    runtime.load(file);
    assertClose(runtime.call("predict", [image])[1], expected, 1e-4);
  }
  const arenaBytes = model.peakBytes();
  assertClose((await load(program, { arenaBytes })).run([image])[1], expected, 1e-4);
  await assert.rejects(load(program, { arenaBytes: arenaBytes - 1 }), { status: "out-of-memory" });
});

test("a typed array alone takes the input's shape", async () => {
  const add = (await load(fixture("dynamic"))).functions.get("add");
  const [sum] = add.run([Float32Array.of(1, 2), Float32Array.of(3, 4)]);
  assert.deepEqual(sum, { shape: [2], data: Float32Array.of(4, 6), element: "f32" });
  const model = await load(digits);
  assert.throws(() => model.run([new Float32Array(63)]), /must be 8x8, but has 63 elements/);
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

  await assert.rejects(runtime.callInSlices("accumulate", endless, { fuel: 25_000 }), {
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
