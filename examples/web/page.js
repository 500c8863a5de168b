import { SIDE, pixelsOf } from "./pixels.js";
import { Runtime } from "./yuree.js";

/** @typedef {import("./yuree.js").Tensor} Tensor */

const paper = /** @type {HTMLCanvasElement} */ (element("paper"));
const pen = contextOf("paper");
const seen = contextOf("seen");
const answer = element("answer");
const template = /** @type {HTMLTemplateElement} */ (element("score"));

/** @type {import("./pixels.js").Point[][]} */
const strokes = [];

try {
  const [wasm, module] = await Promise.all([download("yuree.wasm"), download("digits.vmfb")]);
  const runtime = await Runtime.create(wasm, { arenaBytes: 1 << 20 });
  runtime.load(module);
  listen(runtime);
  clear();
} catch (error) {
  answer.textContent = `${error}`;
}

/** @param {Runtime} runtime */
function listen(runtime) {
  Object.assign(pen, { lineWidth: 18, lineCap: "round" });
  paper.onpointerdown = (event) => {
    paper.setPointerCapture(event.pointerId);
    strokes.push([]);
    drawTo(event);
    classify(runtime);
  };
  paper.onpointermove = (event) => {
    if (!paper.hasPointerCapture(event.pointerId)) return;
    drawTo(event);
    classify(runtime);
  };
  element("clear").onclick = clear;
}

/** @param {PointerEvent} event */
function drawTo({ offsetX: x, offsetY: y }) {
  const stroke = strokes.at(-1) ?? [];
  const from = stroke.at(-1) ?? { x, y };
  stroke.push({ x, y });
  // A line of no length would leave no dot.
  pen.stroke(new Path2D(`M ${from.x} ${from.y} L ${x} ${y + 0.01}`));
}

/** @param {Runtime} runtime */
function classify(runtime) {
  const pixels = pixelsOf(strokes);
  const results = runtime.call("predict", [{ shape: [SIDE, SIDE], data: pixels }]);
  const [digit, probabilities] = /** @type {Tensor[]} */ (results);
  show(`Most likely ${digit.data[0]}`, pixels, [...probabilities.data].map(Number));
}

function clear() {
  strokes.length = 0;
  pen.clearRect(0, 0, paper.width, paper.height);
  show("Nothing drawn yet", new Float32Array(SIDE * SIDE), Array(10).fill(0));
}

/**
 * @param {string} text
 * @param {Float32Array} pixels
 * @param {number[]} probabilities
 */
function show(text, pixels, probabilities) {
  answer.textContent = text;
  const image = seen.createImageData(SIDE, SIDE);
  pixels.forEach((ink, at) => (image.data[4 * at + 3] = 255 * ink));
  seen.putImageData(image, 0, 0);
  const rows = probabilities.map((probability, digit) => {
    const row = document.importNode(template.content.children[0], true);
    const [label, bar, share] = row.children;
    label.textContent = `${digit}`;
    bar.setAttribute("value", probability.toFixed(3));
    share.textContent = `${Math.round(100 * probability)}%`;
    return row;
  });
  element("scores").replaceChildren(...rows);
}

/**
 * @param {string} name
 * @returns {Promise<ArrayBuffer>}
 */
async function download(name) {
  const response = await fetch(name);
  if (!response.ok) throw new Error(`cannot fetch ${name}; \`cargo xtask wasm\` builds this page`);
  return response.arrayBuffer();
}

/** @param {string} id */
function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function contextOf(id) {
  const canvas = /** @type {HTMLCanvasElement} */ (element(id));
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
}
