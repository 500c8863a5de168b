// What a user of the package writes. It runs under Node, and in the page.

import { type Spec, type Tensor, YureeError, dequantise, load, quantise } from "yuree";

export async function scores(model: URL | Promise<Response>): Promise<string> {
  const loaded = await load(model, { fuel: 1e9 });
  const [input]: readonly Spec[] = loaded.inputs;
  const count = input.shape.reduce((count: number, size) => count * (size ?? 1), 1);
  const ramp = Array.from({ length: count }, (_, at) => at / count);
  const features = quantise(input, ramp);

  const named: Record<string, Tensor> = loaded.run({ features });
  const [first]: Tensor[] = await loaded.runInSlices([features]);
  if (`${first.data}` !== `${named.scores.data}`) throw new YureeError("failed", "they differ");
  const reals: Float32Array = dequantise(loaded.outputs[0], named.scores.data);
  return `scores: ${Array.from(reals, (it) => it.toFixed(2)).join(" ")}`;
}

export async function mistakes() {
  // @ts-expect-error: the elements must be in a typed array.
  (await load("model.vmfb")).run([[1, 2]]);
  // @ts-expect-error: a number is no model.
  await load(1);
}
