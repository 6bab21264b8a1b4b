import assert from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { createDatabase } from "@/test/support/database";
import { startServer, type TestServer } from "@/test/support/server";
import { medianMs, msOf, row, seconds } from "./measure";

const PAGES = {
  "Session list": "/api/sessions?sideCalls=fold",
  "Broken sessions by cost": "/api/sessions?status=broken&sort=cost&sideCalls=fold",
  Overview: "/api/overview",
  "Search in titles, tags and files": "/api/sessions?q=agent-17&sideCalls=fold",
};

/** Sessions of three turns over 90 days. Every fourth is broken. */
async function fillTo(server: TestServer, from: number, to: number) {
  for (let start = from; start < to; start += 1000) {
    const logs = Array.from({ length: Math.min(1000, to - start) }, (_, offset) => start + offset).map((n) =>
      agentLog({ name: `agent-${n}`, turns: 3, day: n % 90, body: datedPrompt(n % 4 === 0 ? [3] : []) }),
    );
    assert.equal((await server.upload(logs.join(""))).status, 201);
  }
  while ((await server.request("/api/sessions?status=broken")).body.total < to / 4) await sleep(1000);
}

async function timesOf(server: TestServer) {
  const times = [];
  for (const path of Object.values(PAGES)) times.push(await medianMs(41, () => server.request(path)));
  return times;
}

export async function listing(serverUrl: string | null, name: string) {
  const store = await createDatabase(serverUrl);
  const server = await startServer({ database: store });
  await fillTo(server, 0, 200);
  await timesOf(server);
  const few = await timesOf(server);
  row(`Importing 19,800 sessions of 3 turns, ${name}`, seconds(await msOf(() => fillTo(server, 200, 20_000))));
  const many = await timesOf(server);
  for (const [index, page] of Object.keys(PAGES).entries()) {
    const [large, small] = [many[index], few[index]];
    row(
      `${page}, 20,000 sessions and 200, ${name}`,
      `${large.toFixed(0)} ms against ${small.toFixed(0)} ms: ${(large / small).toFixed(2)}`,
    );
  }
  await server.stop();
  await store.remove();
}
