import assert from "node:assert";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { resolvePackageFile } from "@/db/package-file";
import { createDatabase, POSTGRES_URL } from "@/test/support/database";
import { startPgBouncer } from "@/test/support/postgres-programs";
import { batchOf, encoded } from "@/test/support/protobuf-spans";
import { startServer, type TestServer } from "@/test/support/server";
import { openinference } from "@/test/support/traces";
import { median, msOf, row } from "./measure";
import { callsOf, lineOf, timeOf } from "./traffic";

/** Agents that post each call as it ends. No agent's turn is sent before its last is acknowledged. */

const [AGENTS, TURNS, AT_A_TIME, RUNS] = [40, 30, 8, 3];
/** What an exporter gathers, here a turn of each of so many agents. */
const SPANS_PER_BATCH = 5;

function callsFrom(firstAgent: number) {
  return Array.from({ length: AGENTS }, (_, agent) => [
    ...callsOf(firstAgent + agent, { conversations: 1, turns: TURNS, form: "compact" }),
  ]);
}

const asLines = (agents) => agents.map((calls) => calls.map((call, turn) => Buffer.from(lineOf(call, timeOf(25 * turn)))));

function asBatches(agents) {
  const spanOf = ({ request, reply }, n) => encoded(openinference({ n, body: JSON.parse(request), reply: JSON.parse(reply) }));
  return Array.from({ length: AGENTS / SPANS_PER_BATCH }, (_, sender) => {
    const own = agents.slice(sender * SPANS_PER_BATCH, (sender + 1) * SPANS_PER_BATCH);
    return Array.from({ length: TURNS }, (_, turn) => batchOf(...own.map((calls) => spanOf(calls[turn], turn))));
  });
}

/** Each sender has its bodies in order. Gives the milliseconds that all took. */
function postAll(url: string, senders: Buffer[][], headers = {}) {
  const ready = senders.map((bodies) => [...bodies]);
  const post = async () => {
    for (let bodies = ready.shift(); bodies; bodies = ready.shift()) {
      const response = await fetch(url, { method: "POST", body: bodies.shift(), headers });
      assert(response.ok, await response.text());
      if (bodies.length > 0) ready.push(bodies);
    }
  };
  return msOf(() => Promise.all(Array.from({ length: AT_A_TIME }, post)));
}

/** Until the list has every session of the tag with all its turns, and the right status. */
function msUntilRight(server: TestServer, tag: string) {
  return msOf(async () => {
    for (const deadline = Date.now() + 60_000; ; await sleep(50)) {
      const { sessions } = (await server.request(`/api/sessions?pageSize=200&tag=${tag}`)).body;
      const count = (wanted: string) => sessions.filter(({ status, turns }) => status === wanted && turns === TURNS).length;
      if (count("broken") === AGENTS / 4 && count("healthy") === (3 * AGENTS) / 4) return;
      assert(Date.now() < deadline, "The statuses are wrong.");
    }
  });
}

const rate = (ms: number) => `${((1000 * AGENTS * TURNS) / ms).toFixed(0)} calls a second`;

/** Single posts to a server behind PgBouncer in transaction mode, in turns with a server that connects directly. */
export async function pooling() {
  if (!POSTGRES_URL) return;
  const stores = [await createDatabase(), await createDatabase()];
  const pooler = await startPgBouncer(stores[0].url);
  const servers = [
    await startServer({ database: stores[0], env: { DATABASE_URL: pooler.url } }),
    await startServer({ database: stores[1] }),
  ];
  const times = [[], []];
  try {
    for (let run = 0; run <= RUNS; run++) {
      const lines = asLines(callsFrom(run * AGENTS));
      for (const [index, server] of servers.entries()) {
        times[index].push(await postAll(`${server.url}/api/imports?name=capture.jsonl&tag=calls-${run}`, lines));
        await msUntilRight(server, `calls-${run}`);
      }
    }
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
    await pooler.stop();
    await Promise.all(stores.map((store) => store.remove()));
  }
  const [pooled, direct] = times.map((own) => median(own.slice(1)));
  row(
    "Single posts behind PgBouncer, and without it",
    `${rate(pooled)} against ${rate(direct)}: ${(pooled / direct).toFixed(2)}`,
  );
}

export async function streaming() {
  if (!POSTGRES_URL) return;
  const [store, bareStore] = [await createDatabase(), await createDatabase()];
  const server = await startServer({ database: store });
  const bare = spawn(process.execPath, [resolvePackageFile("test/bench/bare-server.js"), bareStore.url]);
  const bareUrl = String(await once(bare.stdout, "data")).trim();

  const runs = [];
  try {
    // The first run only warms the servers up.
    for (let run = 0; run <= RUNS; run++) {
      const [lines, batches] = [asLines(callsFrom(2 * run * AGENTS)), asBatches(callsFrom((2 * run + 1) * AGENTS))];
      const base = await postAll(bareUrl, lines);
      const posted = await postAll(`${server.url}/api/imports?name=capture.jsonl&tag=calls-${run}`, lines);
      const postedRight = await msUntilRight(server, `calls-${run}`);
      const traced = await postAll(`${server.url}/v1/traces?tag=spans-${run}`, batches, {
        "content-type": "application/x-protobuf",
      });
      runs.push({ base, posted, postedRight, traced, tracedRight: await msUntilRight(server, `spans-${run}`) });
    }
  } finally {
    bare.kill();
    await server.stop();
    await Promise.all([store.remove(), bareStore.remove()]);
  }
  const of = (figure: string) => median(runs.slice(1).map((run) => run[figure]));
  const result = (figure: string, base: number) =>
    `${rate(of(figure))} against ${rate(base)}: ${(of(figure) / base).toFixed(2)}; statuses right after ${of(`${figure}Right`).toFixed(0)} ms`;
  row(
    `${AGENTS} agents of ${TURNS} turns post each call, ${AT_A_TIME} at a time, and a bare server`,
    result("posted", of("base")),
  );
  row(
    "The same on a server that has just started",
    `${rate(runs[0].posted)} against ${rate(runs[0].base)}: ${(runs[0].posted / runs[0].base).toFixed(2)}`,
  );
  row(`The same as OTLP batches of ${SPANS_PER_BATCH}, and as single calls`, result("traced", of("posted")));
}
