import assert from "node:assert";
import { Readable } from "node:stream";
import { chromium } from "@playwright/test";
import { readLogs } from "@/lib/import/read-logs";
import { agentLines, agentLog } from "@/test/support/agent-log";
import { launchOptions } from "@/test/support/browser.js";
import { createDatabase } from "@/test/support/database";
import { startServer, type TestServer } from "@/test/support/server";
import { median, medianMs, msOf, percentile, row } from "./measure";

const ADDED = 21;

async function addTurns(server: TestServer, turns: number, name: string) {
  const lines = [...agentLines({ name, turns: turns + 2 * ADDED })];
  const { id } = (await server.upload(lines.slice(0, turns).join(""))).body.sessions[0];
  const add = async (index: number) => assert.equal((await server.upload(lines[turns + index])).body.requests, 1);
  const stored = await medianMs(ADDED, add);
  const read = await medianMs(ADDED, (run) => readLogs([{ name, bytes: Readable.from([Buffer.from(lines[turns + run])]) }]));
  const shown = await medianMs(ADDED, async (run) => {
    await add(ADDED + run);
    assert.equal((await server.request(`/api/sessions/${id}`)).body.requests.length, turns + ADDED + run + 1);
  });
  return { stored, read, shown };
}

export async function growing(serverUrl: string | null, name: string) {
  const store = await createDatabase(serverUrl);
  const server = await startServer({ database: store });
  await addTurns(server, 10, "warm");
  const [short, long] = [await addTurns(server, 10, "short"), await addTurns(server, 1000, "long")];
  const result = (figure: string) => {
    const ratio = (long[figure] - long.read) / (short[figure] - short.read);
    return `${long[figure].toFixed(0)} ms against ${short[figure].toFixed(0)} ms; less the reading of its own bytes: ${ratio.toFixed(2)}`;
  };
  row(`Adding a turn to 1,000 and to 10, ${name}`, result("stored"));
  row(`The same, until the timeline has it, ${name}`, result("shown"));
  await server.stop();
  await store.remove();
}

/** Runs in the page: the time of each frame while the timeline scrolls from corner to corner. */
async function frameTimes(box: HTMLElement) {
  const times = [];
  for (let step = 1, last = await new Promise<number>(requestAnimationFrame); step <= 240; step++) {
    box.scrollTo(step * 60, step * 40);
    const now = await new Promise<number>(requestAnimationFrame);
    times.push(now - last);
    last = now;
  }
  return times;
}

export async function viewing() {
  const server = await startServer();
  const browser = await chromium.launch(launchOptions());
  const clock = (turn: number) => ({ system: `Fix the bug. This is step ${turn}.` });

  async function open(turns: number, body?: typeof clock) {
    const { id } = (await server.upload(agentLog({ name: `${turns} ${Boolean(body)}`, turns, body }))).body.sessions[0];
    const view = await server.request(`/api/sessions/${id}`);
    const kilobytes = view.text.length / 1000;
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    const selection = page.getByRole("status", { name: "Selection" });
    const times = [];
    for (let run = 0; run < 5; run++) {
      await page.goto("about:blank");
      times.push(
        await msOf(async () => {
          await page.goto(`${server.url}/sessions/${id}?fold=off&at=${view.body.requests[1].anchor}`, { waitUntil: "commit" });
          // The timeline is in the first HTML, and takes the focus once it can take a key.
          await page.locator("[role=application]:focus").press("ArrowRight");
          await selection.filter({ hasText: /turn 3\b/i }).waitFor();
        }),
      );
    }
    const frames = await page.getByRole("application").evaluate(frameTimes);
    const nodes = await page.locator("*").count();
    await page.close();
    return { kilobytes, ms: median(times), frame: percentile(frames, 0.95), nodes };
  }

  for (const [kind, body] of [["healthy"], ["every turn drops every block", clock]] as const) {
    const [short, long] = [await open(10, body), await open(1000, body)];
    row(`Timeline data for 1,000 turns, ${kind}`, `${long.kilobytes.toFixed(0)} kB`);
    row(
      `In the browser until a key works, 1,000 turns and 10, ${kind}`,
      `${long.ms.toFixed(0)} ms against ${short.ms.toFixed(0)} ms: ${(long.ms / short.ms).toFixed(2)}`,
    );
    row(`Scrolling it, unfolded, ${kind}`, `95% of frames within ${long.frame.toFixed(0)} ms; ${long.nodes} elements`);
  }
  await browser.close();
  await server.stop();
}
