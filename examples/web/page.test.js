// `cargo xtask wasm` runs this beside the built page. CHROMIUM is the browser's path.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, extname } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript" };
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

const arc = (x, y, radiusX, radiusY, from, to) =>
  Array.from({ length: 9 }, (_, step) => {
    const angle = ((from + ((to - from) * step) / 8) * Math.PI) / 180;
    return [x + radiusX * Math.cos(angle), y + radiusY * Math.sin(angle)];
  });

// Each digit's strokes, at several sizes and places on the paper.
// prettier-ignore
const DRAWINGS = [
  [0, [arc(144, 144, 70, 110, 0, 360)]],
  [1, [[[60, 30], [62, 130]]]],
  [4, [[[150, 40], [70, 180], [220, 180]], [[180, 60], [180, 260]]]],
  [7, [[[170, 150], [260, 150], [200, 275]]]],
  [3, [[...arc(140, 90, 55, 50, 200, 450), ...arc(140, 195, 62, 55, 270, 520)]]],
];

test("drawn digits are read, and their scores shown", async (context) => {
  const server = createServer(async (request, response) => {
    const name = basename(request.url) || "index.html";
    const body = await readFile(beside(name)).catch(() => undefined);
    response.writeHead(body ? 200 : 404, {
      "content-type": TYPES[extname(name)] ?? "application/octet-stream",
    });
    response.end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close());
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: ["--disable-gpu", "--disable-quic"],
  });
  context.after(() => browser.close());

  const page = await browser.newPage({ viewport: { width: 720, height: 560 } });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  await page.getByText("Nothing drawn yet").waitFor();

  for (const [digit, strokes] of DRAWINGS) {
    await page.getByRole("button", { name: "Clear" }).click();
    assert.equal(await page.textContent("#answer"), "Nothing drawn yet");
    const paper = await page.locator("#paper").boundingBox();
    for (const stroke of strokes) {
      for (const [index, [x, y]] of stroke.entries()) {
        await page.mouse.move(paper.x + x, paper.y + y);
        if (index === 0) await page.mouse.down();
      }
      await page.mouse.up();
    }
    assert.equal(await page.textContent("#answer"), `Most likely ${digit}`);
    const scores = (await page.locator("#scores span").allTextContents()).map(parseFloat);
    assert.equal(scores.length, 10);
    assert.ok(scores[digit] > 50, `${scores}`);
  }
  await page.screenshot({ path: beside("screenshot.png") });
  assert.deepEqual(errors, []);
});
