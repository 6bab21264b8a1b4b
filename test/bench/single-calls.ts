import assert from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import { createDatabase } from "@/test/support/database";
import { startServer, type TestServer } from "@/test/support/server";
import { clockStamp, singleCalls } from "@/test/support/single-calls";
import { median, msOf, row, seconds } from "./measure";

/** A service that posts single-turn calls with a clock in `system`. Each becomes a session, and is compared with its neighbours. */

const CALLS_PER_RUN = 200;
const AT_A_TIME = 8;
const RUNS = 3;
const STORED = 10_000;

/** Each run has a day of its own, and all have one tag, so that every stored session is in the same pool. */
const listCalls = (day: number, calls: number) =>
  singleCalls({ name: `day ${day}`, calls, secondsApart: 10, stamp: clockStamp, day });

async function post(server: TestServer, body: string) {
  const { status, text } = await server.request("/api/imports?name=calls.jsonl&tag=service", { method: "POST", body });
  assert.equal(status, 201, text);
}

/** Waits until every call of the day but the first two shows the fault. */
async function waitUntilRight(server: TestServer, day: number, calls: number) {
  const date = new Date(Date.UTC(2026, 9, 10 + day)).toISOString().slice(0, 10);
  for (const deadline = Date.now() + 120_000; ; await sleep(50)) {
    const { causes } = (await server.request(`/api/overview?from=${date}&to=${date}`)).body;
    if (causes[0]?.sessions >= calls - 2) return;
    assert(Date.now() < deadline, "The fault was not found.");
  }
}

/** The median milliseconds until all calls are acknowledged and the overview is right. The first run only warms the server up. */
async function measureRuns(server: TestServer, firstDay: number) {
  const times = [];
  for (let day = firstDay; day <= firstDay + RUNS; day++) {
    const waiting = listCalls(day, CALLS_PER_RUN);
    const send = async () => {
      for (let line = waiting.shift(); line; line = waiting.shift()) await post(server, line);
    };
    const ms = await msOf(async () => {
      await Promise.all(Array.from({ length: AT_A_TIME }, send));
      await waitUntilRight(server, day, CALLS_PER_RUN);
    });
    times.push(ms);
  }
  return median(times.slice(1));
}

const rate = (ms: number) => `${((1000 * CALLS_PER_RUN) / ms).toFixed(0)} calls a second`;

export async function postingSingleCalls(serverUrl: string | null, name: string) {
  const store = await createDatabase(serverUrl);
  const server = await startServer({ database: store });
  try {
    const few = await measureRuns(server, 0);
    const fillMs = await msOf(async () => {
      for (let day = 10; day < 10 + STORED / 1000; day++) {
        await post(server, listCalls(day, 1000).join(""));
        await waitUntilRight(server, day, 1000);
      }
    });
    row(`Importing 10,000 single calls, ${name}`, seconds(fillMs));
    const many = await measureRuns(server, 30);
    row(
      `Single calls posted ${AT_A_TIME} at a time, with over 10,000 sessions stored and with under 1,000, ${name}`,
      `${rate(many)} against ${rate(few)}: ${(many / few).toFixed(2)}`,
    );
  } finally {
    await server.stop();
    await store.remove();
  }
}
