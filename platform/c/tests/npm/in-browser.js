// Prints what the page shows, from Vite's development server and then from its build.

import { chromium } from "playwright-core";
import { build, createServer, preview } from "vite";

const address = { host: "127.0.0.1", port: 0 };
const settings = { logLevel: "warn", server: address, preview: address };
await build(settings);
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic"],
});
try {
  for (const start of [
    async () => (await createServer(settings)).listen(),
    () => preview(settings),
  ]) {
    const server = await start();
    try {
      const page = await browser.newPage();
      page.on("pageerror", console.error);
      await page.goto(server.resolvedUrls.local[0]);
      console.log((await page.getByText("scores:").textContent({ timeout: 120_000 })).trim());
    } finally {
      await server.close();
    }
  }
} finally {
  await browser.close();
}
